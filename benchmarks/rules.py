"""The jobs of `families.py` beside HiGHS and CP-SAT, one process at a time. Exits 1 if ours is missing or worse.

Our time limit is for the whole `lcc solve` command, which is first run once to compile its kernels. A peer gets the
finished matrix, and its clock starts once its model is built. Every objective is the one that `Spec.verify` finds.
"""

import argparse
import json
import math
import multiprocessing
import shlex
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from functools import cached_property
from itertools import pairwise
from multiprocessing.connection import wait
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import LCC, Table
from families import JOBS
from peers import Trial
from processes import supervise
from scipy.sparse import csr_array, issparse, save_npz

import logicover as lc

LATENESS = 1.0  # seconds past the limit after which a peer is killed
OUR_KILL = 15.0  # seconds past the limit
WARM_UP_KILL = 300.0
CPSAT_WORKERS = 8
CPSAT_INFINITY = 10**9  # stands for a helper's missing bound
TOLERANCE = 1e-9


class Program(NamedTuple):
    """The parts of a `Problem` that a peer gets."""

    A: csr_array
    nu: np.ndarray
    cost: np.ndarray
    offset: float
    lower: np.ndarray
    upper: np.ndarray
    integer: np.ndarray


def highs(program, trial):
    import highspy

    (rows, columns), matrix = program.A.shape, program.A.tocsc()
    solver = highspy.Highs()
    for option, value in {"output_flag": False, "time_limit": trial.limit, "mip_rel_gap": 0.0}.items():
        solver.setOptionValue(option, value)
    column_wise, minimise = 1, 1
    head = columns, rows, matrix.nnz, column_wise, minimise, program.offset, program.cost
    bounds = program.lower, program.upper, program.nu, np.full(rows, math.inf)
    entries = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data.astype(float)
    status = solver.passModel(*head, *bounds, *entries, program.integer.astype(np.int32))
    assert status != highspy.HighsStatus.kError
    solver.cbMipImprovingSolution.subscribe(lambda event: trial.save(event.data_out.mip_solution))
    trial.start()
    solver.run()
    if solver.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible:
        trial.save(solver.getSolution().col_value, proved=solver.getModelStatus() == highspy.HighsModelStatus.kOptimal)


def whole(numbers):
    if not np.allclose(numbers, rounded := np.rint(numbers), rtol=0, atol=TOLERANCE):
        raise ValueError("CP-SAT needs whole coefficients")
    return rounded.astype(np.int64).tolist()


def cpsat(program, trial):
    """Helpers are whole here too. With whole coefficients that loses nothing: they are sums, extremes or truths."""
    from ortools.sat.python import cp_model

    class Saver(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self):
            trial.save(list(self.response_proto.solution))

    model, weighted_sum = cp_model.CpModel(), cp_model.LinearExpr.weighted_sum
    lower, upper = np.clip([np.floor(program.lower), np.ceil(program.upper)], -CPSAT_INFINITY, CPSAT_INFINITY)
    variables = [model.new_int_var(*ends, "") for ends in zip(whole(lower), whole(upper), strict=True)]
    columns, weights = program.A.indices.tolist(), whole(program.A.data)
    for (start, end), need in zip(pairwise(program.A.indptr), whole(np.ceil(program.nu - TOLERANCE)), strict=True):
        model.add(weighted_sum([variables[column] for column in columns[start:end]], weights[start:end]) >= need)
    model.minimize(weighted_sum(variables, whole(program.cost)))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = CPSAT_WORKERS
    solver.parameters.max_time_in_seconds = trial.limit
    trial.start()
    status = solver.solve(model, Saver())
    assert status not in (cp_model.MODEL_INVALID, cp_model.INFEASIBLE), solver.status_name(status)
    if status != cp_model.UNKNOWN:
        trial.save(list(solver.response_proto.solution), proved=status == cp_model.OPTIMAL)


PEERS = {"HiGHS": highs, "CP-SAT": cpsat}


class PipedTrial(Trial):
    """Tells the parent through a pipe, and not on stdout, where the table goes, to start its clock."""

    def __init__(self, limit, file, pipe):
        super().__init__(limit, file)
        self._pipe = pipe

    def start(self):
        with redirect_stdout(None):
            super().start()
        self._pipe.close()


class Answer(NamedTuple):
    objective: float | None = None
    bound: float | None = None
    proved: bool = False

    def __str__(self):
        return figure(self.objective) + " (proved)" * self.proved


def figure(number):
    return "–" if number is None or not math.isfinite(float(number)) else f"{round(float(number), 1):,.12g}"


