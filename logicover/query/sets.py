"""Listing the members of a set, and testing for membership."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from logicover.errors import DataError, LimitError
from logicover.geometry.proposals import batches, spread
from logicover.query import bindings
from logicover.query.coerce import concatenated, positions_in, quoted, unknown_ids
from logicover.query.domain import Domain
from logicover.query.values import (
    Frame,
    Kind,
    Undefined,
    Value,
    either,
    gather,
    is_undefined,
    number,
    only_where,
    pick_undefined,
    truth,
)
from logicover.query.whole import added
from logicover.runtime.run import gigabytes
from logicover.syntax import nodes as n
from logicover.syntax.shapes import conjuncts

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator

LONGEST_RANGE = 10**8
MOST_RANGED = 10**11  # over all the bindings around a range; listing them would take hours
_BYTES_A_MEMBER = 50
_ALWAYS_ROOM = 1e8  # bytes; less than the libraries take


class Listing(NamedTuple):
    """The members of a set at each row of a frame, row by row. A member that is undefined stands for unknown ones."""

    rows: np.ndarray
    members: Value
    undefined: Undefined  # whether it belongs

    def take(self, entries: np.ndarray) -> Listing:
        return Listing(self.rows[entries], self.members.take(entries), pick_undefined(self.undefined, entries))


def closed_domain(ev: Evaluator, node: n.Node) -> Domain:
    match node:
        case n.SetRef(name):
            elements = ev.store.instance.sets[name]
            return Domain(Value(Kind.ELEMENT, np.arange(elements.size), of=elements))
        case n.Chosen(name, None):
            return ev.selection[name].domain
    _, members, undefined = _whole(ev, node, Frame(1))
    return Domain(members, undefined)


def listings(ev: Evaluator, node: n.Node, frame: Frame) -> Iterator[Listing]:
    """A set that may depend on variables, in at least one block."""
    if isinstance(node, n.Range):
        yield from _range(ev, node, frame)
    else:
        yield _whole(ev, node, frame)


def _whole(ev: Evaluator, node: n.Node, frame: Frame) -> Listing:
    match node:
        case n.Range():
            return _joined(ev, _held(ev, _range(ev, node, frame), node), node)
        case n.SetLiteral(items):
            every = np.arange(frame.size)
            parts = [Listing(every, ev.value(item, frame).full(frame.size), None) for item in items]
            return _distinct(_without_nan(_joined(ev, parts, node)), node)
        case n.SetOperation(_, left, right):
            return _distinct(_joined(ev, [_whole(ev, left, frame), _whole(ev, right, frame)], node), node)
        case n.Builder((binder,), _, body):
            found = bindings.search(ev, frame, node.binders, conjuncts(body))
            blocks = (Listing(b.owners, b.frame[binder.name], b.undefined) for b in found)
            return _joined(ev, _held(ev, blocks, node), node)
        case n.Aggregate():
            return _values(ev, node, frame)
        case n.Chosen(_, index) if index is not None:
            return _one_of_a_family(ev, node, frame)
        case n.SetRef() | n.Chosen():
            domain = ev.domain(node)
            _require_room(ev, domain.size * frame.size, node)
            entries = np.tile(np.arange(domain.size), frame.size)
            return Listing(np.repeat(np.arange(frame.size), domain.size), domain.members.take(entries), None)
    raise TypeError(node)


def _held(ev: Evaluator, blocks: Iterator[Listing], node: n.Node) -> list[Listing]:
    held, count = [], 0
    for block in blocks:
        _require_room(ev, count := count + len(block.rows), node)
        held.append(block)
    return held


def _require_room(ev: Evaluator, members: int, node: n.Node) -> None:
    if (size := members * _BYTES_A_MEMBER) > max(ev.run.memory, _ALWAYS_ROOM):
        message = f"listing {quoted(node)} would take at least {gigabytes(size)}, and has {gigabytes(ev.run.memory)}"
        raise LimitError(message, node.span, help="raise `--memory`, or make the set smaller")


def _joined(ev: Evaluator, parts: list[Listing], node: n.Node) -> Listing:
    members = concatenated(ev.store, [part.members.full(len(part.rows)) for part in parts], node)
    undefined = None
    if any(part.undefined is not None for part in parts):
        codes = (np.zeros(len(p.rows), np.int64) if p.undefined is None else p.undefined for p in parts)
        undefined = np.concatenate(list(codes))
    rows = np.concatenate([np.zeros(0, np.intp), *(part.rows for part in parts)])
    return Listing(rows, members, either(undefined, members.undefined))


def _without_nan(listing: Listing) -> Listing:
    """NaN equals nothing, so it is in no set."""
    members = listing.members
    if members.kind is not Kind.NUMBER:
        return listing
    return listing.take(np.flatnonzero(~np.isnan(members.data) | is_undefined(members.undefined)))


def _distinct(listing: Listing, node: n.Node, by_value: bool = False) -> Listing:
    """Each row's members once. Elements come in the order of their set, and plain values as they first appear."""
    rows, members, undefined = listing
    if members.kind is Kind.VECTOR:
        raise DataError("a set holds elements, numbers or texts, not vectors", node.span)
    unknown = np.broadcast_to(is_undefined(members.undefined), len(rows))
    unsure = np.broadcast_to(is_undefined(undefined), len(rows))
    order = np.lexsort((unsure, members.keys, unknown, rows))
    first = np.ones(len(order), bool)
    first[1:] = np.logical_or.reduce([key[order][1:] != key[order][:-1] for key in (rows, unknown, members.keys)])
    kept = order[first]
    if members.kind is not Kind.ELEMENT and not by_value:
        kept = kept[np.lexsort((kept, rows[kept]))]
    return listing.take(kept)


