import math
import time
from dataclasses import replace

import numpy as np
import pytest
from model.specs import choices
from scipy.sparse import csr_array

import logicover as lc
from logicover.backends.backend import Backend
from logicover.model.program import Program, RowBlock, RowKind
from logicover.outcome import Stop
from logicover.runtime.run import Run
from logicover.solve.methods import solve
from logicover.solve.settings import Settings


def linear(A, nu, cost):
    """Rows on the candidates alone, loosened as the language asks, with a judge that does not see the program."""
    A, nu, cost = csr_array(A, dtype=float), np.asarray(nu, float), np.asarray(cost, float)
    nu, width = nu - 1e-9 * np.maximum(1, abs(nu)), len(cost)
    blocks = (RowBlock("rule", RowKind.LINEAR, 0, len(nu), dict),)
    program = Program(A, nu, cost, np.zeros(width), np.ones(width), blocks=blocks, continuous=np.zeros(width, bool))
    return program, lambda chosen: math.fsum(cost[chosen]) if (A @ chosen >= nu).all() else None


def optimum(program, judge):
    return min((cost for cost in map(judge, choices(program.candidates)) if cost is not None), default=math.inf)


def solved(program, judge, method="exact", start=None, run=None, **settings):
    return solve(program, Settings(method, **settings), run or Run(), start, judge)


def signed_rows(seed, row_scale=1.0, cost_scale=1.0):
    random = np.random.default_rng(seed)
    cost = random.normal(size=8) if seed % 2 else random.integers(-5, 9, 8)
    return linear(random.normal(size=(4, 8)) * row_scale, random.normal(size=4) * row_scale, cost * cost_scale)


@pytest.mark.parametrize("scales", [(1, 1), (1e-5, 1e-12), (1e17, 1e13)])
@pytest.mark.parametrize("method", ["exact", "auto"])
def test_signed_rows_match_enumeration_at_any_scale(method, scales):
    for seed in range(12):
        program, judge = signed_rows(seed, *scales)
        best, outcome = optimum(program, judge), solved(program, judge, method)
        assert outcome.status == ("optimal" if best < math.inf else "infeasible")
        assert outcome.cost == pytest.approx(best, rel=1e-9, abs=0)


def test_greedy_returns_a_judged_answer_and_a_true_bound():
    for seed in range(12):
        program, judge = signed_rows(seed)
        best, outcome = optimum(program, judge), solved(program, judge, "greedy")
        assert outcome.bound <= best <= outcome.cost
        assert outcome.stop is Stop.FINISHED
        assert best == math.inf or judge(outcome.chosen) == outcome.cost


@pytest.mark.parametrize("backend", ["highs", "pyomo"])
def test_a_budget_is_held_to_the_tolerance_of_the_language(backend):
    program, judge = linear([[-0.1, -0.2, -0.2000001, -0.25, -0.15]], [-0.3], [-5, -9, -11, -3, -1])
    outcome = solved(program, judge, backend=Backend(backend))
    assert (outcome.status, outcome.cost) == ("optimal", -14)


def test_answers_that_the_judge_rejects_or_prices_higher_are_cut_off():
    program, plain = linear([[1, 1, 1, 1]], [1], [1, 2, 3, 4])

    def judge(chosen):
        return None if chosen[0] or not chosen.any() else plain(chosen) + 5 * chosen[1]

    outcome = solved(program, judge)
    assert (outcome.status, outcome.cost) == ("optimal", 3)
    assert solved(program, lambda chosen: None).status == "infeasible"
    assert solved(program, judge, "greedy").cost >= 3


@pytest.mark.parametrize("scale", [1e-9, 1, 0.37, 1e12])
@pytest.mark.parametrize("goal", [4, 4.5])
def test_an_absolute_value_is_proved_even_at_zero(scale, goal):
    charge, goal = np.array([-9, 6, -6, 7, 5, 3]) * scale, goal * scale
    spec = lc.parse(f"set X\ndata charge[X]\nchoose S ⊆ X\nminimize abs(sum(c ∈ S: charge[c]) - {goal!r})")
    result = spec.solve({"charge": charge}, method="exact")
    assert result.status == "optimal"
    assert result.objective == pytest.approx(min(abs(charge @ c - goal) for c in choices(6)), abs=1e-12 * scale)


def test_one_huge_cost_does_not_hide_the_small_ones():
    d = np.random.default_rng(0).random((6, 7))
    d[0, 0] = 1e15
    spec = lc.parse("set X, C\ndata d[X, C]\nchoose S ⊆ C\n|S| ≤ 2\nminimize sum(x ∈ X: min(c ∈ S: d[x, c]))")
    result = spec.solve({"d": d}, method="exact")
    assert result.status == "optimal"
    assert result.objective == pytest.approx(min(d[:, c].min(axis=1).sum() for c in choices(7) if c.sum() == 2))


@pytest.mark.parametrize("method", ["exact", "auto", "greedy"])
def test_a_stopped_run_keeps_its_start_and_claims_nothing(method):
    program, judge = linear([[1, -1, 1], [1, 1, -1], [-1, -1, -1]], [0, 1, -2], [1, 2, 3])
    run = Run(deadline=time.monotonic())
    assert solved(program, judge, method, run=run).status == "unknown"
    outcome = solved(program, judge, method, np.array([True, False, False]), run)
    assert (outcome.status, outcome.cost) == ("feasible", 1)


def test_a_start_that_breaks_a_ban_is_not_used():
    program, judge = linear([[1, 1]], [1], [1, 2])
    outcome = solved(replace(program, upper=np.array([0.0, 1.0])), judge, start=np.array([True, False]))
    assert (outcome.status, outcome.cost) == ("optimal", 2)


@pytest.mark.parametrize(("nu", "status"), [(0, "optimal"), (1, "infeasible")])
def test_a_program_without_columns(nu, status):
    assert solved(*linear(np.zeros((1, 0)), [nu], [])).status == status
