"""Recognises the terms that are a function of one count, or a concave or convex function of a sum."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from logicover.syntax import nodes as n
from logicover.syntax.scope import substitute
from logicover.syntax.shapes import all_of, is_formula, literal_number


class Curve(NamedTuple):
    kind: Literal["power", "log", "square", "exp"]
    argument: n.Node
    constant: n.Node | None = None  # the exponent of a power, or the base of an exponential

    @property
    def is_concave(self) -> bool:
        return self.kind in ("power", "log")


def curve_of(term: n.Node) -> Curve | None:
    """A power whose exponent only the data can tell is taken to lie between 0 and 1."""
    match term:
        case n.Call("sqrt", (argument,)):
            return Curve("power", argument, n.Number(0.5))
        case n.Call("log", (argument,)):
            return Curve("log", argument)
        case n.Call("exp", (argument,)):
            return Curve("exp", argument)
        case n.Arithmetic("*", left, right) if unnamed(left) == unnamed(right):
            return Curve("square", left)
        case n.Arithmetic("^", base, exponent) if not base.mentions_choice:
            return Curve("exp", exponent, base)
        case n.Arithmetic("^", base, exponent) if not exponent.mentions_choice:
            if (number := literal_number(exponent)) == 2:
                return Curve("square", base)
            return Curve("power", base, exponent) if number is None or 0 < number <= 1 else None
    return None


def misses(argument: n.Node) -> list[n.Node]:
    """Terms of which at most one is above 0, and that one is then the size of the argument."""
    match argument:
        case n.Bars(operand) | n.Call("abs", (operand,)):
            return misses(operand)
        case n.Call("max" | "min" as name, (n.Number(0.0), operand) | (operand, n.Number(0.0))):
            return [operand if name == "max" else n.Negate(operand, span=argument.span)]
    return [argument, n.Negate(argument, span=argument.span)]


def sole_count(term: n.Node) -> n.Aggregate | None:
    """The count through which alone a term depends on the choice."""
    counts = [_as_count(part) for part in _chosen_parts(term)]
    return counts[0] if None not in counts and len({count and unnamed(count) for count in counts}) == 1 else None


def with_count(term: n.Node, value: n.Node) -> n.Node:
    """For a term that has a `sole_count`."""
    if not term.mentions_choice:
        return term
    return value if isinstance(term, n.Binding) else term.map(lambda part: with_count(part, value))


def _chosen_parts(node: n.Node) -> Iterator[n.Node]:
    if node.mentions_choice and isinstance(node, n.Binding | n.Chosen):
        yield node
    elif node.mentions_choice:
        for child in node.children:
            yield from _chosen_parts(child)


def _as_count(node: n.Node) -> n.Aggregate | None:
    if not isinstance(node, n.Aggregate) or node.op not in ("count", "sum"):
        return None
    if node.op == "sum" and node.body != n.Number(1.0) and not is_formula(node.body):
        return None
    tests = [node.where, None if node.body == n.Number(1.0) else node.body]
    return replace(node, op="count", where=None, body=all_of(tests, node.span))


def unnamed(node: n.Node, depth: int = 0) -> n.Node:
    """Equal for terms that differ only in the names of their own variables."""
    if not isinstance(node, n.Binding):
        return node.map(lambda part: unnamed(part, depth))
    names: dict[str, n.Node] = {}
    binders = []
    for binder in node.binders:
        binders.append(n.Binder(f"variable {depth}", unnamed(substitute(binder.range, names), depth)))
        names[binder.name], depth = n.Var(binders[-1].name), depth + 1
    where, body = (part and unnamed(substitute(part, names), depth) for part in (node.where, node.body))
    assert body
    return replace(node, binders=tuple(binders), where=where, body=body)
