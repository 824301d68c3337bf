"""On the first search, a second process compiles the kernels that are needed last. Numba itself uses only one core."""

from __future__ import annotations

import subprocess
import sys

import numpy as np

from logicover.solve.cover.search.branching import Branching
from logicover.solve.cover.search.cover import INDEX, Cover
from logicover.solve.cover.search.swaps import SwapSearch
from logicover.solve.cover.search.weighted import WeightedSearch

_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import fill_cache; fill_cache()"


def start() -> subprocess.Popen[bytes]:
    """It passes its work on through Numba's cache, so it can be killed at any time."""
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        [sys.executable, "-c", _BOOTSTRAP, *map(str, sys.path)], stdin=quiet, stdout=quiet, stderr=quiet
    )


def fill_cache() -> None:
    starts, items = np.array([0, 1], INDEX), np.zeros(1, INDEX)
    cover, chosen = Cover(starts, items, starts, items, np.ones(1, np.int32), np.ones(1)), np.ones(1, bool)
    WeightedSearch(cover, chosen, 0, np.ones(1)).advance(1, 1.0)
    Branching(cover, chosen, np.zeros(1), 1.0).advance(1, 1.0)
    SwapSearch(cover, chosen, 0, np.ones(1)).advance(1, 1.0)
