"""Matrix Market matrices and TSPLIB coordinates."""

from __future__ import annotations

import io
import re

import numpy as np

from logicover.data.columns import BaseColumn, NumberColumn
from logicover.data.memory import to_value
from logicover.data.numerals import Numerals
from logicover.data.origin import Origin, counted
from logicover.data.text import read_filled_text
from logicover.data.values import Frame, Value
from logicover.errors import DataError

_COORDINATES = re.compile(
    r"^\s*(?:NODE_COORD|DISPLAY_DATA)_SECTION\s*:?[^\S\n]*$(.*?)(?=^\s*[A-Z_]{3}|\Z)", re.M | re.S
)


def read_matrix_market(file: str) -> Value:
    from scipy.io import mminfo, mmread

    # SciPy's reader crashes on a last line that is cut off in a number, unless a line break follows.
    content = read_filled_text(file).strip().encode() + b"\n"
    try:
        if mminfo(io.BytesIO(content))[2] > len(content):
            raise ValueError("its header counts more entries than it can hold")
        return to_value(mmread(io.BytesIO(content)), Origin.of_file(file))
    except (ValueError, OverflowError, IndexError) as error:
        raise DataError(f"the file is cut short, damaged or not Matrix Market: {error}", file=file) from None


def read_tsplib(file: str) -> Frame:
    """The nodes' own numbers are their ids."""
    text, origin = read_filled_text(file), Origin.of_file(file)
    fields = dict(re.findall(r"^\s*([A-Z_]+)\s*:[^\S\n]*(\S*)", text, re.MULTILINE))
    if not (section := _COORDINATES.search(text)) or not section[1].strip():
        raise DataError("the file has no NODE_COORD_SECTION", file=file, help="only coordinates are read")
    numbers = Numerals(b"\n" * text.count("\n", 0, section.start(1)) + section[1].encode(), file)
    widths = numbers.per_line[numbers.per_line > 0]
    if (odd := (numbers.per_line > 0) & (numbers.per_line != max(3, min(widths[0], 4)))).any():
        raise DataError("a node needs its number and two or three coordinates", file=file, line=int(odd.argmax()) + 1)
    if fields.get("DIMENSION", str(len(widths))) != str(len(widths)):
        message = f"its DIMENSION is {fields['DIMENSION']}, but it has {counted(len(widths), 'node')}"
        raise DataError(message, file=file, help="check that the file is complete")
    cells, names = numbers.values.reshape(len(widths), -1).astype(np.float64), ("node", "x", "y", "z")[: widths[0]]
    if fields.get("EDGE_WEIGHT_TYPE") == "GEO":  # degrees and minutes, as DDD.MM
        degrees, names = np.trunc(cells[:, 1:]), ("node", "lat", "lon", "z")[: widths[0]]
        cells[:, 1:] = degrees + (cells[:, 1:] - degrees) * 100 / 60
    columns: list[BaseColumn] = [NumberColumn(origin.column(name), cells[:, k]) for k, name in enumerate(names)]
    return Frame(origin, len(cells), names, columns.__getitem__, indexed=True)
