"""Draws shapes: polygons filled by role or class, and lines stroked."""

from __future__ import annotations

from typing import Any

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path

from logicover.geometry.ellipsoid import simple_parts
from logicover.results.plot.palette import ALARM, BLUE, GREY, INK, MUTED, of_classes
from logicover.results.scene.parts import Cloud, Role

_MOST_VERTICES_AS_VECTORS = 20_000
_MOST_DISSOLVED = 20_000
_SHAPES_A_PATH = 500
_POLYGON = 3  # Shapely's type id
_FILLS = {
    Role.MEMBER: "#009E73",
    Role.COVERED: "#CFE5F2",
    Role.REACHABLE: "#CFE5F2",
    Role.UNCOVERED: "#F3C4A0",
    Role.UNMET: ALARM,
}
_OVERLAYS = "#332288", "#882255", "#999933"
_NEUTRAL = "#F1F1F1"
_HATCHES = {Role.KEPT: ("....", INK), Role.BANNED: ("////", MUTED)}


def draw_shapes(axes: Axes, cloud: Cloud, layer: float) -> Artist:
    """Returns a sample for the legend."""
    assert cloud.shapes is not None
    label, fill = f"{cloud.role.name.lower()} {cloud.name}", _FILLS.get(cloud.role, _NEUTRAL)
    if not (shapely.get_dimensions(cloud.shapes) == 2).any():
        width = 2.0 if cloud.role is Role.MEMBER else 0.9
        colour = {Role.COVERED: BLUE, Role.UNCOVERED: ALARM, Role.KEPT: INK}.get(
            cloud.role, _FILLS.get(cloud.role, GREY)
        )
        look: dict[str, Any] = {
            "color": colour,
            "linewidth": width,
            "linestyle": ":" if cloud.role in _HATCHES else "-",
        }
        _add_lines(axes, cloud.shapes, zorder=layer, label=label, **look)
        return Line2D([], [], **look)
    if cloud.role in _HATCHES:
        hatch, colour = _HATCHES[cloud.role]
        look = {"facecolor": "none", "edgecolor": colour, "hatch": hatch, "linewidth": 0}
        _add_polygons(axes, cloud.shapes, zorder=layer, label=label, **look)
        return Patch(**look)
    by_class = cloud.classes is not None and cloud.role not in (Role.UNCOVERED, Role.UNMET)
    classes = cloud.classes if cloud.classes is not None and by_class else np.zeros(len(cloud.shapes), int)
    is_member, width = cloud.role is Role.MEMBER, float(np.clip(12 / (1 + len(cloud.shapes)) ** 0.5, 0.05, 0.5))
    for number in np.unique(classes):
        own = cloud.shapes[classes == number]
        face = _paled(of_classes(number), 0.8 if is_member else 0.3) if by_class else fill
        edge = "white" if is_member else "#BDBDBD"
        _add_polygons(axes, own, facecolor=face, edgecolor=edge, linewidth=width, zorder=layer, label=label)
        if is_member and len(cloud.shapes) <= _MOST_DISSOLVED and shapely.is_valid(own).all():
            _add_lines(axes, shapely.boundary([shapely.union_all(own)]), color=INK, linewidth=0.8, zorder=layer)
    return Patch(facecolor="white" if by_class else fill, edgecolor=INK if is_member else GREY, linewidth=0.8)


def draw_overlay(axes: Axes, shapes: np.ndarray, turn: int, layer: float) -> Artist:
    colour, is_area = _OVERLAYS[turn % len(_OVERLAYS)], shapely.get_dimensions(shapes) == 2
    look: dict[str, Any] = {"facecolor": to_rgba(colour, 0.1), "edgecolor": colour, "linewidth": 0.9}
    _add_polygons(axes, shapes, zorder=layer, label="overlay", **look)
    _add_lines(axes, shapes[~is_area], color=colour, linewidth=0.9, zorder=layer)
    return Patch(**look) if is_area.any() else Line2D([], [], color=colour, linewidth=0.9)


def _add_polygons(axes: Axes, shapes: np.ndarray, **look: Any) -> None:
    """A hole is left open because, once normalised, it runs against its shell."""
    parts, paths = simple_parts(shapes)[0], []
    polygons = shapely.normalize(parts[shapely.get_type_id(parts) == _POLYGON])
    for start in range(0, len(polygons), _SHAPES_A_PATH):
        xy, rings = shapely.get_coordinates(shapely.get_rings(polygons[start:][:_SHAPES_A_PATH]), return_index=True)
        paths.append(Path(xy, np.where(np.diff(rings, prepend=-1), Path.MOVETO, Path.LINETO)))
    axes.add_collection(PathCollection(paths, rasterized=_is_intricate(polygons), **look), autolim=False)


def _add_lines(axes: Axes, shapes: np.ndarray, **look: Any) -> None:
    xy, lines = shapely.get_coordinates(simple_parts(shapes)[0], return_index=True)
    pieces = np.split(xy, np.flatnonzero(np.diff(lines)) + 1)
    axes.add_collection(LineCollection(pieces, rasterized=_is_intricate(shapes), **look), autolim=False)


def _is_intricate(shapes: np.ndarray) -> bool:
    return bool(shapely.get_num_coordinates(shapes).sum() > _MOST_VERTICES_AS_VECTORS)


def _paled(colour: np.ndarray, strength: float) -> tuple[float, ...]:
    return to_rgba(tuple(1 - strength * (1 - colour[:3])))
