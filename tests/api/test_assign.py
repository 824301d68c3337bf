"""`Result.assign`, against loops over every pair."""

import copy
import gc
import json
import math
import pickle
import weakref
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

import logicover as lc

FACILITY = Path(__file__).parents[2] / "examples/facility"
HEAD = "set X\nchoose S ⊆ X\n"
COVER = HEAD + "require covered: ∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.3"
X = np.random.default_rng(0).random((24, 2))
NEW = np.random.default_rng(1).random((40, 2)) * 2 - 0.5
Y = np.arange(len(X)) % 2
D = cdist(X, X)


def solved(text, data=None, **options):
    return lc.parse(text).solve({"X": X} if data is None else data, **options)


def best(distances, members, allowed=None):
    """For each row of a matrix, the first nearest of the allowed members and its distance."""
    allowed = np.ones(distances.shape, bool) if allowed is None else allowed
    options = ([(row[c], c) for c in members if ok[c]] for row, ok in zip(distances, allowed, strict=True))
    return [min(some)[::-1] if some else (None, None) for some in options]


def assert_serves(table, expected, columns=("member", "distance")):
    members, distances = (table[name].to_pylist() for name in columns)
    assert members == [member for member, _ in expected]
    assert distances == pytest.approx([distance for _, distance in expected], abs=1e-9)


def lines(table):
    return [tuple(line.values()) for line in table.to_pylist()]


@pytest.mark.parametrize(
    ("text", "rule", "reach"),
    [
        ("require r: ∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.3", "r", 0.3),
        ("∀ x ∈ X: ∃ c ∈ S: exp(-dist(x, c)) ≥ exp(-0.3)", "line 3", 0.3),
        ("require r: ¬∃ x ∈ X: ∀ c ∈ S: dist(x, c) > 0.3", "r", 0.3),
        ("require r: ∀ x ∈ X: count(c ∈ S: dist(x, c) ≤ 0.5) ≥ 2", "r", 0.5),
        ("require r: ∀ x ∈ X: |S ∩ {z ∈ X: dist(x, z) ≤ 0.5}| ≥ 2", "r", 0.5),
        ("let Ball(c) = {z ∈ X: dist(z, c) ≤ 0.3}\nrequire r: ∀ x ∈ X: ∃ c ∈ S: x ∈ Ball(c)", "r", 0.3),
        ("require r: X ⊆ {x ∈ X: ∃ c ∈ X: c ∈ S ∧ dist(x, c) ≤ 0.3}", "r", 0.3),
        ("require r: ∀ x ∈ X: min(c ∈ S: dist(x, c)) ≤ 0.3", "r", 0.3),
        ("param e = inf\nrequire r: ∀ x ∈ X: min(c ∈ S: dist(x, c)) ≤ e\n|S| ≥ 2", "r", math.inf),
        ("require r: count(x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.2) ≥ 12", "r", 0.2),
        ("|S| ≤ 2\nmaximize count(x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.2)", "objective", 0.2),
        ("|S| ≤ 2\nmaximize |{x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.2}|", "objective", 0.2),
        ("|S| ≤ 2\nminimize count(x ∈ X: ¬∃ c ∈ S: dist(x, c) ≤ 0.2)", "objective", 0.2),
        ("|S| ≤ 2\nminimize sum(x ∈ X: x[0] * (1 - (∃ c ∈ S: dist(x, c) ≤ 0.2)))", "objective", 0.2),
        ("|S| ≤ 0\nmaximize count(x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.2)", "objective", 0.2),
        ("|S| ≥ 2\nminimize |S|\nmaximize count(x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.2)", "objective 2", 0.2),
        ("|S| ≤ 3\nminimize sum(x ∈ X: min(c ∈ S: dist(x, c)))", "objective", math.inf),
        ("|S| ≤ 3\nminimize sum(x ∈ X: min(c ∈ S: dist(x, c)^2))", "objective", math.inf),
        ("param e\n|S| ≤ 3\nrequire r: ∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ e\nminimize e", "r", None),
    ],
)
def test_every_spelling_of_a_hit(text, rule, reach):
    result = solved(HEAD + text)
    table, members, reach = result.assign(), result.selected["S"], reach or result.objective + 1e-12
    assert table.column_names == ["rule", "row", "member", "distance"]
    assert (table["rule"].to_pylist(), table["row"].to_pylist()) == ([rule] * len(X), list(range(len(X))))
    assert_serves(table, best(D, members, reach >= D))

    table, distances = result.assign(NEW), cdist(NEW, X)
    assert table["row"].to_pylist() == list(range(len(NEW)))
    assert_serves(table, best(distances, members, distances <= reach))
    assert_serves(table, best(distances, members), ("nearest", "nearest_distance"))


