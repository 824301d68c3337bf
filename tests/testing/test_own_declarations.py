"""Formulas, worlds and counterexamples over a user's spec, and whether they catch wrong rewrites."""

import random
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings

import logicover as lc
from logicover import logic
from logicover.logic import Aggregate, Arithmetic, Compare, bottom_up
from logicover.testing import UNDEFINED, World, assert_equivalent, check_rewrite, evaluate, formulas, worlds
from logicover.testing.drawing import random_formula
from logicover.testing.random_worlds import random_world
from logicover.testing.strategies import vocabulary_in

TEXT = """
param reach = 30
param wanted = "north"
set Towns key name at(lat, lon)
set Depots key name at(lat, lon)
set Shifts
data km[Towns, Towns] symmetric
data a[Depots, Shifts] default 0
data taste[Towns]
extern slow(x, y)
let serves(d, t) = haversine(d, t) ≤ reach
let Regions = values(t ∈ Towns: t.region)
choose Open ⊆ Depots
choose Rota[s ∈ Shifts] ⊆ Towns
choose Sizes ⊆ 1..3
require served: ∀ t ∈ Towns where t.people > 50000: count(d ∈ Open: serves(d, t) ∧ ¬slow(d, t)) - 1 ≥ 0
∀ r ∈ Regions where r ≠ wanted: ∃ s ∈ Shifts, t ∈ Rota[s]: t.region = r ∧ dist(taste[t], [1, 1]) < 2
∀ d ∈ Open: ¬d.`in flood`
"""
SPEC = lc.parse(TEXT)
BUNDLED = [
    file for file in sorted((Path(__file__).parents[2] / "examples").rglob("*.lc")) if "mixture" not in str(file)
]


def drawn(spec, count, kind="any"):
    pick, vocabulary = random.Random(0).choice, vocabulary_in(spec)
    for _ in range(count):
        yield random_formula(pick, kind, vocabulary), random_world(pick, [1, 2], missing=False, vocabulary=vocabulary)


def test_formulas_reach_every_node_and_every_name():
    nodes = [node for formula, _ in drawn(SPEC, 400) for node in formula.walk()]
    public = {kind for kind in map(vars(logic).get, logic.__all__) if isinstance(kind, type)}
    assert public - set(map(type, nodes)) == {logic.Node, logic.Binding}
    names = {getattr(node, "name", getattr(node, "column", None)) for node in nodes}
    assert names >= {"reach", "wanted", "km", "a", "taste", "slow", "serves", "Rota", "Sizes", "people", "in flood"}


@pytest.mark.parametrize("file", BUNDLED, ids=lambda file: file.stem)
def test_any_spec_has_formulas_with_values(file):
    values = [evaluate(formula, world) for formula, world in drawn(lc.load(file), 12)]
    assert set(values) <= {True, False, UNDEFINED}


@pytest.mark.parametrize("text", [TEXT, "choose S ⊆ 1..3", "set S\nchoose X ⊆ S", "set T\ndata count[T]\nchoose Z ⊆ T"])
def test_each_kind_keeps_its_promise(text):
    spec = lc.parse(text)
    assert not any(formula.mentions_choice for formula, _ in drawn(spec, 40, "constant"))
    declarations = text.partition("require")[0]
    assert all(lc.parse(f"{declarations}\n{formula}").check()["factors"] for formula, _ in drawn(spec, 15, "factoring"))


@settings(max_examples=25)
@given(formulas(spec=SPEC), worlds(max_size=2, spec=SPEC))
def test_the_normaliser_keeps_their_meaning(formula, world):
    assert_equivalent(formula, logic.push_negation(logic.expand_lets(formula)), world)


def test_a_world_suits_the_compiler():
    for _, world in drawn(SPEC, 10):
        selected = {name: ids if isinstance(ids, dict) else list(ids) for name, ids in world.selected.items()}
        selected["Rota"] = {shift: list(ids) for shift, ids in selected["Rota"].items()}
        verdict = SPEC.verify(world.data(), selected, world.params, {"slow": lambda x, y: x[:, 0] > 99})
        world = replace(world, externs={"slow": lambda x, y: False})
        rules = [lc.parse_formula(rule["steps"][0]["formula"], SPEC) for rule in SPEC.check(explain=True)["rules"]]
        assert verdict.verified == all(evaluate(rule, world) for rule in rules)


def test_the_default_worlds_follow_the_formula():
    before, after = (lc.parse_formula(f'∃ t ∈ Towns: t.mayor {op} "Li"', SPEC) for op in "=≥")
    assert_equivalent(before, logic.Not(logic.Not(before)))
    with pytest.raises(AssertionError, match="'mayor'"):
        assert_equivalent(before, after)
    with pytest.raises(lc.UsageError, match="no value for `Towns`"):
        assert_equivalent(before, after, World({"X": []}))


def moves_k_wrongly(node):
    match node:
        case Compare(op, Arithmetic("-", Aggregate(op="count") as count, k), n):
            return Compare(op, count, Arithmetic("-", n, k))
    return node


def swaps_the_difference(node):
    match node:
        case Arithmetic("-", Aggregate(op="count") as count, k):
            return Arithmetic("-", k, count)
    return node


def forgets_the_sign_of_a_factor(node):
    match node:
        case Compare("≤" | "≥" as op, Arithmetic("*", k, Aggregate() as total), n):
            return Compare(op, total, Arithmetic("/", n, k))
    return node


def drops_a_where(node):
    return replace(node, where=None) if isinstance(node, logic.Exists) else node


def takes_everything_for_connected(node):
    return logic.Truth(True) if isinstance(node, logic.Connected) else node


WRONG = [moves_k_wrongly, swaps_the_difference, forgets_the_sign_of_a_factor, drops_a_where]


@pytest.mark.parametrize("step", [*WRONG, takes_everything_for_connected])
@pytest.mark.parametrize("spec", [None, SPEC], ids=["standard", "own"])
def test_a_wrong_rewrite_gets_a_small_counterexample_that_replays(step, spec):
    with pytest.raises(AssertionError, match=f"`{step.__name__}` is wrong: the formulas differ") as caught:
        check_rewrite(bottom_up(step), spec)
    _, text, python = str(caught.value).split("\n\n")
    assert len(text.splitlines()[-2]) < 100
    exec(python, given := {})
    verdict = lc.parse(text).verify(given["data"], given["selected"], given["params"])
    assert len({violation["rule"] for violation in verdict.violations}) == 1


@pytest.mark.parametrize("step", WRONG[:2])
def test_200_examples_of_the_strategies_catch_a_wrong_count(step):
    @settings(max_examples=200, phases=["generate"])
    @given(formulas(), worlds(max_size=2))
    def holds(formula, world):
        if (after := bottom_up(step)(formula)) != formula:
            assert_equivalent(formula, after, world)

    with pytest.raises(AssertionError, match="the formulas differ"):
        holds()


@pytest.mark.parametrize(
    ("rewrite", "said"),
    [
        (lambda formula: formula, "changed no formula"),
        (lambda formula: None, "gives no formula"),
        (lambda formula: logic.Bars(formula), "expected a formula"),
        (lambda formula: formula.body if isinstance(formula, logic.Forall) else formula, "unbound|differ"),
    ],
)
def test_other_faults(rewrite, said):
    with pytest.raises(AssertionError, match=said):
        check_rewrite(rewrite, examples=3)
