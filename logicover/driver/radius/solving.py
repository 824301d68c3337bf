"""The way in: solve a spec whose objective is a param as the user wishes, and build the result."""

from __future__ import annotations

import math
import time
from dataclasses import replace

import numpy as np

from logicover.driver.answer import Answer
from logicover.driver.infeasibility import explain
from logicover.driver.radius.question import Question
from logicover.driver.radius.ranks import best_in_rank_order
from logicover.driver.ranking import Limits, Ranked
from logicover.driver.record import Record
from logicover.driver.saved import Wishes
from logicover.driver.solving import (
    best_first,
    cut_short,
    describe_sets,
    sharing,
    start_of,
    wished_limits,
    with_alternatives,
)
from logicover.outcome import Stop
from logicover.query.choices import fingerprints, ids_of
from logicover.query.evaluator import Evaluator
from logicover.query.store import tidy
from logicover.run import Run
from logicover.solve.settings import Settings
from logicover.verify.check import named_values

_CHECKING_SECONDS_A_CANDIDATE = 3e-6


def solve_question(question: Question, settings: Settings, run: Run, wishes: Wishes) -> Record:
    layout, started = question.layout, time.monotonic()
    question.analysis.require_method(settings.method)
    limits, start = wished_limits(layout, wishes), start_of(layout, wishes)

    def checkpoint(answers: list[Ranked]) -> Record:
        own = replace(question, layout=layout.apart())
        record = replace(_record(own, answers[0], settings, run), seconds=question.seconds)
        return with_alternatives(record, own.layout, cut_short(answers, wishes), wishes)

    run.report("solve")
    searching = replace(run, deadline=run.deadline - _CHECKING_SECONDS_A_CANDIDATE * layout.size - 0.02)
    answers = _answers(question, settings, searching.keeping(checkpoint), limits, start, wishes.alternatives)
    solved = time.monotonic()
    run.report("verify")
    if answers[0].status != "unknown":
        run.keep(lambda: checkpoint(answers))
    record = with_alternatives(_record(question, answers[0], settings, run), layout, answers, wishes)
    if record.status == "infeasible":
        compiled = question.compiled_at(math.inf, run.unstoppable())
        limits = replace(limits, allowed=limits.allowed & compiled.allowed)
        violations = explain(compiled, limits, settings, run.keeping(None))
        record = replace(record, violations=violations, warnings=compiled.warnings)
    return replace(record, seconds={**question.seconds, "solve": solved - started, "verify": time.monotonic() - solved})


def _answers(
    question: Question, settings: Settings, run: Run, limits: Limits, start: np.ndarray | None, count: int
) -> list[Ranked]:
    """The best answer, then each best that differs enough from those before it, up to one that is no answer."""
    answers: list[Ranked] = []
    signs = [-1 if objective.maximize else 1 for objective in question.analysis.form.objectives]
    while len(answers) < count:
        share = sharing(run, signs, answers, count)
        answers.append(best_in_rank_order(question, settings, share, limits, start))
        if (chosen := answers[-1].chosen) is None:
            break
        limits = replace(limits, earlier=(*limits.earlier, chosen))
    return best_first(signs, answers)


def _record(question: Question, ranked: Ranked, settings: Settings, run: Run) -> Record:
    threshold, layout, form = question.threshold, question.layout, question.analysis.form
    record = Record(
        status=ranked.status,
        kind=form.kind,
        method=settings.method,
        params={name: value for name, value in layout.store.instance.params.items() if name != threshold.name},
        objectives=ranked.values or [None] * len(form.objectives),
        bounds=ranked.bounds or [None] * len(form.objectives),
        sets=describe_sets(layout.store.instance),
        fingerprints=fingerprints(layout.candidates),
        warnings=list(dict.fromkeys(ranked.notes)),
        stopped=None
        if ranked.stop is Stop.FINISHED or ranked.status in ("optimal", "infeasible")
        else ranked.stop.value,
    )
    if ranked.chosen is None:
        return record
    value = ranked.values[threshold.rank]
    layout = question.layout_at(threshold.sign * value, run.unstoppable())
    selection = layout.selection(ranked.chosen)
    endless = [f"no finite value of `{threshold.name}` was found to do"] if math.isinf(value) else []
    return replace(
        record,
        params={**layout.store.instance.params, threshold.name: tidy(value)},
        selected={name: ids_of(layout.store, members) for name, members in selection.items()},
        values=named_values(Evaluator(layout.store, selection, run.unstoppable()), question.analysis.module),
        warnings=[*record.warnings, *endless],
        answer=Answer(question.analysis, layout.store, selection),
    )
