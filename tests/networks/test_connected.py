"""`connected` against enumeration: the solver's proof, the local search alone, the cuts, and the exported model."""

from itertools import product

import numpy as np
import pytest
from query.harness import compiled
from scipy.optimize import Bounds, LinearConstraint, milp

import logicover as lc
from logicover.model.reading import model_of
from logicover.solve.heuristics.annealing import Annealing
from logicover.solve.heuristics.network import Layout
from logicover.solve.heuristics.search import LocalSearch
from logicover.solve.relaxations.separators import Separators
from logicover.syntax.parser import parse_formula, parse_module
from logicover.testing import World, evaluate

HEAD = "set X\ndata e[X, X]\ndata w[X]\nchoose S ⊆ X\n"
LINKED = "connected(a, b ∈ {}: e[a, b])".format
DOMINATED = "∀ x ∈ X: x ∈ S ∨ ∃ c ∈ S: e[x, c] ∨ e[c, x]"
RULES = [
    [LINKED("S")],
    [LINKED("S"), DOMINATED],
    [LINKED("S"), "|S| = 4"],
    [LINKED("S ∪ {x ∈ X: id(x) < 2}")],
    [LINKED("S"), LINKED("X ∖ S"), "2 ≤ |S| ≤ 5"],
    [LINKED("{x ∈ X: ∃ c ∈ S: e[c, x]}"), "|S| ≥ 2"],
    [f"∀ k ∈ 0..2: k ≠ 1 → {LINKED('{x ∈ S: id(x) % 3 ≠ k}')}"],
    [f"∀ s ∈ S: {LINKED('{x ∈ S: ¬e[s, x]}')}"],
    ["connected(a, b ∈ S where w[a] > 0: e[a, b] ∧ w[b] < 5)", "|S| ≥ 1"],
]
SIZE = 7


def drawn(seed):
    rng = np.random.default_rng(seed)
    return {"e": rng.random((SIZE, SIZE)) < rng.uniform(0.12, 0.3), "w": rng.integers(-6, 9, SIZE)}


def spec_of(rules):
    return HEAD + "\n".join(rules) + "\nminimize sum(x ∈ S: w[x])"


def valid_choices(rules, data):
    formulas = [parse_formula(rule, parse_module(HEAD)) for rule in rules]
    for chosen in map(np.array, product((False, True), repeat=SIZE)):
        tables = {name: values.tolist() for name, values in data.items()}
        world = World({"X": [(0,)] * SIZE}, tables=tables, selected={"S": set(np.flatnonzero(chosen).tolist())})
        if all(evaluate(formula, world) is True for formula in formulas):
            yield chosen


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rules", RULES, ids=range(len(RULES)))
def test_everything_agrees_with_enumeration(rules, seed):
    data = drawn(seed + 10 * RULES.index(rules))
    valid = list(valid_choices(rules, data))
    best = min((data["w"] @ chosen for chosen in valid), default=None)
    problem = lc.parse(spec_of(rules)).compile(data)
    result = problem.solve()
    assert (result.status, result.objective) == ("optimal" if valid else "infeasible", best)

    rows, bounds = LinearConstraint(problem.A, problem.nu), Bounds(problem.lower, problem.upper)
    exported = milp(problem.cost, constraints=rows, integrality=problem.integer, bounds=bounds)
    assert exported.fun == (pytest.approx(best - problem.offset) if valid else None)

    reduction = model_of(compiled(spec_of(rules), data).program)
    model, rng = reduction.model, np.random.default_rng(seed)
    choices = [np.array(each, bool) for each in product((False, True), repeat=model.decisions)]
    admitted = [each for each in choices if model.cost_of(each) < np.inf]
    assert {reduction.undo(each).tobytes() for each in admitted} == {each.tobytes() for each in valid}
    for some in rng.permutation(choices)[: 8 * bool(model.connectivity.size and admitted)]:
        cuts = Separators(model).violated(model.values(some))
        assert bool(cuts.size) != model.connectivity.holds(model.values(some))
        assert all((cuts.at(model.values(each)) >= 0).all() for each in admitted)


