"""Comparisons of sums over a choice, whose tolerance depends on the terms that were added."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from logicover.query import bindings
from logicover.query.prepare import AsFormula, LooseCompare
from logicover.query.values import Frame
from logicover.syntax import nodes as n
from logicover.syntax.shapes import conjuncts, is_formula
from logicover.tolerance import LARGEST_EXACT, allowance, is_whole

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator


class _Terms(NamedTuple):
    """Of each row. The parts that mention no choice are no terms, so they leave `largest` alone."""

    total: np.ndarray  # of their sizes; ∞ if one is not whole
    largest: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, chosen: bool) -> _Terms:
        sizes = np.abs(values)
        return cls(np.where(is_whole(sizes), sizes, np.inf), sizes if chosen else np.zeros(len(sizes)))

    def joined(self, other: _Terms) -> _Terms:
        return _Terms(self.total + other.total, np.fmax(self.largest, other.largest))

    def add(self, owners: np.ndarray, other: _Terms) -> None:
        np.add.at(self.total, owners, other.total)
        np.fmax.at(self.largest, owners, other.largest)


def are_level(ev: Evaluator, sides: tuple[n.Node, n.Node], frame: Frame, a: Any, b: Any) -> np.ndarray:
    """Where two prepared terms, whose values are given, count as equal. Only a near tie needs to look at the terms."""
    a, b = np.broadcast_to(a, frame.size), np.broadcast_to(b, frame.size)
    size, apart = np.maximum(np.abs(a), np.abs(b)), np.abs(a - b)
    level = np.isfinite(size) & (apart <= allowance(size))
    whole = is_whole(a) & is_whole(b)
    rows = np.flatnonzero(level & (apart > 0) & (whole | (apart > allowance(size, 0.0))))
    if len(rows):
        left, right = (_terms(ev, side, frame.take(rows), np.ones(len(rows))) for side in sides)
        exact = whole[rows] & (np.maximum(left.total, right.total) < LARGEST_EXACT)
        level[rows] = apart[rows] <= allowance(size[rows], np.fmax(left.largest, right.largest), exact)
    return level


def _terms(ev: Evaluator, node: n.Node, frame: Frame, weight: np.ndarray, summed: bool = False) -> _Terms:
    """Of weight × node, with products multiplied out. Whatever is `summed` over a choice is a term."""

    def value(part: n.Node) -> np.ndarray:
        return ev.number(part, frame).full(frame.size).data

    found = _Terms(np.zeros(frame.size), np.zeros(frame.size))
    match node if node.mentions_choice else None:
        case n.Negate(operand) | n.Call("abs", (operand,)):
            return _terms(ev, operand, frame, weight, summed)
        case n.Arithmetic("+" | "-", left, right):
            return _terms(ev, left, frame, weight, summed).joined(_terms(ev, right, frame, weight, summed))
        case n.Arithmetic("*", left, right):
            is_factor = not left.mentions_choice or is_formula(left) or isinstance(left, LooseCompare | AsFormula)
            factor, other = (left, right) if is_factor else (right, left)
            return _terms(ev, other, frame, weight * value(factor), summed or factor.mentions_choice)
        case n.Arithmetic("/", left, right):
            return _terms(ev, left, frame, weight / value(right), summed)
        case n.If(condition, then, otherwise):
            holds = value(condition) != 0
            for part, rows in (then, np.flatnonzero(holds)), (otherwise, np.flatnonzero(~holds)):
                found.add(rows, _terms(ev, part, frame.take(rows), weight[rows], summed or condition.mentions_choice))
            return found
        case n.Call("min" | "max", arguments):
            for argument in arguments:
                rows = np.flatnonzero(value(argument) == value(node))
                found.add(rows, _terms(ev, argument, frame.take(rows), weight[rows], summed))
            return found
        case n.Aggregate(binders, where, body, op):
            if op == "mean":
                weight = weight / value(n.Aggregate(binders, where, n.Number(1.0), "count", span=node.span))
            extreme = value(node) if op in ("min", "max") else None
            summed = summed or any(part.mentions_choice for part in (*binders, *conjuncts(where)))
            for inner, owners, _ in bindings.search(ev, frame, binders, conjuncts(where)):
                if extreme is not None:
                    rows = np.flatnonzero(ev.number(body, inner).full(inner.size).data == extreme[owners])
                    inner, owners = inner.take(rows), owners[rows]
                found.add(owners, _terms(ev, body, inner, weight[owners], summed))
            return found
    return _Terms.of(weight * value(node), summed or node.mentions_choice)
