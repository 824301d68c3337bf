"""Functions of a count or a sum, extremes either way round, and means: each against enumeration."""

import math
import os
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp
from solve.test_workers import context_of, offers_of

import logicover as lc
from logicover.model.concave import Concave, tangent_cuts
from logicover.model.reading import model_of
from logicover.solve.heuristics.network import Layout
from logicover.solve.heuristics.search import LocalSearch
from logicover.solve.relaxations.frank_wolfe import FRANK_WOLFE, is_concave_gain
from logicover.solve.relaxations.lagrangian import RELAXATION
from logicover.syntax.parser import parse_module
from logicover.syntax.statements import Objective, Rule
from logicover.testing import World, evaluate

SEEDS = range(int(os.environ.get("SEEDS", 2)))
HEAD = "set X, F\ndata w[X, F]\ndata v[X]\ndata cost[X]\ndata near[X, F]\nchoose S ⊆ X\n"
LETS = (
    "let total(f) = sum(x ∈ S: w[x, f])\nlet n(f) = count(x ∈ S: near[x, f])\nlet spent = sum(x ∈ S: cost[x])\n"
    "let reached = count(f ∈ F: ∃ x ∈ S: near[x, f])\n"
)
EXACT = [
    "|S| ≤ 3\nmaximize sum(f ∈ F: 1 - 0.3 ^ n(f))",
    "maximize sum(f ∈ F: log(n(f))) - spent / 9",
    "minimize sum(f ∈ F: 1 / n(f)) + spent / 20",
    "|S| ≥ 2\nminimize sum(f ∈ F: sqrt(n(f))) + spent / 50",
    "spent ≤ 12\nmaximize sum(f ∈ F: (id(f) - 1) * n(f) ^ 2)",
    "∀ f ∈ F: n(f) % 2 = 1\nminimize spent",
    "sum(f ∈ F: n(f) / (1 + n(f))) ≥ 1.6\nminimize spent",
    "maximize (reached - 2) ^ 2 + sum(x ∈ S: v[x]) / 9",
    "maximize |S| * |S| - 2 * spent",
    "maximize abs(|S| - 2) + sum(x ∈ S: v[x])",
    "maximize sqrt(|S| - 2) - spent / 9",
    "maximize 1 / abs(|S| - 2.5) * (∃ x ∈ S: id(x) = 0) + sum(x ∈ S: v[x])",
    "floor(|S| / 2) > 1\nminimize spent",
    "minimize 1 / (|S| - 2) ^ 2 + sum(x ∈ S: v[x])",
    "|S| ≤ 3\nmaximize max(total(0), total(1), 2 * total(2) - 1) - spent / 9",
    "maximize sum(f ∈ F: max(0, total(f) - 3)) - spent / 2",
    "|S| ≥ 3\nminimize min(f ∈ F: total(f)) + spent / 9",
    "min(total(0), total(1)) + total(2) ≤ 4\nmaximize |S|",
    "|S| ≥ 2\nminimize max(x ∈ S: v[x]) + spent / 9",
    "|S| = 3\nmaximize min(a, b ∈ S where a ≠ b: abs(v[a] - v[b]))",
    "maximize |S| - sum(f ∈ F: max(0, max(x ∈ S: w[x, f])))",
    "|S| ≥ 1\nmax(x ∈ S: v[x]) - min(x ∈ S: v[x]) ≤ 3\nmaximize spent",
    "sum(f ∈ F: max(x ∈ S where near[x, f]: cost[x])) ≤ 12\nmaximize spent",
    "|S| ≥ 2\nminimize max(x ∈ S: spent - cost[x] * 2)",
    "|S| ≥ 1\nmaximize sum(f ∈ F: (id(f) - 1) * min(x ∈ S: w[x, f]))",
    "mean(x ∈ S: v[x]) ≥ 1\nmaximize |S|",
    "¬(mean(x ∈ S: cost[x]) > 4)\nminimize -spent",
    "abs(mean(x ∈ S where near[x, 0]: v[x]) - 0.5) ≤ 1\nmaximize spent",
    "mean(x ∈ S: cost[x]) ≠ 5\nmean(x ∈ S: v[x]) ≤ ∞\nminimize spent",
    "|S| = 3\nminimize abs(mean(x ∈ S: v[x]) - mean(x ∈ X: v[x]))",
]
SMOOTH = [
    "|S| ≤ 3\nmaximize sum(f ∈ F: sqrt(total(f)))",
    "maximize sum(f ∈ F: log(total(f))) - spent / 5",
    "spent ≤ 14\nmaximize sum(f ∈ F: log(1 + total(f)) + total(f) ^ 0.3)",
    "sum(f ∈ F: sqrt(total(f))) ≥ 5\nminimize spent",
    "∀ f ∈ F: sqrt(total(f)) ≥ 1.3\nminimize spent",
    "minimize (sum(x ∈ S: v[x]) - 2.2) ^ 2",
    "|S| = 3\nminimize sum(f ∈ F: (mean(x ∈ S: w[x, f]) - mean(x ∈ X: w[x, f])) ^ 2)",
    "minimize sum(f ∈ F: max(0, 4 - total(f)) ^ 2) + spent",
    "minimize sum(f ∈ F: exp(-total(f))) + spent / 50",
    "maximize sum(f ∈ F: 1 - 0.5 ^ total(f)) - spent / 30",
    "exp(spent / 10) + total(0) * total(0) ≤ 12\nmaximize |S|\nmaximize sqrt(total(1))",
    "maximize sum(f ∈ F: (n(f) ≥ 2) * sqrt(total(f))) - spent / 9",
    "|S| ≤ 4\nmaximize min(f ∈ F: sqrt(total(f)))",
    "maximize sqrt(sum(x ∈ X where x ∉ S: cost[x] / 3)) + sqrt(sum(f ∈ F: min(2, total(f))))",
    "maximize log(1 + sum(f ∈ F: sqrt(total(f)))) - spent / 30",
]
parsed = cache(lc.parse)


