"""Lowers the least or the greatest of terms that depend on the choice, and the worst of the members' own values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from logicover.errors import DataError
from logicover.ground import curves, formulas, terms
from logicover.ground.scope import Scope, apart
from logicover.logic.clauses import memberships
from logicover.logic.negation import push_negation
from logicover.model.affine import Affine
from logicover.model.curves import Ramps
from logicover.syntax import nodes as n
from logicover.syntax.shapes import conjuncts

Part = tuple[Scope, np.ndarray, Affine]
"""Expressions, each for the row of a scope that owns it."""


def least(scope: Scope, parts: list[Part], place: n.Node, over_nothing: float = np.nan) -> Affine:
    """A helper for each row that is at most each of its expressions. Those that are NaN are skipped."""
    assembly, size = scope.assembly, scope.size
    low, high, whole = np.full(size, np.inf), np.full(size, over_nothing), np.ones(size, bool)
    ruinous, finite = Affine.fixed(np.zeros(size)), []
    for inner, owners, expression in parts:
        expression, infinite = expression.split()
        if (infinite.matrix.data > 0).any():
            raise terms.uncapped(place)
        ruinous += infinite.summed(owners, size)
        smallest, most = assembly.range_of(expression)
        np.fmin.at(low, owners, smallest)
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


def greatest(
    scope: Scope, cases: Sequence[tuple[Scope, np.ndarray, n.Node]], weight: np.ndarray, place: n.Node
) -> Affine:
    """Of weight × each case's term, by a tournament of `max(a, b) = b + max(0, a − b)`. Over nothing it is −∞."""
    # Of two terms, the first is never subtracted.
    is_pair = len(cases) == 2 and all(inner is scope for inner, _, _ in cases)
    ups = [terms.bounded(inner, term, weight[owners], place, fixed=True)[0] for inner, owners, term in cases]
    downs = [
        -ups[0] if is_pair and not k else terms.bounded(inner, term, -weight[owners], place, fixed=True)[0]
        for k, (inner, owners, term) in enumerate(cases)
    ]
    up, down, owners = Affine.stacked(ups), Affine.stacked(downs), np.concatenate([case[1] for case in cases])
    endless = np.bincount(owners, up.constant == np.inf, scope.size) > 0
    order = np.flatnonzero(np.isfinite(up.constant) & ~endless[owners])
    order = order[np.argsort(owners[order], kind="stable")]
    up, down, owners = up.take(order), down.take(order), owners[order]
    while len(a := np.flatnonzero((_ranks(owners) % 2 == 0) & (np.diff(owners, append=-1) == 0))):
        here, b, rest = scope.take(owners[a]), a + 1, np.delete(np.arange(len(owners)), np.append(a, a + 1))
        winners = up.take(b) + curves.helpers(here, Ramps(up.take(a) + down.take(b)), place)
        owners, is_final = np.append(owners[a], owners[rest]), np.bincount(owners).max() <= 2
        sides = [(here, np.arange(len(a)), down.take(side)) for side in (a, b)]
        order, losers = np.argsort(owners, kind="stable"), -winners if is_final else least(here, sides, place)
        up, down = (Affine.stacked([new, old.take(rest)]).take(order) for new, old in ((winners, up), (losers, down)))
        owners = owners[order]
    absent = np.bincount(owners, minlength=scope.size) == 0
    return up.summed(owners, scope.size).shifted(np.where(endless, np.inf, np.where(absent, -np.inf, 0)))


def _ranks(owners: np.ndarray) -> np.ndarray:
    return np.arange(len(owners)) - np.searchsorted(owners, owners)


def worst_of(
    scope: Scope, arguments: Sequence[n.Node], weight: np.ndarray, conditions: terms.Conditions, place: n.Node
) -> Affine:
    """The least `weight × option`, or ∞. Each argument is an extreme over a choice, or a constant that caps them."""
    assembly, (caps, extremes), everyone = scope.assembly, apart(arguments), np.arange(scope.size)
    cap = np.fmin.reduce([np.full(scope.size, np.inf), *(weight * scope.numbers(term) for term in caps)])
    if (cap == -np.inf).any():
        raise DataError("a term here is infinite whatever is chosen", place.span)
    options, ruin, top = [], Affine.fixed(np.zeros(scope.size)), np.where(cap < np.inf, cap, -np.inf)
    for term in extremes:
        assert isinstance(term, n.Aggregate)
        constants, chosen = apart([*memberships(term.binders), *conjuncts(term.where and push_negation(term.where))])
        inner, owners = scope.extended(term.binders, constants, chosen)
        values = terms.bounded(inner, term.body, weight[owners], place, fixed=True)[0]
        if len(rows := np.flatnonzero(values.constant == -np.inf)):
            lost = terms.leaf(inner.take(rows), values.constant[rows], (*conditions, *chosen), place)
            ruin += lost.summed(owners[rows], scope.size)
        rows = np.flatnonzero(np.isfinite(values.constant) & (assembly.range_of(values)[0] < cap[owners]))
        inner, owners, values = inner.take(rows), owners[rows], values.take(rows)
        np.maximum.at(top, owners, np.minimum(assembly.range_of(values)[1], cap[owners]))
        options.append((inner, owners, values, terms.excuse(inner, tuple(chosen))))
    top = np.where(top > -np.inf, top, 0)
    parts: list[Part] = [(scope, everyone, Affine.fixed(top))]
    for inner, owners, values, absent in options:
        parts.append((inner, owners, values + absent.scaled(top[owners] - assembly.range_of(values)[0])))
    gain = terms.weighted(scope, least(scope, parts, place), np.ones(scope.size), conditions, place) + ruin
    # A helper that can be 1 only if no option is there stands for the extreme over nothing.
    uncapped, empty = np.flatnonzero(cap == np.inf), np.full(scope.size, -1)
    empty[uncapped] = assembly.new_helpers(len(uncapped))
    needs = [(scope, everyone, formulas.witness(scope, condition)) for condition in conditions if len(uncapped)]
    for inner, owners, allowed in [*((inner, owners, absent) for inner, owners, _, absent in options), *needs]:
        rows = np.flatnonzero(empty[owners] >= 0)
        own = empty[owners[rows]]
        inner.take(rows).defining(own).at_least_zero(allowed.take(rows) + -Affine.of_columns(own))
    return gain + Affine.of(np.zeros(scope.size), uncapped, empty[uncapped], np.full(len(uncapped), np.inf))
