"""Draws a cloud of points: as markers, or where there are too many, as an image of their density."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from logicover.results.plot.palette import ALARM, BLUE, GREY, INK, MUTED, of_classes
from logicover.results.scene.parts import Cloud, Role

_MOST_MARKERS = 12_000
MOST_MEMBERS = 6_000  # more would hide the rows under them, even as an image
_MOST_AS_VECTORS = 1_500
_FEW = 300  # candidates, which then stand out from the rows under them
_BINS_AN_INCH = 75
_MEMBER_MARKERS = "D^sPvX"


class Style(NamedTuple):
    marker: str
    colour: str
    width: float  # in points
    is_hollow: bool = False
    outline: str | None = None


def _width(count: int, widest: float, least: float) -> float:
    return float(np.clip(widest * (120 / max(count, 1)) ** 0.3, least, widest))


def style_of(cloud: Cloud, crowd: int, turn: int, has_classes: bool) -> Style:
    """`crowd` counts all the points of the picture, and `turn` the clouds of the same role before this one."""
    count, small, by_class = len(cloud.xy), _width(crowd, 5.5, 1.6), cloud.classes is not None
    match cloud.role:
        case Role.MEMBER if cloud.weights is not None:
            return Style("o", "#F0E442", _width(count * 4, 15, 4), outline=INK)
        case Role.MEMBER:
            marker, width = _MEMBER_MARKERS[turn % len(_MEMBER_MARKERS)], _width(min(count, MOST_MEMBERS) * 4, 7, 1.2)
            width *= 1 if marker == "D" else 1.3  # a diamond is measured along its side
            return Style(marker, "white" if by_class else INK, width, outline=INK if by_class else "white")
        case Role.CANDIDATE:
            width = _width(count * 2, 6, 1.5)
            return (
                Style("s", "white", width, outline=MUTED) if count <= _FEW else Style("s", GREY, width, is_hollow=True)
            )
        case Role.KEPT:
            return Style("o", INK, _width(count * 4, 14, 4), is_hollow=True)
        case Role.BANNED:
            return Style("x", MUTED, _width(count * 2, 8, 2))
        case Role.UNCOVERED:
            # An image has no crosses to tell it from an orange class.
            return Style("x", INK if has_classes and is_binned(cloud) else ALARM, max(_width(count, 5.5, 1.6), small))
        case Role.UNMET:
            return Style("X", ALARM, _width(count * 2, 9, 2), outline="white")
        case Role.EXEMPT | Role.UNCHOSEN:
            return Style("o", MUTED if is_binned(cloud) else GREY, small, is_hollow=True)
    marker = "o" if turn == 0 else _MEMBER_MARKERS[turn % len(_MEMBER_MARKERS)]
    return Style(marker, MUTED if has_classes or cloud.role is Role.POINT else BLUE, small)


def is_binned(cloud: Cloud) -> bool:
    return len(cloud.xy) > _MOST_MARKERS and cloud.role is not Role.MEMBER and cloud.shapes is None


def _strengths(cloud: Cloud) -> tuple[float, float]:
    """The opacity of a bin with one point, and of a full one."""
    return {Role.EXEMPT: (0.12, 0.22), Role.POINT: (0.15, 0.55), Role.UNMET: (0.7, 1.0)}.get(cloud.role, (0.35, 0.7))


def sample_of(cloud: Cloud, style: Style) -> Artist:
    """For the legend."""
    if is_binned(cloud):
        return Patch(facecolor=style.colour, alpha=_strengths(cloud)[1], linewidth=0)
    return Line2D(
        [],
        [],
        linestyle="none",
        marker=style.marker,
        markersize=float(np.clip(style.width, 5, 7)),
        markerfacecolor="none" if style.is_hollow else style.colour,
        markeredgecolor=style.colour if style.outline in (None, "white") else style.outline,
        markeredgewidth=1.4 if style.marker == "x" else 0.8,
    )


def draw_cloud(axes: Axes, cloud: Cloud, style: Style, inches: tuple[float, float], layer: float) -> None:
    """The limits of the axes are set. A row in trouble keeps its own colour, whatever its class."""
    if cloud.role is Role.MEMBER and len(cloud.xy) > MOST_MEMBERS:
        some = np.random.default_rng(0).choice(len(cloud.xy), MOST_MEMBERS, replace=False)
        classes, weights = (None if each is None else each[some] for each in (cloud.classes, cloud.weights))
        cloud = replace(cloud, xy=cloud.xy[some], classes=classes, weights=weights)
    classes = None if cloud.role in (Role.UNCOVERED, Role.UNMET) or style.outline == MUTED else cloud.classes
    label = f"{cloud.role.name.lower()} {cloud.name}"
    if is_binned(cloud):
        _draw_binned(axes, cloud, classes, style, inches).set(zorder=layer, label=label)
        return
    colours: Any = [style.colour] if classes is None else of_classes(classes)
    areas: Any = style.width**2
    if cloud.weights is not None and len(cloud.weights):
        areas = np.maximum(areas * cloud.weights / cloud.weights.max(), 3)
    look: dict[str, Any] = {"facecolors": colours, "edgecolors": "none", "linewidths": 0}
    if style.marker == "x":
        look = {"facecolors": colours, "linewidths": min(style.width / 4.5, 1.25)}
    elif style.is_hollow:
        look = {"facecolors": "none", "edgecolors": colours, "linewidths": min(style.width / 6.5, 1), "alpha": 0.8}
    elif style.outline:
        look |= {"edgecolors": style.outline, "linewidths": min(style.width / 7, 0.9) * (style.width > 2.5)}
    rasterized = len(cloud.xy) > _MOST_AS_VECTORS
    x, y = cloud.xy.T
    axes.scatter(x, y, areas, marker=style.marker, zorder=layer, label=label, rasterized=rasterized, **look)


def _draw_binned(
    axes: Axes, cloud: Cloud, classes: np.ndarray | None, style: Style, inches: tuple[float, float]
) -> Any:
    """A bin is stronger the more points it holds, and has the class of a random one of them."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    across, down = (int(length * _BINS_AN_INCH) for length in inches)
    columns = np.clip((cloud.xy[:, 0] - left) * (across / (right - left)), 0, across - 1).astype(np.intp)
    rows = np.clip((cloud.xy[:, 1] - bottom) * (down / (top - bottom)), 0, down - 1).astype(np.intp)
    bins = rows * across + columns
    counts = np.bincount(bins, minlength=across * down)
    image = np.tile(to_rgba(style.colour), (across * down, 1))
    if classes is not None:
        shown, order = np.full(across * down, -1), np.random.default_rng(0).permutation(len(bins))
        shown[bins[order]] = classes[order]
        image = of_classes(shown)
    faintest, strongest = _strengths(cloud)
    full = max(float(np.quantile(counts[counts > 0], 0.99)), 2)
    strength = np.minimum(np.log(np.maximum(counts, 1)) / np.log(full), 1)
    image[:, 3] = (counts > 0) * (faintest + (strongest - faintest) * strength)
    pixels = (image * 255).astype(np.uint8).reshape(down, across, 4)
    return axes.imshow(pixels, extent=(left, right, bottom, top), origin="lower", aspect="auto", interpolation="none")