def world(seed, size=6):
    rng = np.random.default_rng(seed)
    tables = {
        "w": np.round(3 * rng.random((size, 3)), 2) * (rng.random((size, 3)) < 0.7),
        "v": np.round(rng.normal(0, 3, size), 2),
        "cost": rng.integers(1, 10, size),
        "near": rng.random((size, 3)) < 0.5,
    }
    return World({"X": [[0]] * size, "F": [[0]] * 3}, tables={name: t.tolist() for name, t in tables.items()})


@cache
def valid_answers(text, seed):
    """With the first objective of each, as it is minimised."""
    module, base, found = parse_module(HEAD + LETS + text), world(seed), {}
    goal = module.all(Objective)[0]
    for mask in product((0, 1), repeat=6):
        chosen = World(base.points, tables=base.tables, selected={"S": set(np.flatnonzero(mask).tolist())})
        if all(evaluate(rule.formula, chosen) for rule in module.all(Rule)):
            value = evaluate(goal.term, chosen) * (-1 if goal.maximize else 1)
            found[mask] = math.inf if math.isnan(value) else value
    return found, -1 if goal.maximize else 1


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("text", EXACT + SMOOTH)
def test_the_optimum_is_found_and_proved(text, seed):
    (answers, sign), result = valid_answers(text, seed), parsed(HEAD + LETS + text).solve(world(seed).data())
    assert result.status == ("optimal" if answers else "infeasible")
    if answers and min(answers.values()) < math.inf:
        assert sign * result.objective == pytest.approx(min(answers.values()), abs=1e-9)
        assert result.table().num_rows == len(result.selected["S"])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("text", EXACT)
def test_the_exported_program_has_the_optimum(text, seed):
    answers, problem = valid_answers(text, seed)[0], parsed(HEAD + LETS + text).compile(world(seed).data())
    rows, bounds = LinearConstraint(problem.A, lb=problem.nu), Bounds(problem.lower, problem.upper)
    found = milp(problem.cost, constraints=rows, bounds=bounds, integrality=problem.integer)
    best = min(answers.values(), default=math.inf)
    assert (found.fun + problem.offset if found.success else math.inf) == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("text", EXACT + SMOOTH)
