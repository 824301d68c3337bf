"""The multipliers, branching and the stage's bounds, against enumeration."""

import itertools

import numpy as np
import pytest
from scipy.optimize import linprog
from solve.programs import COSTS
from solve.search.covers import (
    POSITIVE_COSTS,
    cover_of,
    covering_of,
    feasible_choices,
    is_feasible,
    knotty_program,
    least_price,
    medium_cover,
    random_choice,
    random_rows,
    side_by_side,
    small_cover,
    stage_of,
)

from logicover.backends.backend import Backend
from logicover.runtime.run import Run
from logicover.solve.cover.covering import Covering
from logicover.solve.cover.search.branching import Branching
from logicover.solve.cover.search.cover import Cover
from logicover.solve.cover.search.lagrangian import Lagrangian
from logicover.solve.cover.search.lns import branch_on_neighbourhoods, solve_neighbourhoods
from logicover.solve.cover.search.mips import Prover
from logicover.solve.cover.search.proving import branch
from logicover.solve.cover.search.stage import CLOSE_ENOUGH, Offer, Stage


def relaxed(cover, rounds):
    relaxation, known = Lagrangian.fresh(cover), cover.completed(np.zeros(cover.width, bool))
    for _ in range(rounds):
        relaxation.advance(known)
    return relaxation


def play(stage, worker, turns=10_000):
    offers = []
    for _ in itertools.islice(worker(offers.append), turns):
        stage.accept(offers)
        offers.clear()


def staged_components(seed, costs, count=3):
    """A stage of several components that starts from everything, its cover, and that cover's least price."""
    programs = (knotty_program(100 * seed + number, costs) for number in itertools.count())
    programs = list(itertools.islice(filter(Covering.of, programs), count))
    covering = covering_of(side_by_side(programs))
    cover, usable = Cover.of(covering), covering.allowed & ~covering.taken
    blocks = np.split(np.arange(cover.height), count), np.split(np.arange(cover.width), count)
    parts = (cover.part(rows, columns[usable[columns]]) for rows, columns in zip(*blocks, strict=True))
    least = sum(least_price(part.cover) for part in parts)
    return Stage.of(cover, usable, usable, covering.whole, Run()), cover, least


def assert_brackets(stage, cover, least):
    chosen, bound = stage.overall
    assert is_feasible(cover, chosen)
    assert bound <= least <= cover.price_of(chosen) * (1 + 1e-15)


@pytest.mark.parametrize("costs", POSITIVE_COSTS)
def test_multipliers_never_pass_the_optimum(costs):
    for seed in range(20):
        cover = small_cover(seed, costs)
        relaxation = relaxed(cover, seed)
        assert (relaxation.duals >= 0).all()
        assert relaxation.value <= least_price(cover) * (1 + 1e-12)


@pytest.mark.parametrize("wide", [False, True], ids=["on the whole", "on a core"])
def test_multipliers_reach_the_relaxation(wide):
    rng = np.random.default_rng(0)
    A, need = random_rows(rng, 20, 600, (60, 100), demands=False)
    cover = cover_of(A, rng.integers(10, 100, 600), 2 * need) if wide else medium_cover(0, "whole")
    value = linprog(cover.price, -cover.matrix(), -cover.need, bounds=(0, 1)).fun
    assert 0.999 * value <= relaxed(cover, 60).value <= value + 1e-6


@pytest.mark.parametrize("costs", POSITIVE_COSTS)
def test_branching_finds_the_optimum_from_a_poor_start(costs):
    for seed in range(40):
        cover = small_cover(seed, costs)
        least = least_price(cover)
        step = 1.0 if (cover.price % 1 == 0).all() else CLOSE_ENOUGH * least
        duals = relaxed(cover, 1).duals * (seed % 3)
        tree = Branching(cover, np.ones(cover.width, bool), duals, step)
        while not tree.closed:
            tree.advance(1 if seed % 2 else 10**6, cover.price_of(tree.best))
        assert is_feasible(cover, tree.best)
        assert cover.price_of(tree.best) - least < step


