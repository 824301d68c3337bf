"""Covers for the tests of the search, and their optima by enumeration."""

import math

import numpy as np
from scipy.sparse import block_diag
from solve.programs import COSTS, program_of

from logicover.runtime.run import Run
from logicover.solve.cover.covering import Covering
from logicover.solve.cover.search.cover import INDEX, by_rows
from logicover.solve.cover.search.stage import Stage

POSITIVE_COSTS = [name for name in COSTS if name not in ("signed", "tenths")]


def random_rows(rng, height, width, sizes=(2, 5), demands=True):
    A = np.zeros((height, width))
    for row in A:
        row[rng.choice(width, min(width, rng.integers(*sizes)), replace=False)] = 1
    need = np.where(rng.random(height) < 0.3 * demands, rng.integers(1, np.maximum(A.sum(axis=1), 2)), 1)
    return A, need


def cover_of(A, price, need=None):
    A = np.array(A)
    row_start = np.append(0, np.cumsum(A.sum(axis=1))).astype(INDEX)
    need = np.ones(len(A)) if need is None else np.array(need)
    return by_rows(row_start, np.nonzero(A)[1].astype(INDEX), need, np.array(price, float))


def small_cover(seed, costs, demands=True):
    """From one row and one column up. Some columns may lie in no row, and some rows have none to spare."""
    rng = np.random.default_rng(seed)
    width = int(rng.integers(1, 14))
    A, need = random_rows(rng, rng.integers(1, 25), width, (1 + (seed % 4 > 0), 7), demands)
    return cover_of(A, COSTS[costs](rng, width), need)


def medium_cover(seed, costs, demands=True):
    rng = np.random.default_rng(seed)
    A, need = random_rows(rng, 70, 50, (3, 7), demands)
    return cover_of(A, COSTS[costs](rng, 50), need)


def knotty_program(seed, costs, height=26, width=13):
    """Rows so many and alike in size that presolve leaves a gap to close. It has demands, bans and kept members."""
    rng = np.random.default_rng(seed)
    A, need = random_rows(rng, height, width, (3, 6), demands=seed % 2)
    lower, upper = np.zeros(width), np.ones(width)
    lower[0], upper[1] = seed % 3 == 0, seed % 5 > 1
    return program_of(A, COSTS[costs](rng, width), need, lower, upper)


def side_by_side(programs):
    vectors = (np.concatenate([getattr(one, name) for one in programs]) for name in ("cost", "nu", "lower", "upper"))
    return program_of(block_diag([one.A for one in programs], format="csr"), *vectors)


def stage_of(cover, start=None, run=None):
    everything = np.ones(cover.width, bool)
    whole = bool((cover.price == np.rint(cover.price)).all())
    return Stage.of(cover, everything if start is None else start, everything, whole, run or Run())


def covering_of(program):
    covering = Covering.of(program)
    assert covering is not None
    return covering


def dense(cover):
    return cover.matrix().toarray().astype(np.int64)


def is_feasible(cover, chosen):
    return bool((cover.matrix() @ chosen.astype(float) >= cover.need).all())


def feasible_choices(cover):
    """A choice is a number's bits, and so is a row."""
    numbers, bits = np.arange(2**cover.width), 1 << np.arange(cover.width)
    ones = np.zeros(1, np.int8)
    for _ in bits:
        ones = np.append(ones, ones + 1)
    for row, need in zip(dense(cover) @ bits, cover.need, strict=True):
        numbers = numbers[ones[numbers & row] >= need]
    return numbers[:, None] & bits > 0


def least_price(cover):
    choices = feasible_choices(cover)
    prices = choices @ cover.price
    return min(math.fsum(cover.price[chosen]) for chosen in choices[prices <= prices.min() * (1 + 1e-14)])


def random_choice(cover, rng):
    return cover.completed(rng.random(cover.width) < rng.random())
