"""Where a param that is an objective may stand, and which terms it is compared with."""

import pytest

import logicover as lc
from logicover.logic.threshold import find_threshold
from logicover.syntax.parser import parse_module

HEAD = """param r
param other = 1
set X
data w[X]
choose S ⊆ X
let near(x) = ∃ c ∈ S: dist(x, c) ≤ r
let Ball(x) = {c ∈ X: r ≥ dist(x, c)}
"""


def threshold(rule, objective="minimize r"):
    return find_threshold(parse_module(f"{HEAD}{rule}\n{objective}\n", "spec"))


@pytest.mark.parametrize(
    "rule",
    [
        "∀ x ∈ X: near(x)",
        "∀ x ∈ X: ¬(∀ c ∈ S: dist(x, c) > r)",
        "∀ x ∈ X: Ball(x) ∩ S ≠ {}",
        "∀ x ∈ X: |Ball(x) ∩ S| ≥ 2",
        "∀ x ∈ X: count(c ∈ S: dist(x, c) ≤ r) ≠ 0",
        "∀ x ∈ X: min(c ∈ S: dist(x, c)) ≤ r",
        "max(x ∈ X: min(c ∈ S: dist(x, c))) ≤ r",
        "count(x ∈ X: ¬near(x)) ≤ 2",
        "10 - count(x ∈ X: near(x)) ≤ 2",
        "mean(x ∈ X: near(x)) ≥ 0.5",
        "X ⊆ {x ∈ X: near(x)}",
    ],
)
def test_the_compared_term_is_found_with_its_variables(rule):
    found = threshold(rule)
    (site,) = found.compared
    assert (found.name, found.rank, found.sign, found.weights) == ("r", 0, 1, ())
    assert site.term.name == "dist"
    assert site.term.free == {binder.name for binder in site.binders}


@pytest.mark.parametrize(
    "total",
    [
        "sum(x ∈ X where near(x): w[x])",
        "sum(x ∈ X: w[x] * near(x))",
        "-sum(x ∈ X: if near(x) then 0 else w[x])",
    ],
)
def test_a_weight_from_the_data_is_noted(total):
    assert [str(site.term) for site in threshold(f"{total} ≥ 3").weights] == ["w[x]"]


def test_guards_are_kept_and_idle_variables_dropped():
    rule = "∀ t ∈ 1..3, a, b ∈ S where a ≠ b: w[a] > 0 → dist(a, b) ≥ r"
    found = threshold(rule, "minimize |S|\nmaximize r")
    (site,) = found.compared
    assert (found.rank, found.sign, site.witness) == (1, -1, False)
    assert [binder.name for binder in site.binders] == ["a", "b"]
    assert list(map(str, site.guards)) == ["a ≠ b", "w[a] > 0"]


def test_another_objective_is_no_search():
    assert threshold("∀ x ∈ X: near(x)", "minimize |S|") is None


@pytest.mark.parametrize(
    ("rule", "objective", "place", "words"),
    [
        ("∀ x ∈ X: ∃ c ∈ S: dist(x, c) < r", "minimize r", "dist(x, c) < r", "strict"),
        ("∀ a, b ∈ S: dist(a, b) ≤ r → a = b", "maximize r", "dist(a, b) ≤ r", "negated"),
        ("∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 2 * r", "minimize r", "r", "one whole side"),
        ("∀ x ∈ X: ∃ c ∈ S: dist(x, c) = r", "minimize r", "dist(x, c) = r", "may tighten"),
        ("∀ x ∈ X: near(x)", "maximize r", "dist(x, c) ≤ r", "tightens"),
        ("∀ a, b ∈ S: dist(a, b) ≥ r", "minimize r", "dist(a, b) ≥ r", "tightens"),
        ("count(x ∈ X: near(x)) ≤ 3", "minimize r", "dist(x, c) ≤ r", "tightens"),
        ("count(x ∈ X: near(x)) = 3", "minimize r", "dist(x, c) ≤ r", "may tighten"),
        ("sum(x ∈ X: -2 * near(x)) ≥ -3", "minimize r", "dist(x, c) ≤ r", "tightens"),
        ("∀ x ∈ X: near(x) ↔ w[x] > 0", "minimize r", "dist(x, c) ≤ r", "may tighten"),
        ("∀ x ∈ X: Ball(x) ⊆ S", "minimize r", "r ≥ dist(x, c)", "tightens"),
        ("count(x ∈ X: ¬near(x)) ≤ r", "minimize r", "count(x ∈ X: ¬near(x)) ≤ r", "only one side"),
        ("choose T ⊆ {x ∈ X: w[x] ≤ r}", "minimize r", "{x ∈ X: w[x] ≤ r}", "candidates"),
        ("∀ x ∈ X: near(x)", "minimize r\nminimize other", "other", "only one objective"),
        ("∀ x ∈ X: near(x)", "minimize r\nminimize r + |S|", "r", "one whole side"),
    ],
)
def test_a_use_that_the_search_cannot_trust_is_refused_at_its_place(rule, objective, place, words):
    with pytest.raises(lc.SpecError, match=words) as caught:
        lc.parse(f"{HEAD}{rule}\n{objective}\n")
    assert caught.value.span.text == place
