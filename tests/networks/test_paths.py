"""`path` against Floyd and Warshall's algorithm, under every plan; and the clauses and functions that go with it."""

import numpy as np
import pytest
from query.harness import FALLBACK, compiled, forcing
from query.plans import grounding
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import logicover as lc
from logicover.geometry.roads import Roads
from logicover.query.store import Tuning
from logicover.runtime.run import Run

HEAD = "set V, H, C\ndata d[V, V]\ndata home[H]\ndata site[C]\ndata r[H]\nchoose S ⊆ C\n"
TRIP = "path(d, site[c], home[h])"


def network(seed, size=40, whole=False):
    """Lengths in tenths tie often, and round differently from either end."""
    rng = np.random.default_rng(seed)
    keys = rng.choice(size * size, int(size * rng.uniform(1, 5)), replace=False)
    return csr_array((rng.integers(0, 8, len(keys)) / (1 if whole else 10), np.divmod(keys, size)), (size, size))


def floyd_warshall(matrix):
    lengths, entries = np.full(matrix.shape, np.inf), matrix.tocoo()
    lengths[entries.row, entries.col] = entries.data
    np.fill_diagonal(lengths, 0)
    for middle in range(len(lengths)):
        lengths = np.minimum(lengths, lengths[:, [middle]] + lengths[[middle]])
    return lengths


def world(seed, homes, sites):
    rng, d = np.random.default_rng(seed), network(seed, whole=seed % 3 == 0)
    radii = rng.choice([0, 0.3, 0.6, 0.7, 1.1, 4, np.inf], homes)
    return {"d": d, "home": rng.integers(40, size=homes), "site": rng.integers(40, size=sites), "r": radii}


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("starts", "ends"), [(40, 2), (2, 40), (40, 40)])
def test_lengths_are_the_shortest_and_the_same_to_the_last_bit(seed, starts, ends):
    matrix = network(seed, whole=seed % 3 == 0)
    a, b = np.divmod(np.arange(starts * ends), ends)
    roads = Roads(matrix, most_tabled=0)
    found = roads.between(roads.number[a], roads.number[b], Run(threads=2))
    assert found == pytest.approx(floyd_warshall(matrix)[a, b])
    assert np.array_equal(found, dijkstra(matrix)[a, b])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("homes", "sites"), [(60, 5), (4, 60)])
@pytest.mark.parametrize(
    "test",
    [
        f"{TRIP} ≤ 0.6",
        f"{TRIP} < r[h]",
        "path(d, home[h], site[c]) ≤ r[h]",
        f"2 * {TRIP} + id(c) / 50 ≤ 1.5",
        f"exp(-{TRIP}) ≥ r[h]",
        f"{TRIP} + path(d, home[h], site[c]) ≤ 2",
        f"{TRIP} < ∞",
    ],
)
def test_the_join_gives_the_matrix_of_the_fallback(seed, homes, sites, test):
    text, data = f"{HEAD}∀ h ∈ H: ∃ c ∈ S: {test}", world(seed, homes, sites)
    expected, _ = grounding(text, data, FALLBACK)
    for block in 7, 500:
        assert grounding(text, data, forcing("shortest paths", block=block))[0] == expected


def test_a_cover_has_the_pairs_within_reach():
    data = world(3, 30, 20)
    matrix = compiled(f"{HEAD}∀ h ∈ H: ∃ c ∈ S: {TRIP} ≤ 9", data, tuning=forcing("shortest paths", block=50)).program.A
    assert np.array_equal(matrix.toarray(), floyd_warshall(data["d"])[np.ix_(data["site"], data["home"])].T <= 9)


def ring(size, seed=0):
    rng, around = np.random.default_rng(seed), np.arange(size)
    ends = np.append(around, around), np.append((around + 1) % size, (around + rng.integers(2, 9, size)) % size)
    return csr_array((rng.uniform(1, 2, 2 * size), ends), (size, size))


def test_a_median_on_a_network_too_large_for_a_table():
    size = int(Tuning.block**0.5) + 1
    spec = "set V\ndata d[V, V] symmetric\nchoose S ⊆ {v ∈ V: id(v) % 100 = 0}\n|S| ≤ 2\n"
    result = lc.parse(f"{spec}minimize sum(v ∈ V: min(c ∈ S: path(d, c, v)))").solve({"d": ring(size)})
    lengths = dijkstra(ring(size), directed=False, indices=np.arange(0, size, 100))
    assert result.objective == pytest.approx(np.minimum(lengths[:, None], lengths[None]).sum(axis=2).min())
    assert result.assign()["distance"].to_numpy().sum() == pytest.approx(result.objective)


