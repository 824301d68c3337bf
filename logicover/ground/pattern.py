"""Collects blocks of (row, column) pairs into a sparse pattern."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from functools import reduce

import numpy as np
from scipy.sparse import csr_array

from logicover.model.affine import WIDEST


def pattern_of(row_count: int, blocks: Iterable[tuple[np.ndarray, np.ndarray]]) -> csr_array:
    """Rows never fall, within a block or from one to the next. A pair may repeat."""
    indptr = np.zeros(row_count + 1, np.int32)
    indices, canonical, last_row = [np.zeros(0, np.int32)], True, -1
    for rows, columns in blocks:
        if not len(rows):
            continue
        columns = columns.astype(np.int32)
        new_row = rows[1:] != rows[:-1]
        if not (new_row | (columns[1:] > columns[:-1])).all():
            keys = np.sort((rows << 32) | columns)
            keys = keys[np.diff(keys, prepend=-1) != 0]
            rows, columns = keys >> 32, keys.astype(np.int32)
            new_row = rows[1:] != rows[:-1]
        ends = np.append(np.flatnonzero(new_row), len(rows) - 1)
        indptr[rows[ends] + 1] += np.diff(ends, prepend=-1).astype(np.int32)
        indices.append(columns)
        canonical, last_row = canonical and rows[0] > last_row, rows[-1]
    entries = np.concatenate(indices)
    pattern = csr_array((np.ones(len(entries), bool), entries, np.cumsum(indptr, out=indptr)), (row_count, WIDEST))
    if canonical:
        pattern.has_canonical_format = True
    else:
        pattern.sum_duplicates()
    return pattern


def united(row_count: int, patterns: list[csr_array]) -> csr_array:
    """A column that satisfies several hits of a clause is still one entry."""
    return reduce(operator.add, patterns) if patterns else pattern_of(row_count, [])


def stacked(patterns: list[csr_array], width: int) -> csr_array:
    """One float64 matrix of the patterns, each above the next."""
    if len(patterns) == 1:
        data, indices, indptr = patterns[0].data, patterns[0].indices, patterns[0].indptr
    else:
        data = np.concatenate([np.zeros(0, np.int8), *(pattern.data for pattern in patterns)])
        indices = np.concatenate([np.zeros(0, np.int32), *(pattern.indices for pattern in patterns)])
        indptr = np.cumsum(np.concatenate([[0], *(np.diff(pattern.indptr) for pattern in patterns)]))
    arrays = data.astype(np.float64), indices.astype(np.int32, copy=False), indptr.astype(np.int32, copy=False)
    matrix = csr_array(arrays, (len(indptr) - 1, width))
    matrix.has_canonical_format = True
    return matrix
