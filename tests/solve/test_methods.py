"""Every method against enumeration, and at the edges of its input and its time."""

import math
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from solve.programs import (
    BEYOND_PRECISION,
    COSTS,
    optimum,
    points_program,
    program_of,
    random_program,
    steiner_program,
)

from logicover.backends.backend import BACKENDS, Backend
from logicover.backends.isolated import IsolatedSession
from logicover.backends.session import Session
from logicover.errors import LimitError, UsageError
from logicover.outcome import Stop
from logicover.runtime.run import Run
from logicover.solve.cover import colgen
from logicover.solve.methods import solve
from logicover.solve.settings import LP_METHODS, METHODS, Settings
from logicover.tolerance import meets

seeds = st.integers(0, 2**32)
kinds = st.sampled_from(list(COSTS))
ordinary_programs = st.builds(random_program, seeds, st.sampled_from(["unit", "signed", "real"]), st.booleans())


def assert_feasible(program, outcome):
    outcome = replace(outcome, chosen=program.complete(outcome.chosen))
    chosen = outcome.chosen
    assert not len(program.unmet(chosen))
    assert ((program.lower <= chosen) & (chosen <= program.upper)).all()
    assert outcome.bound <= outcome.cost == pytest.approx(math.fsum(program.cost[chosen]), rel=1e-15, abs=0)


def assert_nothing_to_spare(program, chosen):
    wanted = (program.lower > 0) | ((program.cost < 0) & (program.upper > 0))
    assert chosen[wanted].all()
    for member in np.flatnonzero((chosen & ~wanted)[: program.candidates]):
        assert len(program.unmet(program.complete(chosen & (np.arange(len(chosen)) != member))))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=60)
@given(seeds, kinds, st.booleans())
def test_the_optimum_lies_between_the_bound_and_the_answer(method, backend, seed, costs, gated):
    program = random_program(seed, costs, gated)
    best, outcome = optimum(program), solve(program, Settings(method, Backend(backend)), Run())
    if best == math.inf:
        assert outcome.status == "infeasible"
        return
    assert_feasible(program, outcome)
    assert_nothing_to_spare(program, outcome.chosen)
    assert outcome.stop is Stop.FINISHED
    assert outcome.bound <= best + 4 * math.ulp(best)  # 0.1 + 0.2 ties with 0.3
    assert outcome.status != "optimal" or meets(best, outcome.cost)
    if method in ("exact", "auto") and costs not in BEYOND_PRECISION:
        assert outcome.status == "optimal"


@pytest.mark.parametrize("method", LP_METHODS)
@settings(max_examples=40)
@given(ordinary_programs)
def test_lp_methods_reach_the_relaxation_and_can_keep_its_support(method, program):
    with pytest.MonkeyPatch.context() as patch:  # many rounds, even on a small program
        patch.setattr(colgen, "_FEWEST_ROWS", 1)
        patch.setattr(colgen, "_FEWEST_COLUMNS", 1)
        outcome = solve(program, Settings(method, prune=False), Run())
    if outcome.chosen is None:
        assert optimum(program) == math.inf
        return
    relaxed = linprog(program.cost, -program.A, -program.nu, bounds=np.c_[program.lower, program.upper])
    assert outcome.lp == pytest.approx(relaxed.fun, abs=1e-7)
    assert outcome.bound >= outcome.lp - 1e-7
    assert (program.A @ outcome.weights >= program.nu - 1e-6).all()
    assert outcome.chosen.tolist() == program.complete(outcome.weights > 0).tolist()


def test_the_surrogate_of_l0_never_rises(monkeypatch):
    program, surrogates, solve_lp = points_program(600), [], Session.solve_lp

    def recorded(session, run):
        solution = solve_lp(session, run)
        surrogates.append(np.log(1e-3 + solution.values).sum())
        return solution

    monkeypatch.setattr(Session, "solve_lp", recorded)
    outcome = solve(program, Settings("l0"), Run())
    assert len(surrogates) > 2
    assert (np.diff(surrogates) <= 1e-6).all()
    assert np.log(1e-3 + outcome.weights).sum() == pytest.approx(surrogates[-1])
    assert surrogates[-1] < surrogates[0] - 1


@pytest.mark.parametrize("method", METHODS)
def test_programs_with_nothing_to_decide(method):
    def solved(*arguments, **more):
        outcome = solve(program_of(*arguments, **more), Settings(method), Run())
        return outcome.status, outcome.cost

    assert solved(np.zeros((0, 0))) == ("optimal", 0)
    assert solved(np.zeros((0, 3)), [1, -2, 0], offset=7.0) == ("optimal", -2)
    assert solved([[1, 1]], [0, 0]) == ("optimal", 0)
    assert solved(np.zeros((1, 0))) == ("infeasible", math.inf)
    assert solved([[1, 1]], nu=[2], upper=[1, 0]) == ("infeasible", math.inf)


