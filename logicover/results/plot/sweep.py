"""The picture of a sweep: the objective along one param, with a curve for each value of a second."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from logicover.driver.record import Record
from logicover.results.plot.headings import settings, value_of
from logicover.results.plot.palette import ALARM, CLASSES, FAINT, INK, MUTED
from logicover.results.plot.sheet import Sheet, plain_ticks, short

_MOST_PANELS = 12
_MOST_NAMED_CURVES = 7
_MOST_MARKED = 60  # points of a curve
_MOST_TICKS = 14
_LOG_RATIO = 100

_WITHOUT_VALUE = {"infeasible": "x", "no answer found": "|", "infinite": "*"}  # and their markers


class _Param:
    """Its values in order, and where each lies along an axis."""

    def __init__(self, name: str, records: Sequence[Record]) -> None:
        self.name = name
        self.values: list[Any] = list(dict.fromkeys(record.params.get(name) for record in records))
        self.is_ordered = all(isinstance(v, int | float) and not isinstance(v, bool) for v in self.values)
        if self.is_ordered:
            self.values.sort()
        self.is_scale = self.is_ordered and all(abs(value) < 1e300 for value in self.values)
        self._ranks = {value: rank for rank, value in enumerate(self.values)}

    def rank(self, record: Record) -> int:
        return self._ranks[record.params.get(self.name)]

    def position(self, record: Record) -> float:
        return record.params[self.name] if self.is_scale else self.rank(record)


def sweep_sheet(records: Sequence[Record], swept: Sequence[str]) -> Sheet:
    """The param with the most values runs across, numbers before texts. Those after the second make panels."""
    params = [_Param(name, records) for name in swept or [""]]
    params.sort(key=lambda param: (len(param.values) < 2, not param.is_ordered, -len(param.values)))
    across, *rest = params
    rest = sorted((param for param in rest if len(param.values) > 1), key=lambda param: -len(param.values))
    series = rest.pop(0) if rest else None
    panels: dict[tuple[int, ...], dict[int, list[Record]]] = {} if records else {(): {}}
    for record in records:
        curves = panels.setdefault(tuple(param.rank(record) for param in rest), {})
        curves.setdefault(series.rank(record) if series else 0, []).append(record)
    shown = sorted(panels)[:_MOST_PANELS]
    columns = len(shown) if len(shown) < 4 else 2 if len(shown) == 4 else 3
    sheet = Sheet(*((6.8, 4.2) if len(shown) == 1 else (8 / columns, 2.8)), math.ceil(len(shown) / columns), columns)
    if len(panels) > len(shown):
        sheet.notes.append(f"The first {len(shown)} of {len(panels):,} panels.")
    colours, first = _colours(series), None
    lanes = sorted({series.rank(record) if series else 0 for record in records if _lack(record)})
    foot = min(0.035 * len(lanes), 0.16)
    for number, key in enumerate(shown):
        axes = sheet.panel(like=first)
        first = first or axes
        for rank, curve in sorted(panels[key].items()):
            lane = lanes.index(rank) / len(lanes) if rank in lanes else 0
            height = 0.03 + lane * foot
            _draw_curve(axes, across, sorted(curve, key=across.rank), colours[rank], height, rank if series else None)
        if lanes:
            axes.add_artist(Rectangle((0, 0), 1, 0.025 + foot, transform=axes.transAxes, color=FAINT, alpha=0.6, lw=0))
        if rest:
            values = {param.name: param.values[rank] for param, rank in zip(rest, key, strict=True)}
            axes.set_title(short(settings(values), 100 // columns), loc="left", size=9, color=INK)
        is_lowest, is_leftmost = number + columns >= len(shown), number % columns == 0
        axes.set(xlabel=short(across.name, 40) * is_lowest, ylabel="objective" * is_leftmost)
        axes.tick_params(labelbottom=is_lowest, labelleft=is_leftmost)
    assert first
    _scale_across(first, across, sheet.width)
    _scale_up(first, records, foot)
    for axes in sheet.figure.axes:
        if not across.is_scale and sum(len(value_of(v)) + 2 for v in across.values[:_MOST_TICKS]) > 12 * sheet.width:
            for label in axes.get_xticklabels():
                label.set(rotation=20, ha="right", rotation_mode="anchor", size=8)
    _list(sheet, series, colours)
    return sheet


def _colours(series: _Param | None) -> Sequence[Any]:
    count = len(series.values) if series else 1
    if count <= _MOST_NAMED_CURVES or (series and not series.is_ordered and count <= len(CLASSES)):
        return CLASSES
    return list(map(tuple, colormaps["viridis"](np.linspace(0, 0.9, count))))


def _shape(rank: int) -> str:
    """Curves often coincide, and then only their markers show that there are two."""
    return "oD^svP<X>h"[rank % 10]


def _finite(value: float | None) -> float:
    return float(value) if value is not None and abs(value) < 1e300 else math.nan


def _lack(record: Record) -> str | None:
    if record.objective is None:
        return "infeasible" if record.status == "infeasible" else "no answer found"
    return "infinite" if math.isnan(_finite(record.objective)) else None


def _draw_curve(
    axes: Axes, across: _Param, records: list[Record], colour: Any, height: float, rank: int | None
) -> None:
    """Points without a value lie along the foot of the panel, at this share of its height."""
    x = np.array([across.position(record) for record in records], float)
    objectives = np.array([_finite(record.objective) for record in records])
    bounds = np.array([_finite(record.bound) for record in records])
    proved = np.array([record.status == "optimal" for record in records])
    size = 6 if len(x) <= _MOST_MARKED / 3 else 4 if len(x) <= _MOST_MARKED else 2
    line, shape = "-" if across.is_ordered else ":", _shape(rank or 0)
    axes.plot(x, objectives, line, color=colour, linewidth=1.5 if across.is_ordered else 0.8, label="objective")
    if (open := ~proved & ~np.isnan(bounds)).any():
        axes.vlines(x[open], bounds[open], objectives[open], color=colour, linewidth=1, alpha=0.5)
        axes.plot(x[open], bounds[open], "_", color=colour, markersize=size + 3, markeredgewidth=1.5, label="bound")
    for label, which, face in ("optimal", proved, colour), ("feasible", ~proved, "white"):
        if (which := which & ~np.isnan(objectives)).any():
            axes.plot(x[which], objectives[which], shape, color=colour, markerfacecolor=face, ms=size, label=label)
    for lack, marker in _WITHOUT_VALUE.items():
        if len(places := x[[_lack(record) == lack for record in records]]):
            axes.plot(
                places,
                np.full(len(places), height),
                marker,
                color=ALARM if rank is None else colour,
                markersize=size + 1,
                markeredgewidth=1.5,
                label=lack,
                transform=axes.get_xaxis_transform(),
            )


def _scale_across(axes: Axes, across: _Param, inches: float) -> None:
    values = across.values
    if not across.is_scale:
        ranks = range(0, len(values), math.ceil(len(values) / _MOST_TICKS) or 1)
        axes.set_xticks(ranks, [short(value_of(values[rank]), 16) if across.name else "" for rank in ranks])
        axes.set_xlim(-0.5, max(len(values), 1) - 0.5)
        return
    ticks = round(inches * 1.3)
    if len(values) > 2 and values[0] > 0 and values[-1] >= 15 * values[0] and values[len(values) // 2] < values[-1] / 3:
        axes.set_xscale("log")
        _log_ticks(axes.xaxis, values[-1] / values[0])
    else:
        is_whole = all(value == round(value) for value in values)
        axes.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=is_whole))
    if len(values) == 1:
        axes.set_xticks(values)
    plain_ticks(axes.xaxis)


def _scale_up(axes: Axes, records: Sequence[Record], foot: float) -> None:
    """`foot` is the share of the height that is kept for the points without a value."""
    values = np.array([_finite(value) for record in records for value in (record.objective, record.bound)])
    values = values[~np.isnan(values)]
    if not len(values):
        axes.set_yticks([])
        return
    low, high = values.min(), values.max()
    is_log, is_whole = low > 0 and high >= _LOG_RATIO * low, bool((values == np.round(values)).all())
    ends = np.log([low, high]) if is_log else np.array([low, high])
    span = np.ptp(ends) if np.ptp(ends) > 1e-9 * abs(ends[1]) else max(abs(high), 20 * is_whole)
    ends += span * np.array([-0.06 - 1.5 * foot - 0.04 * bool(foot), 0.06])
    if is_log:
        axes.set_yscale("log")
        _log_ticks(axes.yaxis, high / low)
    else:
        ticks = np.asarray(MaxNLocator(7, steps=[1, 2, 5, 10], integer=is_whole).tick_values(*ends))
        axes.set_yticks(ticks[ticks >= low - 0.06 * span])  # none beside the foot, which is no part of the scale
    axes.set_ylim(*(np.exp(ends) if is_log else ends))
    plain_ticks(axes.yaxis)


def _log_ticks(axis: Any, ratio: float) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if ratio < 1e3 else (1,)))
    axis.set_minor_locator(NullLocator())


def _list(sheet: Sheet, series: _Param | None, colours: Sequence[Any]) -> None:
    if series:
        count = len(series.values)
        ranks = range(count) if count <= len(CLASSES) else np.linspace(0, count - 1, _MOST_NAMED_CURVES).astype(int)
        for rank in ranks:
            sheet.key(
                settings({series.name: series.values[rank]}), linestyle="-", color=colours[rank], marker=_shape(rank)
            )
        if len(ranks) < count:
            sheet.key(f"and {count - len(ranks):,} between them")
    colour = MUTED if series else colours[0]
    drawn = {line.get_label() for axes in sheet.figure.axes for line in axes.lines}
    marks: dict[str, dict[str, Any]] = {
        "optimal": {"marker": "o"},
        "feasible": {"marker": "o", "markerfacecolor": "white"},
        "bound": {"marker": "_", "markersize": 9, "markeredgewidth": 1.5},
    }
    for lack, marker in _WITHOUT_VALUE.items():
        marks[lack] = {"marker": marker, "markeredgewidth": 1.5, "color": MUTED if series else ALARM}
    for label, style in marks.items():
        if label in drawn:
            sheet.key(label, **{"color": colour, **style})
