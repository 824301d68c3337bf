"""A program has exactly the answers and the costs of its spec."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
from ground.enumeration import assert_solved_exactly, least_cost
from hypothesis import given
from query.harness import analysed, compiled, examples

from logicover.errors import DataError
from logicover.testing import DECLARATIONS, World, formulas, worlds
from logicover.testing.random_worlds import random_world

WORLDS = [
    random_world(random.Random(seed).choice, sizes, missing=False)
    for seed, sizes in enumerate([[0], [1], [2], [2], [2, 3], [3]])
]
SETTING = DECLARATIONS[: DECLARATIONS.index("choose")]


@examples(100)
@given(formulas("factoring"), worlds(max_size=3))
def test_a_factoring_formula(formula, world):
    text = f"{DECLARATIONS}{formula}\nminimize mass(S) + sum(z ∈ T: z.size - 1)"
    assert analysed(text).form.factors
    assert_solved_exactly(text, world)


@pytest.mark.parametrize(
    "objective",
    [
        "|S| + |T| / 4 - 3",
        "-(mass(S) - 2 * |T|) * 0.5",
        "|S ∩ Flagged| + |T ∖ {z ∈ Z: z.size > 1}|",
        "count(c ∈ S, x ∈ X: near(x, c))",
        "sum(x ∈ X, z ∈ T where r[x, z]: d[x, z])",
        "sum(x ∈ X: if x ∈ S then weight[x] else 1)",
        "sum(x ∈ X: if flag[x] then |T| else weight[x] * (x ∈ S))",
        "sum(z ∈ Z: z.size * count(c ∈ S: r[c, z])) + |X|",
        "sum(x ∈ X: x ∈ S ∧ flag[x])",
    ],
)
def test_costs(objective):
    for world in WORLDS:
        assert_solved_exactly(f"{DECLARATIONS}∀ x ∈ Flagged: served(x)\nminimize {objective}", world)


@pytest.mark.parametrize(
    "spec",
    [
        "choose S ⊆ Flagged\n∀ x ∈ X: x ∈ S ∨ ∃ c ∈ S: link[x, c]",
        "choose S ⊆ Flagged\n∀ x ∈ X: label[x] = 0 → x ∉ S\n|S| ≥ 1",
        "choose S ⊆ {x ∈ X where weight[x] > 0: label[x] < 2}\n∀ x ∈ X: count(c ∈ X: c ∈ S ∧ near(x, c)) ≥ flag[x]",
        "choose S ⊆ -1..3\n∀ x ∈ X: ∃ t ∈ S: |t - x[0]| ≤ 1\nminimize sum(t ∈ S: t + 2)",
        "choose S ⊆ 0..3\n∀ t ∈ 0..3: t ∈ S ∨ t - 1 ∈ S ∨ t / 2 ∈ S\n∀ x ∈ X: weight[x] + 1 ∉ S",
        "choose S ⊆ 0..3\n∀ t ∈ 0..1: count(u ∈ t..t + 2: u ∈ S) ≥ 2",
        "choose S ⊆ values(x ∈ X: label[x])\n∀ x ∈ X: label[x] ∈ S ∨ weight[x] ∈ S",
        'choose S ⊆ values(x ∈ X: tag[x])\n∀ x ∈ Flagged: tag[x] ∈ S\n"a" ∉ S',
        'choose S ⊆ {"a", "b", "c"}\n∀ x ∈ X: ∃ t ∈ S: rouge_l(t, tag[x]) > 0.5',
        "choose S ⊆ {}\n∀ x ∈ Flagged: ∃ c ∈ S: true",
        "choose S ⊆ X\nchoose U ⊆ X\n∀ x ∈ X: ∃ c ∈ S ∪ U: near(x, c)\nS ⊆ Flagged\nminimize |S| + 2 * |U|",
        "choose S ⊆ X\nchoose U ⊆ Flagged\n∀ x ∈ Flagged: ∃ c ∈ S ∩ U: near(x, c)",
        "choose S ⊆ X\nchoose U ⊆ X\n∀ x ∈ X: ∃ c ∈ (if flag[x] then S else U): link[x, c]",
        "choose S ⊆ X\n∀ x ∈ X: label[x] ∈ values(c ∈ S: label[c])",
        "choose S ⊆ X\nvalues(x ∈ X: label[x]) ⊆ values(c ∈ S where weight[c] > 0: label[c])",
        "choose S ⊆ X\n∀ x ∈ X: ∃ c ∈ {a ∈ S where a ≠ x: near(x, a)}: true",
        "choose A[t ∈ 0..1] ⊆ X\n∀ x ∈ X: ∃ t ∈ 0..1: x ∈ A[t]\n∀ t ∈ 0..1: ∀ x ∈ A[t]: label[x] ≠ t",
        "choose A[t ∈ 0..1] ⊆ X\n∀ x ∈ X: count(t ∈ 0..1: x ∈ A[t]) ≥ 1 + flag[x]\nminimize |A[0]| + 3 * |A[1]|",
        "choose A[t ∈ 0..1] ⊆ X\ncount(t ∈ 0..1, x ∈ A[t]: weight[x] > t) ≥ 2",
        "choose A[t ∈ 0..1] ⊆ X\n∃ t ∈ 0..1: Flagged ⊆ A[t]",
        "choose A[t ∈ 0..2] ⊆ t..t + 1\n∀ t ∈ 0..2: t > 0 → t ∈ A[t - 1] ∨ ∃ u ∈ A[t]: u ≤ k",
        "choose A[z ∈ Z] ⊆ {x ∈ X: r[x, z]}\n∀ z ∈ Z: |A[z]| ≥ z.size - 1\nminimize sum(z ∈ Z, x ∈ A[z]: d[x, z])",
        "choose A[z ∈ Z] ⊆ {x ∈ X where r[x, z]: weight[x] > 0}\n∀ x ∈ Flagged: ∃ z ∈ Z: x ∈ A[z]",
        "choose A[t ∈ values(x ∈ X: tag[x])] ⊆ {x ∈ X: tag[x] = t}\n∀ x ∈ X: ∃ c ∈ A[tag[x]]: near(x, c)",
    ],
)
def test_candidate_sets_and_families(spec):
    for world in WORLDS:
        assert_solved_exactly(SETTING + spec, world)


def test_externs():
    text = f"{SETTING}extern gap(a, b)\nextern price(w)\nchoose S ⊆ X\n"
    text += "∀ x ∈ X: ∃ c ∈ S: gap(x, c) ≤ 1\nminimize sum(c ∈ S: price(weight[c]))"
    externs = {"gap": lambda a, b: np.abs(np.subtract(a, b)).sum(axis=-1), "price": lambda w: w * w + 1}
    for world in WORLDS:
        assert_solved_exactly(text, replace(world, externs=externs), externs)


@pytest.mark.parametrize(
    ("test", "least"),
    [
        ("|S| ≥ 0.1 * 3 * 10", 3),
        ("|S| > 0.1 * 3 * 10", 4),
        ("|S| > 0.3 / 0.1", 4),
        ("|S| ≥ 2.001", 3),
        ("|S| ≥ 1e-10", 1),
        ("|S| > 1 - 1e-10", 2),
        ("|S| > -1e-10", 0),
        ("|S| ≥ -∞", 0),
        ("|S| > -∞", 0),
        ("|S| ≥ 5", math.inf),
        ("|S| ≥ ∞", math.inf),
        ("|S| ≥ 0 / 0", math.inf),
        ("¬(|S| < 0 / 0)", 0),
        ("¬(|S| ≤ 2)", 3),
    ],
)
def test_a_demand_is_rounded_within_the_tolerance(test, least):
    assert least_cost(f"set X\nchoose S ⊆ X\n{test}", World({"X": [(0, 0)] * 4})) == least


def test_a_column_in_two_hits_counts_once_and_a_true_constant_drops_the_row():
    text = "set X\nchoose S ⊆ X\n∀ x ∈ X: x[0] > 5 ∨ x ∈ S ∨ ∃ c ∈ S: dist(x, c) ≤ 1"
    assert compiled(text, {"X": np.array([0, 1, 3, 9])}).program.A.toarray().tolist() == [
        [1, 1, 0, 0],
        [1, 1, 0, 0],
        [0, 0, 1, 0],
    ]


@pytest.mark.parametrize(
    "statement",
    [
        "∀ x ∈ X: w[x] > 0 → x ∈ S",
        "∃ c ∈ S: w[c] > 0",
        "∀ c ∈ S: w[c] > 0",
        "∀ x ∈ X: |S| ≥ w[x]",
        "minimize sum(c ∈ S: w[c])",
    ],
)
def test_what_stays_undefined_is_an_error(statement):
    with pytest.raises(DataError, match="missing"):
        compiled(f"set X\ndata w[X]\nchoose S ⊆ X\n{statement}", {"w": np.array([1, np.nan])})


@pytest.mark.parametrize(
    "rule",
    [
        "∀ x ∈ X: ¬missing(w[x]) → (w[x] > 0 → x ∈ S)",
        "∀ x ∈ X: x ∈ S ∨ w[x] ≤ 0 ∨ missing(w[x])",
        "∃ c ∈ S: w[c] > 0 ∧ ¬missing(w[c])",
        "∀ x ∈ X where ¬missing(w[x]): |S| ≥ w[x]",
        "∀ x ∈ X: if missing(w[x]) then true else ∃ c ∈ S: c[0] ≥ w[x]",
        "∀ x ∈ X: ∃ c ∈ S: missing(w[x]) ∨ c[0] ≥ w[x]",
        "∀ x ∈ X: missing(w[x]) ∨ (w[x] > 0 ∧ x ∈ S ∧ ∃ c ∈ S: c[0] ≥ w[x])",
        "∀ t ∈ 0..1: t > 0 → ∃ c ∈ S: c[0] = w[t - 1]",
        "∃ x ∈ X: ¬missing(w[x]) ∧ ∀ c ∈ X where c[0] = w[x]: c ∈ S",
        "∀ x ∈ X: (¬missing(w[x]) ∧ ∃ c ∈ S: c[0] ≥ w[x]) ∨ (missing(w[x]) ∧ ∃ c ∈ S: true)",
    ],
)
def test_a_guard_survives_normalising(rule):
    world = World({"X": [(1,), (0,)]}, tables={"w": [1, None]})
    assert least_cost(f"set X\ndata w[X]\nchoose S ⊆ X\n{rule}", world) == 1


@pytest.mark.parametrize("cost", ["1 / c[0]", "c[0] / c[0]"])
def test_a_cost_must_be_finite(cost):
    with pytest.raises(DataError, match="the cost of 1 in `S`"):
        compiled(f"set X\nchoose S ⊆ X\nminimize sum(c ∈ S: {cost})", {"X": np.array([1, 0])})
