"""Substitution that never captures a variable, and the inlining of `let`."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import count
from typing import TypeVar

from logicover.syntax.nodes import Binding, LetRef, Node, Var

B = TypeVar("B", bound=Binding)


def fresh_name(name: str, taken: Collection[str]) -> str:
    """The name, numbered if it is taken."""
    return name if name not in taken else next(new for n in count(2) if (new := f"{name}{n}") not in taken)


def names_in(node: Node) -> set[str]:
    """Every name that printing the node would show, bound or not."""
    return {name for part in node.walk() if (name := getattr(part, "name", None))}


def substitute(node: Node, values: Mapping[str, Node]) -> Node:
    """Replace free variables, renaming any bound one that would capture a name."""
    values = {name: value for name, value in values.items() if name in node.free}
    if not values:
        return node
    if isinstance(node, Var):
        value = values[node.name]
        return replace(value, span=node.span) if isinstance(value, Var) else value
    if isinstance(node, Binding):
        return _rebind(node, values, set().union(*(names_in(value) for value in values.values())))
    return node.map(lambda child: substitute(child, values))


def rename_binders(node: B, taken: Collection[str]) -> B:
    """The same node, binding distinct variables whose names are not taken."""
    return _rebind(node, {}, set(taken))


def _rebind(node: B, values: Mapping[str, Node], taken: set[str]) -> B:
    values = dict(values)
    binders = []
    for binder in node.binders:
        name = fresh_name(binder.name, taken | names_in(node)) if binder.name in taken else binder.name
        binders.append(replace(binder, name=name, range=substitute(binder.range, values)))
        taken.add(name)
        if name == binder.name:
            values.pop(name, None)
        else:
            values[binder.name] = Var(name)
    where = node.where and substitute(node.where, values)
    return replace(node, binders=tuple(binders), where=where, body=substitute(node.body, values))


def inline_lets(node: Node) -> Node:
    """Replace each use of a `let` by its body. Afterwards no variable shadows another, or a declared name in use."""
    return unambiguous(_inline(node))


def unambiguous(node: Node) -> Node:
    """With its variables renamed so that none hides another, or a declared name in use."""
    declared = {name for part in node.walk() if _is_declared(part) and (name := getattr(part, "name", None))}
    return unshadow(node, declared | node.free)


def _is_declared(node: Node) -> bool:
    return not isinstance(node, Var) and not hasattr(node, "range")


def _inline(node: Node) -> Node:
    node = node.map(_inline)
    if not isinstance(node, LetRef):
        return node
    let = node.declaration
    return substitute(_inline(let.body), dict(zip(let.parameters, node.arguments, strict=True)))


def unshadow(node: Node, taken: Collection[str]) -> Node:
    """Rename the variables bound inside a node so that none is taken and none shadows another."""
    if isinstance(node, Binding):
        names = [binder.name for binder in node.binders]
        if len(set(names)) < len(names) or any(name in taken for name in names):
            node = rename_binders(node, taken)
        taken = {*taken, *(binder.name for binder in node.binders)}
    return node.map(lambda child: unshadow(child, taken))
