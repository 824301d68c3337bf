"""`Spec`, `Problem` and `Result`: facades over the plain values that the stages pass along."""

from __future__ import annotations

import textwrap
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from logicover.backends.backend import Backend
from logicover.data import sources
from logicover.data.bind import bind
from logicover.data.sources import in_format
from logicover.data.text import read_text
from logicover.driver import checking
from logicover.driver.analysis import Analysis, Externs, evaluating
from logicover.driver.compiling import Compiled, compile_spec
from logicover.driver.options import file_name, gather_externs, make_run, mapping
from logicover.driver.radius.question import Question
from logicover.driver.radius.solving import solve_question
from logicover.driver.record import Record, jsonable
from logicover.driver.saved import Saved, Wishes
from logicover.driver.solving import solve_compiled
from logicover.driver.sweep import Point, points_of, sweep
from logicover.errors import UsageError
from logicover.ground.columns import ColumnLabels
from logicover.logic.classify import classify
from logicover.outcome import Stop
from logicover.query.store import tidy
from logicover.report import files, text
from logicover.report.files import FilePath
from logicover.report.words import printable
from logicover.run import OutOfTime, Run
from logicover.solve.settings import METHODS_WITHOUT_MATRIX, Settings
from logicover.syntax import parser
from logicover.syntax.nodes import Node

Params = Mapping[str, Any]

_GRACE = 1.0  # seconds past the limit that grounding may take, since a late answer is worth more than none


def parse(text: str) -> Spec:
    """A spec from its text, which may be indented as a whole."""
    if not isinstance(text, str):
        raise UsageError(f"a spec is a text, not {type(text).__name__}", help="`load` reads one from a file")
    return Spec(textwrap.dedent(text), "<spec>")


def load(path: FilePath) -> Spec:
    """A spec from an `.lc` file."""
    file = file_name(path)
    return Spec(read_text(file), file)


def parse_formula(text: str, spec: Spec) -> Node:
    """A formula in the scope at the end of a spec. `str` of it parses back to an equal one."""
    if not isinstance(text, str) or not isinstance(spec, Spec):
        raise UsageError("`parse_formula` takes a text, then the spec that declares its names")
    return parser.parse_formula(text, spec._analysis.module)


def _settings(method: str, backend: str | None, solver: str | None, prune: bool, l0_epsilon: float) -> Settings:
    if backend == "highs" and solver is not None:
        raise UsageError("a solver is reached through Pyomo, so the backend cannot be `highs`")
    return Settings(method, Backend("highs" if backend is None else backend, solver), prune, l0_epsilon)


