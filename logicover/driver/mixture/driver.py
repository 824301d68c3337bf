"""The driver for a mixture."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np

from logicover.driver.base import Driver
from logicover.driver.lexicographic import Verified
from logicover.driver.mixture.answer import MixtureAnswer
from logicover.driver.mixture.problem import MixtureProblem
from logicover.driver.mixture.saved import saved_mixture
from logicover.driver.mixture.validity import Violation, judged, unreached
from logicover.driver.record import Record
from logicover.driver.saved import Saved
from logicover.driver.solve_options import SolveOptions
from logicover.errors import DataError, InternalError, UsageError
from logicover.geometry.kernels import KERNELS
from logicover.geometry.tiles import MOST_TREE_DIMENSIONS
from logicover.query.choices import fingerprints
from logicover.query.evaluator import Evaluator
from logicover.runtime.budget import LEAST_VERIFYING
from logicover.runtime.run import OutOfTime, Run
from logicover.solve.mixture.generation import MixtureIncumbent
from logicover.solve.mixture.search import Task, solve_mixture
from logicover.solve.settings import Settings

_PROVED_GAP = 1e-6


class MixtureDriver(Driver[MixtureProblem, MixtureIncumbent]):
    most_reserved = 0.5

    def __init__(self, problem: MixtureProblem, settings: Settings, options: SolveOptions) -> None:
        super().__init__(problem, settings, options)
        _require_supported(problem, settings, options)
        self._hint, self._task = _hint(problem, options), _task(problem)
        self._unreached: list[Violation] = []

    def seconds_to_verify(self) -> float:
        """In many dimensions no pair can be skipped, and every candidate may be a centre."""
        count, dimension = self._task.points.shape
        pairs = count * min(count, len(self._task.candidates)) if dimension > MOST_TREE_DIMENSIONS else 0
        return LEAST_VERIFYING + 4e-6 * count + 1e-8 * pairs * (1 + dimension / 100)

    def search(self, run: Run) -> MixtureIncumbent:
        problem, task = self.problem, self._task
        may_miss = task.kernel.compact and not problem.is_free and problem.over is not problem.points
        if may_miss and task.objective == "loglik":
            ids = problem.store.plain(problem.over.domain.members)
            with suppress(OutOfTime):  # the search then stops at the same step, and says why
                self._unreached = unreached(problem, task.candidates, ids, run)
        if self._unreached:
            return MixtureIncumbent(least_size=0)
        best = solve_mixture(task, self._hint, self.settings.backend, run)
        if best.answer:
            run.keep(None)
        return best

    def result(self, found: MixtureIncumbent, run: Run) -> Record:
        problem, name, notes = self.problem, self.problem.statement.name, tuple(found.notes)
        if not found.answer:
            solution = Verified(proved=bool(self._unreached), stop=found.stop, notes=notes)
            return self.record(solution, violations=self._unreached)
        keys, centres, weights = found.answer
        order = np.lexsort(centres.T[1::-1]) if problem.is_free else np.argsort(keys)
        centres, weights = centres[order], weights[order] / weights.sum()
        value, violations = judged(problem, centres, weights, run)
        if violations:
            raise InternalError(f"the mixture that was found is not allowed: {violations[0]['reason']}")
        tolerance = _PROVED_GAP * min(max(abs(value), found.least_size), 1.0) + 1e-11 * abs(value)
        if value > found.ceiling + max(tolerance, 1e-12 * (1 + problem.penalty)):
            raise InternalError("the bound passes a verified answer")
        bound = max(found.ceiling, value) if found.ceiling < math.inf else None
        proved = bound is not None and bound - value <= tolerance
        answer = MixtureAnswer(problem, None if problem.is_free else keys[order], centres, weights)
        return self.record(
            Verified(weights, proved, (value,), (bound,), found.stop, notes),
            Evaluator(problem.store, {}, run),
            selected={name: problem.store.plain(answer.selection[name].domain.members)},
            mixture={name: {"weights": weights.tolist(), "centres": centres.tolist()}},
            fingerprints=fingerprints(answer.selection),
            answer=answer,
        )


def _require_supported(problem: MixtureProblem, settings: Settings, options: SolveOptions) -> None:
    if settings.method == "exact" and problem.is_free:
        raise UsageError("a search over all of space proves nothing, so it cannot be `exact`", help="use `auto`")
    if settings.method not in ("auto", "exact"):
        raise UsageError(f"`{settings.method}` chooses subsets, and a mixture has weights", help="use `auto`")
    for option in options.forcing:
        help = "narrow the set after `over`" if option == "drop" else "to begin from a mixture, use `start`"
        raise UsageError(f"`{option}` forces members in or out, and a mixture has weights", help=help)
    if options.prefer is not None:
        raise UsageError("`prefer` counts the members that change, and a mixture has weights", help="use `start`")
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
