"""`choose S ⊆ space(X)` against exhaustive search in exact arithmetic."""

import itertools
import json
import threading
import time
from fractions import Fraction

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import logicover as lc
from logicover.cli.entry import run

HEAD = "set X\nchoose S ⊆ space(X)\n"
FREE = lc.parse(f"param r\n{HEAD}∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ r")
FINITE = lc.parse("param r\nset X\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ r")
OWN_RADII = lc.parse(f"{HEAD}data r[X]\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ r[x]")
EITHER = lc.parse(f"{HEAD}data r[X]\ndata group[X]\n∀ x ∈ X: ∃ y ∈ X, c ∈ S: group[y] = group[x] ∧ dist(y, c) ≤ r[y]")


def points(count, dimension=2, seed=0):
    return np.random.default_rng(seed).random((count, dimension))


def solved(matrix, right):
    """By elimination in fractions. None if the matrix is singular."""
    rows = [[*row, value] for row, value in zip(matrix, right, strict=True)]
    for k in range(len(rows)):
        pivot = next((i for i in range(k, len(rows)) if rows[i][k]), None)
        if pivot is None:
            return None
        rows[k], rows[pivot] = rows[pivot], rows[k]
        rows[k] = [value / rows[k][k] for value in rows[k]]
        rows = [
            row if i == k else [a - row[k] * b for a, b in zip(row, rows[k], strict=True)] for i, row in enumerate(rows)
        ]
    return [row[-1] for row in rows]


def fewest(X, radii, rows=None):
    """Balls that meet do so where the largest `dist² − r²` is least, which is a radical centre of at most d + 1."""
    P = np.array([[Fraction(value) for value in point] for point in X.tolist()])
    squares = np.array([Fraction(r) ** 2 for r in np.broadcast_to(radii, len(X)).tolist()])
    rows, kinds = list(range(len(X)) if rows is None else rows), set()
    for size in range(1, X.shape[1] + 2):
        for first, *others in itertools.combinations(range(len(X)), size):
            D = P[others] - P[first]
            weights = solved((2 * D @ D.T).tolist(), (D * D).sum(axis=1) + squares[first] - squares[others])
            if weights is not None:
                centre = P[first] + (np.array(weights) @ D if others else 0)
                kinds.add(frozenset(rows[i] for i in np.flatnonzero(((P - centre) ** 2).sum(axis=1) <= squares)))
    left, count = {frozenset(rows)}, 0
    while all(left):
        left, count = {rest - kind for rest in left for kind in kinds if min(rest) in kind}, count + 1
    return count


def covers(result, X, radii):
    return (cdist(X, result.selected["S"]).min(axis=1) <= radii * (1 + 1e-14)).all()


@pytest.mark.parametrize("dimension", [1, 2])
@pytest.mark.parametrize("seed", range(6))
def test_the_line_and_the_plane_are_exact(dimension, seed):
    X, radii = points(9, dimension, seed), 0.35 * points(9, 1, seed + 50).ravel()
    groups = np.random.default_rng(seed).integers(6, size=9)
    for result, optimum in (
        (FREE.solve({"X": X}, {"r": 0.1 * dimension}), fewest(X, 0.1 * dimension)),
        (OWN_RADII.solve({"X": X, "r": radii}, method="exact"), fewest(X, radii)),
        (EITHER.solve({"X": X, "r": radii / 2, "group": groups}), fewest(X, radii / 2, groups.tolist())),
    ):
        assert (result.status, result.objective) == ("optimal", optimum)


@pytest.mark.parametrize("seed", range(4))
def test_the_optimum_lies_between_bound_and_answer_in_space(seed):
    X = points(8, 3, seed)
    result = FREE.solve({"X": X}, {"r": 0.35})
    assert result.bound <= fewest(X, 0.35) == result.objective
    assert covers(result, X, 0.35)


@pytest.mark.parametrize("scale", [1, 2.0**-300, 2.0**200])
@pytest.mark.parametrize(
    ("X", "r", "centre"),
    [
        ([[0, 0], [6, 8]], 5, [3, 4]),
        ([[3, 4], [-5, 0], [0, -5], [4, -3], [-4, 3], [3, 4]], 5, [0, 0]),
        ([[0, 0, 0], [2, 4, 4]], 3, [1, 2, 2]),
        ([[1], [4]], 1.5, [2.5]),
    ],
)
def test_balls_that_only_touch_share_a_centre(X, r, centre, scale):
    result = FREE.solve({"X": scale * np.array(X, float)}, {"r": scale * r})
    assert (result.status, len(result.selected["S"])) == ("optimal", 1)
    assert np.array(result.selected["S"][0]) / scale == pytest.approx(centre, abs=1e-7)


def test_balls_that_miss_by_less_than_the_slack_are_not_called_optimal():
    result = FREE.solve({"X": [[0, 0], [6, 8]]}, {"r": 5 - 1e-12})
    assert (result.status, result.objective, result.bound) == ("feasible", 2, 1)
    assert "rounding" in result.to_dict()["warnings"][0]


