"""Interval arithmetic on a conjunct: can it be true, or false, when some of its terms are only known to lie in ranges?

This is how the planner reads a radius or a window off any spelling. Rounding is monotone, so applying an operation to
the ends of its ranges encloses what the evaluator computes, to the last bit.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from logicover.query.functions import EXTREMES, UNARY
from logicover.query.joins.sides import Side, Sides
from logicover.query.values import Kind, Value
from logicover.syntax import nodes as n

_LIBRARY_ERROR = 1e-14  # exp, log and pow are not correctly rounded, so not quite monotone


class Interval(NamedTuple):
    low: Any
    high: Any
    nan: Any = False  # whether the value can also be NaN


ANYTHING = Interval(-np.inf, np.inf, True)


def _cleaned(low: Any, high: Any, nan: Any, unknown: Any = False) -> Interval:
    unknown = unknown | np.isnan(low) | np.isnan(high)
    if not np.any(unknown):
        return Interval(low, high, nan)
    return Interval(np.where(unknown, -np.inf, low), np.where(unknown, np.inf, high), nan | unknown)


def exactly(value: Value) -> Interval:
    if value.kind not in (Kind.NUMBER, Kind.TRUTH):
        return ANYTHING
    data = value.data.astype(np.float64, copy=False)
    if value.rest is not None:  # wide enough for the exact value, and for the rounding of a sum of its ends
        doubt = np.where(np.isfinite(data), 2 + 2.0**-50 * np.abs(data), 0)
        return _cleaned(data - doubt, data + doubt, False)
    return _cleaned(data, data, False)


def spanning(value: Value) -> Interval:
    low, high, nan = exactly(value)
    return Interval(np.min(low), np.max(high), np.any(nan))


@dataclass(frozen=True)
class Enclosure:
    """Terms of the row are exact. `known` gives the range of any other term that it knows, else None."""

    sides: Sides
    known: Callable[[n.Node], Interval | None]
    rows: np.ndarray | None = None

    def can_be(self, node: n.Node) -> tuple[Any, Any]:
        """Whether a formula can be true, and whether it can be false."""
        if (given := self._given(node)) is not None:
            return np.asarray(given.high != 0), np.asarray(given.low != 1)
        match node:
            case n.Not(operand):
                return self.can_be(operand)[::-1]
            case n.And(parts) | n.Or(parts):
                true, false = zip(*map(self.can_be, parts), strict=True)
                ways = (np.logical_and, np.logical_or) if isinstance(node, n.And) else (np.logical_or, np.logical_and)
                return reduce(ways[0], true), reduce(ways[1], false)
            case n.If(condition, then, otherwise):
                (yes, no), a, b = self.can_be(condition), self.can_be(then), self.can_be(otherwise)
                return (yes & a[0]) | (no & b[0]), (yes & a[1]) | (no & b[1])
            case n.Compare(op, left, right):
                return _compare(op, self.range_of(left), self.range_of(right))
        return np.True_, np.True_

    def _given(self, node: n.Node) -> Interval | None:
        side = self.sides.side(node)
        if side is Side.ROW:
            value = self.sides.value(node)
            return exactly(
                value if self.rows is None else Value(value.kind, value.data, rest=value.rest).take(self.rows)
            )
        found = self.known(node)
        return ANYTHING if found is None and side is Side.COLUMN else found

    def range_of(self, node: n.Node) -> Interval:
        if (given := self._given(node)) is not None:
            return given
        match node:
            case n.Negate(operand):
                return _negated(self.range_of(operand))
            case n.Arithmetic(op, left, right):
                return _arithmetic(op, self.range_of(left), self.range_of(right))
            case n.Call(name, (argument,)) if name in UNARY:
                return _unary(name, self.range_of(argument))
            case n.Call(name, arguments) if name in EXTREMES:
                lows, highs, nans = zip(*map(self.range_of, arguments), strict=True)
                return _cleaned(
                    reduce(EXTREMES[name], lows), reduce(EXTREMES[name], highs), False, reduce(np.logical_or, nans)
                )
            case n.If(condition, then, otherwise):
                (yes, no), a, b = self.can_be(condition), self.range_of(then), self.range_of(otherwise)
                low = np.minimum(np.where(yes, a.low, np.inf), np.where(no, b.low, np.inf))
                high = np.maximum(np.where(yes, a.high, -np.inf), np.where(no, b.high, -np.inf))
                return Interval(low, high, a.nan | b.nan)
            case n.Compare() | n.Not() | n.And() | n.Or():
                true, false = self.can_be(node)
                return Interval(np.where(false, 0.0, 1.0), np.where(true, 1.0, 0.0))
        return ANYTHING


def can_hold_at(sides: Sides, part: n.Node, node: n.Node, value: float) -> np.ndarray:
    """For each row, whether a conjunct can hold with some candidate at which a term of both has this value."""

    def known(term: n.Node) -> Interval | None:
        if term == node:
            return Interval(np.float64(value), np.float64(value))
        return spanning(sides.value(term)) if sides.side(term) is Side.COLUMN else None

    match part:
        # Two equal terms may be spelt as different ids, but a term of both sides and a number cannot.
        case n.Compare("≠", left, n.Number(other)):
            low, high, nan = Enclosure(sides, known).range_of(left)
            return np.broadcast_to((low != other) | (high != other) | nan, sides.rows.size)
    return np.broadcast_to(Enclosure(sides, known).can_be(part)[0], sides.rows.size)


def _compare(op: str, a: Interval, b: Interval) -> tuple[Any, Any]:
    if op in "=≠":
        # Equal numbers may be spelt as different ids, so nothing is surely equal.
        overlap = np.asarray((a.low <= b.high) & (b.low <= a.high))
        return (overlap, np.True_) if op == "=" else (np.True_, overlap)
    if op in ">≥":
        a, b = b, a
    if op in "<>":
        return np.less(a.low, b.high), np.greater_equal(a.high, b.low) | a.nan | b.nan
    return np.less_equal(a.low, b.high), np.greater(a.high, b.low) | a.nan | b.nan


def _negated(a: Interval) -> Interval:
    return Interval(-a.high, -a.low, a.nan)


def _absolute(a: Interval) -> Interval:
    return Interval(np.maximum(0, np.maximum(a.low, -a.high)), np.maximum(-a.low, a.high), a.nan)


def _widened(a: Interval) -> Interval:
    low = np.minimum(a.low * (1 - _LIBRARY_ERROR), a.low * (1 + _LIBRARY_ERROR)) - 1e-320
    high = np.maximum(a.high * (1 - _LIBRARY_ERROR), a.high * (1 + _LIBRARY_ERROR)) + 1e-320
    return Interval(np.where(a.low >= 0, np.maximum(low, 0), low), high, a.nan)


def _unary(name: str, a: Interval) -> Interval:
    if name == "abs":
        return _absolute(a)
    if name in ("sqrt", "log"):
        a = Interval(np.maximum(a.low, 0), a.high, a.nan | (a.low < 0))
    result = _cleaned(UNARY[name](a.low), UNARY[name](a.high), a.nan)
    return _widened(result) if name in ("exp", "log") else result


def _corners(operation: Any, a: Interval, b: Interval, unknown: Any) -> Interval:
    ends = [operation(x, y) for x in a[:2] for y in b[:2]]
    return _cleaned(reduce(np.minimum, ends), reduce(np.maximum, ends), a.nan | b.nan, unknown)


def _holds_zero(a: Interval) -> Any:
    return (a.low <= 0) & (a.high >= 0)


def _unbounded(a: Interval) -> Any:
    return np.isinf(a.low) | np.isinf(a.high)


def _arithmetic(op: str, a: Interval, b: Interval) -> Interval:
    if op in "+-":
        b = b if op == "+" else _negated(b)
        return _cleaned(a.low + b.low, a.high + b.high, a.nan | b.nan | (_unbounded(a) & _unbounded(b)))
    if op == "*":
        return _corners(np.multiply, a, b, (_holds_zero(a) & _unbounded(b)) | (_holds_zero(b) & _unbounded(a)))
    if op == "/":
        return _corners(np.divide, a, b, _holds_zero(b))
    if op == "^":
        even = (b.low == b.high) & (np.mod(b.low, 2) == 0)
        # A NaN to the power 0 is 1, and the sign of a zero shows under a negative power.
        unknown = ((a.low < 0) & ~even) | a.nan | b.nan | (_holds_zero(a) & (b.low < 0))
        return _widened(_corners(np.power, _absolute(a), b, unknown))
    return ANYTHING


def first_true(test: Callable[[np.ndarray], Any], low: int, high: int) -> np.ndarray:
    """For each row, a number in (low, high] at which the test passed, or `high`. The least if the test is monotone."""
    below, above = np.asarray(low), np.asarray(high)
    while (open_ := above - below > 1).any():
        middle = np.where(open_, (below + above) // 2, low + 1)
        passed = test(middle)
        below, above = np.where(open_ & ~passed, middle, below), np.where(open_ & passed, middle, above)
    return above
