"""How much of a program's unlisted terms a round can hold: all that matters, or samples of terms and candidates."""

from __future__ import annotations

import math
import time
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from logicover.model.model import Model
from logicover.model.program import Program
from logicover.model.reading import model_of
from logicover.model.reductions import Reduction
from logicover.model.unlisted import Held
from logicover.runtime.run import Run
from logicover.solve.unlisted import holding
from logicover.solve.unlisted.holding import Reach

_BYTES_A_PAIR, _BYTES_A_GENERAL_PAIR = 60, 600
_MOST_PAIRS, _MOST_GENERAL_PAIRS, _UNTIMED_PAIRS = 3e7, 3e6, 1e7
_GENERAL_SLOWNESS = 5  # of the general workers in starting on a pair
_ROWS_A_COLUMN = 4  # where both are sampled
_SPARSE = 0.1  # the share of pairs below which all that matter are held at once
_SHARE_FOR_SPARSE = 0.4  # of the time


class Plan(NamedTuple):
    """What a round holds."""

    program: Program  # with the candidates that are left out barred, and a sample's weights
    reaches: list[Reach | None]  # None for a sparse term
    relaxed: bool
    started: float  # when the planning did


class Planner:
    """Its rounds tell it whether their models are medians, which take less for each pair, and how fast they list."""

    def __init__(self, program: Program, random: np.random.Generator, run: Run) -> None:
        self._program, self._random, self._run, count = program, random, run, program.candidates
        in_rows = np.bincount(program.A.indices, minlength=len(program.cost)) > 0
        in_use = in_rows | (program.cost != 0) | (program.upper == 0) & program.integer
        # Terms of a later objective, or of a rule that is left out, hold nothing.
        self._used = [in_use[t.helpers].any() or in_use[t.fallbacks[t.fallbacks >= 0]].any() for t in program.unlisted]
        self._terms = [terms for terms, used in zip(program.unlisted, self._used, strict=True) if used]
        self.lower, self.upper = program.lower[:count] > 0, program.upper[:count] > 0
        self.offering, is_term = np.zeros(count, bool), np.zeros(len(program.cost))
        for terms in self._terms:
            self.offering[terms.offered.matrix.indices[terms.offered.matrix.data > 0]] = is_term[terms.helpers] = True
        self.offering &= self.upper
        self.rows_with_terms = np.count_nonzero(abs(program.A) @ is_term)
        self.only_paid = self.is_median = not self.rows_with_terms
        self._limits = [np.full(terms.source.shape[0], -np.inf) for terms in self._terms]  # of the relaxations so far
        self.seconds_a_pair, self.all_pairs = 0.0, 0.0

    def model(self, program: Program, held: list[Held]) -> Reduction:
        lists, everything = iter(held), zip(program.unlisted, self._used, strict=True)
        return model_of(program, [next(lists) if used else Held.nothing(terms.floor) for terms, used in everything])

    def rest(self) -> Reduction:
        """The model with each term at its floor."""
        return self.model(self._program, [Held.nothing(terms.floor) for terms in self._terms])

    def guess(self, rest: Reduction) -> np.ndarray:
        return _longest_prefix(rest.model, self._random.permutation(np.flatnonzero(self.offering[rest.columns])))

    def _pairs_near(self, chosen: np.ndarray) -> float:
        """About how many a relaxation would hold, beside those of the sparse terms."""
        pairs, random, run = 0.0, self._random, self._run
        for terms, sparse, limits in zip(self._terms, self._sparse, self._limits, strict=True):
            if not sparse:
                rows = holding.rows_for_density(terms, random)
                reach = np.maximum(Reach.of(terms, rows, chosen, run).limits, limits[rows])
                pairs += holding.density(terms, rows, reach, random, run) * math.prod(terms.source.shape)
        return pairs

    def most_pairs(self, share: float) -> float:
        """That fit in memory, and can be listed in this share of the time."""
        most, size = (_MOST_PAIRS, _BYTES_A_PAIR) if self.is_median else (_MOST_GENERAL_PAIRS, _BYTES_A_GENERAL_PAIR)
        timely = share * self._run.remaining / max(self.seconds_a_pair, 1e-7) if self._run.timed else _UNTIMED_PAIRS
        timely = timely if self.is_median else timely / _GENERAL_SLOWNESS
        return max(min(most, 0.6 * self._run.memory / size, timely), 1.0)

    def is_within_limits(self, chosen: np.ndarray) -> bool:
        run = self._run.unstoppable()
        return all(
            (Reach.of(terms, np.arange(len(limits)), chosen, run).costs[:, 0] <= limits).all()
            for terms, limits in zip(self._terms, self._limits, strict=True)
        )

    def plan(self, current: np.ndarray, pairs: float, may_relax: bool, every_term: bool = False) -> Plan:
        """For about so many pairs, near the current choice. It has `every_term` only if that leaves some candidates."""
        random, program, run = self._random, self._program, self._run
        started, self.all_pairs = time.monotonic(), self._pairs_near(current)
        (row_share, column_share), cost = (
            self._shares(current, pairs / max(self.all_pairs, 1), every_term),
            program.cost.copy(),
        )
        reaches: list[Reach | None] = [None] * len(self._terms)
        for number, terms in enumerate(self._terms):
            if not self._sparse[number]:
                rows, weights = holding.sampled_terms(-cost[terms.helpers], row_share, random)
                reaches[number], cost[terms.helpers] = Reach.of(terms, rows, current, run), -weights
        free = self.upper if column_share == 1 else self._promising(current, reaches, cost, column_share)
        program = replace(program, cost=cost, upper=np.append(free, program.upper[len(free) :]))
        return Plan(program, reaches, row_share == column_share == 1 and (may_relax or self.is_sparse), started)

    def held(self, plan: Plan) -> list[Held]:
        found = []
        for terms, reach, known in zip(self._terms, plan.reaches, self._limits, strict=True):
            rows, limits = (reach.rows, reach.limits) if reach else (np.arange(len(known)), holding.utmost(terms))
            limits = np.maximum(known, limits, out=known) if plan.relaxed else limits
            columns = holding.available(terms, self.lower, plan.program.upper)
            found.append(holding.held(terms, rows, columns, limits, plan.relaxed, self._run))
        return found

    @cached_property
    def _sparse(self) -> list[float]:
        """For terms with so few pairs that matter that all are held from the start, about how many; for others, 0."""
        found, most = [], self.most_pairs(_SHARE_FOR_SPARSE) / max(len(self._terms), 1)
        for terms in self._terms:
            rows = holding.rows_for_density(terms, self._random)[::8]
            share = holding.density(terms, rows, holding.utmost(terms)[rows], self._random, self._run)
            pairs = share * math.prod(terms.source.shape)
            found.append(pairs if share < _SPARSE and pairs < most else 0.0)
        return found

    @property
    def is_sparse(self) -> bool:
        return all(self._sparse)

    def foreseen_bytes(self) -> float:
        """About what the largest round's pairs will take, from a guess at an answer."""
        rest = self.rest()
        self.is_median = self.only_paid and not rest.model.definitions
        pairs = self._pairs_near(rest.undo(self.guess(rest))) + sum(self._sparse)
        return min(pairs, self.most_pairs(1.0)) * (_BYTES_A_PAIR if self.is_median else _BYTES_A_GENERAL_PAIR)

    def _shares(self, current: np.ndarray, share: float, every_term: bool) -> tuple[float, float]:
        """Of the terms and of the candidates, for this share of the pairs. Only a paid sum can do with a sample."""
        if share >= 1:
            return 1.0, 1.0
        height, width = max(terms.source.shape[0] for terms in self._terms), int(self.offering.sum())
        least = min(1.0, 4 * int((current & self.offering).sum()) / max(width, 1))
        rows = math.sqrt(share * _ROWS_A_COLUMN * width / height)
        rows = (
            1.0
            if rows > 0.5 or not self.only_paid or (every_term and share > 3 * least)
            else max(rows, share, _ROWS_A_COLUMN * least * width / height)
        )
        return min(rows, 1.0), min(1.0, max(share / rows, least))

    def _promising(
        self, current: np.ndarray, reaches: list[Reach | None], cost: np.ndarray, share: float
    ) -> np.ndarray:
        """The members, the centres of what they serve, and others by chance."""
        free, offering = self.upper & (current | ~self.offering), np.flatnonzero(self.offering)
        count = int(share * len(offering))
        for terms, reach in zip(self._terms, reaches, strict=True):
            if reach and self.seconds_a_pair:  # the first choice is mere chance
                weights = np.abs(cost[terms.helpers]) if self.only_paid else np.ones(len(terms.floor))
                centres = holding.central(
                    terms, reach, weights, 2 * count // (3 * len(reaches)), self._random, self._run
                )
                free[terms.offered.take(centres).matrix.indices] = True
        free[holding.sample(offering, count - int(free[offering].sum()), self._random)] = True
        return free & self.upper


def _longest_prefix(model: Model, order: np.ndarray) -> np.ndarray:
    """A first run of these decisions that breaks no row which holds without them: a long one, but not of most."""
    rows, chosen = model.rows(), np.zeros(model.decisions, bool)
    rows, low, high = rows.where(rows.at(model.values(chosen)) >= 0), 0, min(len(order), 20 * math.isqrt(len(order)))
    while low < high:
        chosen[order[:high]], chosen[order[(middle := (low + high + 1) // 2) : high]] = True, False
        low, high = (middle, high) if (rows.at(model.values(chosen)) >= 0).all() else (low, middle - 1)
        chosen[:] = False
    chosen[order[:low]] = True
    return chosen
