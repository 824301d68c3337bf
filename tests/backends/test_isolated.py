import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from solve.programs import steiner_program

from logicover.backends.backend import Backend
from logicover.backends.isolated import IsolatedSession
from logicover.backends.linear import LinearModel, Status
from logicover.runtime.run import Run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the tests use POSIX signals")


@pytest.fixture
def session():
    with IsolatedSession(LinearModel.of(steiner_program(4)), Backend().open_here) as session:
        yield session


def assert_gone(pid):
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_dead_child_leaves_its_best_answer_and_is_replaced(session):
    def kill(values, bound):
        if values is not None:
            os.kill(session.pid, signal.SIGKILL)

    solution = session.solve_mip(Run(), listener=kill)
    assert solution.status is Status.FAILED
    assert "died (signal 9)" in solution.note
    assert not len(steiner_program(4).unmet(solution.values > 0.5))
    session.set_costs(np.full(81, 2.0))
    assert session.solve_lp(Run()).duals.sum() == pytest.approx(54)


def test_a_child_that_ignores_a_cancel_is_killed(session):
    run, frozen = Run(), []

    def freeze(values, bound):
        if bound > 0 and not frozen:
            frozen.append(session.pid)
            os.kill(session.pid, signal.SIGSTOP)
            run.cancel.set()

    solution = session.solve_mip(run, start=np.ones(81), listener=freeze)
    assert solution.status is Status.INTERRUPTED
    assert solution.values is not None
    assert 0 < solution.bound <= 61
    assert_gone(frozen[0])


def test_a_child_that_ignores_the_deadline_is_killed(session):
    session.solve_lp(Run())
    pid = session.pid
    os.kill(pid, signal.SIGSTOP)
    assert session.solve_mip(Run().within(0.05)).status is Status.TIME_LIMIT
    assert_gone(pid)


def test_the_child_has_its_own_group_and_goes_when_closed(session):
    session.solve_lp(Run())
    pid = session.pid
    assert os.getpgid(pid) == pid
    session.close()
    assert_gone(pid)


def test_pyomo_streams_from_a_child_too():
    run = Run()
    with IsolatedSession(LinearModel.of(steiner_program(4)), Backend("pyomo").open_here) as session:
        solution = session.solve_mip(run, listener=lambda values, bound: values is None or run.cancel.set())
    assert solution.status is Status.INTERRUPTED
    assert not len(steiner_program(4).unmet(solution.values > 0.5))


PARENT = """
import os, sys
sys.path.insert(0, sys.argv[1])
from solve.programs import steiner_program
from logicover.backends.backend import Backend
from logicover.backends.isolated import IsolatedSession
from logicover.backends.linear import LinearModel
from logicover.runtime.run import Run

def die(values, bound):
    print(session.pid, flush=True)
    os._exit(0)

session = IsolatedSession(LinearModel.of(steiner_program(4)), Backend().open_here)
session.solve_mip(Run(), listener=die)
"""


def test_the_child_goes_when_its_parent_dies():
    tests = os.path.dirname(os.path.dirname(__file__))
    pid = int(subprocess.run([sys.executable, "-c", PARENT, tests], capture_output=True, check=True).stdout)
    for _ in range(200):
        if not is_running(pid):
            return
        time.sleep(0.05)
    os.kill(pid, signal.SIGKILL)
    pytest.fail("the child outlived its parent")


def is_running(pid):
    """An orphan that has ended stays a zombie where nothing reaps it."""
    if not os.path.isdir("/proc"):
        return subprocess.run(["ps", "-p", str(pid)], capture_output=True).returncode == 0
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
