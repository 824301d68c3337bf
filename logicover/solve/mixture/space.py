"""Pricing over all of space, by mean shift from many starts. It finds local modes, so it proves nothing."""

from __future__ import annotations

import itertools

import numpy as np

from logicover.geometry.kernels import KERNELS, Disc, Kernel, SoftDisc
from logicover.geometry.shift import climb
from logicover.geometry.tiles import Tiles, thinned
from logicover.runtime.run import Run
from logicover.solve.mixture.generation import Columns, Priced
from logicover.solve.mixture.master import Fit
from logicover.solve.mixture.responses import Responses
from logicover.solve.mixture.starts import starts_among

_PAIRS_A_STEP = 6e5  # of a point and a start of one kind
_FEWEST_STARTS, _MOST_STARTS = 150, 1000
_FEWEST_ADDED = 100
_STEPS = 12  # between two thinnings of the climbers
_SAME = 0.03  # bandwidths within which two climbers are taken to be on one hill
_RIM_WIDTHS = (0.6, 0.2, 0.05, 0.01, 0.001)


class SpacePricing:
    is_exact, patience = False, 8

    def __init__(self, responses: Responses, seed: int) -> None:
        self.responses, self._random, self._serial = responses, np.random.default_rng(seed), itertools.count()

    def columns(self, centres: np.ndarray, run: Run) -> Columns:
        keys = np.fromiter(self._serial, np.intp, len(centres))
        return Columns(keys, centres, self.responses.columns(centres, run))

    def price(self, working: Columns, fit: Fit, level: float, run: Run) -> Priced:
        kernel, bandwidth = self.responses.kernel, self.responses.tiles.bandwidth
        weighted = np.flatnonzero(np.abs(fit.duals) > 1e-10 * np.abs(fit.duals).max())
        tiles = Tiles(self.responses.tiles.points[weighted], bandwidth)
        duals, support = fit.duals[weighted][tiles.order], working.centres[fit.weights > 0]
        count = int(np.clip(_PAIRS_A_STEP / len(weighted), _FEWEST_STARTS, _MOST_STARTS))
        starts = np.vstack([support, starts_among(tiles.points, duals, kernel, bandwidth, count, self._random)])
        if isinstance(kernel, Disc):
            found = self._disc_modes(tiles, duals, starts, run)
        else:
            found = self._modes(tiles, kernel, duals, starts, run)
        if duals.min() < 0:  # where a response only hurts, a centre that reaches no point may be the best
            corner = self.responses.tiles.points.max(axis=0)
            found = np.vstack([found, corner + 1.5 * kernel.reach(0) * bandwidth])
        scores = self.responses.scores(found, fit.duals, run)
        wanted = np.flatnonzero(scores > level + 1e-9 * abs(level))
        if not len(wanted):
            return Priced(float(scores.max()), None)
        wanted = wanted[np.argsort(-scores[wanted], kind="stable")]
        if isinstance(kernel, Disc):  # discs that hold the same points score the same
            wanted = wanted[
                np.append(True, np.diff(scores[wanted]) < -1e-12 * abs(level)) | (np.arange(len(wanted)) < 50)
            ]
        apart = thinned(found[wanted], _SAME * bandwidth, max(_FEWEST_ADDED, len(support)), run)
        return Priced(float(scores.max()), self.columns(found[wanted[apart]], run))

    def _modes(self, tiles: Tiles, kernel: Kernel, duals: np.ndarray, centres: np.ndarray, run: Run) -> np.ndarray:
        for _ in range(3):
            centres = climb(tiles, kernel, duals, centres, _STEPS, run)
            centres = centres[np.argsort(-Responses(tiles, kernel).scores(centres, duals, run), kind="stable")]
            centres = centres[thinned(centres, _SAME * tiles.bandwidth, len(centres), run)]
        return centres

    def _disc_modes(self, tiles: Tiles, duals: np.ndarray, starts: np.ndarray, run: Run) -> np.ndarray:
        """A disc has no slope. Climb Epanechnikov's kernel, which is under it, and discs with an ever steeper rim."""
        found = [starts, climb(tiles, KERNELS["epanechnikov"], duals, starts, _STEPS // 2, run)]
        for width in _RIM_WIDTHS:
            starts = climb(tiles, SoftDisc(width), duals, starts, _STEPS // 2, run)
            found.append(starts)
        scores = np.array([Responses(tiles, KERNELS["disc"]).scores(centres, duals, run) for centres in found])
        return np.array(found)[scores.argmax(axis=0), np.arange(len(starts))]
