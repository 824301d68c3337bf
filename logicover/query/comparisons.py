"""Comparisons: exact, within the tolerance of sums over a choice, and of a `min` or `max` with a threshold."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from logicover.geometry.metrics import METRICS
from logicover.query import aggregates
from logicover.query.coerce import comparable
from logicover.query.functions import require_same_dimension
from logicover.query.prepare import LooseCompare
from logicover.query.store import Store
from logicover.query.sums import are_level
from logicover.query.values import Frame, Kind, Value, either, truth
from logicover.syntax import nodes as n
from logicover.syntax.shapes import MIRRORED, all_of

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator

OPERATORS = {
    "=": np.equal,
    "≠": np.not_equal,
    "<": np.less,
    "≤": np.less_equal,
    ">": np.greater,
    "≥": np.greater_equal,
}


def compare(ev: Evaluator, node: n.Compare, frame: Frame) -> Value:
    ordered = node.op not in "=≠"
    for op, extreme, threshold in (node.op, node.left, node.right), (MIRRORED[node.op], node.right, node.left):
        is_extreme = isinstance(extreme, n.Aggregate) and extreme.op in ("min", "max")
        if ordered and is_extreme and extreme.free and threshold.free <= extreme.free:
            assert isinstance(extreme, n.Aggregate)
            if aggregates.is_indexable(ev, extreme, frame):
                return _compare_extreme(ev, op, extreme, threshold, frame)
    a, b = comparable(ev.store, ev.value(node.left, frame), ev.value(node.right, frame), node, ordered)
    left, right = a.keys, b.keys
    if a.kind is Kind.TEXT and ordered:
        left, right = _alphabetical_ranks(ev.store, left, right)
    elif a.kind is Kind.VECTOR:
        require_same_dimension(a, b, node)
        i, j = np.broadcast_arrays(left, right)
        left, right = METRICS["hamming"].between(a.of, i.ravel(), b.of, j.ravel()).reshape(i.shape), np.zeros(())
    return truth(OPERATORS[node.op](left, right), either(a.undefined, b.undefined))


def _alphabetical_ranks(store: Store, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    present = np.union1d(left, right).tolist()
    ranks = np.zeros(len(store.words), np.intp)
    ranks[sorted(present, key=store.words.__getitem__)] = np.arange(len(present))
    return ranks[left], ranks[right]


def _compare_extreme(ev: Evaluator, op: str, extreme: n.Aggregate, threshold: n.Node, frame: Frame) -> Value:
    """One binding on the far side of the threshold settles it, so the extreme itself is never needed."""
    limit = ev.number(threshold, frame)
    toward = "<≤" if extreme.op == "min" else ">≥"
    over_nothing = OPERATORS[op](np.inf if extreme.op == "min" else -np.inf, limit.data)
    # `min > t` fails at a term ≤ t, and `min ≥ t` at a term < t.
    witness_op = op if op in toward else toward[op in "<>"]
    test = n.Compare(witness_op, extreme.body, threshold, span=extreme.span)
    found = ev.value(n.Exists(extreme.binders, None, all_of([extreme.where, test]), span=extreme.span), frame).data
    return truth(over_nothing | found if op in toward else over_nothing & ~found, limit.undefined)


def compare_loosely(ev: Evaluator, node: LooseCompare, frame: Frame) -> Value:
    a, b = ev.number(node.left, frame), ev.number(node.right, frame)
    level = are_level(ev, (node.left, node.right), frame, a.data, b.data)
    holds = np.where(level, node.op in "=≤≥", OPERATORS[node.op](a.data, b.data))
    return truth(holds, either(a.undefined, b.undefined))