class Instance:
    """A job, saved in a folder."""

    def __init__(self, name, parent, options):
        self.name, self.job, self.options = name, JOBS[name](), options
        self.folder = parent / name
        self.spec_file, self.data = self.folder / "spec.lc", self.folder / "data"
        self.data.mkdir(parents=True, exist_ok=True)
        self.spec_file.write_text(self.job.spec.lstrip(), encoding="utf-8")
        for member, value in self.job.data.items():
            (save_npz if issparse(value) else np.save)(self.data / member, value)

    @property
    def command(self):
        limit = f"{self.options.time_limit:g}"
        return [
            self.options.lcc,
            "solve",
            str(self.spec_file),
            "--data",
            str(self.data),
            "--time-limit",
            limit,
            "--json",
        ]

    @cached_property
    def spec(self):
        return lc.load(self.spec_file)

    @cached_property
    def problem(self):
        return self.spec.compile(self.data)

    def ours(self):
        output = self.folder / "result.json"
        for lateness in [WARM_UP_KILL] * self.options.warm_up + [OUR_KILL]:
            with output.open("w") as stream:
                usage = supervise(subprocess.Popen(self.command, stdout=stream), self.options.time_limit + lateness)
        if usage.status is None or not (text := output.read_text(encoding="utf-8")):
            return Answer(), usage.seconds
        result = json.loads(text)
        if result.get("objective") is None:
            return Answer(bound=result.get("bound")), usage.seconds
        verdict = self.spec.verify(self.data, result)
        if not verdict or not math.isclose(verdict.objective, result["objective"]):
            raise RuntimeError(f"our answer for {self.name} breaks a rule, or lacks the objective that it states")
        return Answer(verdict.objective, result["bound"], result["status"] == "optimal"), usage.seconds

    def peer(self, name):
        program = Program(*(getattr(self.problem, part) for part in Program._fields))
        file, limit = self.folder / f"{name}.json", self.options.time_limit
        context = multiprocessing.get_context("spawn")
        started, pipe = context.Pipe(duplex=False)
        process = context.Process(target=PEERS[name], args=(program, PipedTrial(limit, file, pipe)), daemon=True)
        process.start()
        pipe.close()
        wait([started])  # until the peer closes its end, or dies
        process.join(limit + LATENESS)
        status = process.exitcode
        process.kill()
        process.join()
        if status is not None and status > 0:
            raise RuntimeError(f"{name} failed on {self.name}; the peers need the extra `benchmarks`")
        if not file.exists():
            return Answer()
        saved = json.loads(file.read_text())
        if verdict := self.spec.verify(self.data, self.selection(saved["members"])):
            return Answer(verdict.objective, proved=saved["proved"])
        print(f"the answer of {name} for {self.name} breaks a rule, and does not count", file=sys.stderr)
        return Answer()

    def selection(self, members):
        """The chosen sets that these columns stand for, as in a result's `selected`."""
        selected, members = {}, set(members)
        for column, label in enumerate(self.problem.columns):
            if label is None:
                continue
            name, _, index = label[0].removesuffix("]").partition("[")
            ids = selected.setdefault(name, {}).setdefault(index, []) if index else selected.setdefault(name, [])
            if column in members:
                ids.append(label[1])
        return selected


def compare(instance, table):
    ours, seconds = instance.ours()
    peers = [instance.peer(name) for name in PEERS] if instance.options.peers else []
    sign, sense = (-1, "max") if instance.job.maximised else (1, "min")
    costs = [sign * answer.objective for answer in (ours, *peers) if answer.objective is not None]
    if costs and ours.bound is not None and sign * float(ours.bound) > min(costs) + TOLERANCE * abs(min(costs)):
        raise RuntimeError(f"our bound for {instance.name} excludes a valid answer")
    met = ours.objective is not None and sign * ours.objective <= min(costs)
    table.row(instance.name, sense, ours, figure(ours.bound), f"{seconds:.1f}", *peers, met=met)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("-k", dest="words", action="append", metavar="WORD", help=f"jobs whose names hold it, of {', '.join(JOBS)}")
    add("--lcc", default=LCC, metavar="COMMAND", help="default: the one beside this Python")
    add("--time-limit", type=float, default=10, metavar="SECONDS")
    add("--no-peers", dest="peers", action="store_false", help="skip HiGHS and CP-SAT")
    add("--no-warm-up", dest="warm_up", action="store_false", help="when the kernels are compiled already")
    add("--write", type=Path, metavar="FOLDER", help="only save the specs and data, and print the commands")
    options = parser.parse_args()
    if unknown := [word for word in options.words or [] if not any(word in name for name in JOBS)]:
        parser.error(f"no such job: {', '.join(unknown)}")
    options.names = [name for name in JOBS if any(word in name for word in options.words or [""])]
    return options


def main():
    options = parse_options()
    if options.write:
        for name in options.names:
            print(shlex.join(Instance(name, options.write, options).command))
        return False
    table = Table("Job", "Sense", "Ours", "Our bound", "Seconds", *(PEERS if options.peers else ()))
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names:
            compare(Instance(name, Path(scratch), options), table)
    return table.missed


if __name__ == "__main__":
    sys.exit(main())
