"""Shrinks a cover while keeping its optimum. The undo is the columns that were taken, plus the numbers of those left.

- A row with no column to spare takes them all.
- A row goes if it holds all the columns of another that needs as many.
- A column goes if one that costs no more lies in all its rows, or if its rows' cheapest columns together cost less.
  Both rules ask that each of its rows needs just one: with a larger demand, both columns may be needed.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from logicover.runtime.arrays import Bools, Float64s, Int32s, UInt32s, UInt64s
from logicover.runtime.jit import inline, lean, subroutine
from logicover.runtime.run import Run
from logicover.solve.cover.search.cover import INDEX, Cover

_WORK_A_SLICE = 20_000_000


class Reduction(NamedTuple):
    taken: np.ndarray
    usable: np.ndarray  # the columns that are still to be decided
    need: np.ndarray  # 0 for a row that is gone


class _Lists(NamedTuple):
    """The rows, or the columns, as lists of the other kind."""

    start: UInt32s
    items: UInt32s
    alive: Bools
    size: Int32s  # the items that are alive
    shrunk: Bools  # since it was last examined; only a list that shrinks can come to lie within another
    signature: UInt64s  # a bit for each item that it had when last examined, so never too few
    mark: UInt32s  # the last list of the other kind that was seen to hold it, plus 1


def _lists(start: np.ndarray, items: np.ndarray) -> _Lists:
    count = len(start) - 1
    sizes, signatures = np.diff(start).astype(np.int32), np.zeros(count, np.uint64)
    _sign.compiled(start, items, signatures)
    return _Lists(start, items, np.ones(count, bool), sizes, np.ones(count, bool), signatures, np.zeros(count, INDEX))


def presolve(cover: Cover, spared: np.ndarray, work: float, run: Run) -> Reduction:
    """Every step keeps the optimum, so it can stop whenever the work or the time is spent.

    No `spared` column gives way to another, so a known answer of those stays feasible.
    """
    rows, columns = _lists(cover.row_start, cover.columns), _lists(cover.column_start, cover.rows)
    need, taken = cover.need.copy(), np.zeros(cover.width, bool)
    # Only a row that needs one from the start is sure to keep its cheapest column, or one as cheap.
    cheapest = np.full(cover.height, np.inf)
    if cover.width and cover.price.min() < cover.price.max():
        least = np.minimum.reduceat(cover.price[cover.columns], cover.row_start[:-1].astype(np.intp))
        cheapest[need == 1] = least[need == 1]
    passes = (columns, _examine_columns.compiled), (rows, _examine_rows.compiled)
    while any((lists.shrunk & lists.alive).any() for lists, _ in passes):
        for lists, examine in passes:
            position = 0
            while position < len(lists.alive):
                if work <= 0 or run.stopped:
                    return Reduction(taken, columns.alive, np.where(rows.alive, need, 0))
                position, spent = examine(
                    rows, columns, need, cover.price, cheapest, spared, taken, position, _WORK_A_SLICE
                )
                work -= spent
    return Reduction(taken, columns.alive, np.where(rows.alive, need, 0))


@inline
def _bit(item: Any) -> Any:
    return np.uint64(1) << ((np.uint64(item) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(58))


@lean
def _sign(start: UInt32s, items: UInt32s, signature: UInt64s) -> None:
    for one in range(len(signature)):
        for entry in range(start[one], start[one + 1]):
            signature[one] |= _bit(items[entry])


@subroutine
def _remove(own: _Lists, other: _Lists, one: int) -> None:
    own.alive[one] = False
    for entry in range(own.start[one], own.start[one + 1]):
        other.size[own.items[entry]] -= 1
        other.shrunk[own.items[entry]] = True


@subroutine
def _take(rows: _Lists, columns: _Lists, need: Any, taken: Any, column: int) -> None:
    taken[column] = True
    _remove(columns, rows, column)
    for entry in range(columns.start[column], columns.start[column + 1]):
        row = np.int64(columns.items[entry])
        need[row] -= 1
        if rows.alive[row] and need[row] == 0:
            _remove(rows, columns, row)


@subroutine
def _mark(own: _Lists, other: _Lists, one: int) -> Any:
    """Mark a list's items, and return the rarest: any list that holds them all is among that one's."""
    rarest, least, signature = np.int64(-1), 2**31, np.uint64(0)
    for entry in range(own.start[one], own.start[one + 1]):
        item = own.items[entry]
        if other.alive[item]:
            other.mark[item] = one + 1
            signature |= _bit(item)
            if other.size[item] < least:
                rarest, least = np.int64(item), other.size[item]
    own.signature[one], own.shrunk[one] = signature, False
    return rarest


@inline
def _may_hold(own: _Lists, larger: int, one: int) -> Any:
    return not own.signature[one] & ~own.signature[larger] and larger != one and own.alive[larger]


@subroutine
def _holds_marked(own: _Lists, other: _Lists, larger: int, one: int) -> tuple[bool, int]:
    """Whether a list holds all the items of the one just marked, and the work that it took to tell."""
    spare = own.size[larger] - own.size[one]
    entry = np.int64(own.start[larger])
    while entry < own.start[larger + 1] and spare >= 0:
        item = own.items[entry]
        spare -= other.alive[item] & (other.mark[item] != one + 1)
        entry += 1
    return spare >= 0, entry - own.start[larger]


@lean
def _examine_rows(
    rows: _Lists,
    columns: _Lists,
    need: Int32s,
    _price: Float64s,
    _cheapest: Float64s,
    _spared: Bools,
    taken: Bools,
    first: int,
    budget: int,
) -> tuple[int, int]:
    row, work = first, 0
    while row < len(need) and work < budget:
        work += 1
        if rows.alive[row] and rows.size[row] == need[row]:
            for entry in range(rows.start[row], rows.start[row + 1]):
                if columns.alive[rows.items[entry]]:
                    _take(rows, columns, need, taken, np.int64(rows.items[entry]))
        elif rows.alive[row] and rows.shrunk[row]:
            rarest = _mark(rows, columns, row)
            work += rows.start[row + 1] - rows.start[row] + columns.start[rarest + 1] - columns.start[rarest]
            for entry in range(columns.start[rarest], columns.start[rarest + 1]):
                larger = np.int64(columns.items[entry])
                if _may_hold(rows, larger, row) and need[larger] <= need[row]:
                    holds, steps = _holds_marked(rows, columns, larger, row)
                    work += steps
                    if holds:
                        _remove(rows, columns, larger)
        row += 1
    return row, work


@lean
def _examine_columns(
    rows: _Lists,
    columns: _Lists,
    need: Int32s,
    price: Float64s,
    cheapest: Float64s,
    spared: Bools,
    _taken: Bools,
    first: int,
    budget: int,
) -> tuple[int, int]:
    column, work = first, 0
    while column < len(price) and work < budget:
        work += 1
        if columns.alive[column] and columns.shrunk[column]:
            rarest = _mark(columns, rows, column)
            work += columns.start[column + 1] - columns.start[column]
            if rarest < 0:
                columns.alive[column] = False
            elif not spared[column]:
                work += _drop_if_dominated(rows, columns, need, price, cheapest, column, rarest)
        column += 1
    return column, work


@subroutine
def _drop_if_dominated(
    rows: _Lists, columns: _Lists, need: Any, price: Any, cheapest: Any, column: int, rarest: int
) -> int:
    work = 0
    instead = 0.0
    for entry in range(columns.start[column], columns.start[column + 1]):
        row = columns.items[entry]
        if rows.alive[row]:
            if need[row] > 1 or rows.size[row] == 1:
                return work
            instead += cheapest[row]
    if instead * (1 + 1e-9) < price[column]:
        _remove(columns, rows, column)
        return work
    for entry in range(rows.start[rarest], rows.start[rarest + 1]):
        larger = np.int64(rows.items[entry])
        work += 1
        if _may_hold(columns, larger, column) and price[larger] <= price[column]:
            holds, steps = _holds_marked(columns, rows, larger, column)
            work += steps
            if holds:
                _remove(columns, rows, column)
                break
    return work
