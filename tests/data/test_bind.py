import numpy as np
import pytest
from numpy.testing import assert_array_equal

from logicover.errors import DataError

PAIRS = "set A, B\ndata d[A, B]"
EDGES = {"A": ["r", "s"], "B": ["p", "q"]}


def long(*rows):
    return [dict(zip("abv", row, strict=False)) for row in rows]


def test_an_array_may_hold_vectors(bound):
    instance = bound(PAIRS, {"d": np.arange(12).reshape(2, 3, 2)})
    assert (instance.sets["A"].size, instance.sets["B"].size) == (2, 3)
    assert instance.sets["B"].source == "inferred from `d`"
    assert instance.tables["d"].values.kind == "vector"
    assert_array_equal(instance.tables["d"].values.vectors[4], [8, 9])


def test_a_long_table_is_sorted_by_key(bound):
    table = bound(f"{PAIRS} default 9", {**EDGES, "d": long(("s", "q", 0), ("r", "q", None), ("s", "q", 0))}).tables[
        "d"
    ]
    assert_array_equal(table.keys, [1, 3])
    assert_array_equal(table.values.numbers, [np.nan, 0])
    assert table.values.place(0) == "column `v` of `d`, row 2"
    assert (table.default, table.relation) == (9, False)


def test_a_full_long_table_is_dense(bound):
    table = bound("set A\ndata y[A]", {"A": ["r", "s"], "y": long(("s", "high"), ("r", "low"))}).tables["y"]
    assert table.keys is None
    assert [table.values.texts.words[code] for code in table.values.texts.codes] == ["low", "high"]


def test_a_relation_infers_its_set_row_by_row(bound):
    instance = bound("set V\ndata edge[V, V]", {"edge": long((5, 2), (9, 5), (5, 2))})
    assert instance.sets["V"].ids([0, 1, 2]) == [5, 2, 9]
    assert instance.tables["edge"].relation
    assert_array_equal(instance.tables["edge"].keys, [1, 6])
    assert_array_equal(instance.tables["edge"].values.numbers, [1, 1])


def test_a_set_is_inferred_from_all_its_data(bound):
    data = {"u": long((7, 1)), "w": long(("x", 2), ("7", 3))}
    instance = bound("set A\ndata u[A]\ndata w[A]", data)
    assert instance.sets["A"].ids([0, 1]) == ["7", "x"]
    assert_array_equal(instance.tables["w"].values.numbers, [3, 2])


def test_one_column_holds_values_unless_it_is_named_as_the_key(bound):
    data = {"A": [0.5, 0.7], "y": {"a": [1, 1]}}
    assert bound("set A\ndata y[A]", data).tables["y"].keys is None
    assert_array_equal(bound("set A\ndata y[A] columns(a)", data).tables["y"].keys, [1])


def test_a_matrix_matches_both_edges_by_id(bound, save):
    data = {"A": ["r", "s"], "B": ["1", "2", "3"], "d": save("d.csv", ",3,1\ns,5,\nr,7,8\n")}
    table = bound(PAIRS, data).tables["d"]
    assert_array_equal(table.keys, [0, 2, 3, 5])
    assert_array_equal(table.values.numbers, [8, 7, np.nan, 5])
    assert table.values.place(2) == "column `1` of d.csv, row 1 (line 2)"


def test_integers_find_their_plain_spelling(bound):
    assert_array_equal(bound("set X", {"X": ["07", "7"]}).sets["X"].find(np.array([7, 7.5, np.nan])), [1, -1, -1])
    keyed = bound("set X key k", {"X": {"k": [9, 7]}}).sets["X"]
    assert_array_equal(keyed.find(["7", "07", "9.0"]), [1, -1, -1])
    assert_array_equal(keyed.find(np.array([9, 8, np.inf, np.nan])), [0, -1, -1, -1])
    assert_array_equal(bound("set X", [4, 4]).sets["X"].find(np.array([1, 2, -1, 0.5, np.nan])), [1, -1, -1, -1, -1])


