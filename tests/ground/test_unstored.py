"""A cover that does not fit in its memory is solved through the grounder."""

import numpy as np
import pytest

import logicover as lc

SPEC = lc.parse("""
param eps = 0.3
set X
data cost[X]
data wants[X]
choose S ⊆ X
choose T ⊆ {x ∈ X: x[0] < 0.5}
require near: ∀ x ∈ X: (∃ c ∈ S: dist(x, c) ≤ eps) ∨ ∃ c ∈ T: dist(x, c) ≤ 1.2 * eps
require twice: ∀ x ∈ X: count(c ∈ S: dist(x, c) ≤ 1.5 * eps) ≥ wants[x]
require inland: ∀ c ∈ S: c[1] < 0.9
minimize sum(c ∈ S: cost[c]) + 3 * |T| + 1
""")
SMALL = "4MB"


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    cost = random.integers(1, 6, 400)
    cost[:2] = 0, -1
    return {"X": random.random((400, 2)), "cost": cost, "wants": random.integers(0, 3, 400)}


@pytest.fixture(scope="module")
def stored(data):
    return SPEC.compile(data)


@pytest.fixture(scope="module")
def unstored(data):
    return SPEC.compile(data, memory=SMALL)


def test_the_grounder_answers_as_the_matrix_does(stored, unstored):
    source, random = unstored._compiled.program.source, np.random.default_rng(1)
    rows, columns = (random.permutation(size)[:90] for size in stored.A.shape)
    assert np.array_equal(source.nu, stored.nu)
    assert np.array_equal(source.restrict(rows, columns).toarray(), stored.A[rows][:, columns].toarray())
    weights, duals = (random.integers(0, 5, size) * (random.random(size) < 0.03) / 4 for size in stored.A.shape[::-1])
    assert np.array_equal(source.violated(weights, 1e-9), np.flatnonzero(stored.A @ weights < stored.nu))
    assert np.array_equal(source.price(duals), duals @ stored.A)


@pytest.mark.parametrize("method", ["auto", "greedy", "colgen"])
def test_the_optimum_lies_between_bound_and_answer(stored, unstored, method):
    options = {"keep": {"S": [7]}, "drop": {"S": [8, 9]}}
    result = unstored.solve(method, memory=SMALL, **options)
    assert result.verified and result.model == {"rows": None, "columns": None, "nonzeros": None}
    assert result.bound <= stored.solve("exact", **options).objective <= result.objective
    assert 7 in result.selected["S"] and not {8, 9} & set(result.selected["S"])


def test_colgen_reaches_the_relaxation(stored, unstored):
    assert unstored.solve("colgen", memory=SMALL).lp == pytest.approx(stored.solve("l1").lp)


def test_infeasibility_is_found_and_explained(data):
    far = {**data, "X": np.vstack([data["X"][:-1], [[3, 0.95]]])}
    result = SPEC.solve(far, memory=SMALL)
    assert result.model["rows"] is None
    assert result.status == "infeasible" and {v["where"]["x"] for v in result.violations} == {399}


def test_what_needs_the_matrix_is_refused_with_its_size(unstored):
    for needs_it in (lambda: unstored.A), unstored.to_pyomo, lambda: unstored.solve("exact"):
        with pytest.raises(lc.LimitError, match=r"about .* GB.*`(near|twice)`"):
            needs_it()
