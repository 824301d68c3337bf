"""Each worker forced on alone, against enumeration; and the floors that hold for every spec."""

import math
import subprocess
import sys
import time

import numpy as np
import pytest
from model.specs import BY_WEIGHT, HEAD, SPECS, choices, compiled, data_of, optimum, small_model

import logicover as lc
from logicover.backends.backend import Backend
from logicover.model.reading import model_of
from logicover.runtime.run import Run
from logicover.solve.core.judged import JudgedIncumbent
from logicover.solve.core.portfolio import Portfolio
from logicover.solve.core.worker import Context
from logicover.solve.heuristics import cycles, greedy
from logicover.solve.methods import _search
from logicover.solve.relaxations.lagrangian import Relaxation
from logicover.solve.restating import bisect_bottleneck, seek_first_answer
from logicover.solve.settings import Settings
from logicover.solve.workers import WORKERS

BY_NAME = {worker.name: worker for worker in WORKERS}
ON_STARS = ("descent", "interchange", "rounding", "volume", "fixing", "late fixing")  # see test_medians.py
every_spec = pytest.mark.parametrize("name", SPECS)


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(cycles, "_UNTIMED_WORK", 4e6)


def context_of(model):
    return Context(model, JudgedIncumbent(model, model.cost_of), Settings(), Run())


def offers_of(worker, context):
    offers = []

    def post(offer):
        offers.append(offer)
        if offer.chosen is not None:
            context.incumbent.offer(offer.chosen, offer.cost)
        context.incumbent.prove(offer.bound)

    with np.errstate(all="ignore"):
        for _ in worker.work(context, post, np.random.default_rng(0)):
            pass
    return offers


@every_spec
@pytest.mark.parametrize(
    "worker",
    [
        name
        for name in BY_NAME
        if name not in ("cover", "spaced", "coverage", "guided coverage", "frank-wolfe", *ON_STARS)
    ],
)
def test_the_optimum_lies_between_every_bound_and_every_answer(worker, name, brief):
    model = small_model(name, 0)
    best, context = optimum(model), context_of(model)
    worst = max((c for c in choices(model.decisions) if model.cost_of(c) < math.inf), key=model.cost_of)
    if worker in ("guided", "lns"):
        context.relaxation = offers_of(BY_NAME["relaxation"], context_of(model))[-1].relaxation
    if worker == "lns":
        context.incumbent.offer(worst, model.cost_of(worst))
    for offer in offers_of(BY_NAME[worker], context):
        assert offer.bound <= best + 1e-12
        assert offer.chosen is None or offer.cost == model.cost_of(offer.chosen) >= best
    if worker in ("annealing", "guided", "lns", "mip"):
        assert context.incumbent.cost == pytest.approx(best)
    assert context.incumbent.closed or worker != "mip"
    assert context.incumbent.answer is not None or worker in ("relaxation", "cores")


@pytest.mark.parametrize(("most", "valid"), [(1, False), (8, True)])
def test_the_cover_worker_bounds_a_cover_with_a_budget(most, valid):
    model = model_of(
        compiled(f"∀ x ∈ X: ∃ c ∈ S: d[x, c] < 0.5\nsum(c ∈ S: v[c]) ≤ {most} / 3\n{BY_WEIGHT}", 10, 1).program
    ).model
    offer = offers_of(BY_NAME["cover"], context_of(model))[-1]
    assert offer.bound <= optimum(model) <= offer.cost
    assert (offer.bound == offer.cost) == valid


@every_spec
def test_any_duals_give_a_true_bound(name):
    model, random = small_model(name, 0), np.random.default_rng(0)
    relaxation, best = Relaxation(model, np.zeros(model.decisions, bool)), optimum(model)
    for scale in 0.01, 1, 100:
        assert relaxation.bound_from(scale * random.random(len(relaxation.duals))) <= best


@every_spec
@pytest.mark.parametrize("direct", [0, math.inf])
def test_pruning_leaves_no_member_that_can_be_dropped_at_no_loss(name, direct, monkeypatch):
    monkeypatch.setattr(greedy, "_DIRECT_WORK", direct)
    model = small_model(name, 0)
    fullest = max((c for c in choices(model.decisions) if model.cost_of(c) < math.inf), key=np.sum)
    cost = model.cost_of(chosen := greedy.pruned(context_of(model), fullest))
    assert cost <= model.cost_of(fullest) and not (chosen & ~fullest).any()
    assert all(model.cost_of(chosen & (np.arange(len(chosen)) != member)) > cost for member in np.flatnonzero(chosen))


@pytest.mark.parametrize(
    "name", [name for name in SPECS if name not in ("assignment", "limited distance", "spaced cover")]
)
def test_greedy_calls_no_solver(name, monkeypatch):
    monkeypatch.delattr(Backend, "open")
    assert lc.parse(HEAD + SPECS[name]).solve(data_of(30, 0), method="greedy").verified


