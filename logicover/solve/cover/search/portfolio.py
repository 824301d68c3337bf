"""Shares the threads among the workers in rounds, and reduces the problem again whenever they have made that pay.

Offers are accepted between rounds, in the workers' order. Without a time limit a round is an amount of work, so the
whole search repeats for a seed. With one it is a span of time, so that no thread waits for another.
"""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np

from logicover.backends.backend import Backend
from logicover.runtime.run import ClusterLost, OutOfTime, Run
from logicover.solve.core.scheduler import SECONDS_A_UNIT, Task, Work, play
from logicover.solve.cover.search.regions import Region
from logicover.solve.cover.search.remote import RemoteSearch
from logicover.solve.cover.search.stage import Offer, Settled, Stage
from logicover.solve.cover.search.workers import CoverScheduler, Effort

_FIRST_ROUND = 3e6
_LONGEST_ROUND = 5e7
_PASSES_A_ROUND = 30  # over a large cover, beside which drawing its regions is cheap
_WORTH_REDUCING = 0.15


def search(stage: Stage, backend: Backend, run: Run, publish: Callable[[Settled], bool | None]) -> list[str]:
    """Publishes each better choice or bound until `publish` says that it is enough. Returns notes for the user."""
    effort, random = Effort.untimed_for(stage), np.random.default_rng(run.seed)
    notes: list[str] = []
    enough = publish(stage.overall)
    while stage.cover.height and not enough:
        scheduler = CoverScheduler(stage, effort, backend, random, run)
        try:
            while not (
                enough
                or run.stopped
                or scheduler.finished
                or stage.solved.all()
                or _is_worth_reducing(stage, scheduler)
            ):
                _play_round(stage, scheduler, effort, run)
                enough = publish(stage.overall)
        except OutOfTime:  # the turns that are still on a cluster are given up
            break
        except ClusterLost as error:
            run.failures.append(f"the search ended early: {error.message}")
            break
        finally:
            scheduler.prover.close()
            notes += scheduler.prover.notes
        if enough or run.stopped or scheduler.finished or stage.solved.all():
            break
        stage = stage.reduced(run)
        enough = publish(stage.overall)
    return list(dict.fromkeys(notes))


def _is_worth_reducing(stage: Stage, scheduler: CoverScheduler) -> bool:
    return stage.share_to_go >= _WORTH_REDUCING and not (scheduler.prover.busy or stage.has_own_bounds)


def _play_round(stage: Stage, scheduler: CoverScheduler, effort: Effort, run: Run) -> None:
    """Early rounds are short, so that an easy problem ends soon."""
    budget = max(min(_FIRST_ROUND + effort.done / 6, _LONGEST_ROUND), _PASSES_A_ROUND * stage.cover.size)
    playing = scheduler.line_up()
    own_work = [worker for worker in playing if worker.work]
    in_regions = [worker for worker in playing if not worker.work]
    regions = scheduler.regions.divide(len(in_regions)) if scheduler.regions and in_regions else []
    seconds = budget * SECONDS_A_UNIT
    ends = time.monotonic() + seconds

    def take_turn(work: Work | RemoteSearch | Region) -> bool:
        if isinstance(work, RemoteSearch):
            return work.play(budget, seconds)
        if isinstance(work, Region) and scheduler.venue:
            scheduler.venue.play_region(work, budget, seconds)
            return False
        return play(iter(work), budget, ends, run)

    tasks: list[Work | RemoteSearch | Region] = [*(worker.work for worker in own_work if worker.work), *regions]
    for worker, done in zip(own_work, run.map(take_turn, tasks), strict=False):
        worker.done = done
    effort.done += budget * len(playing)
    if scheduler.regions and regions:
        _settle(stage, scheduler, effort, in_regions, [scheduler.regions.gather()])
    for worker in own_work:
        _settle(stage, scheduler, effort, [worker], list(worker.offers))
        worker.offers.clear()


def _settle(stage: Stage, scheduler: CoverScheduler, effort: Effort, workers: list[Task], offers: list[Offer]) -> None:
    before = stage.prices.sum()
    if stage.accept(offers):
        effort.improved_at = effort.done
    scheduler.settle(workers, max(0.0, float(before - stage.prices.sum())))
