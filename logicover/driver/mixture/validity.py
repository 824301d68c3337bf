"""What makes a mixture one that the spec allows."""

from __future__ import annotations

from typing import Any

import numpy as np

from logicover.driver.mixture.problem import MixtureProblem
from logicover.query.coerce import quoted
from logicover.query.store import tidy
from logicover.runtime.run import Run
from logicover.verify.mixture import objective_of

_TOLERANCE = 1e-9  # of the sum of the weights

Violation = dict[str, Any]


def judged(
    problem: MixtureProblem, centres: np.ndarray, weights: np.ndarray, run: Run
) -> tuple[float, list[Violation]]:
    """The objective, and all that is wrong."""
    faults = [
        ({"centre": int(k)}, f"its weight is {weights[k]:g}, which is negative") for k in np.flatnonzero(weights < 0)
    ]
    if not abs(weights.sum() - 1) <= _TOLERANCE:
        faults.append(({}, f"the weights sum to {weights.sum():.12g}, not to 1"))
    if not problem.is_free:
        allowed = set(_as_bytes(problem.over.coordinates))
        strays = [k for k, centre in enumerate(_as_bytes(centres)) if weights[k] > 0 and centre not in allowed]
        faults += [({"centre": k}, f"it is no point of {quoted(problem.statement.over)}") for k in strays]
    violations = [{"rule": problem.statement.name, "where": where, "reason": reason} for where, reason in faults]
    logs = problem.log_responses(problem.points.coordinates, centres, weights, run)
    if problem.objective.name == "loglik" and np.isinf(logs).any() and (weights > 0).any():
        violations += unreached(problem, centres[weights > 0], None, run)
    return objective_of(problem.objective.name, logs, problem.penalty), violations


def unreached(problem: MixtureProblem, centres: np.ndarray, ids: list[Any] | None, run: Run) -> list[Violation]:
    """The points to which every centre's response is 0."""
    nearest, distances = problem.nearest(problem.points.coordinates, centres, run)
    rows = np.flatnonzero(~problem.reaches(distances))
    return [
        {
            "rule": "objective",
            "where": {"x": id},
            "reason": f"no centre reaches it: the nearest is at {distances[row]:.10g}",
            **({} if ids is None else {"nearest": ids[nearest[row]]}),
            "needs": tidy(float(distances[row])),
        }
        for row, id in zip(rows, problem.store.plain(problem.points.domain.members.take(rows)), strict=True)
    ]


def _as_bytes(points: np.ndarray) -> list[bytes]:
    """Adding 0 turns −0 into 0."""
    return np.ascontiguousarray(points + 0.0).view(f"V{8 * points.shape[1]}").ravel().tolist()
