"""For balls that hold many points: Lloyd's iteration with enclosing balls, adding centres until all rows are met."""

from __future__ import annotations

import numpy as np

from logicover.runtime.run import OutOfTime, Run
from logicover.solve.free.balls import Balls, distances, suits_a_tree
from logicover.solve.free.placing import middles

_QUERIES_A_CALL = 1 << 14
_TILE_ENTRIES = 1 << 21
_STEPS = 30
_MOST_MOVES = 60
_MOVES_A_SIZE = 3
_GROWTH = 0.1


def settled(balls: Balls, centres: np.ndarray, most: int, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """Fewer than `most` centres that may miss some rows, and each first group's worst row if the given ones do."""
    everyone, telling = np.arange(balls.count), np.zeros(0, np.intp)
    for move in range(1, _MOST_MOVES + 1):
        try:
            owners = _nearest(balls.points, centres, run)
        except OutOfTime:
            if move == 1:
                raise
            break
        members = everyone
        if balls.height < balls.count:
            members = balls.least_of_each_row(
                everyone, distances(balls.points, everyone, centres, owners) - balls.radii
            )
        owners = owners[members]
        centres = middles(balls, members, owners, centres, _STEPS)
        excess = distances(balls.points, members, centres, owners) - balls.radii[members]
        outside = np.flatnonzero(excess > 0)
        outside = outside[np.argsort(-excess[outside], kind="stable")]
        worst = members[outside[np.sort(np.unique(owners[outside], return_index=True)[1])]]
        telling = balls.rows[worst] if move == 1 else telling
        if not len(worst) or run.stopped:
            break
        if move % _MOVES_A_SIZE == 0:
            # The more rows are missed, the more centres are lacking.
            more = 1 + int(len(centres) * max(4 * len(outside) / len(members), _GROWTH * len(worst) / len(centres) / 4))
            if len(centres) + 1 >= most:
                break
            centres = np.vstack([centres, balls.points[worst[: min(more, most - 1 - len(centres))]]])
    return centres, telling


def _nearest(points: np.ndarray, centres: np.ndarray, run: Run) -> np.ndarray:
    owners = []
    if suits_a_tree(centres):
        from scipy.spatial import cKDTree

        tree = cKDTree(centres)
        for start in range(0, len(points), _QUERIES_A_CALL):
            run.check()
            owners.append(tree.query(points[start : start + _QUERIES_A_CALL])[1])
        return np.concatenate(owners)
    origin = centres.mean(axis=0)
    shifted, step = centres - origin, 1 + _TILE_ENTRIES // len(centres)
    halves = np.einsum("ij,ij->i", shifted, shifted) / 2
    for start in range(0, len(points), step):
        run.check()
        owners.append((halves - (points[start : start + step] - origin) @ shifted.T).argmin(axis=1))
    return np.concatenate(owners)
