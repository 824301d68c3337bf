"""The planner picks an index from the meaning of a condition, whatever its spelling."""

import numpy as np
import pytest
from scipy.sparse import random_array

import logicover

SIZE = 30_000
RANDOM = np.random.default_rng(0)
PLANE = {"X": RANDOM.random((SIZE, 2)), "y": RANDOM.integers(2, size=SIZE), "w": RANDOM.random(SIZE) + 0.5}


def joins_of(rule, data, declarations=""):
    tables = "".join(f"data {name}[X]\n" for name in "yw" if name in data)
    spec = logicover.parse(f"param eps = 0.01\nset X\n{tables}{declarations}\nchoose S ⊆ X\n{rule}")
    return set(spec.check(data, threads=1)["rules"][0]["joins"])


def hit(condition):
    return f"∀ x ∈ X: ∃ c ∈ S: {condition}"


@pytest.mark.parametrize(
    "rule",
    [
        *map(
            hit,
            [
                "dist(x, c) ≤ eps",
                "eps > manhattan(c, x)",
                "¬(chebyshev(x, c) > eps)",
                "haversine(x, c) ≤ 1",
                "dist(x, c) ^ 2 ≤ eps ^ 2",
                "exp(-dist(x, c) / eps) ≥ 0.5",
                "dist(x, c) ≤ eps * w[x]",
                "dist(x, c) / w[c] ≤ eps",
                "dist(x, c) ≤ eps * (w[x] + w[c])",
                "sqrt((x[0] - c[0]) ^ 2 + (x[1] - c[1]) ^ 2) ≤ eps",
                "|x[0] - c[0]| ≤ eps ∧ |x[1] - c[1]| ≤ eps",
                "y[x] = y[c] ∧ 0 < dist(x, c) ≤ eps",
                "dist(x, c) ≤ eps ∨ dist([x[1], x[0]], c) ≤ eps",
                "if y[x] = y[c] then dist(x, c) ≤ eps else dist(x, c) ≤ eps / 2",
            ],
        ),
        "¬∃ x ∈ X: ∀ c ∈ S: dist(x, c) > eps",
        "∀ x ∈ X: min(c ∈ S: dist(x, c)) ≤ eps",
        "∀ x ∈ X: S ∩ {c ∈ X: dist(x, c) ≤ eps} ≠ {}",
        "∀ x ∈ X: ∃ c ∈ {z ∈ X: dist(x, z) ≤ eps}: c ∈ S",
        "∀ x ∈ X: count(c ∈ S: dist(x, c) ≤ eps) ≥ 2",
        "∀ x ∈ X: min(z ∈ X where y[z] ≠ y[x]: dist(x, z)) > eps → x ∈ S",
    ],
)
def test_a_distance_in_few_dimensions_takes_the_tree(rule):
    assert joins_of(rule, PLANE) == {"k-d tree"}


@pytest.mark.parametrize(
    "condition",
    ["dist(x, c) ≤ 2", "cosine_dist(x, c) < 0.1", "1 - cosine_dist(x, c) ≥ 0.9", "dot(x, c) ≥ 28", "hamming(x, c) ≤ 8"],
)
def test_a_distance_in_many_dimensions_takes_the_product(condition):
    bits = np.random.default_rng(0).integers(2, size=(3000, 64)).astype(np.float32)
    assert joins_of(hit(condition), {"X": bits}) == {"matrix product"}


@pytest.mark.parametrize("condition", ["x = c", "w[x] = w[c]", "¬(floor(w[c] * 5000) ≠ id(x) % 5000) ∧ y[x] ≠ y[c]"])
def test_an_equation_takes_the_sort(condition):
    assert joins_of(hit(condition), PLANE) == {"equality"}


@pytest.mark.parametrize("condition", ["0 ≤ w[x] - w[c] ≤ 0.001", "c[0] ≤ x[1] ∧ x[1] < c[0] + 0.001"])
def test_a_band_takes_the_window(condition):
    assert joins_of(hit(condition), PLANE) == {"sorted window"}


@pytest.mark.parametrize(
    ("default", "condition"),
    [("", "d[x, c]"), ("", "d[c, x] ∨ d[x, c]"), ("default ∞", "d[x, c] ≤ w[x]"), ("default 0", "2 * d[c, x] > 1")],
)
def test_a_sparse_table_takes_its_entries(default, condition):
    links = random_array((SIZE, SIZE), density=1e-4, random_state=np.random.default_rng(0), format="csr") > 0
    assert joins_of(hit(condition), PLANE | {"d": links}, f"data d[X, X] {default}") == {"stored entries"}


def test_anything_else_takes_blocks():
    assert joins_of(hit("(id(x) * id(c)) % 7 = 1"), {"X": PLANE["X"][:1000]}) == {"blocks"}
