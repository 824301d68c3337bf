"""Reads a way to meet a hit as geometry: its distance, its classes, and the balls that tell the truth about it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logicover.query.domain import Domain
from logicover.query.evaluator import Evaluator
from logicover.query.joins.measures import Measure, measures_in
from logicover.query.joins.radius import radii
from logicover.query.joins.sides import Sides
from logicover.query.values import Frame, Value
from logicover.results.assign.ways import Way
from logicover.results.scene.places import Trait
from logicover.syntax import nodes as n

_TOLERANCE = 5e-3  # between the radius within which a conjunct holds and that beyond which it fails


class Bound(NamedTuple):
    conjunct: n.Node
    measure: Measure


@dataclass(frozen=True, eq=False)
class DrawnReach:
    """How the members in a range reach the rows of one variable."""

    row: str
    member: str
    members: Domain
    metric: str | None  # None if no distance between points is involved
    places: tuple[Trait, Trait] | None  # of a row and of a member
    classes: tuple[Trait, Trait] | None
    bounds: tuple[
        tuple[Bound, ...], ...
    ]  # those of the one distance, or of each side of a box; none if balls would lie
    filters: tuple[n.Node, ...]  # on the member alone

    def around_members(self, ev: Evaluator, rows: Value) -> tuple[Value, np.ndarray] | None:
        """The members that reach anything, with their radii, if those are the same for all rows."""
        members = Frame(self.members.size, {self.member: self.members.members})
        able = self.members.members.take(ev.not_false(self.filters, members)[0])
        found = self._radii(Sides.of(ev, Frame(len(able.data), {self.member: able}), self.row, Domain(rows)))
        return None if found is None else (able, found)

    def around_rows(self, ev: Evaluator, rows: Value) -> np.ndarray | None:
        """The radius within which each row needs a member, if that is the same for all members."""
        sides = Sides.of(ev, Frame(len(rows.data), {self.row: rows}), self.member, self.members)
        return None if self.filters else self._radii(sides)

    def _radii(self, sides: Sides) -> np.ndarray | None:
        if not (self.bounds and sides.rows.size and sides.columns.size):
            return None
        found = np.full((sides.rows.size, len(self.bounds)), np.inf)
        for axis, bounds in enumerate(self.bounds):
            for conjunct, measure in bounds:
                both = radii(sides, conjunct, measure.node, measure.sign)
                outer, inner = (np.maximum(radius, -1e-300) for radius in both)
                if not np.isclose(outer, inner, _TOLERANCE, 1e-30).all():
                    return None
                if measure.metric.name == "squared dist":
                    inner = np.sign(inner) * np.sqrt(np.abs(inner))
                found[:, axis] = np.minimum(found[:, axis], inner)
        return found if np.isfinite(found).all(axis=1).any() else None


def reach_of(ev: Evaluator, way: Way, row: str, rows: Value) -> DrawnReach | None:
    if len(way.binders) != 1 or way.binders[0].range.free:
        return None
    member, members = way.binders[0].name, ev.domain(way.binders[0].range)
    sides, pair = Sides.of(ev, Frame(len(rows.data), {row: rows}), member, members), {row, member}
    bounds: dict[Measure, list[Bound]] = {}
    matches: list[tuple[Trait, Trait]] = []
    others: list[n.Node] = []
    for part in way.conditions:
        if member not in part.free or len(part.free) == 1 or _only_keeps_apart(part):
            continue
        measures = set(measures_in(sides, part)) if part.free == pair else set()
        if len(measures) == 1 and (measure := measures.pop()).row.free == {row}:
            bounds.setdefault(measure, []).append(Bound(part, measure))
        elif (match := classes_in(part, row)) and part.free == pair and isinstance(part, n.Compare):
            matches.append(match)
            others.extend([part] if part.op == "≠" or len(matches) > 1 else [])
        else:
            others.append(part)
    spoken = list(measures_in(sides, way.distance.term)) if way.distance and way.distance.term.free == pair else []
    # `|x.day − c.day| ≤ 1` beside some other test of likeness does not make points of the elements.
    known = [m for m in (*spoken, *bounds) if m.row.free == {row} and (_is_called(m) or not others)]
    metric, places, exact = None, None, len(bounds) == 1 and not others
    if len(bounds) == 2 and not others and all(map(_is_a_band, bounds)):
        ends = zip(*((*m.row.children, *m.column.children) for m in bounds), strict=True)
        of_row, of_member = (Trait.of(n.Vector(items)) for items in ends)
        metric, places, exact = "chebyshev", (of_row, of_member), True
    elif known:
        metric = known[0].metric.name.removeprefix("squared ")
        places = Trait.of(known[0].row), Trait.of(known[0].column)
        exact = exact and known[0] in bounds
    filters = tuple(part for part in way.conditions if part.free <= {member})
    kept = tuple(map(tuple, bounds.values())) if exact else ()
    return DrawnReach(row, member, members, metric, places, next(iter(matches), None), kept, filters)


def classes_in(test: n.Node, row: str) -> tuple[Trait, Trait] | None:
    """The two sides of `y[x] = y[c]` or `y[x] ≠ y[c]`, the row's first."""
    if isinstance(test, n.Compare) and test.op in "=≠" and len(test.free) == 2:
        for own, other in (test.left, test.right), (test.right, test.left):
            if own.free == {row} and len(other.free) == 1 and all(map(_is_data, (own, other))):
                return Trait.of(own), Trait.of(other)
    return None


def _is_data(term: n.Node) -> bool:
    return isinstance(term, n.Field | n.Lookup)


def _only_keeps_apart(test: n.Node) -> bool:
    """`c ≠ x` takes no more than its centre from a ball."""
    return isinstance(test, n.Compare) and test.op == "≠" and all(isinstance(side, n.Var) for side in test.children)


def _is_called(measure: Measure) -> bool:
    return isinstance(measure.node, n.Call) and measure.node.name == measure.metric.name


def _is_a_band(measure: Measure) -> bool:
    return not _is_called(measure) and len(measure.row.children) == 1
