"""The space that free centres lie in, bound to the data, and centres in it as members of the chosen set."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from logicover.data.bind import bind
from logicover.data.sources import Loaded
from logicover.driver.analysis import Analysis, Externs
from logicover.driver.saved import Saved
from logicover.errors import DataError, suggest
from logicover.geometry.metrics import METRICS
from logicover.logic.reaches import FreeCover
from logicover.query.coerce import quoted
from logicover.query.domain import Members
from logicover.query.evaluator import Evaluator
from logicover.query.functions import metric_argument
from logicover.query.prepare import prepare
from logicover.query.store import Store
from logicover.query.values import Kind, Value, vectors
from logicover.runtime.run import Run


@dataclass(frozen=True, eq=False)
class Space:
    analysis: Analysis
    store: Store
    sites: Value  # the points of the X in `space(X)`

    @classmethod
    def of(cls, analysis: Analysis, loaded: Loaded, params: Mapping[str, Any], externs: Externs, run: Run) -> Space:
        assert analysis.form.free_cover
        store, points = Store(bind(analysis.module, loaded, params, externs)), analysis.form.free_cover.points
        domain = Evaluator(store, {}, run).domain(prepare(points))
        store.require_defined(domain.undefined)
        if domain.members.kind is Kind.ANY:
            return cls(analysis, store, vectors(np.zeros((0, 1))))
        return cls(
            analysis, store, metric_argument(store, METRICS[analysis.form.free_cover.metric], domain.members, points)
        )

    @property
    def cover(self) -> FreeCover:
        assert self.analysis.form.free_cover
        return self.analysis.form.free_cover

    @property
    def is_globe(self) -> bool:
        return self.cover.metric == "haversine"

    @property
    def dimension(self) -> int | None:
        """None if the data has no point to tell it."""
        return int(self.sites.of.dimension) if self.sites.of.count else 2 if self.is_globe else None

    def evaluator(self, centres: np.ndarray, run: Run) -> Evaluator:
        return Evaluator(self.store, {self.cover.name: Members.of_centres(centres)}, run)

    def saved_centres(self, saved: Saved, dimension: int | None) -> np.ndarray:
        name = self.cover.name
        for other in saved.selected.keys() - {name}:
            raise DataError(f"`{other}` is not a chosen set", help=suggest(str(other), [name]), file=saved.file)
        if name not in saved.selected:
            raise DataError(f"the answer does not say what `{name}` holds", file=saved.file)
        listed = saved.selected[name]
        listed = listed.tolist() if isinstance(listed, np.ndarray) else listed
        help = "each is a list of coordinates, as in [[0, 1.5], [2, 3]], and not an id"
        if not isinstance(listed, list | tuple):
            raise DataError(f"`{name}` must be a list of free centres", help=help, file=saved.file)
        for number, centre in enumerate(listed):
            if not _is_a_point(centre):
                message = f"centre {number} of `{name}` is {centre!r:.60}, which is no list of finite numbers"
                raise DataError(message, help=help, file=saved.file)
            if len(centre) != (dimension := dimension or len(centre)):
                space = quoted(self.cover.points)
                message = f"centre {number} of `{name}` has {len(centre)} coordinates, but {space} has {dimension}"
                raise DataError(message, file=saved.file)
        return np.array(listed, np.float64).reshape(len(listed), dimension or 1)


def _is_a_point(centre: Any) -> bool:
    centre = centre.tolist() if isinstance(centre, np.ndarray) else centre
    return isinstance(centre, list | tuple) and len(centre) > 0 and all(map(_is_finite, centre))


def _is_finite(coordinate: Any) -> bool:
    plain = coordinate.item() if isinstance(coordinate, np.generic) else coordinate
    return type(plain) in (int, float) and abs(plain) <= sys.float_info.max
