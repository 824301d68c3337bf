from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

COLUMNS = {"name": ["a", "b"], "n": [1, None], "ok": [True, False], "v": [[1.0, 2.0], [3.0, 4.0]], "tag": [None, "t"]}


def spelling(column):
    return [column.texts.words[code] for code in column.texts.codes]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_float_arrays_are_not_copied(bound, dtype):
    points = np.ones((5, 2), dtype)
    instance = bound("set X\ndata v[X]", {"X": points, "v": points})
    assert np.shares_memory(instance.sets["X"].points().vectors, points)
    assert np.shares_memory(instance.tables["v"].values.vectors, points)


@pytest.mark.parametrize("dtype", [">f8", ">f4", ">i2", "f2", "u1", "g", bool, object])
def test_any_dtype_and_layout_becomes_native_floats(bound, dtype):
    vectors = bound("set X", np.array([[1, 0, 1], [1, 1, 0]]).astype(dtype).T).sets["X"].points().vectors
    assert vectors.dtype in (np.float32, np.float64)
    assert vectors.flags.c_contiguous
    assert_array_equal(vectors, [[1, 1], [0, 1], [1, 0]])


@pytest.mark.parametrize(
    "given",
    [
        [1, None],
        (Decimal(1), "NA"),
        np.ma.array([1, 5], mask=[False, True]),
        pd.Series([1, None], dtype="Int64"),
        pd.Series([1, pd.NA], dtype=object),
        pd.Series([1, None], dtype="category"),
        pd.Series([1, np.nan], dtype="Sparse[float]"),
        pl.Series([True, None]),
        pa.array([Decimal(1), None]),
        pa.chunked_array([[1], [None]], pa.int8()),
    ],
)
def test_missing_numbers(bound, given):
    assert_array_equal(bound("set X\ndata y[X]", {"y": given}).tables["y"].values.numbers, [1, np.nan])


@pytest.mark.parametrize(
    "given",
    [
        ["b", "a"],
        np.array(["b", "a"]),
        np.array([b"b", b"a"]),
        pd.Index(["b", "a"]),
        pd.Series(["b", "a"], dtype="category"),
        pl.Series(["b", "a"], dtype=pl.Categorical),
    ],
)
def test_texts_are_ids(bound, given):
    items = bound("set X", {"X": given}).sets["X"]
    assert items.ids([0, 1]) == ["b", "a"]
    assert_array_equal(items.find(["a", "z"]), [1, -1])


@pytest.mark.parametrize(
    "make",
    [dict, pd.DataFrame, pl.DataFrame, pa.table, lambda columns: pa.table(columns).to_pylist()],
    ids=["dict", "pandas", "polars", "arrow", "records"],
)
def test_tables(bound, make):
    items = bound("set X key name at(v, n)", {"X": make(COLUMNS)}).sets["X"]
    assert items.ids([0, 1]) == ["a", "b"]
    assert items.column_names == tuple(COLUMNS)
    assert_array_equal(items.points().vectors, [[1, 2, 1], [3, 4, np.nan]])
    assert items.points().place(1) == "column `n` of `X`, row 2"
    assert_array_equal(items.column("ok").numbers, [1, 0])
    assert spelling(items.column("tag")) == ["", "t"]
    assert spelling(items.column("n")) == ["1", ""]


def test_an_odd_column_that_nothing_reads_does_no_harm(bound):
    items = bound("set X at(a)", {"X": {"a": [1, 2], "odd": [{}, object()]}}).sets["X"]
    assert items.points().vectors.shape == (2, 1)
    assert items.fingerprint()


def test_long_integers_stay_exact_as_ids(bound):
    ids = [2**53 + 1, 2**64 + 1]
    assert bound("set X key k", {"X": {"k": ids}}).sets["X"].ids([0, 1]) == ids


