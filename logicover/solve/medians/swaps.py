"""Swaps of a member for a candidate, priced from each customer's nearest and second-nearest member, as in FasterPAM.

One pass over a candidate's star prices its swap with every member. A move never adds to what the rows lack, and while
they lack something, any move that mends them is taken.
"""

from __future__ import annotations

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from logicover.runtime.arrays import Array, Bools, Float32s, Float64s, Int32s, Int64s, UInt32s, UInt64s
from logicover.runtime.jit import inline, lean, subroutine
from logicover.solve.cover.search.state import random_below
from logicover.solve.medians.stars import Lists

CUSTOMER = np.dtype([("best", "f4"), ("next", "f4"), ("nearest", "u4"), ("second", "u4")])
TALLY = np.dtype([("cost", "f8"), ("lack", "f8"), ("members", "i8"), ("moves", "i8"), ("work", "i8"), ("tried", "i8")])

_ROUNDING = 1e-6  # of a gain, which float32 costs blur
_NO_LACK = 1e-9
_HEATS_A_REST = 4.0  # a candidate sits out one sweep for each so many heats that its move would cost
_LONGEST_REST = 12

unsigned: Any = np.uint64


class Problem(NamedTuple):
    by_customer: Lists
    by_site: Lists
    cap: Float32s
    fixed: Float64s  # each decision's own cost
    row_starts: Int64s  # each decision's entries in the rows
    rows: Int32s
    amounts: Float64s
    row_weights: Float64s


class State(NamedTuple):
    """The arrays over decisions have one more place, for the member of a customer that has none."""

    customers: Annotated[Any, Array(CUSTOMER)]
    chosen: Bools
    loss: Float64s  # what a member's customers would pay more without it
    saved: Float64s  # of that loss, by the candidate in hand
    touched: UInt32s
    members: UInt32s
    activity: Float64s
    spare: UInt32s  # the member that each row could best lose
    rest: Annotated[Any, Array(np.uint8)]
    tally: Annotated[Any, Array(TALLY)]
    random: UInt64s


@inline
def _shift(problem: Problem, state: State, decision: Any, sign: float, keep: bool) -> float:
    """What adding or dropping a decision does to what the rows lack."""
    change = 0.0
    for entry in range(unsigned(problem.row_starts[decision]), unsigned(problem.row_starts[decision + 1])):
        row = unsigned(problem.rows[entry])
        old = state.activity[row]
        new = old + sign * problem.amounts[entry]
        change += problem.row_weights[row] * (min(old, 0.0) - min(new, 0.0))
        if keep:
            state.activity[row] = new
    return change


@inline
def _nominate(problem: Problem, state: State, member: Any) -> None:
    worth = state.loss[member] - problem.fixed[member]
    for entry in range(unsigned(problem.row_starts[member]), unsigned(problem.row_starts[member + 1])):
        if problem.amounts[entry] < 0:
            other = state.spare[problem.rows[entry]]
            if not state.chosen[other] or worth < state.loss[other] - problem.fixed[other]:
                state.spare[problem.rows[entry]] = member


@subroutine
def _add(problem: Problem, state: State, site: Any) -> None:
    star, tally, change = problem.by_site, state.tally[0], problem.fixed[site]
    state.chosen[site], state.members[tally["members"]] = True, site
    for entry in range(unsigned(star.starts[site]), unsigned(star.starts[site + 1])):
        customer, cost = state.customers[unsigned(star.items[entry])], star.costs[entry]
        if cost < customer["next"]:
            state.loss[customer["nearest"]] -= np.float64(customer["next"]) - customer["best"]
            if cost < customer["best"]:
                change += np.float64(cost) - customer["best"]
                customer["next"], customer["second"] = customer["best"], customer["nearest"]
                customer["best"], customer["nearest"] = cost, site
            else:
                customer["next"], customer["second"] = cost, site
            state.loss[customer["nearest"]] += np.float64(customer["next"]) - customer["best"]
    tally["members"] += 1
    tally["cost"] += change
    tally["lack"] += _shift(problem, state, site, 1.0, True)
    tally["work"] += 20 + 2 * (star.starts[site + 1] - star.starts[site])
    _nominate(problem, state, site)


@subroutine
def _drop(problem: Problem, state: State, member: Any) -> None:
    star, options, tally, chosen = problem.by_site, problem.by_customer, state.tally[0], state.chosen
    chosen[member], work, change, place = False, 0, -problem.fixed[member], tally["members"] - 1
    while state.members[place] != member:
        place -= 1
    tally["members"] -= 1
    state.members[place] = state.members[tally["members"]]
    for entry in range(unsigned(star.starts[member]), unsigned(star.starts[member + 1])):
        number = unsigned(star.items[entry])
        customer = state.customers[number]
        if customer["nearest"] == member or customer["second"] == member:
            state.loss[customer["nearest"]] -= np.float64(customer["next"]) - customer["best"]
            if customer["nearest"] == member:
                change += np.float64(customer["next"]) - customer["best"]
                customer["best"], customer["nearest"] = customer["next"], customer["second"]
            customer["next"], customer["second"] = problem.cap[number], len(chosen) - 1
            for option in range(unsigned(options.starts[number]), unsigned(options.starts[number + unsigned(1)])):
                site, work = unsigned(options.items[option]), work + 1
                if chosen[site] and site != customer["nearest"]:
                    customer["next"], customer["second"] = options.costs[option], site
                    break
            state.loss[customer["nearest"]] += np.float64(customer["next"]) - customer["best"]
    state.loss[member] = 0.0
    tally["cost"] += change
    tally["lack"] += _shift(problem, state, member, -1.0, True)
    tally["work"] += 20 + work // 3 + star.starts[member + 1] - star.starts[member] + tally["members"] // 8


