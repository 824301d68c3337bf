"""What only a real process shows: its imports, streams and signals."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

LCC = [sys.executable, "-m", "logicover"]
VQ = ["solve", "vq.lc", "--data", "line.json"]


def python(script, *arguments):
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, timeout=120)


def test_a_small_solve_imports_nothing_heavy():
    np.savez("points.npz", X=np.random.default_rng(0).random((200, 2)))
    script = "import sys; from logicover.cli.entry import run; print(run(sys.argv[1:]), *sys.modules)"
    ran = python(script, "solve", "vq.lc", "--data", "points.npz", "-p", "eps=0.1")
    status, *modules = ran.stdout.splitlines()[-1].split()
    assert status == "0"
    assert not {"numba", "pyomo", "pyarrow", "scipy.spatial"} & set(modules)


@pytest.mark.parametrize(("arguments", "status"), [(VQ, 0), (["check", "typo.lc", "--json"], 2)])
def test_a_closed_pipe_leaves_the_status_alone(arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run([*LCC, *arguments], stdout=writer, stderr=subprocess.PIPE, timeout=120)
    os.close(writer)
    assert ran.returncode == status and b"BrokenPipe" not in ran.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_not_our_fault():
    with open("/dev/full", "w") as full:
        ran = subprocess.run([*LCC, "check", "vq.lc"], stdout=full, stderr=subprocess.PIPE, timeout=120)
    assert ran.returncode == 2 and ran.stderr.startswith(b"error: cannot write the output")


def test_an_ascii_terminal_gets_the_ascii_spelling():
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    ran = subprocess.run([*LCC, "check", "typo.lc"], capture_output=True, env=environment, timeout=120)
    assert ran.stderr.decode("ascii").splitlines()[1:3] == [
        "4 | forall x in X: exists c in S: dist(x, c) <= epss",
        "  |                                             ^^^^",
    ]


SIGNAL_AT_A_STAGE = """
import signal, sys
from logicover.cli.entry import run
from logicover.runtime.run import Run
stage, name, *arguments = sys.argv[1:]
def report(self, reached, *_):
    if reached == stage and not self.stopped:
        signal.raise_signal(signal.Signals[name])
        self.cancel.wait(60)
Run.report = report
sys.exit(run(arguments))
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupted_search_prints_and_saves_its_best(name):
    ran = python(SIGNAL_AT_A_STAGE, "solve", name, *VQ, "--json", "-o", "a.json")
    assert ran.returncode == 130 and json.loads(ran.stdout)["verified"]
    assert json.loads(Path("a.json").read_text()) == json.loads(ran.stdout)


def test_an_interrupt_before_any_answer_spares_the_earlier_file():
    Path("a.json").write_text("earlier")
    ran = python(SIGNAL_AT_A_STAGE, "compile", "SIGINT", *VQ, "--json", "-o", "a.json")
    assert (ran.returncode, json.loads(ran.stdout)["status"]) == (130, "unknown")
    assert Path("a.json").read_text() == "earlier"


SIGNAL_AFTER_A_POINT = """
import os, signal, sys, time
from logicover.api import Spec
from logicover.cli.entry import run
solve = Spec.solve
def solve_then_signal(*arguments, cancel, **options):
    result = solve(*arguments, cancel=cancel, **options)
    os.kill(os.getpid(), signal.SIGINT)
    while not cancel.is_set():
        time.sleep(0.01)
    return result
Spec.solve = solve_then_signal
sys.exit(run(sys.argv[1:]))
"""


def test_an_interrupted_sweep_keeps_what_is_done():
    ran = python(SIGNAL_AFTER_A_POINT, "sweep", *VQ[1:], "-p", "eps=1,2", "--threads", "1", "--json", "-o", "a.json")
    results = json.loads(ran.stdout)
    assert ran.returncode == 130 and json.loads(Path("a.json").read_text()) == results
    assert [(result["status"], result["stopped"]) for result in results] == [
        ("optimal", None),
        ("unknown", "interrupted"),
    ]
