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

import numpy as np

from logicover.model.program import Judge, Program
from logicover.model.reductions import Reduction
from logicover.outcome import Outcome
from logicover.runtime.budget import reserve
from logicover.runtime.run import OutOfTime, Run
from logicover.solve.core.incumbent import Incumbent
from logicover.solve.core.judged import JudgedIncumbent
from logicover.solve.core.worker import Context, Proof
from logicover.solve.medians.interchange import is_median
from logicover.solve.restating import Search, is_limited_median
from logicover.solve.settings import Settings
from logicover.solve.stopping import stop_of
from logicover.solve.unlisted.planning import Plan, Planner
from logicover.solve.unlisted.streaming import streamed_bound

FIRST_PAIRS, _GROWTH = 2e5, 6
_LATE = 0.7  # the share of the time left at which quick rounds end
_TINY, _SHARE_IF_TINY = 2000, 0.02  # nonzeros, and the time for a quick round on so few
_MOST_DESCENTS, _UNTIMED_ROUNDS = 14, 3
_SHARE_A_SAMPLE, _SHARE_FOR_PRICES = 0.08, 0.3  # of the time that is left, for a search
_SHARE_TO_LIST_ALL, _SHARE_TO_LIST_SOME = 0.4, 0.12


class Rounds:
    def __init__(self, program: Program, settings: Settings, run: Run, judge: Judge, search: Search) -> None:
        self._program, self._settings, self._run, self._search = program, settings, run, search
        self._judge, self._random = judge, np.random.default_rng(run.seed)
        self._planner = Planner(program, self._random, run)
        self._current, self._judging_seconds, self._is_last = self._planner.lower, 0.0, False
        self._proof: Proof | None = None  # of the latest round
        self.best: Incumbent[np.ndarray] = Incumbent(watcher=self._tell)

    def _tell(self, best: Incumbent[np.ndarray], inner_bound: float = -math.inf) -> None:
        bound = min(max(best.bound, inner_bound), best.cost)
        self._run.report("search", best.cost if best.cost < math.inf else None, bound if math.isfinite(bound) else None)

    def _offer(self, chosen: np.ndarray) -> float | None:
        started, cost = time.monotonic(), self._judge(chosen)
        self._judging_seconds = max(time.monotonic() - started, 0.8 * self._judging_seconds)
        if cost is not None and self.best.offer(chosen, cost, 0.0):
            self._run.found(self._program, chosen, self.best.bound)
        return cost

    def solve(self, start: np.ndarray | None) -> None:
        with suppress(OutOfTime):
            if self._seed(start):
                self._descend()
                self._improve()
        for chosen in self._current, self._planner.upper:
            if self.best.answer is None and not self.best.closed:
                self._offer(chosen)

    @property
    def _is_over(self) -> bool:
        best, target = self.best, self._settings.target
        return best.closed or (target is not None and (best.cost <= target or best.bound > target))

    def _seed(self, start: np.ndarray | None) -> bool:
        """Find a choice that meets the other rules, and whose size is a first guess at an answer's."""
        rest = self._planner.rest()
        self.best.prove(math.inf if rest.model.is_contradictory else rest.model.objective.floor)
        if start is not None and not self.best.closed:
            self._current = (start[: len(self._planner.upper)] | self._planner.lower) & self._planner.upper
            self._offer(self._current)
        if self.best.closed or self.best.answer is not None:
            return not self._is_over
        guess = self._planner.guess(rest) if start is None else self._current[rest.columns]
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
        self._run.found(self._program, self._current, self.best.bound)
        return True

    def _descend(self) -> None:
        """Quick rounds on ever more pairs, until the answer's size has settled."""
        pairs, late = FIRST_PAIRS, _LATE * self._run.remaining
        for _ in range(0 if self._planner.is_sparse or self._planner.rows_with_terms > 1 else _MOST_DESCENTS):
            members, most = np.count_nonzero(self._current), self._planner.most_pairs(_SHARE_TO_LIST_SOME)
            if self._is_over or (self.best.answer is not None and self._run.remaining < late):
                return
            self._round(self._planner.plan(self._current, min(pairs, most), may_relax=False), "greedy")
            if (self._current >= self._planner.offering).all():  # no larger guess is left to try
                return
            if 0.7 * members <= np.count_nonzero(self._current) <= 1.4 * members:
                if self.best.answer is not None and pairs * _GROWTH > min(most, self._planner.all_pairs / 3):
                    return
                pairs *= _GROWTH

    def _improve(self) -> None:
        """Without a time limit, only rounds that solve their relaxation may go on for ever."""
        method, run, planner, streamed, unsolved = self._settings.method, self._run, self._planner, False, 0
        while not (self._is_over or run.stopped or self._is_last) and (run.timed or unsolved < _UNTIMED_ROUNDS):
            most = planner.most_pairs(_SHARE_TO_LIST_ALL)
            fits = planner.all_pairs <= most
            streams = not (fits or streamed or method == "greedy")
            # A rule on the terms may reject what a relaxation finds, so every other round then has penalties.
            may_relax = planner.only_paid or (unsolved % 2 == 0 and method != "greedy")
            pairs = 2 * most if fits else planner.most_pairs(_SHARE_TO_LIST_SOME)
            plan = planner.plan(self._current, pairs, may_relax, every_term=streams)
            gives_prices = streams and np.array_equal(plan.program.cost, self._program.cost)
            if fits or not planner.is_median:
                unsolved += not self._round(plan, method, 1.0 if fits and planner.only_paid else 0.5)
            else:
                unsolved += not self._round(plan, method, _SHARE_FOR_PRICES if gives_prices else _SHARE_A_SAMPLE)
            answer = self.best.answer
            if method == "greedy" or (plan.relaxed and unsolved and planner.only_paid and answer is not None):
                return
            if streams and not plan.relaxed and answer is not None:
                streamed = True
                self._stream(answer, self._proof if gives_prices else None)

    def _stream(self, chosen: np.ndarray, proof: Proof | None) -> None:
        paid_by = np.full(len(self._program.cost), np.nan)
        if proof and proof.prices:
            paid_by[proof.prices[0]] = proof.prices[1]
        self.best.prove(streamed_bound(self._program, chosen, paid_by, self._random, self._run))

    def _round(self, plan: Plan, method: str, share: float = 1.0) -> bool:
        """The search has a share of the time that is left. Returns whether it solved a relaxation."""
        relaxed, started = plan.relaxed, time.monotonic()
        reduction = self._planner.model(plan.program, self._planner.held(plan))
        model, overhead = reduction.model, time.monotonic() - plan.started + self._judging_seconds
        self._planner.is_median = is_median(model) or is_limited_median(model)
        self._planner.seconds_a_pair = (time.monotonic() - started) / max(model.nonzeros, 10 * FIRST_PAIRS)

        def judge(inner_choice: np.ndarray) -> float | None:
            """The verifier corrects a relaxation only where its limits are not to blame, and a proof is at stake."""
            believed, chosen = model.cost_of(inner_choice), reduction.undo(inner_choice)
            if not (relaxed and inner.is_enough):
                return believed
            cost = self._offer(chosen)
            agrees = cost is not None and cost <= believed + inner.tolerance(believed) / 2
            return cost if agrees or self._planner.is_within_limits(chosen) else believed

        def watch(inner: JudgedIncumbent) -> None:
            if relaxed:
                self._tell(self.best, inner.bound)
            if relaxed and inner.answer is not None and inner.cost < self.best.cost:
                self._run.found(self._program, reduction.undo(inner.answer), max(inner.bound, self.best.bound))

        target = self._settings.target if relaxed else None
        inner = JudgedIncumbent(model, judge, watch, self._program.precision, target)
        run = reserve(self._run, 1.2 * self._judging_seconds or 0.3 * overhead)
        seconds = max(share * run.remaining, overhead / 2)
        is_last = run.remaining < seconds + 1.5 * overhead and method != "greedy"
        if method != self._settings.method and model.nonzeros <= _TINY:  # the solver is then the quicker
            method, seconds = self._settings.method, _SHARE_IF_TINY * seconds
        settings, start = replace(self._settings, method=method, target=target), self._current[reduction.columns]
        self._search(context := Context(model, inner, settings, run if is_last else run.within(seconds), start))
        self._is_last, self._proof = is_last and not inner.is_enough, context.proof
        self._take(inner, reduction, plan)
        return relaxed and inner.is_enough

    def _take(self, inner: JudgedIncumbent, reduction: Reduction, plan: Plan) -> None:
        best = self.best
        if inner.answer is None:  # more members are the best guess
            self._current = (plan.program.upper[: len(self._planner.upper)] > 0) & (
                self._planner.offering | self._current
            )
        else:
            cost = self._offer(chosen := reduction.undo(inner.answer))
            is_worse = best.answer is not None and not plan.relaxed and (cost is not None and cost > best.cost)
            self._current = best.answer if is_worse and best.answer is not None else chosen
            if plan.relaxed and inner.closed and cost is not None and cost <= inner.cost + inner.tolerance(cost):
                best.prove(best.cost)
        if plan.relaxed:
            best.prove(min(inner.bound, best.cost))
            best.note(*inner.notes)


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
