"""Recognises the p-center shape: one hit on the param, budgets on the size of the one chosen set, and bans."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from logicover.driver.lexicographic import Limits
from logicover.driver.radius.distances import Distances
from logicover.driver.radius.question import Question
from logicover.ground import queries
from logicover.ground.vectors import banned_by
from logicover.logic.clauses import Clause, Pick
from logicover.logic.scopes import mentions
from logicover.logic.threshold import Threshold
from logicover.query import bindings
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import LooseCompare, prepare
from logicover.query.values import Frame, number
from logicover.runtime.run import Run
from logicover.syntax import nodes as n
from logicover.syntax.shapes import MIRRORED, conjuncts

_SIZE = "the size"  # no spec can use this as a name


class Centring(NamedTuple):
    """At a finite level the spec says: choose at most `most` of `columns`, `kept` among them, to reach every row."""

    distances: Distances
    columns: np.ndarray
    kept: np.ndarray
    most: int


def centring_of(question: Question, limits: Limits, run: Run) -> Centring | None:
    """None for another shape, and where there is nothing to choose or to reach."""
    layout, threshold = question.layout, question.threshold
    hits, bans, budgets = [], [], []
    for formula, clause in (pair for rule in question.analysis.form.rules for pair in rule.clauses):
        if mentions(formula, threshold.name):
            hits.append(clause)
        elif clause and clause.ban:
            bans.append(clause)
        else:
            budgets.append(_as_budget(formula))
    if len(layout.candidates) != 1 or len(hits) != 1 or not budgets or None in budgets:
        return None
    if hits[0] is None or (reach := _as_reach(hits[0], threshold)) is None:
        return None
    ev, allowed = Evaluator(layout.store, layout.candidates, run), limits.allowed
    for ban in bans:
        allowed = allowed & ~banned_by(ev, layout, ban)
    most = min(_largest_size(ev, budget, int(allowed.sum())) for budget in budgets if budget)
    if most < max(1, limits.kept.sum()) or (limits.kept & ~allowed).any():
        return None
    clause, (term, conditions) = hits[0], reach
    names = [binder.name for binder in clause.binders]
    rows = bindings.gathered(ev, queries.open_bindings(ev, clause, Frame(1)), names, term).frame
    if not rows.size:
        return None
    distances = Distances(ev, rows, clause.hits[0].binders[0], term, conditions, threshold.sign)
    return Centring(distances, np.flatnonzero(allowed), np.flatnonzero(limits.kept), most)


def _as_reach(clause: Clause, threshold: Threshold) -> tuple[n.Node, list[n.Node]] | None:
    """The term that a hit compares with the param, and its other conditions."""
    param = n.ParamRef(threshold.name)
    loosest = n.Number(math.inf) if threshold.sign > 0 else n.Negate(n.Number(math.inf))
    fixed = [*clause.binders, *(part for part in clause.constants if part != n.Compare("=", param, loosest))]
    if clause.kind != "hit" or len(clause.hits) != 1 or any(mentions(part, threshold.name) for part in fixed):
        return None
    (hit,) = clause.hits
    if len(hit.binders) != 1 or not _is_single_set(hit.binders[0].range):
        return None
    if not isinstance(hit.target, Pick) or hit.target.item != n.Var(hit.binders[0].name):
        return None
    parts = [part for condition in hit.conditions for part in conjuncts(condition)]
    others = [part for part in parts if not mentions(part, threshold.name)]
    weak = "≤" if threshold.sign > 0 else "≥"
    match [part for part in parts if part not in others]:
        case [n.Compare(op, term, right)] if (op, right) == (weak, param):
            return term, others
        case [n.Compare(op, left, term)] if (MIRRORED[op], left) == (weak, param):
            return term, others
    return None


def _is_single_set(members: n.Node) -> bool:
    return isinstance(members, n.Chosen) and members.index is None


def _as_budget(formula: n.Node) -> n.Node | None:
    """A bound from above on the size of the chosen set, as a formula of a variable for that size."""
    if not isinstance(formula, n.Compare):
        return None
    for op, count, most in (
        (formula.op, formula.left, formula.right),
        (MIRRORED[formula.op], formula.right, formula.left),
    ):
        match count:
            case n.Aggregate((binder,), None, n.Truth(True), "count") if _is_single_set(binder.range):
                if op in "<≤" and not most.mentions_choice:
                    return LooseCompare(op, n.Var(_SIZE), prepare(most), span=formula.span)
    return None


def _largest_size(ev: Evaluator, budget: n.Node, candidates: int) -> int:
    """−1 if not even the empty set fits."""
    fits = ev.value(budget, Frame(candidates + 1, {_SIZE: number(np.arange(candidates + 1))}))
    ev.store.require_defined(fits.undefined)
    return int(fits.data.sum()) - 1
