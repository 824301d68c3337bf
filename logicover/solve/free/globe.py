"""Free centres on the sphere. Balls are caps: a point [lat, lon], and a radius in km.

A stereographic projection turns each cap that misses its pole into a disc, and so the problem into one in the plane.
Rows whose caps hold the pole are left out, which keeps the bound true, and a centre at the pole meets them all.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from logicover.geometry.metrics import EARTH_RADIUS_KM, METRICS
from logicover.geometry.points import Points
from logicover.outcome import Stop
from logicover.runtime.run import OutOfTime, Run
from logicover.solve.free.arcs import SLACKS
from logicover.solve.free.balls import Balls
from logicover.solve.free.incumbent import CentresIncumbent, fewest_columns, most_entries
from logicover.solve.free.search import Placement, fewest_centres
from logicover.solve.settings import Settings
from logicover.solve.stopping import stop_of

_POLES_TRIED = 500
_CAPS_SAMPLED = 4000
_CLEARANCE = 1e-3  # radians between the pole and a cap, short of which its disc is too large to compute with
_SHIFT = 1.0  # of the plane, so that the balls' slack allows for the rounding of degrees
_MARGIN = 0.25  # of that slack, by which discs are narrowed so that their centres hold on the sphere
_LEAST_CROSSED = 100  # km; the crossings of smaller rims are not computed within their slack
_DIGITS = 9  # of a degree, that a centre is rounded to where it can be


def fewest_on_the_globe(
    caps: Balls, sites: np.ndarray, start: np.ndarray | None, settings: Settings, run: Run
) -> Placement:
    """As `fewest_centres`."""
    angles = np.minimum(caps.radii / EARTH_RADIUS_KM, np.pi)
    chords = Balls(_on_sphere(caps.points), 2 * np.sin(angles / 2), caps.rows)
    chart = _Chart(_pole(chords.points, angles))
    at_the_pole = np.zeros(caps.height, bool)
    at_the_pole[caps.rows[chart.polar_angles(chords.points) + angles > np.pi - _CLEARANCE]] = True
    kept, patient = ~at_the_pole[caps.rows], run.unstoppable()

    def lifted(found: Placement) -> Placement:
        centres = _in_degrees(chart.lifted(found.centres))
        for spare in _in_degrees(chart.axes[2:] * -1)[: int(at_the_pole.any())], None:
            if not len(missed := _missed(caps, chords, centres, patient)):
                break
            centres = np.vstack([centres, caps.points[caps.firsts[missed]] if spare is None else spare])
        return replace(found, centres=_needed(caps, chords, centres, patient))

    if at_the_pole.all():
        found = lifted(Placement(np.zeros((0, 2)), 1))
    else:
        discs = Balls(*chart.discs(chords.points[kept], angles[kept]), caps.of_rows(~at_the_pole).rows)
        discs = replace(discs, radii=np.maximum(discs.widened(-_MARGIN).radii, 0))
        planar = run.share(0.7) if at_the_pole.any() else run
        places = chart.flat(_on_sphere(sites)), None if start is None else chart.flat(_on_sphere(start))
        found = lifted(fewest_centres(discs, *places, settings, planar.keeping(lifted)))
    if start is not None and len(start) < len(found.centres) and not len(_missed(caps, chords, start, patient)):
        found = replace(found, centres=start)
    if at_the_pole.any() and found.bound < len(found.centres):
        found = _among_crossings(caps, chords, found, settings, run)
    rounded = np.round(found.centres, _DIGITS) + 0.0
    return found if len(_missed(caps, chords, rounded, patient)) else replace(found, centres=rounded)


class _Chart:
    """The projection from a pole onto the plane through the equator."""

    def __init__(self, pole: np.ndarray) -> None:
        self.axes = np.vstack([np.linalg.svd(pole[None])[2][1:], -pole])

    def polar_angles(self, points: np.ndarray) -> np.ndarray:
        """From the point opposite the pole."""
        x, y, z = self.axes @ points.T
        return np.arctan2(np.hypot(x, y), z)

    def discs(self, points: np.ndarray, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        turned = points @ self.axes.T
        scales = 1 / (turned[:, 2] + np.cos(angles))
        return turned[:, :2] * scales[:, None] + _SHIFT, np.sin(angles) * scales

    def flat(self, points: np.ndarray) -> np.ndarray:
        """Without those at the pole."""
        points = points[self.polar_angles(points) < np.pi - _CLEARANCE]
        return self.discs(points, np.zeros(len(points)))[0]

    def lifted(self, places: np.ndarray) -> np.ndarray:
        places = places - _SHIFT
        squares = np.square(places).sum(axis=1, keepdims=True)
        return np.hstack([2 * places, 1 - squares]) / (1 + squares) @ self.axes


def _pole(points: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Opposite the data if that is far from every cap, and else the clearest of evenly spread places."""
    mean, turns = points.mean(axis=0), np.arange(_POLES_TRIED) + 0.5
    spread = np.column_stack([np.degrees(np.arcsin(1 - 2 * turns / _POLES_TRIED)), turns * 180 * (3 - 5**0.5)])
    poles = np.vstack([-mean / np.linalg.norm(mean) if mean.any() else points[0], _on_sphere(spread)])

    def gaps(some: slice, poles: np.ndarray) -> np.ndarray:
        return np.arccos(np.clip(poles @ points[some].T, -1, 1)) - angles[some]

    if gaps(slice(None), poles[:1]).min() > 1:
        return poles[0]
    return poles[gaps(slice(None, None, 1 + len(points) // _CAPS_SAMPLED), poles).min(axis=1).argmax()]


def _on_sphere(degrees: np.ndarray) -> np.ndarray:
    return Points(degrees).on_sphere.matrix


def _in_degrees(points: np.ndarray) -> np.ndarray:
    x, y, z = points.T
    return np.degrees(np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]))


def _holding(caps: Balls, chords: Balls, centres: np.ndarray, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of a row and a centre that meets it, to the last bit as the verifier has them."""
    i, j = chords.widened(1).holding(_on_sphere(centres), run)
    inside = METRICS["haversine"].between(Points(caps.points), i, Points(centres), j) <= caps.radii[i]
    return caps.rows[i[inside]], j[inside]


def _missed(caps: Balls, chords: Balls, centres: np.ndarray, run: Run) -> np.ndarray:
    return np.flatnonzero(np.bincount(_holding(caps, chords, centres, run)[0], minlength=caps.height) == 0)


def _needed(caps: Balls, chords: Balls, centres: np.ndarray, run: Run) -> np.ndarray:
    """Without the centres to spare."""
    rows, columns = _holding(caps, chords, centres, run)
    matrix = csr_array((np.ones(len(rows), bool), (rows, columns)), (caps.height, len(centres))).astype(np.float64)
    return centres[fewest_columns(matrix, len(centres), Settings("greedy"), run).chosen]


def _among_crossings(caps: Balls, chords: Balls, found: Placement, settings: Settings, run: Run) -> Placement:
    """Caps that share a point share one where two rims cross, or else one of them lies in the others."""
    if float(caps.count) ** 3 > most_entries(run) or caps.radii.min() < _LEAST_CROSSED:
        return found
    best = CentresIncumbent(chords, settings, _on_sphere(found.centres))
    with suppress(OutOfTime):
        for widening in -1, 1:
            places = np.vstack([chords.points, _crossings(chords.widened(widening))])
            chosen, bound = best.choose(chords.widened(SLACKS * (widening > 0)), places, run, run.share(0.5))
            if widening > 0:
                found = replace(found, bound=max(found.bound, bound))
            elif len(chosen) < len(found.centres) and not len(_missed(caps, chords, _in_degrees(chosen), run)):
                found = replace(found, centres=_in_degrees(chosen))
    return replace(found, stop=stop_of(run) if found.bound < len(found.centres) else Stop.FINISHED)


def _crossings(chords: Balls) -> np.ndarray:
    """A point of each rim, and the two where each pair of rims cross."""
    points, heights = chords.points, 1 - np.clip(chords.radii, 0, 2) ** 2 / 2
    aside = np.cross(points, np.eye(3)[np.abs(points).argmin(axis=1)])
    on_rims = points * heights[:, None] + aside * np.sqrt((1 - heights**2) / np.square(aside).sum(axis=1))[:, None]
    i, j = np.triu_indices(chords.count, 1)
    normals, cosines = np.cross(points[i], points[j]), (points[i] * points[j]).sum(axis=1)
    squares = np.square(normals).sum(axis=1)
    weights = (heights[i] - heights[j] * cosines) / squares, (heights[j] - heights[i] * cosines) / squares
    middles = weights[0][:, None] * points[i] + weights[1][:, None] * points[j]
    offsets = normals * np.sqrt((1 - np.square(middles).sum(axis=1)) / squares)[:, None]
    places = np.vstack([on_rims, middles + offsets, middles - offsets])
    return places[np.isfinite(places).all(axis=1)]
