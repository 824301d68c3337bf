"""Terms and families that are held in part, against the stored program on data small enough for both."""

import math

import numpy as np
import pytest
from scipy.sparse import csr_array

import logicover as lc
from logicover.driver import solving
from logicover.driver.analysis import evaluating
from logicover.driver.priced import driver as priced
from logicover.driver.priced.family import PricedFamily
from logicover.driver.solve_options import SolveOptions
from logicover.driver.timing import timed_load
from logicover.query.store import Tuning
from logicover.runtime.run import Run
from logicover.solve.settings import Settings
from logicover.solve.unlisted import rounds, streaming

HEAD = """
set X, Y
data w[X]
data rent[Y]
data y[Y]
data d[X, Y]
data road[X, Y] default ∞
data sim[X, Y] default 0
choose S ⊆ Y
"""
MEDIAN = "sum(x ∈ X: w[x] * min(c ∈ S: dist(x, c)))"
NEAREST = {
    "median": f"|S| ≤ 5\nminimize {MEDIAN}",
    "asymmetric table with ties": "|S| = 4\nminimize sum(x ∈ X: min(c ∈ S: d[x, c]))",
    "opening costs": f"minimize sum(c ∈ S: rent[c]) + {MEDIAN}",
    "quotas and spacing": "∀ g ∈ 0..1: count(c ∈ S: y[c] = g) ≤ 2\n∀ a, b ∈ S where a ≠ b: dist(a, b) > 2\n"
    f"minimize {MEDIAN}",
    "a radius": f"|S| ≤ 5\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 4\nminimize {MEDIAN}",
    "a cap": "|S| ≤ 4\nminimize sum(x ∈ X: min(w[x] - 1.5, min(c ∈ S: manhattan(x, c))))",
    "unreachable rows": "|S| ≤ 4\nminimize sum(x ∈ X: min(c ∈ S: road[x, c]))",
    "a condition on pairs": "|S| ≤ 5\nminimize mean(x ∈ X: min(c ∈ S where d[x, c] < 3: dist(x, c)^2))",
    "a sparse graph": "|S| ≤ 4\nmaximize sum(x ∈ X: max(c ∈ S: sim[x, c]))",
    "a signed product": "|S| ≤ 4\nmaximize sum(x ∈ X: max(c ∈ S: dot(x, c) - 9 * rent[c]))",
    "existing sites": "|S| ≤ 3\nminimize sum(x ∈ X: min(c ∈ S ∪ {c ∈ Y: rent[c] = 1}: chebyshev(x, c)))",
    "non-members": "|S| ≥ 9\nminimize sum(x ∈ X: min(c ∈ Y ∖ S: d[x, c]))",
    "a waiver": "|S| ≤ 4\nminimize sum(x ∈ X where ∀ c ∈ S: d[x, c] > 0: min(c ∈ S: dist(x, c)))",
    "in a rule": f"{MEDIAN} ≤ 45\nminimize sum(c ∈ S: rent[c])",
    "under a condition": f"|S| ≥ 6 ∨ {MEDIAN} ≤ 70",
    "the worst": "|S| ≤ 4\nminimize max(x ∈ X: w[x] * min(c ∈ S: dist(x, c)))",
    "two sets": "choose T ⊆ Y\n|S| + |T| ≤ 6\n"
    f"minimize {MEDIAN} + sum(x ∈ X: min(c ∈ T: d[x, c])) + 5 * count(c ∈ S: c ∈ T)",
    "ranked": "|S| ≤ 7\nminimize sum(x ∈ X: min(c ∈ S: d[x, c]))\nminimize sum(c ∈ S: rent[c])",
}
SERVED = "choose F[s ∈ Y] ⊆ X\n"
ONCE, ROOM = "∀ x ∈ X: count(s ∈ Y: x ∈ F[s]) = 1\n", "∀ s ∈ Y: sum(x ∈ F[s]: w[x]) ≤ 11 * (s ∈ S)\n"
RENT = "minimize sum(s ∈ S: 3 * rent[s]) + "
FAMILIES = {
    "capacities": f"{SERVED}{ONCE}{ROOM}{RENT}sum(s ∈ Y, x ∈ F[s]: w[x] * dist(x, s))",
    "a budget": f"{SERVED}|S| ≤ 4\n∀ x ∈ X: ∃ s ∈ Y: x ∈ F[s]\n∀ s ∈ Y, x ∈ F[s]: s ∈ S\n∀ s ∈ Y: |F[s]| ≤ 4\n"
    "minimize sum(s ∈ Y: sum(x ∈ F[s]: d[x, s]))",
    "by customer": "choose U[x ∈ X] ⊆ Y\n∀ x ∈ X: |U[x]| = 1\n"
    f"∀ s ∈ Y: sum(x ∈ X where s ∈ U[x]: w[x]) ≤ 11 * (s ∈ S)\n{RENT}sum(x ∈ X, s ∈ U[x]: d[x, s])",
    "a least load": f"{SERVED}{ONCE}{ROOM}∀ s ∈ S: |F[s]| ≥ 3\nminimize sum(s ∈ Y, x ∈ F[s]: d[x, s])",
    "a backup": f"{SERVED}∀ x ∈ X: count(s ∈ Y: x ∈ F[s]) ≥ 2\n∀ s ∈ Y: |F[s]| ≤ 3\n"
    "minimize sum(s ∈ Y, x ∈ F[s] where w[x] > 1: d[x, s])",
    "profits": f"{SERVED}∀ x ∈ X: count(s ∈ Y: x ∈ F[s]) ≤ 1\n{ROOM}|S| ≤ 2\n"
    "maximize sum(s ∈ Y, x ∈ F[s]: w[x] - dist(x, s))",
    "signed loads": f"{SERVED}{ONCE}∀ s ∈ Y: sum(x ∈ F[s]: w[x] - 3) ≤ 0\nminimize sum(s ∈ Y, x ∈ F[s]: d[x, s])",
    "too little room": f"{SERVED}{ONCE}{ROOM}|S| ≤ 1\nminimize sum(s ∈ Y, x ∈ F[s]: d[x, s])",
}


