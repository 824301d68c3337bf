"""What scikit-learn's users expect of all three estimators."""

import inspect
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from logicover import estimators
from logicover.estimators import CoverClassifier, CoverQuantizer, ExemplarMixture, Medoids

KINDS = [CoverQuantizer, CoverClassifier, ExemplarMixture, Medoids]
each_kind = pytest.mark.parametrize("kind", KINDS)
X, y = make_blobs(150, centers=[[0, 0], [6, 0], [0, 6]], random_state=0)


@parametrize_with_checks([kind() for kind in KINDS])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@each_kind
def test_column_names(kind):
    check_dataframe_column_names_consistency(kind.__name__, Medoids(method="greedy") if kind is Medoids else kind())


@pytest.mark.parametrize(
    ("steps", "grid"),
    [
        ([CoverQuantizer()], {"coverquantizer__radius": [None, 1]}),
        ([CoverQuantizer(), LogisticRegression()], {"coverquantizer__radius": [None, 1]}),
        ([CoverClassifier()], {"coverclassifier__margin": [0, 0.1]}),
        ([ExemplarMixture()], {"exemplarmixture__bandwidth": [None, 1]}),
    ],
)
def test_a_parallel_grid_search_equals_a_serial_one(steps, grid):
    pipeline = make_pipeline(StandardScaler(), *steps)
    serial, parallel = (
        GridSearchCV(pipeline, grid, cv=2, n_jobs=jobs, error_score="raise").fit(X, y).cv_results_["mean_test_score"]
        for jobs in (1, 2)
    )
    assert parallel == pytest.approx(serial)


@each_kind
def test_a_pickle_leaves_the_training_data_behind(kind):
    many, labels = np.tile(X, (40, 1)), np.tile(y, 40)
    fitted = kind().fit(many, labels)
    saved = pickle.dumps(fitted)
    assert len(saved) - getattr(fitted, "labels_", np.empty(0)).nbytes < many.nbytes / 10
    assert np.array_equal(pickle.loads(saved).predict(X), fitted.predict(X))
    assert pickle.loads(saved).result_.verified


@each_kind
def test_a_fit_repeats(kind):
    first, second = (kind(random_state=7).fit(X, y).result_ for _ in range(2))
    assert (first.selected, first.mixture) == (second.selected, second.mixture)


@each_kind
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e8)])
def test_the_defaults_follow_the_datas_scale_and_origin(kind, scale, shift):
    moved = X * scale + shift
    assert np.array_equal(kind().fit(moved, y).predict(moved), kind().fit(X, y).predict(X))


@each_kind
@pytest.mark.parametrize("copies", [1, 5])
def test_a_lone_point(kind, copies):
    assert kind().fit([[1, 2]] * copies, [0] * copies).predict([[3, 4]]).tolist() == [0]


@pytest.mark.parametrize(
    ("estimator", "word"),
    [
        (CoverQuantizer(-1), "radius"),
        (CoverQuantizer(np.nan), "radius"),
        (CoverQuantizer("wide"), "radius"),
        (CoverQuantizer(metric="taxi"), "metric"),
        (CoverQuantizer(method="fast"), "method"),
        (CoverClassifier(-1), "radius"),
        (CoverClassifier(margin=1), "margin"),
        (CoverClassifier(time_limit=-1), "time"),
        (Medoids(0), "k"),
        (Medoids(metric="taxi"), "precomputed"),
        (Medoids(metric="precomputed"), "precomputed"),
        (ExemplarMixture(0), "bandwidth"),
        (ExemplarMixture(np.inf), "bandwidth"),
    ],
)
def test_a_bad_parameter_is_named(estimator, word):
    with pytest.raises((ValueError, TypeError), match=word):
        estimator.fit(X, y)


def test_a_time_limit_that_leaves_no_answer():
    with pytest.raises(TimeoutError, match="time_limit"):
        ExemplarMixture(time_limit=1e-9).fit(X, y)


def test_without_scikit_learn_the_core_works_and_the_import_says_what_to_install():
    code = "import sys; sys.modules['sklearn'] = None\n"
    code += "import logicover as lc; lc.parse('choose S ⊆ 1..2').solve(); lc.estimators"
    last = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr.splitlines()[-1]
    assert last.startswith("ImportError") and 'pip install "logicover[estimators]"' in last


@pytest.mark.parametrize("name", estimators.__all__)
def test_the_manual_lists_every_public_name(name):
    page = (Path(__file__).parents[2] / "docs/estimators.md").read_text("utf-8")
    section = page.partition(f"## `{name}`")[2].partition("\n## ")[0] + page.partition("## What they share")[2]
    kind = getattr(estimators, name)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in inspect.signature(kind).parameters.values()]
    assert f"`{name}{inspect.Signature(bare)}`" in section
    fitted = [attribute for attribute in vars(kind().fit(X, y)) if attribute.endswith("_")]
    own = [member for member in vars(kind) if not member.startswith(("_", "set_"))]
    assert [each for each in fitted + own if not re.search(rf"`{each}[`(]", section)] == []
