"""The driver for free centres."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.driver.answer import Answer
from logicover.driver.base import Driver
from logicover.driver.free.problem import FreeCentres
from logicover.driver.lexicographic import Verified
from logicover.driver.record import Record
from logicover.driver.saved import Saved
from logicover.driver.solve_options import SolveOptions
from logicover.errors import InternalError, UsageError
from logicover.runtime.run import Run
from logicover.solve.free.globe import fewest_on_the_globe
from logicover.solve.free.search import Placement, fewest_centres
from logicover.solve.settings import Settings
from logicover.syntax.statements import Rule
from logicover.verify.check import broken_rules, objective_value
from logicover.verify.violations import violations


class FreeDriver(Driver[FreeCentres, Placement]):
    def __init__(self, problem: FreeCentres, settings: Settings, options: SolveOptions) -> None:
        super().__init__(problem, settings, options)
        _require_supported(settings, options)
        self._start, axes = None, problem.grounded.axes
        if options.start is not None:
            centres = problem.space.saved_centres(Saved.of(options.start), len(axes.rest))
            self._start = np.ascontiguousarray(centres[:, axes.varying])

    def seconds_to_verify(self) -> float:
        """The search keeps it back itself, since the estimate needs the time that its first answer took."""
        return 0.0

    def search(self, run: Run) -> Placement:
        """The centres have only the coordinates that vary, unless there are no balls to place them in."""
        grounded = self.problem.grounded
        if grounded.hopeless or grounded.balls is None:
            count = min(grounded.rows, 1)
            found = Placement(grounded.witnesses[:count], count)
        else:
            none, one = (self.problem.objective_at(count, run.unstoppable()) for count in (0, 1))
            scaled = run.translating(lambda news: news.scaled(one - none, none))
            fewest = fewest_on_the_globe if self.problem.space.is_globe else fewest_centres
            found = fewest(grounded.balls, grounded.sites, self._start, self.settings, scaled)
        run.keep((lambda: found) if grounded.hopeless else None)
        return found

    def result(self, found: Placement, run: Run) -> Record:
        problem, grounded, centres = self.problem, self.problem.grounded, found.centres
        if grounded.hopeless:
            return self.record(Verified(proved=True))
        if grounded.balls is not None:
            centres = grounded.axes.restored(centres[np.lexsort(centres.T[1::-1])])
        analysis, ev = problem.analysis, problem.space.evaluator(centres, run)
        if broken := broken_rules(ev, analysis.module.all(Rule)):
            raise InternalError(f"the centres that were found break the rule `{broken[0].name}`")
        if found.bound > len(centres):
            raise InternalError("the bound passes a verified answer")
        value, bound = objective_value(ev, analysis.form.objectives[0]), problem.objective_at(found.bound, run)
        solution = Verified(centres, found.bound == len(centres), (value,), (bound,), found.stop, found.notes)
        answer = Answer(analysis, problem.store, ev.selection)
        return self.record(solution, ev, selected={problem.space.cover.name: centres.tolist()}, answer=answer)

    def explained(self, record: Record, run: Run) -> Record:
        grounded = self.problem.grounded
        ev = self.problem.space.evaluator(grounded.witnesses, run.unstoppable())
        return replace(record, violations=[row for rule in grounded.hopeless for row in violations(ev, rule, ev)])


def _require_supported(settings: Settings, options: SolveOptions) -> None:
    if settings.method not in ("auto", "exact"):
        message = f"`{settings.method}` needs a list of candidates, and free centres have none"
        raise UsageError(message, help="use `auto`, or `exact` on a line or in the plane")
    for option in options.forcing:
        help = "to rely on centres that exist, excuse the rows near them with `where`" if option == "keep" else None
        raise UsageError(f"`{option}` names candidates by id, and free centres have none", help=help)
    if options.prefer is not None:
        raise UsageError("`prefer` counts the candidates that change, and free centres have none", help="use `start`")
    if options.alternatives > 1:
        raise UsageError("free centres have no `alternatives`: any small move makes one", help="try another `seed`")
