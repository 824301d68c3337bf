"""The one solve loop, for every kind of spec: one program, a smallest radius, free centres or a mixture."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from logicover.driver.analysis import Analysis, Externs
from logicover.driver.base import Driver
from logicover.driver.compiling import Compiled, compile_layout
from logicover.driver.free.driver import FreeDriver
from logicover.driver.free.problem import FreeCentres
from logicover.driver.mixture.problem import MixtureProblem
from logicover.driver.priced.driver import PricedDriver
from logicover.driver.priced.family import PricedFamily
from logicover.driver.radius.driver import RadiusDriver
from logicover.driver.radius.question import Question
from logicover.driver.record import Record
from logicover.driver.solve_options import SolveOptions
from logicover.driver.subsets import ProgramDriver
from logicover.driver.timing import Stopwatch, timed_load
from logicover.ground.budget import TooLarge
from logicover.ground.columns import Layout
from logicover.logic.bottleneck import with_threshold
from logicover.logic.classify import classify
from logicover.outcome import Stop
from logicover.runtime.budget import reserve
from logicover.runtime.run import Run
from logicover.solve.settings import Settings

AnyProblem = Compiled | PricedFamily | Question | FreeCentres | MixtureProblem
"""A spec with its data. All but `Compiled` have a `description` and a `refusal_of_a_program`."""
_FEW_CANDIDATES = 200  # for which one program of a bottleneck costs less than one for each limit


def compile_problem(
    analysis: Analysis, data: Any, params: Mapping[str, Any], externs: Externs, run: Run, needs_matrix: bool = True
) -> AnyProblem:
    if analysis.form.kind == "mixture":
        return MixtureProblem.of(analysis, data, params, externs, run)
    if analysis.form.free_cover:
        return FreeCentres.of(analysis, data, params, externs, run)
    if analysis.form.threshold:
        return Question.of(analysis, data, params, externs, run)
    loaded, watch = timed_load(analysis.module, data, run)
    layout = analysis.layout(loaded, params, externs, run)
    if not needs_matrix and layout.size > _FEW_CANDIDATES and (module := with_threshold(analysis.module)):
        question = Question.of_loaded(Analysis(module, classify(module)), loaded, params, externs, run)
        return replace(question, seconds=watch.lap("compile"), written=analysis)
    problem = compile_listed(analysis, layout, run, needs_matrix)
    return replace(problem, seconds=watch.lap("compile"))


def compile_listed(analysis: Analysis, layout: Layout, run: Run, needs_matrix: bool) -> Compiled | PricedFamily:
    """A large family is priced, unless the whole program is needed and fits."""
    if not needs_matrix:
        return PricedFamily.of(analysis, layout, run) or compile_layout(analysis, layout, run, needs_matrix)
    try:
        return compile_layout(analysis, layout, run, needs_matrix)
    except TooLarge as error:
        if not (family := PricedFamily.of(analysis, layout, run)):
            raise
        return replace(family, refusal=error.with_traceback(None))


def solve(problem: AnyProblem, settings: Settings, run: Run, options: SolveOptions) -> Record:
    kind = _driver_of(problem)
    watch, driver = Stopwatch(problem.seconds), kind(problem, settings, options)

    def checkpoint(found: Any) -> Record:
        record = driver.apart().result(found, run.unstoppable())
        return replace(_with_failures(record, run), seconds=problem.seconds)

    run.report("solve")
    found = driver.search(reserve(run, driver.seconds_to_verify(), driver.most_reserved).keeping(checkpoint))
    watch.lap("solve")
    run.report("verify")
    record = driver.result(found, run.unstoppable())
    if record.status == "infeasible":
        record = driver.explained(record, run.keeping(None))
    return replace(_with_failures(record, run), seconds=watch.lap("verify"))


def _driver_of(problem: AnyProblem) -> type[Driver[Any, Any]]:
    if isinstance(problem, MixtureProblem):
        from logicover.driver.mixture.driver import MixtureDriver  # SciPy's optimisers are slow to load

        return MixtureDriver
    if isinstance(problem, FreeCentres):
        return FreeDriver
    if isinstance(problem, PricedFamily):
        return PricedDriver
    return RadiusDriver if isinstance(problem, Question) else ProgramDriver


def _with_failures(record: Record, run: Run) -> Record:
    """A search may go on without its solver, and end as if nothing had happened."""
    if not run.failures:
        return record
    untold = [note for note in dict.fromkeys(run.failures) if not any(note in told for told in record.warnings)]
    stopped = record.stopped or (Stop.SOLVER_FAILED.value if record.status in ("feasible", "unknown") else None)
    return replace(record, warnings=[*record.warnings, *untold], stopped=stopped)
