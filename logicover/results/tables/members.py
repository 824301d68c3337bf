"""The table of an answer: a line for each member."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from logicover.driver.answer import Answer
from logicover.driver.mixture.answer import MixtureAnswer
from logicover.geometry.axes import latitude_among
from logicover.query.domain import Members
from logicover.query.store import Store
from logicover.query.values import Kind
from logicover.results.arrow import ids_array, joined, unused_name
from logicover.results.tables.columns import Named, own_columns, vectors
from logicover.results.tables.gains import objective_gains
from logicover.results.tables.service import figures, service
from logicover.runtime.run import Run
from logicover.syntax import nodes as n
from logicover.syntax.statements import Choose, Mixture


def member_table(answer: Answer, run: Run) -> pa.Table:
    """The user's columns keep their names, so one of ours that would clash gains an underscore."""
    store, selection = answer.store.fresh(), answer.selection
    parts = [_of_a_set(answer, store, name, members) for name, members in selection.items()]
    sizes = [len(members.keys) for members in selection.values()]
    columns = {
        name: joined([part.get(name, pa.nulls(size)) for part, size in zip(parts, sizes, strict=True)])
        for name in dict.fromkeys(name for part in parts for name in part)
    }
    if len(selection) > 1 or any(members.owners for members in selection.values()):
        labels = [label for name, members in selection.items() for label in _labels(store, name, members)]
        columns = {unused_name("set", columns): pa.array(labels, pa.string()), **columns}
    weights = {"weight": answer.weights} if isinstance(answer, MixtureAnswer) else {}
    found = figures(service(answer, run))
    if not (weights or answer.analysis.form.threshold):  # whose objectives have no value at a part of an answer
        found["objective_gain"] = objective_gains(answer, found["rank"], run)
    for name, values in (weights | found).items():
        columns[unused_name(name, columns)] = pa.array(values, from_pandas=True)
    return pa.table(columns)


def _of_a_set(answer: Answer, store: Store, name: str, members: Members) -> dict[str, pa.Array]:
    values, columns = members.hull.members.take(members.split()[1]), dict[str, pa.Array]()
    own: list[Named] = []
    if values.kind is Kind.ELEMENT:
        own = list(own_columns(store, values))
    elif values.kind is Kind.VECTOR:
        own = _coordinates(answer, name, values.of.rows(values.data))
    for label, cells in own:
        columns[unused_name(label or "unnamed", columns)] = cells
    if values.kind is Kind.ELEMENT and any(is_key for _, _, is_key in values.of.columns()):
        return columns
    return {unused_name("id", columns): ids_array(store, values), **columns}


def _coordinates(answer: Answer, name: str, centres: np.ndarray) -> list[Named]:
    """Under the names that the set inside `space(…)` has for them."""
    module = answer.analysis.module
    (space,) = [s.candidates for s in module.all(Choose) if s.name == name] + [s.over for s in module.all(Mixture)]
    inner = space.children[0]
    like = answer.store.instance.sets[inner.name] if isinstance(inner, n.SetRef) else None
    if (free := answer.analysis.form.free_cover) and free.metric == "haversine":
        names = like.point_columns if like and len(like.point_columns) == 2 else ("lat", "lon")
        return list(zip(names, map(pa.array, centres.T[:: -1 if latitude_among(names) == 1 else 1]), strict=True))
    if like and like.layer and not like.point_columns:
        return list(zip("xy", map(pa.array, centres.T), strict=True))
    if like and len(like.point_columns) == centres.shape[1]:
        return list(zip(like.point_columns, map(pa.array, centres.T), strict=True))
    return [(like.name if like else "centre", vectors(centres))]


def _labels(store: Store, name: str, members: Members) -> list[str]:
    if members.owners is None:
        return [name] * len(members.keys)
    return [f"{name}[{owner}]" for owner in store.plain(members.owners.members.take(members.split()[0]))]
