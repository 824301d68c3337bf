"""Lowers a term that is linear in the choice.

Everything is turned so that larger is better: `at_most` gives an expression that never exceeds weight × term, and
equals it at the best values of its helpers. The formulas that multiply a term are carried down to its leaves, so a
product needs no large constant.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from logicover.errors import DataError, SpecError
from logicover.ground import extremes, formulas
from logicover.ground.assembly import Weights
from logicover.ground.scope import Scope, apart
from logicover.logic.clauses import memberships
from logicover.logic.linearity import capped_extremes, is_indicator, is_over_choice
from logicover.logic.negation import push_negation
from logicover.model.affine import Affine
from logicover.model.objective import heavy_above
from logicover.syntax import nodes as n
from logicover.syntax.shapes import all_of, conjuncts, is_formula, support_of

Conditions = tuple[n.Node, ...]


def lowered(scope: Scope, *signed: tuple[n.Node, int]) -> tuple[list[Affine], Weights]:
    """The terms of a comparison or an objective. If some weights dwarf the rest, it starts again with those apart."""
    assembly, before, heavy = scope.assembly, scope.assembly.state(), math.inf
    while True:
        assembly.weights = weights = Weights(heavy=heavy)
        parts = [at_most(scope, term, np.full(scope.size, float(sign))) for term, sign in signed]
        if heavy < math.inf:
            break
        if weights.heaviest <= (heavy := heavy_above(weights.lightest, weights.total, weights.whole)):
            break
        vars(assembly).update(before)
    assembly.weights = before["weights"]
    return parts, weights


def at_most(scope: Scope, term: n.Node, weight: np.ndarray, conditions: Conditions = ()) -> Affine:
    """Of weight × term where the conditions hold, and of 0 elsewhere. A term of weight 0 is dropped."""
    if not weight.all():
        rows = np.flatnonzero(weight)
        return at_most(scope.take(rows), term, weight[rows], conditions).summed(rows, scope.size)
    if not term.mentions_choice:
        return _leaf(scope, weight * scope.numbers(term), conditions, term)
    if is_formula(term):
        return _under(scope, (), conjuncts(push_negation(term)), n.Number(1.0), weight, conditions)
    match term:
        case n.Negate(operand):
            return at_most(scope, operand, -weight, conditions)
        case n.Arithmetic():
            return _arithmetic(scope, term, weight, conditions)
        case n.If(condition, then, otherwise):
            cases = (push_negation(condition), then), (formulas.opposite(condition), otherwise)
            return reduce(add, (_under(scope, (), conjuncts(test), part, weight, conditions) for test, part in cases))
        case n.Bars(operand) | n.Call("abs", (operand,)):
            _require_sign(term, weight, -1)
            return _least(scope, [_part(scope, operand, side * weight, conditions) for side in (1, -1)])
        case n.Call(name) if capped := capped_extremes(term):
            _require_sign(term, weight, 1 if name == "max" else -1)
            return extremes.best_of(scope, capped, weight, conditions, term)
        case n.Call(name, arguments):
            _require_sign(term, weight, 1 if name == "min" else -1)
            return _least(scope, [_part(scope, argument, weight, conditions) for argument in arguments])
        case n.Aggregate():
            return _aggregate(scope, term, weight, conditions)
    raise TypeError(term)


def _leaf(scope: Scope, values: np.ndarray, conditions: Conditions, place: n.Node) -> Affine:
    weights = scope.assembly.weights
    if not conditions:
        weights.note(values)
        return Affine.fixed(values)
    rows = np.flatnonzero(values)
    values = values[rows]
    holds = formulas.indicator(scope.take(rows), all_of(conditions), values > 0)
    cancelling = holds.count(holds.matrix.indices < scope.assembly.layout.size) > 0
    cancelling &= holds.constant != 0
    weights.note(values, cancelling)
    if (heavy := cancelling & (np.abs(values) > weights.heavy)).any():
        holds = holds.scaled(~heavy * 1.0) + _apart(
            scope.take(rows[heavy]), holds.where(heavy), values[heavy] > 0
        ).placed(heavy)
    product = holds.scaled(values)
    for odd in product.matrix.data[np.isnan(product.matrix.data) | (product.matrix.data == np.inf)][:1]:
        raise DataError(
            f"a weight here is {odd}, but it must be finite", place.span, help="leave its term out with `where`"
        )
    return product.summed(rows, scope.size)


def _apart(scope: Scope, literals: Affine, sound: np.ndarray) -> Affine:
    """A helper for each literal, so that its weight is not added to the member's other costs."""
    columns = scope.assembly.new_helpers(literals.size, sound=sound)
    helpers = Affine.of_columns(columns)
    scope.defining(columns).at_least_zero((literals + -helpers).scaled(np.where(sound, 1.0, -1.0)))
    return helpers


def _under(
    scope: Scope,
    binders: tuple[n.Binder, ...],
    tests: Sequence[n.Node],
    term: n.Node,
    weight: np.ndarray,
    conditions: Conditions,
) -> Affine:
    """`sum(binders where tests: term)`"""
    constants, chosen = apart([*memberships(binders), *tests])
    if binders and isinstance(term, n.Lookup):
        constants.append(n.Compare("≠", term, n.Number(0.0), span=term.span))  # which a sparse table can answer
    constants += support_of(term) if binders else ()
    inner, owners = scope.extended(binders, constants, chosen)
    return at_most(inner, term, weight[owners], (*conditions, *chosen)).summed(owners, scope.size)


