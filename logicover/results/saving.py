"""The files that a result or a sweep can be saved as."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from logicover.errors import missing_extra
from logicover.results.files import FilePath, as_json, replacing, require_writable

if TYPE_CHECKING:
    import pyarrow as pa
    from matplotlib.figure import Figure

TABLE_SUFFIXES = (".csv", ".parquet", ".npz")
RESULT_SUFFIXES = (".json", *TABLE_SUFFIXES)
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


def save_figure(figure: Figure, file: FilePath) -> None:
    with replacing(require_writable(file, PICTURE_SUFFIXES)) as draft:
        drawing().write_figure(figure, draft)
