"""Kernels that put a search in a given state, add to it greedily, and drop the members that it can spare."""

from __future__ import annotations

from typing import Any

import numpy as np

from logicover.runtime.arrays import Float64Matrix, Float64s, UInt32s
from logicover.runtime.jit import inline, lean, pasted
from logicover.solve.heuristics.bridges import conclude, excess, step
from logicover.solve.heuristics.counters import State, energy
from logicover.solve.heuristics.flips import Trail
from logicover.solve.heuristics.network import EXACTLY_ONE, GLOBAL, NEEDS, Network
from logicover.solve.heuristics.pieces import Pieces

_NEARLY = 0.98  # a decision whose rate has fallen no further than this since it was ranked is still taken


@pasted
def _admit(net: Network, state: State, trail: Trail, pieces: Any, decision: Any, most: float) -> bool:
    """Add a decision with those that it needs, if that ejects nothing and adds less than `most` to the energy."""
    state.tally[0]["woken"] = 0
    allowed, fits = excess(pieces), step(net, state, trail, pieces, decision) < most
    if pieces is not None:
        fits &= excess(pieces) <= allowed or pieces.census[0]["in_one"] == 0
    for position in range(state.tally[0]["logged"]):
        fits &= state.value[trail.log[position]] > 0
    conclude(net, state, trail, pieces, fits)
    return fits


@lean
def admit_all(net: Network, state: State, trail: Trail, pieces: Pieces | None, decisions: UInt32s) -> None:
    """In order, leaving out any that conflicts with an earlier one."""
    for decision in decisions:
        if state.value[decision] == 0:
            _admit(net, state, trail, pieces, decision, np.inf)


@lean
def drop_spare(net: Network, state: State, trail: Trail, pieces: Pieces | None, decisions: UInt32s) -> None:
    """From a valid choice, drop members until each that is left would break a row or add to the cost."""
    tally, dropped = state.tally[0], True
    while dropped:
        dropped = False
        for member in decisions:
            if state.value[member] > 0:
                tally["cost"], tally["woken"] = 0.0, 0
                spare = step(net, state, trail, pieces, member) < np.inf and tally["broken"] == 0 and tally["cost"] <= 0
                conclude(net, state, trail, pieces, spare)
                dropped |= spare


@inline
def _rate(net: Network, state: State, decision: Any, size: Any, rates: Any) -> float:
    """What a decision gains before its own cost, for the size of it and of all that it needs. 0 if it cannot come."""
    gain = max(state.field[decision], 0.0) - state.slope[decision]
    taken = size[decision]
    blocks = state.blocked[decision]
    for entry in range(net.lists[decision, NEEDS, 0], net.lists[decision, NEEDS, 1]):
        need = net.items[entry]
        if state.value[need] == 0 and rates[need] >= 0:
            taken, blocks = taken + size[need], blocks - 1
    for entry in range(net.lists[decision, GLOBAL, 0], net.lists[decision, GLOBAL, 1] if blocks == 0 else 0):
        row, amount = state.rows[net.items[entry]], net.amounts[entry]
        if row["kind"] >= EXACTLY_ONE:
            gain += row["weight"] if row["owner"] < 0 else -np.inf
        else:
            change = energy(net, row, row["activity"] + amount) - energy(net, row, row["activity"])
            gain -= row["price"] * amount + (change if state.blocked[decision] == 0 else min(change, 0.0))
    return max(gain, 0.0) / taken if blocks == 0 else 0.0


@lean
def rate_all(net: Network, state: State, size: Float64s, rates: Float64s, seen: Float64Matrix) -> None:
    """Of the decisions whose slopes or blocks are no longer as `seen`. A rate below 0 marks one that has failed."""
    for decision in range(net.decisions):
        has_moved = rates[decision] >= 0 and seen[decision, 0] != state.slope[decision]
        if has_moved or seen[decision, 1] != state.blocked[decision]:
            seen[decision, 0], seen[decision, 1] = state.slope[decision], state.blocked[decision]
            rates[decision] = _rate(net, state, decision, size, rates)


@inline
def _sink(heap: Any, count: int, rates: Any) -> None:
    """The top of a heap, whose rate has fallen."""
    place, top = 0, heap[0]
    while 2 * place + 1 < count:
        child = 2 * place + 1
        child += child + 1 < count and rates[heap[child + 1]] > rates[heap[child]]
        if rates[heap[child]] <= rates[top]:
            break
        heap[place], place = heap[child], child
    heap[place] = top


@lean
def add_best(
    net: Network,
    state: State,
    trail: Trail,
    pieces: Pieces | None,
    size: Float64s,
    rates: Float64s,
    ranked: UInt32s,
    most: int,
    lazy: bool,
) -> int:
    """Add up to `most` of the ranked decisions, passing over those that earlier ones have robbed. Returns how many.

    If `lazy`, a robbed one takes its new place in the order instead, so that it is always the best that is added.
    """
    added, least = 0, rates[ranked[-1]]
    for turn in range(len(ranked)):
        decision = ranked[0 if lazy else turn]
        before, rates[decision] = rates[decision], _rate(net, state, decision, size, rates)
        if lazy:
            while rates[decision] < before:
                _sink(ranked, len(ranked) - turn, rates)
                decision = ranked[0]
                before, rates[decision] = rates[decision], _rate(net, state, decision, size, rates)
            if rates[decision] < least:
                break
            ranked[0] = ranked[len(ranked) - turn - 1]
            _sink(ranked, len(ranked) - turn - 1, rates)
        elif rates[decision] < _NEARLY * before:
            continue
        if _admit(net, state, trail, pieces, decision, 0.0):
            added += 1
            if added == most:
                break
            continue
        rates[decision] = -1.0
        for entry in range(net.lists[decision, NEEDS, 0], net.lists[decision, NEEDS, 1]):
            rates[net.items[entry]] = -1.0
    return added
