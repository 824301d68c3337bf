"""A scene and its parts. Positions are n × 2 arrays in the coordinates of the picture, and all are finite."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np

from logicover.results.scene.views import View


class Role(Enum):
    """In the order of drawing. The values are the legend's words."""

    EXEMPT = "exempt"
    POINT = ""  # nothing is asked of it, or there was no time to find out
    UNCHOSEN = "not chosen"
    COVERED = "covered"
    REACHABLE = "in reach"
    UNCOVERED = "uncovered"
    CANDIDATE = "candidates"
    BANNED = "banned"
    MEMBER = "members"
    KEPT = "kept"
    UNMET = "cannot be met"


@dataclass(frozen=True, eq=False)
class Cloud:
    role: Role
    name: str  # of its set
    xy: np.ndarray
    classes: np.ndarray | None = None  # positions in `Scene.classes`, or −1
    ids: Sequence[str] = ()  # only where they are few, and say more than a position
    weights: np.ndarray | None = None
    outside: int = 0  # more of it, beyond the picture's edge
    shapes: np.ndarray | None = None  # Shapely geometries, which are drawn in place of the points


@dataclass(frozen=True, eq=False)
class DrawnBalls:
    label: str
    areas: np.ndarray  # polygons × corners × 2
    rims: np.ndarray  # lines × corners × 2; an area's edge along a pole or a seam is no part of them
    classes: np.ndarray | None = None  # of each area; the rims repeat them in turn


class Links(NamedTuple):
    label: str
    ends: np.ndarray  # links × 2 × 2
    classes: np.ndarray | None = None  # of links that are the answer itself, and so stand out; −1 for ink


class ResponseGrid(NamedTuple):
    """A mixture's response on a grid, by row of `y`. On a line there is one row, and no `y`."""

    x: np.ndarray
    y: np.ndarray | None
    values: np.ndarray


@dataclass(eq=False)
class Scene:
    view: View
    clouds: list[Cloud] = field(default_factory=list)
    balls: list[DrawnBalls] = field(default_factory=list)
    links: list[Links] = field(default_factory=list)
    network: Links | None = None
    overlays: list[tuple[str, np.ndarray]] = field(default_factory=list)  # shapes that are neither rows nor members
    responses: ResponseGrid | None = None
    class_title: str = ""
    classes: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
    unplaced: int = 0  # points left out for want of finite coordinates

    def add(
        self,
        role: Role,
        name: str,
        xy: np.ndarray,
        classes: np.ndarray | None = None,
        ids: Sequence[str] = (),
        weights: np.ndarray | None = None,
        shapes: np.ndarray | None = None,
    ) -> None:
        """Only members are listed when there are none, since an empty choice is worth saying."""
        placed = np.isfinite(xy[:, 0] + xy[:, 1])
        if not placed.all():
            self.unplaced += int((~placed).sum())
            xy, ids = xy[placed], [id for id, kept in zip(ids, placed, strict=False) if kept]
            classes, weights, shapes = (None if each is None else each[placed] for each in (classes, weights, shapes))
        if len(xy) or role is Role.MEMBER:
            self.clouds.append(Cloud(role, name, xy, classes, ids, weights, shapes=shapes))
