"""The state of a local search. Only decisions are flipped: each defined value follows from its row's activity.

The search lowers an *energy*: the cost, plus penalties for broken rows, less partial credit towards thresholds. A
value's *slope* is what turning it on would add to the energy, with each global row taken at its price.
"""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple

import numpy as np

from logicover.model.curves import LOG, POWER, RAMP, SHORTFALL, TABLE
from logicover.runtime.arrays import Array, Float64Matrix, Float64s, Int32s, UInt32s
from logicover.runtime.jit import inline, lean, subroutine
from logicover.solve.heuristics.network import (
    AT_MOST_ONE,
    CONFLICTS,
    CURVE,
    DEPENDENTS,
    EXACTLY_ONE,
    GLOBAL,
    HARD,
    HINGE,
    LOCAL,
    NEAREST,
    NEEDS,
    PAIRS,
    PIECE,
    PRICED,
    ROW,
    STEP,
    Layout,
    Network,
)

_TALLY_FIELDS = {
    "cost": "f8",
    "best": "f8",  # the cost of `State.best`
    "broken": "i8",  # rows
    "work": "i8",
    "logged": "i8",
    "woken": "i8",
    "changed": "i8",
    "cursor": "i8",
    "sweeps": "i8",
    "tries": "i8",  # to move a member
    "uphill": "i8",  # moves that were taken though they raised the energy
    "wild_work": "i8",
}
TALLY = np.dtype(list(_TALLY_FIELDS.items()))
MOST_WOKEN = 4096

# Kernels take differences of unsigned positions, which would wrap, and index by unsigned ones, which is faster.
signed: Any = np.int64
unsigned: Any = np.uint64


class State(NamedTuple):
    rows: Annotated[Any, Array(ROW)]
    value: Float64s
    slope: Float64s
    field: Float64s  # what turning a decision on adds to the cost; for a defined value, the prices of its rows
    blocked: Int32s  # how much keeps a decision from coming in: being in, conflicts, missing needs, and a tabu
    tally: Annotated[Any, Array(TALLY)]
    pending: Float64Matrix  # a stack of values and their changes, which have yet to reach their rows
    woken: UInt32s  # local rows whose energy the current move has raised

    @classmethod
    def empty(cls, layout: Layout) -> State:
        """With nothing chosen, and no weights. Slopes wait for `refresh`."""
        model, network, order, rows = layout.model, layout.network, layout.order, layout.rows.copy()
        values, kinds, size = model.values(np.zeros(model.decisions)), rows["kind"], len(order)
        rows["activity"], rows["stiffness"] = layout.sums.constant, kinds >= PRICED
        if values.any():
            rows["activity"] = np.where(kinds == NEAREST, values[layout.defined], layout.sums.at(values))
        tally, defined = np.zeros(1, TALLY), np.arange(size) >= model.decisions
        tally["broken"] = np.count_nonzero(np.isin(kinds, (HARD, PRICED, EXACTLY_ONE)) & (rows["activity"] < 0))
        tally["cost"] = model.offset + model.cost @ (values - model.origin)
        tally["best"] = np.where(tally["broken"], np.inf, tally["cost"])
        blocked = (network.lists[:, NEEDS, 1] - network.lists[:, NEEDS, 0] + defined).astype(np.int32)
        pending = np.zeros((len(network.items) + 1 if model.definitions else 1, 2))
        woken = np.zeros(MOST_WOKEN, np.uint32)
        return cls(rows, values[order], np.zeros(size), model.cost[order] * ~defined, blocked, tally, pending, woken)


@subroutine
def _curve(numbers: Any, start: int, activity: float) -> float:
    """As `Curves.of`."""
    shape, floor = numbers[start], numbers[start + 1]
    if shape == TABLE:
        return numbers[start + 2 + signed(min(max(activity + 0.5, 0.0), floor))]
    if shape == RAMP:
        return max(activity, 0.0)
    if shape == SHORTFALL:
        return -activity * min(activity, 0.0)
    above = max(activity, floor)
    if shape == POWER:
        root = np.sqrt(above) if numbers[start + 2] == 0.5 else above ** numbers[start + 2]
        return root if activity >= floor else root * max(activity, 0.0) / floor
    return np.log(above) + activity / above - 1 if shape == LOG else -np.exp(-above) * (1 + above - activity)


