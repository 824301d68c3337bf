"""The workers for customers and sites, each forced on alone, against the integer solver."""

import math

import numpy as np
import pytest
from driver.test_unlisted import FAMILIES, HEAD, NEAREST, data_of
from solve.test_workers import BY_NAME, context_of, offers_of

import logicover as lc
from logicover.model.reading import model_of
from logicover.solve import restating
from logicover.solve.core.portfolio import Portfolio
from logicover.solve.medians import stars
from logicover.solve.medians.interchange import Interchange, is_median
from logicover.solve.methods import _search

MEDIANS = ["median", "asymmetric table with ties", "opening costs", "quotas and spacing", "a radius", "a cap"]
MEDIANS += ["unreachable rows", "a sparse graph", "a signed product", "existing sites"]
STARS = [*MEDIANS, "non-members", "a waiver", "two sets", "capacities", "a budget", "by customer"]


@pytest.fixture(autouse=True)
def few_groups(monkeypatch):
    monkeypatch.setattr(stars, "_LEAST_GROUPS", 1)


def model_and_optimum(name, seed):
    """The optimum is in the model's terms."""
    problem = lc.parse(HEAD + (NEAREST | FAMILIES)[name]).compile(data_of(seed))
    goal, best = problem._compiled.goals[0], problem.solve("exact").objective
    return model_of(problem._compiled.program).model, math.inf if best is None else goal.sign * best - goal.offset


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", STARS)
def test_no_bound_passes_the_optimum_and_fixing_keeps_it(name, seed):
    model, best = model_and_optimum(name, seed)
    if best == math.inf:
        return
    context = context_of(model)
    offers = offers_of(BY_NAME["volume"], context)
    assert offers[-1].bound <= best + 1e-9
    if stars.Stars.of(model).complete and name != "quotas and spacing":  # whose rows overlap
        assert offers[-1].bound >= best - 0.5 * (best - model.objective.floor) - 1e-6
    offers_of(BY_NAME["greedy"], context)
    context.proof = offers[-1].proof
    assert all(offer.bound <= best + 1e-9 for offer in offers_of(BY_NAME["fixing"], context))


@pytest.mark.parametrize("name", MEDIANS)
def test_the_searches_find_the_optimum(name):
    model, best = model_and_optimum(name, 0)
    assert is_median(model)
    context = context_of(model)
    context.relaxation = offers_of(BY_NAME["volume"], context_of(model))[-1].relaxation
    for worker in "descent", "interchange", "rounding":
        assert all(offer.cost == model.cost_of(offer.chosen) for offer in offers_of(BY_NAME[worker], context))
    assert context.incumbent.cost == pytest.approx(best)


@pytest.mark.parametrize("name", MEDIANS)
def test_the_state_after_any_swaps_equals_a_recomputation(name):
    context, random = context_of(model_and_optimum(name, 1)[0]), np.random.default_rng(0)
    search = Interchange(context, np.arange(2), random)
    for _ in range(5):
        list(search.sweep(search.sites, heat=1e29))
        fresh = Interchange(context, np.flatnonzero(search.chosen), random)
        for part in "best", "next":
            assert np.array_equal(search._state.customers[part], fresh._state.customers[part])
        assert search.tally[["cost", "lack"]].tolist() == pytest.approx(fresh.tally[["cost", "lack"]].tolist())


@pytest.mark.parametrize("seed", range(3))
def test_pricing_a_limited_sum_brackets_the_optimum(seed, monkeypatch):
    monkeypatch.setattr(restating, "is_small", lambda context: False)
    model, best = model_and_optimum("in a rule", seed)
    context = context_of(model)
    assert restating.search_price(context, Portfolio(context, lambda chosen: chosen), _search)
    assert context.incumbent.bound <= best <= context.incumbent.cost
    assert (context.incumbent.cost < math.inf) == (best < math.inf)
