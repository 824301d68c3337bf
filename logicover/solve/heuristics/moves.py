"""The moves of the local search. Each flips a seed with all that this entails, and then mends what that has harmed.

So one piece of code swaps a member for a neighbour, reassigns or exchanges within groups, runs an ejection chain, moves
a site with what it serves, and completes a conjunction. Slopes choose the flips, and the exact change in energy decides
whether the move stays. Gumbel noise on each option makes the first choice a draw from the Boltzmann distribution.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from logicover.runtime.jit import inline, lean, pasted, subroutine
from logicover.solve.cover.search.state import random_below
from logicover.solve.heuristics.counters import State, energy, flip, reweigh, signed, unsigned
from logicover.solve.heuristics.network import (
    CONFLICTS,
    DEPENDENTS,
    EXACTLY_ONE,
    GLOBAL,
    HARD,
    LOCAL,
    NEAREST,
    NEEDS,
    PRICED,
    STEP,
    Network,
)

_NOISE = 4096
_ROWS_SCANNED = 3
_MOST_MENDING_FLIPS = 12


class Trail(NamedTuple):
    """What a search needs beside its state: the flips of the current move, the best choice, and chance."""

    log: np.ndarray
    moving: np.ndarray  # whether a decision is in the log, and so tabu
    best: np.ndarray
    changed: np.ndarray  # the decisions flipped since `best` was saved
    has_changed: np.ndarray
    votes: np.ndarray
    noise: np.ndarray
    random: np.ndarray

    @classmethod
    def empty(cls, count: int, random: np.random.Generator) -> Trail:
        log, changed = np.zeros((2, 2 * count + 2), np.uint32)
        moving, best, has_changed = np.zeros((3, count), bool)
        seed = random.integers(2**63, size=1, dtype=np.uint64)
        return cls(log, moving, best, changed, has_changed, np.zeros(count), random.gumbel(size=_NOISE), seed)


@inline
def _noise(trail: Trail) -> float:
    return trail.noise[random_below(trail.random, _NOISE)]


@inline
def _size(net: Network, value: Any, kind: int) -> int:
    return signed(net.lists[value, kind, 1]) - signed(net.lists[value, kind, 0])


@inline
def dropping(net: Network, state: State, member: Any, sides: int) -> float:
    """About what dropping a member would add to the energy, if its groups are filled again."""
    change = -state.field[member]
    for side in range(sides):
        for entry in range(net.lists[member, side, 0], net.lists[member, side, 1]):
            row = state.rows[net.items[entry]]
            if row["kind"] < EXACTLY_ONE and row["kind"] != NEAREST:
                change += energy(row, row["activity"] - net.amounts[entry]) - energy(row, row["activity"])
    return change


@inline
def adding(net: Network, state: State, trail: Trail, decision: Any) -> float:
    """About what adding a decision would add to the energy, with the members of its groups dropped."""
    change = state.slope[decision]
    for entry in range(net.lists[decision, GLOBAL, 0], net.lists[decision, GLOBAL, 1]):
        row, amount = state.rows[net.items[entry]], net.amounts[entry]
        if row["kind"] < EXACTLY_ONE:
            change += energy(row, row["activity"] + amount) - energy(row, row["activity"]) + row["price"] * amount
        elif row["owner"] < 0:
            change -= row["weight"]
        else:
            change += np.inf if trail.moving[row["owner"]] else dropping(net, state, row["owner"], LOCAL + 1)
            state.tally[0]["work"] += 10 + 3 * _size(net, row["owner"], LOCAL)
    state.tally[0]["work"] += 4 + 6 * _size(net, decision, GLOBAL)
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


@subroutine
def _replacement(
    net: Network, state: State, trail: Trail, hole: Any, rows: Any, heat: float, run: int
) -> tuple[int, float, float]:
    """The best decision to add for one that has gone, with its score and its noise; or −1 if none beats nothing.

    It is sought in some of the woken `rows`, in the hole's groups and conflicts, and in a `run` of a global row.
    """
    lists, items, slope, blocked, noise = net.lists, net.items, state.slope, state.blocked, trail.noise
    tally, offset = state.tally[0], np.uint32(random_below(trail.random, _NOISE))
    found, lucky = -1, heat * _noise(trail)
    least = -lucky
    # The room that the hole has left in global rows is the most that they can add to another's slope.
    room = min(adding(net, state, trail, hole) - slope[hole], 0.0)
    woken, globals_ = min(rows[1] - rows[0], _ROWS_SCANNED), _size(net, hole, GLOBAL)
    sampled = signed(random_below(trail.random, globals_))
    for source in range(-woken, globals_ + 1):
        margin = room
        if source == globals_:
            start, stop = signed(lists[hole, CONFLICTS, 0]), signed(lists[hole, CONFLICTS, 1] if woken == 0 else 0)
        else:
            if source < 0:
                choices = rows[1] - rows[0]
                skip = signed(random_below(trail.random, choices)) if choices > woken else -source - 1
                row = state.rows[state.woken[rows[0] + skip]]
            else:
                row = state.rows[items[lists[hole, GLOBAL, 0] + source]]
            start, stop = signed(row["start"]), signed(row["stop"])
            if row["kind"] == NEAREST:
                last, stop = stop, start
                while stop < last and net.amounts[stop] < row["activity"]:
                    stop += 1
            elif row["kind"] >= EXACTLY_ONE:
                stop = stop if row["owner"] < 0 else start
            elif source >= 0:
                length = min(run if source == sampled or globals_ <= 2 else 0, stop - start)
                drawn = start + signed(random_below(trail.random, stop - start + length)) - length
                start = min(max(drawn, start), stop - length)
                stop, margin = start + length, -np.inf
        tally["work"] += 8 + max(stop - start, 0)
        for entry in range(start, stop):
            other = items[unsigned(entry)]
            luck = heat * noise[(other + offset) & np.uint32(_NOISE - 1)]
            if slope[other] + margin - luck < least and blocked[other] == 0:
                score = adding(net, state, trail, other) - luck
                if score < least:
                    found, least, lucky = signed(other), score, luck
    return found, least + lucky, lucky


@subroutine
def _new_site(net: Network, state: State, trail: Trail, heat: float) -> int:
    """The closed decision that would best serve the groups that this move has emptied, or −1."""
    lists, items, tally = net.lists, net.items, state.tally[0]
    ballot, count = tally["logged"], tally["logged"]  # the sites with votes are listed after the log
    for position in range(1, tally["logged"]):
        for entry in range(lists[trail.log[position], GLOBAL, 0], lists[trail.log[position], GLOBAL, 1]):
            group = state.rows[items[entry]]
            if group["kind"] < EXACTLY_ONE:
                continue
            otherwise = 0.0
            for option in range(group["start"], group["stop"]):
                if state.blocked[items[option]] == 0 and state.slope[items[option]] - group["weight"] < otherwise:
                    otherwise = min(otherwise, adding(net, state, trail, items[option]))
            for option in range(group["start"], group["stop"]):
                other = items[option]
                gain = otherwise + group["weight"] - state.slope[other]
                if gain > 0 and state.blocked[other] == 1 and _size(net, other, NEEDS):
                    site = items[lists[other, NEEDS, 0]]
                    if trail.votes[site] == 0:
                        trail.log[count] = site
                        count += 1
                    trail.votes[site] += gain
            tally["work"] += 4 * (signed(group["stop"]) - signed(group["start"]))
    found, least = -1, np.inf
    for position in range(ballot, count):
        site = trail.log[position]
        if state.blocked[site] == 0:
            score = state.slope[site] - trail.votes[site] - heat * _noise(trail)
            if score < least:
                found, least = signed(site), score
        trail.votes[site] = 0.0
    return found


@inline
def _effort(net: Network, state: State, trail: Trail, value: Any, rising: bool) -> float:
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
            effort = state.slope[inner] if up else -state.field[inner]
            total = total + effort
            least = min(least, effort / abs(net.amounts[entry]))
            ways = ways + abs(net.amounts[entry])
    state.tally[0]["work"] += 3 * (signed(row["stop"]) - signed(row["start"]))
    return np.inf if ways < lack else total if ways == lack else least * lack


@subroutine
def mend(net: Network, state: State, trail: Trail, number: Any, heat: float) -> float:
    """Flip decisions, below any defined values in the way, until a row is as its weight would have it."""
    top, change, offset = state.rows[number], 0.0, random_below(trail.random, _NOISE)
    wanted = top["kind"] != STEP or top["weight"] < 0
    for _ in range(_MOST_MENDING_FLIPS):
        if (top["activity"] >= 0) == wanted:
            break
        row, rising, found = top, wanted, signed(net.decisions)
        while found >= net.decisions:
            found, least, direction = signed(-1), np.inf, rising
            for entry in range(row["start"], row["stop"]):
                value, up = net.items[entry], (net.amounts[entry] > 0) == direction
                luck = heat * trail.noise[(value + offset) % unsigned(_NOISE)]
                effort = _effort(net, state, trail, value, up) - luck
                if effort < least:
                    found, least, rising = signed(value), effort, up
            row = state.rows[net.rows_of[max(found, 0), 0]]
        if found < 0:
            break
        change += toggle(net, state, trail, np.uint32(found))
    return change


@pasted
def _shed(net: Network, state: State, trail: Trail, row: Any) -> float:
    """Drop the rest of a conjunction that no longer holds, where that gains."""
    tally, change = state.tally[0], 0.0
    for entry in range(row["start"], row["stop"]):
        member = net.items[entry]
        if member < net.decisions and state.value[member] > 0 and state.field[member] > 0 and not trail.moving[member]:
            logged, woken = tally["logged"], tally["woken"]
            gain = toggle(net, state, trail, member)
            change += min(gain, 0.0)
            if gain >= 0:
                finish(net, state, trail, logged, gain < 0)
            tally["woken"] = woken
    return change


@pasted
def _move(net: Network, state: State, trail: Trail, seed: Any, heat: float, staying: float, run: int) -> None:
    """The move stays if it adds less to the energy than its noise, less that of `staying`."""
    tally = state.tally[0]
    tally["woken"], dropped = 0, state.value[seed] > 0
    change, luck = toggle(net, state, trail, seed), heat * _noise(trail)
    most, scanned, position = 3 * tally["logged"] + 5, signed(0), 0
    site = signed(seed) if not dropped else -1
    if dropped and tally["logged"] > 1 and random_below(trail.random, 4):
        site = _new_site(net, state, trail, 4 * heat)
        change += toggle(net, state, trail, np.uint32(site)) if site >= 0 else 0.0
    while position < min(tally["logged"], most) and change < np.inf:
        hole, first = trail.log[position], position == 0 and tally["logged"] == 1
        position += 1
        if state.value[hole] > 0:
            continue
        found, score, noise = _replacement(net, state, trail, hole, (scanned, tally["woken"]), heat * first, run)
        luck, scanned = noise if first else luck, tally["woken"]
        if found >= 0:
            if first and change + score > luck - staying and not state.rows[state.woken[0]]["is_nested"]:
                break
            change += toggle(net, state, trail, np.uint32(found))
    for entry in range(net.lists[max(site, 0), DEPENDENTS, 0], net.lists[site, DEPENDENTS, 1] if site >= 0 else 0):
        other = net.items[entry]
        if state.blocked[other] == 0 and change < np.inf and adding(net, state, trail, other) < 0:
            change += toggle(net, state, trail, other)
    woken = tally["woken"]
    for place in range(woken):
        if state.rows[state.woken[place]]["is_nested"] and luck - staying < change < np.inf:
            change += mend(net, state, trail, state.woken[place], heat)
    for place in range(woken):
        row = state.rows[state.woken[place]]
        if row["kind"] == STEP and row["owner"] >= 0 and row["base"] < -1 and row["activity"] < 0 and change < np.inf:
            change += _shed(net, state, trail, row)
    keep = change <= luck - staying
    tally["uphill"] += keep and change > 1e-3 * heat
    finish(net, state, trail, signed(0), keep)


@inline
def _hope(net: Network, state: State, trail: Trail, decision: Any) -> float:
    """What adding a decision might come to. If it ejects a member, a chain may yet make room in the global rows."""
    for entry in range(net.lists[decision, GLOBAL, 0], net.lists[decision, GLOBAL, 1]):
        row = state.rows[net.items[entry]]
        if row["kind"] >= EXACTLY_ONE and row["owner"] >= 0:
            return state.slope[decision] - state.slope[row["owner"]]
    return adding(net, state, trail, decision)


@pasted
def _reweigh(net: Network, state: State, trail: Trail, heat: float, rise: float, ease: float, pace: float) -> None:
    """After a sweep, broken rows weigh more. Multipliers follow their rows, and fall by a share `ease` as fast."""
    for number in range(len(state.rows)):
        row = state.rows[number]
        kind, lack = row["kind"], -row["activity"]
        if kind == HARD and lack > 0:
            reweigh(net, state, row, min(row["weight"] * (1 + rise), 1e150))
            if row["is_nested"]:
                finish(net, state, trail, signed(0), mend(net, state, trail, np.uint32(number), heat) < 0)
        elif kind == EXACTLY_ONE and lack > 0:
            row["weight"] = min(row["weight"] * (1 + rise), 1e150)
        elif kind == PRICED:
            step = min(
                max(pace * row["stiffness"] * lack, -pace * row["weight"]),
                2 * pace * row["weight"] + pace * heat / row["reach"],
            )
            row["weight"] = max(row["weight"] + (step if lack > 0 else ease * step), 0.0)
    state.tally[0]["work"] += 2 * len(state.rows)


@lean
def sweep(
    net: Network,
    state: State,
    trail: Trail,
    work: int,
    heat: float,
    rise: float,
    ease: float,
    wild: float,
    run: int,
    pace: float,
) -> None:
    """Seed a move at each member in turn, and at each other decision that has a chance, for this much work.

    One that is blocked, or that others depend on, has a slope that says little. A share `wild` is tried anyway.
    """
    tally = state.tally[0]
    end, seed = tally["work"] + work, tally["cursor"]
    next_wild = seed + signed(random_below(trail.random, signed(2 / wild)))
    while tally["work"] < end:
        decision, staying, before = np.uint32(seed), np.inf, tally["work"]
        is_member, is_wild = state.value[decision] > 0, False
        hope = _hope(net, state, trail, decision) if state.blocked[decision] == 0 else np.inf
        if is_member or hope < 6 * heat:
            staying = heat * _noise(trail)
        elif seed >= next_wild:
            next_wild = seed + 1 + signed(random_below(trail.random, signed(2 / wild)))
            is_wild = (state.blocked[decision] > 0 or _size(net, decision, DEPENDENTS) > 0) and not _size(
                net, decision, NEEDS
            )
            staying = heat * _noise(trail)
        if is_member or is_wild or (hope < 6 * heat and hope < heat * _noise(trail) - staying):
            _move(net, state, trail, decision, heat, staying, run)
            tally["tries"] += is_member
            tally["wild_work"] += is_wild * (tally["work"] - before)
        seed += 1
        tally["work"] += 2
        if seed == net.decisions:
            seed, next_wild = 0, next_wild - seed
            tally["sweeps"] += 1
            _reweigh(net, state, trail, heat, rise, ease, pace)
    tally["cursor"] = seed
