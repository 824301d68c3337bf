"""`path`: a table as a network, and the lengths between its nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from logicover.data.instance import Table
from logicover.errors import DataError
from logicover.geometry.roads import Roads
from logicover.query.coerce import positions_in
from logicover.query.store import Store, placed_at, tidy
from logicover.query.values import Frame, Kind, Value, either, gather, is_undefined, number
from logicover.syntax import nodes as n

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator


def roads_of(store: Store, node: n.Path) -> Roads:
    with placed_at(node.span):
        table = store.instance.tables[node.name]
        return store.about("roads", table, lambda: Roads(_arcs(store, table), store.tuning.block // 2))


def _arcs(store: Store, table: Table) -> csr_array:
    size, lengths = table.sets[0].size, table.values.numbers
    for row in np.flatnonzero(lengths < 0)[:1]:
        place = table.values.place(int(row))
        raise DataError(f"`{table.name}` has the negative length {tidy(lengths[row].item())} in {place}")
    rows = np.flatnonzero(np.isfinite(lengths))
    tails, heads = np.divmod(rows if table.keys is None else table.keys[rows], max(size, 1))
    if table.keys is None and (lengths[rows][tails != heads] == 0).any():
        store.instance.warn(
            f"`path` takes each 0 in `{table.name}` for an edge of no length; if it means no edge, leave it blank"
        )
    starts = np.append(0, np.cumsum(np.bincount(tails, minlength=size)))
    return csr_array((lengths[rows] + 0.0, heads.astype(np.int32), starts.astype(np.int32)), (size, size))


def as_node(store: Store, path: n.Path, end: n.Node, value: Value) -> Value:
    """In the network's own numbers."""
    element = positions_in(store, value, store.instance.tables[path.name].sets[0], end)
    return Value(Kind.ANY, gather(roads_of(store, path).number, element.data), element.undefined)


def path(ev: Evaluator, node: n.Path, frame: Frame) -> Value:
    roads = roads_of(ev.store, node)
    start, end = (as_node(ev.store, node, part, ev.value(part, frame)).full(frame.size) for part in node.children)
    if (undefined := either(start.undefined, end.undefined)) is None:
        return number(roads.between(start.data, end.data, ev.run))
    lengths, known = np.zeros(frame.size), ~is_undefined(undefined)
    lengths[known] = roads.between(start.data[known], end.data[known], ev.run)
    return number(lengths, undefined)
