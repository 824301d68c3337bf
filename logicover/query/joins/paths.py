"""The join on a bounded `path`: searches that are cut off at the radius, from the side with fewer nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from logicover.geometry.dijkstra import MARGIN
from logicover.geometry.proposals import NOTHING, Proposals, batches, spread
from logicover.geometry.roads import Found
from logicover.query.joins.intervals import can_hold_at
from logicover.query.joins.pairs import NO_LIMIT, Option, Proposer
from logicover.query.joins.radius import radii
from logicover.query.joins.sides import Side, Sides
from logicover.query.paths import as_node, roads_of
from logicover.syntax import nodes as n

_SAMPLED_ROWS = 8
_HELD_BLOCKS = 12  # of pairs, which searches from the candidates must hold until the last has ended
_LOADING_THE_KERNELS = 3e8
_NANOSECONDS_A_NODE = 100


def path_joins(sides: Sides, parts: Sequence[n.Node]) -> Iterator[Option]:
    for part in parts:
        for node in sides.linking_parts(part):
            if isinstance(node, n.Path) and sides.opposed(node.start, node.end):
                join = _PathJoin(sides, part, node)
                if not join.needs_all.all():
                    yield Option("shortest paths", join.cost(), join.proposer, (part,))


def ends_of(sides: Sides, node: n.Path) -> list[np.ndarray]:
    """The start and the end, each at the rows or at the candidates."""
    store = sides.ev.store
    return [as_node(store, node, e, sides.value(e)).full(sides.frame_of(e).size).data for e in node.children]


class _PathJoin:
    def __init__(self, sides: Sides, part: n.Node, node: n.Path) -> None:
        self._sides, self._roads, self._run = sides, roads_of(sides.ev.store, node), sides.ev.run
        self._forward = sides.side(node.start) is Side.ROW  # whether a search from a row follows the arcs
        self._rows, self._columns = ends_of(sides, node)[:: 1 if self._forward else -1]
        self._sites, self._site_of = np.unique(self._columns, return_inverse=True)
        size, (outer, inner) = sides.rows.size, radii(sides, part, node, farthest=np.inf)
        self.needs_all = can_hold_at(sides, part, node, np.inf)
        self._outer = np.broadcast_to(np.clip(outer, 0, self._roads.longest) * (1 + MARGIN), size)
        self._inner = np.broadcast_to(inner * (1 - MARGIN), size)

    def _pairs_a_row(self, rows: np.ndarray) -> float:
        sample = rows[:: max(1, len(rows) // _SAMPLED_ROWS)]
        found = self._roads.around(self._rows[sample], self._outer[sample], self._sites, self._forward, -1, self._run)
        return (1 + float(found.counts.mean())) * len(self._columns) / len(self._sites)

    def cost(self) -> float:
        """Without a table, testing a pair would take a search of its own."""
        sides = self._sides
        searching = min(sides.row_count, len(self._sites)) * self._roads.size * _NANOSECONDS_A_NODE / 10
        return _LOADING_THE_KERNELS + searching if self._roads.is_tabled else 0.0

    def proposer(self) -> Proposer:
        return self._propose

    def _propose(self, rows: np.ndarray, limit: int) -> Iterator[Proposals]:
        if not len(rows):
            return
        block, width = self._sides.ev.store.tuning.block, len(self._columns)
        each = self._pairs_a_row(rows) + width * self.needs_all[rows].mean()
        held = min(len(rows), max(1, int(_HELD_BLOCKS * block / each)))
        from_sites = min(each, limit) * held > each * len(self._sites)
        step = held if from_sites else max(1, int(block / min(each, limit)))
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            nodes, node_of = np.unique(self._rows[some], return_inverse=True)
            reach = np.zeros(len(nodes))
            np.maximum.at(reach, node_of, self._outer[some])
            if from_sites:
                found = self._roads.reaching(self._sites, nodes, reach, not self._forward, self._run)
                lengths, cut = _by_candidate(_matrix(found, nodes)[self._site_of]), NOTHING
            else:
                most = limit if limit < NO_LIMIT else -1
                found = self._roads.around(nodes, reach, self._sites, self._forward, most, self._run)
                lengths = _by_candidate(_matrix(found, self._sites).T.tocsr()[self._site_of])
                cut = some[(found.counts >= limit)[node_of]]
            yield from self._blocks(some, node_of, lengths, cut, self._forward != from_sites or self._roads.is_exact)

    def _blocks(
        self, rows: np.ndarray, node_of: np.ndarray, lengths: csr_array, cut: np.ndarray, is_exact: bool
    ) -> Iterator[Proposals]:
        """`lengths` has a row for each node. A row that may pair with what it cannot reach gets every candidate."""
        width, needs_all = len(self._columns), self.needs_all[rows]
        counts = np.where(needs_all, width, np.diff(lengths.indptr)[node_of])
        starts = np.where(needs_all, lengths.nnz, lengths.indptr[node_of])
        listed, found = lengths.indices, lengths.data
        if needs_all.any():
            listed, found = np.append(listed, np.arange(width)), np.append(found, np.full(width, np.nan))
        for part in batches(counts, self._sides.ev.store.tuning.block):
            entries = spread(starts[part], counts[part])
            paired, columns, length = np.repeat(rows[part], counts[part]), listed[entries], found[entries]
            if (beyond := length > self._outer[paired]).any():
                paired, columns, length = paired[~beyond], columns[~beyond], length[~beyond]
            if is_exact:
                tails, heads = (self._rows[paired], self._columns[columns])[:: 1 if self._forward else -1]
                self._roads.remember(tails, heads, length)
            doubtful = np.flatnonzero(~(length < self._inner[paired]))
            yield Proposals(paired, columns.astype(np.intp), doubtful, cut)
            cut = NOTHING


def _matrix(found: Found, targets: np.ndarray) -> csr_array:
    """A row for each source, and a column for each of the sorted targets."""
    number = np.zeros(targets[-1] + 1, np.int32)
    number[targets] = np.arange(len(targets))
    parts = found.lengths, number[found.nodes], np.append(0, np.cumsum(found.counts)).astype(np.int32)
    return csr_array(parts, (len(found.counts), len(targets)))


def _by_candidate(lengths: csr_array) -> csr_array:
    """The transpose, which lists each node's candidates in order."""
    return csr_array(lengths.T.tocsr())
