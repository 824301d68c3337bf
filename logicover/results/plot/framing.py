"""The limits, size and ticks of the panel that a scene is drawn in."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from logicover.data.shapes import library
from logicover.results.plot.sheet import figures, plain_ticks, short
from logicover.results.scene.parts import Cloud, Role, Scene
from logicover.results.scene.views import Line, Map

_WIDEST, _TALLEST, _LEAST = 10.0, 6.0, 3.2  # inches
_MOST_ELONGATED = 12  # past this, equal scales would leave a sliver
_MOST_OVERHANG = 0.6  # of the points' span, that is added to show more of the balls
_SPECK = 0.2  # of the span of all points
_BYSTANDERS = Role.EXEMPT, Role.CANDIDATE, Role.BANNED


class Framing(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    inches: tuple[float, float]
    is_to_scale: bool


def framing_of(scene: Scene) -> Framing:
    view = scene.view
    low, high = _of_interest(scene)
    span = high - low
    lean = span.min() > 0 and span.max() > _MOST_ELONGATED * span.min() and not isinstance(view, Map | Line)
    around = [balls.areas.reshape(-1, 2) for balls in scene.balls]
    around += [_corners(shapes) for _, shapes in scene.overlays]
    if scene.responses:
        x, y, values = scene.responses
        rows, columns = np.nonzero(np.atleast_2d(values) >= values.max() / 50)
        around.append(np.column_stack([x[columns], rows * 0 if y is None else y[rows]]))
    outer_low, outer_high = _bounds([*around, np.array([low, high])])
    overhang = _MOST_OVERHANG * (span if lean else span[0] if isinstance(view, Line) else span.max())
    overhang = np.where(overhang > 0, overhang, np.inf)
    low, high = np.maximum(outer_low, low - overhang), np.minimum(outer_high, high + overhang)
    span = high - low
    margin = 0.04 * (span if lean or isinstance(view, Line) else span.max())
    magnitude = np.maximum(np.abs(low), np.abs(high))
    margin = np.where(margin > 1e-250, np.maximum(margin, 1e-12 * magnitude), np.maximum(1, 1e-6 * magnitude))
    low, high = low - margin, high + margin
    if isinstance(view, Line):
        return Framing(low, high, (7.5, _LEAST), True)
    if lean:
        return Framing(low, high, (7.0, 5.0), False)
    # On a map, a degree of longitude has its true length at the middle latitude.
    scale = np.ones(2)
    if isinstance(view, Map):
        low, high = _on_earth(view, low, high)
        scale[0] = max(math.cos(math.radians((low[1] + high[1]) / 2)), 0.15)
    lengths = (high - low) * scale
    per_inch = max(lengths[0] / _WIDEST, lengths[1] / _TALLEST)
    extra = np.maximum(_LEAST * per_inch - lengths, 0) / scale / 2
    low, high = _on_earth(view, low - extra, high + extra) if isinstance(view, Map) else (low - extra, high + extra)
    width, height = np.maximum((high - low) * scale / per_inch, 0.5)
    return Framing(low, high, (float(width), float(height)), True)


def _of_interest(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """All the points, unless the rows and members would then be a speck among the exempt and the unchosen."""
    low, high = _bounds([_extent(cloud) for cloud in scene.clouds])
    involved = [_extent(cloud) for cloud in scene.clouds if cloud.role not in _BYSTANDERS and len(cloud.xy)]
    if not involved or not any(cloud.role is Role.COVERED for cloud in scene.clouds) or isinstance(scene.view, Line):
        return low, high
    inner_low, inner_high = _bounds(involved)
    is_a_speck = 0 < (inner_high - inner_low).max() < _SPECK * (high - low).max()
    return (inner_low, inner_high) if is_a_speck else (low, high)


def _extent(cloud: Cloud) -> np.ndarray:
    return cloud.xy if cloud.shapes is None else _corners(cloud.shapes)


def _corners(shapes: np.ndarray) -> np.ndarray:
    corners = library("shapely").bounds(shapes).reshape(-1, 2)
    return corners[np.isfinite(corners).all(axis=1)]


def cropped(cloud: Cloud, framing: Framing) -> Cloud:
    if cloud.role not in _BYSTANDERS or cloud.shapes is not None:
        return cloud
    inside = ((framing.low <= cloud.xy) & (cloud.xy <= framing.high)).all(axis=1)
    if inside.all():
        return cloud
    classes = None if cloud.classes is None else cloud.classes[inside]
    return replace(cloud, xy=cloud.xy[inside], classes=classes, ids=(), outside=int((~inside).sum()))


def _bounds(parts: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    ends = np.array([[(xy[:, axis].min(), xy[:, axis].max()) for axis in (0, 1)] for xy in parts if len(xy)])
    return ends[:, :, 0].min(axis=0), ends[:, :, 1].max(axis=0)


def _on_earth(view: Map, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    west, east = (-np.inf, np.inf) if view.west is None else (view.west - 2, view.west + 362)
    return np.maximum(low, [west, -92]), np.minimum(high, [east, 92])


def apply(axes: Axes, scene: Scene, framing: Framing) -> None:
    axes.set(xlim=(framing.low[0], framing.high[0]), ylim=(framing.low[1], framing.high[1]))
    axes.set(xlabel=short(scene.view.labels[0], 60), ylabel=short(scene.view.labels[1], 60))
    plain_ticks(axes.xaxis, axes.yaxis)
    is_map = isinstance(scene.view, Map)
    for axis, inches, span in zip((axes.xaxis, axes.yaxis), framing.inches, framing.high - framing.low, strict=True):
        steps = [1, 1.5, 3, 6, 10] if is_map and span > 60 else [1, 2, 5, 10]
        count = max(4, round(inches * (1.4 if is_map else 1.6)))
        if axis is axes.xaxis:  # where long numbers would run into each other
            far = max(framing.low[0], framing.high[0], key=abs)
            letters = max(len(f"{min(abs(far), 1e6):,.0f}"), 4 + 1.3 * math.log10(abs(far) / span))
            count = min(count, max(2, int(inches / (0.25 + 0.08 * letters))))
        axis.set_major_locator(MaxNLocator(count, steps=steps))
    if is_map:
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: _degrees((value + 180) % 360 - 180, "W", "E")))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: _degrees(value, "S", "N")))


def _degrees(value: float, negative: str, positive: str) -> str:
    value = round(value, 8)
    return f"{figures(abs(value), 10)}°{'' if abs(value) in (0, 180) else negative if value < 0 else positive}"
