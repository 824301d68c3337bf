"""Exact pricing over a finite set of candidates, and the working set to begin with."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from scipy.sparse import issparse

from logicover.geometry.kernels import FAINTEST
from logicover.geometry.tiles import thinned
from logicover.runtime.run import Run
from logicover.solve.mixture.generation import Columns, Priced
from logicover.solve.mixture.master import Fit
from logicover.solve.mixture.responses import Matrix, Responses, some_columns

_MOST_STORED = 128e6  # bytes of all the candidates' responses
_FEWEST_ADDED = 100
_APART = 0.3  # bandwidths between the centres that join in one round; nearer ones would bring the same news
_MOST_PAIRS_AT_FIRST = 3_000_000_000  # more, and the first whole pass waits for the pool
_POOL_SHARE = 0.05
_POOL_YIELD = 0.03  # of the last whole pass, under which the pool is spent
_FEWEST_RESPONSES = 10  # a point's, in all, as multiples of its strongest
_WEAKEST_START = 1e-3  # of a point's strongest response


class Candidates:
    is_exact, patience = True, 4

    def __init__(self, responses: Responses, centres: np.ndarray, run: Run) -> None:
        self._responses, self._centres, self._run = responses, centres, run
        self._random = np.random.default_rng(run.seed)
        self._pool, self._excess = np.zeros(0, np.intp), 0.0  # as of the last whole pass
        if responses.count * len(centres) > _MOST_PAIRS_AT_FIRST:
            self._pool = self._random.integers(
                len(centres), size=max(200, _MOST_PAIRS_AT_FIRST // 10 // responses.count)
            )

    @cached_property
    def _stored(self) -> Matrix | None:
        entries, room = self._responses.count * len(self._centres), min(_MOST_STORED, self._run.memory / 16)
        if 8 * entries > room and 200 * entries * self._responses.density(self._centres, self._run) > 12 * room:
            return None
        return self._responses.columns(self._centres, self._run)

    def columns(self, keys: np.ndarray, run: Run) -> Columns:
        centres, stored = self._centres[keys], self._stored
        return Columns(
            keys, centres, self._responses.columns(centres, run) if stored is None else some_columns(stored, keys)
        )

    def start(self, nearest: np.ndarray, hinted: np.ndarray, run: Run) -> Columns:
        """The hinted candidates, and enough of the points' nearest ones that every point responds."""
        keys, weak, radius = hinted, np.arange(len(nearest)), self._responses.tiles.bandwidth
        radius *= 0.8 if self._responses.kernel.compact else 1.5
        for is_last in False, False, False, True:
            if len(keys):
                columns = self.columns(keys, run)
                strongest = columns.matrix.max(axis=1)
                weak = np.flatnonzero(
                    (strongest.toarray().ravel() if issparse(strongest) else strongest) < _WEAKEST_START
                )
            wanted = np.setdiff1d(nearest[weak[np.isfinite(self._responses.log_scale[weak])]], keys)
            if len(keys) and not len(wanted):
                return columns
            wanted = wanted if len(wanted) else nearest[:1]
            keys = np.append(
                keys, wanted if is_last else wanted[thinned(self._centres[wanted], radius, len(wanted), run)]
            )
            radius /= 2
        return self.columns(keys, run)

    def all_if_scattered(self) -> Columns | None:
        """If a point responds to few candidates, most will be centres, and leaving some out only costs rounds."""
        if self._stored is None or self._stored.sum() > _FEWEST_RESPONSES * self._responses.count:
            return None
        distinct = {centre.tobytes(): key for key, centre in reversed(list(enumerate(self._centres)))}
        return self.columns(np.array(sorted(distinct.values())), self._run)

    def price(self, working: Columns, fit: Fit, level: float, run: Run) -> Priced:
        """Without stored responses a whole pass is dear, so the likeliest candidates are tried first."""
        responses, duals = self._responses, fit.duals
        if len(pool := np.setdiff1d(self._pool, working.keys)):
            scores = responses.scores(self._centres[pool], duals, run)
            if scores.max() > level + max(_POOL_YIELD * self._excess, 1e-11 * abs(level)):
                return Priced(float(scores.max()), self._best(pool, scores, fit, level, run), is_partial=True)
        scores = responses.scores(self._centres, duals, run) if self._stored is None else duals @ self._stored
        total = float(np.abs(duals).sum())
        top = float(scores.max()) + responses.error * (total if duals.min() < 0 else float(scores.max()))
        top += 0.0 if responses.kernel.compact else math.exp(-FAINTEST) * total
        if self._stored is None:
            self._pool, self._excess = self._likeliest(scores), top - level
        scores[working.keys] = -np.inf
        return Priced(top, self._best(np.arange(len(scores)), scores, fit, level, run))

    def _likeliest(self, scores: np.ndarray) -> np.ndarray:
        """The highest, and a sample of the rest, since the scores even out as the highest join."""
        count = int(_POOL_SHARE * len(scores))
        return np.union1d(np.argsort(-scores, kind="stable")[:count], self._random.integers(len(scores), size=count))

    def _best(self, keys: np.ndarray, scores: np.ndarray, fit: Fit, level: float, run: Run) -> Columns | None:
        wanted = np.flatnonzero(scores > level + 1e-11 * abs(level))
        if not len(wanted):
            return None
        keys = keys[wanted[np.argsort(-scores[wanted], kind="stable")]]
        most = max(_FEWEST_ADDED, int(np.count_nonzero(fit.weights)))
        return self.columns(
            keys[thinned(self._centres[keys], _APART * self._responses.tiles.bandwidth, most, run)], run
        )
