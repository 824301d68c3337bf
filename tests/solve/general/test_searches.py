import math
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from solve.general.shapes import general, linear, medians, most_covered, optimum, partial_cover

from logicover.outcome import Stop
from logicover.runtime.run import Run
from logicover.solve.general.board import Board
from logicover.solve.general.completion import completed
from logicover.solve.general.coverage import coverage_in
from logicover.solve.general.coverage_bound import bound_from
from logicover.solve.general.methods import shape_of
from logicover.solve.general.rows import Rows
from logicover.solve.general.standing import Standing
from logicover.solve.methods import solve
from logicover.solve.settings import Settings

WIDTH = 9
NO_SOLVER = Run(memory=0)  # leaves `auto` with its searches alone


def amounts(random, count):
    """Ones, small whole numbers with zeros, or a wide range."""
    return [np.ones(count), random.integers(0, 5, count) * 1.0, random.lognormal(0, 2, count)][random.integers(3)]


def budgeted(random):
    weight = amounts(random, WIDTH)
    return most_covered(random.random((14, WIDTH)) < 0.25, amounts(random, 14), weight, 0.35 * weight.sum())


def partial(random):
    profit = amounts(random, 14)
    return partial_cover(random.random((14, WIDTH)) < 0.25, profit, amounts(random, WIDTH), 0.67 * profit.sum())


def demands(random):
    A = amounts(random, 5 * WIDTH).reshape(5, WIDTH) * (random.random((5, WIDTH)) < 0.7) * 2
    return linear(A, 0.4 * A.sum(axis=1), amounts(random, WIDTH) - 0.1 * random.integers(2))


def located(random):
    distance = amounts(random, 12 * WIDTH).reshape(12, WIDTH) - random.integers(2)
    distance[random.random(distance.shape) < random.choice([0, 0.4])] = np.inf
    return medians(distance, random.integers(2) * random.normal(1, 1, WIDTH), random.choice([1, 2, 3, WIDTH]))


def drawn(draw, seed):
    """With a kept and a banned candidate for odd seeds."""
    program, judge = draw(np.random.default_rng(seed))
    if seed % 2:
        program.lower[0], program.upper[1] = 1, 0
    return program, judge


def close_above(value):
    return value + 1e-12 * abs(value)


@pytest.mark.parametrize("draw", [budgeted, partial, demands, located])
def test_each_search_brackets_the_optimum_and_mostly_finds_it(draw):
    searched = found = 0
    for seed in range(12):
        program, judge = drawn(draw, seed)
        best, shape = optimum(program, judge), shape_of(Rows(program))
        if best == math.inf or shape is None:
            continue
        board = Board(Standing(program, judge, Run()), Run(), patient=False)
        for stage in (shape.greedy, shape.search):
            stage(board)
            assert board.bound <= close_above(best)
            assert board.chosen is None or judge(board.chosen) == pytest.approx(board.cost)
        assert board.chosen is None or seed % 2 == 0 or (board.chosen[0] and not board.chosen[1])
        searched += 1
        found += board.cost == pytest.approx(best)
    assert searched >= 9
    assert found >= 0.8 * searched


@pytest.mark.parametrize("draw", [budgeted, partial, demands, located])
@pytest.mark.parametrize("method", ["auto", "exact", "greedy"])
def test_methods_agree_with_enumeration(draw, method):
    for seed in range(100, 112):
        program, judge = drawn(draw, seed)
        best, outcome = optimum(program, judge), solve(program, Settings(method), Run(), None, judge)
        assert (outcome.status == "infeasible") == (best == math.inf)
        if best < math.inf:
            assert outcome.bound <= best + 1e-9 * abs(best)
            assert best <= outcome.cost == judge(outcome.chosen[:WIDTH])
            assert method == "greedy" or outcome.status == "optimal"


@pytest.mark.parametrize("draw", [budgeted, partial, demands])
def test_any_duals_give_a_true_bound(draw):
    for seed in range(10):
        program, judge = drawn(draw, seed)
        best, coverage, random = optimum(program, judge), coverage_in(Rows(program)), np.random.default_rng(seed)
        for _ in range(30 * (coverage is not None)):
            duals = amounts(random, len(coverage.need)) * random.random()
            assert bound_from(coverage, duals, coverage.amounts @ (duals / coverage.need)) <= close_above(best)


