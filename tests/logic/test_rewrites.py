import pytest
from hypothesis import given
from logic.rewriting import checked
from query.harness import examples, formula_of

from logicover import logic
from logicover.logic.cnf import MOST_CLAUSES
from logicover.syntax.shapes import conjuncts
from logicover.testing import formulas, worlds

SMALL_WORLDS = worlds(max_size=2) | worlds(missing=True, max_size=2)


@pytest.mark.parametrize("rewrite", logic.REWRITES)
@examples(40)
@given(formula=formulas(), world=SMALL_WORLDS)
def test_a_rewrite_alone(rewrite, formula, world):
    checked(rewrite, formula, world)


@examples(60)
@given(formulas() | formulas("factoring"), SMALL_WORLDS)
def test_the_rewrites_in_order(formula, world):
    for rewrite in logic.REWRITES:
        formula = checked(rewrite, formula, world)


@given(formulas() | formulas("factoring"))
def test_the_growth_of_cnf_is_predicted(formula):
    for rewrite in logic.REWRITES[:-1]:
        formula = rewrite(formula)
    predicted, clauses = logic.count_clauses(formula), conjuncts(logic.to_cnf(formula))
    made = sum(clause.mentions_choice for clause in clauses)
    assert made <= predicted
    # Constants that stand alone are predicted as one clause however many they are, and `true` is dropped.
    if made == len(clauses) and "true" not in str(formula) and predicted <= MOST_CLAUSES:
        assert made == predicted


@pytest.mark.parametrize(
    ("rewrite", "before", "after"),
    [
        (logic.expand_lets, "∀ c ∈ X: served(c)", "∀ c ∈ X: ∃ c2 ∈ S: dist(c, c2) ≤ eps"),
        (logic.eliminate_sets, "Flagged ⊆ S", "∀ e ∈ Flagged: e ∈ S"),
        (logic.eliminate_sets, "|S ∩ Flagged| ≥ 2", "count(e ∈ S: e ∈ Flagged) ≥ 2"),
        (logic.quantify_extremes, "min(c ∈ S: c[0]) ≤ eps", "eps = ∞ ∨ ∃ c ∈ S: c[0] ≤ eps"),
        (logic.quantify_extremes, "min(c ∈ S: c[0] / c[1]) ≥ 1", "¬∃ c ∈ S: c[0] / c[1] < 1"),
        (logic.quantify_extremes, "count(c ∈ S: flag[c]) = 0", "¬∃ c ∈ S: flag[c]"),
        (logic.push_negation, "¬∃ c ∈ S: c[0] / c[1] < 1 ∧ c[0] = 0", "∀ c ∈ S: ¬(c[0] / c[1] < 1) ∨ c[0] ≠ 0"),
        (logic.move_quantifiers, "∀ x ∈ X: x ∈ S ∨ |T| > 1", "(∀ x ∈ X: x ∈ S) ∨ |T| > 1"),
        (logic.move_quantifiers, "∀ x ∈ X: |T| > 1", "(∀ x ∈ X: false) ∨ |T| > 1"),
        (logic.to_cnf, "|T| > 1 ∨ ∀ x ∈ X: x ∈ S", "∀ x ∈ X: |T| > 1 ∨ x ∈ S"),
    ],
)
def test_worked_example(rewrite, before, after):
    assert checked(rewrite, formula_of(before)) == formula_of(after)
