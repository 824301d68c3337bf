"""`connected`: the members of its range at each row of a frame, the links among them, and the pieces that they form."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from logicover.query import bindings
from logicover.query.aggregates import Doubts
from logicover.query.bindings import Found
from logicover.query.coerce import concatenated
from logicover.query.domain import find_sorted
from logicover.query.values import Frame, Undefined, Value, truth
from logicover.syntax import nodes as n
from logicover.syntax.shapes import conjuncts

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator


class Linked(NamedTuple):
    """A node is one member at one row."""

    rows: np.ndarray  # ascending
    members: Value
    links: csr_array  # one way or both
    undefined: Undefined  # of each row

    def firsts_of_pieces(self) -> np.ndarray:
        """The first node of each piece, in order."""
        from scipy.sparse.csgraph import connected_components

        return np.sort(np.unique(connected_components(self.links, directed=False)[1], return_index=True)[1])


def linked(
    ev: Evaluator, node: n.Connected, frame: Frame, search: Callable[..., Iterable[Found]] | None = None
) -> Linked:
    """Of a prepared node: its `where` says which of the first binder's range are members.

    `search` stands in for `bindings.search` on the links.
    """
    search = search or partial(bindings.search, ev)
    (a, b), doubts = node.binders, Doubts(frame.size)
    blocks = list(bindings.search(ev, frame, [a], conjuncts(node.where)))
    for block in blocks:
        doubts.add(block.owners, block.undefined)
    rows = np.concatenate([block.owners for block in blocks])
    members = concatenated(ev.store, [block.frame[a.name].full(block.frame.size) for block in blocks], node)
    distinct, ranks = np.unique(members.keys, return_inverse=True)
    order = np.argsort(keys := rows * len(distinct) + ranks)
    keys, ends = keys[order], [np.zeros((2, 0), np.int32)]
    for found in search(frame.take(rows).bind(a.name, members), [b], conjuncts(node.body)):
        doubts.add(rows[found.owners], found.undefined)
        rank = find_sorted(distinct, found.frame[b.name].full(found.frame.size).keys)
        place = find_sorted(keys, rows[found.owners] * len(distinct) + rank)
        known = (rank >= 0) & (place >= 0)
        ends.append(np.stack([found.owners[known], order[place[known]]]).astype(np.int32))
    tails, heads = np.hstack(ends)
    return Linked(rows, members, csr_array((np.ones(len(tails), bool), (tails, heads)), (len(rows),) * 2), doubts.codes)


def connected(ev: Evaluator, node: n.Connected, frame: Frame) -> Value:
    graph = linked(ev, node, frame)
    return truth(np.bincount(graph.rows[graph.firsts_of_pieces()], minlength=frame.size) <= 1, graph.undefined)