def _arithmetic(scope: Scope, term: n.Arithmetic, weight: np.ndarray, conditions: Conditions) -> Affine:
    op, left, right = term.op, term.left, term.right
    if op in "+-":
        return at_most(scope, left, weight, conditions) + at_most(
            scope, right, weight if op == "+" else -weight, conditions
        )
    if op == "/":
        return _scaled(scope, left, weight / scope.numbers(right), conditions, right)
    factor, other = (
        (left, right) if not left.mentions_choice or (right.mentions_choice and is_indicator(left)) else (right, left)
    )
    if not factor.mentions_choice:
        return _scaled(scope, other, weight * scope.numbers(factor), conditions, factor)
    if isinstance(factor, n.Arithmetic):
        regrouped = n.Arithmetic("*", factor.right, other, span=term.span)
        return at_most(scope, n.Arithmetic("*", factor.left, regrouped, span=term.span), weight, conditions)
    return _under(scope, (), conjuncts(push_negation(factor)), other, weight, conditions)


def _scaled(scope: Scope, term: n.Node, weight: np.ndarray, conditions: Conditions, place: n.Node) -> Affine:
    """Times ∞, a term is NaN or infinite by whether it is 0, which is not linear. Times NaN, it is simply NaN."""
    for odd in weight[np.isinf(weight)][:1]:
        raise DataError(f"this makes a weight of {odd}, but it must be finite", place.span)
    nan = np.isnan(weight)
    return at_most(scope, term, np.where(nan, 0, weight), conditions) + _leaf(scope, weight * 0, conditions, place)


def _require_sign(term: n.Node, weight: np.ndarray, sign: int) -> None:
    if (weight * sign < 0).any():
        raise SpecError("this term has a negative weight, which makes it not linear in the choice", term.span)


def _aggregate(scope: Scope, term: n.Aggregate, weight: np.ndarray, conditions: Conditions) -> Affine:
    binders, tests, body = term.binders, conjuncts(term.where and push_negation(term.where)), term.body
    if term.op == "count":
        return _under(scope, binders, [*tests, *conjuncts(push_negation(body))], n.Number(1.0), weight, conditions)
    if term.op == "sum":
        return _under(scope, binders, tests, body, weight, conditions)
    if term.op == "mean":
        count = scope.numbers(n.Aggregate(binders, term.where, n.Truth(True), "count", span=term.span))
        total = _under(scope, binders, tests, body, weight / np.maximum(count, 1), conditions)
        return total + _leaf(scope, np.where(count == 0, np.nan, 0.0), conditions, term)
    if is_over_choice(term):
        _require_sign(term, weight, 1 if term.op == "max" else -1)
        return extremes.best_of(scope, [term], weight, conditions, term)
    _require_sign(term, weight, -1 if term.op == "max" else 1)
    inner, owners = scope.extended(binders, tests)
    if conditions and len(np.unique(owners)) < scope.size:
        raise DataError(
            f"this `{term.op}` is over nothing, so it is infinite, and no choice can multiply it", term.span
        )
    return _least(scope, [(inner, owners, at_most(inner, body, weight[owners], conditions))], over_nothing=np.inf)


Part = tuple[Scope, np.ndarray, Affine]
"""Expressions, each for the row of a scope that owns it."""


def _part(scope: Scope, term: n.Node, weight: np.ndarray, conditions: Conditions) -> Part:
    return scope, np.arange(scope.size), at_most(scope, term, weight, conditions)


def _least(scope: Scope, parts: list[Part], over_nothing: float = np.nan) -> Affine:
    """A helper for each row that is at most each of its expressions. Those that are NaN are skipped."""
    assembly, size = scope.assembly, scope.size
    low, high, whole = np.full(size, np.inf), np.full(size, over_nothing), np.ones(size, bool)
    ruinous, finite = Affine.fixed(np.zeros(size)), []
    for inner, owners, expression in parts:
        expression, infinite = expression.split()
        ruinous += infinite.summed(owners, size)
        least, most = assembly.range_of(expression)
        np.fmin.at(low, owners, least)
        np.fmin.at(high, owners, most)
        np.logical_and.at(whole, owners, assembly.is_whole(expression) & ~(expression.constant % 1 > 0))
        finite.append((inner, owners, expression))
    varying = np.flatnonzero(np.isfinite(high))
    columns = np.full(size, -1)
    columns[varying] = assembly.new_helpers(len(varying), low[varying], high[varying], True, whole[varying])
    for inner, owners, expression in finite:
        rows = np.flatnonzero(np.isfinite(expression.constant) & (columns[owners] >= 0))
        helpers = columns[owners[rows]]
        inner.take(rows).defining(helpers).at_least_zero(expression.take(rows) + -Affine.of_columns(helpers))
    return Affine.of_columns(columns).shifted(np.where(np.isfinite(high), 0, high)) + ruinous
