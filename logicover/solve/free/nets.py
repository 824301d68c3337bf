"""Greedy sets of points that lie apart: a first answer, and rows of which no two can share a centre."""

from __future__ import annotations

import numpy as np

from logicover.jit import kernel
from logicover.run import Run
from logicover.solve.free.balls import Balls, distances

_STEPS_A_CALL = 20_000_000
_BALLS_PACKED = 20_000  # over all the directions that are tried
_MOST_DIRECTIONS = 16


def net(balls: Balls, run: Run) -> np.ndarray:
    """Centres that meet every row. Once the run stops, each row that is left gets its own."""
    points = balls.points[balls.firsts]
    radii = balls.widened(-1).radii[balls.firsts].clip(0)
    kept, unseen = _apart(points, radii, np.zeros(len(radii)), points[:, np.ptp(points, axis=0).argmax()], run)
    return np.asarray(points[np.append(kept, unseen)])


def packing(balls: Balls, run: Run) -> np.ndarray:
    """Rows that each need a centre of their own. A row of several balls stands as one ball around them all."""
    points, wide = balls.points[balls.firsts], balls.widened(1)
    reach = distances(balls.points, np.arange(balls.count), points, balls.rows) * (1 + 1e-9) + wide.radii
    radii, random = np.maximum.reduceat(reach, balls.firsts), np.random.default_rng(run.seed)
    best = np.zeros(1, np.intp)
    for _ in range(min(_MOST_DIRECTIONS, 1 + _BALLS_PACKED // len(radii))):
        direction = random.normal(size=balls.dimension)
        along = (points - points[0]) @ (direction / np.linalg.norm(direction))
        best = max(best, _apart(points, radii, radii, along, run)[0], key=len)
    return best


def _apart(
    points: np.ndarray, own: np.ndarray, lent: np.ndarray, along: np.ndarray, run: Run
) -> tuple[np.ndarray, np.ndarray]:
    """The points that are farther than `own + lent` from all kept before them, and those that were not reached."""
    # A kept point is passed over once `along` puts it out of reach, so that test must err on the near side.
    ends = along + lent + 1e-12 * points.shape[1] * float(np.ptp(points, axis=0).max())
    order = np.argsort(ends, kind="stable")
    arrays = points[order], own[order], lent[order], along[order], ends[order]
    sweep = _sweep.sized(points.size * len(points) ** 0.5 * (_MOST_DIRECTIONS if lent.any() else 1))
    kept, done, count = np.zeros(len(points), np.int64), 0, 0
    while done < len(points) and not (done and run.stopped):
        done, count = sweep(*arrays, kept, done, count, _STEPS_A_CALL)
    return order[kept[:count]], order[done:]


@kernel
def _sweep(
    points: np.ndarray,
    own: np.ndarray,
    lent: np.ndarray,
    along: np.ndarray,
    ends: np.ndarray,
    kept: np.ndarray,
    done: int,
    count: int,
    steps: int,
) -> tuple[int, int]:
    while done < len(points) and steps > 0:
        slot, near = count - 1, False
        while slot >= 0 and not near and ends[kept[slot]] >= along[done] - own[done]:
            other, squared = kept[slot], 0.0
            for axis in range(points.shape[1]):
                squared += (points[done, axis] - points[other, axis]) ** 2
            near = squared <= (own[done] + lent[other]) ** 2
            slot, steps = slot - 1, steps - points.shape[1]
        if not near:
            kept[count] = done
            count += 1
        done += 1
    return done, count