@inline
def energy(net: Network, row: Any, activity: float) -> float:
    kind, weight = row["kind"], row["weight"]
    if kind == STEP:
        return weight if activity >= 0 else weight * row["stiffness"] * (row["base"] - activity)
    if kind == HARD:
        return weight * max(-activity, 0.0)
    if kind >= PRICED:  # the augmented Lagrangian, but for a constant
        pull = max(weight - row["stiffness"] * (activity - row["base"]), 0.0)
        return 0.5 * pull * pull / row["stiffness"]
    if kind == CURVE:
        return weight * _curve(net.curves, signed(row["base"]), activity)
    return weight * (min(activity, 0.0) if kind == HINGE else activity)


@inline
def _spread(net: Network, state: State, row: Any, old: float, new: float, kept: float) -> int:
    """Bring the slopes of a local row's values up to date. With `kept` 0 they hold nothing of this row yet."""
    items, amounts, slope, start, stop = net.items, net.amounts, state.slope, row["start"], row["stop"]
    if row["kind"] == NEAREST:
        entry = unsigned(start)
        while entry < stop and amounts[entry] < max(old, new):
            saving = min(amounts[entry] - new, 0.0) - kept * min(amounts[entry] - old, 0.0)
            slope[items[entry]] += row["weight"] * saving
            entry += unsigned(1)
        return signed(entry) - signed(start)
    shift, amount = kept * energy(net, row, old) - energy(net, row, new), np.float64(row["unit"])
    change = energy(net, row, new + amount) - kept * energy(net, row, old + amount) + shift
    if amount != 0:
        if change == 0:
            return 0
        for entry in range(start, stop):
            slope[items[entry]] += change
    else:
        for entry in range(start, stop):
            if amounts[entry] != amount:
                amount = amounts[entry]
                change = energy(net, row, new + amount) - kept * energy(net, row, old + amount) + shift
            slope[items[entry]] += change
    return (signed(stop) - signed(start)) * (4 if amount != row["unit"] and row["kind"] == CURVE else 1)


@inline
def _cheapest(net: Network, state: State, row: Any) -> float:
    for entry in range(row["start"], row["stop"]):
        if state.value[net.items[entry]] > 0:
            return net.amounts[entry]
    return row["base"]


@inline
def _least_piece(net: Network, state: State, owner: int) -> float:
    least = np.inf
    for piece in range(net.rows_of[owner, 0], net.rows_of[owner, 1]):
        least = min(least, state.rows[piece]["activity"])
    return least