@pytest.mark.parametrize("method", [*LP_METHODS, "exact"])
def test_a_prohibitive_cost_does_not_drown_the_rest(method):
    program = program_of([[1, 1, 0, 1], [0, 1, 1, 1], [1, 0, 1, 1]], [2e-9, 3e-9, 4e-9, 1e15])
    outcome = solve(program, Settings(method), Run())
    assert outcome.bound == pytest.approx(5e-9 if method == "exact" else 4.5e-9, rel=1e-9, abs=0)


def test_whole_costs_are_proved_beside_one_too_large_to_share_their_unit():
    program = program_of([[1, 1, 0, 1], [0, 1, 1, 1], [1, 0, 1, 1]], [2, 3, 4, 1e30])
    assert solve(program, Settings("exact"), Run()).bound == 5


def test_costs_whose_sum_overflows_are_refused():
    with pytest.raises(LimitError):
        solve(program_of(np.eye(2), [1e308, 1e308]), Settings(), Run())


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_a_run_that_has_stopped_still_gets_an_answer(method, gated):
    program = random_program(1, "real", gated) if gated else steiner_program(3)
    outcome = solve(program, Settings(method), Run(deadline=time.monotonic()))
    assert_feasible(program, outcome)
    assert outcome.stop is (Stop.FINISHED if method == "greedy" and not gated else Stop.TIME_LIMIT)
    assert outcome.lp is None
    assert bool(outcome.notes) == (method in LP_METHODS)


@pytest.mark.parametrize("method", ["auto", "exact"])
def test_a_deadline_ends_a_search_that_is_too_hard(method):
    program = points_program(2000)
    outcome = solve(program, Settings(method), Run().within(0.7))
    assert_feasible(program, outcome)
    assert (outcome.status, outcome.stop) == ("feasible", Stop.TIME_LIMIT)


def test_a_cancel_ends_a_search_and_progress_is_reported():
    events = []

    def listener(progress):
        events.append(progress)
        if progress.stage == "exact":
            run.cancel.set()

    run = Run(listener=listener)
    outcome = solve(steiner_program(4), Settings("exact"), run)
    assert outcome.stop is Stop.INTERRUPTED
    assert events[0].stage == "greedy"
    assert all(event.bound <= 61 <= outcome.cost <= event.objective for event in events)


@pytest.mark.parametrize("method", ["exact", "l1", "colgen"])
def test_a_dying_solver_leaves_the_greedy_answer(method, monkeypatch):
    follow = IsolatedSession._follow

    def killed(session, *arguments):
        os.kill(session.pid, signal.SIGTERM)
        return follow(session, *arguments)

    monkeypatch.setattr(IsolatedSession, "_follow", killed)
    program = points_program(1000)
    outcome = solve(program, Settings(method), Run().within(60))
    assert_feasible(program, outcome)
    assert outcome.stop is Stop.SOLVER_FAILED
    assert "died" in outcome.notes[0]


def gated_steiner_program():
    """The first line may also be hit by a helper that rests on the first two points."""
    A = np.pad(steiner_program(3).A.toarray(), ((0, 2), (0, 1)))
    A[[0, -2, -1], -1] = 1, -1, -1
    A[[-2, -1], [0, 1]] = 1
    return program_of(A, [1] * 27 + [0], [1] * (len(A) - 2) + [0, 0], helpers=1)


def test_auto_searches_on_where_the_solver_gives_up(monkeypatch):
    monkeypatch.setattr("logicover.solve.cover.auto._FIRST_STEPS", 1)
    stages = []
    outcome = solve(steiner_program(3), Settings(), Run(listener=lambda progress: stages.append(progress.stage)))
    assert (outcome.status, outcome.cost, stages[-1]) == ("optimal", 18, "search")


def test_auto_searches_a_model_with_helpers_that_is_too_large_for_the_solver(monkeypatch):
    monkeypatch.setattr("logicover.solve.heuristics.cycles._UNTIMED_WORK", 2e7)
    outcome = solve(gated_steiner_program(), Settings(), Run(memory=1e5))
    assert (outcome.status, outcome.cost, outcome.stop) == ("feasible", 18, Stop.FINISHED)


SMALL_SOLVE = """
import sys
sys.path.insert(0, sys.argv[1])
from solve.programs import points_program
from logicover.runtime.run import Run
from logicover.solve.methods import solve
from logicover.solve.settings import Settings
for method in "greedy", "auto":
    solve(points_program(200), Settings(method), Run())
    print([name for name in ("highspy", "numba", "pyomo") if name in sys.modules])
"""


def test_a_small_solve_imports_nothing_big():
    tests = os.path.dirname(os.path.dirname(__file__))
    printed = subprocess.run([sys.executable, "-c", SMALL_SOLVE, tests], capture_output=True, text=True, check=True)
    assert printed.stdout.splitlines() == ["[]", "['highspy']"]


@pytest.mark.parametrize(
    "bad",
    [{"method": "l2"}, {"backend": "highs"}, {"prune": "no"}, *({"l0_epsilon": e} for e in (0, math.nan, "1", True))],
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(UsageError):
        Settings(**bad)
