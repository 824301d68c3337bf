"""The picture of a scene."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from logicover.results.plot.dots import MOST_MEMBERS, draw_cloud, is_binned, sample_of, style_of
from logicover.results.plot.framing import Framing, apply, cropped, framing_of
from logicover.results.plot.lanes import in_lanes
from logicover.results.plot.palette import BLUE, CLASSES, GREY, INK, MUTED, of_classes
from logicover.results.plot.sheet import Sheet, figures, short
from logicover.results.scene.parts import Cloud, DrawnBalls, Links, ResponseGrid, Role, Scene
from logicover.results.scene.views import Line, Projection
from logicover.results.words import counted

# Layers. A cloud's rises by a tenth with its role.
_SHAPES, _AREAS, _NETWORK, _LINES, _CLOUDS, _OVER_CROWDS, _IDS = 0.7, 1, 1.5, 2, 3, 3.55, 5
_ROADS, _POINTS_A_LINE = "#C4C4C4", 30_000
_MOST_AS_VECTORS = 400
_CURVE_HEIGHT = 2.5  # in lanes
_REACH_COLOURS = BLUE, "#009E73", "#CC79A7", "#332288"


def points_sheet(scene: Scene) -> Sheet:
    lanes = None
    if isinstance(scene.view, Line):
        scene, lanes = in_lanes(scene)
    framing = framing_of(scene)
    if lanes:
        framing.low[1], framing.high[1] = -0.5, len(lanes) - 0.5 + _CURVE_HEIGHT * (scene.responses is not None)
    scene = replace(scene, clouds=[cropped(cloud, framing) for cloud in scene.clouds])
    sheet = Sheet(*framing.inches)
    axes = sheet.panel()
    apply(axes, scene, framing)
    if lanes:
        axes.set_yticks(range(len(lanes)), lanes)
        axes.grid(False, axis="y")
    crowd = sum(len(cloud.xy) for cloud in scene.clouds if cloud.shapes is None)
    lines = _OVER_CROWDS if crowd > 2000 else _LINES
    _draw_clouds(sheet, axes, scene, crowd)
    for turn, balls in enumerate(scene.balls):
        _draw_balls(sheet, axes, balls, _REACH_COLOURS[turn % len(_REACH_COLOURS)], lines, not scene.responses)
    for turn, (label, shapes) in enumerate(scene.overlays):
        from logicover.results.plot.areas import draw_overlay

        sheet.entries.append((draw_overlay(axes, shapes, turn, _LINES), short(label, 40)))
    for links in scene.links:
        _draw_links(sheet, axes, links, lines, any(cloud.shapes is not None for cloud in scene.clouds))
    if scene.network:
        _draw_network(sheet, axes, scene.network)
    if scene.responses and lanes:
        _draw_curve(sheet, axes, scene.responses, lanes)
    elif scene.responses:
        _draw_contours(sheet, axes, scene.responses, any(map(is_binned, scene.clouds)), not scene.balls)
    _list_classes(sheet, scene)
    _write_ids(axes, scene, framing)
    sheet.notes = _notes(scene, framing)
    return sheet


def _draw_links(sheet: Sheet, axes: Axes, links: Links, layer: float, over_borders: bool) -> None:
    few = len(links.ends) <= _MOST_AS_VECTORS
    look: dict[str, Any] = {"color": GREY if few else MUTED, "linewidth": 0.7 if few else 0.3, "alpha": 0.7}
    if over_borders:
        look["color"] = INK
    if links.classes is not None:
        colours = np.where(links.classes[:, None] < 0, to_rgba(INK), of_classes(links.classes))
        look = {
            "color": colours,
            "linewidth": float(np.clip(60 / len(links.ends) ** 0.5, 0.6, 1.8)),
            "capstyle": "round",
        }
    axes.add_collection(
        LineCollection(list(links.ends), zorder=layer, label="links", rasterized=not few, **look), False
    )
    shown = (
        {"color": INK if over_borders else GREY, "linewidth": 0.8}
        if links.classes is None
        else {"color": colours[0], "linewidth": 1.8}
    )
    sheet.key(links.label, linestyle="-", **shown)


def _draw_network(sheet: Sheet, axes: Axes, network: Links) -> None:
    """As one broken line, which is far quicker to draw than a collection."""
    count = len(network.ends)
    x, y = np.pad(network.ends, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2).T
    look: dict[str, Any] = {"color": _ROADS, "linewidth": float(np.clip(30 / count**0.5, 0.15, 0.8))}
    for start in range(0, len(x), _POINTS_A_LINE):
        part = slice(start, start + _POINTS_A_LINE)
        axes.plot(x[part], y[part], zorder=_NETWORK, label="network", rasterized=count > 10 * _MOST_AS_VECTORS, **look)
    axes.grid(False)
    sheet.key(short(network.label), linestyle="-", color=_ROADS, linewidth=1)


def _notes(scene: Scene, framing: Framing) -> list[str]:
    notes = list(scene.notes)
    if isinstance(view := scene.view, Projection):
        what = f"directions in {view.dimension:,} dimensions" if view.directions else f"{view.dimension:,} dimensions"
        notes.insert(0, f"A projection of {what}: points that look close may be far apart.")
    if not framing.is_to_scale:
        notes.append("The two axes have different scales.")
    if any(map(is_binned, scene.clouds)):
        notes.append("Points are binned: a stronger colour holds more.")
    if any(
        cloud.role is Role.MEMBER and len(cloud.xy) > MOST_MEMBERS and cloud.shapes is None for cloud in scene.clouds
    ):
        notes.append(f"A random {MOST_MEMBERS:,} of the members are drawn.")
    if outside := sum(cloud.outside for cloud in scene.clouds):
        notes.append(f"Outside the frame: {counted(outside, 'exempt or unchosen point')}.")
    if scene.unplaced:
        notes.append(f"Not drawn: {counted(scene.unplaced, 'point')} with a missing or extreme coordinate.")
    return [" ".join(notes)] if notes else []


def _draw_clouds(sheet: Sheet, axes: Axes, scene: Scene, crowd: int) -> None:
    turns, roles = Counter[Role](), list(Role)
    listing = [Role.MEMBER, Role.KEPT, Role.UNMET, Role.COVERED, Role.REACHABLE, Role.POINT, Role.UNCOVERED]
    for cloud in sorted(scene.clouds, key=lambda cloud: [*listing, cloud.role].index(cloud.role)):
        if cloud.shapes is not None:
            from logicover.results.plot.areas import draw_shapes

            sheet.entries.append((draw_shapes(axes, cloud, _SHAPES + roles.index(cloud.role) / 100), _label(cloud)))
            continue
        style = style_of(cloud, crowd, turns[cloud.role], bool(scene.classes))
        turns[cloud.role] += 1
        height = -1 if cloud.role is Role.CANDIDATE and style.is_hollow else roles.index(cloud.role)
        draw_cloud(axes, cloud, style, (sheet.width, sheet.height), _CLOUDS + height / 10)
        sheet.entries.append((sample_of(cloud, style), _label(cloud)))


def _label(cloud: Cloud) -> str:
    name, count = short(cloud.name), len(cloud.xy) + cloud.outside
    if cloud.weights is not None:
        return f"{name}: {counted(count, 'centre')}, sized by weight"
    nouns = {Role.MEMBER: "member", Role.POINT: "point", Role.CANDIDATE: "candidate"}
    return f"{name}: {counted(count, nouns[cloud.role]) if cloud.role in nouns else f'{count:,} {cloud.role.value}'}"


def _draw_balls(sheet: Sheet, axes: Axes, balls: DrawnBalls, colour: str, layer: float, filled: bool) -> None:
    """Over a crowd of points the rims are dark, since the points have the balls' own colour."""
    count = len(balls.areas)
    if not count:
        return
    colours = [colour] if balls.classes is None else of_classes(balls.classes)
    rims = colours if layer == _LINES else [INK]
    width, many = float(np.clip(5 / count**0.4, 0.2, 0.9)), count > _MOST_AS_VECTORS
    areas = PolyCollection(balls.areas, facecolors=colours, edgecolors="none", alpha=0.09, label="balls")  # type: ignore[arg-type]
    edges = LineCollection(list(balls.rims), colors=rims, linewidths=width, alpha=0.6, label="rims")
    for collection, zorder in [(edges, layer), *[(areas, _AREAS)] * filled]:
        collection.set(zorder=zorder, rasterized=many)
        axes.add_collection(collection, autolim=False)
    shown = colour if balls.classes is None else MUTED
    edge = shown if layer == _LINES else MUTED
    sheet.entries.append((Patch(facecolor=to_rgba(shown, 0.12 * filled), edgecolor=edge, linewidth=0.8), balls.label))


