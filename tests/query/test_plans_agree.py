"""Every plan gives the matrix, or the error, of the blocked fallback."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from query.harness import FALLBACK, JOINS, examples, forcing
from query.plans import SHAPES, clouds, grounding, spec_of
from scipy.sparse import csr_array

from logicover.geometry.metrics import METRICS
from logicover.geometry.points import Points
from logicover.testing import DECLARATIONS, conditions, worlds

TREE, PRODUCT, EQUALITY, STORED, WINDOW, *_ = JOINS
CLOUDS = clouds()


def assert_agrees(text, data, joins, params=None):
    expected, _ = grounding(text, data, FALLBACK, params)
    for join in joins:
        found, used = grounding(text, data, forcing(join, block=3000), params)
        assert found == expected, join
        assert join in used
    return expected


@examples(80)
@given(conditions(), worlds(missing=True, max_size=6), st.sampled_from(SHAPES), st.sampled_from([1, 5, 1000]))
def test_any_condition(condition, world, shape, block):
    text = DECLARATIONS + shape.format(f"({condition})")
    expected, _ = grounding(text, world.data(), FALLBACK, world.params)
    for joins in *([join] for join in JOINS), JOINS:
        found, _ = grounding(text, world.data(), forcing(*joins, block=block), world.params)
        # Of several missing values, plans may meet different ones first.
        assert isinstance(found, str) if isinstance(expected, str) else found == expected, joins


def tie(metric, points, quantile):
    """A value that the metric takes, so that some pairs lie exactly on the boundary."""

    held, (i, j) = Points(points), np.random.default_rng(0).integers(points.shape[0], size=(2, 500))
    with np.errstate(all="ignore"):
        values = METRICS[metric].between(held, i, held, j)
    return float(np.quantile(values[np.isfinite(values)], quantile, method="lower"))


INDEXES = {
    "dist": (TREE, PRODUCT),
    "manhattan": (TREE,),
    "chebyshev": (TREE,),
    "cosine_dist": (TREE, PRODUCT),
    "dot": (PRODUCT,),
}


# The products of the tiny points' squared norms underflow, so no index takes their directions.
@pytest.mark.parametrize(("cloud", "metric"), [p for p in product(CLOUDS, INDEXES) if p != ("tiny", "cosine_dist")])
def test_ties_at_the_boundary(cloud, metric):
    points = CLOUDS[cloud]
    joins = [join for join in INDEXES[metric] if join != TREE or isinstance(points, np.ndarray)]
    near, quantile = ("≥>", 0.9) if metric == "dot" else ("≤<", 0.1)
    directed = "dot(x, x) > 0 ∧ dot(c, c) > 0 ∧ " if metric == "cosine_dist" else ""
    for op in near:
        text, eps = spec_of(f"{directed}{metric}(x, c) {op} eps"), tie(metric, points, quantile)
        assert not isinstance(assert_agrees(text, {"X": points}, joins, {"eps": eps}), str)


@pytest.mark.parametrize("cloud", ["grid", "bits", "sparse bits"])
@pytest.mark.parametrize("op", "≤<")
def test_hamming(cloud, op):
    eps = tie("hamming", CLOUDS[cloud], 0.1)
    assert_agrees(spec_of(f"hamming(x, c) {op} eps"), {"X": CLOUDS[cloud]}, [PRODUCT], {"eps": eps})


@pytest.mark.parametrize("eps", [0, 1e-9, 1111.9508023353, 10007.557221, 20015.114442, 30000])
def test_haversine_across_the_poles_and_the_date_line(eps):
    random = np.random.default_rng(0)
    places = np.column_stack([random.integers(-9, 10, 300), random.integers(-20, 21, 300)]) * 10.0
    assert_agrees(spec_of("haversine(x, c) ≤ eps"), {"X": places}, [TREE, PRODUCT], {"eps": eps})


def labelled(size=300, seed=0):
    random = np.random.default_rng(seed)
    return {
        "X": random.integers(12, size=(size, 2)).astype(float),
        "y": random.integers(3, size=size),
        "w": random.choice([0, 0, 1, 1, 1, 2, 2, 5, 40, -1, np.inf], size),
    }


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("condition", "joins"),
    [
        ("dist(x, c) ≤ w[x]", [TREE, PRODUCT]),
        ("dist(x, c) < min(w[c], 5)", [TREE, PRODUCT]),
        ("y[x] = y[c] ∧ ¬(dist(x, c) > w[x] / w[x])", [TREE, PRODUCT, EQUALITY]),
        ("y[x] ≠ y[c] ∧ dist(x, c) ≤ sqrt(w[x])", [TREE, PRODUCT]),
        ("w[x] / w[x] ≠ w[c] / w[c] ∧ x ≠ c ∧ dist(x, c) ^ 2 ≤ 5", [TREE, PRODUCT]),
        ("y[x] / y[x] = y[c] / y[c] ∧ w[x] = w[c] ∧ dist(x, c) ≤ 2", [TREE, PRODUCT, EQUALITY]),
        ("|x[0] - c[0]| ≤ 1 ∧ |x[1] - c[1]| < 3", [TREE, WINDOW]),
        ("c[0] ≤ x[1] ≤ c[0] + w[c]", [WINDOW]),
        ("0 < w[x] - w[c] ≤ 3 ∨ dist(x, c) = 0", [TREE, WINDOW]),
    ],
)
def test_radii_groups_and_windows_in_every_place(condition, joins, shape):
    text = spec_of(condition, "data y[X]\ndata w[X]", shape)
    assert not isinstance(assert_agrees(text, labelled(150), joins), str)


@pytest.mark.parametrize("eps", ["0 / 0", "-1", "∞", "-∞", "0"])
def test_radii_that_no_ball_has(eps):
    for condition in f"dist(x, c) ≤ {eps}", f"¬(dist(x, c) > {eps})", f"2 * dist(x, c) < {eps}":
        text, data = spec_of(condition), {"X": CLOUDS["extreme"]}
        expected, _ = grounding(text, data, FALLBACK)
        for join in TREE, PRODUCT:
            assert grounding(text, data, forcing(join))[0] == expected


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("guard", ["", "¬missing(x[0]) ∧ ¬missing(c[0]) ∧ "])
def test_a_missing_coordinate_is_an_error_unless_guarded(guard, shape):
    data = labelled(150)
    data["X"][[70, 71, 140], 0] = np.nan
    text = spec_of(f"{guard}dist(x, c) ≤ 0.5", shape=shape)
    expected, _ = grounding(text, data, FALLBACK)
    for join in TREE, PRODUCT:
        assert grounding(text, data, forcing(join, block=500))[0] == expected
    if shape == SHAPES[0]:
        assert isinstance(expected, str) == (not guard)


def test_a_zero_vector_is_an_error_under_every_plan():
    points = CLOUDS["300 dimensions"].copy()
    points[77] = 0
    assert "zero vector" in assert_agrees(spec_of("cosine_dist(x, c) ≤ 0.1"), {"X": points}, [PRODUCT])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("default", "condition"),
    [
        ("default ∞", "d[x, c] ≤ 2"),
        ("default ∞", "d[c, x] < w[x]"),
        ("default 0", "d[x, c] ≠ 0"),
        ("default 0", "d[x, c] > w[x]"),
        ("default 3", "d[x, c] ≤ w[x] ∧ y[x] = y[c]"),
        ("default -1", "d[x, c] + d[c, x] ≥ 0 ∧ d[x, c] ≥ 0"),
    ],
)
def test_sparse_tables(default, condition, shape):
    random, data = np.random.default_rng(1), labelled(120)
    rows, columns = np.divmod(random.choice(120 * 120, 900, replace=False), 120)
    data["d"] = csr_array((random.choice([0, 1, 2, 3, np.nan, np.inf], 900), (rows, columns)), (120, 120))
    text = spec_of(condition, f"data y[X]\ndata w[X]\ndata d[X, X] {default}", shape)
    assert not isinstance(assert_agrees(text, data, [STORED]), str)
