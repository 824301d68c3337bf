"""Finds the rows of a general program that no choice can meet, each taken on its own."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from logicover.program import Program, RowBlock

_PASSES = 8  # each carries bounds up through one more level of helpers
_ROUNDING = 1e-12


def unreachable_rows(program: Program) -> Iterator[tuple[RowBlock, np.ndarray, np.ndarray | None]]:
    """Each block with such rows, their offsets, and the best that each one's sum can reach, if it compares one."""
    matrix, lower, upper = program.A, program.lower.copy(), program.upper.copy()
    rows, columns, data = np.repeat(np.arange(len(program.nu)), np.diff(matrix.indptr)), matrix.indices, matrix.data
    defining = np.zeros(len(program.nu), bool)
    for block in program.blocks:
        defining[block.start : block.stop] = block.defining

    def greatest() -> np.ndarray:
        return np.bincount(rows, data * np.where(data > 0, upper[columns], lower[columns]), len(program.nu))

    # A helper can move from its best end only as far as the rest of a row that defines it makes up for.
    tied = np.flatnonzero(defining[rows] & (columns >= program.candidates))
    helpers, rising = columns[tied], data[tied] > 0
    for _ in range(_PASSES if len(tied) else 0):
        room = np.maximum(greatest() - program.nu, 0)[rows[tied]] / np.abs(data[tied])
        room = np.where(program.integer[helpers], np.floor(room + 1e-9), room)
        floors, ceilings = upper[helpers] - room, lower[helpers] + room
        np.maximum.at(lower, helpers[rising], floors[rising])
        np.minimum.at(upper, helpers[~rising], ceilings[~rising])
    best = greatest()
    short = best < program.nu - _ROUNDING * np.abs(program.nu)
    for block in program.blocks:
        offsets = np.flatnonzero(short[block.start : block.stop])
        if len(offsets) and not block.defining:
            yield block, offsets, None if block.total is None else block.total(best[block.start : block.stop])[offsets]
