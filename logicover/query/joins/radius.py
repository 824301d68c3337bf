"""The radius that a conjunct allows a distance at each row, whatever its spelling."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from logicover.query.joins.intervals import Enclosure, Interval, first_true, spanning
from logicover.query.joins.sides import Side, Sides
from logicover.query.values import Kind
from logicover.syntax import nodes as n
from logicover.syntax.shapes import MIRRORED

_FARTHEST = 1e150  # beyond any distance between points that an index is given
_DROPPED_BITS = 13  # of a float32, which leaves radii 0.1% apart
_INFINITY = 0x7F800000 >> _DROPPED_BITS


def radii(
    sides: Sides, part: n.Node, measure: n.Node, sign: float = 1.0, farthest: float = _FARTHEST
) -> tuple[np.ndarray, np.ndarray]:
    """The conjunct is false beyond the first radius and true within the second. They bound `sign × measure`."""
    if (bound := _plain_bound(sides, part, measure, sign)) is not None:
        return bound, bound
    least = -farthest if sign < 0 else 0.0

    @cache
    def of_candidates(node: n.Node) -> Interval | None:
        return spanning(sides.value(node)) if sides.side(node) is Side.COLUMN else None

    def can_be(low: Any, high: Any) -> tuple[Any, Any]:
        low, high = np.clip(low, least, farthest), np.clip(high, least, farthest)
        distance = Interval(low, high) if sign > 0 else Interval(-high, -low)
        return Enclosure(sides, lambda node: distance if node == measure else of_candidates(node)).can_be(part)

    outer = first_true(lambda step: ~can_be(_rung(step), np.inf)[0], -_INFINITY, _INFINITY)
    inner = -first_true(lambda step: ~can_be(least, _rung(-step))[1], -_INFINITY, _INFINITY)
    return _rung(outer), _rung(inner)


def _rung(step: np.ndarray) -> np.ndarray:
    """A rising ladder of numbers from −∞ to ∞."""
    size = np.asarray(np.abs(step) << _DROPPED_BITS).astype(np.uint32).view(np.float32)
    return np.asarray(np.sign(step) * size.astype(np.float64))


def _plain_bound(sides: Sides, part: n.Node, measure: n.Node, sign: float) -> np.ndarray | None:
    """The threshold of `measure ≤ r` and its negated and mirrored forms, with r a term of the row."""
    negated = isinstance(part, n.Not)
    test = part.operand if isinstance(part, n.Not) else part
    if not isinstance(test, n.Compare) or test.op in "=≠" or measure not in (test.left, test.right):
        return None
    op, threshold = (test.op, test.right) if test.left == measure else (MIRRORED[test.op], test.left)
    if sides.side(threshold) is not Side.ROW or ((op in "<≤") != negated) != (sign > 0):
        return None
    value = sides.value(threshold)
    if value.kind is not Kind.NUMBER:
        return None
    return np.where(np.isnan(value.data), np.inf if negated else -np.inf, sign * value.data)
