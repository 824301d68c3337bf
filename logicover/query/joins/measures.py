"""Recognises a distance between the two sides, whether it is called or written out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from logicover.geometry.metrics import METRICS, Metric
from logicover.query.functions import metric_argument
from logicover.query.joins.sides import Side, Sides
from logicover.query.values import Value
from logicover.syntax import nodes as n


class Measure(NamedTuple):
    """A term that equals `metric(row, column)` up to the rounding that `Metric.radius` allows for."""

    node: n.Node
    metric: Metric
    row: n.Node
    column: n.Node

    @property
    def sign(self) -> int:
        """−1 for a similarity."""
        return -1 if self.metric.norm is None else 1

    def points(self, sides: Sides) -> tuple[Value, Value]:
        row, column = (
            metric_argument(sides.ev.store, self.metric, sides.value(node), node).full(sides.frame_of(node).size)
            for node in (self.row, self.column)
        )
        return row, column


def measures_in(sides: Sides, node: n.Node) -> Iterator[Measure]:
    if sides.side(node) is Side.BOTH and not isinstance(node, n.Binding):
        if measure := as_measure(sides, node):
            yield measure
        else:
            for child in node.children:
                yield from measures_in(sides, child)


def as_measure(sides: Sides, node: n.Node) -> Measure | None:
    match node:
        case n.Call(name, (a, b)) if name in METRICS:
            opposed = sides.opposed(a, b)
            return opposed and Measure(node, METRICS[name], *opposed)
        case n.Call("abs"):
            return _written_out(sides, node, "dist", [node], _absolute_of)
        case n.Call("max", arguments):
            return _written_out(sides, node, "chebyshev", arguments, _absolute_of)
        case n.Arithmetic():
            terms = _summands(node)
            squares = _written_out(sides, node, "squared dist", terms, _square_of)
            return squares or _written_out(sides, node, "manhattan", terms, _absolute_of)
    return None


def _summands(node: n.Node) -> list[n.Node]:
    match node:
        case n.Arithmetic("+", left, right):
            return _summands(left) + _summands(right)
    return [node]


def _absolute_of(node: n.Node) -> n.Node | None:
    return node.arguments[0] if isinstance(node, n.Call) and node.name == "abs" else None


def _square_of(node: n.Node) -> n.Node | None:
    match node:
        case n.Arithmetic("^", base, n.Number(2.0)):
            return _absolute_of(base) or base
        case n.Arithmetic("*", left, right) if left == right:
            return left
    return None


def _written_out(
    sides: Sides, node: n.Node, metric: str, terms: Sequence[n.Node], unwrap: Callable[[n.Node], n.Node | None]
) -> Measure | None:
    coordinates = []
    for term in terms:
        match unwrap(term):
            case n.Arithmetic("-", left, right) if opposed := sides.opposed(left, right):
                coordinates.append(opposed)
            case _:
                return None
    if any(sides.value(part).rest is not None for pair in coordinates for part in pair):
        return None  # a point's coordinates are floats
    row, column = (n.Vector(items, span=node.span) for items in zip(*coordinates, strict=True))
    return Measure(node, METRICS[metric], row, column)
