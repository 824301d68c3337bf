"""Joins on a distance: through a k-d tree in few dimensions, and through a matrix product in many."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from logicover.geometry.product import ProductIndex
from logicover.geometry.proposals import Located, Proposals
from logicover.geometry.tree import TreeIndex, nanoseconds_to_search
from logicover.query.joins import equality
from logicover.query.joins.measures import Measure, measures_in
from logicover.query.joins.pairs import Option, Proposer
from logicover.query.joins.radius import radii
from logicover.query.joins.sides import Sides
from logicover.syntax import nodes as n

_LOADING_THE_TREE = 2e7  # far less than it takes once, since a problem this large will load Numba for its search too


@dataclass(frozen=True)
class _Ball:
    """Conjuncts that fail outside a ball around each row, and hold inside a smaller one."""

    parts: tuple[n.Node, ...]
    rows: Any
    columns: Any
    norm: float | None
    outer: np.ndarray
    inner: np.ndarray


def metric_joins(sides: Sides, parts: Sequence[n.Node], groups: equality.Keys, pair_cost: float) -> Iterator[Option]:
    balls = [ball for part in parts for measure in measures_in(sides, part) if (ball := _ball(sides, part, measure))]
    if not balls:
        return
    labels = equality.labels(sides, parts)
    keyed = (*groups.parts, *(labels.parts if labels else ()))
    in_groups = equality.pairs_in_groups(sides, groups) if groups.parts else sides.pair_count
    for ball in [*balls, *_box(balls)]:
        queries = Located(ball.rows, groups.rows, labels and labels.rows)
        candidates = Located(ball.columns, groups.columns, labels and labels.columns)
        settled = (*ball.parts, *keyed)
        decided = len(settled) == len(parts) and (ball.inner > -np.inf).any()
        proposing = sides.share_passing(list(settled)) * sides.pair_count * (20 if decided else pair_cost)
        for name, cost, make in _indexes(sides, ball, queries, candidates, in_groups):
            yield Option(name, cost + proposing, _builder(sides, ball, make), settled)


def _indexes(
    sides: Sides, ball: _Ball, queries: Located, candidates: Located, pairs: float
) -> Iterator[tuple[str, float, Callable[[], Any]]]:
    dimension, run, norm, ordered = ball.rows.shape[1], sides.ev.run, ball.norm, sides.ev.sorts_columns
    points = sides.row_count + sides.columns.size
    if norm is not None and all(isinstance(side, np.ndarray) for side in (ball.rows, ball.columns)):
        searching = nanoseconds_to_search(points, pairs, dimension)
        yield "k-d tree", _LOADING_THE_TREE + searching, partial(TreeIndex, queries, candidates, norm, run, ordered)
    if norm in (2, None):
        width = dimension if isinstance(ball.rows, np.ndarray) else 400
        tiles = 3e4 * min(candidates.groups.max() + 1, 2048) * (1 + sides.row_count / 2048)
        cost = pairs * (1 + width / 60) + points * 10 * width + tiles
        yield "matrix product", cost, lambda: ProductIndex(queries, candidates, norm == 2, run)


def _builder(sides: Sides, ball: _Ball, make_index: Callable[[], Any]) -> Callable[[], Proposer]:
    def build() -> Proposer:
        index = make_index()
        outer, inner = (np.broadcast_to(radius, sides.rows.size) for radius in (ball.outer, ball.inner))

        def propose(rows: np.ndarray, limit: int) -> Iterator[Proposals]:
            return index.within(rows, outer[rows], inner[rows], limit, sides.ev.store.tuning.block)

        return propose

    return build


def _ball(sides: Sides, part: n.Node, measure: Measure) -> _Ball | None:
    row, column = measure.points(sides)
    outer, inner = radii(sides, part, measure.node, measure.sign)
    if (outer == np.inf).all() and not (inner == np.inf).all():
        return None
    metric, dimension = measure.metric, row.of.dimension
    embedded = metric.embed(row.of, row.data, column.of, column.data) if dimension else None
    if embedded is None:
        return None
    sure = np.where(inner == -np.inf, -np.inf, metric.radius(inner, dimension, -1))
    return _Ball((part,), *embedded, metric.norm, metric.radius(outer, dimension, 1), sure)


def _box(balls: list[_Ball]) -> Iterator[_Ball]:
    """Several bands `|a − b| ≤ r` as one ball of the maximum norm. Scaling by powers of two rounds nothing."""
    bands = [b for b in balls if b.rows.shape[1] == 1 and b.norm and isinstance(b.rows, np.ndarray)]
    bands = [b for b in bands if isinstance(b.columns, np.ndarray) and 1e-30 < b.outer.max() < 1e30]
    if len(bands) > 1:
        scales = [np.exp2(-np.round(np.log2(band.outer.max()))) for band in bands]
        rows = np.hstack([band.rows * scale for band, scale in zip(bands, scales, strict=True)])
        columns = np.hstack([band.columns * scale for band, scale in zip(bands, scales, strict=True)])
        outer = max(band.outer.max() * scale for band, scale in zip(bands, scales, strict=True))
        parts = tuple(dict.fromkeys(part for band in bands for part in band.parts))
        yield _Ball(parts, rows, columns, np.inf, np.asarray(outer), np.asarray(-np.inf))
