"""Afterwards no `let` is used, and no variable shadows another name."""

from __future__ import annotations

from logicover.syntax.nodes import LetRef, Node
from logicover.syntax.scope import inline_lets


def expand_lets(formula: Node) -> Node:
    """f(a) ⟹ the body of f with a for its parameter, renaming the variables that would capture a name."""
    return inline_lets(formula)


def has_no_lets(formula: Node) -> bool:
    return not any(isinstance(node, LetRef) for node in formula.walk())