def test_exempt_rows_are_left_out_and_the_member_meets_the_condition():
    text = "data y[X]\n∀ x ∈ X: x[0] > 0.3 → ∃ c ∈ S: y[c] = y[x] ∧ dist(x, c) ≤ 0.4"
    result = solved(HEAD + text, {"X": X, "y": Y})
    rows, members, table = np.flatnonzero(X[:, 0] > 0.3), result.selected["S"], result.assign()
    assert table["row"].to_pylist() == rows.tolist()
    assert_serves(table, best(D[rows], members, ((Y[:, None] == Y) & (D <= 0.4))[rows]))
    distances = cdist(NEW, X)
    assert_serves(result.assign(NEW), best(distances, members, distances <= 0.4))


def test_a_new_point_is_held_to_the_columns_that_it_has():
    text = "set X at(a, b)\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: c.kind = x.kind ∧ dist(x, c) ≤ 0.4"
    kinds, new_kinds = np.array(["u", "v"])[Y], np.array(["v", "u"] * 20)
    result = solved(text, {"X": {"a": X[:, 0], "b": X[:, 1], "kind": kinds}})
    members, distances = result.selected["S"], cdist(NEW, X)
    table = result.assign({"kind": new_kinds, "b": NEW[:, 1], "a": NEW[:, 0]})
    assert_serves(table, best(distances, members, (new_kinds[:, None] == kinds) & (distances <= 0.4)))
    assert_serves(table, best(distances, members), ("nearest", "nearest_distance"))
    assert_serves(result.assign(NEW), best(distances, members, distances <= 0.4))


def test_a_min_picks_by_its_whole_term():
    result = solved(HEAD + "|S| = 4\nminimize sum(x ∈ X: min(c ∈ S: dist(x, c) + c[0]))")
    members = [c for c, _ in best(D + X[:, 0], result.selected["S"])]
    assert_serves(result.assign(), [(c, D[x, c]) for x, c in enumerate(members)])
    assert_serves(result.assign(X), best(D, result.selected["S"]), ("nearest", "nearest_distance"))


def test_a_family_and_two_variables():
    text = 'set X\nchoose A[t ∈ {"am", "pm"}] ⊆ X\n∀ x ∈ X, t ∈ {"am", "pm"}: ∃ c ∈ A[t]: dist(x, c) ≤ 0.3'
    result = solved(text, drop={"A": {"pm": solved(text).selected["A"]["am"][:1]}})
    for points, table in (X, result.assign()), (NEW, result.assign(NEW)):
        distances = cdist(points, X)
        each = {t: best(distances, members, distances <= 0.3) for t, members in result.selected["A"].items()}
        assert table["row"].to_pylist() == [f"x={x}, t={t}" for x in range(len(points)) for t in each]
        assert_serves(table, [each[t][x] for x in range(len(points)) for t in each])


def test_the_owner_of_a_set_serves_its_members():
    towns = {"name": ["a", "b", "c"], "x": [0, 1, 2], "y": [0, 0, 0], "people": [5, 1, 1]}
    sites = {"name": ["P", "Q"], "x": [0, 9], "y": [0, 0], "capacity": [2, 5], "rent": [1, 1]}
    result = lc.load(FACILITY / "capacities.lc").solve({"Towns": towns, "Sites": sites})
    assert lines(result.assign()) == [("assigned", "a", "Q", 9), ("assigned", "b", "P", 1), ("assigned", "c", "P", 2)]
    with pytest.raises(lc.UsageError, match="no distance"):
        result.assign([[0, 0]])


def test_several_chosen_sets_and_ids_of_several_types():
    text = """
        set X
        set Masts key name at(x)
        choose S ⊆ X
        choose M ⊆ Masts
        require either: ∀ x ∈ X: (∃ c ∈ S: dist(x, c) ≤ 1) ∨ ∃ m ∈ M: dist(x, m) ≤ 5
        require some: ∃ m ∈ M: m.x > 0
    """
    result = solved(text, {"X": [0, 8, 20], "Masts": {"name": ["hill"], "x": [4]}})
    assert lines(result.assign()) == [
        ("either", 0, "hill", 4),
        ("either", 1, "hill", 4),
        ("either", 2, "2", 0),
        ("some", None, "hill", None),
    ]


def test_with_no_distance_the_first_member_serves():
    covers = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 0], [0, 0, 1], [1, 0, 1]])
    result = solved("set R, C\ndata a[R, C]\nchoose S ⊆ C\n∀ r ∈ R: ∃ c ∈ S: a[r, c]", {"a": covers})
    assert_serves(result.assign(), [(0, None), (2, None), (0, None), (2, None), (0, None)])
    with pytest.raises(lc.UsageError, match="no distance"):
        result.assign([[0.5]])


