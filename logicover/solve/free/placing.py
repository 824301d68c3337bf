"""Moves centres to the middle of the balls that they serve, where they hold despite rounding if any float does."""

from __future__ import annotations

import itertools
import math

import numpy as np

from logicover.runtime.run import Run
from logicover.solve.free.arcs import SLACKS
from logicover.solve.free.balls import Balls, distances
from logicover.solve.free.enclosing import enclose

_MOST_STEPS = 2000
_FEWEST_STEPS = 30
_USUAL_STEPS = 400
_WORK = 2e8
_ULPS = (0, -1, 1, -2, 2)


def middles(balls: Balls, members: np.ndarray, owners: np.ndarray, centres: np.ndarray, steps: int) -> np.ndarray:
    """Each centre at the middle of the balls that it owns."""
    order, moved = np.argsort(owners, kind="stable"), centres.copy()
    starts = np.searchsorted(owners[order], np.arange(len(centres) + 1))
    work = _USUAL_STEPS * len(members) * balls.dimension  # a caller that asks for fewer calls many times
    enclose.sized(work)(balls.points, balls.radii, members[order], starts, moved, steps)
    return moved


def placed(balls: Balls, centres: np.ndarray, run: Run, sharing: bool = True) -> np.ndarray:
    """If `sharing`, a row is left to the centre that is deepest in it; otherwise each keeps all its balls."""
    members, owners = balls.widened(SLACKS).holding(centres, run)
    excess = distances(balls.points, members, centres, owners) - balls.radii[members]
    if sharing:
        deepest = balls.least_of_each_row(members, excess)
        members, owners, excess = members[deepest], owners[deepest], excess[deepest]
    steps = int(np.clip(_WORK / (1 + len(members) * balls.dimension), _FEWEST_STEPS, _MOST_STEPS))
    moved = middles(balls, members, owners, centres, steps)
    missed = distances(balls.points, members, moved, owners) > balls.radii[members]
    order = np.argsort(owners, kind="stable")
    starts = np.searchsorted(owners[order], np.arange(len(centres) + 1))
    for number in np.unique(owners[missed]).tolist():
        own = order[starts[number] : starts[number + 1]]
        stays = run.stopped or (excess[own] <= 0).all()
        group = members[own]
        moved[number] = centres[number] if stays else _nudged(balls.points[group], balls.radii[group], moved[number])
    return moved + 0.0  # never −0.0


def _nudged(points: np.ndarray, radii: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The float near a centre that is in the most balls. Where they only just meet, it is often a round number."""
    digits = -math.floor(math.log10(max(radii.max(), 1e-150)))
    options = [centre, *(np.round(centre, digits + more) for more in (6, 9, 12)), points[radii.argmin()]]
    options.append((points.min(axis=0) + points.max(axis=0)) / 2)
    if len(centre) <= 2:
        steps = np.array(list(itertools.product(_ULPS, repeat=len(centre))))
        options += list(centre + steps * np.spacing(centre))
    tried = np.array(options)
    option, ball = np.divmod(np.arange(len(tried) * len(radii)), len(radii))
    inside = distances(points, ball, tried, option) <= radii[ball]
    return np.asarray(tried[inside.reshape(len(tried), -1).sum(axis=1).argmax()])
