"""The driver for a priced family. Relaxations say which customers need more pairs, and the search gets those pairs."""

from __future__ import annotations

import math
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from logicover.driver.compiling import Compiled, compile_layout
from logicover.driver.infeasibility import explain
from logicover.driver.lexicographic import Limits, Verified, best_answer
from logicover.driver.preference import nearest
from logicover.driver.priced.family import PricedFamily
from logicover.driver.priced.relaxing import BEYOND
from logicover.driver.record import Record
from logicover.driver.subsets import SubsetDriver
from logicover.ground.budget import TooLarge
from logicover.ground.columns import Layout
from logicover.model.program import Program
from logicover.query.domain import Members
from logicover.runtime.budget import LEAST_VERIFYING
from logicover.runtime.run import OutOfTime, Run
from logicover.solve.methods import relax
from logicover.solve.settings import METHODS_WITHOUT_MATRIX, Settings
from logicover.solve.stopping import stop_of
from logicover.tolerance import meets

FIRST_COUNT = 8  # pairs for each customer
BYTES_A_HELD_PAIR = 2500
_GROWTH, _USUAL_STEPS = 2.5, 3
_PAIRS_A_SECOND, _UNTIMED_PAIRS = 20_000, 600_000  # that the search can make use of
_SHARE_TO_PRICE, _SHARE_A_RELAXATION = 0.4, 0.1
_SHORT = 0.02  # the share in which a relaxation has a customer beyond, past which it gets more pairs
_FEW_SHORT = 0.003  # of the customers
_LEAST_GAIN = 0.003  # of the bound, from more pairs
_LISTED_AT_ONCE = 4e6  # pairs


class PricedDriver(SubsetDriver[PricedFamily]):
    def seconds_to_verify(self) -> float:
        return LEAST_VERIFYING + 1e-8 * self.problem.layout.size

    def best_within(self, run: Run, limits: Limits) -> Verified:
        if self.settings.method not in METHODS_WITHOUT_MATRIX:
            raise self.problem.refusal_of_a_program()
        return Pricing(self.problem, self.settings, limits, None if limits.earlier else self.start).solve(run)

    def nearest_to(self, preferred: np.ndarray, best: Verified, run: Run, limits: Limits) -> Verified:
        compiled = compile_layout(self.problem.analysis, self.problem.layout, run)
        return nearest(compiled, best, preferred, self.settings, run, limits)

    def result_of(self, best: Verified, run: Run) -> Record:
        return self.subset_record(best, self.problem.layout, run, model=dict.fromkeys(("rows", "columns", "nonzeros")))

    def explained(self, record: Record, run: Run) -> Record:
        with suppress(TooLarge):
            compiled = compile_layout(self.problem.analysis, self.problem.layout, run.unstoppable())
            return replace(
                record, violations=explain(compiled, self.limits.within(compiled.allowed), self.settings, run)
            )
        return replace(record, warnings=[*record.warnings, "the program is too large to say which rules clash"])


def foreseen_layout(family: PricedFamily, run: Run) -> Layout:
    """With about as many pairs as a search will hold."""
    everything = np.ones(family.layout.size, bool)
    pricing = Pricing(family, Settings(), Limits(~everything, everything), None)
    for _ in range(_USUAL_STEPS):
        pricing.hold_more(np.ones(family.costs.shape[0], bool), run, _UNTIMED_PAIRS / 2)
    return Layout(family.store, family.layout.selection(pricing.held))


