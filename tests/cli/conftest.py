import shlex
from pathlib import Path

import pytest
from ran import Ran

from logicover.cli.entry import run

COVER = "require covered: ∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps\n"
HEAD = "param eps = 1\nset X\nchoose S ⊆ X\n"
FILES = {
    "line.json": '{"X": [0, 1, 2, 3, 4, 5], "Shifts": ["am", "pm"]}',
    "other.json": '{"X": [0, 1, 2, 3, 4, 9]}',
    "vq.lc": HEAD + COVER,
    "banned.lc": HEAD + COVER + "require west: ∀ c ∈ S: c[0] < 5\n",
    "two.lc": HEAD + "choose R ⊆ X\n" + COVER + "∀ x ∈ X: ∃ c ∈ R: dist(x, c) ≤ 3\n",
    "family.lc": "set X, Shifts\nchoose A[t ∈ Shifts] ⊆ X\n∀ t ∈ Shifts, x ∈ X: ∃ c ∈ A[t]: dist(x, c) ≤ 1\n",
    "monotone.lc": HEAD + "∃ a ∈ X: ∀ x ∈ X where dist(a, x) ≤ eps: x ∈ S\n",
    "general.lc": HEAD + "require budget: |S| ≤ 1\nmaximize count(x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps)\n",
    "mixture.lc": "set X\nchoose mixture Q over X with gaussian(1)\nmaximize loglik(Q, X)\n",
    "free.lc": "param eps = 1\nset X\nchoose S ⊆ space(X)\n" + COVER,
    "extern.lc": HEAD + "extern gap(a, b)\n∀ x ∈ X: ∃ c ∈ S: gap(x[0], c[0]) ≤ eps\n",
    "typo.lc": HEAD + "∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ epss\n",
    "failing.py": "import math\nmath.sqrt(-1)\n",
    "ends.txt": "0\r\n\r\n5\r\n",
    "ragged.csv": "a,b\n1,2\n3\n4,5\n",
    "future.json": '{"format": 2, "selected": {"S": [1, 4]}}',
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    return tmp_path


@pytest.fixture
def lcc(capfd):
    def command(line):
        return Ran(run(shlex.split(line)), *capfd.readouterr())

    return command
