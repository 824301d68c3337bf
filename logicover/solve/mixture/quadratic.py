"""Convex quadratic programs over weights."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from logicover.runtime.run import Run
from logicover.solve.mixture.algebra import gram, solver_of
from logicover.solve.mixture.responses import Matrix

_MOST_PIVOTS = 10
_MOST_HELD = 300
_MOST_STEPS = 80


def by_pivoting(square: Matrix, gain: np.ndarray, run: Run) -> np.ndarray | None:
    """The least of `½ xᵀ square x − gain·x` over `x ≥ 0`, when most of x is positive.

    Each round swaps all that are on the wrong side. That ends in a few rounds if the columns differ much, and may
    never end if they are alike; then the answer is None.
    """
    least_with, held, wrong_before = _Holding(square, gain), np.zeros(len(gain), bool), len(gain) + 1
    for _ in range(_MOST_PIVOTS):
        run.check()
        x = least_with(held)
        slope = gain - square @ x
        wrong = np.where(held, slope > 1e-11, x < 0)
        if not wrong.any():
            return x if np.abs(slope[~held]).max(initial=0) < 1e-9 and x.any() else None
        if wrong.sum() > max(wrong_before, 3) or (held ^ wrong).all():
            return None
        held, wrong_before = held ^ wrong, wrong.sum()
    return None


class _Holding:
    """The least of the same, with some variables held at 0 and the rest unbounded."""

    def __init__(self, square: Matrix, gain: np.ndarray) -> None:
        self._square, self._gain, self._solve = square, gain, solver_of(square)
        self._unheld, self._inverse = self._solve(gain), dict[int, np.ndarray]()

    def __call__(self, held: np.ndarray) -> np.ndarray:
        """While few are held, their columns of the inverse are cheaper than a new factorisation."""
        some, rest, x = np.flatnonzero(held), np.flatnonzero(~held), np.zeros(len(held))
        if len(some) > min(len(held) // 4, _MOST_HELD):
            x[rest] = solver_of(self._square[rest][:, rest])(self._gain[rest])
            return x
        if not len(some):
            return self._unheld
        if new := [k for k in some.tolist() if k not in self._inverse]:
            self._inverse.update(
                zip(new, self._solve(np.equal.outer(new, np.arange(len(held))).T * 1.0).T, strict=True)
            )
        inverse = np.array([self._inverse[k] for k in some.tolist()])
        x[rest] = (self._unheld - solver_of(inverse[:, some])(self._unheld[some]) @ inverse)[rest]
        return x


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
