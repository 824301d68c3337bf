"""`Result` and `Verdict`: what solving and verifying return."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from logicover.driver.analysis import evaluating
from logicover.driver.answer import Answer
from logicover.driver.mixture.answer import MixtureAnswer
from logicover.driver.options import make_run
from logicover.driver.record import Record, jsonable
from logicover.errors import UsageError
from logicover.query.store import tidy
from logicover.results import notebook, saving, text
from logicover.results.files import FilePath
from logicover.results.words import printable
from logicover.runtime.run import Run

if TYPE_CHECKING:
    import pyarrow as pa
    from matplotlib.figure import Figure


class Result:
    """An answer with its proof, or the reason that there is none. The attributes are the keys of `to_dict`."""

    _table: pa.Table | None = None

    def __init__(self, record: Record) -> None:
        self._record = record
        self.status, self.kind, self.method = record.status, record.kind, record.method
        self.objective, self.bound, self.gap = tidy(record.objective), tidy(record.bound), record.gap
        self.objectives, self.bounds = list(map(tidy, record.objectives)), list(map(tidy, record.bounds))
        self.alternatives, self.frequency = record.alternatives or [], record.frequency or {}
        self.selected, self.verified = record.selected, record.selected is not None
        self.lp, self.weights, self.mixture = record.lp, record.weights, record.mixture
        self.values, self.params, self.violations = record.values, record.params, record.violations
        self.model, self.seconds = record.model, record.seconds
        self.stopped, self.warnings = record.stopped, record.warnings

    @property
    def rewrites(self) -> list[str]:
        return list(self._record.rewrites)

    def __repr__(self) -> str:
        return printable(text.result_summary(self.to_dict()))

    def _repr_html_(self) -> str:
        return notebook.as_html(text.result_summary(self.to_dict()), self.table() if self._record.answer else None)

    def to_dict(self) -> dict[str, Any]:
        """The result in format 1, ready for JSON."""
        return self._record.to_dict()

    def save(self, path: FilePath) -> None:
        """Write the result as `.json`, or its `table` as `.csv`, `.parquet`, `.npz`, `.gpkg` or `.geojson`."""
        if saving.is_json(path):
            saving.save_json(self.to_dict(), path)
        else:
            with evaluating():
                saving.save_rows(self.table(), self._answer(), path, of_members=True)

    def _save_assignment(self, path: FilePath) -> None:
        with evaluating():
            saving.save_rows(self.assign(), self._answer(), path, of_members=False)

    def table(self) -> pa.Table:
        """The chosen rows with their own columns, and `covers`, `only_covers`, `rank` and `gain`."""
        from logicover.results.tables.members import member_table

        if self._table is None:
            with evaluating():
                self._table = member_table(self._answer(), make_run())
        return self._table

    def report(self) -> pa.Table:
        """`value`, `limit` and `slack` for each binding of each rule that compares a sum or extreme over a choice."""
        from logicover.results.tables.report import report_table

        with evaluating():
            return report_table(self._answer(), make_run())

    def plot(self, path: FilePath | None = None) -> Figure:
        """A Matplotlib figure, which is also saved if there is a path."""
        return self._plot(path, make_run())

    def _plot(self, path: FilePath | None, run: Run) -> Figure:
        """Once the run is over, the picture does without what is slow to work out."""
        with evaluating():
            return _saved(saving.drawing().result_figure(self._record, run), path)

    def assign(self, new_points: Any = None) -> pa.Table:
        """Who serves whom: the nearest member for each row of each hit, or else for each of the new points."""
        from logicover.results.assign.mixture import assign_to_centres
        from logicover.results.assign.table import assign_new_points, assign_rows

        answer, run = self._answer(), make_run()
        with evaluating():
            if isinstance(answer, MixtureAnswer):
                return assign_to_centres(answer, new_points, run)
            return assign_rows(answer, run) if new_points is None else assign_new_points(answer, new_points, run)

    def _answer(self) -> Answer:
        if self.selected is None:
            raise UsageError(f"the result is `{self.status}`, so it has no members")
        if self._record.answer is None:
            hint = "hand it back with `spec.attach(data, result)`"
            raise UsageError("the result was unpickled, and a pickle leaves the data behind", help=hint)
        return self._record.answer


def plot_sweep(results: Sequence[Result], path: FilePath | None = None) -> Figure:
    """The objective against the params that vary among the results."""
    if not (isinstance(results, Sequence) and results and all(isinstance(result, Result) for result in results)):
        raise UsageError("`plot_sweep` takes a list of results, as `Spec.sweep` returns")
    records = [result._record for result in results]
    with evaluating():
        return _saved(saving.drawing().sweep_figure(records, records[0].swept or _varying(records)), path)


def _varying(records: Sequence[Record]) -> list[str]:
    return [name for name in records[0].params if len({record.params.get(name) for record in records}) > 1]


def _saved(figure: Figure, path: FilePath | None) -> Figure:
    if path is not None:
        saving.save_figure(figure, path)
    return figure


@dataclass(frozen=True, repr=False)
class Verdict:
    """What `Spec.verify` found. It is true if every rule holds."""

    verified: bool
    objective: float
    objectives: list[float]
    violations: list[dict[str, Any]]
    values: dict[str, Any]
    params: dict[str, Any]
    warnings: Sequence[str] = ()

    def __bool__(self) -> bool:
        return self.verified

    def __repr__(self) -> str:
        return printable(text.verdict_summary(self.to_dict()))

    def to_dict(self) -> dict[str, Any]:
        return dict(jsonable(vars(self)))
