"""What a solver returns. The status is derived from it here and nowhere else."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np

from logicover.tolerance import meets


class Stop(Enum):
    FINISHED = "finished"
    TIME_LIMIT = "time limit"
    INTERRUPTED = "interrupted"
    SOLVER_FAILED = "solver failed"


@dataclass(frozen=True, eq=False)
class Outcome:
    """The best answer and bound for minimising `cost @ w`. A bound of ∞ is a proof that there is no answer."""

    chosen: np.ndarray | None = None  # one bool a column, helpers included
    cost: float = math.inf
    bound: float = -math.inf
    stop: Stop = Stop.FINISHED
    lp: float | None = None  # the relaxation's value, from an LP method that reached it
    weights: np.ndarray | None = None  # the LP method's w, one a column
    notes: tuple[str, ...] = ()  # for the user, such as why the solver failed

    @property
    def status(self) -> str:
        found = self.chosen is not None
        return status_of(found, meets(self.bound, self.cost) if found else self.bound == math.inf)


def status_of(found: bool, proved: bool) -> str:
    """`proved` is that the answer is optimal or, if none was found, that there is none."""
    if found:
        return "optimal" if proved else "feasible"
    return "infeasible" if proved else "unknown"
