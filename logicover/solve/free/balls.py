"""The problem, and which of its balls hold which centres."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from logicover.geometry.metrics import METRICS
from logicover.geometry.points import Points
from logicover.geometry.product import ProductIndex
from logicover.geometry.proposals import NOTHING, Located
from logicover.geometry.tree import TreeIndex
from logicover.runtime.run import Run

_DISTANCE = METRICS["dist"]
_BLOCK = 1 << 21
_PAIRS_WORTH_A_TREE = 2e7
_SAMPLED = 200
_CENTRES_SAMPLED = 10_000


def distances(a: np.ndarray, i: np.ndarray, b: np.ndarray, j: np.ndarray) -> np.ndarray:
    """Between each `a[i]` and `b[j]`, to the last bit as the verifier has them."""
    return _DISTANCE.between(Points(a), i, Points(b), j)


def suits_a_tree(centres: np.ndarray) -> bool:
    """Whether a k-d tree finds the near ones sooner than a matrix product. It prunes less with each dimension."""
    return bool(len(centres) >= 4 ** centres.shape[1] // 2)


@dataclass(frozen=True, eq=False)
class Balls:
    """A row is met by a centre in any one of its balls."""

    points: np.ndarray  # float64, finite, with at least one coordinate
    radii: np.ndarray  # finite and not negative
    rows: np.ndarray  # of each ball, ascending from 0 without a gap

    @property
    def count(self) -> int:
        return len(self.radii)

    @property
    def dimension(self) -> int:
        return int(self.points.shape[1])

    @cached_property
    def firsts(self) -> np.ndarray:
        """The first ball of each row."""
        return np.flatnonzero(np.diff(self.rows, prepend=-1))

    @property
    def height(self) -> int:
        return len(self.firsts)

    @cached_property
    def slack(self) -> np.ndarray:
        """Far more than rounding can move a point that is computed on each ball's edge."""
        return 1e-9 * self.radii + 2.0**-46 * np.abs(self.points).max(axis=1) + 1e-150

    def widened(self, slacks: float) -> Balls:
        return replace(self, radii=self.radii + slacks * self.slack)

    def of_rows(self, wanted: np.ndarray) -> Balls:
        """The rows of a mask."""
        kept = wanted[self.rows]
        return Balls(self.points[kept], self.radii[kept], (np.cumsum(wanted) - 1)[self.rows[kept]])

    def least_of_each_row(self, balls: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """For each row that these balls belong to, the position among them of its least score."""
        order = np.lexsort((scores, self.rows[balls]))
        return order[np.flatnonzero(np.diff(self.rows[balls][order], prepend=-1))]

    def holding(self, centres: np.ndarray, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of a ball and a centre in it, in order."""
        blocks = [(NOTHING, NOTHING), *_within(self.points, self.radii, centres, run)]
        return np.concatenate([i for i, _ in blocks]), np.concatenate([j for _, j in blocks])

    def empty(self, centres: np.ndarray, run: Run) -> np.ndarray:
        """A mask of the balls that hold no centre."""
        empty = np.ones(self.count, bool)
        for balls, _ in _within(self.points, self.radii, centres, run):
            empty[balls] = False
        return empty

    def matrix(self, centres: np.ndarray, run: Run) -> csr_array:
        """A 1 where a centre meets a row."""
        balls, columns = self.holding(centres, run)
        starts = np.searchsorted(balls, np.append(self.firsts, self.count)).astype(np.int32)
        matrix = csr_array((np.ones(len(balls)), columns.astype(np.int32), starts), (self.height, len(centres)))
        if self.height < self.count:
            matrix.sum_duplicates()
            matrix.data[:] = 1
        return matrix

    def crowding(self, centres: np.ndarray, reach: float, run: Run) -> float:
        """About how many of the centres lie within `reach` times its radius of a ball's point."""
        some = slice(None, None, 1 + self.count // _SAMPLED)
        points, radii = self.points[some], reach * self.radii[some]
        drawn = centres[np.random.default_rng(0).permutation(len(centres))[:_CENTRES_SAMPLED]]
        pairs = sum(len(i) for i, _ in _within(points, radii, drawn, run))
        return pairs / len(radii) * len(centres) / max(len(drawn), 1)


def _within(
    points: np.ndarray, radii: np.ndarray, centres: np.ndarray, run: Run
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if not (len(points) and len(centres)):
        return
    queries, candidates = (Located(side, np.zeros(len(side), np.intp), None) for side in (points, centres))
    dimension = points.shape[1]
    by_tree = suits_a_tree(centres) and len(points) * len(centres) > _PAIRS_WORTH_A_TREE
    index = TreeIndex(queries, candidates, 2, run) if by_tree else ProductIndex(queries, candidates, True, run)
    outer, inner = (_DISTANCE.radius(radii, dimension, side) for side in (1, -1))
    for i, j, doubtful, _ in index.within(np.arange(len(points)), outer, inner, len(centres) + 1, _BLOCK):
        unsure, inside = slice(None) if doubtful is None else doubtful, np.ones(len(i), bool)
        inside[unsure] = distances(points, i[unsure], centres, j[unsure]) <= radii[i[unsure]]
        yield i[inside], j[inside]
