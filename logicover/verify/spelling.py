"""Respells a rule so that each of its "for all"s is a ∀, at whose bindings the failures can be listed.

This only words the explanation. The verdict comes from the rule as it was written.
"""

from __future__ import annotations

import math
from collections.abc import Collection

from logicover.syntax import nodes as n
from logicover.syntax.scope import fresh_name, inline_lets, names_in, rename_binders, substitute, unshadow
from logicover.syntax.shapes import MIRRORED, all_of, is_formula, is_set, literal_number, negation

_NONE = {("=", 0), ("≤", 0), ("<", 1)}
_BEYOND = {("max", "≤"): ">", ("max", "<"): "≥", ("min", "≥"): "<", ("min", ">"): "≤"}


def with_explicit_bindings(formula: n.Node) -> n.Node:
    return unshadow(_respelt(inline_lets(formula)), ())


def _respelt(node: n.Node) -> n.Node:
    if not node.mentions_choice:
        return node
    match node:
        case n.And() | n.Or() | n.Not() | n.Implies():
            return node.map(_respelt)
        case n.Forall(binders, where, body) | n.Exists(binders, where, body):
            return type(node)(binders, where, _respelt(body), span=node.span)
        case n.Iff(left, right):
            return _respelt(n.And((n.Implies(left, right), n.Implies(right, left))))
        case n.If(condition, then, otherwise):
            return _respelt(n.And((n.Implies(condition, then), n.Or((condition, otherwise)))))
        case n.Subset(left, right):
            return _respelt(_inclusion(left, right, node.free))
        case n.Compare("=", left, right) if is_set(left):
            return _respelt(n.And((n.Subset(left, right), n.Subset(right, left))))
        case n.Compare("=", left, right) if is_formula(left) and is_formula(right):
            return _respelt(n.Iff(left, right))
        case n.Compare(op, left, right):
            universal = _bound_on_each(op, left, right) or _bound_on_each(MIRRORED[op], right, left)
            return _respelt(universal) if universal else node
    return node


def _inclusion(left: n.Node, right: n.Node, taken: Collection[str]) -> n.Node:
    """The variable has the name that the user gave it in a builder, if there is one."""
    builders = (side.binders[0].name for side in (left, right) if isinstance(side, n.Builder))
    item = n.Var(fresh_name(next(builders, "member"), taken), span=left.span)
    members, within = _opened(left, item)
    hull, inside = _opened(right, item)
    among = n.Truth(False) if hull == n.SetLiteral(()) else n.Member(item, hull, span=right.span)
    return n.Forall((n.Binder(item.name, members),), None, n.Implies(within, all_of([among, inside])))


def _opened(members: n.Node, item: n.Var) -> tuple[n.Node, n.Node]:
    """A set as a range, and the test that an item of the range must pass."""
    if not isinstance(members, n.Builder):
        return members, n.Truth(True)
    (binder,) = members.binders
    return binder.range, substitute(all_of([members.where, members.body]), {binder.name: item})


def _bound_on_each(op: str, term: n.Node, limit: n.Node) -> n.Node | None:
    """A count of none, or a bound on the worst of several terms that each depend on the choice."""
    if not isinstance(term, n.Aggregate) or limit.mentions_choice:
        return None
    if term.op == "count" and (op, literal_number(limit)) in _NONE:
        return n.Forall(term.binders, term.where, negation(term.body))
    if (term.op, op) not in _BEYOND or not term.body.mentions_choice:
        return None
    term = rename_binders(term, names_in(limit))
    over_nothing = n.Number(math.inf) if term.op == "min" else n.Negate(n.Number(math.inf))
    each = n.Forall(term.binders, term.where, n.Not(n.Compare(_BEYOND[term.op, op], term.body, limit)))
    return n.And((each, n.Compare(op, over_nothing, limit)))
