"""The search from end to end, without the solver's first try at small covers."""

import math

import numpy as np
import pytest
from solve.programs import BEYOND_PRECISION, COSTS, optimum, points_program, random_program, steiner_program
from solve.search.covers import covering_of, knotty_program, side_by_side

from logicover.outcome import Stop
from logicover.runtime.run import Run
from logicover.solve.cover.auto import searched
from logicover.solve.cover.covering import Answer, Covering
from logicover.solve.cover.greedy import greedy
from logicover.solve.cover.search import workers
from logicover.solve.methods import solve
from logicover.solve.settings import Settings
from logicover.tolerance import meets


def search(program, run, poor_start=False):
    """`Covering.outcome` refuses an answer that breaks a row, a ban or a kept member."""
    covering = covering_of(program)
    start = Answer(covering.allowed) if poor_start else greedy(covering)
    return covering.outcome(searched(covering, start, Settings(), run))


@pytest.mark.parametrize("make", [random_program, knotty_program])
@pytest.mark.parametrize("costs", COSTS)
def test_the_optimum_lies_between_the_bound_and_the_answer(costs, make):
    for seed in range(6):
        program = make(seed, costs)
        if (best := optimum(program)) == math.inf:
            continue
        outcome = search(program, Run(threads=1 + seed % 2, seed=seed), poor_start=seed % 4 > 1)
        assert outcome.stop is Stop.FINISHED
        assert outcome.bound <= best + 4 * math.ulp(best)  # 0.1 + 0.2 ties with 0.3
        assert outcome.status != "optimal" or meets(best, outcome.cost)
        assert outcome.status == "optimal" or costs in BEYOND_PRECISION


@pytest.mark.parametrize("scale", [1e-300, 1e-150, 1e150, 1e300])
def test_costs_at_the_ends_of_the_floats(scale):
    program = knotty_program(2, "real")
    program.cost[:] *= scale
    outcome = search(program, Run(threads=1), poor_start=True)
    assert outcome.bound <= optimum(program) == outcome.cost


@pytest.mark.parametrize("costs", ["unit", "whole", "signed", "real"])
@pytest.mark.parametrize("seed", [2, 3])
def test_medium_covers_agree_with_exact(costs, seed):
    program = knotty_program(seed, costs, height=90, width=50)
    outcome, proved = search(program, Run(threads=1)), solve(program, Settings("exact"), Run())
    assert outcome.status == proved.status == "optimal"
    assert outcome.cost == pytest.approx(proved.cost, rel=1e-9)


def test_each_of_many_components_is_proved():
    programs = list(filter(Covering.of, (knotty_program(seed, "whole", 20, 10) for seed in range(200))))
    outcome = search(side_by_side(programs), Run(threads=2), poor_start=True)
    assert (outcome.status, outcome.cost) == ("optimal", sum(map(optimum, programs)))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("shape", ["swaps", "prices", "regions"])
def test_an_untimed_search_ends_and_repeats_for_a_seed(shape, threads, monkeypatch):
    monkeypatch.setattr(workers, "_UNTIMED_WORK", 4e7)
    monkeypatch.setattr(workers, "_UNTIMED_BRANCHING", 1e7)
    monkeypatch.setattr("logicover.solve.exact.components._UNTIMED_WORK", 1e8)
    monkeypatch.setattr(workers.Prover, "_suitable", lambda prover: [])
    program = points_program(3000)
    if shape == "prices":
        program.cost[:] += np.random.default_rng(0).random(3000)
    if shape == "regions":
        monkeypatch.setattr(workers, "_LARGE", 0)
    first, second = (search(program, Run(threads=threads, seed=5)) for _ in range(2))
    assert (first.status, first.stop) == ("feasible", Stop.FINISHED)
    assert (first.chosen.tolist(), first.bound) == (second.chosen.tolist(), second.bound)
    assert first.cost < solve(program, Settings("greedy"), Run()).cost


@pytest.mark.parametrize("limit", [math.inf, 600])
def test_a_cancel_returns_the_best_so_far(limit):
    events = []

    def listener(progress):
        events.append(progress)
        if len(events) == 4:
            run.cancel.set()

    run = Run(threads=2, listener=listener).within(limit)
    outcome = search(steiner_program(4), run)
    assert outcome.stop is Stop.INTERRUPTED
    assert outcome.bound <= 61 <= outcome.cost <= events[3].objective
    assert (np.diff([event.objective for event in events]) <= 0).all()
    assert (np.diff([event.bound for event in events]) >= 0).all()


@pytest.mark.parametrize("limit", [0, 0.3])
def test_a_deadline_returns_a_feasible_answer(limit):
    outcome = search(steiner_program(4), Run(threads=2).within(limit))
    assert (outcome.status, outcome.stop) == ("feasible", Stop.TIME_LIMIT)
    assert outcome.bound <= 61 <= outcome.cost
