"""The conformance suite: every session passes the same tests."""

import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import highspy
import numpy as np
import pytest
from scipy.sparse import csr_array
from solve.programs import points_program, steiner_program

from logicover.backends.backend import Backend
from logicover.backends.isolated import IsolatedSession
from logicover.backends.linear import LinearModel, Status
from logicover.backends.pyomo_session import PyomoSession
from logicover.errors import UsageError
from logicover.runtime.run import Run

INF = math.inf
OPENERS = {
    "highs": Backend().open_here,
    "pyomo": Backend("pyomo").open_here,
    "isolated": lambda model: IsolatedSession(model, Backend().open_here),
}


OTHERS = ["appsi_highs", "glpk", "cbc", "scip", "gurobi", "gurobi_direct", "cplex_direct", "xpress"]


@pytest.fixture(params=OTHERS)
def other_solver(request):
    try:
        return Backend(solver=request.param).solver
    except UsageError:
        pytest.skip(f"{request.param} is not installed")


@pytest.fixture(params=OPENERS)
def open_session(request):
    return OPENERS[request.param]


@pytest.fixture(params=[*OPENERS, *OTHERS])
def open_any(request):
    """Also the solvers that are not followed while they run."""
    try:
        return OPENERS.get(request.param) or Backend(solver=request.param).open_here
    except UsageError:
        pytest.skip(f"{request.param} is not installed")


def model_of(A, row_lower, cost, **changes):
    A = csr_array(np.array(A, float).reshape(len(row_lower), len(cost)))
    model = LinearModel.at_least(A, row_lower, cost, np.zeros(len(cost)), np.ones(len(cost)))
    return replace(model, **{name: np.array(value) for name, value in changes.items()})


def has_duals(session, solution, duals):
    is_scip = getattr(session, "_name", None) == "scip"
    return solution.duals is None if is_scip else solution.duals == pytest.approx(duals)


def triangle(cost=(1, 1, 1)):
    return model_of([[1, 1, 0], [0, 1, 1], [1, 0, 1]], [1, 1, 1], cost)


def test_one_session_solves_the_relaxation_and_the_integer_program(open_any, capfd):
    with open_any(triangle()) as session:
        first, whole, again = session.solve_lp(Run()), session.solve_mip(Run()), session.solve_lp(Run())
    for relaxed in first, again:
        assert relaxed.status is Status.OPTIMAL
        assert relaxed.values == pytest.approx([0.5] * 3)
        assert has_duals(session, relaxed, [0.5] * 3)
    assert whole.status is Status.OPTIMAL
    assert sorted(whole.values) == pytest.approx([0, 1, 1])
    assert 2 - 1e-3 < whole.bound <= 2
    assert capfd.readouterr() == ("", "")


def test_edits_reach_the_solver(open_any):
    with open_any(triangle()) as session:
        session.solve_lp(Run())
        session.add_columns(csr_array(np.ones((3, 1))), [1.25], [0.0], [1.0], [True])
        assert session.solve_lp(Run()).values == pytest.approx([0, 0, 0, 1])
        session.add_rows(csr_array([[1.0, 0, 0, 0]]), [1.0], [INF])
        session.add_columns(csr_array([[0.0], [1], [0], [0]]), [0.5], [0.0], [1.0], [True])
        assert session.solve_lp(Run()).values == pytest.approx([1, 0, 0, 0, 1])
        session.set_costs(np.array([1, 0.2, 0.3, 1, 1]))
        assert session.solve_lp(Run()).values == pytest.approx([1, 1, 0, 0, 0])
        session.set_bounds(np.zeros(5), np.array([1, 0, 1, 1, 1]))
        assert session.solve_mip(Run()).values == pytest.approx([1, 0, 1, 0, 0])
        session.set_bounds(np.zeros(5), np.zeros(5))
        assert session.solve_lp(Run()).status is Status.INFEASIBLE
        assert session.solve_mip(Run()).values is None


def test_weighted_rows_with_mixed_and_unused_columns(open_any):
    columns = {"lower": [0.0, -1, 2], "upper": [INF, 0.25, 5], "integer": [True, False, True]}
    model = model_of([[2, 1, 0], [0, 0, 0]], [-INF, -1], [-3, -1, 1], row_upper=[7.5, 1], **columns)
    with open_any(model) as session:
        whole, relaxed = session.solve_mip(Run()), session.solve_lp(Run())
    assert whole.values == pytest.approx([4, -0.5, 2])
    assert -9.5 - 1e-3 < whole.bound <= -9.5
    assert relaxed.values == pytest.approx([4.25, -1, 2])
    assert has_duals(session, relaxed, [-1.5, 0])


@pytest.mark.parametrize("scale", [1e-12, 1e25])
def test_costs_of_any_size(open_session, scale):
    with open_session(triangle(np.array([3, 2, 2]) * scale)) as session:
        whole, relaxed = session.solve_mip(Run()), session.solve_lp(Run())
    assert whole.values == pytest.approx([0, 1, 1])
    assert 4 - 1e-9 < whole.bound / scale <= 4
    assert relaxed.duals / scale == pytest.approx([1.5, 0.5, 1.5])


