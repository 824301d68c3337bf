"""A Lagrangian bound on a coverage problem, with multipliers from a first-order method on its relaxation.

The method is the primal-dual hybrid gradient with diagonal steps (Pock and Chambolle 2011), restarted at its averages.
It works on the columns that price well. Only `bound_from` has to be right: it holds for any multipliers.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.sparse import csr_array

from logicover.runtime.run import Run
from logicover.solve.general.coverage import Coverage
from logicover.solve.general.rows import EPSILON

_ITERATIONS = 40  # between two pricings
_PROMISING = 0.98  # of the going rate
_FIRST_DUALS = 0.7
_FIRST_BALANCE = 5.0


def bound_from(coverage: Coverage, duals: np.ndarray, values: np.ndarray) -> float:
    """A bound on the cost, from each item's dual and each column's value, which sums its items' duals.

    Every answer has `duals @ met ≤ values @ chosen`, which leaves a fractional knapsack on each side.
    """
    weight, profit = coverage.weight, coverage.profit
    error = EPSILON * (len(weight) + len(profit) + 16)
    values = values * (1 + error)
    ratio = values / weight
    if coverage.has_budget:
        rate = _critical(ratio, weight, coverage.budget)
        most = (
            np.maximum(profit - duals, 0).sum() + rate * coverage.budget + np.maximum(values - rate * weight, 0).sum()
        )
        return coverage.fixed_cost - most - 4 * error * (most + abs(coverage.fixed_cost))
    wanted = float(duals.sum()) * (1 - error)
    if not coverage.meets_all:
        price = -_critical(-duals / profit, profit, coverage.goal)
        wanted = price * coverage.goal * (1 - 4 * error) - np.maximum(price * profit - duals, 0).sum() * (1 + error)
    rate = _critical(ratio, values, wanted)
    if not (rate > 0 and wanted > 0):
        return -math.inf
    least = (wanted * (1 - 4 * error) - np.maximum(values - rate * weight, 0).sum() * (1 + error)) / rate
    return coverage.fixed_cost + least - 4 * EPSILON * (abs(least) + abs(coverage.fixed_cost))


def _critical(ratio: np.ndarray, size: np.ndarray, capacity: float) -> float:
    """The ratio at which a knapsack fills, when the highest go in first."""
    if not len(ratio):
        return 0.0
    order = np.argsort(-ratio)
    return float(ratio[order[min(int(np.searchsorted(np.cumsum(size[order]), capacity)), len(order) - 1)]])


class Multipliers:
    def __init__(self, coverage: Coverage, start: np.ndarray) -> None:
        self._coverage = coverage
        self._start = start
        spent = float(coverage.weight[start].sum())
        self.shares = np.full(len(start), spent / coverage.weight.sum())  # of each column, in the relaxation
        self._scale = coverage.profit * (1.0 if coverage.has_budget else spent / coverage.profit.sum())
        self.duals = _FIRST_DUALS * self._scale
        self._balance = _FIRST_BALANCE  # of the dual steps against the primal ones
        self._shift = 0.0  # the multiplier of the budget, or of the goal
        self.bound = -math.inf
        self.ratio = np.zeros(len(start))  # each column's value per weight, as a share of the going rate
        self._price()

    def promising(self, least: float) -> np.ndarray:
        """The columns that the relaxation uses, and each item's best if its ratio is at least this."""
        by_item = self._coverage.by_item
        # The low bits of each key name its column.
        keys = (self.ratio.astype(np.float32).view(np.int32).astype(np.int64) << 32) | np.arange(len(self.ratio))
        best = np.maximum.reduceat(keys[by_item.indices], by_item.indptr[:-1]) & 0xFFFFFFFF
        marked = self.shares > 0
        marked[best[self.ratio[best] >= least]] = True
        if len(best) < len(marked):  # few items name few columns
            count = min(len(marked), 2 * int(self._start.sum()) + 1)
            marked[np.argpartition(-self.ratio, count - 1)[:count]] = True
        return marked

    def advance(self, run: Run) -> None:
        coverage = self._coverage
        columns = np.flatnonzero(self.promising(_PROMISING) | self._start)
        own, weight = coverage.amounts[columns], coverage.weight[columns]
        own = csr_array((own.data / coverage.need[own.indices], own.indices, own.indptr), own.shape)
        across = own.T
        primal_step = 1 / (own @ self._scale)
        dual_step = self._scale / np.maximum(across @ np.ones(len(columns)), 1.0)
        tau, sigma = primal_step / self._balance, dual_step * self._balance
        shares, duals = self.shares[columns], self.duals
        share_sum, dual_sum, count = np.zeros_like(shares), np.zeros_like(duals), 0
        while count < _ITERATIONS and not (count and run.stopped):
            moved = self._primal(shares + tau * (own @ duals), tau, weight)
            duals = self._dual(duals - sigma * (across @ (2 * moved - shares)), sigma)
            shares = moved
            if count >= _ITERATIONS // 2:
                share_sum += shares
                dual_sum += duals
            count += 1
        if count == _ITERATIONS:
            shares, duals = share_sum / (count - _ITERATIONS // 2), dual_sum / (count - _ITERATIONS // 2)
        primal_move = math.sqrt(((shares - self.shares[columns]) ** 2 / primal_step).sum())
        dual_move = math.sqrt(((duals - self.duals) ** 2 / dual_step).sum())
        if primal_move > 0 and dual_move > 0:
            self._balance = min(max(math.sqrt(self._balance * dual_move / primal_move), 1e-3), 1e3)
        self.shares[columns], self.duals = shares, duals
        self._price()

    def _primal(self, raised: np.ndarray, tau: np.ndarray, weight: np.ndarray) -> np.ndarray:
        if not self._coverage.has_budget:
            return np.clip(raised - tau * weight, 0, 1)
        return self._projected(raised, -tau * weight, weight, self._coverage.budget)

    def _dual(self, lowered: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        coverage = self._coverage
        if coverage.has_budget:
            return np.clip(lowered + sigma, 0, coverage.profit)
        if coverage.meets_all:
            return np.maximum(lowered + sigma, 0)
        met = self._projected(-lowered / sigma, coverage.profit / sigma, coverage.profit, coverage.goal)
        return np.maximum(lowered + sigma * met, 0)

    def _projected(self, base: np.ndarray, direction: np.ndarray, size: np.ndarray, total: float) -> np.ndarray:
        """`clip(base + shift * direction, 0, 1)` with sizes that sum to the total, by Newton's method in a bracket."""
        low, high, shift = 0.0, math.inf, self._shift
        slopes = direction * size
        for _ in range(30):
            point = np.clip(base + shift * direction, 0, 1)
            miss = float((point * size).sum()) - total
            beyond = miss * direction[0] > 0
            if abs(miss) <= 1e-5 * total or (beyond and shift == 0):
                break
            low, high = (low, shift) if beyond else (shift, high)
            slope = float((slopes * ((point > 0) & (point < 1))).sum())
            shift = shift - miss / slope if slope else math.nan
            if not low < shift < high:
                shift = (low + high) / 2 if high < math.inf else 2 * low + 1 / abs(float(direction.mean()))
        self._shift = shift
        return point

    def _price(self) -> None:
        coverage = self._coverage
        values = coverage.amounts @ (self.duals / coverage.need)
        self.bound = max(self.bound, bound_from(coverage, self.duals, values))
        self.ratio = values / coverage.weight
        if coverage.has_budget and self._shift > 0:
            self.ratio /= self._shift

    @property
    def rate(self) -> float:
        """The profit that one more unit of weight would bring in the relaxation."""
        return self._shift if self._coverage.has_budget or not self._shift else 1 / self._shift
