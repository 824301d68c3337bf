"""Why a search that has just ended did so."""

from __future__ import annotations

from logicover.outcome import Stop
from logicover.runtime.run import Run


def stop_of(run: Run) -> Stop:
    return Stop.INTERRUPTED if run.cancel.is_set() else Stop.TIME_LIMIT if run.stopped else Stop.FINISHED
