"""`--report`, and one set of a family by its id."""

import csv

import pytest

import logicover as lc
from logicover.cli.entry import run

DATA = {"X": {"name": ["a", "b", "c"], "w": [1, 2, 4]}, "Z": {"name": ["strict", "mixed"], "room": [3, 9]}}
HEAD = "set X key name\nset Z key name\nchoose A[z ∈ Z] ⊆ X\nlet load(z) = sum(x ∈ A[z]: x.w)\n"
FIXED = '∀ x ∈ X: (x ∈ A["strict"] ↔ x.w ≤ 2) ∧ (x ∈ A["mixed"] ↔ x.w > 2)\n'


@pytest.mark.parametrize(
    ("rule", "lines"),
    [
        ("∀ z ∈ Z: z.room ≥ load(z)", [("strict", 3, 3, 0), ("mixed", 4, 9, 5)]),
        ("∀ z ∈ Z where z.room > 5: 1 ≤ load(z) < 6", [("mixed", 4, 1, 3), ("mixed", 4, 6, 2)]),
        ("∀ z ∈ Z: z.room < 5 → ¬(|A[z]| > 4)", [("strict", 2, 4, 2)]),
        ("∀ z ∈ Z: |A[z]| ≥ 2 → load(z) ≤ 8", [("strict", 3, 8, 5)]),
        ("∀ z ∈ Z: load(z) ≥ 4 ∨ |A[z]| ≥ 2", [("mixed", 4, 4, 0), ("strict", 2, 2, 0)]),
        ('load("mixed") ≥ load("strict") ∧ |A["mixed"]| = 1', [(4, 3, 1), (1, 1, 0)]),
        ('max(x ∈ A["strict"]: x.w) ≤ 2.5', [(2, 2.5, 0.5)]),
        ("∀ x ∈ X: ∃ z ∈ Z: x ∈ A[z]", []),
    ],
)
def test_each_binding_has_its_value_limit_and_slack(rule, lines):
    report = lc.parse(f"{HEAD}{FIXED}require r: {rule}").solve(DATA).report()
    assert [tuple(row.values()) for row in report.to_pylist()] == [("r", *line) for line in lines]
    assert report.column_names[-3:] == ["value", "limit", "slack"]


def test_an_unknown_index_is_named():
    with pytest.raises(lc.DataError, match="'strikt' here, which is not in `Z`"):
        lc.parse(HEAD + '|A["strikt"]| ≥ 1').solve(DATA)


def test_the_command_saves_it(tmp_path):
    arguments = ["examples/reserve.lc", "--data", "examples/data/reserve", "--report", str(tmp_path / "r.csv")]
    assert run(["solve", *arguments]) == 0
    with (tmp_path / "r.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    assert [row["rule"] for row in rows] == ["targets"] * 5 + ["affordable"]
    assert all(float(row["slack"]) == pytest.approx(abs(float(row["value"]) - float(row["limit"]))) for row in rows)
