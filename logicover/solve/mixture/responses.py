"""The responses `k_z(x_i)` of the points to centres: a few columns as a matrix, or the scores of any number."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import coo_array, csc_array, hstack, issparse

from logicover.errors import LimitError
from logicover.geometry.kernels import Kernel
from logicover.geometry.tiles import Tiles
from logicover.runtime.run import Run, gigabytes

Matrix = Any  # a row for each point and a column for each centre: an array in column order, or a csc_array

_DENSEST_SPARSE = 0.08
_FEWEST_SPARSE = 1 << 18  # entries under which a dense matrix is the faster, however empty
_COPIES = 4  # of a working set's matrix, that a master holds at once


class Responses:
    """Row i is divided by the response at `u² = nearest[i]`, so that it cannot underflow. Rows are in tile order."""

    def __init__(self, tiles: Tiles, kernel: Kernel, nearest: np.ndarray | None = None) -> None:
        self.tiles, self.kernel, self.count = tiles, kernel, tiles.count
        self.nearest = np.zeros(tiles.count) if nearest is None else nearest
        self.log_scale = kernel.logs(self.nearest.copy())

    @property
    def error(self) -> float:
        """Above the relative error of any response so far, and of a sum over the points."""
        differences = (self.tiles.points.shape[1] + 6) * 4e-16 * self.kernel.reach(float(self.nearest.max())) ** 2
        return self.kernel.sensitivity * max(self.tiles.error, differences) + 2e-16 * self.count

    def density(self, centres: np.ndarray, run: Run) -> float:
        """The share of the responses that are not 0, from a sample of the centres."""
        sample = centres[:: max(1, len(centres) // 32)]
        filled = sum(np.count_nonzero(values) for _, _, values in self._blocks(sample, run))
        return filled / (self.count * len(sample))

    def columns(self, centres: np.ndarray, run: Run) -> Matrix:
        shape = self.count, len(centres)
        density = self.density(centres, run) if shape[0] * shape[1] >= _FEWEST_SPARSE else 1.0
        require_room(shape[0] * shape[1] * (8 if density > _DENSEST_SPARSE else 16 * density), len(centres), run)
        if density > _DENSEST_SPARSE:
            matrix = np.zeros(shape, order="F")

            def fill(share: np.ndarray) -> None:
                part = matrix[:, share[0] : share[-1] + 1]
                for rows, columns, values in self._blocks(centres[share], run):
                    part[rows, columns] = values

            run.map(fill, self.tiles.shares(np.arange(len(centres)), run))
            return matrix
        positions, parts = np.arange(len(centres), dtype=np.int32), [(np.zeros(0), *np.zeros((2, 0), np.int32))]
        for rows, columns, values in self._blocks(centres, run):
            i, j = np.nonzero(values)
            parts.append((values[i, j], (i + rows.start).astype(np.int32), positions[columns][j]))
        entries, i, j = map(np.concatenate, zip(*parts, strict=True))
        return csc_array(coo_array((entries, (i, j)), shape))

    def scores(self, centres: np.ndarray, duals: np.ndarray, run: Run) -> np.ndarray:
        """`Σ a_i k_z(x_i)` for each centre."""

        def scores_of(some: np.ndarray) -> np.ndarray:
            total = np.zeros(len(some))
            for rows, columns, values in self._blocks(some, run):
                total[columns] += duals[rows] @ values
            return total

        return np.concatenate(run.map(scores_of, self.tiles.shares(centres, run)))

    def _blocks(self, centres: np.ndarray, run: Run) -> Any:
        for rows, columns, squares in self.tiles.of(centres, self.kernel, run, self.nearest):
            yield rows, columns, self.kernel.relative(squares, self.nearest[rows, None])


def side_by_side(left: Matrix, right: Matrix, run: Run) -> Matrix:
    if issparse(left) and left.nnz > 2 * _DENSEST_SPARSE * left.shape[0] * left.shape[1]:
        left = left.toarray(order="F")
    width = left.shape[1] + right.shape[1]
    if issparse(left) or (issparse(right) and right.shape[1] > left.shape[1]):
        joined = csc_array(hstack([csc_array(left), csc_array(right)], format="csc"))
        require_room(12 * joined.nnz, width, run)
        return joined
    require_room(8 * left.shape[0] * width, width, run)
    return np.vstack([left.T, right.T.toarray() if issparse(right) else right.T]).T


def some_columns(matrix: Matrix, columns: np.ndarray) -> Matrix:
    return matrix[:, columns] if issparse(matrix) else matrix.T[columns].T


def require_room(size: float, centres: int, run: Run) -> None:
    if _COPIES * size > run.memory:
        message = f"a mixture with {centres:,} centres needs about {gigabytes(_COPIES * size)}, more than is allowed"
        raise LimitError(message, help="widen the kernel, use fewer points, or raise `--memory`")
