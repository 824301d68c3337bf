"""Brings an expression into the few shapes that the evaluator and the planner know.

Afterwards there is no `let`, ∀, →, ⊆ or set size. ¬ stands only on atoms and on ∃. Each ∃ binds one variable, and its
body is a conjunction that holds nothing which could stand further out. A set that depends on a variable appears only as
the range of a binder or as one set of a family, and what restricts it is a conjunct, where the planner can see it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from logicover.syntax import nodes as n
from logicover.syntax.scope import fresh_name, inline_lets, names_in, rename_binders, substitute
from logicover.syntax.shapes import all_of, any_of, conjuncts, is_formula, is_set, sums_over_choice


@dataclass(frozen=True)
class AsFormula(n.Node):
    """Data, a param or an extern in the place of a formula."""

    operand: n.Node


@dataclass(frozen=True)
class LooseCompare(n.Node):
    """A comparison within the tolerance of sums over a choice."""

    op: str
    left: n.Node
    right: n.Node


def prepare(node: n.Node) -> n.Node:
    return _term(inline_lets(node))


def prepare_formula(node: n.Node) -> n.Node:
    return _formula(inline_lets(node), True)


def prepare_search(
    binders: Sequence[n.Binder], conditions: Iterable[n.Node]
) -> tuple[tuple[n.Binder, ...], tuple[n.Node, ...]]:
    """Binders with distinct names, and conditions on them, all without `let`, as the arguments of a join."""
    hulls, parts = [], []
    for binder in binders:
        hull = _hull(binder.range)
        hulls.append(replace(binder, range=_set(hull)))
        if hull is not binder.range:
            parts.append(_member(n.Var(binder.name, span=binder.span), binder.range, True, binder))
    parts.extend(_formula(condition, True) for condition in conditions)
    return tuple(hulls), conjuncts(all_of(parts))


def _formula(node: n.Node, positive: bool) -> n.Node:
    both, one = (all_of, any_of) if positive else (any_of, all_of)
    match node:
        case n.Truth(value):
            return n.Truth(value == positive, span=node.span)
        case n.Not(operand):
            return _formula(operand, not positive)
        case n.And(parts):
            return both((_formula(part, positive) for part in parts), node.span)
        case n.Or(parts):
            return one((_formula(part, positive) for part in parts), node.span)
        case n.Implies(left, right):
            return one([_formula(left, not positive), _formula(right, positive)], node.span)
        case n.Iff(left, right):
            return n.Compare("=" if positive else "≠", _formula(left, True), _formula(right, True), span=node.span)
        case n.If(condition, then, otherwise):
            branches = _formula(then, positive), _formula(otherwise, positive)
            return n.If(_formula(condition, True), *branches, span=node.span)
        case n.Exists():
            return _signed(_exists(node, node.body), positive)
        case n.Forall():
            return _signed(_exists(node, n.Not(node.body)), not positive)
        case n.Member(item, members):
            return _member(item, members, positive, node)
        case n.Subset(left, right):
            binder = _binder_over(left, node)
            inside = n.Member(n.Var(binder.name, span=left.span), right, span=node.span)
            return _formula(n.Forall((binder,), None, inside, span=node.span), positive)
        case n.Compare():
            return _compare(node, positive)
        case n.Connected():
            return _signed(_connected(node), positive)
    return _signed(_term(node) if is_formula(node) else AsFormula(_term(node), span=node.span), positive)


def _signed(atom: n.Node, positive: bool) -> n.Node:
    return atom if positive else n.Not(atom, span=atom.span)


def _compare(node: n.Compare, positive: bool) -> n.Node:
    op, left, right = node.op, node.left, node.right
    if is_set(left):
        same = n.And((n.Subset(left, right, span=node.span), n.Subset(right, left, span=node.span)))
        return _formula(same, positive == (op == "="))
    if op in "=≠" and not positive:
        op, positive = "≠" if op == "=" else "=", True
    kind = LooseCompare if sums_over_choice(left) or sums_over_choice(right) else n.Compare
    return _signed(kind(op, _term(left), _term(right), span=node.span), positive)


def _connected(node: n.Connected) -> n.Node:
    """Afterwards `where` only tells the members from the rest of the first range, and the body says all of a link."""
    a, b = node.binders
    apart = n.Compare("≠", *(n.Var(each.name, span=each.span) for each in (a, b)), span=node.span)
    (first,), members = prepare_search([a], [])
    (second,), links = prepare_search([b], [apart, *conjuncts(node.where), node.body])
    return n.Connected((first, second), all_of(members), all_of(links), span=node.span)


def _binder_over(members: n.Node, within: n.Node) -> n.Binder:
    return n.Binder(fresh_name("member", names_in(within)), members, span=members.span)


def _exists(node: n.Binding, body: n.Node) -> n.Node:
    binders, parts = prepare_search(node.binders, [*conjuncts(node.where), body])
    # A nested ∃ joins the list, so that the order of the variables can follow the links between them.
    pending, bound = list(parts), list(binders)
    flat: list[n.Node] = []
    while pending:
        part = pending.pop(0)
        if isinstance(part, n.Exists) and len(part.free) > 1:
            others = (names_in(other) for other in (*pending, *flat, *bound))
            part = rename_binders(part, set(node.free).union(*others))
            bound.extend(part.binders)
            pending.extend(conjuncts(part.body))
        else:
            flat.append(part)
    for binder in reversed(linked_order(bound, flat)):
        inner = [part for part in flat if binder.name in part.free]
        flat = [part for part in flat if binder.name not in part.free]
        flat.append(n.Exists((binder,), None, all_of(inner), span=node.span))
    return flat[0] if len(flat) == 1 else n.And(tuple(flat), span=node.span)


def linked_order(binders: Sequence[n.Binder], parts: Sequence[n.Node]) -> list[n.Binder]:
    """An order in which each variable is tied to earlier ones where possible, so that no join is a bare product."""
    waiting, ordered = list(binders), []
    while waiting:
        unbound = {binder.name for binder in waiting}
        ready = [binder for binder in waiting if not binder.range.free & unbound]
        linked = (b for b in ready if any(p.free & unbound == {b.name} and len(p.free) > 1 for p in parts))
        ordered.append(next(linked, ready[0]))
        waiting.remove(ordered[-1])
    return ordered


def _member(item: n.Node, members: n.Node, positive: bool, place: n.Node) -> n.Node:
    span = place.span

    def within(part: n.Node) -> n.Node:
        return n.Member(item, part, span=span)

    if not members.free or isinstance(members, n.Chosen):
        return _signed(n.Member(_term(item), _set(members), span=span), positive)
    meaning: n.Node
    match members:
        case n.Builder((binder,), where, body):
            meaning = n.And((within(binder.range), substitute(all_of([where, body], span), {binder.name: item})))
        case n.SetOperation("∪", left, right):
            meaning = n.Or((within(left), within(right)))
        case n.SetOperation(op, left, right):
            meaning = n.And((within(left), _signed(within(right), op == "∩")))
        case n.If(condition, then, otherwise):
            meaning = n.If(condition, within(then), within(otherwise), span=span)
        case n.Range(first, last):
            tests = ("≤", first, item), ("≤", item, last), ("=", n.Call("floor", (item,), span=span), item)
            return _all_exact(tests, positive, place)
        case n.SetLiteral(items):
            return _all_exact([("≠", item, other) for other in items], not positive, place)
        case n.Aggregate():
            inner = rename_binders(members, names_in(item))
            meaning = n.Exists(inner.binders, inner.where, n.Compare("=", inner.body, item, span=span), span=span)
        case _:
            raise TypeError(members)
    return _formula(meaning, positive)


def _all_exact(tests: Iterable[tuple[str, n.Node, n.Node]], positive: bool, place: n.Node) -> n.Node:
    """A conjunction of comparisons that stand for a membership, and so have no tolerance."""
    atoms = [n.Compare(op, _term(left), _term(right), span=place.span) for op, left, right in tests]
    if positive:
        return all_of(atoms)
    return any_of(replace(a, op="=" if a.op == "≠" else "≠") if a.op in "=≠" else _signed(a, False) for a in atoms)


def _hull(members: n.Node) -> n.Node:
    """A superset that can be listed without testing a formula at every row."""
    if not members.free:
        return members
    match members:
        case n.Chosen():
            return replace(members, index=None)  # all that any set of the family can hold
        case n.Builder((binder,)):
            return _hull(binder.range)
        case n.SetOperation("∩" | "∖", left, _):
            return _hull(left)
        case n.SetOperation("∪", left, right) | n.If(_, left, right):
            first, second = _hull(left), _hull(right)
            if isinstance(members, n.SetOperation) and first is left and second is right:
                return members
            return first if first == second else n.SetOperation("∪", first, second, span=members.span)
    return members


def _set(node: n.Node) -> n.Node:
    match node:
        case n.SetOperation("∪", left, right):
            return replace(node, left=_set(left), right=_set(right))
        case n.SetOperation(op, left, right):
            binder = _binder_over(left, node)
            test = _signed(n.Member(n.Var(binder.name, span=left.span), right, span=node.span), op == "∩")
            return _set(n.Builder((binder,), None, test, span=node.span))
        case n.If(condition, then, otherwise):
            binder = _binder_over(n.SetOperation("∪", then, otherwise, span=node.span), node)
            tests = (n.Member(n.Var(binder.name, span=node.span), part, span=node.span) for part in (then, otherwise))
            return _set(n.Builder((binder,), None, n.If(condition, *tests, span=node.span), span=node.span))
        case n.Builder():
            binders, parts = prepare_search(node.binders, [*conjuncts(node.where), node.body])
            return n.Builder(binders, None, all_of(parts), span=node.span)
        case n.Aggregate():
            return _aggregate(node)
    return node.map(_term)


def _aggregate(node: n.Aggregate | n.ArgExtreme) -> n.Node:
    counting = node.op == "count"
    binders, parts = prepare_search(node.binders, [*conjuncts(node.where), *([node.body] if counting else [])])
    return replace(node, binders=binders, where=all_of(parts), body=n.Number(1.0) if counting else _term(node.body))


def _weight_of_an_extreme(left: n.Node, right: n.Node) -> n.Node | None:
    """A `min` or `max` over a choice can be infinite, and yet with weight 0 it is dropped."""
    for weight, term in (left, right), (right, left):
        extremes = (part for part in term.walk() if isinstance(part, n.Aggregate) and part.op in ("min", "max"))
        if not is_formula(term) and any(part.mentions_choice for part in extremes):
            return weight
    return None


def _term(node: n.Node) -> n.Node:
    if is_set(node):
        return _set(node)
    match node:
        case n.Bars(operand) if is_set(operand):
            return _aggregate(n.Aggregate((_binder_over(operand, node),), None, n.Truth(True), "count", span=node.span))
        case n.Bars(operand):
            return n.Call("abs", (_term(operand),), span=node.span)
        case n.Aggregate() | n.ArgExtreme():
            return _aggregate(node)
        case n.If(condition, then, otherwise):
            return n.If(_formula(condition, True), _term(then), _term(otherwise), span=node.span)
        case n.Call():
            return node.map(_term)
        case n.Arithmetic("*", left, right) if weight := _weight_of_an_extreme(left, right):
            dropped = n.Compare("=", _term(weight), n.Number(0.0), span=node.span)
            return n.If(dropped, n.Number(0.0), node.map(_term), span=node.span)
    return _formula(node, True) if is_formula(node) else node.map(_term)
