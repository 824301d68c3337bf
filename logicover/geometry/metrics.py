"""The one definition of each function of two points, and how it maps to a space that an index can search."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse

from logicover.geometry.pair_kernels import ABSOLUTE, PRODUCT, SQUARE, pair_sums
from logicover.geometry.points import Points, largest_entries, near_one, row_sums

EARTH_RADIUS_KM = 6371.0088

_MOST_HAMMING_SYMBOLS = 32
_WORTH_A_KERNEL, _WORTH_LOADING_NUMBA = 1e5, 3e7  # coordinates


class Metric:
    """By default an index searches the points themselves, and a value of the metric is a radius there."""

    name: str
    norm: float | None = 2  # of the indexed space; None for the inner product
    dimension: int | None = None  # that the points must have
    invalid_because = ""

    def between(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> np.ndarray:
        """The value for each pair `a[i]`, `b[j]`."""
        raise NotImplementedError

    def extent(self, a: Points, b: Points) -> tuple[float, float]:
        """A range that holds the value of any two of these points that can be indexed."""
        ends = [(side.matrix.min(axis=0), side.matrix.max(axis=0)) for side in (a, b)]
        box = np.array([[end.toarray().ravel() if issparse(end) else end for end in side] for side in ends], float)
        corners, first = Points(np.stack([box[:, 0].min(axis=0), box[:, 1].max(axis=0)])), np.zeros(1, np.intp)
        return 0.0, float(self.between(corners, first, corners, first + 1)[0])

    def invalid(self, points: Points) -> np.ndarray | None:
        """The points at which the metric has no value."""
        return None

    def unindexable(self, points: Points) -> np.ndarray | None:
        """The points that an index must leave to `between`, the invalid ones among them."""
        masks = [mask for mask in (points.extreme, self.invalid(points)) if mask is not None]
        return np.logical_or.reduce(masks) if masks else None

    def embed(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> tuple[Any, Any] | None:
        """The points `a[i]` and `b[j]` in the indexed space, or None if these have no useful one."""
        return _select(a, i), _select(b, j)

    def radius(self, value: np.ndarray, dimension: int, side: int) -> np.ndarray:
        """The radius in the indexed space at which the metric is `value`, erring above (`side` = 1) or below (−1).

        Squares of differences under 1e-150 underflow, so a radius is trusted no closer than that.
        """
        return np.where(value < 0, -1.0, value * (1 + side * _rounding(dimension)) + side * 1e-150)


def _rounding(dimension: int) -> float:
    """Well above the relative error of a float64 sum over the coordinates."""
    return 1e-14 * (dimension + 10)


def _select(points: Points, positions: np.ndarray) -> Any:
    whole = len(positions) == points.count and np.array_equal(positions, np.arange(points.count))
    return points.matrix if whole else points.matrix[positions]


def _blockwise(function: Callable[[Any, Any], Any], a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> np.ndarray:
    values = np.empty(len(i))
    step = min(a.block, b.block)
    for start in range(0, len(i), step):
        left, right = a.rows(i[start : start + step]), b.rows(j[start : start + step])
        if a.sparse != b.sparse:
            left, right = csr_array(left), csr_array(right)
        values[start : start + step] = function(left, right)
    return values


def _square(difference: Any) -> Any:
    return difference * difference


_TERMS = {PRODUCT: lambda a, b: a * b, SQUARE: lambda a, b: _square(a - b), ABSOLUTE: lambda a, b: abs(a - b)}


def _summed(kind: int, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> np.ndarray:
    """A sum over the coordinates of each pair."""
    worth_it = _WORTH_A_KERNEL if "numba" in sys.modules else _WORTH_LOADING_NUMBA
    if a.sparse or b.sparse or len(i) * a.dimension < worth_it:
        return _blockwise(lambda left, right: row_sums(_TERMS[kind](left, right)), a, i, b, j)
    sums = np.empty(len(i))
    pair_sums.compiled(kind, a.packed, _positions(i), b.packed, _positions(j), sums)
    return sums


def _positions(given: np.ndarray) -> np.ndarray:
    return np.require(given, np.intp, ["C", "W"])


class Euclidean(Metric):
    name = "dist"

    def between(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> np.ndarray:
        if not (1e150 < (magnitude := max(a.magnitude, b.magnitude)) < np.inf or 0 < magnitude < 1e-140):
            return np.sqrt(_summed(SQUARE, a, i, b, j))

        def without_overflow(left: Any, right: Any) -> np.ndarray:
            gaps, scale = near_one(left - right)
            return np.sqrt(row_sums(gaps * gaps)) / scale

        return _blockwise(without_overflow, a, i, b, j)


class SquaredEuclidean(Metric):
    """No function of the language: the planner's name for a sum of squared differences that was written out."""

    name = "squared dist"

    def between(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> np.ndarray:
        return _summed(SQUARE, a, i, b, j)

    def radius(self, value: np.ndarray, dimension: int, side: int) -> np.ndarray:
        return super().radius(np.sign(value) * np.sqrt(np.abs(value)), dimension, side)


class Manhattan(Metric):
    name = "manhattan"
    norm = 1

    def between(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> np.ndarray:
        return _summed(ABSOLUTE, a, i, b, j)


class Chebyshev(Metric):
    name = "chebyshev"
    norm = np.inf

    def between(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> np.ndarray:
        return _blockwise(lambda left, right: largest_entries(left - right), a, i, b, j)


class Dot(Metric):
    """An index takes −dot for the distance, so that near still means small."""

    name = "dot"
    norm = None

    def between(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> np.ndarray:
        return _summed(PRODUCT, a, i, b, j)

    def extent(self, a: Points, b: Points) -> tuple[float, float]:
        most = float(np.sqrt(a.squared_norms.max() * b.squared_norms.max())) * (1 + _rounding(a.dimension)) + 1e-150
        return -most, most

    def radius(self, value: np.ndarray, dimension: int, side: int) -> np.ndarray:
        return value + side * 1e-300


class Cosine(Metric):
    """Between unit vectors, the squared distance is twice the cosine distance."""

    name = "cosine_dist"
    invalid_because = "is a zero vector, which has no direction"

    def between(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> np.ndarray:
        a, b = a.rescaled, b.rescaled
        # sqrt(s·s) is exactly s, so equal points are at distance exactly 0.
        cosine = Dot().between(a, i, b, j) / np.sqrt(a.squared_norms[i] * b.squared_norms[j])
        return np.clip(1 - cosine, 0, 2)

    def extent(self, a: Points, b: Points) -> tuple[float, float]:
        return 0.0, 2.0

    def invalid(self, points: Points) -> np.ndarray | None:
        return zero if (zero := points.rescaled.squared_norms == 0).any() else None

    def unindexable(self, points: Points) -> np.ndarray | None:
        tiny = points.squared_norms < 1e-60
        odd = tiny if points.extreme is None else tiny | points.extreme
        return odd if odd.any() else None

    def embed(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> tuple[Any, Any]:
        def directions(points: Points, positions: np.ndarray) -> Any:
            scale = 1 / np.sqrt(points.squared_norms[positions])
            chosen = _select(points, positions)
            return csr_array(diags_array(scale) @ chosen) if points.sparse else chosen * scale[:, None]

        rows = directions(a, i)
        return rows, rows if a is b and np.array_equal(i, j) else directions(b, j)

    def radius(self, value: np.ndarray, dimension: int, side: int) -> np.ndarray:
        widened = value + side * _rounding(dimension)
        return np.where((widened < 0) | (value < 0), -1.0, np.sqrt(2 * np.abs(widened)))


class Hamming(Metric):
    """With one indicator for each symbol, the squared distance is twice the count of unequal places."""

    name = "hamming"

    def between(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> np.ndarray:
        return _blockwise(lambda left, right: (left != right).sum(axis=1), a, i, b, j)

    def extent(self, a: Points, b: Points) -> tuple[float, float]:
        return 0.0, float(a.dimension)

    def embed(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> tuple[Any, Any] | None:
        sides = _select(a, i), _select(b, j)
        entries = [np.append(side.data, 0) if issparse(side) else side for side in sides]
        symbols = np.union1d(*(np.unique(side) for side in entries))
        if len(symbols) == 2 and symbols[0] == 0:
            scale = np.sqrt(2) / np.float64(symbols[1])
            return sides[0] * scale, sides[1] * scale
        if a.sparse or b.sparse or len(symbols) > _MOST_HAMMING_SYMBOLS:
            return None
        rows, columns = (np.hstack([side == s for s in symbols], dtype=np.float32) for side in sides)
        return rows, columns

    def radius(self, value: np.ndarray, dimension: int, side: int) -> np.ndarray:
        # Halfway between whole counts. Only a count equal to the value is in doubt, as the test may be strict.
        count = np.floor(value) if side > 0 else np.ceil(value) - 1
        return np.where(count < 0, -1.0, np.sqrt(2 * np.abs(count) + 1))


class Haversine(Metric):
    """The arc is a rising function of the chord between unit vectors."""

    name = "haversine"
    dimension = 2
    invalid_because = "has a latitude beyond 90 (points are [lat, lon])"

    def between(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> np.ndarray:
        chord = Euclidean().between(a.on_sphere, i, b.on_sphere, j)
        return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord / 2, 1))

    def extent(self, a: Points, b: Points) -> tuple[float, float]:
        return 0.0, float(np.ceil(np.pi * EARTH_RADIUS_KM))

    def invalid(self, points: Points) -> np.ndarray | None:
        beyond = np.abs(points.coordinates(np.arange(points.count), np.array(0))) > 90
        return beyond if beyond.any() else None

    def embed(self, a: Points, i: np.ndarray, b: Points, j: np.ndarray) -> tuple[Any, Any]:
        return _select(a.on_sphere, i), _select(b.on_sphere, j)

    def radius(self, value: np.ndarray, dimension: int, side: int) -> np.ndarray:
        chord = 2 * np.sin(np.clip(value / (2 * EARTH_RADIUS_KM), -1, np.pi / 2))
        return super().radius(chord, dimension, side)


METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (Euclidean(), SquaredEuclidean(), Manhattan(), Chebyshev(), Dot(), Cosine(), Hamming(), Haversine())
}
