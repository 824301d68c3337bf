"""Means over a choice as sums: divided by a size that a rule fixes, or with their comparison multiplied through."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from logicover.logic.curves import unnamed
from logicover.logic.negation import push_negation
from logicover.syntax import nodes as n
from logicover.syntax.scope import names_in, rename_binders, substitute
from logicover.syntax.shapes import MIRRORED, all_of, any_of, conjuncts, literal_number, negation


class Size(NamedTuple):
    """`|chosen| op limit`. For a family it holds at every index, which is then a variable."""

    chosen: n.Chosen
    op: str
    limit: n.Node


def fixed_sizes(rules: Iterable[n.Node]) -> list[Size]:
    """Of rules in negation normal form."""
    sizes = [size for rule in rules for size in _sizes_in(rule, None)]
    return [s for s in sizes if s.op == "=" or (s.op == "≤" and s._replace(op="≥") in sizes)]


def _sizes_in(formula: n.Node, index: n.Binder | None) -> Iterator[Size]:
    match formula:
        case n.And(parts):
            for part in parts:
                yield from _sizes_in(part, index)
        case n.Forall((binder,), None, body) if index is None:
            yield from _sizes_in(body, binder)
        case n.Compare(op, left, right) if left.mentions_choice != right.mentions_choice:
            op, count, limit = (op, left, right) if left.mentions_choice else (MIRRORED[op], right, left)
            match count:
                case n.Aggregate((n.Binder(_, n.Chosen() as chosen),), None, n.Truth(True), "count"):
                    family = chosen.declaration.index
                    if index is None or (family and (index.range, n.Var(index.name)) == (family.range, chosen.index)):
                        yield Size(chosen, op, limit)


def without_means(node: n.Node, sizes: Sequence[Size]) -> n.Node:
    """Those that are left are not linear."""
    if not any(_is_mean(part) for part in node.walk()):
        return node
    node = node.map(lambda part: without_means(part, sizes))
    match node:
        case n.Aggregate((n.Binder(_, n.Chosen() as chosen),), None, _, "mean"):
            for fixed, _, limit in sizes:
                own = dict.fromkeys(fixed.free, chosen.index) if chosen.index else {}
                if substitute(fixed, own) == chosen:
                    return n.Arithmetic("/", replace(node, op="sum"), substitute(limit, own), span=node.span)
        case n.Compare():
            return _multiplied_through(node) or node
        case n.Not():
            return push_negation(node)
    return node


def _is_mean(node: n.Node) -> bool:
    over = (*node.binders, *conjuncts(node.where)) if isinstance(node, n.Aggregate) and node.op == "mean" else ()
    return any(part.mentions_choice for part in over)


def _multiplied_through(test: n.Compare) -> n.Node | None:
    """Over nothing a mean is NaN, so only `≠` holds. An infinite limit decides the comparison by itself."""
    mean = next((part for part in test.walk() if _is_mean(part)), None)
    if not isinstance(mean, n.Aggregate):
        return None
    mean, span = rename_binders(mean, names_in(test)), test.span
    left, right = (_times_count(side, mean) for side in test.children)
    if left is None or right is None:
        return None
    sums: n.Node = replace(test, left=left, right=right)
    for limit in (side for side in test.children if not side.mentions_choice and not _is_finite(side)):
        finite = n.Compare("<", n.Call("abs", (limit,), span=span), n.Number(math.inf), span=span)
        plain = test.map(lambda side: n.Number(0.0) if side.mentions_choice else side)
        sums = all_of([any_of([negation(finite), sums], span), any_of([finite, plain], span)], span)
    some = n.Exists(mean.binders, None, all_of([mean.where], span), span=span)
    return any_of([push_negation(negation(some)), sums], span) if test.op == "≠" else all_of([some, sums], span)


def _is_finite(term: n.Node) -> bool:
    return (number := literal_number(term)) is not None and math.isfinite(number)


def _times_count(term: n.Node, mean: n.Aggregate) -> n.Node | None:
    """A term times the number of bindings of a mean, if all that it has of the choice is means over those."""
    if not term.mentions_choice:
        return replace(mean, op="sum", body=term)
    match term:
        case n.Aggregate(op="mean"):
            ranges = {unnamed(replace(each, body=n.Truth(True))) for each in (term, mean)}
            return replace(term, op="sum") if len(ranges) == 1 else None
        case n.Arithmetic("*" | "/" as op, left, right) if left.mentions_choice != right.mentions_choice:
            inner = _times_count(left if left.mentions_choice else right, mean)
            if inner and (left.mentions_choice or op == "*"):
                return term.map(lambda part: inner if part.mentions_choice else part)
        case n.Arithmetic("+" | "-") | n.Negate() | n.Bars() | n.Call("abs"):
            parts = {part: _times_count(part, mean) for part in term.children}
            return None if None in parts.values() else term.map(lambda part: parts[part] or part)
    return None
