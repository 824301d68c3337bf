"""`ExemplarMixture`: convex clustering as a density estimator."""

from __future__ import annotations

import math
from collections.abc import Iterator
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp, softmax
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from logicover.estimators.fitting import RandomState, chosen, solve
from logicover.estimators.points import distance_blocks, is_first_copy, neighbourhood_radius

SPEC = """
    param bandwidth
    set X
    data first[X]
    let Distinct = {x ∈ X: first[x]}
    choose mixture Q over Distinct with gaussian(bandwidth)
    maximize loglik(Q, X)
"""


class ExemplarMixture(DensityMixin, BaseEstimator):
    """The likeliest mixture of round Gaussians that are centred on training points.

    `bandwidth` is their standard deviation, by default taken from the data. It decides how many get a weight.
    `time_limit` goes to `Spec.solve`, and `random_state` gives its seed.
    """

    def __init__(
        self, bandwidth: float | None = None, *, time_limit: float | None = None, random_state: RandomState = 0
    ) -> None:
        self.bandwidth = bandwidth
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the exemplars and their weights. `y` is ignored."""
        X = validate_data(self, X, dtype=np.float64)
        first = is_first_copy(X)
        bandwidth = _default_bandwidth(X[first]) if self.bandwidth is None else self.bandwidth
        if not 0 < check_scalar(bandwidth, "bandwidth", Real) < math.inf:
            raise ValueError(f"bandwidth must be positive and finite, not {bandwidth}")
        self.result_ = solve(
            SPEC,
            {"X": X, "first": first},
            {"bandwidth": float(bandwidth)},
            method="auto",
            time_limit=self.time_limit,
            random_state=self.random_state,
        )
        assert self.result_.mixture is not None
        self.bandwidth_ = float(bandwidth)
        self.exemplar_indices_ = chosen(self.result_, "Q")
        self.means_ = X[self.exemplar_indices_]
        self.weights_ = np.array(self.result_.mixture["Q"]["weights"], dtype=np.float64)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The position of each point's likeliest component."""
        return np.concatenate([block.argmax(axis=1) for block in self._log_joint(X)])

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each component, given each point."""
        return np.vstack([softmax(block, axis=1) for block in self._log_joint(X)])

    def score_samples(self, X: Any) -> np.ndarray:
        """The log density at each point."""
        return np.concatenate([logsumexp(block, axis=1) for block in self._log_joint(X)])

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log density."""
        return float(self.score_samples(X).mean())

    def _log_joint(self, X: Any) -> Iterator[np.ndarray]:
        """The log of each component's weight times its density, some points at a time."""
        check_is_fitted(self, "means_")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        # The language's kernel lacks this constant, without which a wider one would always score higher.
        log_volume = X.shape[1] * math.log(math.sqrt(2 * math.pi) * self.bandwidth_)
        for block in distance_blocks(X, self.means_, "euclidean"):
            yield np.log(self.weights_) - log_volume - np.square(block / self.bandwidth_) / 2


def _default_bandwidth(distinct: np.ndarray) -> float:
    """Scott's rule, widened in many dimensions, where it would make every point an exemplar."""
    count, dimensions = distinct.shape
    if count == 1:
        return 1.0
    scott = math.sqrt(distinct.var(axis=0).mean()) * count ** (-1 / (dimensions + 4))
    return max(scott, neighbourhood_radius(distinct, "euclidean") / 2)
