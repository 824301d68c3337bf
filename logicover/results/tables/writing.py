"""Writes an Arrow table as CSV, Parquet or `.npz`."""

from __future__ import annotations

import codecs
import re
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"^('*[=+\-@\t\r])"  # the reader of CSV takes this one apostrophe off again


def write_table(table: pa.Table, path: Path) -> None:
    {".csv": _write_csv, ".parquet": _write_parquet, ".npz": _write_npz}[path.suffix](table, path)


def flattened(table: pa.Table) -> pa.Table:
    """With a column for each coordinate of a vector."""
    names, columns = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_fixed_size_list(column.type):
            names += [f"{name}[{axis}]" for axis in range(column.type.list_size)]
            columns += [pc.list_element(column, axis) for axis in range(column.type.list_size)]
        else:
            names.append(name)
            columns.append(column)
    return pa.table(columns, names)


def _write_csv(table: pa.Table, path: Path) -> None:
    """An apostrophe stops a spreadsheet from running a text as a formula, and a BOM tells it of UTF-8."""
    from pyarrow import csv

    table = flattened(table)
    names = [re.sub(_FORMULA, r"'\1", name) for name in table.column_names]
    columns = [pc.replace_substring_regex(c, _FORMULA, r"'\1") if c.type == pa.string() else c for c in table.columns]
    columns = list(map(_truth_as_number, columns))
    texts = [pa.array(names), *(column for column in columns if column.type == pa.string())]
    with path.open("wb") as stream:
        if any(pc.any(pc.invert(pc.string_is_ascii(some))).as_py() for some in texts):
            stream.write(codecs.BOM_UTF8)
        csv.write_csv(pa.table(columns, names), stream)


def _truth_as_number(column: pa.Array) -> pa.Array:
    return column.cast(pa.int64()) if column.type == pa.bool_() else column


def _write_parquet(table: pa.Table, path: Path) -> None:
    from pyarrow import parquet

    with path.open("wb") as stream:
        parquet.write_table(table, stream)


def _write_npz(table: pa.Table, path: Path) -> None:
    """Not by `np.savez`, whose own keywords, such as `file`, may be the names of columns."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, column in zip(table.column_names, table.columns, strict=True):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, _as_array(column.combine_chunks()), allow_pickle=False)


def _as_array(column: pa.Array) -> np.ndarray:
    """A missing number is NaN, and a missing text is empty."""
    if pa.types.is_fixed_size_list(column.type):
        width = column.type.list_size
        return _as_array(column.values)[column.offset * width :][: len(column) * width].reshape(-1, width)
    if column.type in (pa.string(), pa.null()):
        return np.array([text or "" for text in column.to_pylist()], str)
    return np.asarray(_truth_as_number(column).to_numpy(zero_copy_only=False))
