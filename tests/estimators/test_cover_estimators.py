"""What `CoverQuantizer` and `CoverClassifier` guarantee."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import KNeighborsClassifier

from logicover.estimators import CoverClassifier, CoverQuantizer

X, y = load_iris(return_X_y=True)
each_metric = pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
each_form = pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.coo_array])


@each_metric
@each_form
def test_every_point_has_a_centre_within_the_radius(metric, form):
    quantizer = CoverQuantizer(metric=metric).fit(form(X))
    distances = pairwise_distances(X, X[quantizer.cluster_centers_indices_], metric=metric)
    assert quantizer.transform(X) == pytest.approx(distances, abs=1e-6)
    assert distances[np.arange(len(X)), quantizer.labels_].max() <= quantizer.radius_
    assert quantizer.score(form(X)) == pytest.approx(-distances.min(axis=1).mean(), abs=1e-6)
    assert 3 <= distances.shape[1] <= len(X) / 3


@each_metric
def test_a_radius_of_zero_keeps_the_distinct_points(metric):
    quantizer = CoverQuantizer(0, metric=metric).fit([[0.0, 0.1], [-0.0, 0.1], [0.1, 0.7], [0.1, 0.7], [0.3, 0.2]])
    assert quantizer.cluster_centers_indices_.tolist() == [0, 2, 4]


def test_copies_do_not_shrink_the_default_radius():
    crowded = np.vstack([X, np.tile(X[0], (1000, 1))])
    assert CoverQuantizer().fit(crowded).radius_ == CoverQuantizer().fit(X).radius_


def test_a_stored_zero_does_not_make_a_row_distinct():
    rows = sparse.csr_array(([1.0, 0.0, 1.0, 1.0], [0, 1, 0, 0], [0, 2, 3, 4]), shape=(3, 2))
    assert CoverClassifier().fit(rows, [0, 1, 1]).prototype_labels_.tolist() == [1]
    assert rows.nnz == 4


def test_cosine_refuses_a_zero_vector():
    with pytest.raises(ValueError, match="row 1 of X is a zero vector"):
        CoverQuantizer(1, metric="cosine").fit([[1, 0], [0, 0]])
    with pytest.raises(ValueError, match="row 0 of X is a zero vector"):
        CoverClassifier(metric="cosine").fit(X, y).predict([[0, 0, 0, 0]])


@each_metric
@each_form
def test_every_training_point_is_classified_correctly(metric, form):
    classifier = CoverClassifier(metric=metric).fit(form(X), y)
    assert classifier.score(form(X), y) == 1
    assert len(classifier.sample_indices_) < len(X) / 4


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("seed", range(5))
def test_ties_on_a_grid_do_not_mislead_the_classifier(metric, seed):
    grid = np.indices((8, 8)).reshape(2, -1).T * 0.1
    labels = np.random.default_rng(seed).random(len(grid)) < 0.2
    assert CoverClassifier(metric=metric).fit(grid, labels).score(grid, labels) == 1


def test_the_margin_and_the_radius_bound_the_distance_to_a_prototype():
    classifier = CoverClassifier(0.8, margin=0.3).fit(X, y)
    enemy = np.where(y[:, None] != y, pairwise_distances(X), np.inf).min(axis=1)
    nearest = pairwise_distances(X, classifier.prototypes_).min(axis=1)
    assert (nearest <= np.minimum(0.8, 0.7 * enemy) + 1e-6).all()


def test_equal_rows_take_their_commonest_label():
    classifier = CoverClassifier().fit([[0], [0], [0], [5], [5], [9]], list("abbdce"))
    assert classifier.predict([[0], [5], [9]]).tolist() == list("bce")
    assert classifier.sample_indices_.tolist() == [1, 4, 5]
    assert classifier.classes_.tolist() == list("abcde")


def test_parallel_rows_with_different_labels_fit_under_cosine():
    assert len(CoverClassifier(metric="cosine").fit([[1, 3], [2, 6]], [0, 1]).prototypes_) == 2


def test_a_lone_class_needs_one_prototype():
    assert len(CoverClassifier().fit(X, np.zeros(len(X))).prototypes_) == 1


def test_the_method_reaches_the_solver():
    result = CoverClassifier(method="exact").fit(X, y).result_
    assert (result.method, result.status) == ("exact", "optimal")


def test_resampling_keeps_a_frame_with_its_index_and_types():
    frame = pd.DataFrame(X, columns=list("abcd"), index=range(1000, 1150)).astype({"a": "float32"})
    labels = pd.Series(y, index=frame.index, name="species", dtype="category")
    classifier = CoverClassifier()
    rows, kept = classifier.fit_resample(frame, labels)
    pd.testing.assert_frame_equal(rows, frame.iloc[classifier.sample_indices_])
    pd.testing.assert_series_equal(kept, labels.iloc[classifier.sample_indices_])


@pytest.mark.parametrize("form", [np.float32, np.ndarray.tolist, sparse.csr_array, pl.DataFrame])
def test_resampling_keeps_other_types(form):
    classifier = CoverClassifier()
    rows, kept = classifier.fit_resample(form(X), y.tolist())
    assert type(rows) is type(form(X))
    assert kept == classifier.prototype_labels_.tolist()


def test_it_resamples_in_imbalanced_learns_pipeline():
    frame = pd.DataFrame(X, columns=list("abcd"))
    pipeline = make_pipeline(CoverClassifier(), KNeighborsClassifier(1)).fit(frame, y)
    assert pipeline[-1].n_samples_fit_ == len(pipeline[0].prototypes_)
    assert pipeline.score(frame, y) == 1
