"""The way in: solve a spec whose objective is a param as the user asks, and build the result."""

from __future__ import annotations

import math
from dataclasses import replace

from logicover.driver.alternatives import best_answers, cut_short, with_alternatives
from logicover.driver.answer import Answer
from logicover.driver.infeasibility import explain
from logicover.driver.lexicographic import Limits, Solution
from logicover.driver.radius.lexicographic import best_lexicographic
from logicover.driver.radius.question import Question
from logicover.driver.record import Record, describe_sets
from logicover.driver.solve_options import SolveOptions, limits_of, start_of
from logicover.driver.timing import Stopwatch
from logicover.outcome import Stop
from logicover.query.choices import fingerprints
from logicover.query.evaluator import Evaluator
from logicover.query.store import tidy
from logicover.runtime.run import Run
from logicover.solve.settings import Settings
from logicover.verify.check import named_values

_CHECKING_SECONDS_A_CANDIDATE = 3e-6


def solve_question(question: Question, settings: Settings, run: Run, options: SolveOptions) -> Record:
    layout, watch = question.layout, Stopwatch(question.seconds)
    question.analysis.require_method(settings.method)
    limits, start = limits_of(layout, options), start_of(layout, options)

    def best_within(share: Run, limits: Limits) -> Solution:
        return best_lexicographic(question, settings, share, limits, start)

    def checkpoint(answers: list[Solution]) -> Record:
        own = replace(question, layout=layout.apart())
        record = replace(_record(own, answers[0], settings, run), seconds=question.seconds)
        return with_alternatives(record, own.layout, cut_short(answers, options), options)

    run.report("solve")
    searching = replace(run, deadline=run.deadline - _CHECKING_SECONDS_A_CANDIDATE * layout.size - 0.02)
    objectives = question.analysis.form.objectives
    answers = best_answers(best_within, objectives, searching.keeping(checkpoint), limits, options.alternatives)
    watch.lap("solve")
    run.report("verify")
    if answers[0].status != "unknown":
        run.keep(lambda: checkpoint(answers))
    record = with_alternatives(_record(question, answers[0], settings, run), layout, answers, options)
    if record.status == "infeasible":
        compiled = question.compiled_at(math.inf, run.unstoppable())
        violations = explain(compiled, limits.within(compiled.allowed), settings, run.keeping(None))
        record = replace(record, violations=violations, warnings=compiled.warnings)
    return replace(record, seconds=watch.lap("verify"))


def _record(question: Question, solution: Solution, settings: Settings, run: Run) -> Record:
    threshold, layout, form = question.threshold, question.layout, question.analysis.form
    record = Record(
        status=solution.status,
        kind=form.kind,
        method=settings.method,
        params={name: value for name, value in layout.store.instance.params.items() if name != threshold.name},
        objectives=solution.values or [None] * len(form.objectives),
        bounds=solution.bounds or [None] * len(form.objectives),
        sets=describe_sets(layout.store.instance),
        fingerprints=fingerprints(layout.candidates),
        warnings=list(dict.fromkeys(solution.notes)),
        stopped=None
        if solution.stop is Stop.FINISHED or solution.status in ("optimal", "infeasible")
        else solution.stop.value,
    )
    if solution.chosen is None:
        return record
    value = solution.values[threshold.rank]
    layout = question.layout_at(threshold.sign * value, run.unstoppable())
    selection = layout.selection(solution.chosen)
    endless = [f"no finite value of `{threshold.name}` was found to do"] if math.isinf(value) else []
    return replace(
        record,
        params={**layout.store.instance.params, threshold.name: tidy(value)},
        selected=layout.ids(solution.chosen),
        values=named_values(Evaluator(layout.store, selection, run.unstoppable()), question.analysis.module),
        warnings=[*record.warnings, *endless],
        answer=Answer(question.analysis, layout.store, selection),
    )
