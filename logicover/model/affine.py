"""A vector of affine expressions, held as a sparse matrix and constants."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

WIDEST = 2**31 - 1
"""The width of a matrix while columns are still being numbered, and the most entries that the solvers can index."""


def _no_entries(size: int) -> csr_array:
    return csr_array((np.zeros(0), np.zeros(0, np.int32), np.zeros(size + 1, np.int32)), (size, WIDEST))


@dataclass(frozen=True, eq=False)
class Affine:
    """A coefficient of −∞ says that the expression is −∞ whenever that column is 1."""

    constant: np.ndarray
    matrix: csr_array  # canonical, since adding any other kind takes memory for every possible column

    @classmethod
    def of(cls, constant: np.ndarray, rows: np.ndarray, columns: np.ndarray, coefficients: np.ndarray) -> Affine:
        data, columns, shape = coefficients.astype(np.float64), columns.astype(np.int32), (len(constant), WIDEST)
        if (rows[1:] >= rows[:-1]).all():
            ends = np.append(
                np.int32(0), np.cumsum(np.bincount(rows.astype(np.intp, copy=False), None, shape[0]), dtype=np.int32)
            )
            matrix = csr_array((data, columns, ends), shape)
            matrix.sum_duplicates()
        else:
            matrix = csr_array((data, (rows.astype(np.int32), columns)), shape)
        matrix.eliminate_zeros()
        return cls(constant.astype(np.float64), matrix)

    @classmethod
    def fixed(cls, constant: np.ndarray) -> Affine:
        return cls(constant.astype(np.float64), _no_entries(len(constant)))

    @classmethod
    def of_columns(cls, columns: np.ndarray) -> Affine:
        """One column a row, or none for −1."""
        rows = np.flatnonzero(columns >= 0)
        return cls.of(np.zeros(len(columns)), rows, columns[rows], np.ones(len(rows)))

    @classmethod
    def of_matrix(cls, matrix: csr_array, constant: np.ndarray) -> Affine:
        return cls(constant, csr_array((matrix.data, matrix.indices, matrix.indptr), (len(constant), WIDEST)))

    @classmethod
    def stacked(cls, parts: Sequence[Affine]) -> Affine:
        parts = [part for part in parts if part.size]
        if len(parts) < 2:
            return parts[0] if parts else cls.fixed(np.zeros(0))
        return cls(np.concatenate([part.constant for part in parts]), vstack([p.matrix for p in parts], format="csr"))

    @property
    def size(self) -> int:
        return len(self.constant)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.matrix.indptr)

    @cached_property
    def rows(self) -> np.ndarray:
        """Of each entry."""
        return np.repeat(np.arange(self.size), self.lengths)

    def __add__(self, other: Affine) -> Affine:
        if not other.matrix.nnz:
            return self.shifted(other.constant)
        return Affine(self.constant + other.constant, self.matrix + other.matrix)

    def __neg__(self) -> Affine:
        return self.with_entries(-self.matrix.data, -self.constant)

    def shifted(self, amount: np.ndarray | float) -> Affine:
        return Affine(self.constant + amount, self.matrix)

    def complement(self) -> Affine:
        return (-self).shifted(1)

    def scaled(self, factors: np.ndarray) -> Affine:
        constant = np.where(self.constant == 0, 0.0, self.constant * factors)
        if not self.matrix.nnz:
            return Affine(constant, self.matrix)
        return Affine.of(constant, self.rows, self.matrix.indices, self.matrix.data * factors[self.rows])

    def take(self, rows: np.ndarray) -> Affine:
        if not (len(rows) and self.matrix.nnz):
            return Affine.fixed(self.constant[rows])
        return Affine(self.constant[rows], self.matrix[rows])

    def where(self, marked: np.ndarray) -> Affine:
        return self if marked.all() else self.take(np.flatnonzero(marked))

    def placed(self, marked: np.ndarray) -> Affine:
        """The reverse of `where`, with 0 in the other rows."""
        if marked.all():
            return self
        constant, ends = np.zeros(len(marked)), self.matrix.indptr[np.append(0, np.cumsum(marked))]
        constant[marked] = self.constant
        return Affine(constant, csr_array((self.matrix.data, self.matrix.indices, ends), (len(marked), WIDEST)))

    def with_entries(self, data: np.ndarray, constant: np.ndarray | None = None) -> Affine:
        """With other coefficients in the same places."""
        matrix = copy(self.matrix)  # SciPy's constructor would check it all again
        matrix.data = data
        return Affine(self.constant if constant is None else constant, matrix)

    def over(self, width: int) -> csr_array:
        """The matrix, with just so many columns."""
        return csr_array((self.matrix.data, self.matrix.indices, self.matrix.indptr), (self.size, width))

    def at(self, values: np.ndarray) -> np.ndarray:
        return self.constant + (self.over(len(values)) @ values if self.matrix.nnz else 0.0)

    def substituted(self, expressions: Affine) -> Affine:
        """With an expression in the place of each column."""
        if not self.matrix.nnz:
            return self
        product = self.over(expressions.size) @ expressions.over(expressions.matrix.indices.max(initial=0) + 1)
        product.sort_indices()
        return Affine.of_matrix(product, self.at(expressions.constant))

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
        return self.reduce(np.add, np.asarray(entries, np.float64), 0.0)

    def count(self, marked: np.ndarray) -> np.ndarray:
        """How many of each row's entries are marked."""
        if (total := np.count_nonzero(marked)) in (0, len(marked)):
            return self.lengths * bool(total)
        return np.diff(np.append(np.int32(0), np.cumsum(marked, dtype=np.int32))[self.matrix.indptr])

    def reduce(self, function: Any, entries: np.ndarray, empty: float) -> np.ndarray:
        """A ufunc over each row of one number an entry."""
        found, filled = np.full(self.size, empty, entries.dtype), self.lengths > 0
        found[filled] = function.reduceat(entries, self.matrix.indptr[:-1][filled])
        return found

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """The first row of each kind, in order; and for each row, which of those it equals."""
        numbers, width = np.arange(self.size), self.matrix.indices.max(initial=0) + 1
        random = np.random.default_rng(0).random(width + 1)
        keys = self.over(width) @ random[1:] + random[0] * self.constant
        starts = np.flatnonzero(np.diff(np.sort(keys), prepend=np.nan) != 0)
        if len(starts) == self.size:
            return numbers, numbers
        order, twins = np.argsort(keys), numbers.copy()
        twins[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=self.size))
        later = np.flatnonzero(twins != numbers)
        difference = self.take(later) + -self.take(twins[later])
        unequal = later[(difference.lengths > 0) | (difference.constant != 0)]  # equal keys prove nothing
        twins[unequal] = unequal
        return np.flatnonzero(twins == numbers), (np.cumsum(twins == numbers) - 1)[twins]
