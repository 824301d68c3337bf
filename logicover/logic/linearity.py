"""Refuses, at its place, what is neither linear in the choice nor a curve that is used the right way round.

A direction says what helps the rule or the objective: a larger value (1), a smaller one (−1), or either (0). A weight
that comes from the data is taken to be positive here, since its sign is not yet known.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

from logicover.errors import SpecError
from logicover.logic.curves import curve_of, misses, sole_count
from logicover.logic.pipeline import normalise_term
from logicover.logic.sets import hull
from logicover.syntax import nodes as n
from logicover.syntax.scope import names_in, rename_binders
from logicover.syntax.shapes import all_of, is_formula, is_pick

LARGER, SMALLER, EITHER = 1, -1, 0

Node = TypeVar("Node", bound=n.Node)


def require_linear(node: n.Node, direction: int) -> None:
    """For a normalised formula or term."""
    if node.mentions_choice:
        for part, its_direction in _parts(node, direction):
            require_linear(part, its_direction)


def _refusal(what: str, node: n.Node, help: str | None = None) -> SpecError:
    return SpecError(f"{what} is not linear in the choice", node.span, help=help)


def _parts(node: n.Node, direction: int) -> list[tuple[n.Node, int]]:
    match node:
        case n.And(parts) | n.Or(parts):
            return [(part, direction) for part in parts]
        case n.Not(operand) | n.Negate(operand):
            return [(operand, -direction)]
        case n.If(condition, then, otherwise):
            return [(condition, EITHER), (then, direction), (otherwise, direction)]
        case n.Compare(op, left, right):
            sign = EITHER if op in "=≠" else direction if op in ">≥" else -direction
            return [(left, sign), (right, -sign)]
        case n.Member() if is_pick(node):
            return []
        case n.Member(item, n.Range() | n.SetLiteral() as members) if not members.mentions_choice:
            return [(item, EITHER)]
        case n.Arithmetic() if is_linear_operation(node):
            return _operands(node, direction)
        case n.Call() if capped := capped_extremes(node):
            return [(argument, direction) for argument in capped]
        case n.Connected((binder, _)):
            if (widest := hull(binder.range)).mentions_choice and not isinstance(widest, n.Chosen):
                raise _refusal("this range", binder.range)
            return [(normalise_term(n.Member(n.Var(binder.name), binder.range, span=binder.span)), EITHER)]
        case n.Binding():
            return _bound_parts(merged(node), direction)
    if count := sole_count(node):
        return [(count, LARGER)]
    return _arguments(node, direction)


def _arguments(node: n.Node, direction: int) -> list[tuple[n.Node, int]]:
    """Of a function that is not of one count."""
    match node:
        case n.Bars(operand) | n.Call("abs", (operand,)):
            _require_direction("an absolute value", node, direction, SMALLER)
            return [(operand, EITHER)]
        case n.Call("min" | "max" as name, arguments):
            is_plain = direction == (LARGER if name == "min" else SMALLER) or (
                len(arguments) == 2 and not all(a.mentions_choice for a in arguments)
            )
            return [(argument, direction if is_plain else EITHER) for argument in arguments]
    if curve := curve_of(node):
        what = {"power": "a root or power", "log": "`log`", "square": "a square", "exp": "an exponential"}[curve.kind]
        _require_direction(f"{what} of a weighted sum", node, direction, LARGER if curve.is_concave else SMALLER)
        if curve.kind == "square":
            return [(miss, SMALLER) for miss in misses(curve.argument)]
        return [(curve.argument, LARGER if curve.is_concave else EITHER if curve.constant else SMALLER)]
    names = {
        "*": "a product of two sums over a choice",
        "/": "a division by a choice",
        "%": "a remainder",
        "^": "a power",
    }
    raise _refusal(names[node.op] if isinstance(node, n.Arithmetic) else "this", node)


def _require_direction(what: str, node: n.Node, direction: int, needed: int) -> None:
    if direction != needed:
        allowed = "maximised or bounded from below" if needed == LARGER else "minimised or bounded from above"
        raise _refusal(f"{what}, used this way,", node, f"it can only be {allowed}")


def _operands(node: n.Arithmetic, direction: int) -> list[tuple[n.Node, int]]:
    op, left, right = node.op, node.left, node.right
    if op in "+-":
        return [(left, direction), (right, direction if op == "+" else -direction)]
    if left.mentions_choice and right.mentions_choice:
        return [(left, direction), (right, direction)]
    term, factor = (left, right) if left.mentions_choice else (right, left)
    negative = isinstance(factor, n.Negate)
    return [(term, -direction if negative else direction)]


def is_linear_operation(node: n.Arithmetic) -> bool:
    if node.op == "*":
        return any(not part.mentions_choice or is_indicator(part) for part in node.children)
    return node.op in "+-" or (node.op == "/" and not node.right.mentions_choice)


def merged(node: Node) -> Node:
    """An extreme of extremes of the same kind over a choice, as one."""
    match node:
        case n.Aggregate(binders, outer, body, "min" | "max" as op) if isinstance(inner := merged(body), n.Aggregate):
            if inner.op == op and is_over_choice(inner):
                inner = rename_binders(inner, names_in(replace(node, body=n.Truth(True))))
                where = all_of([outer, inner.where]) if outer or inner.where else None
                return replace(node, binders=binders + inner.binders, where=where, body=inner.body)
    return node


def is_indicator(node: n.Node) -> bool:
    """Whether a term is a formula times constants."""
    chosen = [child for child in node.children if child.mentions_choice]
    return is_formula(node) or (isinstance(node, n.Arithmetic) and node.op == "*" and all(map(is_indicator, chosen)))


def is_over_choice(node: n.Binding) -> bool:
    """Whether the choice decides which bindings there are."""
    return any(part.mentions_choice for part in (*node.binders, node.where) if part)


def capped_extremes(call: n.Call) -> list[n.Node]:
    """The arguments of a `min` of constants and of `min`s over a choice, which is itself one; likewise for `max`."""
    found: list[n.Node] = []
    for argument in map(merged, call.arguments):
        alike = isinstance(argument, n.Aggregate) and argument.op == call.name and is_over_choice(argument)
        if alike or not argument.mentions_choice:
            found.append(argument)
        elif isinstance(argument, n.Call) and argument.name == call.name and (inner := capped_extremes(argument)):
            found += inner
        else:
            return []
    return found


def _bound_parts(node: n.Binding, direction: int) -> list[tuple[n.Node, int]]:
    for binder in node.binders:
        members = binder.range
        index = members.index if isinstance(members, n.Chosen) else members
        if index is not None and index.mentions_choice:
            raise _refusal("this range", members)
    over_choice = is_over_choice(node)
    tests = direction
    if isinstance(node, n.Aggregate) and node.op in ("min", "max"):
        opens = LARGER if node.op == "max" else SMALLER
        if over_choice and node.body.mentions_choice:
            _require_direction(f"`{node.op}` over a choice of terms that depend on a choice", node, direction, -opens)
        tests, direction = direction * opens, direction if direction == -opens else EITHER
    elif isinstance(node, n.Aggregate) and node.op == "mean" and over_choice:
        raise _refusal(
            "a mean over a choice", node, "compare it with data, or fix the size of its set with a rule `|S| = k`"
        )
    return [(node.body, direction), *([(node.where, tests)] if node.where else [])]
