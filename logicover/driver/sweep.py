"""A grid of params: its points, and how they share one run's threads, memory and time."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import wait
from dataclasses import replace
from typing import Any, TypeVar

from logicover.driver.analysis import Analysis
from logicover.errors import LimitError, LogicoverError, UsageError
from logicover.runtime.run import Condition, Run, in_background

MOST_POINTS = 10_000
_GRACE = 0.5  # seconds past the limit in which a point may still begin, since a late answer is worth more than none

Point = dict[str, Any]
Answer = TypeVar("Answer")


def points_of(analysis: Analysis, grid: Mapping[str, Any]) -> list[Point]:
    """Every combination, the first param varying slowest. All values are checked before any point is solved."""
    axes = {name: _axis(name, values) for name, values in grid.items()}
    if math.prod(map(len, axes.values())) > MOST_POINTS:
        raise LimitError(f"the grid has more than {MOST_POINTS:,} points", help="sweep a coarser one, then zoom in")
    for name, values in axes.items():
        for value in values:
            analysis.params_without_data({name: value})
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _axis(name: str, given: Any) -> list[Any]:
    """Reads no more values than a refusal takes, since there may be no end to them."""
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable) or getattr(given, "ndim", 1) == 0:
        return [given]
    values = list(itertools.islice(given, MOST_POINTS + 1))
    if not values:
        raise UsageError(f"the grid gives `{name}` no values")
    return values


def sweep(
    points: Sequence[Point],
    solve: Callable[[Point, Run], Answer],
    skip: Callable[[Point], Answer],
    run: Run,
    in_parallel: bool = True,
) -> list[Answer]:
    """An answer for each point, in order. `skip` gives it for a point that the run ended before."""
    lanes, abort = min(run.threads, len(points)) if in_parallel else 1, Condition(run.cancel.is_set)
    lane = replace(run, threads=run.threads // lanes, memory=run.memory / lanes, cancel=abort)
    # A point has the threads that it would have here, and so the same answer, however many a cluster takes at once.
    at_once = min(run.cluster.slots, len(points)) if run.cluster and in_parallel else lanes

    def answer(number: int) -> Answer:
        if abort.is_set() or time.monotonic() > run.deadline + _GRACE:
            return skip(points[number])
        run.report(f"point {number + 1:,} of {len(points):,}")
        # Points begin in order, so each gets at least an equal share, and more if earlier ones ended early.
        turns_left = math.ceil((len(points) - number) / at_once)
        try:
            return solve(points[number], lane.within(run.remaining / turns_left))
        except BaseException as error:
            abort.set()
            _name_the_point(error, points[number], lanes)
            raise

    # `Run.map` waits for its tasks even on Ctrl-C, so this thread stays free to stop them.
    pending = in_background(replace(run, threads=at_once).map, answer, range(len(points)))
    try:
        while not wait([pending], 0.05).done:
            pass
        return pending.result()
    finally:
        abort.set()


def _name_the_point(error: BaseException, point: Point, lanes: int) -> None:
    if isinstance(error, LogicoverError) and not isinstance(error, UsageError) and point:
        error.message += f" (at {', '.join(f'{name} = {value}' for name, value in point.items())})"
    if isinstance(error, LimitError) and lanes > 1:
        sharing = f"{lanes} points share the memory, and `--threads 1` gives each all of it"
        error.help = f"{error.help}; {sharing}" if error.help else sharing
