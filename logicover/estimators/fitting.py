"""Solving a spec by scikit-learn's conventions for seeds and errors."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from sklearn.utils import check_random_state

from logicover.api import Result, parse
from logicover.errors import DataError, UsageError

RandomState: TypeAlias = int | np.random.RandomState | None


def solve(
    spec: str,
    data: dict[str, Any],
    params: dict[str, float],
    *,
    method: str,
    time_limit: float | None,
    random_state: RandomState,
) -> Result:
    """A result that has an answer. The estimators' specs are always feasible, so only a time limit can leave none."""
    seed = int(check_random_state(random_state).randint(2**31 - 1))
    try:
        result = parse(spec).solve(data, params, method=method, time_limit=time_limit, seed=seed)
    except (DataError, UsageError) as error:
        raise ValueError("; ".join(filter(None, (error.message, error.help)))) from error
    if result.selected is None:
        raise TimeoutError(f"no answer was found with time_limit={time_limit}")
    return result


def chosen(result: Result, name: str) -> np.ndarray:
    assert result.selected is not None
    return np.array(result.selected[name], dtype=np.intp)
