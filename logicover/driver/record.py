"""The result as a plain value, and its JSON form: format 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from logicover.data.instance import Instance, Table
from logicover.driver.answer import Answer
from logicover.errors import DataError
from logicover.query.store import tidy

FORMAT = 1


def jsonable(value: Any) -> Any:
    """With texts for the numbers that JSON lacks, and for the keys."""
    if isinstance(value, dict):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [item if isinstance(item, int | str) else jsonable(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def describe_inputs(instance: Instance) -> dict[str, Any]:
    """The keys `sets` and `data`, which show how each was read."""
    sets = {
        name: {"size": s.size, "source": s.source, "point": list(s.point_columns)} for name, s in instance.sets.items()
    }
    return {"sets": sets, "data": {name: _describe_table(table) for name, table in instance.tables.items()}}


def _describe_table(table: Table) -> dict[str, Any]:
    stored, missing = table.values.size, 0
    with suppress(DataError):  # which is raised if the values are read
        missing = int(table.missing.sum())
    counts = {"present": stored - missing, "missing": missing, "absent": math.prod(s.size for s in table.sets) - stored}
    return table.reading._asdict() | {"columns": list(table.reading.columns)} | counts


@dataclass(frozen=True, eq=False)
class Record:
    status: str
    kind: str
    method: str
    params: dict[str, Any] = field(default_factory=dict)
    objectives: Sequence[float | None] = (None,)
    bounds: Sequence[float | None] = (None,)
    selected: dict[str, Any] | None = None
    lp: float | None = None
    weights: dict[str, Any] | None = None
    mixture: dict[str, dict[str, list[Any]]] | None = None
    values: dict[str, Any] = field(default_factory=dict)
    violations: list[dict[str, Any]] = field(default_factory=list)
    model: dict[str, int | None] = field(default_factory=lambda: dict.fromkeys(("rows", "columns", "nonzeros")))
    seconds: dict[str, float] = field(default_factory=dict)
    sets: dict[str, dict[str, Any]] = field(default_factory=dict)
    data: dict[str, dict[str, Any]] | None = None
    fingerprints: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    stopped: str | None = None  # why the search was cut short
    alternatives: list[dict[str, Any]] | None = None
    frequency: dict[str, list[dict[str, Any]]] | None = None  # how many of the alternatives hold each member
    rewrites: Sequence[str] = ()  # the user's own, which the status and the bounds rest on
    history: Sequence[tuple[float, float | None, float | None]] = ()  # seconds, best objective, bound; not in the JSON
    swept: Sequence[str] = ()  # the params of the grid that this is a point of; not in the JSON
    answer: Answer | None = field(default=None, repr=False)  # what `selected` stands for; not in the JSON
    all_allowed: Answer | None = field(
        default=None, repr=False
    )  # if infeasible, all allowed candidates; not in the JSON

    @property
    def objective(self) -> float | None:
        return self.objectives[0]

    @property
    def bound(self) -> float | None:
        return self.bounds[0]

    @property
    def gap(self) -> float | None:
        if self.objective is None or self.bound is None:
            return None
        if self.objective == self.bound:  # both may be infinite
            return 0.0
        return abs(self.objective - self.bound) / (abs(self.objective) or 1e-9)

    def to_dict(self) -> dict[str, Any]:
        objective, bound = tidy(self.objective), tidy(self.bound)
        fields = {
            "format": FORMAT,
            "status": self.status,
            "class": self.kind,
            "method": self.method,
            "objective": objective,
            "bound": bound,
            "gap": self.gap,
            "objectives": [tidy(value) for value in self.objectives],
            "bounds": [tidy(value) for value in self.bounds],
            "verified": self.selected is not None,
            "selected": self.selected,
            **({} if self.weights is None else {"lp": self.lp, "weights": self.weights}),
            **({} if self.mixture is None else {"mixture": self.mixture}),
            **({"violations": self.violations} if self.status == "infeasible" else {}),
            **({"alternatives": self.alternatives, "frequency": self.frequency} if self.alternatives else {}),
            **({"rewrites": list(self.rewrites)} if self.rewrites else {}),
            "values": self.values,
            "params": self.params,
            "model": self.model,
            "sets": self.sets,
            **({"data": self.data} if self.data else {}),
            "fingerprints": self.fingerprints,
            "stopped": self.stopped,
            "warnings": self.warnings,
            "seconds": {
                stage: round(self.seconds.get(stage, 0.0), 4) for stage in ("load", "compile", "solve", "verify")
            },
        }
        return dict(jsonable(fields))
