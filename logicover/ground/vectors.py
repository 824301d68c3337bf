"""What a spec says of each column on its own: its cost, and whether a rule bans it."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from logicover.errors import DataError
from logicover.ground import queries
from logicover.ground.columns import ColumnLabels, Layout
from logicover.logic.clauses import Clause, Pick
from logicover.logic.costs import Cost
from logicover.query.bindings import Found
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare
from logicover.query.values import Frame
from logicover.syntax.nodes import Node
from logicover.syntax.shapes import negation
from logicover.syntax.statements import Objective


def banned_by(ev: Evaluator, layout: Layout, clause: Clause) -> np.ndarray:
    (hit,) = clause.hits
    assert isinstance(hit.target, Pick)
    conditions = [*map(negation, clause.constants), *hit.conditions]
    blocks = queries.search(ev, Frame(1), clause.binders + hit.binders, conditions)
    banned = np.zeros(layout.size, bool)
    for _, columns in queries.picked(ev, layout, hit.target, blocks):
        banned[columns] = True
    return banned


def cost_vector(ev: Evaluator, layout: Layout, costs: Iterable[Cost], objective: Objective) -> tuple[np.ndarray, float]:
    """Each column's cost, and the objective's constant part."""
    vector, offset = np.zeros(layout.size), 0.0
    for cost in costs:
        weight, blocks = prepare(cost.weight), queries.search(ev, Frame(1), cost.binders, cost.conditions)
        if cost.pick is None:
            offset += sum(float(_weights(ev, weight, found).sum()) for found in blocks)
            continue
        for found, columns in queries.picked(ev, layout, cost.pick, blocks):
            np.add.at(vector, columns, _weights(ev, weight, found._replace(undefined=None)))
    require_finite_costs(layout, vector, offset, objective)
    return vector, offset


def require_finite_costs(layout: Layout, vector: np.ndarray, offset: float, objective: Objective) -> None:
    help = "a cost must be finite; to rule a candidate out, leave it out of the candidate set"
    for column in np.flatnonzero(~np.isfinite(vector))[:1]:
        name, id = ColumnLabels(layout, 0)[int(column)] or ("", "")
        raise DataError(f"the cost of {id!r} in `{name}` is {vector[column]}", objective.term.span, help=help)
    if not np.isfinite(offset):
        raise DataError(f"the constant part of the objective is {offset}", objective.term.span, help=help)


def _weights(ev: Evaluator, weight: Node, found: Found) -> np.ndarray:
    value = ev.number(weight, found.frame).full(found.frame.size)
    ev.store.require_defined(found.undefined)
    ev.store.require_defined(value.undefined)
    return value.data
