"""`CoverQuantizer`: vector quantisation with a bound on the error."""

from __future__ import annotations

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_scalar
from sklearn.utils.validation import validate_data

from logicover.estimators.centres import Centres
from logicover.estimators.fitting import RandomState, chosen, solve
from logicover.estimators.points import (
    METRICS,
    check_metric,
    is_first_copy,
    nearest,
    neighbourhood_radius,
)

# `x ∈ S` keeps a radius of 0 feasible where a point's cosine distance to itself rounds above it.
SPEC = """
    param radius
    set X
    data first[X]
    let Distinct = {{x ∈ X: first[x]}}
    choose S ⊆ Distinct
    require covered: ∀ x ∈ Distinct: x ∈ S ∨ ∃ c ∈ S: {dist}(x, c) ≤ radius
"""


class CoverQuantizer(Centres):
    """Picks few training points as centres, so that every training point has one within `radius`.

    The default radius is that of a typical ball with √n of the n distinct points. `metric` is "euclidean",
    "manhattan" or "cosine". `method` and `time_limit` go to `Spec.solve`, and `random_state` gives its seed.
    """

    def __init__(
        self,
        radius: float | None = None,
        *,
        metric: str = "euclidean",
        method: str = "greedy",
        time_limit: float | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.radius = radius
        self.metric = metric
        self.method = method
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the centres. `y` is ignored."""
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        check_metric(X, self.metric)
        first = is_first_copy(X)
        if self.radius is None:
            radius = neighbourhood_radius(X[first], self.metric)
        else:
            radius = float(check_scalar(self.radius, "radius", Real, min_val=0))
        self.result_ = solve(
            SPEC.format(dist=METRICS[self.metric]),
            {"X": X, "first": first},
            {"radius": radius},
            method=self.method,
            time_limit=self.time_limit,
            random_state=self.random_state,
        )
        self.radius_ = radius
        self.cluster_centers_indices_ = chosen(self.result_, "S")
        self.cluster_centers_ = X[self.cluster_centers_indices_]
        self.labels_ = nearest(X, self.cluster_centers_, self.metric)
        return self

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_indices_)
