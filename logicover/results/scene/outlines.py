"""The shape of a metric's balls in a view."""

from __future__ import annotations

import numpy as np

from logicover.geometry.metrics import EARTH_RADIUS_KM
from logicover.results.scene.parts import DrawnBalls
from logicover.results.scene.views import Line, Map, Projection, View

MOST_BALLS = 6000

_CORNERS = {
    "manhattan": np.array([[1, 0], [0, 1], [-1, 0], [0, -1], [1, 0]]),
    "chebyshev": np.array([[1, 1], [-1, 1], [-1, -1], [1, -1], [1, 1]]),
}
_WIDEST = 1e150


def has_balls(view: View, metric: str) -> bool:
    if isinstance(view, Map) and view.west is not None:
        return metric == "haversine"
    return not isinstance(view, Projection) and metric in ("dist", *_CORNERS)


def balls_around(
    view: View, metric: str, centres: np.ndarray, radii: np.ndarray, classes: np.ndarray | None, label: str
) -> DrawnBalls:
    """`radii` has a row for each centre, with one radius, or with one for each axis."""
    kept = np.flatnonzero(np.isfinite(centres).all(axis=1) & ((radii >= 0) & (radii < _WIDEST)).all(axis=1))
    centres, radii, steps = centres[kept], radii[kept], 96 if len(kept) < 200 else 24
    if metric == "haversine":
        assert isinstance(view, Map) and view.west is not None
        areas, rims, sources = _geodesic(centres, radii / EARTH_RADIUS_KM, view.west, steps // 2)
        kept = kept[sources]
    else:
        turn = np.linspace(0, 2 * np.pi, steps + 1)
        unit = _CORNERS.get(metric, np.column_stack([np.cos(turn), np.sin(turn)]))
        if isinstance(view, Line):
            unit = np.array([[-1, 0], [1, 0]])
        areas = rims = centres[:, None] + radii[:, None] * unit
    return DrawnBalls(label, areas, rims, None if classes is None else classes[kept])


def _geodesic(
    centres: np.ndarray, angles: np.ndarray, west: float, steps: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Areas, rims and the centre of each area. A ball that crosses the map's edge comes in again at the other.

    A ball is traced by its half-width at each latitude, which also holds for one that covers a pole, or both.
    """
    latitude, angles = np.radians(centres[:, 1:]), np.minimum(angles, np.pi)
    south, north = latitude - angles, latitude + angles
    low, high = np.maximum(south, -np.pi - south), np.minimum(north, np.pi - north)
    up = low + (high - low) * (1 - np.cos(np.linspace(0, np.pi, steps + 1))) / 2
    share = (np.sin(angles / 2) ** 2 - np.sin((up - latitude) / 2) ** 2) / (np.cos(up) * np.cos(latitude))
    half = 2 * np.arcsin(np.sqrt(np.clip(share, 0, 1)))
    # Around a pole the rim is a parallel, which all the latitudes above fall on.
    half = np.where(high - low < 1e-6 * angles, np.linspace(0, np.pi, steps + 1), half)
    over_south, over_north = south < -np.pi / 2, north > np.pi / 2
    half = np.where((high - low < 1e-6 * angles) & ~over_north, np.pi - half, half)
    half = np.hstack([np.pi * over_south, half, np.pi * over_north])
    up = np.hstack([np.maximum(south, -np.pi / 2), up, np.minimum(north, np.pi / 2)])
    half, up = np.degrees(half), np.degrees(up)

    shifted, widest = centres[:, :1] + [0, -360, 360], half.max(axis=1, keepdims=True)
    sources, copies = np.nonzero((shifted + widest >= west) & (shifted - widest <= west + 360))
    middle = shifted[sources, copies][:, None]
    right, left = (np.stack([middle + sign * half[sources], up[sources]], axis=2) for sign in (1, -1))
    return np.hstack([right, left[:, ::-1]]), np.vstack([right[:, 1:-1], left[:, 1:-1]]), sources
