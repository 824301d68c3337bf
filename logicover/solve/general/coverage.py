"""Maximum coverage, partial cover and weighted demands, as one problem: items pay a profit, and columns have weight."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from logicover.solve.general.rows import EPSILON, Rows


@dataclass(frozen=True, eq=False)
class Coverage:
    """An item pays its profit in proportion to how much of its need is met. Profits, weights and needs are positive.

    With a `budget` on weight, the most profit is sought. With a `goal` for profit, the least weight. In both, one
    column meets an item. With neither, the least weight that meets every need.
    """

    amounts: csr_array  # one row a column: what it gives each item, which is at most the need
    need: np.ndarray
    profit: np.ndarray
    weight: np.ndarray
    columns: np.ndarray  # the candidate that each column is
    taken: np.ndarray  # the candidates that are in every answer
    fixed_cost: float
    budget: float = math.inf
    goal: float = math.inf

    @property
    def has_budget(self) -> bool:
        return self.budget < math.inf

    @property
    def meets_all(self) -> bool:
        return self.budget == self.goal == math.inf

    @cached_property
    def by_item(self) -> csr_array:
        return self.amounts.T.tocsr()

    @cached_property
    def worth(self) -> np.ndarray:
        """The profit from each unit of an item's need."""
        return self.profit / self.need

    def levels(self, chosen: np.ndarray) -> np.ndarray:
        return self.amounts[np.flatnonzero(chosen)].sum(axis=0).astype(np.float64)

    def profit_of(self, levels: np.ndarray) -> float:
        return float(self.profit[levels >= self.need].sum())

    def cost_of(self, chosen: np.ndarray) -> float:
        """In the program's terms; ∞ if the choice fails."""
        levels, weight = self.levels(chosen), float(self.weight[chosen].sum())
        if self.has_budget:
            return self.fixed_cost - self.profit_of(levels) if weight <= self.budget else math.inf
        enough = (levels >= self.need).all() or self.profit_of(levels) >= self.goal
        return self.fixed_cost + weight if enough else math.inf

    def candidates_of(self, chosen: np.ndarray) -> np.ndarray:
        candidates = self.taken.copy()
        candidates[self.columns[chosen]] = True
        return candidates

    def only(self, columns: np.ndarray) -> Coverage:
        return replace(self, amounts=self.amounts[columns], weight=self.weight[columns], columns=self.columns[columns])

    def localised(self) -> Coverage:
        """The same problem with neighbours numbered alike, which keeps a search within the processor's caches."""
        own, by_item, width = self.amounts, self.by_item, len(self.weight)
        starts = np.append(own.indptr, by_item.indptr[1:].astype(np.int64) + own.nnz)
        links = np.append(own.indices + width, by_item.indices)
        graph = csr_array((np.ones(len(links), bool), links, starts), (len(starts) - 1,) * 2)
        order = reverse_cuthill_mckee(graph, symmetric_mode=True)
        moved, items = self.only(order[order < width]), order[order >= width] - width
        own, place = moved.amounts, np.argsort(items).astype(np.int32)
        amounts = csr_array((own.data, place[own.indices], own.indptr), own.shape)
        return replace(moved, amounts=amounts, need=self.need[items], profit=self.profit[items])


def coverage_in(rows: Rows) -> Coverage | None:
    """None if the program has none of these shapes, or is plainly infeasible."""
    program = rows.program
    if (program.cost <= 0).all() and program.cost.any() and len(rows.budgets):
        return _under_budget(rows)
    if program.cost[program.candidates :].any() or not program.cost.any():
        return None
    if len(rows.goals):
        return _up_to_goal(rows)
    return _demands(rows) if len(rows.demands) > len(rows.covers) else None


def _under_budget(rows: Rows) -> Coverage | None:
    weight, limit = rows.budget(rows.budgets[0])
    taken = rows.kept | (rows.allowed & (weight == 0))
    budget = limit - math.fsum(weight[taken]) + _rounding(weight, limit)
    found = _items(rows, -rows.program.cost, weight, taken, rows.allowed & (weight <= budget))
    if found is None or budget < 0:
        return None
    coverage, gained = found
    return replace(coverage, fixed_cost=-gained, budget=budget)


def _up_to_goal(rows: Rows) -> Coverage | None:
    weight, taken = _prices(rows)
    profit, least = rows.entries(rows.goals[0]), float(rows.program.nu[rows.goals[0]])
    found = _items(rows, profit, weight, taken, rows.allowed)
    if found is None:
        return None
    coverage, gained = found
    goal = least - gained - _rounding(profit, least)
    return replace(coverage, fixed_cost=math.fsum(weight[taken]), goal=goal) if goal <= coverage.profit.sum() else None


def _demands(rows: Rows) -> Coverage | None:
    weight, taken = _prices(rows)
    A, nu = rows.program.A[rows.demands][:, : len(weight)], rows.program.nu[rows.demands]
    need = nu * (1 - EPSILON * (rows.lengths[rows.demands] + 2)) - A @ taken.astype(np.float64)
    coverage = _open_part(A[np.flatnonzero(need > 0)], need[need > 0], weight, taken, rows.allowed)
    coverage = replace(coverage, fixed_cost=math.fsum(weight[taken]))
    return coverage if coverage.cost_of(np.ones(len(coverage.weight), bool)) < math.inf else None


def _prices(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The candidates' costs, and those that no best answer needs to do without."""
    cost = rows.program.cost[: rows.program.candidates].astype(np.float64)
    return cost, rows.kept | (rows.allowed & (cost <= 0))


def _rounding(terms: np.ndarray, limit: float) -> float:
    """How far to loosen a limit so that no order of adding up these terms can break it by mistake."""
    exact = np.array_equal(terms, np.rint(terms)) and abs(limit) < 2.0**52
    return 0.0 if exact else EPSILON * (np.count_nonzero(terms) + 2) * abs(limit)


def _items(
    rows: Rows, profit: np.ndarray, weight: np.ndarray, taken: np.ndarray, allowed: np.ndarray
) -> tuple[Coverage, float] | None:
    """The columns with a profit as items, and the profit of those that the taken candidates already meet."""
    paying = np.flatnonzero((profit > 0) & (rows.program.upper > 0))
    hits = rows.hits(paying)
    if hits is None:
        return None
    met = hits @ taken.astype(np.float64) > 0
    items = np.flatnonzero(~met & (hits @ allowed.astype(np.float64) > 0))
    coverage = _open_part(hits[items], np.ones(len(items)), weight, taken, allowed)
    return replace(coverage, profit=profit[paying[items]].astype(np.float64)), math.fsum(profit[paying[met]])


def _open_part(A: csr_array, need: np.ndarray, weight: np.ndarray, taken: np.ndarray, allowed: np.ndarray) -> Coverage:
    amounts = A.T.tocsr()
    amounts.eliminate_zeros()
    columns = np.flatnonzero(allowed & ~taken & (np.diff(amounts.indptr) > 0))
    amounts = amounts[columns]
    entries = np.minimum(amounts.data, need[amounts.indices])
    amounts = csr_array((entries, amounts.indices.astype(np.int32), amounts.indptr.astype(np.int32)), amounts.shape)
    return Coverage(amounts, need, np.ones(len(need)), weight[columns].astype(np.float64), columns, taken, 0.0)
