import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import logicover as lc
from logicover.cli.commands import lcc as commands

SLOW = (
    "import time\npauses = [0.6]\ndef gap(a, b):\n    time.sleep(pauses.pop() if pauses else 0)\n    return abs(a - b)"
)
COMMAND = [sys.executable, "-m", "logicover", "solve", "extern.lc", "--data=line.json", "--plugin=slow.py"]


def on_a_terminal(**variables):
    Path("slow.py").write_text(SLOW)
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables
    ran = subprocess.run([*COMMAND, "--time-limit=100"], stdout=subprocess.PIPE, stderr=theirs, env=environment)
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert ran.stdout.startswith(b"optimal")
    return shown.decode()


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_shows_a_line_and_wipes_it(no_color):
    shown = on_a_terminal(NO_COLOR=no_color)
    assert "compiling" in shown and "left" in shown and shown.endswith(" \r") and "\n" not in shown
    assert ("\x1b" in shown) == (not no_color)


def test_a_pipe_gets_nothing():
    Path("slow.py").write_text(SLOW)
    assert subprocess.run(COMMAND, capture_output=True, check=True).stderr == b""


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("choose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.2\nminimize 100 + 3 * |S|", 1),
        ("choose S ⊆ space(X)\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.2\nminimize 100 + 3 * |S|", 1),
        ("choose S ⊆ X\n|S| ≤ 3\nmaximize 100 + count(x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.2)\nminimize |S|", -1),
        ("param r\nchoose S ⊆ X\n|S| ≤ 3\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ r\nminimize r", 1),
        ("choose mixture Q over X with gaussian(0.1)\nmaximize loglik(Q, X)", -1),
    ],
)
def test_progress_is_in_the_objectives_terms(text, sign):
    heard = []
    result = lc.parse(f"set X\n{text}").solve({"X": np.random.default_rng(0).random((60, 2))}, progress=heard.append)
    assert (heard[0].stage, heard[-1].stage) == ("load", "verify")
    main = [news for news in heard if news.aside is None]
    assert all(sign * (news.objective - result.objective) >= -1e-6 for news in main if news.objective is not None)
    assert all(sign * (news.bound - result.objective) <= 1e-6 for news in main if news.bound is not None)


def test_a_sweep_tells_its_points():
    heard = []
    lc.load("vq.lc").sweep("line.json", {"eps": [1, 2]}, threads=1, progress=heard.append)
    assert [news.stage for news in heard] == ["point 1 of 2", "point 2 of 2"]


@pytest.mark.parametrize("name", commands.commands)
def test_help_has_an_example(lcc, name):
    assert f"Example: lcc {name} " in lcc(f"{name} --help").out
