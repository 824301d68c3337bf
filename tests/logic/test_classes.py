import tomllib
from pathlib import Path

import pytest
from ground.enumeration import least_cost
from query.harness import analysed, formula_of

from logicover import logic
from logicover.errors import LimitError, SpecError
from logicover.testing import DECLARATIONS, World

CASES = tomllib.loads(Path(__file__).with_name("classes.toml").read_text(encoding="utf-8"))


def form_of(spec):
    return analysed(DECLARATIONS + spec).form


@pytest.mark.parametrize(("kind", "spec"), [(kind, spec) for kind in ("cover", "monotone") for spec in CASES[kind]])
def test_a_spec_that_factors(kind, spec):
    assert form_of(spec).kind == kind


@pytest.mark.parametrize("case", CASES["general"], ids=lambda case: case["spec"])
def test_a_general_spec_names_its_obstacle(case):
    form = form_of(case["spec"])
    assert form.kind == "general"
    assert case["reason"] in form.obstacle.reason
    assert form.obstacle.span.start >= len(DECLARATIONS)
    if "blames" in case:
        assert form.obstacle.span.text == case["blames"]


@pytest.mark.parametrize("case", CASES["refused"], ids=lambda case: case["spec"])
def test_what_is_not_linear_is_refused_at_its_line(case):
    with pytest.raises(SpecError, match=case["message"]) as caught:
        form_of(case["spec"])
    assert caught.value.line == DECLARATIONS.count("\n") + case["line"]


def test_a_mixture():
    assert analysed("set X\nchoose mixture Q over X with gaussian(1)\nmaximize loglik(Q, X)").form.kind == "mixture"


def pairs_of_hits(count):
    return " ∨ ".join(f"(∃ c ∈ S: c[0] = {i}) ∧ (∃ c ∈ S: c[1] = {i})" for i in range(count))


@pytest.mark.parametrize(("pairs", "kind", "clauses"), [(3, "cover", 8), (8, "cover", 256), (9, "monotone", 1)])
def test_a_rule_of_over_256_clauses_gets_helpers(pairs, kind, clauses):
    assert logic.count_clauses(formula_of(pairs_of_hits(pairs))) == 2**pairs
    form = form_of(pairs_of_hits(pairs))
    assert (form.kind, len(form.rules[0].clauses)) == (kind, clauses)


def test_the_helpers_of_a_long_rule_keep_its_meaning():
    world = World({"X": [(0, 1), (1, 2), (8, 0), (20, 8), (5, 6)]})
    assert least_cost(f"set X\nchoose S ⊆ X\n{pairs_of_hits(9)}", world) == 2


def test_a_rule_that_would_double_without_end_is_refused():
    rule = "|S| > 1"
    for size in range(12):
        rule = f"({rule}) ↔ |T| > {size}"
    with pytest.raises(LimitError, match="double"):
        form_of(rule)