def test_the_model_its_search_and_its_tangents_agree_with_the_spec(text, seed):
    answers, program = (
        valid_answers(text, seed)[0],
        parsed(HEAD + LETS + text).compile(world(seed).data())._compiled.program,
    )
    reduction, rng = model_of(program), np.random.default_rng(seed)
    model = reduction.model
    cuts = tangent_cuts(model, rng.random(model.domain.size))
    for mask in product((False, True), repeat=model.decisions):
        chosen = np.array(mask, bool)
        expected = answers.get(tuple(reduction.undo(chosen)), math.inf)
        assert model.cost_of(chosen) + program.offset == pytest.approx(expected, abs=1e-9)
        assert (cuts.at(model.values(chosen)) >= -1e-12).all()
        if expected < math.inf and rng.random() < 0.1:
            search = LocalSearch(Layout.of(model), np.flatnonzero(chosen), rng, brief=True)
            assert search.tally["cost"] + program.offset == pytest.approx(expected, abs=1e-9)
    assert text in SMOOTH or not any(isinstance(each, Concave) for each in model.definitions)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "text", [*SMOOTH[:3:2], *SMOOTH[5:10], "maximize sqrt(sum(x ∈ X where x ∉ S: cost[x] / 3)) + |S| / 2"]
)
@pytest.mark.parametrize("worker", [FRANK_WOLFE, RELAXATION], ids=lambda worker: worker.name)
def test_no_bound_passes_the_optimum(worker, text, seed):
    program = parsed(HEAD + LETS + text).compile(world(seed).data())._compiled.program
    model, best = model_of(program).model, min(valid_answers(text, seed)[0].values())
    assert is_concave_gain(model)
    bound = max(offer.bound for offer in offers_of(worker, context_of(model)))
    assert -math.inf < bound <= best - program.offset + 1e-12


BOTTLENECKS = [
    "|S| = 3\nmaximize min(a, b ∈ S where a ≠ b: abs(v[a] - v[b]))",
    "|S| ≤ 2\nminimize max(f ∈ F: min(x ∈ S where near[x, f]: w[x, f]))\nminimize spent",
    "|S| ≤ 2\nmaximize min(f ∈ F: (1 + id(f)) * max(x ∈ S: w[x, f]))",
    "spent ≥ 15\nminimize max(max(x ∈ S: v[x]), max(x ∈ X where x ∉ S: cost[x] - 5))",
    "minimize max(x ∈ S: v[x])\nmaximize |S|",
    "|S| ≤ 3\nmaximize reached\nmaximize min(a, b ∈ S where a ≠ b: cost[a] + cost[b])\nminimize spent",
    "|S| ≥ 7\nminimize max(x ∈ S: v[x])",
]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("text", BOTTLENECKS)
def test_a_bottleneck_is_the_same_when_it_is_searched_as_a_limit(text, seed, monkeypatch):
    spec, data = parsed(HEAD + LETS + text), world(seed).data()
    direct = spec.solve(data)
    monkeypatch.setattr("logicover.driver.solving._FEW_CANDIDATES", 0)
    limited = spec.solve(data)
    assert (limited.status, limited.objectives, limited.params) == (direct.status, direct.objectives, {})
    if limited.status == "optimal":
        assert limited.bounds == limited.objectives
        assert limited.report()["rule"].to_pylist() == direct.report()["rule"].to_pylist()
        assert limited.table().column_names == direct.table().column_names


def test_an_extreme_over_nothing_is_infinite():
    result = parsed(HEAD + "minimize max(x ∈ S: v[x])\nmaximize |S|").solve(world(0).data())
    assert (result.status, result.objective, result.selected) == ("optimal", -math.inf, {"S": []})


def test_a_smooth_term_is_named_when_it_cannot_be_exported():
    with pytest.raises(lc.SpecError, match=r"`sqrt\(total\(f\)\)` has no exact linear form"):
        parsed(HEAD + LETS + SMOOTH[0]).compile(world(0).data()).to_pyomo()


@pytest.mark.parametrize(
    ("text", "place", "reason"),
    [
        ("minimize 1 + sqrt(spent)", "sqrt(spent)", "can only be maximised"),
        ("log(spent) ≤ 2", "log(spent)", "can only be maximised"),
        ("maximize (spent - 3) ^ 2", "(spent - 3) ^ 2", "can only be minimised"),
        ("exp(spent) = 2", "exp(spent)", "can only be minimised"),
        ("minimize spent ^ 3", "spent ^ 3", "a power"),
        ("maximize sqrt(sum(x ∈ S: v[x]))", "sqrt(sum", "never be negative"),
        ("maximize sum(f ∈ F: (id(f) - 1) * sqrt(total(f)))", "sqrt(total(f))", "its weight turns"),
        ("maximize 1 / |S|", "1 / |S|", "infinite"),
        ("maximize mean(x ∈ S: v[x])", "mean(", "fix the size"),
        ("¬(floor(sqrt(|S| - 2)) < 1)", "floor(", "NaN"),
    ],
)
def test_what_is_the_wrong_way_round_is_refused_at_its_place(text, place, reason):
    with pytest.raises(lc.LogicoverError, match=reason) as caught:
        lc.parse(HEAD + LETS + text).solve(world(0).data())
    assert place in caught.value.span.text
