import random
import subprocess
import sys

import pytest
from hypothesis import given, settings

from logicover.errors import UsageError
from logicover.syntax import nodes as n
from logicover.syntax.parser import parse_formula, parse_module
from logicover.testing import DECLARATIONS, UNDEFINED, Element, conditions, evaluate, formulas, worlds
from logicover.testing.generator import Generator, Scope
from logicover.testing.templates import FORMULAS

MODULE = parse_module(DECLARATIONS)


@settings(max_examples=max(300, settings.default.max_examples))
@given(formulas(), worlds(missing=True))
def test_a_formula_prints_back_and_has_a_truth_value(formula, world):
    assert parse_formula(str(formula), MODULE) == formula
    assert evaluate(formula, world) in (True, False, UNDEFINED)


def test_formulas_use_every_kind_of_node():
    generator = Generator(FORMULAS["any"], random.Random(0).choice)
    texts = [generator.text("start", Scope(), 4) for _ in range(300)]
    seen = {type(node) for text in texts for node in parse_formula(text, MODULE).walk()}
    kinds = {kind for kind in vars(n).values() if isinstance(kind, type) and issubclass(kind, n.Node)}
    assert kinds - seen == {n.Node, n.Binding, n.ExternCall, n.MixtureRef}


@given(formulas("constant"))
def test_a_constant_mentions_no_choice(formula):
    assert not formula.mentions_choice


@given(formulas("factoring"), worlds())
def test_a_factoring_formula_is_defined(formula, world):
    assert formula.mentions_choice
    assert evaluate(formula, world) is not UNDEFINED


@given(conditions(), worlds())
def test_a_condition_is_about_two_elements(condition, world):
    assert condition.free <= {"x", "c"}
    assert not condition.mentions_choice
    for position in range(len(world.points["X"])):
        assert evaluate(condition, world, {"x": Element("X", 0), "c": Element("X", position)}) in (True, False)


@given(worlds(missing=True, max_size=2))
def test_the_arrays_fit_the_sets(world):
    data = world.data()
    assert data["d"].shape == (len(data["X"]), len(data["Z"]["size"]))
    assert max(data["d"].shape) <= 2
    assert data["tag"].dtype.kind == "U"


def test_unknown_kind():
    with pytest.raises(UsageError, match="factoring"):
        formulas("cover")


def test_the_import_error_names_the_extra():
    code = "import sys; sys.modules['hypothesis'] = None; import logicover.testing"
    assert "`testing` extra" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
