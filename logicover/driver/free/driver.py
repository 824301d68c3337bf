"""The way in: place free centres as the user asks, verify them, and build the result."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from logicover.driver.answer import Answer
from logicover.driver.free.problem import FreeCentres
from logicover.driver.record import Record, describe_sets
from logicover.driver.saved import Saved
from logicover.driver.solve_options import SolveOptions
from logicover.driver.timing import Stopwatch
from logicover.errors import InternalError, UsageError
from logicover.outcome import Stop
from logicover.runtime.run import Run
from logicover.solve.free.search import Placement, fewest_centres
from logicover.solve.settings import Settings
from logicover.syntax.statements import Rule
from logicover.verify.check import broken_rules, named_values, objective_value
from logicover.verify.violations import violations

_METHODS = ("auto", "exact")


def solve_free(problem: FreeCentres, settings: Settings, run: Run, options: SolveOptions) -> Record:
    _require_supported(settings, options)
    space, grounded, watch = problem.space, problem.grounded, Stopwatch(problem.seconds)
    start = None if options.start is None else space.saved_centres(Saved.of(options.start), len(grounded.axes.rest))
    instance = space.store.instance
    record = Record("infeasible", "cover", settings.method, dict(instance.params), sets=describe_sets(instance))

    def checkpoint(found: Placement, blank: Record = record) -> Record:
        own = replace(problem, space=replace(space, store=space.store.fresh()))
        return replace(_with_answer(blank, own, _restored(problem, found), run.unstoppable()), seconds=problem.seconds)

    run.report("solve")
    placement = None if grounded.hopeless else _place(problem, start, settings, run.keeping(checkpoint))
    watch.lap("solve")
    run.report("verify")
    if placement is None:
        run.keep(partial(replace, record, seconds=problem.seconds))
        ev = space.evaluator(grounded.witnesses, run.unstoppable())
        record = replace(record, violations=[row for rule in grounded.hopeless for row in violations(ev, rule, ev)])
    else:
        run.keep(None)
        record = _with_answer(record, problem, placement, run.unstoppable())
    return replace(record, seconds=watch.lap("verify"))


def _require_supported(settings: Settings, options: SolveOptions) -> None:
    if settings.method not in _METHODS:
        message = f"`{settings.method}` needs a list of candidates, and free centres have none"
        raise UsageError(message, help="use `auto`, or `exact` on a line or in the plane")
    for option in options.forcing:
        help = "to rely on centres that exist, excuse the rows near them with `where`" if option == "keep" else None
        raise UsageError(f"`{option}` names candidates by id, and free centres have none", help=help)
    if options.alternatives > 1:
        raise UsageError("free centres have no `alternatives`: any small move makes one", help="try another `seed`")


def _place(problem: FreeCentres, start: np.ndarray | None, settings: Settings, run: Run) -> Placement:
    """With whole centres, in the order of their coordinates."""
    grounded = problem.grounded
    if grounded.balls is None:
        count = min(grounded.rows, 1)
        return Placement(grounded.witnesses[:count], count)
    none, one = (problem.objective_at(count, run.unstoppable()) for count in (0, 1))
    run = run.translating(lambda news: news.scaled(one - none, none))
    if start is not None:
        start = np.ascontiguousarray(start[:, grounded.axes.varying])
    return _restored(problem, fewest_centres(grounded.balls, grounded.sites, start, settings, run))


def _restored(problem: FreeCentres, found: Placement) -> Placement:
    return replace(found, centres=problem.grounded.axes.restored(found.centres[np.lexsort(found.centres.T[1::-1])]))


def _with_answer(record: Record, problem: FreeCentres, placement: Placement, run: Run) -> Record:
    space, centres = problem.space, placement.centres
    analysis, ev = space.analysis, space.evaluator(centres, run)
    if broken := broken_rules(ev, analysis.module.all(Rule)):
        raise InternalError(f"the centres that were found break the rule `{broken[0].name}`")
    if placement.bound > len(centres):
        raise InternalError("the bound passes a verified answer")
    proved = placement.bound == len(centres)
    return replace(
        record,
        status="optimal" if proved else "feasible",
        objectives=[objective_value(ev, analysis.form.objectives[0])],
        bounds=[problem.objective_at(placement.bound, run)],
        selected={space.cover.name: centres.tolist()},
        values=named_values(ev, analysis.module),
        warnings=list(placement.notes),
        stopped=None if proved or placement.stop is Stop.FINISHED else placement.stop.value,
        answer=Answer(analysis, space.store, ev.selection),
    )
