"""The hits whose rows can be drawn, and what has become of each row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from logicover.driver.analysis import Analysis
from logicover.query import aggregates
from logicover.query.domain import Domain
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare
from logicover.query.values import Frame, Kind, Value, is_undefined
from logicover.results.assign.hits import Hit, hits_of
from logicover.results.assign.nearest import Nearest, rows_of
from logicover.results.assign.ways import Way
from logicover.results.scene.reach import DrawnReach, reach_of
from logicover.syntax import nodes as n
from logicover.syntax.scope import inline_lets
from logicover.syntax.shapes import all_of
from logicover.syntax.statements import Rule

EXEMPT, SERVED, UNSERVED, UNMET = range(4)  # a row of several hits takes the largest


@dataclass(frozen=True, eq=False)
class DrawnNeed:
    """A hit, seen from one of its variables."""

    hit: Hit
    variable: str
    name: str
    everyone: Domain  # the variable's whole set, with those that are exempt
    reaches: tuple[DrawnReach | None, ...]  # for each way
    is_certain: bool  # that any answer serves all its rows
    is_a_rule: bool  # and not a part of a count

    @property
    def asks_for_service(self) -> bool:
        """Unlike `x ∈ S`, and unlike a rule about the members themselves."""
        about_members = any(binder.range.mentions_choice for binder in self.hit.binders)
        return any(way.binders for way in self.hit.ways) and not about_members

    @property
    def keeps(self) -> bool:
        """Whether it puts its rows themselves in a chosen set, whatever else is chosen."""
        way, *others = self.hit.ways
        is_plain = self.is_a_rule and not others and not way.binders and way.conditions == (way.target,)
        parts = (*self.hit.binders, *self.hit.guards)
        return is_plain and way.target.item == n.Var(self.variable) and not any(p.mentions_choice for p in parts)

    def positions(self, ev: Evaluator, rows: Frame) -> np.ndarray:
        return self.everyone.locate(ev.store, rows[self.variable].full(rows.size), n.Var(self.variable))

    def states(self, ev: Evaluator, rows: Frame, answered: bool) -> np.ndarray:
        states, positions = np.full(self.everyone.size, EXEMPT, np.int8), self.positions(ev, rows)
        states[positions] = SERVED
        if not (answered and self.is_certain):
            served = np.logical_or.reduce([_serves(ev, way, rows) for way in self.hit.ways])
            states[positions[~served]] = UNSERVED
        return states

    def rows(self, ev: Evaluator) -> Frame:
        return rows_of(ev, self.hit)

    def blamed(self, ev: Evaluator, violations: Sequence[Mapping[str, Any]]) -> np.ndarray:
        """The positions of the rows that the violations name."""
        ids = [
            v["where"][self.variable] for v in violations if v["rule"] == self.hit.rule and self.variable in v["where"]
        ]
        members = self.everyone.members
        if members.kind is Kind.ELEMENT:
            found = members.of.find(list(map(str, ids))) if ids else np.zeros(0, np.intp)
            return found[found >= 0]
        wanted = set(ids)
        return np.flatnonzero([id in wanted for id in ev.store.plain(members)])


def needs_of(ev: Evaluator, analysis: Analysis) -> Iterator[DrawnNeed]:
    hits = hits_of(analysis)
    counts = Counter(hit.rule for hit in hits)
    plain = {rule.name for rule in analysis.module.all(Rule) if counts[rule.name] == 1 and not _counts_members(rule)}
    rules = {rule.name for rule in analysis.module.all(Rule) if not _counts_members(rule)}
    for hit in hits:
        certain = analysis.form.kind == "cover" and hit.rule in plain
        for binder in hit.binders:
            whole = _whole(binder.range)
            if whole.free or (isinstance(whole, n.Chosen) and whole.index):
                continue
            items = ev.domain(prepare(whole)).members
            if items.kind is Kind.ELEMENT:
                name, items = items.of.name, Value(Kind.ELEMENT, np.arange(items.of.size), of=items.of)
            else:
                name = str(whole)
            reaches = tuple(reach_of(ev, way, binder.name, items) for way in hit.ways)
            yield DrawnNeed(hit, binder.name, name, Domain(items), reaches, certain, hit.rule in rules)


def _counts_members(rule: Rule) -> bool:
    """Then a row may ask for none."""
    nodes = inline_lets(rule.formula).walk()
    return any(isinstance(node, n.Aggregate | n.Bars) and node.mentions_choice for node in nodes)


def _whole(members: n.Node) -> n.Node:
    """A superset that takes no test to list."""
    match members:
        case n.Builder((binder,)):
            return _whole(binder.range)
        case n.SetOperation("∩" | "∖", left, _):
            return _whole(left)
    return members


def _serves(ev: Evaluator, way: Way, rows: Frame) -> np.ndarray:
    if len(way.binders) != 1:
        return Nearest(ev, rows, way).positions >= 0
    found = aggregates.exists(ev, way.binders[0], all_of(way.conditions), rows).full(rows.size)
    return found.data & ~is_undefined(found.undefined)
