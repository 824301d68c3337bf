"""A covering problem in the form that the search's kernels take, and its parts."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from logicover.runtime.arrays import Bools, Float64s, Int32s, Int64s, UInt32s
from logicover.runtime.jit import lean
from logicover.solve.cover.covering import Covering

INDEX = np.uint32
"""Unsigned, which spares every access in a kernel the test for a negative index."""


class Cover(NamedTuple):
    """Choose columns of least total price so that each row holds as many as it needs.

    Row i holds `columns[row_start[i] : row_start[i + 1]]`, and a column its `rows` likewise.
    """

    row_start: UInt32s
    columns: UInt32s
    column_start: UInt32s
    rows: UInt32s
    need: Int32s
    price: Float64s

    @classmethod
    def of(cls, covering: Covering) -> Cover:
        """With all the rows and columns, those that are already settled too."""
        pattern = covering.pattern
        by_row = pattern.row_start.astype(INDEX), pattern.columns.view(INDEX)
        return cls(*by_row, pattern.column_start.astype(INDEX), pattern.rows.view(INDEX), covering.need, covering.price)

    @classmethod
    def of_matrix(cls, matrix: csr_array, need: np.ndarray, price: np.ndarray) -> Cover:
        """It calls no kernel."""
        lists = (part.astype(INDEX) for each in (matrix, matrix.tocsc()) for part in (each.indptr, each.indices))
        return cls._make([*lists, need.astype(np.int32), price.astype(np.float64)])

    @property
    def height(self) -> int:
        return len(self.need)

    @property
    def width(self) -> int:
        return len(self.price)

    @property
    def nonzeros(self) -> int:
        return len(self.rows)

    @property
    def size(self) -> int:
        """The work of one pass over it. A unit of work takes a few nanoseconds."""
        return self.nonzeros + 4 * (self.height + self.width)

    @property
    def row_sizes(self) -> np.ndarray:
        return np.diff(self.row_start).astype(np.int32)

    @property
    def column_sizes(self) -> np.ndarray:
        return np.diff(self.column_start).astype(np.int32)

    @property
    def is_uniform(self) -> bool:
        """Whether the prices are equal, and each row needs one column."""
        return bool(self.price.min() == self.price.max() and self.need.max() == 1)

    def price_of(self, chosen: np.ndarray) -> float:
        return math.fsum(self.price[chosen].tolist())

    def counts(self, chosen: np.ndarray) -> np.ndarray:
        """How many of the chosen columns each row holds."""
        counts = np.zeros(self.height, np.int32)
        _tally.compiled(self.column_start, self.rows, np.flatnonzero(chosen), counts)
        return counts

    def reach(self, rows: np.ndarray) -> np.ndarray:
        """How many of these rows, given by number, each column lies in."""
        counts = np.zeros(self.width, np.int32)
        _tally.compiled(self.row_start, self.columns, rows.astype(np.int64, copy=False), counts)
        return counts

    def completed(self, chosen: np.ndarray) -> np.ndarray:
        """A feasible choice that holds this one: each unmet row in turn adds its best columns."""
        chosen = chosen.copy()
        _complete.compiled(self, self.need - self.counts(chosen), chosen)
        return chosen

    def matrix(self) -> csr_array:
        entries = np.ones(self.nonzeros), self.columns.astype(np.int32), self.row_start.astype(np.int32)
        return csr_array(entries, (self.height, self.width))

    def whole(self) -> Part:
        return Part(self, np.arange(self.height), np.arange(self.width))

    def part(self, rows: np.ndarray, columns: np.ndarray, need: np.ndarray | None = None) -> Part:
        """These rows and columns, numbered in the order given. `need` is for all the rows."""
        whole = self.whole()
        if need is None and np.array_equal(rows, whole.rows) and np.array_equal(columns, whole.columns):
            return whole
        number = np.full(self.width, -1, np.int32)
        number[columns] = np.arange(len(columns))
        room = min(self.row_sizes[rows].sum(dtype=np.int64), self.column_sizes[columns].sum(dtype=np.int64))
        row_start, entries = np.zeros(len(rows) + 1, INDEX), np.empty(room + 1, INDEX)
        _gather.compiled(self.row_start, self.columns, rows.astype(np.int64, copy=False), number, row_start, entries)
        need = (self.need if need is None else need)[rows]
        return Part(by_rows(row_start, entries[: row_start[-1]], need, self.price[columns]), rows, columns)

    def rest(self, fixed: np.ndarray, free: np.ndarray) -> Part:
        """What is left once the `fixed` columns are taken, with those `free` columns that still help."""
        need = self.need - self.counts(fixed)
        rows = np.flatnonzero(need > 0)
        return self.part(rows, np.flatnonzero(free & ~fixed & (self.reach(rows) > 0)), need)


class Part(NamedTuple):
    """A cover whose rows and columns are some of a larger one's."""

    cover: Cover
    rows: np.ndarray
    columns: np.ndarray

    def inside(self, outer: Part) -> Part:
        """This part of `outer.cover` as a part of what that is a part of."""
        return Part(self.cover, outer.rows[self.rows], outer.columns[self.columns])

    def within(self, outer: Part) -> Part:
        """The reverse of `inside`: this part, which lies in `outer`, as a part of `outer.cover`."""

        def renumbered(own: np.ndarray, others: np.ndarray) -> np.ndarray:
            number = np.zeros(others.max() + 1, np.int64)
            number[others] = np.arange(len(others))
            return number[own]

        return Part(self.cover, renumbered(self.rows, outer.rows), renumbered(self.columns, outer.columns))

    def lifted(self, chosen: np.ndarray, others: np.ndarray) -> np.ndarray:
        """A choice in the larger cover: this one on the part's columns, and `others` elsewhere."""
        whole = others.copy()
        whole[self.columns] = chosen
        return whole


