import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from logicover.errors import DataError, UsageError
from logicover.syntax.parser import parse_formula, parse_module
from logicover.testing import UNDEFINED, Element, World, evaluate
from logicover.testing.functions import ARITHMETIC

MODULE = parse_module("""\
param eps = 5
set X
data w[X]
data name[X]
extern twice(a)
let Heavy = {x ∈ X: w[x] > 1}
let near(a, c) = dist(a, c) ≤ eps
let same(a) = a
choose S ⊆ X
choose A[t ∈ 1..2] ⊆ {x ∈ X: id(x) ≥ t}
let served(x) = ∃ c ∈ S: near(x, c)
let U = w[2]
let nan = 0 / 0
""")

WORLD = World(
    points={"X": [(0, 1), (3, 5), (0, 1)]},
    columns={"X": {"age": [7, None, 9]}},
    tables={"w": [1, 2, None], "name": ["b", "a", None]},
    params={"eps": 5},
    externs={"twice": lambda a: 2 * a},
    selected={"S": {0, 1}, "A": {1: {0, 2}}},
    texts=["name"],
)

VALUES = {
    "-2^2 + 7 % -3": -6,
    "1 / -0": -math.inf,
    "true + true": 2,
    "log(0)": -math.inf,
    "exp(1000)": math.inf,
    "floor(-0.5) + ceil(0.5) + |-3| + sqrt(9)": 6,
    "min(nan, 2, 1) + max(nan, 2)": 3,
    "nan < 1 ∨ nan ≥ 1 ∨ nan = nan": False,
    "nan ≠ nan ∧ sqrt(-1) ≠ 0": True,
    '"a" < "b"': True,
    "twice(eps)": 10,
    # Points
    "dist([0, 1], [3, 5])": 5,
    "manhattan([0, 1], [3, 5])": 7,
    "chebyshev([0, 1], [3, 5])": 4,
    "hamming([0, 1], [3, 1])": 1,
    "dot([2, 1], [3, 5])": 11,
    "cosine_dist([1, 0], [-2, 0]) + cosine_dist([0.1, 0.7], [0.1, 0.7])": 2,
    "floor(haversine([0, 0], [90, 0]))": 10007,
    'rouge_l("The cat, sat", "the dog sat down here")': 0.5,
    'rouge_l("", "!")': 1,
    "count(a, b ∈ X: a = b)": 3,
    "count(a, b ∈ X: dist(a, b) = 0)": 5,
    # Ranges, empty ones too
    "(∀ x ∈ {}: false) ∧ ¬∃ x ∈ {}: true": True,
    "[sum(x ∈ {}: 1), min(x ∈ {}: 1), max(x ∈ {}: 1)]": (0, math.inf, -math.inf),
    "mean(x ∈ {}: 1) ≠ mean(x ∈ {}: 1)": True,
    "mean(i ∈ 1..4: i)": 2.5,
    "0.5..2.5": {1, 2},
    "sum(i ∈ 1..3, j ∈ i..3: 1)": 6,
    "min(i ∈ 0..1: i / i)": 1,
    "values(i ∈ 0..2: i / i)": {1},
    "sum(i ∈ {3, 1, 2}: if i = 3 then -1e16 else if i = 2 then 1e16 else 1)": 0,
    # Choices
    "X ∖ S": {2},
    "A[1]": {2},
    "A[2]": set(),
    "A[3]": UNDEFINED,
    "∀ c ∈ X, eps ∈ {0}: served(c)": True,
    "sum(c ∈ S: 0.1) + 0.1 = 0.3": True,
    "sum(c ∈ 1..2: 0.1) + 0.1 = 0.3": False,
    "same(|S|) < 2 + 1e-10": False,
    "|S| < 2 + 1e-8 ∧ |S| < ∞": True,
    "max(c ∈ S: w[c]) < 2 + 1e-10": True,
    "(|S| = 2) < 1 + 1e-10": True,
    # Undefined values
    "U * 0": UNDEFINED,
    "w[3]": UNDEFINED,
    'w["1"]': 2,
    'w["01"]': UNDEFINED,
    "U > 0 ∧ false": False,
    "U > 0 ∨ true": True,
    "U > 0 → false": UNDEFINED,
    "U > 0 ↔ U > 0": UNDEFINED,
    "∀ t ∈ 0..2: t > 0 → w[t - 1] > 0": True,
    "∀ x ∈ X where w[x] > 0: true": True,
    "∃ x ∈ X where w[x] > 2: true": UNDEFINED,
    "if U > 0 then 1 else 1": 1,
    "if U > 0 then 1 else 2": UNDEFINED,
    "missing(U) ∧ missing(name[2]) ∧ ¬missing(nan)": True,
    "sum(x ∈ X: fill(x.age, 1))": 17,
    "sum(x ∈ X where w[x] > 0: 0)": UNDEFINED,
    "count(x ∈ X where w[x] > 0: x ∈ S)": 2,
    "Heavy": UNDEFINED,
    "Heavy ∩ S": {1},
    "Heavy ⊆ X": True,
    "Heavy = S": False,
    "∃ x ∈ Heavy: x[0] = 3": True,
    "∀ x ∈ Heavy: x[0] = 3": UNDEFINED,
    "∃ i ∈ 1..U: true": UNDEFINED,
    "1 ∈ {1, U}": True,
}


@pytest.mark.parametrize(("text", "expected"), VALUES.items())
def test_value(text, expected):
    value = evaluate(parse_formula(text, MODULE), WORLD)
    assert value == expected
    assert isinstance(value, bool) == isinstance(expected, bool)


@pytest.mark.parametrize("text", ["¬w[1]", "name[0] = 1"])
def test_error_of_the_data(text):
    with pytest.raises(DataError):
        evaluate(parse_formula(text, MODULE), WORLD)


def test_free_variables_need_values():
    body = parse_formula("∀ x ∈ X, t ∈ 1..3: x[0] = t", MODULE).body
    assert evaluate(body, WORLD, {"x": Element("X", 1), "t": 3}) is True
    with pytest.raises(UsageError, match="`t`"):
        evaluate(body, WORLD, {"x": Element("X", 1)})


@pytest.mark.parametrize(("op", "ufunc"), [("/", np.divide), ("%", np.mod), ("^", np.power)])
def test_arithmetic_agrees_with_numpy(op, ufunc):
    numbers = [0.0, -0.0, 1.0, -1.0, 0.25, 3.0, -3.0, -4.0, 1e200, -1e200, math.inf, -math.inf, math.nan]
    a, b = np.array(list(itertools.product(numbers, repeat=2))).T
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(list(map(ARITHMETIC[op], a.tolist(), b.tolist())), ufunc(a, b), rtol=1e-15)


def test_data_as_arrays():
    data = WORLD.data()
    np.testing.assert_equal(data["X"], {"p0": [0, 3, 0], "p1": [1, 5, 1], "age": [7, math.nan, 9]})
    np.testing.assert_equal(data["w"], [1, 2, math.nan])
    assert data["name"].tolist() == ["b", "a", ""]


def test_data_with_no_entries_keeps_its_shape():
    world = replace(WORLD, points={"X": [], "Z": [(1, 1)]}, columns={}, tables={"d": []}, axes={"d": "XZ"})
    assert {name: array.shape for name, array in world.data().items()} == {"X": (0, 2), "Z": (1, 2), "d": (0, 1)}
