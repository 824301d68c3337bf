"""Solves a compiled spec as the user wishes, and builds the result."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from logicover.driver.alternatives import best_answers, cut_short, with_alternatives
from logicover.driver.answer import Answer
from logicover.driver.compiling import Compiled
from logicover.driver.infeasibility import explain
from logicover.driver.ranking import Limits, Ranked, best_answer
from logicover.driver.record import Record, describe_sets
from logicover.driver.timing import Stopwatch
from logicover.driver.wishes import Wishes, start_of, wished_limits
from logicover.errors import InternalError, UsageError
from logicover.outcome import Stop
from logicover.query.choices import fingerprints
from logicover.query.evaluator import Evaluator
from logicover.runtime.run import Run
from logicover.solve.settings import LP_METHODS, Settings
from logicover.verify.check import named_values


def solve_compiled(compiled: Compiled, settings: Settings, run: Run, wishes: Wishes) -> Record:
    watch = Stopwatch(compiled.seconds)
    compiled.analysis.require_method(settings.method)
    if wishes.alternatives > 1 and settings.method in LP_METHODS:
        raise UsageError(f"`{settings.method}` cannot find alternatives", help="use `auto` or `exact`")
    limits = wished_limits(compiled.layout, wishes).within(compiled.allowed)
    start = start_of(compiled.layout, wishes)

    def best_within(share: Run, limits: Limits) -> Ranked:
        return best_answer(compiled, settings, share, limits, None if limits.earlier else start)

    def checkpoint(answers: list[Ranked]) -> Record:
        own = compiled.apart()
        record = replace(record_of(own, answers[0], limits, settings, run), seconds=compiled.seconds)
        return with_alternatives(record, own.layout, cut_short(answers, wishes), wishes)

    run.report("solve")
    # Checking an answer asks much what grounding did, of far fewer candidates.
    searching = replace(run, deadline=run.deadline - 0.6 * compiled.seconds["compile"] - 0.02)
    objectives = compiled.analysis.form.objectives
    answers = best_answers(best_within, objectives, searching.keeping(checkpoint), limits, wishes.alternatives)
    watch.lap("solve")
    run.report("verify")
    if answers[0].status != "unknown":
        run.keep(lambda: checkpoint(answers))
    record = with_alternatives(record_of(compiled, answers[0], limits, settings, run), compiled.layout, answers, wishes)
    if record.status == "infeasible":
        record = replace(record, violations=explain(compiled, limits, settings, run.keeping(None)))
    return replace(record, seconds=watch.lap("verify"))


def record_of(compiled: Compiled, ranked: Ranked, limits: Limits, settings: Settings, run: Run) -> Record:
    layout, chosen = compiled.layout, ranked.chosen
    record = Record(
        status=ranked.status,
        kind=compiled.analysis.form.kind,
        method=settings.method,
        params=dict(layout.store.instance.params),
        objectives=[None] * len(compiled.goals),
        bounds=[None] * len(compiled.goals),
        model=compiled.model,
        sets=describe_sets(layout.store.instance),
        fingerprints=fingerprints(layout.candidates),
        warnings=[*compiled.warnings, *ranked.notes],
        stopped=None if ranked.stop is Stop.FINISHED or ranked.status == "optimal" else ranked.stop.value,
    )
    if ranked.status == "infeasible":
        utmost = layout.selection(limits.allowed | limits.kept)
        return replace(record, utmost=Answer(compiled.analysis, layout.store, utmost))
    if chosen is None:
        return record
    if (limits.kept & ~chosen).any() or (chosen & ~limits.allowed).any():
        raise InternalError("the answer ignores a kept or dropped member")
    selected, selection = layout.ids(chosen), layout.selection(chosen)
    record = replace(
        record,
        objectives=list(ranked.values),
        bounds=list(ranked.bounds),
        selected=selected,
        values=named_values(Evaluator(layout.store, selection, run.unstoppable()), compiled.analysis.module),
        answer=Answer(compiled.analysis, layout.store, selection),
    )
    if record.method not in LP_METHODS:
        return record
    weights = chosen.astype(float) if ranked.weights is None else ranked.weights[: layout.size]
    spans = layout.spans.items()
    shaped = {name: _shaped_like(selected[name], weights[span][chosen[span]].tolist()) for name, span in spans}
    return replace(record, lp=ranked.lp, weights=shaped)


def _shaped_like(ids: Any, weights: list[float]) -> Any:
    if isinstance(ids, list):
        return weights
    remaining = iter(weights)
    return {owner: [next(remaining) for _ in members] for owner, members in ids.items()}
