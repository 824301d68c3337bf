"""Shares a worker's turns among the core-guided searches of independent components, by how their bounds rise."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from logicover.runtime.run import Run
from logicover.solve.core.scheduler import SECONDS_A_UNIT, Work
from logicover.solve.exact.oll import QUOTA, CoreSearch, Formula

_UNTIMED_WORK = 1e9
MOST_NONZEROS = 250_000
HOPEFUL, HOPELESS = 10.0, 0.02  # shares of the turns
_BYTES_A_LITERAL = 100


class Components(NamedTuple):
    """Independent problems by number, as their owner sees them."""

    numbers: list[int]  # smallest first
    formula: Callable[[int], Formula]
    answer: Callable[[int], np.ndarray | None]  # the best that is known
    rival: Callable[[int], float | None]  # the bound that others have for one, or None once it is solved
    report: Callable[[int, CoreSearch, bool], None]  # after a rise, and with True at the search's end
    claim: Callable[[float], None]  # a share of the turns


def raise_bounds(components: Components, run: Run) -> Work:
    """Those that are on course get a quota of work in each pass. Untimed, it ends when none is."""
    searches: dict[int, CoreSearch | None] = dict.fromkeys(components.numbers)
    total = 0

    def is_hopeful(number: int) -> bool:
        left = run.remaining / SECONDS_A_UNIT if run.timed else _UNTIMED_WORK - total
        search, rival = searches[number], components.rival(number)
        return rival is not None and (search is None or search.is_on_course(rival, left))

    while searches := {number: search for number, search in searches.items() if components.rival(number) is not None}:
        hopeful = list(filter(is_hopeful, searches))
        components.claim(HOPEFUL if hopeful else HOPELESS)
        if not (hopeful or run.timed):
            return
        room = run.memory / 4 / _BYTES_A_LITERAL - sum(search.literals for search in searches.values() if search)
        for number in hopeful or list(searches):
            search = searches[number] = searches[number] or CoreSearch(components.formula(number))
            until, reported, held = search.work + QUOTA, search.bound, search.literals
            if (answer := components.answer(number)) is not None:
                search.beat(answer)
            for work in search.steps:
                if search.bound > reported:
                    reported = search.bound
                    components.report(number, search, False)
                yield work
                total += work
                if search.literals - held > room or (total > _UNTIMED_WORK and not run.timed):
                    return
                if search.work >= until or components.rival(number) is None:
                    room -= search.literals - held
                    break
            else:
                components.report(number, search, True)
                del searches[number]
