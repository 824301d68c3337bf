"""Afterwards each quantifier that mentions a choice binds one variable, and has the least scope that it can.

A range may be empty, so a quantifier never just goes: a part free of the variable leaves ∃ only across ∧, and ∀ only
across ∨.
"""

from __future__ import annotations

from logicover.syntax import nodes as n
from logicover.syntax.shapes import all_of, any_of, conjuncts, disjuncts, negation


def move_quantifiers(formula: n.Node) -> n.Node:
    """∀ x: φ ∧ ψ ⟹ (∀ x: φ) ∧ ∀ x: ψ;  ∀ x: φ(x) ∨ ψ ⟹ (∀ x: φ(x)) ∨ ψ;  and their duals for ∃"""
    if not formula.mentions_choice:
        return formula
    node = formula.map(move_quantifiers)
    match node:
        case n.And(parts):
            node = all_of(parts, node.span)
        case n.Or(parts):
            node = any_of(parts, node.span)
        case n.Forall(binders, where, body) | n.Exists(binders, where, body):
            universal = isinstance(node, n.Forall)
            if where is not None:
                body = any_of([negation(where), body], node.span) if universal else all_of([where, body], node.span)
            for binder in reversed(binders):
                body = _narrowest(universal, binder, body, node)
            node = body
    return formula if node == formula else node


def _narrowest(universal: bool, binder: n.Binder, body: n.Node, place: n.Node) -> n.Node:
    span = place.span
    kind = n.Forall if universal else n.Exists
    (pieces, spread), (terms, gather) = _CONNECTIVES if universal else _CONNECTIVES[::-1]
    if not (body.mentions_choice or binder.mentions_choice):
        return kind((binder,), None, body, span=span)
    if body.mentions_choice and len(parts := pieces(body)) > 1:
        constants = [part for part in parts if not part.mentions_choice]
        parts = (*([spread(constants, span)] if constants else []), *(part for part in parts if part.mentions_choice))
        return spread((_narrowest(universal, binder, part, place) for part in parts), span)
    # Under a chosen set a constant body is one ψ, and keeps its guards.
    leaving = [part for part in terms(body) if binder.name not in part.free and body.mentions_choice]
    if not leaving:
        return kind((binder,), None, body, span=span)
    staying = gather((part for part in terms(body) if binder.name in part.free), span)
    return gather([_narrowest(universal, binder, staying, place), *leaving], span)


_CONNECTIVES = (conjuncts, all_of), (disjuncts, any_of)


def is_miniscoped(formula: n.Node) -> bool:
    def narrow(node: n.Binding) -> bool:
        if len(node.binders) > 1 or node.where is not None:
            return False
        pieces, terms = (conjuncts, disjuncts) if isinstance(node, n.Forall) else (disjuncts, conjuncts)
        bound = all(node.binders[0].name in part.free for part in terms(node.body))
        return not node.body.mentions_choice or (len(pieces(node.body)) == 1 and bound)

    return all(narrow(q) for q in formula.walk() if isinstance(q, n.Forall | n.Exists) and q.mentions_choice)
