"""Afterwards the formula is a conjunction of clauses `∀ B: l₁ ∨ l₂ ∨ …`, where each range in B mentions no choice.

A literal is a constant (any part that mentions no choice, kept whole), an atom, a quantifier that cannot move out, or
constants ∧ one hit. Where distributing would give more than `MOST_CLAUSES`, a conjunction stays a literal too, and
gets a helper variable when it is grounded.
"""

from __future__ import annotations

import math
from functools import reduce
from typing import NamedTuple

from logicover.syntax import nodes as n
from logicover.syntax.scope import names_in, rename_binders, unshadow
from logicover.syntax.shapes import all_of, any_of, conjuncts, disjuncts, negation

MOST_CLAUSES = 256


class Disjunction(NamedTuple):
    binders: tuple[n.Binder, ...]
    literals: tuple[n.Node, ...]

    def formula(self, place: n.Node) -> n.Node:
        body = any_of(self.literals, place.span)
        return n.Forall(self.binders, None, body, span=place.span) if self.binders else body


def to_cnf(formula: n.Node) -> n.Node:
    """φ ∨ (ψ ∧ χ) ⟹ (φ ∨ ψ) ∧ (φ ∨ χ);  φ ∨ ∀ x: ψ ⟹ ∀ x: φ ∨ ψ"""
    tidy = unshadow(formula, formula.free)
    distribute = count_clauses(tidy) <= MOST_CLAUSES
    clauses = (unshadow(clause.formula(formula), formula.free) for clause in _clauses(tidy, distribute, False))
    result = all_of(clauses, formula.span)
    return formula if result == formula else result


def count_clauses(formula: n.Node) -> int:
    """How many clauses distributing would give, found without doing it."""
    return _count(formula, False)


def _count(node: n.Node, nested: bool) -> int:
    if _is_literal(node, nested):
        return 1
    match node:
        case n.And(parts):
            chosen = [part for part in parts if part.mentions_choice]
            return sum(_count(part, nested) for part in chosen) + (len(chosen) < len(parts))
        case n.Or(parts):
            return math.prod(_count(part, True) for part in parts)
    assert isinstance(node, n.Forall)
    return _count(node.body, nested)


def _is_literal(node: n.Node, nested: bool) -> bool:
    if not node.mentions_choice:
        return True
    match node:
        case n.And():
            return nested and _is_guarded_hit(node)
        case n.Forall(binders, where):
            return where is not None or any(binder.mentions_choice for binder in binders)
    return not isinstance(node, n.Or)


def _is_guarded_hit(node: n.Node) -> bool:
    """Whether a node is hits under ∨ and under ∧ with constants, which together make one row."""
    chosen = [part for part in node.children if part.mentions_choice]
    if isinstance(node, n.Or) or (isinstance(node, n.And) and len(chosen) == 1):
        return all(map(_is_guarded_hit, chosen))
    return isinstance(node, n.Exists | n.Member)


def _clauses(node: n.Node, distribute: bool, nested: bool) -> list[Disjunction]:
    if _is_literal(node, nested):
        return [Disjunction((), (node,))]
    match node:
        case n.And(parts):
            inner = [c for part in parts if part.mentions_choice for c in _clauses(part, distribute, nested)]
            constants = [part for part in parts if not part.mentions_choice]
            if not constants:
                return inner
            guard = all_of(constants, node.span)
            # Where the guard fails, its own clause decides, and the others may well be undefined.
            unless = Disjunction((), (negation(guard),))
            return [Disjunction((), (guard,)), *(_either(unless, clause) if nested else clause for clause in inner)]
        case n.Or(parts):
            whole = not distribute and sum(part.mentions_choice for part in parts) > 1
            options = [
                [Disjunction((), (part,))] if whole and _count(part, True) > 1 else _clauses(part, distribute, True)
                for part in parts
            ]
            return reduce(lambda left, right: [_either(a, b) for a in left for b in right], options)
    assert isinstance(node, n.Forall)
    return [Disjunction(node.binders + c.binders, c.literals) for c in _clauses(node.body, distribute, nested)]


def _either(a: Disjunction, b: Disjunction) -> Disjunction:
    if {binder.name for binder in a.binders} & {binder.name for binder in b.binders}:
        taken = set().union(*map(names_in, (*a.binders, *a.literals)))
        renamed = rename_binders(n.Forall(b.binders, None, any_of(b.literals)), taken)
        b = Disjunction(renamed.binders, disjuncts(renamed.body))
    return Disjunction(a.binders + b.binders, a.literals + b.literals)


def clauses_of(cnf: n.Node) -> list[Disjunction]:
    """The clauses of a formula that is in CNF."""
    found = []
    for clause in conjuncts(cnf):
        if isinstance(clause, n.Forall) and not (clause.where or any(b.mentions_choice for b in clause.binders)):
            found.append(Disjunction(clause.binders, disjuncts(clause.body)))
        else:
            found.append(Disjunction((), disjuncts(clause)))
    return found


def is_cnf(formula: n.Node) -> bool:
    literals = [literal for clause in clauses_of(formula) for literal in clause.literals]
    too_many = count_clauses(formula) > MOST_CLAUSES
    return all(_is_literal(literal, True) or (too_many and _count(literal, True) > 1) for literal in literals)
