"""Prints two formulas and a world as a spec and its data, with only the names that matter."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from logicover.syntax import nodes as n
from logicover.syntax.scope import unambiguous
from logicover.syntax.statements import Choose, Data, Declaration, Module, Set
from logicover.syntax.structure import expressions_of
from logicover.testing.world import World


def counterexample(module: Module, before: n.Node, after: n.Node, world: World) -> str:
    """The spec, a blank line, then Python for `lc.parse(spec).verify(data, selected, params)`."""
    needed = _needed(module, before, after)
    lines = [("set " if isinstance(each, Set) else "") + each.span.text.removeprefix("set ") for each in needed]
    lines += [f"require before: {before}", f"require after:  {unambiguous(after) if _captures(after) else after}", ""]
    given: dict[str, Mapping[str, Any]] = {"data": replace(world, shapes={}).data(), "params": world.params}
    given |= {"selected": world.selected, "shapes": world.shapes, "externs": world.externs}
    for label, values in given.items():
        own = {each.name: values[each.name] for each in needed if each.name in values}
        if own or label not in ("shapes", "externs"):
            lines.append(f"{label} = {_literal(own)}")
    return "\n".join(lines)


def _captures(node: n.Node) -> bool:
    """Whether a variable has the name of a declaration in use, which would print alike."""
    variables = {part.name for part in node.walk() if isinstance(part, n.Binder)}
    return any(
        getattr(part, "name", None) in variables for part in node.walk() if not isinstance(part, n.Binder | n.Var)
    )


def _needed(module: Module, *formulas: n.Node) -> list[Declaration]:
    def names_in(*parts: n.Node) -> set[str]:
        nodes = (node for part in parts for node in part.walk() if not isinstance(node, n.Var | n.Binder))
        return {getattr(node, "name", "") for node in nodes}

    names, needed = names_in(*formulas), []
    if not any(formula.mentions_choice for formula in formulas):  # a spec has to choose something
        names |= {choose.name for choose in module.all(Choose)[:1]}
    for each in reversed(module.all(Declaration)):
        if each.name in names:
            needed.append(each)
            names |= set(each.sets) if isinstance(each, Data) else names_in(*expressions_of(each))
    return needed[::-1]


def _literal(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, np.ndarray | list | tuple | set):
        items = value.tolist() if isinstance(value, np.ndarray) else sorted(value) if isinstance(value, set) else value
        return f"[{', '.join(map(_literal, items))}]"
    if isinstance(value, float):
        return (
            "None"
            if math.isnan(value)
            else f"float('{value}')"
            if math.isinf(value)
            else repr(value).removesuffix(".0")
        )
    return repr(value)
