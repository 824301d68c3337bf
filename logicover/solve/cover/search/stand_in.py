"""A local search that needs only two kernels, for the time in which the others are being compiled."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator

import numpy as np

from logicover.runtime.compiler import is_compiling
from logicover.solve.cover.covering import Covering
from logicover.solve.cover.search.cover import Cover
from logicover.solve.cover.search.local_search import WORK_A_CALL, local_search_on

_POLL_SECONDS = 0.02


def stand_in(covering: Covering, start: np.ndarray, seed: int, is_over: Callable[[], bool]) -> Iterator[np.ndarray]:
    """Yields its best choice after each slice of work. It searches the whole cover, whenever the compiler is busy."""
    usable = covering.allowed & ~covering.taken
    free = usable & (covering.price == 0)
    matrix, columns = covering.program.A, np.flatnonzero(usable & ~free)
    need = covering.need - matrix @ free.astype(np.float64)
    cover = Cover.of_matrix(matrix[need > 0][:, columns], need[need > 0], covering.price[columns])
    if not cover.height:
        return
    search = local_search_on(cover, cover.is_uniform, start[columns], np.random.default_rng(seed), None)
    while not is_over():
        search.advance(max(10 * WORK_A_CALL, 3 * cover.size), 0.0)
        chosen = free.copy()
        chosen[columns] = search.state.best
        yield chosen
        while not (is_compiling() or is_over()):
            time.sleep(_POLL_SECONDS)
