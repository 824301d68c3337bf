"""The report: how each rule that compares a sum, count or extreme over a choice stands, binding by binding."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from logicover.driver.answer import Answer
from logicover.logic.negation import push_negation
from logicover.query import bindings
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare, prepare_search
from logicover.query.values import Frame, Kind, is_undefined
from logicover.results.arrow import ids_array, joined, unused_name
from logicover.runtime.run import Run
from logicover.syntax import nodes as n
from logicover.syntax.scope import inline_lets
from logicover.syntax.shapes import MIRRORED, OPPOSITE, conjuncts, is_formula, is_set, negation
from logicover.syntax.statements import Rule

_FIGURES = "value", "limit", "slack"


class _Comparison(NamedTuple):
    binders: tuple[n.Binder, ...]
    guards: tuple[n.Node, ...]
    literal: n.Node


def report_table(answer: Answer, run: Run) -> pa.Table:
    ev, parts = answer.evaluator(run), []
    for rule in answer.analysis.module.all(Rule):
        for comparison in _comparisons(push_negation(inline_lets(rule.formula)), (), ()):
            parts.append(_lines(ev, rule.name, comparison))
    variables = list(dict.fromkeys(name for part in parts for name in part if name not in ("rule", *_FIGURES)))
    if not parts:
        return pa.schema({"rule": pa.string(), **dict.fromkeys(_FIGURES, pa.float64())}).empty_table()
    return pa.table(
        {
            name: joined([part.get(name, pa.nulls(len(part["rule"]))) for part in parts])
            for name in ("rule", *variables, *_FIGURES)
        }
    )


def _comparisons(formula: n.Node, binders: tuple[n.Binder, ...], guards: tuple[n.Node, ...]) -> Iterator[_Comparison]:
    """A binding that something else excuses has no line. Of alternatives that are all compared, those that hold do."""
    match formula:
        case n.Compare() | n.Not(n.Compare()) if _is_reported(formula):
            yield _Comparison(binders, guards, formula)
        case n.Forall(inner, where, body) | n.Exists(inner, where, body):
            witnesses = [body] if isinstance(formula, n.Exists) else []
            yield from _comparisons(body, binders + inner, (*guards, *conjuncts(where), *witnesses))
        case n.And(parts):
            for part in parts:
                yield from _comparisons(part, binders, guards)
        case n.Or(parts):
            # In `if a then b` the comparison a comes negated, and is a condition like any other.
            wanted = [part for part in parts if any(_comparisons(part, (), ()))]
            wanted = [part for part in wanted if not isinstance(part, n.Not)] or wanted
            excuses = [negation(part) for part in parts if part not in wanted]
            for part in wanted:
                yield from _comparisons(part, binders, (*guards, *excuses, *[part] * (len(wanted) > 1)))


def _is_reported(literal: n.Node) -> bool:
    test = literal.operand if isinstance(literal, n.Not) else literal
    if any(is_set(side) or is_formula(side) for side in test.children):
        return False
    return any(isinstance(part, n.Aggregate | n.Bars) and part.mentions_choice for part in test.walk())


def _lines(ev: Evaluator, rule: str, comparison: _Comparison) -> dict[str, pa.Array]:
    literal, names = comparison.literal, [binder.name for binder in comparison.binders]
    test = literal.operand if isinstance(literal, n.Not) else literal
    assert isinstance(test, n.Compare)
    blocks = bindings.search(ev, Frame(1), *prepare_search(comparison.binders, comparison.guards))
    frame = bindings.gathered(ev, (block._replace(undefined=None) for block in blocks), names, test).frame
    op = test.op if test is literal else OPPOSITE[test.op]
    op, *sides = (op, test.left, test.right) if test.left.mentions_choice else (MIRRORED[op], test.right, test.left)
    value, limit = (_numbers(ev, side, frame) for side in sides)
    excess = np.where(value == limit, 0, value - limit)
    # A sum may miss its limit by the tolerance, and still hold.
    slack = np.abs(excess) * (op == "≠") if op in "=≠" else np.maximum(excess if op in ">≥" else -excess, 0)
    ids = {
        unused_name(name, ("rule", *_FIGURES)): ids_array(ev.store, frame[name].full(frame.size))
        for name in names
        if frame[name].kind is not Kind.VECTOR
    }
    figures = {
        name: pa.array(part + 0.0, from_pandas=True) for name, part in zip(_FIGURES, (value, limit, slack), strict=True)
    }
    return {"rule": pa.repeat(rule, frame.size), **ids, **figures}


def _numbers(ev: Evaluator, term: n.Node, frame: Frame) -> np.ndarray:
    value = ev.number(prepare(term), frame).full(frame.size)
    return np.where(is_undefined(value.undefined), np.nan, value.data)
