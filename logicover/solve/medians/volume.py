"""A bound for stars: each customer's need is priced, and the prices rise by Barahona and Anbil's volume algorithm.

The links stay in the subproblem, so a step costs one pass over the options, and the bound tends to that of the LP.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from logicover.model.view import View
from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Offer, Post, Proof, Worker
from logicover.solve.cover.search.lagrangian import lowest
from logicover.solve.exact.mip import is_small
from logicover.solve.medians.pricing import Capacities, Opening, earn, serve
from logicover.solve.medians.stars import Stars

_STEPS_A_ROUND = 25
ENTRIES_A_SITE = 4  # of the other rows
_TIMED_ROUNDS, _UNTIMED_ROUNDS = 400, 40
_FIRST_PACE, _FASTEST = 0.02, 0.2  # a step, as a share of the prices
_STEEPEST = 2.0  # a customer that is served more often than this too often counts as no more
_EPSILON = 2.0**-52
_LATE = 0.4  # the share of the time after which a rough guide is better than none


class Guide(NamedTuple):
    """The decisions' mean values in the subproblems, and their reduced costs. A site's options do not pay for it."""

    weights: np.ndarray
    reduced: np.ndarray
    site: np.ndarray  # of each decision, or −1
    is_site: np.ndarray

    def promising(self, share: float, random: np.random.Generator) -> np.ndarray:
        """The decisions that it uses, and by their reduced costs `share` more for each that an answer would have."""
        weights, sites = self.weights, np.flatnonzero(self.is_site)
        rank = np.where(weights > 0.02, -np.inf, self.reduced * random.uniform(0.7, 1.4, len(weights)))
        if (self.site >= 0).any():
            best = lowest(rank[sites], int(np.count_nonzero(rank[sites] == -np.inf) + 0.2 * weights[sites].sum()))
            rank[sites] = np.where(best, -np.inf, np.inf)
            rank[(self.site >= 0) & (rank[self.site] == np.inf)] = np.inf
        return lowest(rank, int(np.count_nonzero(rank == -np.inf) + share * weights.sum()) + 20) & (rank < np.inf)


class Volume:
    """Prices and values are in the stars' unit."""

    def __init__(self, stars: Stars, known: np.ndarray | None) -> None:
        """`known` has the model's values in a good answer."""
        self._stars, star, options = stars, stars.by_site, stars.by_customer
        self._sites = np.flatnonzero(np.diff(star.starts)).astype(np.int32)
        # Rows that overlap much are slow to ascend, and stall below the bound that there is without them.
        self._opening = Opening(View.of(stars.rest), self._sites, ENTRIES_A_SITE * len(self._sites) + 1000)
        self._places = np.searchsorted(self._opening.columns, self._sites)
        space = np.empty((2, int(np.diff(star.starts).max()) + 1))
        self._earnings, self._taken = np.zeros(len(star.starts) - 1), np.zeros(len(stars.decisions))
        self._limits = Capacities(stars.sizes, stars.room, np.zeros(len(stars.room)), *space)
        dearest = np.where(stars.cap < np.inf, stars.cap, np.maximum.reduceat(options.costs, options.starts[:-1]))
        self.prices = dearest / 6 if known is None else self._first_prices(known, dearest)
        usual = self.prices.mean() or dearest.mean() or np.abs(self._opening.cost).mean() / stars.unit
        self._scale = 0.3 * np.minimum(np.where(dearest > 0, dearest, usual), 10 * self.prices + usual) + 1e-300
        self._direction, self._shares = np.zeros(len(self.prices)), np.zeros(len(self._opening.columns))
        self._pace, self._steps, self._fading = _FIRST_PACE, 0, 1.0
        self.proof = Proof(-math.inf, np.zeros(stars.rest.decisions))

    def _first_prices(self, known: np.ndarray, dearest: np.ndarray) -> np.ndarray:
        """Between a customer's nearest two open sites."""
        options = self._stars.by_customer
        open_ = np.flatnonzero((known > 0)[options.items])
        owners, costs, two = np.searchsorted(options.starts, open_, "right") - 1, options.costs[open_], dearest.copy()
        one = two.copy()
        np.minimum.at(one, owners, costs)
        np.minimum.at(two, owners, np.where(costs > one[owners], costs, np.inf))
        return one + 0.15 * (two - one)

    def _costs(self) -> np.ndarray:
        cost = self._opening.cost.copy()
        cost[self._places] -= self._stars.unit * self._earnings[self._sites]
        return cost

    def _value(self, prices: np.ndarray) -> tuple[float, int]:
        """In the model's terms. Also the work."""
        stars = self._stars
        work = earn.compiled(stars.by_customer, stars.by_site, self._limits, prices, self._earnings)
        value = self._opening.least(self._costs()) + stars.unit * float(prices.sum())
        return value, work + self._opening.work + 6 * len(prices) + 20_000

    def _average(self, prices: np.ndarray) -> np.ndarray:
        """Take the subproblem's answer into the means. Returns its subgradient."""
        shares = self._opening.shares[self._places]
        used, served = np.flatnonzero(shares), np.zeros(len(prices))
        weight = max(1 / (self._steps + 1), 0.3 / (1 + self._steps / 60), 0.015)
        # The options' means are kept divided by `_fading`, so that a step writes only to those that it takes.
        self._fading *= 1 - weight if self._steps else 1
        factor = weight / self._fading
        serve.compiled(
            self._stars.by_site, self._limits, prices, self._sites[used], factor * shares[used], served, self._taken
        )
        slope = 1 - served / factor
        self._direction += weight * (slope - self._direction)
        self._shares += weight * (self._opening.shares - self._shares)
        self._steps += 1
        return slope

    def advance(self) -> Work:
        """Prove the bound of the best prices so far, and take some steps."""
        stars = self._stars
        value, work = self._value(self.prices)
        # The error of each earning is a share of the prices in its star.
        paid, counts = stars.unit * float(self.prices.sum()), np.diff(stars.by_customer.starts)
        error = _EPSILON * (self._limits.keys.size + 64) * stars.unit * float(self.prices @ (counts + 1.0))
        if self.proof.bound < (proved := self._opening.proved(self._costs()) + paid - error) < math.inf:
            columns, count = self._opening.columns, stars.rest.decisions
            prices = (stars.names, stars.floor + stars.unit * self.prices) if len(stars.names) else None
            self.proof = Proof(proved, np.bincount(columns, self._opening.reduced, count)[:count], prices)
        self._taken *= self._fading
        self._fading = 1.0
        self._average(self.prices)
        yield work
        for _ in range(_STEPS_A_ROUND):
            scale = self.prices + self._scale
            direction = np.maximum(self._direction, -_STEEPEST)
            direction[np.where(direction > 0, self.prices >= stars.cap, self.prices <= 0)] = 0
            if not (norm := math.sqrt(np.einsum("i,i,i", direction, direction, scale) / scale.sum())) > 0:
                return
            prices = np.clip(self.prices + self._pace / norm * scale * direction, 0, stars.cap)
            trial, work = self._value(prices)
            self._average(prices)
            if trial > value:
                self.prices, value, self._pace = prices, trial, min(self._pace * 1.2, _FASTEST)
            else:
                self._pace = max(self._pace * (1 - 0.17 / (1 + self._steps / 250)), 1e-6)
            yield work

    def guide(self, count: int) -> Guide:
        stars, columns, star = self._stars, self._opening.columns, self._stars.by_site
        weights, reduced = np.zeros((2, max(count, columns.max() + 1)))
        weights[columns], reduced[columns] = self._shares, self._opening.reduced
        site, is_site = np.full(count, -1), np.diff(star.starts)[:count] > 0
        if len(stars.decisions):
            site[stars.decisions] = own = np.repeat(np.arange(count), np.diff(star.starts))
            weights[stars.decisions] = self._taken * self._fading
            is_capped, is_paying = stars.cap < np.inf, self.prices >= 0.98 * stars.cap
            weights[stars.unlinked[is_capped]] = np.maximum(self._direction * is_paying, 0)[is_capped]
            reduced[stars.unlinked[is_capped]] = stars.unit * (stars.cap - self.prices)[is_capped]
            tolls = self._limits.tolls[own] * stars.sizes
            reduced[stars.decisions] = stars.unit * (star.costs + tolls - self.prices[star.items])
        return Guide(weights[:count], reduced[:count], site, is_site)


