"""The bindings at which a term inside a rule can matter, whatever is chosen and whatever value one param has."""

from __future__ import annotations

from dataclasses import dataclass, replace

from logicover.errors import SpecError
from logicover.syntax import nodes as n
from logicover.syntax.shapes import all_of, conjuncts


def mentions(node: n.Node, param: str) -> bool:
    """For a node without `let`."""
    return any(isinstance(part, n.ParamRef) and part.name == param for part in node.walk())


@dataclass(frozen=True)
class Site:
    """A term at every binding that passes the guards. More chosen members never give fewer bindings."""

    term: n.Node
    binders: tuple[n.Binder, ...]
    guards: tuple[n.Node, ...]
    witness: bool  # whether the innermost variable seeks one binding that passes, as in a hit, and not all


@dataclass(frozen=True)
class Scope:
    """No variable shadows another."""

    param: str
    binders: tuple[tuple[n.Binder, bool], ...] = ()
    guards: tuple[n.Node, ...] = ()

    def binding(self, binder: n.Binder, witness: bool) -> Scope:
        return replace(self, binders=(*self.binders, (binder, witness)))

    def given(self, *conditions: n.Node) -> Scope:
        """Leaving a guard out only adds bindings."""
        parts = (part for condition in conditions for part in conjuncts(condition))
        return replace(self, guards=(*self.guards, *filter(self._is_fixed, parts)))

    def site(self, term: n.Node) -> Site:
        """With only the variables that the term needs."""
        needed, binders, witnesses = set(term.free), list[n.Binder](), []
        for binder, witness in reversed(self.binders):
            if binder.name in needed:
                binders.insert(0, replace(binder, range=self._hull(binder.range)))
                witnesses.append(witness)
                needed |= binders[0].range.free
        guards = tuple(guard for guard in self.guards if guard.free <= needed)
        return Site(term, tuple(binders), guards, witnesses[0] if witnesses else True)

    def _is_fixed(self, node: n.Node) -> bool:
        return not (node.mentions_choice or mentions(node, self.param))

    def _hull(self, members: n.Node) -> n.Node:
        if self._is_fixed(members):
            return members
        match members:
            case n.Chosen(_, index) if index is None or self._is_fixed(index):
                return members
            case n.Builder((binder,), where, body):
                tests = tuple(filter(self._is_fixed, (*conjuncts(where), *conjuncts(body))))
                wider = replace(binder, range=self._hull(binder.range))
                return replace(members, binders=(wider,), where=None, body=all_of(tests, members.span))
            case n.SetOperation("∖", left, right) if not self._is_fixed(right):
                return self._hull(left)
            case n.SetOperation(_, left, right):
                return replace(members, left=self._hull(left), right=self._hull(right))
            case n.If(_, then, otherwise):
                return n.SetOperation("∪", self._hull(then), self._hull(otherwise), span=members.span)
            case n.Aggregate(binders, _, body) if self._is_fixed(body):
                hulls = tuple(replace(binder, range=self._hull(binder.range)) for binder in binders)
                return replace(members, binders=hulls, where=None)
        raise SpecError(f"the values of `{self.param}` cannot be listed over this range", members.span)
