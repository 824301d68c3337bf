"""Whether a formula or term can gain from more members in some chosen set."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from logicover.logic.clauses import memberships
from logicover.logic.linearity import EITHER, is_over_choice
from logicover.syntax import nodes as n
from logicover.syntax.shapes import is_formula, is_pick

Ranges = Mapping[str, n.Node]
"""Of the variables that are bound."""


def mentions(node: n.Node, name: str) -> bool:
    return node.mentions_choice and any(isinstance(part, n.Chosen) and part.name == name for part in node.walk())


@dataclass(frozen=True)
class Polarity:
    """`sign_of_data` is 1 for a term without a choice that is never negative, −1 if never positive, and else 0."""

    name: str
    sign_of_data: Callable[[n.Node, Ranges], int]

    def may_gain(self, node: n.Node, direction: int, ranges: Ranges) -> bool:
        """For a normalised node, of which larger values help if the direction is 1, and smaller ones if it is −1."""
        if not mentions(node, self.name):
            return False
        if isinstance(node, n.Member) and is_pick(node):
            return direction >= 0
        parts = self._parts(node, direction, ranges := self._within(node, ranges))
        return parts is None or any(self.may_gain(part, its_direction, ranges) for part, its_direction in parts)

    @staticmethod
    def _within(node: n.Node, ranges: Ranges) -> Ranges:
        return {**ranges, **{b.name: b.range for b in node.binders}} if isinstance(node, n.Binding) else ranges

    def _parts(self, node: n.Node, direction: int, ranges: Ranges) -> list[tuple[n.Node, int]] | None:
        match node:
            case n.And(parts) | n.Or(parts) | n.Call("min" | "max", parts):
                return [(part, direction) for part in parts]
            case n.Not(operand) | n.Negate(operand):
                return [(operand, -direction)]
            case n.Compare(op, left, right):
                sign = EITHER if op in "=≠" else direction if op in ">≥" else -direction
                return [(left, sign), (right, -sign)]
            case n.Arithmetic("+" | "-" as op, left, right):
                return [(left, direction), (right, direction if op == "+" else -direction)]
            case n.Arithmetic("*" | "/" as op, left, right):
                of_right = direction * self._sign(left, ranges) * (op == "*")
                return [(left, direction * self._sign(right, ranges)), (right, of_right)]
            case n.Forall() | n.Exists() | n.Aggregate():
                tests = [*memberships(node.binders), *([node.where] if node.where else [])]
                more = direction * self._effect_of_a_binding(node, ranges)
                return [(node.body, direction), *((test, more) for test in tests)]
        return None

    def _effect_of_a_binding(self, node: n.Binding, ranges: Ranges) -> int:
        if not isinstance(node, n.Aggregate):
            return 1 if isinstance(node, n.Exists) else -1
        if node.op in ("sum", "mean"):
            return self._sign(node.body, ranges) * (node.op == "sum" or not is_over_choice(node))
        return -1 if node.op == "min" else 1

    def _sign(self, term: n.Node, ranges: Ranges) -> int:
        if is_formula(term):
            return 1
        if not term.mentions_choice and (sign := self.sign_of_data(term, ranges)):
            return sign
        match term:
            case n.Negate(operand):
                return -self._sign(operand, ranges)
            case n.Arithmetic("*" | "/", left, right):
                return self._sign(left, ranges) * self._sign(right, ranges)
            case n.Arithmetic("+", left, right):
                return (sign := self._sign(left, ranges)) * (sign == self._sign(right, ranges))
        return 0
