"""`ExemplarMixture` is a density, and the one that its spec found."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from logicover.estimators import ExemplarMixture

X = np.random.default_rng(0).normal(size=(120, 3)) + np.repeat([[0], [8]], 60, axis=0)


@pytest.mark.parametrize("bandwidth", [None, 0.3, 3])
def test_the_density_integrates_to_one(bandwidth):
    line = np.linspace(-30, 40, 7001)
    density = np.exp(ExemplarMixture(bandwidth).fit(X[:, :1]).score_samples(line[:, None]))
    assert np.trapezoid(density, line) == pytest.approx(1)


def test_it_agrees_with_scipys_gaussians():
    mixture = ExemplarMixture(1.5).fit(X)
    joint = np.column_stack([multivariate_normal(mean, 1.5**2).pdf(X) for mean in mixture.means_]) * mixture.weights_
    assert mixture.score_samples(X) == pytest.approx(np.log(joint.sum(axis=1)))
    assert mixture.predict_proba(X) == pytest.approx(joint / joint.sum(axis=1, keepdims=True))
    assert np.array_equal(mixture.predict(X), joint.argmax(axis=1))


def test_the_score_is_the_specs_objective_with_the_kernels_constant():
    mixture = ExemplarMixture(2).fit(X)
    assert mixture.result_.status == "optimal"
    assert mixture.score(X) == pytest.approx(mixture.result_.objective - 1.5 * np.log(2 * np.pi * 2**2))


def test_copies_add_weight():
    mixture = ExemplarMixture(0.1).fit([[0], [0], [9], [0]])
    assert mixture.exemplar_indices_.tolist() == [0, 2]
    assert mixture.weights_ == pytest.approx([0.75, 0.25], abs=1e-3)


def test_a_far_point_does_not_underflow():
    mixture = ExemplarMixture().fit(X)
    assert np.isfinite(mixture.score([[1e6] * 3]))
    assert mixture.predict_proba([[1e6] * 3]).sum() == pytest.approx(1)
