"""The annealing for maximum coverage and partial cover."""

import math

import numpy as np
import pytest
from model.specs import HEAD, compiled, data_of, optimum

import logicover as lc
from logicover.model.reading import model_of
from logicover.solve import methods
from logicover.solve.cover.search.rivals import conflicts_among
from logicover.solve.coverage import coverage as reading
from logicover.solve.coverage import workers
from logicover.solve.coverage.annealing import CoverageAnnealing
from logicover.solve.coverage.coverage import Coverage
from logicover.solve.heuristics import cycles
from logicover.solve.relaxations.lagrangian import RELAXATION

MET = "∃ c ∈ S: d[x, c] < 0.3"
MOST = f"maximize sum(x ∈ X where {MET}: w[x])"
APART = "∀ a, b ∈ S where a ≠ b: d[a, b] > 0.1"
COVERAGES = {
    "budget": f"|S| ≤ 3\n{MOST}",
    "exactly": f"|S| = 6\n{MOST}",
    "knapsack": f"sum(c ∈ S: v[c]) ≤ 1.1\n{MOST}",
    "fewest missed": f"|S| ≤ 2\nminimize count(x ∈ X: ¬({MET}))",
    "opening costs": f"|S| ≤ 4\n{MOST} - sum(c ∈ S: 3 * v[c])",
    "two radii": f"|S| ≤ 2\n{MOST} + count(x ∈ X: ∃ c ∈ S: d[x, c] < 0.5)",
    "spaced": f"|S| ≤ 3\n{APART}\n{MOST}",
    "partial": f"count(x ∈ X: {MET}) ≥ 8",
    "partial at a cost": f"sum(x ∈ X where {MET}: w[x]) ≥ 0.8 * sum(x ∈ X: w[x])\nminimize sum(c ∈ S: v[c])",
    "partial and spaced": f"count(x ∈ X: ¬({MET})) ≤ 3\n{APART}",
}
OTHERS = {
    "two budgets": f"|S| ≤ 3\nsum(c ∈ S: v[c]) ≤ 1.1\n{MOST}",
    "a range": f"|S| ≤ 5\n|S| ≥ 3\n{MOST}",
    "twice": "|S| ≤ 4\nmaximize count(x ∈ X: count(c ∈ S: d[x, c] < 0.6) ≥ 2)",
    "harm": f"|S| ≥ 3\nminimize count(x ∈ X: {MET})",
    "exactly so many met": f"count(x ∈ X: {MET}) = 8",
    "median": "|S| ≤ 3\nminimize sum(x ∈ X: min(c ∈ S: d[x, c]))",
}


def model_for(text, seed):
    return model_of(compiled(text, 11, seed).program).model


@pytest.mark.parametrize("name", OTHERS)
def test_a_model_with_more_to_it_is_left_to_the_general_search(name):
    assert Coverage.of(model_for(OTHERS[name], 0)) is None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", COVERAGES)
def test_it_keeps_its_counts_and_reaches_the_optimum_of_a_small_one(name, seed, monkeypatch):
    monkeypatch.setattr(reading, "_CACHED", 0)
    model = model_for(COVERAGES[name], seed)
    coverage = Coverage.of(model).only(np.ones(model.decisions, bool))
    annealing = CoverageAnnealing(coverage, conflicts_among(model, coverage.columns), np.random.default_rng(seed))
    list(annealing.construct(np.zeros(0, int)))
    for _ in range(4):
        list(annealing.cycle(lambda spent: spent / 3e6, 1))
    bath, A = annealing._bath, coverage.matrix.toarray()
    held = A @ bath.chosen
    alone = np.where(bath.chosen, (coverage.worth * (held == 1)) @ A, (coverage.worth * (held == 0)) @ A)
    assert np.array_equal(bath.held, held) and bath.gain == pytest.approx(coverage.own + alone, abs=1e-6)
    assert not bath.freed.any()
    cost = model.cost_of(workers._undo(coverage, model)(annealing.best))
    assert annealing.cost == pytest.approx(cost) and cost < math.inf
    if not np.ptp(coverage.size):  # a rate alone cannot single out the best packing of unequal sizes
        assert cost == pytest.approx(optimum(model))


@pytest.mark.parametrize("name", ["budget", "knapsack", "partial at a cost"])
def test_alone_it_beats_greedy_and_repeats(name, monkeypatch):
    monkeypatch.setattr(cycles, "_UNTIMED_WORK", 2e7)
    text = COVERAGES[name].replace("d[x, c] < 0.3", "dist(x, c) < 0.1").replace("≤ 3", "≤ 35").replace("≤ 1.1", "≤ 4")
    random = np.random.default_rng(0)
    data = data_of(900, 0) | {"X": random.random((900, 2)), "v": random.uniform(0.1, 0.2, 900)}
    problem = lc.parse(HEAD + text).compile(data)
    greedy = problem.solve("greedy")
    monkeypatch.setattr(methods, "WORKERS", [workers.COVERAGE, workers.GUIDED_COVERAGE, RELAXATION])
    first, second = (problem.solve(threads=2) for _ in range(2))
    assert first.verified and first.selected == second.selected
    assert (first.objective - greedy.objective) * (1 if "maximize" in text else -1) > 0
