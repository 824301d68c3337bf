"""`Result` and `Verdict`: what solving and verifying return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from logicover.driver.record import Record, jsonable
from logicover.query.store import tidy
from logicover.report import files, text
from logicover.report.files import FilePath
from logicover.report.words import printable


class Result:
    """An answer with its proof, or the reason that there is none. The attributes are the keys of `to_dict`."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self.status, self.kind, self.method = record.status, record.kind, record.method
        self.objective, self.bound, self.gap = tidy(record.objective), tidy(record.bound), record.gap
        self.objectives, self.bounds = list(map(tidy, record.objectives)), list(map(tidy, record.bounds))
        self.alternatives, self.frequency = record.alternatives or [], record.frequency or {}
        self.selected, self.verified = record.selected, record.selected is not None
        self.lp, self.weights = record.lp, record.weights
        self.values, self.params, self.violations = record.values, record.params, record.violations
        self.model, self.seconds = record.model, record.seconds
        self.stopped, self.warnings = record.stopped, record.warnings

    def __repr__(self) -> str:
        return printable(text.result_summary(self.to_dict()))

    def to_dict(self) -> dict[str, Any]:
        """The result in format 1, ready for JSON."""
        return self._record.to_dict()

    def save(self, path: FilePath) -> None:
        """Write the result as `.json`."""
        files.write_result(self.to_dict(), path)


@dataclass(frozen=True, repr=False)
class Verdict:
    """What `Spec.verify` found. It is true if every rule holds."""

    verified: bool
    objective: float
    objectives: list[float]
    violations: list[dict[str, Any]]
    values: dict[str, Any]
    params: dict[str, Any]

    def __bool__(self) -> bool:
        return self.verified

    def __repr__(self) -> str:
        return printable(text.verdict_summary(self.to_dict()))

    def to_dict(self) -> dict[str, Any]:
        return dict(jsonable(vars(self)))
