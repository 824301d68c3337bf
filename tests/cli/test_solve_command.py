import json
import shutil
from pathlib import Path

import pytest

VQ = "solve vq.lc --data line.json"
FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_summary(lcc):
    ran = lcc(VQ)
    assert (ran.status, ran.err) == (0, "")
    assert ran.out.splitlines()[:-1] == [
        "optimal: objective 2, proved, verified",
        "  S       2 members: 1, 4",
        "  X       6 elements from line.json",
        "  params  eps = 1",
        "  model   cover, 6 rows, 6 columns, 16 nonzeros",
    ]


@pytest.mark.parametrize("backend", ["", "--backend pyomo", "--solver highs"])
@pytest.mark.parametrize("method", ["auto", "exact", "l1", "l0", "colgen", "greedy"])
def test_every_method_on_every_backend(lcc, method, backend):
    result = lcc(f"{VQ} --json --method {method} {backend} --seed 3 --threads 1 --memory 1GB --time-limit 600").json
    assert (result["method"], result["selected"], result["verified"]) == (method, {"S": [1, 4]}, True)
    if method in ("l1", "l0", "colgen"):
        assert (result["lp"], result["weights"]["S"]) == (pytest.approx(2), pytest.approx([1, 1]))
    else:
        assert "weights" not in result


def test_an_infinite_param_survives_saving(lcc):
    assert lcc(f"{VQ} -p eps=inf -o a.json --json").json["params"] == {"eps": "inf"}
    assert lcc("verify vq.lc --data line.json --solution a.json").status == 0
    assert lcc("verify vq.lc --data line.json --solution a.json -p eps=1").status == 3


@pytest.mark.parametrize(
    "ids", ["0,5", "'0, 5'", "S=0,5", "0 --keep 5", "ends.txt", "S=ends.txt", "a.json", "S=a.json"]
)
def test_keep_and_drop_in_each_form(lcc, ids):
    Path("a.json").write_text('{"selected": {"S": [0, 5]}}')
    kept = lcc(f"{VQ} --json --keep {ids}").json
    assert kept["objective"] == 3 and {0, 5} < set(kept["selected"]["S"])
    dropped = lcc(f"{VQ} --json -p eps=0 --drop {ids.replace('keep', 'drop')}")
    assert dropped.status == 3
    assert [violation["where"] for violation in dropped.json["violations"]] == [{"x": 0}, {"x": 5}]


def test_keep_applies_to_the_named_set_alone(lcc):
    selected = lcc("solve two.lc --data line.json --json --keep R=0").json["selected"]
    assert selected["S"] == [1, 4] and selected["R"][0] == 0


@pytest.mark.parametrize("ids", ["0,5", "ends.txt"])
def test_keep_in_one_set_of_a_family(lcc, ids):
    family = lcc(f"solve family.lc --data line.json --json --keep A[am]={ids} -o a.json").json["selected"]["A"]
    assert {0, 5} < set(family["am"]) and family["pm"] == [1, 4]
    assert lcc("solve family.lc --data line.json --json --keep a.json").json["selected"]["A"] == family


def test_keeping_a_banned_member_blames_both(lcc):
    ran = lcc("solve banned.lc --data line.json --keep 5")
    assert ran.status == 3 and "west at c = 5" in ran.out and "`keep`" in ran.out


def test_infeasible_says_what_would_do(lcc):
    result = lcc(f"{VQ} --drop 0,1,2 --json").json
    assert (result["status"], result["selected"]) == ("infeasible", None)
    assert [(v["rule"], v["nearest"], v["needs"]) for v in result["violations"]] == [
        ("covered", 3, 3),
        ("covered", 3, 2),
    ]


def test_many_violations_are_summed_up(lcc):
    Path("long.json").write_text(json.dumps({"X": list(range(14))}))
    ran = lcc(f"solve vq.lc --data long.json --drop {','.join(map(str, range(1, 14)))}")
    assert "… and 2 more; --json lists them all\n  in all, the nearest are at 2 to 13\n" in ran.out


@pytest.mark.parametrize("name", ["a.json", "a" * 248 + ".json"], ids=["short", "long"])
def test_the_saved_result_is_the_printed_one(lcc, folder, name):
    before = set(folder.iterdir())
    assert lcc(f"{VQ} --json -o {name}").json == json.loads(Path(name).read_text())
    assert set(folder.iterdir()) - before == {folder / name}


def test_a_failed_save_still_prints_the_answer(lcc):
    Path("gone").mkdir()
    Path("p.py").write_text("import os\nos.rmdir('gone')\n")
    ran = lcc(f"{VQ} --json -o gone/a.json --plugin p.py")
    assert (ran.status, ran.json["objective"]) == (2, 2) and "gone/a.json" in ran.err


def test_a_plugin_may_print_and_import_its_neighbours(lcc):
    Path("code").mkdir()
    Path("code/gap_helper.py").write_text("size = abs\n")
    Path("code/p.py").write_text("import gap_helper\ndef gap(a, b):\n  print('hi')\n  return gap_helper.size(a - b)\n")
    ran = lcc("solve extern.lc --data line.json --plugin code/p.py --json")
    assert ran.json["selected"] == {"S": [1, 4]} and "hi" in ran.err


def test_an_id_cannot_steer_the_terminal(lcc):
    Path("ids.lc").write_text("set X\nchoose S subset X\nforall x in X: x in S\n")
    Path("ids.json").write_text(json.dumps({"X": ["\x1b[2J"]}))
    assert "1 member: \\x1b[2J" in lcc("solve ids.lc --data ids.json").out


def test_format_1_is_always_read_and_never_loses_a_key(lcc):
    """The fixture stands for the files that users have saved: never regenerate it."""
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)
    assert lcc("verify line.lc --data line.json --solution result_format_1.json").status == 0
    result = lcc("solve line.lc --data line.json -p eps=9 --method l1 --keep result_format_1.json --json").json
    assert result["selected"] == {"S": [1, 4]}
    assert result.keys() >= json.loads(Path("result_format_1.json").read_text()).keys()
