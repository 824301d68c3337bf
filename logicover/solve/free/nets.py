"""Greedy sets of points that lie apart: a first answer, and rows of which no two can share a centre."""

from __future__ import annotations

import numpy as np

from logicover.runtime.arrays import Float64Matrix, Float64s, Int64s
from logicover.runtime.jit import kernel
from logicover.runtime.run import Run
from logicover.solve.free.balls import Balls, distances, suits_a_tree

_FIRST_BATCH = 256
_LARGEST_BATCH = 4096  # where all its pairs are tested
_STEPS_A_CALL = 20_000_000
_BALLS_PACKED = 20_000  # over all the directions that are tried
_MOST_DIRECTIONS = 16


def net(balls: Balls, run: Run) -> np.ndarray:
    """Centres that meet every row. It never stops early: a centre for each row left would take longer to verify."""
    left = Balls(balls.points[balls.firsts], balls.radii[balls.firsts], np.arange(balls.height))
    run, random, found = run.unstoppable(), np.random.default_rng(run.seed), [left.points[:0]]
    while left.count:
        size = max(4 * sum(map(len, found)), _FIRST_BATCH)
        size = size if suits_a_tree(left.points[:_LARGEST_BATCH]) else min(size, _LARGEST_BATCH)
        drawn = np.zeros(left.count, bool)
        drawn[random.permutation(left.count)[:size]] = True
        found.append(_thinned(left.of_rows(drawn), run))
        left = left.of_rows(~drawn)
        left = left.of_rows(left.empty(found[-1], run))
    return np.vstack(found)


def _thinned(balls: Balls, run: Run) -> np.ndarray:
    """The points of the balls, smallest first, that hold none of the points taken before."""
    holders, held = balls.holding(balls.points, run)
    starts, taken = np.searchsorted(holders, np.arange(balls.count + 1)).tolist(), np.zeros(balls.count, bool)
    for ball in np.argsort(balls.radii, kind="stable").tolist():
        taken[ball] = not taken[held[starts[ball] : starts[ball + 1]]].any()
    return balls.points[taken]


def packing(balls: Balls, run: Run) -> np.ndarray:
    """Rows that each need a centre of their own. A row of several balls stands as one ball around them all."""
    points, wide = balls.points[balls.firsts], balls.widened(1)
    reach = distances(balls.points, np.arange(balls.count), points, balls.rows) * (1 + 1e-9) + wide.radii
    radii, random = np.maximum.reduceat(reach, balls.firsts), np.random.default_rng(run.seed)
    best = np.zeros(1, np.intp)
    for _ in range(min(_MOST_DIRECTIONS, 1 + _BALLS_PACKED // len(radii))):
        direction = random.normal(size=balls.dimension)
        along = (points - points[0]) @ (direction / np.linalg.norm(direction))
        best = max(best, _apart(points, radii, along, run), key=len)
    return best


def _apart(points: np.ndarray, radii: np.ndarray, along: np.ndarray, run: Run) -> np.ndarray:
    """The balls that meet none kept before them, as far as the run gets."""
    # A kept ball is passed over once `along` puts it out of reach, so that test must err on the near side.
    ends = along + radii + 1e-12 * points.shape[1] * float(np.ptp(points, axis=0).max())
    order = np.argsort(ends, kind="stable")
    arrays = points[order], radii[order], along[order], ends[order]
    sweep = _sweep.sized(points.size * len(points) ** 0.5 * _MOST_DIRECTIONS)
    kept, done, count = np.zeros(len(points), np.int64), 0, 0
    while done < len(points) and not (done and run.stopped):
        done, count = sweep(*arrays, kept, done, count, _STEPS_A_CALL)
    return order[kept[:count]]


@kernel
def _sweep(
    points: Float64Matrix,
    radii: Float64s,
    along: Float64s,
    ends: Float64s,
    kept: Int64s,
    done: int,
    count: int,
    steps: int,
) -> tuple[int, int]:
    while done < len(points) and steps > 0:
        slot, near = count - 1, False
        while slot >= 0 and not near and ends[kept[slot]] >= along[done] - radii[done]:
            other, squared = kept[slot], 0.0
            for axis in range(points.shape[1]):
                squared += (points[done, axis] - points[other, axis]) ** 2
            near = squared <= (radii[done] + radii[other]) ** 2
            slot, steps = slot - 1, steps - points.shape[1]
        if not near:
            kept[count] = done
            count += 1
        done += 1
    return done, count
