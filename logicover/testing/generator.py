"""Fills in the templates of a grammar at random, giving well-typed text."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from logicover.testing.random_worlds import Pick
from logicover.testing.templates import Grammar

_PIECE = re.compile(r"([$@]\w+|[(){}])")
_VARIABLE_SORTS = {"$x": "X", "$z": "Z", "$e": "XZ", "$i": "N"}
_BARE_KINDS = ("op", "order", "above", "below", "metric")

# So few that shadowing is common; `k` and `eps` shadow params.
NAMES: Mapping[str, Sequence[str]] = {"X": ("x", "c", "a", "z"), "Z": ("z", "c", "a", "x"), "N": ("i", "k", "eps")}

# Evaluation is exponential in the number of nested variables.
_MOST_NESTED_VARIABLES = 3


@dataclass(frozen=True)
class Scope:
    variables: tuple[tuple[str, str], ...] = ()  # name and sort, innermost first; shadowed ones too

    def visible(self, sorts: str) -> list[str]:
        sort_of = dict(reversed(self.variables))
        return [name for name in dict(self.variables) if sort_of[name] in sorts]

    def bind(self, name: str, sort: str) -> Scope:
        return replace(self, variables=((name, sort), *self.variables))


@cache
def _usable(templates: tuple[str, ...], holes: frozenset[str], room: int | None) -> list[str]:
    """The templates whose variables can be filled, and that bind no more variables than there is room for."""
    return [
        template
        for template in templates
        if holes.issuperset(_VARIABLE_SORTS.keys() & _PIECE.findall(template))
        and (room is None or template.count("@") <= room)
    ]


def _odds_of_branching(kind: str, depth: int) -> tuple[bool, ...]:
    """High near the root, so that few formulas are trivial; low for sets, which leaves the nesting to formulas."""
    return (False, False, False, True) if kind.startswith("set") else (False, *(True,) * depth**2)


@dataclass(frozen=True)
class Generator:
    grammar: Grammar
    pick: Pick
    names: Mapping[str, Sequence[str]] = field(default_factory=lambda: NAMES)

    def text(self, kind: str, scope: Scope, depth: int) -> str:
        """An expression in which at most `depth` branches are nested."""
        options = self.grammar[kind]
        sorts = dict(reversed(scope.variables)).values()
        holes = frozenset(hole for hole, wanted in _VARIABLE_SORTS.items() if any(sort in wanted for sort in sorts))
        branches = _usable(options.branches, holes, max(0, _MOST_NESTED_VARIABLES - len(scope.variables)))
        if depth > 0 and branches and self.pick(_odds_of_branching(kind, depth)):
            return self._fill(self.pick(branches), scope, depth - 1)
        templates = _usable(options.leaves, holes, None)
        return self._fill(self.pick(templates), scope, depth if kind == "start" else min(depth - 1, 1))

    def _fill(self, template: str, scope: Scope, depth: int) -> str:
        outer: list[Scope] = []
        used: list[str] = []
        pieces = _PIECE.split(template)
        for position, piece in enumerate(pieces):
            if piece in ("(", "{"):
                outer.append(scope)
            elif piece in (")", "}"):
                scope = outer.pop()
            elif piece.startswith("@"):
                pieces[position], scope = self._binder(piece[1:], scope, depth)
            elif piece == "$v" or piece in _VARIABLE_SORTS:
                names = scope.visible(_VARIABLE_SORTS[piece]) if piece != "$v" else [scope.variables[0][0]]
                fresh = [name for name in names if name not in used] or names
                pieces[position] = self.pick(fresh)
                used.append(pieces[position])
            elif piece.startswith("$"):
                text = self.text(piece[1:], scope, depth)
                pieces[position] = text if piece[1:] in _BARE_KINDS or text.isalnum() else f"({text})"
        return "".join(pieces)

    def _binder(self, kind: str, scope: Scope, depth: int) -> tuple[str, Scope]:
        if kind not in self.grammar:
            kind = self.pick([kind + sort for sort in "XXZN" if kind + sort in self.grammar])
        sort = kind[-1]
        domain = self.text(kind, scope, depth)
        # A name that hides nothing is twice as likely.
        unused = [name for name in self.names[sort] if name not in dict(scope.variables)]
        name = self.pick((*unused, *self.names[sort]))
        return f"{name} ∈ ({domain})", scope.bind(name, sort)
