"""Who serves whom in a mixture: the nearest centre, if its kernel reaches that far."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from logicover.data.new_points import read_new_points
from logicover.driver.mixture.answer import MixtureAnswer
from logicover.driver.mixture.problem import PointSet, require_measurable
from logicover.errors import UsageError
from logicover.query.domain import Domain
from logicover.query.evaluator import Evaluator
from logicover.query.values import Kind, Value
from logicover.results.arrow import ids_array
from logicover.runtime.run import Run


def assign_to_centres(answer: MixtureAnswer, new_points: Any, run: Run) -> pa.Table:
    problem, ev = answer.problem, answer.evaluator(run)
    rows = problem.points if new_points is None else _read(answer, ev, new_points)
    nearest, distances = problem.nearest(rows.coordinates, answer.centres, run)
    ids = ids_array(ev.store, answer.selection[problem.statement.name].domain.members)
    unserved = ~problem.reaches(distances)
    columns = {
        "rule": pa.repeat("objective", len(nearest)),
        "row": ids_array(ev.store, rows.domain.members),
        "member": ids.take(pa.array(nearest, mask=unserved)),
        "distance": pa.array(distances, mask=unserved),
    }
    if new_points is not None:
        columns |= {"nearest": ids.take(pa.array(nearest)), "nearest_distance": pa.array(distances)}
    logs = problem.log_responses(rows.coordinates, answer.centres, answer.weights, run)
    return pa.table(columns | {"log_response": pa.array(logs)})


def _read(answer: MixtureAnswer, ev: Evaluator, given: Any) -> PointSet:
    problem = answer.problem
    if (members := problem.points.domain.members).kind is not Kind.ELEMENT:
        raise UsageError("the mixture's points are not the elements of a set, so new ones cannot be read like them")
    new = read_new_points(given, members.of)
    domain = Domain(Value(Kind.ELEMENT, np.arange(new.size), of=new))
    if not new.size:
        return PointSet(domain, problem.points.vectors, answer.centres[:0])
    rows = PointSet.in_domain(ev, domain, "`new_points`", None)
    require_measurable([rows.coordinates, answer.centres], problem.bandwidth, problem.statement.bandwidth)
    return rows
