"""General specs against enumeration through the naive interpreter."""

import math
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from query.harness import examples
from scipy.optimize import milp

import logicover as lc
from logicover.syntax.statements import Rule
from logicover.testing import DECLARATIONS, UNDEFINED, evaluate, formulas, worlds

TESTS = [
    "served(x)",
    "¬served(x)",
    "x ∈ S",
    "x ∉ S ∧ flag[x]",
    "(∃ t ∈ T: r[x, t])",
    "(∀ c ∈ S: c = x ∨ dist(c, x) > 1)",
    "(served(x) ↔ ∃ t ∈ T: d[x, t] ≤ 1)",
    "count(c ∈ S: near(x, c)) = 2",
    "sum(t ∈ T: d[x, t]) ≥ 1.5",
    "(if flag[x] then x ∈ S else |T| ≤ k)",
]
TERMS = [
    "|S|",
    "|T| / 2",
    "mass(S)",
    "sum(c ∈ S: weight[c] - 1.5)",
    "sum(c ∈ S, t ∈ T: d[c, t] - 1)",
    "|values(c ∈ S: label[c])|",
    "|S ∪ Flagged|",
    *(f"count(x ∈ X: {test})" for test in TESTS),
    *(f"sum(x ∈ X where {test}: weight[x] - 1)" for test in TESTS),
    *(f"sum(x ∈ X: ({test}) * (|T| - 1))" for test in TESTS[:4]),
    "sum(x ∈ X: if served(x) then weight[x] else 1 - |T|)",
]
BETTER_SMALL = [
    "abs(mass(S) - 2 * |T| - 1)",
    "max(|S|, 2 * |T|, 1)",
    "min(c ∈ S: weight[c] - 1)",
    "sum(x ∈ X: weight[x] * min(t ∈ T: d[x, t]))",
    "sum(x ∈ X where x ∉ S: min(c ∈ S: dist(x, c) - 1))",
    "max(x ∈ X: min(t ∈ T: d[x, t]))",
    "max(|S|, min(t ∈ T: t.size))",
    "-max(c ∈ S where served(c): weight[c])",
    "-min(|S|, 2 - |T|)",
]

terms = st.one_of(
    st.sampled_from(TERMS),
    st.builds("{} {} {}".format, st.sampled_from(TERMS), st.sampled_from(["+", "-", "+ 2 *"]), st.sampled_from(TERMS)),
)
small_terms = st.builds("{} + {}".format, st.sampled_from(BETTER_SMALL), st.one_of(st.just("0"), terms))
limits = st.sampled_from(["0", "1", "2", "3", "2.5", "k", "eps", "0 / 0"])
comparisons = st.one_of(
    st.builds("{} {} {}".format, terms, st.sampled_from("≤≥≤≥=<>≠"), st.one_of(limits, terms)),
    st.builds("{} ≤ {}".format, small_terms, limits),
    st.builds("{} ∈ {}".format, terms, st.sampled_from(["1..2", "{0, 3}"])),
)
rules = st.one_of(
    comparisons,
    st.builds("{} {} {}".format, comparisons, st.sampled_from("∨∨→"), comparisons),
    st.builds("{} x ∈ X: {} {} {}".format, *map(st.sampled_from, ("∀∀∃", TESTS, "∨∧→↔", TESTS))),
)
objectives = st.one_of(
    st.builds("{} {}".format, st.sampled_from(["minimize", "maximize"]), terms),
    st.builds("minimize {}".format, small_terms),
    st.builds("maximize -({})".format, small_terms),
)


def subsets(size):
    return [set(some) for count in range(size + 1) for some in combinations(range(size), count)]


def enumerated(spec, world, only=None):
    """Each answer, with its objectives turned so that less is better."""
    module, goals = spec._analysis.module, spec._analysis.form.objectives
    found = []
    for s, t in product(*(subsets(len(world.points[name])) for name in "XZ")):
        answer = replace(world, selected={"S": s, "T": t})
        verdicts = [evaluate(rule.formula, answer) for rule in module.all(Rule) if only is None or rule.name in only]
        assume(UNDEFINED not in verdicts)
        if all(verdicts):
            found.append(([evaluate(goal.term, answer) * (-1 if goal.maximize else 1) for goal in goals], s, t))
    return found


def solved(text, world, **options):
    """Discards what the language refuses, but only for the reasons that it gives."""
    try:
        spec = lc.parse(DECLARATIONS + text)
        return spec, spec.solve(world.data(), world.params, **options)
    except lc.LogicoverError as error:
        reasons = "not linear", "strict comparison", "must be finite", "constant part", "is not in", "is over nothing"
        assert any(reason in error.message for reason in (*reasons, "is none of them", "is infinite")), str(error)
        assume(False)


def assert_as_enumerated(spec, result, world):
    answers = enumerated(spec, world)
    if not answers:
        assert result.status == "infeasible" and result.violations
        return
    assume(not any(math.isnan(value) for values, _, _ in answers for value in values))
    signs = [-1 if goal.maximize else 1 for goal in spec._analysis.form.objectives]
    best = min([round(value, 9) if math.isfinite(value) else value for value in values] for values, _, _ in answers)
    assert result.status == "optimal"
    assert [sign * value for sign, value in zip(signs, result.objectives, strict=True)] == pytest.approx(best, abs=1e-8)
    assert result.bounds == result.objectives


@examples(150)
@given(formulas("any"), objectives, worlds(max_size=3))
def test_any_formula(formula, objective, world):
    assert_as_enumerated(*solved(f"{formula}\n{objective}", world), world)


