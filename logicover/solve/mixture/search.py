"""Solves a mixture: over its finite candidates, and from that optimum over all of space."""

from __future__ import annotations

import math
from contextlib import closing, suppress
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from logicover.backends.backend import Backend
from logicover.errors import LimitError
from logicover.geometry.kernels import Kernel
from logicover.geometry.tiles import Tiles
from logicover.outcome import Stop
from logicover.runtime.run import OutOfTime, Run
from logicover.solve.mixture import polish
from logicover.solve.mixture.blas import one_blas_thread
from logicover.solve.mixture.finite import Candidates
from logicover.solve.mixture.generation import MixtureIncumbent, Support, generate
from logicover.solve.mixture.likelihood import Likelihood
from logicover.solve.mixture.margin import Margin
from logicover.solve.mixture.master import Master, MasterFailed
from logicover.solve.mixture.responses import Responses
from logicover.solve.mixture.space import SpacePricing
from logicover.solve.mixture.variance import MarginLessVariance, MeanLessVariance

_MERGING_RADII = (0.5, 0.15, 0.03, 1e-3)  # in bandwidths
_POLISHING_STEPS = (3, 6, 12, 24, 48)  # short at first: centres soon meet, and a run may stop at any time


@dataclass(frozen=True, eq=False)
class Task:
    points: np.ndarray
    candidates: np.ndarray  # if `is_free`, those to begin with, the points among them
    is_free: bool
    kernel: Kernel
    bandwidth: float
    objective: str
    penalty: float = 0.0


@one_blas_thread()
def solve_mixture(
    task: Task, hint: tuple[np.ndarray, np.ndarray] | None, backend: Backend, run: Run
) -> MixtureIncumbent:
    """`hint` is the centres and weights of a saved answer. For `loglik`, some candidate reaches each point.

    Checkpoints are copies of the incumbent.
    """

    def watch(changed: MixtureIncumbent) -> None:
        if changed.answer:
            snapshot = copy(changed)
            snapshot.bound = -math.inf if task.is_free else snapshot.bound  # so far it is that of the finite candidates
            run.keep(lambda: snapshot)

    best = MixtureIncumbent(1e-300 if _is_margin(task) else 1e-9, watch)
    try:
        tiles = Tiles(task.points, task.bandwidth)
        if not task.is_free:
            _over_candidates(task, tiles, hint, best, backend, run)
            return best
        with suppress(OutOfTime):
            first = run.share(0.8).translating(lambda news: replace(news, bound=None))
            _over_candidates(task, tiles, None, best, backend, first)
        best.bound = -math.inf
        _over_space(task, tiles, hint, best, backend, run)
    except OutOfTime:
        best.stop = Stop.INTERRUPTED if run.cancel.is_set() else Stop.TIME_LIMIT
    except MasterFailed as failure:
        best.stop, best.notes = Stop.SOLVER_FAILED, [str(failure)]
    except LimitError as error:
        if not best.answer:
            raise
        best.notes = [f"the search ended early: {error.message}"]
    best.bound = -math.inf if task.is_free else best.bound
    return best


def _is_margin(task: Task) -> bool:
    return task.objective == "margin" or (task.objective == "margin_minus_variance" and not task.penalty)


def _master(task: Task, responses: Responses, backend: Backend) -> Master:
    if _is_margin(task):
        return Margin(responses.log_scale, backend)
    if task.objective == "loglik":
        return Likelihood(responses.log_scale)
    return (MeanLessVariance if task.objective == "mean_minus_variance" else MarginLessVariance)(task.penalty)


def _over_candidates(
    task: Task,
    tiles: Tiles,
    hint: tuple[np.ndarray, np.ndarray] | None,
    best: MixtureIncumbent,
    backend: Backend,
    run: Run,
) -> None:
    if task.candidates is task.points:
        nearest, squares = tiles.order, np.zeros(tiles.count)
    else:
        nearest, squares = tiles.nearest(task.candidates, run)
    strongest = task.kernel.logs(squares.copy())
    # The variances add up responses of different points, so their rows cannot be scaled one by one.
    is_scaled = task.objective == "loglik" or _is_margin(task)
    responses = Responses(tiles, task.kernel, squares if is_scaled else None)
    if _is_margin(task) and np.isinf(strongest).any():
        # Every mixture has the margin 0.
        first = nearest[[strongest.argmax()]]
        best.prove(-0.0)
        best.offer(Support(first, task.candidates[first], np.ones(1)), -0.0)
        return
    best.prove(-_ceiling(task, strongest))
    candidates = Candidates(responses, task.candidates, run)
    hinted, hinted_weights = _among(task, *hint, run) if hint else (np.zeros(0, np.intp), np.zeros(0))
    everything = candidates.all_if_scattered() if task.objective == "loglik" and not hint else None
    working = everything or candidates.start(nearest, hinted, run)
    weights = np.full(len(working.keys), 1 / len(working.keys))
    with closing(_master(task, responses, backend)) as master:
        if hint:
            given = np.append(hinted_weights, np.zeros(len(weights) - len(hinted)))
            best.offer_weights(working, given, master.value(working.matrix @ given))
            weights = 0.999 * given + 0.001 * weights
        generate(master, candidates, working, weights, best, run)


def _ceiling(task: Task, strongest: np.ndarray) -> float:
    """The bound from each point having its strongest response, which settles the cases where the optimum is 0."""
    if task.objective == "loglik":
        return float(strongest.mean())
    return float(np.exp(strongest).mean() if task.objective == "mean_minus_variance" else np.exp(strongest.min()))


def _among(task: Task, centres: np.ndarray, weights: np.ndarray, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """A mixture with each centre moved to the nearest candidate."""
    tiles = Tiles(centres, task.bandwidth)
    keys, group = np.unique(tiles.nearest(task.candidates, run)[0], return_inverse=True)
    return keys, np.bincount(group, weights[tiles.order])


def _over_space(
    task: Task,
    tiles: Tiles,
    hint: tuple[np.ndarray, np.ndarray] | None,
    best: MixtureIncumbent,
    backend: Backend,
    run: Run,
) -> None:
    run.check()
    if not best.answer:
        raise OutOfTime
    responses, floor = Responses(tiles, task.kernel), best.value
    space = SpacePricing(responses, run.seed)
    with closing(_master(task, responses, backend)) as master:

        def offer(centres: np.ndarray, weights: np.ndarray, slack: float = 0.0) -> bool:
            columns = space.columns(centres, run)
            return best.offer_weights(
                columns, weights, master.value(columns.matrix @ weights), min(slack, best.value - floor)
            )

        def tidy(steps: int) -> None:
            """Fewer centres are worth a loss too small to matter."""
            for radius in _MERGING_RADII:
                _, centres, weights = best.support
                centres, weights = polish.merged(centres, weights, radius * task.bandwidth, run)
                if polish.can_polish(master, responses):
                    centres, weights = polish.polished(master, responses, centres, weights, steps, run)
                if offer(centres, weights, 10 * best.aim):
                    return

        if hint:
            offer(*hint)
        if polish.can_polish(master, responses):
            for steps in _POLISHING_STEPS:
                tidy(steps)
                run.report("mixture", best.value)
        with suppress(OutOfTime):
            searching = run.share(0.85 if polish.can_polish(master, responses) else 0.97)
            _, centres, weights = best.support
            generate(master, space, space.columns(centres, searching), weights, best, searching)
            searching = run
        tidy(200)
        searching.check()
