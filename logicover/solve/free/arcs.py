"""A complete set of candidates in the plane: whatever balls share a point, one candidate is in them all.

The common part of those balls is bounded by arcs of their circles. A walk along such an arc, on to where it has just
entered a ball and is about to leave one, loses none of them. So the middles of those stretches are enough, with the
points of the circles that cross no other.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.runtime.run import Run
from logicover.solve.free.balls import Balls

SLACKS = 2
"""The circles are drawn one slack wider, so that a common part has area, and a candidate is tested at this many."""


def complete_candidates(balls: Balls, run: Run) -> np.ndarray:
    points, radii = balls.points, balls.widened(1).radii
    circles, others = _crossing(replace(balls, radii=radii), run)
    offsets, own, other = points[others] - points[circles], radii[circles], radii[others]
    apart = np.hypot(*offsets.T)
    towards = np.arctan2(offsets[:, 1], offsets[:, 0])
    half = np.arccos(np.clip((apart + (own - other) / apart * (own + other)) / (2 * own), -1, 1))
    run.check()
    angles = np.concatenate([towards - half, towards + half]) % (2 * np.pi)
    order = np.lexsort((angles, np.tile(circles, 2)))  # stable, so at one angle entering comes first
    on, angles, entering = np.tile(circles, 2)[order], angles[order], order < len(circles)
    following = np.arange(1, len(on) + 1)
    following[np.flatnonzero(np.diff(on, append=-1))] = np.flatnonzero(np.diff(on, prepend=-1))
    peaks = np.flatnonzero(entering & ~entering[following])
    middles = angles[peaks] + (angles[following[peaks]] - angles[peaks]) % (2 * np.pi) / 2
    on_arcs = points[on[peaks]] + radii[on[peaks], None] * np.column_stack([np.cos(middles), np.sin(middles)])
    return np.vstack([on_arcs, np.delete(points, circles, axis=0)])


def _crossing(balls: Balls, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of circles that cross, in both orders. Each is found from its larger circle."""
    i, j = replace(balls, radii=2 * balls.radii).holding(balls.points, run)
    larger, smaller, apart = balls.radii[i], balls.radii[j], np.hypot(*(balls.points[i] - balls.points[j]).T)
    once = (larger > smaller) | ((larger == smaller) & (i < j))
    crossing = once & (larger - smaller < apart) & (apart <= larger + smaller)
    return np.append(i[crossing], j[crossing]), np.append(j[crossing], i[crossing])
