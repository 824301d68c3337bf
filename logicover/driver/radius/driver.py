"""The driver for a spec whose objective is a param."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from logicover.driver.infeasibility import explain
from logicover.driver.lexicographic import Limits, Verified
from logicover.driver.preference import nearest
from logicover.driver.radius.lexicographic import best_lexicographic, verified_values
from logicover.driver.radius.question import Question
from logicover.driver.record import Record
from logicover.driver.subsets import SubsetDriver
from logicover.query.store import tidy
from logicover.runtime.budget import LEAST_VERIFYING
from logicover.runtime.run import Run

_VERIFYING_SECONDS_A_CANDIDATE = 3e-6


class RadiusDriver(SubsetDriver[Question]):
    def seconds_to_verify(self) -> float:
        return LEAST_VERIFYING + _VERIFYING_SECONDS_A_CANDIDATE * self.problem.layout.size

    def best_within(self, run: Run, limits: Limits) -> Verified:
        return best_lexicographic(self.problem, self.settings, run, limits, self.start)

    def nearest_to(self, preferred: np.ndarray, best: Verified, run: Run, limits: Limits) -> Verified:
        """If the level was not the least, the nearest answer may hold at a lower one."""
        question, rank = self.problem, self.problem.threshold.rank
        level = question.threshold.sign * best.values[rank]
        found = nearest(question.compiled_at(level, run), best, preferred, self.settings, run, limits)
        assert found.chosen is not None
        if best.proved or (lower := question.tightest(found.chosen, -math.inf, level, run.unstoppable())) == level:
            return found
        return replace(found, values=verified_values(question, found.chosen, lower, limits, run.unstoppable()))

    def result_of(self, best: Verified, run: Run) -> Record:
        threshold, layout = self.problem.threshold, self.problem.layout
        if best.chosen is None or self.problem.written:
            params = {name: value for name, value in layout.store.instance.params.items() if name != threshold.name}
            return self.subset_record(best, layout, run, self.problem.written, params=params)
        value = best.values[threshold.rank]
        if math.isinf(value):
            best = replace(best, notes=(*best.notes, f"no finite value of `{threshold.name}` was found to do"))
        layout = self.problem.layout_at(threshold.sign * value, run)
        params = {**layout.store.instance.params, threshold.name: tidy(value)}
        return self.subset_record(best, layout, run, params=params)

    def explained(self, record: Record, run: Run) -> Record:
        compiled = self.problem.compiled_at(math.inf, run.unstoppable())
        violations = explain(compiled, self.limits.within(compiled.allowed), self.settings, run)
        return replace(record, violations=violations, warnings=compiled.warnings)