class Pricing:
    """Each customer holds its pairs that cost less than its limit, and some that cost just that."""

    def __init__(self, family: PricedFamily, settings: Settings, limits: Limits, start: np.ndarray | None) -> None:
        self._family, self._settings, self._limits, self._start = family, settings, limits, start
        self.held = np.ones(family.layout.size, bool)
        self.held[family.layout.spans[family.name]] = False
        for needed in limits.kept, *limits.earlier, *([] if start is None else [start]):
            self.held |= needed
        self._counts, self._limit = np.zeros(family.costs.shape[0], np.intp), np.zeros(family.costs.shape[0])
        self._goal = family.analysis.form.objectives[0]
        self._sign, self._bound = -1 if self._goal.maximize else 1, -math.inf  # of the objective times its sign

    def solve(self, run: Run) -> Verified:
        best, short, pricing = Verified(self._start), np.ones(len(self._counts), bool), run.share(_SHARE_TO_PRICE)
        if (self._limits.kept & ~self._limits.allowed).any():
            return Verified(proved=True)
        most = _PAIRS_A_SECOND * run.remaining if run.timed else _UNTIMED_PAIRS
        self.hold_more(short, run)
        with suppress(OutOfTime):
            while not self.held.all() and self._bound < math.inf:
                started, before = time.monotonic(), self._bound
                short = self._relax(run.share(_SHARE_A_RELAXATION), run, exactly=False)
                is_settled = short.mean() <= _FEW_SHORT or self._bound - before <= _LEAST_GAIN * abs(self._bound)
                if not self.hold_more(short, run, most) or is_settled or pricing.remaining < time.monotonic() - started:
                    break
        while self._bound < math.inf:
            found = self._search(best.chosen, run)
            if self.held.all():
                return self._with_bound(found) if not found.proved else found
            best = self._with_bound(found)
            if best.proved or not found.proved or (self._settings.method == "greedy" and best.chosen is not None):
                return best
            run.keep(lambda best=best: best if best.chosen is not None else None)  # type: ignore[misc]
            try:
                short = self._relax(run.share(0.5), run, exactly=True)
                if (best := self._with_bound(found)).proved or not self.hold_more(short | ~short.any(), run):
                    return best
            except OutOfTime:
                return replace(best, stop=stop_of(run))
        return Verified(proved=True)

    def _with_bound(self, found: Verified) -> Verified:
        """A search of the held pairs proves nothing of the rest."""
        if found.chosen is None:
            return replace(found, proved=self._bound == math.inf)
        cost, bound = self._sign * found.values[0], self._bound
        if self.held.all() and found.bounds[0] is not None:
            bound = max(bound, self._sign * found.bounds[0])
        is_best = meets(bound, cost)
        first = found.values[0] if is_best else self._sign * bound if math.isfinite(bound) else None
        return replace(
            found, proved=is_best and len(found.values) == 1, bounds=(first, *[None] * len(found.values[1:]))
        )

    def hold_more(self, short: np.ndarray, run: Run, most: float = math.inf) -> bool:
        """For these customers, unless that makes too many. Returns whether any pair is new."""
        family, width = self._family, self._family.costs.shape[1]
        counts = np.where(short, np.minimum(np.maximum(_GROWTH * self._counts, FIRST_COUNT), width), self._counts)
        if self._counts.any() and counts.sum() > min(most, run.memory / BYTES_A_HELD_PAIR):
            return False
        changed, self._counts = counts > self._counts, counts.astype(np.intp)
        for count in np.unique(self._counts[changed]):
            rows = np.flatnonzero(changed & (self._counts == count))
            for some in np.array_split(rows, 1 + int(len(rows) * count // _LISTED_AT_ONCE)):
                part = family.costs.part(some, np.arange(width), run)
                costs, columns = part.cheapest(int(count), np.full(len(some), np.inf))
                self._hold(np.repeat(some, count), columns.ravel())
                self._limit[some] = np.maximum(costs[:, -1], 0) if count < width else np.inf
                if (costs[:, -1] < 0).any():  # any number of pairs that gain might be chosen
                    for owners, found, _ in part.below(np.zeros(len(some))):
                        self._hold(some[owners], found)
        return bool(changed.any())

    def _hold(self, rows: np.ndarray, columns: np.ndarray) -> None:
        family = self._family
        slots = family.layout.candidates[family.name].slots(*((rows, columns) if family.by_owner else (columns, rows)))
        self.held[family.layout.spans[family.name]][slots[slots >= 0]] = True

    def _compiled(self, relaxed: bool, run: Run) -> Compiled:
        family, layout = self._family, self._family.layout
        selection = layout.selection(self.held)
        if relaxed:
            members = selection[family.name]
            customers = members.owners if family.by_owner and members.owners else members.hull
            selection[BEYOND] = Members(None, customers, np.flatnonzero(self._limit < np.inf))
        analysis = family.relaxed if relaxed else family.analysis
        return compile_layout(analysis, Layout(layout.store, selection), run, needs_matrix=False)

    def _relax(self, share: Run, run: Run, exactly: bool) -> np.ndarray:
        """Raise the bound. Returns the customers that the relaxation has beyond."""
        seconds, compiled = share.remaining, self._compiled(True, run)
        program, beyond, count = compiled.program, compiled.layout.spans[BEYOND], int(self.held.sum())
        assert isinstance(program, Program)
        cost, lower, upper = program.cost.copy(), program.lower.copy(), program.upper.copy()
        cost[beyond], lower[:count] = self._limit[self._limit < np.inf], self._limits.kept[self.held]
        upper[:count] *= self._limits.allowed[self.held]
        upper[compiled.goals[0].ruinous] = 1
        short = np.zeros(len(self._limit), bool)
        if (lower > upper).any():
            self._bound = math.inf
            return short
        relaxed = replace(program, cost=cost, lower=lower, upper=upper)
        bound, weights = relax(relaxed, self._settings, replace(run.within(seconds), listener=None), exactly)
        self._bound = max(self._bound, bound + program.offset)
        short[self._limit < np.inf] = weights[beyond] > _SHORT
        run.report("search", None, self._sign * self._bound if math.isfinite(self._bound) else None)
        return short

    def _search(self, start: np.ndarray | None, run: Run) -> Verified:
        compiled, held, limits = self._compiled(False, run), self.held.copy(), self._limits

        def lifted(found: Verified) -> Verified:
            if found.chosen is None:
                return found
            chosen = np.zeros(len(held), bool)
            chosen[held] = found.chosen
            return replace(found, chosen=chosen, notes=(*found.notes, *compiled.warnings))

        def told(news: Any) -> Any:
            return replace(
                news, bound=self._sign * self._bound if math.isfinite(self._bound) and not news.aside else None
            )

        earlier = tuple(answer[held] for answer in limits.earlier)
        within = Limits(limits.kept[held], limits.allowed[held] & compiled.allowed, earlier, limits.differ)
        run = run.translating(told).keeping(lambda found: self._with_bound(lifted(found)))
        return lifted(best_answer(compiled, self._settings, run, within, None if start is None else start[held]))
