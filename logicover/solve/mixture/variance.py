"""The two objectives with a variance: quadratic programs in the weights and one level, ρ or the mean."""

from __future__ import annotations

import numpy as np
from scipy.sparse import issparse

from logicover.runtime.run import Run
from logicover.solve.mixture.algebra import MOST_DENSE_COLUMNS, gram
from logicover.solve.mixture.master import Fit, Master, MasterFailed
from logicover.solve.mixture.quadratic import Interior, on_simplex
from logicover.solve.mixture.responses import Matrix, side_by_side


class _LessVariance(Master):
    def __init__(self, penalty: float) -> None:
        self._penalty = penalty

    def _optimum(self, matrix: Matrix, cost: np.ndarray, is_margin: bool, gap: float, run: Run) -> Interior:
        """Minimise `cost·(q, level) + C mean (γ − level)²`, with the level under every γ if it `is_margin`."""
        count, size = matrix.shape
        if size > MOST_DENSE_COLUMNS and not issparse(matrix):
            raise MasterFailed(f"this objective weighs at most {MOST_DENSE_COLUMNS:,} wide centres at once")
        excess = side_by_side(matrix, np.full((count, 1), -1.0), run)
        square = gram(excess, np.full(count, 2 * self._penalty / count), run)
        sums = matrix @ np.full(size, 1 / size)
        start = np.append(np.full(size, 1 / size), sums.min() - max(sums.mean(), 1e-30) if is_margin else sums.mean())
        found = on_simplex(square, cost, start, size, excess if is_margin else np.zeros((0, size + 1)), gap, run)
        return Interior(found.x[:size] / found.x[:size].sum(), found.row_duals)


class MeanLessVariance(_LessVariance):
    def value(self, sums: np.ndarray) -> float:
        return float(sums.mean() - self._penalty * sums.var())

    def gradient(self, sums: np.ndarray) -> np.ndarray:
        return (1 - 2 * self._penalty * (sums - sums.mean())) / len(sums)

    def bound(self, duals: np.ndarray, top_score: float) -> float:
        """For duals that sum to 1, the objective is `a·γ − (a − 1/N)·d − C |d|²/N`, where d is γ less its mean."""
        return top_score + (len(duals) ** 2 * float(duals.var()) / (4 * self._penalty) if self._penalty else 0.0)

    def solve(self, matrix: Matrix, keys: np.ndarray, weights: np.ndarray, gap: float, run: Run) -> Fit:
        means = np.full(matrix.shape[0], 1 / matrix.shape[0]) @ matrix
        if self._penalty:
            weights = self._optimum(matrix, np.append(-means, 0), False, 1e-6 * gap, run).x
        else:
            weights = (np.arange(len(means)) == means.argmax()) * 1.0
        sums = matrix @ weights
        return Fit(weights, self.value(sums), self.gradient(sums))


class MarginLessVariance(_LessVariance):
    """The penalty is positive. Raising a level that is under every γ always pays, so it ends at ρ."""

    def value(self, sums: np.ndarray) -> float:
        return float(sums.min() - self._penalty * np.square(sums - sums.min()).mean())

    def bound(self, duals: np.ndarray, top_score: float) -> float:
        """For duals that sum to 1, the objective is `a·γ − a·s − C |s|²/N`, where s = γ − ρ ≥ 0."""
        return top_score + len(duals) * float(np.square(np.minimum(duals, 0)).sum()) / (4 * self._penalty)

    def solve(self, matrix: Matrix, keys: np.ndarray, weights: np.ndarray, gap: float, run: Run) -> Fit:
        weights, tight = self._optimum(matrix, np.append(np.zeros(len(weights)), -1), True, 1e-4 * gap, run)
        sums = matrix @ weights
        duals = tight - 2 * self._penalty * (sums - sums.min()) / len(sums)
        duals += (1 - duals.sum()) * tight / tight.sum()
        return Fit(weights, self.value(sums), duals)
