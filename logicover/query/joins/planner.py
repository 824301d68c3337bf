"""Chooses how to find the pairs at which a conjunction is not false. Every choice finds the same pairs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from logicover.geometry.metrics import METRICS
from logicover.query.joins import equality
from logicover.query.joins.likeness import likeness_joins
from logicover.query.joins.measures import measures_in
from logicover.query.joins.metric import metric_joins
from logicover.query.joins.pairs import Filtered, Join, Option, Restricted, Union
from logicover.query.joins.paths import path_joins
from logicover.query.joins.product import product_joins
from logicover.query.joins.relation import relation_joins
from logicover.query.joins.risk import Risk, risk_of
from logicover.query.joins.runs import every_pair
from logicover.query.joins.sides import Side, Sides
from logicover.query.joins.spatial import spatial_joins
from logicover.query.joins.window import window_joins
from logicover.query.paths import roads_of
from logicover.query.values import Kind, Undefined
from logicover.syntax import nodes as n
from logicover.syntax.shapes import conjuncts, is_costly

_NOT_WORTH_PLANNING = 3e6  # nanoseconds
_CHEAP_PAIRS_A_POINT = 100
_MOST_SPLITS = 3


class Narrowed(NamedTuple):
    """The rows and candidates that pass the conjuncts on one side, and the conjuncts that are left."""

    sides: Sides
    linking: list[n.Node]
    rows: np.ndarray
    columns: np.ndarray
    row_undefined: Undefined
    column_undefined: Undefined


def narrowed(sides: Sides, parts: Sequence[n.Node]) -> Narrowed:
    on = {side: [part for part in parts if sides.side(part) is side] for side in Side}
    rows, row_undefined = sides.ev.not_false(on[Side.ROW], sides.rows)
    columns, column_undefined = sides.ev.not_false(on[Side.COLUMN], sides.columns) if len(rows) else (rows, None)
    return Narrowed(sides.subset(rows, columns), on[Side.BOTH], rows, columns, row_undefined, column_undefined)


def plan(sides: Sides, parts: Sequence[n.Node], splits: int = _MOST_SPLITS) -> Join:
    """`splits` bounds how often the join may be divided into a union of joins, each planned on its own."""
    kept = narrowed(sides, parts)
    inner = _linking_join(kept.sides, kept.linking, splits) if kept.sides.pair_count else Union(sides, [])
    return Restricted(inner, sides, kept.rows, kept.columns, kept.row_undefined, kept.column_undefined)


def _linking_join(sides: Sides, parts: list[n.Node], splits: int) -> Join:
    only = sides.ev.store.tuning.only
    pair_cost = _pair_cost(sides, parts)
    best = Option("blocks", np.inf if only else sides.pair_count * pair_cost, lambda: every_pair(sides))
    if parts and best.cost > _NOT_WORTH_PLANNING and only != frozenset():
        risks = {part: risk for part in parts if (risk := risk_of(sides, part)) is not None}
        if splits and (risky := [risk for risk in risks.values() if risk.any]):
            return _apart_from(risky, sides, parts, splits - 1)
        if splits and (classes := _radius_classes(sides, list(risks))):
            everything = np.arange(sides.rows.size)
            return Union(sides, [_on(sides, everything, columns, parts, 0) for columns in classes])
        cheap = 0 if only else _CHEAP_PAIRS_A_POINT * (sides.row_count + sides.columns.size) * pair_cost
        for option in _options(sides, [part for part, risk in risks.items() if not risk.any], pair_cost):
            if option.cost < best.cost and (only is None or option.name in only):
                best = option
            if best.cost <= cheap and best.name != "blocks":
                break
        choice = next((part for part in parts if isinstance(part, n.Or)), None)
        if choice and splits and best.cost > cheap and (union := _by_cases(sides, parts, choice, splits - 1)):
            return union
    if parts:
        sides.ev.joins_used.append(best.name)
    return Filtered(sides, best.build(), best.settles, [part for part in parts if part not in best.settles])


def _options(sides: Sides, parts: list[n.Node], pair_cost: float) -> Iterator[Option]:
    groups = equality.groups(sides, parts)
    yield from relation_joins(sides, parts, pair_cost)
    yield from product_joins(sides, parts, plan)
    yield from path_joins(sides, parts)
    yield from spatial_joins(sides, parts)
    yield from likeness_joins(sides, parts)
    yield from sorted(
        [
            *([equality.equality_join(sides, groups, pair_cost)] if groups.parts else []),
            *metric_joins(sides, parts, groups, pair_cost),
        ],
        key=lambda option: option.cost,
    )
    yield from window_joins(sides, parts, pair_cost)


def _pair_cost(sides: Sides, parts: list[n.Node]) -> float:
    """Roughly the nanoseconds that testing one pair takes."""
    cost = 20.0
    for part in parts:
        called = (m for m in measures_in(sides, part) if isinstance(m.node, n.Call) and m.node.name in METRICS)
        cost += sum(10 + 4 * point.of.width for measure in called if (point := measure.points(sides)[0]).of)
        cost += sum(_node_cost(sides, node) for node in sides.linking_parts(part))
    return cost


def _node_cost(sides: Sides, node: n.Node) -> float:
    if isinstance(node, n.Path) and not (roads := roads_of(sides.ev.store, node)).is_tabled:
        return 50 + 100 * roads.size / max(sides.rows.size, sides.columns.size)  # its share of a whole search
    return 500 if is_costly(node) and not isinstance(node, n.Path) else 5


def _on(sides: Sides, rows: np.ndarray, columns: np.ndarray, parts: list[n.Node], splits: int) -> Join:
    return Restricted(plan(sides.subset(rows, columns), parts, splits), sides, rows, columns)


def _apart_from(risks: list[Risk], sides: Sides, parts: list[n.Node], splits: int) -> Join:
    rows, columns = (np.logical_or.reduce(masks) for masks in zip(*risks, strict=True))
    safe_rows, every_column = np.flatnonzero(~rows), np.arange(len(columns))
    pieces = [
        _on(sides, safe_rows, np.flatnonzero(~columns), parts, splits),
        _on(sides, safe_rows, np.flatnonzero(columns), parts, 0),
        _on(sides, np.flatnonzero(rows), every_column, parts, 0),
    ]
    return Union(sides, pieces)


def _by_cases(sides: Sides, parts: list[n.Node], choice: n.Or, splits: int) -> Join | None:
    """A disjunction is a union, unless one of its cases would test every pair anyway."""
    rest = [part for part in parts if part is not choice]
    used = sides.ev.joins_used
    before, cases = len(used), []
    for case in choice.parts:
        cases.append(plan(sides, [*conjuncts(case), *rest], splits))
        whole = cases[-1]
        if _is_blocked(whole, sides) and not sides.ev.store.tuning.only:
            del used[before:]
            return None
    return Union(sides, cases)


def _is_blocked(join: Join, sides: Sides) -> bool:
    if not isinstance(join, Restricted) or not isinstance(join.inner, Filtered) or not join.inner.remaining:
        return False
    return sides.ev.joins_used[-1] == "blocks" and 2 * join.inner.sides.pair_count > sides.pair_count


def _radius_classes(sides: Sides, parts: list[n.Node]) -> list[np.ndarray]:
    """Candidates by the size of their own radius, if a few large ones would widen the search for all."""
    for part in parts:
        measures = [measure.node for measure in measures_in(sides, part)]
        inside = {node for measure in measures for node in measure.walk()}
        terms = (child for node in sides.linking_parts(part) if node not in inside for child in node.children)
        for term in terms if measures else ():
            if sides.side(term) is Side.COLUMN and sides.value(term).kind is Kind.NUMBER:
                sizes = np.abs(sides.value(term).full(sides.columns.size).data)
                octaves = np.log2(sizes / np.median(sizes))
                classes = np.floor(np.clip(np.nan_to_num(octaves), 0, 16) / 1.5)
                if classes.any():
                    return [np.flatnonzero(classes == size) for size in np.unique(classes)]
    return []
