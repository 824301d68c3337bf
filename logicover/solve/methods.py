"""The way in: solve a program by the method that the settings name."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import numpy as np

from logicover.errors import InternalError
from logicover.model.program import Judge, Program, Unstored
from logicover.model.reading import model_of
from logicover.model.reductions import Reduction, has_penalties, within_reach
from logicover.model.unlisted import Held
from logicover.outcome import Outcome, Stop
from logicover.runtime.budget import FIRST_MIP_STEPS
from logicover.runtime.run import Run
from logicover.solve.core.judged import JudgedIncumbent
from logicover.solve.core.portfolio import Portfolio
from logicover.solve.core.worker import Context
from logicover.solve.cover.methods import solve_cover
from logicover.solve.cover.spaced import FIRST_SPACED
from logicover.solve.cover.worker import COVER, is_cover
from logicover.solve.coverage.workers import FIRST_COVERAGE
from logicover.solve.exact.mip import is_small, limited_mip
from logicover.solve.heuristics.greedy import pruned
from logicover.solve.relaxations.frank_wolfe import is_concave_gain
from logicover.solve.restating import bisect_bottleneck, search_price, search_unimplied, seek_first_answer
from logicover.solve.settings import LP_METHODS, Settings
from logicover.solve.stopping import stop_of
from logicover.solve.unlisted.rounds import solve_unlisted
from logicover.solve.workers import FIRST_WORKERS, RELAXATIONS, WORKERS, is_large

_TINY = 2000  # nonzeros
_FIRST_ANSWER = 0.2  # of the time
_OUT_OF_WORK = "the search ended without a proof: give it a time limit, or use the method `exact`"
_NOT_BY_GREEDY = "greedy found no answer, which proves nothing: use the method `auto`"


def solve(
    program: Program | Unstored,
    settings: Settings,
    run: Run,
    start: np.ndarray | None = None,
    judge: Judge | None = None,
) -> Outcome:
    """Costs and bounds omit the offset.

    `start` marks candidates to begin from, and need not be feasible. A general program needs its `judge`.
    """
    if isinstance(program, Unstored):
        from logicover.solve.cover.unstored import solve_unstored

        return solve_unstored(program, settings, run, start)
    if not (program.general or program.helpers):
        return solve_cover(program, settings, run, start)
    if settings.method in LP_METHODS:
        first = solve(program, replace(settings, method="greedy"), replace(run, listener=None), start, judge).chosen
        return solve_cover(program, settings, run, None if first is None else first[: program.candidates])
    if program.general and judge is None:
        raise InternalError("a general program came without its judge")
    if program.unlisted:
        assert judge
        return solve_unlisted(program, settings, run, start, judge, _search)
    reduction = model_of(program)
    if judge and settings.method != "greedy" and has_penalties(reduction.model):
        reduction, start = _without_unpaid_penalties(reduction, settings, run, start, judge)

    def watch(best: JudgedIncumbent) -> None:
        bound = min(best.bound, best.cost)
        run.report("search", best.cost if best.cost < math.inf else None, bound if bound < math.inf else None)
        if best.answer is not None:
            run.found(program, reduction.undo(best.answer), bound)

    model = reduction.model
    judged = model.cost_of if judge is None else lambda chosen: judge(reduction.undo(chosen))
    best = JudgedIncumbent(model, judged, watch, program.precision, settings.target)
    _search(Context(model, best, settings, run, None if start is None else start[reduction.columns]))
    chosen = None if best.answer is None else np.append(reduction.undo(best.answer), np.zeros(program.helpers, bool))
    if best.closed:
        return Outcome(chosen, best.cost, best.cost)
    if chosen is None and best.stop is Stop.FINISHED:
        best.note(_NOT_BY_GREEDY if settings.method == "greedy" else _OUT_OF_WORK)
    return Outcome(chosen, best.cost, best.bound, best.stop, notes=tuple(best.notes))


def _without_unpaid_penalties(
    reduction: Reduction, settings: Settings, run: Run, start: np.ndarray | None, judge: Judge
) -> tuple[Reduction, np.ndarray | None]:
    """A first answer shows which penalties need not be paid. They become rules, and it becomes the start."""
    best = JudgedIncumbent(reduction.model, lambda chosen: judge(reduction.undo(chosen)))
    own = None if start is None else start[reduction.columns]
    context = Context(reduction.model, best, replace(settings, method="greedy"), run.share(_FIRST_ANSWER), own)
    if reduction.model.nonzeros <= _TINY:  # the solver settles it sooner
        return reduction, start
    _search(context)
    if best.answer is None:
        return reduction, start
    return within_reach(reduction, best.cost), reduction.undo(best.answer)


def relax(program: Program, settings: Settings, run: Run, exactly: bool) -> tuple[float, np.ndarray]:
    """A bound, and the candidates' values in the relaxation; or if `exactly`, in the best answer that a search finds.

    Nothing is verified, so the program need not be a spec's.
    """
    reduction = model_of(program, [Held.nothing(terms.floor) for terms in program.unlisted])
    best = JudgedIncumbent(reduction.model, reduction.model.cost_of)
    context = Context(reduction.model, best, replace(settings, method="auto", target=None), run)
    if exactly or not reduction.model.decisions:
        _search(context)
    else:
        context.finished = {worker.name for worker in FIRST_WORKERS}
        Portfolio(context, lambda chosen: chosen).run_together([next(w for w in RELAXATIONS if w.accepts(context))])
    weights = reduction.taken.astype(np.float64)
    if best.answer is not None or context.relaxation is not None:
        found = context.relaxation.weights if best.answer is None else best.answer
        weights[reduction.columns] = found[: reduction.model.decisions]
    return best.cost if best.closed and best.answer is not None else best.bound, weights


def _search(context: Context) -> None:
    model, best, method = context.model, context.incumbent, context.settings.method
    prune = partial(pruned, context)
    portfolio = Portfolio(context, prune)
    for chosen in context.start, np.zeros(model.decisions, bool), np.ones(model.decisions, bool):
        if chosen is not None and not best.is_enough:
            portfolio.accept(context.priced(chosen))
    if is_cover(model) and not best.is_enough:
        Portfolio(context, lambda chosen: chosen).run_alone(COVER)  # which prunes its own answers
        best.verify(lambda chosen: chosen)
        if not best.misjudged:
            return
    if method == "auto" and search_unimplied(context, portfolio, _search):
        return
    if (
        method != "exact"
        and search_price(context, portfolio, _search)
        and best.answer is not None
        and is_large(context)
    ):
        best.stop = stop_of(context.run.share(0) if context.run.timed and method == "auto" else context.run)
        best.verify(prune)
        return
    if method == "auto":
        portfolio.run_together([FIRST_SPACED, FIRST_COVERAGE])  # alone, so that their kernels are compiled first
        is_spaced = context.start is None and FIRST_SPACED.accepts(context)
        if best.answer is not None and (is_spaced or FIRST_COVERAGE.accepts(context)):
            context.finished = context.finished | {worker.name for worker in FIRST_WORKERS}
        if is_large(context) and context.derived(is_concave_gain) and best.answer is None:
            portfolio.run_together(FIRST_WORKERS)
        if is_small(context) and not context.run.timed:
            portfolio.run_alone(limited_mip(FIRST_MIP_STEPS))
        if best.target is None and not best.is_enough:
            seek_first_answer(context, portfolio, _search)
            bisect_bottleneck(context, portfolio, _search)
        portfolio.run_together(worker for worker in WORKERS if worker.name not in context.finished)
    elif method == "greedy":
        portfolio.run_together([*FIRST_WORKERS, COVER])
    elif not is_small(context):
        portfolio.run_together(FIRST_WORKERS)
    if method == "exact":
        portfolio.run_alone(limited_mip(None))
    best.verify(prune)
