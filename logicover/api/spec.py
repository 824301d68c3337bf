"""`Spec`: a parsed spec, and all that can be asked of it."""

from __future__ import annotations

import textwrap
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from logicover.api.problem import Problem
from logicover.api.result import Result, Verdict
from logicover.api.sweeping import Sweep
from logicover.api.watching import Watcher, watching
from logicover.cluster.connecting import connected
from logicover.data.sources import in_format
from logicover.data.text import read_text
from logicover.driver import checking, solving
from logicover.driver.analysis import Analysis, Externs, evaluating
from logicover.driver.guard import Clock, guarded
from logicover.driver.options import file_name, functions, gather_externs, make_run, make_settings, mapping
from logicover.driver.record import Record
from logicover.driver.saved import Saved
from logicover.driver.solve_options import SolveOptions
from logicover.driver.sweep import points_of
from logicover.driver.verifying import answer_on, verify
from logicover.errors import UsageError
from logicover.logic.classify import classify
from logicover.logic.custom import Rewrite, rewritten
from logicover.outcome import Stop, status_of
from logicover.results.files import FilePath
from logicover.runtime.run import Run
from logicover.runtime.warming import compiling_ahead
from logicover.solve.forecast import forecast_for
from logicover.solve.settings import METHODS_WITHOUT_MATRIX
from logicover.syntax import parser
from logicover.syntax.nodes import Node

Params = Mapping[str, Any]

_GRACE = 1.0  # seconds past the limit that grounding may take, since a late answer is worth more than none


def parse(text: str, *, rewrites: Iterable[Rewrite] = ()) -> Spec:
    """A spec from its text, which may be indented as a whole. `rewrites` run on each rule, before the built-in ones."""
    if not isinstance(text, str):
        raise UsageError(f"a spec is a text, not {type(text).__name__}", help="`load` reads one from a file")
    return Spec(textwrap.dedent(text), "<spec>", rewrites)


def load(path: FilePath, *, rewrites: Iterable[Rewrite] = ()) -> Spec:
    """A spec from an `.lc` file."""
    file = file_name(path)
    return Spec(read_text(file), file, rewrites)


def parse_formula(text: str, spec: Spec) -> Node:
    """A formula in the scope at the end of a spec. `str` of it parses back to an equal one."""
    if not isinstance(text, str) or not isinstance(spec, Spec):
        raise UsageError("`parse_formula` takes a text, then the spec that declares its names")
    return parser.parse_formula(text, spec._analysis.module)


