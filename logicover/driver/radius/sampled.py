"""Steps for the p-center shape: each covers a growing sample of the rows, so the whole matrix is never built.

Fewer rows are a relaxation, so a level at which the sample needs too many members is infeasible. A cover of the sample
that fits the budget is an answer at some level, and the rows that it misses most join the sample.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from logicover.driver.radius.bracket import Bracket
from logicover.driver.radius.clusters import Clusters
from logicover.driver.radius.shape import Centring
from logicover.driver.radius.values import above
from logicover.ground.pattern import pattern_of, stacked
from logicover.model.program import Program
from logicover.outcome import Outcome
from logicover.runtime.budget import reserve
from logicover.runtime.run import Run
from logicover.solve.methods import solve
from logicover.solve.settings import Settings

_ROWS_A_PROBE = 16
_FEW_NONZEROS = 300_000  # of the whole matrix, up to which one cover of it is sooner found than many of samples
_MOST_NONZEROS = 10_000_000
_BYTES_A_NONZERO = 100
_SHARE_TO_SETTLE = 0.1  # of the time, for the first answer
_LOW_QUANTILE = 0.25  # a low level needs fewer rows to refute, and its covers are better spread
_FEW_COVERS = 2  # after a step that took no more, plain bisection is the faster
_PATIENCE = 12  # re-centrings that do not lower the level


class SampledSteps:
    def __init__(self, shape: Centring, bracket: Bracket, settings: Settings, run: Run) -> None:
        self._shape, self._bracket, self._run = shape, bracket, run
        self._settings = replace(settings, target=shape.most)
        self._random = np.random.default_rng(run.seed)
        self._rows = np.zeros(0, np.intp)
        self._quantile = _LOW_QUANTILE
        self._settling_seconds = 0.0  # the longest so far

    def begin(self) -> None:
        """Find a first answer, whose worst rows are the first sample."""
        shape, chosen = self._shape, self._bracket.answer
        clusters = Clusters.of(shape, shape.kept).filled(self._random)
        if chosen is not None and self._bracket.cost < clusters.level:
            clusters = Clusters.of(shape, np.flatnonzero(chosen), self._bracket.cost).filled(self._random)
        self._offer(clusters)
        self._rows = np.unique(clusters.farthest)
        alone = shape.distances.nearest(self._rows, clusters.levels[self._rows], shape.columns)
        self._bracket.prove(float(alone.levels.max()))
        self._settle(clusters, self._run.share(_SHARE_TO_SETTLE))

    def probe(self, start: float, stop: float) -> float | None:
        if len(sample := self._sample(start, stop)):
            rank = int(len(sample) * (self._quantile if stop == self._bracket.cost else 0.5))
            return float(np.partition(sample, rank)[rank])
        return start if start == self._bracket.bound and start < stop else None

    def decide(self, level: float, seconds: float) -> None:
        """Each cover has the `seconds`, and starts from the one before. Time is kept for re-centring the last."""
        shape, bracket = self._shape, self._bracket
        latest: Clusters | None = None
        covers = 0
        run = reserve(self._run, self._settling_seconds)
        while not (bracket.settles(level) or run.stopped):
            start = bracket.answer if latest is None else latest.mask
            rows, columns = self._part(level, start)
            outcome = self._cover(rows, columns, level, start, run.within(seconds))
            bracket.note(*outcome.notes)
            covers += 1
            self._quantile = 0.5 if covers <= _FEW_COVERS else _LOW_QUANTILE
            if outcome.bound > shape.most and len(columns) == len(shape.columns):
                bracket.prove(above(level))
                bracket.prove(self._least(rows, bracket.bound, bracket.cost))
                return
            if outcome.chosen is None or outcome.cost > shape.most:
                break
            latest = Clusters.of(shape, columns[outcome.chosen], bracket.cost)
            self._add_missed(latest, level)
            filled = latest.filled(self._random)
            self._add_missed(filled, level)
            self._offer(filled)
        # The last cover that fitted is spread as evenly as the search can manage, which re-centring cannot do alone.
        if latest is not None and not bracket.closed:
            self._settle(filled, self._run)

    def _add_missed(self, clusters: Clusters, level: float) -> None:
        self._rows = np.union1d(self._rows, clusters.farthest[clusters.levels[clusters.farthest] > level])

    def _offer(self, clusters: Clusters) -> None:
        if clusters.level < math.inf:
            self._bracket.offer(clusters.mask, clusters.level)

    def _settle(self, clusters: Clusters, run: Run) -> None:
        level, idle, started = clusters.level, 0, time.monotonic()
        for better in clusters.settling(self._random):
            self._offer(better)
            self._settling_seconds = max(self._settling_seconds, time.monotonic() - started)
            level, idle = better.level, idle + 1 if better.level == level else 0
            if run.stopped or idle > _PATIENCE or self._bracket.closed:
                return

    def _part(self, level: float, start: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns to cover with. If not all columns fit, a sample can find answers but prove nothing."""
        shape, rows = self._shape, self._rows
        columns, some = shape.columns, self._random.permutation(rows)[:_ROWS_A_PROBE]
        entries = sum(len(i) for i, _ in shape.distances.within(some, level, columns)) * len(rows) / len(some)
        if entries * shape.distances.height <= _FEW_NONZEROS * len(rows):
            rows = np.arange(shape.distances.height)
        if (share := min(_MOST_NONZEROS, self._run.memory / _BYTES_A_NONZERO) / max(entries, 1)) < 1:
            members = shape.kept if start is None else np.flatnonzero(start)
            columns = np.union1d(columns[self._random.random(len(columns)) < share], members)
        return rows, columns

    def _cover(
        self, rows: np.ndarray, columns: np.ndarray, level: float, start: np.ndarray | None, run: Run
    ) -> Outcome:
        shape = self._shape
        matrix = stacked([pattern_of(len(rows), shape.distances.within(rows, level, columns))], len(columns))
        ones, kept = np.ones(len(columns)), np.isin(columns, shape.kept)
        program = Program(matrix, np.ones(len(rows)), cost=ones, lower=kept * 1.0, upper=ones)
        return solve(program, self._settings, replace(run, listener=None), None if start is None else start[columns])

    def _levels(self, rows: np.ndarray, start: float, stop: float) -> Iterator[np.ndarray]:
        for levels in self._shape.distances.levels_within(rows, stop, self._shape.columns):
            yield levels[(start <= levels) & (levels < stop)]

    def _sample(self, start: float, stop: float) -> np.ndarray:
        """Of the levels at which the sample's matrix changes. It is empty only if there is none."""
        for rows in np.split(self._random.permutation(self._rows), [_ROWS_A_PROBE]):
            for levels in self._levels(rows, start, stop):
                if len(levels):
                    return levels
        return np.zeros(0)

    def _least(self, rows: np.ndarray, start: float, stop: float) -> float:
        """The next level at which the matrix of the rows changes. They include the sample."""
        stop = float(self._sample(start, stop).min(initial=stop))
        return float(min((levels.min(initial=stop) for levels in self._levels(rows, start, stop)), default=stop))
