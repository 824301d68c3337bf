"""Refuses what is not linear in the choice, at its place.

A direction says what helps the rule or the objective: a larger value (1), a smaller one (−1), or either (0). A weight
that comes from the data is taken to be positive here, since its sign is not yet known.
"""

from __future__ import annotations

from logicover.errors import SpecError
from logicover.logic.pipeline import normalise_term
from logicover.logic.sets import hull
from logicover.syntax import nodes as n
from logicover.syntax.shapes import is_formula, is_pick

LARGER, SMALLER, EITHER = 1, -1, 0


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
        case n.Arithmetic():
            return _operands(node, direction)
        case n.Bars(operand) | n.Call("abs", (operand,)):
            _require_direction("an absolute value", node, direction, SMALLER)
            return [(operand, EITHER)]
        case n.Call() if capped := capped_extremes(node):
            return [(argument, direction) for argument in capped]
        case n.Call("min" | "max" as name, arguments):
            _require_direction(f"`{name}` of terms", node, direction, LARGER if name == "min" else SMALLER)
            return [(argument, direction) for argument in arguments]
        case n.Connected((binder, _)):
            if (widest := hull(binder.range)).mentions_choice and not isinstance(widest, n.Chosen):
                raise _refusal("this range", binder.range)
            return [(normalise_term(n.Member(n.Var(binder.name), binder.range, span=binder.span)), EITHER)]
        case n.Binding():
            return _bound_parts(node, direction)
    raise _refusal("this", node)


def _require_direction(what: str, node: n.Node, direction: int, needed: int) -> None:
    if direction != needed:
        allowed = "maximised or bounded from below" if needed == LARGER else "minimised or bounded from above"
        raise _refusal(f"{what}, used this way,", node, f"it can only be {allowed}")


def _operands(node: n.Arithmetic, direction: int) -> list[tuple[n.Node, int]]:
    op, left, right = node.op, node.left, node.right
    if op in "+-":
        return [(left, direction), (right, direction if op == "+" else -direction)]
    if op == "*" and left.mentions_choice and right.mentions_choice:
        if not (is_indicator(left) or is_indicator(right)):
            raise _refusal("a product of two sums over a choice", node)
        return [(left, direction), (right, direction)]
    if op not in "*/" or (op == "/" and right.mentions_choice):
        raise _refusal({"/": "a division by a choice", "%": "a remainder", "^": "a power"}[op], node)
    term, factor = (left, right) if left.mentions_choice else (right, left)
    negative = isinstance(factor, n.Negate)
    return [(term, -direction if negative else direction)]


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
    for argument in call.arguments:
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
            raise _refusal(f"`{node.op}` over a choice of terms that depend on a choice", node)
        _require_direction(f"`{node.op}`", node, direction, opens if over_choice else -opens)
        tests = LARGER
    elif isinstance(node, n.Aggregate) and node.op == "mean" and over_choice:
        raise _refusal("a mean over a choice", node, "compare a sum instead, as in `sum(c ∈ S: c.age - 40) ≥ 0`")
    return [(node.body, direction), *([(node.where, tests)] if node.where else [])]
