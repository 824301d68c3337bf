"""About how much memory a solve takes at its peak, beside the interpreter and the libraries that every run loads."""

from __future__ import annotations

import numpy as np

from logicover.driver.compiling import Compiled
from logicover.ground.budget import is_slow_to_store, room_in
from logicover.ground.estimate import Estimate
from logicover.model.program import Program
from logicover.runtime.budget import SMALL_MIP_NONZEROS
from logicover.runtime.run import Run
from logicover.solve.cover.unstored import bytes_of_pieces
from logicover.solve.unlisted.planning import Planner

_KERNELS = 150e6  # Numba and what it has compiled, which only a large problem loads
_A_ROW, _A_COLUMN, _AN_ENTRY = 100, 500, 260  # of a general program, with its model, searches and relaxation
_A_TERM = 400  # that is unlisted


def _kernels(nonzeros: float) -> float:
    return _KERNELS * (nonzeros > SMALL_MIP_NONZEROS)


def of_cover(size: Estimate, run: Run) -> tuple[float, bool]:
    """Also whether it fits, with its matrix or without."""
    if size.bytes <= room_in(run.memory) and not is_slow_to_store(size):
        return size.bytes + _kernels(size.nonzeros), True
    rows = 2 * Estimate(rows=size.rows).bytes
    return rows + bytes_of_pieces(run) + _KERNELS, rows < room_in(run.memory)


def of_general(size: Estimate, columns: float) -> float:
    return _A_ROW * size.rows + _A_COLUMN * columns + _AN_ENTRY * size.nonzeros + _kernels(size.nonzeros)


def of_compiled(compiled: Compiled, run: Run) -> float:
    """For a general spec. Most of what unlisted terms take is in the pairs that are held."""
    program = compiled.program
    assert isinstance(program, Program)
    size, columns = Estimate(len(program.nu), 0, program.A.nnz), len(program.cost)
    if not program.unlisted:
        return of_general(size, columns)
    terms = sum(each.source.shape[0] for each in program.unlisted)
    held = (
        Planner(program, np.random.default_rng(0), run).foreseen_bytes()
        + _A_TERM * (terms + program.candidates)
        + _KERNELS
        - _kernels(size.nonzeros)
    )
    return of_general(size, 0) + held
