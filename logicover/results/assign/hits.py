"""Finds the hits of a spec wherever they stand: under ∀, in a count that must be large, or in an objective."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from logicover.driver.analysis import Analysis
from logicover.logic.negation import push_negation
from logicover.logic.pipeline import normalise_term
from logicover.results.assign.ways import Way, measured, of_extreme, ways_in
from logicover.syntax import nodes as n
from logicover.syntax.shapes import all_of, conjuncts, disjuncts, is_formula, literal_number, negation
from logicover.syntax.statements import Rule

_EITHER = 0  # as a direction: neither larger (1) nor smaller (−1) is known to be better


@dataclass(frozen=True)
class Hit:
    """Its rows are the bindings that pass the guards; the others are exempt. Any one of the ways serves a row."""

    rule: str
    binders: tuple[n.Binder, ...] = ()
    guards: tuple[n.Node, ...] = ()
    ways: tuple[Way, ...] = ()

    def under(self, binders: tuple[n.Binder, ...], guards: Iterable[n.Node] = ()) -> Hit:
        return replace(self, binders=self.binders + binders, guards=(*self.guards, *guards))

    def met_by(self, ways: Iterable[Way]) -> Hit:
        return replace(self, ways=tuple(ways))


def hits_of(analysis: Analysis) -> list[Hit]:
    """Those of the rules in order, then those of the objectives."""
    hits: list[Hit] = []
    for rule in analysis.module.all(Rule):
        hits.extend(_in_formula(normalise_term(rule.formula), Hit(rule.name), counted=False))
    for rank, objective in enumerate(analysis.form.objectives):
        place = Hit(f"objective {rank + 1}" if rank else "objective")
        hits.extend(_in_term(normalise_term(objective.term), place, 1 if objective.maximize else -1))
    return list(dict.fromkeys(hits))


def _in_formula(formula: n.Node, place: Hit, counted: bool) -> Iterator[Hit]:
    """For a formula that is wanted true. One that is `counted` stands in a sum."""
    if not formula.mentions_choice:
        return
    match formula:
        case n.Forall(binders, _, body):
            yield from _in_formula(body, place.under(binders), counted)
        case n.And(parts):
            for part in parts:
                yield from _in_formula(part, place, counted)
        case n.Compare(op, left, right) | n.Not(n.Compare(op, left, right)):
            direction = _EITHER if op in "=≠" else 1 if (op in ">≥") == isinstance(formula, n.Compare) else -1
            yield from _in_term(left, place, direction)
            yield from _in_term(right, place, -direction)
        case n.Exists(binders, _, body) if not ways_in(formula):
            yield from _in_formula(body, place.under(binders, _fixed(conjuncts(body))), counted)
        case n.Or() | n.Exists() | n.Member():
            yield from _in_disjunction(disjuncts(formula), place, counted)


def _in_disjunction(parts: tuple[n.Node, ...], place: Hit, counted: bool) -> Iterator[Hit]:
    """A row is exempt where a part that asks for no member holds."""
    ways = [way for part in parts for way in ways_in(part)]
    others = [part for part in parts if not ways_in(part)]
    excuses = [part for part in others if not _is_for_no_members(part) and not any(_in_formula(part, place, counted))]
    place = place.under((), map(negation, excuses))
    weighs_members = counted and len(ways) == 1 and not ways[0].binders and isinstance(ways[0].target.item, n.Var)
    if ways and not weighs_members:
        yield place.met_by(map(measured, ways))
    for part in others:
        yield from _in_formula(part, place, counted)


def _is_for_no_members(part: n.Node) -> bool:
    """The `t = ∞` that stands beside the hit made of `min(c ∈ S: e) ≤ t`. It exempts no row."""
    return isinstance(part, n.Compare) and part.op == "=" and literal_number(part.right) in (math.inf, -math.inf)


def _fixed(parts: Iterable[n.Node]) -> list[n.Node]:
    return [part for part in parts if not part.mentions_choice]


def _in_term(term: n.Node, place: Hit, direction: int) -> Iterator[Hit]:
    """A weight from the data is taken to be positive."""
    if not term.mentions_choice:
        return
    if is_formula(term):
        if direction >= 0:
            yield from _in_formula(term, place, counted=True)
        if direction <= 0:
            yield from _in_formula(push_negation(negation(term)), place, counted=True)
        return
    match term:
        case n.Aggregate():
            yield from _in_aggregate(term, place, direction)
        case n.If(condition, then, otherwise):
            yield from _in_term(condition, place, _EITHER)
            yield from _in_term(then, place.under((), [condition]), direction)
            yield from _in_term(otherwise, place.under((), [negation(condition)]), direction)
        case n.Negate(operand):
            yield from _in_term(operand, place, -direction)
        case n.Arithmetic("-", left, right):
            yield from _in_term(left, place, direction)
            yield from _in_term(right, place, -direction)
        case n.Arithmetic("*" | "/", left, right):
            yield from _in_term(left, place, -direction if isinstance(right, n.Negate) else direction)
            yield from _in_term(right, place, -direction if isinstance(left, n.Negate) else direction)
        case _:
            keeps = (
                term.op == "+"
                if isinstance(term, n.Arithmetic)
                else isinstance(term, n.Call) and term.name in ("min", "max")
            )
            for child in term.children:
                yield from _in_term(child, place, direction if keeps else _EITHER)


def _in_aggregate(term: n.Aggregate, place: Hit, direction: int) -> Iterator[Hit]:
    """It ranges over the members that can serve one row, or else over rows."""
    extreme = term.op in ("min", "max")
    counts = not extreme and is_formula(term.body)
    tests = conjuncts(all_of([term.where, term.body if counts else None]))
    ways = ways_in(n.Exists(term.binders, None, all_of(tests)))
    if len(ways) == 1 and ways[0].binders == term.binders and (counts or not term.body.mentions_choice):
        if extreme and term.free and direction != (1 if term.op == "min" else -1):
            yield place.met_by([of_extreme(ways[0], term)])
            return
        if not extreme and ways[0].free and direction >= 0:
            yield place.met_by([measured(ways[0])])
            return
    for test in tests:
        yield from _in_term(test, place.under(term.binders, _fixed(tests)), direction)
    if not counts:
        yield from _in_term(term.body, place.under(term.binders, tests), direction)
