"""Restates the hits for points that were not in the data, and so have coordinates and columns but no entries."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from logicover.data.instance import ElementSet
from logicover.data.new_points import has_points, read_new_points
from logicover.data.values import folded
from logicover.geometry.metrics import METRICS
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare_search
from logicover.query.values import Frame, Kind, Value
from logicover.results.assign.hits import Hit
from logicover.results.assign.ways import Way
from logicover.syntax import nodes as n
from logicover.syntax.shapes import all_of, any_of, conjuncts


class Restated(NamedTuple):
    variable: str
    points: Frame  # binds the variable to each new point
    hit: Hit  # over the other variables, with the conditions that can be tested


def restated(ev: Evaluator, hits: list[Hit], given: Any) -> Iterator[Restated]:
    """Each hit with a distance that can be measured from a new point."""
    read: dict[str, ElementSet] = {}
    for hit in hits:
        for binder in hit.binders:
            like = _elements_of(ev, binder)
            others = tuple(other for other in hit.binders if other is not binder)
            if like is None or any(binder.name in other.range.free for other in others):
                continue
            anything = _Knowledge(binder.name, has_points(like), lambda _: True)
            if not (ways := [way for way in hit.ways if anything.can_measure(way)]):
                continue
            if like.name not in read:
                read[like.name] = read_new_points(given, like)
            new = read[like.name]
            known = anything._replace(has_column=set(map(folded, new.column_names)).__contains__)
            guards = tuple(guard for guard in hit.guards if binder.name not in guard.free)
            points = Frame(new.size, {binder.name: Value(Kind.ELEMENT, np.arange(new.size), of=new)})
            yield Restated(binder.name, points, Hit(hit.rule, others, guards, tuple(map(known.testable, ways))))
            break


def unconditional(way: Way) -> Way:
    """Any member will do, and only its distance counts."""
    return replace(way, conditions=tuple(part for part in way.conditions if part == way.target), cost=None)


def _elements_of(ev: Evaluator, binder: n.Binder) -> ElementSet | None:
    (hull,), _ = prepare_search([binder], [])
    if hull.range.free:
        return None
    members = ev.domain(hull.range).members
    return members.of if members.kind is Kind.ELEMENT else None


class _Knowledge(NamedTuple):
    """What is known of the new point that a variable stands for."""

    variable: str
    has_point: bool
    has_column: Callable[[str], bool]  # of a folded name

    def can_measure(self, way: Way) -> bool:
        if way.distance is None or self.variable not in way.distance.term.free:
            return False
        return all(map(self._can_evaluate, (way.distance.term, way.target, *way.binders)))

    def testable(self, way: Way) -> Way:
        cost = way.cost if way.cost and self._can_evaluate(way.cost.term) else None
        return replace(way, conditions=conjuncts(all_of(self._testable_parts(way.conditions))), cost=cost)

    def _testable_parts(self, parts: Sequence[n.Node]) -> Iterator[n.Node]:
        """What is left of the parts of an ∧ or an ∨, as if the tests that cannot be made had not been written."""
        for part in parts:
            if self._can_evaluate(part):
                yield part
            elif isinstance(part, n.And | n.Or) and (left := list(self._testable_parts(part.parts))):
                yield (all_of if isinstance(part, n.And) else any_of)(left, part.span)

    def _can_evaluate(self, node: n.Node) -> bool:
        if self.variable not in node.free:
            return True
        if isinstance(node, n.Var):
            return False
        if isinstance(node, n.Field) and isinstance(node.element, n.Var):
            return self.has_column(folded(node.column))
        of_points = isinstance(node, n.ExternCall | n.Component) or (isinstance(node, n.Call) and node.name in METRICS)
        return all(
            (of_points and self.has_point and isinstance(child, n.Var)) or self._can_evaluate(child)
            for child in node.children
        )
