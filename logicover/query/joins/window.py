"""Joins on order comparisons, such as `0 ≤ t − s ≤ 1` or `c.start ≤ x.time ≤ c.end`, by sorting the candidates.

A row's window starts after the longest prefix in which the conjuncts cannot hold, and ends before the longest suffix.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from logicover.query.joins.intervals import Enclosure, Interval, exactly, first_true
from logicover.query.joins.pairs import Option
from logicover.query.joins.runs import runs
from logicover.query.joins.sides import Side, Sides
from logicover.query.values import Kind
from logicover.syntax import nodes as n
from logicover.syntax.shapes import all_of

_KEYS_TRIED = 3
_ROWS_SAMPLED = 200


def window_joins(sides: Sides, parts: Sequence[n.Node], pair_cost: float) -> Iterator[Option]:
    ordered = [part for part in parts if not isinstance(part, n.Compare) or part.op != "≠"]
    terms = (
        child
        for part in ordered
        for node in sides.linking_parts(part)
        if isinstance(node, n.Compare | n.Arithmetic)
        for child in node.children
        if sides.side(child) is Side.COLUMN and sides.value(child).kind is Kind.NUMBER
    )
    for key in list(dict.fromkeys(terms))[:_KEYS_TRIED]:
        yield _sorted_by(sides, all_of(ordered), key, pair_cost)


def _sorted_by(sides: Sides, test: n.Node, key: n.Node, pair_cost: float) -> Option:
    size = sides.columns.size
    order = np.argsort(sides.value(key).full(size).data)

    @cache
    def running(node: n.Node, backward: bool) -> Interval:
        """The range of a term over the first, or last, k + 1 candidates."""
        low, high, nan = (
            np.broadcast_to(a, size)[order[::-1] if backward else order] for a in exactly(sides.value(node))
        )
        return Interval(np.minimum.accumulate(low), np.maximum.accumulate(high), np.logical_or.accumulate(nan))

    def skipped(rows: np.ndarray, backward: bool) -> np.ndarray:
        def can_hold(last: np.ndarray) -> np.ndarray:
            def known(node: n.Node) -> Interval | None:
                return (
                    Interval(*(a[last] for a in running(node, backward))) if sides.side(node) is Side.COLUMN else None
                )

            return Enclosure(sides, known, rows).can_be(test)[0]

        return np.broadcast_to(first_true(can_hold, -1, size), len(rows))

    def bounds(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return skipped(rows, False), size - skipped(rows, True)

    starts, stops = bounds(np.random.default_rng(0).integers(sides.rows.size, size=_ROWS_SAMPLED))
    cost = sides.row_count * (1000 + np.maximum(stops - starts, 0).mean() * pair_cost)
    return Option("sorted window", float(cost), lambda: runs(sides, order, bounds, ascending=False))
