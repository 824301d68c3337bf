"""A matrix of points, with what the distances and indexes derive from it."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse

LARGEST_INDEXED = 1e70
"""Past this coordinate a product of squared norms can overflow, so the indexes leave the point to the definition."""

_BLOCK_ENTRIES = 1 << 16


def row_sums(terms: Any) -> np.ndarray:
    """Each row's sum in coordinate order. The last bit of NumPy's `sum` varies with the array's shape."""
    if issparse(terms):
        terms = csr_array(terms)
        terms.sort_indices()
        return terms @ np.ones(terms.shape[1])
    if not 0 < terms.shape[1] <= 16:
        return np.cumsum(terms, axis=1)[:, -1] if terms.shape[1] else np.zeros(len(terms))
    total = terms[:, 0].astype(np.float64)
    for axis in range(1, terms.shape[1]):
        total += terms[:, axis]
    return total


def largest_entries(rows: Any) -> np.ndarray:
    sizes = abs(rows)
    return sizes.max(axis=1).toarray().ravel() if issparse(sizes) else sizes.max(axis=1, initial=0)


def near_one(rows: Any) -> tuple[Any, np.ndarray]:
    """Each row times the power of two that brings its largest entry near 1, and that power."""
    scale = np.ldexp(1.0, -np.frexp(largest_entries(rows).astype(np.float64))[1].clip(-1000, 1000))
    return csr_array(diags_array(scale) @ rows) if issparse(rows) else rows * scale[:, None], scale


class Points:
    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix  # a float32 or float64 array, or a float64 csr_array
        self.count, self.dimension = matrix.shape
        self.sparse = issparse(matrix)

    def rows(self, positions: np.ndarray) -> Any:
        """These points in float64."""
        if self.sparse:
            return self.matrix[positions]
        return self.matrix.take(positions, axis=0).astype(np.float64, copy=False)

    @cached_property
    def packed(self) -> np.ndarray:
        """Dense points in the one layout that kernels are compiled for."""
        packed = np.ascontiguousarray(self.matrix).view()
        packed.flags.writeable = False
        return packed

    def coordinates(self, positions: np.ndarray, axes: np.ndarray) -> np.ndarray:
        if self.sparse:
            positions, axes = np.broadcast_arrays(positions, axes)
            return (
                self.matrix[positions.ravel(), axes.ravel()].reshape(positions.shape) if positions.size else axes * 0.0
            )
        return np.asarray(self.matrix[positions, axes], np.float64)

    @property
    def width(self) -> int:
        """The entries that a typical point stores."""
        return max(1, self.matrix.nnz // max(1, self.count) if self.sparse else self.dimension)

    @property
    def block(self) -> int:
        """How many points to work on at once to stay in the cache."""
        return max(1, _BLOCK_ENTRIES * (16 if self.sparse else 1) // self.width)

    @cached_property
    def magnitude(self) -> float:
        """The largest absolute coordinate, or NaN if one is NaN."""
        entries = self.matrix.data if self.sparse else self.matrix
        return float(np.maximum(entries.max(initial=0), -entries.min(initial=0)))

    @cached_property
    def has_nan(self) -> np.ndarray | None:
        """The points with a NaN coordinate, or None if there is none."""
        return self._with_entry(np.isnan) if np.isnan(self.magnitude) else None

    @cached_property
    def extreme(self) -> np.ndarray | None:
        """The points with a NaN, infinite or huge coordinate, or None if there is none."""
        if self.magnitude <= LARGEST_INDEXED:
            return None
        return self._with_entry(lambda entries: ~(np.abs(entries) <= np.float64(LARGEST_INDEXED)))

    def _with_entry(self, test: Any) -> np.ndarray:
        if not self.sparse:
            return np.asarray(test(self.matrix).any(axis=1))
        found = np.zeros(self.count, bool)
        found[np.searchsorted(self.matrix.indptr, np.flatnonzero(test(self.matrix.data)), side="right") - 1] = True
        return found

    @cached_property
    def squared_norms(self) -> np.ndarray:
        norms = np.empty(self.count)
        for start in range(0, self.count, self.block):
            rows = self.rows(np.arange(start, min(start + self.block, self.count)))
            norms[start : start + self.block] = row_sums(rows * rows)
        return norms

    @cached_property
    def rescaled(self) -> Points:
        """The same directions, at lengths whose products neither overflow nor underflow. No digit changes."""
        norms = self.squared_norms
        odd = np.flatnonzero(~((norms > 1e-140) & (norms < 1e140)))
        return self if not len(odd) or not largest_entries(self.rows(odd)).any() else Points(near_one(self.matrix)[0])

    @cached_property
    def on_sphere(self) -> Points:
        """Latitudes and longitudes as unit vectors. All the spellings of a place, such as ±180°, give the same one."""
        degrees = self.matrix.toarray() if self.sparse else self.matrix.astype(np.float64)
        latitude = np.ascontiguousarray(degrees[:, 0])
        longitude = np.radians(degrees[:, 1] - 360 * np.floor(degrees[:, 1] / 360 + 0.5))
        ring = np.where(np.abs(latitude) == 90, 0.0, np.cos(np.radians(latitude)))
        return Points(
            np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(np.radians(latitude))])
        )
