"""The names that generated formulas use, and the values that each may be given: for `DECLARATIONS`, or any spec."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any

from logicover.errors import SourceText
from logicover.syntax import kinds as k
from logicover.syntax import nodes as n
from logicover.syntax import statements as s
from logicover.syntax.parser import parse_module
from logicover.testing.uses import SHAPE, Use, Uses

DECLARATIONS = """\
param eps = 1
param k = 1
set X
set Z at(p0, p1)
data label[X]
data tag[X]
data flag[X]
data weight[X]
data d[X, Z]
data r[X, Z]
data link[X, X]
let Flagged = {x ∈ X: flag[x]}
let near(a, c) = dist(a, c) ≤ eps
let clearance(x) = min(z ∈ X where label[z] ≠ label[x]: dist(x, z))
let crowd(z) = count(x ∈ X: near(x, z))
let Ball(c, radius) = {x ∈ X: dist(x, c) ≤ radius}
let mass(A) = sum(x ∈ A: weight[x])
choose S ⊆ X
choose T ⊆ Z
let served(x) = ∃ c ∈ S: near(x, c)
"""
"""The start of a spec: add a generated formula to it as a rule.

X and Z are 2-D points, and Z also has the column `size`. `tag` holds texts; `flag`, `r` and `link` truth values; `d`
halves; and the rest small whole numbers. The `let`s bind the names that generated formulas bind, to invite
capture.
"""

# So few that duplicates and ties are common. The origin is left out because `cosine_dist` refuses it.
POINTS = [(a, b) for a in (1, 0, 2, -1) for b in (0, 1, 2) if a or b]
SQUARES = [f"POLYGON (({a} 0, {b} 0, {b} {b - a}, {a} {b - a}, {a} 0))" for a, b in ((0, 1), (1, 2), (0, 2), (3, 4))]
_TRUTHS, _TEXTS, _WEIGHTS = (False, True), ("a", "b", "a b"), (1, 0, 2, 3)
_VALUES = {k.FORMULA: _TRUTHS, k.TEXT: _TEXTS, k.VECTOR: POINTS, SHAPE: SQUARES, k.NUMBER: (*_WEIGHTS, 0.5)}


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Simple values come first, since Hypothesis shrinks towards the front."""

    module: s.Module
    dimensions: Mapping[str, int]  # of each set's points
    columns: Mapping[str, Mapping[str, Sequence[Any]]]
    tables: Mapping[str, Sequence[Any]]
    params: Mapping[str, Sequence[Any]]
    externs: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    coordinates: Mapping[str, Sequence[str]] = field(default_factory=dict)  # for a set that must be given as a table
    shaped: Sequence[str] = ()  # the sets with shapes


@cache
def standard() -> Vocabulary:
    tables: dict[str, Sequence[Any]] = {"label": (0, 1, 2), "tag": _TEXTS, "flag": _TRUTHS, "weight": _WEIGHTS}
    tables |= {"d": (0, 1, 2, 0.5, 1.5, 3), "r": _TRUTHS, "link": _TRUTHS}
    params = {"eps": (1, 0, 2, 1.5, math.sqrt(2), math.inf), "k": (1, 2, 0, 1, 2, 3, math.inf)}
    return Vocabulary(parse_module(DECLARATIONS), {"X": 2, "Z": 2}, {"Z": {"size": _WEIGHTS}}, tables, params)


def module_of(*formulas: n.Node) -> s.Module:
    """The spec that they were parsed in."""
    source = next((node.span.source for formula in formulas for node in formula.walk() if node.span), None)
    return _parsed(source.scope or source) if source else standard().module


@lru_cache(maxsize=16)
def _parsed(source: SourceText) -> s.Module:
    return parse_module(source.text, source.name)


def vocabulary_of(module: s.Module, formulas: Iterable[n.Node] = ()) -> Vocabulary:
    """The values suit how the spec and the formulas use each name."""
    inputs = [each for each in module.statements if isinstance(each, s.Set | s.Data | s.Param | s.Extern)]
    if DECLARATIONS in module.source.text and inputs[-1].name == "link" and inputs[0].name == "eps":
        return replace(standard(), module=module)
    uses = Uses(module, formulas)
    columns = {
        own.name: {name: _values(uses.of[of, name]) for of, name in sorted(uses.columns_read) if of == own.name}
        for own in module.all(s.Set)
    }
    coordinates = {own.name: _coordinates(own, columns[own.name], uses) for own in module.all(s.Set)}
    for own in module.all(s.Set):
        for name in own.at.columns if own.at and own.at.star else ():
            columns[own.name].setdefault(name, _WEIGHTS)
    tables, params, externs = (
        {own.name: _values(uses.of[own.name]) for own in inputs if isinstance(own, kind)}
        for kind in (s.Data, s.Param, s.Extern)
    )
    return Vocabulary(
        module,
        {name: 2 if names is None else len(names) for name, names in coordinates.items()},
        columns,
        tables,
        params,
        externs,
        {name: names for name, names in coordinates.items() if names is not None},
        [name for name, needs in uses.needs.items() if k.A_SHAPE in needs],
    )


def _values(use: Use) -> Sequence[Any]:
    """With the literals that they are compared with, so that such a comparison can go each way."""
    if use.sort == k.TEXT:
        return list(dict.fromkeys([*(text for text in use.literals if isinstance(text, str) and text), *_TEXTS]))
    numbers = [number for number in use.literals if isinstance(number, int | float) and math.isfinite(number)]
    near = [each for number in numbers for each in (number, number + 1)] if use.sort == k.NUMBER else []
    return list(dict.fromkeys([*_VALUES[use.sort], *near]))


def _coordinates(own: s.Set, read: Mapping[str, Any], uses: Uses) -> Sequence[str] | None:
    """The columns of a set's point. None if the set can be given as an array of points."""
    if own.at and not own.at.star:
        return own.at.columns
    if not (own.at or own.key or read):
        return None
    if not (own.at or uses.needs[own.name] & {k.A_POINT, k.A_VECTOR}):
        return () if read else ("p0", "p1")
    left_out = (own.key, *(own.at.columns if own.at else read))
    return [name for name in read if name not in left_out] or ("p0", "p1")
