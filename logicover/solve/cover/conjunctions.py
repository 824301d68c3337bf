"""The greedy step for rows that hold helpers: meet each by the conjunction that is cheapest to complete."""

from __future__ import annotations

import math

import numpy as np

from logicover.runtime.jit import kernel
from logicover.solve.cover.covering import Covering


def complete_conjunctions(covering: Covering, chosen: np.ndarray) -> np.ndarray:
    """A feasible choice that holds this one, whose helpers must already agree with their gates."""
    program, pattern = covering.program, covering.pattern
    gates = np.argsort(program.gate_of_row, kind="stable")
    gate_start = np.searchsorted(program.gate_of_row[gates], np.arange(len(chosen) + 1))
    # A candidate's price is spread over its rows, since one that lies in many is likely to serve again.
    effort = np.where(covering.allowed, covering.price / np.maximum(np.diff(pattern.column_start), 1), np.inf)
    effort[chosen] = 0
    unmet = program.unmet(chosen)
    unmet = unmet[np.argsort(np.diff(pattern.row_start)[unmet], kind="stable")]  # the rows with the least choice first
    chosen = chosen.copy()
    structure = pattern.row_start, pattern.columns, gate_start, gates
    demands, stack = program.nu[unmet].astype(np.int64), np.empty(len(chosen), np.int64)
    _meet_rows.sized(4 * pattern.size)(structure, int(program.candidates), unmet, demands, effort, chosen, stack)
    return program.complete(chosen)


Structure = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""`row_start` and `columns` of the pattern, then `gate_start` and `gates`, which list each column's gate rows."""


@kernel
def _meet_rows(
    structure: Structure,
    candidates: int,
    unmet: np.ndarray,
    demands: np.ndarray,
    effort: np.ndarray,
    chosen: np.ndarray,
    stack: np.ndarray,
) -> None:
    """`effort` estimates what a column would add to the price. It is infinite just where a column cannot be had."""
    row_start, columns, _, _ = structure
    for helper in range(len(chosen) - 1, candidates - 1, -1):
        _estimate(structure, helper, effort, chosen)
    for position in range(len(unmet)):
        row, missing = unmet[position], demands[position]
        for entry in range(row_start[row], row_start[row + 1]):
            if chosen[columns[entry]]:
                missing -= 1
        for _ in range(missing):
            best = -1
            for entry in range(row_start[row], row_start[row + 1]):
                column = columns[entry]
                if column >= candidates:
                    _estimate(structure, column, effort, chosen)
                if not chosen[column] and (best < 0 or effort[column] < effort[best]):
                    best = column
            if best >= 0 and effort[best] < math.inf:  # none is left if earlier conjunctions brought in the rest
                _take(structure, best, effort, chosen, stack)


@kernel
def _estimate(structure: Structure, helper: int, effort: np.ndarray, chosen: np.ndarray) -> None:
    _, _, gate_start, gates = structure
    if not chosen[helper] and effort[helper] < math.inf:
        total = 0.0
        for gate in range(gate_start[helper], gate_start[helper + 1]):
            total += effort[_easiest(structure, gates[gate], effort, chosen)]
        effort[helper] = total if total < 1e308 else 1e308


@kernel
def _easiest(structure: Structure, row: int, effort: np.ndarray, chosen: np.ndarray) -> int:
    """A chosen column of a gate row, or else the one of least effort."""
    row_start, columns, _, _ = structure
    best = columns[row_start[row]]
    for entry in range(row_start[row], row_start[row + 1]):
        if chosen[columns[entry]]:
            return columns[entry]
        if effort[columns[entry]] < effort[best]:
            best = columns[entry]
    return best


@kernel
def _take(structure: Structure, column: int, effort: np.ndarray, chosen: np.ndarray, stack: np.ndarray) -> None:
    """Choose a column and, if it is a helper, whatever its gates lack."""
    _, _, gate_start, gates = structure
    chosen[column], effort[column], stack[0] = True, 0.0, column
    depth = 1
    while depth:
        depth -= 1
        top = stack[depth]
        for gate in range(gate_start[top], gate_start[top + 1]):
            part = _easiest(structure, gates[gate], effort, chosen)
            if not chosen[part]:
                chosen[part], effort[part], stack[depth] = True, 0.0, part
                depth += 1
