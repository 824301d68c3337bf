import json
from pathlib import Path

import pytest

VQ = "sweep vq.lc --data line.json"
DEMAND = """
param eps
param k = 1
set X
choose S ⊆ X
let spare = |X ∖ S|
require covered: ∀ x ∈ X: count(c ∈ S: dist(x, c) ≤ eps) ≥ k
"""


def test_the_table_has_a_row_a_point_with_the_first_param_slowest(lcc):
    Path("demand.lc").write_text(DEMAND, encoding="utf-8")
    ran = lcc("sweep demand.lc --data line.json -p eps=0.5,1 -p k=1..2")
    assert (ran.status, ran.err) == (0, "")
    assert ran.out.splitlines() == [
        "eps  k  status      objective  bound  members  spare  note",
        "0.5  1  optimal             6      6        6      0",
        "0.5  2  infeasible          -      -        -      -  cannot meet covered",
        "  1  1  optimal             2      2        2      4",
        "  1  2  optimal             5      5        5      1",
    ]


@pytest.mark.parametrize("options", ["--threads 3 --memory 3GB", "--method l1 --backend pyomo", "--keep 0 --drop 4"])
def test_each_result_is_that_of_solve(lcc, options):
    swept = lcc(f"{VQ} -p eps=0..2,inf {options} --json -o all.json").json
    assert swept == json.loads(Path("all.json").read_text())
    alone = [lcc(f"solve vq.lc --data line.json -p eps={eps} {options} --json").json for eps in (0, 1, 2, "inf")]
    assert [{**result, "seconds": 0} for result in swept] == [{**result, "seconds": 0} for result in alone]


@pytest.mark.parametrize(
    ("default", "text", "values"),
    [
        ("", "-1..1, 2.5,true,wide", [-1, 0, 1, 2.5, True, "wide"]),
        ("", '"1..2",""', ["1..2", ""]),
        ('= "a"', '1..2,"b,c",007', ["1..2", "b,c", "007"]),
    ],
)
def test_spellings_of_values(lcc, default, text, values):
    Path("p.lc").write_text(f"param p {default}\nchoose S subset 1..2\n")
    assert [result["params"]["p"] for result in lcc(f"sweep p.lc --json -p 'p={text}'").json] == values


def test_members_count_every_set_of_a_family(lcc):
    assert lcc("sweep family.lc --data line.json").out.splitlines()[1].split() == ["optimal", "4", "4", "4"]


def test_points_out_of_time_are_rows_and_exit_4(lcc, monkeypatch):
    monkeypatch.setattr("logicover.driver.sweep._GRACE", -1)
    ran = lcc(f"{VQ} -p eps=1,2 --time-limit 0 -o all.json")
    assert ran.status == 4 and not Path("all.json").exists()
    assert ran.out.splitlines()[2].split() == ["2", "unknown", "-", "-", "-", "time", "limit"]


def test_ranks_alternatives_and_clashes_in_the_table(lcc):
    spec = "param k\nchoose S ⊆ 1..2\nrequire few: |S| ≤ k\nrequire some: |S| ≥ 1\nminimize |S|\nmaximize 5 * (2 ∈ S)\n"
    Path("s.lc").write_text(spec, encoding="utf-8")
    assert lcc("sweep s.lc -p k=0,1 --alternatives 2").out.splitlines() == [
        "k  status      objective     bound  members  answers  note",
        "0  infeasible          -         -        -        0  clash of few, some",
        "1  optimal      1 then 5  1 then 5        1        2",
    ]


def test_each_point_may_search_for_its_smallest_radius(lcc):
    spec = "param k\nparam eps\nset X\nchoose S ⊆ X\n|S| ≤ k\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps\nminimize eps\n"
    Path("s.lc").write_text(spec, encoding="utf-8")
    assert [result["objective"] for result in lcc("sweep s.lc --data line.json -p k=1,2,6 --json").json] == [3, 1, 0]
