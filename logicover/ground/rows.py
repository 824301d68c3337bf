"""Lowers hits and demands to blocks of rows. A conjunction among the hits gets helpers and rows of its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from logicover.ground import queries
from logicover.ground.budget import Budget
from logicover.ground.columns import Layout
from logicover.ground.pattern import pattern_of, united
from logicover.logic.clauses import Clause, Gate, Hit, Pick
from logicover.program import RowBlock, RowKind
from logicover.query import bindings
from logicover.query.bindings import Found
from logicover.query.evaluator import Evaluator
from logicover.query.values import Frame
from logicover.syntax.statements import Rule


class RowBuilder:
    def __init__(self, ev: Evaluator, layout: Layout, budget: Budget) -> None:
        self._ev, self._layout, self._budget = ev, layout, budget
        self.patterns: list[csr_array] = []
        self.nu: list[np.ndarray] = []
        self.blocks: list[RowBlock] = []
        self.helpers = 0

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
        pattern = united(size, hits)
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
                entries = len(columns) if len(hit.binders) < 2 else _distinct(found, columns)
                rows_done = found.owners[-1] + 1 - found.owners[0] if entries else 1
                self._budget.spend(rule, 0, entries, entries * frame.size / rows_done)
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
            self._budget.spend(rule, found.frame.size, 0, 0)
            yield found


def _distinct(found: Found, columns: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(np.sort((found.owners << 32) | columns), prepend=-1)))
