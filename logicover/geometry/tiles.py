"""Squared distances from points to centres, in bandwidths, one cache-sized tile at a time."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy  # loads `spatial` only once it is used

from logicover.geometry.kernels import RIM, Kernel
from logicover.geometry.metrics import METRICS
from logicover.geometry.points import Points
from logicover.runtime.run import Run

MOST_TREE_DIMENSIONS = 8
_FEWEST_SORTED = 2048
_ROWS = 128  # of a tile whose points are neighbours
_ENTRIES = 1 << 17
_LEAST_SHARE = 3e5  # pairs
_PRODUCT_ERROR = 1e-11  # in `u²`; a tile that would have more is worked out from differences
_EPSILON = float(np.finfo(np.float64).eps)


class Tile(NamedTuple):
    rows: slice
    columns: slice | np.ndarray
    squares: np.ndarray


class Tiles:
    """`points` are the given ones in `order`, in which a tile holds neighbours if the dimensions are few."""

    def __init__(self, points: np.ndarray, bandwidth: float) -> None:
        self.bandwidth, self.count = bandwidth, len(points)
        self._local = points.shape[1] <= MOST_TREE_DIMENSIONS and len(points) >= _FEWEST_SORTED
        self.order = (
            scipy.spatial.cKDTree(points, leafsize=_ROWS // 2).indices if self._local else np.arange(len(points))
        )
        self.points = points[self.order] if self._local else points
        self.error = 0.0  # the most that a matrix product has been off by, so far
        self._lock = threading.Lock()

    def of(self, centres: np.ndarray, kernel: Kernel, run: Run, nearest: np.ndarray | None = None) -> Iterator[Tile]:
        """Tiles with every pair that the kernel reaches, given each point's `u²` to the centre that it counts from."""

        def reach(rows: slice) -> float:
            return kernel.reach(0.0 if nearest is None else float(nearest[rows].max()))

        for tile in self._within(centres, reach, run):
            yield self._with_exact_rim(tile, centres) if kernel.compact else tile

    def shares(self, centres: np.ndarray, run: Run) -> list[np.ndarray]:
        """The centres split among the threads, if the work is worth that."""
        work = len(centres) * self.count * (1 + self.points.shape[1] / 32)
        return np.array_split(centres, max(1, min(run.threads, len(centres) // 16, int(work / _LEAST_SHARE))))

    def nearest(self, centres: np.ndarray, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """Each point's nearest centre, and the `u²` to it by the language's own `dist`."""
        if self.points.shape[1] <= MOST_TREE_DIMENSIONS:
            found = scipy.spatial.cKDTree(centres).query(self.points)[1]
        else:
            found, least = np.zeros(self.count, np.intp), np.full(self.count, np.inf)
            for rows, columns, squares in self._within(centres, lambda rows: None, run):
                best = squares.argmin(axis=1)
                value = squares[np.arange(len(best)), best]
                found[rows] = np.where(value < least[rows], np.arange(len(centres))[columns][best], found[rows])
                least[rows] = np.minimum(value, least[rows])
        return found, self._defined(np.arange(self.count), centres, found)

    def _within(self, centres: np.ndarray, reach: Callable[[slice], float | None], run: Run) -> Iterator[Tile]:
        """A square is accurate if it is within reach, or without one, if it may be the least of its row."""
        if not self._local:
            step = max(512 if self.points.shape[1] > 32 else 64, _ENTRIES // min(len(centres), 2048))
            middle = self.points.mean(axis=0)
            for first in range(0, len(centres), 2048):
                columns = slice(first, first + 2048)
                to = self._measurer(centres[columns], middle)
                for rows in (slice(start, start + step) for start in range(0, self.count, step)):
                    run.check()
                    yield Tile(rows, columns, to(self.points[rows], reach(rows)))
            return
        tree = scipy.spatial.cKDTree(centres) if len(centres) > 30_000 else None
        for rows in (slice(start, start + _ROWS) for start in range(0, self.count, _ROWS)):
            run.check()
            points, farthest = self.points[rows], reach(rows)
            assert farthest is not None
            limit = farthest * self.bandwidth * (1 + 1e-9)
            low, high = points.min(axis=0), points.max(axis=0)
            if tree is None:
                gaps = np.maximum(np.maximum(low - centres, centres - high), 0)
                near = np.flatnonzero(np.einsum("ij,ij->i", gaps, gaps) <= limit * limit)
            else:
                radius = limit + np.linalg.norm(high - low) / 2 + 4 * _EPSILON * np.abs([low, high]).sum()
                near = np.array(tree.query_ball_point((low + high) / 2, radius * (1 + 1e-9)), np.intp)
            for start in range(0, len(near), _ENTRIES // _ROWS):
                some = near[start : start + _ENTRIES // _ROWS]
                yield Tile(rows, some, self._measurer(centres[some], (low + high) / 2)(points, farthest))

    def _measurer(self, centres: np.ndarray, middle: np.ndarray) -> Callable[[np.ndarray, float | None], np.ndarray]:
        """|x − z|² is the product of (x, |x|², 1) and (−2z, 1, |z|²), which is accurate only near `middle`."""

        def extended(points: np.ndarray) -> np.ndarray:
            table = np.ones((len(points), points.shape[1] + 2))
            scaled = np.subtract(points, middle, out=table[:, :-2])
            scaled /= self.bandwidth
            table[:, -2] = np.einsum("ij,ij->i", scaled, scaled)
            return table

        right = extended(centres)
        right[:, :-2] *= -2
        right[:, -2:] = right[:, :-3:-1].copy()

        def to(points: np.ndarray, reach: float | None) -> np.ndarray:
            left = extended(points)
            error = (points.shape[1] + 6) * _EPSILON * (left[:, -2].max() + right[:, -1].max())
            squares = left @ right.T
            if error <= _PRODUCT_ERROR:
                with self._lock:
                    self.error = max(self.error, error)
                return squares
            limit = squares.min(axis=1, keepdims=True) if reach is None else reach * reach * (1 + 1e-8)
            wanted = squares <= limit + 2 * error
            if np.count_nonzero(wanted) > 0.1 * wanted.size:
                return np.square(scipy.spatial.distance.cdist(points, centres) / self.bandwidth)
            i, j = np.divmod(np.flatnonzero(wanted), len(centres))
            squares[i, j] = np.square((points[i] - centres[j]) / self.bandwidth).sum(axis=1)
            return squares

        return to

    def _with_exact_rim(self, tile: Tile, centres: np.ndarray) -> Tile:
        i, j = np.nonzero((tile.squares < 1 + 1e-9) & (tile.squares > 1 - RIM))
        if len(i):
            tile.squares[i, j] = self._defined(tile.rows.start + i, centres[tile.columns], j)
        return tile

    def _defined(self, rows: np.ndarray, centres: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.square(METRICS["dist"].between(Points(self.points), rows, Points(centres), columns) / self.bandwidth)


def thinned(points: np.ndarray, radius: float, most: int, run: Run) -> np.ndarray:
    """The positions of up to `most` points, each farther than about `radius` from all that were kept before it."""
    kept = np.zeros(0, np.intp)
    scaled = (points - points.mean(axis=0)) / radius
    halves = np.einsum("ij,ij->i", scaled, scaled) / 2

    def close(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        if halves.max() > 1e10:
            return scipy.spatial.distance.cdist(scaled[a], scaled[b]) <= 1
        return scaled[a] @ scaled[b].T - halves[b] >= halves[a, None] - 0.5

    for start in range(0, len(points), 512):
        run.check()
        fresh = np.arange(start, min(start + 512, len(points)))
        fresh = fresh[~close(fresh, kept).any(axis=1)]
        clashes, alive = np.triu(close(fresh, fresh), 1), np.ones(len(fresh), bool)
        for position in np.flatnonzero(clashes.any(axis=1)):
            if alive[position]:
                alive &= ~clashes[position]
        kept = np.append(kept, fresh[alive])
        if len(kept) >= most:
            break
    return kept[:most]
