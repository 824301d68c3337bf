"""A program that would not fit is refused from a sample, with about its true size and the statement to blame."""

import re
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

import logicover as lc
from logicover.driver.memory import left_in_groups

HEAD = "set X\nchoose S ⊆ X\nrequire small: |S| ≥ 1\n"
POINTS = {"X": np.random.default_rng(0).random((30_000, 2))}


@pytest.mark.parametrize(
    ("text", "blamed", "count"),
    [
        ("|S| ≤ 5\nmaximize sum(x ∈ S, c ∈ S: dist(x, c))", "the objective", 9e8),
        ("require apart: ∀ a ∈ S, b ∈ S where a[0] < b[0]: a[1] < b[1]", "`apart`", 2.25e8),
        ("require pairs: ∀ x ∈ X, y ∈ X: x ∈ S ∨ y ∈ S", "`pairs`", 9e8),
        ("require heard: ∀ x ∈ X: sum(c ∈ S: dist(x, c)) ≥ 3", "`heard`", 9e8),
        ("choose A[s ∈ X] ⊆ X\n∀ s ∈ X: |A[s]| ≥ 1", "family `A`", 9e8),
    ],
)
def test_the_refusal(text, blamed, count):
    with pytest.raises(lc.LimitError, match=blamed) as refusal:
        lc.parse(HEAD + text).solve(POINTS, memory="20GB", time_limit=60)
    figure = re.search(r"for (?:the )?([\d,]+)", refusal.value.message)[1]
    assert int(figure.replace(",", "")) == pytest.approx(count, rel=0.3)


def test_check_estimates_rows_that_it_could_never_list():
    report = lc.parse("set X\nchoose S ⊆ X\n∀ x ∈ X, y ∈ X, z ∈ X: x ∈ S ∨ y ∈ S ∨ z ∈ S").check(POINTS)
    assert report["estimate"]["rows"] == pytest.approx(30_000**3, rel=0.01)


def test_one_crowded_row_does_not_pass_for_all(monkeypatch):
    monkeypatch.setattr("logicover.ground.assembly.WORTH_ESTIMATING", 0)
    spec = lc.parse("param hub\nset X\nchoose S ⊆ X\n∀ x ∈ X, y ∈ X where x[0] = hub ∨ x = y: x ∈ S ∨ y ∈ S")
    hub = int(np.random.default_rng(0).permutation(5000)[0])  # the first row of the sample
    assert spec.compile({"X": np.arange(5000)}, {"hub": hub}, memory="12MB").A.shape[0] == 9999


def test_a_dense_cover_is_solved_without_its_matrix_or_refused():
    spec, inputs = lc.load("cover.lc"), {"data": "points.npz", "params": {"eps": 0.4}, "memory": "10MB"}
    assert spec.solve(**inputs, method="greedy").model["nonzeros"] is None
    with pytest.raises(lc.LimitError, match=r"GB.*`covered`"):
        spec.solve(**inputs, method="exact")


def test_an_export_that_would_not_fit(lcc):
    ran = lcc("compile cover.lc --data points.npz -p eps=0.2 --memory 15MB -o model.lp")
    assert ran.status == 2 and "Pyomo model" in ran.err and "`covered`" in ran.err


def test_the_limit_of_a_container():
    for group, limit in ("job", "1000"), ("job/step", "max"):
        Path(group).mkdir()
        for name, text in ("max", limit), ("current", "700"), ("stat", "anon 500\ninactive_file 200\n"):
            Path(group, f"memory.{name}").write_text(text)
    Path("membership").write_text("0::/job/step\n")
    assert list(left_in_groups(Path(), Path("membership"))) == [500]
    assert list(left_in_groups(Path(), Path("absent"))) == []


@pytest.mark.parametrize(
    ("text", "memory", "fits"),
    [
        ("|S| ≤ 500\nminimize sum(x ∈ X: min(c ∈ S: dist(x, c)))", "1GB", True),
        ("∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.4", "1GB", True),
        ("∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.4", "10MB", False),
        ("∀ a, b ∈ S where a ≠ b: dist(a, b) > 0.004\n∀ x ∈ X: sum(c ∈ S where c = x: x[0]) ≤ 0.01", "46MB", False),
    ],
)
def test_check_and_solve_agree_on_what_fits(text, memory, fits):
    spec = lc.parse(HEAD + text)
    estimate = spec.check(POINTS, memory=memory)["estimate"]
    assert estimate["fits"] == fits and estimate["bytes"] < 1.3e9
    with nullcontext() if fits else pytest.raises(lc.LimitError):
        assert spec.solve(POINTS, method="greedy", memory=memory).verified