def test_a_membership_is_a_hit_but_a_cost_or_a_conflict_is_not():
    text = "set V\nset E\nchoose S ⊆ V\nrequire touched: ∀ e ∈ E: ∃ v ∈ S: id(v) = e.u ∨ id(v) = e.v"
    edges = {"V": ["a", "b", "c"], "E": {"u": ["a", "b"], "v": ["b", "c"]}}
    assert lines(solved(text, edges).assign()) == [("touched", 0, "b", None), ("touched", 1, "b", None)]
    assert lines(solved("choose S ⊆ 1..4\nrequire r: ∀ i ∈ 2..3: i ∈ S", {}).assign()) == [
        ("r", 2, 2, None),
        ("r", 3, 3, None),
    ]
    packing = "∀ x ∈ X: count(c ∈ S: dist(x, c) ≤ 0.2) ≤ 1\nmaximize sum(x ∈ X: x[0] * (x ∈ S))"
    table = solved(HEAD + packing).assign()
    assert (table.num_rows, table.column_names) == (0, ["rule", "row", "member", "distance"])


def test_a_table_of_distances_with_gaps():
    text = "set A, B\ndata d[A, B] default ∞\nchoose S ⊆ B\n|S| ≤ 2\nminimize sum(a ∈ A: min(b ∈ S: d[a, b]))"
    result = solved(text, {"d": {"A": ["p", "p", "q"], "B": ["u", "v", "v"], "km": [1, 3, 2]}})
    assert lines(result.assign()) == [("objective", "p", "u", 1), ("objective", "q", "v", 2)]
    with pytest.raises(lc.UsageError, match="no distance"):
        result.assign(["r"])


def test_a_member_with_no_coordinates_still_serves():
    text = "set X at(a)\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: x = c ∨ (¬missing(x.a) ∧ ¬missing(c.a) ∧ dist(x, c) ≤ 1)"
    result = solved(text, {"X": {"a": [0, 1, 2, None]}})
    assert_serves(result.assign(), [(1, 1), (1, 0), (1, 1), (3, None)])
    assert lines(result.assign([7])) == [("line 3", 0, None, None, 1, 6)]


def haversine(a, b):
    (lat, lon), (lat2, lon2) = np.radians(a), np.radians(b)
    h = math.sin((lat - lat2) / 2) ** 2 + math.cos(lat) * math.cos(lat2) * math.sin((lon - lon2) / 2) ** 2
    return 2 * 6371.0088 * math.asin(math.sqrt(h))


@pytest.mark.parametrize(
    ("term", "metric", "reach"),
    [
        ("manhattan(x, c)", "cityblock", 0.4),
        ("chebyshev(c, x)", "chebyshev", 0.3),
        ("cosine_dist(x, c)", "cosine", 0.02),
        ("hamming(x, c)", lambda a, b: (a != b).sum(), 1),
        ("haversine(x, c)", haversine, 30),
        ("|x[0] - c[0]|", lambda a, b: abs(a[0] - b[0]), 0.1),
        ("(x[0] - c[0])^2 + (x[1] - c[1])^2", "sqeuclidean", 0.1),
        ("f(x, c)", lambda a, b: abs(a - b) @ [1, 2], 0.5),
    ],
)
def test_each_distance(term, metric, reach):
    text = f"extern f(a, b)\n{HEAD}∀ x ∈ X: ∃ c ∈ S: {term} ≤ {reach}"
    result = solved(text, externs={"f": lambda a, b: abs(a - b) @ [1, 2]})
    members, old, new = result.selected["S"], cdist(X, X, metric), cdist(NEW, X, metric)
    assert_serves(result.assign(), best(old, members, old <= reach))
    assert_serves(result.assign(NEW), best(new, members, new <= reach))
    assert_serves(result.assign(NEW), best(new, members), ("nearest", "nearest_distance"))


def test_of_a_similarity_more_is_nearer():
    result = solved(HEAD + "|S| = 3\nmaximize sum(x ∈ X: max(c ∈ S: dot(x, c)))")
    assert_serves(result.assign(NEW), [(c, -level) for c, level in best(-NEW @ X.T, result.selected["S"])])
    text = "set T\nchoose S ⊆ T\n∀ s ∈ T: ∃ c ∈ S: rouge_l(s.text, c.text) ≥ 0.5"
    result = solved(text, {"T": {"text": ["a b c d", "a b x y"]}}, keep=[0, 1])
    assert_serves(result.assign({"text": ["a b x y", "q"]}), [(1, 1), (None, None)])


