"""The search for the fewest free centres. Candidates come from the geometry, and the cover search picks."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logicover.errors import LimitError, UsageError
from logicover.outcome import Stop
from logicover.runtime.budget import LEAST_VERIFYING, reserve
from logicover.runtime.run import OutOfTime, Run
from logicover.solve.background import BackgroundSearch
from logicover.solve.free.arcs import SLACKS, complete_candidates
from logicover.solve.free.balls import Balls, suits_a_tree
from logicover.solve.free.growing import grown
from logicover.solve.free.incumbent import CentresIncumbent, most_entries
from logicover.solve.free.line import stab
from logicover.solve.free.nets import net, packing
from logicover.solve.free.placing import placed
from logicover.solve.free.settling import settled
from logicover.solve.settings import Settings
from logicover.solve.stopping import stop_of

_GRACE_SECONDS = 0.5
_PLACING_SECONDS = 0.25
_PLACING_SECONDS_A_BALL = 2e-5
_ENTRIES_A_SECOND = 1e6  # of the complete candidates, beyond which they cannot be searched well
_SECONDS_TO_PASS_GREEDY = 0.3
_GREEDY_ENTRIES_A_SECOND = 5e6
_FEW_ENTRIES = 1e6
_CROWDED = 300  # points within two radii
_FIRST_SAMPLE = 60
_MOST_CENTRES_BY_SAMPLES = 25  # with more, a sample small enough to solve seldom passes the packing's bound
_MOST_SAMPLES = 40
_MOST_TIGHT_CANDIDATES = 5000
_FRUITLESS_ROUNDS = 3
_SHARE_OF_A_ROUND = 0.2
_SHORTEST_ROUND = 1.0
_ROUNDING = "some balls meet only within rounding, with no float in them all; a slightly larger radius may need fewer"


@dataclass(frozen=True, eq=False)
class Placement:
    centres: np.ndarray
    bound: int
    stop: Stop = Stop.FINISHED
    notes: tuple[str, ...] = ()


def fewest_centres(
    balls: Balls, sites: np.ndarray, start: np.ndarray | None, settings: Settings, run: Run
) -> Placement:
    """There is an answer even if the run has already stopped. `sites` are the candidates of the finite cover.

    Checkpoints are `Placement`s.
    """
    if balls.dimension == 1 and balls.height == balls.count:
        centres = stab(balls)
        return Placement(centres, len(centres))
    if balls.dimension == 1:
        points, sites = (np.pad(matrix, ((0, 0), (0, 1))) for matrix in (balls.points, sites))
        start = None if start is None else np.pad(start, ((0, 0), (0, 1)))
        return _on_the_line(
            fewest_centres(replace(balls, points=points), sites, start, settings, run.keeping(_on_the_line))
        )
    patient = run.unstoppable()
    if settings.method == "exact":
        _require_complete_candidates(balls, patient)
    started = time.monotonic()
    best = CentresIncumbent(balls, settings, net(balls, run))
    verifying = _seconds_to_verify(balls, best.answer, time.monotonic() - started)
    run.keep(partial(Placement, best.answer, int(best.bound)))
    if start is not None:
        best.repair(start, patient)
    run = reserve(run, verifying, at_most=0.75)
    pending, shown = BackgroundSearch(lambda: _improve(best, sites, run)), None
    for _ in pending.watch(run):
        if shown != (shown := (len(best.answer), int(best.bound))):
            run.report("search", *shown)
            run.keep(partial(Placement, best.answer, shown[1]))
    stop = stop_of(run)
    notes = [*pending.leave(_GRACE_SECONDS), *best.notes]
    stop = best.stop if stop is Stop.FINISHED else stop
    return Placement(best.answer, int(best.bound), stop, () if best.closed else tuple(notes))


def _on_the_line(found: Placement) -> Placement:
    return replace(found, centres=found.centres[:, :1])


def _seconds_to_verify(balls: Balls, centres: np.ndarray, netting: float) -> float:
    """Without a tree, verifying tests about three times the pairs that the net did in `netting` seconds."""
    pairs = 0 if suits_a_tree(centres) else 3 * netting
    return LEAST_VERIFYING + 2e-6 * balls.count + 2e-8 * balls.points.size + pairs


def _require_complete_candidates(balls: Balls, run: Run) -> None:
    help = "`auto` gives an answer and a bound"
    if balls.dimension > 2:
        message = f"`exact` places free centres on a line or in the plane, and these span {balls.dimension} coordinates"
        raise UsageError(message, help=help)
    if _complete_entries(balls, run) > most_entries(run):
        raise LimitError("too many of these balls overlap for `exact` to list every place for a centre", help=help)


def _complete_entries(balls: Balls, run: Run) -> float:
    """About a quarter of a circle's crossings open a stretch, which is in about a quarter of the balls nearby."""
    nearby = balls.crowding(balls.points, 2, run)
    return balls.count * nearby * (1 + nearby / 8)


def _is_listable(balls: Balls, run: Run) -> bool:
    most = min(most_entries(run), _FEW_ENTRIES + _ENTRIES_A_SECOND * run.remaining)
    return balls.dimension == 2 and _complete_entries(balls, run) <= most


