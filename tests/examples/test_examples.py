"""Runs each command of examples/README.md, and compares it with a model that is built without logicover."""

import csv
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.spatial.distance import cdist

from logicover.cli.entry import run

EXAMPLES = Path(__file__).parents[2] / "examples"
LISTED = re.findall(
    r"`lcc (solve examples/([\w/]+)\.lc .*?)` \| ([\d.]+) ", (EXAMPLES / "README.md").read_text("utf-8")
)


def table(name):
    with (EXAMPLES / "data" / name).open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def equal(values):
    return np.equal.outer(*[np.unique(values, return_inverse=True)[1]] * 2)


def points():
    with np.load(EXAMPLES / "data/points.npz") as arrays:
        distance, same = cdist(arrays["X"], arrays["X"]), equal(arrays["y"])
    return distance, same, np.where(same, np.inf, distance).min(axis=1)


def vq(eps):
    return points()[0] <= eps


def discriminative_vq(eps, delta):
    distance, same, clearance = points()
    return (same & (distance <= eps))[clearance > delta]


def shared_vq(eps, delta):
    distance, same, clearance = points()
    return (same & (distance <= eps))[clearance < delta]


def rouge(a, b):
    a, b = (re.findall(r"\w+", text.lower()) for text in (a, b))
    common = np.zeros((len(a) + 1, len(b) + 1))
    for i, j in np.ndindex(len(a), len(b)):
        common[i + 1, j + 1] = common[i, j] + 1 if a[i] == b[j] else max(common[i, j + 1], common[i + 1, j])
    return 2 * common[-1, -1] / (len(a) + len(b))


def summaries(n, sigma):
    rows = table("sentences.csv")
    paragraph = np.array([int(row["paragraph"]) for row in rows])
    score = np.array([[rouge(a["text"], b["text"]) for b in rows] for a in rows])
    return (abs(paragraph[:, None] - paragraph) <= n) & (score >= sigma)


def robust_patches(eps, delta, sigma):
    rows = table("patches.csv")
    descriptors = [[float(row[f"d{axis}"]) for axis in range(6)] for row in rows]
    distance = cdist(descriptors, descriptors)
    same_object, same_view = (equal([row[column] for row in rows]) for column in ("object", "view"))
    distinctive = (same_object | (distance >= delta)).all(axis=1)
    robust = (same_object & ~same_view & (distance <= sigma)).any(axis=1)
    return (same_object & (distance <= eps))[distinctive & robust]


def cover_lines():
    return [list(map(int, line.split())) for line in (EXAMPLES / "data/cover.txt").read_text().splitlines()]


def set_cover():
    """Ids count from 1, so column 0 is left empty."""
    (_, columns), _, *rows = cover_lines()
    return np.array([np.isin(np.arange(columns + 1), row[1:]) for row in rows])


MATRICES = {f.__name__: f for f in (vq, discriminative_vq, shared_vq, summaries, robust_patches, set_cover)}


def each_example(with_matrix):
    listed = {example[1]: example for example in LISTED if (example[1] in MATRICES) == with_matrix}
    return pytest.mark.parametrize(("command", "name", "optimum"), listed.values(), ids=listed)


def test_every_spec_is_listed():
    assert {EXAMPLES / f"{name}.lc" for _, name, _ in LISTED} == {
        *EXAMPLES.glob("*.lc"),
        *EXAMPLES.glob("facility/*.lc"),
        *EXAMPLES.glob("maps/*.lc"),
    }


@each_example(with_matrix=False)
def test_the_listed_optimum(command, name, optimum, capsys, monkeypatch):
    """`test_siting.py` shows that those of siting are the best."""
    monkeypatch.chdir(EXAMPLES.parent)
    assert run([*shlex.split(command), "--json"]) == 0
    assert round(json.loads(capsys.readouterr().out)["objective"], 2) == float(optimum)


@each_example(with_matrix=True)
def test_example(command, name, optimum, capsys, monkeypatch):
    monkeypatch.chdir(EXAMPLES.parent)
    assert run([*shlex.split(command), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    matrix = MATRICES[name](**result["params"])
    ones = np.ones(matrix.shape[1])
    cost = np.array([0, *cover_lines()[1]]) if name == "set_cover" else ones
    best = milp(cost, constraints=LinearConstraint(matrix, lb=1), integrality=ones, bounds=Bounds(0, 1))
    (members,) = result["selected"].values()
    assert matrix[:, members].any(axis=1).all()
    assert (result["status"], cost[members].sum(), int(optimum)) == ("optimal", round(best.fun), round(best.fun))
    assert (result["model"]["rows"], result["model"]["nonzeros"]) == (len(matrix), matrix.sum())


def test_the_script_makes_the_committed_data(tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "make_data.py", tmp_path], check=True)
    tables = (
        "region/towns",
        "region/sites",
        "reserve/parcels",
        "reserve/habitat",
        "patches",
        "town/minutes",
        "town/sites",
    )
    for name in ("cover.txt", *(f"{name}.csv" for name in tables)):
        assert (tmp_path / name).read_text() == (EXAMPLES / "data" / name).read_text()
    with np.load(tmp_path / "points.npz") as made, np.load(EXAMPLES / "data/points.npz") as committed:
        assert all(np.array_equal(made[name], committed[name]) for name in ("X", "y"))
