"""Recognises `∃ w: φ(x, w) ∧ ψ(w, c)` as two joins that meet at w."""

from __future__ import annotations

from typing import NamedTuple

from logicover.query.joins.sides import Sides
from logicover.query.values import Frame
from logicover.syntax import nodes as n
from logicover.syntax.shapes import conjuncts


class Hop(NamedTuple):
    sides: Sides
    tests: list[n.Node]


class Hops(NamedTuple):
    first: Hop  # from the rows to w
    second: Hop  # from w to the candidates


def hops_of(sides: Sides, node: n.Node) -> Hops | None:
    if not isinstance(node, n.Exists) or (middle := node.binders[0]).range.free or middle.name == sides.variable:
        return None
    first, second = ([p for p in conjuncts(node.body) if (sides.variable in p.free) == side] for side in (False, True))
    domain = sides.ev.domain(middle.range)
    if any(part.free - {middle.name, sides.variable} for part in second) or domain.undefined is not None:
        return None
    if not domain.size:
        return None
    onward = Sides(sides.ev, Frame(domain.size, {middle.name: domain.members}), sides.columns, sides.variable)
    return Hops(Hop(Sides.of(sides.ev, sides.rows, middle.name, domain), first), Hop(onward, second))