class Spec:
    """A parsed and checked spec. Make one with `parse` or `load`."""

    def __init__(self, text: str, name: str, rewrites: Iterable[Rewrite] = ()) -> None:
        with evaluating():
            module = rewritten(parser.parse_module(text, name), functions(rewrites, "`rewrites`"))
            self._analysis = Analysis(module, classify(module))

    def __repr__(self) -> str:
        return f"<Spec {self._analysis.module.source.name}: {self.kind}>"

    @property
    def kind(self) -> str:
        """The class: `cover`, `monotone`, `general` or `mixture`."""
        return self._analysis.form.kind

    def _inputs(
        self, params: Params | None, externs: Externs | None, plugin: FilePath | None
    ) -> tuple[Params, Externs]:
        return mapping(params, "`params`"), gather_externs(self._analysis.module, externs, plugin)

    def check(
        self,
        data: Any = None,
        params: Params | None = None,
        externs: Externs | None = None,
        *,
        format: str | None = None,
        encoding: str | None = None,
        plugin: FilePath | None = None,
        threads: int | None = None,
        memory: float | str | None = None,
        explain: bool = False,
    ) -> dict[str, Any]:
        """The class and the normal form; with data, also each rule's joins and size, and what a solve would take."""
        data = in_format(data, format, encoding)
        with evaluating():
            inputs, run = self._inputs(params, externs, plugin), make_run(threads=threads, memory=memory)
            if data is None:
                self._analysis.params_without_data(inputs[0])
                return checking.describe(self._analysis, explain)
            return checking.describe_with_data(self._analysis, data, *inputs, run, explain)

    def compile(
        self,
        data: Any = None,
        params: Params | None = None,
        externs: Externs | None = None,
        *,
        format: str | None = None,
        encoding: str | None = None,
        plugin: FilePath | None = None,
        threads: int | None = None,
        memory: float | str | None = None,
        cluster: Any = None,
    ) -> Problem:
        """Ground the spec on data."""
        given: dict[str, Any] = {"format": format, "encoding": encoding, "plugin": plugin, "memory": memory}
        again = partial(self.compile, data, dict(mapping(params, "`params`")), externs, threads=threads, **given)
        data, run = in_format(data, format, encoding), make_run(threads=threads, memory=memory)
        with connected(run, cluster) as run, evaluating():
            inputs = self._inputs(params, externs, plugin)
            self._analysis.require_solvable(inputs[0])
            return Problem(solving.compile_problem(self._analysis, data, *inputs, run), again)

    def solve(
        self,
        data: Any = None,
        params: Params | None = None,
        externs: Externs | None = None,
        *,
        format: str | None = None,
        encoding: str | None = None,
        plugin: FilePath | None = None,
        method: str = "auto",
        time_limit: float | None = None,
        seed: int = 0,
        keep: Any = None,
        drop: Any = None,
        start: Any = None,
        prefer: Any = None,
        alternatives: int = 1,
        differ: int = 1,
        backend: str | None = None,
        solver: str | None = None,
        prune: bool = True,
        l0_epsilon: float = 1e-3,
        threads: int | None = None,
        memory: float | str | None = None,
        cluster: Any = None,
        cancel: threading.Event | None = None,
        progress: Watcher = False,
        punctual: bool | Clock = False,
    ) -> Result:
        """`compile` and `Problem.solve` under one time limit.

        If `punctual`, the work is done on another thread, which is left behind if it overruns the limit or `cancel`.
        """
        run = make_run(time_limit, seed, threads, memory, cancel)
        settings = make_settings(method, backend, solver, prune, l0_epsilon)
        options = SolveOptions(keep, drop, start, alternatives, differ, prefer)
        data, given = in_format(data, format, encoding), mapping(params, "`params`")
        self._analysis.require_solvable(given, method)

        def work(run: Run) -> Record:
            inputs, grounding = self._inputs(given, externs, plugin), replace(run, deadline=run.deadline + _GRACE)
            problem = solving.compile_problem(
                self._analysis, data, *inputs, grounding, method not in METHODS_WITHOUT_MATRIX
            )
            return solving.solve(problem, settings, run, options)

        clock = Clock.of(run, punctual)
        ahead = compiling_ahead(forecast_for(self.kind, method), run)
        with connected(run, cluster) as run, evaluating(), watching(run, progress) as watch, ahead:
            record = guarded(work, lambda: self._unknown(given, method, run), watch.run, clock)
            return Result(watch.with_history(record))

    def sweep(
        self,
        data: Any,
        grid: Mapping[str, Any],
        params: Params | None = None,
        externs: Externs | None = None,
        *,
        format: str | None = None,
        encoding: str | None = None,
        plugin: FilePath | None = None,
        time_limit: float | None = None,
        threads: int | None = None,
        memory: float | str | None = None,
        cluster: Any = None,
        cancel: threading.Event | None = None,
        progress: Watcher = False,
        punctual: bool | Clock = False,
        **options: Any,
    ) -> list[Result]:
        """`solve` with its `options` at each point of a grid of params, the first varying slowest.

        The points share the limits. One that is not reached is `unknown`.
        """
        run = make_run(time_limit, 0, threads, memory, cancel)
        points = points_of(self._analysis, mapping(grid, "`grid`"))
        data, fixed, clock = in_format(data, format, encoding), mapping(params, "`params`"), Clock.of(run, punctual)
        with connected(run, cluster) as run, watching(run, progress) as watch:
            records = Sweep(self, points, fixed, options, watch.run, clock).records(data, externs, plugin)
        return [Result(replace(watch.with_lost_time(record), swept=tuple(grid))) for record in records]

    def _unknown(self, params: Params, method: str, run: Run) -> Record:
        stop = Stop.INTERRUPTED if run.cancel.is_set() else Stop.TIME_LIMIT
        known = self._analysis.params_without_data(params)
        return Record(status_of(found=False, proved=False), self.kind, method, known, stopped=stop.value)

    def verify(
        self,
        data: Any,
        result: Any,
        params: Params | None = None,
        externs: Externs | None = None,
        *,
        format: str | None = None,
        encoding: str | None = None,
        plugin: FilePath | None = None,
        threads: int | None = None,
    ) -> Verdict:
        """Evaluate the spec on an answer: a `Result`, its dict or file, or a dict like its `selected`."""
        data, inputs = in_format(data, format, encoding), self._inputs(params, externs, plugin)
        with evaluating():
            fields = verify(self._analysis, data, Saved.of(result), *inputs, make_run(threads=threads))
        return Verdict(**fields)

    def attach(
        self,
        data: Any,
        result: Result,
        externs: Externs | None = None,
        *,
        format: str | None = None,
        encoding: str | None = None,
        plugin: FilePath | None = None,
    ) -> Result:
        """An unpickled result with its data again, for `table` and its like. The answer must hold on that data."""
        if not isinstance(result, Result):
            raise UsageError(f"`attach` takes the data and then a result, not {type(result).__name__}")
        data, (_, given) = in_format(data, format, encoding), self._inputs(None, externs, plugin)
        with evaluating():
            answer = answer_on(self._analysis, data, Saved.of(result), given, make_run())
        return Result(replace(result._record, answer=answer))
