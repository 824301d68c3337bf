"""Steps for any spec: each grounds the whole spec at one level, and asks for any answer."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from logicover.driver.lexicographic import Limits, Verified
from logicover.driver.radius.bracket import Bracket
from logicover.driver.radius.question import Question
from logicover.driver.radius.quota import Quota, quota_of
from logicover.driver.radius.values import Levels, above
from logicover.ground.budget import TooLarge
from logicover.outcome import Stop
from logicover.query.evaluator import Evaluator
from logicover.runtime.run import Run
from logicover.solve.settings import Settings
from logicover.tolerance import LARGEST_EXACT

_FIRST_PAIRS_A_CANDIDATE = 8
_GALLOP = 4
_WIDE_WINDOW = 1.5
_HUGE = 1e15
_TERMS = (1e-20, 1e-20, 1e-12, 1e-8, 1e-4, 1.0)  # guesses at the largest term of a sum, on which its tolerance depends


class GroundedSteps:
    def __init__(
        self,
        question: Question,
        bracket: Bracket,
        limits: Limits,
        settings: Settings,
        run: Run,
        start: np.ndarray | None,
    ) -> None:
        self._question, self._bracket, self._limits = question, bracket, limits
        self._settings, self._run, self._start = settings, run, start
        layout, threshold = question.layout, question.threshold
        listed = [site for site in threshold.compared if not site.term.mentions_choice]
        self._levels = Levels(Evaluator(layout.store, layout.candidates, run), listed, threshold.sign)
        # A sum over a choice takes too many values to list, so it is bisected as a real number.
        self._all_listed = len(listed) == len(threshold.compared)
        self._small_when_tight = all(site.witness for site in listed)
        self._reach = _FIRST_PAIRS_A_CANDIDATE / max(layout.size, 1)
        self._quota = quota_of(question, run)
        self._count = 0
        self._ties = 0  # the guess that is in use
        self._totals: dict[float, float] = {}  # by level, of the timed steps that missed the quota

    def probe(self, start: float, stop: float) -> float | None:
        if len(sample := self._levels.sample(start, stop)):
            if self._quota and start < (foreseen := self._quota.foreseen(self._totals)) < stop:
                return foreseen
            # Most values lie at the far end of a wide window, where programs are large.
            if 0 < start * stop < math.inf and max(start / stop, stop / start) > _WIDE_WINDOW:
                return math.copysign(math.sqrt(start * stop), start)
            return float(sample[int(self._quantile() * (len(sample) - 1))])
        if self._bracket.answer is None and stop == math.inf:
            return math.inf
        if not self._all_listed and (level := self._real_probe(start, stop)) is not None:
            return level
        return start if start == -math.inf else None

    def _quantile(self) -> float:
        """The middle value pairs half of everything, so the steps gallop from the end where programs are small."""
        if self._small_when_tight:
            return min(self._reach, 0.5) if self._bracket.answer is None else 0.5
        return 1 - min(self._reach, 0.5) if self._bracket.bound == -math.inf else 0.5

    def _real_probe(self, start: float, stop: float) -> float | None:
        """Bisection never ends by itself, so every other step asks whether anything beats the best at all."""
        if stop == math.inf:
            return _HUGE if start <= _HUGE else None
        nearest = self._just_below(stop)
        middle = start / 2 + stop / 2 if start > -math.inf else stop - max(1, abs(stop))
        level = min(middle, nearest) if self._count % 2 or stop < self._bracket.cost else nearest
        return max(level, start) if nearest >= start else None

    def _just_below(self, level: float) -> float:
        """Whole sums compare exactly, but only with a whole level."""
        slack = self._question.slack_at(level, _TERMS[self._ties])
        if not self._ties and level % 1 == 0 and abs(level) < LARGEST_EXACT:
            slack = min(slack, 1.0)
        return min(level - slack, math.nextafter(level, -math.inf))

    def decide(self, level: float, seconds: float) -> None:
        bracket = self._bracket
        self._count, self._reach = self._count + 1, min(1, self._reach * _GALLOP)
        try:
            refuted = self._by_quota(self._quota, level, seconds) if self._quota else self._by_rules(level, seconds)
        except TooLarge as error:
            if bracket.answer is None:
                raise
            bracket.note(f"some values of `{self._question.threshold.name}` were not tried: {error.message}")
            return
        if refuted:
            bracket.infeasible = level == math.inf
            bracket.prove(above(level))
            if self._all_listed:
                bracket.prove(self._levels.least(bracket.bound, bracket.cost))
        if not self._all_listed and self._is_within_rounding():
            bracket.prove(bracket.cost)

    def _by_rules(self, level: float, seconds: float) -> bool:
        """Returns whether the level is proved infeasible."""
        solution = self._ask(self._question, self._settings, level, seconds, ())
        if solution.chosen is not None:
            self._offer(solution.chosen, level)
        return solution.status == "infeasible"

    def _by_quota(self, quota: Quota, level: float, seconds: float) -> bool:
        # Against the clock, a step ends as soon as an answer meets the quota or the bound misses it.
        target = (-quota.amount if quota.at_least else quota.amount) if self._run.timed else None
        settings = replace(self._settings, target=target)
        solution, best = self._ask(quota.question, settings, level, seconds, (0,)), self._bracket.cost
        if solution.chosen is None:
            return solution.status == "infeasible"
        if self._question.holds(solution.chosen, best, self._run.unstoppable()):
            self._offer(solution.chosen, best)
        if self._run.timed and quota.is_beyond(solution.values[0]):
            self._totals[level] = solution.values[0]
        if quota.is_beyond(solution.bounds[0]):
            return True
        ended_early = solution.status == "optimal" or (self._run.timed and solution.stop is Stop.FINISHED)
        too_close_to_call = ended_early and not self._bracket.settles(level)
        return too_close_to_call and self._by_rules(level, seconds)

    def _ask(
        self, question: Question, settings: Settings, level: float, seconds: float, goals: tuple[int, ...]
    ) -> Verified:
        start = self._start if self._bracket.answer is None else self._bracket.answer
        solution = question.answer_at(level, settings, self._run, seconds, self._limits, start, goals)
        self._bracket.note(*solution.notes)
        return solution

    def _offer(self, chosen: np.ndarray, known: float) -> None:
        bracket = self._bracket
        bracket.offer(chosen, self._question.tightest(chosen, bracket.bound, known, self._run.unstoppable()))
        while self._just_below(bracket.cost) >= known > -math.inf and self._ties < len(_TERMS) - 1:
            self._ties += 1  # the tolerance is wider than was thought

    def _is_within_rounding(self) -> bool:
        bound, level = self._bracket.bound, self._bracket.cost
        return level < math.inf and bound > self._just_below(level) and not len(self._levels.sample(bound, level))
