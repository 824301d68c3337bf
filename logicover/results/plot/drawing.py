"""The figure of a result or a sweep, and its file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from logicover.driver.record import Record
from logicover.results.plot.headings import goal_of, joined, reasons, settings, subtitle_of, title_of
from logicover.results.plot.history import history_sheet
from logicover.results.plot.points import points_sheet
from logicover.results.plot.sheet import DPI, short
from logicover.results.plot.sweep import sweep_sheet
from logicover.results.scene.building import scene_of
from logicover.runtime.run import Run

_REASONS_OVER_POINTS = 2
_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def result_figure(record: Record, run: Run) -> Figure:
    if scene := scene_of(record, run):
        sheet = points_sheet(scene)
        sheet.notes.extend(reasons(record, _REASONS_OVER_POINTS))
    else:
        sheet = history_sheet(record)
    sheet.notes.insert(0, subtitle_of(record))
    return sheet.finished(title_of(record))


def sweep_figure(records: Sequence[Record], swept: Sequence[str]) -> Figure:
    sheet = sweep_sheet(records, swept)
    first = records[0].params if records else {}
    fixed = {name: value for name, value in first.items() if all(r.params.get(name) == value for r in records)}
    sheet.notes.insert(0, joined(next(filter(None, map(goal_of, records)), ""), settings(fixed)))
    statuses = Counter(record.status for record in records).most_common()
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses)
    return sheet.finished(f"Sweep of {short(', '.join(swept), 40) or 'nothing'}: {counts or 'no points'}")


def write_figure(figure: Figure, path: Path) -> None:
    format = path.suffix[1:].lower()
    figure.savefig(path, format=format, dpi=DPI, **_OPTIONS.get(format, {}))
