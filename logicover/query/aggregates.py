"""∃ and the numeric aggregates. ∃, `min` and `max` avoid listing all the bindings where they can."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from logicover.query import bindings, sets
from logicover.query.cheapest import PairCosts
from logicover.query.joins.planner import narrowed, plan
from logicover.query.joins.risk import risk_of
from logicover.query.joins.sides import Sides
from logicover.query.store import Store
from logicover.query.values import Frame, Undefined, Value, either, number, only_where, pick_undefined, truth
from logicover.syntax import nodes as n
from logicover.syntax.shapes import conjuncts

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator

_FIRST_LIMIT = 2
_GROWTH = 12


class Doubts:
    """Why each row is undefined, gathered from its bindings."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.codes: Undefined = None

    def add(self, rows: np.ndarray, undefined: Undefined) -> None:
        if undefined is not None:
            self.codes = np.zeros(self.size, np.int64) if self.codes is None else self.codes
            np.maximum.at(self.codes, rows, undefined)


def exists(ev: Evaluator, binder: n.Binder, body: n.Node, frame: Frame) -> Value:
    parts = conjuncts(body)
    holds, doubts = np.zeros(frame.size, bool), Doubts(frame.size)

    def record(rows: np.ndarray, undefined: Undefined) -> None:
        holds[rows if undefined is None else rows[undefined == 0]] = True
        doubts.add(rows, undefined)

    if binder.range.free or not frame.size:
        for found in bindings.search(ev, frame, [binder], parts):
            record(found.owners, found.undefined)
        return truth(holds, only_where(~holds, doubts.codes))
    bindings.dry_run(ev, frame, binder, parts)
    domain = ev.domain(binder.range)
    join = plan(Sides.of(ev, frame, binder.name, domain), parts)
    # Most rows have a witness among their first few pairs. Only the others ask for more.
    rows, limit = np.arange(frame.size), _FIRST_LIMIT
    while len(rows):
        cut = np.zeros(frame.size, bool)
        for pairs in join.pairs(rows, limit):
            record(pairs.rows, either(pairs.undefined, pick_undefined(domain.undefined, pairs.columns)))
            cut[pairs.cut] = True
        rows, limit = np.flatnonzero(cut & ~holds), limit * _GROWTH
    return truth(holds, only_where(~holds, doubts.codes))


def aggregate(ev: Evaluator, node: n.Aggregate, frame: Frame) -> Value:
    extreme = node.op in ("min", "max")
    if extreme and is_indexable(ev, node, frame):
        return number(_extreme_by_sampling(ev, node, frame))
    _require_an_end(ev, node, frame)
    total = np.full(frame.size, _over_nothing(node) if extreme else 0.0)
    count, doubts = np.zeros(frame.size), Doubts(frame.size)
    support = support_of(ev.store, node.body) if node.op == "sum" else ()
    for found in bindings.search(ev, frame, node.binders, (*conjuncts(node.where), *support)):
        term = ev.number(node.body, found.frame).full(found.frame.size)
        doubts.add(found.owners, either(found.undefined, term.undefined))
        if extreme:
            total = total.astype(np.result_type(total, term.keys), copy=False)
            _improve(total, node, found.owners, term.keys)
        if node.op in ("count", "mean"):
            np.add.at(count, found.owners, 1.0)
        if node.op in ("sum", "mean"):
            np.add.at(total, found.owners, term.data)  # term by term, so that the blocks leave no trace in the rounding
    return number(count if node.op == "count" else total / count if node.op == "mean" else total, doubts.codes)


def support_of(store: Store, term: n.Node) -> tuple[n.Node, ...]:
    """That a term of a sum is not 0, if a join can answer that: a factor is a sparse table, or of two shapes."""

    def is_sparse(factor: n.Node) -> bool:
        match factor:
            case n.Lookup(name):
                return store.instance.tables[name].keys is not None
            case n.Arithmetic("*", left, right):
                return is_sparse(left) or is_sparse(right)
            case n.Arithmetic("/", operand, _) | n.Negate(operand):
                return is_sparse(operand)
        return isinstance(factor, n.Call) and factor.name in ("overlap", "shared_border")

    return (
        (n.Compare("≠", term, n.Number(0.0), span=term.span),) if not term.mentions_choice and is_sparse(term) else ()
    )


def _require_an_end(ev: Evaluator, node: n.Aggregate, frame: Frame) -> None:
    """With fixed sets and no condition every binding is visited. With one, a join may skip nearly all."""
    over = [binder.range for binder in node.binders]
    ranges = [each for each in over if isinstance(each, n.Range)]
    if ranges and frame.size and not conjuncts(node.where) and not any(each.free for each in over):
        sets.require_listable(ranges[-1], frame.size * math.prod(float(ev.domain(each).size) for each in over))


def _over_nothing(node: n.Aggregate) -> float:
    return np.inf if node.op == "min" else -np.inf


def _improve(best: np.ndarray, node: n.Aggregate, rows: np.ndarray, terms: np.ndarray) -> None:
    if len(rows):
        better = np.fmin if node.op == "min" else np.fmax
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        best[rows[starts]] = better(best[rows[starts]], better.reduceat(terms, starts))


def is_indexable(ev: Evaluator, node: n.Binding, frame: Frame) -> bool:
    """Whether the aggregate is over one fixed range, and can be seen to be defined without visiting the pairs."""
    binder = node.binders[0]
    if len(node.binders) > 1 or binder.range.free or not frame.size:
        return False
    if ev.number(node.body, bindings.dry_run(ev, frame, binder, conjuncts(node.where)).frame).rest is not None:
        return False  # an index knows only floats
    domain = ev.domain(binder.range)
    sides = Sides.of(ev, frame, binder.name, domain)
    if domain.undefined is not None or not surely_defined(sides, conjuncts(node.where), node.body):
        return False
    return not isinstance(node.body, n.ExternCall) or sides.value(node.body).rest is None


def surely_defined(sides: Sides, tests: Sequence[n.Node], term: n.Node) -> bool:
    """Whether the tests are defined at every pair, and the term at those that pass, as far as each side tells."""
    kept = narrowed(sides, tests)
    if kept.row_undefined is not None or kept.column_undefined is not None:
        return False
    risks = (risk_of(kept.sides, part) for part in (*kept.linking, term))
    return all(risk is not None and not risk.any for risk in risks)


def _extreme_by_sampling(ev: Evaluator, node: n.Aggregate, frame: Frame) -> np.ndarray:
    """The nearest-neighbour join, for any term that an index can bound."""
    binder, sign = node.binders[0], 1 if node.op == "min" else -1
    costs = PairCosts(ev, frame, binder.name, ev.domain(binder.range), conjuncts(node.where), node.body, sign)
    best = np.full(frame.size, _over_nothing(node))
    for rows, _, found in costs.contenders(lambda: sign * best):
        _improve(best, node, rows, sign * found)
    return best
