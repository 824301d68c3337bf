"""Lowers hits and demands to blocks of rows. A conjunction among the hits gets helpers and rows of its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from logicover.errors import LimitError
from logicover.ground import queries
from logicover.ground.columns import Layout
from logicover.ground.pattern import WIDEST, pattern_of
from logicover.logic.clauses import Clause, Gate, Hit, Pick
from logicover.program import RowBlock, RowKind
from logicover.query import bindings
from logicover.query.bindings import Found
from logicover.query.evaluator import Evaluator
from logicover.query.values import Frame
from logicover.syntax.statements import Rule

BYTES_AN_ENTRY = 24
"""The matrix's own 12, and the copies that grounding and solving hold beside it."""
BYTES_A_ROW = 100


class TooLarge(LimitError):
    """The matrix would not fit in the memory that the run may use."""


class RowBuilder:
    def __init__(self, ev: Evaluator, layout: Layout) -> None:
        self._ev, self._layout = ev, layout
        self.patterns: list[csr_array] = []
        self.nu: list[np.ndarray] = []
        self.blocks: list[RowBlock] = []
        self.helpers = 0
        self.bytes = 0

    def add(self, rule: Rule, clause: Clause, frame: Frame, helpers: np.ndarray | None = None) -> None:
        """With `helpers`, one for each row of the frame, the clause need hold only where its helper is 1."""
        ev, names = self._ev, [*sorted(frame.names), *(binder.name for binder in clause.binders)]
        found = bindings.gathered(
            ev, self._counted(rule, queries.open_bindings(ev, clause, frame)), names, rule.formula
        )
        rows = queries.rows_of(ev, clause, found, self._layout.size)
        size = rows.frame.size
        gates: list[tuple[Gate, Frame, np.ndarray]] = []
        hits = [pattern_of(size, self._entries(rule, hit, rows.frame, gates)) for hit in clause.hits]
        pattern = reduce(lambda a, b: a + b, hits) if hits else pattern_of(size, [])
        kind, nu = RowKind.DEMAND if clause.demand else RowKind.HIT, rows.nu
        if helpers is not None:
            own = pattern_of(size, [(np.arange(size), helpers[rows.owners])])
            pattern, kind, nu = pattern.astype(np.int8) - own.astype(np.int8), RowKind.GATE, np.zeros(size)

        def ids(offsets: np.ndarray) -> dict[str, list[Any]]:
            return {name: ev.store.plain(rows.frame[name].full(size).take(offsets)) for name in names}

        start = self.blocks[-1].stop if self.blocks else 0
        self.blocks.append(RowBlock(rule.name, kind, start, start + size, ids))
        self.patterns.append(pattern)
        self.nu.append(nu)
        for gate, inner, columns in gates:
            for part in gate.clauses:
                self.add(rule, part, inner, columns)

    def _entries(
        self, rule: Rule, hit: Hit, frame: Frame, gates: list[tuple[Gate, Frame, np.ndarray]]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        blocks = queries.search(self._ev, frame, hit.binders, hit.conditions)
        if isinstance(hit.target, Pick):
            for found, columns in queries.picked(self._ev, self._layout, hit.target, blocks):
                # A chain of ∃ can reach a column many times, but holds it once.
                self._spend(rule, BYTES_AN_ENTRY * len(columns) if len(hit.binders) < 2 else _distinct(found, columns))
                yield found.owners, columns
            return
        found = bindings.gathered(self._ev, self._counted(rule, blocks), hit.target.free, rule.formula)
        first, like = found.frame.distinct(hit.target.free)
        columns = self._layout.size + self.helpers + np.arange(len(first))
        self.helpers += len(first)
        inner = Frame(len(first), {name: found.frame[name].take(first) for name in hit.target.free})
        gates.append((hit.target, inner, columns))
        yield found.owners, columns[like]

    def _counted(self, rule: Rule, blocks: Iterable[Found]) -> Iterator[Found]:
        for found in blocks:
            self._spend(rule, BYTES_A_ROW * found.frame.size)
            yield found

    def _spend(self, rule: Rule, size: int) -> None:
        self.bytes += size
        room = min(self._ev.run.memory, WIDEST * BYTES_AN_ENTRY)
        if self.bytes > room:
            message = f"the rule `{rule.name}` takes the program past the {room / 1e9:.3g} GB of memory that it may use"
            raise TooLarge(message, rule.span, help="`lcc check` with the data estimates the size of each rule")


def _distinct(found: Found, columns: np.ndarray) -> int:
    return BYTES_AN_ENTRY * int(np.count_nonzero(np.diff(np.sort((found.owners << 32) | columns), prepend=-1)))