@pytest.mark.parametrize("costs", POSITIVE_COSTS)
def test_no_better_choice_for_a_component_holds_a_useless_column(costs):
    fixed = 0
    for seed in range(25):
        cover, rng = small_cover(seed, costs), np.random.default_rng(seed)
        stage = stage_of(cover, run=Run(deadline=0))
        choices = feasible_choices(stage.cover)
        if not stage.cover.height:
            continue
        prices = choices @ stage.cover.price
        nearly_best = choices[np.argsort(prices)[min(rng.integers(4), len(prices) - 1)]]
        stage.accept([Offer(nearly_best, relaxation=relaxed(stage.cover, 10))])
        for number, to_beat in enumerate(stage.prices):
            columns = stage.order.columns_of(number)
            better = choices[:, columns] @ stage.cover.price[columns] < to_beat * (1 - 1e-14)
            assert not (choices[better] & stage.useless)[:, columns].any()
        assert_brackets(stage, cover, least_price(cover))
        fixed += stage.useless.sum()
    assert fixed


@pytest.mark.parametrize("costs", COSTS)
def test_the_bound_and_the_optimum_survive_each_reduction(costs):
    for seed in range(4):
        stage, cover, least = staged_components(seed, costs)
        rng = np.random.default_rng(seed)
        for rounds in 0, 2, 20:
            if stage.cover.height:
                stage.accept([Offer(random_choice(stage.cover, rng), relaxation=relaxed(stage.cover, rounds))])
                play(stage, lambda post, stage=stage: branch(stage, post, np.inf), turns=1)
                assert_brackets(stage, cover, least)
                stage = stage.reduced(Run())
            assert_brackets(stage, cover, least)
        play(stage, lambda post, stage=stage: branch(stage, post, np.inf))
        assert_brackets(stage, cover, least)
        assert stage.solved.all()
        assert stage.overall.bound >= cover.price_of(stage.overall.chosen) * (1 - 1e-9)


@pytest.mark.parametrize("costs", COSTS)
def test_the_solver_proves_no_more_than_is_true(costs):
    stage, cover, least = staged_components(1, costs)
    play(stage, Prover(stage, Backend(), Run()).work)
    assert_brackets(stage, cover, least)
    if costs in ("unit", "whole", "signed", "tenths", "huge"):
        assert stage.overall.bound == least
        assert all(map(stage.has_solved, range(len(stage.bounds))))


def test_neighbourhoods_improve_a_poor_choice():
    stage, cover, least = staged_components(0, "whole")
    stage.accept([Offer(relaxation=relaxed(stage.cover, 5))])
    play(stage, lambda post: solve_neighbourhoods(stage, post, np.random.default_rng(0), Backend(), Run()), turns=2)
    assert is_feasible(cover, stage.overall.chosen)
    assert cover.price_of(stage.overall.chosen) == least


@pytest.mark.parametrize("costs", ["unit", "whole", "real"])
def test_branching_on_neighbourhoods_offers_feasible_and_cheaper_choices(costs):
    stage, offers = stage_of(medium_cover(1, costs)), []
    stage.accept([Offer(relaxation=relaxed(stage.cover, 5))])
    list(itertools.islice(branch_on_neighbourhoods(stage, offers.append, np.random.default_rng(0)), 100))
    assert offers
    for offer in offers:
        assert is_feasible(stage.cover, offer.chosen)
        assert stage.cover.price_of(offer.chosen) < stage.cover.price_of(stage.best)


def test_duals_that_overflow_leave_the_bounds_as_they_were():
    stage = stage_of(medium_cover(0, "real"))
    relaxation = relaxed(stage.cover, 0)
    relaxation.duals[:] = 1e308
    with np.errstate(all="ignore"):
        stage.accept([Offer(relaxation=relaxation)])
    assert not stage.bounds.any()
    assert not stage.useless.any()
