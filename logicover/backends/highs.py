"""A session that hands its arrays straight to HiGHS, and keeps the basis between solves."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import highspy
import numpy as np
from scipy.sparse import csc_array, csr_array

from logicover.backends.linear import LinearModel, Request, Solution, Status
from logicover.backends.scaling import Scaling
from logicover.backends.session import Listener, Session
from logicover.errors import InternalError, LimitError
from logicover.runtime.run import Run
from logicover.tolerance import is_whole

_LARGEST_INDEX = 2**31 - 1
_INTERIOR_POINT_ROWS = 1000  # from a cold start, the simplex is the slower on more rows than this
_FEASIBLE = 2
_PARALLEL_COLUMNS = 1 << 13

_STATUSES = {
    "kOptimal": Status.OPTIMAL,
    "kInfeasible": Status.INFEASIBLE,
    "kUnbounded": Status.UNBOUNDED,
    "kUnboundedOrInfeasible": Status.INFEASIBLE_OR_UNBOUNDED,
    "kIterationLimit": Status.WORK_LIMIT,
    "kSolutionLimit": Status.WORK_LIMIT,
    "kTimeLimit": Status.TIME_LIMIT,
    "kInterrupt": Status.INTERRUPTED,
}


class HighsSession(Session):
    def __init__(self, model: LinearModel) -> None:
        super().__init__(model)
        self._highs: Any = highspy.Highs()
        self._set_options({"output_flag": False})
        self._rows = self._columns = 0  # how many of the model's HiGHS has
        self._warm = False

    def load(self, model: LinearModel) -> None:
        self.close()
        super().load(model)

    def close(self) -> None:
        self._highs.clearModel()
        self._rows = self._columns = 0
        self._warm = False

    def _solve(self, request: Request, run: Run, listener: Listener) -> Solution:
        highs, scaling = self._highs, Scaling(self.model)
        mip = request.mip and bool(self.model.integer.any())
        self._append_new_entries()
        self._set_columns(scaling.cost, self.model.integer & mip)
        cold = not (mip or self._warm) and request.iterations is None
        self._set_options(
            options_for(self.model, request, run)
            # The limit of an LP counts all the runs of one object.
            | {"time_limit": run.remaining + (0.0 if mip else highs.getRunTime())}
            | {"solver": "ipm" if cold and self._rows > _INTERIOR_POINT_ROWS else "choose"}
        )
        if mip:
            highs.clearSolver()  # or the last solution would be taken for a start
            if request.start is not None:
                _check(highs.setSolution(self._columns, self._indices(), request.start))
        with watched(highs, request, run, scaling, listener):
            highs.run()
        self._warm = not mip
        return scaling.restore(self._read_solution(request.mip, run))

    def _append_new_entries(self) -> None:
        model = self.model
        rows, columns = model.A.shape
        if max(rows, columns, model.A.nnz) > _LARGEST_INDEX:
            raise LimitError(f"HiGHS takes at most {_LARGEST_INDEX:,} nonzeros", help="use the method `greedy`")
        if columns > self._columns:
            new = slice(self._columns, None)
            entries = _packed(csc_array(model.A[: self._rows, new]))
            count = columns - self._columns
            _check(self._highs.addCols(count, np.zeros(count), model.lower[new], model.upper[new], *entries))
        if rows > self._rows:
            new = slice(self._rows, None)
            entries = _packed(model.A[new] if self._rows else model.A)
            _check(self._highs.addRows(rows - self._rows, model.row_lower[new], model.row_upper[new], *entries))
        self._rows, self._columns = rows, columns

    def _set_columns(self, cost: np.ndarray, integer: np.ndarray) -> None:
        count, indices = self._columns, self._indices()
        _check(self._highs.changeColsCost(count, indices, cost))
        _check(self._highs.changeColsBounds(count, indices, self.model.lower, self.model.upper))
        _check(self._highs.changeColsIntegrality(count, indices, integer.astype(np.uint8)))

    def _indices(self) -> np.ndarray:
        return np.arange(self._columns, dtype=np.int32)

    def _set_options(self, options: dict[str, Any]) -> None:
        for name, value in options.items():
            _check(self._highs.setOptionValue(name, value))

    def _read_solution(self, mip: bool, run: Run) -> Solution:
        info, found = self._highs.getInfo(), self._highs.getSolution()
        status, note = status_of(self._highs, run)
        values = np.array(found.col_value) if info.primal_solution_status == _FEASIBLE else None
        if not mip:
            return Solution(status, values, np.array(found.row_dual) if found.dual_valid else None, note=note)
        if self.model.integer.any():
            bound = -math.inf if status is Status.FAILED else info.mip_dual_bound
        else:
            bound = info.objective_function_value if status is Status.OPTIMAL else -math.inf
        return Solution(status, values, bound=bound, note=note)


def options_for(model: LinearModel, request: Request, run: Run) -> dict[str, Any]:
    """HiGHS's options, as the plain Python numbers that it insists on."""
    iterations = None if request.mip else request.iterations
    searches = ("feasibility_jump", "rins", "rens", "root_reduced_cost")
    return {
        **{f"mip_heuristic_run_{name}": request.heuristics for name in searches},
        "mip_heuristic_effort": 0.05 if request.heuristics else 0.0,
        "mip_pscost_minreliable": 8
        if request.heuristics
        else 1,  # on covers, strong branching costs more than it saves
        # Columns whose weights differ in the tenth digit would be merged, and the dearer one perhaps kept.
        "presolve_rule_off": _PARALLEL_COLUMNS * bool(request.mip and not is_whole(model.A.data).all()),
        "presolve": "choose" if request.presolve else "off",
        "threads": 1,
        "random_seed": int(run.seed) % _LARGEST_INDEX,
        "mip_rel_gap": 0.0,
        "mip_abs_gap": 0.0,
        "mip_max_nodes": _LARGEST_INDEX if request.nodes is None else int(request.nodes),
        "simplex_iteration_limit": _LARGEST_INDEX if iterations is None else int(iterations),
    }


