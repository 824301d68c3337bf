"""An affine expression in the columns for each row of a frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

WIDEST = 2**31 - 1
"""The width of a matrix while columns are still being numbered, and the most entries that the solvers can index."""


@dataclass(frozen=True, eq=False)
class Affine:
    """A coefficient of −∞ says that the expression is −∞ whenever that column is 1."""

    constant: np.ndarray
    matrix: csr_array  # canonical, since adding any other kind takes memory for every possible column

    @classmethod
    def of(cls, constant: np.ndarray, rows: np.ndarray, columns: np.ndarray, coefficients: np.ndarray) -> Affine:
        places = rows.astype(np.int32), columns.astype(np.int32)
        matrix = csr_array((coefficients.astype(np.float64), places), (len(constant), WIDEST))
        matrix.eliminate_zeros()
        return cls(constant.astype(np.float64), matrix)

    @classmethod
    def fixed(cls, constant: np.ndarray) -> Affine:
        return cls.of(constant, np.zeros(0), np.zeros(0), np.zeros(0))

    @classmethod
    def of_columns(cls, columns: np.ndarray) -> Affine:
        """One column a row, or none for −1."""
        rows = np.flatnonzero(columns >= 0)
        return cls.of(np.zeros(len(columns)), rows, columns[rows], np.ones(len(rows)))

    @property
    def size(self) -> int:
        return len(self.constant)

    @property
    def rows(self) -> np.ndarray:
        """Of each entry."""
        return np.repeat(np.arange(self.size), np.diff(self.matrix.indptr))

    def __add__(self, other: Affine) -> Affine:
        return Affine(self.constant + other.constant, self.matrix + other.matrix)

    def __neg__(self) -> Affine:
        return Affine(-self.constant, -self.matrix)

    def shifted(self, amount: np.ndarray | float) -> Affine:
        return Affine(self.constant + amount, self.matrix)

    def complement(self) -> Affine:
        return (-self).shifted(1)

    def scaled(self, factors: np.ndarray) -> Affine:
        constant = np.where(self.constant == 0, 0.0, self.constant * factors)
        return Affine.of(constant, self.rows, self.matrix.indices, self.matrix.data * factors[self.rows])

    def take(self, rows: np.ndarray) -> Affine:
        return Affine(self.constant[rows], self.matrix[rows])

    def summed(self, owners: np.ndarray, size: int) -> Affine:
        """Each row added to its owner's."""
        constant = np.zeros(size)
        np.add.at(constant, owners, self.constant)
        return Affine.of(constant, owners[self.rows], self.matrix.indices, self.matrix.data)

    def split(self) -> tuple[Affine, Affine]:
        """The expression without its infinite entries, and those alone."""
        rows, columns, data = self.rows, self.matrix.indices, self.matrix.data
        finite = np.isfinite(data)
        infinite = Affine.of(np.zeros(self.size), rows[~finite], columns[~finite], data[~finite])
        return self if finite.all() else Affine.of(self.constant, rows[finite], columns[finite], data[finite]), infinite

    def by_row(self, entries: np.ndarray) -> np.ndarray:
        """The sum over each row of one number an entry."""
        return np.bincount(self.rows, entries, self.size)
