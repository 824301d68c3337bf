import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from query.harness import JOINS, examples, forcing, formula_of, truth_in

from logicover.testing import UNDEFINED, World, evaluate, formulas, worlds

TUNINGS = st.sampled_from([None, forcing(block=1), forcing(*JOINS, block=3)])

WORLD = World(
    points={"X": [(0, 0), (100, 1), (1, None)], "Z": [(math.inf, 0)]},
    columns={"Z": {"size": [2]}},
    tables={
        "label": [0, 1, 1],
        "tag": ["a", "b", None],
        "flag": [True, False, None],
        "weight": [2, None, 0],
        "d": [[1], [2], [3]],
        "r": [[True], [False], [True]],
        "link": [[True, False, False]] * 3,
    },
    params={"eps": 1, "k": 2},
    selected={"S": {0, 1}, "T": set()},
    texts=("tag",),
)


@examples(300)
@given(formulas(), worlds(missing=True), TUNINGS)
def test_the_evaluator_agrees_with_the_interpreter(formula, world, tuning):
    assert truth_in(world, formula, tuning) is evaluate(formula, world), str(formula)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("∀ x ∈ X: |{c ∈ X where c ≠ x: true}| = 2", True),
        ("∃ x ∈ X: x ∈ {c ∈ X where c ≠ x: true}", False),
        ("1 ∈ values(x ∈ X where weight[x] ≥ 0: label[x])", True),
        ("5 ∈ values(x ∈ X where flag[x]: label[x])", False),
        ("1 ∈ values(x ∈ X where flag[x]: label[x])", UNDEFINED),
        ("5 ∈ values(x ∈ X: weight[x])", UNDEFINED),
        ("|{0 / 0, 1}| = 1", True),
        ("|values(x ∈ X: label[x] / label[x])| = 1", True),
        ("min(c ∈ T: 1) = ∞ ∧ max(c ∈ T: 1) = -∞ ∧ mean(c ∈ T: 1) ≠ mean(c ∈ T: 1)", True),
        ("sum(c ∈ S: 0.1) + 0.1 = 0.3", True),
        ("0.1 + 0.1 + 0.1 = 0.3", False),
        ("∀ z ∈ Z: ¬(dist(z, z) ≤ 1) ∧ ¬(dist(z, z) > 1)", True),
        ("∃ x ∈ X: weight[x] > 1", True),
        ("∃ x ∈ X: weight[x] > 2", UNDEFINED),
        ("∀ t ∈ 0..3: label[t - 1] ≥ 0 ∨ t = 0", True),
        ("∀ x ∈ X: x[0] ≥ 0", True),
        ("∀ x ∈ X: dist(x, x) = 0", UNDEFINED),
        ("∀ x ∈ S: x[k] = 0", UNDEFINED),
        ("∀ x ∈ S: cosine_dist(x, x) = 0", UNDEFINED),
        ("∀ x ∈ S: cosine_dist(x, x) = 0 ∨ dot(x, x) = 0", True),
        ("∀ x ∈ S: haversine(x, x) = 0", UNDEFINED),
        ("∀ x ∈ S where x[0] ≤ 90: haversine(x, x) = 0", True),
        ('∃ x ∈ X: missing(tag[x]) ∧ tag[x] = ""', True),
    ],
)
def test_worked_example(text, expected):
    formula = formula_of(text)
    assert (truth_in(WORLD, formula), evaluate(formula, WORLD)) == (expected, expected)


def test_an_empty_column_compares_with_texts():
    world = World({"X": [], "Z": []}, {"Z": {"size": []}}, dict.fromkeys(WORLD.tables, ()), WORLD.params)
    world = replace(world, axes={"d": "XZ", "r": "XZ", "link": "XX"})
    assert truth_in(world, formula_of('∀ x ∈ X: tag[x] > "a" ∧ rouge_l(tag[x], "b") > 0')) is True
