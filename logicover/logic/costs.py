"""Reads an objective as a weighted size: a constant, plus a cost for each member."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from logicover.logic.clauses import DoesNotFactor, Pick, memberships
from logicover.syntax import nodes as n
from logicover.syntax.shapes import conjuncts, is_pick, negation

_ONE = n.Number(1.0)


@dataclass(frozen=True)
class Cost:
    """`sum(binders where conditions ∧ pick: weight)`, or a constant if there is no pick."""

    binders: tuple[n.Binder, ...]
    conditions: tuple[n.Node, ...]
    weight: n.Node
    pick: Pick | None


def summands(term: n.Node) -> Iterator[n.Node]:
    match term:
        case n.Arithmetic("+" | "-" as op, left, right):
            yield from summands(left)
            yield from summands(right if op == "+" else n.Negate(right, span=right.span))
        case n.Negate(operand):
            yield from (n.Negate(part, span=part.span) for part in summands(operand))
        case _:
            yield term


def costs_in(term: n.Node) -> list[Cost]:
    if not term.mentions_choice:
        return [Cost((), (), term, None)]
    match term:
        case n.Member(item, n.Chosen() as chosen) if is_pick(term):
            return [Cost((), (), _ONE, Pick(item, chosen))]
        case n.And(parts):
            return _sum((), parts, _ONE, term)
        case n.Negate(operand):
            return [replace(cost, weight=n.Negate(cost.weight, span=term.span)) for cost in costs_in(operand)]
        case n.Arithmetic("+", left, right):
            return costs_in(left) + costs_in(right)
        case n.Arithmetic("-", left, right):
            return costs_in(left) + costs_in(n.Negate(right, span=right.span))
        case n.Arithmetic("*" | "/" as op, left, right) if not right.mentions_choice:
            return _scaled(costs_in(left), op, right)
        case n.Arithmetic("*", left, right) if not left.mentions_choice:
            return _scaled(costs_in(right), "*", left)
        case n.If(condition, then, otherwise) if not condition.mentions_choice:
            return _sum((), (condition,), then, term) + _sum((), (negation(condition),), otherwise, term)
        case n.If(condition, then, otherwise) if not (then.mentions_choice or otherwise.mentions_choice):
            extra = n.Arithmetic("-", then, otherwise, span=term.span)
            return costs_in(otherwise) + _sum((), conjuncts(condition), extra, term)
        case n.Aggregate(binders, where, body, "count"):
            return _sum(binders, (*memberships(binders), *conjuncts(where), *conjuncts(body)), _ONE, term)
        case n.Aggregate(binders, where, body, "sum"):
            return _sum(binders, (*memberships(binders), *conjuncts(where)), body, term)
    raise _no_weighted_size(term)


def _no_weighted_size(term: n.Node) -> DoesNotFactor:
    return DoesNotFactor("this is not a weighted size: what a member costs depends on the other members", term.span)


def _scaled(costs: list[Cost], op: str, factor: n.Node) -> list[Cost]:
    def weight(old: n.Node) -> n.Node:
        return factor if op == "*" and old == _ONE else n.Arithmetic(op, old, factor, span=factor.span)

    return [replace(cost, weight=weight(cost.weight)) for cost in costs]


def _sum(binders: tuple[n.Binder, ...], tests: tuple[n.Node, ...], body: n.Node, place: n.Node) -> list[Cost]:
    chosen = [test for test in tests if test.mentions_choice]
    if len(chosen) + body.mentions_choice > 1:
        raise _no_weighted_size(place)
    costs = _scaled(costs_in(chosen[0]), "*", body) if chosen else costs_in(body)
    guards = tuple(test for test in tests if not test.mentions_choice)
    return [Cost(binders + cost.binders, guards + cost.conditions, cost.weight, cost.pick) for cost in costs]
