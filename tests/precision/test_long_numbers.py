"""Whole numbers of up to 64 bits, which floats would merge."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from query.harness import JOINS

import logicover as lc
from logicover.driver.compiling import compile_spec
from logicover.query.store import Tuning
from logicover.runtime.run import Run
from logicover.testing import World, evaluate

T = 1_700_000_000_000_000_001
CELLS = [T, T + 1, T + 2, T + 2]
HEAD = "set X\nchoose S ⊆ X\n"


def value(term, data, params=None, head=HEAD, **options):
    return lc.parse(f"{head}let v = {term}").solve(data, params, **options).values["v"]


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("|values(x ∈ X: x.t)|", 3),
        (f"count(x ∈ X: x.t = {T + 1})", 1),
        (f"count(x ∈ X: x.t ≠ {T + 2})", 2),
        (f"count(x ∈ X: -x.t < -{T})", 3),
        ("count(x ∈ X: x.t > 1.7e18)", 4),
        (f"count(x ∈ X: x.t ∈ {{{T}, 5, {T + 1}}})", 2),
        (f"count(x ∈ X: x.t ∈ {T + 1}..{T + 5})", 3),
        ("count(a, b ∈ X: a.t - b.t = 1)", 3),
        ("count(a, b ∈ X: a.t ≥ b.t + 2)", 2),
        ("count(a, b ∈ X: abs(a.t - b.t) ≤ 1)", 12),
        ("count(x ∈ X: x.t * 1 = x.t)", 4),
        ("count(x ∈ X: x.t = max(y ∈ X: y.t))", 2),
        ("count(x ∈ X: x.t = min(y ∈ X where y.t ≥ x.t: y.t))", 4),
        ("max(x ∈ X: x.t)", T + 2),
        ("min(x ∈ X: fill(x.t, 0) - 1)", T - 1),
        (f"max({T}, {T + 1}, 3)", T + 1),
        (f"if |X| > 2 then {T} else 0", T),
    ],
)
def test_terms(term, expected):
    assert value(term, {"X": {"t": CELLS}}) == expected
    formula = lc.parse_formula(f"({term}) = {expected}", lc.parse(HEAD))
    assert evaluate(formula, World({"X": [(0,)] * 4}, columns={"X": {"t": CELLS}})) is True


@pytest.mark.parametrize("base", [T, -T, 2**63 + 5])
@pytest.mark.parametrize("kind", ["list", "arrow", "pandas", "masked", "csv", "parquet", "json"])
def test_a_column_with_blanks(kind, base, tmp_path):
    cells, dtype = [base, None, base + 1], "uint64" if base > 2**63 else "int64"
    frame = pd.DataFrame({"n": [1, 2, 3], "t": pd.array(cells, dtype.replace("uint", "UInt").replace("int", "Int"))})
    file = tmp_path / f"X.{kind}"
    if kind in ("csv", "parquet"):
        getattr(frame, f"to_{kind}")(file, index=False)
    elif kind == "json":
        file.write_text(f'[{{"t": {base}}}, {{"t": null}}, {{"t": {base + 1}}}]')
    given = {
        "list": {"t": cells},
        "arrow": pa.table({"t": pa.array(cells, dtype)}),
        "pandas": frame,
        "masked": {"t": np.ma.array(np.array([base, 0, base + 1], dtype), mask=[0, 1, 0])},
    }.get(kind, file)
    assert value("max(x ∈ X where ¬missing(x.t): x.t)", {"X": given}) == base + 1


def test_ids_and_references():
    head = "set X key name\ndata w[X]\nchoose S ⊆ X\n"
    data = {"X": {"name": [T, T + 1, 99], "boss": [T + 1, T + 1, T]}, "w": [1, 10, 100]}
    assert value("sum(x ∈ X: w[x.boss])", data, head=head) == 21
    assert value(f"w[{T + 1}]", data, head=head) == 10
    assert value("count(x ∈ X: id(x) = x.boss)", data, head=head) == 1
    assert value("count(x ∈ X: id(x) < x.boss)", data, head=head) == 2


def test_arrays_params_and_defaults():
    assert value("count(a, b ∈ X: a[0] = b[0])", np.array(CELLS)) == 6
    assert value("count(x ∈ X: x[1] = p)", [[0, T], [0, T + 1]], {"p": T}, "param p\n" + HEAD) == 1
    head = f"set X\ndata d[X, X] default {T + 1}\nchoose S ⊆ X\n"
    assert value(f"count(a, b ∈ X: d[a, b] = {T + 1})", {"d": [[T, None], [T + 1, 0]]}, head=head) == 2


def test_a_choice_among_them():
    result = lc.parse("set X\nchoose S ⊆ values(x ∈ X: x.t)\n∀ x ∈ X: x.t ∈ S").solve({"X": {"t": CELLS}}, keep=[T + 1])
    assert result.selected == {"S": [T, T + 1, T + 2]}


def test_a_key_with_two_of_them_is_a_conflict():
    with pytest.raises(lc.DataError, match="different values"):
        value("1", {"w": {"id": ["a", "a"], "w": [T, T + 1]}}, head="set X\ndata w[X]\nchoose S ⊆ X\n")


def test_an_extern_gets_integers_only_where_floats_would_not_do():
    seen = {}

    def same(long, short):
        seen.update(long=long.dtype, short=short.dtype)
        return long

    data, head = {"X": {"t": CELLS, "n": [1, 2, 3, 2**60]}}, "extern same(a, b)\n" + HEAD
    assert value("max(x ∈ X: same(x.t, x.n))", data, head=head, externs={"same": same}) == T + 2
    assert seen == {"long": np.int64, "short": np.float64}


@pytest.mark.parametrize(
    "test", ["c.t = x.t", "abs(c.t - x.t) ≤ 3", "0 ≤ x.t - c.t < 300", "x.t - 2 ≤ c.t ≤ x.t", "c.t + c.n > x.t"]
)
def test_every_join_finds_the_pairs_of_the_blocks(test):
    random = np.random.default_rng(0)
    data = {"X": {"t": T + random.integers(2000, size=120), "n": random.integers(1, 9, size=120)}}
    analysis = lc.parse(f"{HEAD}∀ x ∈ X: ∃ c ∈ S: {test}")._analysis
    plans = [Tuning(only=frozenset(only)) for only in ((), JOINS)]
    blocks, joined = (compile_spec(analysis, data, {}, {}, Run(), plan).stored.A.toarray() for plan in plans)
    assert (blocks == joined).all()
    assert 120 <= blocks.sum() < 120 * 120
