"""Cuts for `connected`: if there are members on both sides of a separator, it holds one too."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from logicover.model.affine import Affine
from logicover.model.canonical import greatest
from logicover.model.model import Model
from logicover.tolerance import TOLERANCE

_LEVELS = (0.01, 0.25, 0.6)  # above which the nodes of a fractional choice are taken for members
_MOST_RINGS = 12
_MOST_FLOWS, _FLOW_LINKS = 16, 100_000  # in one call, and their links in all
_UNITS = 1_000_000  # of capacity, for a weight of 1
_SHUFFLE = 0.3
_LEAST_VIOLATION = 0.02
_ENTRIES_A_LINK = 4  # that the rings of one level may hold


class _Sides(NamedTuple):
    """Sets of nodes, each with a node in it and one that is not."""

    owners: np.ndarray
    nodes: np.ndarray
    near: np.ndarray
    far: np.ndarray


class Separators:
    """A side needs no term of its own if some row cannot be met without a member there, or in the separator."""

    def __init__(self, model: Model) -> None:
        self._graph = graph = model.connectivity
        self._random = np.random.default_rng(0)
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

    def violated(self, values: np.ndarray) -> Affine:
        """Rows on the model's values, from minimum cuts and from rings around the pieces above each level."""
        weights = self._graph.members.at(values)
        insides = {inside.tobytes(): inside for inside in (weights > level for level in _LEVELS)}
        rings = (ring for inside in insides.values() for ring in self._around(weights, inside))
        if not (sides := [*self._lightest(weights), *rings]):
            return Affine.fixed(np.zeros(0))
        firsts = np.cumsum([0, *(len(each.near) for each in sides)])
        owners = np.concatenate([first + each.owners for first, each in zip(firsts, sides, strict=False)])
        nodes, near, far = (np.concatenate([each[part] for each in sides]) for part in (1, 2, 3))
        cuts = self._cuts(_marks(owners, nodes, (len(near), self._graph.size)), near, far)
        cuts = cuts.where(cuts.at(values) < -_LEAST_VIOLATION)
        return cuts.take(cuts.distinct()[0]) if cuts.size else cuts

    def _lightest(self, weights: np.ndarray) -> Iterator[_Sides]:
        """Of the lightest separators between some heavy nodes and the heaviest of their groups, nearest to either."""
        from scipy.sparse.csgraph import breadth_first_order, maximum_flow

        graph, size, links = self._graph, self._graph.size, self._links.tocoo()
        if links.nnz > _FLOW_LINKS:
            return
        order = np.argsort(-weights - _SHUFFLE * self._random.random(size) - (graph.members.lengths == 0))
        roots = order[np.unique(graph.groups[order], return_index=True)[1]][graph.groups]
        targets = order[(weights > _LEVELS[0])[order] & (roots != np.arange(size))[order]]
        # Flow enters a node at its number, and leaves it `size` further on. A little more for each keeps cuts short.
        ends = np.append(np.arange(size), links.row + size), np.append(np.arange(size) + size, links.col)
        capacities = np.append(1 + _UNITS * np.clip(weights, 0, 1), np.full(links.nnz, 2 * _UNITS))
        network = csr_array((capacities.astype(np.int32), ends), (2 * size, 2 * size))
        for target in targets[: min(_MOST_FLOWS, _FLOW_LINKS // (links.nnz + 1))]:
            source, pair = roots[target] + size, np.array([roots[target], target])
            if (flow := maximum_flow(network, source, target)).flow_value < _UNITS:
                residual = ((network - flow.flow) > 0).astype(np.float64)
                ahead = breadth_first_order(residual, source, return_predecessors=False)
                behind = breadth_first_order(residual.T, target, return_predecessors=False)
                both = ahead[ahead >= size] - size, behind[behind < size]
                yield _Sides(np.repeat([0, 1], list(map(len, both))), np.concatenate(both), pair, pair[::-1])

    def _around(self, weights: np.ndarray, inside: np.ndarray) -> Iterator[_Sides]:
        """Each piece with the nodes that are nearest to it, up to 0 hops away, up to 1, and so on."""
        from scipy.sparse.csgraph import dijkstra

        graph, pieces = self._graph, self._graph.pieces(inside)
        by_weight = np.flatnonzero(inside)[np.argsort(-weights[inside], kind="stable")]
        heaviest = by_weight[np.unique(pieces[by_weight], return_index=True)[1]]
        heaviest = heaviest[np.bincount(graph.groups[heaviest])[graph.groups[heaviest]] > 1]
        if not (count := len(heaviest)):
            return
        groups, number = graph.groups[heaviest], np.full(graph.size + 1, -1)
        number[pieces[heaviest]] = np.arange(count)
        last = np.append(groups[1:] != groups[:-1], True)
        others = heaviest[np.where(last, np.searchsorted(groups, groups), np.arange(count) + 1)]
        sources, entries = np.flatnonzero(number[pieces] >= 0), 0
        hops, _, nearest = dijkstra(self._links, True, sources, True, limit=_MOST_RINGS, min_only=True)
        for ring in range(int(hops[hops < np.inf].max()) + 1):
            nodes = np.flatnonzero(hops <= ring)
            yield _Sides(number[pieces[nearest[nodes]]], nodes, heaviest, others)
            if (entries := entries + self._degrees[nodes].sum()) > _ENTRIES_A_LINK * self._links.nnz:
                return

    def _cuts(self, sides: csr_array, near: np.ndarray, far: np.ndarray) -> Affine:
        closed = ((sides @ self._links + sides) > 0).astype(np.float64)
        ring, neighbours, members = (closed - sides).tocoo(), closed @ self._links, self._graph.members
        # A node of the ring that leads nowhere else belongs to the side.
        needed = ring.col == far[ring.row]
        if ring.nnz:
            needed |= neighbours[ring.row, ring.col] < self._degrees[ring.col]
        separators = _marks(ring.row[needed], ring.col[needed], sides.shape)
        has_near = self._breaks(closed @ self._losses) > 0
        # The rest breaks each row that its whole group does, unless the side makes the difference.
        spared, groups = ((closed - separators) @ self._losses).tocoo(), self._graph.groups[near]
        totals = self._totals[groups[spared.row], spared.col] if spared.nnz else spared.data
        saved = (totals > self._room[spared.col]) & (totals - spared.data <= self._room[spared.col])
        has_far = self._breaks(self._totals)[groups] > np.bincount(spared.row, saved, len(near))
        cuts = Affine.of_matrix(separators, 1.0 - has_near - has_far).substituted(members)
        return cuts + members.take(near).scaled(has_near - 1.0) + members.take(far).scaled(has_far - 1.0)

    def _breaks(self, losses: csr_array) -> np.ndarray:
        """How many rows cannot spare what they would lose."""
        entries = losses.tocoo()
        return np.bincount(entries.row, entries.data > self._room[entries.col], losses.shape[0])


def _marks(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, columns)), shape)
