"""The drivers for specs that choose among listed candidates, and so have kept members and alternatives."""

from __future__ import annotations

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from logicover.driver.alternatives import best_answers, with_alternatives
from logicover.driver.analysis import Analysis
from logicover.driver.answer import Answer
from logicover.driver.base import Driver
from logicover.driver.compiling import Compiled, compile_layout
from logicover.driver.infeasibility import explain
from logicover.driver.lexicographic import Limits, Verified, best_answer
from logicover.driver.preference import nearest
from logicover.driver.priced.family import PricedFamily
from logicover.driver.radius.question import Question
from logicover.driver.record import Record
from logicover.driver.solve_options import SolveOptions, earlier_answer, limits_of
from logicover.errors import InternalError, UsageError
from logicover.ground.budget import TooLarge
from logicover.ground.columns import Layout
from logicover.query.choices import fingerprints
from logicover.query.evaluator import Evaluator
from logicover.runtime.budget import LEAST_VERIFYING, WITH_LATER_OBJECTIVES
from logicover.runtime.run import OutOfTime, Run
from logicover.solve.settings import LP_METHODS, Settings
from logicover.verify.unreached import unreached

Listed = TypeVar("Listed", bound=Compiled | PricedFamily | Question)


class SubsetDriver(Driver[Listed, list[Verified]]):
    """Its search returns the best answer and its alternatives, all verified."""

    def __init__(self, problem: Listed, settings: Settings, options: SolveOptions) -> None:
        super().__init__(problem, settings, options)
        problem.analysis.require_method(settings.method)
        if options.alternatives > 1 and settings.method in LP_METHODS:
            raise UsageError(f"`{settings.method}` cannot find alternatives", help="use `auto` or `exact`")
        if options.prefer is not None and settings.method in LP_METHODS:
            raise UsageError(f"`{settings.method}` cannot prefer an answer", help="use `auto` or `exact`")
        self.limits = limits_of(problem.layout, options)
        self.preferred = earlier_answer(problem.layout, options.prefer, "prefer")
        self.start = self.preferred if options.start is None else earlier_answer(problem.layout, options.start, "start")

    @abstractmethod
    def best_within(self, run: Run, limits: Limits) -> Verified: ...

    @abstractmethod
    def result_of(self, best: Verified, run: Run) -> Record:
        """Without the alternatives."""

    @abstractmethod
    def nearest_to(self, preferred: np.ndarray, best: Verified, run: Run, limits: Limits) -> Verified:
        """Among the answers that are as good as the best."""

    def _preferring(self, run: Run, limits: Limits) -> Verified:
        best = self.best_within(run if self.preferred is None else run.share(WITH_LATER_OBJECTIVES), limits)
        if self.preferred is None or best.chosen is None or np.array_equal(best.chosen, self.preferred):
            return best
        run.keep(lambda: best)
        try:
            return self.nearest_to(self.preferred, best, run.keeping(None), limits)
        except (TooLarge, OutOfTime):
            return replace(best, notes=(*best.notes, "within the limits, the preferred answer could only be a start"))

    def search(self, run: Run) -> list[Verified]:
        objectives = self.problem.analysis.form.objectives
        answers = best_answers(self._preferring, objectives, run, self.limits, self.options.alternatives)
        if answers[0].status != "unknown":
            run.keep(lambda: answers)
        return answers

    def result(self, found: list[Verified], run: Run) -> Record:
        for alternative in found[1:] if self.problem.analysis.module.rewrites else ():
            self.result_of(alternative, run)  # which holds it to the rules as written
        return with_alternatives(self.result_of(found[0], run), self.problem.layout, found, self.options.alternatives)

    def subset_record(
        self, best: Verified, layout: Layout, run: Run, written: Analysis | None = None, **own: Any
    ) -> Record:
        """`written` is the user's spec, if the problem restates it."""
        analysis = written or self.problem.analysis
        own["fingerprints"] = fingerprints(layout.candidates)
        if best.chosen is None:
            return self.record(best, **own)
        if (self.limits.kept & ~best.chosen).any() or (best.chosen & ~self.limits.allowed).any():
            raise InternalError("the answer ignores a kept or dropped member")
        for objective, value in zip(analysis.form.objectives, best.values, strict=False):
            if math.isinf(value):
                for warning in unreached(
                    Evaluator(layout.store, layout.selection(self.limits.allowed), run), objective
                ):
                    layout.store.instance.warn(warning)
        ev = Evaluator(layout.store, layout.selection(best.chosen), run)
        forced = layout.selection(self.limits.kept), layout.selection(~self.limits.allowed)
        answer = Answer(analysis, layout.store, ev.selection, *forced)
        return self.record(best, ev, selected=layout.ids(best.chosen), answer=answer, **own)


class ProgramDriver(SubsetDriver[Compiled]):
    """For a spec that grounds to one program."""

    def __init__(self, problem: Compiled, settings: Settings, options: SolveOptions) -> None:
        super().__init__(problem, settings, options)
        self.limits = self.limits.within(problem.allowed)

    def seconds_to_verify(self) -> float:
        """Checking asks much what grounding did, of far fewer candidates. A model's search times it for itself."""
        return (
            LEAST_VERIFYING
            + (0.6 if self.problem.analysis.form.kind == "cover" else 0.05) * self.problem.seconds["compile"]
        )

    def best_within(self, run: Run, limits: Limits) -> Verified:
        return best_answer(self.problem, self.settings, run, limits, None if limits.earlier else self.start)

    def nearest_to(self, preferred: np.ndarray, best: Verified, run: Run, limits: Limits) -> Verified:
        compiled = self.problem
        if not compiled.is_stored:
            compiled = compile_layout(compiled.analysis, compiled.layout, run)
        return nearest(compiled, best, preferred, self.settings, run, limits)

    def result_of(self, best: Verified, run: Run) -> Record:
        compiled, layout, chosen = self.problem, self.problem.layout, best.chosen
        record = self.subset_record(best, layout, run, model=compiled.model, warnings=[*compiled.warnings, *best.notes])
        if best.status == "infeasible":
            everything = layout.selection(self.limits.allowed | self.limits.kept)
            return replace(record, all_allowed=Answer(compiled.analysis, layout.store, everything))
        if chosen is None or record.selected is None or record.method not in LP_METHODS:
            return record
        weights = chosen.astype(float) if best.weights is None else best.weights[: layout.size]
        spans, selected = layout.spans.items(), record.selected
        shaped = {name: _shaped_like(selected[name], weights[span][chosen[span]].tolist()) for name, span in spans}
        return replace(record, lp=best.lp, weights=shaped)

    def explained(self, record: Record, run: Run) -> Record:
        return replace(record, violations=explain(self.problem, self.limits, self.settings, run))


def _shaped_like(ids: Any, weights: list[float]) -> Any:
    if isinstance(ids, list):
        return weights
    remaining = iter(weights)
    return {owner: [next(remaining) for _ in members] for owner, members in ids.items()}
