"""Lowers a term that depends on the choice.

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
from logicover.ground import curves, envelopes, extremes, formulas
from logicover.ground.assembly import Weights
from logicover.ground.scope import Scope, apart
from logicover.logic.clauses import memberships
from logicover.logic.curves import curve_of, sole_count
from logicover.logic.linearity import capped_extremes, is_indicator, is_linear_operation, is_over_choice, merged
from logicover.logic.negation import push_negation
from logicover.model.affine import Affine
from logicover.model.objective import heavy_above
from logicover.query.aggregates import support_of
from logicover.syntax import nodes as n
from logicover.syntax.shapes import all_of, conjuncts, is_formula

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
        return leaf(scope, weight * scope.numbers(term), conditions, term)
    if is_formula(term):
        return _under(scope, (), conjuncts(push_negation(term)), n.Number(1.0), weight, conditions)
    match term:
        case n.Negate(operand):
            return at_most(scope, operand, -weight, conditions)
        case n.Arithmetic() if is_linear_operation(term):
            return _arithmetic(scope, term, weight, conditions)
        case n.If(condition, then, otherwise):
            cases = (push_negation(condition), then), (formulas.opposite(condition), otherwise)
            return reduce(add, (_under(scope, (), conjuncts(test), part, weight, conditions) for test, part in cases))
        case n.Aggregate(op="count" | "sum" | "mean"):
            return _aggregate(scope, term, weight, conditions)
        case n.Aggregate() | n.Bars() | n.Call("abs" | "min" | "max"):
            return _extreme(scope, merged(term), weight, conditions)
    if count := sole_count(term):
        return curves.of_count(scope, term, count, weight, conditions)
    if curve := curve_of(term):
        return curves.of_sum(scope, term, curve, weight, conditions)
    raise SpecError("this is not linear in the choice", term.span)


def bounded(
    scope: Scope, term: n.Node, weight: np.ndarray, place: n.Node, ruinous: bool = False, fixed: bool = False
) -> tuple[Affine, Affine]:
    """A function's argument, and its infinite entries. It may have some if `ruinous`, and be infinite if `fixed`."""
    sums, infinite = _never_nan(scope, term, weight, ()).split()
    if (infinite.matrix.data > 0).any() or (infinite.matrix.nnz and not ruinous):
        raise uncapped(place)
    if not (fixed or np.isfinite(sums.constant).all()):
        raise DataError("what stands under this is infinite or NaN whatever is chosen", place.span)
    return sums, infinite


def uncapped(place: n.Node) -> SpecError:
    message = "a term under this can be infinite, as a `min` or `max` over no member is"
    return SpecError(message, place.span, help="cap that term, as in `max(0, max(c ∈ S: …))`")


def _never_nan(scope: Scope, term: n.Node, weight: np.ndarray, conditions: Conditions) -> Affine:
    """For the places where a NaN is not as bad as −∞, which is what it is lowered to."""
    before, found = scope.assembly.weights.nans, at_most(scope, term, weight, conditions)
    if scope.assembly.weights.nans > before:
        raise may_be_nan(term)
    return found


def may_be_nan(place: n.Node) -> SpecError:
    return SpecError(
        "this is NaN at some count, which cannot be allowed for here", place.span, help="guard it with `if`"
    )


def weighted(scope: Scope, gain: Affine, weight: np.ndarray, conditions: Conditions, place: n.Node) -> Affine:
    """Of a finite expression times a positive weight, where the conditions hold."""
    gain = gain.scaled(weight)
    low, high = scope.assembly.range_of(gain)
    scope.assembly.weights.note(np.append(gain.matrix.data, gain.constant))
    if not conditions:
        return gain
    sides = gain.shifted(-low) + leaf(scope, low, conditions, place), leaf(scope, high, conditions, place)
    return envelopes.least(scope, [(scope, np.arange(scope.size), side) for side in sides], place)


def excuse(scope: Scope, conditions: Conditions) -> Affine:
    """A whole expression that can be positive exactly where some condition fails."""
    return formulas.witness(scope, formulas.opposite(all_of(conditions)))


def leaf(scope: Scope, values: np.ndarray, conditions: Conditions, place: n.Node) -> Affine:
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
        constants.append(n.Compare("≠", term, n.Number(0.0), span=term.span))
    elif binders:
        constants += support_of(scope.assembly.ev.store, term)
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
    return at_most(scope, term, np.where(nan, 0, weight), conditions) + leaf(scope, weight * 0, conditions, place)


def _aggregate(scope: Scope, term: n.Aggregate, weight: np.ndarray, conditions: Conditions) -> Affine:
    binders, tests, body = term.binders, conjuncts(term.where and push_negation(term.where)), term.body
    if term.op == "count":
        return _under(scope, binders, [*tests, *conjuncts(push_negation(body))], n.Number(1.0), weight, conditions)
    if term.op == "sum":
        return _under(scope, binders, tests, body, weight, conditions)
    count = scope.numbers(n.Aggregate(binders, term.where, n.Truth(True), "count", span=term.span))
    total = _under(scope, binders, tests, body, weight / np.maximum(count, 1), conditions)
    return total + leaf(scope, np.where(count == 0, np.nan, 0.0), conditions, term)


def _extreme(scope: Scope, term: n.Node, weight: np.ndarray, conditions: Conditions) -> Affine:
    """By its weight's sign, each row wants either the least or the greatest of the weighted parts."""
    name = term.op if isinstance(term, n.Aggregate) else term.name if isinstance(term, n.Call) else "abs"
    wants_least = (weight > 0) == (name == "min")
    if wants_least.any() and not wants_least.all():
        return reduce(add, (at_most(scope, term, weight * rows, conditions) for rows in (wants_least, ~wants_least)))
    if not scope.size:
        return Affine.fixed(weight)
    is_over_members = isinstance(term, n.Aggregate) and is_over_choice(term)
    if capped := [term] if is_over_members else capped_extremes(term) if isinstance(term, n.Call) else []:
        if wants_least.all():
            return envelopes.worst_of(scope, capped, weight, conditions, term)
        if any(isinstance(each, n.Aggregate) and each.mentions_choice and each.body.mentions_choice for each in capped):
            raise SpecError("this term has a negative weight, which makes it not linear in the choice", term.span)
        return extremes.best_of(scope, capped, weight, conditions, term)
    if not wants_least.all() and (count := sole_count(term)):
        return curves.of_count(scope, term, count, weight, conditions)
    everyone = np.arange(scope.size)
    if isinstance(term, n.Aggregate):
        inner, owners = scope.extended(term.binders, conjuncts(term.where and push_negation(term.where)))
        cases, over_nothing = [(inner, owners, term.body)], np.inf
        if conditions and len(np.unique(owners)) < scope.size:
            message = f"this `{term.op}` is over nothing, so it is infinite, and no choice can multiply it"
            raise DataError(message, term.span)
    else:
        parts = [*term.children, *([n.Negate(term.children[0], span=term.span)] if name == "abs" else [])]
        cases, over_nothing = [(scope, everyone, part) for part in parts], np.nan
    if wants_least.all():
        lowered = [
            (inner, owners, _never_nan(inner, part, weight[owners], conditions)) for inner, owners, part in cases
        ]
        return envelopes.least(scope, lowered, term, over_nothing)
    if name == "abs":
        raise SpecError("this term has a negative weight, which makes it not linear in the choice", term.span)
    cases.sort(key=lambda case: not case[2].mentions_choice)
    return weighted(scope, envelopes.greatest(scope, cases, weight, term), np.ones(scope.size), conditions, term)
