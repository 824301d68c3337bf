"""A k-d tree for each group of points: the index for few dimensions."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from logicover.geometry import tree_kernels as kernels
from logicover.geometry.proposals import NOTHING, Located, Proposals, batches, sorted_within_rows
from logicover.run import Run

_QUERIES_A_ROUND = 1 << 18
_QUERIES_A_TASK = 1 << 13


class TreeIndex:
    def __init__(self, queries: Located, candidates: Located, norm: float, run: Run) -> None:
        self._queries, self._run = queries, run
        self._norm = 0 if norm == np.inf else int(norm)
        order = np.flatnonzero(candidates.groups >= 0)
        groups = candidates.groups[order]
        if groups.any():
            order = order[np.argsort(groups, kind="stable")]
        sizes = np.bincount(groups, minlength=int(queries.groups.max(initial=0)) + 1)
        points = candidates.points.take(order, axis=0).astype(np.float64, copy=False)
        labels = np.zeros(len(order), np.int64) if candidates.labels is None else candidates.labels[order]
        # Node g is the root of group g.
        nodes = np.zeros((len(sizes) + len(order) // 6 + 2, 4), np.int64)
        nodes[: len(sizes), kernels.STOP] = np.cumsum(sizes)
        nodes[: len(sizes), kernels.START] = np.cumsum(sizes) - sizes
        boxes = np.zeros((len(nodes), 2 * points.shape[1]))
        done, used = 0, len(sizes)
        while True:
            done, used = kernels.split_nodes.compiled(points, order, labels, nodes, boxes, done, used)
            if done == used:
                break
            nodes, boxes = np.vstack([nodes, nodes]), np.vstack([boxes, boxes])
        self._tree = points, order, labels, nodes, boxes, self._norm

    def within(
        self, rows: np.ndarray, outer: np.ndarray, inner: np.ndarray, limit: int, block: int
    ) -> Iterator[Proposals]:
        """The candidates within `outer` of these queries; those not within `inner` are doubtful."""
        if self._norm == 2:
            outer, inner = outer * np.abs(outer), inner * np.abs(inner)
        for start in range(0, len(rows), _QUERIES_A_ROUND):
            part = slice(start, start + _QUERIES_A_ROUND)
            some, reach, sure = rows[part], outer[part], inner[part]
            counts = self._search(some, reach, sure, limit, np.zeros(len(some), np.int64), NOTHING)
            for batch in batches(counts, block):
                yield self._list(some[batch], reach[batch], sure[batch], limit, counts[batch])

    def _list(
        self, rows: np.ndarray, outer: np.ndarray, inner: np.ndarray, limit: int, counts: np.ndarray
    ) -> Proposals:
        found = np.empty(counts.sum(), np.int64)
        some = np.flatnonzero(counts)
        self._search(rows[some], outer[some], inner[some], limit, (np.cumsum(counts) - counts)[some], found)
        paired = np.repeat(rows, counts)
        if counts.max() > kernels.LONGEST_SORTED:
            found = sorted_within_rows(paired, found)
        doubtful = np.flatnonzero((found.astype(np.uint8) & 1).view(bool))
        found >>= 1
        return Proposals(paired, found, doubtful, rows[counts == limit])

    def _search(
        self, rows: np.ndarray, outer: np.ndarray, inner: np.ndarray, limit: int, offsets: np.ndarray, found: np.ndarray
    ) -> np.ndarray:
        queries = self._queries
        points = queries.points.take(rows, axis=0).astype(np.float64, copy=False)
        order = _by_neighbourhood(points)
        counts = np.empty(len(rows), np.int64)
        search = kernels.search.compiled

        def task(start: int) -> None:
            self._run.check()
            part = order[start : start + _QUERIES_A_TASK]
            own = rows[part]
            labels = np.ones(len(part), np.int64) if queries.labels is None else queries.labels[own]
            counted = np.empty(len(part), np.int64)
            asked = points.take(part, axis=0), queries.groups[own], labels, outer[part], inner[part]
            search(*self._tree, *asked, limit, counted, offsets[part], found)
            counts[part] = counted

        self._run.map(task, range(0, len(rows), _QUERIES_A_TASK))
        return counts


def _by_neighbourhood(points: np.ndarray) -> np.ndarray:
    """An order in which consecutive queries visit the same nodes, and so find them in the cache."""
    cells = np.zeros(len(points), np.uint16)
    for axis in range(min(2, points.shape[1]) if len(points) else 0):
        values = points[:, axis]
        low, high = values.min(), values.max()
        cells = (cells << 8) | ((values - low) / max(high - low, 1e-300) * 255).astype(np.uint16)
    return np.argsort(cells, kind="stable")
