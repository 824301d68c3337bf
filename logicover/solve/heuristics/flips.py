"""What every move is made of: a flip with all that it entails, a guess at its price, and the log that undoes it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from logicover.runtime.arrays import Bools, Float64s, UInt32s, UInt64s
from logicover.runtime.jit import inline, subroutine
from logicover.solve.cover.search.state import random_below
from logicover.solve.heuristics.counters import State, energy, flip, signed, unsigned
from logicover.solve.heuristics.network import (
    CONFLICTS,
    DEPENDENTS,
    EXACTLY_ONE,
    GLOBAL,
    LOCAL,
    NEAREST,
    NEEDS,
    STEP,
    Network,
)

NOISE = 4096
_MOST_MENDING_FLIPS = 12


class Trail(NamedTuple):
    """What a search needs beside its state: the flips of the current move, the best choice, and chance."""

    log: UInt32s
    moving: Bools  # whether a decision is in the log, and so tabu
    best: Bools
    changed: UInt32s  # the decisions flipped since `best` was saved
    has_changed: Bools
    votes: Float64s
    noise: Float64s
    random: UInt64s

    @classmethod
    def empty(cls, count: int, random: np.random.Generator) -> Trail:
        log, changed = np.zeros((2, 2 * count + 2), np.uint32)
        moving, best, has_changed = np.zeros((3, count), bool)
        seed = random.integers(2**63, size=1, dtype=np.uint64)
        return cls(log, moving, best, changed, has_changed, np.zeros(count), random.gumbel(size=NOISE), seed)


@inline
def gumbel(trail: Trail) -> float:
    return trail.noise[random_below(trail.random, NOISE)]


@inline
def size_of(net: Network, value: Any, kind: int) -> int:
    return signed(net.lists[value, kind, 1]) - signed(net.lists[value, kind, 0])


@inline
def dropping(net: Network, state: State, member: Any, sides: int) -> float:
    """About what dropping a member would add to the energy, if its groups are filled again."""
    change = -state.field[member]
    for side in range(sides):
        for entry in range(net.lists[member, side, 0], net.lists[member, side, 1]):
            row = state.rows[net.items[entry]]
            if row["kind"] < EXACTLY_ONE and row["kind"] != NEAREST:
                change += energy(net, row, row["activity"] - net.amounts[entry]) - energy(net, row, row["activity"])
    return change


@inline
def adding(net: Network, state: State, trail: Trail, decision: Any) -> float:
    """About what adding a decision would add to the energy, with the members of its groups dropped."""
    change = state.slope[decision]
    for entry in range(net.lists[decision, GLOBAL, 0], net.lists[decision, GLOBAL, 1]):
        row, amount = state.rows[net.items[entry]], net.amounts[entry]
        if row["kind"] < EXACTLY_ONE:
            change += (
                energy(net, row, row["activity"] + amount) - energy(net, row, row["activity"]) + row["price"] * amount
            )
        elif row["owner"] < 0:
            change -= row["weight"]
        else:
            change += np.inf if trail.moving[row["owner"]] else dropping(net, state, row["owner"], LOCAL + 1)
            state.tally[0]["work"] += 10 + 3 * size_of(net, row["owner"], LOCAL)
    state.tally[0]["work"] += 4 + 6 * size_of(net, decision, GLOBAL)
    return change


@inline
def _note(state: State, trail: Trail, decision: Any) -> None:
    tally = state.tally[0]
    trail.log[tally["logged"]], trail.moving[decision] = decision, True
    tally["logged"] += 1
    state.blocked[decision] += 1


@subroutine
def toggle(net: Network, state: State, trail: Trail, seed: Any) -> float:
    """Flip a decision with all that conflicts, links and groups entail. ∞ if that would undo a flip of this move."""
    tally, value, items = state.tally[0], state.value, net.items
    first = position = tally["logged"]
    _note(state, trail, seed)
    possible = True
    while position < tally["logged"]:
        decision = trail.log[position]
        position += 1
        coming = value[decision] == 0
        for kind in (GLOBAL, CONFLICTS, NEEDS) if coming else (DEPENDENTS, -1, -1):
            if kind < 0 or (
                kind > GLOBAL and coming and state.blocked[decision] == 1 and position == first + 1 == tally["logged"]
            ):
                continue
            for entry in range(net.lists[decision, kind, 0], net.lists[decision, kind, 1]):
                other = signed(items[entry])
                if kind == GLOBAL:
                    other = state.rows[other]["owner"] if state.rows[other]["kind"] >= EXACTLY_ONE else -1
                if other < 0:
                    continue
                if not trail.moving[other]:
                    if (value[other] > 0) != (kind == NEEDS):
                        _note(state, trail, other)
                    continue
                waits = False
                for later in range(first, tally["logged"]):
                    waits |= trail.log[later] == other
                possible &= ((value[other] > 0) != waits) == (kind == NEEDS)
    if possible:
        return _flip_all(net, state, trail, first)
    _forget(state, trail, first)
    return np.inf


@subroutine
def _flip_all(net: Network, state: State, trail: Trail, first: int) -> float:
    """Flip the logged decisions from `first` on. Members go first, so that no group ever holds two."""
    change, last = 0.0, state.tally[0]["logged"]
    for leaving in (True, False):
        for position in range(first, last):
            decision = trail.log[position]
            if state.value[decision] > 0 if leaving else trail.moving[decision]:
                change += flip(net, state, decision)
                trail.moving[decision] = False
            trail.moving[decision] |= not leaving
    return change


@inline
def _forget(state: State, trail: Trail, first: int) -> None:
    for position in range(first, state.tally[0]["logged"]):
        trail.moving[trail.log[position]] = False
        state.blocked[trail.log[position]] -= 1
    state.tally[0]["logged"] = first


@subroutine
def finish(net: Network, state: State, trail: Trail, first: int, keep: bool) -> None:
    """End the part of the move from `first` on, keeping or undoing it. A valid choice that is the best is saved."""
    tally = state.tally[0]
    if not keep:
        _flip_all(net, state, trail, first)
    for position in range(first, tally["logged"] if keep else 0):
        decision = trail.log[position]
        if not trail.has_changed[decision]:
            trail.has_changed[decision], trail.changed[tally["changed"]] = True, decision
            tally["changed"] += 1
    _forget(state, trail, first)
    if keep and tally["broken"] == 0 and tally["cost"] < tally["best"]:
        for position in range(tally["changed"]):
            decision = trail.changed[position]
            trail.best[decision], trail.has_changed[decision] = state.value[decision] > 0, False
        tally["best"], tally["changed"] = tally["cost"], 0


@inline
def effort(net: Network, state: State, trail: Trail, value: Any, rising: bool) -> float:
    """About what it takes to move a value one way; ∞ if it cannot go. For a defined one, its own row is looked at."""
    if value < net.decisions:
        if trail.moving[value] or (state.value[value] > 0) == rising:
            return np.inf
        return state.slope[value] if rising else -state.field[value]
    row = state.rows[net.rows_of[value, 0]]
    if (state.value[value] > 0) == rising or row["kind"] != STEP:
        return np.inf
    lack, total, least, ways = -row["activity"] if rising else row["activity"] + 1, 0.0, np.inf, 0.0
    for entry in range(row["start"], row["stop"]):
        inner, up = net.items[entry], (net.amounts[entry] > 0) == rising
        if (state.value[inner] > 0) != up and not (inner < net.decisions and trail.moving[inner]):
            own = state.slope[inner] if up else -state.field[inner]
            total = total + own
            least = min(least, own / abs(net.amounts[entry]))
            ways = ways + abs(net.amounts[entry])
    state.tally[0]["work"] += 3 * (signed(row["stop"]) - signed(row["start"]))
    return np.inf if ways < lack else total if ways == lack else least * lack


@subroutine
def lever(net: Network, state: State, trail: Trail, row: Any, rising: bool, heat: float, offset: Any) -> int:
    """The decision to flip, below any defined values in the way, to move a row one way with least effort; or −1."""
    found = signed(net.decisions)
    while found >= net.decisions:
        found, least, direction = signed(-1), np.inf, rising
        for entry in range(row["start"], row["stop"]):
            value, up = net.items[entry], (net.amounts[entry] > 0) == direction
            score = effort(net, state, trail, value, up) - heat * trail.noise[(value + offset) % unsigned(NOISE)]
            if score < least:
                found, least, rising = signed(value), score, up
        row = state.rows[net.rows_of[max(found, 0), 0]]
    return found


@subroutine
def mend(net: Network, state: State, trail: Trail, number: Any, heat: float) -> float:
    """Flip decisions until a row is as its weight would have it."""
    top, change, offset = state.rows[number], 0.0, random_below(trail.random, NOISE)
    wanted = top["kind"] != STEP or top["weight"] < 0
    for _ in range(_MOST_MENDING_FLIPS):
        if (top["activity"] >= 0) == wanted:
            break
        found = lever(net, state, trail, top, wanted, heat, offset)
        if found < 0:
            break
        change += toggle(net, state, trail, np.uint32(found))
    return change
