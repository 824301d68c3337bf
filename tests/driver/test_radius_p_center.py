"""The p-center shape: its samples against steps that ground everything, and its answers against plain NumPy."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import logicover as lc
from logicover.driver.lexicographic import Limits
from logicover.driver.radius import clusters, sampled
from logicover.driver.radius.question import Question
from logicover.driver.radius.spreading import spread_out
from logicover.runtime.run import Run


def p_center(budget):
    return lc.parse(f"param r\nset X\nchoose S ⊆ X\n{budget}\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ r\nminimize r")


def points(count, seed=0):
    return np.random.default_rng(seed).random((count, 2))


@pytest.mark.parametrize("seed", range(3))
def test_samples_of_rows_reach_the_optimum_without_grounding_the_spec(seed, monkeypatch):
    data = {"X": points(60, seed)}
    whole = p_center("sum(c ∈ S: 2) ≤ 12").solve(data)
    monkeypatch.delattr(Question, "compiled_at")
    result = p_center("|S| ≤ 6").solve(data)
    assert (whole.status, result.status, result.objective) == ("optimal", "optimal", whole.objective)


def test_a_sample_of_columns_proves_nothing(monkeypatch):
    data = {"X": points(60)}
    optimum = p_center("|S| ≤ 6").solve(data).objective
    monkeypatch.setattr(sampled, "_MOST_NONZEROS", 12)
    result = p_center("|S| ≤ 6").solve(data)
    assert result.status == "feasible"
    assert result.bound <= optimum <= result.objective


def test_a_traversal_in_batches_keeps_to_the_budget(monkeypatch):
    data = {"X": points(60)}
    optimum = p_center("|S| ≤ 20").solve(data).objective
    monkeypatch.setattr(clusters, "_ADDED_SINGLY", 2)
    assert p_center("|S| ≤ 20").solve(data).objective == optimum


def test_one_centre_among_many_points():
    X = points(1500)
    result = p_center("|S| ≤ 1").solve({"X": X})
    assert (result.status, result.selected["S"]) == ("optimal", [cdist(X, X).max(axis=0).argmin()])


def test_a_budget_for_every_distinct_point_gives_radius_zero():
    result = p_center("|S| ≤ 50").solve({"X": np.tile(points(5), (4, 1))})
    assert (result.status, result.objective, len(result.selected["S"])) == ("optimal", 0, 5)


def test_a_run_without_a_time_limit_repeats():
    first, second = (p_center("|S| ≤ 8").solve({"X": points(150)}, seed=3) for _ in range(2))
    assert (first.status, first.selected) == ("optimal", second.selected)


def test_a_separation_starts_from_a_traversal():
    X = points(40)
    spec = lc.parse("param r\nset X\nchoose S ⊆ X\n|S| ≥ 5\n∀ a, b ∈ S where a ≠ b: dist(a, b) ≥ r\nmaximize r")
    question, everyone = Question.of(spec._analysis, {"X": X}, {}, {}, Run()), np.arange(40)
    members = [7]
    while len(members) < 5:
        members.append((cdist(X, X[members]).min(axis=1) * (everyone > 3)).argmax())
    chosen, bound = spread_out(question, Limits(kept=everyone == 7, allowed=everyone > 3), Run())
    assert -bound == pytest.approx(2 * pdist(X[members]).min())
    assert np.flatnonzero(chosen).tolist() == sorted(members)


@pytest.mark.parametrize(
    "rules",
    [
        "|S| = 6\n∀ a, b ∈ S: dist(a, b) < r → a = b",
        "2 * |S| > 11\n∀ a ∈ S, b ∈ S where b ≠ a: r ≤ cosine_dist(a, b)",
        "|S| ≥ 6\nmin(a, b ∈ S where a ≠ b: manhattan(a, b)) ≥ r",
    ],
)
def test_a_separation_has_a_true_bound_before_any_step(rules):
    spec, data = lc.parse(f"param r\nset X\nchoose S ⊆ X\n{rules}\nmaximize r"), {"X": points(25)}
    question, nobody = Question.of(spec._analysis, data, {}, {}, Run()), np.zeros(25, bool)
    assert spec.solve(data).objective <= -spread_out(question, Limits(nobody, ~nobody), Run()).bound < np.inf


def test_a_separation_that_spares_some_pairs_gets_no_bound_from_a_traversal():
    rules = "|S| ≥ 3\n∀ a, b ∈ S where a ≠ b ∧ a[0] < 0.8: dist(a, b) ≥ r"
    spec, nobody = lc.parse(f"param r\nset X\nchoose S ⊆ X\n{rules}\nmaximize r"), np.zeros(25, bool)
    question = Question.of(spec._analysis, {"X": points(25)}, {}, {}, Run())
    assert spread_out(question, Limits(nobody, ~nobody), Run()).bound == -np.inf


def test_an_answer_has_no_member_that_it_can_spare():
    X = np.vstack([points(30) / 100, [[5, 5], [5, 6]]])
    result = p_center("|S| ≤ 2").solve({"X": np.vstack([X, [[9, 9]]])}, drop=[31, 32])
    roomy = p_center("|S| ≤ 12").solve({"X": np.vstack([X, [[9, 9]]])}, drop=[31, 32])
    assert (roomy.objective, len(roomy.selected["S"])) == (result.objective, 2)
