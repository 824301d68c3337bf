"""What the four objectives have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from logicover.runtime.run import Run
from logicover.solve.mixture.responses import Matrix


@dataclass(frozen=True, eq=False)
class Fit:
    """A master's answer on a working set, and the sample weights `a` by which other centres are priced."""

    weights: np.ndarray
    value: float
    duals: np.ndarray


class MasterFailed(Exception):
    """The master cannot go on. The message is for the user."""


class Master(ABC):
    """An objective, and the method that maximises it over the weights of some centres."""

    @abstractmethod
    def value(self, sums: np.ndarray) -> float:
        """The objective, where the scaled responses of the points sum to these."""

    @abstractmethod
    def solve(self, matrix: Matrix, keys: np.ndarray, weights: np.ndarray, gap: float, run: Run) -> Fit:
        """From these weights, to within about `gap`. A column keeps its key from one call to the next."""

    @abstractmethod
    def bound(self, duals: np.ndarray, top_score: float) -> float:
        """No mixture is better, if no centre scores more. That holds however far the duals are from optimal."""

    def gradient(self, sums: np.ndarray) -> np.ndarray | None:
        """Of `value`, if that is smooth."""
        return None

    def close(self) -> None:  # noqa: B027 (most masters hold nothing)
        """Release the solver."""
