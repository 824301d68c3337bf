"""The statements of a spec, and the `Module` that holds them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeVar

from logicover.errors import SourceText, Span
from logicover.syntax.nodes import Binder, Node

Scalar = int | float | str | bool


@dataclass(frozen=True, eq=False)
class Statement:
    span: Span


@dataclass(frozen=True, eq=False)
class Declaration(Statement):
    name: str


@dataclass(frozen=True, eq=False)
class Param(Declaration):
    default: Scalar | None  # an int when written as one


@dataclass(frozen=True)
class At:
    """`at(a, b)` lists the point's columns; `at(* except a, b)` has `star` and lists those left out."""

    star: bool
    columns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Set(Declaration):
    key: str | None
    at: At | None


@dataclass(frozen=True, eq=False)
class Data(Declaration):
    sets: tuple[str, ...]  # names of `set` declarations
    columns: tuple[str, ...] | None
    default: Scalar | None
    symmetric: bool = False
    repeated: str | None = None  # which of the values listed for one key counts


@dataclass(frozen=True, eq=False)
class Let(Declaration):
    parameters: tuple[str, ...]  # each is a `Var` in the body
    body: Node


@dataclass(frozen=True, eq=False)
class Extern(Declaration):
    parameters: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Choose(Declaration):
    index: Binder | None  # of a family; its variable is in scope in `candidates`
    candidates: Node


@dataclass(frozen=True, eq=False)
class Mixture(Declaration):
    over: Node
    kernel: str
    bandwidth: Node


@dataclass(frozen=True, eq=False)
class Rule(Statement):
    name: str  # as written, else `line N`
    formula: Node
    written: Node | None = None  # if the user's own rewrites have changed it
    steps: tuple[tuple[str, Node], ...] = ()  # the name of each that did, and the formula after it


@dataclass(frozen=True, eq=False)
class Objective(Statement):
    maximize: bool
    term: Node


S = TypeVar("S", bound=Statement)


@dataclass(frozen=True, eq=False)
class Module:
    """A parsed spec, with names resolved and types checked. It holds no default objective."""

    source: SourceText
    statements: tuple[Statement, ...]
    columns_read: frozenset[tuple[str, str]]  # (set, column) for each `x.column`

    def all(self, kind: type[S]) -> list[S]:
        return [statement for statement in self.statements if isinstance(statement, kind)]

    @property
    def rewrites(self) -> tuple[str, ...]:
        """The names of the user's own rewrites that changed a rule."""
        return tuple(dict.fromkeys(name for rule in self.all(Rule) for name, _ in rule.steps))

    def as_written(self) -> Module:
        own = (Rule(s.span, s.name, s.written) if isinstance(s, Rule) and s.written else s for s in self.statements)
        return replace(self, statements=tuple(own))
