"""Ctrl-C and SIGTERM, at stages that never end by themselves."""

import json
from pathlib import Path

import pytest

# A C call that takes no notice of signals, as those of NumPy and HiGHS do not.
DEAF = """
import ctypes, os, signal, subprocess, sys, threading
def hang():
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
    threading.Timer(0.05, os.killpg, (0, signal.{name})).start()
    while True:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
        ctypes.CDLL(None).sleep(600)
"""
EXTERN = "extern.lc --data line.json --plugin deaf.py --json"


def deaf_extern(name):
    Path("deaf.py").write_text(DEAF.format(name=name) + "def gap(a, b):\n    print('noise')\n    hang()\n")


@pytest.mark.parametrize("module", ["click", "numpy"])
def test_while_importing(lcc, module):
    hook = f"sys.addaudithook(lambda e, a: e == 'import' and a[0] == '{module}' and os.killpg(0, signal.SIGINT))"
    ran = lcc("solve cover.lc --data line.json", hook)
    assert (ran.status, ran.err) == (130, "error: interrupted\n")


@pytest.mark.parametrize(
    ("command", "name"), [("check", "SIGINT"), ("compile", "SIGTERM"), ("verify --solution saved.json", "SIGTERM")]
)
def test_a_command_with_nothing_to_keep(lcc, command, name):
    deaf_extern(name)
    ran = lcc(f"{command} {EXTERN}")
    assert (ran.status, ran.json["error"]["message"]) == (130, "interrupted")


def test_while_grounding(lcc):
    deaf_extern("SIGTERM")
    Path("a.json").write_text("earlier")
    ran = lcc(f"solve {EXTERN} -o a.json")
    assert (ran.status, ran.json["status"], ran.json["stopped"]) == (130, "unknown", "interrupted")
    assert Path("a.json").read_text() == "earlier"


def test_a_stuck_search_keeps_its_answer_though_the_signal_comes_twice(lcc):
    stuck = """
from logicover.solve.cover import methods
def stuck(*_):
    os.kill(os.getpid(), signal.SIGTERM), time.sleep(0.1), os.killpg(0, signal.SIGTERM), time.sleep(600)
methods._AFTER_GREEDY["auto"] = stuck
"""
    ran = lcc("solve cover.lc --data line.json --json -o a.json", stuck)
    assert (ran.status, ran.json["verified"], ran.json["stopped"]) == (130, True, "interrupted")
    assert json.loads(Path("a.json").read_text()) == ran.json


@pytest.mark.parametrize("backend", ["highs", "pyomo"])
def test_a_solver_that_does_not_listen(lcc, backend):
    frozen = """
from logicover.backends.isolated import IsolatedSession
follow = IsolatedSession._follow
def freeze(session, *arguments):
    os.kill(session.pid, signal.SIGSTOP), os.killpg(0, signal.SIGINT)
    return follow(session, *arguments)
IsolatedSession._follow = freeze
"""
    ran = lcc(f"solve cover.lc --data points.npz -p eps=0.08 --method exact --backend {backend} --json", frozen)
    assert (ran.status, ran.json["status"], ran.json["stopped"]) == (130, "feasible", "interrupted")


def test_while_exporting(lcc):
    slow = """
import numpy
def savez(path, **_):
    with open(path, "wb"):
        os.killpg(0, signal.SIGTERM), time.sleep(600)
numpy.savez = savez
"""
    Path("model.npz").write_text("earlier")
    assert lcc("compile cover.lc --data line.json -o model.npz", slow).status == 130
    assert Path("model.npz").read_text() == "earlier"


def test_a_slow_table_does_not_hold_up_the_answer(lcc):
    slow = "import logicover\nlogicover.Result.assign = lambda _: (os.killpg(0, signal.SIGINT), time.sleep(600))"
    ran = lcc("solve cover.lc --data line.json --json -o a.json --assign who.csv", slow)
    assert ran.status == 130 and json.loads(Path("a.json").read_text()) == ran.json
    assert "who.csv" in ran.err and not Path("who.csv").exists()


def test_a_plugin_may_end_processes_of_its_own(lcc):
    Path("pool.py").write_text("""
import multiprocessing, time
def gap(a, b):
    worker = multiprocessing.get_context("fork").Process(target=time.sleep, args=(600,))
    worker.start(), time.sleep(0.1), worker.terminate(), worker.join()
    return abs(a - b)
""")
    ran = lcc("verify extern.lc --data line.json --plugin pool.py --solution saved.json")
    assert (ran.status, ran.err) == (0, "")
