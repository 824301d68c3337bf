"""Decisions that others imply, made defined values."""

import math

import numpy as np
import pytest
from model.specs import HEAD, choices, compiled, data_of, optimum

import logicover as lc
from logicover.model.implied import Implied
from logicover.model.reading import model_of
from logicover.solve import restating
from logicover.solve.coverage.coverage import Coverage

MET = "∃ c ∈ S: d[x, c] < 0.4"
T = "choose T ⊆ X\n"
COVERAGES = {
    "served": f"{T}∀ x ∈ T: {MET}\n|S| ≤ 2\nmaximize sum(x ∈ T: w[x])",
    "enough served": f"{T}∀ x ∈ T: {MET}\n|T| ≥ 3\nminimize |S|",
    "outliers": f"{T}∀ x ∈ X: x ∈ T ∨ {MET}\n|T| ≤ 2\nminimize sum(c ∈ S: v[c])",
}
WORDINGS = COVERAGES | {
    "twice": f"{T}∀ x ∈ T: count(c ∈ S: d[x, c] < 0.7) ≥ 2\n|S| ≤ 2\nmaximize sum(x ∈ T: v[x])",
    "kits": f"{T}∀ f ∈ F: ∃ k ∈ T: a[f, k] > 1\n∀ k ∈ T: ∀ c ∈ X where e[k, c] > 0: c ∈ S\nminimize sum(c ∈ S: w[c])",
    "both ways": f"{T}∀ x ∈ T: ({MET}) ∧ (∃ c ∈ X: d[c, x] < 0.5 ∧ c ∉ S)\nmaximize |T|",
    "a chain": f"{T}∀ x ∈ T: ∃ y ∈ X: d[x, y] < 0.4 ∧ (y ∈ S ∨ y ∈ T ∧ y ≠ x)\n|S| ≤ 2\nmaximize |T| - |S|",
    "beside a median": f"{T}∀ x ∈ T: {MET}\n|S| = 2\nmaximize |T| - sum(x ∈ X: min(c ∈ S: d[c, x]))",
    "mixed signs": f"{T}∀ x ∈ T: {MET}\n|S| ≤ 2\nmaximize sum(x ∈ T: w[x] - 2)",
    "spaced": f"{T}∀ x ∈ T: {MET}\n∀ x, y ∈ S where x ≠ y: d[x, y] > 0.3\nmaximize sum(x ∈ T: w[x])",
    "capped": f"{T}∀ x ∈ T: {MET}\n|S| ≤ 2\n|T| ≤ 3\nmaximize sum(x ∈ T: w[x])",
}


@pytest.mark.parametrize("name", WORDINGS)
def test_every_answer_keeps_its_cost_and_the_optimum_stays(name):
    found = 0
    for seed in range(6):
        model = model_of(compiled(WORDINGS[name], 5, seed).program).model
        if implied := Implied.of(model):
            reduction, found = implied.reduced(), found + 1
            for chosen in choices(reduction.model.decisions):
                cost = reduction.model.cost_of(chosen)
                assert cost == math.inf or model.cost_of(implied.completed(reduction.undo(chosen))) == pytest.approx(
                    cost
                )
            assert optimum(reduction.model) == pytest.approx(optimum(model))
    assert found or name in ("a chain", "capped")


@pytest.mark.parametrize("name", COVERAGES)
@pytest.mark.parametrize("first", ["S", "T"])
def test_a_second_set_for_what_is_served_leaves_plain_coverage(name, first):
    """Some rows have one column, which then ties with the row's own decision."""
    text = HEAD + COVERAGES[name].replace("d[x, c] < 0.4", "dist(x, c) < 0.09").replace("≤ 2", "≤ 20")
    text = text if first == "S" else text.replace(T, "").replace("choose S", T + "choose S")
    data = data_of(80, 0) | {"X": np.random.default_rng(0).random((80, 2))}
    model = model_of(lc.parse(text).compile(data)._compiled.program).model
    assert Coverage.of(Implied.of(model).reduced().model).matrix.shape[1] == 80


def test_the_columns_of_a_sparse_cover_stay_decisions():
    text = "∀ x ∈ X: ∃ c ∈ S: abs(id(x) - id(c)) ≤ 1\nsum(c ∈ S: w[c]) ≤ 40\nminimize |S|"
    assert Implied.of(model_of(compiled(text, 40).program).model) is None


@pytest.mark.parametrize("name", WORDINGS)
def test_a_search_of_the_rest_proves_the_same_optimum(name, monkeypatch):
    problem = lc.parse(HEAD + WORDINGS[name]).compile(data_of(14, 1))
    exact = problem.solve("exact")
    monkeypatch.setattr(restating, "is_small", lambda context: False)
    found = problem.solve()
    assert found.verified and (found.status, found.objective) == ("optimal", pytest.approx(exact.objective))
    assert name != "enough served" or len(found.selected["T"]) == 3
