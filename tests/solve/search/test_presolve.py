"""Presolve, and the stage that is made of what it leaves, against enumeration."""

import math

import numpy as np
import pytest
from solve.programs import COSTS
from solve.search.covers import (
    POSITIVE_COSTS,
    cover_of,
    is_feasible,
    least_price,
    random_choice,
    small_cover,
    stage_of,
)

from logicover.runtime.run import Run
from logicover.solve.cover.search import presolve as presolving
from logicover.solve.cover.search.presolve import presolve


def left_by(cover, reduction):
    return cover.part(np.flatnonzero(reduction.need), np.flatnonzero(reduction.usable), reduction.need)


def assert_keeps_the_optimum(cover, reduction, rng):
    left = left_by(cover, reduction)
    assert not (reduction.taken & reduction.usable).any()
    assert cover.price_of(reduction.taken) + least_price(left.cover) == pytest.approx(least_price(cover), 1e-15, 0)
    assert is_feasible(cover, left.lifted(random_choice(left.cover, rng), reduction.taken))


@pytest.mark.parametrize("demands", [False, True])
@pytest.mark.parametrize("costs", POSITIVE_COSTS)
def test_presolve_and_its_undo_keep_the_optimum(costs, demands):
    for seed in range(40):
        cover = small_cover(seed, costs, demands)
        reduction = presolve(cover, np.zeros(cover.width, bool), math.inf, Run())
        assert_keeps_the_optimum(cover, reduction, np.random.default_rng(seed))


def test_presolve_can_stop_after_any_step(monkeypatch):
    monkeypatch.setattr(presolving, "_WORK_A_SLICE", 1)
    for seed in range(200):
        cover, rng = small_cover(seed, "whole"), np.random.default_rng(seed)
        assert_keeps_the_optimum(cover, presolve(cover, np.zeros(cover.width, bool), rng.integers(300), Run()), rng)


@pytest.mark.parametrize("costs", ["unit", "whole", "wide"])
def test_a_spared_choice_stays_feasible(costs):
    for seed in range(60):
        cover, rng = small_cover(seed, costs), np.random.default_rng(seed)
        spared = random_choice(cover, rng)
        reduction = presolve(cover, spared, math.inf, Run())
        assert_keeps_the_optimum(cover, reduction, rng)
        assert not (reduction.taken & ~spared).any()
        assert is_feasible(cover, reduction.taken | (spared & reduction.usable))


@pytest.mark.parametrize(
    ("A", "price", "need", "taken", "usable"),
    [
        ([[1, 1]], [1, 1], [1], 1, 0),
        ([[1, 1, 1]], [1, 2, 3], [2], 0, 3),
        ([[1, 1, 0], [1, 0, 1]], [3, 1, 1], [1, 1], 2, 0),
        ([[1, 1, 0], [1, 1, 1]], [1, 1, 1], [2, 1], 2, 0),
    ],
    ids=["one twin stays", "a demand keeps a dearer twin", "two cheap columns beat one", "a row is forced"],
)
def test_what_the_rules_leave(A, price, need, taken, usable):
    reduction = presolve(cover_of(A, price, need), np.zeros(len(price), bool), math.inf, Run())
    assert (reduction.taken.sum(), reduction.usable.sum()) == (taken, usable)


@pytest.mark.parametrize("run", [Run(), Run(deadline=0)], ids=["in time", "too late for presolve"])
def test_a_stage_has_no_column_without_a_price(run):
    for seed in range(60):
        cover = small_cover(seed, "unit")
        cover = cover._replace(price=np.maximum(COSTS["signed"](np.random.default_rng(seed), cover.width), 0.0))
        stage = stage_of(cover, np.zeros(cover.width, bool), run)
        assert (stage.cover.price > 0).all()
        assert is_feasible(cover, stage.overall.chosen)
        assert stage.settled.bound + least_price(stage.cover) == least_price(cover)
