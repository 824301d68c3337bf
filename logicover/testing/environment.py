"""How the interpreter binds a `let`'s parameters, and what it must know of a term without evaluating it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from logicover.syntax import nodes as n

Environment = Mapping[str, Any]
"""Each variable's value; for a parameter, its `Argument`."""


@dataclass(frozen=True)
class Argument:
    """An argument stays unevaluated, since whether a comparison has a tolerance depends on how it was written."""

    node: n.Node
    environment: Environment


def resolve(node: n.Node, environment: Environment) -> tuple[n.Node, Environment]:
    """What a node stands for, if it is a parameter or a use of a `let`."""
    while True:
        if isinstance(node, n.LetRef):
            let, arguments = node.declaration, [Argument(argument, environment) for argument in node.arguments]
            node, environment = let.body, dict(zip(let.parameters, arguments, strict=True))
        elif isinstance(node, n.Var) and isinstance(argument := environment.get(node.name), Argument):
            node, environment = argument.node, argument.environment
        else:
            return node, environment


def _parts(node: n.Node, environment: Environment) -> Iterator[tuple[n.Node, Environment]]:
    """The direct parts, with the body of a binding last."""
    if not isinstance(node, n.Binding):
        yield from ((child, environment) for child in node.children)
        return
    for binder in node.binders:
        yield binder.range, environment
        environment = {**environment, binder.name: None}
    yield from ((part, environment) for part in (node.where, node.body) if part is not None)


def chosen_sets(node: n.Node, environment: Environment) -> Iterator[n.Chosen]:
    node, environment = resolve(node, environment)
    if isinstance(node, n.Chosen):
        yield node
    for part in _parts(node, environment):
        yield from chosen_sets(*part)


def _is_set(node: n.Node, environment: Environment) -> bool:
    node, environment = resolve(node, environment)
    if isinstance(node, n.If):
        return _is_set(node.then, environment)
    if isinstance(node, n.Aggregate):
        return node.op == "values"
    return isinstance(node, n.SetRef | n.Chosen | n.SetOperation | n.Range | n.SetLiteral | n.Builder)


def is_tolerant(node: n.Node, environment: Environment) -> bool:
    """Whether a term holds a count, sum, mean or size over a choice, other than inside a formula or a set."""
    node, environment = resolve(node, environment)
    match node:
        case n.Aggregate(op="min" | "max"):
            return is_tolerant(*list(_parts(node, environment))[-1])
        case n.Aggregate(op="count" | "sum" | "mean"):
            return any(chosen_sets(node, environment))
        case n.Bars(operand) if _is_set(operand, environment):
            return any(chosen_sets(operand, environment))
        case n.Compare() | n.Member() | n.Subset() | n.Binding() | n.Call("missing"):
            return False
    return any(is_tolerant(*part) for part in _parts(node, environment))


def holds_an_extreme(node: n.Node, environment: Environment) -> bool:
    """Whether a term holds a `min` or `max` over a choice."""
    node, environment = resolve(node, environment)
    if isinstance(node, n.Aggregate) and node.op in ("min", "max") and any(chosen_sets(node, environment)):
        return True
    return any(holds_an_extreme(*part) for part in _parts(node, environment))
