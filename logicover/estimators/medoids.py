"""`Medoids`: the k training points that represent the rest best, with a proved bound."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import _check_sample_weight, check_non_negative, validate_data

from logicover.estimators.centres import Centres
from logicover.estimators.fitting import RandomState, chosen, solve
from logicover.estimators.points import METRICS, check_metric, distinct_rows, nearest

SPEC = """
    param k
    set X
    data weight[X]
    {table}
    choose S ⊆ X
    require |S| = k
    minimize sum(x ∈ X: weight[x] * min(c ∈ S: {distance}))
"""


class Medoids(Centres):
    """Picks `k` training points, so that the weighted sum of the distances to the nearest of them is least.

    `metric` is "euclidean", "manhattan", "cosine" or "precomputed". `method` and `time_limit` go to `Spec.solve`, and
    `random_state` gives its seed. No choice of `k` points has a sum below `bound_`.
    """

    def __init__(
        self,
        k: int = 8,
        *,
        metric: str = "euclidean",
        method: str = "auto",
        time_limit: float | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.k = k
        self.metric = metric
        self.method = method
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Choose `k` medoids, or all the distinct points. `y` is ignored, and so is a point of weight 0."""
        is_table = self.metric == "precomputed"
        X = validate_data(self, X, accept_sparse=not is_table and "csr", dtype=np.float64)
        k = int(check_scalar(self.k, "k", Integral, min_val=1))
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        if not len(rows := np.flatnonzero(weights)):
            raise ValueError("every sample_weight is zero")
        if is_table:
            check_non_negative(X, "Medoids with precomputed distances")
            if X.shape[0] != X.shape[1]:
                raise ValueError(f"precomputed distances must be square, not {X.shape[0]} by {X.shape[1]}")
            spec = SPEC.format(table="data d[X, X]", distance="d[x, c]")
            data = {"d": X if len(rows) == len(X) else X[np.ix_(rows, rows)], "weight": weights[rows]}
        else:
            check_metric(X, self.metric, also="precomputed")
            first, like = distinct_rows(X[rows])
            spec = SPEC.format(table="", distance=f"{METRICS[self.metric]}(x, c)")
            data, rows = {"X": X[rows[first]], "weight": np.bincount(like, weights[rows])}, rows[first]
        options: dict[str, Any] = {
            "method": self.method,
            "time_limit": self.time_limit,
            "random_state": self.random_state,
        }
        self.result_ = result = solve(spec, data, {"k": min(k, len(rows))}, **options)
        self.medoid_indices_ = rows[chosen(result, "S")]
        self.inertia_, self.bound_ = result.objective, result.bound
        self.cluster_centers_ = None if is_table else X[self.medoid_indices_]
        self.labels_ = (
            X[:, self.medoid_indices_].argmin(axis=1) if is_table else nearest(X, self.cluster_centers_, self.metric)
        )
        return self

    def _distances(self, X: Any) -> Iterator[np.ndarray]:
        if self.metric != "precomputed":
            return super()._distances(X)
        if sparse.issparse(X := self._checked(X)):
            raise TypeError("precomputed distances must be dense, not sparse")
        return iter([X[:, self.medoid_indices_]])

    @property
    def _n_features_out(self) -> int:
        return len(self.medoid_indices_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags
