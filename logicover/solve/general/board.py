"""Where a search posts its findings. It works on a relaxation, so they have yet to be judged."""

from __future__ import annotations

import math
from typing import Protocol

import numpy as np

from logicover.runtime.run import Run
from logicover.solve.general.standing import Standing


class Board:
    def __init__(self, standing: Standing, run: Run, patient: bool) -> None:
        self.run = run
        self.patient = patient  # whether to use all the time, and not only a bounded amount of work
        self.chosen: np.ndarray | None = None  # of the candidates
        self.cost = math.inf
        self.bound = -math.inf
        self._standing = standing

    @property
    def done(self) -> bool:
        return self.run.stopped or self._standing.is_proof(self.bound, min(self.cost, self._standing.cost))

    def propose(self, chosen: np.ndarray, cost: float) -> None:
        if cost < self.cost:
            self.chosen, self.cost = chosen, cost
            if cost < self._standing.cost and not self.run.stopped:
                self._standing.propose(chosen.copy(), self.bound)
            self._report()

    def prove(self, bound: float) -> None:
        if self.bound < bound < math.inf:
            self.bound = bound
            self._report()

    def _report(self) -> None:
        if not self.run.stopped:  # or the caller may have moved on
            self._standing.report("search", self.cost, self.bound)


class Shape(Protocol):
    """A program's objective and some of its rows. A bound on these holds for the whole; an answer may not."""

    def greedy(self, board: Board) -> None:
        """Post a first answer and bound, even if the run has stopped."""

    def search(self, board: Board) -> None:
        """Improve on them, and on the start that the board holds."""