def _values(ev: Evaluator, node: n.Aggregate, frame: Frame) -> Listing:
    parts = []
    for found in bindings.search(ev, frame, node.binders, conjuncts(node.where)):
        value = ev.value(node.body, found.frame).full(found.frame.size)
        listing = Listing(found.owners, value, either(value.undefined, found.undefined))
        parts.append(_distinct(_without_nan(listing), node, by_value=True))
    listing = _distinct(_joined(ev, parts, node), node, by_value=True)
    if listing.members.kind is not Kind.TEXT:
        return listing
    entries = list(zip(listing.rows.tolist(), ev.store.plain(listing.members), strict=True))
    return listing.take(np.array(sorted(range(len(entries)), key=entries.__getitem__), np.intp))


def _range(ev: Evaluator, node: n.Range, frame: Frame) -> Iterator[Listing]:
    first, last = ev.number(node.first, frame).full(frame.size), ev.number(node.last, frame).full(frame.size)
    undefined = either(first.undefined, last.undefined)
    starts, ends = replace(first, data=np.ceil(first.data), origin=None), replace(last, data=np.floor(last.data))
    lengths = np.where(is_undefined(undefined), 1, np.fmax(added(ends, starts, -1).data + 1, 0))
    if (lengths > LONGEST_RANGE).any():
        message = f"{quoted(node)} has {lengths.max():.3g} numbers, and the limit for a range is {LONGEST_RANGE:,}"
        raise LimitError(message, node.span)
    require_listable(node, lengths.sum())
    counts = lengths.astype(np.intp)
    for part in list(batches(counts, ev.store.tuning.block)) or [slice(0, 0)]:
        rows = np.repeat(np.arange(part.start, part.stop), counts[part])
        codes = pick_undefined(undefined, rows)
        members = added(starts.take(rows), number(spread(np.zeros_like(counts[part]), counts[part])))
        yield Listing(rows, replace(members, undefined=codes), codes)


def require_listable(node: n.Range, total: float) -> None:
    if total > MOST_RANGED:
        message = f"{quoted(node)} has {total:.3g} numbers over all its bindings, and the limit is {MOST_RANGED:,}"
        raise LimitError(message, node.span)


def owners_of(ev: Evaluator, chosen: n.Chosen, frame: Frame) -> tuple[np.ndarray | None, Undefined]:
    """Which set of its family a node names at each row: None for a single set."""
    owners = ev.selection[chosen.name].owners
    if owners is None or chosen.index is None:
        return None, None
    index = ev.value(chosen.index, frame)
    if owners.members.kind is Kind.ELEMENT and index.kind in (Kind.TEXT, Kind.NUMBER):
        index = positions_in(ev.store, index, owners.members.of, chosen.index)
    found = owners.locate(ev.store, index, chosen.index)
    return found, unknown_ids(ev.store, index, found < 0, f"{chosen.name}[…]", chosen.index)


def _one_of_a_family(ev: Evaluator, node: n.Chosen, frame: Frame) -> Listing:
    family = ev.selection[node.name]
    owners, undefined = owners_of(ev, node, frame)
    assert owners is not None
    # The sets of a family have no common member to stand for unknown ones, so an unknown index fails at once.
    ev.store.require_defined(undefined)
    owners = np.broadcast_to(owners, frame.size)
    starts, stops = (np.searchsorted(family.keys, (owners + step) * family.hull.size) for step in (0, 1))
    positions = family.keys[spread(starts, stops - starts)] % max(1, family.hull.size)
    return Listing(np.repeat(np.arange(frame.size), stops - starts), family.hull.members.take(positions), None)


def slots(ev: Evaluator, chosen: n.Chosen, item: n.Node, frame: Frame) -> tuple[np.ndarray, Undefined]:
    """The slot of an item in a chosen set at each row, or −1."""
    members, value = ev.selection[chosen.name], ev.value(item, frame)
    owners, undefined = owners_of(ev, chosen, frame)
    found = members.slots(owners, members.hull.locate(ev.store, value, item))
    return np.asarray(found), either(undefined, value.undefined)


def member(ev: Evaluator, node: n.Member, frame: Frame) -> Value:
    if isinstance(node.set, n.Chosen):
        found, undefined = slots(ev, node.set, node.item, frame)
        return truth(found >= 0, undefined)
    domain, item = ev.domain(node.set), ev.value(node.item, frame)
    found = domain.locate(ev.store, item, node)
    unsure = None if domain.undefined is None else only_where(found >= 0, gather(domain.undefined, found))
    unknown = domain.members.undefined
    maybe = None if unknown is None else only_where(found < 0, np.asarray(unknown.max(initial=0)))
    return truth(found >= 0, either(item.undefined, unsure, maybe))
