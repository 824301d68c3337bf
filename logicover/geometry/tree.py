"""A k-d tree for each group of points: the index for few dimensions."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from logicover.geometry import tree_kernels as kernels
from logicover.geometry.proposals import Located, Proposals, batches, sorted_within_rows
from logicover.runtime.run import Run, Shared

_BLOCKS_A_ROUND = 12  # the more queries are searched together, the more of the tree they share
_QUERIES_SAMPLED = 512
_QUERIES_A_TASK = 1 << 13
_ENTRIES_A_TASK = 1 << 18
_TASKS_A_SHIPMENT = 8  # a task for a thread takes less time than a message to a cluster


def nanoseconds_to_search(queries: float, pairs: float, dimension: int) -> float:
    """A search visits about twice the nodes for each further dimension, until it visits them all."""
    return min(queries * 200 * 2.0 ** min(dimension, 60), pairs * (2 + dimension))


class _Tree(NamedTuple):
    """The first arguments of the search's kernel."""

    arrays: tuple[np.ndarray, ...]
    norm: int
    axes: Any


class TreeIndex:
    def __init__(self, queries: Located, candidates: Located, norm: float, run: Run, ordered: bool = True) -> None:
        self._queries, self._run, self._ordered = queries, run, ordered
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
        axes = (0,) * points.shape[1] if points.shape[1] in (2, 3) else np.zeros(points.shape[1])
        self._tree = _Tree((points, order, labels, nodes, boxes), self._norm, axes)
        self._shared, self._shape = Shared((self._tree,)), points.shape

    def within(
        self, rows: np.ndarray, outer: np.ndarray, inner: np.ndarray, limit: int, block: int
    ) -> Iterator[Proposals]:
        """The candidates within `outer` of these queries; those not within `inner` are doubtful."""
        if self._norm == 2:
            outer, inner = outer * np.abs(outer), inner * np.abs(inner)
        stride = 1 + len(rows) // _QUERIES_SAMPLED
        sampled = np.zeros(len(rows[::stride]), np.int64)
        _search(self._tree, self._asked(rows[::stride], outer[::stride], inner[::stride]), 0, limit, sampled, 0)
        expected = np.repeat(sampled + 1, stride)[: len(rows)]
        size, dimension = self._shape
        # A search that may be cut short mostly is, so it is not worth sending.
        seconds = 1e-9 * nanoseconds_to_search(len(rows), len(rows) * size, dimension) if limit >= size else 0
        shared = self._shared if seconds and self._run.slots_for(seconds) else None
        for part in batches(expected, _BLOCKS_A_ROUND * block):
            counts, entries = self._list(rows[part], outer[part], inner[part], limit, expected[part].mean(), shared)
            ends = np.cumsum(counts)
            for batch in batches(counts, block // 4):
                some = entries[ends[batch.start] - counts[batch.start] : ends[batch.stop - 1]]
                yield _proposals(rows[part][batch], counts[batch], some, limit, self._ordered)

    def _list(
        self, rows: np.ndarray, outer: np.ndarray, inner: np.ndarray, limit: int, expected: float, shared: Shared | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each query's number of entries, and the entries in the order of the queries."""
        order = _by_neighbourhood(self._queries.points.take(rows, axis=0))
        step = int(min(_QUERIES_A_TASK, 1 + _ENTRIES_A_TASK // expected))
        if shared:
            step = min(step * _TASKS_A_SHIPMENT, 1 + len(rows) // (2 * self._run.slots_for(np.inf) or 1))
        parts = [order[start : start + step] for start in range(0, len(rows), step)]
        search = partial(_listed, self._tree, limit, expected, self._run)

        def asked(part: np.ndarray) -> tuple[np.ndarray, ...]:
            return self._asked(rows[part], outer[part], inner[part])

        found = (
            self._run.map(search, map(asked, parts), shared)
            if shared
            else self._run.map(lambda part: search(asked(part)), parts)
        )
        counts = np.empty(len(rows), np.int64)
        counts[order] = np.concatenate([counted for counted, _ in found])
        listed = [(part, some) for part, (_, some) in zip(parts, found, strict=True)]
        offsets, entries = np.cumsum(counts) - counts, np.empty(counts.sum(), np.uint32)
        scatter = kernels.scatter.compiled
        self._run.map(lambda task: scatter(task[1], counts[task[0]], offsets[task[0]], entries), listed)
        return counts, entries

    def _asked(self, rows: np.ndarray, outer: np.ndarray, inner: np.ndarray) -> tuple[np.ndarray, ...]:
        queries = self._queries
        points = queries.points.take(rows, axis=0).astype(np.float64, copy=False)
        labels = np.ones(len(rows), np.int64) if queries.labels is None else queries.labels[rows]
        return points, queries.groups[rows], labels, outer.copy(), inner.copy()


def _listed(
    tree: _Tree, limit: int, expected: float, run: Run, asked: tuple[np.ndarray, ...]
) -> tuple[np.ndarray, np.ndarray]:
    run.check()
    counts = np.empty(len(asked[0]), np.int64)
    done, room, lists = 0, int(1.3 * expected * len(counts)) + 4 * kernels.LEAF_SIZE, []
    while done < len(counts):
        stop, found = _search(tree, asked, done, limit, counts, room)
        lists.append(found[: counts[done:stop].sum()])
        done, room = stop, 2 * room
    return counts, np.concatenate(lists)


def _search(
    tree: _Tree, asked: tuple[np.ndarray, ...], first: int, limit: int, counts: np.ndarray, room: int
) -> tuple[int, np.ndarray]:
    found = np.empty(room, np.uint32)
    return kernels.search.compiled(*tree, asked, first, limit, counts, found), found


def _proposals(rows: np.ndarray, counts: np.ndarray, entries: np.ndarray, limit: int, ordered: bool) -> Proposals:
    paired = np.repeat(rows, counts)
    if ordered and counts.max() > kernels.LONGEST_SORTED:
        entries = sorted_within_rows(paired, entries)
    doubtful = np.flatnonzero((entries.astype(np.uint8) & 1).view(bool))
    return Proposals(paired, np.right_shift(entries, 1, dtype=np.intp), doubtful, rows[counts == limit])


def _by_neighbourhood(points: np.ndarray) -> np.ndarray:
    """An order in which consecutive queries visit the same nodes, and so find them in the cache."""
    cells = np.zeros(len(points), np.uint16)
    for axis in range(min(2, points.shape[1]) if len(points) else 0):
        values = points[:, axis].astype(np.float64)
        low, high = values.min(), values.max()
        cells = (cells << 8) | ((values - low) / max(high - low, 1e-300) * 255).astype(np.uint16)
    return np.argsort(cells, kind="stable")
