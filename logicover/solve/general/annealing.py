"""Simulated annealing for the most profit within a budget, where one column meets an item.

The budget is a price on weight, so members may move, leave and arrive one at a time. Between slices the choice is
fitted to the budget again, and the price follows the demand.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from logicover.jit import inline, lean
from logicover.solve.general.coverage import Coverage
from logicover.solve.general.fitting import fitted

_HOTTEST, _COLDEST = 0.07, 0.012  # as shares of what a member costs at the going rate
_TRIES = 8  # neighbours that a member looks at in one step
_PRICE_STEP = 1.01


class Annealing:
    def __init__(self, coverage: Coverage, chosen: np.ndarray, rate: float, random: np.random.Generator) -> None:
        self._coverage = coverage
        self.chosen = fitted(coverage, chosen)
        self._rate = rate
        self._member_cost = rate * float(coverage.weight[self.chosen].mean()) if self.chosen.any() else 0.0
        self._random = random
        self._noise = random.gumbel(size=4096)

    def advance(self, work: int, progress: float) -> None:
        """Progress runs from 0 to 1, where only improvements are made."""
        coverage = self._coverage
        own, by_item = coverage.amounts, coverage.by_item
        heat = self._member_cost * (_HOTTEST + (_COLDEST - _HOTTEST) * progress) * (progress < 1)
        _sweep.compiled(
            own.indptr.view(np.uint32),
            own.indices.view(np.uint32),
            by_item.indptr.view(np.uint32),
            by_item.indices.view(np.uint32),
            coverage.profit,
            self._rate * coverage.weight,
            coverage.levels(self.chosen).astype(np.int32),
            self.chosen,
            heat * self._noise,
            int(self._random.integers(1, 2**62)),
            work,
        )
        excess = float(coverage.weight[self.chosen].sum()) - coverage.budget
        self._rate *= _PRICE_STEP ** np.sign(excess)
        self.chosen = fitted(coverage, self.chosen)


@inline
def _gain(start: Any, items: Any, profit: Any, counts: Any, column: Any) -> float:
    gain = 0.0
    for entry in range(start[column], start[column + 1]):
        gain += profit[items[entry]] * (counts[items[entry]] == 0)
    return gain


@inline
def _count(start: Any, items: Any, counts: Any, column: Any, change: int) -> None:
    for entry in range(start[column], start[column + 1]):
        counts[items[entry]] += change


@inline
def _any_of(start: Any, entries: Any, owner: Any, bits: int) -> Any:
    """One of an owner's entries, picked by 24 random bits."""
    return entries[np.uint32(start[owner] + ((bits & 0xFFFFFF) * np.int64(start[owner + 1] - start[owner]) >> 24))]


@lean
def _sweep(
    start: Any,
    items: Any,
    item_start: Any,
    columns: Any,
    profit: Any,
    price: Any,
    counts: Any,
    chosen: Any,
    noise: Any,
    bits: int,
    work: int,
) -> None:
    """Each member in turn gives way to the best of itself, nothing and some neighbours, and then a stranger may come.

    Gumbel noise on each option makes that a draw from the Boltzmann distribution.
    """
    while work > 0:
        work -= len(chosen)
        for member in range(len(chosen)):
            if not chosen[member]:
                continue
            _count(start, items, counts, member, -1)
            chosen[member] = False
            best, highest = -1, noise[bits & 4095]
            for attempt in range(_TRIES + 2):
                bits ^= bits << 13
                bits ^= (bits >> 7) & 0x1FFFFFFFFFFFFFF
                bits ^= bits << 17
                if attempt == 0:
                    column = member
                elif attempt <= _TRIES:
                    column = int(_any_of(item_start, columns, _any_of(start, items, member, bits >> 12), bits >> 36))
                    if column == member or chosen[column]:
                        continue
                else:
                    if best >= 0:
                        _count(start, items, counts, best, 1)
                        chosen[best] = True
                    best, highest = -1, noise[(bits >> 12) & 4095]
                    column = ((bits >> 24) & 0x7FFFFFFF) * len(chosen) >> 31
                score = _gain(start, items, profit, counts, column) - price[column] + noise[bits & 4095]
                work -= 8 + np.int64(start[column + 1] - start[column])
                if score > highest and not chosen[column]:
                    best, highest = column, score
            if best >= 0:
                _count(start, items, counts, best, 1)
                chosen[best] = True
