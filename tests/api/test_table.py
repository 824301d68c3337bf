"""`result.table()`, against counts that are made from the distances."""

import html.parser
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

import logicover as lc
from logicover.solve.heuristics import greedy

VQ = "param eps = 1\nset X\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps"
FIGURES = ["covers", "only_covers", "rank", "gain"]


def table(text, data, **options):
    return lc.parse(text).solve(data, **options).table().to_pydict()


def expected(serves):
    """From a matrix with a row for each member."""
    rank, gain, left = {}, {}, serves.copy()
    for turn in range(1, len(serves) + 1):
        best = max((m for m in range(len(serves)) if m not in rank), key=lambda m: left[m].sum())
        rank[best], gain[best] = turn, left[best].sum()
        left[:, left[best].copy()] = False
    only = serves[:, serves.sum(axis=0) == 1].sum(axis=1)
    return [serves.sum(axis=1).tolist(), only.tolist(), *([of[m] for m in sorted(of)] for of in (rank, gain))]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("candidates", ["X", "space(X)"])
def test_the_figures(seed, candidates):
    X = np.random.default_rng(seed).random((60, 2))
    options = {"keep": range(8), "method": "greedy"} if candidates == "X" else {}
    found = table(VQ.replace("⊆ X", f"⊆ {candidates}"), {"X": X}, params={"eps": 0.2}, **options)
    assert list(found) == ["id", "X", *FIGURES, "objective_gain"]
    assert found["objective_gain"] == [1] * len(found["id"])
    assert [found[name] for name in FIGURES] == expected(cdist(found["X"], X) <= 0.2)


def test_rows_of_every_rule_count_and_exempt_ones_do_not():
    text = VQ + "\n∀ x ∈ X where x[0] > 1: count(c ∈ S: dist(x, c) ≤ 9) ≥ 1"
    assert table(text, {"X": [0, 1, 2]})["covers"] == [4]


def test_a_row_that_one_member_serves_in_two_ways_counts_once():
    text = "set X\nchoose S ⊆ X\n∀ x ∈ X: x ∈ S ∨ ∃ c ∈ S: dist(x, c) ≤ 1"
    assert table(text, {"X": [0, 1, 2]})["only_covers"] == [3]


def test_in_a_minimum_only_the_nearest_serves():
    text = "set X\nchoose S ⊆ X\n|S| ≤ 2\nminimize sum(x ∈ X: min(c ∈ S: dist(x, c)))"
    found = table(text, {"X": [0, 1, 2, 10, 11, 12, 13, 14]})
    assert (found["id"], found["covers"], found["rank"]) == ([1, 5], [3, 5], [2, 1])


@pytest.mark.parametrize("kernels", [False, True])
@pytest.mark.parametrize(
    ("size", "objective"),
    [
        (30, "minimize 5 + sum(c ∈ S: c[0]) + sum(x ∈ X: x[1] * min(c ∈ S: dist(x, c)))"),
        (30, "minimize sum(x ∈ X: min(c ∈ S where dist(x, c) < 0.7: dist(x, c)))"),
        (30, "maximize 2 + sum(x ∈ X where ∃ c ∈ S: dist(x, c) < 0.3: x[0])"),
        (30, "minimize max(x ∈ X: min(c ∈ S: dist(x, c)))"),
        (2100, "minimize sum(x ∈ X: min(0.2, min(c ∈ S: dist(x, c))))"),
    ],
)
def test_objective_gains_are_the_steps_of_the_objective_in_the_order_of_rank(size, objective, kernels, monkeypatch):
    data, count = {"X": np.random.default_rng(0).random((size, 2))}, 6 if size < 99 else 130
    result = lc.parse(f"set X\nchoose S ⊆ X\n|S| = {count}\n{objective}").solve(data, method="greedy")
    monkeypatch.setattr(greedy, "_DIRECT_WORK", 0 if kernels else 1e9)
    found, spec = result.table().sort_by("rank").to_pydict(), lc.parse(f"set X\nchoose S ⊆ X\n{objective}")
    values = [spec.verify(data, {"S": found["id"][:turn]}).objective for turn in range(7)]
    total = values[0] if np.isfinite(values[0]) else 0
    for value, gain in zip(values[1:], found["objective_gain"], strict=False):
        assert (gain is None) == np.isinf(value)
        assert gain is None or (total := total + gain) == pytest.approx(value)
    assert total + sum(found["objective_gain"][6:]) == pytest.approx(result.objective)


