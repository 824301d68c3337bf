"""`auto`: the greedy answer, improved and if possible proved by `exact` where the model's size makes that pay."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.run import Run
from logicover.solve.covering import Answer, Covering
from logicover.solve.exact import exact
from logicover.solve.settings import Settings

_UNTIMED_NONZEROS = 50_000  # no limit on work reaches into the root of the search, so size must bound it
_NONZEROS_PER_SECOND = 100_000  # any more, and the time would run out in presolve
_BYTES_PER_NONZERO = 600  # that the solver may need
_UNTIMED_WORK = 5_000_000  # nodes times nonzeros


def auto(covering: Covering, start: Answer, settings: Settings, run: Run) -> Answer:
    if covering.proves(start):
        return start
    nonzeros = int(np.diff(covering.program.A.indptr)[covering.open_rows].sum())
    few_rows = len(covering.open_rows) <= 1000  # dense, but its LPs are small
    most = max(_UNTIMED_NONZEROS * (10 if few_rows else 1), _NONZEROS_PER_SECOND * run.remaining if run.timed else 0)
    if nonzeros > min(most, run.memory / _BYTES_PER_NONZERO):
        return replace(start, notes=("the model is too large to search within the limits: this is the greedy answer",))
    return exact(covering, start, settings, run, None if run.timed else _UNTIMED_WORK // max(nonzeros, 1))
