"""Greedy steps that make any choice of columns fit a coverage problem: add the best, and drop the least useful."""

from __future__ import annotations

import heapq
import math

import numpy as np

from logicover.runtime.jit import lean
from logicover.solve.general.coverage import Coverage

_NEARLY = 0.995  # a column this close to the best ratio is taken as the best, which saves a priority queue


def fitted(coverage: Coverage, chosen: np.ndarray) -> np.ndarray:
    """From an empty choice, this is the greedy answer."""
    chosen = chosen.copy()
    levels = coverage.levels(chosen)
    if coverage.has_budget:
        _drop(coverage, chosen, levels)
        _add(coverage, chosen, levels)
    else:
        _add(coverage, chosen, levels)
        _drop(coverage, chosen, levels)
    return chosen


def _add(coverage: Coverage, chosen: np.ndarray, levels: np.ndarray) -> None:
    room = coverage.budget - float(coverage.weight[chosen].sum())
    wanted = coverage.goal - coverage.profit_of(levels)
    if wanted <= 0 or room < coverage.weight.min(initial=math.inf):
        return
    amounts = coverage.amounts
    ratio = np.where(chosen, 0.0, amounts @ np.where(levels < coverage.need, coverage.worth, 0.0) / coverage.weight)
    add = _add_best.sized(4 * amounts.nnz + 50 * len(chosen))
    matrix = amounts.indptr, amounts.indices, amounts.data
    add(*matrix, coverage.need, coverage.worth, coverage.weight, levels, chosen, ratio, room, wanted)


@lean
def _add_best(
    start: np.ndarray,
    items: np.ndarray,
    amounts: np.ndarray,
    need: np.ndarray,
    worth: np.ndarray,
    weight: np.ndarray,
    levels: np.ndarray,
    chosen: np.ndarray,
    ratio: np.ndarray,
    room: float,
    wanted: float,
) -> None:
    """Gains only fall, so `ratio` stays an upper bound on each column's gain per weight."""
    threshold = math.inf
    while threshold > 0:
        highest = 0.0
        for column in range(len(ratio)):
            if ratio[column] >= threshold:
                gain = 0.0
                if weight[column] <= room:
                    for entry in range(start[column], start[column + 1]):
                        item = items[entry]
                        gain += worth[item] * min(amounts[entry], max(need[item] - levels[item], 0.0))
                ratio[column] = min(gain, wanted) / weight[column]
                if ratio[column] >= threshold:
                    for entry in range(start[column], start[column + 1]):
                        levels[items[entry]] += amounts[entry]
                    chosen[column], ratio[column] = True, 0.0
                    room -= weight[column]
                    wanted -= gain
                    if wanted <= 0:
                        return
            highest = max(highest, ratio[column])
        threshold = highest * _NEARLY


def _drop(coverage: Coverage, chosen: np.ndarray, levels: np.ndarray) -> None:
    """Least loss per weight first, then the heaviest: until the budget holds, or while the goal does."""
    excess = float(coverage.weight[chosen].sum()) - coverage.budget
    if coverage.has_budget and excess <= 0:
        return
    spare = math.inf if coverage.has_budget else max(coverage.profit_of(levels) - coverage.goal, 0.0)
    members = np.flatnonzero(chosen)
    if not len(members):
        return
    own, weight = coverage.amounts[members], coverage.weight[members]

    def lost(entries: slice) -> np.ndarray:
        items = own.indices[entries]
        return coverage.profit[items] * (levels[items] - own.data[entries] < coverage.need[items])

    losses = np.add.reduceat(lost(slice(None)), own.indptr[:-1])
    able = np.flatnonzero(losses <= spare)
    queue = list(zip((losses / weight)[able].tolist(), (-weight[able]).tolist(), able.tolist(), strict=True))
    heapq.heapify(queue)
    while queue and (excess > 0 or not coverage.has_budget):
        ratio, tie, member = heapq.heappop(queue)
        entries = slice(own.indptr[member], own.indptr[member + 1])
        loss = float(lost(entries).sum())
        if loss > spare:
            continue
        if loss / weight[member] > ratio:
            heapq.heappush(queue, (loss / weight[member], tie, member))
            continue
        chosen[members[member]] = False
        levels[own.indices[entries]] -= own.data[entries]
        excess -= weight[member]
        spare -= loss
