"""A mixture with its data: the points, the candidates and the numbers, each checked."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from logicover.data.bind import bind
from logicover.driver.analysis import Analysis, Externs
from logicover.driver.timing import timed_load
from logicover.errors import DataError, LimitError, Span, SpecError
from logicover.geometry.metrics import METRICS
from logicover.geometry.points import Points
from logicover.geometry.tiles import Tiles
from logicover.query.coerce import as_points, quoted
from logicover.query.domain import Domain
from logicover.query.evaluator import Evaluator
from logicover.query.functions import require_same_dimension
from logicover.query.prepare import prepare
from logicover.query.store import Store
from logicover.query.values import Value
from logicover.runtime.run import Run, gigabytes
from logicover.syntax import nodes as n
from logicover.syntax.statements import Mixture
from logicover.verify.check import number_of
from logicover.verify.mixture import log_responses

_WIDEST_SPAN = 1e100  # in bandwidths; its square must not overflow


@dataclass(frozen=True, eq=False)
class PointSet:
    """The members of a set, with their coordinates."""

    domain: Domain
    vectors: Value
    coordinates: np.ndarray

    @classmethod
    def of(cls, ev: Evaluator, node: n.Node) -> PointSet:
        domain = ev.domain(prepare(node))
        ev.store.require_defined(domain.undefined)
        if not domain.size:
            raise DataError(f"{quoted(node)} is empty, and a mixture needs at least one point", node.span)
        return cls.in_domain(ev, domain, quoted(node), node.span)

    @classmethod
    def in_domain(cls, ev: Evaluator, domain: Domain, label: str, place: Span | None) -> PointSet:
        vectors = as_points(ev.store, domain.members, n.Var(label, span=place))
        ev.store.require_defined(vectors.undefined)
        if (size := 8 * domain.size * vectors.of.dimension) > ev.run.memory / 4:
            message = f"a mixture keeps {label} as a dense array, which takes {gigabytes(size)}"
            raise LimitError(message, place, help="use fewer points or coordinates, or raise `--memory`")
        rows = vectors.of.rows(vectors.data)
        coordinates = rows.toarray() if vectors.of.sparse else rows
        for position in np.flatnonzero(~np.isfinite(coordinates).all(axis=1))[:1]:
            id = ev.store.plain(domain.members.take(np.array([position])))[0]
            raise DataError(f"the point {id!r} of {label} has a coordinate that is not finite", place)
        return cls(domain, vectors, coordinates)


@dataclass(frozen=True, eq=False)
class MixtureProblem:
    analysis: Analysis
    store: Store
    statement: Mixture
    objective: n.Call
    points: PointSet
    over: PointSet  # the candidates, or if `is_free` the X in `space(X)`
    bandwidth: float
    penalty: float
    seconds: dict[str, float]

    @classmethod
    def of(cls, analysis: Analysis, data: Any, params: Mapping[str, Any], externs: Externs, run: Run) -> MixtureProblem:
        loaded, watch = timed_load(analysis.module, data, run)
        ev = Evaluator(Store(bind(analysis.module, loaded, params, externs)), {}, run)
        (statement,), objective = analysis.module.all(Mixture), analysis.form.objectives[0].term
        assert isinstance(objective, n.Call)
        _, of, *weight = objective.arguments
        bandwidth, penalty = number_of(ev, statement.bandwidth), number_of(ev, weight[0]) if weight else 0.0
        if not 0 < bandwidth < math.inf:
            raise DataError(f"the bandwidth must be positive and finite, not {bandwidth:g}", statement.bandwidth.span)
        if not 0 <= penalty < math.inf:
            raise DataError(f"the variance's weight must be finite and at least 0, not {penalty:g}", weight[0].span)
        among = _inside_space(statement.over) or statement.over
        over = PointSet.of(ev, among)
        points = over if among == of else PointSet.of(ev, of)
        require_same_dimension(over.vectors, points.vectors, of)
        require_measurable([points.coordinates, over.coordinates], bandwidth, statement.bandwidth)
        return cls(analysis, ev.store, statement, objective, points, over, bandwidth, penalty, watch.lap("compile"))

    def apart(self) -> MixtureProblem:
        return replace(self, store=self.store.fresh())

    @property
    def is_free(self) -> bool:
        return _inside_space(self.statement.over) is not None

    @property
    def description(self) -> str:
        count = self.points.domain.size
        return f"a mixture for {count:,} point{'s' * (count != 1)}"

    def refusal_of_a_program(self) -> SpecError:
        message = "a mixture chooses weights, so there is no integer program to compile"
        return SpecError(message, self.statement.span, help="use `solve`")

    def log_responses(self, points: np.ndarray, centres: np.ndarray, weights: np.ndarray, run: Run) -> np.ndarray:
        return log_responses(points, centres, weights, self.statement.kernel, self.bandwidth, run)

    def nearest(self, points: np.ndarray, centres: np.ndarray, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """Each point's nearest centre, and the distance to it."""
        tiles, found = Tiles(points, self.bandwidth), np.empty(len(points), np.intp)
        if len(points):
            found[tiles.order] = tiles.nearest(centres, run)[0]
        return found, METRICS["dist"].between(Points(points), np.arange(len(points)), Points(centres), found)

    def reaches(self, distances: np.ndarray) -> np.ndarray:
        limit = math.inf if self.statement.kernel == "gaussian" else self.bandwidth
        return distances <= limit if self.statement.kernel == "disc" else distances < limit


def require_measurable(parts: list[np.ndarray], bandwidth: float, place: n.Node) -> None:
    span = max(float(part.max()) for part in parts) - min(float(part.min()) for part in parts)
    if not max(span, span / bandwidth) <= _WIDEST_SPAN or bandwidth < 1 / _WIDEST_SPAN:
        message = f"a bandwidth of {bandwidth:g} and coordinates that span {span:g} are too extreme to work with"
        raise LimitError(message, place.span, help="keep the span and its ratio to the bandwidth under 1e100")


def _inside_space(node: n.Node) -> n.Node | None:
    return node.arguments[0] if isinstance(node, n.Call) and node.name == "space" else None
