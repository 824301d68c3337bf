"""Solves a compiled spec as the user asks, and builds the result."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from logicover.driver.alternatives import best_answers, cut_short, with_alternatives
from logicover.driver.answer import Answer
from logicover.driver.compiling import Compiled
from logicover.driver.infeasibility import explain
from logicover.driver.lexicographic import Limits, Solution, best_answer
from logicover.driver.record import Record, describe_sets
from logicover.driver.solve_options import SolveOptions, limits_of, start_of
from logicover.driver.timing import Stopwatch
from logicover.errors import InternalError, UsageError
from logicover.outcome import Stop
from logicover.query.choices import fingerprints
from logicover.query.evaluator import Evaluator
from logicover.runtime.run import Run
from logicover.solve.settings import LP_METHODS, Settings
from logicover.verify.check import named_values


def solve_compiled(compiled: Compiled, settings: Settings, run: Run, options: SolveOptions) -> Record:
    watch = Stopwatch(compiled.seconds)
    compiled.analysis.require_method(settings.method)
    if options.alternatives > 1 and settings.method in LP_METHODS:
        raise UsageError(f"`{settings.method}` cannot find alternatives", help="use `auto` or `exact`")
    limits = limits_of(compiled.layout, options).within(compiled.allowed)
    start = start_of(compiled.layout, options)

    def best_within(share: Run, limits: Limits) -> Solution:
        return best_answer(compiled, settings, share, limits, None if limits.earlier else start)

    def checkpoint(answers: list[Solution]) -> Record:
        own = compiled.apart()
        record = replace(record_of(own, answers[0], limits, settings, run), seconds=compiled.seconds)
        return with_alternatives(record, own.layout, cut_short(answers, options), options)

    run.report("solve")
    # Checking an answer asks much what grounding did, of far fewer candidates.
    searching = replace(run, deadline=run.deadline - 0.6 * compiled.seconds["compile"] - 0.02)
    objectives = compiled.analysis.form.objectives
    answers = best_answers(best_within, objectives, searching.keeping(checkpoint), limits, options.alternatives)
    watch.lap("solve")
    run.report("verify")
    if answers[0].status != "unknown":
        run.keep(lambda: checkpoint(answers))
    record = with_alternatives(
        record_of(compiled, answers[0], limits, settings, run), compiled.layout, answers, options
    )
    if record.status == "infeasible":
        record = replace(record, violations=explain(compiled, limits, settings, run.keeping(None)))
    return replace(record, seconds=watch.lap("verify"))


def record_of(compiled: Compiled, solution: Solution, limits: Limits, settings: Settings, run: Run) -> Record:
    layout, chosen = compiled.layout, solution.chosen
    record = Record(
        status=solution.status,
        kind=compiled.analysis.form.kind,
        method=settings.method,
        params=dict(layout.store.instance.params),
        objectives=[None] * len(compiled.goals),
        bounds=[None] * len(compiled.goals),
        model=compiled.model,
        sets=describe_sets(layout.store.instance),
        fingerprints=fingerprints(layout.candidates),
        warnings=[*compiled.warnings, *solution.notes],
        stopped=None if solution.stop is Stop.FINISHED or solution.status == "optimal" else solution.stop.value,
    )
    if solution.status == "infeasible":
        all_allowed = layout.selection(limits.allowed | limits.kept)
        return replace(record, all_allowed=Answer(compiled.analysis, layout.store, all_allowed))
    if chosen is None:
        return record
    if (limits.kept & ~chosen).any() or (chosen & ~limits.allowed).any():
        raise InternalError("the answer ignores a kept or dropped member")
    selected, selection = layout.ids(chosen), layout.selection(chosen)
    record = replace(
        record,
        objectives=list(solution.values),
        bounds=list(solution.bounds),
        selected=selected,
        values=named_values(Evaluator(layout.store, selection, run.unstoppable()), compiled.analysis.module),
        answer=Answer(compiled.analysis, layout.store, selection),
    )
    if record.method not in LP_METHODS:
        return record
    weights = chosen.astype(float) if solution.weights is None else solution.weights[: layout.size]
    spans = layout.spans.items()
    shaped = {name: _shaped_like(selected[name], weights[span][chosen[span]].tolist()) for name, span in spans}
    return replace(record, lp=solution.lp, weights=shaped)


def _shaped_like(ids: Any, weights: list[float]) -> Any:
    if isinstance(ids, list):
        return weights
    remaining = iter(weights)
    return {owner: [next(remaining) for _ in members] for owner, members in ids.items()}
