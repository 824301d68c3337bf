"""Kernels that seek a point in all the balls of a group: for one radius, the middle of the smallest enclosing ball.

That point minimises the largest `dist² − radius²`. It is a weighted mean of the balls' points, and each step moves
weight from the ball that it is deepest in to the one that it is farthest out of (sequential minimal optimisation).
The weighted mean of those excesses is a lower bound, so once it is positive the balls share no point.
"""

from __future__ import annotations

import numpy as np

from logicover.runtime.arrays import Float64Matrix, Float64s, Int64s
from logicover.runtime.jit import kernel, subroutine

_STEPS_A_TRY = 40
_MOST_TRIES = 300
_MOST_FAILURES = 8


@subroutine
def _squared(points: Float64Matrix, ball: int, centre: Float64s) -> float:
    total = 0.0
    for axis in range(len(centre)):
        total += (points[ball, axis] - centre[axis]) ** 2
    return total


@subroutine
def _descend(
    points: Float64Matrix,
    radii: Float64s,
    group: Int64s,
    weights: Float64s,
    centre: Float64s,
    steps: int,
    deciding: bool,
) -> tuple[bool, int]:
    """Whether the centre is now in every ball, and the steps taken. If `deciding`, it stops once that is known."""
    for step in range(1, steps + 1):
        worst, deepest, most, least, mean = 0, 0, -np.inf, np.inf, 0.0
        for slot in range(len(group)):
            excess = _squared(points, group[slot], centre) - radii[group[slot]] ** 2
            mean += weights[slot] * excess
            if excess > most:
                worst, most = slot, excess
            if weights[slot] > 0 and excess < least:
                deepest, least = slot, excess
        if most - least <= 4e-16 * radii[group[worst]] ** 2 or (deciding and (most <= 0 or mean > 0)):
            return most <= 0, step
        gaining, losing = group[worst], group[deepest]
        apart, moved = _squared(points, gaining, points[losing]), weights[deepest]
        if most - least < 2 * apart * moved:
            moved = (most - least) / (2 * apart)
        weights[worst] += moved
        weights[deepest] -= moved
        for axis in range(len(centre)):
            centre[axis] += moved * (points[gaining, axis] - points[losing, axis])
    return False, steps


@kernel
def enclose(
    points: Float64Matrix, radii: Float64s, members: Int64s, starts: Int64s, centres: Float64Matrix, steps: int
) -> None:
    """Move each centre to the middle of its group, `members[starts[k] : starts[k + 1]]`, unless that is empty."""
    for number in range(len(centres)):
        group = members[starts[number] : starts[number + 1]]
        if len(group):
            weights = np.zeros(len(group))
            weights[0] = 1
            for axis in range(points.shape[1]):
                centres[number, axis] = points[group[0], axis]
            _descend(points, radii, group, weights, centres[number], steps, False)


@kernel
def _grow(points: Float64Matrix, radii: Float64s, queue: Int64s, centre: Float64s) -> int:
    """Put the centre in the first ball of the queue, then in each later one that it can join. Returns the work done."""
    group, weights, size = queue.copy(), np.zeros(len(queue)), 1
    weights[0] = 1
    for axis in range(len(centre)):
        centre[axis] = points[queue[0], axis]
    work, tries, failures = len(queue), 0, 0
    for ball in queue[1:]:
        group[size] = ball
        if _squared(points, ball, centre) <= radii[ball] ** 2:
            size += 1
            continue
        moved, shifted = centre.copy(), weights[: size + 1].copy()
        joined, steps = _descend(points, radii, group[: size + 1], shifted, moved, _STEPS_A_TRY, True)
        work, tries, failures = work + steps * size, tries + 1, 0 if joined else failures + 1
        if joined:
            size += 1
            for slot in range(size):
                weights[slot] = shifted[slot]
            for axis in range(len(centre)):
                centre[axis] = moved[axis]
        if failures > _MOST_FAILURES or tries > _MOST_TRIES:
            break
    return work * len(centre)


@kernel
def grow(points: Float64Matrix, radii: Float64s, queues: Int64s, starts: Int64s, centres: Float64Matrix) -> int:
    work = 0
    for number in range(len(centres)):
        work += _grow(points, radii, queues[starts[number] : starts[number + 1]], centres[number])
    return work
