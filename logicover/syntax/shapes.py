"""Questions about a node's shape, and constructors that keep ∧, ∨ and ¬ flat."""

from __future__ import annotations

from collections.abc import Iterable

from logicover.errors import Span
from logicover.syntax import nodes as n
from logicover.syntax.words import SHAPE_PREDICATES

_COSTLY = ("rouge_l", "jaccard", "levenshtein", *SHAPE_PREDICATES, "overlap", "shared_border")
MIRRORED = {"<": ">", "≤": "≥", ">": "<", "≥": "≤", "=": "=", "≠": "≠"}
"""`a op b` is `b MIRRORED[op] a`."""
OPPOSITE = {"<": "≥", "≤": ">", ">": "≤", "≥": "<"}
"""`¬(a op b)` is `a OPPOSITE[op] b`, unless a side is NaN."""


def is_set(node: n.Node) -> bool:
    """Whether a node without `let` is a set."""
    match node:
        case n.If():
            return is_set(node.then)
        case n.Aggregate():
            return node.op == "values"
    return isinstance(node, n.SetRef | n.Chosen | n.SetOperation | n.Range | n.SetLiteral | n.Builder)


def is_formula(node: n.Node) -> bool:
    """Whether a node without `let` is true or false whatever the data."""
    match node:
        case n.If():
            return is_formula(node.then) and is_formula(node.otherwise)
        case n.Call():
            return node.name == "missing" or node.name in SHAPE_PREDICATES
    kinds = n.Truth | n.Compare | n.Member | n.Subset | n.Not | n.And | n.Or | n.Implies | n.Iff | n.Forall | n.Exists
    return isinstance(node, kinds | n.Connected)


def is_costly(node: n.Node) -> bool:
    """Whether a node is worth sparing the rows that are already decided or repeated."""
    return isinstance(node, n.Binding | n.ExternCall | n.Path) or (isinstance(node, n.Call) and node.name in _COSTLY)


def is_pick(node: n.Member) -> bool:
    """Whether it asks if a chosen set holds an item, where neither the item nor the set's index depends on a choice."""
    return isinstance(node.set, n.Chosen) and not any(part.mentions_choice for part in (node.item, *node.set.children))


def sums_over_choice(term: n.Node) -> bool:
    """Whether a term without `let` holds a sum or count over a choice, and so compares within the tolerance."""
    if not term.mentions_choice or is_formula(term):
        return False
    match term:
        case n.Aggregate(op="min" | "max"):
            return sums_over_choice(term.body)
        case n.Aggregate():
            return term.op != "values"
        case n.Bars() if is_set(term.operand):
            return True
    return any(sums_over_choice(child) for child in term.children)


def literal_number(node: n.Node) -> float | None:
    match node:
        case n.Number(value):
            return value
        case n.Negate(n.Number(value)):
            return -value
    return None


def conjuncts(node: n.Node | None) -> tuple[n.Node, ...]:
    return () if node is None or node == n.Truth(True) else node.parts if isinstance(node, n.And) else (node,)


def disjuncts(node: n.Node) -> tuple[n.Node, ...]:
    return () if node == n.Truth(False) else node.parts if isinstance(node, n.Or) else (node,)


def all_of(parts: Iterable[n.Node | None], span: Span | None = None) -> n.Node:
    flat = tuple(piece for part in parts for piece in conjuncts(part))
    return flat[0] if len(flat) == 1 else n.And(flat, span=span) if flat else n.Truth(True, span=span)


def any_of(parts: Iterable[n.Node], span: Span | None = None) -> n.Node:
    flat = tuple(piece for part in parts for piece in disjuncts(part))
    return flat[0] if len(flat) == 1 else n.Or(flat, span=span) if flat else n.Truth(False, span=span)


def negation(node: n.Node) -> n.Node:
    match node:
        case n.Not(operand):
            return operand
        case n.Truth(value):
            return n.Truth(not value, span=node.span)
    return n.Not(node, span=node.span)
