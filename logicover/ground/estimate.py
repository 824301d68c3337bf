"""Estimates the size of each rule's rows from a sample of them, without building the matrix."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from logicover.ground import queries
from logicover.ground.columns import Layout
from logicover.ground.pattern import pattern_of
from logicover.ground.vectors import banned_by
from logicover.logic.classify import NormalForm
from logicover.logic.clauses import Clause, Gate, Hit
from logicover.query.evaluator import Evaluator
from logicover.query.values import Frame
from logicover.runtime.run import Run
from logicover.syntax.statements import Rule

BYTES_AN_ENTRY = 48
"""The matrix's own 12, and the copies that grounding and solving hold beside it."""
BYTES_A_ROW = 300

_ROWS_SAMPLED = 500
_BLOCKS_SAMPLED = 4
_MOST_LISTED = 20_000_000


@dataclass
class Estimate:
    rows: float = 0
    helpers: float = 0
    nonzeros: float = 0
    joins: list[str] = field(default_factory=list)

    @classmethod
    def total(cls, parts: Collection[Estimate]) -> Estimate:
        return cls(sum(p.rows for p in parts), sum(p.helpers for p in parts), sum(p.nonzeros for p in parts))

    @property
    def bytes(self) -> float:
        return BYTES_A_ROW * self.rows + BYTES_AN_ENTRY * self.nonzeros


def estimate(form: NormalForm, layout: Layout, run: Run) -> dict[Rule, Estimate]:
    """By rule. A rule with few rows is counted exactly."""
    estimates: dict[Rule, Estimate] = {}
    for rule, clause in form.clauses:
        ev = Evaluator(layout.store, layout.candidates, run)
        total = estimates.setdefault(rule, Estimate())
        if clause.ban:
            banned_by(ev, layout, clause)
        else:
            _add_clause(total, ev, layout, clause, Frame(1), 1.0)
        total.joins = list(dict.fromkeys([*total.joins, *ev.joins_used]))
    return estimates


def _add_clause(total: Estimate, ev: Evaluator, layout: Layout, clause: Clause, frame: Frame, weight: float) -> float:
    """Each row of the frame stands for `weight` rows. Returns the clause's own rows."""
    ev.rows_sampled = weight
    count, listed = 0.0, 0
    samples: list[Frame] = []
    for found in (search := queries.open_bindings(ev, clause, frame)):
        rows = queries.rows_of(ev, clause, found, layout.size).frame
        count += weight * rows.size
        if len(samples) < _BLOCKS_SAMPLED and rows.size:
            samples.append(_sample(rows))
        if (listed := listed + found.frame.size) > _MOST_LISTED:
            count *= max(1, search.estimate() / listed)
            break
    total.rows += count
    for sample in samples:
        for hit in clause.hits:
            ev.rows_sampled = count / sample.size
            _add_hit(total, ev, layout, hit, sample, count / sum(each.size for each in samples))
    return count


def _sample(frame: Frame) -> Frame:
    size = min(frame.size, _ROWS_SAMPLED)
    return frame.subset(np.sort(np.random.default_rng(0).choice(frame.size, size, replace=False)))


def _add_hit(total: Estimate, ev: Evaluator, layout: Layout, hit: Hit, frame: Frame, weight: float) -> None:
    blocks = queries.search(ev, frame, hit.binders, hit.conditions)
    if not isinstance(hit.target, Gate):
        for found, columns in queries.picked(ev, layout, hit.target, blocks):
            total.nonzeros += weight * pattern_of(frame.size, [(found.owners, columns)]).nnz
        return
    for found in list(blocks):
        helpers = found.frame.take(found.frame.distinct(hit.target.free)[0])
        total.helpers += weight * helpers.size
        total.nonzeros += weight * found.frame.size
        sample = _sample(helpers)
        for part in hit.target.clauses:
            gate_rows = _add_clause(total, ev, layout, part, sample, weight * helpers.size / max(1, sample.size))
            total.nonzeros += gate_rows
