"""`exact`: the integer program, solved to a zero gap from a known answer."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.backends.backend import Backend
from logicover.backends.linear import LinearModel, Status
from logicover.outcome import Stop
from logicover.runtime.run import Run
from logicover.solve.cover.covering import Answer, Covering
from logicover.solve.cover.greedy import extend
from logicover.solve.cover.prune import prune
from logicover.solve.settings import Settings
from logicover.solve.stopping import stop_of


def exact(covering: Covering, start: Answer, settings: Settings, run: Run, steps: int | None = None) -> Answer:
    """Never worse than the start. `steps` limits the solver's nodes, and for HiGHS its rounds of cuts too."""
    best = start
    while not covering.proves(best):
        dearest = _dearest_useful(covering, best)
        best, status = _search(covering, best, settings.backend, run, steps)
        if status is not Status.OPTIMAL or best.notes:
            return best
        # The solver's precision is a share of the dearest column, so another search helps only without that one.
        if not covering.proves(best) and _dearest_useful(covering, best) > dearest / 2:
            return replace(best, notes=("the solver's precision is too low to prove this answer with these costs",))
    return best


def _useful(covering: Covering, best: Answer) -> np.ndarray:
    """No better answer has a column that costs more than the whole of this one."""
    return covering.allowed & (covering.price <= covering.price_of(best.chosen))


def _dearest_useful(covering: Covering, best: Answer) -> float:
    return float(covering.price[_useful(covering, best)].max(initial=0.0))


def _search(covering: Covering, best: Answer, backend: Backend, run: Run, steps: int | None) -> tuple[Answer, Status]:
    if run.stopped:
        return replace(best, stop=stop_of(run)), Status.of_stopped(run)
    model, columns = _open_part(covering, best)

    def widen(values: np.ndarray) -> np.ndarray:
        chosen = covering.taken.copy()
        chosen[columns[values > 0.5]] = True
        return chosen

    shown = best

    def show(values: np.ndarray | None, bound: float) -> None:
        nonlocal shown
        chosen = shown.chosen if values is None else min(widen(values), shown.chosen, key=covering.price_of)
        shown = Answer(chosen, max(shown.bound, bound))
        covering.report(run, "exact", shown)

    with backend.open(model, run, endless=steps is None) as session:
        listener = show if run.listener or run.watcher else None
        solution = session.solve_mip(run, start=best.chosen[columns], nodes=steps, steps=steps, listener=listener)
    chosen = best.chosen
    if solution.values is not None:
        chosen = min(chosen, prune(covering, extend(covering, widen(solution.values))), key=covering.price_of)
    impossible = solution.status in (Status.INFEASIBLE, Status.UNBOUNDED, Status.INFEASIBLE_OR_UNBOUNDED)
    if impossible or solution.bound > covering.price_of(chosen):
        note = "the solver contradicted a known answer, so its bound is not used"
        return Answer(chosen, best.bound, Stop.SOLVER_FAILED, notes=(note,)), Status.FAILED
    notes = (solution.note,) if solution.note else ()
    whole = np.array_equal(model.cost, np.rint(model.cost))  # the columns left may be, even if the others are not
    bound = float(np.ceil(solution.bound)) if whole else solution.bound
    return Answer(chosen, max(best.bound, bound), solution.status.stop, notes=notes), solution.status


def _open_part(covering: Covering, best: Answer) -> tuple[LinearModel, np.ndarray]:
    """The model of what is still to be decided, and the columns that it has."""
    program, rows = covering.program, covering.open_rows
    A = program.A if len(rows) == program.A.shape[0] else program.A[rows]
    nu = program.nu[rows] - A @ covering.taken.astype(np.float64)
    used = np.zeros(A.shape[1], bool)
    used[A.indices] = True
    columns = np.flatnonzero(used & _useful(covering, best) & ~covering.taken)
    count = len(columns)
    A = A if count == A.shape[1] else A[:, columns]
    return LinearModel.at_least(A, nu, covering.price[columns], np.zeros(count), np.ones(count)), columns
