"""From the rules and the data to the balls that must hold a centre."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logicover.driver.free.space import Space
from logicover.errors import DataError, LimitError
from logicover.geometry.metrics import METRICS
from logicover.geometry.points import LARGEST_INDEXED
from logicover.ground import queries
from logicover.logic.reaches import Reach
from logicover.query import bindings
from logicover.query.coerce import quoted
from logicover.query.evaluator import Evaluator
from logicover.query.functions import metric_argument
from logicover.query.prepare import prepare
from logicover.query.values import Frame, Value, either, is_undefined
from logicover.runtime.run import Run, gigabytes
from logicover.solve.free.balls import Balls
from logicover.syntax import nodes as n
from logicover.syntax.statements import Rule

_BYTES_A_COORDINATE = 48  # the search holds a few copies of the points


class _Asked(NamedTuple):
    """The balls of one reach, for some rows."""

    rows: np.ndarray
    points: Value | None
    radii: np.ndarray
    node: n.Node | None


@dataclass(frozen=True, eq=False)
class Axes:
    """The coordinates in which the balls' points differ. Leaving the others at their one value only helps a centre."""

    varying: np.ndarray
    rest: np.ndarray  # a whole point, with that value

    def restored(self, centres: np.ndarray) -> np.ndarray:
        whole = np.tile(self.rest, (len(centres), 1))
        whole[:, self.varying] = centres
        return whole


@dataclass(frozen=True, eq=False)
class Grounded:
    """`balls` is None if no row asks for a centre in any particular place."""

    balls: Balls | None
    sites: np.ndarray  # on the varying axes, as the balls are
    axes: Axes
    rows: int
    hopeless: list[Rule]  # each has a row that no centre meets
    witnesses: np.ndarray  # if there is such a rule, whole centres that meet all the other rows


def ground(space: Space, run: Run) -> Grounded:
    ev, height = Evaluator(space.store, {}, run), 0
    asked: list[_Asked] = []
    rules: list[tuple[Rule, slice]] = []
    for rule, clause, reaches in space.cover.clauses:
        names = [binder.name for binder in clause.binders]
        frame = bindings.gathered(ev, queries.open_bindings(ev, clause, Frame(1)), names, rule.formula).frame
        asked += [some._replace(rows=some.rows + height) for reach in reaches for some in _asked(ev, reach, frame)]
        rules.append((rule, slice(height, height := height + frame.size)))
    placed = [(some, some.points) for some in asked if some.points is not None]
    dimension = _common_dimension(space, [some for some, _ in placed])
    possible, anywhere = np.zeros(height, bool), np.zeros(height, bool)
    for some in asked:
        possible[some.rows[some.radii >= 0]] = anywhere[some.rows[some.radii == np.inf]] = True
    hopeless = list({rule.name: rule for rule, rows in rules if not possible[rows].all()}.values())
    wanted = [np.flatnonzero(~anywhere[some.rows] & ((some.radii >= 0) | bool(hopeless))) for some, _ in placed]
    vectors = [points.take(kept) for (_, points), kept in zip(placed, wanted, strict=True)]
    for (some, _), vector in zip(placed, vectors, strict=True):
        _require_moderate(vector, some.node)
    sites = _moderate(space.sites) if space.sites.of.count else None
    if not any(map(len, wanted)):
        rest = np.zeros(dimension) if sites is None or not len(sites.data) else _first(sites)
        return Grounded(None, np.zeros((0, 1)), Axes(np.zeros(1, np.intp), rest), height, hopeless, rest[None])
    axes = Axes(np.arange(2), np.zeros(2)) if space.is_globe else _axes_of([p for p in vectors if len(p.data)])
    points = np.vstack([_on(axes, some, run, space) for some in vectors])
    rows = np.concatenate([some.rows[kept] for (some, _), kept in zip(placed, wanted, strict=True)])
    radii = np.concatenate([some.radii[kept] for (some, _), kept in zip(placed, wanted, strict=True)])
    if hopeless:
        return Grounded(None, points[:0], axes, height, hopeless, axes.restored(np.unique(points, axis=0)))
    on_axes = points[:0] if sites is None else _on(axes, sites, run, space)
    if not space.is_globe:
        # A ball that holds all the points twice over holds every centre worth having, and its square cannot overflow.
        radii = np.minimum(radii, 4 * np.linalg.norm(np.ptp(points, axis=0)))
    return Grounded(_balls(points, radii, rows), on_axes, axes, height, [], np.zeros((0, dimension)))


