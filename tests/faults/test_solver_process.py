"""The solver's process dies, or outgrows the memory."""

import os
import signal

import numpy as np
import pytest

import logicover as lc
from logicover.backends import backend, isolated

POINTS = {"X": np.random.default_rng(0).random((150, 2))}


@pytest.fixture
def dying(monkeypatch):
    follow = isolated.IsolatedSession._follow

    def killed(session, *arguments):
        os.kill(session.pid, signal.SIGKILL)
        return follow(session, *arguments)

    monkeypatch.setattr(isolated.IsolatedSession, "_follow", killed)
    monkeypatch.setattr(backend, "_TINY", 0)
    monkeypatch.setattr(backend, "_SMALL", 0)


@pytest.mark.parametrize(
    ("file", "params", "options"),
    [
        ("cover.lc", {"eps": 0.15}, {"method": "exact"}),
        ("cover.lc", {"eps": 0.15}, {"method": "l0", "backend": "pyomo"}),
        ("monotone.lc", {"eps": 0.15}, {"method": "exact"}),
        ("general.lc", {"eps": 0.15, "k": 12}, {"method": "exact"}),
        ("radius.lc", {"k": 12}, {"method": "exact"}),
        ("free.lc", {"eps": 0.1}, {"method": "exact"}),
    ],
)
def test_the_best_answer_is_kept(dying, file, params, options):
    result = lc.load(file).solve(POINTS, params, **options)
    assert (result.status, result.stopped) == ("feasible", "solver failed")
    assert any("died" in warning for warning in result.warnings)


def test_a_search_that_goes_on_without_its_solver_says_so(dying, monkeypatch):
    monkeypatch.setattr(
        "logicover.solve.cover.auto.searched", lambda _, start, *__: type(start)(start.chosen, start.bound)
    )
    result = lc.load("cover.lc").solve(POINTS, {"eps": 0.15})
    assert result.stopped == "solver failed" and "died" in result.warnings[0]


def test_a_solver_that_outgrows_the_memory_is_stopped(monkeypatch):
    monkeypatch.setattr(isolated, "_LEAST_ROOM", 1e6)
    result = lc.load("cover.lc").solve("points.npz", {"eps": 0.08}, method="exact", memory="100MB")
    assert (result.status, result.stopped) == ("feasible", "solver failed") and "--memory" in result.warnings[0]