def by_rows(row_start: np.ndarray, columns: np.ndarray, need: np.ndarray, price: np.ndarray) -> Cover:
    column_start, rows = np.zeros(len(price) + 2, INDEX), np.empty(len(columns), INDEX)
    _transpose.compiled(row_start, columns, column_start, rows)
    return Cover(row_start, columns, column_start[:-1], rows, need.astype(np.int32, copy=False), price)


@lean
def _tally(start: UInt32s, items: UInt32s, lists: Int64s, counts: Int32s) -> None:
    for one in lists:
        for entry in range(start[one], start[one + 1]):
            counts[items[entry]] += 1


@lean
def _gather(
    start: UInt32s, items: UInt32s, lists: Int64s, number: Int32s, new_start: UInt32s, new_items: UInt32s
) -> None:
    """Copy some lists with their items renumbered, leaving out those numbered −1."""
    size = np.uint64(0)
    for position in range(len(lists)):
        for entry in range(start[lists[position]], start[lists[position] + 1]):
            item = number[items[entry]]
            new_items[size] = item
            size += np.uint64(item >= 0)
        new_start[position + 1] = size


@lean
def _transpose(row_start: UInt32s, columns: UInt32s, column_start: UInt32s, rows: UInt32s) -> None:
    """`column_start` has a spare place: counting one further on leaves each start where it belongs after filling."""
    for column in columns:
        column_start[column + 2] += 1
    for place in range(2, len(column_start)):
        column_start[place] += column_start[place - 1]
    for row in range(len(row_start) - 1):
        for entry in range(row_start[row], row_start[row + 1]):
            place = columns[entry] + 1
            rows[column_start[place]] = row
            column_start[place] += 1


@lean
def _complete(cover: Cover, lack: Int32s, chosen: Bools) -> None:
    for row in range(len(lack)):
        while lack[row] > 0:
            best, highest = cover.columns[cover.row_start[row]], -1.0
            for entry in range(cover.row_start[row], cover.row_start[row + 1]):
                column, gain = cover.columns[entry], 0
                for other in range(cover.column_start[column], cover.column_start[column + 1]):
                    gain += lack[cover.rows[other]] > 0
                if not chosen[column] and gain / cover.price[column] > highest:
                    best, highest = column, gain / cover.price[column]
            chosen[best] = True
            for other in range(cover.column_start[best], cover.column_start[best + 1]):
                lack[cover.rows[other]] -= 1
