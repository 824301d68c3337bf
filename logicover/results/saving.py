"""The files that a result or a sweep can be saved as."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from logicover.driver.answer import Answer
from logicover.driver.options import make_run
from logicover.errors import missing_extra
from logicover.results.files import FilePath, as_json, replacing, require_writable

if TYPE_CHECKING:
    import pyarrow as pa
    from matplotlib.figure import Figure

TABLE_SUFFIXES = (".csv", ".parquet", ".npz")
LAYER_SUFFIXES = (".gpkg", ".geojson", ".geoparquet")
RESULT_SUFFIXES = (".json", *TABLE_SUFFIXES, *LAYER_SUFFIXES)
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def drawing() -> ModuleType:
    with missing_extra("plot", "a plot"):
        return import_module("logicover.results.plot.drawing")


def is_json(file: FilePath, inputs: Iterable[FilePath] = ()) -> bool:
    return require_writable(file, RESULT_SUFFIXES, inputs).suffix.lower() == ".json"


def save_json(fields: dict[str, Any] | Sequence[dict[str, Any]], file: FilePath) -> None:
    with replacing(require_writable(file, (".json",))) as draft:
        draft.write_text(as_json(fields) + "\n", encoding="utf-8")


def save_table(table: pa.Table, file: FilePath) -> None:
    from logicover.results.tables.writing import write_table

    with replacing(require_writable(file, TABLE_SUFFIXES)) as draft:
        write_table(table, draft)


def require_geo(file: FilePath) -> None:
    for name in ("shapely", "pyproj", "pyogrio") if Path(file).suffix.lower() in LAYER_SUFFIXES else ():
        with missing_extra("geo", "a layer", os.fspath(file)):
            import_module(name)


def save_rows(table: pa.Table, answer: Answer, file: FilePath, *, of_members: bool) -> None:
    """The members or the assignment. Parquet is GeoParquet if the data had layers."""
    from logicover.results import mapping
    from logicover.results.tables.layers import write_layer

    path = require_writable(file, (*TABLE_SUFFIXES, *LAYER_SUFFIXES))
    is_asked, geometries = path.suffix.lower() in LAYER_SUFFIXES, None
    require_geo(path)
    if is_asked or (path.suffix.lower() == ".parquet" and mapping.has_layers(answer)):
        geometries = (mapping.member_shapes if of_members else mapping.assignment_lines)(answer, make_run())
    if geometries is None and is_asked:
        raise mapping.nowhere("the members have" if of_members else "the rows or their members have", os.fspath(file))
    if geometries is None:
        return save_table(table, file)
    with replacing(path) as draft:
        if draft.suffix == ".gpkg" and path.exists():
            shutil.copyfile(path, draft)  # so that its other layers stay
        return write_layer(mapping.with_own_types(answer, table) if of_members else table, geometries, draft, path.stem)


def save_figure(figure: Figure, file: FilePath) -> None:
    with replacing(require_writable(file, PICTURE_SUFFIXES)) as draft:
        drawing().write_figure(figure, draft)
