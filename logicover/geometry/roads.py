"""Shortest paths in a network. A path's length is summed from its start, whichever way it was searched for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from logicover.geometry import dijkstra
from logicover.geometry.dijkstra import MARGIN, Arcs, Scratch
from logicover.runtime.run import Run
from logicover.tolerance import LARGEST_EXACT, is_whole

_TASKS_A_THREAD = 8
_NODES_A_TASK = 2e7  # the most that its searches might settle before the run is checked
_FIRST_SOURCES = 8
_FOUND_AT_ONCE = 1 << 18
_NOTHING_AHEAD = np.zeros(0)


class Found(NamedTuple):
    """The nodes around each of some sources, nearest first."""

    counts: np.ndarray
    nodes: np.ndarray
    lengths: np.ndarray


class Roads:
    def __init__(self, matrix: csr_array, most_tabled: int) -> None:
        """Every stored entry is an arc. All lengths are kept in a table if there are at most `most_tabled` pairs."""
        self.size = int(matrix.shape[0])
        self.is_tabled = self.size**2 <= most_tabled
        self.order = np.arange(self.size) if self.is_tabled else _local_order(matrix)  # the element of each node
        self.number = np.argsort(self.order)  # the reverse
        rows = matrix[self.order]
        self.matrix = csr_array((rows.data, self.number[rows.indices].astype(np.int32), rows.indptr), rows.shape)
        self.longest = min(float(matrix.data.sum()) * (1 + MARGIN), 1e300)  # of the finite paths, at most
        self.is_exact = self.longest < LARGEST_EXACT and bool(is_whole(matrix.data).all())  # summed from either end
        self._latest: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None

    @cached_property
    def _forward(self) -> Arcs:
        return _arcs(self.matrix)

    @cached_property
    def _backward(self) -> Arcs:
        return _arcs(self.matrix.T.tocsr())

    def _way(self, forward: bool) -> Arcs:
        return self._forward if forward else self._backward

    @cached_property
    def _table(self) -> np.ndarray:
        from scipy.sparse import csgraph

        return np.asarray(csgraph.dijkstra(self.matrix))

    @cached_property
    def _parts(self) -> np.ndarray:
        from scipy.sparse import csgraph

        return np.asarray(csgraph.connected_components(self.matrix, connection="strong")[1])

    def farthest(self, starts: np.ndarray, ends: np.ndarray) -> float:
        """At least the length from any of the starts to any of the ends, which is ∞ if some may have no path."""
        if self.is_tabled:
            return float(self._table[np.ix_(np.unique(starts), np.unique(ends))].max())
        if np.ptp(self._parts[np.append(starts, ends)]):
            return np.inf
        hub, zero = starts[:1], np.zeros(1)
        there, on = (self._spread(forward, hub, zero, np.inf) for forward in (False, True))
        return float(there[starts].max() + on[ends].max()) * (1 + MARGIN * (not self.is_exact))

    def remember(self, starts: np.ndarray, ends: np.ndarray, lengths: np.ndarray) -> None:
        """Exact lengths that a join has just found, and that its caller is likely to ask for."""
        self._latest = starts, ends, lengths

    def between(self, starts: np.ndarray, ends: np.ndarray, run: Run) -> np.ndarray:
        """The length for each pair."""
        if not len(starts):
            return np.zeros(0)
        if self.is_tabled:
            return self._table[starts, ends]
        lengths = self._recalled(starts, ends)
        if len(new := np.flatnonzero(np.isnan(lengths))):
            starts, ends = starts[new], ends[new]
            forward = _distinct(starts) <= _distinct(ends) * (1 if self.is_exact else 4)
            lengths[new] = self._searched(*((starts, ends) if forward else (ends, starts)), forward, run)
        return lengths

    def _recalled(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """NaN where it is not known."""
        if (latest := self._latest) is None or not len(latest[0]):
            return np.full(len(starts), np.nan)
        if np.array_equal(latest[0], starts) and np.array_equal(latest[1], ends):
            return latest[2].copy()
        known, asked = latest[0].astype(np.int64) * self.size + latest[1], starts * self.size + ends
        order = np.argsort(known)
        found = order[np.minimum(np.searchsorted(known, asked, sorter=order), len(order) - 1)]
        return np.where(known[found] == asked, latest[2][found], np.nan)

    def _searched(self, origins: np.ndarray, targets: np.ndarray, forward: bool, run: Run) -> np.ndarray:
        order = np.argsort(origins, kind="stable")
        sources, firsts = np.unique(origins[order], return_index=True)
        sources, targets = sources.astype(np.uint32), targets[order].astype(np.uint32)
        bounds, found = np.append(firsts, len(order)), np.empty(len(order))
        arcs = self._way(forward)
        back = _arcs(csr_array((0, 0))) if forward or self.is_exact else self._forward

        def search(task: slice) -> None:
            scratches, wanted = (Scratch.of(arcs), Scratch.of(back)), np.zeros(self.size, bool)
            for part in self._in_steps(task, run):
                runs = bounds[part.start : part.stop + 1]
                dijkstra.to_targets.compiled(arcs, back, scratches, sources[part], runs, targets, wanted, found)

        run.map(search, _tasks(len(sources), run))
        lengths = np.empty(len(order))
        lengths[order] = found
        return lengths

    def _in_steps(self, task: slice, run: Run) -> Iterator[slice]:
        step = max(_FIRST_SOURCES, int(_NODES_A_TASK / self.size))
        for start in range(task.start, task.stop, step):
            run.check()
            yield slice(start, min(start + step, task.stop))

    def _spread(self, forward: bool, sources: np.ndarray, offsets: np.ndarray, radius: float) -> np.ndarray:
        scratch = Scratch.of(arcs := self._way(forward))
        nodes, unwanted = sources.astype(np.uint32), np.zeros(self.size, bool)
        dijkstra.spread_from.compiled(arcs, scratch, nodes, offsets, radius, unwanted)
        return scratch.distance

    def around(
        self, sources: np.ndarray, radii: np.ndarray, targets: np.ndarray, forward: bool, most: int, run: Run
    ) -> Found:
        """The targets within each source's own radius. A search may stop after the `most` nearest."""
        return self._balls(sources, radii, _NOTHING_AHEAD, targets, forward, most, run)

    def reaching(self, sources: np.ndarray, targets: np.ndarray, radii: np.ndarray, forward: bool, run: Run) -> Found:
        """For each source, the targets that have it within their own radii, and perhaps others.

        One search from all the targets first tells how far from a source each node can be, and still lead to one.
        """
        ahead, most = _NOTHING_AHEAD, float(radii.max())
        if radii.min() < most:
            margin = MARGIN * most
            ahead, most = self._spread(not forward, targets, most - radii, most + margin), most + margin
        return self._balls(sources, np.full(len(sources), most), ahead, targets, forward, -1, run)

    def _balls(
        self,
        sources: np.ndarray,
        radii: np.ndarray,
        ahead: np.ndarray,
        targets: np.ndarray,
        forward: bool,
        most: int,
        run: Run,
    ) -> Found:
        arcs, sources, wanted = self._way(forward), sources.astype(np.uint32), np.zeros(self.size, bool)
        wanted[targets], room = True, _FOUND_AT_ONCE + len(targets)

        def search(task: slice) -> list[Found]:
            scratch, parts = Scratch.of(arcs), []
            lists = np.empty(task.stop - task.start, np.int64), np.empty(room, np.uint32), np.empty(room)
            for step in self._in_steps(task, run):
                while step.start < step.stop:
                    done = dijkstra.balls.compiled(
                        arcs, scratch, sources[step], radii[step], ahead, wanted, most, lists
                    )
                    ends, nodes, lengths = lists[0][:done], *(part[: lists[0][done - 1]].copy() for part in lists[1:])
                    parts.append(Found(np.diff(ends, prepend=0), nodes, lengths))
                    step = slice(step.start + done, step.stop)
            return parts

        parts = [part for some in run.map(search, _tasks(len(sources), run)) for part in some]
        return Found(*map(np.concatenate, zip(*parts, strict=True)))


def _local_order(matrix: csr_array) -> np.ndarray:
    """Neighbours lie together in memory, which makes a search of a large network several times faster."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    pattern = csr_array((np.ones(matrix.nnz, bool), matrix.indices, matrix.indptr), matrix.shape)
    return np.asarray(reverse_cuthill_mckee(pattern))


def _arcs(matrix: csr_array) -> Arcs:
    return Arcs(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), np.array(matrix.data, np.float64))


def _distinct(nodes: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(nodes)))


def _tasks(count: int, run: Run) -> list[slice]:
    step = max(_FIRST_SOURCES, -(-count // (_TASKS_A_THREAD * run.threads)))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
