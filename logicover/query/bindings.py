"""Lists the bindings of some variables at which a conjunction is not false, in blocks of bounded size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from logicover.geometry.proposals import NOTHING
from logicover.query import sets
from logicover.query.coerce import concatenated
from logicover.query.joins import planner
from logicover.query.joins.pairs import NO_LIMIT
from logicover.query.joins.sides import Sides
from logicover.query.values import Frame, Undefined, either, pick_undefined
from logicover.syntax import nodes as n

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator


class Found(NamedTuple):
    frame: Frame  # the old variables and the new ones
    owners: np.ndarray  # the row of the old frame that each binding extends, in ascending order
    undefined: Undefined  # whether the conjunction holds

    def where(self, ev: Evaluator, parts: Sequence[n.Node]) -> Found:
        if not parts:
            return self
        rows, undefined = ev.not_false(parts, self.frame)
        undefined = either(undefined, pick_undefined(self.undefined, rows))
        return Found(self.frame.subset(rows), self.owners[rows], undefined)


def search(ev: Evaluator, frame: Frame, binders: Sequence[n.Binder], parts: Sequence[n.Node]) -> Iterator[Found]:
    """Bindings come in the order of the ranges, in at least one block."""
    if not binders:
        yield Found(frame, np.arange(frame.size), None).where(ev, parts)
        return
    later = {binder.name for binder in binders[1:]}
    now, deferred = [p for p in parts if not p.free & later], [p for p in parts if p.free & later]
    for found in _extend(ev, frame, binders[0], now):
        if not later:
            yield found
            continue
        for inner in search(ev, found.frame, binders[1:], deferred):
            undefined = either(inner.undefined, pick_undefined(found.undefined, inner.owners))
            yield Found(inner.frame, found.owners[inner.owners], undefined)


def dry_run(ev: Evaluator, frame: Frame, binder: n.Binder, parts: Sequence[n.Node]) -> Found:
    """No bindings of a variable with a fixed range, after checking the types of the conjunction."""
    empty = frame.take(NOTHING).bind(binder.name, ev.domain(binder.range).members.take(NOTHING))
    return Found(empty, NOTHING, None).where(ev, parts)


def _extend(ev: Evaluator, frame: Frame, binder: n.Binder, parts: Sequence[n.Node]) -> Iterator[Found]:
    if binder.range.free:
        # A guard must spare its rows the listing too.
        live = Found(frame, np.arange(frame.size), None).where(ev, [p for p in parts if binder.name not in p.free])
        for rows, members, undefined in sets.listings(ev, binder.range, live.frame):
            ev.run.check()
            undefined = either(undefined, pick_undefined(live.undefined, rows))
            found = Found(live.frame.take(rows).bind(binder.name, members), live.owners[rows], undefined)
            yield found.where(ev, [p for p in parts if binder.name in p.free])
        return
    nothing = dry_run(ev, frame, binder, parts)
    domain = ev.domain(binder.range)
    blocks = 0
    for pairs in planner.plan(Sides.of(ev, frame, binder.name, domain), parts).pairs(np.arange(frame.size), NO_LIMIT):
        blocks += 1
        undefined = either(pairs.undefined, pick_undefined(domain.undefined, pairs.columns))
        yield Found(frame.take(pairs.rows).bind(binder.name, domain.at(pairs.columns)), pairs.rows, undefined)
    if not blocks:
        yield nothing


def gathered(ev: Evaluator, blocks: Iterable[Found], names: Iterable[str], place: n.Node) -> Found:
    """Blocks as one, with just these variables. None may be undefined."""
    found = []
    for block in blocks:
        ev.store.require_defined(block.undefined)
        found.append(block)
    if len(found) == 1:
        return found[0]
    owners = np.concatenate([block.owners for block in found])
    values = {name: concatenated(ev.store, [b.frame[name].full(b.frame.size) for b in found], place) for name in names}
    return Found(Frame(len(owners), values), owners, None)