def _asked(ev: Evaluator, reach: Reach, frame: Frame) -> Iterator[_Asked]:
    for found in queries.search(ev, frame, reach.binders, reach.guards):
        size = found.frame.size
        if reach.point is None or reach.radius is None:
            ev.store.require_defined(found.undefined)
            yield _Asked(found.owners, None, np.full(size, np.inf), None)
            continue
        value, radii = ev.value(prepare(reach.point), found.frame), ev.number(prepare(reach.radius), found.frame)
        if size:
            assert reach.distance
            points = metric_argument(ev.store, METRICS[reach.distance.name], value, reach.point).full(size)
            ev.store.require_defined(either(found.undefined, points.undefined, radii.undefined))
            yield _Asked(found.owners, points, radii.full(size).data, reach.point)


def _common_dimension(space: Space, asked: Sequence[_Asked]) -> int:
    dimension = space.dimension
    for _, points, _, node in asked:
        assert points and node
        if points.of.dimension != (dimension := dimension or points.of.dimension):
            message = f"{quoted(node)} has {points.of.dimension} coordinates, but the centres have {dimension}"
            raise DataError(message, node.span, help=f"they lie in the space of {quoted(space.cover.points)}")
    if dimension == 0:
        raise DataError(f"the points of {quoted(space.cover.points)} have no coordinates", space.cover.points.span)
    return dimension or 1


def _moderate(points: Value) -> Value:
    points = points.take(np.flatnonzero(~np.broadcast_to(is_undefined(points.undefined), len(points.data))))
    extreme = points.of.extreme
    return points if extreme is None else points.take(np.flatnonzero(~extreme[points.data]))


def _require_moderate(points: Value, node: n.Node | None) -> None:
    assert node
    if (extreme := points.of.extreme) is not None:
        for row in points.data[extreme[points.data]][:1]:
            where = points.origin.column.place(int(row)) if points.origin else quoted(node)
            message = f"{where} has a coordinate that is no number within ±{LARGEST_INDEXED:g}"
            raise DataError(message, node.span, help="free centres need finite points; leave it out with `where`")


def _first(points: Value) -> np.ndarray:
    row = points.of.rows(points.data[:1])
    return np.asarray((row.toarray() if points.of.sparse else row)[0])


def _axes_of(vectors: Sequence[Value]) -> Axes:
    rest = _first(vectors[0])
    differs = np.zeros(len(rest), bool)
    for points in vectors:
        rows = points.of.matrix[points.data]
        for extreme in rows.min(axis=0), rows.max(axis=0):
            differs |= (extreme.toarray().ravel() if points.of.sparse else extreme) != rest
    return Axes(np.flatnonzero(differs) if differs.any() else np.zeros(1, np.intp), rest)


def _on(axes: Axes, points: Value, run: Run, space: Space) -> np.ndarray:
    if (size := len(points.data) * len(axes.varying) * _BYTES_A_COORDINATE) > run.memory:
        shape = f"{len(points.data):,} dense points of {len(axes.varying):,} coordinates"
        help = "raise `--memory`, reduce the dimension, or choose among the points, as in `S ⊆ X`"
        raise LimitError(f"free centres need about {gigabytes(size)} for {shape}", space.cover.points.span, help=help)
    rows = points.of.rows(points.data)[:, axes.varying]
    return np.ascontiguousarray(rows.toarray() if points.of.sparse else rows)


def _balls(points: np.ndarray, radii: np.ndarray, rows: np.ndarray) -> Balls:
    """Of the rows that are one ball around the same point, only the smallest is kept."""
    alone = np.flatnonzero(np.bincount(rows)[rows] == 1)
    alone = alone[np.argsort(radii[alone], kind="stable")]
    keys = (points[alone] + 0.0).view(f"V{8 * points.shape[1]}").ravel()
    kept = np.delete(np.arange(len(rows)), np.delete(alone, np.unique(keys, return_index=True)[1]))
    kept = kept[np.argsort(rows[kept], kind="stable")]
    return Balls(points[kept], radii[kept], np.unique(rows[kept], return_inverse=True)[1])
