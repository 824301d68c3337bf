"""Moves that keep one piece: a piece that has come apart is joined again by the cheapest path, or is given up.

`pieces` is None in a model without `connected`, and the compiler then leaves out all that it guards.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from logicover.geometry.dijkstra import clear, pop, reach
from logicover.runtime.jit import inline, lean, subroutine
from logicover.solve.cover.search.state import random_below
from logicover.solve.heuristics.counters import State, signed
from logicover.solve.heuristics.flips import NOISE, Trail, adding, dropping, effort, finish, lever, toggle
from logicover.solve.heuristics.network import LOCAL, Network
from logicover.solve.heuristics.pieces import Pieces, follow

_MOST_BRIDGES = 3  # in one move
_MOST_LEVERS = 4  # to flip a defined value
_SMALL_PIECE = 12
_FEWEST_STEPS, _LONGEST_ODDS = 4, 256  # a search takes k times the fewest steps about once in k times
_LEAST_SHARE = 0.3  # of its own cost, which a node inside a path counts for whatever it gains
_ENDLESS = 1 << 40


@inline
def excess(pieces: Any) -> int:
    """How many pieces there are too many."""
    if pieces is None:
        return 0
    return pieces.census[0]["excess"]


@inline
def step(net: Network, state: State, trail: Trail, pieces: Any, decision: Any) -> float:
    """`toggle`, with the pieces kept up to date."""
    first = state.tally[0]["logged"]
    change = toggle(net, state, trail, decision)
    if pieces is not None:
        follow(state, pieces, trail.log, first, state.tally[0]["logged"])
    return change


@inline
def conclude(net: Network, state: State, trail: Trail, pieces: Any, keep: bool) -> None:
    """`finish` a whole move likewise."""
    last = state.tally[0]["logged"]
    finish(net, state, trail, signed(0), keep)
    if pieces is not None:
        follow(state, pieces, trail.log, signed(0), 0 if keep else last)


@subroutine
def _price(net: Network, state: State, trail: Trail, node: Any) -> float:
    """About what it would add to the energy if a node entered, or left."""
    value, rising = node["value"], (node["label"] < 0) == node["is_positive"]
    if value < 0 or (value < net.decisions and trail.moving[value]):
        return np.inf
    if value >= net.decisions:
        return effort(net, state, trail, np.uint32(value), rising)
    return adding(net, state, trail, value) if rising else dropping(net, state, value, LOCAL + 1)


@subroutine
def _turn(net: Network, state: State, trail: Trail, pieces: Pieces, node: Any, entering: bool, heat: float) -> float:
    """Make a node enter or leave. ∞ if it will not."""
    change = 0.0
    for _ in range(_MOST_LEVERS):
        decision = signed(node["value"])
        if (node["label"] >= 0) == entering or decision < 0:
            break
        if decision >= net.decisions:
            row, offset = state.rows[net.rows_of[decision, 0]], random_below(trail.random, NOISE)
            decision = lever(net, state, trail, row, entering == node["is_positive"], heat, offset)
        if decision < 0 or trail.moving[decision]:
            break
        change += step(net, state, trail, pieces, np.uint32(decision))
    return change if (node["label"] >= 0) == entering else np.inf


@subroutine
def _bridge(
    net: Network, state: State, trail: Trail, pieces: Pieces, anchor: int, limit: float, heat: float, steps: int
) -> float:
    """Join the anchor's piece to another by the cheapest path that so many steps find below the limit; else ∞."""
    nodes, scratch, own = pieces.nodes, pieces.scratch, pieces.nodes[anchor]["label"]
    offset, end, least, tiny = random_below(trail.random, NOISE), signed(-1), limit, 1e-9 * heat
    reach(scratch, np.uint32(anchor), 0.0)
    while scratch.counts[1] and steps:
        here, number = scratch.keys[0], signed(scratch.nodes[0])
        pop(scratch)
        node, steps = nodes[number], steps - 1
        if node["label"] < 0 and here >= least:
            break
        state.tally[0]["work"] += 20 + 2 * (signed(node["stop"]) - signed(node["start"]))
        for entry in range(node["start"], node["stop"]):
            head = np.uint32(pieces.neighbours[entry])
            other = nodes[head]
            if scratch.distance[head] < np.inf:
                continue
            other["origin"] = number
            if other["label"] >= 0:
                reach(scratch, head, here + tiny)
                continue
            price = _price(net, state, trail, other) - heat * trail.noise[(head + offset) % np.uint64(NOISE)]
            cost = max(state.field[other["value"]], 0.0) if other["is_plain"] else 0.0
            first, second = signed(-1), signed(-1)
            for place in range(other["start"], other["start"] + other["linked"]):
                label = signed(nodes[pieces.linked[place]]["label"])
                if label != own and label != first:
                    first, second = label, first
            state.tally[0]["work"] += 12 + 2 * other["linked"]
            if first >= 0 and here + price - cost * (second >= 0) < least:
                end, least = signed(head), here + price - cost * (second >= 0)
            reach(scratch, head, min(here + max(price, _LEAST_SHARE * cost, tiny), 1e300) if first < 0 else 1e300)
            least = min(least, 1e300)
    clear(scratch)
    # Entering overwrites the way back, so it is listed first.
    count, change = 0, 0.0 if end >= 0 else np.inf
    while end >= 0 and nodes[end]["label"] < 0:
        scratch.settled[count], end, count = end, signed(nodes[end]["origin"]), count + 1
    for place in range(count - 1, -1, -1):
        if change < np.inf:
            change += _turn(net, state, trail, pieces, nodes[scratch.settled[place]], True, heat)
    return change