@pytest.mark.parametrize("draw", [budgeted, partial, located])
def test_a_completed_answer_has_its_true_cost(draw):
    program, judge = drawn(draw, 2)
    chosen = solve(program, Settings("greedy"), Run(), None, judge).chosen[:WIDTH]
    assert program.cost @ completed(program, chosen) == pytest.approx(judge(chosen))


@pytest.mark.parametrize("draw", [budgeted, partial, demands, located])
def test_a_row_outside_the_shape_is_still_obeyed(draw):
    for seed in (2, 4, 6):
        program, plain = drawn(draw, seed)
        first = solve(program, Settings(), Run(), None, plain).chosen[:WIDTH]
        differs = csr_array(np.append(np.where(first, -1.0, 1.0), np.zeros(program.helpers))[None])
        program = program.with_rows(differs, np.array([2.0 - first.sum()]), "differs")

        def judge(chosen, first=first, plain=plain):
            return plain(chosen) if (chosen != first).sum() >= 2 else None

        best = optimum(program, judge)
        assert solve(program, Settings(), Run(), None, judge).cost == pytest.approx(best)
        outcome = solve(program, Settings(), NO_SOLVER, None, judge)
        assert outcome.bound <= close_above(best) <= close_above(outcome.cost)


def discs(count):
    points = np.random.default_rng(0).random((count, 2))
    return csr_array(cdist(points, points) <= math.sqrt(12 / (math.pi * count)))


def test_the_search_beats_greedy_comes_near_its_bound_and_repeats():
    program, judge = partial_cover(discs(1500), np.ones(1500), np.ones(1500), 1400)
    greedy = solve(program, Settings("greedy"), Run(), None, judge)
    first, second = (solve(program, Settings(), NO_SOLVER, None, judge) for _ in range(2))
    assert 0.93 * first.cost <= first.bound <= first.cost < 0.95 * greedy.cost
    assert np.array_equal(first.chosen, second.chosen)


def test_weighted_demands_improve_on_greedy():
    random = np.random.default_rng(0)
    signal = discs(200).astype(float)
    signal.data = random.uniform(0.3, 1, signal.nnz)
    program, judge = linear(signal, np.minimum(1, signal.sum(axis=1)), random.uniform(1, 3, 200))
    greedy = solve(program, Settings("greedy"), Run(), None, judge)
    outcome = solve(program, Settings(), NO_SOLVER, None, judge)
    assert greedy.bound < outcome.bound < outcome.cost < 0.95 * greedy.cost


def test_a_stopped_run_still_gets_the_greedy_answer():
    program, judge = most_covered(discs(300), np.ones(300), np.ones(300), 20)
    outcome = solve(program, Settings(), Run(deadline=time.monotonic()), None, judge)
    assert (outcome.status, outcome.stop) == ("feasible", Stop.TIME_LIMIT)
    assert -300 <= outcome.bound < outcome.cost


@pytest.mark.parametrize("priced", [0, 1, 0.5])
@pytest.mark.parametrize(("most", "status"), [(3, "infeasible"), (4, "optimal")])
def test_a_cover_decides_its_budget_without_the_integer_program(priced, most, status):
    ring = sum(np.roll(np.eye(10), shift, axis=1) for shift in range(3))
    program = general(np.vstack([ring, -np.ones(10)]), [*[1] * 10, -most], np.full(10, priced))

    def judge(chosen):
        return priced * chosen.sum() if (ring @ chosen).all() and chosen.sum() <= most else None

    assert solve(program, Settings(), NO_SOLVER, None, judge).status == status


def test_a_term_that_may_go_unserved_is_no_median_problem():
    program, _ = medians(np.arange(6.0).reshape(2, 3), np.zeros(3), 1)
    assert shape_of(Rows(program)) is not None
    assert shape_of(Rows(replace(program, upper=np.ones_like(program.upper)))) is None


def test_small_programs_do_not_load_numba():
    script = """
import sys
from solve.general.test_searches import *
for draw in (budgeted, partial, demands, located):
    program, judge = drawn(draw, 2)
    assert solve(program, Settings(), Run(), None, judge).status == "optimal"
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)
