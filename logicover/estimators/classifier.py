"""`CoverClassifier`: the nearest-neighbour rule on few prototypes."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, _safe_indexing, check_scalar, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from logicover.estimators.fitting import RandomState, chosen, solve
from logicover.estimators.points import METRICS, ROUNDING, Points, check_metric, first_copies, nearest

# No prototype of another class is nearer than `enemy(x)`, so the nearest prototype of x has the class of x.
SPEC = """
    param radius
    param share
    set X
    data y[X]
    data stands[X]
    let Distinct = {{x ∈ X: stands[x]}}
    let enemy(x) = min(z ∈ Distinct where y[z] ≠ y[x]: {dist}(x, z))
    choose S ⊆ Distinct
    require covered: ∀ x ∈ Distinct:
        x ∈ S ∨ ∃ c ∈ S: y[c] = y[x] ∧ {dist}(x, c) < share * enemy(x) ∧ {dist}(x, c) ≤ radius
"""


class CoverClassifier(ClassifierMixin, BaseEstimator):
    """Picks few training points as prototypes, so that the nearest one classifies every training point correctly.

    Each point gets a prototype of its class that is nearer than `1 - margin` times its distance to another class, and
    within `radius` if that is given. `metric` is "euclidean", "manhattan" or "cosine". `method` and `time_limit` go to
    `Spec.solve`, and `random_state` gives its seed.
    """

    def __init__(
        self,
        radius: float | None = None,
        *,
        margin: float = 0.0,
        metric: str = "euclidean",
        method: str = "greedy",
        time_limit: float | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.radius = radius
        self.margin = margin
        self.metric = metric
        self.method = method
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the prototypes."""
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        check_metric(X, self.metric)
        radius = math.inf if self.radius is None else check_scalar(self.radius, "radius", Real, min_val=0)
        if not 0 <= check_scalar(self.margin, "margin", Real) < 1:
            raise ValueError(f"margin must be at least 0 and below 1, not {self.margin}")
        classes, codes = np.unique(y, return_inverse=True)
        self.result_ = solve(
            SPEC.format(dist=METRICS[self.metric]),
            {"X": X, "y": codes, "stands": _stands_for_its_copies(X, codes)},
            {"radius": float(radius), "share": (1 - float(self.margin)) * (1 - ROUNDING)},
            method=self.method,
            time_limit=self.time_limit,
            random_state=self.random_state,
        )
        self.classes_ = classes
        self.sample_indices_ = chosen(self.result_, "S")
        self.prototypes_, self.prototype_labels_ = X[self.sample_indices_], y[self.sample_indices_]
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Fit, and return the prototypes' rows of `X` and `y` in the types that they came in."""
        self.fit(X, y)
        X, y = indexable(X, y)
        return _safe_indexing(X, self.sample_indices_), _safe_indexing(y, self.sample_indices_)

    def predict(self, X: Any) -> np.ndarray:
        """The label of each point's nearest prototype."""
        check_is_fitted(self, "prototypes_")
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return self.prototype_labels_[nearest(X, self.prototypes_, self.metric)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _stands_for_its_copies(points: Points, codes: np.ndarray) -> np.ndarray:
    """Marks one row of each distinct point: the first with its commonest label, or with the lowest of several such."""
    pairs = np.column_stack([first_copies(points), codes])
    pairs, rows, votes = np.unique(pairs, axis=0, return_index=True, return_counts=True)
    by_votes = np.argsort(-votes, kind="stable")
    _, winners = np.unique(pairs[by_votes, 0], return_index=True)
    stands = np.zeros(len(codes), dtype=bool)
    stands[rows[by_votes[winners]]] = True
    return stands