@subroutine
def flip(net: Network, state: State, decision: Any) -> float:
    """Turn a decision on or off, and return the change in energy. The caller sees to conflicts, links and groups."""
    lists, items, amounts, rows, tally = net.lists, net.items, net.amounts, state.rows, state.tally[0]
    step = 1 if state.value[decision] == 0 else -1
    change, paid, work = step * state.field[decision], step * state.field[decision], 30
    state.blocked[decision] += step
    for entry in range(lists[decision, PAIRS, 0], lists[decision, PAIRS, 1]):
        state.field[items[entry]] += step * amounts[entry]
        state.slope[items[entry]] += step * amounts[entry]
    for kind in (CONFLICTS, DEPENDENTS):
        more = step if kind == CONFLICTS else -step
        for entry in range(lists[decision, kind, 0], lists[decision, kind, 1]):
            state.blocked[items[entry]] += more
    for kind in (PAIRS, CONFLICTS, DEPENDENTS):
        work += signed(lists[decision, kind, 1]) - signed(lists[decision, kind, 0])
    source, delta, depth = signed(decision), np.float64(step), 0
    state.value[source] += delta
    while True:
        for side in (GLOBAL, LOCAL):
            work += 3 * (signed(lists[source, side, 1]) - signed(lists[source, side, 0]))
            for entry in range(lists[source, side, 0], lists[source, side, 1]):
                row = rows[items[entry]]
                kind, old = row["kind"], row["activity"]
                new = old + delta * amounts[entry]
                if kind == NEAREST:
                    if amounts[entry] > old:
                        continue
                    new = _cheapest(net, state, row)
                row["activity"] = new
                if min(old, new) >= row["calm"]:
                    continue
                if kind >= EXACTLY_ONE:
                    row["owner"] = source if delta > 0 else -1
                    tally["broken"] -= step * (kind != AT_MOST_ONE)
                    change -= step * row["weight"]
                    continue
                rise, moved = energy(net, row, new) - energy(net, row, old), 0.0
                if kind in (HARD, PRICED):
                    tally["broken"] += signed(new < 0) - signed(old < 0)
                elif kind == PIECE:
                    least = state.value[row["owner"]]
                    moved = (_least_piece(net, state, row["owner"]) if old <= least else min(new, least)) - least
                else:
                    moved = np.float64(new >= 0) - np.float64(old >= 0) if kind == STEP else new - old
                    moved = min(new, 0.0) - min(old, 0.0) if kind == HINGE else moved
                    if kind == CURVE:
                        moved = _curve(net.curves, signed(row["base"]), new) - _curve(
                            net.curves, signed(row["base"]), old
                        )
                    change -= (row["weight"] - row["cost"]) * moved  # the rows that hold it will speak for themselves
                change, paid = change + rise, paid + row["cost"] * moved
                if side == LOCAL:
                    work += 10 + _spread(net, state, row, old, new, 1.0)
                    if (rise > 0 or (moved < 0 and kind == STEP)) and tally["woken"] < MOST_WOKEN:
                        state.woken[tally["woken"]] = items[entry]
                        tally["woken"] += 1
                if moved != 0 and row["owner"] >= 0:
                    state.value[row["owner"]] += moved
                    state.pending[depth, 0], state.pending[depth, 1] = row["owner"], moved
                    depth += 1
        if depth == 0:
            break
        depth -= 1
        source, delta, work = signed(state.pending[depth, 0]), state.pending[depth, 1], work + 10
    tally["cost"] += paid
    tally["work"] += work
    return change


@inline
def reweigh(net: Network, state: State, row: Any, weight: float) -> None:
    if not row["is_global"]:
        row["weight"] = weight - row["weight"]
        state.tally[0]["work"] += _spread(net, state, row, row["activity"], row["activity"], 0.0)
    row["weight"] = weight


@lean
def refresh(net: Network, state: State, credit: float, memory: float) -> None:
    """Set the prices, what each defined value is worth, and all the slopes. A price keeps a share of its `memory`."""
    for value in range(len(state.slope)):
        state.field[value] *= value < net.decisions
        state.slope[value] = state.field[value]
    for number in net.outermost_first:
        row = state.rows[number]
        kind, activity = row["kind"], row["activity"]
        if STEP <= kind <= NEAREST:
            row["weight"] = row["cost"] + (state.field[row["owner"]] if row["owner"] >= 0 else 0.0)
        if kind == STEP:
            row["stiffness"] = credit / row["base"] if row["weight"] < 0 else 0.0
        if not row["is_global"]:
            if activity < row["calm"]:
                state.tally[0]["work"] += _spread(net, state, row, activity, activity, 0.0)
        elif kind < EXACTLY_ONE:
            reach = max(row["reach"], 1e-300)
            pull = (energy(net, row, activity - reach) - energy(net, row, activity + reach)) / (2 * reach)
            if kind != HARD or memory == 0 or activity < -2 * reach:  # or no slope would show the way back
                row["price"] = row["weight"] if kind == PIECE else memory * row["price"] + (1 - memory) * pull
            for entry in range(row["start"], row["stop"]):
                value, priced = net.items[entry], row["price"] * net.amounts[entry]
                state.slope[value] -= priced
                state.field[value] -= priced * (value >= net.decisions)
            state.tally[0]["work"] += signed(row["stop"]) - signed(row["start"])
    state.tally[0]["work"] += len(state.slope) + 4 * len(state.rows)
