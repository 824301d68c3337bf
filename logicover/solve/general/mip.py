"""The integer program. An answer that the judge corrects is cut off, and the solver runs again."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from logicover.backends.backend import Backend
from logicover.backends.linear import Solution, Status
from logicover.backends.session import Session
from logicover.outcome import Stop
from logicover.runtime.run import Run
from logicover.solve.general.completion import completed
from logicover.solve.general.scaled import Scaled, decided_columns
from logicover.solve.general.standing import Standing

_NO_ANSWER = (Status.INFEASIBLE, Status.INFEASIBLE_OR_UNBOUNDED)  # every column is bounded
_MOST_CUTS = 200  # when work is limited
_COMPLETING_STEPS = 100
_SMALL_GAP = 0.002

_IMPRECISE = "the solver's precision is too low to prove more with these numbers"
_CONTRADICTED = "the solver contradicted a known answer, so its bound is not used"


@dataclass(frozen=True)
class Effort:
    """When to stop short of a proof."""

    steps: int | None = None  # the solver's nodes and rounds of cuts
    first: bool = False  # any answer will do
    close_by: float = math.inf  # the time after which the search goes on only if its gap is small


class _Enough(threading.Event):
    """Stops one solve when a condition holds."""

    def __init__(self, condition: Callable[[], bool]) -> None:
        super().__init__()
        self._condition = condition

    def is_set(self) -> bool:
        return self._condition()


def solve_mip(standing: Standing, backend: Backend, run: Run, effort: Effort) -> None:
    while not standing.settled:
        if run.stopped:
            standing.note_if_stopped(run)
            return
        dearest = _dearest_open(standing)
        scaled = Scaled.of(standing.program, standing.objective, standing.cost)
        with backend.open(scaled.model, run, endless=effort.steps is None) as session:
            closed = _Search(standing, scaled, session, run, effort).close_gap()
        if effort.first or not closed or standing.settled:
            return
        # The solver's precision is a share of the dearest column, so another search helps only without that one.
        if _dearest_open(standing) >= dearest / 2:
            standing.notes.append(_IMPRECISE)
            return


def _dearest_open(standing: Standing) -> float:
    decided = decided_columns(standing.program, standing.objective, standing.cost)
    return float(np.abs(standing.program.cost[~decided]).max(initial=0.0))


class _Search:
    """Whatever has been cut off has been judged, so the optimum is the standing answer or is still in the model."""

    def __init__(self, standing: Standing, scaled: Scaled, session: Session, run: Run, effort: Effort) -> None:
        self._standing = standing
        self._scaled = scaled
        self._session = session
        self._run = run
        self._effort = effort
        self._cut: set[bytes] = set()

    def close_gap(self) -> bool:
        """Whether the solver finished, with an answer that is what it believed."""
        standing = self._standing
        while True:
            solution = self._solve()
            chosen, misjudged = self._offer(solution)
            if not self._take_bound(solution):
                return False
            if standing.settled or (self._effort.first and standing.chosen is not None):
                return False
            if solution.status is not Status.OPTIMAL and not (
                self._effort.first and misjudged and not self._run.stopped
            ):
                standing.stop = solution.status.stop
                standing.notes.extend([solution.note] * bool(solution.note))
                return False
            if chosen is None or not misjudged:
                return True
            if chosen.tobytes() in self._cut or (self._effort.steps is not None and len(self._cut) >= _MOST_CUTS):
                standing.notes.append(_IMPRECISE)
                return False
            self._cut_off(chosen)

    def _solve(self) -> Solution:
        standing, scaled, effort = self._standing, self._scaled, self._effort
        cost, least = math.inf, standing.bound

        def follow(values: np.ndarray | None, bound: float) -> None:
            nonlocal cost, least
            cost = cost if values is None else scaled.cost_of(values)
            least = max(least, scaled.bound_of(bound))
            standing.report("exact", cost, least)
            if values is not None and cost < standing.cost:
                standing.propose(values[: standing.program.candidates] > 0.5)

        def enough() -> bool:
            far = time.monotonic() > effort.close_by and not cost - least <= _SMALL_GAP * abs(least)
            return self._run.cancel.is_set() or far or (effort.first and cost < math.inf)

        run, steps = replace(self._run, cancel=_Enough(enough)), effort.steps
        return self._session.solve_mip(run, start=self._start(), nodes=steps, steps=steps, listener=follow)

    def _start(self) -> np.ndarray | None:
        standing, model = self._standing, self._scaled.model
        if standing.chosen is None or standing.chosen.tobytes() in self._cut:
            return None
        values = completed(standing.program, standing.chosen)
        tolerance = standing.objective.tolerance(standing.cost)
        if values is not None and standing.program.cost @ values <= standing.cost + tolerance:
            return values / self._scaled.column_unit
        lower, upper = model.lower.copy(), model.upper.copy()
        lower[: len(standing.chosen)] = upper[: len(standing.chosen)] = standing.chosen
        self._session.set_bounds(lower, upper)
        values = self._session.solve_mip(self._run, nodes=_COMPLETING_STEPS, steps=_COMPLETING_STEPS).values
        self._session.set_bounds(model.lower, model.upper)
        return values

    def _offer(self, solution: Solution) -> tuple[np.ndarray | None, bool]:
        """The solver's choice, and whether it is worse than the solver believed."""
        if solution.values is None:
            return None, False
        standing = self._standing
        chosen = solution.values[: standing.program.candidates] > 0.5
        cost = standing.offer(chosen, "exact")
        believed = self._scaled.cost_of(solution.values)
        return chosen, cost is None or cost > believed + standing.objective.tolerance(cost) / 2

    def _take_bound(self, solution: Solution) -> bool:
        """False if the bound excludes an answer that is known to be in the model."""
        standing = self._standing
        bound = math.inf if solution.status in _NO_ANSWER else self._scaled.bound_of(solution.bound)
        if bound == math.inf and solution.status not in _NO_ANSWER:
            return True  # a solver that was stopped has proved no such thing
        present = standing.chosen is not None and standing.chosen.tobytes() not in self._cut
        if present and bound > standing.cost + standing.objective.tolerance(standing.cost):
            standing.stop = Stop.SOLVER_FAILED
            standing.notes.append(_CONTRADICTED)
            return False
        standing.raise_bound(min(bound, standing.cost))
        return True

    def _cut_off(self, chosen: np.ndarray) -> None:
        self._cut.add(chosen.tobytes())
        row = np.append(np.where(chosen, -1.0, 1.0), np.zeros(self._standing.program.helpers))
        self._session.add_rows(csr_array(row[None]), np.array([1.0 - chosen.sum()]), np.array([np.inf]))
