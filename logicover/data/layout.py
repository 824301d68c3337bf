"""The layout of a delimited file, worked out from its first rows: separator, title rows and header."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from logicover.data.columns import is_missing_marker, is_numeral
from logicover.errors import DataError

# Ties go to the first: a comma is the likeliest of the three to be part of a cell.
_SEPARATORS = ("\t", ";", ",")
_SAMPLE_ROWS = 60
_TYPED_ROWS = 10


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def extent(self) -> int:
        """The count of cells up to the last that is filled."""
        return max(position for position, cell in enumerate(self.cells) if cell) + 1


def filled_rows(content: Any, separator: str) -> Iterator[Row]:
    """The rows that have a filled cell, up to the first cell that is too long for the `csv` module."""
    reader = csv.reader(lines_of(content), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            trimmed = [cell.strip() for cell in cells]
            if any(trimmed):
                yield Row(line, reader.line_num, trimmed)
            line = reader.line_num + 1
    except csv.Error:
        return


def lines_of(content: Any) -> Iterator[str]:
    """Of bytes, or of an Arrow buffer."""
    return io.TextIOWrapper(pa.BufferReader(content), encoding="utf-8", newline="")


@dataclass(frozen=True)
class Layout:
    separator: str
    titles: list[Row]
    rows: list[Row]  # a sample that starts at the header, or at the first row if there is none

    @property
    def has_header(self) -> bool:
        cells = self.rows[0].cells[_margin(self.rows) :]
        numeric = all(_looks_numeric(cell) or is_missing_marker(cell) for cell in cells)
        # A blank corner above numbers starts a matrix whose ids are numbers.
        return not (numeric and cells[0] and any(_looks_numeric(cell) or cell.lower() == "nan" for cell in cells))

    @property
    def lines_before_data(self) -> int:
        return self.rows[0].last_line if self.has_header else self.rows[0].line - 1

    @property
    def width(self) -> int:
        """The cells in a row of data. The header may differ from that by blank cells at its end."""
        header, first = self.rows[0], self.rows[:2][-1]
        shared = min(len(header.cells), len(first.cells))
        return len(first.cells) if max(header.extent, first.extent) <= shared else len(header.cells)

    @property
    def has_decimal_commas(self) -> bool:
        numbers = [cell for row in self.rows for cell in row.cells if _looks_numeric(cell)]
        with_comma = [cell for cell in numbers if "," in cell]
        if self.separator == "\t":
            # Tabs are used in every locale, so some comma must be one that cannot mark thousands.
            clear = not all(re.fullmatch(r"[+\-−]?[1-9][0-9]{0,2},[0-9]{3}", cell) for cell in with_comma)
            return clear and not any("." in cell for cell in numbers)
        return self.separator == ";" and bool(with_comma)

    @property
    def decimal_columns(self) -> set[int]:
        """The positions whose sample is all numbers, not all of them whole."""
        rows = [row.cells for row in self.rows[self.has_header :] if len(row.cells) == self.width]
        return {
            position
            for position, cells in enumerate(zip(*rows[:_TYPED_ROWS], strict=True))
            if all(not cell or _looks_numeric(cell) for cell in cells) and re.search("[.,]", "".join(cells))
        }

    @property
    def score(self) -> int:
        """How well the separator explains the sample."""
        width = self.width
        if width == 1:
            return 0
        return 1 + sum(1 if len(row.cells) == width else -1 for row in self.rows[1:])


def find_layout(content: Any, file: str) -> Layout:
    samples = {separator: list(islice(filled_rows(content, separator), _SAMPLE_ROWS)) for separator in _SEPARATORS}
    layouts = [split_titles(separator, rows) for separator, rows in samples.items() if rows]
    if not layouts:
        cause = "its first row has a quote that is never closed" if bytes(content).strip() else "the file is empty"
        raise DataError(cause, file=file, help="an empty table still needs its header")
    # A separator that only splits some cell further down is no rival to one that splits the header.
    best = max(layouts, key=lambda layout: (max(layout.score, 0), layout.width > 1 and not layout.titles))
    if best.score <= 0 and (best.width == 1 or best.titles):
        best = layouts[-1]
    _refuse_split_decimals(best, file)
    _refuse_spaced_numbers(best, file)
    return best


def is_evenly_delimited(content: bytes) -> bool:
    """Whether a text is plainly a table. Lines of prose may have one comma each, but not a table's other marks."""
    for separator in _SEPARATORS:
        sample = list(islice(filled_rows(content, separator), _SAMPLE_ROWS))
        rows = split_titles(separator, sample).rows if sample else []
        if len(rows) < 2 or 2 * len(rows) <= len(sample) or len({len(row.cells) for row in rows}) > 1:
            continue
        names = [cell for cell in rows[0].cells if cell]
        if len(names) < 2 or names[-1][-1] in ".!?":
            continue
        columns = zip(*(row.cells for row in rows[1:]), strict=True)
        if any(all(map(_looks_numeric, cells)) for cells in columns) or f"{separator} ".encode() not in content:
            return True
    return False


def _looks_numeric(cell: str) -> bool:
    """Wider than what is read as a number, so that a first row of odd numbers is refused and not taken for names."""
    return is_numeral(unicodedata.normalize("NFKC", cell).replace(",", "."))


def _margin(rows: list[Row]) -> int:
    """The count of wholly blank columns on the left."""
    return min(next(position for position, cell in enumerate(row.cells) if cell) for row in rows)


def split_titles(separator: str, rows: list[Row]) -> Layout:
    first = _margin(rows) + 1
    count = next((position for position, row in enumerate(rows) if row.extent > first), 0)
    titled = Layout(separator, rows[:count], rows[count:])
    # These are single columns with a stray wide row, or numbers with a gap in the first row.
    nothing_below = count > 1 and len(titled.rows) == 1
    numbers_above = not titled.has_header and any(_looks_numeric(row.cells[first - 1]) for row in titled.titles)
    return Layout(separator, [], rows) if nothing_below or numbers_above else titled


def _refuse_spaced_numbers(layout: Layout, file: str) -> None:
    """`numpy.savetxt` writes these, and the first row would pass for the name of a column of texts."""
    first = layout.rows[0]
    words = first.cells[0].split()
    if layout.width == 1 and len(words) > 1 and all(map(is_numeral, words)):
        hint = "separate cells by commas, semicolons or tabs; name a covering instance's layout with `--format`"
        raise DataError("this row has numbers with only spaces between them", file=file, line=first.line, help=hint)


def _refuse_split_decimals(layout: Layout, file: str) -> None:
    """One name above `1,5` and `2,25` is a column of decimals as plausibly as a title above pairs."""
    if layout.separator != "," or not layout.titles or len(layout.titles[-1].cells) > 1:
        return
    if all(re.fullmatch(r"-?[0-9]+,[0-9]+", ",".join(row.cells)) for row in layout.rows):
        raise DataError(
            f'"{",".join(layout.rows[0].cells)}" may be one number or two, as the line above it has one cell',
            file=file,
            line=layout.rows[0].line,
            help="write decimals with a point, or give each column a name",
        )