@pytest.mark.parametrize("reach", [1, 12, 99])
def test_many_members_with_ties(reach):
    random = np.random.default_rng(reach)
    points, new = random.integers(60, size=(1500, 2)), random.integers(-9, 70, size=(1500, 2))
    text = f"{HEAD}∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ {reach}"
    result = solved(text, {"X": points}, keep=range(0, 1500, 2), method="greedy")
    members = np.array(result.selected["S"])
    for asked, table in (points, result.assign()), (new, result.assign(new)):
        distances = cdist(asked, points[members])
        nearest = list(zip(members[distances.argmin(axis=1)].tolist(), distances.min(axis=1), strict=True))
        assert_serves(table, [pair if pair[1] <= reach else (None, None) for pair in nearest])
    assert_serves(table, nearest, ("nearest", "nearest_distance"))


def test_every_form_of_new_points(tmp_path):
    text = "set X key name at(a, b)\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.3"
    result = solved(text, {"X": {"name": [f"p{i}" for i in range(len(X))], "a": X[:, 0], "b": X[:, 1]}})
    columns = {"other": ["?"] * len(NEW), "b": NEW[:, 1].tolist(), "a": NEW[:, 0].tolist()}
    np.save(tmp_path / "new.npy", NEW)
    np.savez(tmp_path / "new.npz", X=NEW, y=NEW[:, 0])
    np.savetxt(tmp_path / "new.csv", NEW[:, ::-1], delimiter=",", header="b,a", comments="")
    np.savetxt(tmp_path / "bare.csv", NEW, delimiter=",")
    (tmp_path / "new.json").write_text(json.dumps(columns))
    expected, table = result.assign(NEW), pa.table(columns)
    assert set(expected["nearest"].to_pylist()) <= set(result.selected["S"])
    for given in NEW.tolist(), columns, table, table.to_pylist(), *tmp_path.iterdir(), str(tmp_path / "new.csv"):
        assert result.assign(given) == expected
    assert result.assign(NEW[0]) == expected[:1]
    assert result.assign([]) == result.assign(NEW[:0]) == expected[:0]
    assert solved(COVER).assign(csr_array(NEW))["nearest_distance"] == expected["nearest_distance"]


def test_the_index_of_a_frame_is_no_coordinate_and_may_repeat():
    frame = pytest.importorskip("pandas").DataFrame(NEW, index=["same"] * len(NEW))
    result = solved(COVER)
    assert result.assign(frame) == result.assign(NEW)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.zeros((4, 3)), "have 3 coordinates, but those of `X` have 2"),
        ([1, 2, 3], "have 1 coordinate, but"),
        (np.zeros((2, 2, 2)), "one point a row"),
        ([[0, 0], [1, None]], r"missing: `new_points`, index \[1"),
        (["a", "b"], "texts"),
        ([["a", "b"]], "new_points"),
        (3, "single value"),
        ("nowhere.csv", "nowhere.csv"),
    ],
)
def test_bad_new_points(given, message):
    with pytest.raises(lc.DataError, match=message):
        solved(COVER).assign(given)


def test_a_coordinate_column_is_missing():
    result = solved("set X at(a, b)\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 1", {"X": {"a": [0], "b": [0]}})
    with pytest.raises(lc.DataError, match="no column `b`"):
        result.assign({"a": [1], "c": [2]})


def test_no_answer():
    with pytest.raises(lc.UsageError, match="infeasible"):
        solved(COVER + "\n|S| ≤ 1").assign()


def test_each_point_of_a_sweep_has_its_own():
    spec = lc.parse(f"param eps\n{HEAD}∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps")
    for result in spec.sweep({"X": X}, {"eps": [0.1, 0.4]}):
        distances = cdist(NEW, X)
        assert_serves(result.assign(NEW), best(distances, result.selected["S"], distances <= result.params["eps"]))


def test_a_result_is_copied_and_pickled():
    result = solved(f"extern f(a)\n{HEAD}∀ x ∈ X: ∃ c ∈ S: f(dist(x, c)) ≤ 0.3", externs={"f": lambda a: a})
    assert copy.deepcopy(result).assign() == result.assign()
    unpickled = pickle.loads(pickle.dumps(result))
    assert unpickled.to_dict() == result.to_dict()
    with pytest.raises(lc.UsageError, match="unpickled"):
        unpickled.assign()


def test_a_result_does_not_keep_the_matrix():
    problem = lc.parse(COVER).compile({"X": X})
    matrix, result = weakref.ref(problem.A), problem.solve("greedy")
    del problem
    gc.collect()
    assert matrix() is None
    assert result.assign().num_rows == len(X)


def test_free_centres_go_by_position():
    result = lc.parse("set X\nchoose S ⊆ space(X)\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 1").solve({"X": [0, 2, 10, 12]})
    assert result.assign().to_pydict()["member"] == [0, 0, 1, 1]
    new = result.assign([10.5, 5]).to_pydict()
    assert (new["member"], new["nearest_distance"]) == ([1, None], [0.5, 4])