class Spec:
    """A parsed and checked spec. Make one with `parse` or `load`."""

    def __init__(self, text: str, name: str) -> None:
        with evaluating():
            module = parser.parse_module(text, name)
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
        plugin: FilePath | None = None,
        threads: int | None = None,
    ) -> dict[str, Any]:
        """The class and the normal form; with data, also each rule's joins and estimated size."""
        data = in_format(data, format)
        with evaluating():
            inputs, run = self._inputs(params, externs, plugin), make_run(threads=threads)
            if data is None:
                self._analysis.params_without_data(inputs[0])
                return checking.describe(self._analysis)
            return checking.describe_with_data(self._analysis, data, *inputs, run)

    def compile(
        self,
        data: Any = None,
        params: Params | None = None,
        externs: Externs | None = None,
        *,
        format: str | None = None,
        plugin: FilePath | None = None,
        threads: int | None = None,
        memory: float | str | None = None,
    ) -> Problem:
        """Ground the spec on data."""
        data, run = in_format(data, format), make_run(threads=threads, memory=memory)
        with evaluating():
            inputs = self._inputs(params, externs, plugin)
            self._analysis.require_solvable(inputs[0])
            if self._analysis.form.threshold:
                return Problem(Question.of(self._analysis, data, *inputs, run))
            return Problem(compile_spec(self._analysis, data, *inputs, run))

    def solve(
        self,
        data: Any = None,
        params: Params | None = None,
        externs: Externs | None = None,
        *,
        format: str | None = None,
        plugin: FilePath | None = None,
        method: str = "auto",
        time_limit: float | None = None,
        seed: int = 0,
        keep: Any = None,
        drop: Any = None,
        start: Any = None,
        alternatives: int = 1,
        differ: int = 1,
        backend: str | None = None,
        solver: str | None = None,
        prune: bool = True,
        l0_epsilon: float = 1e-3,
        threads: int | None = None,
        memory: float | str | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """`compile` and `Problem.solve` under one time limit."""
        run = make_run(time_limit, seed, threads, memory, cancel)
        settings = _settings(method, backend, solver, prune, l0_epsilon)
        wishes = Wishes(keep, drop, start, alternatives, differ)
        data, inputs = in_format(data, format), self._inputs(params, externs, plugin)
        self._analysis.require_solvable(inputs[0], method)
        with evaluating():
            try:
                grounding = replace(run, deadline=run.deadline + _GRACE)
                if self._analysis.form.threshold:
                    question = Question.of(self._analysis, data, *inputs, grounding)
                    return Result(solve_question(question, settings, run, wishes))
                needs_matrix = method not in METHODS_WITHOUT_MATRIX
                compiled = compile_spec(self._analysis, data, *inputs, grounding, needs_matrix=needs_matrix)
            except OutOfTime:
                return self._unknown(inputs[0], method, run)
            return Result(solve_compiled(compiled, settings, run, wishes))

    def sweep(
        self,
        data: Any,
        grid: Mapping[str, Any],
        params: Params | None = None,
        externs: Externs | None = None,
        *,
        format: str | None = None,
        plugin: FilePath | None = None,
        time_limit: float | None = None,
        threads: int | None = None,
        memory: float | str | None = None,
        cancel: threading.Event | None = None,
        **options: Any,
    ) -> list[Result]:
        """`solve` with its `options` at each point of a grid of params, the first varying slowest.

        The points share the limits. One that is not reached is `unknown`.
        """
        run, analysis = make_run(time_limit, 0, threads, memory, cancel), self._analysis
        points = points_of(analysis, mapping(grid, "`grid`"))
        fixed, functions = self._inputs(params, externs, plugin)
        with evaluating():
            loaded = sources.load(analysis.module, in_format(data, format))
            # Binding is remembered, so doing it now spares the first points from all doing it at once.
            bind(analysis.module, loaded, {**fixed, **points[0]}, functions, unset=analysis.form.searched_params)

        def solve(point: Point, own: Run) -> Result:
            limits: dict[str, Any] = {"time_limit": own.remaining, "threads": own.threads, "memory": own.memory}
            return self.solve(loaded, {**fixed, **point}, functions, cancel=own.cancel, **limits, **options)

        def skip(point: Point) -> Result:
            return self._unknown({**fixed, **point}, options.get("method", "auto"), run)

        # Pyomo redirects the whole process's output while it solves, which two threads cannot do at once.
        through_pyomo = options.get("backend") == "pyomo" or options.get("solver") is not None
        return sweep(points, solve, skip, run, in_parallel=not through_pyomo)

    def _unknown(self, params: Params, method: str, run: Run) -> Result:
        stop = Stop.INTERRUPTED if run.cancel.is_set() else Stop.TIME_LIMIT
        known = self._analysis.params_without_data(params)
        return Result(Record("unknown", self.kind, method, known, stopped=stop.value))

    def verify(
        self,
        data: Any,
        result: Any,
        params: Params | None = None,
        externs: Externs | None = None,
        *,
        format: str | None = None,
        plugin: FilePath | None = None,
        threads: int | None = None,
    ) -> Verdict:
        """Evaluate the spec on an answer: a `Result`, its dict or file, or a dict like its `selected`."""
        data, inputs = in_format(data, format), self._inputs(params, externs, plugin)
        with evaluating():
            fields = checking.verify_saved(self._analysis, data, Saved.of(result), *inputs, make_run(threads=threads))
        return Verdict(**fields)


class Problem:
    """A spec grounded on data: minimise `cost @ w + offset` subject to `A @ w ≥ nu` and `lower ≤ w ≤ upper`."""

    def __init__(self, grounded: Compiled | Question) -> None:
        self._grounded = grounded

    @property
    def _compiled(self) -> Compiled:
        if isinstance(self._grounded, Question):
            raise self._grounded.refusal_of_a_program()
        return self._grounded

    def __repr__(self) -> str:
        if isinstance(self._grounded, Question):
            return f"<Problem: one program for each value of `{self._grounded.threshold.name}`>"
        return f"<Problem {text.program_summary({**self.to_dict(), 'files': []})}>"

    @property
    def A(self) -> csr_array:
        return self._compiled.stored.A

    @property
    def nu(self) -> np.ndarray:
        return self._compiled.program.nu

    @property
    def cost(self) -> np.ndarray:
        return self._compiled.program.cost

    @property
    def offset(self) -> float:
        return self._compiled.program.offset

    @property
    def lower(self) -> np.ndarray:
        return self._compiled.program.lower

    @property
    def upper(self) -> np.ndarray:
        return self._compiled.program.upper

    @property
    def integer(self) -> np.ndarray:
        """Whether each column must be whole. Only the helpers of a general spec need not be."""
        return self._compiled.stored.integer

    @property
    def columns(self) -> Sequence[tuple[str, Any] | None]:
        """Each column's chosen set and id, or None for a helper."""
        return ColumnLabels(self._compiled.layout, self._compiled.program.helpers)

    @cached_property
    def rows(self) -> Sequence[tuple[str, dict[str, Any]]]:
        """Each row's rule, and the ids that its variables have."""
        return list(files.row_labels(self._compiled.stored))

    def to_dict(self) -> dict[str, Any]:
        compiled = self._compiled
        seconds = {stage: round(spent, 4) for stage, spent in compiled.seconds.items()}
        kind = compiled.analysis.form.kind
        return {"class": kind, "model": compiled.model, "warnings": compiled.warnings, "seconds": seconds}

    def to_pyomo(self, relax: bool = False) -> Any:
        """A `ConcreteModel` with `w[j]`, `rows[i]` and `objective`."""
        from logicover.backends.model import to_pyomo

        return to_pyomo(self._compiled.stored, relax)

    def save(self, path: FilePath) -> list[str]:
        """Write `.lp`, `.mps` or `.npz`, with the map to rules and ids. Returns the files written."""
        return [str(file) for file in files.write_program(self._compiled, path)]

    def solve(
        self,
        method: str = "auto",
        *,
        time_limit: float | None = None,
        seed: int = 0,
        keep: Any = None,
        drop: Any = None,
        start: Any = None,
        alternatives: int = 1,
        differ: int = 1,
        backend: str | None = None,
        solver: str | None = None,
        prune: bool = True,
        l0_epsilon: float = 1e-3,
        threads: int | None = None,
        memory: float | str | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Find a verified answer. Setting `cancel` from another thread ends the search with its best so far."""
        run = make_run(time_limit, seed, threads, memory, cancel)
        settings = _settings(method, backend, solver, prune, l0_epsilon)
        wishes = Wishes(keep, drop, start, alternatives, differ)
        with evaluating():
            if isinstance(self._grounded, Question):
                return Result(solve_question(self._grounded, settings, run, wishes))
            return Result(solve_compiled(self._compiled, settings, run, wishes))


class Result:
    """An answer with its proof, or the reason that there is none. The attributes are the keys of `to_dict`."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self.status, self.kind, self.method = record.status, record.kind, record.method
        self.objective, self.bound, self.gap = tidy(record.objective), tidy(record.bound), record.gap
        self.objectives, self.bounds = list(map(tidy, record.objectives)), list(map(tidy, record.bounds))
        self.alternatives, self.frequency = record.alternatives or [], record.frequency or {}
        self.selected, self.verified = record.selected, record.selected is not None
        self.lp, self.weights = record.lp, record.weights
        self.values, self.params, self.violations = record.values, record.params, record.violations
        self.model, self.seconds = record.model, record.seconds
        self.stopped, self.warnings = record.stopped, record.warnings

    def __repr__(self) -> str:
        return printable(text.result_summary(self.to_dict()))

    def to_dict(self) -> dict[str, Any]:
        """The result in format 1, ready for JSON."""
        return self._record.to_dict()

    def save(self, path: FilePath) -> None:
        """Write the result as `.json`."""
        files.write_result(self.to_dict(), path)


@dataclass(frozen=True, repr=False)
class Verdict:
    """What `Spec.verify` found. It is true if every rule holds."""

    verified: bool
    objective: float
    objectives: list[float]
    violations: list[dict[str, Any]]
    values: dict[str, Any]
    params: dict[str, Any]

    def __bool__(self) -> bool:
        return self.verified

    def __repr__(self) -> str:
        return printable(text.verdict_summary(self.to_dict()))

    def to_dict(self) -> dict[str, Any]:
        return dict(jsonable(vars(self)))
