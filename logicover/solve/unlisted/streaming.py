"""A bound over all the options of unlisted terms, in one pass that stores none of them.

At any price λ up to its cap, a term costs at least `λ − Σ (λ − cost)⁺` over its available options, which is linear.
"""

from __future__ import annotations

import math
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np

from logicover.model.program import Program
from logicover.model.reading import model_of
from logicover.model.unlisted import Held, Unlisted
from logicover.model.view import View
from logicover.runtime.arrays import Bools, Float64Matrix, Float64s, Int64s
from logicover.runtime.jit import lean
from logicover.runtime.run import OutOfTime, Run
from logicover.solve.medians.pricing import Opening
from logicover.solve.unlisted.holding import Reach, density, rows_for_density

_SHARE = 0.35  # of the time that is left, and twice that for the prices of a relaxation
_PAIRS_A_SECOND = 1.2e7
_UNTIMED_PAIRS = 5e7
_MIXTURES = 0.5, 0.25, 0.05  # of the way from a term's nearest member to its second
_SCALES = 1.0, 0.97, 0.9, 0.75  # of a relaxation's prices, which overrate the candidates that it did not hold
_LEAST_AT_HALF_TIME = 0.15  # of the terms
_ASCENTS = 3


def streamed_bound(
    program: Program, chosen: np.ndarray, paid_by: np.ndarray, random: np.random.Generator, run: Run
) -> float:
    """Prices come from what a relaxation has each column pay, or where that is NaN, from a good answer.

    Terms are at their floors wherever a rule holds them.
    """
    cost, offset = program.cost.copy(), 0.0
    for terms in program.unlisted:
        weights = -program.cost[terms.helpers]
        if terms.waived is None and weights.any() and (weights >= 0).all():
            with suppress(OutOfTime):
                paid, earnings = _priced(
                    terms,
                    weights,
                    chosen,
                    paid_by[terms.helpers] / weights,
                    _SHARE / len(program.unlisted),
                    random,
                    run,
                )
                cost[terms.helpers] = 0
                cost -= earnings @ terms.offered.over(len(cost))
                offset += paid - float(earnings @ terms.offered.constant)
    model = model_of(replace(program, cost=cost), [Held.nothing(terms.floor) for terms in program.unlisted]).model
    opening = Opening(View.of(model), np.zeros(0, np.intp))
    for _ in range(_ASCENTS):
        opening.least(opening.cost)
    bound = offset + opening.proved(opening.cost) - 1e-10 * abs(offset)  # far more than the sums' rounding
    return bound if math.isfinite(bound) else -math.inf


def _priced(
    terms: Unlisted,
    weights: np.ndarray,
    chosen: np.ndarray,
    known: np.ndarray,
    share: float,
    random: np.random.Generator,
    run: Run,
) -> tuple[float, np.ndarray]:
    """What the terms pay, and what each column earns, at the prices that promise most of a few."""
    (height, width), floor = terms.source.shape, terms.floor
    reach, rows = Reach.of(terms, np.arange(height), chosen, run), rows_for_density(terms, random)
    nearest, second = (np.minimum(reach.costs[:, rank], terms.ceiling) - floor for rank in (0, 1))
    excesses = [nearest + mixture * (second - nearest) for mixture in _MIXTURES]
    if np.isfinite(known).any():
        excess = np.where(np.isfinite(known), np.clip(known, floor, terms.ceiling) - floor, nearest)
        excesses = [scale * excess for scale in _SCALES]
    run, shrinking = run.share(share * (1 + np.isfinite(known).any())), 1.0
    pairs = run.remaining * _PAIRS_A_SECOND if run.timed else _UNTIMED_PAIRS
    while shrinking > 1e-3 and pairs < height * width * density(
        terms, rows, (floor + shrinking * excesses[0])[rows], random, run
    ):
        shrinking *= 0.85
    prices = floor + shrinking * np.array(excesses if shrinking > 0.7 else excesses[:1])
    earnings, done, started = np.zeros((len(prices), width)), np.zeros(height, bool), time.monotonic()
    with suppress(OutOfTime):
        for owners, columns, costs in terms.source.part(reach.rows, np.arange(width), run).below(prices[0]):
            _earn.compiled(owners, columns, np.ascontiguousarray(costs), weights, prices, earnings, done)
            if time.monotonic() - started > run.remaining and done.mean() < _LEAST_AT_HALF_TIME:
                raise OutOfTime
        done[:] = True
    paid = [math.fsum(weights * np.where(done, price, floor)) for price in prices]
    members = max(1, min(width, len(np.unique(reach.columns[:, 0]))))
    promise = [
        total - np.partition(earned, -members)[-members:].sum() for total, earned in zip(paid, earnings, strict=True)
    ]
    return paid[best := int(np.argmax(promise))], earnings[best]


@lean
def _earn(
    rows: Int64s,
    columns: Int64s,
    costs: Float64s,
    weights: Float64s,
    prices: Float64Matrix,
    earnings: Float64Matrix,
    done: Bools,
) -> None:
    for pair in range(len(rows)):
        row = rows[pair]
        done[row] = True
        for trial in range(len(prices)):
            earnings[trial, columns[pair]] += weights[row] * max(prices[trial, row] - costs[pair], 0.0)
