"""Lowers any formula that is linear in the choice. Formulas come with negation pushed to their atoms.

An *escape* is a whole expression that is never negative: a formula is required only where it is 0. So a rule under a
condition needs no helper of its own, and a helper is tied to its formula only in the direction that matters.
"""

from __future__ import annotations

import numpy as np

from logicover.ground import connected, inequalities
from logicover.ground.scope import Scope, apart, is_pick
from logicover.logic.clauses import memberships
from logicover.logic.negation import push_negation
from logicover.model.affine import Affine
from logicover.syntax import nodes as n
from logicover.syntax.shapes import all_of, any_of, conjuncts, disjuncts, negation


def opposite(formula: n.Node) -> n.Node:
    return push_negation(negation(formula))


def require(scope: Scope, formula: n.Node, escape: Affine, binders: tuple[n.Binder, ...] = ()) -> None:
    """`∀ binders: escape ≥ 1 ∨ formula`"""
    constants, parts = apart(disjuncts(formula))
    scope, owners = scope.extended(binders, [negation(part) for part in constants], [negation(p) for p in parts])
    escape = escape.take(owners)
    if (
        len(parts) == 1
        and is_pick(negation(parts[0]))
        and (rows := _conflicts_once(scope, escape, parts[0])) is not None
    ):
        scope, escape = scope.take(rows), escape.take(rows)
    # One part that is no plain sum of literals takes the others as its escape. Any further ones get helpers.
    compound = [part for part in parts if not _is_a_sum_of_literals(part)]
    last = max(reversed(compound), key=_has_connected, default=None)
    for part in parts:
        escape = escape if part is last else escape + witness(scope, part)
    if last is None:
        scope.at_least_zero(_clipped(escape).shifted(-1))
    else:
        _require_compound(scope, last, escape)


def _has_connected(node: n.Node) -> bool:
    """No helper can stand for that."""
    return any(isinstance(part, n.Connected) and part.mentions_choice for part in node.walk())


def _conflicts_once(scope: Scope, escape: Affine, literal: n.Node) -> np.ndarray | None:
    """Half of the bindings of `a ∉ S ∨ b ∉ S`, if each pair occurs both ways round."""
    if not ((escape.lengths == 1).all() and (escape.matrix.data == -1).all() and (escape.constant == 1).all()):
        return None
    a, b = escape.matrix.indices.astype(np.int64), scope.picks(negation(literal))
    forth, back = np.sort((a << 32 | b)[a < b]), np.sort((b << 32 | a)[a > b])
    return np.flatnonzero(a <= b) if scope.defines is None and np.array_equal(forth, back) else None


def _is_a_sum_of_literals(node: n.Node) -> bool:
    if isinstance(node, n.And):
        chosen = apart(node.parts)[1]
        return len(chosen) == 1 and _is_a_sum_of_literals(chosen[0])
    return isinstance(node, n.Exists | n.Or) or is_pick(node) or is_pick(negation(node))


def _clipped(literals: Affine) -> Affine:
    """A column that would do in several ways still counts once."""
    matrix = literals.matrix
    return Affine.of(literals.constant, literals.rows, matrix.indices, np.minimum(matrix.data, 1))


def _require_compound(scope: Scope, node: n.Node, escape: Affine) -> None:
    match node:
        case n.And(parts):
            constants, chosen = apart(parts)
            if constants:
                require(scope, all_of(constants), escape)
            inner, owners = scope.extended((), constants)
            for part in chosen:
                require(inner, part, escape.take(owners))
        case n.Forall(binders, where, body):
            outside = [negation(member) for member in memberships(binders)]
            require(scope, any_of([*outside, *([opposite(where)] if where else []), body]), escape, binders)
        case n.Compare("=", left, right):
            for op in "≤≥":
                inequalities.require(scope, n.Compare(op, left, right, span=node.span), escape)
        case n.Compare("≠", left, right):
            sides = (n.Not(n.Compare(op, left, right, span=node.span), span=node.span) for op in "≤≥")
            require(scope, any_of(sides), escape)
        case n.Not(n.Compare("=" | "≠")):
            require(scope, push_negation(node), escape)
        case n.Compare() | n.Not(n.Compare()):
            inequalities.require(scope, node, escape)
        case n.Connected():
            connected.require(scope, node, escape)
        case n.Member(item, members):
            require(scope, _among(item, members, node), escape)
        case n.Not(n.Member(item, members)):
            require(scope, opposite(_among(item, members, node)), escape)
        case _:
            raise TypeError(node)


def _among(term: n.Node, members: n.Node, place: n.Node) -> n.Node:
    """A term in a range or a literal set, as comparisons."""
    binder, span = n.Binder("the member", members, span=members.span), place.span
    return n.Exists((binder,), None, n.Compare("=", term, n.Var(binder.name), span=span), span=span)


def witness(scope: Scope, formula: n.Node) -> Affine:
    """A whole expression, never negative, that can be positive exactly where the formula holds."""
    match formula:
        case n.Or(parts):
            constants, chosen = apart(parts)
            inner, owners = scope.extended((), [negation(part) for part in constants])
            total = Affine.fixed(np.full(inner.size, -1.0))
            for part in chosen:
                total += witness(inner, part)
            return total.summed(owners, scope.size).shifted(1)
        case n.Exists(binders, where, body):
            constants, chosen = apart([*memberships(binders), *conjuncts(where), *conjuncts(body)])
        case n.And(parts) if not all(part.mentions_choice for part in parts):
            binders, (constants, chosen) = (), apart(parts)
        case _:
            return indicator(scope, formula, np.ones(scope.size, bool))
    inner, owners = scope.extended(binders, constants, chosen)
    return witness(inner, all_of(chosen)).summed(owners, scope.size)


def indicator(scope: Scope, formula: n.Node, sound: np.ndarray) -> Affine:
    """An expression that is 0 or 1, and can equal the formula.

    At the `sound` rows it is 1 only if the formula holds, and at the others it is 1 whenever it does.
    """
    constants, chosen = apart(conjuncts(formula))
    if constants or not chosen:
        inner, owners = scope.extended((), constants, chosen)
        if not chosen:
            return Affine.fixed(np.bincount(owners, minlength=scope.size))
        return indicator(inner, all_of(chosen), sound[owners]).summed(owners, scope.size)
    formula = all_of(chosen, formula.span)
    if is_pick(formula):
        return Affine.of_columns(scope.picks(formula))
    if is_pick(negation(formula)):
        return Affine.of_columns(scope.picks(negation(formula))).complement()
    first, like = scope.frame.distinct(formula.free)
    columns = np.zeros(scope.size, np.intp)
    for side, meaning in (True, formula), (False, opposite(formula)):
        needed = np.bincount(like, sound == side, len(first)) > 0
        if needed.any():
            helpers = scope.assembly.new_helpers(int(needed.sum()), sound=side)
            escape = Affine.of_columns(helpers)
            require(scope.take(first[needed]).defining(helpers), meaning, escape.complement() if side else escape)
            columns[sound == side] = helpers[(np.cumsum(needed) - 1)[like[sound == side]]]
    return Affine.of_columns(columns)
