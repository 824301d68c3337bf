"""Tidies free centres: merges those that nearly coincide, and moves them all at once."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize

from logicover.geometry.kernels import Disc
from logicover.geometry.shift import slope_at
from logicover.geometry.tiles import Tiles, thinned
from logicover.runtime.run import Run
from logicover.solve.mixture.master import Master
from logicover.solve.mixture.responses import Responses


def merged(centres: np.ndarray, weights: np.ndarray, radius: float, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """Each heavy centre gathers the lighter ones within the radius, and moves to their mean."""
    order = np.argsort(-weights, kind="stable")
    leaders = centres[order[thinned(centres[order], radius, len(order), run)]]
    tiles, group = Tiles(centres, radius), np.empty(len(centres), np.intp)
    group[tiles.order] = tiles.nearest(leaders, run)[0]
    totals, offsets = np.bincount(group, weights, len(leaders)), np.zeros_like(leaders)
    np.add.at(offsets, group, (centres - leaders[group]) * weights[:, None])
    return (leaders + offsets / totals[:, None])[totals > 0], totals[totals > 0]


def can_polish(master: Master, responses: Responses) -> bool:
    return not isinstance(responses.kernel, Disc) and master.gradient(np.ones(responses.count)) is not None


def polished(
    master: Master, responses: Responses, centres: np.ndarray, weights: np.ndarray, steps: int, run: Run
) -> tuple[np.ndarray, np.ndarray]:
    """L-BFGS on the roots of the weights, and on the centres scaled by them. There a step of EM is the gradient."""
    count, roots = len(weights), np.sqrt(weights)
    scale = responses.tiles.bandwidth / np.maximum(roots, 1e-4)[:, None]

    def unpacked(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return centres + x[count:].reshape(centres.shape) * scale, x[:count] ** 2 / (x[:count] @ x[:count])

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        moved, shares = unpacked(x)
        sums = np.maximum(responses.columns(moved, run) @ shares, 1e-30)
        duals = master.gradient(sums)
        assert duals is not None
        slope = slope_at(responses.tiles, responses.kernel, duals, moved, run)
        by_root = 2 * x[:count] * (slope.score - slope.score @ shares) / (x[:count] @ x[:count])
        by_centre = slope.pull * shares[:, None] * scale / responses.tiles.bandwidth
        return -master.value(sums), -np.append(by_root, by_centre)

    start = np.append(2 * roots, np.zeros(centres.size))
    options = {"maxiter": steps, "maxfun": 2 * steps, "maxcor": 6, "ftol": 1e-13, "gtol": 1e-10}
    return unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
