"""`-o`, `--assign` and `--plot`, and what becomes of earlier files."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pyarrow import parquet

SOLVE = "solve vq.lc --data line.json"
IDS = ["=1+1", "@x", "+1a", "-a", "'=2", "<b>", "[red]", "$a$", "007", "a,b", 'say "é"', "two\nlines", "NA"]


def rows(file):
    with open(file, encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture
def odd_ids():
    Path("odd.json").write_text(json.dumps({"X": {"=id": IDS, "x": [5 * k - 20 for k in range(len(IDS))]}}))
    Path("odd.lc").write_text("set X key `=id` at(x)\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 1", "utf-8")


def test_each_format_holds_the_same_table(lcc):
    assert lcc(f"{SOLVE} -o s.csv -o s.PARQUET -o s.npz -o s.json --assign a.csv").status == 0
    table = {"id": [1, 4], "X": [1, 4], "covers": [3, 3], "only_covers": [3, 3], "rank": [1, 2], "gain": [3, 3]}
    table["objective_gain"] = [1, 1]
    assert parquet.read_table("s.PARQUET").to_pydict() == table
    assert {name: array.tolist() for name, array in np.load("s.npz").items()} == table
    assert {name: [int(row[name]) for row in rows("s.csv")] for name in table} == table
    assert rows("a.csv")[0] == {"rule": "covered", "row": "0", "member": "1", "distance": "1"}
    assert json.loads(Path("s.json").read_text())["selected"] == {"S": [1, 4]}


def test_a_saved_codebook_is_data(lcc):
    np.save("X.npy", points := np.random.default_rng(0).random((30, 3)))
    chosen = lcc("solve vq.lc --data X.npy -p eps=0.4 -o s.npz -o s.csv --json").json["selected"]["S"]
    assert np.array_equal(np.load("s.npz")["X"], points[chosen])
    assert [float(row["X[2]"]) for row in rows("s.csv")] == points[chosen, 2].tolist()
    assert lcc("solve vq.lc --data s.npz -p eps=0 --json").json["objective"] == len(chosen)


def test_an_uncovered_row_is_blank(lcc):
    lcc("solve general.lc --data other.json --assign a.csv")
    assert rows("a.csv")[-1] == {"rule": "objective", "row": "5", "member": "", "distance": ""}


def test_ids_stay_text_in_a_csv_and_read_back(lcc, odd_ids):
    assert lcc("solve odd.lc --data odd.json -o s.csv --assign a.csv").status == 0
    texts = [*rows("s.csv")[0], *(row["'=id"] for row in rows("s.csv")), *(row["member"] for row in rows("a.csv"))]
    assert not [text for text in texts if text[0] in "=+-@"] and rows("s.csv")[0]["x"] == "-20"
    assert lcc("solve odd.lc --data s.csv --json").json["selected"]["S"] == IDS


def test_ids_stay_text_in_the_terminal_and_an_lp_file(lcc, odd_ids):
    assert "=1+1, @x, +1a, -a, '=2, <b>, [red], $a$" in lcc("solve odd.lc --data odd.json").out
    assert lcc("compile odd.lc --data odd.json -o m.lp").status == 0
    assert not [id for id in IDS[:8] if id in Path("m.lp").read_text()]
    assert [column["id"] for column in json.loads(Path("m.lp.map.json").read_text("utf-8"))["columns"]] == IDS


def test_a_sweep_saves_its_table(lcc):
    assert lcc("sweep banned.lc --data line.json -p eps=0.5,1,inf -o t.parquet -o t.csv").status == 0
    table = parquet.read_table("t.parquet").to_pydict()
    assert (table["eps"], table["objective"]) == ([0.5, 1, np.inf], [None, 2, 1])
    assert [row["status"] for row in rows("t.csv")] == ["infeasible", "optimal", "optimal"]


@pytest.mark.parametrize("command", [SOLVE, "sweep vq.lc --data line.json -p eps=1,2"])
def test_a_plot_is_written(lcc, command):
    ran = lcc(f"{command} --plot p.png")
    assert (ran.status, ran.err) == (0, "") and Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_without_an_answer_the_earlier_table_stays(lcc):
    Path("s.csv").write_text("earlier")
    ran = lcc(f"{SOLVE} --drop 0,1 -o s.csv --assign a.csv")
    assert ran.status == 3 and "s.csv is left as it was" in ran.err
    assert Path("s.csv").read_text() == "earlier" and not Path("a.csv").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-o nowhere/s.csv", "does not exist"),
        ("--assign nowhere/a.csv", "does not exist"),
        ("--plot nowhere/p.png", "does not exist"),
        ("--plot p.gif", ".png"),
        ("--assign a.json", ".csv"),
        ("-o line.json", "one of the inputs"),
        ("--assign link.csv", "one of the inputs"),
        ("--keep S=ids.csv -o ids.csv", "one of the inputs"),
        ("-o s.csv --assign ./s.csv", "two outputs"),
        ("-o locked/s.csv", "read-only"),
    ],
)
def test_a_bad_output_is_refused_before_solving(lcc, monkeypatch, options, words):
    Path("link.csv").symlink_to("line.json")
    Path("ids.csv").write_text("1\n")
    Path("locked").mkdir()
    allowed = os.access  # permissions do not bind root
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "locked" and allowed(path, mode))
    monkeypatch.setattr("logicover.Spec.solve", None)
    ran = lcc(f"{SOLVE} {options}")
    assert ran.status == 2 and words in ran.err


def with_plugin(code, *arguments):
    Path("fault.py").write_text(f"import os, resource, signal\n{code}")
    command = [sys.executable, "-B", "-m", "logicover", *SOLVE.split(), "--plugin", "fault.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_full_disk_leaves_the_earlier_files_and_prints_the_answer():
    names = ["s.json", "s.csv", "s.parquet", "s.npz", "p.png"]
    for name in names:
        Path(name).write_text("earlier")
    outputs = [part for name in names for part in ("--plot" if name == "p.png" else "-o", name)]
    ran = with_plugin("resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))", *outputs)
    assert ran.returncode == 2 and ran.stdout.startswith("optimal") and ran.stderr.count("cannot write the file") == 5
    assert {Path(name).read_text() for name in names} == {"earlier"} and not list(Path().glob(".lcc-*"))


def test_a_kill_while_saving_leaves_the_earlier_file():
    Path("s.csv").write_text("earlier")
    ran = with_plugin("os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL)", "-o", "s.csv")
    assert ran.returncode == -9 and Path("s.csv").read_text() == "earlier"


def test_a_replaced_file_keeps_its_permissions(lcc):
    Path("s.csv").touch(0o600)
    lcc(f"{SOLVE} -o s.csv")
    assert Path("s.csv").stat().st_mode & 0o777 == 0o600 and rows("s.csv")


def test_a_plot_without_matplotlib_says_what_to_install():
    script = "import sys; sys.modules['matplotlib'] = None; from logicover.cli import main; main()"
    ran = subprocess.run([sys.executable, "-c", script, *SOLVE.split(), "--plot", "p.png"], capture_output=True)
    assert ran.returncode == 2 and b"logicover[plot]" in ran.stderr and not ran.stdout