def test_a_frames_own_index_gives_ids(bound):
    frame = pd.DataFrame({"a": [1, 2, 3]})
    assert bound("set X", frame).sets["X"].fingerprint()
    items = bound("set X", frame[frame.a > 1]).sets["X"]
    assert items.ids([0, 1]) == [1, 2]
    assert items.fingerprint() is None
    assert_array_equal(items.points().vectors, [[2], [3]])


def test_a_series_is_matched_by_id_unless_the_set_has_none(bound):
    def values(elements, index):
        data = {"X": elements, "y": pd.Series([10, 20], index)}
        return bound("set X\ndata y[X]", data).tables["y"].values.numbers.tolist()

    assert values(["a", "b"], ["b", "a"]) == [20, 10]
    assert values(pd.DataFrame({"a": [1, 2]}, [5, 7]), [7, 5]) == [20, 10]
    assert values(np.zeros((2, 2)), [1, 0]) == [10, 20]
    assert values(["a", "b"], [7, 5]) == [10, 20]


LONG = pd.DataFrame({"a": ["r", "r", "s", "s"], "b": ["p", "q", "p", "q"], "v": [1, 2, 3, 4]})


@pytest.mark.parametrize(
    "frame",
    [
        LONG.iloc[::-1],
        LONG.set_index(["a", "b"]).v,
        LONG.pivot(index="a", columns="b", values="v").iloc[::-1],
        pd.DataFrame([[1, 2], [3, 4]]),
    ],
)
def test_frames_over_two_sets(bound, frame):
    table = bound("set A, B\ndata d[A, B]", {"A": ["r", "s"], "B": ["p", "q"], "d": frame}).tables["d"]
    assert_array_equal(table.values.numbers, [1, 2, 3, 4])


def test_sparse_data_keeps_stored_zeros_and_leaves_the_users_matrix_alone(bound):
    matrix = sparse.csr_array(([2.0, 0.0, 3.0], [2, 0, 2], [0, 0, 3]), shape=(2, 3))
    instance = bound("set A, B, X\ndata d[A, B]", {"d": matrix, "X": matrix})
    assert_array_equal(instance.tables["d"].keys, [3, 5])
    assert_array_equal(instance.tables["d"].values.numbers, [0, 5])
    assert instance.tables["d"].values.place(1) == "`d`, index [1, 2]"
    assert instance.sets["X"].points().vectors.has_canonical_format
    assert_array_equal(matrix.indices, [2, 0, 2])
    assert_array_equal(matrix.data, [2, 0, 3])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({1, 2}, "sorted"),
        (np.array([1j]), "complex"),
        ([[1, 2], 3], "index [1] is a single value"),
        ([[1, 2], [3, "x"]], 'index [1, 1] holds the text "x"'),
        ([{"a": 1}, 2], "row 2 is not an object"),
        (np.ones((2, 2, 2)), "2 × 2 × 2 array"),
        (3, "single value"),
        (pl.LazyFrame({"a": [1]}), "collect"),
        (pd.DataFrame({"a": [1, 2]}, [4, 4]), "reset_index"),
        (["a", None], "blank"),
    ],
)
def test_what_is_no_set(refused, given, cause):
    assert cause in str(refused("set X", {"X": given}))


@pytest.mark.parametrize(
    ("frame", "ids"),
    [
        (pd.DataFrame({"k": pd.period_range("2031-01", periods=2, freq="M")}), ["2031-01", "2031-02"]),
        (pd.DataFrame({"k": pd.cut([1, 5], [0, 2, 9])}), ["(0, 2]", "(2, 9]"]),
        (pl.DataFrame({"k": pl.Series([2**70, 1], dtype=pl.Int128)}), [2**70, 1]),
        (pl.DataFrame({"k": pl.Series(["a", "b"], dtype=pl.Object)}), ["a", "b"]),
    ],
)
def test_types_that_arrow_would_change(bound, frame, ids):
    assert bound("set X key k", frame).sets["X"].ids(np.arange(2)) == ids
