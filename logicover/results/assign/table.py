"""The assignment as an Arrow table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logicover.driver.answer import Answer
from logicover.errors import UsageError
from logicover.query.evaluator import Evaluator
from logicover.query.store import Store
from logicover.query.values import Frame
from logicover.results.arrow import ids_array, joined
from logicover.results.assign.hits import Hit, hits_of
from logicover.results.assign.nearest import Nearest, best_ways, rows_of
from logicover.results.assign.newcomers import Restated, restated, unconditional
from logicover.runtime.run import Run

_NO_LINES = {"rule": pa.string(), "row": pa.int64(), "member": pa.int64(), "distance": pa.float64()}

_Lines = dict[str, pa.Array]


def assign_rows(answer: Answer, run: Run) -> pa.Table:
    ev = answer.evaluator(run)
    parts = [_of_rows(ev, hit) for hit in hits_of(answer.analysis)]
    return _stacked(parts) if parts else pa.schema(_NO_LINES).empty_table()


def assign_new_points(answer: Answer, new_points: Any, run: Run) -> pa.Table:
    ev = answer.evaluator(run)
    parts = [_of_new_points(ev, new) for new in restated(ev, hits_of(answer.analysis), new_points)]
    if not parts:
        raise UsageError(
            "the spec has no distance to a member that can be measured from a new point",
            help="it needs a hit such as `∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps`; a `data` table has no entries for one",
        )
    return _stacked(parts)


def _of_rows(ev: Evaluator, hit: Hit) -> _Lines:
    rows = rows_of(ev, hit)
    member, distance = _members(ev.store, [Nearest(ev, rows, way) for way in hit.ways])
    row = _labels(ev.store, rows, [binder.name for binder in hit.binders])
    return {"rule": pa.repeat(hit.rule, rows.size), "row": row, "member": member, "distance": distance}


def _of_new_points(ev: Evaluator, new: Restated) -> _Lines:
    hit, rows = new.hit, rows_of(ev, new.hit, new.points)
    serving, nearest = [Nearest(ev, rows, way) for way in hit.ways], []
    for way, found in zip(hit.ways, serving, strict=True):
        if (free := unconditional(way)) != way:
            assert way.distance
            found = Nearest(ev, rows, free, np.fmin(way.distance.sign * found.distances, np.inf))
        ev.store.require_defined(found.undefined)
        nearest.append(found)
    return {
        "rule": pa.repeat(hit.rule, rows.size),
        "row": _labels(ev.store, rows, [new.variable, *(binder.name for binder in hit.binders)]),
        **dict(zip(("member", "distance"), _members(ev.store, serving), strict=True)),
        **dict(zip(("nearest", "nearest_distance"), _members(ev.store, nearest), strict=True)),
    }


def _members(store: Store, found: Sequence[Nearest]) -> tuple[pa.Array, pa.Array]:
    """The id of each row's member, and its distance."""
    best, first = best_ways(found), 0
    entries, distances = np.zeros(len(best), np.int64), np.full(len(best), np.nan)
    for way, nearest in enumerate(found):
        rows = best == way
        entries[rows], distances[rows] = first + nearest.positions[rows], nearest.distances[rows]
        first += nearest.servers.size
    ids = joined([ids_array(store, nearest.servers.members) for nearest in found])
    return ids.take(pa.array(entries, mask=best < 0)), pa.array(distances, mask=np.isnan(distances))


def _labels(store: Store, rows: Frame, variables: Sequence[str]) -> pa.Array:
    ids = [ids_array(store, rows[name].full(rows.size)) for name in variables]
    if len(ids) < 2:
        return ids[0] if ids else pa.nulls(rows.size, pa.int64())
    named = (
        pc.binary_join_element_wise(name, own.cast(pa.string()), "=") for name, own in zip(variables, ids, strict=True)
    )
    return pc.binary_join_element_wise(*named, ", ")


def _stacked(parts: Sequence[_Lines]) -> pa.Table:
    return pa.table({name: joined([part[name] for part in parts]) for name in parts[0]})
