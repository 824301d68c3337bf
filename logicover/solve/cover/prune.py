"""Drop the members that the others make redundant."""

from __future__ import annotations

import numpy as np

from logicover.runtime.arrays import Bools, Int32s, Int64s
from logicover.runtime.jit import kernel
from logicover.solve.cover.covering import Covering


def prune(covering: Covering, chosen: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """A part of a feasible choice with no member to spare. The lightest are tried first, then the dearest."""
    program, pattern = covering.program, covering.pattern
    chosen = program.complete(chosen)
    members = np.flatnonzero((chosen & ~covering.taken)[: program.candidates])
    lightness = np.zeros(len(members)) if weights is None else np.round(weights[members], 9)
    order = members[np.lexsort((-covering.price[members], lightness))]
    spare = (program.A @ chosen.astype(np.float64) - program.nu).astype(np.int32)
    gate_of_row = program.gate_of_row.astype(np.int64, copy=False)
    gates = np.flatnonzero(gate_of_row >= 0)
    spare[gates] -= ~chosen[gate_of_row[gates]]  # as if every helper were on
    dropped = np.empty(program.helpers + 1, np.int64)
    _drop_redundant.sized(2 * pattern.size)(
        pattern.column_start, pattern.rows, gate_of_row, order, spare, chosen, dropped
    )
    return chosen


@kernel
def _drop_redundant(
    column_start: Int64s,
    rows: Int32s,
    gate_of_row: Int64s,
    order: Int64s,
    spare: Int32s,
    chosen: Bools,
    dropped: Int64s,
) -> None:
    """Drop each member with the helpers that rest on it, and put them all back if that breaks a row."""
    for member in order:
        chosen[member], dropped[0] = False, member
        count, done, broken = 1, 0, False
        while done < count and not broken:
            for entry in range(column_start[dropped[done]], column_start[dropped[done] + 1]):
                row = rows[entry]
                spare[row] -= 1
                if spare[row] < 0:
                    helper = gate_of_row[row]
                    if helper < 0:
                        broken = True
                    elif chosen[helper]:
                        chosen[helper], dropped[count] = False, helper
                        count += 1
            done += 1
        if broken:
            for position in range(count):
                chosen[dropped[position]] = True
            for position in range(done):
                for entry in range(column_start[dropped[position]], column_start[dropped[position] + 1]):
                    spare[rows[entry]] += 1
