"""`loglik`: Newton's method on the weights, each step a quadratic program."""

from __future__ import annotations

import numpy as np
from scipy.sparse import issparse

from logicover.runtime.run import Run
from logicover.solve.mixture import quadratic
from logicover.solve.mixture.algebra import MOST_DENSE_COLUMNS, gram
from logicover.solve.mixture.master import Fit, Master
from logicover.solve.mixture.responses import Matrix, some_columns

_FIRST_EM_STEPS = 40
_MOST_NEWTON_STEPS = 20
_EM_STEPS_WITHOUT_NEWTON = 100


class Likelihood(Master):
    def __init__(self, log_scale: np.ndarray) -> None:
        self._offset = float(log_scale.mean())
        self._is_warm, self._may_pivot = False, True

    def value(self, sums: np.ndarray) -> float:
        return float(np.log(sums).mean()) + self._offset

    def gradient(self, sums: np.ndarray) -> np.ndarray:
        return 1 / (len(sums) * sums)

    def bound(self, duals: np.ndarray, top_score: float) -> float:
        """By Jensen's inequality, mean log(N a γ) is at most log Σ a γ."""
        return float(np.log(top_score) - np.log(len(duals) * duals).mean()) + self._offset

    def solve(self, matrix: Matrix, keys: np.ndarray, weights: np.ndarray, gap: float, run: Run) -> Fit:
        if not self._is_warm:
            weights, self._is_warm = (
                self._without_the_fading(matrix, self._em(matrix, weights, _FIRST_EM_STEPS, run)),
                True,
            )
        sums = matrix @ weights
        for _ in range(_MOST_NEWTON_STEPS):
            scores = self.gradient(sums) @ matrix
            if np.log(scores.max()) <= gap:
                break
            wanted = np.flatnonzero((weights > 0) | (scores > 1))
            if len(wanted) > MOST_DENSE_COLUMNS and not issparse(matrix):
                weights = self._em(matrix, weights + (scores > 1) * 1e-3 / len(sums), _EM_STEPS_WITHOUT_NEWTON, run)
                sums = matrix @ weights
                break
            target = np.zeros(len(weights))
            target[wanted] = self._newton(some_columns(matrix, wanted), sums, scores[wanted], weights[wanted], gap, run)
            target_sums = matrix @ target
            if not (length := self._step_length(sums, target_sums)):
                break
            weights, sums = (1 - length) * weights + length * target, (1 - length) * sums + length * target_sums
        return Fit(weights, self.value(sums), self.gradient(sums))

    def _em(self, matrix: Matrix, weights: np.ndarray, steps: int, run: Run) -> np.ndarray:
        """Over-relaxed: the plain step multiplies a weight by its score, and this one by a higher power of it."""
        for step in range(steps):
            run.check()
            weights = weights * (self.gradient(matrix @ weights) @ matrix) ** (1.8 if step else 1)
            weights = np.where(weights > 1e-100, weights, 0) / weights.sum()
        return weights

    def _without_the_fading(self, matrix: Matrix, weights: np.ndarray) -> np.ndarray:
        """EM never reaches 0, and Newton's steps cost the square of the support."""
        kept = np.where(weights > 0.03 / matrix.shape[0], weights, 0)
        return kept / kept.sum() if (matrix @ kept >= 0.5 * (matrix @ weights)).all() else weights

    def _newton(
        self, matrix: Matrix, sums: np.ndarray, scores: np.ndarray, weights: np.ndarray, gap: float, run: Run
    ) -> np.ndarray:
        """The best weights for the quadratic model of `mean log γ − Σ q`, whose optimum lies on the simplex."""
        square, gain = gram(matrix, 1 / (len(sums) * sums * sums), run), 2 * scores - 1
        target = quadratic.by_pivoting(square, gain, run) if self._may_pivot else None
        if target is None:
            self._may_pivot, size = False, len(gain)
            start, no_rows = 0.5 * weights + 0.5 / size, np.zeros((0, size))
            target = quadratic.on_simplex(square, -gain, start, size, no_rows, max(1e-4 * gap**2, 1e-19), run).x
        return target / target.sum()

    def _step_length(self, sums: np.ndarray, target: np.ndarray) -> float:
        """No sum may collapse, since Newton's method can then only double it at each step."""
        change = target / sums - 1
        length = min(1.0, 0.9 / max(-float(change.min()), 1e-300))
        for _ in range(30):
            if np.log1p(length * change).mean() >= -1e-15:
                return length
            length /= 2
        return 0.0
