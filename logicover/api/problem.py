"""`Problem`: a spec with its data."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from logicover.api.result import Result
from logicover.api.watching import Watcher, watching
from logicover.cluster.connecting import connected
from logicover.driver import solving
from logicover.driver.analysis import evaluating
from logicover.driver.compiling import Compiled
from logicover.driver.options import make_run, make_settings
from logicover.driver.solve_options import SolveOptions
from logicover.ground.columns import ColumnLabels
from logicover.model.program import Program, Unstored
from logicover.results import export, text
from logicover.results.files import FilePath
from logicover.runtime.warming import compiling_ahead
from logicover.solve.forecast import forecast_for


class Problem:
    """A spec grounded on data: minimise `cost @ w + offset` subject to `A @ w ≥ nu` and `lower ≤ w ≤ upper`."""

    def __init__(self, problem: solving.AnyProblem, again: Callable[[], Problem] | None = None) -> None:
        self._problem, self._again = problem, again

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds what `compile` was given, since the bound data reads its columns only on demand."""
        return {"_again": self._again}

    def __getattr__(self, name: str) -> Any:
        """An unpickled problem is grounded at its first use, where an error can reach the caller."""
        if name != "_problem" or self._again is None:
            raise AttributeError(f"'Problem' object has no attribute {name!r}")
        self._problem = self._again()._problem
        return self._problem

    @property
    def _compiled(self) -> Compiled:
        if not isinstance(self._problem, Compiled):
            raise self._problem.refusal_of_a_program()
        return self._problem

    @property
    def _program(self) -> Program | Unstored:
        """A cover has its vectors even without its matrix."""
        program = self._compiled.program
        return program if isinstance(program, Unstored) else self._compiled.exported

    def __repr__(self) -> str:
        if not isinstance(self._problem, Compiled):
            return f"<Problem: {self._problem.description}>"
        return f"<Problem {text.program_summary({**self.to_dict(), 'files': []})}>"

    @property
    def A(self) -> csr_array:
        return self._compiled.exported.A

    @property
    def nu(self) -> np.ndarray:
        return self._program.nu

    @property
    def cost(self) -> np.ndarray:
        return self._program.cost

    @property
    def offset(self) -> float:
        return self._program.offset

    @property
    def lower(self) -> np.ndarray:
        return self._program.lower

    @property
    def upper(self) -> np.ndarray:
        return self._program.upper

    @property
    def integer(self) -> np.ndarray:
        """Whether each column must be whole. Only the helpers of a general spec need not be."""
        return self._compiled.exported.integer

    @property
    def columns(self) -> Sequence[tuple[str, Any] | None]:
        """Each column's chosen set and id, or None for a helper."""
        return ColumnLabels(self._compiled.layout, self._program.helpers)

    @cached_property
    def rows(self) -> Sequence[tuple[str, dict[str, Any]]]:
        """Each row's rule, and the ids that its variables have."""
        return list(export.row_labels(self._compiled.exported))

    def to_dict(self) -> dict[str, Any]:
        compiled = self._compiled
        seconds = {stage: round(spent, 4) for stage, spent in compiled.seconds.items()}
        kind = compiled.analysis.form.kind
        return {"class": kind, "model": compiled.model, "warnings": compiled.warnings, "seconds": seconds}

    def to_pyomo(self, relax: bool = False) -> Any:
        """A `ConcreteModel` with `w[j]`, `rows[i]` and `objective`."""
        from logicover.backends.model import to_pyomo

        return to_pyomo(self._compiled.exported, relax)

    def save(self, path: FilePath) -> list[str]:
        """Write `.lp`, `.mps` or `.npz`, with the map to rules and ids. Returns the files written."""
        return [str(file) for file in export.write_program(self._compiled, path)]

    def solve(
        self,
        method: str = "auto",
        *,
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
    ) -> Result:
        """Find a verified answer. Setting `cancel` from another thread ends the search with its best so far."""
        run = make_run(time_limit, seed, threads, memory, cancel)
        settings = make_settings(method, backend, solver, prune, l0_epsilon)
        options = SolveOptions(keep, drop, start, alternatives, differ, prefer)
        ahead = compiling_ahead(forecast_for(self._problem.analysis.form.kind, method), run)
        with connected(run, cluster) as run, evaluating(), watching(run, progress) as watch, ahead:
            return Result(watch.with_history(solving.solve(self._problem, settings, watch.run, options)))
