"""Where the elements of each set lie: where the spec's distance puts them, or else at their own coordinates."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from logicover.data.instance import ElementSet
from logicover.errors import DataError
from logicover.geometry.axes import LATITUDE, LONGITUDE
from logicover.geometry.metrics import METRICS
from logicover.query.coerce import as_points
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


def _terms(module: Module) -> Iterable[n.Node]:
    parts = (part for statement in module.statements for part in vars(statement).values() if isinstance(part, n.Node))
    return (node for part in parts for node in part.walk())


class Places:
    """All the points that it gives have the dimension of the first."""

    def __init__(self, ev: Evaluator, module: Module) -> None:
        self._ev, self._traits = ev, dict[Hashable, Trait | None]()
        self._dimension: int | None = None
        self._is_derived = False
        self.names: tuple[str, ...] = ()
        terms = list(_terms(module))
        self.metric = next((term.name for term in terms if isinstance(term, n.Call) and term.name in METRICS), None)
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

    def points(self, items: Value) -> Value | None:
        if items.kind is Kind.ANY:
            return None
        if family_of(items) not in self._traits:
            self._traits[family_of(items)] = self._own(items)
        if (trait := self._traits[family_of(items)]) is None:
            return None
        try:
            points = as_points(self._ev.store, trait.at(self._ev, items), trait.term)
            points = latitude_first(self._ev.store, points, trait.term) if self.metric == "haversine" else points
        except DataError:
            return None
        if not points.of.dimension or (not points.of.count and len(points.data)):
            return None
        if self._dimension is None and len(points.data):
            self._dimension, self.names = points.of.dimension, _names(trait, items)
        return points if points.of.dimension == self._dimension else None

    def _own(self, items: Value) -> Trait | None:
        if items.kind is Kind.VECTOR:
            return Trait(_IT)
        if items.kind is not Kind.ELEMENT or self._is_derived:
            return None
        if items.of.point_columns:
            return Trait(_IT)
        if items.of.column_names:
            return _named_axes(items.of)
        try:
            # A plain list of numbers that nothing measures is a list of names.
            return Trait(_IT) if self._reads_points or items.of.points().vectors.shape[1] > 1 else None
        except DataError:
            return None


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
