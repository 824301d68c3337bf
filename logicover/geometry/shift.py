"""Weighted mean shift: climbs `Σ a_i k_z(x_i)` from many centres at once, by matrix products."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from logicover.geometry.kernels import Kernel
from logicover.geometry.tiles import Tiles
from logicover.runtime.run import Run

_SHORTEST_STEP = 1e-5  # in bandwidths
_LONGEST_STRIDE = 64.0


class Slope(NamedTuple):
    """At each centre. `pull` is the gradient of `score`, in bandwidths."""

    score: np.ndarray
    pull: np.ndarray
    mass: np.ndarray  # the sum of the pulls' strengths, whatever their signs


def slope_at(tiles: Tiles, kernel: Kernel, weights: np.ndarray, centres: np.ndarray, run: Run) -> Slope:
    middle = tiles.points.mean(axis=0)
    score, sums = np.zeros(len(centres)), np.zeros((len(centres), centres.shape[1] + 2))
    for rows, columns, squares in tiles.of(centres, kernel, run):
        values, a = kernel.values(squares), weights[rows]
        score[columns] += a @ values
        terms = np.column_stack([(tiles.points[rows] - middle) * a[:, None], a, np.abs(a)])
        sums[columns] += kernel.slopes(squares, values).T @ terms
    return Slope(score, (sums[:, :-2] - sums[:, -2:-1] * (centres - middle)) / tiles.bandwidth, sums[:, -1])


def climb(tiles: Tiles, kernel: Kernel, weights: np.ndarray, starts: np.ndarray, steps: int, run: Run) -> np.ndarray:
    """Where each start ends. None ends lower than it began."""
    return np.vstack(run.map(lambda some: _climb(tiles, kernel, weights, some, steps, run), tiles.shares(starts, run)))


def _climb(tiles: Tiles, kernel: Kernel, weights: np.ndarray, starts: np.ndarray, steps: int, run: Run) -> np.ndarray:
    """With weights of one sign, a stride of 1 is mean shift's own step and always rises. With both signs it need not,
    so a step that falls is taken back and shortened; one that rises is lengthened, which also speeds a slow crawl.
    """
    centres, stride = starts.copy(), np.ones(len(starts))
    here, moving = slope_at(tiles, kernel, weights, centres, run), np.arange(len(starts))
    for _ in range(steps):
        shift = here.pull[moving] * (stride[moving] / np.maximum(here.mass[moving], 1e-300))[:, None]
        going = np.einsum("ij,ij->i", shift, shift) > _SHORTEST_STEP**2
        if not len(moving := moving[going]):
            break
        tried = centres[moving] + shift[going] * tiles.bandwidth
        there = slope_at(tiles, kernel, weights, tried, run)
        rose = there.score > here.score[moving]
        for known, new in zip((centres, *here), (tried, *there), strict=True):
            known[moving[rose]] = new[rose]
        shorter = np.where(stride[moving] > 1, np.maximum(stride[moving] / 3, 1), stride[moving] / 3)
        stride[moving] = np.where(rose, np.minimum(stride[moving] * 1.4, _LONGEST_STRIDE), shorter)
    return centres
