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
_SPACED_SAMPLE = 1 << 16  # bytes


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def extent(self) -> int:
        """The count of cells up to the last that is filled."""
        return max(position for position, cell in enumerate(self.cells) if cell) + 1

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(("#", "%"))

    def is_comment_among(self, width: int) -> bool:
        """An id may start with `#` too, so a comment is known by its count of cells."""
        return self.is_comment and len(self.cells) != width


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
    has_commented_header: bool = False

    @property
    def header(self) -> list[str]:
        return [""] * self.has_short_header + self.rows[0].cells

    @property
    def has_short_header(self) -> bool:
        """Whether each row has one filled cell more than the header, as where R leaves out the corner."""
        header, *rows = self.rows
        is_short = all(len(row.cells) == len(header.cells) + 1 for row in rows) and len(header.cells) > 1
        return is_short and self.has_header and any(row.extent > len(header.cells) for row in rows)

    @property
    def has_row_numbers(self) -> bool:
        return [row.cells[0] for row in self.rows[1:]] == [str(number) for number in range(1, len(self.rows))]

    @property
    def is_numeric(self) -> bool:
        """Whether all the rows below the header hold only numbers."""
        cells = [cell for row in self.rows[self.has_header :] for cell in row.cells]
        return any(map(is_numeral, cells)) and all(is_numeral(cell) or is_missing_marker(cell) for cell in cells)

    @property
    def has_header(self) -> bool:
        if self.has_commented_header:
            return True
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
        return len(first.cells) if max(header.extent, first.extent) <= shared else len(self.header)

    @property
    def has_decimal_commas(self) -> bool:
        numbers = [cell for row in self.rows for cell in row.cells if _looks_numeric(cell)]
        with_comma = [cell for cell in numbers if "," in cell]
        if self.separator != ";":
            # Tabs and quotes are used in every locale, so some comma must be one that cannot mark thousands.
            clear = not all(re.fullmatch(r"[+\-−]?[1-9][0-9]{0,2},[0-9]{3}", cell) for cell in with_comma)
            return clear and not any("." in cell for cell in numbers)
        return bool(with_comma)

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
    return best


def single_spaced(text: bytes) -> bytes:
    """With one space between cells, and none around a line."""
    text = text.replace(b"\t", b" ").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def spaced_layout(text: bytes) -> Layout | None:
    """Of a text whose first rows split evenly at their spaces, or are numbers, however many."""
    start = text[: text.find(b"\n", _SPACED_SAMPLE) + 1 or len(text)]
    rows = list(islice(filled_rows(single_spaced(start), " "), _SAMPLE_ROWS))
    if not rows:
        return None
    layout = split_titles(" ", rows)
    is_even = len(layout.rows) > 1 and layout.score == len(layout.rows) and len(layout.titles) < len(layout.rows)
    is_even = is_even or (layout.width > 1 and layout.score > 1 and layout.has_commented_header)
    return (
        layout
        if is_even or (layout.is_numeric and max(len(row.cells) for row in layout.rows[layout.has_header :]) > 1)
        else None
    )


def is_evenly_delimited(content: bytes) -> bool:
    """Whether a text is plainly a table. Lines of prose may have one comma each, but not a table's other marks."""
    for separator in _SEPARATORS:
        sample = list(islice(filled_rows(content, separator), _SAMPLE_ROWS))
        if not sample:
            continue
        layout = split_titles(separator, sample)
        rows, titles = layout.rows, sum(not row.is_comment for row in layout.titles)
        if len(rows) < 2 or len(rows) <= titles or len({len(row.cells) for row in rows[layout.has_short_header :]}) > 1:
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
    """Comments on top are titles, but for a last one that has a name for each column."""
    count = next((position for position, row in enumerate(rows) if not row.is_comment), 0)
    if count and (len(rows[count].cells) > 1 or _looks_numeric(rows[count].cells[0])):
        last, width = rows[count - 1], len(rows[count].cells)
        below = Layout(separator, rows[:count], [row for row in rows[count:] if not row.is_comment_among(width)])
        if separator == " " and last.cells[0] in ("#", "%"):
            last = last._replace(cells=last.cells[1:])
        if all(len(row.cells) == width for row in rows[:count]) and (count > 1 or separator != " "):
            return Layout(separator, [], rows, count == 1 and not below.has_header)
        if len(last.cells) != width or (separator == " " and below.has_header):
            return below
        return Layout(separator, rows[: count - 1], [last, *below.rows], True)
    first = _margin(rows) + 1
    count = next((position for position, row in enumerate(rows) if row.extent > first), 0)
    titled = Layout(separator, rows[:count], rows[count:])
    # These are single columns with a stray wide row, or numbers with a gap in the first row.
    nothing_below = count > 1 and len(titled.rows) == 1
    numbers_above = not titled.has_header and any(_looks_numeric(row.cells[first - 1]) for row in titled.titles)
    return Layout(separator, [], rows) if nothing_below or numbers_above else titled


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
