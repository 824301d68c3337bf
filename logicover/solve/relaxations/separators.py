"""Cuts for `connected`: if there are members on both sides of a separator, it holds one too."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from logicover.model.affine import Affine
from logicover.model.canonical import greatest
from logicover.model.model import Model
from logicover.tolerance import TOLERANCE

_MOST_RINGS = 12
_LEAST_VIOLATION = 0.02
_ENTRIES_A_LINK = 4  # that the sides of all the cuts of one call may have


class Separators:
    """A side needs no term of its own if some row cannot be met without a member there, or in the separator."""

    def __init__(self, model: Model) -> None:
        self._graph = graph = model.connectivity
        members, size = graph.members, model.domain.size
        self._links, self._degrees = graph.links.astype(np.float64), np.diff(graph.links.indptr)
        # Of the nodes of a group that share a value, just one stands for it.
        firsts = np.unique(graph.groups[members.rows] * size + graph.values, return_index=True)[1]
        own = np.isin(np.arange(graph.size), members.rows[firsts])
        rows, sure = model.rows(), np.flatnonzero(members.lengths == 0)
        losses = (members.where(own).placed(own).over(size) @ rows.over(size).T).maximum(0).tocoo()
        ends = np.append(losses.row, sure), np.append(losses.col, rows.size + np.arange(len(sure)))
        self._losses = csr_array(
            (np.append(losses.data, np.ones(len(sure))), ends), (graph.size, rows.size + len(sure))
        )
        rounding = TOLERANCE * self._losses.sum(axis=0)
        self._room = np.append(greatest(rows, model.domain), np.zeros(len(sure))) + rounding
        self._totals = _marks(graph.groups, np.arange(graph.size), (graph.groups[-1] + 1, graph.size)) @ self._losses

    def violated(self, values: np.ndarray, levels: tuple[float, ...] = (0.5,)) -> Affine:
        """Rows on the model's values. Separators are rings around the pieces of the nodes above each level."""
        weights = self._graph.members.at(values)
        cuts = Affine.stacked([self._around(weights, weights > level) for level in levels])
        cuts = cuts.where(cuts.at(values) < -_LEAST_VIOLATION)
        return cuts.take(cuts.distinct()[0]) if cuts.size else cuts

    def _around(self, weights: np.ndarray, inside: np.ndarray) -> Affine:
        from scipy.sparse.csgraph import dijkstra

        graph, pieces = self._graph, self._graph.pieces(inside)
        by_weight = np.flatnonzero(inside)[np.argsort(-weights[inside], kind="stable")]
        heaviest = by_weight[np.unique(pieces[by_weight], return_index=True)[1]]
        heaviest = heaviest[np.bincount(graph.groups[heaviest])[graph.groups[heaviest]] > 1]
        if not (count := len(heaviest)):
            return Affine.fixed(np.zeros(0))
        groups, number = graph.groups[heaviest], np.full(graph.size + 1, -1)
        number[pieces[heaviest]] = np.arange(count)
        last = np.append(groups[1:] != groups[:-1], True)
        others = heaviest[np.where(last, np.searchsorted(groups, groups), np.arange(count) + 1)]
        sources = np.flatnonzero(number[pieces] >= 0)
        hops, _, nearest = dijkstra(
            self._links, indices=sources, return_predecessors=True, min_only=True, limit=_MOST_RINGS
        )
        cuts, entries = [], 0
        for ring in range(1, int(hops[hops < np.inf].max()) + 2):
            nodes = np.flatnonzero(hops < ring)
            cuts.append(
                self._cuts(_marks(number[pieces[nearest[nodes]]], nodes, (count, graph.size)), inside, heaviest, others)
            )
            if (entries := entries + self._degrees[nodes].sum()) > _ENTRIES_A_LINK * self._links.nnz + 100_000:
                break
        return Affine.stacked(cuts)

    def _cuts(self, sides: csr_array, inside: np.ndarray, near: np.ndarray, far: np.ndarray) -> Affine:
        """For each side, with a node in it and one that is not."""
        closed = ((sides @ self._links + sides) > 0).astype(np.float64)
        ring, neighbours = (closed - sides).tocoo(), closed @ self._links
        # A node of the ring that leads nowhere else belongs to the side.
        needed = np.zeros(0, bool)
        if ring.nnz:
            needed = (neighbours[ring.row, ring.col] < self._degrees[ring.col]) | inside[ring.col]
        separators, members = _marks(ring.row[needed], ring.col[needed], sides.shape), self._graph.members
        has_near, has_far = (
            self._breaks(closed @ self._losses),
            self._breaks(self._totals[self._graph.groups[near]] - (closed - separators) @ self._losses),
        )
        cuts = Affine.of_matrix(separators, 1.0 - has_near - has_far).substituted(members)
        return cuts + members.take(near).scaled(has_near - 1.0) + members.take(far).scaled(has_far - 1.0)

    def _breaks(self, losses: csr_array) -> np.ndarray:
        """Whether some row cannot spare what it would lose."""
        entries = losses.tocoo()
        return np.bincount(entries.row, entries.data > self._room[entries.col], losses.shape[0]) > 0


def _marks(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, columns)), shape)