@subroutine
def _give_up(net: Network, state: State, trail: Trail, pieces: Pieces, anchor: int, heat: float) -> float:
    """Drop the anchor's piece, from its far end."""
    nodes, listed, count, done, change = pieces.nodes, pieces.scratch.settled, 1, 0, 0.0
    pieces.census[0]["mark"] += 1
    listed[0], nodes[anchor]["mark"] = anchor, pieces.census[0]["mark"]
    while done < count:
        node, done = nodes[listed[done]], done + 1
        for entry in range(node["start"], node["start"] + node["linked"]):
            other = nodes[pieces.linked[entry]]
            if other["mark"] != nodes[anchor]["mark"]:
                other["mark"], listed[count], count = nodes[anchor]["mark"], pieces.linked[entry], count + 1
    for place in range(count - 1, -1, -1):
        if change < np.inf:
            change += _turn(net, state, trail, pieces, nodes[listed[place]], False, heat)
    return change


@subroutine
def _loose_end(state: State, trail: Trail, pieces: Pieces) -> int:
    """A member of the smallest piece beside this move's flips, in a group that has several; or −1."""
    nodes, found, least = pieces.nodes, signed(-1), _ENDLESS
    for position in range(state.tally[0]["logged"]):
        for entry in range(pieces.starts[trail.log[position]], pieces.starts[trail.log[position] + 1]):
            node = nodes[pieces.affected[entry]]
            for place in range(-1, node["linked"] if pieces.groups[node["group"]]["pieces"] > 1 else -1):
                number = pieces.affected[entry] if place < 0 else pieces.linked[node["start"] + place]
                label = nodes[number]["label"]
                if label >= 0 and pieces.sizes[label] <= least:
                    found, least = signed(number), signed(pieces.sizes[label])
    return found


@subroutine
def _trim(net: Network, state: State, trail: Trail, pieces: Pieces, heat: float) -> float:
    """Drop the chains that this move has left dangling, as far as that gains."""
    nodes, change, position = pieces.nodes, 0.0, 0
    while position < state.tally[0]["logged"] and change < np.inf:
        decision, position = trail.log[position], position + 1
        for entry in range(pieces.starts[decision], pieces.starts[decision + 1]):
            node = nodes[pieces.affected[entry]]
            for place in range(node["linked"] - 1 if node["label"] < 0 else -1, -1, -1):
                other = nodes[pieces.linked[node["start"] + place]]
                if other["linked"] <= 1 and other["label"] >= 0 and _price(net, state, trail, other) < 0:
                    change += _turn(net, state, trail, pieces, other, False, heat)
    return change


@subroutine
def rejoin(net: Network, state: State, trail: Trail, pieces: Pieces, allowed: int, limit: float, heat: float) -> float:
    """Mend a move until no more than the `allowed` pieces are too many. ∞ if it cannot, for less than the limit."""
    change = (
        _trim(net, state, trail, pieces, heat) if excess(pieces) > allowed and random_below(trail.random, 2) else 0.0
    )
    for _ in range(_MOST_BRIDGES):
        anchor = _loose_end(state, trail, pieces) if excess(pieces) > allowed and change < np.inf else -1
        if anchor < 0:
            break
        if pieces.sizes[pieces.nodes[anchor]["label"]] <= _SMALL_PIECE and not random_below(trail.random, 6):
            change += _give_up(net, state, trail, pieces, anchor, heat)
        else:
            odds = _LONGEST_ODDS // (1 + signed(random_below(trail.random, _LONGEST_ODDS)))
            steps = odds * (_FEWEST_STEPS + state.tally[0]["logged"] ** 2)
            change += _bridge(net, state, trail, pieces, anchor, limit - change, heat, steps)
    return change if excess(pieces) <= allowed else np.inf


@lean
def unite(net: Network, state: State, trail: Trail, pieces: Pieces, heat: float) -> None:
    """Join each piece that is too many to another, or give it up if that costs less. The smallest go first."""
    nodes, most, tried = pieces.nodes, 1, np.int64(0)
    while excess(pieces) and most < 2 * len(nodes):
        for number in range(len(nodes)):
            node, before = nodes[number], excess(pieces)
            if node["label"] < 0 or pieces.groups[node["group"]]["pieces"] < 2 or pieces.sizes[node["label"]] > most:
                continue
            # A piece that can be neither joined nor dropped would otherwise be tried from each of its members.
            if random_below(trail.random, pieces.sizes[node["label"]]) and tried:
                continue
            state.tally[0]["woken"] = 0
            dropped = _give_up(net, state, trail, pieces, number, heat)
            dropped = dropped if excess(pieces) < before else np.inf
            conclude(net, state, trail, pieces, False)
            joins = _bridge(net, state, trail, pieces, number, dropped, heat, signed(_ENDLESS)) < dropped
            conclude(net, state, trail, pieces, joins and excess(pieces) < before)
            if excess(pieces) >= before and dropped < np.inf:
                conclude(net, state, trail, pieces, _give_up(net, state, trail, pieces, number, heat) < np.inf)
            tried = np.int64(excess(pieces) >= before)
        most *= 2
        state.tally[0]["work"] += len(nodes)