@pytest.mark.parametrize(
    ("model", "status", "values"),
    [
        (model_of([], [], []), Status.OPTIMAL, []),
        (model_of([], [1], []), Status.INFEASIBLE, None),
        (model_of([], [], [2, -1]), Status.OPTIMAL, [0, 1]),
        (model_of([], [], [-1], upper=[INF]), Status.UNBOUNDED, None),
    ],
)
def test_models_without_entries(open_session, model, status, values):
    with open_session(model) as session:
        for solution in session.solve_lp(Run()), session.solve_mip(Run()):
            assert solution.status is status
            assert solution.values is values or solution.values.tolist() == values


def test_a_limit_on_work_repeats_and_keeps_the_start(open_session):
    program = steiner_program(3)
    with open_session(LinearModel.of(program)) as session:
        first, second = (session.solve_mip(Run(), start=np.ones(27), nodes=0) for _ in range(2))
        assert session.solve_lp(Run(), iterations=1).status is Status.WORK_LIMIT
    assert first.status is Status.WORK_LIMIT
    assert not len(program.unmet(first.values > 0.5))
    assert first.bound == second.bound <= 18
    assert first.values.tolist() == second.values.tolist()


def test_a_cancel_keeps_the_best_so_far_and_spoils_no_later_solve(open_session):
    program, run, bounds = steiner_program(4), Run(), []

    def cancel_at_the_first_bound(values, bound):
        bounds.append(bound)
        if bound > 0:
            run.cancel.set()

    with open_session(LinearModel.of(program)) as session:
        solution = session.solve_mip(run, start=np.ones(81), listener=cancel_at_the_first_bound)
        assert session.solve_mip(run).status is Status.INTERRUPTED
        assert session.solve_lp(Run()).values.sum() == pytest.approx(27)
    assert solution.status is Status.INTERRUPTED
    assert not len(program.unmet(solution.values > 0.5))
    assert bounds == sorted(bounds)
    assert 0 < solution.bound <= 61


def test_a_deadline_stops_a_search(open_session):
    with open_session(LinearModel.of(steiner_program(4))) as session:
        assert session.solve_mip(Run().within(0.3)).status is Status.TIME_LIMIT
        assert session.solve_lp(Run(deadline=time.monotonic())).status is Status.TIME_LIMIT


def test_sessions_work_side_by_side_on_threads(open_session):
    both = threading.Barrier(2)

    def solve(cost):
        with open_session(triangle(cost)) as session:
            both.wait()
            return session.solve_mip(Run()).values.round().tolist()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(solve, [(3, 1, 1), (1, 3, 1)])) == [[0, 1, 1], [1, 0, 1]]


def test_a_users_own_highs_may_have_other_threads(open_session):
    def run_on_two_threads():
        highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("threads", 2)
        highs.addVar(0, 1)
        return highs.run()

    highspy.Highs.resetGlobalScheduler(True)
    run_on_two_threads()
    with open_session(triangle()) as session:
        assert session.solve_mip(Run()).status is Status.OPTIMAL
    assert run_on_two_threads() == highspy.HighsStatus.kOk
    highspy.Highs.resetGlobalScheduler(True)


def test_only_a_model_that_could_overrun_is_isolated():
    large, timed = LinearModel.of(points_program(1000)), Run().within(60)
    assert isinstance(Backend().open(large, timed), IsolatedSession)
    assert not isinstance(Backend().open(large, Run()), IsolatedSession)
    assert isinstance(Backend().open(large, Run(), endless=True), IsolatedSession)
    assert isinstance(Backend().open(large, Run(), nonzeros=10**6), IsolatedSession)
    assert not isinstance(Backend().open(triangle(), timed), IsolatedSession)


def test_another_solver_keeps_the_time_limit_and_its_bound(other_solver):
    A = np.random.default_rng(0).random((600, 300)) < 0.03
    with PyomoSession(model_of(A, np.ones(600), np.ones(300)), other_solver) as session:
        solution = session.solve_mip(Run().within(1.5))
    assert solution.status is Status.TIME_LIMIT
    assert solution.bound > 30 or other_solver == "glpk"


@pytest.mark.parametrize(
    ("weights", "gains", "budget", "best"),
    [
        ([1000001, 1000002, 1000002, 2000000, 1000000], None, 3000005, 3000005),
        ([100000001, 100000000, 99999999, 100000002], [7, 5, 6, 1], 200000000, 13),
    ],
)
def test_another_solver_proves_only_what_its_tolerances_carry(other_solver, weights, gains, budget, best):
    knapsack = model_of([-np.array(weights)], [-budget], -np.array(gains or weights))
    with PyomoSession(knapsack, other_solver) as session:
        assert session.solve_mip(Run()).bound <= -best


def test_a_solver_implies_pyomo():
    assert Backend(solver="highs") == Backend("pyomo", "highs")


@pytest.mark.parametrize(
    ("arguments", "message"), [({"name": "pyomoo"}, "did you mean `pyomo`"), ({"solver": "higs"}, "knows no solver")]
)
def test_unknown_names_are_refused(arguments, message):
    with pytest.raises(UsageError, match=message):
        Backend(**arguments)


def test_a_missing_solver_is_refused_quietly(monkeypatch, tmp_path, capfd):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="not installed"):
        Backend(solver="baron")
    assert capfd.readouterr() == ("", "")
