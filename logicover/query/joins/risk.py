"""Finds the rows and candidates at which a conjunct may be undefined.

An index may skip a pair only if it is false, and an undefined pair is not. So the planner keeps these rows and
candidates away from the index, and whether a spec is in error does not depend on the plan.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from logicover.query import likeness, sets, shapes
from logicover.query.coerce import positions_in
from logicover.query.functions import EXTREMES, UNARY
from logicover.query.joins.hops import hops_of
from logicover.query.joins.measures import as_measure
from logicover.query.joins.sides import Side, Sides
from logicover.query.paths import as_node
from logicover.query.prepare import AsFormula, LooseCompare
from logicover.query.values import gather, is_undefined
from logicover.syntax import nodes as n
from logicover.syntax.words import LIKENESSES, SHAPE_FUNCTIONS

_TOTAL = n.And | n.Or | n.Not | n.If | n.Compare | LooseCompare | n.Arithmetic | n.Negate


class Risk(NamedTuple):
    rows: np.ndarray
    columns: np.ndarray

    @property
    def any(self) -> bool:
        return bool(self.rows.any() or self.columns.any())


def risk_of(sides: Sides, node: n.Node) -> Risk | None:
    """None if only the pairs themselves can tell."""
    risk = Risk(np.zeros(sides.rows.size, bool), np.zeros(sides.columns.size, bool))
    return risk if _mark(sides, node, risk) else None


def _mark(sides: Sides, node: n.Node, risk: Risk) -> bool:
    def mark(part: n.Node, mask: np.ndarray) -> None:
        marks = risk.rows if sides.side(part) is Side.ROW else risk.columns
        marks |= mask

    if sides.side(node) is not Side.BOTH:
        mark(node, is_undefined(sides.value(node).undefined))
        return True
    if measure := as_measure(sides, node):
        for part, point in zip((measure.row, measure.column), measure.points(sides), strict=True):
            mark(part, is_undefined(point.undefined))
            if point.of and point.of.count and (odd := measure.metric.unindexable(point.of)) is not None:
                mark(part, gather(odd, point.data))
        return True
    match node:
        case AsFormula(n.Lookup() as lookup) | (n.Lookup() as lookup):
            store = sides.ev.store
            table = store.instance.tables[lookup.name]
            gaps = table.values.kind == "text" or store.has_missing(table.values)
            if (gaps and table.default is None) or Side.BOTH in map(sides.side, lookup.indices):
                return False
            for index, elements in zip(lookup.indices, table.sets, strict=True):
                mark(index, is_undefined(positions_in(store, sides.value(index), elements, index).undefined))
            return True
        case n.Path(_, start, end) if sides.opposed(start, end):
            for part in start, end:
                mark(part, is_undefined(as_node(sides.ev.store, node, part, sides.value(part)).undefined))
            return True
        case n.Call(name, (a, b)) if name in (*SHAPE_FUNCTIONS, *LIKENESSES) and sides.opposed(a, b):
            operands = shapes.operands if name in SHAPE_FUNCTIONS else likeness.operands
            for part, operand in zip((a, b), operands(sides.ev.store, node, map(sides.value, (a, b))), strict=True):
                mark(part, is_undefined(operand.undefined))
            return True
        case n.Exists() if hops := hops_of(sides, node):
            risks = (risk_of(hop.sides, test) for hop in hops for test in hop.tests)
            return all(inner is not None and not inner.any for inner in risks)
        case n.Member(item, n.Chosen(_, index) as chosen) if index and sides.opposed(item, index):
            mark(index, is_undefined(sets.owners_of(sides.ev, chosen, sides.frame_of(index))[1]))
            return _mark(sides, item, risk)
    total = isinstance(node, _TOTAL) or (isinstance(node, n.Call) and node.name in {*UNARY, *EXTREMES, "rouge_l"})
    return total and all(_mark(sides, child, risk) for child in node.children)
