"""Applies a user's own rewrites to the rules of a spec."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps

from logicover.errors import SpecError
from logicover.syntax.nodes import Node
from logicover.syntax.parser import parse_rule
from logicover.syntax.scope import unambiguous
from logicover.syntax.statements import Module, Rule

Rewrite = Callable[[Node], Node]


def bottom_up(step: Rewrite) -> Rewrite:
    """The rewrite that applies a step once to each node, after its parts."""

    @wraps(step)
    def rewrite(node: Node) -> Node:
        if not isinstance(after := step(node.map(rewrite)), Node):
            raise TypeError(f"it returned {after!r:.60} for `{node}`; return the node itself to leave it as it is")
        return after

    return rewrite


def name_of(rewrite: Rewrite) -> str:
    return getattr(rewrite, "__name__", type(rewrite).__name__)


def rewritten(module: Module, rewrites: Sequence[Rewrite]) -> Module:
    """Each rule keeps its written formula, and its steps."""
    statements, columns = list(module.statements), module.columns_read
    for position, rule in enumerate(statements):
        for rewrite in rewrites:
            if isinstance(rule, Rule) and (text := _text_after(rewrite, rule)):
                # Parsing it back checks the names, the types and the limits, and gives later errors a place.
                name = name_of(rewrite)
                formula, read = parse_rule(text, f"<{rule.name}, after {name}>", module)
                steps, columns = (*rule.steps, (name, formula)), columns | read
                statements[position] = rule = Rule(rule.span, rule.name, formula, rule.written or rule.formula, steps)
    return replace(module, statements=tuple(statements), columns_read=columns)


def _text_after(rewrite: Rewrite, rule: Rule) -> str | None:
    """None if nothing has changed."""
    try:
        if not isinstance(after := rewrite(rule.formula), Node):
            raise TypeError(f"it returned {after!r:.60}, which is no formula")
        if after.free:
            raise ValueError(f"it left `{min(after.free)}` unbound in `{after}`")
        return None if after == rule.formula else str(unambiguous(after))
    except Exception as error:
        message = f"the rewrite `{name_of(rewrite)}` fails on this rule: {type(error).__name__}: {error}"
        raise SpecError(message, rule.span) from error
