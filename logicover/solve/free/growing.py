"""Candidates in any dimension, each grown from a seed by joining the nearest balls that it can."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from logicover.runtime.run import Run
from logicover.solve.free.balls import Balls, distances
from logicover.solve.free.enclosing import grow

_PAIRS_A_BATCH = 300_000
_MOST_WORK = 1e9
_MOST_SEEDS = 200_000
_FEWEST_SEEDS = 200
_SEEDS_A_CENTRE = 6
_REACH = 2.0
_JITTER = 0.6


def grown(balls: Balls, centres: np.ndarray, random: np.random.Generator, entries: float, run: Run) -> np.ndarray:
    """New candidates with about this many entries in all, or those made before the run stops.

    Half grow from one of the centres, and begin with the rows that it alone meets. The others grow from a random ball.
    """
    members, holders = balls.holding(centres, run.unstoppable())
    alone = np.bincount(balls.rows[members])[balls.rows[members]] == 1
    owners = np.full(balls.count, -1)
    owners[members[alone]] = holders[alone]
    homes = np.zeros(len(centres), np.intp)
    homes[holders] = members
    count = int(min(max(2 * _SEEDS_A_CENTRE * len(centres), _FEWEST_SEEDS), _MOST_SEEDS))
    count = min(count, 1 + int(entries * len(centres) / len(members)))
    labels = np.where(random.random(count) < 0.5, random.integers(len(centres), size=count), -2)
    seeds = np.where(labels < 0, random.integers(balls.count, size=count), homes[labels.clip(0)])
    anchors = np.where(labels[:, None] < 0, balls.points[seeds], centres[labels.clip(0)])
    found, work = [centres[:0]], 0
    for batch, (seed, queued) in _neighbourhoods(balls, anchors, _REACH * balls.radii[seeds], run):
        size = len(anchors[batch])
        spread = _JITTER * balls.radii[seeds[batch], None] / balls.dimension**0.5
        aims = anchors[batch] + spread * random.normal(size=(size, balls.dimension))
        ranks = distances(balls.points, queued, aims, seed) - balls.radii[queued]
        ranks = (ranks - ranks.min()) / (4 * np.ptp(ranks) + 1e-300) + 0.5 * (owners[queued] != labels[batch][seed])
        starts, new = np.searchsorted(seed, np.arange(size + 1)), np.empty((size, balls.dimension))
        work += grow.compiled(balls.points, balls.radii, queued[np.argsort(seed + ranks)], starts, new)
        found.append(new)
        if run.stopped or (work := work + 4 * len(seed) * balls.dimension) > _MOST_WORK:
            break
    return np.vstack(found)


def _neighbourhoods(
    balls: Balls, anchors: np.ndarray, reaches: np.ndarray, run: Run
) -> Iterator[tuple[slice, tuple[np.ndarray, np.ndarray]]]:
    """Batches of anchors, with the pairs of an anchor and a ball whose point is in its reach. Each has its seed."""
    start, step = 0, 1 + _PAIRS_A_BATCH // balls.count
    while start < len(anchors):
        batch = slice(start, start + step)
        pairs = Balls(anchors[batch], reaches[batch], np.arange(len(reaches[batch]))).holding(
            balls.points, run.unstoppable()
        )
        yield batch, pairs
        start, step = start + step, 1 + step * _PAIRS_A_BATCH // len(pairs[0])
