"""The least and the most that each row's pairs can cost: by interval arithmetic if that tells, and else by a scan."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from logicover.query import bindings
from logicover.query.aggregates import surely_defined
from logicover.query.cheapest import PairCosts
from logicover.query.joins.intervals import Enclosure, Interval, spanning
from logicover.query.joins.measures import as_measure
from logicover.query.joins.pairs import NO_LIMIT
from logicover.query.joins.paths import ends_of
from logicover.query.joins.planner import plan
from logicover.query.joins.sides import Side, Sides
from logicover.query.paths import roads_of
from logicover.query.values import either
from logicover.syntax import nodes as n


class CostRange(NamedTuple):
    """Of the pairs whose cost is less than ∞. One that is NaN counts as having none."""

    floor: np.ndarray
    ceiling: np.ndarray
    total: np.ndarray  # whether every pair of the row surely has a cost


def cost_range(costs: PairCosts) -> CostRange:
    """Raises if some pair is undefined."""
    ev, height = costs.ev, costs.shape[0]
    sides = Sides.of(ev, costs.frame, costs.variable, costs.domain)
    nothing = sides.paired(*np.zeros((2, 0), np.intp))
    ev.number(costs.term, bindings.Found(nothing, np.zeros(0, np.intp), None).where(ev, costs.tests).frame)
    if not (costs.domain.size and surely_defined(sides, costs.tests, costs.term)):
        return _scanned(costs, sides, is_defined=False)
    low, high, nan = Enclosure(sides, lambda node: _range_of(sides, node)).range_of(costs.term)
    if isinstance(costs.term, n.Path) and costs.sign > 0 and not (roads := roads_of(ev.store, costs.term)).is_tabled:
        low, high, nan = 0.0, np.minimum(high, roads.longest), high == np.inf  # a pair with no path has no cost
    if not (np.isfinite(low).all() and np.isfinite(high).all()):
        return _scanned(costs, sides, is_defined=True)
    floor, ceiling = (low, high) if costs.sign > 0 else (-high, -low)
    total = ~np.asarray(nan) & (not costs.tests)
    return CostRange(*(np.broadcast_to(part, height).copy() for part in (floor, ceiling, total)))


def _range_of(sides: Sides, node: n.Node) -> Interval | None:
    if sides.side(node) is Side.COLUMN:
        return spanning(sides.value(node))
    if measure := as_measure(sides, node):
        row, column = measure.points(sides)
        return Interval(*measure.metric.extent(row.of, column.of))
    if isinstance(node, n.Path) and sides.opposed(node.start, node.end):
        return Interval(0.0, roads_of(sides.ev.store, node).farthest(*ends_of(sides, node)))
    if isinstance(node, n.Lookup) and (table := sides.ev.store.instance.tables[node.name]).values.kind == "number":
        if isinstance(table.default, str):
            return None
        numbers = table.values.numbers
        has_gaps = table.keys is not None or sides.ev.store.has_missing(table.values)
        ends = [np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)]
        ends = [*ends[: 2 * (ends[0] <= ends[1])], *[float(table.default or 0)] * has_gaps]
        return Interval(np.min(ends), np.max(ends)) if ends else None
    return None


def _scanned(costs: PairCosts, sides: Sides, is_defined: bool) -> CostRange:
    """A term that is known to be defined is only asked for where it is finite, which a sparse table can answer."""
    height, width = costs.shape
    floor, ceiling, count = np.full(height, np.inf), np.full(height, -np.inf), np.zeros(height, np.intp)
    if not is_defined:
        for pairs in plan(sides, costs.tests).pairs(np.arange(height), NO_LIMIT):
            term = costs.ev.number(costs.term, sides.paired(pairs.rows, pairs.columns)).full(len(pairs.rows))
            costs.ev.store.require_defined(either(pairs.undefined, term.undefined))
    for rows, _, found in costs.below(np.full(height, np.inf)):
        if len(rows):
            starts = np.flatnonzero(np.diff(rows, prepend=-1))
            own = rows[starts]
            floor[own], ceiling[own] = np.minimum.reduceat(found, starts), np.maximum.reduceat(found, starts)
            count[own] = np.diff(starts, append=len(rows))
    return CostRange(np.where(count > 0, floor, 0.0), np.where(count > 0, ceiling, 0.0), count == width)
