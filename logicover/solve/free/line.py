"""On a line, with one ball a row, the balls are intervals of floats, and a sweep stabs them with the fewest points."""

from __future__ import annotations

import numpy as np

from logicover.solve.free.balls import Balls

_MAGNITUDE = np.int64(2**63 - 1)


def stab(balls: Balls) -> np.ndarray:
    """The intervals that open the groups are disjoint, which proves the answer."""
    points = balls.points[:, 0]
    lows, highs = -_last_inside(-points, balls.radii), _last_inside(points, balls.radii)
    order = np.argsort(highs, kind="stable")
    groups: list[list[float]] = []
    for low, high in zip(lows[order].tolist(), highs[order].tolist(), strict=True):
        if not groups or low > groups[-1][1]:
            groups.append([low, high])
        elif low > groups[-1][0]:
            groups[-1][0] = low
    low, high = np.array(groups).T
    middle = (low + high) / 2
    # The ends carry the rounding of the test, which a centre need not show.
    tidy = np.array([float(f"{value:.14g}") for value in np.where(np.abs(middle) < 1e-14 * (high - low), 0, middle)])
    return np.where((low <= tidy) & (tidy <= high), tidy, middle)[:, None]


def _last_inside(points: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The largest float that `dist` puts within each radius, by bisection on the floats' ranks."""
    inside, outside = _flipped(points.view(np.int64)), np.full(len(points), np.inf).view(np.int64)
    for _ in range(64):
        middle = (inside >> 1) + (outside >> 1) + (inside & outside & 1)
        holds = np.sqrt(np.square(_flipped(middle).view(np.float64) - points)) <= radii
        inside, outside = np.where(holds, middle, inside), np.where(holds, outside, middle)
    return _flipped(inside).view(np.float64)


def _flipped(bits: np.ndarray) -> np.ndarray:
    """A float's bits as its rank among the floats, and back."""
    return np.asarray(bits ^ ((bits >> 63) & _MAGNITUDE))
