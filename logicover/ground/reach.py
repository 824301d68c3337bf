"""Finds the rows of a general program that no choice can meet, each taken on its own."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from logicover.model.program import Program, RowBlock

_PASSES = 8  # each carries bounds up through one more level of helpers
_ROUNDING = 1e-12


def unreachable_rows(program: Program) -> Iterator[tuple[RowBlock, np.ndarray, np.ndarray | None]]:
    """Each block with such rows, and their offsets. If they compare a sum, also its best and what it must reach."""
    matrix, lower, upper = program.A, program.lower.copy(), program.upper.copy()
    rows, columns, data = np.repeat(np.arange(len(program.nu)), np.diff(matrix.indptr)), matrix.indices, matrix.data
    defining = np.zeros(len(program.nu), bool)
    for block in program.blocks:
        defining[block.start : block.stop] = block.defines is not None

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
        if len(offsets) and block.defines is None:
            ends = best[block.start : block.stop], program.nu[block.start : block.stop]
            yield block, offsets, block.total and np.column_stack([block.total(end)[offsets] for end in ends])


def barred_alone(program: Program) -> dict[str, np.ndarray]:
    """The candidates that each rule bars by a row that holds nothing else."""
    matrix = program.A
    barred: dict[str, np.ndarray] = {}
    for block in program.blocks:
        rows = block.start + np.flatnonzero(np.diff(matrix.indptr[block.start : block.stop + 1]) == 1)
        columns, data = matrix.indices[matrix.indptr[rows]], matrix.data[matrix.indptr[rows]]
        mask = barred.setdefault(block.rule, np.zeros(program.candidates, bool))
        mask[columns[(columns < program.candidates) & (data < program.nu[rows]) & (data < 0)]] = True
    return barred