def _draw_contours(sheet: Sheet, axes: Axes, responses: ResponseGrid, is_crowded: bool, has_lines: bool) -> None:
    """The lowest level is well above 0, and shows how far the lightest centres reach."""
    x, y, values = responses
    if not (top := float(values.max())) > 0:
        return
    levels = np.asarray(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]).tick_values(0, top))
    levels[0] = levels[1] / 5
    shades = colormaps["Blues"](np.linspace(0.1, 0.62, len(levels) - 1))
    over: dict[str, Any] = {"zorder": _OVER_CROWDS - 0.01, "alpha": 0.8} if is_crowded else {"zorder": _AREAS}
    drawn = [axes.contourf(x, y, values, levels, colors=shades, **over)]
    if has_lines:
        layer = _OVER_CROWDS if is_crowded else _LINES
        drawn.append(axes.contour(x, y, values, levels[:-1], colors="#08306B", linewidths=0.5, alpha=0.7, zorder=layer))
    for contours in drawn:
        contours.set_rasterized(sum(len(np.asarray(path.vertices)) for path in contours.get_paths()) > 8000)
    sheet.key("Response:")
    for shade, low, high in reversed(list(zip(shades, levels, levels[1:], strict=False))):
        sheet.entries.append((Patch(facecolor=shade), f"{figures(low, 3)} to {figures(high, 3)}"))


