"""The heat bath for coverage. One scan of what a member alone covers scores all of its replacements exactly.

The limit is a rate: what a unit of size must gain. Gumbel noise on each option makes the best a Boltzmann draw.
"""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple

import numpy as np

from logicover.runtime.arrays import Array, Bools, Float64s, Int32s, UInt32s, UInt64s
from logicover.runtime.jit import inline, lean, subroutine
from logicover.solve.cover.search.cover import INDEX, Cover
from logicover.solve.cover.search.rivals import Rivals, tell
from logicover.solve.cover.search.state import random_below
from logicover.solve.coverage.coverage import GAIN, SIZE, Coverage
from logicover.solve.heuristics.counters import signed

_FIELDS = {
    "rate": "f8",
    "heat": "f8",
    "limit": "f8",
    "limited": "i8",
    "unit": "f8",  # what a member adds to the limited total
    "stiffness": "f8",  # the share by which the rate rises for each unit over the limit
    "pace": "f8",  # the share of that rise which stays after a sweep
    "cursor": "i8",
    "sweeps": "i8",
    "tries": "i8",  # to move a member
    "uphill": "i8",  # swaps that were made though they lost
}
DIALS = np.dtype(list(_FIELDS.items()))
_NOISE = 4096
_FARTHEST = 5.0  # units from the limit, beyond which the rate feels no more
_HOPELESS = 8  # times the heat


class Bath(NamedTuple):
    worth: Float64s
    chosen: Bools
    held: Int32s  # how many chosen columns each row holds
    coverers: UInt32s  # their exclusive or
    gain: Float64s  # what a column would add, or what a member's going would lose
    freed: Float64s  # during a move: what more a column would add in the member's place
    near: UInt32s  # the columns for which that is not 0
    totals: Float64s
    dials: Annotated[Any, Array(DIALS)]
    noise: Float64s
    random: UInt64s

    @classmethod
    def empty(cls, coverage: Coverage, random: np.random.Generator) -> Bath:
        (height, width), dials = coverage.matrix.shape, np.zeros(1, DIALS)
        dials["limit"], dials["limited"], dials["unit"] = coverage.limit, coverage.limited, 1
        return cls(
            coverage.worth,
            np.zeros(width, bool),
            np.zeros(height, np.int32),
            np.zeros(height, INDEX),
            coverage.own + coverage.worth @ coverage.matrix,
            np.zeros(width),
            np.zeros(width + 1, INDEX),
            np.zeros(2),
            dials,
            random.gumbel(size=_NOISE),
            random.integers(2**63, size=1, dtype=np.uint64),
        )


@subroutine
def _flip(cover: Cover, bath: Bath, rivals: Rivals, column: Any) -> int:
    """Returns the work."""
    step, own, work = -1 if bath.chosen[column] else 1, bath.gain[column], 10
    for entry in range(cover.column_start[column], cover.column_start[column + 1]):
        row = cover.rows[entry]
        others, change = bath.held[row] - (step < 0), step * bath.worth[row]
        if others == 0:
            for other in range(cover.row_start[row], cover.row_start[row + 1]):
                bath.gain[cover.columns[other]] -= change
            work += signed(cover.row_start[row + 1] - cover.row_start[row])
        elif others == 1:
            bath.gain[bath.coverers[row] if step > 0 else bath.coverers[row] ^ column] -= change
        bath.held[row] += step
        bath.coverers[row] ^= column
        work += 3
    bath.chosen[column], bath.gain[column] = step > 0, own
    bath.totals[SIZE] += step * cover.price[column]
    bath.totals[GAIN] += step * own
    tell(rivals, column, step)
    return work + signed(rivals.start[column + 1] - rivals.start[column])


@lean
def flip_all(cover: Cover, bath: Bath, rivals: Rivals, columns: UInt32s) -> None:
    """One that conflicts with a member stays out."""
    for column in columns:
        if rivals.members[column] == 0:
            _flip(cover, bath, rivals, column)


