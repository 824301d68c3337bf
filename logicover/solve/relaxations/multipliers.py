"""Lagrangian multipliers for rows `A w ≥ need` with `0 ≤ w ≤ 1`, with the fractional choice that goes with them.

They come from primal-dual hybrid gradient steps with Halpern's anchor and restarts (Lu and Yang 2024). A step costs
what a subgradient step does, but it needs no step size or upper bound, converges sooner, and yields the primal.
"""

from __future__ import annotations

import math

import numpy as np

from logicover.runtime.arrays import Float64s, UInt32s
from logicover.runtime.jit import lean
from logicover.solve.cover.search.cover import Cover

STEPS_A_ROUND = 20

_Pair = tuple[Float64s, Float64s]


class Multipliers:
    """`duals` are never negative, so they prove a bound after any number of steps.

    `cover` says where the entries are. They are all 1, unless `entries` lists them by row and by column.
    """

    def __init__(
        self,
        cover: Cover,
        weights: np.ndarray,
        duals: np.ndarray,
        balance: float | None = None,
        entries: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        self.cover, self.weights, self.duals = cover, weights.copy(), duals.copy()
        self._row_sizes, self._column_sizes = np.maximum(cover.row_sizes, 1.0), np.maximum(cover.column_sizes, 1.0)
        self._entries, self._arrays = entries, (*cover[:4], cover.need.astype(np.float64), cover.price)
        if entries:
            lists = zip((cover.row_start, cover.column_start), entries, strict=True)
            sizes = (np.diff(np.append(0, np.cumsum(np.abs(some)))[start]) for start, some in lists)
            self._row_sizes, self._column_sizes = (np.maximum(size, 1e-12 * size.max(initial=1e-288)) for size in sizes)
        self.balance = balance or self._ratio(weights, duals) or 1.0  # of the dual's step to the primal's
        self.steps = 0
        self._scratch = np.empty(cover.width)
        self._restart()

    def _restart(self) -> None:
        self._anchor = self.weights.copy(), self.duals.copy()
        self._point = self.weights.copy(), self.duals.copy()
        self._since_restart, self._first_residual, self._last_residual = 0, math.inf, math.inf

    def _ratio(self, weights: np.ndarray, duals: np.ndarray) -> float | None:
        primal, dual = (self._column_sizes * weights**2).sum(), (self._row_sizes * duals**2).sum()
        return math.sqrt(dual / primal) if primal > 1e-20 and 0 < dual < math.inf else None

    def advance(self) -> None:
        """One round of steps."""
        sizes = 1 / (self.balance * self._column_sizes), self.balance / self._row_sizes
        vectors = self._anchor, self._point, (self.weights, self.duals), sizes
        first, last = _steps.compiled(
            self._arrays, self._entries, *vectors, self._scratch, self._since_restart, STEPS_A_ROUND
        )
        self._first_residual = self._first_residual if self._since_restart else first
        self._since_restart += STEPS_A_ROUND
        self.steps += STEPS_A_ROUND
        shrunk, rising = last / max(self._first_residual, 1e-300), last > self._last_residual
        self._last_residual = last
        if shrunk < 0.2 or (shrunk < 0.8 and rising) or self._since_restart > 0.36 * self.steps:
            moved = self._ratio(self.weights - self._anchor[0], self.duals - self._anchor[1])
            self.balance *= min(max(math.sqrt((moved or self.balance) / self.balance), 0.25), 4)
            self._restart()


def column_sums(cover: Cover, by_row: np.ndarray) -> np.ndarray:
    sums = np.empty(cover.width)
    _sum_lists.compiled(cover.column_start, cover.rows, by_row, sums)
    return sums


@lean
def _sum_lists(start: UInt32s, items: UInt32s, values: Float64s, sums: Float64s) -> None:
    for one in range(len(sums)):
        total = 0.0
        for entry in range(start[one], start[one + 1]):
            total += values[items[entry]]
        sums[one] = total


@lean
def _steps(
    cover: tuple[UInt32s, UInt32s, UInt32s, UInt32s, Float64s, Float64s],
    entries: _Pair | None,
    anchor: _Pair,
    point: _Pair,
    image: _Pair,
    sizes: _Pair,
    reflected: Float64s,
    done: int,
    count: int,
) -> tuple[float, float]:
    """Returns how far the first step and the last moved the point to its image."""
    row_start, columns, column_start, rows, need, price = cover
    (x, y), (new_x, new_y), first, residual = point, image, 0.0, 0.0
    for step in range(done, done + count):
        pull, residual = 1 / (step + 2), 0.0
        for column in range(len(price)):
            reduced = price[column]
            for entry in range(column_start[column], column_start[column + 1]):
                reduced -= y[rows[entry]] * (1.0 if entries is None else entries[1][entry])
            new_x[column] = min(max(x[column] - sizes[0][column] * reduced, 0.0), 1.0)
            residual += (new_x[column] - x[column]) ** 2 / sizes[0][column]
            reflected[column] = 2 * new_x[column] - x[column]
            x[column] = reflected[column] + pull * (anchor[0][column] - reflected[column])
        for row in range(len(need)):
            lack = need[row]
            for entry in range(row_start[row], row_start[row + 1]):
                lack -= reflected[columns[entry]] * (1.0 if entries is None else entries[0][entry])
            new_y[row] = max(y[row] + sizes[1][row] * lack, 0.0)
            residual += (new_y[row] - y[row]) ** 2 / sizes[1][row]
            mirrored = 2 * new_y[row] - y[row]
            y[row] = mirrored + pull * (anchor[1][row] - mirrored)
        first = residual if step == done else first
    return math.sqrt(first), math.sqrt(residual)
