"""Where the elements of each set lie: where the spec's distance puts them, or else at their own coordinates."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from logicover.data.instance import ElementSet
from logicover.data.shapes import DEGREES
from logicover.errors import DataError
from logicover.geometry.axes import LATITUDE, LONGITUDE, latitude_among
from logicover.geometry.metrics import METRICS
from logicover.query.coerce import as_points, positions_in
from logicover.query.evaluator import Evaluator
from logicover.query.functions import latitude_first
from logicover.query.values import Frame, Kind, Value
from logicover.syntax import nodes as n
from logicover.syntax.scope import substitute
from logicover.syntax.statements import Module

_IT = n.Var("the element")  # no spec can use this as a name
_AXES = (LATITUDE, LONGITUDE), tuple(re.compile(f"{axis}(loc|_?coord)?", re.IGNORECASE) for axis in "xy")


class Trait(NamedTuple):
    """A term of one variable, spelt so that it is equal whatever the variable was called."""

    term: n.Node

    @classmethod
    def of(cls, term: n.Node) -> Trait:
        return cls(substitute(term, dict.fromkeys(term.free, _IT)))

    def at(self, ev: Evaluator, items: Value) -> Value:
        return ev.value(self.term, Frame(len(items.data), {_IT.name: items})).full(len(items.data))

    @property
    def name(self) -> str:
        match self.term:
            case n.Field(_, name) | n.Lookup(name):
                return name
            case n.Component(n.Var(), index):
                return f"coordinate {index}"
            case n.Var():
                return "value"
        return str(substitute(self.term, {_IT.name: n.Var("·")}))


def family_of(items: Value) -> Hashable:
    """Equal for values that may be the same things."""
    return items.of.name if items.kind is Kind.ELEMENT else items.kind


def terms_of(module: Module) -> Iterable[n.Node]:
    parts = (part for statement in module.statements for part in vars(statement).values() if isinstance(part, n.Node))
    return (node for part in parts for node in part.walk())


class Places:
    """All the points that it gives have the dimension of the first."""

    def __init__(self, ev: Evaluator, module: Module) -> None:
        self._ev, self._traits = ev, dict[Hashable, Trait | None]()
        self._dimension: int | None = None
        self._is_derived = False
        self.names: tuple[str, ...] = ()
        terms = list(terms_of(module))
        self.metric = next((term.name for term in terms if isinstance(term, n.Call) and term.name in METRICS), None)
        self._nodes: dict[Hashable, tuple[Trait, ElementSet]] = {}
        sets = ev.store.instance.sets.values()
        self.plane = next((each.plane.crs for each in sets if each.layer and not each.point_columns), None)
        is_a_map = self.plane or any(isinstance(term, n.Path) for term in terms)
        if self.metric is None and is_a_map and any(map(_is_in_degrees, sets)):
            self.metric = "haversine"  # which brings layers and columns in any order onto one map
        self._reads_points = self.metric is not None or any(isinstance(term, n.Component) for term in terms)

    def adopt(self, metric: str, *sides: tuple[Value, Trait]) -> bool:
        """Place the two sides of a distance as it does, if that agrees with what is placed so far."""
        traits = dict(self._traits)
        if any(traits.setdefault(family_of(items), trait) != trait for items, trait in sides):
            return False
        if self._traits and not any(family_of(items) in self._traits for items, _ in sides):
            return False
        if not self._traits:
            self.metric, self._is_derived = metric, any(trait.term != _IT for _, trait in sides)
        self._traits = traits
        return True

    def tie(self, items: Value, node: Trait, nodes: ElementSet) -> None:
        """Elements with no place of their own lie at their node of a network."""
        self._nodes.setdefault(family_of(items), (node, nodes))

    def is_own(self, items: Value) -> bool:
        """Whether elements that have been placed lie at their own points."""
        return self._traits.get(family_of(items)) == Trait(_IT)

    def on_a_map(self, items: Value) -> tuple[np.ndarray, Any] | None:
        """The x and y of points in two dimensions, and their CRS if it is known."""
        if (points := self.points(items)) is None or points.of.dimension != 2 or points.of.sparse:
            return None
        latitude = 0 if self.metric == "haversine" else latitude_among(self.names)
        xy = points.of.rows(points.data)
        if items.kind is Kind.VECTOR and self.metric != "haversine" and self.plane:
            return xy, self.plane
        return xy[:, ::-1] if latitude == 0 else xy, self.plane if latitude is None else DEGREES

    def points(self, items: Value) -> Value | None:
        if items.kind is Kind.ANY:
            return None
        if family_of(items) not in self._traits:
            self._traits[family_of(items)] = self._own(items)
        if (trait := self._traits[family_of(items)]) is None:
            node, nodes = self._nodes.get(family_of(items), (None, None))
            if node is None or nodes is None or nodes is items.of:
                return None
            return self.points(positions_in(self._ev.store, node.at(self._ev, items), nodes, node.term))
        try:
            points = as_points(self._ev.store, trait.at(self._ev, items), trait.term)
            points = latitude_first(self._ev.store, points, trait.term) if self.metric == "haversine" else points
        except DataError:
            return None
        if not points.of.dimension or (not points.of.count and len(points.data)):
            return None
        if self._dimension is None and len(points.data):
            self._dimension, self.names = points.of.dimension, _names(trait, items) or _coordinates(points)
        return points if points.of.dimension == self._dimension else None

    def _own(self, items: Value) -> Trait | None:
        if items.kind is Kind.VECTOR:
            return Trait(_IT)
        if items.kind is not Kind.ELEMENT or self._is_derived:
            return None
        if items.of.point_columns or items.of.layer:
            return Trait(_IT)
        if items.of.column_names:
            return _named_axes(items.of)
        try:
            # A plain list of numbers that nothing measures is a list of names.
            return Trait(_IT) if self._reads_points or items.of.points().vectors.shape[1] > 1 else None
        except DataError:
            return None


def _is_in_degrees(elements: ElementSet) -> bool:
    if elements.layer and not elements.point_columns:
        return False
    axes = elements.point_columns or ((trait := _named_axes(elements)) and [Trait(a).name for a in trait.term.children])
    return latitude_among(axes or ()) is not None


def _coordinates(points: Value) -> tuple[str, ...]:
    return points.origin.column.coordinates if points.origin else ()


def _named_axes(table: ElementSet) -> Trait | None:
    """For a table that the spec takes no point from, as when its distances are looked up."""
    for patterns in _AXES:
        found = [[name for name in table.column_names if pattern.fullmatch(name)] for pattern in patterns]
        if all(len(names) == 1 for names in found):
            return Trait(n.Vector(tuple(n.Field(_IT, name) for (name,) in found)))
    return None


def _names(trait: Trait, items: Value) -> tuple[str, ...]:
    if isinstance(trait.term, n.Vector):
        return tuple(Trait(item).name for item in trait.term.items)
    if trait.term != _IT:
        return (trait.name,)
    return items.of.point_columns if items.kind is Kind.ELEMENT else ()
