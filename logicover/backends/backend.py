"""The choice of solver, and of the process that it runs in."""

from __future__ import annotations

from dataclasses import dataclass

from logicover.backends.linear import LinearModel
from logicover.backends.session import Session
from logicover.errors import UsageError, suggest
from logicover.runtime.run import Run

BACKENDS = ("highs", "pyomo")

_TINY = 10_000  # nonzeros on which HiGHS overshoots its limit by less than a child takes to start
_SMALL = 60_000  # and on which it soon notices an interrupt


@dataclass(frozen=True)
class Backend:
    """`solver` names one of Pyomo's solvers, and implies the backend `pyomo`."""

    name: str = "highs"
    solver: str | None = None

    def __post_init__(self) -> None:
        if self.name not in BACKENDS:
            hint = suggest(str(self.name), BACKENDS) or f"the backends are {', '.join(BACKENDS)}"
            raise UsageError(f"there is no backend `{self.name}`", help=hint)
        if self.solver is not None:
            from logicover.backends.pyomo_session import require_solver

            require_solver(str(self.solver))
            object.__setattr__(self, "name", "pyomo")

    def open(self, model: LinearModel, run: Run, nonzeros: int = 0, endless: bool = False) -> Session:
        """A session that stops when the run does. `nonzeros` is the size that the model may grow to.

        HiGHS can be as deaf to an interrupt as to its limit, above all in an `endless` MIP: one with no limit on work.
        """
        most = _TINY if run.timed or endless else _SMALL
        if self.solver in (None, "highs") and max(nonzeros, model.A.nnz) <= most:
            return self.open_here(model)
        from logicover.backends.isolated import IsolatedSession

        return IsolatedSession(model, self.open_here, uses_files=self.solver not in (None, "highs"))

    def open_here(self, model: LinearModel) -> Session:
        """A session in this process."""
        if self.name == "highs":
            from logicover.backends.highs import HighsSession

            return HighsSession(model)
        from logicover.backends.pyomo_session import PyomoSession

        return PyomoSession(model, self.solver or "highs")
