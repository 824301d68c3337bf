"""Afterwards a chosen set appears only as the range of a variable or on the right of ∈.

The range of `connected` keeps its set algebra, since that says what must be in one piece.

In the parts that mention a choice there is no ⊆, set algebra, builder or set size, and no `where` on ∀, ∃ or `count`.
Parts that mention none are left as they were written.
"""

from __future__ import annotations

from dataclasses import replace

from logicover.syntax import nodes as n
from logicover.syntax.scope import fresh_name, inline_lets, names_in, rename_binders, substitute
from logicover.syntax.shapes import all_of, conjuncts, is_set, negation


def eliminate_sets(formula: n.Node) -> n.Node:
    """A ⊆ S ⟹ ∀ a ∈ A: a ∈ S;  |S ∩ A| ⟹ count(a ∈ S: a ∈ A);  ∀ B where w: φ ⟹ ∀ B: w → φ"""
    if not formula.mentions_choice:
        return formula
    simpler = _step(formula)
    return formula.map(eliminate_sets) if simpler is None else eliminate_sets(simpler)


def has_plain_sets(formula: n.Node) -> bool:
    return all(_step(node) is None for node in formula.walk() if node.mentions_choice)


def _step(node: n.Node) -> n.Node | None:
    span = node.span
    match node:
        case n.Subset(n.SetLiteral(()), _):
            return n.Truth(True, span=span)
        case n.Subset(left, right):
            binder = _binder_over(left, node)
            return n.Forall((binder,), None, n.Member(n.Var(binder.name, span=span), right, span=span), span=span)
        case n.Compare(op, left, right) if is_set(left) or is_set(right):
            same = n.And((n.Subset(left, right, span=span), n.Subset(right, left, span=span)), span=span)
            return same if op == "=" else negation(same)
        case n.Bars(operand) if is_set(operand):
            return n.Aggregate((_binder_over(operand, node),), None, n.Truth(True), "count", span=span)
        case n.Member(item, members) if members.mentions_choice:
            return _membership(item, members, node)
        case n.Binding() if not isinstance(node, n.Connected):
            return _with_plain_ranges(node) or _without_where(node)
    return None


def _binder_over(members: n.Node, within: n.Node) -> n.Binder:
    return n.Binder(fresh_name("e", names_in(within)), members, span=members.span)


def _membership(item: n.Node, members: n.Node, place: n.Node) -> n.Node | None:
    span = place.span

    def within(part: n.Node) -> n.Node:
        return n.Member(item, part, span=span)

    match members:
        case n.Builder((binder,), where, body):
            test = substitute(all_of([where, body], span), {binder.name: item})
            return n.And((within(binder.range), test), span=span)
        case n.SetOperation("∪", left, right):
            return n.Or((within(left), within(right)), span=span)
        case n.SetOperation(op, left, right):
            return n.And((within(left), within(right) if op == "∩" else negation(within(right))), span=span)
        case n.If(condition, then, otherwise):
            return n.If(condition, within(then), within(otherwise), span=span)
        case n.Aggregate():
            inner = rename_binders(members, names_in(item))
            return n.Exists(inner.binders, inner.where, n.Compare("=", inner.body, item, span=span), span=span)
    return None


def _with_plain_ranges(node: n.Binding) -> n.Node | None:
    if all(hull(binder.range) is binder.range for binder in node.binders):
        return None
    # A membership moves into `where`, past later binders that must not capture its names.
    node = rename_binders(node, node.free)
    binders = tuple(replace(binder, range=hull(binder.range)) for binder in node.binders)
    tests = [
        _beyond_hull(n.Var(old.name, span=old.span), old.range)
        for old, new in zip(node.binders, binders, strict=True)
        if new.range is not old.range
    ]
    if isinstance(node, n.Builder):
        return replace(node, binders=binders, body=all_of([*tests, node.body], node.span))
    return replace(node, binders=binders, where=all_of([*tests, node.where], node.span))


def _beyond_hull(item: n.Var, members: n.Node) -> n.Node:
    """What `item ∈ members` adds for an item of the hull. Saying `item ∈ S` twice would look like two hits."""
    if hull(members) is members:
        return n.Truth(True)
    match members:
        case n.Builder((binder,), where, body):
            return all_of([_beyond_hull(item, binder.range), substitute(all_of([where, body]), {binder.name: item})])
        case n.SetOperation("∩" | "∖" as op, left, right):
            inside = n.Member(item, right, span=members.span)
            return all_of([_beyond_hull(item, left), inside if op == "∩" else negation(inside)], members.span)
    return n.Member(item, members, span=members.span)


def hull(members: n.Node, fixed: bool = False) -> n.Node:
    """A superset that is a chosen set or mentions none. If it must be `fixed`, candidates stand in for a chosen set."""
    if not members.mentions_choice:
        return members
    match members:
        case n.Chosen(_, index, declaration) if fixed:
            candidates = inline_lets(declaration.candidates)
            return (
                substitute(candidates, {declaration.index.name: index}) if declaration.index and index else candidates
            )
        case n.Builder((binder,)):
            return hull(binder.range, fixed)
        case n.SetOperation("∩" | "∖", left, _):
            return hull(left, fixed)
        case n.SetOperation(_, left, right) | n.If(_, left, right):
            first, second = hull(left, True), hull(right, True)
            if not (first.mentions_choice or second.mentions_choice):
                return first if first == second else n.SetOperation("∪", first, second, span=members.span)
        case n.Aggregate(binders, where, body) if not body.mentions_choice:
            ranges = tuple(replace(binder, range=hull(binder.range, True)) for binder in binders)
            fixed_tests = [part for part in conjuncts(where) if not part.mentions_choice]
            if not any(binder.mentions_choice for binder in ranges):
                return replace(members, binders=ranges, where=all_of(fixed_tests) if fixed_tests else None)
    return members


def _without_where(node: n.Binding) -> n.Node | None:
    if node.where is None:
        return None
    if isinstance(node, n.Forall):
        return replace(node, where=None, body=n.Implies(node.where, node.body, span=node.span))
    if isinstance(node, n.Exists) or (isinstance(node, n.Aggregate) and node.op == "count"):
        return replace(node, where=None, body=all_of([node.where, node.body], node.span))
    return None
