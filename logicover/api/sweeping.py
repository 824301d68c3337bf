"""The body of `Spec.sweep`: the data is loaded once, and each point is solved on a thread or on a cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from logicover.data import sources
from logicover.data.bind import bind
from logicover.driver.analysis import Externs, evaluating
from logicover.driver.guard import Clock
from logicover.driver.options import gather_externs
from logicover.driver.record import Record
from logicover.driver.sweep import Point, sweep
from logicover.driver.travel import PackedRecord, modules_beside, with_files_read
from logicover.outcome import Stop
from logicover.results.files import FilePath
from logicover.runtime.run import ClusterLost, OutOfTime, Run, Shared

if TYPE_CHECKING:
    from logicover.api.spec import Spec

_RETURN_SECONDS = 0.15  # for an answer to come back from a worker that gave up on time


@dataclass(frozen=True, eq=False)
class _Solver:
    """All that the points have in common."""

    spec: Spec
    loaded: sources.Loaded
    fixed: Mapping[str, Any]
    externs: Externs
    options: Mapping[str, Any]

    def solve(self, point: Point, run: Run, clock: Clock | None) -> Record:
        limits: dict[str, Any] = {"time_limit": run.remaining, "threads": run.threads, "memory": run.memory}
        limits |= {"cancel": run.cancel, "punctual": clock or False}
        return self.spec.solve(self.loaded, {**self.fixed, **point}, self.externs, **limits, **self.options)._record

    def solve_on_a_worker(self, point: Point, run: Run, slack: float | None) -> PackedRecord:
        """`slack` is how long the whole sweep outlasts this point's share, if it is to be punctual."""
        clock = None if slack is None else Clock(replace(run, deadline=run.deadline + slack))
        return PackedRecord.of(self.solve(point, run, clock))

    def shared(self, plugin: FilePath | None) -> Shared:
        """With the parts that an answer refers to, so that they are not sent back with each."""
        analysis, bound = self.spec._analysis, self.loaded.bound.values()
        parts = [part for own in bound for named in (own.sets, own.tables) for part in (named, *named.values())]
        return Shared(
            (self, analysis, *analysis.module.statements, *self.externs.values(), *parts), modules_beside(plugin)
        )


@dataclass(eq=False)
class Sweep:
    spec: Spec
    points: Sequence[Point]
    fixed: Mapping[str, Any]
    options: Mapping[str, Any]
    run: Run
    clock: Clock | None
    _loss: ClusterLost | None = None  # once there is one, no further point waits for the cluster

    def records(self, data: Any, externs: Externs | None, plugin: FilePath | None) -> list[Record]:
        prepare = partial(self._prepare, data, externs, plugin)
        # Pyomo redirects the whole process's output while it solves, which two threads cannot do at once.
        through_pyomo = self.options.get("backend") == "pyomo" or self.options.get("solver") is not None
        try:
            with evaluating():
                solver = self.clock.call(prepare) if self.clock else prepare()
            solve = partial(self._solve, solver, solver.shared(plugin) if self.run.cluster else None)
            return sweep(self.points, solve, self._skip, self.run, in_parallel=not through_pyomo)
        except OutOfTime:
            return [self._skip(point) for point in self.points]

    def _prepare(self, data: Any, externs: Externs | None, plugin: FilePath | None) -> _Solver:
        module, form = self.spec._analysis.module, self.spec._analysis.form
        functions, loaded = gather_externs(module, externs, plugin), sources.load(module, data)
        # Binding is remembered, so doing it now spares the first points from all doing it at once.
        bind(module, loaded, {**self.fixed, **self.points[0]}, functions, unset=form.searched_params)
        options = with_files_read(self.options) if self.run.cluster else self.options
        return _Solver(self.spec, loaded, self.fixed, functions, options)

    def _solve(self, solver: _Solver, shared: Shared | None, point: Point, own: Run) -> Record:
        if shared is None or own.cluster is None:
            return solver.solve(point, own, self.clock)
        if self._loss:
            return self._give_up(point, self._loss)
        slack = None if self.clock is None else self.run.deadline - own.deadline if own.timed else 0.0
        work = partial(_Solver.solve_on_a_worker, solver, point, own, slack)
        try:
            return own.cluster.call(work, shared, own, overdue=self._is_overdue).unpacked()
        except OutOfTime:
            return self._skip(point)
        except ClusterLost as loss:
            self._loss = loss
            return self._give_up(point, loss)

    def _give_up(self, point: Point, loss: ClusterLost) -> Record:
        warning = "; ".join(filter(None, (f"the sweep ended early: {loss.message}", loss.help)))
        return replace(self._skip(point), stopped=Stop.SOLVER_FAILED.value, warnings=[warning])

    def _is_overdue(self) -> bool:
        return self.clock is not None and self.clock.left(hopeful=True) < -_RETURN_SECONDS

    def _skip(self, point: Point) -> Record:
        return self.spec._unknown({**self.fixed, **point}, self.options.get("method", "auto"), self.run)
