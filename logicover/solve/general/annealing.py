"""Simulated annealing for the most profit within a budget, where one column meets an item.

The budget is a price on weight, so members may move, leave and arrive one at a time. Between slices the choice is
fitted to the budget again, and the price follows the demand.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from logicover.runtime.jit import lean, subroutine
from logicover.solve.general.coverage import Coverage
from logicover.solve.general.fitting import fitted

_HOTTEST, _COLDEST = 0.085, 0.025  # as shares of what a member costs at the going rate
_FIRST_PRICE = 0.8  # of the going rate: a member that leaves does more harm than one that stays too long
_PRICE_STEP = 1.01


class Annealing:
    def __init__(self, coverage: Coverage, chosen: np.ndarray, rate: float, random: np.random.Generator) -> None:
        self._coverage = coverage
        self.chosen = fitted(coverage, chosen)
        self._rate = _FIRST_PRICE * rate
        self._member_cost = rate * float(coverage.weight[self.chosen].mean()) if self.chosen.any() else 0.0
        self._random = random
        self._noise = random.gumbel(size=4096)

    def advance(self, work: int, progress: float) -> None:
        """Progress runs from 0 to 1, where only improvements are made."""
        coverage = self._coverage
        own, by_item = coverage.amounts, coverage.by_item
        heat = self._member_cost * (_HOTTEST + (_COLDEST - _HOTTEST) * progress) * (progress < 1)
        levels = coverage.levels(self.chosen)
        price = self._rate * coverage.weight
        surplus = own @ np.where(levels > 0, 0.0, coverage.profit) - price
        _sweep.compiled(
            (own.indptr.view(np.uint32), own.indices.view(np.uint32)),
            (by_item.indptr.view(np.uint32), by_item.indices.view(np.uint32), coverage.profit),
            (levels.astype(np.int32), surplus, self.chosen),
            (np.zeros(len(price)), np.zeros(len(price) + 1, np.uint32)),
            heat * self._noise,
            int(self._random.integers(2**32)),
            work,
        )
        excess = float(coverage.weight[self.chosen].sum()) - coverage.budget
        self._rate *= _PRICE_STEP ** np.sign(excess)
        self.chosen = fitted(coverage, self.chosen)


@subroutine
def _flip(by_column: Any, by_item: Any, state: Any, column: int) -> None:
    start, items = by_column
    item_start, columns, profit = by_item
    counts, surplus, chosen = state
    leaving = chosen[column]
    chosen[column] = not leaving
    for entry in range(start[column], start[column + 1]):
        item = items[entry]
        counts[item] += -1 if leaving else 1
        if counts[item] == (0 if leaving else 1):
            change = profit[item] if leaving else -profit[item]
            for other in range(item_start[item], item_start[item + 1]):
                surplus[columns[other]] += change


@lean
def _sweep(by_column: Any, by_item: Any, state: Any, scratch: Any, noise: Any, bits: int, work: Any) -> None:
    """A member gives way to the best of itself, nothing, and the columns that share an item which only it meets.
    Another column comes if it is better than nothing. Gumbel noise on each option makes these Boltzmann draws.

    A column's surplus is the profit of its unmet items, less its price.
    """
    start, items = by_column
    item_start, columns, profit = by_item
    counts, surplus, chosen = state
    freed, rivals = scratch
    best: Any
    while work > 0:
        work -= len(chosen)
        for column in range(len(chosen)):
            bits = (bits * 1664525 + 1013904223) & 0xFFFFFFFF
            draw = bits >> 20
            best, highest = -1, noise[draw]
            if not chosen[column]:
                if surplus[column] + noise[(bits >> 8) & 4095] > highest:
                    _flip(by_column, by_item, state, column)
                continue
            count = np.uint64(0)
            for entry in range(start[column], start[column + 1]):
                item = items[entry]
                work -= 1
                if counts[item] == 1:
                    work -= np.int64(item_start[item + 1] - item_start[item])
                    for other in range(item_start[item], item_start[item + 1]):
                        rival = rivals[count] = columns[other]
                        count += np.uint64(freed[rival] == 0)
                        freed[rival] += profit[item]
            for slot in range(np.int64(count)):
                rival = rivals[slot]
                score = surplus[rival] + freed[rival] + noise[(draw + slot + 1) & 4095]
                freed[rival] = 0.0
                if score > highest:
                    best, highest = np.int64(rival), score
            if best != column:
                if best >= 0:
                    _flip(by_column, by_item, state, best)
                _flip(by_column, by_item, state, column)