@examples(200)
@given(st.lists(rules, max_size=2), st.lists(objectives, min_size=1, max_size=2), worlds(max_size=3))
def test_sums_and_ranked_objectives(rules, objectives, world):
    assert_as_enumerated(*solved("\n".join([*rules, *objectives]), world), world)


@examples(60)
@given(st.lists(rules, min_size=2, max_size=4), worlds(max_size=3))
def test_a_clash_is_minimal_and_a_named_row_is_hopeless(rules, world):
    spec, result = solved("\n".join(rules), world)
    assume(result.status == "infeasible")
    named = {violation["rule"] for violation in result.violations}
    if result.violations[0].get("clash"):
        assert not enumerated(spec, world, named)
        assert all(enumerated(spec, world, named - {rule}) for rule in named)
    else:
        assert not any(enumerated(spec, world, {rule}) for rule in named)


@examples(40)
@given(
    rules, st.sampled_from(["minimize |S| + 2 * |T|", "maximize mass(S) - |T|"]), st.integers(1, 3), worlds(max_size=3)
)
def test_each_alternative_is_the_best_that_differs(rule, objective, differ, world):
    spec, result = solved(f"{rule}\n{objective}", world, alternatives=4, differ=differ)
    left, sign = enumerated(spec, world), -1 if objective.startswith("max") else 1
    assume(left)
    for alternative in result.alternatives:
        s, t = (set(alternative["selected"][name]) for name in "ST")
        assert ([sign * alternative["objective"]], s, t) in left
        assert [sign * alternative["objective"]] == min(values for values, _, _ in left)
        left = [other for other in left if len(other[1] ^ s) + len(other[2] ^ t) >= differ]
    assert len(result.alternatives) == 4 or not left


def test_a_target_out_of_reach_says_what_can_be_reached():
    spec = lc.parse("""
        set X
        set Sites
        choose S ⊆ Sites
        require most: count(x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 1) ≥ 4
        require few: |S| ≤ 1
    """)
    result = spec.solve({"X": [0, 1, 5, 9], "Sites": [0, 5]}, keep=[0, 1])
    assert {v["rule"]: v["reachable"] for v in result.violations} == {"most": 3, "few": 2}


def test_kept_members_can_be_part_of_a_clash():
    spec = lc.parse(
        "set X\nchoose S ⊆ X\nrequire near: ∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 1\nrequire few: |S| ≤ 1\n|S| ≠ 3"
    )
    assert [v["rule"] for v in spec.solve({"X": [0, 1, 2]}, keep=[0]).violations] == ["near", "few", "--keep"]


def test_a_start_that_is_better_than_greedy_is_not_lost():
    spec = lc.parse("set R, C\ndata hits[R, C]\nchoose S ⊆ C\n∀ r ∈ R: ∃ c ∈ S: hits[r, c]")
    halves = [[1, 0], [0, 1]]
    hits = [[*half, *(int(lure == k) for k in range(3))] for half in halves for lure in (0, 0, 0, 0, 1, 1, 2)]
    assert spec.solve({"hits": hits}, method="greedy").objective == 3
    assert spec.solve({"hits": hits}, method="greedy", start={"S": [0, 1]}).objective == 2


def test_a_forgotten_inequality_draws_a_warning():
    text = "set X\nchoose S ⊆ X\nrequire apart: ∀ a, b ∈ S{}: dist(a, b) ≥ 2\nmaximize |S|"
    forgotten, meant = (lc.parse(text.format(where)).solve({"X": [0, 1, 5]}) for where in ("", " where a ≠ b"))
    assert (forgotten.objective, meant.objective) == (0, 2)
    assert "`apart` bans every candidate" in forgotten.warnings[0] and not meant.warnings


@pytest.mark.parametrize("seed", range(4))
def test_conflicts_are_solved_as_the_cover_of_what_is_left_out(seed):
    random = np.random.default_rng(seed)
    data = {"X": random.random((40, 2)), "worth": random.integers(-1, 6, 40) / 2}
    apart = "set X\ndata worth[X]\nchoose S ⊆ X\n∀ a, b ∈ S where a ≠ b: dist(a, b) > 0.25\n"
    spec, options = lc.parse(apart + "maximize sum(c ∈ S: worth[c])"), {"keep": [0], "drop": [1, 2]}
    model = spec.compile(data)
    lower, upper = (np.arange(40) == 0) * 1.0, ~np.isin(np.arange(40), [1, 2]) * 1.0
    best = -milp(model.cost, constraints=(model.A, model.nu, np.inf), integrality=1, bounds=(lower, upper)).fun
    quick = spec.solve(data, method="greedy", **options)
    assert 0.7 * best <= quick.objective <= best + 1e-9 and quick.bound >= best - 1e-9
    most = lc.parse(apart + "maximize |S|").solve(data).objective
    statuses = [lc.parse(apart + f"|S| ≥ {size}\nminimize 0").solve(data).status for size in (most, most + 1)]
    assert statuses == ["optimal", "infeasible"]


def test_check_counts_the_program_that_compile_builds():
    spec = lc.parse("""
        set X
        choose S ⊆ X
        require near: ∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.4
        require apart: ∀ a, b ∈ S where a ≠ b: dist(a, b) > 0.1
        minimize sum(x ∈ X: min(c ∈ S: dist(x, c)))
    """)
    data = np.random.default_rng(0).random((30, 2))
    report, model = spec.check(data), spec.compile(data).to_dict()["model"]
    assert {key: report["estimate"][key] for key in model} == model
    assert all(rule["joins"] for rule in report["rules"])
