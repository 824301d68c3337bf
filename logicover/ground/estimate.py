"""Estimates the size of each rule's rows from a sample of them, without building the matrix."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from logicover.ground import queries
from logicover.ground.columns import Layout
from logicover.ground.lower import clauses
from logicover.ground.pattern import pattern_of
from logicover.ground.rows import BYTES_A_ROW, BYTES_AN_ENTRY
from logicover.ground.vectors import banned_by
from logicover.logic.classify import NormalForm
from logicover.logic.clauses import Clause, Gate, Hit
from logicover.query.bindings import Found
from logicover.query.evaluator import Evaluator
from logicover.query.values import Frame
from logicover.run import Run

_ROWS_SAMPLED = 500
_BLOCKS_SAMPLED = 4


@dataclass
class Estimate:
    rows: float = 0
    nonzeros: float = 0
    joins: list[str] = field(default_factory=list)

    @property
    def bytes(self) -> float:
        return BYTES_A_ROW * self.rows + BYTES_AN_ENTRY * self.nonzeros


def estimate(form: NormalForm, layout: Layout, run: Run) -> dict[str, Estimate]:
    """By rule. A rule with few rows is counted exactly."""
    estimates: dict[str, Estimate] = {}
    for rule, clause in clauses(form):
        ev = Evaluator(layout.store, layout.candidates, run)
        total = estimates.setdefault(rule.name, Estimate())
        if clause.ban:
            banned_by(ev, layout, clause)
        else:
            rows, nonzeros = _size(ev, layout, clause, Frame(1), 1.0)
            total.rows, total.nonzeros = total.rows + rows, total.nonzeros + nonzeros
        total.joins = list(dict.fromkeys([*total.joins, *ev.joins_used]))
    return estimates


def _size(ev: Evaluator, layout: Layout, clause: Clause, frame: Frame, weight: float) -> tuple[float, float]:
    """The rows and nonzeros of a clause, where each row of the frame stands for `weight` rows."""
    ev.rows_sampled = weight
    count = 0
    samples: list[Frame] = []
    for found in queries.open_bindings(ev, clause, frame):
        rows = queries.rows_of(ev, clause, found, layout.size).frame
        count += rows.size
        if len(samples) < _BLOCKS_SAMPLED and rows.size:
            samples.append(_sample(rows))
    sampled = sum(sample.size for sample in samples)
    rows_in_all, nonzeros = weight * count, 0.0
    for sample in samples:
        for hit in clause.hits:
            ev.rows_sampled = weight * count / sample.size
            more_rows, entries = _hit_size(ev, layout, hit, sample, weight * count / sampled)
            rows_in_all, nonzeros = rows_in_all + more_rows, nonzeros + entries
    return rows_in_all, nonzeros


def _sample(frame: Frame) -> Frame:
    size = min(frame.size, _ROWS_SAMPLED)
    return frame.subset(np.sort(np.random.default_rng(0).choice(frame.size, size, replace=False)))


def _hit_size(ev: Evaluator, layout: Layout, hit: Hit, frame: Frame, weight: float) -> tuple[float, float]:
    blocks = queries.search(ev, frame, hit.binders, hit.conditions)
    if not isinstance(hit.target, Gate):
        entries = ((found.owners, columns) for found, columns in queries.picked(ev, layout, hit.target, blocks))
        return 0, weight * sum(pattern_of(frame.size, [block]).nnz for block in entries)
    rows, nonzeros = 0.0, 0.0
    for found in list(blocks):
        more_rows, entries_of_gates = _gate_size(ev, layout, hit.target, found, weight)
        rows, nonzeros = rows + more_rows, nonzeros + weight * found.frame.size + entries_of_gates
    return rows, nonzeros


def _gate_size(ev: Evaluator, layout: Layout, gate: Gate, found: Found, weight: float) -> tuple[float, float]:
    helpers = found.frame.take(found.frame.distinct(gate.free)[0])
    sample = _sample(helpers)
    sizes = [_size(ev, layout, part, sample, weight * helpers.size / max(1, sample.size)) for part in gate.clauses]
    return sum(rows for rows, _ in sizes), sum(rows + nonzeros for rows, nonzeros in sizes)