def status_of(highs: Any, run: Run) -> tuple[Status, str]:
    """How the last run ended, with a note if it failed."""
    ended = highs.getModelStatus()
    status = _STATUSES.get(ended.name, Status.FAILED)
    if status is Status.INTERRUPTED:
        return Status.of_stopped(run) if run.stopped else Status.WORK_LIMIT, ""
    return status, f"HiGHS ended with: {highs.modelStatusToString(ended)}" if status is Status.FAILED else ""


@contextmanager
def watched(highs: Any, request: Request, run: Run, scaling: Scaling, listener: Listener) -> Iterator[None]:
    """While open, HiGHS stops when the run does, and tells the listener of a MIP's progress."""
    best_bound, steps = -math.inf, itertools.count()

    def tell(values: np.ndarray | None, bound: float) -> None:
        nonlocal best_bound
        rose = best_bound < bound < math.inf
        if rose:
            best_bound = bound
        if rose or values is not None:
            listener(values, scaling.restore(Solution(Status.INTERRUPTED, bound=best_bound)).bound)

    def poll(event: Any) -> None:
        event.interrupt(run.stopped)  # False too, since an interrupt outlives its run

    def poll_mip(event: Any) -> None:
        event.interrupt(run.stopped or (request.steps is not None and next(steps) > request.steps))
        tell(None, event.data_out.mip_dual_bound)

    def improve(event: Any) -> None:
        tell(np.array(event.data_out.mip_solution), -math.inf)

    hooks = [
        (highs.cbSimplexInterrupt, poll),
        (highs.cbIpmInterrupt, poll),
        (highs.cbMipInterrupt, poll_mip),
        (highs.cbMipImprovingSolution, improve),
    ]
    # The first run on a thread fixes that thread's number of workers, and someone else may have made it.
    highspy.Highs.resetGlobalScheduler(True)
    for event, hook in hooks:
        event.subscribe(hook)
    try:
        yield
    finally:
        for event, hook in hooks:
            event.unsubscribe(hook)
        highspy.Highs.resetGlobalScheduler(True)


def _packed(matrix: csr_array | csc_array) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    starts, indices = matrix.indptr[:-1].astype(np.int32), matrix.indices.astype(np.int32, copy=False)
    return matrix.nnz, starts, indices, matrix.data.astype(np.float64, copy=False)


def _check(status: Any) -> None:
    if status == highspy.HighsStatus.kError:
        raise InternalError("HiGHS refused the model or an option")
