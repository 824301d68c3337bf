import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from logicover.estimators import Medoids

RANDOM = np.random.default_rng(0)
X, WEIGHTS = RANDOM.normal(size=(12, 3))[[*range(12), 0, 3]], RANDOM.integers(1, 5, 14)


def least_cost(distances, k):
    return min(WEIGHTS @ distances[:, list(some)].min(axis=1) for some in itertools.combinations(range(14), k))


@pytest.mark.parametrize(("metric", "scipys"), [("euclidean",) * 2, ("manhattan", "cityblock"), ("cosine",) * 2])
def test_the_medoids_are_the_best(metric, scipys):
    fitted, distances = Medoids(3, metric=metric).fit(X, sample_weight=WEIGHTS), cdist(X, X, scipys)
    assert fitted.bound_ == fitted.inertia_ == pytest.approx(least_cost(distances, 3))
    assert fitted.inertia_ == pytest.approx(WEIGHTS @ distances[np.arange(14), fitted.medoid_indices_[fitted.labels_]])
    assert np.array_equal(fitted.cluster_centers_, X[fitted.medoid_indices_])


def test_precomputed_distances_need_not_be_symmetric():
    table = RANDOM.random((14, 14))
    fitted = Medoids(2, metric="precomputed").fit(table, sample_weight=WEIGHTS)
    assert fitted.inertia_ == pytest.approx(least_cost(table, 2))
    assert np.array_equal(fitted.transform(table[:4]), table[:4, fitted.medoid_indices_])
    assert np.array_equal(fitted.predict(table), fitted.labels_)


def test_many_points_get_a_close_bound():
    fitted = Medoids(20).fit(RANDOM.random((1500, 2)))
    assert len(fitted.medoid_indices_) == 20 and fitted.bound_ <= fitted.inertia_ <= 1.02 * fitted.bound_
