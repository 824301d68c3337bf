"""Evaluates a prepared expression at every row of a frame.

Every part of an expression is evaluated, if need be on a frame with no rows. So an error of type is found whatever
the data's values and whatever the plan.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from logicover.geometry.proposals import NOTHING
from logicover.query import aggregates, arguments, comparisons, functions, paths, pieces, reads, sets, whole
from logicover.query.coerce import as_number, as_truth, concatenated, vector_of
from logicover.query.domain import Domain, Selection
from logicover.query.prepare import AsFormula, LooseCompare
from logicover.query.store import Store
from logicover.query.values import Frame, Kind, Undefined, Value, either, is_undefined, number, only_where, truth
from logicover.runtime.run import Run
from logicover.syntax import nodes as n
from logicover.syntax.shapes import is_costly, is_formula, negation

T = TypeVar("T")

_ARITHMETIC = {"*": np.multiply, "/": np.divide, "%": np.mod, "^": np.power}


class Evaluator:
    """`selection` gives the chosen sets their members: an answer for the verifier, the candidates for the grounder."""

    def __init__(self, store: Store, selection: Selection, run: Run) -> None:
        self.store, self.selection, self.run = store, selection, run
        self.joins_used: list[str] = []
        self.rows_sampled = 1.0  # plans are made as for this many times the rows at hand
        self.sorts_columns = True  # if not, a join may give the pairs of a row in any order
        self._cache: dict[Hashable, Any] = {}

    def once(self, topic: Hashable, node: n.Node, compute: Callable[[], T]) -> T:
        """What mentions no chosen set is kept in the store, for the other evaluators too."""
        cache = self._cache if node.mentions_choice else self.store.cache
        if (topic, node) not in cache:
            cache[topic, node] = compute()
        return cache[topic, node]

    def domain(self, node: n.Node) -> Domain:
        """A set that depends on no variable."""
        return self.once("domain", node, lambda: sets.closed_domain(self, node))

    def number(self, node: n.Node, frame: Frame) -> Value:
        return as_number(self.store, self.value(node, frame), node)

    def value(self, node: n.Node, frame: Frame) -> Value:
        if not is_costly(node):
            return self._compute(node, frame)
        if not node.free:
            return self.once("value", node, lambda: self._compute(node, Frame(1)).take(np.array(0)))
        if not frame.size:
            return self._compute(node, frame)
        self.run.check()
        picked = self._compute(node, frame.take(NOTHING)) if isinstance(node, n.ArgExtreme) else None
        if len(node.free) == 1 and not isinstance(node, n.ExternCall) and (not picked or picked.kind is Kind.ELEMENT):
            (name,) = node.free
            if frame[name].kind is Kind.ELEMENT and frame[name].undefined is None:
                return self._remembered(node, name, frame[name].full(frame.size), picked and picked.of)
        if node.free == frame.names or isinstance(node, n.Path):
            return self._compute(node, frame)
        first, like = frame.distinct(node.free)
        return self._compute(node, frame.take(first)).take(like)

    def _remembered(self, node: n.Node, name: str, elements: Value, of: Any) -> Value:
        """A function of one element is computed once for each, however many pairs and blocks ask for it.

        If its values are elements, they are `of` that set.
        """
        size = elements.of.size
        dtype = np.intp if of else bool if is_formula(node) else np.float64
        memo = self.once(
            ("by element", elements.of.name),
            node,
            lambda: [np.zeros(size, bool), np.zeros(size, dtype), np.zeros(size, np.int64)],
        )
        known, data, undefined = memo
        wanted = np.zeros(size, bool)
        wanted[elements.data] = True
        new = np.flatnonzero(wanted & ~known)
        if len(new):
            found = self._compute(node, Frame(len(new), {name: Value(Kind.ELEMENT, new, of=elements.of)}))
            memo[1] = data = data.astype(np.result_type(data, found.keys), copy=False)
            data[new], known[new] = found.keys, True
            undefined[new] = 0 if found.undefined is None else found.undefined
        wrap: Callable[..., Value] = partial(Value, Kind.ELEMENT, of=of) if of else truth if dtype is bool else number
        return wrap(data[elements.data], undefined[elements.data] if undefined.any() else None)

    def _compute(self, node: n.Node, frame: Frame) -> Value:
        match node:
            case n.Var(name):
                return frame[name]
            case n.Number(value) | n.Text(value) | n.Truth(value):
                return reads.constant(self.store, value)
            case n.ParamRef(name):
                return reads.constant(self.store, self.store.instance.params[name])
            case n.Field():
                return reads.field(self, node, frame)
            case n.Lookup():
                return reads.lookup(self, node, frame)
            case n.Component():
                return reads.component(self, node, frame)
            case AsFormula(n.Lookup() as lookup):
                return reads.lookup_as_formula(self, lookup, frame)
            case AsFormula(operand):
                return as_truth(self.store, self.value(operand, frame), operand)
            case n.Vector(items):
                return vector_of([self.number(item, frame) for item in items])
            case n.Negate(operand):
                return whole.negated(self.number(operand, frame))
            case n.Arithmetic("+" | "-" as op, left, right):
                return whole.added(self.number(left, frame), self.number(right, frame), 1 if op == "+" else -1)
            case n.Arithmetic(op, left, right):
                a, b = self.number(left, frame), self.number(right, frame)
                return number(_ARITHMETIC[op](a.data, b.data), either(a.undefined, b.undefined))
            case n.Call():
                return functions.call(self, node, frame)
            case n.ExternCall():
                return functions.call_extern(self, node, frame)
            case n.Compare():
                return comparisons.compare(self, node, frame)
            case LooseCompare():
                return comparisons.compare_loosely(self, node, frame)
            case n.Member():
                return sets.member(self, node, frame)
            case n.Not(operand):
                inner = self.value(operand, frame)
                return truth(~inner.data, inner.undefined)
            case n.And(parts):
                return self._all(parts, frame)
            case n.Or(parts):
                none = self._all([negation(part) for part in parts], frame)
                return truth(~none.data, none.undefined)
            case n.If():
                return self._if(node, frame)
            case n.Exists():
                return aggregates.exists(self, node.binders[0], node.body, frame)
            case n.Aggregate():
                return aggregates.aggregate(self, node, frame)
            case n.ArgExtreme():
                return arguments.arg_extreme(self, node, frame)
            case n.Connected():
                return pieces.connected(self, node, frame)
            case n.Path():
                return paths.path(self, node, frame)
        raise TypeError(node)

    def not_false(self, parts: Sequence[n.Node], frame: Frame) -> tuple[np.ndarray, Undefined]:
        """The rows at which a conjunction is true or undefined, and which of them are undefined."""
        rows = np.arange(frame.size)
        undefined: Undefined = None
        for part in sorted(parts, key=lambda part: any(map(is_costly, part.walk()))):
            value = self.value(part, frame).full(frame.size)
            undefined = either(undefined, value.undefined)
            keep = value.data if value.undefined is None else value.data | (value.undefined != 0)
            if not keep.all():
                kept = np.flatnonzero(keep)
                rows, frame = rows[kept], frame.take(kept)
                undefined = None if undefined is None else undefined[kept]
        return rows, undefined if undefined is not None and undefined.any() else None

    def _all(self, parts: Sequence[n.Node], frame: Frame) -> Value:
        rows, undefined = self.not_false(parts, frame)
        holds = np.zeros(frame.size, bool)
        holds[rows] = True
        if undefined is None:
            return truth(holds)
        codes = np.zeros(frame.size, np.int64)
        codes[rows] = undefined
        return truth(holds, codes)

    def _if(self, node: n.If, frame: Frame) -> Value:
        condition = self.value(node.condition, frame).full(frame.size)
        unknown = is_undefined(condition.undefined)
        first, second = np.flatnonzero(condition.data | unknown), np.flatnonzero(~condition.data | unknown)
        then = self.value(node.then, frame.subset(first)).full(len(first))
        otherwise = self.value(node.otherwise, frame.subset(second)).full(len(second))
        both = concatenated(self.store, [then, otherwise], node)
        source = np.zeros(frame.size, np.intp)
        source[second] = len(first) + np.arange(len(second))
        alternative = source.copy()
        source[first] = np.arange(len(first))
        value = both.take(source)
        if not unknown.any():
            return value
        other = both.take(alternative)
        agree = (value.keys == other.keys) & ~is_undefined(other.undefined)
        return replace(value, undefined=either(value.undefined, only_where(~agree, condition.undefined)))
