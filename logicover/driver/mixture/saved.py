"""Reads the weights and centres of a saved mixture."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from logicover.driver.mixture.problem import MixtureProblem, require_measurable
from logicover.driver.saved import Saved
from logicover.errors import DataError
from logicover.query.coerce import quoted


def saved_mixture(problem: MixtureProblem, saved: Saved) -> tuple[np.ndarray, np.ndarray]:
    """The centres and the weights. They are finite and fit together, but need not be a mixture that is allowed."""
    name, dimension = problem.statement.name, problem.points.coordinates.shape[1]
    fields = saved.mixture.get(name)
    if not isinstance(fields, Mapping) or not {"weights", "centres"} <= fields.keys():
        help = f'it needs `"mixture": {{"{name}": {{"weights": […], "centres": [[…]]}}}}`, as its result has'
        raise DataError(f"the answer does not give the weights and centres of `{name}`", help=help, file=saved.file)
    weights, centres = _numbers(fields["weights"]), _numbers(fields["centres"])
    if weights is None or weights.ndim != 1 or not len(weights):
        raise DataError(f"the weights of `{name}` must be a list of finite numbers", file=saved.file)
    if centres is None or centres.ndim != 2 or len(centres) != len(weights):
        message = f"the centres of `{name}` must be a list of finite coordinates for each of its {len(weights)} weights"
        raise DataError(message, file=saved.file)
    if centres.shape[1] != dimension:
        points = quoted(problem.objective.arguments[1])
        message = f"the centres of `{name}` have {centres.shape[1]} coordinates, but {points} has {dimension}"
        raise DataError(message, file=saved.file)
    require_measurable([centres, problem.points.coordinates], problem.bandwidth, problem.statement.bandwidth)
    return centres, weights


def _numbers(given: Any) -> np.ndarray | None:
    try:
        array = np.asarray(given)
    except ValueError:  # ragged
        return None
    return array.astype(np.float64) if array.dtype.kind in "iuf" and np.isfinite(array).all() else None