@pytest.mark.parametrize(("r", "count"), [(0, 3), (1e-320, 3), (1e308, 1), (np.inf, 1), (-1, None)])
def test_extreme_radii(r, count):
    result = FREE.solve({"X": [[0, 0], [0, 0], [2, 1], [5, 5]]}, {"r": r})
    assert (result.status, result.objective) == ("optimal" if count else "infeasible", count)


def test_no_points_need_no_centres():
    assert FREE.solve({"X": []}, {"r": 1}).selected == {"S": []}


@pytest.mark.parametrize(
    ("rules", "objective"),
    [
        ("∀ x ∈ X where x[0] < 5: ∃ c ∈ S: dist(c, x) ≤ 1.5", 1),
        ("∀ x ∈ X: ∃ c ∈ S: x[0] > 5 ∨ 1.5 ≥ dist(c, x)", 1),
        ("∀ x ∈ X: min(c ∈ S: dist(x, c)) ≤ 1.5", 2),
        ("∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 2\n∃ c ∈ S: dist([5, 5], c) ≤ 1", 3),
        ("∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 2\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 1", 3),
        ("∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 2\nminimize 3 * |S| + 1", 7),
        ("∃ c ∈ S: true", 1),
    ],
)
def test_guards_and_several_rules(rules, objective):
    result = lc.parse(HEAD + rules).solve({"X": [[0, 0], [2, 0], [0, 2], [9, 9]]})
    assert (result.status, result.objective, result.bound) == ("optimal", objective, objective)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("∀ x ∈ X: ∃ c ∈ S: manhattan(x, c) ≤ 1", "by `dist` or `haversine` only"),
        ("∀ x ∈ X: ∃ c ∈ S: dist(x, c) < 1", "closed ball"),
        ("∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≥ 1", "unnegated"),
        ("∀ x ∈ X: count(c ∈ S: dist(x, c) ≤ 1) ≥ 2", "only hits"),
        ("|S| ≤ 2", "only hits"),
        ("minimize sum(c ∈ S: c[0])", "cost the same"),
        ("minimize 0 * |S|", "positive, finite"),
        ("∃ c ∈ S: dist([5, 5, 1], c) ≤ 1", "3 coordinates"),
    ],
)
def test_refusals_have_a_place(rules, message):
    with pytest.raises(lc.LogicoverError, match=rf"<spec>:3:\d+: .*{message}"):
        lc.parse(HEAD + rules).solve({"X": points(3)})


@pytest.mark.parametrize("option", [{"method": "l1"}, {"method": "exact"}, {"keep": [0]}, {"alternatives": 2}])
def test_options_that_need_candidates_are_refused(option):
    with pytest.raises(lc.LogicoverError, match="free centres"):
        FREE.solve({"X": points(5, 3)}, {"r": 0.3}, **option)


@pytest.mark.parametrize(("dimension", "r"), [(2, 0.15), (8, 0.65), (256, 4.55)])
def test_an_untimed_run_repeats_and_beats_the_points_themselves(dimension, r):
    X = points(40, dimension)
    first, second = (FREE.solve({"X": X}, {"r": r}, seed=3) for _ in range(2))
    assert first.selected == second.selected
    assert covers(first, X, r)
    assert first.bound <= first.objective < FINITE.solve({"X": X}, {"r": r}).objective


@pytest.mark.parametrize(("dimension", "r"), [(2, 0.05), (12, 0.9)])
def test_a_run_with_no_time_still_has_a_sparse_answer(dimension, r):
    X = points(3000, dimension)
    result = FREE.solve({"X": X}, {"r": r}, time_limit=0.2)
    assert covers(result, X, r)
    assert result.objective < 1000


def test_a_cancelled_search_keeps_its_answer():
    X, cancel = points(1500), threading.Event()
    threading.Timer(0.5, cancel.set).start()
    started = time.monotonic()
    result = FREE.solve({"X": X}, {"r": 0.06}, cancel=cancel)
    assert time.monotonic() - started < 8
    assert (result.status, result.to_dict()["stopped"]) == ("feasible", "interrupted")
    assert covers(result, X, 0.06)


def test_a_start_is_never_lost():
    X = points(40, 3)
    best = FREE.solve({"X": X}, {"r": 0.35})
    assert FREE.solve({"X": X}, {"r": 0.35}, start=best, time_limit=1e-3).objective <= best.objective


def test_the_commands(tmp_path, monkeypatch, capsys):
    def lcc(command, *options):
        code = run([command, "free.lc", "--data", "X.npy", "--json", *options])
        return code, json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "free.lc").write_text(f"param r = 0.2\n{HEAD}∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ r", "utf-8")
    np.save("X.npy", X := points(9))
    assert lcc("check")[1]["space"] == {"rows": 9, "dimension": 2}
    assert lcc("solve", "-o", "best.json")[1]["objective"] == fewest(X, 0.2)
    assert lcc("solve", "--start", "best.json")[1]["status"] == "optimal"
    assert lcc("verify", "--solution", "best.json")[0] == 0
    assert lcc("verify", "--solution", "best.json", "-p", "r=0.01")[0] == 3
    assert [row["objective"] for row in lcc("sweep", "-p", "r=0.1,0.3")[1]] == [fewest(X, 0.1), fewest(X, 0.3)]
    assert lcc("compile")[0] == 2