def data_of(seed, rows=14, sites=12):
    """On a small grid, so that points repeat and distances tie."""
    random = np.random.default_rng(seed)
    shape = rows, sites
    return {
        "X": random.integers(0, 7, (rows, 2)) * 1.0,
        "Y": random.integers(0, 7, (sites, 2)) * 1.0,
        "w": random.integers(1, 5, rows),
        "rent": random.integers(1, 6, sites),
        "y": random.integers(0, 2, sites),
        "d": random.integers(0, 6, shape),
        "road": csr_array(random.integers(1, 9, shape) * (random.random(shape) < 0.35)),
        "sim": csr_array(random.random(shape) * (random.random(shape) < 0.08 + 0.2 * (seed % 2))),
    }


def in_part(text, data):
    analysis, run = lc.parse(HEAD + text)._analysis, Run()
    with evaluating():
        layout = analysis.layout(timed_load(analysis.module, data, run)[0], {}, {}, run, Tuning(most_listed=0))
        problem = solving.compile_listed(analysis, layout, run, needs_matrix=False)
    assert isinstance(problem, PricedFamily) or problem.program.unlisted
    problem.seconds["compile"] = 0.0
    return problem


def solved(problem, method="auto", **options):
    with evaluating():
        return solving.solve(problem, Settings(method), Run(), SolveOptions(**options))


@pytest.fixture(autouse=True)
def few_pairs(monkeypatch):
    monkeypatch.setattr(priced, "FIRST_COUNT", 2)
    monkeypatch.setattr(rounds, "FIRST_PAIRS", 15)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("name", [*NEAREST, *FAMILIES])
def test_holding_some_pairs_proves_the_stored_optimum(name, seed):
    text, data = (NEAREST | FAMILIES)[name], data_of(seed)
    stored, found = lc.parse(HEAD + text).solve(data, method="exact"), solved(in_part(text, data))
    assert found.status == stored.status != "feasible"
    assert found.objectives == pytest.approx(stored.objectives)


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "too little room"])
@pytest.mark.parametrize("exactly", [False, True])
def test_no_relaxation_of_a_family_passes_the_optimum(name, exactly):
    for seed in range(3, 5):
        family, stored = in_part(FAMILIES[name], data_of(seed)), lc.parse(HEAD + FAMILIES[name]).solve(data_of(seed))
        everything = np.ones(family.layout.size, bool)
        pricing = priced.Pricing(family, Settings(), priced.Limits(~everything, everything), None)
        with evaluating():
            pricing.hold_more(np.ones(14, bool), Run())
            pricing._relax(Run(), Run(), exactly)
        assert -math.inf < pricing._bound
        assert stored.objective is None or pricing._bound <= pricing._sign * stored.objective + 1e-9