def _ascend(context: Context, post: Post, random: np.random.Generator) -> Work:
    """Until the bound has all but stopped closing the gap."""
    incumbent, model, stars = context.incumbent, context.model, context.derived(Stars.of)
    assert stars
    volume = Volume(stars, None if incumbent.answer is None else model.values(incumbent.answer))
    bounds: list[float] = []
    while len(bounds) < (_TIMED_ROUNDS if context.run.timed else _UNTIMED_ROUNDS):
        yield from volume.advance()
        bounds.append(bound := volume.proof.bound)
        height, gained = abs(bound - model.objective.floor), bound - bounds[2 * len(bounds) // 3 - 1]
        settled = len(bounds) > 11 and gained <= 0.01 * min(incumbent.cost - bound, 0.03 * height)
        close = len(bounds) > 7 and gained <= 0.003 * height
        guiding = settled or (len(bounds) % 2 == 0 and (close or context.spent > _LATE))
        post(Offer(bound=bound, relaxation=volume.guide(model.decisions) if guiding else None, proof=volume.proof))
        if settled:
            return


VOLUME = Worker(
    "volume",
    _ascend,
    2.5,
    lambda context: not is_small(context) and context.derived(Stars.of) is not None,
    ready=lambda context: "descent" in context.finished,
)
