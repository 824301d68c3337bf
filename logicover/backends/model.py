"""A program as a Pyomo model, indexed by the numbers of its rows and columns."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import pyomo.environ as pyo
from pyomo.common.gc_manager import PauseGC
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from logicover.backends.linear import LinearModel
from logicover.model.program import Program


def to_pyomo(program: Program, relax: bool = False) -> pyo.ConcreteModel:
    """A model with variables `w[j]`, constraints `rows[i]` and an `objective` that includes the offset."""
    linear = LinearModel.of(program)
    return build(replace(linear, integer=linear.integer & (not relax)), program.offset)


def build(linear: LinearModel, offset: float = 0.0) -> pyo.ConcreteModel:
    model = pyo.ConcreteModel(name="logicover")
    with PauseGC():
        model.w = pyo.Var(range(linear.A.shape[1]))
        columns = list(model.w.values())
        _set_domains(columns, linear)
        _add_rows(model, columns, linear)
        terms = [_term(cost, column) for cost, column in zip(linear.cost.tolist(), columns, strict=True) if cost]
        model.objective = pyo.Objective(expr=LinearExpression([float(offset), *terms] if offset else terms))
    return model


def _set_domains(columns: list[Any], linear: LinearModel) -> None:
    limits = zip(linear.lower.tolist(), linear.upper.tolist(), linear.integer.tolist(), strict=True)
    for column, (lower, upper, integer) in zip(columns, limits, strict=True):
        if integer:
            # File formats let "binary" override other bounds, which would undo a ban.
            column.domain = pyo.Binary if (lower, upper) == (0, 1) else pyo.Integers
        column.bounds = _finite(lower), _finite(upper)


def _add_rows(model: pyo.ConcreteModel, columns: list[Any], linear: LinearModel) -> None:
    starts, lower, upper = linear.A.indptr.tolist(), linear.row_lower.tolist(), linear.row_upper.tolist()
    entries = zip(linear.A.data.tolist(), linear.A.indices.tolist(), strict=True)
    terms = [_term(value, columns[j]) for value, j in entries]

    def row(_: Any, i: int) -> tuple[float | None, Any, float | None]:
        return _finite(lower[i]), LinearExpression(terms[starts[i] : starts[i + 1]]), _finite(upper[i])

    model.rows = pyo.Constraint(range(len(lower)), rule=row)


def _term(coefficient: float, column: Any) -> Any:
    return column if coefficient == 1 else MonomialTermExpression((coefficient, column))


def _finite(limit: float) -> float | None:
    return limit if math.isfinite(limit) else None
