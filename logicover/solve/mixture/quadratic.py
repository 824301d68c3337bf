"""Convex quadratic programs over weights."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from logicover.run import Run
from logicover.solve.mixture.algebra import gram, solver_of
from logicover.solve.mixture.responses import Matrix

_MOST_PIVOTS = 10
_MOST_STEPS = 80


def by_pivoting(square: Matrix, gain: np.ndarray, free: np.ndarray, run: Run) -> np.ndarray | None:
    """The least of `½ xᵀ square x − gain·x` over `x ≥ 0`, from a guess at its support.

    Each round swaps all that are on the wrong side. That ends in a few rounds if the columns differ much, and may
    never end if they are alike; then the answer is None.
    """
    wrong_before = len(gain) + 1
    for _ in range(_MOST_PIVOTS):
        run.check()
        x, support = np.zeros(len(gain)), np.flatnonzero(free)
        if not len(support):
            return None
        x[support] = solver_of(square[np.ix_(support, support)])(gain[support])
        wrong = np.where(free, x < 0, gain - square @ x > 1e-11)
        if not wrong.any():
            return x
        if wrong.sum() > max(wrong_before, 3):
            return None
        free, wrong_before = free ^ wrong, wrong.sum()
    return None


class Interior(NamedTuple):
    x: np.ndarray
    row_duals: np.ndarray


def on_simplex(
    square: Matrix, cost: np.ndarray, start: np.ndarray, size: int, rows: Matrix, gap: float, run: Run
) -> Interior:
    """The least of `½ xᵀ square x + cost·x`, to within `gap`, where `rows @ x ≥ 0`; by Mehrotra's interior points.

    The first `size` variables are weights on the simplex, and the rest are free. `start` is strictly feasible.
    """
    x, simplex = start.copy(), (np.arange(len(start)) < size) * 1.0

    def slacks_of(x: np.ndarray) -> np.ndarray:
        return np.concatenate([x[:size], rows @ x])

    def gathered(values: np.ndarray) -> np.ndarray:
        """The transpose of `slacks_of`."""
        total = rows.T @ values[size:]
        total[:size] += values[:size]
        return total

    slack, gradient = slacks_of(x), square @ x + cost
    dual = max(float(np.abs(gradient).max()), gap) / len(slack) / slack
    price, infeasibility = 0.0, 1.0
    for _ in range(_MOST_STEPS):
        run.check()
        if slack @ dual <= gap and infeasibility < 1e-9:
            break
        ratio, residual = dual / slack, square @ x + cost - price * simplex
        normal = square + gram(rows, ratio[size:], run) if rows.shape[0] else square
        solve = solver_of(normal, np.append(ratio[:size], np.zeros(len(x) - size)))
        along_simplex, aim = solve(simplex), np.zeros(len(slack))
        for is_corrector in False, True:
            step = solve(gathered(aim / slack) - residual)
            price_step = (1 - simplex @ (x + step)) / (simplex @ along_simplex)
            step += price_step * along_simplex
            slack_step = slacks_of(step)
            dual_step = aim / slack - dual - ratio * slack_step
            length = min(_room(slack, slack_step), _room(dual, dual_step))
            if not is_corrector:
                shrink = (slack + length * slack_step) @ (dual + length * dual_step) / (slack @ dual)
                aim = shrink**3 * (slack @ dual) / len(slack) - slack_step * dual_step
        if not (length > 1e-9 and np.isfinite(step).all()):
            break
        x, slack, dual = x + length * step, slack + length * slack_step, dual + length * dual_step
        price, infeasibility = price + length * price_step, infeasibility * (1 - length)
    # Of a weight and its dual, one tends to 0 and the other need not.
    x[:size][x[:size] * np.maximum(square.diagonal()[:size], np.abs(gradient).max()) < dual[:size]] = 0
    return Interior(x if x[:size].any() else start, dual[size:])


def _room(values: np.ndarray, step: np.ndarray) -> float:
    """Most of the way to where a value would reach 0, and at most the whole step."""
    return min(1.0, 0.995 / max(float((-step / values).max()), 1e-300))
