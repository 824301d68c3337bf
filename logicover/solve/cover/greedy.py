"""`greedy`: take the column with the best gain per price until every row is met, then prune, dearest first."""

from __future__ import annotations

import numpy as np

from logicover.runtime.arrays import Bools, Float64s, Int32s, Int64s
from logicover.runtime.jit import kernel, subroutine
from logicover.solve.cover.bounds import ascent_bound
from logicover.solve.cover.covering import Answer, Covering
from logicover.solve.cover.prune import prune

_BANDS = 8  # only the best of so many bands of columns is queued at a time, which keeps the heap in the cache


def greedy(covering: Covering) -> Answer:
    return Answer(prune(covering, extend(covering, covering.taken)), ascent_bound(covering))


def extend(covering: Covering, chosen: np.ndarray) -> np.ndarray:
    """A feasible choice that holds these candidates. Gates get no search here: all that is allowed is taken."""
    program = covering.program
    chosen = program.complete(chosen)
    need = np.maximum(program.nu - program.A @ chosen.astype(np.float64), 0).astype(np.int32)
    if not need.any():
        return chosen
    if program.helpers:
        return covering.allowed
    _cover(covering, chosen, need)
    return chosen


def _cover(covering: Covering, chosen: np.ndarray, need: np.ndarray) -> None:
    """Add to `chosen` until `need` is all zero."""
    pattern = covering.pattern
    gain = pattern.count_rows(need > 0)
    # A column that costs nothing comes before all others, and among those the one that gains most.
    price = np.maximum(covering.price, 1e-290)
    take_band = _take_band.sized(4 * pattern.size)
    arrays = pattern.row_start, pattern.columns, pattern.column_start, pattern.rows
    live = np.flatnonzero(covering.allowed & ~chosen)
    while len(live := live[gain[live] > 0]):
        rate = price[live] / gain[live]
        ceiling = np.partition(rate, len(rate) // _BANDS)[len(rate) // _BANDS]
        band = np.flatnonzero(rate <= ceiling)
        band = band[np.argsort(rate[band], kind="stable")]  # a sorted array is a heap
        take_band(*arrays, price, live[band], rate[band], ceiling, gain, need, chosen)


@kernel
def _take_band(
    row_start: Int64s,
    columns: Int32s,
    column_start: Int64s,
    rows: Int32s,
    price: Float64s,
    heap: Int64s,
    rates: Float64s,
    ceiling: float,
    gain: Int32s,
    need: Int32s,
    chosen: Bools,
) -> None:
    """Take columns in order of price per gain, up to the ceiling. Rates only rise, so they are refreshed at the top."""
    size = len(heap)
    while size:
        column = heap[0]
        rate = price[column] / gain[column] if gain[column] > 0 else np.inf
        if rate <= rates[0]:
            chosen[column] = True
            for entry in range(column_start[column], column_start[column + 1]):
                row = rows[entry]
                need[row] -= 1
                if need[row] == 0:
                    for other in range(row_start[row], row_start[row + 1]):
                        gain[columns[other]] -= 1
            gain[column] = 0
        if gain[column] <= 0 or rate > ceiling:
            size -= 1
            column, rate = heap[size], rates[size]
        _sift_down(heap, rates, size, column, rate)


@subroutine
def _sift_down(heap: Int64s, rates: Float64s, size: int, column: int, rate: float) -> None:
    """Put a column in the place of the heap's top. Ties go to the lower number."""
    hole = 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size and (
            rates[child + 1] < rates[child] or (rates[child + 1] == rates[child] and heap[child + 1] < heap[child])
        ):
            child += 1
        if rate < rates[child] or (rate == rates[child] and column < heap[child]):
            break
        heap[hole], rates[hole] = heap[child], rates[child]
        hole = child
    heap[hole], rates[hole] = column, rate
