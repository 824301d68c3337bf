"""Values that are any function of a count, with an entry for each value that the count can take."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logicover.model.affine import Affine
from logicover.model.builder import Builder
from logicover.model.curves import TABLE, Curves, LinearForm
from logicover.model.domain import Domain
from logicover.model.thresholds import threshold
from logicover.tolerance import ROUNDING, is_whole


@dataclass(frozen=True, eq=False)
class Tables(Curves):
    starts: np.ndarray  # of each table among the entries, and the end of the last
    entries: np.ndarray  # for the counts from 0

    shape = TABLE

    @cached_property
    def _owners(self) -> np.ndarray:
        return np.repeat(np.arange(self.size), np.diff(self.starts))

    @cached_property
    def _counts(self) -> np.ndarray:
        return np.arange(len(self.entries)) - self.starts[self._owners]

    @cached_property
    def _steps(self) -> np.ndarray:
        """What each entry adds to the one before."""
        return np.where(self._counts > 0, np.diff(self.entries, prepend=0), 0)

    @cached_property
    def directions(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether each table rises somewhere, and whether it falls."""
        return self._any(self._steps > 0), self._any(self._steps < 0)

    def _any(self, marked: np.ndarray) -> np.ndarray:
        return np.bincount(self._owners[marked], minlength=self.size) > 0

    def _between(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return (low[self._owners] <= self._counts) & (self._counts <= high[self._owners])

    def of(self, sums: np.ndarray) -> np.ndarray:
        return self.entries[self.starts[:-1] + np.clip(np.rint(sums), 0, np.diff(self.starts) - 1).astype(np.intp)]

    def where(self, wanted: np.ndarray) -> Tables:
        starts = np.append(0, np.cumsum(np.diff(self.starts)[wanted]))
        return Tables(self.sums.where(wanted), starts, self.entries[wanted[self._owners]])

    def range_between(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        reached = np.where(self._between(low, high), self.entries, np.nan)
        return np.fmin.reduceat(reached, self.starts[:-1]), np.fmax.reduceat(reached, self.starts[:-1])

    def is_whole(self, whole_sums: np.ndarray) -> np.ndarray:
        return ~self._any(~is_whole(self.entries))

    def inputs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        owners, values, positive = super().inputs()
        rises, falls = (marks[owners] for marks in self.directions)
        entries = np.append(np.flatnonzero(rises), np.flatnonzero(falls))
        return owners[entries], values[entries], np.append(positive[rises], ~positive[falls])

    def require(self, builder: Builder, known: Affine, which: np.ndarray, least: np.ndarray, sign: int) -> None:
        """The count lies before or after each run of entries that are too small."""
        short, is_last = which[self._owners] & (self.entries < least[self._owners]), np.roll(self._counts == 0, -1)
        firsts = np.flatnonzero(short & ((self._counts == 0) | ~np.roll(short, 1)))
        lasts = np.flatnonzero(short & (is_last | ~np.roll(short, -1)))
        sums = self.sums.take(self._owners[firsts]).substituted(known)
        before, after = (-sums).shifted(self._counts[firsts] - 1.0), sums.shifted(-1.0 - self._counts[lasts])
        builder.require((threshold(builder, before) + threshold(builder, after)).shifted(-1))

    def linear_form(self, low: np.ndarray, high: np.ndarray, first: int, below: Affine, above: Affine) -> LinearForm:
        """A column for each run of equal steps. Where steps never grow, the best are taken first without being told.

        In any other table each step is a Boolean column that needs the one before.
        """
        (rises, falls), (least, most) = self.directions, self.range_between(low, high)
        places = np.flatnonzero(self._between(low + 1, high))
        owners, steps = self._owners[places], self._steps[places]
        noise, later = ROUNDING * np.maximum(np.abs(least), np.abs(most))[owners], np.diff(owners, prepend=-1) == 0
        growth = np.diff(steps, prepend=0) * later
        is_ordered = (np.bincount(owners, growth > noise, self.size) > 0)[owners]
        # The far steps of a gain that levels off are lost in rounding. They are granted outright.
        granted = ~falls[owners] & ~is_ordered & (steps <= noise / 16)
        base = self.of(low) + np.bincount(owners[granted], steps[granted], self.size)
        heads = np.flatnonzero(~later | is_ordered | (growth != 0))
        lengths, heads = np.diff(heads, append=len(places))[~granted[heads]] * 1.0, heads[~granted[heads]]
        owners, columns, boolean = owners[heads], first + np.arange(len(heads)), is_ordered[heads]
        taken, chained = Affine.of(low, owners, columns, np.ones(len(heads))), np.flatnonzero(boolean & later[heads])
        chain = Affine.of_columns(columns[chained - 1]) + -Affine.of_columns(columns[chained])
        starts = self._counts[places[heads]] - 1
        return LinearForm(
            Domain.of(len(heads), 0.0, lengths, True, boolean),
            Affine.of(base, owners, columns, steps[heads]),
            Affine.stacked([(below + -taken).where(rises), (taken + -above).where(falls), chain]),
            np.concatenate([np.flatnonzero(rises), np.flatnonzero(falls), owners[chained]]),
            lambda sums: np.clip(sums[owners] - starts, 0, lengths),
        )
