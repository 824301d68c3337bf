"""Depth-first branch and bound on Lagrangian bounds, for small covers.

A node costs microseconds where one of HiGHS costs milliseconds, but it has no cutting planes. So it goes first, and
HiGHS gets what it cannot close.
"""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple

import numpy as np

from logicover.runtime.arrays import Array, Bools, Float64Matrix, Float64s, Int32s, Int64s, UInt32s
from logicover.runtime.jit import inline, lean, subroutine
from logicover.solve.cover.search.cover import INDEX, Cover

FREE, IN, OUT = range(3)
DEPTH, TRAIL = range(2)
_STEPS_A_NODE = 50
_MEMORY = 0.05  # the newest step's share in the running means
_ROUNDING = 1e-10  # relative, and far above the error of a bound's sums


class Tree(NamedTuple):
    status: Annotated[Any, Array(np.int8)]
    need: Int32s  # less the columns that are in
    trail: Int64s  # the decided columns, in order
    branch_at: Int64s  # for each open branch, where its column is in the trail
    duals: Float64Matrix  # a row for each open branch, from which its second child starts
    best: Bools
    tally: Int64s


class Node(NamedTuple):
    """Room for a node's free columns and unmet rows, and the vectors over them."""

    columns: UInt32s
    start: UInt32s
    entries: UInt32s
    rows: UInt32s
    choices: UInt32s  # the free columns of each row
    duals: Float64s
    direction: Float64s
    lack: Float64s
    usage: Float64s  # a running mean of how often each column was wanted, which is near its fractional weight


class Branching:
    """Looks for a choice that is cheaper by `step` or more. Once `closed`, none beats the best by that much."""

    def __init__(self, cover: Cover, best: np.ndarray, duals: np.ndarray, step: float) -> None:
        height, width = cover.height, cover.width
        self.cover, self.step = cover, step
        saved = np.zeros((min(width, int(cover.need.sum())) + 2, height))
        saved[0] = duals
        trail, branch_at = np.zeros(width, np.int64), np.zeros(len(saved), np.int64)
        self._tree = Tree(
            np.zeros(width, np.int8), cover.need.copy(), trail, branch_at, saved, best.copy(), np.zeros(2, np.int64)
        )
        indices = (np.zeros(size + 1, INDEX) for size in (width, width, cover.nonzeros, height, height))
        self._node = Node(*indices, *(np.zeros(size) for size in (height, height, height, width)))

    @property
    def best(self) -> np.ndarray:
        return self._tree.best

    @property
    def closed(self) -> bool:
        return bool(self._tree.tally[DEPTH] < 0)

    def advance(self, work: int, price_to_beat: float) -> int:
        return _explore.compiled(self.cover, self._tree, self._node, int(work), float(price_to_beat), self.step)


@subroutine
def _set(cover: Cover, tree: Tree, column: int, status: int) -> None:
    change = np.int32(status == IN) - np.int32(tree.status[column] == IN)
    tree.status[column] = status
    for entry in range(cover.column_start[column], cover.column_start[column + 1] if change else 0):
        tree.need[cover.rows[entry]] -= change


@inline
def _decide(cover: Cover, tree: Tree, column: int, status: int) -> None:
    tree.trail[tree.tally[TRAIL]] = column
    tree.tally[TRAIL] += 1
    _set(cover, tree, np.int64(column), status)


@subroutine
def _gather(cover: Cover, tree: Tree, node: Node) -> tuple[int, int, float]:
    """List the free columns with their unmet rows. Returns how many of each there are, and the price so far."""
    width, height, size, spent = 0, 0, np.uint64(0), 0.0
    for row in range(len(tree.need)):
        node.choices[row], node.rows[height] = 0, row
        height += tree.need[row] > 0
    for column in range(len(tree.status)):
        if tree.status[column] == IN:
            spent += cover.price[column]
        elif tree.status[column] == FREE:
            for entry in range(cover.column_start[column], cover.column_start[column + 1]):
                node.entries[size] = cover.rows[entry]
                node.choices[cover.rows[entry]] += 1
                size += np.uint64(tree.need[cover.rows[entry]] > 0)
            node.columns[width], node.start[width + 1] = column, size
            width += size > node.start[width]
    return width, height, spent


@subroutine
def _force(cover: Cover, tree: Tree, node: Node, height: int) -> int:
    """Take the columns of rows with none to spare. Returns how many, or −1 if a row has too few."""
    forced = 0
    for position in range(height):
        if node.choices[node.rows[position]] < tree.need[node.rows[position]]:
            return -1
        node.lack[position] = node.choices[node.rows[position]] - tree.need[node.rows[position]]
    for position in range(height):
        row = node.rows[position]
        for entry in range(cover.row_start[row], cover.row_start[row + 1] if node.lack[position] == 0 else 0):
            if tree.status[cover.columns[entry]] == FREE:
                _decide(cover, tree, cover.columns[entry], np.int64(IN))
                forced += 1
    return forced


