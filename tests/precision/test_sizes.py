"""Answers and proofs that once depended on the size of a number. Each right value comes from trying every subset."""

import numpy as np
import pytest
from precision.drawing import Drawn

import logicover as lc


def solve(rules, data, head="set X key name\nchoose S ⊆ X\n", **options):
    return lc.parse(head + rules).solve(data, **options)


def items(**columns):
    return {"X": {"name": list("abcdefgh"[: len(next(iter(columns.values())))]), **columns}}


@pytest.mark.parametrize(
    "seed", [*range(60), 23800, 104645, 105646, 203181, 204961, 306603, 307144, 428418, 430827, 552111]
)
def test_a_drawn_spec_claims_nothing_untrue(seed):
    drawn = Drawn.of(seed)
    result = drawn.solve()
    assert result.status != "unknown"
    assert drawn.fault(result) is None


@pytest.mark.parametrize("cost", [[1e-10, 9e-10], [20_000_000_000, 20_000_000_015]])
def test_a_second_objective_spends_nothing_of_the_first(cost):
    rules = "|S| = 1\nminimize sum(c ∈ S: c.cost)\nmaximize sum(c ∈ S: c.score)"
    result = solve(rules, items(cost=cost, score=[1, 2]))
    assert (result.status, result.selected) == ("optimal", {"S": ["a"]})


def test_a_preferred_answer_that_is_better_within_the_tolerance_takes_the_bound_with_it():
    drawn = Drawn.of(552111)
    result = drawn._replace(objectives=drawn.objectives[:1]).solve(start={"S": [0, 2]}, prefer={"S": [0, 2, 3]})
    assert (result.status, result.selected) == ("optimal", {"S": [0, 2, 3]})
    assert result.bound == result.objective == 3e13


def test_a_radius_spends_nothing_of_an_earlier_objective():
    rules = "param r\n|S| = 1\n∀ x ∈ X: ∃ c ∈ S: abs(x.p - c.p) ≤ r\nminimize sum(c ∈ S: c.cost)\nminimize r"
    assert solve(rules, items(p=[0, 1, 2], cost=[2e10, 2e10 + 15, 3e10])).selected == {"S": ["a"]}


@pytest.mark.parametrize(
    ("w", "least"),
    [
        ([3e-10, 1e-10, 5e-10, 2e-10], 6e-10),
        ([2e10 + 5, 2e10 + 3, 2e10 + 1, 2e10 + 4], 6e10 + 8),
        ([0.1, 0.2, -0.3, 4], 0.1 + 0.2 - 0.3),
    ],
)
def test_a_searched_limit_on_a_sum(w, least):
    result = solve("param r\n|S| = 3\nsum(c ∈ S: c.w) ≤ r\nminimize r", items(w=w))
    assert (result.status, result.objective) == ("optimal", least)


@pytest.mark.parametrize(
    ("rules", "w", "size"),
    [
        ("sum(c ∈ S: c.w) ≤ 5000000000\nmaximize |S|", [2500000002, 2500000002], 1),
        ("sum(c ∈ S: c.w) ≤ 5000000000\nmaximize |S|", [2500000001.5, 2500000002.5], 2),
        ("sum(c ∈ S: c.w) > 5000000000", [5000000001], 1),
        ("sum(c ∈ S: c.w) ≥ 5e-10", [2e-10, 4e-10, 1e-10], 2),
        ("sum(c ∈ S: c.w) ≥ 5e-10\nminimize sum(c ∈ S: c.w)", [2e-10, 4e-10, 1], 2),
        ("0.1 * sum(c ∈ S: c.w) ≤ 3\nmaximize |S|", [10, 10, 10], 3),
        ("sum(c ∈ S: c.w) = 0\nmaximize |S|", [0.1, 0.2, -0.3], 3),
    ],
)
def test_whole_sums_are_exact_and_others_are_relative(rules, w, size):
    result = solve(rules, items(w=w))
    assert (result.status, len(result.selected["S"])) == ("optimal", size)


