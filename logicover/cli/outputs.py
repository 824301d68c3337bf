"""The files that `solve` and `sweep` write. They are checked before the work, so that none of it is lost."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from logicover.api import Result, plot_sweep
from logicover.cli.console import complain
from logicover.errors import LogicoverError, UsageError
from logicover.results import saving
from logicover.results.files import require_writable
from logicover.results.sweep import sweep_columns
from logicover.runtime.run import Run

_MOST_RESERVED = 3.0  # seconds


class Outputs:
    def __init__(
        self,
        results: Sequence[str],
        assign: str | None,
        report: str | None,
        plot: str | None,
        inputs: Sequence[str],
        answers: Sequence[str],
        layers: bool = True,
    ) -> None:
        """`answers` are the inputs that may be saved results, which a newer result may replace."""
        self._results = [file for file in results if saving.is_json(file, inputs)]
        self._tables, self._assign, self._plot = [file for file in results if file not in self._results], assign, plot
        for file in [*self._tables, *([] if assign is None else [assign])]:
            require_writable(file, (*saving.TABLE_SUFFIXES, *saving.LAYER_SUFFIXES * layers), [*inputs, *answers])
            saving.require_geo(file)
        self._report = report
        if report is not None:
            require_writable(report, saving.TABLE_SUFFIXES, [*inputs, *answers])
        if plot is not None:
            require_writable(plot, saving.PICTURE_SUFFIXES, [*inputs, *answers])
            saving.drawing()
        places = [os.path.realpath(file) for file in (*results, assign, report) if file]
        if twice := [place for place in places if places.count(place) > 1]:
            raise UsageError("two outputs have this one name", file=twice[0])

    def seconds_within(self, limit: float) -> float:
        """The part of a time limit to keep for the tables and the picture."""
        return min(_MOST_RESERVED, limit / 10) if self._tables or self.extras else 0.0

    def save_result(self, result: Result) -> bool:
        """Whether nothing failed."""
        jobs: dict[str, Callable[[], Any] | None] = {}
        for file in self._results:
            jobs[file] = None if result.status == "unknown" else partial(result.save, file)
        for file in self._tables:
            jobs[file] = partial(result.save, file) if result.verified else None
        return _carry_out(jobs)

    @property
    def extras(self) -> list[str]:
        """The files that can be made again from a saved result."""
        return [file for file in (self._assign, self._report, self._plot) if file]

    def save_extras(self, result: Result, run: Run) -> bool:
        jobs: dict[str, Callable[[], Any] | None] = {}
        if file := self._assign or "":
            jobs[file] = partial(result._save_assignment, file) if result.verified else None
        if report := self._report or "":
            jobs[report] = (lambda: saving.save_table(result.report(), report)) if result.verified else None
        if self._plot:
            jobs[self._plot] = None if result.status == "unknown" else partial(result._plot, self._plot, run)
        return _carry_out(jobs)

    def save_sweep(self, results: Sequence[Result], swept: Sequence[str]) -> bool:
        fields = [result.to_dict() for result in results]
        jobs: dict[str, Callable[[], Any] | None] = {}
        for file in self._results:
            jobs[file] = partial(saving.save_json, fields, file)
        for file in self._tables:
            jobs[file] = partial(saving.save_table, sweep_columns(fields, swept), file)
        if self._plot:
            jobs[self._plot] = partial(plot_sweep, results, self._plot)
        return _carry_out(dict.fromkeys(jobs) if all(result.status == "unknown" for result in results) else jobs)


def _carry_out(jobs: dict[str, Callable[[], Any] | None]) -> bool:
    """A failure is reported and not raised, so that the other files are written and the answer reaches stdout."""
    succeeded = True
    for file, job in jobs.items():
        if job is None:
            complain("warning", f"there is no answer to save, so {file} is left as it was")
            continue
        try:
            job()
        except LogicoverError as error:
            complain("error", str(error))
            succeeded = False
    return succeeded
