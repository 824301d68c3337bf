"""How points of any dimension come to lie in the plane of a picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse, vstack

from logicover.geometry.axes import latitude_among
from logicover.query.values import Value

_FARTHEST = 1e150  # beyond it, spans and squares overflow
_SAMPLED_ENTRIES = 2_000_000  # that principal axes are found from
_OPEN_SEA = 120  # degrees of longitude without a point, which let a map be cut there


class View:
    """The plane itself."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = tuple(labels)

    def place(self, points: Value) -> np.ndarray:
        """NaN for a point that has no place."""
        xy = self._flat(points)
        if not np.abs(xy).max(initial=0) <= _FARTHEST:
            xy[~(np.abs(xy) <= _FARTHEST).all(axis=1)] = np.nan
        if points.undefined is not None:
            xy[points.undefined != 0] = np.nan
        return xy

    def _flat(self, points: Value) -> np.ndarray:
        return _dense(points)


class Line(View):
    """The second coordinate is 0, and is the picture's to use."""

    def _flat(self, points: Value) -> np.ndarray:
        return np.column_stack([_dense(points), np.zeros(len(points.data))])


class Map(View):
    """Longitude across and latitude up. On a sphere, longitudes run for 360° from `west`."""

    def __init__(self, parts: Sequence[Value], latitude: int, on_sphere: bool) -> None:
        super().__init__(("longitude", "latitude"))
        self.latitude = latitude  # which of the two coordinates it is
        self.west = _best_cut([_dense(part)[:, 1 - latitude] for part in parts]) if on_sphere else None

    def _flat(self, points: Value) -> np.ndarray:
        xy = _dense(points)[:, [1 - self.latitude, self.latitude]]
        if self.west is not None:
            xy[:, 0] -= 360 * np.floor((xy[:, 0] - self.west) / 360)
        return xy


class Projection(View):
    """Onto the first two principal axes of a sample. With `directions`, points are first scaled to length 1."""

    def __init__(self, parts: Sequence[Value], directions: bool) -> None:
        self.dimension, self.directions = parts[0].of.dimension, directions
        self._mean, self._axes, shares = _principal_axes(self._sample(parts))
        super().__init__(
            [f"principal component {k + 1} ({share:.0%} of the variance)" for k, share in enumerate(shares)]
        )

    def _sample(self, parts: Sequence[Value]) -> Any:
        count, width = sum(len(part.data) for part in parts), max(part.of.width for part in parts)
        share = min(1.0, np.clip(_SAMPLED_ENTRIES // width, 200, 20_000) / max(count, 1))
        random, blocks = np.random.default_rng(0), []
        for part in parts:
            rows = part.data[random.random(len(part.data)) < share]
            blocks.append(self._scaled(part.of.rows(rows if part.of.extreme is None else rows[~part.of.extreme[rows]])))
        return vstack(list(map(csr_array, blocks)), "csr") if any(map(issparse, blocks)) else np.vstack(blocks)

    def _scaled(self, rows: Any) -> Any:
        if not self.directions or not rows.shape[0]:
            return rows
        lengths = np.sqrt((rows * rows).sum(axis=1))
        return diags_array(1 / np.where(lengths > 0, lengths, 1)) @ rows

    def _flat(self, points: Value) -> np.ndarray:
        xy, step = np.empty((len(points.data), 2)), points.of.block * 4
        for start in range(0, len(xy), step):
            xy[start : start + step] = self._scaled(points.of.rows(points.data[start : start + step])) @ self._axes
        return xy - self._mean @ self._axes


def view_of(parts: Sequence[Value], names: Sequence[str], metric: str | None) -> View:
    """For points of one dimension. `names` are those of their coordinates, if they have any."""
    dimension = parts[0].of.dimension
    if dimension > 2:
        return Projection(parts, directions=metric == "cosine_dist")
    if len(names) != dimension:
        names = ["coordinate"] if dimension == 1 else ["coordinate 0", "coordinate 1"]
    if dimension == 1:
        return Line([names[0], ""])
    latitude = latitude_among(names)
    if metric == "haversine":
        return Map(parts, 0, on_sphere=True)
    if latitude is not None and not any((np.abs(_dense(part)[:, latitude]) > 90).any() for part in parts):
        # Any other metric takes degrees for plain numbers, so its balls do not cross the date line.
        return Map(parts, latitude, on_sphere=metric is None)
    return View(names)


def _dense(points: Value) -> np.ndarray:
    rows = points.of.rows(points.data)
    return rows.toarray() if points.of.sparse else rows


def _best_cut(longitudes: Sequence[np.ndarray]) -> float:
    """The date line, unless the points lie across it and leave a wide gap elsewhere."""
    degrees = np.concatenate(longitudes)
    degrees = np.floor(degrees[np.abs(degrees) < 1e9]).astype(np.int64)
    taken = np.flatnonzero(np.bincount((degrees + 180) % 360)) - 180
    if len(taken) < 2:
        return -180.0
    gaps = np.diff(taken, append=taken[0] + 360)
    widest = int(gaps.argmax())
    return float(taken[widest] + gaps[widest] / 2) if gaps[widest] > max(_OPEN_SEA, gaps[-1]) else -180.0


def _principal_axes(sample: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, two axes and their shares of the variance, by subspace iteration, which keeps sparse points sparse."""
    count, dimension = sample.shape
    if count < 2:
        return np.zeros(dimension), np.eye(dimension, 2), np.zeros(2)
    mean = offset = np.asarray(sample.mean(axis=0))
    if not issparse(sample):
        sample, offset = sample - mean, np.zeros(dimension)
    used = np.unique(sample.indices) if issparse(sample) else np.arange(dimension)
    if len(used) < 2:
        used = np.union1d(used, [0, 1])
    sample, offset = sample[:, used] if len(used) < dimension else sample, offset[used]
    basis = np.random.default_rng(0).normal(size=(len(used), min(8, len(used))))
    for _ in range(5):
        basis = np.linalg.qr(sample.T @ (sample @ basis - offset @ basis))[0]
    scores = sample @ basis - offset @ basis
    variances, turn = np.linalg.eigh(scores.T @ scores)
    axes = np.zeros((dimension, 2))
    axes[used] = basis @ turn[:, :-3:-1]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    total = float((sample * sample).sum() - count * offset @ offset)
    return mean, axes, np.clip(variances[:-3:-1] / total, 0, 1) if total > 0 else np.zeros(2)
