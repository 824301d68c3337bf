"""Rounds of the core's search, each on a model with the options that matter near the latest answer.

A round that holds every term and every candidate is a relaxation, since a term pays no more than its limit: its bound
is proved, and its limits only rise, until an answer stays within them. If that would be too many pairs, it holds a
sample of the candidates, and perhaps of the terms, and the bound comes from a pass over all the pairs.
"""

from __future__ import annotations

import math
import time
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logicover.model.model import Model
from logicover.model.program import Judge, Program
from logicover.model.reading import model_of
from logicover.model.reductions import Reduction
from logicover.model.unlisted import Held
from logicover.outcome import Outcome
from logicover.runtime.budget import reserve
from logicover.runtime.run import OutOfTime, Run
from logicover.solve.core.incumbent import Incumbent
from logicover.solve.core.judged import JudgedIncumbent
from logicover.solve.core.worker import Context
from logicover.solve.medians.interchange import is_median
from logicover.solve.restating import Search, is_limited_median
from logicover.solve.settings import Settings
from logicover.solve.stopping import stop_of
from logicover.solve.unlisted import holding
from logicover.solve.unlisted.holding import Reach
from logicover.solve.unlisted.streaming import streamed_bound

BYTES_A_PAIR, BYTES_A_GENERAL_PAIR = 60, 600
MOST_PAIRS, MOST_GENERAL_PAIRS = 3e7, 3e6
FIRST_PAIRS = 2e5
_UNTIMED_PAIRS = 1e7
_GENERAL_SLOWNESS = 5  # of the general workers in starting on a pair
_GROWTH = 6
_ROWS_A_COLUMN = 4  # where both are sampled
_LATE = 0.7  # the share of the time left at which quick rounds end
_TINY, _SHARE_IF_TINY = 2000, 0.02  # nonzeros, and the time for a quick round on so few
_SPARSE = 0.1  # the share of pairs below which all that matter are held at once
_MOST_DESCENTS, _UNTIMED_ROUNDS = 14, 3
_SHARE_TO_LIST_ALL, _SHARE_TO_LIST_SOME = 0.4, 0.12


class Plan(NamedTuple):
    """What a round holds."""

    program: Program  # with the candidates that are left out barred, and a sample's weights
    reaches: list[Reach | None]  # None for a sparse term
    relaxed: bool


