"""`rewrites=`, and `check --explain`."""

import json
import pickle
from dataclasses import FrozenInstanceError, replace
from pathlib import Path

import pytest

import logicover as lc
from logicover import logic
from logicover.cli.entry import run as lcc
from logicover.logic import Binder, Compare, Forall, Number, ParamRef, SetRef, Truth, bottom_up

EXAMPLE = Path(__file__).parents[2] / "examples/rewrite"
HEAD = "param eps = 1\nset X\nchoose S ⊆ X\n"
COVER = HEAD + "require covered: ∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps"
DATA = {"X": [0, 1, 2, 3, 4, 5]}


def with_radius(value):
    @bottom_up
    def radius(node):
        return Number(value) if node == ParamRef("eps") else node

    return radius


def test_nodes_are_frozen_and_match():
    formula = lc.parse_formula("∀ x ∈ X: x[0] ≤ eps", lc.parse(COVER))
    match formula:
        case Forall([Binder("x", SetRef("X"))], None, Compare("≤", left, _)):
            assert str(logic.substitute(left, {"x": logic.Var(logic.fresh_name("x", {"x"}))})) == "x2[0]"
        case _:
            pytest.fail("no match")
    with pytest.raises(FrozenInstanceError):
        formula.where = Truth(True)


def test_a_proof_is_for_the_rewritten_spec_and_the_result_says_so():
    result = pickle.loads(pickle.dumps(lc.parse(COVER, rewrites=[with_radius(0)]))).solve(DATA)
    assert (result.objective, result.rewrites, result.to_dict()["rewrites"]) == (6, ["radius"], ["radius"])
    assert repr(result).startswith("optimal as rewritten: objective 6, proved, verified as written")
    assert result.warnings == ["any bound or proof is for the spec as rewritten by `radius`"]
    assert result.table()["covers"].to_pylist() == [2, 3, 3, 3, 3, 2]
    assert repr(lc.parse(COVER, rewrites=[with_radius(-1)]).solve(DATA)).startswith("infeasible as rewritten")


def test_a_rewrite_that_changes_nothing_leaves_no_mark():
    result = lc.parse(COVER, rewrites=[lambda formula: formula]).solve(DATA)
    assert (result.rewrites, result.warnings, "rewrites" in result.to_dict()) == ([], [], False)


@pytest.mark.parametrize(
    "text",
    [
        COVER,
        COVER + "\nrequire few: |S| ≤ 3",
        COVER.replace("⊆ X", "⊆ space(X)"),
        COVER + "\nminimize |S|\nminimize max(c ∈ S: c[0])",
        "param r\n" + COVER + "\n∀ c ∈ S: c[0] ≤ r\nminimize r",
    ],
)
def test_the_verifier_judges_the_rule_as_written(text):
    spec = lc.parse(text, rewrites=[with_radius(9)])
    with pytest.raises(lc.SpecError, match=r"breaks this rule as written: x = \d") as caught:
        spec.solve(DATA)
    assert "require covered" in str(caught.value)


def test_so_it_does_for_alternatives_and_saved_answers():
    spec = lc.parse(COVER + "\nminimize sum(c ∈ S: 1 + |c[0] - 1| / 9)", rewrites=[with_radius(2)])
    assert spec.solve({"X": [0, 1, 2]}).selected == {"S": [1]}
    with pytest.raises(lc.SpecError, match="as written"):
        spec.solve({"X": [0, 1, 2]}, alternatives=2)
    assert not spec.verify({"X": [0, 1, 2]}, {"S": [0]})


def test_a_rewrite_can_make_a_refused_spec_solvable():
    text = HEAD + "require some: sum(c ∈ S: c[0]) * sum(c ∈ S: c[0] + 1) ≥ 56"
    linear = lc.parse_formula("sum(c ∈ S: c[0]) ≥ 7", lc.parse(HEAD))
    with pytest.raises(lc.SpecError):
        lc.parse(text)
    result = lc.parse(text, rewrites=[lambda _: linear]).solve(DATA)
    assert (result.objective, result.report()["limit"].to_pylist()) == (2, [56])


def test_a_new_variable_captures_no_declared_name():
    def wrapped(formula):
        return Forall((Binder("eps", logic.SetLiteral((Number(-7),))),), None, formula)

    assert lc.parse(COVER, rewrites=[wrapped]).solve(DATA).objective == 2


@pytest.mark.parametrize(
    ("rewrite", "said"),
    [
        (lambda formula: 1 / 0, "fails on this rule: ZeroDivisionError"),
        (lambda formula: "true", "no formula"),
        (bottom_up(lambda node: None), "return the node itself"),
        (lambda formula: formula.body, "left `x` unbound"),
        (lambda formula: replace(formula, body=ParamRef("esp")), "<covered, after <lambda>>:1:10: unknown name `esp`"),
        (lambda formula: SetRef("X"), "expected a formula"),
    ],
)
def test_a_faulty_rewrite_is_named(rewrite, said):
    with pytest.raises(lc.SpecError, match=said):
        lc.parse(COVER, rewrites=[rewrite])


@pytest.mark.parametrize("given", [logic.normalise, "normalise", [None]])
def test_rewrites_are_a_list_of_functions(given):
    with pytest.raises(lc.UsageError, match="list of functions"):
        lc.parse(COVER, rewrites=given)


def test_explain_has_steps_blocks_and_reasons():
    rules = """
let close(a, b) = dist(a, b) ≤ eps
require covered: ¬∃ x ∈ X: ∀ c ∈ S: ¬close(x, c)
require apart: ∀ a, b ∈ S where a ≠ b: ¬close(a, b)
require paired: ∃ x ∈ X: x ∈ S ∧ ∃ c ∈ S: dist(x, c) = 3
require left: ∀ c ∈ S: c[0] < 5
require budget: sum(c ∈ S: c[0]) ≤ 7
maximize |S|"""
    report = lc.parse(HEAD + rules).check(DATA, explain=True)
    covered, apart, paired, left, budget = report["rules"]
    assert [step["rewrite"] for step in covered["steps"]][:3] == ["as written", "expand_lets", "push_negation"]
    assert [rule["class"] for rule in report["rules"]] == ["cover", "general", "monotone", "cover", "general"]
    assert [bool(rule["why"]) for rule in report["rules"]] == [False, True, True, False, True]
    blocks = [{"cover row": 6}, {"conflict": 5}, {"banned candidate": 1}, {"linear row": 1}]
    assert [rule["blocks"] for rule in (covered, apart, left, budget)] == blocks
    assert paired["blocks"]["threshold"]
    assert report["why"] == ["a cover minimises a weighted size"]


def test_the_command_takes_a_rewrite_from_a_file(capsys):
    check = ["check", str(EXAMPLE / "spare.lc"), "--explain", "--json", "--rewrite"]
    assert lcc([*check, f"{EXAMPLE / 'demands.py'}:isolate_counts"]) == 0
    assert json.loads(capsys.readouterr().out)["rules"][0]["steps"][1]["rewrite"] == "isolate_counts"
    assert lcc([*check, f"{EXAMPLE / 'demands.py'}:isolate_count"]) == 2
    assert "`isolate_counts`" in "".join(capsys.readouterr())
