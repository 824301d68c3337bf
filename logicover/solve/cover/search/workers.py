"""The workers that a stage gets, by its shape: what each does, when it may start, and its share of the turns."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from logicover.backends.backend import Backend
from logicover.runtime.run import Run
from logicover.solve.core.scheduler import Scheduler, Task, Work
from logicover.solve.cover.search.lns import branch_on_neighbourhoods, solve_neighbourhoods
from logicover.solve.cover.search.local_search import follow_multipliers, walk
from logicover.solve.cover.search.mips import Prover
from logicover.solve.cover.search.proving import branch, extract_cores, relax
from logicover.solve.cover.search.regions import Regions
from logicover.solve.cover.search.remote import RemoteSearch, Start, Venue
from logicover.solve.cover.search.stage import Offer, Post, Stage
from logicover.solve.exact.components import HOPEFUL

_LARGE = 400_000  # the size from which one search for each region beats several on the whole
_TALL = 1200  # the rows from which neighbourhoods are a small part of the whole
_PATIENCE = 4e8
_UNTIMED_WORK = 3e9
_UNTIMED_PASSES = 200
_UNTIMED_BRANCHING = 8e8


@dataclass
class Effort:
    """The work done so far, over all stages."""

    most: float
    done: float = 0.0
    improved_at: float = 0.0

    @classmethod
    def untimed_for(cls, stage: Stage) -> Effort:
        return cls(_UNTIMED_WORK + _UNTIMED_PASSES * stage.cover.size)

    def stalled(self, patience: float) -> bool:
        return self.done - self.improved_at > max(patience, 0.3 * self.improved_at)

    @property
    def exhausted(self) -> bool:
        """Whether a search without a time limit should stop looking for better choices."""
        return self.stalled(_PATIENCE) or self.done > self.most


class CoverScheduler(Scheduler):
    """A task with no work of its own is one of the regions, which are drawn afresh for each round."""

    def __init__(self, stage: Stage, effort: Effort, backend: Backend, random: np.random.Generator, run: Run) -> None:
        self._stage, self._effort, self._run, self._random = stage, effort, run, random
        self._started_at = effort.done
        super().__init__()
        self._have_offered: set[Task] = set()
        self._closed_some = True  # whether branching closed components in its last turn, or has had none
        self._cores_claim = HOPEFUL
        self.prover = Prover(stage, backend, run)
        self.venue = Venue.of(stage, run)
        cover = stage.cover
        wide, tall = cover.width > 3 * cover.height, cover.height > _TALL
        divisible = cover.size >= _LARGE and not wide and Regions.suit(cover, max(2, run.threads))
        self.regions = Regions(stage, random) if divisible else None
        self._relaxing = self._add(lambda post, _: relax(stage, post), 1.0)
        for number in range(run.threads):
            share = 0.1 if wide else 1.0 if stage.swaps_apply else 0.1 if tall else 1 / (number + 1)
            if divisible:
                self.tasks.append(Task(None, share))
            else:
                self._add_independent(walk, share)
        for _ in range(run.threads if wide else 1):
            share = 1.0 if wide or not stage.swaps_apply else 0.1
            self._add_diver(share)
        for _ in range(run.threads if tall and not stage.swaps_apply else 1):
            share = 0.7 if tall and not stage.swaps_apply else 0.05
            exact = self._add_independent(branch_on_neighbourhoods, share)
            exact.ready = self._has_multipliers
        nearby = self._add(lambda post, own: solve_neighbourhoods(stage, post, own, backend, run), 0.05)
        nearby.ready = lambda: self._has_multipliers() and stage.gap < 0.1 and effort.stalled(_PATIENCE)
        self._add_provers()

    def _add_diver(self, share: float) -> None:
        """A dive shows nothing until its end, so where dives are the main hope, the first one is not interrupted."""
        diver = self._add_independent(follow_multipliers, share)
        diver.ready, diver.urgent = self._diving_pays, lambda: share == 1 and diver not in self._have_offered

    def _add_provers(self) -> None:
        stage, most = self._stage, math.inf if self._run.timed else _UNTIMED_BRANCHING
        self._branching = self._add(lambda post, _: branch(stage, post, most), 0.7)
        self._branching.ready = lambda: self._has_multipliers() or (self._winding_up() and stage.relaxation is not None)
        self._branching.urgent = lambda: self._winding_up() or self._is_closing_components()
        self._cores = self._add(lambda post, _: extract_cores(stage, post, self._claim, self._run), HOPEFUL)
        self._cores.ready = self._cores_may_start
        self._cores.urgent = self._winding_up
        self._solving = self._add(lambda post, _: self.prover.work(post), 1.0)
        self._solving.ready = lambda: self.prover.busy or self._branching_has_had_its_chance()
        self._solving.urgent = lambda: self.prover.busy or self._winding_up()

    def _cores_may_start(self) -> bool:
        """Once there is a bound to measure them against, and branching has closed the easy components."""
        return self._branching.done or (self._branching.ready() and not self._is_closing_components())

    def _claim(self, share: float) -> None:
        self._cores_claim = share

    def _add_independent(self, start: Start, share: float) -> Task:
        """One that needs nothing but the stage, and so may play on a cluster."""
        if self.venue:
            return self._add(partial(RemoteSearch, self.venue, len(self.tasks), start), share)
        return self._add(partial(start, self._stage), share)

    def _add(self, start: Callable[[Post, np.random.Generator], Work | RemoteSearch], share: float) -> Task:
        offers: deque[Offer] = deque()
        self.tasks.append(Task(start(offers.append, self._random.spawn(1)[0]), share, offers=offers))
        return self.tasks[-1]

    def _has_multipliers(self) -> bool:
        """Whether they are good enough to follow."""
        known = self._stage.relaxation
        return known is not None and (self._relaxing.done or known.gap < 0.015)

    def _diving_pays(self) -> bool:
        """On a large cover with equal prices, a dive ends far above the swaps unless the relaxation is tight."""
        return self._has_multipliers() and not (self.regions and self._stage.swaps_apply and self._stage.gap > 0.02)

    def _winding_up(self) -> bool:
        return not self._run.timed and self._effort.exhausted

    def _is_closing_components(self) -> bool:
        return self._closed_some and len(self._stage.bounds) > 1

    def _branching_has_had_its_chance(self) -> bool:
        if not self._run.timed:
            return self._branching.done and self._cores.done and self._effort.exhausted
        worked = self._effort.done - self._started_at
        return self._has_multipliers() and worked > _PATIENCE and self._effort.stalled(_PATIENCE / 2)

    @property
    def finished(self) -> bool:
        return self._winding_up() and self._branching.done and self._solving.done

    def settle(self, played: list[Task], gain: float) -> None:
        self._have_offered |= {task for task in played if task.offers}
        if self._branching in played:
            self._closed_some = any(offer.bound for offer in self._branching.offers)
        # A gain long past must not rule for ever, once nobody gains.
        self.charge(played, gain, 1e-4 * self._stage.prices.sum() if self._effort.stalled(_PATIENCE / 4) else 0)

    def line_up(self) -> list[Task]:
        self._relaxing.share = 0.25 if self._has_multipliers() else 1.5
        # What they take from a search that has stalled is no loss.
        self._cores.share = max(self._cores_claim, 0.4 * self._effort.stalled(4 * _PATIENCE))
        return super().line_up()[: self._run.threads]
