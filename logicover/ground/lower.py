"""Grounds a normal form on an instance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from logicover.ground.budget import Budget
from logicover.ground.columns import Layout
from logicover.ground.pattern import stacked
from logicover.ground.rows import RowBuilder
from logicover.ground.vectors import banned_by, cost_vector
from logicover.logic.classify import NormalForm
from logicover.program import Program
from logicover.query.evaluator import Evaluator
from logicover.query.values import Frame
from logicover.run import Run


@dataclass(frozen=True, eq=False)
class Columns:
    """All that a spec says of the candidates one by one."""

    cost: np.ndarray
    offset: float
    bans: dict[str, np.ndarray]  # by rule

    @property
    def allowed(self) -> np.ndarray:
        return ~np.logical_or.reduce([np.zeros(len(self.cost), bool), *self.bans.values()])


def ground_columns(form: NormalForm, layout: Layout, run: Run) -> Columns:
    ev = Evaluator(layout.store, layout.candidates, run)
    bans: dict[str, np.ndarray] = {}
    for rule, clause in form.clauses:
        if clause.ban:
            bans[rule.name] = banned_by(ev, layout, clause) | bans.get(rule.name, False)
    return Columns(*cost_vector(ev, layout, form.costs, form.objectives[0]), bans)


def ground(form: NormalForm, layout: Layout, columns: Columns, budget: Budget, run: Run) -> Program:
    rows = RowBuilder(Evaluator(layout.store, layout.candidates, run), layout, budget)
    for rule, clause in form.clauses:
        if not clause.ban:
            rows.add(rule, clause, Frame(1))
    width = layout.size + rows.helpers
    return Program(
        A=stacked(rows.patterns, width),
        nu=np.concatenate([np.zeros(0), *rows.nu]),
        cost=np.append(columns.cost, np.zeros(rows.helpers)),
        lower=np.zeros(width),
        upper=np.append(columns.allowed, np.ones(rows.helpers)),
        helpers=rows.helpers,
        offset=columns.offset,
        blocks=tuple(rows.blocks),
    )
