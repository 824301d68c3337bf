"""Infers what a spec's data must hold from how it is used, since no declaration says so."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from logicover.errors import SpecError
from logicover.syntax import kinds as k
from logicover.syntax import nodes as n
from logicover.syntax import statements as s
from logicover.syntax.shapes import literal_number
from logicover.syntax.typecheck import TypeChecker, Variables

Key = str | tuple[str, str]
"""The name of a param, a `data` or an extern; or a set and one of its columns."""

SHAPE = k.Basic("a shape")
_SORTS = {
    k.A_TEXT: k.TEXT,
    k.A_TEXT_OR_ELEMENT: k.TEXT,
    k.A_TEXT_OR_VECTOR: k.TEXT,
    k.A_FORMULA: k.FORMULA,
    k.A_VECTOR: k.VECTOR,
    k.A_POINT: k.VECTOR,
    k.A_SHAPE: SHAPE,
}


@dataclass(eq=False)
class Use:
    """Shared by the values that are compared with each other."""

    sort: k.Basic = k.NUMBER
    literals: list[s.Scalar] = field(default_factory=list)  # that they are compared with


@dataclass(frozen=True, eq=False)
class _Datum(k.Basic):
    """The type of a plain value, which remembers its source on its way through variables and `let`s."""

    key: Key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, k.Basic) and other.description == self.description

    def __hash__(self) -> int:
        return hash(k.DATA)


class Uses(TypeChecker):
    def __init__(self, module: s.Module, formulas: Iterable[n.Node] = ()) -> None:
        super().__init__()
        self.of: dict[Key, Use] = defaultdict(Use)
        self.needs: dict[str, set[k.Need]] = defaultdict(set)  # what the elements of each set are used as
        self.arguments: dict[str, tuple[k.Type, ...]] = {}  # of some call of each `let` and extern
        self._latest: dict[int, k.Type] = {}  # by the identity of a node
        for statement in module.statements:
            self.statement(statement)
            if isinstance(statement, s.Param | s.Data) and statement.default is not None:
                self._meets(statement.name, statement.default)
        for formula in formulas:
            with suppress(SpecError):  # a wrong rewrite is for the comparison to report
                self._type(formula, {})

    def sort_of(self, node: n.Node, variables: Variables) -> k.Type:
        """The type of an expression, with a plain value's own sort."""
        return self.plain(self._type(node, variables))

    def plain(self, found: k.Type) -> k.Type:
        return self.of[found.key].sort if isinstance(found, _Datum) else found

    def item_of(self, members: n.Node) -> k.Type:
        return self._item(members, {})

    def member_of(self, choose: s.Choose) -> k.Type:
        found = self._chosen[choose.name]
        return found.item if isinstance(found, k.SetOf) else k.ANY

    def _meets(self, key: Key, literal: s.Scalar) -> None:
        self.of[key].literals.append(literal)
        if isinstance(literal, str | bool):
            self.of[key].sort = k.TEXT if isinstance(literal, str) else k.FORMULA

    def _type(self, node: n.Node, variables: Variables) -> k.Type:
        found = self._latest[id(node)] = self._noted(node, super()._type(node, variables))
        return found

    def _noted(self, node: n.Node, found: k.Type) -> k.Type:
        """Its parts have just been typed."""
        match node:
            case n.ExternCall(name, parts) | n.LetRef(name, parts):
                types = tuple(self._latest[id(part)] for part in parts)
                if k.ANY not in types:
                    self.arguments[name] = types
            case n.Member(item, among):
                self._relate((item, *among.children) if isinstance(among, n.SetLiteral) else ())
            case n.Compare() | n.Call("fill"):
                self._relate(node.children)
        match node:
            case n.ParamRef(name) | n.Lookup(name) | n.ExternCall(name):
                return _Datum(k.DATA.description, name)
            case n.Field(element, column) if isinstance(owner := self._latest[id(element)], k.Element):
                return _Datum(k.DATA.description, (owner.set, column))
        return found

    def _expect(self, node: n.Node, need: k.Need, variables: Variables) -> k.Type:
        found = super()._expect(node, need, variables)
        if isinstance(found, k.Element):
            self.needs[found.set].add(need)
        is_scalar_point = need is k.A_POINT and isinstance(node, n.ParamRef | n.Field)
        if isinstance(found, _Datum) and need in _SORTS and not is_scalar_point:
            self.of[found.key].sort = _SORTS[need]
        return found

    def _relate(self, nodes: tuple[n.Node, ...]) -> None:
        types = [self._latest[id(node)] for node in nodes]
        keys = [found.key for found in types if isinstance(found, _Datum)]
        for key in keys[1:]:
            kept, merged = self.of[keys[0]], self.of[key]
            if kept is not merged and k.FORMULA not in (kept.sort, merged.sort):
                kept.sort = merged.sort if kept.sort == k.NUMBER else kept.sort
                kept.literals += merged.literals
                self.of.update({other: kept for other, use in self.of.items() if use is merged})
        for node in nodes if keys else ():
            literal = node.value if isinstance(node, n.Text | n.Truth) else literal_number(node)
            if literal is not None:
                self._meets(keys[0], literal)

    def _let(self, let: s.Let, arguments: tuple[k.Type, ...]) -> k.Type:
        """Never from the cache, in which all plain values are alike."""
        self._lets.clear()
        return super()._let(let, arguments)
