"""Where a general formula or term is being lowered: its statement, and the bindings of the variables around it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from logicover.ground import queries
from logicover.ground.assembly import Assembly
from logicover.model.affine import Affine
from logicover.model.program import RowKind
from logicover.query import bindings, sets
from logicover.query.prepare import prepare
from logicover.query.values import Frame
from logicover.syntax import nodes as n
from logicover.syntax.statements import Objective, Rule


def apart(parts: Iterable[n.Node]) -> tuple[list[n.Node], list[n.Node]]:
    """The constants, and the distinct parts that mention a choice."""
    parts = list(parts)
    return [p for p in parts if not p.mentions_choice], list(dict.fromkeys(p for p in parts if p.mentions_choice))


def is_pick(node: n.Node) -> bool:
    return isinstance(node, n.Member) and isinstance(node.set, n.Chosen)


@dataclass(frozen=True, eq=False)
class Scope:
    assembly: Assembly
    statement: Rule | Objective
    frame: Frame
    names: tuple[str, ...] = ()
    defines: np.ndarray | None = None  # the helper of each binding, if rows made here only give helpers their meaning

    @property
    def size(self) -> int:
        return self.frame.size

    def take(self, rows: np.ndarray) -> Scope:
        return replace(self, frame=self.frame.take(rows), defines=self._defined_at(rows))

    def defining(self, helpers: np.ndarray) -> Scope:
        return replace(self, defines=helpers)

    def _defined_at(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.defines is None else self.defines[rows]

    def extended(
        self, binders: Sequence[n.Binder], constants: Sequence[n.Node], needed: Sequence[n.Node] = ()
    ) -> tuple[Scope, np.ndarray]:
        """The bindings at which the constants hold, and the row here of each.

        Of what is also `needed` there, a membership is false outside the candidates, and so guards the constants.
        """
        if not (binders or constants):
            return self, np.arange(self.size)
        ranges = {(n.Var(binder.name), binder.range) for binder in binders}
        guards = [p for p in needed if isinstance(p, n.Member) and is_pick(p) and (p.item, p.set) not in ranges]
        names = (*self.names, *(binder.name for binder in binders))
        ev = self.assembly.ev
        blocks = queries.search(ev, self.frame, binders, [*guards, *constants], ordered=True)
        found = bindings.gathered(
            ev, self.assembly.counted(self.statement, blocks), names, n.Node(span=self.statement.span)
        )
        return replace(self, frame=found.frame, names=names, defines=self._defined_at(found.owners)), found.owners

    def numbers(self, term: n.Node) -> np.ndarray:
        value = self.assembly.ev.number(prepare(term), self.frame).full(self.size)
        self.assembly.ev.store.require_defined(value.undefined)
        return value.data

    def picks(self, member: n.Node) -> np.ndarray:
        """The column of `item ∈ S` at each row, or −1 if the item is no candidate."""
        assert isinstance(member, n.Member) and isinstance(member.set, n.Chosen)
        ev = self.assembly.ev
        slots, undefined = sets.slots(ev, member.set.map(prepare), prepare(member.item), self.frame)
        ev.store.require_defined(undefined if self.size else None)
        slots = np.broadcast_to(slots, self.size)
        return np.where(slots < 0, -1, slots + self.assembly.layout.spans[member.set.name].start)

    def at_least_zero(self, expression: Affine, total: Callable[[np.ndarray], np.ndarray] | None = None) -> None:
        """Add a row for each binding at which the expression could be negative."""
        rows = np.flatnonzero(self.assembly.range_of(expression)[0] < 0)
        kept = expression if len(rows) == self.size else expression.take(rows)

        def total_here(activity: np.ndarray) -> np.ndarray:
            assert total
            full = np.zeros(self.size)
            full[rows] = activity
            return total(full)[rows]

        if len(rows):
            block = RowKind.LINEAR, kept.matrix, 0.0 - kept.constant, self.frame.subset(rows), self.names
            self.assembly.add_block(self.statement, *block, self._defined_at(rows), total and total_here)
