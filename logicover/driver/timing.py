"""The seconds that each stage takes, for the result."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from logicover.data.sources import Loaded, load
from logicover.runtime.run import Run
from logicover.syntax.statements import Module


class Stopwatch:
    def __init__(self, earlier: Mapping[str, float]) -> None:
        self._seconds, self._since = dict(earlier), time.monotonic()

    def lap(self, stage: str) -> dict[str, float]:
        """Ends a stage, and gives the seconds of all so far."""
        now = time.monotonic()
        self._seconds[stage], self._since = now - self._since, now
        return dict(self._seconds)


def timed_load(module: Module, data: Any, run: Run) -> tuple[Loaded, Stopwatch]:
    """The stage that follows is `compile`."""
    watch = Stopwatch({})
    run.report("load")
    loaded = load(module, data)
    watch.lap("load")
    run.report("compile")
    return loaded, watch
