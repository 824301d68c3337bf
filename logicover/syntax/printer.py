"""Prints a node in Unicode, so that parsing the text gives the node back.

Brackets appear where the grammar needs them, and in two places where a reader does: around a comparison after `¬`,
and around a quantifier that ends a `where`.
"""

from __future__ import annotations

import json
import math
import unicodedata
from collections.abc import Iterable
from enum import IntEnum, auto

from logicover.syntax import nodes as n
from logicover.syntax.limits import deep_stack


class Level(IntEnum):
    """How tightly a form binds."""

    IFF = auto()
    IMPLIES = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    UNION = auto()
    INTERSECTION = auto()
    RANGE = auto()
    SUM = auto()
    PRODUCT = auto()
    NEGATION = auto()
    POWER = auto()
    ATOM = auto()


_LEFT_GROUPING = {
    **dict.fromkeys("∪∖", Level.UNION),
    "∩": Level.INTERSECTION,
    **dict.fromkeys("+-", Level.SUM),
    **dict.fromkeys("*/%", Level.PRODUCT),
}


def show(node: n.Node) -> str:
    with deep_stack():
        return _show(node)


def _show(node: n.Node, least: int = Level.IFF, last: bool = True) -> str:
    """The text for a place that needs at least some level. It is `last` if no connective follows it."""
    if isinstance(node, n.Forall | n.Exists | n.If):
        text = _open_form(node)
        return text if last and least <= Level.NOT else f"({text})"
    if isinstance(node, n.Number) and node.value < 0:  # which only a user's rewrite makes
        node = n.Negate(n.Number(-node.value))
    level = _level(node)
    if level == Level.ATOM:
        return _atom(node)
    return _operation(node, level, last) if level >= least else f"({_operation(node, level, True)})"


def _level(node: n.Node) -> Level:
    match node:
        case n.Iff():
            return Level.IFF
        case n.Implies():
            return Level.IMPLIES
        case n.Or():
            return Level.OR
        case n.And():
            return Level.AND
        case n.Compare() | n.Member() | n.Subset() | n.Not(n.Member()):
            return Level.COMPARISON
        case n.Not():
            return Level.NOT
        case n.Range():
            return Level.RANGE
        case n.Negate():
            return Level.NEGATION
        case n.Arithmetic(op) | n.SetOperation(op):
            return _LEFT_GROUPING.get(op, Level.POWER)
    return Level.ATOM


def _operation(node: n.Node, level: Level, last: bool) -> str:
    def infix(left: n.Node, op: str, right: n.Node, left_level: int = level + 1, right_level: int = level + 1) -> str:
        return f"{_show(left, left_level, False)}{op}{_show(right, right_level, last)}"

    match node:
        case n.Iff(left, right):
            return infix(left, " ↔ ", right, left_level=level)
        case n.Implies(left, right):
            return infix(left, " → ", right, right_level=level)
        case n.And(parts) | n.Or(parts):
            texts = [_show(part, level + 1, last and i == len(parts)) for i, part in enumerate(parts, 1)]
            return (" ∧ " if isinstance(node, n.And) else " ∨ ").join(texts)
        case n.Not(n.Member(item, among)):
            return infix(item, " ∉ ", among)
        case n.Not(operand):
            return "¬" + _show(operand, Level.ATOM if _level(operand) == Level.COMPARISON else level, last)
        case n.Compare(op, left, right):
            return infix(left, f" {op} ", right)
        case n.Member(item, among):
            return infix(item, " ∈ ", among)
        case n.Subset(left, right):
            return infix(left, " ⊆ ", right)
        case n.Range(first, final):
            return infix(first, "..", final)
        case n.Negate(operand):
            return "-" + _show(operand, level)
        case n.Arithmetic("^", left, right):
            return infix(left, "^", right, right_level=Level.NEGATION)
        case n.Arithmetic(op, left, right) | n.SetOperation(op, left, right):
            return infix(left, f" {op} ", right, left_level=level)
    raise TypeError(f"not an operation: {node!r}")


def _open_form(node: n.Forall | n.Exists | n.If) -> str:
    if isinstance(node, n.If):
        return f"if {_show(node.condition)} then {_show(node.then)} else {_show(node.otherwise)}"
    return f"{'∀' if isinstance(node, n.Forall) else '∃'} {_binding(node)}"


def _binding(node: n.Binding) -> str:
    groups: list[tuple[list[str], n.Node]] = []
    for binder in node.binders:
        names, shared = groups[-1] if groups else ([], None)
        if binder.range == shared and binder.name not in names and binder.range.free.isdisjoint(names):
            names.append(binder.name)
        else:
            groups.append(([binder.name], binder.range))
    binders = ", ".join(f"{', '.join(names)} ∈ {_show(shared, Level.UNION)}" for names, shared in groups)
    where = "" if node.where is None else f" where {_show(node.where, last=False)}"
    return f"{binders}{where}: {_show(node.body)}"


def _atom(node: n.Node) -> str:
    match node:
        case n.Number(value):
            return (
                "∞" if value == math.inf else str(value if isinstance(value, int) else float(value)).removesuffix(".0")
            )
        case n.Text(text):
            return json.dumps(text, ensure_ascii=False)
        case n.Truth(truth):
            return "true" if truth else "false"
        case n.Var(name) | n.ParamRef(name) | n.SetRef(name) | n.MixtureRef(name) | n.LetRef(name, ()):
            return name
        case n.Chosen(name, index):
            return name if index is None else f"{name}[{_show(index)}]"
        case n.LetRef(name, arguments) | n.Call(name, arguments) | n.ExternCall(name, arguments):
            return f"{name}({_list(arguments)})"
        case n.Lookup(name, indices):
            return f"{name}[{_list(indices)}]"
        case n.Field(element, column):
            return f"{_show(element, Level.ATOM)}.{_column(column)}"
        case n.Component(vector, position):
            return f"{_show(vector, Level.ATOM)}[{_show(position)}]"
        case n.Vector(items):
            return f"[{_list(items)}]"
        case n.Bars(operand):
            return f"|{_show(operand)}|"
        case n.SetLiteral(items):
            # Without its brackets, `{(x ∈ X)}` would be a builder that lacks its colon.
            texts = (_show(item, Level.ATOM if isinstance(item, n.Member) else Level.IFF) for item in items)
            return f"{{{', '.join(texts)}}}"
        case n.Builder():
            return f"{{{_binding(node)}}}"
        case n.Aggregate() | n.ArgExtreme():
            return f"{node.op}({_binding(node)})"
        case n.Connected():
            return f"connected({_binding(node)})"
        case n.Path(name, start, end):
            return f"path({name}, {_list((start, end))})"
        case n.Binder(name, among):
            return f"{name} ∈ {_show(among, Level.UNION)}"
    raise TypeError(f"cannot print {node!r}")


def _list(nodes: Iterable[n.Node]) -> str:
    return ", ".join(_show(node) for node in nodes)


def _column(name: str) -> str:
    return name if name.isidentifier() and unicodedata.is_normalized("NFC", name) else f"`{name.replace('`', '``')}`"
