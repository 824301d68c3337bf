import math
import random
import re
from pathlib import Path

import pytest

from logicover.errors import LogicoverError, SpecError
from logicover.syntax import nodes as n
from logicover.syntax import statements as s
from logicover.syntax.parser import parse_formula, parse_module
from logicover.syntax.structure import expressions_of
from logicover.syntax.words import RESERVED

TOUR = Path(__file__).with_name("tour.lc").read_text(encoding="utf-8")
PRELUDE = "param p\nparam q\nparam r\nset X, Z\ndata d[X, Z]\nchoose S ⊆ X\n"
MODULE = parse_module(PRELUDE)
P, Q, R = map(n.ParamRef, "pqr")


def parse(text):
    return parse_formula(text, MODULE)


def last(text):
    return parse_module(PRELUDE + text).statements[-1]


def expressions(module):
    return [part for statement in module.statements for part in expressions_of(statement)]


def test_statements():
    module = parse_module(TOUR)
    defaults = [param.default for param in module.all(s.Param)]
    assert [(type(value), value) for value in defaults[:4]] == [(float, 2.5), (int, -1), (str, "depot"), (bool, True)]
    assert defaults[4] is None
    assert [(declared.key, declared.at) for declared in module.all(s.Set)] == [
        ("name", s.At(False, ("east", "north"))),
        (None, s.At(True, ("opening year",))),
    ]
    assert [(data.sets, data.columns, data.default) for data in module.all(s.Data)] == [
        (("Farms",), None, 0),
        (("Farms", "Mills"), ("from", "to", "km"), math.inf),
    ]
    assert [choose.index for choose in module.all(s.Choose)] == [None, n.Binder("m", n.SetRef("Mills"))]
    assert [rule.name for rule in module.all(s.Rule)] == ["served", "line 19", "line 21"]
    assert [objective.maximize for objective in module.all(s.Objective)] == [False, True]
    assert module.columns_read == {("Farms", "east"), ("Mills", "type"), ("Mills", "opening year"), ("Mills", "rent")}


def test_mixture():
    text = "set X\nchoose mixture Q over space(X) with disc(2)\nmaximize mean_minus_variance(Q, X, 1)"
    _, mixture, objective = parse_module(text).statements
    assert (mixture.over, mixture.kernel, mixture.bandwidth) == (n.Call("space", (n.SetRef("X"),)), "disc", n.Number(2))
    assert objective.term.arguments[0] == n.MixtureRef("Q")


def test_each_span_holds_the_text_of_its_node():
    module = parse_module(TOUR)
    for node in (node for root in expressions(module) for node in root.walk()):
        assert all(node.span.start <= child.span.start < child.span.end <= node.span.end for child in node.children)
        if not node.free and not isinstance(node, n.Binder):
            assert parse_formula(node.span.text, module) == node


@pytest.mark.parametrize(
    ("text", "bracketed"),
    [
        ("p ↔ q → r ↔ p", "(p ↔ (q → r)) ↔ p"),
        ("p → q → r", "p → (q → r)"),
        ("p ∨ q ∧ ¬r → p", "(p ∨ (q ∧ (¬r))) → p"),
        ("¬p = q ∧ r", "(¬(p = q)) ∧ r"),
        ("p ∧ ∃ x ∈ X: q ∨ r ↔ p", "p ∧ (∃ x ∈ X: ((q ∨ r) ↔ p))"),
        ("¬∀ x ∈ X: p → q", "¬(∀ x ∈ X: (p → q))"),
        ("∀ x ∈ X ∃ c ∈ S: p", "∀ x ∈ X: (∃ c ∈ S: p)"),
        ("∀ x ∈ X where ∃ c ∈ S: p: q", "∀ x ∈ X where (∃ c ∈ S: p): q"),
        ("p ∨ if q then r else p ∧ q", "p ∨ (if q then r else (p ∧ q))"),
        ("X ∖ S ∪ X ∩ S", "(X ∖ S) ∪ (X ∩ S)"),
        ("1..p + 1 ∩ 2..3", "(1..(p + 1)) ∩ (2..3)"),
        ("p - q - r * p % q", "(p - q) - ((r * p) % q)"),
        ("-p^-q^r * 2", "(-(p^(-(q^r)))) * 2"),
        ("||p| - |q||", "|(|p|) - (|q|)|"),
        ("0 < p ≤ q", "0 < p ∧ p ≤ q"),
        ("r ∧ 0 < p ≤ q", "r ∧ 0 < p ∧ p ≤ q"),
        ("p ∉ 1..2", "¬(p ∈ 1..2)"),
        ("∀ a, b ∈ X: p", "∀ a ∈ X, b ∈ X: p"),
        ("count(a, b ∈ X, z ∈ Z where p: q)", "count(a ∈ X, b ∈ X, z ∈ Z where p: q)"),
        ("forall x in X: exists c in S: x not in S or not p and q", "∀ x ∈ X: ∃ c ∈ S: x ∉ S ∨ ¬p ∧ q"),
        ("p -> q implies r <-> p iff q", "p → q → r ↔ p ↔ q"),
        ("p == 1 and p != inf and p <= −q and p >= q", "p = 1 ∧ p ≠ ∞ ∧ p ≤ -q ∧ p ≥ q"),
        ("S subset X union S minus X inter S", "S ⊆ X ∪ S ∖ X ∩ S"),
    ],
)
def test_same_tree(text, bracketed):
    assert parse(text) == parse(bracketed)


