"""What the local searches keep up step by step, against a recomputation; and the ways that choices are combined."""

import itertools

import numpy as np
import pytest
from solve.programs import points_program
from solve.search.covers import (
    POSITIVE_COSTS,
    cover_of,
    covering_of,
    dense,
    is_feasible,
    least_price,
    medium_cover,
    random_choice,
    small_cover,
    stage_of,
)

from logicover.solve.cover.search import swaps, weighted
from logicover.solve.cover.search.cover import Cover
from logicover.solve.cover.search.dive import dive
from logicover.solve.cover.search.lagrangian import Lagrangian
from logicover.solve.cover.search.regions import Regions
from logicover.solve.cover.search.stage import recombined
from logicover.solve.cover.search.state import CHANGED, MEMBERS, STEP, UNMET
from logicover.solve.cover.search.swaps import SwapSearch
from logicover.solve.cover.search.weighted import WeightedSearch

BUDGETS = 0, 1, 1, 1, 300, 1, 5000, 1, 50_000


def assert_state_is_current(cover, state, keys):
    A, members = dense(cover), np.flatnonzero(state.chosen)
    assert np.array_equal(state.held, A @ state.chosen)
    assert np.array_equal(state.coverers, np.bitwise_xor.reduce(A[:, members] * members, axis=1))
    unmet = state.unmet[: state.tally[UNMET]]
    assert sorted(unmet) == np.flatnonzero(state.held < cover.need).tolist()
    assert np.array_equal(state.unmet_place[unmet], np.arange(len(unmet)))
    heap, places = state.heap[: state.tally[MEMBERS]], np.arange(state.tally[MEMBERS])
    assert sorted(heap) == members.tolist()
    assert np.array_equal(state.heap_place[heap], places)
    assert np.array_equal(state.heap_key[places], keys[heap])
    assert (state.heap_key[(places[1:] - 1) // 2] <= state.heap_key[places[1:]]).all()
    assert sorted(state.changed[: state.tally[CHANGED]]) == np.flatnonzero(state.has_changed).tolist()
    assert state.has_changed[state.best != state.chosen].all()
    assert is_feasible(cover, state.best)


def assert_swaps_are_current(search):
    cover, state, A = search.cover, search.state, dense(search.cover)
    assert_state_is_current(cover, state, search.key)
    sole = np.where(state.held == 1, state.coverers, cover.width + (state.held > 1))
    assert np.array_equal(search.sole, sole)
    assert np.array_equal(search.key[:-2] >> swaps.SHIFT, (search.weight * (state.held == 1)) @ A * state.chosen)
    assert (search.key[:-2] & swaps.AGE <= state.tally[STEP]).all()
    assert (search.key[-2:] == swaps.NEVER).all()


def assert_scores_are_current(search):
    cover, state, scores, A = search.cover, search.state, search.scores, dense(search.cover)
    loss = (state.weight * (state.held <= cover.need)) @ A
    ratio = (loss * scores.value).astype(np.float32).view(np.int32).astype(np.int64)
    assert_state_is_current(cover, state, ratio << 32 | scores.moved_at)
    assert np.array_equal(scores.gain, (state.weight * (state.held < cover.need)) @ A)
    assert np.array_equal(scores.loss[state.chosen], loss[state.chosen])
    assert scores.prices[weighted.BEST] == pytest.approx(cover.price_of(state.best), 1e-10, 0)


def assert_stays_current(kind, check, cover, seed):
    rng = np.random.default_rng(seed)
    start = random_choice(cover, rng)
    search, price = kind(cover, start, seed, rng.integers(1, 20, cover.height)), cover.price_of(start)
    for budget in BUDGETS:
        search.advance(budget, 0)
        check(search)
        assert cover.price_of(search.state.best) <= price
        price = cover.price_of(search.state.best)


@pytest.mark.parametrize("make", [small_cover, medium_cover])
def test_the_state_of_swaps_equals_a_recomputation(make):
    for seed in range(30):
        assert_stays_current(SwapSearch, assert_swaps_are_current, make(seed, "unit", demands=False), seed)


@pytest.mark.parametrize("make", [small_cover, medium_cover])
@pytest.mark.parametrize("costs", POSITIVE_COSTS)
def test_the_state_of_the_weighted_search_equals_a_recomputation(make, costs):
    for seed in range(12):
        assert_stays_current(WeightedSearch, assert_scores_are_current, make(seed, costs, demands=seed % 3), seed)


@pytest.mark.parametrize("A", [[[1]], [[1, 1, 1]], [[1], [1]], [[1, 0], [0, 1]], [[0, 1, 0]], [[1, 1], [0, 1]]])
def test_degenerate_covers(A):
    cover = cover_of(A, np.ones(len(A[0])))
    for seed in range(4):
        assert_stays_current(SwapSearch, assert_swaps_are_current, cover, seed)
        assert_stays_current(WeightedSearch, assert_scores_are_current, cover, seed)


@pytest.mark.parametrize(("kind", "costs"), [(SwapSearch, "unit"), (WeightedSearch, "whole")])
def test_local_search_reaches_the_optimum_of_a_small_cover(kind, costs):
    for seed in range(30):
        cover = small_cover(seed, costs, demands=kind is WeightedSearch)
        search = kind(cover, np.ones(cover.width, bool), seed, np.ones(cover.height))
        search.advance(2_000_000, least_price(cover))
        assert cover.price_of(search.state.best) == least_price(cover)


def test_weights_cannot_overflow_the_keys_of_swaps():
    cover = medium_cover(0, "unit", demands=False)
    search = SwapSearch(cover, np.ones(cover.width, bool), 0, np.full(cover.height, 2**34))
    search.advance(1_000_000, 0)
    assert_swaps_are_current(search)


def test_a_dear_member_leaves_no_error_in_the_total():
    cover = medium_cover(0, "real")
    cover.price[::10] = 1e15
    search = WeightedSearch(cover, np.ones(cover.width, bool), 0, np.ones(cover.height))
    search.advance(200_000, 0)
    assert_scores_are_current(search)


@pytest.mark.parametrize("costs", ["unit", "whole", "real"])
def test_a_recombination_is_feasible_and_no_dearer_than_either_choice(costs):
    for seed, make in itertools.product(range(40), [small_cover, medium_cover]):
        cover, rng = make(seed, costs), np.random.default_rng(seed)
        old, new = random_choice(cover, rng), random_choice(cover, rng)
        child = recombined(cover, old, new)
        assert is_feasible(cover, child)
        assert cover.price_of(child) <= min(cover.price_of(old), cover.price_of(new))
        assert np.array_equal(recombined(cover, old, old), old)


def test_a_recombination_takes_the_better_half_of_each():
    cover = cover_of([[1, 1, 0, 0], [0, 0, 1, 1]], [1, 2, 1, 2])
    old = np.array([True, False, False, True])
    assert recombined(cover, old, ~old).tolist() == [True, False, True, False]


@pytest.mark.parametrize("count", [1, 2, 7])
@pytest.mark.parametrize("plain", [True, False], ids=["swaps", "prices and demands"])
def test_regions_improve_side_by_side_and_stay_feasible(plain, count):
    cover, rng = Cover.of(covering_of(points_program(400, 12))), np.random.default_rng(count)
    if not plain:
        need = np.minimum(rng.integers(1, 4, cover.height), cover.row_sizes).astype(np.int32)
        cover = cover._replace(need=need, price=1 + rng.random(cover.width))
    stage = stage_of(cover)
    regions, prices = Regions(stage, rng), [stage.cover.price_of(stage.best)]
    for _ in range(3):
        for work in regions.divide(count):
            list(itertools.islice(work, 2))
        offer = regions.gather()
        assert is_feasible(stage.cover, offer.chosen)
        assert stage.cover.price_of(offer.chosen) <= prices[-1]
        stage.accept([offer])
        prices.append(stage.cover.price_of(stage.best))
    assert prices[-1] < prices[0]


@pytest.mark.parametrize("costs", POSITIVE_COSTS)
def test_a_dive_is_feasible_and_holds_what_was_fixed(costs):
    for seed, make in itertools.product(range(5), [small_cover, medium_cover]):
        cover, rng = make(seed, costs), np.random.default_rng(seed)
        known = random_choice(cover, rng)
        fixed = known & (rng.random(cover.width) < 0.3)
        steps = dive(Lagrangian.fresh(cover), known, fixed, rng.choice([0.03, 0.3]), rng)
        with pytest.raises(StopIteration) as end:
            for _ in range(10 * cover.width):
                next(steps)
        assert is_feasible(cover, end.value.value)
        assert end.value.value[fixed].all()
