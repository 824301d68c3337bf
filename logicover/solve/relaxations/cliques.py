"""Conflicts as cliques: of decisions that all conflict, at most one is chosen. Only the violated ones are listed."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from logicover.runtime.arrays import Float64s, Int32s, Int64s
from logicover.runtime.jit import lean


class Cliques:
    def __init__(self, pairs: np.ndarray, count: int) -> None:
        one_way = csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), (count, count))
        self._graph = one_way + one_way.T

    def violated(self, weights: np.ndarray, work: int) -> csr_array:
        """A row for each of some maximal cliques whose weights sum to more than 1."""
        graph, count = self._graph, len(weights)
        seeds = np.flatnonzero((weights > 1e-3) & (np.diff(graph.indptr) > 0))
        seeds = seeds[np.argsort(-weights[seeds], kind="stable")]
        starts, members = np.zeros(len(seeds) + 1, np.int32), np.zeros(9 * count, np.int32)
        lists = graph.indptr.astype(np.int64), graph.indices.astype(np.int32, copy=False)
        scratch = np.zeros(count, np.int32), np.zeros(count, np.int64), np.zeros(count, np.int32)
        found = _separate.compiled(*lists, weights, seeds, starts, members, *scratch, work)
        return csr_array((np.ones(starts[found]), members[: starts[found]], starts[: found + 1]), (found, count))


@lean
def _separate(
    start: Int64s,
    items: Int32s,
    weights: Float64s,
    seeds: Int64s,
    starts: Int32s,
    members: Int32s,
    rivals: Int32s,
    marks: Int64s,
    uses: Int32s,
    work: int,
) -> int:
    """Grow a clique from each seed that is in none yet, always by the heaviest decision that conflicts with all."""
    found = stamp = 0
    for seed in seeds:
        size, left, newest, total = starts[found], 0, seed, 0.0
        if uses[seed] or work < 0 or size + len(weights) > len(members):
            continue
        for entry in range(start[seed], start[seed + 1]):
            rivals[left] = items[entry]
            left += 1
        while newest >= 0 and (total + weights[newest] > 1.02 or weights[newest] > 0):
            members[size], total, stamp = newest, total + weights[newest], stamp + 1
            size += 1
            for entry in range(start[newest], start[newest + 1]):
                marks[items[entry]] = stamp
            work -= start[newest + 1] - start[newest] + left
            newest, kept = -1, 0
            for rival in rivals[:left]:
                if marks[rival] == stamp:
                    rivals[kept], newest = rival, rival if newest < 0 or weights[rival] > weights[newest] else newest
                    kept += 1
            left = kept
        if total > 1.02:
            for member in members[starts[found] : size]:
                uses[member] += 1
            found += 1
            starts[found] = size
    return found
