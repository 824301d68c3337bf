import itertools

import pytest

from logicover.syntax import nodes as n
from logicover.syntax.parser import parse_formula, parse_module
from logicover.syntax.printer import show

MODULE = parse_module("param p\nset X\nchoose S ⊆ X\nchoose A[t ∈ 1..2] ⊆ X")
P = n.ParamRef("p")


@pytest.mark.parametrize(
    "text",
    [
        "∀ a, b ∈ X, c ∈ S where a ≠ b: a ∉ A[1] ∨ ∃ z ∈ {c}: z = a",
        "∀ a ∈ 1..2, a ∈ 1..2: ∃ a ∈ 0..a, b ∈ 0..a: p",
        "(∃ x ∈ X: p) ∧ ¬(∀ x ∈ X: p) ∧ ¬¬∃ x ∈ X: p",
        "∀ x ∈ X where (∃ c ∈ S: p): ¬(x ∉ S)",
        "(p → p) → p → (p ↔ (p ↔ p))",
        "(p ∧ p) ∧ p ∨ p",
        "¬(p < 1) ↔ (p < 1) = (¬p)",
        "p - (p - 1) * -2^-p + (-2)^(p^2)^3",
        "1 + (if p then 1 else 2)",
        "X ∖ (S ∪ X) ∩ S ⊆ {x ∈ X where p: p}",
        "∀ x ∈ X: {(x ∈ S)} = {}",
        "∀ x ∈ X: x.in + x.`two words` + x.`a``b` + x.`2020` > [1, 2][0]",
        r'"é\n\"\\" ≠ ""',
        "min(1e-07, 0.1, 1e+22, 100, ∞)",
        "||S| - sum(x ∈ S: x[0])|",
    ],
)
def test_canonical_text_is_printed_back(text):
    assert show(parse_formula(text, MODULE)) == text


def test_every_nesting_of_three_connectives_round_trips():
    binders = (n.Binder("x", n.SetRef("X")),)
    contexts = [
        n.Not,
        lambda f: n.And((f, P)),
        lambda f: n.And((P, f)),
        lambda f: n.Or((f, P)),
        lambda f: n.Or((P, f)),
        lambda f: n.Implies(f, P),
        lambda f: n.Implies(P, f),
        lambda f: n.Iff(f, P),
        lambda f: n.Iff(P, f),
        lambda f: n.Exists(binders, None, f),
        lambda f: n.Forall(binders, f, P),
        lambda f: n.If(P, P, f),
        lambda f: n.Compare("<", P, n.Negate(f)),
        lambda f: n.Member(f, n.SetLiteral((f,))),
    ]
    for outer, middle, inner in itertools.product(contexts, repeat=3):
        formula = outer(middle(inner(P)))
        assert parse_formula(show(formula), MODULE) == formula