@inline
def _gumbel(bath: Bath) -> float:
    return bath.noise[random_below(bath.random, _NOISE)]


@inline
def _surcharge(bath: Bath) -> float:
    dials = bath.dials[0]
    excess = (bath.totals[dials["limited"]] - dials["limit"]) / dials["unit"]
    return dials["stiffness"] * min(max(excess, -_FARTHEST), _FARTHEST)


@inline
def _replace(cover: Cover, bath: Bath, rivals: Rivals, member: Any, rate: float, toll: float) -> int:
    """A member gives way to itself, to nothing, or to a column of a row that it alone covers. Returns the work."""
    dials, freed, near, count, work = bath.dials[0], bath.freed, bath.near, np.uint64(0), 10
    for entry in range(cover.column_start[member], cover.column_start[member + 1]):
        row = cover.rows[entry]
        if bath.held[row] == 1:
            worth = bath.worth[row]
            for other in range(cover.row_start[row], cover.row_start[row + 1]):
                column = near[count] = cover.columns[other]
                count += np.uint64(freed[column] == 0)
                freed[column] += worth
            work += signed(cover.row_start[row + 1] - cover.row_start[row])
        work += 1
    heat, offset = dials["heat"], random_below(bath.random, _NOISE)
    best, highest = signed(member), bath.gain[member] - rate * cover.price[member] + heat * _gumbel(bath)
    leaving = heat * _gumbel(bath) - toll * cover.price[member]
    if leaving > highest:
        best, highest = signed(-1), leaving
    for place in range(count):
        column, luck = near[place], heat * bath.noise[(offset + place) & np.uint64(_NOISE - 1)]
        score, freed[column] = bath.gain[column] + freed[column] - rate * cover.price[column] + luck, 0.0
        if score > highest and column != member and rivals.members[column] <= (rivals.which[column] == member):
            best, highest = signed(column), score
    dials["tries"] += 1
    if best != member:
        before = bath.totals[GAIN] - rate * bath.totals[SIZE]
        work += _flip(cover, bath, rivals, np.uint32(best)) if best >= 0 else 0
        work += _flip(cover, bath, rivals, member)
        dials["uphill"] += best >= 0 and bath.totals[GAIN] - rate * bath.totals[SIZE] < before - 1e-3 * heat
    return work + 3 * signed(count)


@lean
def sweep(cover: Cover, bath: Bath, rivals: Rivals, work: int, last: int) -> None:
    """Visit the columns in turn, for this much work or until sweep number `last` has ended."""
    dials = bath.dials[0]
    heat, cursor, rate = dials["heat"], dials["cursor"], dials["rate"] * (1 + _surcharge(bath))
    while work > 0 and dials["sweeps"] < last:
        # Coming or going moves the total by a unit, and so meets half a unit's stiffness.
        column, toll, spent = np.uint32(cursor), 0.5 * dials["stiffness"] * dials["rate"], 0
        if bath.chosen[column]:
            spent = _replace(cover, bath, rivals, column, rate, toll)
        elif rivals.members[column] <= 1:
            score, ejects = bath.gain[column] - rate * cover.price[column], rivals.members[column] == 1
            rival = rivals.which[column]
            score -= bath.gain[rival] - rate * cover.price[rival] if ejects else toll * cover.price[column]
            if score > -_HOPELESS * heat and score > heat * (_gumbel(bath) - _gumbel(bath)):
                spent = _flip(cover, bath, rivals, column)
                spent += _flip(cover, bath, rivals, rival) if ejects else 0
        cursor, work = cursor + 1, work - 1 - spent // 2
        if cursor == len(bath.chosen):
            cursor, dials["sweeps"] = 0, dials["sweeps"] + 1
            dials["rate"] *= 1 + dials["pace"] * _surcharge(bath)
        if spent or not cursor:
            rate = dials["rate"] * (1 + _surcharge(bath))
    dials["cursor"] = cursor