@inline
def _reduced(cover: Cover, node: Node, duals: Any, position: int) -> float:
    reduced = cover.price[node.columns[position]]
    for entry in range(node.start[position], node.start[position + 1]):
        reduced -= duals[node.entries[entry]]
    return reduced


@subroutine
def _ascend(cover: Cover, tree: Tree, node: Node, width: int, height: int, room: float) -> tuple[float, int]:
    """Raise the bound on what is left by the volume algorithm, until it passes `room`. Returns it, and the steps."""
    kept, duals, direction, lack = tree.duals[tree.tally[DEPTH]], node.duals, node.direction, node.lack
    best, pace, blend, rows = -np.inf, 0.5, 1.0, node.rows
    for position in range(height):
        duals[rows[position]] = kept[rows[position]]
    for step in range(_STEPS_A_NODE):
        worth = 0.0
        for position in range(height):
            lack[rows[position]] = tree.need[rows[position]]
            worth += tree.need[rows[position]] * duals[rows[position]]
        value = worth * (1 - _ROUNDING)
        for position in range(width):
            reduced = _reduced(cover, node, duals, position)
            node.usage[position] += blend * ((reduced < 0) - node.usage[position])
            if reduced < 0:
                value += reduced
                for entry in range(node.start[position], node.start[position + 1]):
                    lack[node.entries[entry]] -= 1
        if value > best:
            best, pace = value, pace * 1.1
            for position in range(height):
                kept[rows[position]] = duals[rows[position]]
            if best > room:
                return best, step + 1
        else:
            pace *= 0.88
        length = 1e-9
        for position in range(height):
            row = rows[position]
            direction[row] += blend * (lack[row] - direction[row])
            length += direction[row] ** 2 if kept[row] > 0 or direction[row] > 0 else 0.0
        stride, blend = pace * (1.05 * room - best) / length, _MEMORY
        for position in range(height):
            duals[rows[position]] = max(kept[rows[position]] + stride * direction[rows[position]], 0.0)
    return best, _STEPS_A_NODE


@subroutine
def _fix_or_branch(cover: Cover, tree: Tree, node: Node, width: int, slack: float) -> None:
    """Decide each column whose reduced price exceeds the slack, then branch on the one that is most in doubt."""
    depth, choice, highest = tree.tally[DEPTH], np.int64(-1), -1.0
    for position in range(width):
        column, reduced = node.columns[position], _reduced(cover, node, tree.duals[depth], position)
        if abs(reduced) > slack:
            _decide(cover, tree, column, np.int64(IN if reduced < 0 else OUT))
            continue
        usage, size = node.usage[position], node.start[position + 1] - node.start[position]
        doubt = (usage + 1e-6) * (1 - 0.8 * usage) * cover.price[column] * size
        if doubt > highest:
            choice, highest = np.int64(column), doubt
    if choice >= 0:
        tree.branch_at[depth], tree.tally[DEPTH] = tree.tally[TRAIL], depth + 1
        for row in range(len(tree.need)):
            tree.duals[depth + 1, row] = tree.duals[depth, row]
        _decide(cover, tree, np.uint32(choice), np.int64(IN))


@subroutine
def _backtrack(cover: Cover, tree: Tree) -> None:
    """Undo all below the latest branch, and leave its column out. That is its last child, so the branch is closed."""
    tree.tally[DEPTH] -= 1
    if tree.tally[DEPTH] >= 0:
        at = tree.branch_at[tree.tally[DEPTH]]
        for position in range(at, tree.tally[TRAIL]):
            _set(cover, tree, tree.trail[position], np.int64(OUT if position == at else FREE))
        tree.tally[TRAIL] = at + 1


@lean
def _explore(cover: Cover, tree: Tree, node: Node, budget: int, to_beat: float, step: float) -> int:
    work = 0
    while work < budget and tree.tally[DEPTH] >= 0:
        width, height, spent = _gather(cover, tree, node)
        work += 2 * node.start[width] + len(tree.status) + len(tree.need)
        room = to_beat * (1 + _ROUNDING) - step - spent
        forced = _force(cover, tree, node, height) if room >= 0 else -1
        if forced > 0:
            continue
        if forced == 0 and height:
            bound, steps = _ascend(cover, tree, node, width, height, room)
            work += steps * (node.start[width] + 4 * (width + height)) // 2
            if bound <= room:
                _fix_or_branch(cover, tree, node, width, room - bound)
                continue
        elif forced == 0 and spent < to_beat:
            to_beat = spent
            for column in range(len(tree.status)):
                tree.best[column] = tree.status[column] == IN
        _backtrack(cover, tree)
    return work
