"""Joins on the stored entries of a sparse table or of a family, when its absent entries fail the test."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from logicover.data.instance import GRAPH
from logicover.geometry.proposals import spread
from logicover.query import sets
from logicover.query.coerce import positions_in
from logicover.query.joins.intervals import can_hold_at
from logicover.query.joins.pairs import Option, Proposer
from logicover.query.joins.runs import runs
from logicover.query.joins.sides import Side, Sides
from logicover.query.prepare import AsFormula
from logicover.syntax import nodes as n


class _Axis(NamedTuple):
    side: Side
    size: int
    positions: np.ndarray  # of each row or candidate along the axis; −1 for none


class _Sparse(NamedTuple):
    ranks: tuple[np.ndarray, ...]  # of the stored entries, along each axis
    axes: list[_Axis]
    absent: float


def relation_joins(sides: Sides, parts: Sequence[n.Node], pair_cost: float) -> Iterator[Option]:
    for part in parts:
        for node in sides.linking_parts(part):
            if sparse := _as_sparse(sides, node):
                yield from _option(sides, part, node, sparse, pair_cost)
                break


def _as_sparse(sides: Sides, node: n.Node) -> _Sparse | None:
    store = sides.ev.store
    match node:
        case AsFormula(n.Lookup() as lookup) | (n.Lookup() as lookup):
            table = store.instance.tables[lookup.name]
            if table.keys is None or isinstance(table.default, str):
                return None
            axes = [
                _Axis(sides.side(index), elements.size, positions_in(store, sides.value(index), elements, index).data)
                for index, elements in zip(lookup.indices, table.sets, strict=True)
            ]
            is_edge = isinstance(node, AsFormula) and table.reading.layout == GRAPH
            shape = [max(1, axis.size) for axis in axes]
            ranks: Any = store.about("ranks", table, partial(np.unravel_index, table.keys, shape))
            return _Sparse(ranks, axes, 0.0 if is_edge else float(table.default or 0))
        case n.Member(item, n.Chosen(name, index) as chosen) if index is not None:
            family = sides.ev.selection[name]
            owners, _ = sets.owners_of(sides.ev, chosen, sides.frame_of(index))
            assert family.owners and owners is not None
            members = _Axis(sides.side(item), family.hull.size, family.hull.locate(store, sides.value(item), item))
            return _Sparse(family.split(), [_Axis(sides.side(index), family.owners.size, owners), members], 0.0)
    return None


def _option(sides: Sides, part: n.Node, node: n.Node, sparse: _Sparse, pair_cost: float) -> Iterator[Option]:
    needs_all = can_hold_at(sides, part, node, sparse.absent)
    if needs_all.all():
        return
    wanted, offered = _asked_on(Side.ROW, sparse, sides.rows.size), _asked_on(Side.COLUMN, sparse, sides.columns.size)
    stored, places = _stored_on(Side.ROW, sparse), _stored_on(Side.COLUMN, sparse)
    if (span := int(max(stored.max(initial=0), wanted.max())) + 2) < len(stored) and 2 * len(wanted) < span:
        kept = np.flatnonzero((np.bincount(wanted + 1, minlength=span)[1:] > 0)[stored])
        stored, places = stored[kept], places[kept]
    stored, candidates = _matched(stored, places, offered)
    steps = np.diff(stored)
    if (steps < 0).any() or (np.diff(candidates)[steps == 0] < 0).any():
        if stored.max() < 2**31:
            stored, candidates = np.divmod(np.sort(stored << 32 | candidates), 2**32)
        else:
            order = np.lexsort((candidates, stored))
            stored, candidates = stored[order], candidates[order]
    starts = np.where(needs_all, len(candidates), np.searchsorted(stored, wanted, side="left"))
    stops = np.where(needs_all, len(candidates) + sides.columns.size, np.searchsorted(stored, wanted, side="right"))

    def build() -> Proposer:
        listed = np.concatenate([candidates, np.arange(sides.columns.size)])
        return runs(sides, listed, lambda rows: (starts[rows], stops[rows]))

    yield Option("stored entries", float((stops - starts).sum()) * sides.ev.rows_sampled * pair_cost, build)


def _matched(stored: np.ndarray, places: np.ndarray, offered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each entry, once for every candidate that has its place, and those candidates."""
    span, valid = int(max(places.max(initial=0), offered.max(initial=0))) + 1, np.flatnonzero(offered >= 0)
    if span < len(places) and np.bincount(offered[valid]).max(initial=0) <= 1:
        table = np.full(span, -1)
        table[offered[valid]] = valid
        present = (candidates := table[places]) >= 0
        return (stored, candidates) if present.all() else (stored[present], candidates[present])
    by_place = np.argsort(offered, kind="stable")
    first, last = (np.searchsorted(offered[by_place], places, side=side) for side in ("left", "right"))
    return np.repeat(stored, last - first), by_place[spread(first, last - first)]


def _stored_on(side: Side, sparse: _Sparse) -> np.ndarray:
    """Each stored entry's rank along the axes that one side decides."""
    own = [(axis.size, ranks) for axis, ranks in zip(sparse.axes, sparse.ranks, strict=True) if axis.side is side]
    stored = own[0][1] if own else np.zeros_like(sparse.ranks[0])
    for size, ranks in own[1:]:
        stored = stored * max(1, size) + ranks
    return stored


def _asked_on(side: Side, sparse: _Sparse, size: int) -> np.ndarray:
    """The same rank for each row or candidate, or −1."""
    asked, nowhere, stride = np.zeros(size, np.int64), np.zeros(size, bool), 1
    for axis in reversed(sparse.axes):
        if axis.side is side:
            asked += axis.positions * stride
            nowhere |= axis.positions < 0
            stride *= max(1, axis.size)
    return np.where(nowhere, -1, asked)
