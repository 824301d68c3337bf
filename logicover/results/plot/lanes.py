"""Gives the points of a line a second coordinate: a lane for each set or class, with the members on top."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.results.plot.palette import CLASSES
from logicover.results.plot.sheet import short
from logicover.results.scene.parts import Cloud, DrawnBalls, Links, Role, Scene

_MOST_IN_SINGLE_FILE = 40
_STAGGER = np.array([0, 0.2, -0.2])


def in_lanes(scene: Scene) -> tuple[Scene, list[str]]:
    """The scene with lane k at height k, and the names of the lanes."""
    lanes: dict[tuple[bool, str, int], str] = {}
    firsts = []
    ordered = sorted(scene.clouds, key=lambda cloud: (cloud.role is Role.MEMBER, cloud.role is Role.CANDIDATE))
    for cloud in ordered:
        is_row = cloud.role not in (Role.MEMBER, Role.CANDIDATE)
        split = is_row and cloud.classes is not None and len(scene.classes) <= len(CLASSES)
        for number, name in enumerate(
            [f"{short(scene.class_title, 5)} = {name}" for name in scene.classes] if split else [cloud.name]
        ):
            lanes.setdefault((is_row, cloud.name, number), short(name, 11))
        firsts.append((list(lanes).index((is_row, cloud.name, 0)), split))
    clouds = []
    for cloud, (lane, split) in zip(ordered, firsts, strict=True):
        count = sum(len(other.xy) for other, first in zip(ordered, firsts, strict=True) if first[0] == lane)
        crowded = any(map(_overlap, scene.balls)) if cloud.role is Role.MEMBER else count > _MOST_IN_SINGLE_FILE
        clouds.append(_lifted(cloud, lane, split, crowded))
    rows = [cloud.xy for cloud in clouds if cloud.role not in (Role.MEMBER, Role.CANDIDATE)]
    servers = [cloud.xy for cloud in clouds if cloud.role is Role.MEMBER] or [cloud.xy for cloud in clouds]
    balls = [_as_bands(each, [cloud.xy for cloud in clouds]) for each in scene.balls]
    links = [
        Links(label, np.stack([_snapped(ends[:, 0], rows), _snapped(ends[:, 1], servers)], axis=1))
        for label, ends, _ in scene.links
    ]
    return replace(scene, clouds=clouds, balls=balls, links=links, network=None), list(lanes.values())


def _overlap(balls: DrawnBalls) -> bool:
    ends = balls.rims[np.argsort(balls.rims[:, 0, 0]), :, 0]
    return bool((ends[1:, 0] <= ends[:-1, 1]).any())


def _lifted(cloud: Cloud, lane: int, by_class: bool, crowded: bool) -> Cloud:
    heights = np.full(len(cloud.xy), float(lane))
    if by_class and cloud.classes is not None:
        heights += np.maximum(cloud.classes, 0)
    if cloud.role is not Role.MEMBER:
        heights += crowded * np.random.default_rng(lane).uniform(-0.3, 0.3, len(heights))
    elif crowded:  # so that the reaches of neighbours can be told apart
        heights[np.argsort(cloud.xy[:, 0])] += np.resize(_STAGGER, len(heights))
    return replace(cloud, xy=np.column_stack([cloud.xy[:, 0], heights]))


def _snapped(xy: np.ndarray, clouds: list[np.ndarray]) -> np.ndarray:
    """Each at the height of the nearest point of the clouds, and of equally near ones the last."""
    known = np.vstack(clouds)
    known = known[np.argsort(known[:, 0], kind="stable")]
    slack = 1e-9 * (known[-1, 0] - known[0, 0])
    found = np.maximum(np.searchsorted(known[:, 0], xy[:, 0] + slack, side="right") - 1, 0)
    return np.column_stack([xy[:, 0], known[found, 1]])


def _as_bands(balls: DrawnBalls, clouds: list[np.ndarray]) -> DrawnBalls:
    """An interval is a bar through its centre, over a band that runs down through the lanes."""
    rims = balls.rims.copy()
    # The members come last, and there is seldom any need to sort a million rows.
    rims[:, :, 1] = _snapped(rims.mean(axis=1), [xy for xy in clouds if len(xy) <= 20_000] or clouds)[:, 1:]
    floor = rims[:, ::-1] * [1, 0] - [0, 0.5]
    return replace(balls, areas=np.hstack([rims, floor]), rims=rims)
