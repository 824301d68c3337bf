"""Where a program's entries of 1 are, by row and by column, in the fixed types that the kernels take."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from logicover.model.program import Program
from logicover.runtime.arrays import Int32s, Int64s
from logicover.runtime.jit import kernel


@dataclass(frozen=True, eq=False)
class Pattern:
    """Row i holds `columns[row_start[i] : row_start[i + 1]]`, and a column its `rows` likewise. No −1 is listed."""

    row_start: np.ndarray  # int64
    columns: np.ndarray  # int32
    column_start: np.ndarray  # int64
    rows: np.ndarray  # int32

    @classmethod
    def of(cls, program: Program) -> Pattern:
        A = program.A
        row_start, columns = A.indptr, A.indices
        if program.helpers:
            columns = columns[A.data > 0]
            row_start = row_start - np.append(0, np.cumsum(program.gate_of_row >= 0))
        # The narrowest types spare SciPy from moving eight bytes of data, and eight of index, for each entry.
        index = np.int32 if len(columns) < 2**31 else np.int64
        narrow = np.ones(len(columns), bool), columns.astype(index, copy=False), row_start.astype(index, copy=False)
        by_column = csr_array(narrow, shape=A.shape).tocsc()
        return cls(
            _as(row_start, np.int64),
            _as(narrow[1], np.int32),
            _as(by_column.indptr, np.int64),
            _as(by_column.indices, np.int32),
        )

    @property
    def size(self) -> int:
        """The steps in one pass over it."""
        return len(self.columns) + len(self.row_start) + len(self.column_start)

    def count_rows(self, marked: np.ndarray) -> np.ndarray:
        """How many of the marked rows each column lies in."""
        counts = np.diff(self.column_start).astype(np.int32)
        others = np.flatnonzero(~marked)
        if len(others):
            _discount.sized(self.size)(self.row_start, self.columns, others, counts)
        return counts


@kernel
def _discount(row_start: Int64s, columns: Int32s, rows: Int64s, counts: Int32s) -> None:
    for row in rows:
        for entry in range(row_start[row], row_start[row + 1]):
            counts[columns[entry]] -= 1


def _as(array: np.ndarray, dtype: type) -> np.ndarray:
    return np.require(array, dtype, ["C", "W"])  # Numba compiles again for a strided or read-only array