class Rounds:
    def __init__(self, program: Program, settings: Settings, run: Run, judge: Judge, search: Search) -> None:
        self._whole_program, self._settings, self._run, self._search = program, settings, run, search
        self._judge, self._random, count = judge, np.random.default_rng(run.seed), program.candidates
        in_rows = np.bincount(program.A.indices, minlength=len(program.cost)) > 0
        in_use = in_rows | (program.cost != 0) | (program.upper == 0) & program.integer
        # Terms of a later objective, or of a rule that is left out, hold nothing.
        self._used = [in_use[t.helpers].any() or in_use[t.fallbacks[t.fallbacks >= 0]].any() for t in program.unlisted]
        self._terms = [terms for terms, used in zip(program.unlisted, self._used, strict=True) if used]
        holds_terms = np.zeros(len(program.cost))
        for terms in self._terms:
            holds_terms[terms.helpers] = 1
        self._rows_with_terms = np.count_nonzero(abs(program.A) @ holds_terms)
        self._only_paid = not self._rows_with_terms
        self._lower, self._upper = program.lower[:count] > 0, program.upper[:count] > 0
        self._offering = np.zeros(count, bool)
        for terms in self._terms:
            self._offering[terms.offered.matrix.indices[terms.offered.matrix.data > 0]] = True
        self._offering &= self._upper
        self._current = self._lower
        self._limits = [np.full(terms.source.shape[0], -np.inf) for terms in self._terms]  # of the relaxations so far
        self._judging_seconds, self._seconds_a_pair, self._is_median = 0.0, 0.0, self._only_paid
        self._all_pairs, self._is_sparse = 0.0, list[bool]()
        self._planned, self._is_last, self._sparse_pairs = 0.0, False, 0.0
        self.best: Incumbent[np.ndarray] = Incumbent(watcher=self._tell)

    def _tell(self, best: Incumbent[np.ndarray], inner_bound: float = -math.inf) -> None:
        bound = min(max(best.bound, inner_bound), best.cost)
        self._run.report("search", best.cost if best.cost < math.inf else None, bound if math.isfinite(bound) else None)

    def _offer(self, chosen: np.ndarray) -> float | None:
        started, cost = time.monotonic(), self._judge(chosen)
        self._judging_seconds = max(time.monotonic() - started, 0.8 * self._judging_seconds)
        if cost is not None and self.best.offer(chosen, cost, 0.0):
            self._run.found(self._whole_program, chosen, self.best.bound)
        return cost

    def _model(self, program: Program, held: list[Held]) -> Reduction:
        lists, everything = iter(held), zip(program.unlisted, self._used, strict=True)
        return model_of(program, [next(lists) if used else Held.nothing(terms.floor) for terms, used in everything])

    def solve(self, start: np.ndarray | None) -> None:
        with suppress(OutOfTime):
            if self._seed(start):
                self._is_sparse = self._sparse_terms(self._run)
                self._descend()
                self._improve()
        for chosen in self._current, self._upper:
            if self.best.answer is None and not self.best.closed:
                self._offer(chosen)

    @property
    def _is_over(self) -> bool:
        best, target = self.best, self._settings.target
        return best.closed or (target is not None and (best.cost <= target or best.bound > target))

    def _seed(self, start: np.ndarray | None) -> bool:
        """Find a choice that meets the other rules, and whose size is a first guess at an answer's."""
        rest = self._rest()
        self.best.prove(math.inf if rest.model.is_contradictory else rest.model.objective.floor)
        if start is not None and not self.best.closed:
            self._current = (start[: len(self._upper)] | self._lower) & self._upper
            self._offer(self._current)
        if self.best.closed or self.best.answer is not None:
            return not self._is_over
        guess = self._guess(rest) if start is None else self._current[rest.columns]
        if rest.model.cost_of(guess) == math.inf:
            costless = replace(rest.model, cost=np.zeros(len(rest.model.cost)), offset=0.0)
            inner = JudgedIncumbent(costless, costless.cost_of)
            self._search(Context(costless, inner, replace(self._settings, target=None), self._run, guess))
            self.best.note(*inner.notes)
            if inner.answer is None:
                self.best.prove(math.inf if inner.closed else -math.inf)
                return False
            guess = inner.answer
        self._current = rest.undo(guess)
        self._run.found(self._whole_program, self._current, self.best.bound)
        return True

    def foreseen_bytes(self) -> float:
        """From a guess at an answer, without a search."""
        rest, self._is_sparse = self._rest(), self._sparse_terms(self._run)
        self._current = rest.undo(self._guess(rest))
        self._is_median = self._only_paid and not rest.model.definitions
        pairs = self._pairs_near(self._current) + self._sparse_pairs
        return min(pairs, self._most_pairs(1.0)) * (BYTES_A_PAIR if self._is_median else BYTES_A_GENERAL_PAIR)

    def _rest(self) -> Reduction:
        """The model with each term at its floor."""
        return self._model(self._whole_program, [Held.nothing(terms.floor) for terms in self._terms])

    def _guess(self, rest: Reduction) -> np.ndarray:
        return _longest_prefix(rest.model, self._random.permutation(np.flatnonzero(self._offering[rest.columns])))

    def _pairs_near(self, chosen: np.ndarray) -> float:
        """About how many a relaxation would hold, beside those of the sparse terms."""
        pairs, random, run = 0.0, self._random, self._run
        for terms, is_sparse, limits in zip(self._terms, self._is_sparse, self._limits, strict=True):
            if not is_sparse:
                rows = holding.rows_for_density(terms, random)
                reach = np.maximum(Reach.of(terms, rows, chosen, run).limits, limits[rows])
                pairs += holding.density(terms, rows, reach, random, run) * math.prod(terms.source.shape)
        return pairs

    def _most_pairs(self, share: float) -> float:
        """That fit in memory, and can be listed in this share of the time."""
        most, size = (MOST_PAIRS, BYTES_A_PAIR) if self._is_median else (MOST_GENERAL_PAIRS, BYTES_A_GENERAL_PAIR)
        timely = share * self._run.remaining / max(self._seconds_a_pair, 1e-7) if self._run.timed else _UNTIMED_PAIRS
        timely = timely if self._is_median else timely / _GENERAL_SLOWNESS
        return max(min(most, 0.6 * self._run.memory / size, timely), 1.0)

    def _descend(self) -> None:
        """Quick rounds on ever more pairs, until the answer's size has settled."""
        pairs, late = FIRST_PAIRS, _LATE * self._run.remaining
        for _ in range(0 if all(self._is_sparse) or self._rows_with_terms > 1 else _MOST_DESCENTS):
            members, most = np.count_nonzero(self._current), self._most_pairs(_SHARE_TO_LIST_SOME)
            if self._is_over or (self.best.answer is not None and self._run.remaining < late):
                return
            self._round(self._plan(min(pairs, most), may_relax=False), "greedy")
            if (self._current >= self._offering).all():  # no larger guess is left to try
                return
            if 0.7 * members <= np.count_nonzero(self._current) <= 1.4 * members:
                if self.best.answer is not None and pairs * _GROWTH > min(most, self._all_pairs / 3):
                    return
                pairs *= _GROWTH

    def _improve(self) -> None:
        """Without a time limit, only rounds that solve their relaxation may go on for ever."""
        method, run, streamed, unsolved = self._settings.method, self._run, False, 0
        while not (self._is_over or run.stopped or self._is_last) and (run.timed or unsolved < _UNTIMED_ROUNDS):
            most = self._most_pairs(_SHARE_TO_LIST_ALL)
            fits = self._all_pairs <= most
            if not (fits or streamed or method == "greedy") and self.best.answer is not None:
                program, streamed = self._whole_program, True
                self.best.prove(streamed_bound(program, self.best.answer, self._random, run))
            # A rule on the terms may reject what a relaxation finds, so every other round then has penalties.
            may_relax = self._only_paid or (unsolved % 2 == 0 and method != "greedy")
            plan = self._plan(2 * most if fits else self._most_pairs(_SHARE_TO_LIST_SOME), may_relax)
            share = 1.0 if fits and self._only_paid else 0.08 if not fits and self._is_median else 0.5
            unsolved += not self._round(plan, method, share)
            if method == "greedy" or (plan.relaxed and unsolved and self._only_paid and self.best.answer is not None):
                return

    def _round(self, plan: Plan, method: str, share: float = 1.0) -> bool:
        """The search has a share of the time that is left. Returns whether it solved a relaxation."""
        relaxed, started = plan.relaxed, time.monotonic()
        reduction = self._model(plan.program, self._held(plan))
        model, overhead = reduction.model, time.monotonic() - self._planned + self._judging_seconds
        self._is_median = is_median(model) or is_limited_median(model)
        self._seconds_a_pair = (time.monotonic() - started) / max(model.nonzeros, 10 * FIRST_PAIRS)

        def judge(inner_choice: np.ndarray) -> float | None:
            """The verifier corrects a relaxation only where its limits are not to blame, and a proof is at stake."""
            believed, chosen = model.cost_of(inner_choice), reduction.undo(inner_choice)
            if not (relaxed and inner.is_enough):
                return believed
            cost = self._offer(chosen)
            agrees = cost is not None and cost <= believed + inner.tolerance(believed) / 2
            return cost if agrees or self._is_within_limits(chosen) else believed

        def watch(inner: JudgedIncumbent) -> None:
            if relaxed:
                self._tell(self.best, inner.bound)
            if relaxed and inner.answer is not None and inner.cost < self.best.cost:
                self._run.found(self._whole_program, reduction.undo(inner.answer), max(inner.bound, self.best.bound))

        target = self._settings.target if relaxed else None
        inner = JudgedIncumbent(model, judge, watch, 2.0**-50 * abs(self._whole_program.offset), target)
        run = reserve(self._run, 1.2 * self._judging_seconds or 0.3 * overhead)
        seconds = max(share * run.remaining, overhead / 2)
        is_last = run.remaining < seconds + 1.5 * overhead and method != "greedy"
        if method != self._settings.method and model.nonzeros <= _TINY:  # the solver is then the quicker
            method, seconds = self._settings.method, _SHARE_IF_TINY * seconds
        settings, start = replace(self._settings, method=method, target=target), self._current[reduction.columns]
        self._search(Context(model, inner, settings, run if is_last else run.within(seconds), start))
        self._is_last = is_last and not inner.is_enough
        self._take(inner, reduction, plan)
        return relaxed and inner.is_enough

    def _take(self, inner: JudgedIncumbent, reduction: Reduction, plan: Plan) -> None:
        best = self.best
        if inner.answer is None:  # more members are the best guess
            self._current = (plan.program.upper[: len(self._upper)] > 0) & (self._offering | self._current)
        else:
            cost = self._offer(chosen := reduction.undo(inner.answer))
            is_worse = best.answer is not None and not plan.relaxed and (cost is not None and cost > best.cost)
            self._current = best.answer if is_worse and best.answer is not None else chosen
            if plan.relaxed and inner.closed and cost is not None and cost <= inner.cost + inner.tolerance(cost):
                best.prove(best.cost)
        if plan.relaxed:
            best.prove(min(inner.bound, best.cost))
            best.note(*inner.notes)

    def _is_within_limits(self, chosen: np.ndarray) -> bool:
        run = self._run.unstoppable()
        return all(
            (Reach.of(terms, np.arange(len(limits)), chosen, run).costs[:, 0] <= limits).all()
            for terms, limits in zip(self._terms, self._limits, strict=True)
        )

    def _plan(self, pairs: float, may_relax: bool) -> Plan:
        """For about so many pairs."""
        random, current, program, run = self._random, self._current, self._whole_program, self._run
        self._planned, self._all_pairs = time.monotonic(), self._pairs_near(current)
        (row_share, column_share), cost = self._shares(pairs / max(self._all_pairs, 1)), program.cost.copy()
        reaches: list[Reach | None] = [None] * len(self._terms)
        for number, terms in enumerate(self._terms):
            if not self._is_sparse[number]:
                rows, weights = holding.sampled_terms(-cost[terms.helpers], row_share, random)
                reaches[number], cost[terms.helpers] = Reach.of(terms, rows, current, run), -weights
        free = self._upper if column_share == 1 else self._promising(reaches, cost, column_share)
        program = replace(program, cost=cost, upper=np.append(free, program.upper[len(free) :]))
        return Plan(program, reaches, row_share == column_share == 1 and (may_relax or all(self._is_sparse)))

    def _held(self, plan: Plan) -> list[Held]:
        found = []
        for terms, reach, known in zip(self._terms, plan.reaches, self._limits, strict=True):
            rows, limits = (reach.rows, reach.limits) if reach else (np.arange(len(known)), holding.utmost(terms))
            limits = np.maximum(known, limits, out=known) if plan.relaxed else limits
            columns = holding.available(terms, self._lower, plan.program.upper)
            found.append(holding.held(terms, rows, columns, limits, plan.relaxed, self._run))
        return found

    def _sparse_terms(self, run: Run) -> list[bool]:
        """Those with so few pairs that matter that all are held from the start."""
        found = []
        for terms in self._terms:
            rows = holding.rows_for_density(terms, self._random)[::8]
            share = holding.density(terms, rows, holding.utmost(terms)[rows], self._random, run)
            most = self._most_pairs(_SHARE_TO_LIST_SOME) / len(self._terms)
            found.append(share < _SPARSE and (pairs := share * math.prod(terms.source.shape)) < most)
            self._sparse_pairs += pairs if found[-1] else 0
        return found

    def _shares(self, share: float) -> tuple[float, float]:
        """Of the terms and of the candidates, for this share of the pairs. Only a paid sum can do with a sample."""
        if share >= 1:
            return 1.0, 1.0
        height, width = max(terms.source.shape[0] for terms in self._terms), int(self._offering.sum())
        least = min(1.0, 4 * int((self._current & self._offering).sum()) / max(width, 1))
        rows = math.sqrt(share * _ROWS_A_COLUMN * width / height)
        rows = 1.0 if rows > 0.5 or not self._only_paid else max(rows, share, _ROWS_A_COLUMN * least * width / height)
        return min(rows, 1.0), min(1.0, max(share / rows, least))

    def _promising(self, reaches: list[Reach | None], cost: np.ndarray, share: float) -> np.ndarray:
        """The members, the centres of what they serve, and others by chance."""
        free, offering = self._upper & (self._current | ~self._offering), np.flatnonzero(self._offering)
        count = int(share * len(offering))
        for terms, reach in zip(self._terms, reaches, strict=True):
            if reach and self.best.answer is not None:
                weights = np.abs(cost[terms.helpers]) if self._only_paid else np.ones(len(terms.floor))
                centres = holding.central(
                    terms, reach, weights, 2 * count // (3 * len(reaches)), self._random, self._run
                )
                free[terms.offered.take(centres).matrix.indices] = True
        free[holding.sample(offering, count - int(free[offering].sum()), self._random)] = True
        return free & self._upper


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


def bytes_of_pairs(program: Program, run: Run) -> float:
    """About what the pairs of the largest round will take."""
    return Rounds(program, Settings(), run, lambda _: None, lambda _: None).foreseen_bytes()


def solve_unlisted(
    program: Program, settings: Settings, run: Run, start: np.ndarray | None, judge: Judge, search: Search
) -> Outcome:
    rounds = Rounds(program, settings, run, judge, search)
    rounds.solve(start)
    best = rounds.best
    chosen = None if best.answer is None else np.append(best.answer, np.zeros(program.helpers, bool))
    if best.closed:
        return Outcome(chosen, best.cost, best.cost)
    stop = stop_of(run.within(0) if run.timed and settings.method != "greedy" else run)
    return Outcome(chosen, best.cost, best.bound, stop, notes=tuple(best.notes))