@pytest.mark.parametrize("name", ["worst case", "signed", "relays", "few missed"])
def test_nothing_or_everything_is_an_answer_even_with_no_time(name):
    assert lc.parse(HEAD + SPECS[name]).compile(data_of(200, 0)).solve(time_limit=0).status == "feasible"


def test_a_valid_start_is_kept_and_an_invalid_one_repaired(brief):
    problem = lc.parse(HEAD + SPECS["coverage"].replace("≤ 9", "≤ 70")).compile(data_of(300, 0))
    best = problem.solve()
    assert problem.solve("greedy").objective < best.objective
    assert problem.solve("greedy", start=best).objective == best.objective
    assert problem.solve(time_limit=0, start=best).objective == best.objective
    overspent = {"S": [*best.selected["S"], min(set(range(300)) - set(best.selected["S"]))]}
    assert not lc.parse(HEAD + SPECS["coverage"].replace("≤ 9", "≤ 70")).verify(data_of(300, 0), overspent)
    assert problem.solve("greedy", start=overspent).objective > problem.solve("greedy").objective


def test_an_untimed_search_repeats(brief, monkeypatch):
    monkeypatch.setattr("logicover.solve.methods.WORKERS", [w for w in WORKERS if w.name != "mip"])
    monkeypatch.setattr("logicover.solve.heuristics.lns._UNTIMED_SOLVES", 2)
    problem = lc.parse(HEAD + SPECS["spread"]).compile(data_of(150, 0))
    first, second = (problem.solve(seed=4, threads=2) for _ in range(2))
    assert (first.status, first.stopped) == ("feasible", None)
    assert (first.selected, first.bound) == (second.selected, second.bound)


def test_a_timed_search_without_a_proof_uses_its_time_and_has_a_bound():
    problem, started = lc.parse(HEAD + SPECS["spread"]).compile(data_of(300, 0)), time.monotonic()
    result = problem.solve(time_limit=2)
    assert time.monotonic() - started > 1.5
    assert (result.status, result.stopped) == ("feasible", "time limit") and math.isfinite(result.bound)


def test_a_small_model_does_not_load_numba():
    code = (
        "import sys, logicover as lc; print(lc.parse(sys.argv[1]).solve(time_limit=60).status, 'numba' in sys.modules)"
    )
    spec = "choose S ⊆ 1..12\nsum(c ∈ S: c) ≤ 20\nmaximize sum(c ∈ S: c * c % 7)"
    assert (
        subprocess.run([sys.executable, "-c", code, spec], capture_output=True, text=True).stdout == "optimal False\n"
    )


@every_spec
def test_no_answer_costs_more_than_the_ceiling(name):
    model = small_model(name, 1)
    costs = [cost for cost in map(model.cost_of, choices(model.decisions)) if cost < math.inf]
    assert max(costs, default=-math.inf) <= model.objective.ceiling


def test_a_cover_s_bound_refutes_a_budget_without_a_solver():
    points = np.random.default_rng(0).random((3000, 2))
    spec = lc.parse("set X\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.04\n|S| ≤ 20")
    assert spec.solve({"X": points}, method="greedy").status == "infeasible"


def test_a_budget_that_greedy_overspends_is_met_by_optimising_it(monkeypatch):
    monkeypatch.setattr(greedy, "_REPAIRING_SWEEPS", 0)
    random = np.random.default_rng(0)
    data = {"X": random.random((2000, 2)), "w": random.integers(10, 30, 2000)}
    cover = "set X\ndata w[X]\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.057\n"
    problem = lc.parse(f"{cover}|S| ≤ 130\n{BY_WEIGHT}").compile(data)
    assert problem.solve("greedy").status == "unknown"
    context = context_of(model_of(problem._compiled.program).model)
    seek_first_answer(context, Portfolio(context, lambda chosen: chosen), _search)
    assert context.incumbent.cost < math.inf


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "objective",
    [
        "minimize max(x ∈ X: min(c ∈ S: d[x, c]))",
        "minimize 7 + 3 * max(x ∈ X: w[x] * min(c ∈ S: d[x, c]) + v[x])",
        "maximize min(x ∈ X: max(c ∈ S: w[c] * e[x, c] + 9 * (d[x, c] < 0.4)))",
    ],
)
def test_bisection_alone_proves_a_bottleneck(objective, seed):
    model = model_of(compiled(f"sum(c ∈ S: w[c]) ≤ 7\n{objective}", 9, seed).program).model
    context = context_of(model)
    bisect_bottleneck(context, Portfolio(context, lambda chosen: chosen), _search)
    assert context.incumbent.closed
    assert context.incumbent.bound <= optimum(model) == context.incumbent.cost