def test_brackets_keep_a_conjunction_nested():
    assert parse("p ∧ q ∧ r") == n.And((P, Q, R))
    assert parse("((p ∧ q)) ∧ r") == n.And((n.And((P, Q)), R))


def test_a_second_subscript_is_a_component():
    assert parse('d[1, "a"][0]') == n.Component(n.Lookup("d", (n.Number(1), n.Text("a"))), n.Number(0))


def test_text_from_a_web_page_or_windows():
    pasted = "\ufeff" + TOUR.replace("\n", "\r\n").replace("    ", "\t").replace(" ∈ ", "\u00a0∈\u00a0")
    assert expressions(parse_module(pasted)) == expressions(parse_module(TOUR))


def test_brackets_and_comments_do_not_end_a_statement():
    assert last("p ∧\n\n# aside\n  (q\n∨ r\n)").formula == parse("p ∧ (q ∨ r)")


def test_names_are_normalised():
    assert last("param e\u0301\nparam x̄\nx̄ = \u00e9").formula.right == n.ParamRef("\u00e9")


@pytest.mark.parametrize("name", ["key", "at", "except", "columns", "default", "over", "with", "sum", "index", "note"])
def test_unreserved_word_is_a_name(name):
    assert last(f"param {name}\nrequire {name}: {name}").formula == n.ParamRef(name)


@pytest.mark.parametrize("word", sorted(RESERVED))
def test_reserved_word_is_only_a_column(word):
    assert last(f"set W key {word}\n∀ w ∈ W: w.{word}").formula.body.column == word
    with pytest.raises(SpecError, match="reserved"):
        last(f"param {word}")


@pytest.mark.parametrize(("text", "value"), [("-∞", -math.inf), ("+inf", math.inf), ("−1e3", -1000), ("007", 7)])
def test_signed_default(text, value):
    assert last(f"data w[X] default {text}").default == value


def test_a_declaration_hides_a_built_in_from_the_next_statement():
    use = last("let abs(a) = abs(a) + 1\nabs(p) > 0").formula.left
    assert use.declaration.body.left == n.Call("abs", (n.Var("a"),))


def test_a_variable_hides_a_declared_name():
    assert parse("∀ p ∈ 1..p: p > 0") == n.Forall(
        (n.Binder("p", n.Range(n.Number(1), P)),), None, n.Compare(">", n.Var("p"), n.Number(0))
    )


def test_a_shared_range_means_the_same_for_each_variable():
    assert parse("∀ a ∈ 1..3: ∀ a, b ∈ 0..a: a < b") == parse("∀ a ∈ 1..3: ∀ a2, b ∈ 0..a: a2 < b")


def test_a_let_is_typed_at_each_use():
    text = "let total(A) = sum(a ∈ A: a.w)\nlet both(a, b) = a = b\nboth(total(X), total(Z)) ∧ both(S, X)"
    assert parse_module(PRELUDE + text).columns_read == {("X", "w"), ("Z", "w")}


def test_a_formula_may_span_lines_but_not_be_empty():
    assert parse("  p\n∧ q") == n.And((P, Q))
    with pytest.raises(SpecError, match="expected an expression"):
        parse(" ")


def test_a_mutated_spec_gives_a_module_or_an_error():
    generator = random.Random(0)
    pieces = re.findall(r"\w+|\s+|.", TOUR)
    extras = [*pieces, "space(Farms)", "loglik", "mixture", "\0", "\ud800", "9" * 5000, "{}", "\\", "Open", "Active"]
    outcomes = []
    for _ in range(600):
        mutant = list(pieces)
        for _ in range(generator.randint(1, 2)):
            start = generator.randrange(len(mutant))
            mutant[start : start + generator.randint(0, 2)] = generator.sample(extras, generator.randint(0, 2))
        try:
            outcomes.append(type(parse_module("".join(mutant))))
        except LogicoverError as error:
            assert error.message in str(error)
            outcomes.append(type(error))
    assert set(outcomes) == {s.Module, SpecError}


def test_a_word_that_has_no_symbol_here_is_still_expected():
    with pytest.raises(SpecError, match="expected `in`"):
        parse_module("set X\nchoose S ⊆ X\n1 not (2)")
