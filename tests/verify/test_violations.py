import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from query.harness import examples

import logicover
from logicover.errors import DataError, SpecError
from logicover.testing import DECLARATIONS, UNDEFINED, Element, evaluate, formulas, worlds
from logicover.testing.random_worlds import random_world

HOMES, SITES = np.array([0.0, 4, 10, 21.5]), np.array([0.5, 7, 20])
DATA = {"X": HOMES, "Z": SITES, "d": np.abs(HOMES[:, None] - SITES), "open": np.array([1, 1, 0])}
SETTING = "param eps = 2\nset X, Z\ndata d[X, Z]\ndata open[Z]\nchoose S ⊆ Z\n"


def violations_of(rules, **options):
    result = logicover.parse(SETTING + rules).solve(DATA, **options)
    assert result.status == "infeasible"
    return result.violations


def summary(violations, *keys):
    return [(*violation["where"].values(), *(violation.get(key) for key in keys)) for violation in violations]


@pytest.mark.parametrize(
    "rule",
    [
        "∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps",
        "∀ x ∈ X: ∃ c ∈ S: eps > dist(c, x)",
        "∀ x ∈ X: ∃ c ∈ S: d[x, c] ≤ eps",
        "∀ x ∈ X: ∃ c ∈ S: |x[0] - c[0]| ≤ eps",
        "∀ x ∈ X: ∃ c ∈ S where dist(x, c) ≤ eps: true",
        "∀ x ∈ X: ∃ c ∈ Z: c ∈ S ∧ dist(x, c) ≤ eps",
        "∀ x ∈ X: ∃ c ∈ S: 0 < dist(x, c) ≤ eps",
        "¬∃ x ∈ X: ∀ c ∈ S: dist(x, c) > eps",
        "∀ x ∈ X: min(c ∈ S: dist(x, c)) ≤ eps",
        "∀ x ∈ X: eps ≥ min(c ∈ S: d[x, c])",
        "max(x ∈ X: min(c ∈ S: dist(x, c))) ≤ eps",
        "∀ x ∈ X: count(c ∈ S: dist(x, c) ≤ eps) ≥ 1",
        "∀ x ∈ X: count(c ∈ S: dist(x, c) ≤ eps) > 0",
        "∀ x ∈ X: S ∩ {c ∈ Z: dist(x, c) ≤ eps} ≠ {}",
        "∀ x ∈ X: {c ∈ S: dist(x, c) ≤ eps} ≠ {}",
        "count(x ∈ X: ¬∃ c ∈ S: dist(x, c) ≤ eps) = 0",
        "X ⊆ {x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps}",
        "{x ∈ X: ∀ c ∈ S: dist(x, c) > eps} = {}",
        "∀ x ∈ X: x[0] > 1 → ∃ c ∈ S: dist(x, c) ≤ eps",
        "∀ x ∈ X: if x[0] > 1 then (∃ c ∈ S: dist(x, c) ≤ eps) else true",
        "∀ x ∈ X: x[0] ≥ 0 ↔ ∃ c ∈ S: dist(x, c) ≤ eps",
        "∀ x ∈ X: (∃ c ∈ S: dist(x, c) ≤ eps) ∧ (∃ c ∈ S: dist(x, c) ≤ eps + 0.5)",
        "∀ x ∈ X: (∃ c ∈ S: open[c] ∧ dist(x, c) ≤ eps) ∨ (∃ c ∈ S: ¬open[c] ∧ dist(x, c) ≤ eps)",
        "∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps ∨ x[0] < 0",
        "∀ x ∈ X: ∃ c ∈ S: x[0] ≥ 0 ∧ dist(x, c) ≤ eps",
        "{x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps} = X",
    ],
)
def test_each_row_out_of_reach_is_named_once(rule):
    found = violations_of(f"require covered: {rule}")
    assert summary(found, "nearest", "needs") == [(1, 1, 3), (2, 1, 3)]
    assert {(violation["rule"], *violation["where"]) for violation in found} == {("covered", "x")}


