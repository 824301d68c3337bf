"""A blocked float32 matrix product: the index for many dimensions, and for inputs too small to repay loading Numba.

A pair's score is a·b − |b|²/2, which is (|a|² − dist²)/2, or just a·b for the inner product. Rounding moves it by less
than `error`·(|a|² + |b|²), so pairs that near the threshold are proposed as doubtful.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

from logicover.geometry.proposals import NOTHING, Located, Proposals
from logicover.runtime.run import Run, Shared

_MOST_ROWS = 2048
_TILE_ENTRIES = 1 << 21
_ROW_SHIFT = 33
_SPARSE_WIDTH = 400  # the dense width that costs as much
_UNDERFLOW = 1e-35  # of float32 products, after scaling to 1


class ProductIndex:
    def __init__(self, queries: Located, candidates: Located, euclidean: bool, run: Run) -> None:
        self._queries, self._candidates, self._run = queries, candidates, run
        self._half = 0.5 if euclidean else 0.0
        a, b = queries.points, candidates.points
        same_labels = queries.labels is None or np.array_equal(queries.labels, np.asarray(candidates.labels))
        self._self_join = a is b and same_labels and not queries.groups.any()
        self._scores, self._passing = _tiles()
        if issparse(a) != issparse(b):
            a, b = csr_array(a), csr_array(b)
        terms = max(int(np.diff(m.indptr).max(initial=0)) for m in (a, b)) if issparse(a) else a.shape[1]
        self._error = (terms + 8) * 2.0**-23
        # Far from the origin the norms would swamp the distances. Centring a sparse matrix would fill it.
        centre = b.mean(axis=0, dtype=np.float64) if euclidean and not issparse(b) else np.zeros(1)
        largest = max(m.max() for m in (a, b)), min(m.min() for m in (a, b))
        self._scale = 1 / max(float(max(largest[0] - centre.min(), centre.max() - largest[1])), 1e-140)
        self._a, self._a_norms = self._scaled(a, centre, lambda norms: np.ones(len(norms)))
        self._order = np.argsort(candidates.groups, kind="stable")
        self._groups = candidates.groups[self._order]
        b = b[self._order] if self._groups.any() else b
        self._b, self._b_norms = self._scaled(b, centre, lambda norms: (self._error - self._half) * norms)
        self._shared: Shared | None = None

    def _scaled(self, points: Any, centre: np.ndarray, last_coordinate: Any) -> tuple[Any, np.ndarray]:
        """The points in float32 with one more coordinate, which adds the candidate's norm inside the product."""
        if issparse(points):
            scaled = points * self._scale
            norms = (scaled * scaled).sum(axis=1)
            return csr_array(hstack([scaled, csr_array(last_coordinate(norms)[:, None])]), dtype=np.float32), norms
        extended, norms = np.empty((len(points), points.shape[1] + 1), np.float32), np.empty(len(points))
        step = max(1, (1 << 16) // points.shape[1])
        for start in range(0, len(points), step):
            part = slice(start, start + step)
            scaled = (points[part] - centre) * self._scale
            extended[part, :-1], norms[part] = scaled, np.einsum("ij,ij->i", scaled, scaled)
        extended[:, -1] = last_coordinate(norms)
        return extended, norms

    def within(
        self, rows: np.ndarray, outer: np.ndarray, inner: np.ndarray, limit: int, block: int
    ) -> Iterator[Proposals]:
        """The candidates within `outer` of these queries; those not within `inner` are doubtful."""
        margin = self._error * self._a_norms[rows] + _UNDERFLOW
        least = np.nextafter((self._score_at(rows, outer) - margin).astype(np.float32), np.float32(-np.inf))
        sure = self._score_at(rows, inner) + margin
        # A set joined with itself at one radius is symmetric. While their mirror images fit in memory, the pairs of
        # the first `mirrored` rows also serve the later rows, which then skip those columns.
        every_pair = len(rows) == len(self._order) <= limit and not self._groups.any()
        symmetric = self._self_join and every_pair and (outer == outer[0]).all() and (inner == inner[0]).all()
        mirrored, waiting = 0, NOTHING
        start, step = 0, max(1, min(_MOST_ROWS, 4 * block // len(self._order)))
        # Where a row is cut depends on the size of its block, so only a join that cuts none may go in waves.
        width = self._a.shape[1] if isinstance(self._a, np.ndarray) else _SPARSE_WIDTH
        seconds = 1e-9 * len(rows) * len(self._order) * (1 + width / 60)
        slots = self._run.slots_for(seconds) if limit >= len(self._order) else 0
        while start < len(rows):
            wave = [slice(first, first + step) for first in range(start, len(rows), step)[: 2 * slots or 1]]
            mirroring, most = symmetric and mirrored == start, 0
            tasks = [(rows[p], least[p], sure[p], limit, p.start if mirroring else mirrored) for p in wave]
            blocks = self._on_cluster(tasks) if slots else [self._block(*tasks[0])]
            for part, (keys, cut) in zip(wave, blocks, strict=True):
                due = waiting < part.stop << _ROW_SHIFT
                keys = np.sort(np.concatenate([keys + (part.start << _ROW_SHIFT), waiting[due]]))
                waiting = waiting[~due]
                i, j, doubtful = keys >> _ROW_SHIFT, (keys >> 1) & 0xFFFFFFFF, keys & 1
                # The later blocks of a wave have skipped these columns already.
                if mirroring and (part is not wave[-1] or len(waiting) < 2 * block):
                    mirrored, waiting = part.stop, np.concatenate([waiting, _keys(j, i, doubtful)[j >= part.stop]])
                yield Proposals(rows[i], j, np.flatnonzero(doubtful), cut)
                most = max(most, len(keys))
            start, step = wave[-1].stop, max(1, min(_MOST_ROWS, 4 * step, block * step // (most + 1)))

    def _on_cluster(self, tasks: list[tuple[Any, ...]]) -> list[tuple[np.ndarray, np.ndarray]]:
        if self._shared is None:
            bare = copy.copy(self)
            bare._queries, bare._candidates = (replace(side, points=None) for side in (self._queries, self._candidates))
            del bare._scores, bare._passing
            self._shared = Shared((bare,))
        return self._run.map(
            partial(ProductIndex._block_apart, self._shared.objects[0], self._run), tasks, self._shared
        )

    def _block_apart(self, run: Run, task: tuple[Any, ...]) -> tuple[np.ndarray, np.ndarray]:
        """With tiles of its own, since a worker's threads share the index."""
        own = copy.copy(self)
        own._run, (own._scores, own._passing) = run, _tiles()
        return own._block(*task)

    def _score_at(self, rows: np.ndarray, radius: np.ndarray) -> np.ndarray:
        if not self._half:
            return -radius * self._scale * self._scale
        return np.where(radius < 0, np.inf, (self._a_norms[rows] - (radius * self._scale) ** 2) / 2)

    def _block(
        self, rows: np.ndarray, least: np.ndarray, sure: np.ndarray, limit: int, skipped: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The keys of these rows' pairs, past the first `skipped` columns, and the rows that reached the limit."""
        groups = self._queries.groups[rows]
        counts = np.zeros(len(rows), np.intp)
        keys = [NOTHING]
        for group in np.unique(groups[groups >= 0]):
            active = np.flatnonzero(groups == group)
            start, stop = np.searchsorted(self._groups, [group, group + 1])
            start, a = max(start, skipped), self._a[rows[active]]
            while start < stop and len(active):
                self._run.check()
                end = min(stop, start + _TILE_ENTRIES // len(active))
                if limit < len(self._order):
                    end = min(end, start + max(256, 4 * limit, start))
                i, j, scores = self._at_least(a, self._b[start:end], least[active])
                i, j = active[i], j + start
                doubtful = scores - 2 * self._error * self._b_norms[j] <= sure[i]
                j = self._order[j]
                if self._queries.labels is not None and self._candidates.labels is not None:
                    differ = self._queries.labels[rows[i]] != self._candidates.labels[j]
                    i, j, doubtful = i[differ], j[differ], doubtful[differ]
                keys.append(_keys(i, j, doubtful))
                counts += np.bincount(i, minlength=len(rows))
                if not (wanting := counts[active] < limit).all():
                    active, a = active[wanting], a[np.flatnonzero(wanting)]
                start = end
        return np.concatenate(keys), rows[counts >= limit]

    def _at_least(self, a: Any, b: Any, least: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        shape = a.shape[0], b.shape[0]
        scores, passing = (tile[: shape[0] * shape[1]].reshape(shape) for tile in (self._scores, self._passing))
        scores = (a @ b.T).toarray() if issparse(a) else np.matmul(a, b.T, out=scores)
        entries = np.flatnonzero(np.greater_equal(scores, least[:, None], out=passing))
        i, j = np.divmod(entries, shape[1])
        return i, j, scores[i, j]


def _tiles() -> tuple[np.ndarray, np.ndarray]:
    return np.empty(_TILE_ENTRIES, np.float32), np.empty(_TILE_ENTRIES, bool)


def _keys(rows: np.ndarray, columns: np.ndarray, doubtful: np.ndarray) -> np.ndarray:
    """Pairs as numbers that sort by row, then column."""
    return (rows << _ROW_SHIFT) | (columns << 1) | doubtful
