"""A spec and its data with the searched param left open, and what can be asked of it at one level."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from logicover.data.sources import Loaded
from logicover.driver.analysis import Analysis, Externs
from logicover.driver.compiling import Compiled, compile_layout, compile_spec
from logicover.driver.lexicographic import Limits, Verified, best_answer
from logicover.driver.radius.values import Levels, above, literal, values_at
from logicover.driver.timing import timed_load
from logicover.errors import DataError, SpecError
from logicover.ground.columns import Layout
from logicover.logic.classify import classify
from logicover.logic.threshold import Threshold
from logicover.query.evaluator import Evaluator
from logicover.query.store import Store
from logicover.runtime.run import OutOfTime, Run
from logicover.solve.settings import Settings
from logicover.solve.stopping import stop_of
from logicover.syntax import nodes as n
from logicover.syntax.scope import inline_lets
from logicover.syntax.shapes import sums_over_choice
from logicover.syntax.statements import Objective, Rule
from logicover.tolerance import allowance
from logicover.verify.check import holds

_SEARCH_TO_GROUNDING = 8


@dataclass(frozen=True, eq=False)
class Question:
    """The candidates do not depend on the param, so an answer's mask means the same at every level."""

    analysis: Analysis
    loaded: Loaded
    params: Mapping[str, Any]
    externs: Externs
    layout: Layout  # with the param at some finite value
    seconds: dict[str, float]
    written: Analysis | None = None  # the spec as it was given, if the param only stands for its bottleneck

    @classmethod
    def of(cls, analysis: Analysis, data: Any, params: Mapping[str, Any], externs: Externs, run: Run) -> Question:
        loaded, watch = timed_load(analysis.module, data, run)
        return replace(cls.of_loaded(analysis, loaded, params, externs, run), seconds=watch.lap("compile"))

    @classmethod
    def of_loaded(
        cls, analysis: Analysis, loaded: Loaded, params: Mapping[str, Any], externs: Externs, run: Run
    ) -> Question:
        layout = analysis.layout(loaded, dict.fromkeys(analysis.form.searched_params, 0.0) | {**params}, externs, run)
        question = cls(analysis, loaded, params, externs, layout, {})
        question._require_loosening_weights(run)
        return question

    @property
    def threshold(self) -> Threshold:
        assert self.analysis.form.threshold
        return self.analysis.form.threshold

    @property
    def store(self) -> Store:
        return self.layout.store

    def apart(self) -> Question:
        return replace(self, layout=self.layout.apart())

    def restated(self, rules: Sequence[Rule], objectives: Sequence[Objective]) -> Question:
        """The same declarations and data, with these rules and objectives."""
        module = self.analysis.module
        declarations = (statement for statement in module.statements if not isinstance(statement, Rule | Objective))
        module = replace(module, statements=(*declarations, *rules, *objectives))
        return replace(self, analysis=Analysis(module, classify(module)))

    def value_at(self, level: float) -> float:
        return self.threshold.sign * level + 0.0  # never −0.0

    def _params_at(self, level: float) -> dict[str, Any]:
        return {**self.params, self.threshold.name: self.value_at(level)}

    def compiled_at(self, level: float, run: Run) -> Compiled:
        quiet = replace(run, listener=None)
        return compile_spec(self.analysis, self.loaded, self._params_at(level), self.externs, quiet)

    def layout_at(self, level: float, run: Run) -> Layout:
        return self.analysis.layout(self.loaded, self._params_at(level), self.externs, run)

    def answer_at(
        self,
        level: float,
        settings: Settings,
        run: Run,
        seconds: float,
        limits: Limits,
        start: np.ndarray | None,
        goals: Sequence[int] = (),
    ) -> Verified:
        """The search ends after `seconds`, unless grounding was so slow that it would hardly have begun by then."""
        try:
            compiled = self.compiled_at(level, run)
        except OutOfTime:
            return Verified(stop=stop_of(run))
        limits = limits.within(compiled.allowed)
        run = run.within(max(seconds, _SEARCH_TO_GROUNDING * compiled.seconds["compile"]))
        return best_answer(compiled, settings, replace(run, listener=None), limits, start, goals)

    def pruned(self, chosen: np.ndarray, level: float, kept: np.ndarray, run: Run) -> np.ndarray:
        """An answer without the members that it can spare at a level. Only its own members are grounded."""
        layout, quiet = self.layout_at(level, run), replace(run, listener=None)
        compiled = compile_layout(self.analysis, Layout(layout.store, layout.selection(chosen)), quiet)
        members, fewer = np.ones(compiled.layout.size, bool), chosen.copy()
        found = best_answer(compiled, Settings("greedy"), quiet, Limits(kept[chosen], members), members, goals=())
        fewer[chosen] = found.chosen
        return fewer

    @property
    def description(self) -> str:
        return f"one program for each value of `{self.threshold.name}`"

    def refusal_of_a_program(self) -> SpecError:
        name, place = self.threshold.name, self.analysis.form.objectives[self.threshold.rank].span
        help = f"solve the spec, or remove this line and give `{name}` a value"
        return SpecError(
            f"each value of `{name}` gives a different program, so there is no one to show", place, help=help
        )

    def slack_at(self, level: float, term: float = 1.0) -> float:
        """How far a level must lie from this one for every comparison to tell them apart, if no term is larger."""
        loose = any(sums_over_choice(site.term) for site in self.threshold.compared)
        return 2.5 * float(allowance(level, term)) if loose and math.isfinite(level) else 0.0

    def _require_loosening_weights(self, run: Run) -> None:
        ev = Evaluator(self.layout.store, self.layout.candidates, run)
        for site in self.threshold.weights:
            for weights in values_at(ev, site):
                for weight in weights[~(np.isfinite(weights) & (weights >= 0))][:1]:
                    message = (
                        f"this weight is {weight:g} somewhere, so a looser `{self.threshold.name}` may break the spec"
                    )
                    raise DataError(message, site.term.span, help="it must be finite and not negative")

    @cached_property
    def _formulas(self) -> list[n.Node]:
        return [inline_lets(rule.formula) for rule in self.analysis.module.all(Rule)]

    def holds(self, chosen: np.ndarray, level: float, run: Run) -> bool:
        return self._holds(Evaluator(self.layout.store, self.layout.selection(chosen), run), level)

    def tightest(self, chosen: np.ndarray, bound: float, known: float, run: Run) -> float:
        """The least level at which an answer holds. It holds at `known`, and nothing does below `bound`."""
        ev = Evaluator(self.layout.store, self.layout.selection(chosen), run)
        if bound == -math.inf and self._holds(ev, bound):
            return bound
        levels = Levels(ev, self.threshold.compared, self.threshold.sign)
        start, stop = bound, above(known + self.slack_at(known))
        while len(sample := levels.sample(start, stop)):
            first = bisect_left(sample, True, key=lambda level: self._holds(ev, float(level)))
            if first < len(sample):
                known = stop = float(sample[first])
            if first:
                start = above(float(sample[first - 1]))
        return known

    def _holds(self, ev: Evaluator, level: float) -> bool:
        """The value is written into the rules, so that all levels share what the store has cached."""
        param, value = n.ParamRef(self.threshold.name), literal(self.value_at(level))

        def with_value(node: n.Node) -> n.Node:
            return value if node == param else node.map(with_value)

        return all(holds(ev, with_value(formula)) for formula in self._formulas)
