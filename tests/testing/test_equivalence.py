import pytest
from hypothesis import given

from logicover.syntax.parser import parse_formula, parse_module
from logicover.syntax.scope import inline_lets
from logicover.testing import DECLARATIONS, World, assert_equivalent, formulas, worlds

MODULE = parse_module(DECLARATIONS + "choose A[x ∈ X] ⊆ Z")


def check(before, after, world=None):
    assert_equivalent(parse_formula(before, MODULE), parse_formula(after, MODULE), world)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("¬∀ x ∈ X where flag[x]: x ∈ S", "∃ x ∈ Flagged: x ∉ S"),
        ("min(c ∈ S: c[0]) ≤ eps", "eps = ∞ ∨ ∃ c ∈ S: c[0] ≤ eps"),
        ("∀ x ∈ X: |A[x]| ≥ 1", "∀ x ∈ X: ∃ z ∈ Z: z ∈ A[x]"),
        ("weight[9] > 0", "false"),
        ("false ∧ weight[9] > 0", "weight[9] > 0"),
    ],
)
def test_accepts(before, after):
    check(before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param("∃ c ∈ S: eps ≥ 0 ∨ flag[c]", "eps ≥ 0 ∨ ∃ c ∈ S: flag[c]", id="forgets the empty set"),
        pytest.param("min(c ∈ S: c[0]) ≤ ∞", "∃ c ∈ S: c[0] ≤ ∞", id="forgets infinity"),
        pytest.param("¬(mean(c ∈ S: 2) < 1)", "mean(c ∈ S: 2) ≥ 1", id="forgets NaN"),
        pytest.param("∀ x ∈ X: flag[x] ∨ ¬flag[x]", "true", id="forgets missing values"),
        pytest.param("∀ c ∈ X: served(c)", "∀ c ∈ X: ∃ c ∈ S: near(c, c)", id="captures"),
        pytest.param("∀ x ∈ X: ∃ z ∈ Z: z ∈ A[x]", "∃ z ∈ Z: ∀ x ∈ X: z ∈ A[x]", id="swaps quantifiers"),
        pytest.param("false", "weight[9] > 0", id="makes it undefined"),
    ],
)
def test_rejects(before, after):
    with pytest.raises(AssertionError) as caught:
        check(before, after)
    assert all(text in str(caught.value) for text in (f"before: {before}\n", f"after:  {after}\n", "selected = "))


def test_rejects_a_variable_left_unbound():
    before = parse_formula("∀ x ∈ X: x ∈ S", MODULE)
    with pytest.raises(AssertionError, match="`x` unbound"):
        assert_equivalent(before, before.body)


@pytest.mark.parametrize("before", ["|S| > 0", "S ≠ X"])
def test_a_sample_of_selections_has_the_extremes(before):
    with pytest.raises(AssertionError):
        check(before, "true", World({"X": [(i, 0) for i in range(40)]}))


@given(formulas(), worlds(missing=True, max_size=3))
def test_inlining_lets_agrees_with_evaluating_them(formula, world):
    assert_equivalent(formula, inline_lets(formula), world)
