"""Other solvers on a saved matrix: `python benchmarks/peers.py PEER PROGRAM.npz SECONDS ANSWER.json`.

Each peer builds its model, starts the clock and then searches. It saves each cover at once, as it may be killed.
"""

import json
import math
import sys
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.sparse import load_npz


class Trial:
    def __init__(self, limit, file):
        self.limit = limit
        self._file = file
        self._started = None

    def start(self):
        """The first line on stdout tells the parent to start its own clock."""
        print("started", flush=True)
        self._started = time.monotonic()

    @property
    def seconds(self):
        return time.monotonic() - self._started

    def save(self, chosen, bound=None, proved=False):
        """`chosen` has a 0 or 1 for each column, or is None with no cover."""
        members = None if chosen is None else np.flatnonzero(np.asarray(chosen) > 0.5).tolist()
        draft = self._file.with_suffix(".draft")
        draft.write_text(json.dumps({"members": members, "bound": bound, "proved": proved, "seconds": self.seconds}))
        draft.replace(self._file)


def lists_of(matrix):
    return (matrix.indices[start:end].tolist() for start, end in pairwise(matrix.indptr))


def highs(matrix, cost, trial):
    import highspy

    (rows, columns), matrix = matrix.shape, matrix.tocsc()
    solver = highspy.Highs()
    for option, value in {"output_flag": False, "time_limit": trial.limit, "mip_rel_gap": 0.0}.items():
        solver.setOptionValue(option, value)
    column_wise, minimise, offset = 1, 1, 0.0
    bounds = np.zeros(columns), np.ones(columns), np.ones(rows), np.full(rows, math.inf)
    entries = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), np.ones(matrix.nnz)
    status = solver.passModel(
        columns, rows, matrix.nnz, column_wise, minimise, offset, cost, *bounds, *entries, np.ones(columns, np.int32)
    )
    assert status == highspy.HighsStatus.kOk
    solver.cbMipImprovingSolution.subscribe(lambda event: trial.save(event.data_out.mip_solution))
    trial.start()
    solver.run()
    info = solver.getInfo()
    chosen = solver.getSolution().col_value if info.primal_solution_status == highspy.kSolutionStatusFeasible else None
    trial.save(chosen, info.mip_dual_bound, solver.getModelStatus() == highspy.HighsModelStatus.kOptimal)


def cpsat(matrix, cost, trial):
    from ortools.sat.python import cp_model

    class Saver(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self):
            trial.save(list(self.response_proto.solution))

    model = cp_model.CpModel()
    chosen = [model.new_bool_var("") for _ in cost]
    for row in lists_of(matrix.tocsr()):
        model.add_bool_or([chosen[column] for column in row])
    weights = cost.astype(int) if (cost == np.round(cost)).all() else cost
    model.minimize(cp_model.LinearExpr.weighted_sum(chosen, weights.tolist()))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 8
    solver.parameters.max_time_in_seconds = trial.limit
    trial.start()
    status = solver.solve(model, Saver())
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        trial.save(list(solver.response_proto.solution), solver.best_objective_bound, status == cp_model.OPTIMAL)


def ortools(matrix, cost, trial):
    from ortools.set_cover.python import set_cover

    model = set_cover.SetCoverModel()
    for price, column in zip(cost.tolist(), lists_of(matrix.tocsc()), strict=True):
        model.add_empty_subset(price)
        for row in column:
            model.add_element_to_last_subset(row)
    trial.start()
    # The search has no clock, and one that is resumed returns non-covers. So each run starts afresh: short ones
    # measure the pace, and a long one fills the time that is left.
    best, iterations = math.inf, 0
    while (began := trial.seconds) < trial.limit:
        state = set_cover.SetCoverInvariant(model)
        set_cover.GreedySolutionGenerator(state).next_solution()
        if iterations:
            search = set_cover.GuidedLocalSearch(state)
            search.initialize()
            search.set_max_iterations(iterations)
            search.next_solution()
        chosen = np.isin(np.arange(len(cost)), state.export_solution_as_proto().subset)
        if cost @ chosen < best and (matrix @ chosen >= 1).all():
            best = cost @ chosen
            trial.save(chosen)
        spent, left = trial.seconds - began, trial.limit - trial.seconds
        planned = 4 * iterations + 1000 if spent < trial.limit / 50 or not iterations else iterations * left / spent
        if planned <= iterations:
            return
        iterations = min(int(planned), 2**31 - 1)


def rc2(matrix, cost, trial):
    """It is given our presolve for free. It has no answer before its proof, and no clock."""
    from pysat.examples.rc2 import RC2
    from pysat.formula import WCNF

    from logicover.runtime.run import Run
    from logicover.solve.cover.search.cover import INDEX, by_rows
    from logicover.solve.cover.search.presolve import presolve

    matrix, formula = matrix.tocsr(), WCNF()
    cover = by_rows(matrix.indptr.astype(INDEX), matrix.indices.astype(INDEX), np.ones(matrix.shape[0]), cost)
    taken, usable, need = presolve(cover, np.zeros(len(cost), bool), math.inf, Run())
    formula.extend([column + 1 for column in row] for row in lists_of(matrix[need > 0][:, usable]))
    formula.extend([[-column - 1] for column in range(usable.sum())], cost[usable].astype(int).tolist())
    trial.start()
    with RC2(formula, adapt=True, exhaust=True, minz=True) as solver:
        taken[usable] = np.isin(np.arange(1, usable.sum() + 1), solver.compute())
        trial.save(taken, cost @ taken, True)


PEERS = {peer.__name__: peer for peer in (highs, cpsat, ortools)}

if __name__ == "__main__":
    name, program, limit, answer = sys.argv[1:]
    with np.load(program) as arrays:
        (PEERS | {"rc2": rc2})[name](load_npz(program), arrays["cost"], Trial(float(limit), Path(answer)))
