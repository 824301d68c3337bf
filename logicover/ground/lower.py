"""Grounds a normal form on an instance. A cover is the case in which no clause and no objective needs a helper."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from logicover.ground import formulas, terms
from logicover.ground.assembly import Assembly
from logicover.ground.budget import Budget
from logicover.ground.columns import Layout
from logicover.ground.pattern import stacked
from logicover.ground.rows import add_clause
from logicover.ground.scope import Scope
from logicover.ground.vectors import banned_by, cost_vector, require_finite_costs
from logicover.logic.classify import NormalForm, NormalRule
from logicover.model.affine import Affine
from logicover.model.program import Program
from logicover.model.units import common_unit
from logicover.query.evaluator import Evaluator
from logicover.query.values import Frame
from logicover.runtime.run import Run
from logicover.syntax.nodes import Node
from logicover.syntax.statements import Objective
from logicover.tolerance import LARGEST_EXACT, ROUNDING, allowance, is_whole

_UNSEEN = 1e-8  # of the least cost


@dataclass(frozen=True, eq=False)
class Goal:
    """An objective, times its `sign`, is the least `cost @ w + offset`; or ∞ if a `ruinous` helper has to be 1.

    It is −∞ if a `boundless` helper can be 1, and no ruinous one is.
    """

    cost: np.ndarray
    offset: float
    sign: int
    ruinous: np.ndarray
    whole: bool = True  # whether each column that has a cost is a whole number at its best
    lightest: float = 1.0  # of its terms, if under 1
    boundless: tuple[int, ...] = ()

    def blur(self, value: float) -> float:
        """The rounding of a constant that the costs cancel, if that could hide a better answer than this; else 0."""
        error, costs = ROUNDING * abs(self.offset), np.abs(self.cost[self.cost != 0])
        if not error > allowance(value, 0.0) or not len(costs) or error <= _UNSEEN * costs.min():
            return 0.0
        unit = common_unit(costs) if self.whole else None
        is_exact = unit is not None and is_whole([unit, self.offset]).all() and costs.sum() < LARGEST_EXACT
        return 0.0 if is_exact or (unit is not None and error < unit / 8) else error


def ground_bans(form: NormalForm, layout: Layout, run: Run) -> dict[str, np.ndarray]:
    """The candidates that each rule bans."""
    ev = Evaluator(layout.store, layout.candidates, run)
    bans: dict[str, np.ndarray] = {}
    for rule, clause in form.clauses:
        if clause.ban:
            bans[rule.name] = banned_by(ev, layout, clause) | bans.get(rule.name, False)
    return bans


def weighted_size(form: NormalForm, layout: Layout, run: Run) -> Goal:
    """The one objective of a spec that factors."""
    ev = Evaluator(layout.store, layout.candidates, run)
    return Goal(*cost_vector(ev, layout, form.costs, form.objectives[0]), 1, np.zeros(0, np.intp))


def ground(
    form: NormalForm, layout: Layout, allowed: np.ndarray, budget: Budget, run: Run, lists_all: bool = True
) -> tuple[Program, list[Goal]]:
    """The program has the first objective."""
    assembly = Assembly(Evaluator(layout.store, layout.candidates, run), layout, budget, lists_all)
    for normal in form.rules:
        add_rule(assembly, normal, form.factors)
    goals = (
        [weighted_size(form, layout, run)]
        if form.factors
        else [add_goal(assembly, *pair) for pair in zip(form.objectives, form.terms, strict=True)]
    )
    width = len(assembly.lower)
    goals = [replace(goal, cost=np.append(goal.cost, np.zeros(width - len(goal.cost)))) for goal in goals]
    upper = np.append(allowed, assembly.upper[layout.size :])
    upper[goals[0].ruinous] = 0
    program = Program(
        A=stacked(assembly.patterns, width),
        nu=np.concatenate([np.zeros(0), *assembly.nu]),
        cost=goals[0].cost,
        lower=assembly.lower,
        upper=upper,
        helpers=width - layout.size,
        offset=goals[0].offset,
        blocks=tuple(assembly.blocks),
        continuous=None if form.factors else assembly.continuous,
        sound=assembly.sound,
        options=tuple(assembly.options),
        unlisted=tuple(assembly.unlisted),
        lightest=goals[0].lightest,
        connected=tuple(assembly.connected),
        curves=tuple(assembly.curves),
    )
    return program, goals


def add_rule(assembly: Assembly, normal: NormalRule, factors: bool) -> None:
    """Gates are for a spec that factors: elsewhere a row of hits must hold only candidates."""
    for formula, clause in normal.clauses:
        if clause is None or (clause.has_gates and not factors):
            formulas.require(Scope(assembly, normal.rule, Frame(1)), formula, Affine.fixed(np.zeros(1)))
        elif not clause.ban:
            add_clause(assembly, normal.rule, clause, Frame(1))


def add_goal(assembly: Assembly, objective: Objective, term: Node) -> Goal:
    sign = -1 if objective.maximize else 1
    (gain,), weights = terms.lowered(Scope(assembly, objective, Frame(1)), (term, -sign))
    cost = -gain
    vector, offset = np.zeros(len(assembly.lower)), float(cost.constant[0])
    vector[cost.matrix.indices] = cost.matrix.data
    # A constant may be infinite, as a radius is while its search asks whether any will do.
    offset = offset if objective.term.mentions_choice or np.isfinite(offset) else 0.0
    require_finite_costs(assembly.layout, vector[: assembly.layout.size], offset, objective)
    whole = bool(assembly.whole[vector != 0].all())
    return Goal(
        np.where(np.isinf(vector), 0, vector),
        offset,
        sign,
        np.flatnonzero(vector == np.inf),
        whole,
        min(weights.lightest, 1.0),
        tuple(np.flatnonzero(vector == -np.inf)),
    )
