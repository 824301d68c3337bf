"""The queries that a clause asks: which rows it has, and which columns each row holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logicover.ground.columns import Layout
from logicover.logic.clauses import Clause, Pick
from logicover.query import bindings, sets
from logicover.query.bindings import Found
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import linked_order, prepare, prepare_search
from logicover.query.sampling import count_bindings
from logicover.query.values import Frame, either, is_undefined, only_where
from logicover.syntax import nodes as n
from logicover.syntax.shapes import negation
from logicover.tolerance import as_count


@dataclass(frozen=True, eq=False)
class Search:
    """Its blocks of bindings, and an estimate of how many there are in all."""

    ev: Evaluator
    frame: Frame
    binders: Sequence[n.Binder]
    parts: Sequence[n.Node]

    def __iter__(self) -> Iterator[Found]:
        return bindings.search(self.ev, self.frame, self.binders, self.parts)

    def estimate(self) -> float:
        apart = Evaluator(self.ev.store, self.ev.selection, self.ev.run)  # its joins are not the rule's
        return count_bindings(apart, self.frame, self.binders, self.parts)


def search(
    ev: Evaluator, frame: Frame, binders: Sequence[n.Binder], conditions: Iterable[n.Node], ordered: bool = False
) -> Search:
    """Unless the bindings must be `ordered` as the binders are, the variables are bound in the cheapest order."""
    hulls, parts = prepare_search(binders, conditions)
    return Search(ev, frame, hulls if ordered else linked_order(hulls, parts), parts)


class Rows(NamedTuple):
    frame: Frame
    owners: np.ndarray  # the row of the enclosing frame that each extends
    nu: np.ndarray


def open_bindings(ev: Evaluator, clause: Clause, frame: Frame) -> Search:
    """The bindings of a clause at which no constant is true."""
    return search(ev, frame, clause.binders, map(negation, clause.constants), ordered=True)


def rows_of(ev: Evaluator, clause: Clause, found: Found, columns: int) -> Rows:
    """The open bindings whose ν is not 0."""
    ev.store.require_defined(found.undefined)
    if clause.demand is None:
        return Rows(found.frame, found.owners, np.ones(found.frame.size))
    demand = ev.number(prepare(clause.demand), found.frame).full(found.frame.size)
    ev.store.require_defined(demand.undefined)
    # No count reaches a demand of NaN or ∞, and one more than all the columns says so in finite terms.
    least = as_count(np.clip(np.nan_to_num(demand.data, nan=np.inf), -1, columns + 1))
    nu = np.floor(least) + 1 if clause.strict else np.ceil(least)
    needed = np.flatnonzero(nu > 0)
    return Rows(found.frame.subset(needed), found.owners[needed], nu[needed])


def picked(ev: Evaluator, layout: Layout, pick: Pick, blocks: Iterable[Found]) -> Iterator[tuple[Found, np.ndarray]]:
    """The bindings whose item is a candidate, with its column. Elsewhere `item ∈ S` is false, and guards the rest."""
    chosen, item = pick.chosen.map(prepare), prepare(pick.item)
    first = layout.spans[chosen.name].start
    for found in blocks:
        slots, unknown = sets.slots(ev, chosen, item, found.frame)
        slots = np.broadcast_to(slots, found.frame.size)
        if found.undefined is not None or unknown is not None:
            matters = (slots >= 0) | is_undefined(unknown)
            ev.store.require_defined(only_where(matters, either(found.undefined, unknown)))
        if len(slots) and slots.min() < 0:
            kept = np.flatnonzero(slots >= 0)
            found, slots = Found(found.frame.take(kept), found.owners[kept], None), slots[kept]
        yield found, slots + first if first else slots
