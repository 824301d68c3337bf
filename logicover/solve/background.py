"""A search on a thread of its own, so that not even the first compiling of its kernels can hold up the end."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import wait

import numpy as np

from logicover.runtime.run import Run, in_background


class BackgroundSearch:
    def __init__(self, search: Callable[[], list[str] | None]) -> None:
        self._pending = in_background(np.errstate(all="ignore")(search))

    def watch(self, run: Run) -> Iterator[None]:
        """Yields now and then, until the search ends or the run stops."""
        while not (self._pending.done() or run.stopped):
            wait([self._pending], min(0.02, run.remaining))
            yield

    def leave(self, grace: float) -> list[str]:
        """Its notes for the user. One that has not ended after `grace` seconds is abandoned."""
        return (self._pending.result() or []) if wait([self._pending], grace).done else []