@pytest.mark.parametrize("penalty", ["1e9", "1e18"])
def test_a_penalty_that_is_not_paid(penalty):
    rules = f'|S| = 2\nminimize sum(c ∈ S: c.w) + {penalty} * count(c ∈ X: c.name = "a" ∧ c ∉ S)'
    result = solve(rules, items(w=[2.4, 4.3, 3.6, 3.7]))
    assert (result.status, result.objective) == ("optimal", 6)


def test_a_large_model_with_unpaid_penalties_is_the_cover_that_they_stand_for():
    data, near = np.random.default_rng(0).random((150, 2)), "∃ c ∈ S: dist(x, c) ≤ 0.25"
    head = "set X\nchoose S ⊆ X\n"
    result = solve(f"minimize |S| + 1e18 * count(x ∈ X: ¬{near})", data, head)
    assert (result.status, result.objective) == ("optimal", solve(f"∀ x ∈ X: {near}", data, head).objective)


def test_costs_that_cancel_beyond_the_precision_of_floats_prove_nothing():
    result = solve("|S| ≥ 2\nminimize sum(c ∈ S: c.w) + 1e18 * (2 - count(c ∈ S: c.w < 3))", items(w=[1.1, 2.3, 4]))
    assert result.status == "feasible"
    assert result.bound <= 3.4
    assert "cancel" in result.warnings[0]


def test_near_ties_that_the_solver_would_merge():
    w = [10**13 + extra for extra in (3, 0, 17, 15, 1)]
    result = solve("sum(c ∈ S: c.w) < 40000000000021\n|S| ≤ 2\nmaximize sum(c ∈ S: c.w)", items(w=w))
    assert (result.status, result.selected) == ("optimal", {"S": ["c", "d"]})


def test_a_worst_trip_with_no_road():
    far = 1e10
    d = [[8, 6, 4, far, far], [2, 9, 0, far, far], [8, 2, 7, 3, 4], [far, 6, far, far, 2]]
    rules = "|S| ≤ 2\nminimize max(x ∈ X: min(c ∈ S: d[x, c]))"
    result = solve(rules, {"d": d}, "set X, C\ndata d[X, C]\nchoose S ⊆ C\n")
    assert (result.status, result.objective, result.bound) == ("optimal", 4, 4)


@pytest.mark.parametrize("scale", [1e90, 1e200, 1e-170])
def test_vectors_of_any_length(scale):
    points, head = np.array([[1, 0], [2, 0], [0, 9]]) * scale, "set X\nchoose S ⊆ X\n"
    assert solve("∀ x ∈ X: ∃ c ∈ S: cosine_dist(x, c) ≤ 0.01", points, head).objective == 2
    assert solve(f"∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ {1.5 * scale}", points, head).objective == 2


def test_a_home_that_no_site_reaches_is_named():
    head = "set Homes, Sites\ndata t[Homes, Sites] default inf\nchoose S ⊆ Sites\n"
    times = {"home": ["h1", "h2", "h3"], "site": ["a", "b", "a"], "minutes": [5, 8, None]}
    result = solve("minimize 2 * sum(h ∈ Homes: min(s ∈ S: t[h, s]))", {"t": times}, head)
    (warning,) = result.warnings
    assert result.objective == np.inf
    assert "h3" in warning
    assert "h2" not in warning


def test_members_that_cost_nothing_are_not_padded_in():
    result = solve("sum(u ∈ S: u.area) ≥ 6\nminimize sum(u ∈ S: u.cost)", items(area=[3, 3, 3, 9], cost=[0, 0, 0, 5]))
    assert (result.objective, len(result.selected["S"])) == (0, 2)


def test_absurd_counts_of_alternatives():
    assert len(solve("|S| ≥ 1", items(w=[1, 2]), alternatives=2, differ=10**20).to_dict()["alternatives"]) == 1
    assert len(solve("|S| ≥ 1", items(w=[1, 2]), alternatives=10**20, time_limit=20).to_dict()["alternatives"]) == 3
