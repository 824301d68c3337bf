"""Breadth-first order. Neighbours then lie together in memory, and each component is a run of rows and of columns."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from logicover.runtime.arrays import Bools, Int64Matrix, Int64s
from logicover.runtime.jit import lean
from logicover.solve.cover.search.cover import Cover, Part


def banded(matrix: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Such an order of the rows and of the columns, by SciPy, for a search that must not wait for the compiler."""
    height = matrix.shape[0]
    order = reverse_cuthill_mckee(block_array([[None, matrix], [matrix.T, None]]).tocsr(), True)
    return order[order < height], order[order >= height] - height


class Order(NamedTuple):
    rows: np.ndarray
    columns: np.ndarray
    row_ends: np.ndarray  # where each component starts, and where the last ends
    column_ends: np.ndarray

    def by_component(self, values: np.ndarray) -> np.ndarray:
        """The sum over each component's columns, of values that are in this order."""
        return np.add.reduceat(values, self.column_ends[:-1]) if len(values) else np.zeros(0)

    def of_columns(self, by_component: np.ndarray) -> np.ndarray:
        return np.repeat(by_component, np.diff(self.column_ends))

    def columns_of(self, component: int) -> slice:
        return slice(*self.column_ends[component : component + 2])

    def component(self, ordered: Cover, number: int) -> Part:
        """One component of a cover that is in this order."""
        (top, bottom), (left, right) = self.row_ends[number : number + 2], self.column_ends[number : number + 2]
        row_start, column_start = ordered.row_start[top : bottom + 1], ordered.column_start[left : right + 1]
        cover = Cover(
            row_start - row_start[0],
            ordered.columns[row_start[0] : row_start[-1]] - int(left),
            column_start - column_start[0],
            ordered.rows[column_start[0] : column_start[-1]] - int(top),
            ordered.need[top:bottom],
            ordered.price[left:right],
        )
        return Part(cover, np.arange(top, bottom), np.arange(left, right))


def breadth_first(cover: Cover, rows: np.ndarray, columns: np.ndarray, first: int = 0, most: int = 2**62) -> Order:
    """The marked rows, and the marked columns that lie in them, from the row `first` on, up to about `most` rows."""
    row_order, column_order = np.empty(cover.height, np.int64), np.empty(cover.width, np.int64)
    ends = np.zeros((2, cover.height + 1), np.int64)
    count = _visit.compiled(cover, rows.copy(), columns.copy(), int(first), int(most), row_order, column_order, ends)
    return Order(row_order[: ends[0, count]], column_order[: ends[1, count]], *ends[:, : count + 1].copy())


@lean
def _visit(
    cover: Cover,
    row_waits: Bools,
    column_waits: Bools,
    first: int,
    most: int,
    row_order: Int64s,
    column_order: Int64s,
    ends: Int64Matrix,
) -> int:
    row_start, columns, column_start, rows, _, _ = cover
    height, width, done, components = 0, 0, 0, 0
    for turn in range(len(row_waits)):
        seed = (first + turn) % len(row_waits)
        if not row_waits[seed] or height >= most:
            continue
        row_waits[seed], row_order[height] = False, seed
        height += 1
        while done < height < most:
            row = row_order[done]
            done += 1
            for entry in range(row_start[row], row_start[row + 1]):
                column = columns[entry]
                if column_waits[column]:
                    column_waits[column], column_order[width] = False, column
                    width += 1
                    for other in range(column_start[column], column_start[column + 1]):
                        if row_waits[rows[other]]:
                            row_waits[rows[other]], row_order[height] = False, rows[other]
                            height += 1
        components += 1
        ends[0, components], ends[1, components] = height, width
    return components
