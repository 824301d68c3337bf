"""The moves of the local search. Each flips a seed with all that this entails, and then mends what that has harmed.

So one piece of code swaps a member for a neighbour, reassigns or exchanges within groups, runs an ejection chain, moves
a site with what it serves, and completes a conjunction. Slopes choose the flips, and the exact change in energy decides
whether the move stays. Gumbel noise on each option makes the first choice a draw from the Boltzmann distribution.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from logicover.runtime.jit import inline, lean, pasted, subroutine
from logicover.solve.cover.search.state import random_below
from logicover.solve.heuristics.bridges import conclude, excess, rejoin, step
from logicover.solve.heuristics.counters import State, reweigh, signed, unsigned
from logicover.solve.heuristics.flips import NOISE, Trail, adding, finish, gumbel, mend, size_of, toggle
from logicover.solve.heuristics.network import (
    CONFLICTS,
    DEPENDENTS,
    EXACTLY_ONE,
    GLOBAL,
    HARD,
    NEAREST,
    NEEDS,
    PRICED,
    STEP,
    Network,
)
from logicover.solve.heuristics.pieces import Pieces, follow

_ROWS_SCANNED = 3


@subroutine
def _replacement(
    net: Network, state: State, trail: Trail, hole: Any, rows: Any, heat: float, run: int
) -> tuple[int, float, float]:
    """The best decision to add for one that has gone, with its score and its noise; or −1 if none beats nothing.

    It is sought in some of the woken `rows`, in the hole's groups and conflicts, and in a `run` of a global row.
    """
    lists, items, slope, blocked, noise = net.lists, net.items, state.slope, state.blocked, trail.noise
    tally, offset = state.tally[0], np.uint32(random_below(trail.random, NOISE))
    found, lucky = -1, heat * gumbel(trail)
    least = -lucky
    # The room that the hole has left in global rows is the most that they can add to another's slope.
    room = min(adding(net, state, trail, hole) - slope[hole], 0.0)
    woken, globals_ = min(rows[1] - rows[0], _ROWS_SCANNED), size_of(net, hole, GLOBAL)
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
            luck = heat * noise[(other + offset) & np.uint32(NOISE - 1)]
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
                if gain > 0 and state.blocked[other] == 1 and size_of(net, other, NEEDS):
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
            score = state.slope[site] - trail.votes[site] - heat * gumbel(trail)
            if score < least:
                found, least = signed(site), score
        trail.votes[site] = 0.0
    return found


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
def _move(
    net: Network, state: State, trail: Trail, pieces: Any, seed: Any, heat: float, staying: float, run: int
) -> None:
    """The move stays if it adds less to the energy than its noise, less that of `staying`."""
    tally = state.tally[0]
    tally["woken"], dropped = 0, state.value[seed] > 0
    allowed, cost = excess(pieces), tally["cost"]
    change, luck = step(net, state, trail, pieces, seed), heat * gumbel(trail)
    site, has_dependents = signed(seed) if not dropped else -1, dropped and tally["logged"] > 1
    if pieces is not None:  # the rest of the move may yet mend the rows that it has broken
        change += rejoin(net, state, trail, pieces, allowed, luck - staying - min(change, tally["cost"] - cost), heat)
    most, scanned, position = 3 * tally["logged"] + 5, signed(0), 0
    if has_dependents and random_below(trail.random, 4):
        site = _new_site(net, state, trail, 4 * heat)
        change += step(net, state, trail, pieces, np.uint32(site)) if site >= 0 else 0.0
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
            change += step(net, state, trail, pieces, np.uint32(found))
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
    if pieces is not None and change <= luck - staying:
        follow(state, pieces, trail.log, signed(0), tally["logged"])
        change += rejoin(net, state, trail, pieces, allowed, luck - staying - change, heat)
    keep = change <= luck - staying
    tally["uphill"] += keep and change > 1e-3 * heat
    conclude(net, state, trail, pieces, keep)


@inline
def _hope(net: Network, state: State, trail: Trail, decision: Any) -> float:
    """What adding a decision might come to. If it ejects a member, a chain may yet make room in the global rows."""
    for entry in range(net.lists[decision, GLOBAL, 0], net.lists[decision, GLOBAL, 1]):
        row = state.rows[net.items[entry]]
        if row["kind"] >= EXACTLY_ONE and row["owner"] >= 0:
            return state.slope[decision] - state.slope[row["owner"]]
    return adding(net, state, trail, decision)


@pasted
def _reweigh(
    net: Network, state: State, trail: Trail, pieces: Any, heat: float, rise: float, ease: float, pace: float
) -> None:
    """After a sweep, broken rows weigh more. Multipliers follow their rows, and fall by a share `ease` as fast."""
    for number in range(len(state.rows)):
        row = state.rows[number]
        kind, lack = row["kind"], -row["activity"]
        if kind == HARD and lack > 0:
            reweigh(net, state, row, min(row["weight"] * (1 + rise), 1e150))
            if row["is_nested"]:
                allowed, change = excess(pieces), mend(net, state, trail, np.uint32(number), heat)
                if pieces is not None:
                    follow(state, pieces, trail.log, signed(0), state.tally[0]["logged"])
                    change += rejoin(net, state, trail, pieces, allowed, -change, heat)
                conclude(net, state, trail, pieces, change < 0)
        elif kind == EXACTLY_ONE and lack > 0:
            row["weight"] = min(row["weight"] * (1 + rise), 1e150)
        elif kind == PRICED:
            more = min(
                max(pace * row["stiffness"] * lack, -pace * row["weight"]),
                2 * pace * row["weight"] + pace * heat / row["reach"],
            )
            row["weight"] = max(row["weight"] + (more if lack > 0 else ease * more), 0.0)
    state.tally[0]["work"] += 2 * len(state.rows)


@lean
def sweep(
    net: Network,
    state: State,
    trail: Trail,
    pieces: Pieces | None,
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
            staying = heat * gumbel(trail)
        elif seed >= next_wild:
            next_wild = seed + 1 + signed(random_below(trail.random, signed(2 / wild)))
            is_wild = (state.blocked[decision] > 0 or size_of(net, decision, DEPENDENTS) > 0) and not size_of(
                net, decision, NEEDS
            )
            staying = heat * gumbel(trail)
        if is_member or is_wild or (hope < 6 * heat and hope < heat * gumbel(trail) - staying):
            _move(net, state, trail, pieces, decision, heat, staying, run)
            tally["tries"] += is_member
            tally["wild_work"] += is_wild * (tally["work"] - before)
        seed += 1
        tally["work"] += 2
        if seed == net.decisions:
            seed, next_wild = 0, next_wild - seed
            tally["sweeps"] += 1
            _reweigh(net, state, trail, pieces, heat, rise, ease, pace)
    tally["cursor"] = seed
