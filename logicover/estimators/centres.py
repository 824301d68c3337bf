"""What the estimators that pick centres among the training points have in common."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from logicover.estimators.points import distance_blocks


class Centres(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    metric: str
    cluster_centers_: Any

    def predict(self, X: Any) -> np.ndarray:
        """The position of each point's nearest centre, however far that is."""
        return np.concatenate([block.argmin(axis=1) for block in self._distances(X)])

    def transform(self, X: Any) -> np.ndarray:
        """The distance from each point to each centre."""
        return np.vstack(list(self._distances(X)))

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean distance to the nearest centre."""
        return -float(np.concatenate([block.min(axis=1) for block in self._distances(X)]).mean())

    def _distances(self, X: Any) -> Iterator[np.ndarray]:
        return distance_blocks(self._checked(X), self.cluster_centers_, self.metric)

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self, "labels_")
        return validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
