"""How the interpreter compares two values: exactly, or within the tolerance of a sum over a choice."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from logicover.syntax import nodes as n
from logicover.testing import functions
from logicover.testing.environment import Environment, chosen_sets, is_tolerant, resolve
from logicover.testing.values import PartialSet

if TYPE_CHECKING:
    from logicover.testing.interpreter import Interpreter

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "≠": operator.ne,
    "<": operator.lt,
    "≤": operator.le,
    ">": operator.gt,
    "≥": operator.ge,
}

_TOLERANT_COMPARISONS: dict[str, Callable[[float, float, float], bool]] = {
    "=": lambda a, b, tolerance: abs(a - b) <= tolerance,
    "≠": lambda a, b, tolerance: abs(a - b) > tolerance,
    "<": lambda a, b, tolerance: a < b - tolerance,
    "≤": lambda a, b, tolerance: a <= b + tolerance,
    ">": lambda a, b, tolerance: b < a - tolerance,
    "≥": lambda a, b, tolerance: b <= a + tolerance,
}


def compare(interpreter: Interpreter, node: n.Compare, env: Environment, left: Any, right: Any) -> bool:
    """`left` and `right` are the values of the node's sides. Both are defined, and neither is a set."""
    if isinstance(left, float | int) and math.isfinite(left) and math.isfinite(right):
        size = max(abs(left), abs(right))
        matters = 0 < abs(left - right) < 2e-9 * max(1.0, size)
        if matters and (is_tolerant(node.left, env) or is_tolerant(node.right, env)):
            sides = [[*_terms(interpreter, side, env, 1.0, False)] for side in (node.left, node.right)]
            whole = all(term % 1 == 0 for term in (left, right, *(term for side in sides for term, _ in side)))
            exact = whole and all(sum(abs(term) for term, _ in side) < 2**53 for side in sides)
            largest = max((abs(term) for side in sides for term, chosen in side if chosen), default=0.0)
            return _TOLERANT_COMPARISONS[node.op](left, right, 0 if exact else 1e-9 * max(size, min(1, largest)))
        if functions.is_long(left) != functions.is_long(right):
            left, right = float(left), float(right)
    return _COMPARISONS[node.op](left, right)


def _terms(
    interpreter: Interpreter, node: n.Node, env: Environment, weight: float, summed: bool
) -> Iterator[tuple[float, bool]]:
    """What adds up to weight × node, but for signs, and whether each is there because of a choice."""
    node, env = resolve(node, env)

    def is_chosen(*parts: n.Node | None, env: Environment = env) -> bool:
        return any(any(chosen_sets(part, env)) for part in parts if part is not None)

    match node if is_chosen(node) else None:
        case n.Bars(operand) if isinstance(members := interpreter.value(operand, env), PartialSet):
            yield from ((weight, True) for _ in members.possible())
        case n.Negate() | n.Bars() | n.Call("abs") | n.Arithmetic("+" | "-"):
            for part in node.children:
                yield from _terms(interpreter, part, env, weight, summed)
        case n.Arithmetic("*", left, right):
            factor, other = (right, left) if is_tolerant(left, env) or not is_chosen(right) else (left, right)
            yield from _terms(
                interpreter, other, env, weight * interpreter.value(factor, env), summed or is_chosen(factor)
            )
        case n.Arithmetic("/", left, right):
            yield from _terms(interpreter, left, env, functions.divide(weight, interpreter.value(right, env)), summed)
        case n.If(condition, then, otherwise):
            taken = then if interpreter.truth(condition, env) is True else otherwise
            yield from _terms(interpreter, taken, env, weight, summed or is_chosen(condition))
        case n.Call("min" | "max", arguments):
            for part in (part for part in arguments if interpreter.value(part, env) == interpreter.value(node, env)):
                yield from _terms(interpreter, part, env, weight, summed)
        case n.Aggregate(binders, where, body, op):
            inners = [inner for _, inner in interpreter.bindings(binders, where, env) if inner is not None]
            for inner in inners:
                if op not in ("min", "max") or interpreter.value(body, inner) == interpreter.value(node, env):
                    chosen = summed or is_chosen(*(binder.range for binder in binders), where, env=inner)
                    yield from _terms(
                        interpreter, body, inner, weight / len(inners) if op == "mean" else weight, chosen
                    )
        case _:
            yield weight * interpreter.value(node, env), summed or is_chosen(node)
