"""A blocked float32 matrix product: the index for many dimensions, and for inputs too small to repay loading Numba.

A pair's score is a·b − |b|²/2, which is (|a|² − dist²)/2, or just a·b for the inner product. Rounding moves it by less
than `error`·(|a|² + |b|²), so pairs that near the threshold are proposed as doubtful.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

from logicover.geometry.proposals import NOTHING, Located, Proposals
from logicover.run import Run

_MOST_ROWS = 2048
_TILE_ENTRIES = 1 << 21
_ROW_SHIFT = 33
_UNDERFLOW = 1e-35  # of float32 products, after scaling to 1


class ProductIndex:
    def __init__(self, queries: Located, candidates: Located, euclidean: bool, run: Run) -> None:
        self._queries, self._candidates, self._run = queries, candidates, run
        self._half = 0.5 if euclidean else 0.0
        a, b = queries.points, candidates.points
        same_labels = queries.labels is None or np.array_equal(queries.labels, np.asarray(candidates.labels))
        self._self_join = a is b and same_labels and not queries.groups.any()
        self._scores, self._passing = np.empty(_TILE_ENTRIES, np.float32), np.empty(_TILE_ENTRIES, bool)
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
        while start < len(rows):
            part, stop = slice(start, start + step), start + step
            keys, cut = self._block(rows[part], least[part], sure[part], limit, mirrored)
            due = waiting < stop << _ROW_SHIFT
            keys, waiting = np.sort(np.concatenate([keys + (start << _ROW_SHIFT), waiting[due]])), waiting[~due]
            i, j, doubtful = keys >> _ROW_SHIFT, (keys >> 1) & 0xFFFFFFFF, keys & 1
            if symmetric and mirrored == start and len(waiting) < 2 * block:
                mirrored, waiting = stop, np.concatenate([waiting, _keys(j, i, doubtful)[j >= stop]])
            yield Proposals(rows[i], j, np.flatnonzero(doubtful), cut)
            start, step = stop, max(1, min(_MOST_ROWS, 4 * step, block * step // (len(keys) + 1)))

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


def _keys(rows: np.ndarray, columns: np.ndarray, doubtful: np.ndarray) -> np.ndarray:
    """Pairs as numbers that sort by row, then column."""
    return (rows << _ROW_SHIFT) | (columns << 1) | doubtful
