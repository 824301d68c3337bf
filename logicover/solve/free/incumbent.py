"""The best answer and bound so far, and the search for the fewest among given candidates."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from logicover.model.program import Program
from logicover.outcome import Outcome, Stop
from logicover.runtime.run import Run
from logicover.solve.core.incumbent import Incumbent
from logicover.solve.free.balls import Balls
from logicover.solve.free.nets import net
from logicover.solve.methods import solve
from logicover.solve.settings import Settings

_MOST_ENTRIES = 2e7
_BYTES_AN_ENTRY = 80


def most_entries(run: Run) -> float:
    """Of a matrix of candidates."""
    return min(_MOST_ENTRIES, run.memory / _BYTES_AN_ENTRY)


class CentresIncumbent(Incumbent[np.ndarray]):
    """Its answer always meets every row, and costs the number of its centres."""

    answer: np.ndarray

    def __init__(self, balls: Balls, settings: Settings, centres: np.ndarray) -> None:
        super().__init__(bound=1)
        self.balls, self.settings = balls, settings
        self.accept(centres)

    def repair(self, centres: np.ndarray, run: Run) -> None:
        """Offer any centres: the rows that they miss get more, and those to spare go."""
        matrix = self.balls.matrix(centres, run)
        if (missed := np.diff(matrix.indptr) == 0).any():
            centres = np.vstack([centres, net(self.balls.of_rows(missed), run)])
            matrix = self.balls.matrix(centres, run)
        self.accept(centres[fewest_columns(matrix, len(centres), Settings("greedy"), run).chosen])

    def accept(self, centres: np.ndarray) -> None:
        """Offer centres that are known to meet every row. A tie replaces the best."""
        self.offer(centres, len(centres), slack=0)

    def choose(self, balls: Balls, candidates: np.ndarray, run: Run, searching: Run) -> tuple[np.ndarray, int]:
        """The fewest of the candidates and the best centres that meet the rows of these balls, and a bound on that."""
        start = self.answer
        candidates = np.vstack([start, candidates])
        matrix = balls.matrix(candidates, run)
        distinct = _distinct_columns(matrix, len(start))
        outcome = fewest_columns(matrix[:, distinct], len(start), self.settings, searching)
        self.note(*outcome.notes)
        if outcome.stop is Stop.SOLVER_FAILED:
            self.stop = outcome.stop
        return candidates[distinct][outcome.chosen], int(outcome.bound)


def fewest_columns(matrix: csr_array, started: int, settings: Settings, run: Run) -> Outcome:
    """The first `started` columns meet every row."""
    height, width = matrix.shape
    matrix.sort_indices()
    program = Program(matrix, np.ones(height), np.ones(width), np.zeros(width), np.ones(width))
    return solve(program, settings, replace(run, listener=None), np.arange(width) < started)


def _distinct_columns(matrix: csr_array, kept: int) -> np.ndarray:
    """The first `kept` columns, and one of each other kind. Kinds are told by two sums of random numbers."""
    sums = matrix.T @ np.random.default_rng(0).random((matrix.shape[0], 2))
    return np.union1d(np.arange(kept), np.unique(sums[:, 0] + 1j * sums[:, 1], return_index=True)[1])
