"""A session that solves through any of Pyomo's solvers. The model is built afresh for each solve."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyomo.environ as pyo

from logicover.backends.families import family_of
from logicover.backends.highs import options_for, status_of, watched
from logicover.backends.linear import LinearModel, Request, Solution, Status
from logicover.backends.model import build
from logicover.backends.scaling import Scaling
from logicover.backends.session import Listener, Session
from logicover.errors import UsageError, suggest
from logicover.runtime.run import Run

_STATUSES = {
    "optimal": Status.OPTIMAL,
    "globallyOptimal": Status.OPTIMAL,
    "infeasible": Status.INFEASIBLE,
    "unbounded": Status.UNBOUNDED,
    "infeasibleOrUnbounded": Status.INFEASIBLE_OR_UNBOUNDED,
    "maxIterations": Status.WORK_LIMIT,
    "maxEvaluations": Status.WORK_LIMIT,
    "feasible": Status.WORK_LIMIT,
    "maxTimeLimit": Status.TIME_LIMIT,
    "userInterrupt": Status.INTERRUPTED,
}
_HANDING_BACK = 0.3  # seconds

_pyomo_lock = threading.RLock()  # Pyomo swaps the process's standard streams while it solves


class PyomoSession(Session):
    def __init__(self, model: LinearModel, solver: str) -> None:
        super().__init__(model)
        self._name = solver

    def close(self) -> None:
        """Nothing outlives a solve."""

    def _solve(self, request: Request, run: Run, listener: Listener) -> Solution:
        scaling = Scaling(self.model)
        linear = replace(self.model, cost=scaling.cost, integer=self.model.integer & request.mip)
        model = build(linear)
        with _quietly():
            solver = pyo.SolverFactory(self._name)
            try:
                if self._name == "highs":
                    solution = _solve_with_highs(solver, model, linear, request, run, scaling, listener)
                else:
                    solution = _solve_with_other(solver, self._name, model, linear, request, run)
            except Exception as error:  # each interface has exceptions of its own
                return Solution(Status.FAILED, note=f"the solver `{self._name}` failed: {error}")
        return scaling.restore(solution)


def require_solver(name: str) -> None:
    """Refuse a solver that Pyomo does not know or cannot find."""
    known = [solver for solver in pyo.SolverFactory if not solver.startswith("_")]
    if name not in known:
        raise UsageError(f"Pyomo knows no solver `{name}`", help=suggest(name, known) or "`highs` is always there")
    with _quietly():
        try:
            available = pyo.SolverFactory(name).available(exception_flag=False)
        except Exception:  # some interfaces raise all the same
            available = False
    if not available:
        raise UsageError(f"the solver `{name}` is not installed", help="install it, or use `highs`")


@contextmanager
def _quietly() -> Iterator[None]:
    logger = logging.getLogger("pyomo")
    with _pyomo_lock:
        level = logger.level
        logger.setLevel(logging.CRITICAL)
        try:
            yield
        finally:
            logger.setLevel(level)


def _solve_with_highs(
    solver: Any, model: Any, linear: LinearModel, request: Request, run: Run, scaling: Scaling, listener: Listener
) -> Solution:
    """Pyomo has no way to interrupt or follow a solve, so this reaches for the HiGHS object behind its interface."""
    solver.set_instance(model)
    highs, positions = solver._solver_model, solver._pyomo_var_to_solver_var_map
    position = np.array([positions.get(id(column), -1) for column in model.w.values()])
    used, unused_values = position >= 0, linear.cheapest_in_bounds()

    def relay(values: np.ndarray | None, bound: float) -> None:
        listener(None if values is None else np.where(used, values[position], unused_values), bound)

    if request.start is not None:
        highs.setSolution(int(used.sum()), position[used].astype(np.int32), request.start[used])
    options = options_for(linear, request, run) | {"time_limit": run.remaining}
    with watched(highs, request, run, scaling, relay):
        results = solver.solve(model, load_solutions=False, options=options)
    status, note = status_of(highs, run)
    solution = _read_solution(status, results, model, linear, request.mip)
    if request.mip or status is not Status.OPTIMAL:
        return replace(solution, note=note)
    duals = solver._get_duals()  # a suffix would raise whenever an LP stops short of having duals
    return replace(solution, duals=np.array([duals.get(row, 0.0) for row in model.rows.values()]))


def _solve_with_other(solver: Any, name: str, model: Any, linear: LinearModel, request: Request, run: Run) -> Solution:
    family, arguments = family_of(name), dict[str, Any](load_solutions=False)
    limit = {family.nodes: family.node * request.nodes} if family and family.nodes and request.nodes is not None else {}
    arguments["options"] = (family.options if family else {}) | limit
    if run.timed:
        # Some solvers take whole seconds only, and all need a moment to hand their answer back.
        seconds = max(1, math.floor(run.remaining - _HANDING_BACK))
        arguments["options"] |= {family.seconds: seconds} if family and family.seconds else {}
        arguments["timelimit"] = seconds
    if not request.mip and (not family or family.duals):
        model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    if request.start is not None and getattr(solver, "warm_start_capable", lambda: False)():
        for column, value in zip(model.w.values(), request.start.tolist(), strict=True):
            column.set_value(value, skip_validation=True)
        arguments["warmstart"] = True
    if name.endswith("_persistent"):
        solver.set_instance(model)
    results = solver.solve(model, **arguments)
    ended = results.solver.termination_condition.name
    status = _STATUSES.get(ended, Status.FAILED)
    if status is Status.WORK_LIMIT and run.timed and not limit:  # some do not say which limit they met
        status = Status.TIME_LIMIT
    elif status is Status.TIME_LIMIT and limit and run.remaining > 2 * _HANDING_BACK + 1:
        status = Status.WORK_LIMIT
    solution = _read_solution(status, results, model, linear, request.mip)
    note = f"the solver `{name}` ended with: {ended}" if status is Status.FAILED else ""
    if not request.mip:
        return replace(solution, note=note)
    if family and family.can_prove(linear):
        return replace(solution, bound=family.lowered(solution.bound, linear), note=note)
    # An unknown solver may call an answer within its own gap optimal, and report that as the bound.
    why = (
        f"the tolerances of `{name}` are too coarse for these numbers" if family else f"the gap of `{name}` is unknown"
    )
    status = Status.WORK_LIMIT if status in (Status.INFEASIBLE, Status.INFEASIBLE_OR_UNBOUNDED) else status
    return replace(solution, status=status, bound=-math.inf, note=note or f"{why}, so it proves no bound")


def _read_solution(status: Status, results: Any, model: Any, linear: LinearModel, mip: bool) -> Solution:
    if status in (Status.INFEASIBLE, Status.UNBOUNDED, Status.INFEASIBLE_OR_UNBOUNDED, Status.FAILED):
        return Solution(status)
    reported = getattr(results.solver, "dual_bound", results.problem.lower_bound)  # at a limit, SCIP has no other
    bound = float(reported) if mip and isinstance(reported, int | float) and math.isfinite(reported) else -math.inf
    if not len(results.solution):
        return Solution(status, bound=bound)
    results.solver.status = pyo.SolverStatus.ok  # or an answer found before a limit would not load
    model.solutions.load_from(results)
    loaded = np.array([column.value for column in model.w.values()], np.float64)  # None, as NaN, if it is unused
    values = np.where(np.isnan(loaded), linear.cheapest_in_bounds(), loaded)
    duals = None
    if len(getattr(model, "dual", ())):
        duals = np.array([model.dual.get(row, 0.0) for row in model.rows.values()])
    return Solution(status, values, duals, bound)
