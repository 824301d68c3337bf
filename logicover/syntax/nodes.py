"""The nodes of expressions and formulas. They are frozen, and equality ignores spans.

Names are resolved: a bound variable is a `Var`, and each kind of declared name has a node of its own. A node holds
what it needs of its declaration, so a formula can be rewritten without its spec.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from logicover.errors import Span

if TYPE_CHECKING:
    from logicover.syntax.statements import Choose, Let

N = TypeVar("N", bound="Node")


@dataclass(frozen=True)
class Node:
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)

    def __str__(self) -> str:
        from logicover.syntax.printer import show

        return show(self)

    @cached_property
    def children(self) -> tuple[Node, ...]:
        """The direct parts, in the order of the fields. A declaration is not a part of the nodes that name it."""
        values = (getattr(self, f.name) for f in fields(self) if f.compare)
        parts = (part for value in values for part in (value if isinstance(value, tuple) else (value,)))
        return tuple(part for part in parts if isinstance(part, Node))

    def map(self: N, function: Callable[[Any], Node]) -> N:
        """This node with a function applied to each direct part; the same object if none changes."""
        changes: dict[str, Any] = {}
        for name in (f.name for f in fields(self) if f.compare):
            old = getattr(self, name)
            if isinstance(old, Node):
                if (new := function(old)) is not old:
                    changes[name] = new
            elif isinstance(old, tuple):
                items = tuple(function(item) for item in old)
                if any(a is not b for a, b in zip(items, old, strict=True)):
                    changes[name] = items
        return replace(self, **changes) if changes else self

    def walk(self) -> Iterator[Node]:
        """This node and all below it, parents first."""
        stack: list[Node] = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    @cached_property
    def free(self) -> frozenset[str]:
        """The variables that occur here and are bound further out."""
        return frozenset().union(*(child.free for child in self.children))

    @cached_property
    def mentions_choice(self) -> bool:
        return any(child.mentions_choice for child in self.children)


@dataclass(frozen=True)
class Number(Node):
    """Never negative or NaN: `-1` is a `Negate`. A whole number that a float may not hold is an int."""

    value: float


@dataclass(frozen=True)
class Text(Node):
    value: str


@dataclass(frozen=True)
class Truth(Node):
    value: bool


@dataclass(frozen=True)
class Var(Node):
    name: str

    @cached_property
    def free(self) -> frozenset[str]:
        return frozenset({self.name})


@dataclass(frozen=True)
class ParamRef(Node):
    name: str


@dataclass(frozen=True)
class SetRef(Node):
    name: str


@dataclass(frozen=True)
class Chosen(Node):
    """A chosen set `S`, or the set `A[index]` of a family."""

    name: str
    index: Node | None
    declaration: Choose = field(compare=False, repr=False)

    @cached_property
    def mentions_choice(self) -> bool:
        return True


@dataclass(frozen=True)
class MixtureRef(Node):
    name: str

    @cached_property
    def mentions_choice(self) -> bool:
        return True


@dataclass(frozen=True)
class LetRef(Node):
    """A use of a `let`; one without parameters has no arguments."""

    name: str
    arguments: tuple[Node, ...]
    declaration: Let = field(compare=False, repr=False)

    @cached_property
    def mentions_choice(self) -> bool:
        return self.declaration.body.mentions_choice or any(a.mentions_choice for a in self.arguments)


@dataclass(frozen=True)
class Lookup(Node):
    """`d[a, b]`, with one index for each set of the `data` declaration."""

    name: str
    indices: tuple[Node, ...]


@dataclass(frozen=True)
class Path(Node):
    """`path(d, start, end)`, along the entries of the `data` of that name."""

    name: str
    start: Node
    end: Node


@dataclass(frozen=True)
class Call(Node):
    """A built-in function, `space(X)` and the mixture objectives included."""

    name: str
    arguments: tuple[Node, ...]


@dataclass(frozen=True)
class ExternCall(Node):
    name: str
    arguments: tuple[Node, ...]


@dataclass(frozen=True)
class Field(Node):
    """`x.column`"""

    element: Node
    column: str


@dataclass(frozen=True)
class Component(Node):
    """`v[0]`, of a vector or of an element's point."""

    vector: Node
    index: Node


@dataclass(frozen=True)
class Vector(Node):
    items: tuple[Node, ...]


@dataclass(frozen=True)
class Negate(Node):
    operand: Node


@dataclass(frozen=True)
class Arithmetic(Node):
    op: str  # + - * / % ^
    left: Node
    right: Node


@dataclass(frozen=True)
class Bars(Node):
    """`|e|`: a set's size or a number's absolute value."""

    operand: Node


@dataclass(frozen=True)
class Compare(Node):
    """A chain `a < b ≤ c` is an `And` of two. Two sets may be compared with = and ≠."""

    op: str  # = ≠ < ≤ > ≥
    left: Node
    right: Node


@dataclass(frozen=True)
class Member(Node):
    """`x ∈ A`; `x ∉ A` is its `Not`."""

    item: Node
    set: Node


@dataclass(frozen=True)
class Subset(Node):
    left: Node
    right: Node


@dataclass(frozen=True)
class Not(Node):
    operand: Node


@dataclass(frozen=True)
class And(Node):
    parts: tuple[Node, ...]  # two or more


@dataclass(frozen=True)
class Or(Node):
    parts: tuple[Node, ...]  # two or more


@dataclass(frozen=True)
class Implies(Node):
    left: Node
    right: Node


@dataclass(frozen=True)
class Iff(Node):
    left: Node
    right: Node


@dataclass(frozen=True)
class If(Node):
    """The branches are two values, two formulas or two sets."""

    condition: Node
    then: Node
    otherwise: Node


@dataclass(frozen=True)
class SetOperation(Node):
    op: str  # ∪ ∩ ∖
    left: Node
    right: Node


@dataclass(frozen=True)
class Range(Node):
    first: Node
    last: Node


@dataclass(frozen=True)
class SetLiteral(Node):
    items: tuple[Node, ...]


@dataclass(frozen=True)
class Binder(Node):
    """`name ∈ range`; `a, b ∈ X` is two binders."""

    name: str
    range: Node


@dataclass(frozen=True)
class Binding(Node):
    """A node that binds variables. Each is in scope in the later ranges, in `where` and in the body."""

    binders: tuple[Binder, ...]
    where: Node | None
    body: Node

    @cached_property
    def free(self) -> frozenset[str]:
        names = self.body.free | (self.where.free if self.where else frozenset())
        for binder in reversed(self.binders):
            names = (names - {binder.name}) | binder.range.free
        return names


@dataclass(frozen=True)
class Forall(Binding):
    pass


@dataclass(frozen=True)
class Exists(Binding):
    pass


@dataclass(frozen=True)
class Builder(Binding):
    """`{x ∈ X: body}`, with one binder."""


@dataclass(frozen=True)
class Aggregate(Binding):
    op: str  # count sum min max mean values


@dataclass(frozen=True)
class ArgExtreme(Binding):
    """The first member of one range with the least or greatest body."""

    op: str  # argmin argmax


@dataclass(frozen=True)
class Connected(Binding):
    """`connected(a, b ∈ S: body)`: two binders with one range, whose members the body joins into one piece."""
