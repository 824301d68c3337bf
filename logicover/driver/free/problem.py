"""A cover with free centres and its data, ready to solve."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from logicover.driver.analysis import Analysis, Externs
from logicover.driver.free.grounding import Grounded, ground
from logicover.driver.free.space import Space
from logicover.driver.timing import timed_load
from logicover.errors import DataError, SpecError
from logicover.query.store import Store
from logicover.runtime.run import Run
from logicover.verify.check import objective_value


@dataclass(frozen=True, eq=False)
class FreeCentres:
    space: Space
    grounded: Grounded
    seconds: dict[str, float]

    @classmethod
    def of(cls, analysis: Analysis, data: Any, params: Mapping[str, Any], externs: Externs, run: Run) -> FreeCentres:
        loaded, watch = timed_load(analysis.module, data, run)
        space = Space.of(analysis, loaded, params, externs, run)
        problem = cls(space, ground(space, run), {})
        problem._require_a_price(run)
        return replace(problem, seconds=watch.lap("compile"))

    @property
    def analysis(self) -> Analysis:
        return self.space.analysis

    @property
    def store(self) -> Store:
        return self.space.store

    def apart(self) -> FreeCentres:
        return replace(self, space=replace(self.space, store=self.store.fresh()))

    def objective_at(self, count: int, run: Run) -> float:
        """It depends only on the number of centres."""
        ev = self.space.evaluator(np.zeros((count, 1)), run)
        return objective_value(ev, self.analysis.form.objectives[0])

    def _require_a_price(self, run: Run) -> None:
        if not 0 < (price := self.objective_at(1, run) - self.objective_at(0, run)) < math.inf:
            place = self.analysis.form.objectives[0].term.span
            raise DataError(f"a free centre must cost a positive, finite amount, and here it costs {price:g}", place)

    @property
    def description(self) -> str:
        return f"free centres for {self.grounded.rows:,} row{'s' * (self.grounded.rows != 1)}"

    def refusal_of_a_program(self) -> SpecError:
        name, points = self.space.cover.name, self.space.cover.points
        message = "free centres have no end of candidates, so there is no one program to compile"
        return SpecError(message, points.span, help=f"use `solve`, or choose among the points: `{name} ⊆ {points}`")
