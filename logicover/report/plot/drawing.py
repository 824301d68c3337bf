"""The figure of a result or a sweep, and its file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from logicover.driver.record import Record
from logicover.run import Run


def result_figure(record: Record, run: Run) -> Figure:
    figure = Figure()
    axes = figure.add_subplot(title=record.status)
    axes.plot([entry[0] for entry in record.history], [entry[1] or 0 for entry in record.history])
    return figure


def sweep_figure(records: Sequence[Record], swept: Sequence[str]) -> Figure:
    figure = Figure()
    figure.add_subplot().plot([record.objective or 0 for record in records])
    return figure


def write_figure(figure: Figure, path: Path) -> None:
    figure.savefig(path, format=path.suffix[1:].lower())
