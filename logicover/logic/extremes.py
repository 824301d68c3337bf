"""Afterwards no `min` or `max` over a choice is compared with data, and no count over a choice is tested for zero."""

from __future__ import annotations

import math
import operator

from logicover.syntax import nodes as n
from logicover.syntax.scope import names_in, rename_binders
from logicover.syntax.shapes import MIRRORED, all_of, any_of, literal_number, negation
from logicover.tolerance import as_count

_HOLDS = {"=": operator.eq, "≠": operator.ne, "<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge}


def quantify_extremes(formula: n.Node) -> n.Node:
    """min(B: e) ≤ t ⟹ t = ∞ ∨ ∃ B: e ≤ t;  min(B: e) ≥ t ⟹ t ≤ ∞ ∧ ¬∃ B: e < t;  count(B: φ) > 0 ⟹ ∃ B: φ"""
    if not formula.mentions_choice:
        return formula
    simpler = _step(formula)
    return formula.map(quantify_extremes) if simpler is None else quantify_extremes(simpler)


def has_no_extremes(formula: n.Node) -> bool:
    return all(_step(node) is None for node in formula.walk())


def _step(node: n.Node) -> n.Node | None:
    if not isinstance(node, n.Compare) or node.left.mentions_choice == node.right.mentions_choice:
        return None
    op, term, limit = (node.op, node.left, node.right)
    if limit.mentions_choice:
        op, term, limit = MIRRORED[op], limit, term
    match term:
        case n.Aggregate(op="count"):
            return _zero_test(op, term, limit, node)
        case n.Aggregate(op="min" | "max"):
            return _extreme(op, rename_binders(term, names_in(limit)), limit, node)
    return None


def _zero_test(op: str, count: n.Aggregate, limit: n.Node, place: n.Node) -> n.Node | None:
    number = literal_number(limit)
    if number is None or not 0 <= number < 2 or (number := float(as_count(number))) > 1:
        return None
    at_zero, at_one, beyond = (_HOLDS[op](size, number) for size in (0, 1, 2))
    if at_zero == at_one or at_one != beyond:
        return None
    some = n.Exists(count.binders, None, all_of([count.where, count.body], place.span), span=place.span)
    return some if at_one else negation(some)


def _extreme(op: str, term: n.Aggregate, limit: n.Node, place: n.Node) -> n.Node:
    span = place.span
    if op in "=≠":
        equal = n.And(tuple(n.Compare(side, term, limit, span=span) for side in "≤≥"), span=span)
        return equal if op == "=" else negation(equal)
    least = term.op == "min"
    strict, weak = "<≤" if least else ">≥"
    # Terms that are NaN are skipped, and fail every comparison too.
    witness_op = op if op in (strict, weak) else weak if op in "<>" else strict
    test = n.Compare(witness_op, term.body, limit, span=span)
    witness = n.Exists(term.binders, None, all_of([term.where, test], span), span=span)
    if op == strict:
        return witness
    over_nothing = _over_nothing(op, least, limit)
    return any_of([over_nothing, witness], span) if op == weak else all_of([over_nothing, negation(witness)], span)


def _over_nothing(op: str, least: bool, limit: n.Node) -> n.Node:
    """The comparison when the range is empty, and the extreme therefore infinite."""
    span = limit.span
    if (number := literal_number(limit)) is not None:
        return n.Truth(_HOLDS[op](math.inf if least else -math.inf, number), span=span)
    infinite = n.Number(math.inf) if least else n.Negate(n.Number(math.inf))
    return n.Compare("=" if op == ("≤" if least else "≥") else MIRRORED[op], limit, infinite, span=span)
