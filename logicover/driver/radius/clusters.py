"""Answers to the p-center shape: farthest-first traversal, and re-centring each member within its own cluster."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logicover.driver.radius.shape import Centring
from logicover.query.cheapest import least_of_each
from logicover.runtime.run import OutOfTime

_ADDED_SINGLY = 128
_GROWTH = 1 / 12  # of the members, in each later round of a traversal
_WIDENINGS = 0.3, 1.5  # of a guess that proves too small, before all the members are tried
_MOST_TRIES = 30  # of a column for a cluster, in one re-centring


@dataclass(frozen=True, eq=False)
class Clusters:
    """Some members, and each row's nearest. No array is written to."""

    shape: Centring
    members: np.ndarray  # sorted columns
    levels: np.ndarray  # of each row
    owners: np.ndarray  # the column of each row, or −1

    @classmethod
    def of(cls, shape: Centring, members: np.ndarray, guess: np.ndarray | float = np.inf) -> Clusters:
        """The closer `guess` is above each row's level, the fewer pairs are tried."""
        distances = shape.distances
        levels, owners = distances.nearest(np.arange(distances.height), guess, members)
        for widening in *_WIDENINGS, np.inf:
            if len(beyond := np.flatnonzero((owners < 0) & (guess < np.inf))):
                wider = np.broadcast_to(np.fmin(guess + widening * np.abs(guess), np.inf), len(owners))[beyond]
                levels[beyond], owners[beyond] = distances.nearest(beyond, wider, members)
        return cls(shape, members, levels, owners)

    @property
    def level(self) -> float:
        return float(self.levels.max())

    @property
    def mask(self) -> np.ndarray:
        chosen = np.zeros(self.shape.distances.width, bool)
        chosen[self.members] = True
        return chosen

    @cached_property
    def farthest(self) -> np.ndarray:
        """The worst row of each cluster, by owner. The rows that have none are one cluster."""
        worst = np.full(self.shape.distances.width + 1, -np.inf)
        np.maximum.at(worst, self.owners, self.levels)
        ties = np.flatnonzero(self.levels == worst[self.owners])
        return ties[np.unique(self.owners[ties], return_index=True)[1]]

    def with_members(self, columns: np.ndarray) -> Clusters:
        every_row = np.arange(len(self.levels))
        if len(columns) == 1:
            levels, owners = self.shape.distances.between(every_row, np.repeat(columns, len(every_row))), columns
        else:
            levels, owners = self.shape.distances.nearest(every_row, self.levels, columns)
        owners = np.where(levels < self.levels, owners, self.owners)
        return Clusters(self.shape, np.union1d(self.members, columns), np.minimum(levels, self.levels), owners)

    def filled(self, random: np.random.Generator) -> Clusters:
        """Farthest-first traversal, until the budget is spent, the worst row has its best column, or the run stops."""
        clusters, shape = self, self.shape
        with suppress(OutOfTime):
            while (room := shape.most - len(clusters.members)) > 0:
                rows = clusters._neediest(room, random)
                levels, columns = shape.distances.nearest(rows, clusters.levels[rows], shape.columns)
                helps = levels < clusters.levels[rows]
                if not helps[0]:
                    break
                clusters = clusters.with_members(np.unique(columns[helps]))
        return clusters

    def _neediest(self, room: int, random: np.random.Generator) -> np.ndarray:
        """The worst row, and among many members some more, so that the rounds stay few."""
        rows = np.array([self.levels.argmax()])
        if len(self.members) < _ADDED_SINGLY:
            return rows
        # The very worst rows of several clusters often lie where those meet, so take some by chance.
        extra = min(room - 1, math.ceil(len(self.members) * _GROWTH))
        worst = self.farthest[np.argsort(-self.levels[self.farthest], kind="stable")]
        return np.append(rows, random.permutation(worst[: 4 * extra])[:extra])

    def settling(self, random: np.random.Generator) -> Iterator[Clusters]:
        """Re-centre and re-assign until no member moves. The level never rises."""
        clusters, stale = self, self.members
        while clusters.level < np.inf:
            moved = clusters._recentred(np.setdiff1d(stale, self.shape.kept))
            if moved is None:
                return
            changed = moved.owners != clusters.owners
            stale = np.intersect1d(np.append(moved.owners[changed], clusters.owners[changed]), moved.members)
            clusters = moved.filled(random)
            yield clusters

    def _recentred(self, members: np.ndarray) -> Clusters | None:
        """Each of these members moves to the column whose worst row in the cluster is best. None if none moves.

        A column's level to any row of the cluster bounds its worth. So each round tries the column with the best bound,
        and that column's worst row tightens the bounds of the others.
        """
        distances, columns = self.shape.distances, self.shape.columns
        worst = self.farthest[np.isin(self.owners[self.farthest], members)]
        if not len(worst):
            return None
        centres, radii = self.owners[worst], self.levels[worst]
        cluster_of = np.full(distances.width, -1)
        cluster_of[centres] = np.arange(len(centres))
        rows = np.flatnonzero(cluster_of[self.owners] >= 0)
        rows = rows[np.argsort(self.owners[rows], kind="stable")]
        of_row = cluster_of[self.owners[rows]]
        of_option, options = map(np.concatenate, zip(*distances.within(worst, radii, columns), strict=True))
        options, bounds = columns[options], np.full(len(options), -np.inf)
        guess, trials = self.levels.copy(), centres.copy()
        for _ in range(_MOST_TRIES):
            bounds = np.maximum(bounds, distances.between(worst[of_option], options))
            hopeful = np.flatnonzero(bounds < radii[of_option])
            of_option, options, bounds = of_option[hopeful], options[hopeful], bounds[hopeful]
            if not len(options):
                break
            best = least_of_each(of_option, bounds)
            trials[of_option[best]] = options[best]
            live = np.isin(of_row, of_option[best], kind="table")
            rows, of_row = rows[live], of_row[live]
            levels = distances.between(rows, trials[of_row])
            far = least_of_each(of_row, -levels)
            worst[of_row[far]] = rows[far]
            far = far[levels[far] < radii[of_row[far]]]
            centres[of_row[far]], radii[of_row[far]] = trials[of_row[far]], levels[far]
            moved = centres[of_row] == trials[of_row]
            guess[rows[moved]] = levels[moved]
        before = np.flatnonzero(cluster_of >= 0)
        if (centres == before).all():
            return None
        return Clusters.of(self.shape, np.union1d(np.setdiff1d(self.members, before), centres), guess)
