"""Whether an answer meets each rule, and what the objectives and the named values come to."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from logicover.errors import DataError
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare, prepare_formula
from logicover.query.values import Frame
from logicover.syntax import nodes as n
from logicover.syntax.scope import inline_lets
from logicover.syntax.shapes import is_set
from logicover.syntax.statements import Let, Module, Objective, Rule


def holds(ev: Evaluator, formula: n.Node) -> bool:
    verdict = ev.value(prepare_formula(formula), Frame(1))
    ev.store.require_defined(verdict.undefined)
    return bool(verdict.data.all())


def broken_rules(ev: Evaluator, rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if not holds(ev, rule.formula)]


def number_of(ev: Evaluator, term: n.Node) -> float:
    value = ev.number(prepare(term), Frame(1))
    ev.store.require_defined(value.undefined)
    return float(value.data.item())


def objective_value(ev: Evaluator, objective: Objective) -> float:
    return number_of(ev, objective.term)


def named_values(ev: Evaluator, module: Module) -> dict[str, Any]:
    """Each `let` without parameters, a set by its size. One that has no value here is None, with a warning."""
    return {let.name: _value(ev, let.name, inline_lets(let.body)) for let in module.all(Let) if not let.parameters}


def _value(ev: Evaluator, name: str, node: n.Node) -> Any:
    try:
        value = ev.value(prepare(n.Bars(node) if is_set(node) else node), Frame(1))
        ev.store.require_defined(value.undefined)
    except DataError as error:
        ev.store.instance.warn(f"`{name}` has no value: {error.message}")
        return None
    return ev.store.plain(value)[0]
