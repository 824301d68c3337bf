"""Local search for weighted demands. It stays lighter than its best, and raises the penalty of the items left short."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from logicover.runtime.jit import inline, lean
from logicover.solve.general.coverage import Coverage

_SAMPLE = 60  # columns that a step compares
_STRANGERS = 20  # of those, when it drops one: members from anywhere
_FIRST_PENALTY = 30  # of an item with the mean dual; each step that leaves it short adds 1


class Weighting:
    def __init__(self, coverage: Coverage, chosen: np.ndarray, duals: np.ndarray, random: np.random.Generator) -> None:
        """The choice must meet every need."""
        self.coverage = coverage
        self._draws = random.integers(0, 2**31, 65536)
        self.best = chosen.copy()
        self._chosen = chosen.copy()
        self._penalty = (1 + _FIRST_PENALTY * duals / max(float(duals.mean()), 1e-300)) / coverage.need
        self._moved_at = np.zeros(len(chosen) + 1, np.int64)  # the last is the clock

    def advance(self, work: int) -> None:
        coverage = self.coverage
        own, by_item = coverage.amounts, coverage.by_item
        # Running sums drift, so each slice takes them afresh.
        lack = coverage.need - coverage.levels(self._chosen)
        room = float(coverage.weight[self.best].sum() * (1 - 1e-10) - coverage.weight[self._chosen].sum())
        _search.compiled(
            (own.indptr, own.indices, own.data, coverage.weight),
            (by_item.indptr, by_item.indices, coverage.need),
            (lack, self._penalty, self._chosen, self.best, self._moved_at),
            (*np.zeros((2, len(self.best)), np.int64), np.zeros(len(lack), np.int64), np.zeros(len(lack), bool)),
            self._draws,
            room,
            work,
        )


@inline
def _change(columns: Any, lack: Any, penalty: Any, column: int, sign: float) -> float:
    """How much the penalties move, per weight, if a column comes (1) or goes (−1)."""
    start, items, amounts, weight = columns
    change = 0.0
    for entry in range(start[column], start[column + 1]):
        item = items[entry]
        change += penalty[item] * (max(lack[item] - sign * amounts[entry], 0.0) - max(lack[item], 0.0))
    return change / weight[column]


@lean
def _search(columns: Any, by_item: Any, state: Any, scratch: Any, draws: Any, room: float, work: int) -> None:
    """`room` is the weight that may be added while still beating the best."""
    start, items, amounts, weight = columns
    item_start, givers, need = by_item
    lack, penalty, chosen, best, moved_at = state
    members, place, short, listed = scratch
    size = shorts = 0
    drawn = draws[moved_at[-1] & 65535]
    newest = -1
    column: Any
    for column in range(len(chosen)):
        if chosen[column]:
            members[size], place[column] = column, size
            size += 1
    for item in range(len(lack)):
        if lack[item] > 0:
            short[shorts], listed[item] = item, True
            shorts += 1
    while work > 0:
        moved_at[-1] += 1
        adding = room > 0 and shorts > 0
        if room > 0 and not adding:
            for column in range(len(chosen)):
                best[column] = chosen[column]
            room, work = 0.0, work - len(chosen) // 16
        first, count, sign = 0, size, -1.0
        if adding:
            item = short[draws[drawn & 65535] * shorts >> 31]
            first, count, sign = item_start[item], item_start[item + 1] - item_start[item], 1.0
        elif size == 0:
            return
        pick, least = -1, math.inf
        drawn += 1
        for attempt in range(min(count, _SAMPLE)):
            drawn += 1
            slot = attempt if count <= _SAMPLE else draws[drawn & 65535] * count >> 31
            column = np.int64(givers[first + slot]) if adding else members[slot]
            if not adding and newest >= 0 and count > _SAMPLE and attempt >= _STRANGERS:
                # What the newest member has made spare is among its neighbours.
                item = items[start[newest] + (draws[drawn & 65535] * (start[newest + 1] - start[newest]) >> 31)]
                first = item_start[item]
                column = np.int64(givers[first + (draws[~drawn & 65535] * (item_start[item + 1] - first) >> 31)])
            work -= 8
            if chosen[column] == adding:
                continue
            work -= start[column + 1] - start[column]
            change = _change(columns, lack, penalty, column, sign)
            if column == newest or (adding and moved_at[-1] - moved_at[column] <= 3):
                change = 1e300  # undoing a fresh move is the last resort
            if change < least or (change == least and moved_at[column] < moved_at[pick]):
                pick, least = column, change
        work -= 8 + shorts
        if pick < 0:
            continue
        chosen[pick], moved_at[pick] = adding, moved_at[-1]
        room -= sign * weight[pick]
        if adding:
            members[size], place[pick], newest = pick, size, pick
            size += 1
        else:
            size -= 1
            members[place[pick]] = members[size]
            place[members[size]] = place[pick]
        for entry in range(start[pick], start[pick + 1]):
            item = items[entry]
            lack[item] -= sign * amounts[entry]
            if lack[item] > 0 and not listed[item]:
                short[shorts], listed[item] = item, True
                shorts += 1
        for slot in range(shorts - 1, -1, -1):
            item = short[slot]
            if lack[item] <= 0:
                shorts -= 1
                short[slot], listed[item] = short[shorts], False
            else:
                penalty[item] += 1 / need[item]
