"""The properties have teeth: each plausible mistake in a rewrite is caught, on generated formulas alone."""

import random
import re
from dataclasses import replace

import pytest
from ground.enumeration import least_cost
from query.harness import analysed, formula_of

from logicover import logic
from logicover.logic import extremes, negation, quantifiers
from logicover.syntax import nodes as n
from logicover.syntax import scope
from logicover.testing import DECLARATIONS, assert_equivalent
from logicover.testing.generator import Generator, Scope
from logicover.testing.random_worlds import random_world
from logicover.testing.templates import FORMULAS


def flip_negated_comparisons(signed):
    def broken(node, positive):
        if isinstance(node, n.Compare) and node.op in "<≤>≥" and not positive:
            return signed(replace(node, op={"<": "≥", "≤": ">", ">": "≤", "≥": "<"}[node.op]), True)
        return signed(node, positive)

    return broken


def drop_unused_quantifiers(narrowest):
    def broken(universal, binder, body, place):
        return narrowest(universal, binder, body, place) if binder.name in body.free else body

    return broken


def forget_the_empty_range(_):
    return lambda op, least, limit: n.Truth(op != ("≤" if least else "≥"))


def capture(rebind):
    return lambda node, values, taken: rebind(node, values, set() if values else taken)


# Each mistake, with a pattern that a formula must match to be worth trying.
MISTAKES = {
    "¬(a < b) becomes a ≥ b": (negation, "_signed", flip_negated_comparisons, r"[/^] .*[<≤>≥]"),
    "an unused quantifier goes": (quantifiers, "_narrowest", drop_unused_quantifiers, "[∀∃]"),
    "t = ∞ is forgotten": (extremes, "_over_nothing", forget_the_empty_range, r"min\(\w ∈ \([ST]\).*≤ (eps|k)"),
    "a call captures": (scope, "_rebind", capture, r"served\(c|clearance\(z|(Ball|crowd)\(x"),
}


def cases(telltales):
    pick = random.Random(0).choice
    generator = Generator(FORMULAS["factoring"], pick)
    for _ in range(20_000):
        text = generator.text("start", Scope(), 3)
        if len(text) < 150 and re.search(telltales, text):
            yield text, [random_world(pick, [0, 1, 2, 2], missing=False) for _ in range(6)]


def keeps_the_meaning(text, world):
    formula = formula_of(text)
    assert_equivalent(formula, logic.normalise(formula), world)


def has_the_right_rows(text, world):
    if analysed(DECLARATIONS + text).form.factors:
        least_cost(DECLARATIONS + text, world)


@pytest.fixture(params=MISTAKES)
def telltales(request, monkeypatch):
    module, name, breaking, telltales = MISTAKES[request.param]
    analysed.cache_clear()
    monkeypatch.setattr(module, name, breaking(getattr(module, name)))
    yield telltales
    analysed.cache_clear()


@pytest.mark.parametrize("holds", [keeps_the_meaning, has_the_right_rows])
def test_a_mistake_is_caught(holds, telltales):
    with pytest.raises(AssertionError, match=r"the formulas differ|the spec is"):
        for text, worlds in cases(telltales):
            for world in worlds:
                holds(text, world)