@lean
def admit(problem: Problem, state: State, members: UInt32s) -> None:
    for member in members:
        _add(problem, state, member)


@lean
def drop_spare(problem: Problem, state: State, slack: float) -> None:
    """Sum the losses afresh, and drop the members that lose at most `slack`."""
    tally = state.tally[0]
    for place in range(tally["members"]):
        state.loss[state.members[place]] = 0.0
    for customer in state.customers:
        state.loss[customer["nearest"]] += np.float64(customer["next"]) - customer["best"]
    for place in range(tally["members"] - 1, -1, -1):
        member = state.members[place]
        is_spare = state.loss[member] - problem.fixed[member] <= slack
        if is_spare or tally["lack"] > _NO_LACK:
            lack = _shift(problem, state, member, -1.0, False)
            if lack < -_NO_LACK or (is_spare and lack <= 0):
                _drop(problem, state, member)
                tally["moves"] += 1
    tally["work"] += len(state.customers) + 4 * tally["members"]


@subroutine
def _try(problem: Problem, state: State, site: Any, allowance: float) -> float:
    """Make the best move that brings a site in, if it costs less than the allowance. Returns what it costs."""
    star, tally, saved, touched = problem.by_site, state.tally[0], state.saved, state.touched
    gain, count, zero = np.float64(0), 0, np.float32(0)
    for entry in range(unsigned(star.starts[site]), unsigned(star.starts[site + 1])):
        customer, cost = state.customers[unsigned(star.items[entry])], star.costs[entry]
        gain += max(customer["best"] - cost, zero)
        member, saving = customer["nearest"], max(customer["next"] - max(cost, customer["best"]), zero)
        touched[count] = member
        count += (saved[member] == 0) & (saving > 0)
        saved[member] += saving
    coming, is_valid = problem.fixed[site] - gain, tally["lack"] <= _NO_LACK
    entering = _shift(problem, state, site, 1.0, True)
    first, last = problem.row_starts[site], problem.row_starts[site + 1]
    best, least, least_lack = np.int64(-1), coming, entering
    for choice in range(count + last - first):
        if choice < count:
            member = touched[choice]
        elif state.activity[problem.rows[first + choice - count]] < 0:
            member = state.spare[problem.rows[first + choice - count]]
        else:
            continue
        change = coming + state.loss[member] - saved[member] - problem.fixed[member]
        if state.chosen[member] and (change < least or not (is_valid and least_lack <= _NO_LACK)):
            lack = entering + _shift(problem, state, member, -1.0, False)
            if lack < least_lack - _NO_LACK or (lack <= least_lack + _NO_LACK and change < least):
                best, least, least_lack = np.int64(member), change, lack
    _shift(problem, state, site, -1.0, True)
    for place in range(count):
        saved[touched[place]] = 0.0
    tally["work"] += 15 + 3 * (count + last - first) + (star.starts[site + 1] - star.starts[site]) // 2
    if least_lack < -_NO_LACK or (least_lack <= _NO_LACK and least < allowance - _ROUNDING * gain):
        _add(problem, state, site)
        if best >= 0:
            _drop(problem, state, np.uint32(best))
        tally["moves"] += 1
    return least if least_lack <= _NO_LACK else 0.0


@lean
def sweep(problem: Problem, state: State, sites: UInt32s, heat: float, work: int) -> int:
    """Try the sites in turn, for about this much work. Returns how many it got through."""
    tally = state.tally[0]
    end, due = tally["work"] + work, 0
    for place in range(len(sites)):
        site = sites[place]
        if tally["work"] >= end:
            return place
        if heat > 0 and state.rest[site] > 0:
            state.rest[site] -= 1
        elif not state.chosen[site]:
            if tally["work"] >= due:
                entries = 0
                for member in state.members[: tally["members"]]:
                    _nominate(problem, state, member)
                    entries += 1 + problem.row_starts[member + 1] - problem.row_starts[member]
                due = tally["work"] + 20 * entries
            allowance = -heat * math.log((random_below(state.random, 2**30) + 0.5) / 2**30)
            change = _try(problem, state, site, allowance)
            state.rest[site] = min(max(change, 0.0) / (_HEATS_A_REST * heat), _LONGEST_REST) if heat > 0 else 0
            tally["tried"] += 1
    return len(sites)
