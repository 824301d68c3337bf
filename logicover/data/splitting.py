"""The rows of a delimited file, split into columns by Arrow.

An Arrow thread that lets go of a Python object while the interpreter exits aborts the process. So the bytes are in
Arrow's own memory, and a parser that holds a row handler stays on the calling thread.
"""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from logicover.data.layout import Layout, lines_of
from logicover.data.quoting import quoting_of
from logicover.data.text import read_utf8

_BLOCK = 1 << 20
_MISSING = ["", "NA", "N/A", "#N/A", "null", "NULL"]


def read_buffer(file: str) -> Any:
    """What `read_utf8` gives, as an Arrow buffer. A large file is read straight into it, which saves two copies."""
    with suppress(OSError, ValueError):
        if os.path.getsize(file) > _BLOCK and not file.lower().endswith(".gz"):
            with pa.OSFile(file) as stream:
                content = stream.read_buffer()
            if _is_text(content):
                return content[len(codecs.BOM_UTF8) :] if content[:3] == codecs.BOM_UTF8 else content
    text = read_utf8(file)
    content = pa.allocate_buffer(len(text))
    pa.FixedSizeBufferWriter(content).write(text)
    return content


def _is_text(content: Any) -> bool:
    """Whether it has no NUL. Raises a ValueError if it is not UTF-8."""
    if np.frombuffer(content, np.int8).min() > 0:
        return True
    bounds = pa.py_buffer(np.array([0, len(content)], np.int64))
    pa.Array.from_buffers(pa.large_string(), 1, [None, bounds, content]).validate(full=True)
    return bool(np.frombuffer(content, np.uint8).min())


class Body:
    """The rows below the header."""

    def __init__(self, content: Any, layout: Layout) -> None:
        self._layout = layout
        self._content = content[
            sum(len(line.encode()) for line in islice(lines_of(content), layout.lines_before_data)) :
        ]
        self.quoting = quoting_of(self._content)
        # A row must fit in a block, and each block costs some work for every column.
        self._block_size = min(max(_BLOCK, layout.width << 14), 1 << 28)
        self.is_large = len(self._content) > self._block_size

    @cached_property
    def strings(self) -> Any:
        """A table of the cells as they are spelt. Raises ArrowInvalid if the rows differ in length."""
        if not len(self._content):
            return pa.Table.from_batches([], self._schema(()))
        if self.is_large and (table := self.with_numbers(())) is not None:
            return table
        blank_row = re.compile(rf'[\s"{self._layout.separator}]*')
        return self._read((), 4 * self._block_size, lambda row: "skip" if blank_row.fullmatch(row.text) else "error")

    def with_numbers(self, numeric: Collection[int]) -> Any:
        """A table with floats at these positions, split on all threads, or None if any row is out of the ordinary."""
        try:
            return self._read(numeric, self._block_size, None)
        except pa.ArrowInvalid:
            return None

    def _schema(self, numeric: Collection[int]) -> Any:
        return pa.schema([(str(p), pa.float64() if p in numeric else pa.string()) for p in range(self._layout.width)])

    def _read(self, numeric: Collection[int], block_size: int, handler: Callable[[Any], str] | None) -> Any:
        schema, layout = self._schema(numeric), self._layout
        # Allowing for line breaks in cells costs Arrow a pass on one thread.
        multiline = self.quoting.spans_lines
        return pyarrow.csv.read_csv(
            pa.BufferReader(self._content),
            pyarrow.csv.ReadOptions(column_names=schema.names, block_size=block_size, use_threads=handler is None),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, newlines_in_values=multiline, invalid_row_handler=handler
            ),
            pyarrow.csv.ConvertOptions(
                column_types=schema,
                check_utf8=False,
                null_values=_MISSING,
                decimal_point="," if layout.has_decimal_commas else ".",
            ),
        )
