"""Lowers functions of a count, and concave or convex functions of a sum. Each gets a helper with no rows."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from logicover.errors import DataError, SpecError
from logicover.geometry.proposals import spread
from logicover.ground import terms
from logicover.ground.assembly import name_of
from logicover.ground.scope import Scope, apart
from logicover.logic.clauses import memberships
from logicover.logic.curves import Curve, misses, with_count
from logicover.model.affine import Affine
from logicover.model.canonical import literals
from logicover.model.concave import Concave
from logicover.model.curves import DECAY, LOG, POWER, SHORTFALL, Curves
from logicover.model.program import CurveHelpers
from logicover.model.tables import Tables
from logicover.query.values import number
from logicover.syntax import nodes as n
from logicover.syntax.shapes import all_of, conjuncts
from logicover.tolerance import ROUNDING, TOLERANCE

_COUNT = n.Var("the count")  # no spec can use this as a name
_LARGEST_EXPONENT = 400  # so that costs and their sums stay finite
_TINY = 1e-30  # of a sum's range: the floor of one that can be any small number


def helpers(scope: Scope, curves: Curves, place: n.Node, above: Affine | None = None) -> Affine:
    assembly = scope.assembly
    lower, upper, whole = curves.extent(assembly)
    varying, first = lower < upper, len(assembly.lower)
    columns = assembly.new_helpers(int(varying.sum()), lower[varying], upper[varying], True, whole[varying])
    if len(columns):
        some, ids = curves.where(varying), assembly.ids(scope.frame.take(np.flatnonzero(varying)), scope.names)
        span, above = slice(first, len(assembly.lower)), some.sums if above is None else above.where(varying)
        assembly.curves.append(CurveHelpers(name_of(scope.statement), some, above, span, ids, place.span))
        assembly.budget.hold(scope.statement, some.size, some.sums.matrix.nnz)
    return Affine.of_columns(columns).placed(varying).shifted(np.where(varying, 0, lower))


def of_count(
    scope: Scope, term: n.Node, count: n.Aggregate, weight: np.ndarray, conditions: terms.Conditions
) -> Affine:
    """The term is evaluated at every value of the count."""
    constants, chosen = apart([*memberships(count.binders), *conjuncts(count.body)])
    inner, owners = scope.extended(count.binders, constants, chosen)
    sizes = np.bincount(owners, minlength=scope.size) + 1
    rows, counts = np.repeat(np.arange(scope.size), sizes), spread(np.zeros(scope.size, np.intp), sizes)
    at_counts = replace(scope.take(rows), frame=scope.frame.take(rows).bind(_COUNT.name, number(counts)))
    entries = np.sign(weight)[rows] * at_counts.numbers(with_count(term, _COUNT))
    if (entries == np.inf).any():
        message = f"this term is infinite, in the direction that is wanted, at a count of {counts[entries.argmax()]}"
        raise DataError(message, term.span, help="cap it with `min` or `max`")
    scope.assembly.weights.nans += int(np.isnan(entries).any())
    barred, starts = ~np.isfinite(entries), np.append(0, np.cumsum(sizes))
    tables = Tables(Affine.fixed(np.zeros(scope.size)), starts, _bridged(entries, barred, starts, rows))
    rises, falls = (bool(marks.any()) for marks in tables.directions)

    def counted(sign: float) -> Affine:
        found = terms.at_most(inner, all_of(chosen), np.full(inner.size, sign)).summed(owners, scope.size)
        return found if sign > 0 else -found

    below = counted(1.0 if rises else -1.0)
    is_exact = below.matrix.indices.max(initial=0) < scope.assembly.layout.size
    above = counted(-1.0) if rises and falls and not is_exact else below
    gain = terms.weighted(
        scope, helpers(scope, replace(tables, sums=below), term, above), np.abs(weight), conditions, term
    )
    # A run of barred counts is one comparison if it starts at 0, as it does under `log` or in a divisor.
    leading = barred & (np.cumsum(~barred) == np.append(0, np.cumsum(~barred))[starts[rows]])
    ends = leading & ~(np.roll(leading, -1) & (np.roll(counts, -1) > 0))
    for op, marked in ("≤", ends), ("=", barred & ~leading):
        if len(some := np.flatnonzero(marked)):
            test = n.Compare(op, count, _COUNT, span=term.span)
            ruin = terms.leaf(at_counts.take(some), np.full(len(some), -np.inf), (*conditions, test), term)
            gain += ruin.summed(rows[some], scope.size)
    return gain


def _bridged(entries: np.ndarray, barred: np.ndarray, starts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Barred entries get the value before them. Those at the start continue the first step, to keep a gain concave."""
    if not barred.any():
        return entries
    places, known = np.arange(len(entries)), np.append(np.where(barred, 0, entries), [0, 0])
    before = np.maximum.accumulate(np.where(barred, -1, places))
    after = np.minimum.accumulate(np.where(barred, len(entries), places)[::-1])[::-1]
    has_step = (after + 1 < starts[rows + 1]) & ~np.append(barred, [True, True])[after + 1]
    extended = known[after] - (after - places) * np.where(has_step, known[after + 1] - known[after], 0)
    return np.where(before >= starts[rows], known[before], np.where(after < starts[rows + 1], extended, 0))


