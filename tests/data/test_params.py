import math

import numpy as np
import pytest

from logicover.data.params import parse_value
from logicover.errors import SourceText, Span, UsageError
from logicover.syntax.statements import Param


def param(default):
    return Param(Span(SourceText("spec", "param p"), 0, 7), "p", default)


@pytest.mark.parametrize(
    ("default", "text", "value"),
    [
        (None, "-3", -3),
        (None, "1e3", 1000.0),
        (None, "0.5", 0.5),
        (None, "inf", math.inf),
        (None, "−∞", -math.inf),
        (None, "true", True),
        (None, '"12"', "12"),
        (None, "NA", "NA"),
        (None, "007", "007"),
        (None, "1_000", "1_000"),
        ("a", "12", "12"),
        ("a", "nan", "nan"),
        (1.5, "007", 7),
        (True, "0", False),
    ],
)
def test_values(default, text, value):
    parsed = parse_value(param(default), text)
    assert (parsed, type(parsed)) == (value, type(value))


@pytest.mark.parametrize(("default", "text"), [(1, "wide"), (1, "0,5"), (1, "true"), (True, "2"), (None, "NaN")])
def test_refused_values(default, text):
    with pytest.raises(UsageError, match="`p`"):
        parse_value(param(default), text)


def test_the_caller_beats_the_default_which_beats_the_data(bound):
    spec = "param a = 1\nparam b = 1\nparam c\nparam d"
    params = bound(spec, {"a": 2, "b": 2, "c": "FR"}, {"a": np.int8(3)}, unset={"d"}).params
    assert params == {"a": 3, "b": 1, "c": "FR"}
    assert type(params["a"]) is int


@pytest.mark.parametrize("value", [math.nan, np.float32("nan"), [1], None, "2"])
def test_a_given_value_must_suit_the_param(refused, value):
    assert isinstance(refused("param a = 1", params={"a": value}), UsageError)


def test_an_undeclared_param_gets_a_suggestion(refused):
    assert refused("param width = 1", params={"widht": 2}).help == "did you mean `width`?"
