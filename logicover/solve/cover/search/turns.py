"""One worker's turn in a round."""

from __future__ import annotations

import time

import numpy as np

from logicover.runtime.run import Run
from logicover.solve.cover.search.stage import Work


def play(work: Work, budget: float, ends: float, run: Run) -> bool:
    """Returns whether the work is at its end."""
    spent = 0
    with np.errstate(all="ignore"):
        for more in work:
            spent += more
            if run.stopped or (time.monotonic() >= ends if run.timed else spent >= budget):
                return False
    return True
