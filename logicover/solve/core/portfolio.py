"""Runs workers on a model until its incumbent is settled, they have all ended, or the run stops."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ALL_COMPLETED, FIRST_COMPLETED, Future, wait
from dataclasses import replace
from functools import partial

import numpy as np

from logicover.outcome import Stop
from logicover.runtime.budget import reserve
from logicover.runtime.compiler import is_compiling
from logicover.runtime.run import Condition, in_background
from logicover.solve.core.scheduler import SECONDS_A_UNIT, Scheduler, Task, play
from logicover.solve.core.worker import Context, Offer, Worker
from logicover.solve.stopping import stop_of

_WORK_A_TURN = 2e7
_POLL_SECONDS = 0.02
_GRACE_SECONDS = 0.25
_STUCK_SECONDS = 0.3
_PRUNING_SECONDS_A_NONZERO = 2e-8


class Portfolio:
    """With a time limit, a thread whose turn has ended takes the next at once. Without one, the turns are played in
    rounds, and offers are accepted between them, in the workers' order."""

    def __init__(self, context: Context, pruned: Callable[[np.ndarray], np.ndarray]) -> None:
        self._context, self._pruned, self._run = context, pruned, context.run
        self._random = np.random.default_rng(self._run.seed)

    def accept(self, offer: Offer) -> None:
        context, incumbent = self._context, self._context.incumbent
        if offer.chosen is not None:
            incumbent.offer(offer.chosen, offer.cost)
        incumbent.prove(offer.bound)
        incumbent.note(offer.note)
        incumbent.stop = incumbent.stop if offer.stop is Stop.FINISHED else offer.stop
        context.relaxation, context.proof = offer.relaxation or context.relaxation, offer.proof or context.proof
        if incumbent.is_enough:
            incumbent.verify(self._pruned)

    def run_alone(self, worker: Worker) -> None:
        """On this thread, with each offer accepted as it comes."""
        if not self._context.incumbent.is_enough and worker.accepts(self._context):
            for _ in worker.work(self._context, self.accept, self._random.spawn(1)[0]):
                pass

    def run_together(self, workers: Iterable[Worker]) -> None:
        context, run, scheduler, names = self._context, self._run, Scheduler(), {}
        for worker in () if context.incumbent.is_enough else workers:
            if not worker.accepts(context):
                context.finished = context.finished | {worker.name}
                continue
            for _ in range(worker.copies(run.threads)):
                task = Task(None, worker.share, partial(worker.ready, context), partial(worker.urgent, context))
                task.work, names[task] = worker.work(context, task.offers.append, self._random.spawn(1)[0]), worker.name
                scheduler.tasks.append(task)
        playing: dict[Task, tuple[Future[bool], float]] = {}
        over = False
        context.run = replace(run, cancel=Condition(lambda: over or run.cancel.is_set()))
        self._keep_time()
        try:
            while not (context.incumbent.is_enough or context.run.stopped) and self._fill(scheduler, playing):
                turns = [turn for turn, _ in playing.values()]
                if (
                    not wait(turns, _POLL_SECONDS, FIRST_COMPLETED if run.timed else ALL_COMPLETED).not_done
                    or run.timed
                ):
                    self._settle(scheduler, playing)
                    busy = {names[task] for task in names if not task.done}
                    context.finished = context.finished | (set(names.values()) - busy)
        finally:
            stop, over = stop_of(context.run), True
        wait([turn for turn, _ in playing.values()], _GRACE_SECONDS)
        if not context.incumbent.is_enough:
            self._settle(scheduler, playing)
        context.run = run
        if stop is not Stop.FINISHED:
            context.incumbent.stop = stop

    def _fill(self, scheduler: Scheduler, playing: dict[Task, tuple[Future[bool], float]]) -> bool:
        """Start turns on the free threads. Returns whether any is being played."""
        run, now = self._context.run, time.monotonic()
        if playing and not run.timed:
            return True
        # Turns that wait for the compiler must not hold up a worker that needs no kernel.
        stuck = playing and all(now > since + _STUCK_SECONDS for _, since in playing.values()) and is_compiling()
        free = max(run.threads - len(playing), bool(stuck))
        for task in [task for task in scheduler.line_up() if task not in playing][:free]:
            ends = now + _WORK_A_TURN * SECONDS_A_UNIT
            playing[task] = in_background(play, task.work, _WORK_A_TURN, ends, run), now
        return bool(playing)

    def _settle(self, scheduler: Scheduler, playing: dict[Task, tuple[Future[bool], float]]) -> None:
        incumbent, timed = self._context.incumbent, self._run.timed
        for task in (task for task in scheduler.tasks if task in playing):
            (turn, since), before = playing[task], incumbent.cost - incumbent.bound
            ended = turn.done()
            while task.offers:
                self.accept(offer := task.offers.popleft())
                task.share = offer.share or task.share
            gain = before - (incumbent.cost - incumbent.bound) if before < math.inf else 0.0
            if ended:
                task.done = turn.result()
                turns = (time.monotonic() - since) / (_WORK_A_TURN * SECONDS_A_UNIT) if timed else 1.0
                scheduler.charge([task], gain if gain < math.inf else 0.0, 0.003 * before, turns)
                del playing[task]
        # The first verification may build indexes, so one that was slow is timed again.
        slow = 0.02 < incumbent.judging_seconds / max(self._run.remaining, 1e-9) < 0.5
        if timed and incumbent.judgements < 1 + slow:
            incumbent.verify(lambda chosen: chosen)
            self._keep_time()

    def _keep_time(self) -> None:
        """For pruning the last answer, and for verifying it, which takes about as long as it did before."""
        context = self._context
        seconds = 1.25 * context.incumbent.judging_seconds + _PRUNING_SECONDS_A_NONZERO * context.model.nonzeros
        context.run = replace(context.run, deadline=reserve(self._run, seconds).deadline)