def test_own_columns_keep_their_values(tmp_path):
    (tmp_path / "X.csv").write_text(
        "zip,name,x,serial,depth,Rank,note\n02139,a,0.5,12345678901234567891,NA,7,\n10001,b,9,2,3,8,hi\n"
    )
    found = table(VQ.replace("set X", "set X key name at(x)"), {"X": tmp_path / "X.csv"})
    assert found == {
        "zip": ["02139", "10001"],
        "name": ["a", "b"],
        "x": [0.5, 9],
        "serial": ["12345678901234567891", "2"],
        "depth": [None, 3],
        "Rank": [7, 8],
        "note": [None, "hi"],
        "covers": [1, 1],
        "only_covers": [1, 1],
        "rank_": [1, 2],
        "gain": [1, 1],
        "objective_gain": [1, 1],
    }


def test_a_frames_index_is_the_id():
    found = table(VQ, {"X": pd.DataFrame({"x": [0, 5]}, index=["p", "q"])})
    assert (found["id"], found["x"]) == (["p", "q"], [0, 5])


def test_data_over_the_set_comes_along():
    text = VQ.replace("choose", "data price[X] default 4\nchoose") + "\nminimize sum(c ∈ S: price[c])"
    assert table(text, {"X": [0, 5], "price": {"at": [1], "price": [2.5]}})["price"] == [4, 2.5]


def test_sparse_points_are_left_out():
    assert list(table(VQ, {"X": csr_array(np.eye(3))})) == ["id", *FIGURES, "objective_gain"]


def test_several_sets_and_a_family():
    text = """
        set X, T
        choose S ⊆ 1..2
        choose A[t ∈ T] ⊆ X
        2 ∈ S
        ∀ t ∈ T, x ∈ X: ∃ c ∈ A[t]: dist(x, c) ≤ 1
    """
    found = table(text, {"X": [0, 1, 2], "T": ["am", "pm"]})
    assert (found["set"], found["id"], found["covers"]) == (["S", "A[am]", "A[pm]"], [2, 1, 1], [1, 3, 3])


def test_free_centres_take_the_names_of_the_coordinates():
    found = table(VQ.replace("⊆ X", "⊆ space(X)"), {"X": {"east": [0, 2], "north": [5, 5]}})
    assert (found["east"], found["north"], found["covers"]) == ([1], [5], [2])


def test_a_mixture_has_weights():
    found = table("set X\nchoose mixture Q over X with disc(1)\nmaximize loglik(Q, X)", {"X": [0, 1, 2, 9]})
    assert (found["id"], found["covers"]) == ([1, 3], [3, 1]) and found["weight"] == pytest.approx([0.75, 0.25])


def test_an_empty_answer_has_its_columns():
    assert table("set X\nchoose S ⊆ X", {"X": [[0, 1]]}) == {
        name: [] for name in ["id", "X", *FIGURES, "objective_gain"]
    }


def test_no_answer_has_no_table():
    with pytest.raises(lc.UsageError, match="infeasible"):
        table(VQ, {"X": [0, 9]}, drop=[0])


class Page(html.parser.HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_a_notebook_shows_ids_as_text():
    ids = ["<b>", "$a$", "=1+1", "[red]", r"\(a\)"]
    data = {"X": {"id": ids, "x": [0, 5, 10, 15, 20], "<i>": ids}}
    result = lc.parse(VQ.replace("set X", "set X key id at(x)")).solve(data)
    page = Page(result._repr_html_())
    assert "table" in page.tags and not {"b", "i"} & page.tags
    assert all("".join(page.texts).count(id) == 3 for id in ids) and max(text.count("$") for text in page.texts) == 1


def test_a_notebook_shows_a_result_without_a_table():
    assert "infeasible" in lc.parse(VQ).solve({"X": [0, 9]}, drop=[0])._repr_html_()
    assert "optimal" in pickle.loads(pickle.dumps(lc.parse(VQ).solve({"X": [0]})))._repr_html_()
