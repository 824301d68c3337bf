"""Parquet files, and the folders of parts that Spark and Dask write under one `.parquet` name."""

from __future__ import annotations

import os
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from logicover.data.frames import from_table
from logicover.data.origin import Origin
from logicover.data.sizes import require_room
from logicover.data.text import open_binary
from logicover.data.values import Value
from logicover.errors import DataError


def read_parquet(file: str) -> Value:
    try:
        table = _read_parts(file) if os.path.isdir(file) else _read_whole(file)
        # Arrow trusts the offsets, codes and UTF-8 that it reads.
        table.validate(full=True)
        return from_table(table, Origin.of_file(file))
    except MemoryError:
        raise DataError("the table does not fit in memory", file=file) from None
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise DataError(f"the file is cut short, damaged or not Parquet: {cause}", file=file) from None


def _read_whole(file: str) -> Any:
    open_binary(file).close()
    # Given a name, Arrow would take one with a colon for an address.
    with pa.OSFile(file) as stream:
        reader = pq.ParquetFile(stream, page_checksum_verification=True)
        counts = reader.metadata
        require_room(8 * counts.num_rows * max(counts.num_columns, 1), "the table", file)
        table = reader.read()
    if table.num_columns and table.num_rows != counts.num_rows:
        raise ValueError(f"it counts {counts.num_rows} rows and holds {table.num_rows}")
    return table


def _read_parts(folder: str) -> Any:
    table = pq.read_table(os.path.abspath(folder))
    if not table.num_columns:
        raise DataError("the folder holds no Parquet parts", file=folder)
    return table
