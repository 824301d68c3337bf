"""The way in: solve a mixture as the user asks, verify it, and build the result."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from logicover.driver.mixture.answer import MixtureAnswer
from logicover.driver.mixture.problem import MixtureProblem
from logicover.driver.mixture.saved import saved_mixture
from logicover.driver.mixture.verifying import judged, unreached
from logicover.driver.record import Record, describe_sets
from logicover.driver.saved import Saved
from logicover.driver.solve_options import SolveOptions
from logicover.driver.timing import Stopwatch
from logicover.errors import DataError, InternalError, UsageError
from logicover.geometry.kernels import KERNELS
from logicover.geometry.tiles import MOST_TREE_DIMENSIONS
from logicover.outcome import Stop
from logicover.query.choices import fingerprints
from logicover.query.evaluator import Evaluator
from logicover.runtime.run import Run
from logicover.solve.mixture.search import Found, Task, solve_mixture
from logicover.solve.settings import Settings
from logicover.verify.check import named_values

_PROVED_GAP = 1e-6


def solve_problem(problem: MixtureProblem, settings: Settings, run: Run, options: SolveOptions) -> Record:
    _require_supported(problem, settings, options)
    watch, instance, hint = Stopwatch(problem.seconds), problem.store.instance, _hint(problem, options)
    record = Record("unknown", "mixture", settings.method, dict(instance.params), sets=describe_sets(instance))

    def checkpoint(found: Found, blank: Record = record) -> Record:
        own = replace(problem, store=problem.store.fresh())
        return replace(_with_answer(blank, own, found, run.unstoppable()), seconds=problem.seconds)

    run.report("solve")
    task, found = _task(problem), None
    if (
        task.kernel.compact
        and problem.objective.name == "loglik"
        and not problem.is_free
        and problem.over is not problem.points
    ):
        ids = problem.store.plain(problem.over.domain.members)
        if violations := unreached(problem, task.candidates, ids, run):
            record = replace(record, status="infeasible", violations=violations)
    if not record.violations:
        checking = min(_checking_seconds(task), run.remaining / 2)
        searching = replace(run, deadline=run.deadline - checking).keeping(checkpoint)
        found = solve_mixture(task, hint, settings.backend, searching)
        stopped = None if found.stop is Stop.FINISHED else found.stop.value
        record = replace(record, stopped=stopped, warnings=list(found.notes))
    watch.lap("solve")
    run.report("verify")
    if found and len(found.best.weights):
        run.keep(None)
        record = _with_answer(record, problem, found, run.unstoppable())
    return replace(record, seconds=watch.lap("verify"))


def _require_supported(problem: MixtureProblem, settings: Settings, options: SolveOptions) -> None:
    if settings.method == "exact" and problem.is_free:
        raise UsageError("a search over all of space proves nothing, so it cannot be `exact`", help="use `auto`")
    if settings.method not in ("auto", "exact"):
        raise UsageError(f"`{settings.method}` chooses subsets, and a mixture has weights", help="use `auto`")
    for option in options.forcing:
        help = "narrow the set after `over`" if option == "drop" else "to begin from a mixture, use `start`"
        raise UsageError(f"`{option}` forces members in or out, and a mixture has weights", help=help)
    if options.alternatives > 1:
        raise UsageError("a mixture has no `alternatives`: any small change of its weights makes one")


def _hint(problem: MixtureProblem, options: SolveOptions) -> tuple[np.ndarray, np.ndarray] | None:
    if options.start is None:
        return None
    centres, weights = saved_mixture(problem, saved := Saved.of(options.start))
    if not (kept := weights > 0).any():
        raise DataError("this mixture has no positive weight to start from", file=saved.file)
    return centres[kept], weights[kept] / weights[kept].sum()


def _task(problem: MixtureProblem) -> Task:
    points, candidates = problem.points.coordinates, problem.over.coordinates
    if problem.is_free and candidates is not points:
        candidates = np.vstack([candidates, points])
    kernel = KERNELS[problem.statement.kernel]
    return Task(points, candidates, problem.is_free, kernel, problem.bandwidth, problem.objective.name, problem.penalty)


def _checking_seconds(task: Task) -> float:
    """A guess. In many dimensions no pair can be skipped, and every candidate may be a centre."""
    count, dimension = task.points.shape
    pairs = count * min(count, len(task.candidates)) if dimension > MOST_TREE_DIMENSIONS else 0
    return 0.02 + 4e-6 * count + 1e-8 * pairs * (1 + dimension / 100)


def _with_answer(record: Record, problem: MixtureProblem, found: Found, run: Run) -> Record:
    best, name = found.best, problem.statement.name
    order = np.lexsort(best.centres.T[1::-1]) if problem.is_free else np.argsort(best.keys)
    centres, weights = best.centres[order], best.weights[order] / best.weights.sum()
    value, violations = judged(problem, centres, weights, run)
    if violations:
        raise InternalError(f"the mixture that was found is not allowed: {violations[0]['reason']}")
    tolerance = _PROVED_GAP * min(max(abs(value), best.least_size), 1.0) + 1e-11 * abs(value)
    if value > best.bound + max(tolerance, 1e-12 * (1 + problem.penalty)):
        raise InternalError("the bound passes a verified answer")
    bound = max(best.bound, value) if best.bound < math.inf else None
    proved = bound is not None and bound - value <= tolerance
    answer = MixtureAnswer(problem, None if problem.is_free else best.keys[order], centres, weights)
    return replace(
        record,
        status="optimal" if proved else "feasible",
        objectives=[value],
        bounds=[bound],
        selected={name: problem.store.plain(answer.selection[name].domain.members)},
        mixture={name: {"weights": weights.tolist(), "centres": centres.tolist()}},
        values=named_values(Evaluator(problem.store, {}, run), problem.analysis.module),
        fingerprints=fingerprints(answer.selection),
        stopped=None if proved else record.stopped,
        answer=answer,
    )
