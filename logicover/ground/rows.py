"""Lowers hits and demands to blocks of rows. A conjunction among the hits gets helpers and rows of its own."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from logicover.ground import queries
from logicover.ground.assembly import Assembly
from logicover.ground.pattern import pattern_of, united
from logicover.logic.clauses import Clause, Gate, Hit, Pick
from logicover.model.program import RowKind
from logicover.query import bindings
from logicover.query.bindings import Found
from logicover.query.values import Frame
from logicover.syntax.statements import Rule


def add_clause(assembly: Assembly, rule: Rule, clause: Clause, frame: Frame, helpers: np.ndarray | None = None) -> None:
    """With `helpers`, one for each row of the frame, the clause need hold only where its helper is 1."""
    ev, names = assembly.ev, [*sorted(frame.names), *(binder.name for binder in clause.binders)]
    blocks = assembly.counted(rule, queries.open_bindings(ev, clause, frame))
    rows = queries.rows_of(ev, clause, bindings.gathered(ev, blocks, names, rule.formula), assembly.layout.size)
    size = rows.frame.size
    gates: list[tuple[Gate, Frame, np.ndarray]] = []
    pattern = united(size, [pattern_of(size, _entries(assembly, rule, hit, rows.frame, gates)) for hit in clause.hits])
    kind, nu = RowKind.DEMAND if clause.demand else RowKind.HIT, rows.nu
    if helpers is not None:
        own = pattern_of(size, [(np.arange(size), helpers[rows.owners])])
        pattern, kind, nu = pattern.astype(np.int8) - own.astype(np.int8), RowKind.GATE, np.zeros(size)
    assembly.add_block(rule, kind, pattern, nu, rows.frame, names, None if helpers is None else helpers[rows.owners])
    for gate, inner, columns in gates:
        for part in gate.clauses:
            add_clause(assembly, rule, part, inner, columns)


def _entries(
    assembly: Assembly, rule: Rule, hit: Hit, frame: Frame, gates: list[tuple[Gate, Frame, np.ndarray]]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    blocks = queries.search(assembly.ev, frame, hit.binders, hit.conditions)
    if isinstance(hit.target, Pick):
        for found, columns in queries.picked(assembly.ev, assembly.layout, hit.target, blocks):
            # A chain of ∃ can reach a column many times, but holds it once.
            entries = len(columns) if len(hit.binders) < 2 else _distinct(found, columns)
            rows_done = found.owners[-1] + 1 - found.owners[0] if entries else 1
            assembly.budget.spend(rule, 0, entries, entries * frame.size / rows_done)
            yield found.owners, columns
        return
    found = bindings.gathered(assembly.ev, assembly.counted(rule, blocks), hit.target.free, rule.formula)
    first, like = found.frame.distinct(hit.target.free)
    columns = assembly.new_helpers(len(first))
    inner = Frame(len(first), {name: found.frame[name].take(first) for name in hit.target.free})
    gates.append((hit.target, inner, columns))
    yield found.owners, columns[like]


def _distinct(found: Found, columns: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(np.sort((found.owners << 32) | columns), prepend=-1)))