@pytest.mark.parametrize("hops", ["∃ w ∈ V: e[v, w] ∧ e[w, c]", "∃ w, u ∈ V: e[v, w] ∧ e[w, u] ∧ (u = c ∨ e[c, u])"])
def test_hops_are_a_sparse_product(hops):
    text, data = f"set V\ndata e[V, V]\nchoose S ⊆ V\n∀ v ∈ V: ∃ c ∈ S: {hops}", {"e": ring(50) > 0}
    found, used = grounding(text, data, forcing("sparse product", "stored entries", block=20))
    assert found == grounding(text, data, FALLBACK)[0]
    assert "sparse product" in used


def entries(clauses, rows):
    spec = f'set V\ndata d[V, V] {clauses} default -1\nchoose S ⊆ V\nlet ab = d["a", "b"]\nlet ba = d["b", "a"]'
    values = lc.parse(f'{spec}\nlet aa = d["a", "a"]').solve({"d": lc.relation(rows)}).values
    return values["ab"], values["ba"], values["aa"]


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("repeated min", (2, 3, 4)),
        ("repeated sum", (7, 3, 4)),
        ("symmetric repeated min", (2, 2, 4)),
        ("repeated max symmetric", (5, 5, 4)),
        ("symmetric repeated sum", (10, 10, 4)),
        ("symmetric repeated last", (3, 3, 4)),
    ],
)
def test_repeats_are_settled_over_both_ways(clauses, expected):
    assert entries(clauses, [("a", "b", 5), ("a", "b", 2), ("b", "a", 3), ("a", "a", 4)]) == expected


def test_a_symmetric_matrix_may_fill_one_triangle():
    spec = lc.parse("set V\ndata d[V, V] symmetric\nchoose S ⊆ V\nlet back = d[1, 0]")
    assert spec.solve({"d": np.array([[0, 7], [np.nan, 0]])}).values == {"back": 7}
    with pytest.raises(lc.DataError, match="different values") as caught:
        spec.solve({"d": np.array([[0, 7], [6, 0]])})
    assert "repeated min" in caught.value.help


def test_zeros_in_a_dense_matrix_are_warned_of_and_a_negative_length_is_placed():
    spec = lc.parse("set V\ndata d[V, V]\nchoose S ⊆ V\n∀ v ∈ V: ∃ c ∈ S: path(d, c, v) ≤ 1")
    assert any("edge of no length" in warning for warning in spec.solve({"d": np.eye(3)[::-1]}).warnings)
    with pytest.raises(lc.DataError, match=r"negative length -2 in .*\[1, 0\]"):
        spec.solve({"d": np.array([[0, 1], [-2, 0]])})


@pytest.mark.parametrize("size", [5, 3000])
def test_argmin_takes_the_first_of_equals(size):
    points = np.random.default_rng(0).integers(20, size=(size, 2)) * 1.0
    spec = "set X\nchoose S ⊆ X\nlet total = sum(x ∈ X: id(argmin(p ∈ X where p ≠ x: dist(p, x))))"
    lengths = np.linalg.norm(points[:, None] - points, axis=2) + np.diag(np.full(size, np.inf))
    assert lc.parse(spec).solve({"X": points}).values["total"] == lengths.argmin(axis=1).sum()


def test_argmax_passes_over_nan_and_is_undefined_over_nothing():
    lets = "let a = argmax(i ∈ 0..3: sqrt(i - 2) - ∞)\nlet b = argmax(i ∈ 0..1: sqrt(i - 2))"
    result = lc.parse(f"set X\nchoose S ⊆ X\n{lets}").solve({"X": [0]})
    assert result.values == {"a": 2, "b": None}
    assert "nothing to choose from" in result.warnings[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("data e[V, W] symmetric", "only data over one set twice"),
        ("data e[V, V] repeated mean", "cannot take the `mean`"),
        ("data e[V, V] symmetric symmetric", "given twice"),
        ("let p(a) = path(V, a, a)", "first needs the name of `data`"),
        ("∀ w ∈ W: path(d, w, w) ≤ 1", "must be an element of `V`"),
        ("let p = argmin(a, b ∈ V: 1)", "binds one variable"),
        ("let p = argmin(a ∈ S: 1)", "cannot depend on a choice"),
    ],
)
def test_mistakes(line, message):
    with pytest.raises(lc.SpecError, match=message):
        lc.parse(f"set V, W\ndata d[V, V]\nchoose S ⊆ V\n{line}")


def test_the_new_words_stay_free_as_names():
    spec = "set symmetric\ndata repeated[symmetric]\nlet argmin(x) = repeated[x]\nchoose S ⊆ symmetric\n"
    assert lc.parse(f"{spec}maximize sum(x ∈ S: argmin(x))").solve({"repeated": [1, -1]}).objective == 1
