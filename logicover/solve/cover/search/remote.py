"""Independent searches that play their turns on a cluster. The cover goes to a worker once, and each turn only news."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from logicover.runtime.run import Affinity, Cluster, Run, Shared, WorkerLost
from logicover.solve.core.scheduler import SECONDS_A_UNIT, Work, play
from logicover.solve.cover.search.lagrangian import Lagrangian
from logicover.solve.cover.search.regions import Found, Region
from logicover.solve.cover.search.stage import Offer, Post, Stage

Start = Callable[[Stage, Post, np.random.Generator], Work]

_PASSES_A_SEARCH = 10_000  # roughly, before one without a time limit gives up


class _Turn(NamedTuple):
    """Its length, and all of the stage that changes between rounds and that a search reads."""

    budget: float
    seconds: float
    best: np.ndarray
    bounds: np.ndarray
    relaxation: Lagrangian | None


class _Playing(NamedTuple):
    stage: Stage
    work: Work
    offers: list[Offer]


class Venue:
    """A stage on a cluster."""

    def __init__(self, stage: Stage, cluster: Cluster, run: Run) -> None:
        self.stage, self.cluster, self.run = stage, cluster, run
        self.first = replace(stage, relaxation=None, useless=None)
        self.playing: dict[int, _Playing] = {}  # filled only in the workers' copies
        self.shared = Shared((self.first, stage.cover, self.playing))

    @classmethod
    def of(cls, stage: Stage, run: Run) -> Venue | None:
        """On one thread the searches take turns, so a cluster would only add delay."""
        slots = run.slots_for(_PASSES_A_SEARCH * SECONDS_A_UNIT * stage.cover.size)
        return cls(stage, run.cluster, run) if run.cluster and slots and run.threads > 1 else None

    def play_region(self, region: Region, budget: float, seconds: float) -> None:
        work = partial(_search_region, region, budget, seconds, self.run)
        if found := self.cluster.call(work, self.shared, self.run):
            region.found = lambda: found


class RemoteSearch:
    """If its worker is lost, it plays all its turns again on another, and so comes to the same state."""

    def __init__(self, venue: Venue, number: int, start: Start, post: Post, random: np.random.Generator) -> None:
        self._venue, self._post, self._affinity = venue, post, Affinity()
        self._resume = partial(_resume, venue.playing, number, venue.first, start, random, venue.run)
        self._turns: list[_Turn] = []

    def play(self, budget: float, seconds: float) -> bool:
        """Returns whether the work is at its end."""
        venue, stage = self._venue, self._venue.stage
        turn = _Turn(budget, seconds, stage.best, stage.bounds, stage.relaxation and stage.relaxation.to_follow())
        # A search against the clock does not repeat anyway, so it would begin afresh.
        self._turns = [turn] if venue.run.timed else [*self._turns, turn]
        turns = [turn]
        while True:
            try:
                done, offers = venue.cluster.call(partial(self._resume, turns), venue.shared, venue.run, self._affinity)
            except WorkerLost:
                self._affinity, turns = Affinity(), self._turns
                continue
            for offer in offers:
                self._post(offer)
            return done


def _resume(
    playing: dict[int, _Playing],
    number: int,
    first: Stage,
    start: Start,
    random: np.random.Generator,
    run: Run,
    turns: list[_Turn],
) -> tuple[bool, list[Offer]]:
    if number not in playing:
        own, posted = replace(first), list[Offer]()
        playing[number] = _Playing(own, start(own, posted.append, random), posted)
    (stage, work, offers), done = playing[number], False
    for turn in turns:
        offers.clear()
        stage.best, stage.bounds, stage.relaxation = turn.best, turn.bounds, turn.relaxation
        done = play(work, turn.budget, time.monotonic() + turn.seconds, run)
    return done, offers


def _search_region(region: Region, budget: float, seconds: float, run: Run) -> Found | None:
    play(iter(region), budget, time.monotonic() + seconds, run)
    return region.found() if region.found else None
