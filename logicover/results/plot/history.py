"""The picture of a search: its best answer and its bound over time."""

from __future__ import annotations

import numpy as np
from matplotlib.ticker import MaxNLocator

from logicover.driver.record import Record
from logicover.results.plot.headings import reasons
from logicover.results.plot.palette import BLUE, GREY, ORANGE
from logicover.results.plot.sheet import Sheet, plain_ticks, say

_MOST_MARKED = 60
_MOST_REASONS = 8


def history_sheet(record: Record) -> Sheet:
    seconds, objectives, bounds = _steps(record).T
    if record.status == "infeasible" or np.isnan([objectives, bounds]).all():
        return _in_words(record)
    sheet = Sheet(6.8, 4.0)
    axes = sheet.panel()
    for values, label, colour, dashes in (objectives, "best answer", BLUE, "-"), (bounds, "bound", ORANGE, "--"):
        if np.isnan(values).all():
            continue
        changes = np.flatnonzero(values != np.r_[np.nan, values[:-1]]).tolist()
        marked = [*changes, len(values) - 1] if len(changes) <= _MOST_MARKED else [len(values) - 1]
        look = {"color": colour, "linestyle": dashes, "marker": "o", "markersize": 7 if dashes == "-" else 3.5}
        axes.plot(seconds, values, drawstyle="steps-post", markevery=marked, label=label, clip_on=False, **look)  # type: ignore[arg-type]
        sheet.key(label, **look)
    axes.fill_between(seconds, objectives, bounds, step="post", color=GREY, alpha=0.15, linewidth=0)
    axes.set(xlim=(0, 1.04 * seconds[-1] or 1), xlabel="seconds", ylabel="objective")
    known = np.r_[objectives, bounds]
    known = known[~np.isnan(known)]
    is_whole = bool((known == np.round(known)).all())
    if np.ptp(known) <= 1e-9 * abs(known[0]):
        margin = max(abs(known[0]) / 20, 1.5 * is_whole)
        axes.set_ylim(known[0] - margin, known[0] + margin)
    axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=is_whole))
    plain_ticks(axes.xaxis, axes.yaxis)
    return sheet


def _steps(record: Record) -> np.ndarray:
    """It ends at the result itself. NaN stands for what cannot be drawn."""
    end = max([sum(record.seconds.values()), *(entry[0] for entry in record.history)])
    steps = np.array([*record.history, (end, record.objective, record.bound)], float)
    if record.bound is None and len(steps) > 1 and record.objective is None:
        steps[-1, 2] = steps[-2, 2]
    return np.where(np.abs(steps) < 1e300, steps, np.nan)


def _in_words(record: Record) -> Sheet:
    lines = reasons(record, _MOST_REASONS)
    if not lines:
        searched = "The search ended before it had an answer or a bound."
        lines = [searched if record.status == "unknown" else "There are no points and no finite values to draw."]
    sheet = Sheet(6.5, 0.24 * sum(min(3, 1 + len(line) // 76) for line in lines))
    say(sheet.panel(), lines)
    return sheet
