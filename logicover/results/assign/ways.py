"""The ways in which a member can meet a hit, and the distance that each of them speaks of."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from logicover.geometry.metrics import METRICS
from logicover.query.prepare import prepare, prepare_search
from logicover.syntax import nodes as n
from logicover.syntax.scope import inline_lets, substitute
from logicover.syntax.shapes import all_of, conjuncts
from logicover.syntax.words import LIKENESSES


class Nearness(NamedTuple):
    term: n.Node
    sign: int  # −1 for a similarity, of which more is nearer


@dataclass(frozen=True)
class Way:
    """`∃ binders: conditions`, where `target` follows from the range of a binder or is one of the conditions.

    `measured` and `of_extreme` finish a way, and leave all its parts prepared for the evaluator.
    """

    binders: tuple[n.Binder, ...]
    conditions: tuple[n.Node, ...]
    target: n.Member
    distance: Nearness | None = None
    cost: Nearness | None = None  # what a `min` or `max` picks its member by, if that is more than the distance
    is_extreme: bool = False  # of a `min` or `max`, which only the best member serves

    @property
    def variables(self) -> frozenset[str]:
        return frozenset(binder.name for binder in self.binders)

    @property
    def free(self) -> frozenset[str]:
        return n.Exists(self.binders, None, all_of(self.conditions)).free

    @property
    def chosen(self) -> n.Chosen:
        assert isinstance(self.target.set, n.Chosen)
        return self.target.set

    @property
    def owner(self) -> n.Node | None:
        """The index of a family, if that is what is sought: in `∃ s ∈ Sites: t ∈ Served[s]` it is s that serves."""
        index = self.chosen.index
        return index if index and index.free & self.variables and not self.target.item.free & self.variables else None


def ways_in(formula: n.Node, under_exists: bool = False) -> list[Way]:
    """The disjuncts of a formula in negation normal form. There are none unless it is a hit."""
    match formula:
        case n.Member(_, n.Chosen()):
            return [Way((), (formula,), formula)]
        case n.Exists(binders, where, body):
            body = all_of([where, body])
            if member := next((binder for binder in binders if isinstance(binder.range, n.Chosen)), None):
                return [Way(binders, conjuncts(body), n.Member(n.Var(member.name), member.range, span=member.span))]
            return [replace(way, binders=binders + way.binders) for way in ways_in(body, True)]
        case n.Or(parts):
            each = [ways_in(part, under_exists) for part in parts if part.mentions_choice]
            return [way for ways in each for way in ways] if all(each) else []
        case n.And(parts):
            chosen = [part for part in parts if part.mentions_choice]
            if len(chosen) > 1 and under_exists:
                chosen = [part for part in chosen if isinstance(part, n.Member)]
                del chosen[1:]
            if len(chosen) == 1:
                rest = tuple(part for part in parts if part is not chosen[0])
                return [replace(way, conditions=rest + way.conditions) for way in ways_in(chosen[0], under_exists)]
    return []


def measured(way: Way) -> Way:
    """With the distance that its conditions bound, or else the one that bounds the candidates of its family."""
    way = _prepared(way)
    if distance := _distance_in(way.conditions, way.variables):
        return replace(way, distance=distance)
    implied = _conditions_on_candidates(way)
    if distance := _distance_in(implied, way.variables):
        return replace(way, conditions=way.conditions + implied, distance=distance)
    return way


def of_extreme(way: Way, extreme: n.Aggregate) -> Way:
    """The way to the member at which a `min` or `max` is attained."""
    way, body, least = replace(_prepared(way), is_extreme=True), prepare(extreme.body), extreme.op == "min"
    cost = Nearness(body, 1 if least else -1)
    if distance := next(_metrics_in(body, way.variables), None):
        return replace(way, distance=distance, cost=None if cost == distance else cost)
    # A table with `default ∞` says so that a member is out of reach.
    finite = n.Compare("<", body if least else n.Negate(body), n.Number(math.inf), span=body.span)
    return replace(way, conditions=(*way.conditions, finite), distance=cost)


def _prepared(way: Way) -> Way:
    _, (target,) = prepare_search((), [way.target])
    assert isinstance(target, n.Member)
    return Way(*prepare_search(way.binders, way.conditions), target)


def _conditions_on_candidates(way: Way) -> tuple[n.Node, ...]:
    declaration, index = way.chosen.declaration, way.chosen.index
    match inline_lets(declaration.candidates):
        case n.Builder((binder,), where, body) if declaration.index and index:
            meanings = {declaration.index.name: index, binder.name: way.target.item}
            return prepare_search((), [inline_lets(substitute(all_of([where, body]), meanings))])[1]
    return ()


def _distance_in(conditions: Sequence[n.Node], variables: frozenset[str]) -> Nearness | None:
    """A built-in metric if there is one, else a bounded table, extern or likeness, else any other bounded term."""
    metrics = [metric for part in conditions for metric in _metrics_in(part, variables)]
    bounded = [term for part in conditions for term in _bounded_in(part, variables, 1)]
    return next(iter(metrics + sorted(bounded, key=lambda near: not _is_named(near.term))), None)


def _is_named(term: n.Node) -> bool:
    return isinstance(term, n.Lookup | n.ExternCall) or (isinstance(term, n.Call) and term.name in LIKENESSES)


def _links(node: n.Node, variables: frozenset[str]) -> bool:
    return bool(node.free & variables and node.free - variables)


def _metrics_in(node: n.Node, variables: frozenset[str]) -> Iterator[Nearness]:
    if not _links(node, variables) or isinstance(node, n.Binding):
        return
    if isinstance(node, n.Path):
        yield Nearness(node, 1)
    elif isinstance(node, n.Call) and node.name in METRICS:
        yield Nearness(node, -1 if METRICS[node.name].norm is None else 1)
    else:
        for child in node.children:
            yield from _metrics_in(child, variables)


def _bounded_in(formula: n.Node, variables: frozenset[str], sign: int) -> Iterator[Nearness]:
    match formula:
        case n.Not(operand):
            yield from _bounded_in(operand, variables, -sign)
        case n.And(parts) | n.Or(parts):
            for part in parts:
                yield from _bounded_in(part, variables, sign)
        case n.Compare("<" | "≤" | ">" | "≥" as op, left, right) if _links(left, variables) != _links(right, variables):
            on_the_left = _links(left, variables)
            yield Nearness(left if on_the_left else right, sign if on_the_left == (op in "<≤") else -sign)