def of_sum(scope: Scope, term: n.Node, curve: Curve, weight: np.ndarray, conditions: terms.Conditions) -> Affine:
    if (weight * (1 if curve.is_concave else -1) < 0).any():
        needed = "larger" if curve.is_concave else "smaller"
        raise SpecError(
            f"this term can only stand where {needed} is better, and its weight turns that round", term.span
        )
    ones = np.ones(scope.size)
    constant = ones * math.e if curve.constant is None else scope.numbers(curve.constant)
    if curve.kind == "power" and not ((constant > 0) & (constant <= 1)).all():
        raise DataError("a power of a sum over a choice must be 2, or lie between 0 and 1", term.span)
    if curve.kind == "exp" and not ((constant > 0) & (constant < np.inf)).all():
        raise DataError("a number that is raised to a sum over a choice must be positive", term.span)
    if curve.is_concave:
        gain, ruin = _concave(
            scope, term, POWER if curve.kind == "power" else LOG, curve.argument, constant, conditions
        )
        return terms.weighted(scope, gain, weight, conditions, term) + ruin
    gain = ruin = Affine.fixed(0 * ones)
    for argument in misses(curve.argument) if curve.kind == "square" else [curve.argument]:
        sums, infinite = terms.bounded(scope, argument, -np.log(constant), term, ruinous=not conditions)
        shape, floor = (SHORTFALL, -np.inf) if curve.kind == "square" else (DECAY, -_LARGEST_EXPONENT)
        gain, ruin = gain + helpers(scope, Concave(sums, shape, ones, floor * ones), term), ruin + infinite
    return terms.weighted(scope, gain, -weight, conditions, term) + ruin


def _concave(
    scope: Scope, term: n.Node, shape: int, argument: n.Node, power: np.ndarray, conditions: terms.Conditions
) -> tuple[Affine, Affine]:
    """The gain, and the infinite loss of a logarithm of nothing."""
    assembly, sums = scope.assembly, terms.bounded(scope, argument, np.ones(scope.size), term)[0]
    low, high = assembly.range_of(sums)
    if (low < -TOLERANCE * (high - low)).any():
        message = f"what stands under this can be as low as {low.min():g}, and must never be negative"
        raise DataError(message, term.span, help="sum only terms that are not negative")
    is_plain = sums.count(assembly.continuous[sums.matrix.indices]) == 0
    least = sums.reduce(np.minimum, np.abs(sums.matrix.data), 1.0)
    from_nothing = low <= np.where(sums.constant > 0, ROUNDING * high, 0)
    floor = np.where(from_nothing, np.where(is_plain, least, _TINY * high + 1e-300), low)
    gain = helpers(scope, Concave(sums, shape, power, floor), term)
    if shape != LOG or not len(rows := np.flatnonzero(from_nothing)):
        return gain, Affine.fixed(np.zeros(scope.size))
    if not is_plain[rows].all():
        raise DataError("what stands under this `log` can be 0", term.span, help="add a constant, as in `log(1 + …)`")
    some, empty = sums.take(rows), assembly.new_helpers(len(rows), sound=False)
    present = literals(some, np.arange(some.matrix.nnz)).summed(some.rows, len(rows))
    excused = terms.excuse(scope.take(rows), conditions)
    scope.take(rows).defining(empty).at_least_zero((present + excused + Affine.of_columns(empty)).shifted(-1))
    return gain, Affine.of(np.zeros(scope.size), rows, empty, np.full(len(rows), -np.inf))