def test_the_nearest_meets_the_other_conditions():
    found = violations_of("∀ x ∈ X: ∃ c ∈ S: open[c] ∧ c[0] > x[0] ∧ dist(x, c) ≤ eps")
    assert summary(found, "nearest", "needs") == [(1, 1, 3), (2, None, None), (3, None, None)]


def test_a_ban_or_a_drop_is_blamed():
    covered = "∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 3\n"
    banned, dropped = violations_of(covered + "require shut: ∀ c ∈ S: open[c]"), violations_of(covered, drop=[2])
    assert summary(banned, "nearest", "needs") == summary(dropped, "nearest", "needs") == [(3, 1, 14.5)]
    assert "`shut`" in banned[0]["reason"]
    assert "`drop`" in dropped[0]["reason"]


@pytest.mark.parametrize(
    "demand",
    [
        "count(c ∈ S: d[x, c] ≤ 7) ≥ 2",
        "count(c ∈ S: d[x, c] ≤ 7) > 1",
        "2 ≤ |S ∩ {c ∈ Z: d[x, c] ≤ 7}|",
        "¬(count(c ∈ Z: c ∈ S ∧ d[x, c] ≤ 7) < 2)",
    ],
)
def test_a_demand_says_what_is_reachable(demand):
    assert summary(violations_of(f"∀ x ∈ X: {demand}"), "reachable") == [(2, 1), (3, 1)]


def test_verify_lists_what_fails_in_a_general_spec():
    spec = logicover.parse(
        SETTING + "require budget: |S| ≤ 1\n"
        "require apart: ∀ a, b ∈ S where id(a) < id(b): dist(a, b) > 7\n"
        "require covered: ∀ x ∈ X: ∃ c ∈ S: d[x, c] ≤ 3\n"
        "require opened: ∀ c ∈ S: open[c]\n"
        "maximize sum(c ∈ S: c[0])"
    )
    verdict = spec.verify(DATA, {"S": [0, 1]})
    assert (verdict.verified, verdict.objective) == (False, 7.5)
    assert [(v["rule"], v["where"], v.get("value"), v.get("needs")) for v in verdict.violations] == [
        ("budget", {}, 2, None),
        ("apart", {"a": 0, "b": 1}, None, None),
        ("covered", {"x": 3}, None, 14.5),
    ]


@examples(80)
@given(formulas() | formulas("factoring"), worlds(missing=True) | worlds())
def test_a_verdict_agrees_with_the_interpreter(formula, world):
    try:
        spec = logicover.parse(f"{DECLARATIONS}{formula}")
    except SpecError as error:
        assert "not linear" in error.message
        return
    expected, answer = evaluate(formula, world), {name: sorted(ids) for name, ids in world.selected.items()}
    if expected is UNDEFINED:
        with pytest.raises(DataError):
            spec.verify(world.data(), answer, world.params)
    else:
        verdict = spec.verify(world.data(), answer, world.params)
        assert (verdict.verified, not verdict.violations) == (expected, expected)


@pytest.mark.parametrize(
    "body", ["served(x)", "flag[x] → x ∈ S ∨ ∃ z ∈ T: r[x, z]", "x ∈ S ↔ flag[x]", "|T| > label[x]"]
)
def test_the_violations_are_the_bindings_that_fail(body):
    spec = logicover.parse(f"{DECLARATIONS}∀ x ∈ X: {body}")
    formula = logicover.parse_formula(f"∀ x ∈ X: {body}", spec).body
    for seed in range(10):
        world = replace(random_world(random.Random(seed).choice, [5], missing=False), params={"eps": 1, "k": 1})
        verdict = spec.verify(world.data(), {name: sorted(ids) for name, ids in world.selected.items()})
        failing = [x for x in range(5) if not evaluate(formula, world, {"x": Element("X", x)})]
        assert sorted(violation["where"]["x"] for violation in verdict.violations) == failing
