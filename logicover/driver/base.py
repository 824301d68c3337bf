"""What each kind of spec gives to the one solve loop in `solving.py`, and the one place that builds a `Record`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, Generic, Protocol, Self, TypeVar

from logicover.driver.analysis import Analysis
from logicover.driver.lexicographic import Verified
from logicover.driver.record import Record, describe_inputs
from logicover.driver.solve_options import SolveOptions
from logicover.outcome import Stop
from logicover.query.evaluator import Evaluator
from logicover.query.store import Store
from logicover.runtime.run import Run
from logicover.solve.settings import Settings
from logicover.verify.check import named_values
from logicover.verify.written import require_written_rules


class BoundSpec(Protocol):
    """A spec with its data."""

    @property
    def analysis(self) -> Analysis: ...

    @property
    def store(self) -> Store: ...

    def apart(self) -> Self:
        """With caches of its own, for another thread."""


Problem = TypeVar("Problem", bound=BoundSpec)
Found = TypeVar("Found")


class Driver(ABC, Generic[Problem, Found]):
    """One solve of one problem. Making it refuses the options that do not suit the problem, and reads the start."""

    most_reserved = 1.0  # the share of the time that may be kept back for verifying

    def __init__(self, problem: Problem, settings: Settings, options: SolveOptions) -> None:
        self.problem, self.settings, self.options = problem, settings, options

    @abstractmethod
    def seconds_to_verify(self) -> float:
        """An estimate, which is kept back from the search."""

    @abstractmethod
    def search(self, run: Run) -> Found:
        """Its checkpoints are `Found` too. It withdraws the last one if `result` has yet to verify the answer."""

    @abstractmethod
    def result(self, found: Found, run: Run) -> Record:
        """Verifies the answer, unless the search has."""

    def explained(self, record: Record, run: Run) -> Record:
        """An infeasible result, with the reasons that `result` left out because they may be slow to find."""
        return record

    def apart(self) -> Self:
        twin = copy(self)
        twin.problem = self.problem.apart()
        return twin

    def record(self, solution: Verified, ev: Evaluator | None = None, **own: Any) -> Record:
        """`ev` evaluates the spec's named values on the answer. `own` adds fields, or replaces the usual ones."""
        analysis, instance = self.problem.analysis, self.problem.store.instance
        unknown = [None] * len(analysis.form.objectives)
        usual: dict[str, Any] = {
            "params": dict(instance.params),
            "objectives": list(solution.values) or unknown,
            "bounds": list(solution.bounds) or unknown,
            "values": {} if ev is None else named_values(ev, analysis.module),
            **describe_inputs(instance),
            "warnings": solution.notes,
            "stopped": None if solution.proved or solution.stop is Stop.FINISHED else solution.stop.value,
        }
        fields = usual | own
        of_the_data = [*instance.warnings, *(ev.store.instance.warnings if ev else ())]
        fields["warnings"] = list(dict.fromkeys([*of_the_data, *fields["warnings"]]))
        if rewrites := analysis.module.rewrites:
            if ev is not None:
                require_written_rules(ev, analysis.module)
            names = " and ".join(f"`{name}`" for name in rewrites)
            fields["warnings"].append(f"any bound or proof is for the spec as rewritten by {names}")
        return Record(solution.status, analysis.form.kind, self.settings.method, rewrites=rewrites, **fields)