def test_empty_sets(bound):
    instance = bound("set A key k at(x, y)\nset B\ndata d[A, B]\ndata y[A]", {"A": [], "B": [1], "d": [], "y": []})
    assert instance.sets["A"].size == 0
    assert instance.sets["A"].column("any").numbers.shape == (0,)
    assert instance.tables["d"].values.numbers.shape == (0,)


@pytest.mark.parametrize(
    ("declaration", "point"),
    [
        ("set X key k", ("u", "v")),
        ("set X key k at(*)", ("u", "v")),
        ("set X at(* except K, u)", ("v",)),
        ("set X at(v, u)", ("v", "u")),
    ],
)
def test_point_columns(bound, save, declaration, point):
    items = bound(declaration, save("a.csv", ",k,u,v\n0,a,1,2\n")).sets["X"]
    assert items.points().vectors.tolist() == [[{"u": 1, "v": 2}[name] for name in point]]
    assert items.point_columns == point


@pytest.mark.parametrize(
    ("spec", "given", "cause"),
    [
        ("set X\nlet top = max(x ∈ X: x.U)", {"u": [1], "v": [2]}, "reads its column `u`"),
        ("set X", {"u": [1], "v": ["a"]}, 'the text "a"'),
        ("set X", ["a"], "no coordinates"),
    ],
)
def test_points_are_not_guessed(bound, spec, given, cause):
    with pytest.raises(DataError, match=cause):
        bound(spec, {"X": given}).sets["X"].points()


def test_a_fingerprint_follows_the_content_and_not_the_format(bound, save):
    def fingerprint(given):
        return bound("set X", {"X": given}).sets["X"].fingerprint()

    same = [[[1, 2], [3, 4]], np.array([[1, 2], [3, 4]], "f4"), save("a.csv", "1;2\n3;4,0\n")]
    assert len(set(map(fingerprint, same))) == 1
    assert fingerprint([[3, 4], [1, 2]]) != fingerprint(same[0]) != fingerprint([1, 2, 3, 4])
    assert fingerprint({"k": ["a", "b"]}) != fingerprint({"k": ["b", "a"]})
    assert fingerprint(["a"]) is None


@pytest.mark.parametrize(
    ("spec", "data", "line", "cause"),
    [
        (PAIRS, EDGES, 2, "no data is given for `d`"),
        ("set A key k\ndata y[A]", {"y": [1]}, 1, "no data is given for `A`"),
        (PAIRS, {"A": ["r"], "B": ["p", "q"], "d": [[1], [2]]}, 2, "transpose"),
        (PAIRS, {"d": [1, 2]}, 2, "over 2 sets"),
        (PAIRS, {**EDGES, "d": long(("r", "z", 1))}, 2, '"z" in column `b` of `d`, row 1 is not an id of `B`'),
        (PAIRS, {"d": long(("r", "p", 1), ("r", "p", 2))}, 2, 'the key "r", "p" has different values'),
        (PAIRS, {"d": long(("r", None, 1))}, 2, "blank"),
        (PAIRS, {"d": {name: [5] for name in "wxyz"}}, 2, "columns("),
        (f"{PAIRS} columns(a, z)", {"d": long(("r", "p"))}, 2, "no column `z`"),
        (f"{PAIRS}\ndata y[A]", {"d": long(("r", "p")), "y": [1]}, 3, "accidental"),
        (f"{PAIRS}\ndata y[A]", {"d": [[1]], "y": [1, 2]}, 3, "`A` has 1 (inferred from `d`)"),
        ("set X key k", {"X": {"k": [4, 5, 4]}}, 1, 'the id "4" is repeated in column `k` of `X`, row 3'),
        ("set X at(u)", {"X": [1]}, 1, "names columns"),
        ("param k", {}, 1, "`k` has no value"),
        ("param k", {"k": [1, 2]}, 1, "takes one value"),
        ("extern f(a)", {}, 1, "extern `f`"),
    ],
)
def test_misfits_point_at_the_declaration(refused, spec, data, line, cause):
    error = refused(spec, data)
    assert isinstance(error, DataError)
    assert error.line == line
    assert cause in str(error)


def test_only_declared_externs_are_kept(bound):
    assert bound("extern f(a)", externs={"f": abs, "g": len}).externs == {"f": abs}
