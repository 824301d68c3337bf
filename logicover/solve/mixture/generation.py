"""Column generation for a mixture: the one loop over a finite set of centres and over all of space."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from logicover.runtime.run import Run
from logicover.solve.core.incumbent import Incumbent
from logicover.solve.mixture.master import Fit, Master
from logicover.solve.mixture.responses import Matrix, side_by_side, some_columns

_AIM = 1e-7  # of the relative gap; a tenth of what `optimal` asks


@dataclass(frozen=True, eq=False)
class Columns:
    """Centres with their responses. A key is a position among finite candidates, or else a serial number."""

    keys: np.ndarray
    centres: np.ndarray
    matrix: Matrix

    def take(self, positions: np.ndarray) -> Columns:
        return Columns(self.keys[positions], self.centres[positions], some_columns(self.matrix, positions))

    def joined(self, other: Columns, run: Run) -> Columns:
        centres = np.vstack([self.centres, other.centres])
        return Columns(np.append(self.keys, other.keys), centres, side_by_side(self.matrix, other.matrix, run))


class Support(NamedTuple):
    """The columns of a mixture that have weight."""

    keys: np.ndarray
    centres: np.ndarray
    weights: np.ndarray


class MixtureIncumbent(Incumbent[Support]):
    """Objectives are maximised, so `value` and `ceiling` are minus the cost and the bound."""

    def __init__(self, least_size: float, watcher: Callable[[MixtureIncumbent], None] | None = None) -> None:
        super().__init__(watcher=watcher)
        self.least_size = least_size  # a gap is measured against the objective, or against this if it is larger

    @property
    def value(self) -> float:
        return -self.cost

    @property
    def ceiling(self) -> float:
        return -self.bound

    @property
    def support(self) -> Support:
        assert self.answer
        return self.answer

    def offer_weights(self, columns: Columns, weights: np.ndarray, value: float, slack: float = 0.0) -> bool:
        """Take a mixture that is better, or worse by less than `slack`."""
        used = np.flatnonzero(weights)
        support = Support(columns.keys[used], columns.centres[used], weights[used])
        return not math.isnan(value) and self.offer(support, -value, slack)

    @property
    def aim(self) -> float:
        """The gap to stop at: relative, but never wide, since a large log-likelihood still counts in units."""
        return _AIM * min(max(abs(self.value), self.least_size), 1.0)


class Priced(NamedTuple):
    top_score: float  # at least every centre's if the pricing is exact, and else the highest that was found
    new: Columns | None
    is_partial: bool = False  # only some of a finite set were priced


class Pricing(Protocol):
    is_exact: bool
    patience: int  # rounds in a row that may gain nothing

    def price(self, working: Columns, fit: Fit, level: float, run: Run) -> Priced:
        """Look for centres outside the working set that score more than `level`."""


def generate(
    master: Master, pricing: Pricing, working: Columns, weights: np.ndarray, best: MixtureIncumbent, run: Run
) -> None:
    """Improve `best` until the gap closes, or nothing more is gained. Raises `OutOfTime` when the run stops."""
    best.offer_weights(working, weights, master.value(working.matrix @ weights))
    gap, fruitless, settled = max(abs(best.value), best.least_size), 0, -math.inf
    while fruitless < pricing.patience:
        before, asked = (best.value, best.ceiling), max(min(0.1 * gap, 1e5 * best.aim), 0.1 * best.aim)
        fit = master.solve(working.matrix, working.keys, weights, asked, run)
        best.offer_weights(working, fit.weights, fit.value, 0.01 * best.aim)
        scores = fit.duals @ working.matrix
        level = float(scores @ fit.weights)
        priced = pricing.price(working, fit, level, run)
        bound = master.bound(fit.duals, max(priced.top_score, float(scores.max())))
        gap = bound - fit.value
        if pricing.is_exact and not priced.is_partial:
            best.prove(-bound)
        run.report("mixture", best.value, best.ceiling if pricing.is_exact else None)
        if (best.ceiling - best.value if pricing.is_exact else gap) <= best.aim:
            return
        gained = best.value > before[0] + (0.01 if pricing.is_exact else 1) * best.aim or best.ceiling < before[1]
        # A degenerate master stands still while columns join it. A finite set of them runs out.
        fruitless = 0 if gained or (pricing.is_exact and priced.new) else fruitless + 1
        weights = fit.weights
        if fit.value > settled + 0.01 * best.aim:  # dropping columns at a standstill could go round in circles
            kept = np.flatnonzero((weights > 0) | (scores >= level - 0.05 * (priced.top_score - level)))
            working, weights, settled = working.take(kept), weights[kept], fit.value
        if priced.new:
            working, weights = working.joined(priced.new, run), np.append(weights, np.zeros(len(priced.new.keys)))
