"""The one interface to a solver: a model that is edited and solved again."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from logicover.backends.linear import LinearModel, Request, Solution, Status
from logicover.outcome import Stop
from logicover.runtime.run import Run

_SMALL_NONZEROS = 5000
_WIDEST = 1e5
_TIED = 1e-7

Listener = Callable[[np.ndarray | None, float], None]
"""Told of a MIP's progress: a better answer, if there is one, and the bound so far."""


class Session(ABC):
    """Keeps the model as it now stands. An implementation solves it, and may follow the edits to restart warm.

    A session may be used from any thread, by one thread at a time.
    """

    def __init__(self, model: LinearModel) -> None:
        self.model = model

    def load(self, model: LinearModel) -> None:
        """Go on with another model, in the same process."""
        self.model = model

    def add_rows(self, A: csr_array, lower: np.ndarray, upper: np.ndarray) -> None:
        """Append rows, given their entries in every column."""
        model = self.model
        self.model = replace(
            model,
            A=vstack([model.A, A], format="csr"),
            row_lower=np.append(model.row_lower, lower),
            row_upper=np.append(model.row_upper, upper),
        )

    def add_columns(
        self, A: csr_array, cost: np.ndarray, lower: np.ndarray, upper: np.ndarray, integer: np.ndarray
    ) -> None:
        """Append columns, given their entries in every row."""
        model = self.model
        self.model = replace(
            model,
            A=hstack([model.A, A], format="csr"),
            cost=np.append(model.cost, cost),
            lower=np.append(model.lower, lower),
            upper=np.append(model.upper, upper),
            integer=np.append(model.integer, np.asarray(integer, bool)),
        )

    def set_costs(self, cost: np.ndarray) -> None:
        self.model = replace(self.model, cost=np.array(cost, np.float64))

    def set_bounds(self, lower: np.ndarray, upper: np.ndarray) -> None:
        self.model = replace(self.model, lower=np.array(lower, np.float64), upper=np.array(upper, np.float64))

    def solve_lp(self, run: Run, *, iterations: int | None = None) -> Solution:
        """Solve the relaxation."""
        return self.solve(Request(mip=False, iterations=iterations), run)

    def solve_mip(
        self,
        run: Run,
        *,
        start: np.ndarray | None = None,
        nodes: int | None = None,
        steps: int | None = None,
        heuristics: bool = True,
        listener: Listener | None = None,
    ) -> Solution:
        """Solve to a zero gap. The start is a hint: it need not come back if the solve is stopped."""
        if start is not None:
            # HiGHS completes a fractional start by a search of its own, whose bounds would pass for the model's.
            inside = np.clip(np.asarray(start, np.float64), self.model.lower, self.model.upper)
            start = np.where(self.model.integer, np.rint(inside), inside)
        request = Request(True, start, nodes, steps=steps, heuristics=heuristics)
        if _is_small_and_delicate(self.model):
            return self._solve_twice(request, run, listener)
        return self.solve(request, run, listener)

    def _solve_twice(self, request: Request, run: Run, listener: Listener | None) -> Solution:
        """Where weights differ by its tolerance, HiGHS now and then loses the best answer, with presolve or without.

        The two ways fail on different models, so a proof counts only as far as both reach.
        """

        def hear_answers(values: np.ndarray | None, bound: float) -> None:
            if listener and values is not None:
                listener(values, -math.inf)

        first = self.solve(request, run, hear_answers)
        if first.status.stop is not Stop.FINISHED or first.status is Status.WORK_LIMIT:
            return first
        both = first, self.solve(replace(request, presolve=False, start=None), run, hear_answers)
        if both[1].status is Status.FAILED:
            return first
        if not (found := [each for each in both if each.values is not None]):
            return both[1]
        best = min(found, key=lambda each: float(self.model.cost @ each.values))
        if any(each.status in (Status.INFEASIBLE, Status.INFEASIBLE_OR_UNBOUNDED) for each in both):
            return replace(best, bound=-math.inf)  # one has lost every answer, which leaves the other unconfirmed
        return replace(best, status=both[1].status, bound=min(each.bound for each in both))

    def solve(self, request: Request, run: Run, listener: Listener | None = None) -> Solution:
        if not self.model.A.nnz:
            return _solve_without_entries(self.model, request.mip)
        if run.stopped:
            return Solution(Status.of_stopped(run))
        return self._solve(request, run, listener or (lambda values, bound: None))

    @abstractmethod
    def _solve(self, request: Request, run: Run, listener: Listener) -> Solution:
        """Solve a model that has entries."""

    @abstractmethod
    def close(self) -> None:
        """Release the solver."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _is_small_and_delicate(model: LinearModel) -> bool:
    """Whether some weight, or the difference of two, is next to nothing beside another."""
    sizes = np.unique(np.append(np.abs(model.A.data), 0.0)) if model.A.nnz <= _SMALL_NONZEROS else np.zeros(1)
    return len(sizes) > 2 and bool(sizes[-1] > _WIDEST * sizes[1] or (np.diff(sizes) < _TIED * sizes[1:]).any())


def _solve_without_entries(model: LinearModel, mip: bool) -> Solution:
    """Solvers call such a model empty, whatever its rows demand."""
    values = replace(model, integer=model.integer & mip).cheapest_in_bounds()
    outside = (values < model.lower) | (values > model.upper)
    if outside.any() or (model.row_lower > 0).any() or (model.row_upper < 0).any():
        return Solution(Status.INFEASIBLE)
    if not np.isfinite(values).all():
        return Solution(Status.UNBOUNDED)
    if mip:
        return Solution(Status.OPTIMAL, values, bound=math.fsum(model.cost * values))
    return Solution(Status.OPTIMAL, values, duals=np.zeros(model.A.shape[0]))
