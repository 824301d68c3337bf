"""Runs the real command in a session of its own, as a terminal does, and checks what it leaves behind."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from ran import Ran

HEAD = "param eps = 1\nparam k = 2\nset X\nextern gap(a, b)\nchoose S ⊆ X\n"
NEAR = "∃ c ∈ S: gap(x[0], c[0]) ≤ eps"
PLAIN = "param eps = 1\nparam k = 2\nset X\nchoose S ⊆ X\n"
COVER = "require covered: ∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps\n"
FILES = {
    "line.json": '{"X": [0, 1, 2, 3, 4, 5, 6, 7, 8]}',
    "saved.json": '{"selected": {"S": [1, 4, 7]}}',
    "extern.lc": HEAD + f"∀ x ∈ X: {NEAR}\n",
    "cover.lc": PLAIN + COVER,
    "monotone.lc": PLAIN + COVER + "∃ a ∈ X: ∀ x ∈ X where dist(a, x) ≤ eps: x ∈ S\n",
    "general.lc": PLAIN + "|S| ≤ k\nmaximize count(x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps)\nminimize sum(c ∈ S: c[0])\n",
    "radius.lc": PLAIN.replace("eps = 1", "eps") + COVER + "|S| ≤ k\nminimize eps\n",
    "free.lc": PLAIN.replace("⊆ X", "⊆ space(X)") + COVER,
    "clash.lc": PLAIN + COVER + "require budget: |S| ≤ k\n",
    "mixture.lc": "set X\nchoose mixture Q over X with gaussian(1)\nmaximize loglik(Q, X)\n",
    "space.lc": "set X\nchoose mixture Q over space(X) with gaussian(1)\nmaximize loglik(Q, X)\n",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    np.savez("points.npz", X=np.random.default_rng(0).random((1000, 2)))
    return tmp_path


@pytest.fixture
def lcc():
    def command(line, before="", environment=None):
        """`before` is Python that the process runs first."""
        script = f"import os, signal, sys, time\n{before}\nfrom logicover.cli import main\nmain()"
        with open("out.txt", "w+") as out, open("err.txt", "w+") as err:
            process = subprocess.Popen(
                [sys.executable, "-c", script, *line.split()],
                stdout=out,
                stderr=err,
                start_new_session=True,
                env=os.environ | {"FAULT_TEST": os.getcwd()} | (environment or {}),
            )
            try:
                process.wait(90)
            finally:
                process.kill()
        ran = Ran(process.returncode, Path("out.txt").read_text(), Path("err.txt").read_text())
        assert "Traceback" not in ran.err
        assert not list(Path().glob(".lcc-*"))
        assert not survivors()
        return ran

    return command


def survivors():
    everyone = psutil.process_iter(["environ"])
    return [each for each in everyone if (each.info["environ"] or {}).get("FAULT_TEST") == os.getcwd()]