def _draw_curve(sheet: Sheet, axes: Axes, responses: ResponseGrid, lanes: list[str]) -> None:
    """It stands on the lane of the centres."""
    floor, top = len(lanes) - 1, float(responses.values.max()) or 1.0
    heights = floor + responses.values * _CURVE_HEIGHT / top
    axes.fill_between(responses.x, floor, heights, color=BLUE, alpha=0.12, linewidth=0)
    axes.plot(responses.x, heights, color=BLUE, linewidth=1.4, label="response")
    levels = [level for level in MaxNLocator(4).tick_values(0, top) if 0 < level <= top * 1.15]
    ticks = [*range(len(lanes)), *(floor + level * _CURVE_HEIGHT / top for level in levels)]
    axes.set_yticks(ticks, [*lanes, *(figures(level, 3) for level in levels)])
    axes.set_ylabel("response", y=0.7)
    sheet.key("response", linestyle="-", color=BLUE, linewidth=1.4)


def _list_classes(sheet: Sheet, scene: Scene) -> None:
    title = short(scene.class_title, 16)
    if len(scene.classes) > len(CLASSES):
        sheet.key(f"colour by {title}: {len(scene.classes):,} values, so colours repeat")
        return
    for name, colour in zip(scene.classes, CLASSES, strict=False):
        sheet.entries.append((Patch(facecolor=colour), f"{title} = {short(name, 40)}"))


def _write_ids(axes: Axes, scene: Scene, framing: Framing) -> None:
    """Each takes the first corner of its point that is inside the panel and free, or is left out."""
    size = 72 * np.array(framing.inches)
    named = [(id, xy) for cloud in scene.clouds for id, xy in zip(cloud.ids, cloud.xy, strict=False)]
    spots = [(xy - framing.low) / (framing.high - framing.low) * size for _, xy in named]
    taken = [(spot - 3, spot + 3) for spot in spots]
    for (id, xy), spot in zip(named, spots, strict=True):
        box = np.array([5.0 * len(short(id)), 9.0])
        for offset in (5, 4), (-5 - box[0], 4), (5, -13), (-5 - box[0], -13):
            low, high = spot + offset, spot + offset + box
            if (low >= 0).all() and (high <= size).all() and not any(((low < b) & (a < high)).all() for a, b in taken):
                taken.append((low, high))
                axes.annotate(
                    short(id),
                    xy,
                    (np.sign(offset[0]) * 5, offset[1]),
                    textcoords="offset points",
                    ha="left" if offset[0] > 0 else "right",
                    va="bottom",
                    size=8,
                    color=INK,
                    zorder=_IDS,
                    path_effects=[withStroke(linewidth=2, foreground="white")],
                )
                break