def _improve(best: CentresIncumbent, sites: np.ndarray, run: Run) -> None:
    balls = best.balls
    with suppress(OutOfTime):
        apart = packing(balls, run.share(0.1))
        best.prove(len(apart))
        listable = best.settings.method == "exact" or _is_listable(balls, run)
        crowded = not listable and balls.crowding(balls.points, 2, run) > _CROWDED
        if crowded and not best.closed:
            _settle(best, balls.points[balls.firsts[apart]], run.share(0.4), run)
        if not best.closed:
            _among_the_sites(best, sites, run)
        if listable and not best.closed and _among_all_places(best, run):
            return
        if crowded and balls.dimension == 2 and len(apart) <= _MOST_CENTRES_BY_SAMPLES:
            with suppress(OutOfTime):
                _by_samples(best, apart, run.share(0.8), run)
        _by_growing(best, run)
        _centre(best, run)


def _centre(best: CentresIncumbent, run: Run) -> None:
    best.repair(placed(best.balls, best.answer, run), run)


def _settle(best: CentresIncumbent, centres: np.ndarray, settling: Run, run: Run) -> np.ndarray:
    """Returns rows that tell against the centres as they were given."""
    with suppress(OutOfTime):
        centres, telling = settled(best.balls, centres, len(best.answer), settling)
        best.repair(centres, run)
        return telling
    return np.zeros(0, np.intp)


def _among_the_sites(best: CentresIncumbent, sites: np.ndarray, run: Run) -> None:
    """The finite cover, which all that follows starts from."""
    balls = best.balls
    most = min(most_entries(run), _FEW_ENTRIES + _GREEDY_ENTRIES_A_SECOND * run.remaining)
    if (entries := balls.count * balls.crowding(sites, 1, run)) <= most:
        # Until the search has passed greedy by far, no time is better spent, so a short limit goes mostly on this.
        seconds = max(0.1 * run.remaining, min(_SECONDS_TO_PASS_GREEDY + entries / _ENTRIES_A_SECOND, run.remaining))
        with suppress(OutOfTime):
            best.accept(best.choose(balls, sites, run, run.within(seconds))[0])


def _among_all_places(best: CentresIncumbent, run: Run) -> bool:
    """The bound is that of slightly wider balls. Returns whether the answer for those holds for the true ones."""
    balls = best.balls
    _centre(best, run)  # also loads the kernel that must later place the answer just before the deadline
    candidates = complete_candidates(balls, run)
    searching = reserve(run, _PLACING_SECONDS + _PLACING_SECONDS_A_BALL * balls.count, at_most=1 / 3)
    chosen, bound = best.choose(balls.widened(SLACKS), candidates, run, searching)
    best.prove(bound)
    if searching.stopped and best.stop is Stop.FINISHED:
        best.stop = Stop.TIME_LIMIT
    best.repair(placed(balls, chosen, run.unstoppable()), run.unstoppable())
    if len(best.answer) <= len(chosen):
        return True
    if len(candidates) <= _MOST_TIGHT_CANDIDATES:
        best.accept(best.choose(balls, placed(balls, candidates, run, sharing=False), run, run.share(0.5))[0])
    best.note(_ROUNDING)
    return False


def _by_samples(best: CentresIncumbent, apart: np.ndarray, sampling: Run, run: Run) -> None:
    """A bound for some of the rows holds for all. The rows that their answer misses most are added."""
    balls, sample = best.balls, np.zeros(best.balls.height, bool)
    sample[apart] = sample[np.random.default_rng(run.seed).integers(balls.height, size=_FIRST_SAMPLE)] = True
    for _ in range(_MOST_SAMPLES):
        some = balls.of_rows(sample)
        if best.closed or not _is_listable(some, sampling):
            return
        candidates = complete_candidates(some, sampling)
        chosen, bound = best.choose(some.widened(SLACKS), candidates, sampling, sampling.share(_SHARE_OF_A_ROUND))
        best.prove(bound)
        telling = _settle(best, placed(some, chosen, sampling), sampling, run)
        if sample[telling].all() or (bound < len(chosen) and not run.timed):
            return
        sample[telling] = True


def _by_growing(best: CentresIncumbent, run: Run) -> None:
    """Without a time limit, and on a small problem, the rounds end once a few in a row have gained nothing."""
    balls, random, fruitless = best.balls, np.random.default_rng(run.seed), 0
    recent = best.answer[:0]
    while not best.closed and fruitless < _FRUITLESS_ROUNDS:
        run.check()
        before = len(best.answer)
        seconds = max(min(_SHORTEST_ROUND, run.remaining), _SHARE_OF_A_ROUND * run.remaining)
        entries = min(most_entries(run), _ENTRIES_A_SECOND * seconds) / 2
        new = grown(balls, best.answer, random, entries, run.within(seconds / 2))
        searching = replace(run.within(seconds), seed=int(random.integers(2**31)))
        best.accept(best.choose(balls, np.vstack([recent, new]), run, searching)[0])
        recent, fruitless = new, 0 if len(best.answer) < before or searching.stopped else fruitless + 1
