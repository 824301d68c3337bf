"""Lowers `min` and `max` over a choice: a helper for each option, or, where those are many, one for each term."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from logicover.errors import DataError
from logicover.ground import formulas, queries
from logicover.ground.scope import Scope, apart, is_pick
from logicover.logic.clauses import memberships
from logicover.logic.negation import push_negation
from logicover.model.affine import Affine
from logicover.model.program import Options
from logicover.model.unlisted import Unlisted
from logicover.query.cheapest import PairCosts
from logicover.query.cost_ranges import CostRange, cost_range
from logicover.query.prepare import prepare, prepare_search
from logicover.query.values import Frame
from logicover.syntax import nodes as n
from logicover.syntax.shapes import all_of, conjuncts, negation

_INFINITE = "a term here is infinite in the direction that is wanted"
_FINEST = 1e-6  # of the dearest option: a guess at the cheapest, where they are not listed


def best_of(
    scope: Scope, terms: Sequence[n.Node], weight: np.ndarray, conditions: Sequence[n.Node], place: n.Node
) -> Affine:
    """The greatest `weight × option`, or −∞. Each term is an extreme over a choice, or a constant that caps them."""
    caps, extremes = apart(terms)
    cap = np.fmax.reduce([np.full(scope.size, -np.inf), *(np.sign(weight) * scope.numbers(term) for term in caps)])
    if (cap == np.inf).any():
        raise DataError(_INFINITE, place.span)
    if len(extremes) == 1 and (found := _unlisted(scope, extremes[0], -cap, conditions)) is not None:
        return found.scaled(np.abs(weight))
    capped = np.flatnonzero(cap > -np.inf)
    cases = [_options(scope, term, weight, conditions) for term in extremes]
    cases.append((scope.take(capped), capped, all_of(conditions), (cap * np.abs(weight))[capped]))
    if conditions:  # where they fail, the term has one more option, which is 0
        cases.append((scope, np.arange(scope.size), formulas.opposite(all_of(conditions)), np.zeros(scope.size)))
    return _listed(scope, [case for case in cases if case[0].size or case is cases[0]])


Case = tuple[Scope, np.ndarray, n.Node, np.ndarray]
"""Options: their bindings, the term of each, the formula that makes it available, and its value."""


def _tests(term: n.Aggregate) -> tuple[list[n.Node], list[n.Node]]:
    return apart([*memberships(term.binders), *conjuncts(term.where and push_negation(term.where))])


def _options(scope: Scope, term: n.Node, weight: np.ndarray, conditions: Sequence[n.Node]) -> Case:
    assert isinstance(term, n.Aggregate)
    constants, chosen = _tests(term)
    inner, owners = scope.extended(term.binders, constants, chosen)
    values = weight[owners] * inner.numbers(term.body)
    if (values == np.inf).any():
        raise DataError(_INFINITE, term.span)
    rows = np.flatnonzero(np.isfinite(values))
    return inner.take(rows), owners[rows], all_of([*chosen, *conditions]), values[rows]


def _listed(scope: Scope, cases: list[Case]) -> Affine:
    """Each term takes exactly one of its options, or its fallback."""
    assembly, offers = scope.assembly, [formulas.witness(inner, formula) for inner, _, formula, _ in cases]
    owners, values = np.concatenate([case[1] for case in cases]), np.concatenate([case[3] for case in cases])
    assembly.weights.note(values)
    first = len(assembly.lower)
    taken, fallbacks = assembly.new_helpers(len(values), continuous=True), assembly.new_helpers(scope.size)
    ends = np.cumsum([offered.size for offered in offers])
    for case, offered, helpers in zip(cases, offers, np.split(taken, ends), strict=False):
        case[0].defining(helpers).at_least_zero(offered + -Affine.of_columns(helpers))
    surplus = (Affine.of_columns(taken).summed(owners, scope.size) + Affine.of_columns(fallbacks)).shifted(-1)
    for side in surplus, -surplus:
        scope.defining(fallbacks).at_least_zero(side)
    spans = slice(first, first + len(taken)), slice(first + len(taken), len(assembly.lower))
    assembly.options.append(Options(owners, Affine.stacked(offers), values, *spans))
    entries = np.append(owners, np.arange(scope.size)), np.append(taken, fallbacks)
    return Affine.of(np.zeros(scope.size), *entries, np.append(values, np.full(scope.size, -np.inf)))


def _needs_no_helper(formula: n.Node) -> bool:
    if isinstance(formula, n.And | n.Or):
        chosen = apart(formula.parts)[1]
        return (len(chosen) == 1 or isinstance(formula, n.Or)) and all(map(_needs_no_helper, chosen))
    return is_pick(formula) or is_pick(negation(formula))


def _unlisted(scope: Scope, term: n.Node, cap: np.ndarray, conditions: Sequence[n.Node]) -> Affine | None:
    """Minus the least cost, if the options are many and each candidate is available to all the terms or to none."""
    assert isinstance(term, n.Aggregate)
    assembly, ev, binder, (constants, chosen) = scope.assembly, scope.assembly.ev, term.binders[0], _tests(term)
    available = all_of(chosen)
    if len(term.binders) > 1 or binder.range.free or available.free != {binder.name} or not _needs_no_helper(available):
        return None
    (hull,), tests = prepare_search(term.binders, constants)
    domain = ev.domain(hull.range)
    if scope.size * domain.size <= assembly.most_options or domain.undefined is not None:
        return None
    if constants and queries.search(ev, scope.frame, term.binders, constants).estimate() <= assembly.most_options:
        return None
    columns, _ = Scope(assembly, scope.statement, Frame(1)).extended(term.binders, (), chosen)
    domain = replace(domain, members=columns.frame[binder.name].full(columns.size))
    tests = tuple(test for test in tests if not test.mentions_choice)
    costs = PairCosts(ev, scope.frame, binder.name, domain, tests, prepare(term.body), 1 if term.op == "min" else -1)
    known = cost_range(costs)
    if (known.floor == -np.inf).any():
        raise DataError(_INFINITE, term.span)
    if not columns.size or (conditions and (np.minimum(known.floor, cap) < 0).any()):
        return None
    waived = formulas.witness(scope, formulas.opposite(all_of(conditions))) if conditions else None
    return _helpers(scope, costs, known, cap, formulas.witness(columns, available), waived)


def _helpers(
    scope: Scope, costs: PairCosts, known: CostRange, cap: np.ndarray, offered: Affine, waived: Affine | None
) -> Affine:
    assembly, capped = scope.assembly, cap < np.inf
    floor, ceiling = np.minimum(known.floor, cap), np.where(capped, cap, known.ceiling)
    floor = floor if waived is None else np.zeros(scope.size)
    assembly.weights.note(np.append(floor, _FINEST * ceiling))
    first = len(assembly.lower)
    helpers = assembly.new_helpers(scope.size, -ceiling, -floor, continuous=True, whole=False)
    own, fallbacks = ~capped & ~(known.total & (waived is None)), np.full(scope.size, -1)
    fallbacks[own] = assembly.new_helpers(int(own.sum()))
    if (sharing := ~capped & ~own).any():
        fallbacks[sharing] = assembly.new_helpers(1)
    span = slice(first, first + scope.size)
    assembly.unlisted.append(Unlisted(costs, offered, waived, floor, ceiling, capped | known.total, span, fallbacks))
    return Affine.of_columns(helpers) + Affine.of_columns(fallbacks).scaled(np.full(scope.size, -np.inf))
