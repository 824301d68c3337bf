"""Sends a spec to the driver of its kind: one program, a smallest radius, free centres or a mixture."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from logicover.driver.analysis import Analysis, Externs
from logicover.driver.compiling import Compiled, compile_spec
from logicover.driver.free.driver import solve_free
from logicover.driver.free.problem import FreeCentres
from logicover.driver.free.verifying import verify_centres
from logicover.driver.mixture.problem import MixtureProblem
from logicover.driver.mixture.verifying import verify_mixture
from logicover.driver.radius.driver import solve_question
from logicover.driver.radius.question import Question
from logicover.driver.record import Record
from logicover.driver.saved import Saved
from logicover.driver.solve_options import SolveOptions
from logicover.driver.subsets import solve_compiled
from logicover.driver.verifying import verify_saved
from logicover.outcome import Stop
from logicover.runtime.run import Run
from logicover.solve.settings import Settings

AnyProblem = Compiled | Question | FreeCentres | MixtureProblem
"""A spec with its data. All but `Compiled` have a `description` and a `refusal_of_a_program`."""


def compile_problem(
    analysis: Analysis, data: Any, params: Mapping[str, Any], externs: Externs, run: Run, needs_matrix: bool = True
) -> AnyProblem:
    if analysis.form.kind == "mixture":
        return MixtureProblem.of(analysis, data, params, externs, run)
    if analysis.form.free_cover:
        return FreeCentres.of(analysis, data, params, externs, run)
    if analysis.form.threshold:
        return Question.of(analysis, data, params, externs, run)
    return compile_spec(analysis, data, params, externs, run, needs_matrix=needs_matrix)


def solve(problem: AnyProblem, settings: Settings, run: Run, options: SolveOptions) -> Record:
    return _with_failures(
        _solve(problem, settings, run.keeping(lambda record: _with_failures(record, run)), options), run
    )


def _with_failures(record: Record, run: Run) -> Record:
    """A search may go on without its solver, and end as if nothing had happened."""
    if not run.failures:
        return record
    untold = [note for note in dict.fromkeys(run.failures) if not any(note in told for told in record.warnings)]
    stopped = record.stopped or (Stop.SOLVER_FAILED.value if record.status in ("feasible", "unknown") else None)
    return replace(record, warnings=[*record.warnings, *untold], stopped=stopped)


def _solve(problem: AnyProblem, settings: Settings, run: Run, options: SolveOptions) -> Record:
    if isinstance(problem, MixtureProblem):
        from logicover.driver.mixture.driver import solve_problem  # SciPy's optimisers are slow to load

        return solve_problem(problem, settings, run, options)
    if isinstance(problem, FreeCentres):
        return solve_free(problem, settings, run, options)
    if isinstance(problem, Question):
        return solve_question(problem, settings, run, options)
    return solve_compiled(problem, settings, run, options)


def verify(
    analysis: Analysis, data: Any, saved: Saved, params: Mapping[str, Any], externs: Externs, run: Run
) -> dict[str, Any]:
    """The fields of a `Verdict`."""
    if analysis.form.kind == "mixture":
        return verify_mixture(analysis, data, saved, params, externs, run)
    if analysis.form.free_cover:
        return verify_centres(analysis, data, saved, params, externs, run)
    return verify_saved(analysis, data, saved, params, externs, run)
