import json
from pathlib import Path

import highspy
import numpy as np
import pytest
from scipy.sparse import load_npz


@pytest.mark.parametrize("data", ["", "--data line.json"])
@pytest.mark.parametrize(
    ("spec", "kind", "factors"),
    [
        ("vq", "cover", True),
        ("monotone", "monotone", True),
        ("free", "cover", True),
        ("general", "general", False),
        ("mixture", "mixture", False),
    ],
)
def test_check_passes_every_class(lcc, spec, kind, factors, data):
    report, ran = lcc(f"check {spec}.lc {data} --json").json, lcc(f"check {spec}.lc {data}")
    assert (report["class"], report["factors"], report["solvable"]) == (kind, factors, True)
    assert ran.status == 0 and ran.out.startswith(f"class {kind}")


def test_check_points_at_what_stops_the_factoring(lcc):
    assert "4 | require budget: |S| ≤ 1\n  |                 ^^^^^^^\nwhy:" in lcc("check general.lc").out


def test_check_estimates_the_size(lcc):
    assert "about 6 rows, 6 columns, 16 nonzeros" in lcc("check vq.lc --data line.json").out


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_an_exported_model_has_the_same_optimum(lcc, suffix):
    assert lcc(f"compile vq.lc --data line.json -o m.{suffix} --json").json["model"]["nonzeros"] == 16
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(f"m.{suffix}")
    highs.run()
    assert highs.getObjectiveValue() == pytest.approx(2)
    labels = json.loads(Path(f"m.{suffix}.map.json").read_text())
    assert (labels["rows"][2], labels["columns"][3]) == ({"rule": "covered", "where": {"x": 2}}, {"set": "S", "id": 3})


def test_exported_arrays(lcc):
    assert "wrote m.npz" in lcc("compile banned.lc --data line.json -o m.npz").out
    with np.load("m.npz") as arrays:
        assert arrays["upper"].tolist() == [1, 1, 1, 1, 1, 0]
        assert arrays["nu"].tolist() == arrays["cost"].tolist() == [1] * 6
        assert arrays["column_id"].tolist() == list("012345")
    assert load_npz("m.npz").toarray()[1].tolist() == [1, 1, 1, 0, 0, 0]


def test_verify_lists_what_fails(lcc):
    Path("a.json").write_text('{"selected": {"S": [1]}}')
    ran = lcc("verify vq.lc --data line.json --solution a.json --json")
    assert (ran.status, ran.json["verified"], ran.json["objective"]) == (3, False, 1)
    assert [violation["where"]["x"] for violation in ran.json["violations"]] == [3, 4, 5]


def test_verify_takes_a_general_spec(lcc):
    Path("a.json").write_text('{"selected": {"S": [1]}}')
    assert (
        lcc("verify general.lc --data line.json --solution a.json").out == "verified: every rule holds, objective 3\n"
    )


@pytest.mark.parametrize("command", ["verify --solution", "solve --keep", "solve --start"])
def test_positions_from_other_data_are_refused(lcc, command):
    lcc("solve vq.lc --data line.json -o a.json")
    ran = lcc(f"{command} a.json vq.lc --data other.json")
    assert ran.status == 2 and "key" in ran.err
