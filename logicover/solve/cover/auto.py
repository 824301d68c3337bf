"""`auto`: the best answer and bound in the time. Small covers go straight to the MIP solver, the rest to the search."""

from __future__ import annotations

import threading
from concurrent.futures import Future

import numpy as np

from logicover.runtime.budget import mip_fits, reserve
from logicover.runtime.run import Run, in_background
from logicover.runtime.warming import missing
from logicover.solve.background import BackgroundSearch
from logicover.solve.cover.covering import Answer, Covering
from logicover.solve.cover.exact import exact
from logicover.solve.cover.prune import prune
from logicover.solve.forecast import for_covers
from logicover.solve.settings import Settings
from logicover.solve.stopping import stop_of

_SMALL_NONZEROS = 6000
_SMALL_ROWS = 400
_EASY_NONZEROS = 60_000  # if greedy is within _EASY_GAP of its bound, and the solver will hardly have to branch
_EASY_GAP = 0.06
_FIRST_STEPS = 60

_GRACE_SECONDS = 0.25
_PRUNING_SECONDS_A_NONZERO = 1e-8


def auto(covering: Covering, start: Answer, settings: Settings, run: Run) -> Answer:
    if _is_enough(covering, start, settings):
        return start
    nonzeros = int(np.diff(covering.program.A.indptr)[covering.open_rows].sum())
    # The solver proves most of these before the search's kernels would have loaded.
    easy = nonzeros <= _EASY_NONZEROS and start.bound >= (1 - _EASY_GAP) * covering.price_of(start.chosen)
    small = nonzeros <= _SMALL_NONZEROS and len(covering.open_rows) <= _SMALL_ROWS
    if (easy or small) and mip_fits(nonzeros, run):
        start = exact(
            covering, start, settings, run.within(min(0.6, run.remaining / 2)) if run.timed else run, _FIRST_STEPS
        )
        if _is_enough(covering, start, settings):
            return start
    return searched(covering, start, settings, run)


def _is_enough(covering: Covering, answer: Answer, settings: Settings) -> bool:
    return covering.proves(answer) or (settings.target is not None and covering.decides(answer, settings.target))


def searched(covering: Covering, start: Answer, settings: Settings, run: Run) -> Answer:
    """The best that the search has published by the time it ends or the run stops."""
    from logicover.solve.cover.search import portfolio
    from logicover.solve.cover.search.cover import Cover
    from logicover.solve.cover.search.stage import Settled, Stage
    from logicover.solve.cover.search.stand_in import stand_in

    pattern, best, publishing = covering.pattern, Answer(start.chosen, start.bound), threading.Lock()
    run = reserve(run, _PRUNING_SECONDS_A_NONZERO * pattern.size)

    def publish(found: Settled) -> bool:
        nonlocal best
        chosen = found.chosen | covering.taken
        with publishing:
            cheaper = covering.price[chosen].sum() < covering.price[best.chosen].sum()
            best = Answer(chosen if cheaper else best.chosen, max(best.bound, found.bound))
            if not run.stopped:  # or the caller may have moved on
                covering.report(run, "search", best)
        return settings.target is not None and covering.decides(best, settings.target)

    def search() -> list[str]:
        stage = Stage.of(Cover.of(covering), best.chosen, covering.allowed & ~covering.taken, covering.whole, run)
        return portfolio.search(stage, settings.backend, run, publish)

    def search_with_stand_in() -> list[str]:
        """The search itself begins once the stand-in's kernels are compiled."""
        real: Future[list[str]] | None = None

        def is_over() -> bool:
            return run.stopped or (real is not None and real.done())

        for chosen in stand_in(covering, start.chosen, run.seed, is_over):
            publish(Settled(chosen, 0.0))
            real = real or in_background(np.errstate(all="ignore")(search))
        return real.result() if real else [] if run.stopped else search()

    pending = BackgroundSearch(search_with_stand_in if run.timed and missing(for_covers()) else search)
    for _ in pending.watch(run):
        pass
    stop = stop_of(run)
    notes = pending.leave(_GRACE_SECONDS)
    found = best
    chosen = found.chosen if found.chosen is start.chosen else prune(covering, found.chosen)
    return Answer(chosen, found.bound, stop, notes=tuple(notes))