@pytest.mark.parametrize("name", ["median", "opening costs", "a cap", "a signed product", "existing sites"])
@pytest.mark.parametrize("pairs", [20, 1e6])
def test_the_streamed_bound_never_passes_the_optimum(name, pairs, monkeypatch):
    monkeypatch.setattr(streaming, "_UNTIMED_PAIRS", pairs)
    for seed in range(3):
        compiled, stored = in_part(NEAREST[name], data_of(seed)), lc.parse(HEAD + NEAREST[name]).solve(data_of(seed))
        chosen, goal = np.isin(np.arange(12), stored.selected["S"]), compiled.goals[0]
        with evaluating():
            paid_by = np.random.default_rng(seed).uniform(0, 9, len(goal.cost)) * (1 if seed else np.nan)
            bound = streaming.streamed_bound(compiled.program, chosen, paid_by, np.random.default_rng(0), Run())
        assert -math.inf < bound + goal.offset <= goal.sign * stored.objective + 1e-9


@pytest.mark.parametrize("name", ["median", "capacities"])
def test_kept_and_dropped_members_and_alternatives(name):
    text, data = (NEAREST | FAMILIES)[name], data_of(0)
    options = {"keep": {"S": [3]}, "drop": {"S": [0, 1]}, "alternatives": 2}
    stored, found = lc.parse(HEAD + text).solve(data, **options), solved(in_part(text, data), **options)
    assert 3 in found.selected["S"] and not {0, 1} & set(found.selected["S"])
    assert found.objectives == pytest.approx(stored.objectives)
    assert lc.Result(found).to_dict()["alternatives"][-1]["objective"] == pytest.approx(
        stored.to_dict()["alternatives"][-1]["objective"]
    )


@pytest.mark.parametrize("name", ["median", "a sparse graph", "in a rule", "a budget"])
def test_greedy_answers_and_keeps_a_start(name):
    text, data = (NEAREST | FAMILIES)[name], data_of(1)
    best, problem = lc.parse(HEAD + text).solve(data), in_part(text, data)
    assert solved(problem, "greedy").selected is not None
    assert solved(problem, "greedy", start=best).objectives[0] == pytest.approx(best.objective)


def test_a_clash_is_explained():
    found = solved(in_part(f"require few: |S| ≤ 1\nrequire near: {MEDIAN} ≤ 55", data_of(0)))
    assert (found.status, [violation["rule"] for violation in found.violations]) == ("infeasible", ["few", "near"])


def test_what_does_not_fit_is_solved_but_not_exported(monkeypatch, tmp_path):
    monkeypatch.setattr(rounds, "FIRST_PAIRS", 50_000)
    spec = lc.parse("set X\nchoose S ⊆ X\n|S| ≤ 40\nminimize sum(x ∈ X: min(c ∈ S: dist(x, c)))")
    problem = spec.compile({"X": np.random.default_rng(0).random((1500, 2))}, memory="500MB")
    for ask in problem.to_pyomo, lambda: problem.cost, lambda: problem.save(tmp_path / "m.lp"):
        with pytest.raises(lc.LimitError, match="would take about"):
            ask()
    with pytest.raises(lc.LimitError, match="would take about"):
        problem.solve("exact")
    first, second = problem.solve(seed=1), problem.solve(seed=1)
    assert first.verified and first.bound <= first.objective <= 1.02 * first.bound
    assert (first.selected, first.bound) == (second.selected, second.bound)


def test_a_cap_on_listed_options_is_an_option_of_its_own():
    spec = lc.parse("choose S ⊆ 1..9\nminimize 3 * |S| + sum(x ∈ {1, 2, 2.5, 9}: min(2, min(c ∈ S: abs(x - c))))")
    assert (spec.solve().selected, spec.solve().objective) == ({"S": [2]}, 6.5)