def grid(side):
    return np.array(list(product(range(side), repeat=2)), float)


@pytest.mark.parametrize("members", ["S", "X ∖ S", "{x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 1}"])
def test_the_local_search_counts_its_pieces_right(members):
    rng = np.random.default_rng(0)
    text = f"set X\ndata w[X]\nchoose S ⊆ X\n8 ≤ |S| ≤ 30\nconnected(a, b ∈ {members}: dist(a, b) ≤ 1)\n"
    data = {"X": grid(8), "w": rng.normal(size=64)}
    model = model_of(compiled(f"{text}minimize sum(x ∈ S: w[x])", data).program).model
    search = LocalSearch(Layout.of(model), rng.choice(64, 20, replace=False), rng)
    for _ in Annealing(search).cycle(lambda work: work / 6e6, 0.9):
        assert (search.tally["broken"] == 0) == (model.cost_of(search.chosen) < np.inf)
    assert model.cost_of(search.best) == pytest.approx(search.tally["best"])
    assert search.tally["best"] < 0


def test_districts_are_each_in_one_piece():
    spec = """set X\ndata w[X]\nchoose D[d ∈ 1..4] ⊆ X\n∀ x ∈ X: count(d ∈ 1..4: x ∈ D[d]) = 1
∀ d ∈ 1..4: connected(a, b ∈ D[d]: dist(a, b) ≤ 1) ∧ |D[d]| ≥ 20"""
    result = lc.parse(spec).solve({"X": grid(10), "w": np.ones(100)}, time_limit=120)
    assert (result.status, result.objective) == ("optimal", 100)


LINE = "set X\nchoose S ⊆ X\nrequire whole: connected(a, b ∈ S: dist(a, b) ≤ 1)\n"


def test_a_rejected_answer_is_reported_with_its_pieces():
    (violation,) = lc.parse(LINE).verify({"X": [0, 1, 3, 5, 6]}, {"S": [0, 1, 2, 4]}).violations
    assert (violation["rule"], violation["pieces"], violation["members"]) == ("whole", 3, [0, 2, 4])


def test_kept_members_that_no_chain_joins_are_named():
    (violation,) = lc.parse(LINE).solve({"X": [0, 1, 2]}, keep=[0, 2], drop=[1]).violations
    assert (violation["rule"], violation["members"]) == ("whole", [0, 2])


def test_it_can_be_part_of_a_clash():
    result = lc.parse(f"{LINE}require few: |S| ≤ 2\nrequire any: |S| ≥ 0").solve({"X": [0, 1, 2]}, keep=[0, 2])
    assert {violation["rule"] for violation in result.violations} == {"whole", "few", "--keep"}


def test_the_shortest_links_that_connect():
    spec = "param r\nset X\nchoose S ⊆ X\n|S| ≤ 3\nconnected(a, b ∈ S: dist(a, b) ≤ r)\nminimize r"
    result = lc.parse(spec).solve({"X": [0, 1, 4, 6, 10]}, keep=[0, 4])
    assert (result.status, result.objective) == ("optimal", 6)


def test_a_reported_value_may_hold_it():
    spec = "set X\nchoose S ⊆ X\nlet split = ¬connected(a, b ∈ S: dist(a, b) ≤ 1)"
    assert lc.parse(spec).solve({"X": [0, 2]}, keep=[0, 1]).values == {"split": True}


def test_an_undefined_link_is_an_error():
    with pytest.raises(lc.DataError, match="missing"):
        lc.parse(HEAD + LINKED("S")).solve({"e": np.array([[np.nan, np.nan], [1, np.nan]]), "w": [1, 1]})


@pytest.mark.parametrize(
    "line", ["¬{}", "|S| = 1 ∨ {}", "|S| > 1 → {}", "∃ k ∈ 1..2: {}", "maximize {}", "count(k ∈ 1..2: {}) ≥ 1"]
)
def test_it_can_only_be_required(line):
    with pytest.raises(lc.SpecError, match="can only be required"):
        lc.parse(HEAD + line.format(LINKED("S")))
