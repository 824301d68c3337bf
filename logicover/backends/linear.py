"""The values that pass to and from a solver: a model in arrays, a request and a solution."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from scipy.sparse import csr_array

from logicover.model.program import Program
from logicover.outcome import Stop
from logicover.runtime.run import Run


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Minimise `cost @ w` subject to `row_lower ≤ A w ≤ row_upper` and `lower ≤ w ≤ upper`. Limits may be infinite."""

    A: csr_array
    row_lower: np.ndarray
    row_upper: np.ndarray
    cost: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    integer: np.ndarray

    @classmethod
    def at_least(
        cls, A: csr_array, nu: np.ndarray, cost: np.ndarray, lower: np.ndarray, upper: np.ndarray
    ) -> LinearModel:
        """The model with rows `A w ≥ nu` and whole columns."""
        nu, cost, lower, upper = (np.asarray(vector, np.float64) for vector in (nu, cost, lower, upper))
        return cls(A, nu, np.full(len(nu), np.inf), cost, lower, upper, np.ones(len(cost), bool))

    @classmethod
    def of(cls, program: Program) -> LinearModel:
        whole = cls.at_least(program.A, program.nu, program.cost, program.lower, program.upper)
        return replace(whole, integer=program.integer)

    def cheapest_in_bounds(self) -> np.ndarray:
        """Each column's best value if it were in no row."""
        lower = np.where(self.integer, np.ceil(self.lower), self.lower)
        upper = np.where(self.integer, np.floor(self.upper), self.upper)
        return np.select([self.cost > 0, self.cost < 0], [lower, upper], np.clip(0.0, lower, upper))


@dataclass(frozen=True, eq=False)
class Request:
    """How to solve. The limits count work, not time, so a limited solve repeats."""

    mip: bool
    start: np.ndarray | None = None
    nodes: int | None = None  # of a MIP's search tree
    iterations: int | None = None  # of an LP's simplex
    steps: int | None = None  # of HiGHS on a MIP: its nodes, and its rounds of cuts, which `nodes` does not reach
    heuristics: bool = True  # False if the solver would find nothing better than the start, and need only prove
    presolve: bool = True


class Status(Enum):
    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"
    UNBOUNDED = "unbounded"
    INFEASIBLE_OR_UNBOUNDED = "infeasible or unbounded"
    WORK_LIMIT = "work limit"
    TIME_LIMIT = "time limit"
    INTERRUPTED = "interrupted"
    FAILED = "failed"

    @classmethod
    def of_stopped(cls, run: Run) -> Status:
        return cls.INTERRUPTED if run.cancel.is_set() else cls.TIME_LIMIT

    @property
    def stop(self) -> Stop:
        return _STOPS.get(self, Stop.FINISHED)


_STOPS = {Status.TIME_LIMIT: Stop.TIME_LIMIT, Status.INTERRUPTED: Stop.INTERRUPTED, Status.FAILED: Stop.SOLVER_FAILED}


@dataclass(frozen=True, eq=False)
class Solution:
    """What a solve found, in the model's own units."""

    status: Status
    values: np.ndarray | None = None  # feasible within the solver's tolerances
    duals: np.ndarray | None = None  # of an LP's rows; the reduced costs are `cost − Aᵀ duals`
    bound: float = -math.inf  # on a MIP's optimum, already lowered by what the solver's tolerances could hide
    note: str = ""  # why it failed
