"""Data and an answer, as plain Python values."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class World:
    """All that a formula's value depends on. An element's id is its position, and None is a missing value.

    Attributes:
        points: for each `set`, the coordinates of each element.
        columns: for each `set` that has any, its columns by name.
        tables: for each `data`, nested lists with one level for each of its sets.
        params: the value of each `param`.
        externs: each `extern`, as a function of single values. An element is passed as its point.
        selected: for each chosen set, the ids or values of its members; for a family, those for each index.
        axes: the sets of each table. `data` needs them to shape a table with no entries.
        texts: the tables and columns that hold texts, where it is not plain from their entries.
        shapes: for each `set` that has any, the WKT of each element in longitude and latitude.
        tabular: the sets whose coordinates, if any, are among their columns.
    """

    points: Mapping[str, Sequence[Sequence[float | None]]]
    columns: Mapping[str, Mapping[str, Sequence[Any]]] = field(default_factory=dict)
    tables: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    params: Mapping[str, Any] = field(default_factory=dict)
    externs: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    selected: Mapping[str, Any] = field(default_factory=dict)
    axes: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    texts: Collection[str] = field(default=(), repr=False)
    shapes: Mapping[str, Sequence[str | None]] = field(default_factory=dict, repr=False)
    tabular: Collection[str] = field(default=(), repr=False)

    def data(self) -> dict[str, Any]:
        """NumPy arrays for `spec.compile(world.data(), params=world.params)`.

        A set with columns is a dict of them, in which its coordinates are `p0`, `p1` and so on.
        """
        data: dict[str, Any] = {}
        for name, points in self.points.items():
            data[name] = np.array(points, dtype=float) if len(points) else np.empty((0, 2))
            if columns := self.columns.get(name):
                axes = () if name in self.tabular else data[name].T
                data[name] = {f"p{axis}": values.copy() for axis, values in enumerate(axes)}
                data[name] |= {column: self._array(column, values) for column, values in columns.items()}
        for name, shapes in self.shapes.items():
            data[name] = _layer(data[name] if isinstance(data[name], dict) else {}, shapes)
        for name, entries in self.tables.items():
            data[name] = self._array(name, entries)
            if name in self.axes and not data[name].size:
                data[name] = data[name].reshape([len(self.points[axis]) for axis in self.axes[name]])
        return data

    def _array(self, name: str, entries: Sequence[Any]) -> np.ndarray:
        values = np.array(entries, dtype=object)
        if name in self.texts or any(isinstance(value, str) for value in values.flat):
            return np.array([value or "" for value in values.flat], dtype=str).reshape(values.shape)
        return np.array(entries, dtype=float)


def _layer(columns: dict[str, np.ndarray], shapes: Sequence[str | None]) -> Any:
    import pyarrow as pa
    import shapely

    about = {"primary_column": "geometry", "columns": {"geometry": {"encoding": "WKB"}}}
    cells = pa.array(shapely.to_wkb(shapely.from_wkt(np.array(shapes, object))), pa.binary())
    return pa.table({**columns, "geometry": cells}, metadata={"geo": json.dumps(about)})
