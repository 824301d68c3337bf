"""Afterwards ¬ stands only on atoms and there is no →. ↔ and `if` between formulas remain only where no choice is.

`¬(a < b)` stays as it is: with NaN it is not `a ≥ b`.
"""

from __future__ import annotations

from dataclasses import replace

from logicover.syntax import nodes as n
from logicover.syntax.shapes import all_of, any_of, is_formula


def push_negation(formula: n.Node) -> n.Node:
    """¬∀ B: φ ⟹ ∃ B: ¬φ;  ¬(φ ∧ ψ) ⟹ ¬φ ∨ ¬ψ;  φ ↔ ψ ⟹ (¬φ ∨ ψ) ∧ (φ ∨ ¬ψ)"""
    pushed = _signed(formula, True)
    return formula if pushed == formula else pushed


def push_within_term(node: n.Node) -> n.Node:
    """The same for the formulas inside a term, where an `if` chooses between numbers."""
    return _signed(node, True) if is_formula(node) else node.map(push_within_term)


def _signed(node: n.Node, positive: bool) -> n.Node:
    span = node.span
    both, one = (all_of, any_of) if positive else (any_of, all_of)
    match node:
        case n.Truth(value):
            return n.Truth(value == positive, span=span)
        case n.Not(operand):
            return _signed(operand, not positive)
        case n.And(parts):
            return both((_signed(part, positive) for part in parts), span)
        case n.Or(parts):
            return one((_signed(part, positive) for part in parts), span)
        case n.Implies(left, right):
            return one([_signed(left, not positive), _signed(right, positive)], span)
        case n.Iff(left, right) if node.mentions_choice:
            return _by_cases(left, _signed(right, positive), _signed(right, not positive), node)
        case n.Iff(left, right):
            return n.Iff(_signed(left, True), _signed(right, positive), span=span)
        case n.If(condition, then, otherwise) if node.mentions_choice:
            return _by_cases(condition, _signed(then, positive), _signed(otherwise, positive), node)
        case n.If(condition, then, otherwise):
            return n.If(_signed(condition, True), _signed(then, positive), _signed(otherwise, positive), span=span)
        case n.Forall(binders, where, body) | n.Exists(binders, where, body):
            kind = n.Forall if isinstance(node, n.Forall) == positive else n.Exists
            ranges = tuple(binder.map(push_within_term) for binder in binders)
            return kind(ranges, where and _signed(where, True), _signed(body, positive), span=span)
        case n.Compare("=" | "≠" as op) if not positive:
            return replace(node.map(push_within_term), op="≠" if op == "=" else "=")
    atom = node.map(push_within_term)
    return atom if positive else n.Not(atom, span=span)


def _by_cases(condition: n.Node, then: n.Node, otherwise: n.Node, place: n.Node) -> n.Node:
    cases = (_signed(condition, False), then), (_signed(condition, True), otherwise)
    return all_of((any_of(case, place.span) for case in cases), place.span)


def is_nnf(formula: n.Node) -> bool:
    def allowed(node: n.Node) -> bool:
        match node:
            case n.Not(operand):
                compound = n.Not | n.And | n.Or | n.Iff | n.If | n.Forall | n.Exists | n.Truth
                return not isinstance(operand, compound)
            case n.Iff() | n.If():
                return not (node.mentions_choice and is_formula(node))
        return not isinstance(node, n.Implies)

    return all(map(allowed, formula.walk()))
