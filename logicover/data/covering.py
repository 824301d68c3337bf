"""The file formats of published covering instances."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from logicover.data.columns import Keys
from logicover.data.ids import IntegerIds, ids_of
from logicover.data.numerals import Numerals
from logicover.data.origin import counted, plural, quoted
from logicover.data.text import read_filled_text
from logicover.errors import DataError, LimitError

# A header may count rows or columns that the file never mentions, so nothing else bounds the memory they take.
MOST_UNMENTIONED = 1_000_000

_HEADER = 2  # numbers
_HEAD = 1 << 16  # characters
_COMMENT = re.compile(r"\n[ \t]*c.*")
_PROBLEM = re.compile(r"\s*(p[ \t]+(ds|hs))(?!\S)", re.IGNORECASE)
_DIMACS_PROBLEM = re.compile(r"^[ \t]*p[ \t]+(edges?|col)(?!\S)", re.IGNORECASE | re.MULTILINE)
_COLON = re.compile(r":(?:\s|$)")


@dataclass(frozen=True)
class Covering:
    """Entry k says that the column `columns.codes[k]` covers the row `rows.codes[k]`. Entries may repeat."""

    rows: Keys
    columns: Keys
    costs: np.ndarray | None = None


def read_covering(file: str, format: str) -> Covering:
    text = read_filled_text(file).replace("\N{NO-BREAK SPACE}", " ")
    return FORMATS[format](text, file)


def _read_orlib(text: str, file: str) -> Covering:
    numbers = _numerals(text, file)
    rows, columns = _header(numbers, "row", "column")
    first = _HEADER + columns
    if len(numbers) < first:
        raise _cut_short(numbers, len(numbers) - _HEADER, columns, "cost")
    counts, places = _counted_lists(numbers, first, rows, "row", lead=0)
    owners = _numbered(np.repeat(np.arange(rows), numbers.naturals[counts]), rows)
    return Covering(owners, _members(numbers, places, columns, "column"), _costs(numbers, np.arange(_HEADER, first)))


def _read_rail(text: str, file: str) -> Covering:
    numbers = _numerals(text, file)
    rows, columns = _header(numbers, "row", "column")
    counts, places = _counted_lists(numbers, _HEADER, columns, "column", lead=1)
    owners = _numbered(np.repeat(np.arange(columns), numbers.naturals[counts]), columns)
    return Covering(_members(numbers, places, rows, "row"), owners, _costs(numbers, counts - 1))


def _read_steiner(text: str, file: str) -> Covering:
    numbers = _numerals(text, file)
    columns, rows = _header(numbers, "column", "row")
    members = _members(numbers, _tuples(numbers, rows, 3, "row"), columns, "column")
    return Covering(_numbered(np.repeat(np.arange(rows), 3), rows), members)


def _read_pace(text: str, file: str) -> Covering:
    bare = _without_comments(text)
    problem = _PROBLEM.match(bare)
    if _DIMACS_PROBLEM.search(bare[:_HEAD]) and not problem:
        return _read_dimacs(text, file)
    if not problem:
        line = bare.count("\n", 0, len(bare) - len(bare.lstrip())) + 1
        raise DataError("the header must be `p ds VERTICES EDGES` or `p hs COLUMNS ROWS`", file=file, line=line)
    numbers = Numerals(bare.replace(problem[1], "", 1).encode(), file)
    if len(numbers) and (found := int(numbers.per_line[numbers.line(0) - 1])) != _HEADER:
        raise numbers.error(0, f"the header has {counted(found, 'number')}, and needs 2")
    return _graph(numbers) if problem[2].lower() == "ds" else _hypergraph(numbers, text)


def _read_dimacs(text: str, file: str) -> Covering:
    """The lines `n VERTEX WEIGHT` give costs. Each keyword is blanked, so that lines keep their numbers."""
    bare = _without_comments(text)
    if not _DIMACS_PROBLEM.search(bare):
        raise DataError("the header must be `p edge VERTICES EDGES`", file=file)
    edges = re.sub(r"(?m)^[ \t]*(?:e(?=\s)|n\s.*)", "", _DIMACS_PROBLEM.sub("", bare, 1))
    graph = _graph(Numerals(edges.encode(), file), twice=True)
    if not re.search(r"(?m)^[ \t]*n\s", bare):
        return graph
    weights = Numerals(re.sub(r"(?m)^(?:[ \t]*n(?=\s)|.*)", "", bare).encode(), file)
    if (odd := (weights.per_line != 0) & (weights.per_line != 2)).any():
        raise DataError("a weight is written `n VERTEX WEIGHT`", file=file, line=int(odd.argmax()) + 1)
    costs, places = np.ones(len(graph.columns.ids)), np.arange(0, len(weights), 2)
    costs[_members(weights, places, len(costs), "vertex").codes] = _costs(weights, places + 1)
    return Covering(graph.rows, graph.columns, costs)


def _graph(numbers: Numerals, twice: bool = False) -> Covering:
    """If an edge may be listed `twice`, the header may count the edges or their ends."""
    vertices, edges = _header(numbers, "vertex", "edge")
    if twice and 2 * (listed := (len(numbers) - _HEADER) // 2) in (edges, 4 * edges):
        edges = listed
    ends, ids = _members(numbers, _tuples(numbers, edges, 2, "edge"), vertices, "vertex")
    tails, heads, loops = ends[::2], ends[1::2], np.arange(vertices)
    return Covering(Keys(np.concatenate([loops, tails, heads]), ids), Keys(np.concatenate([loops, heads, tails]), ids))


def _hypergraph(numbers: Numerals, text: str) -> Covering:
    columns, rows = _header(numbers, "column", "row")
    header_line = numbers.line(0)
    lines = numbers.per_line[header_line:]
    sizes = lines[lines > 0]
    if len(sizes) > rows:
        raise _too_long(numbers, _HEADER + int(sizes[:rows].sum()), rows, "row")
    if len(sizes) < rows:
        # A blank line is an empty row only where the header's count needs it to be.
        below = text.split("\n")[header_line : header_line + len(lines)]
        lines = lines[np.array([not _COMMENT.match("\n" + line) for line in below], dtype=bool)]
        if len(lines) < rows or lines[rows:].any():
            raise _cut_short(numbers, len(sizes), rows, "row")
        sizes = lines[:rows]
    members = _members(numbers, np.arange(_HEADER, len(numbers)), columns, "column")
    return Covering(_numbered(np.repeat(np.arange(rows), sizes), rows), members)


def _read_lists(text: str, file: str) -> Covering:
    candidates: list[str] = []
    sizes: list[int] = []
    items: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        name, *rest = _COLON.split(line, maxsplit=1)
        if not rest or not name.strip():
            cause = "no id before its colon" if rest else "no colon followed by a space"
            raise DataError(f"{quoted(line)} has {cause}", file=file, line=number, help="write `id: item item …`")
        own = rest[0].split()
        candidates.append(name.strip())
        sizes.append(len(own))
        items += own
    codes, ids = _as_first_met(candidates)
    return Covering(_as_first_met(items), Keys(np.repeat(codes, sizes), ids))


FORMATS: dict[str, Callable[[str, str], Covering]] = {
    "orlib": _read_orlib,
    "rail": _read_rail,
    "steiner": _read_steiner,
    "pace": _read_pace,
    "dimacs": _read_dimacs,
    "lists": _read_lists,
}


def _as_first_met(words: list[str]) -> Keys:
    codes = {word: code for code, word in enumerate(dict.fromkeys(words))}
    return Keys(np.fromiter(map(codes.__getitem__, words), np.int64, len(words)), ids_of(list(codes)))


def _without_comments(text: str) -> str:
    """With each comment's line left blank, so that lines keep their numbers."""
    return _COMMENT.sub("\n", "\n" + text)[1:] if "c" in text else text


def _numerals(text: str, file: str) -> Numerals:
    return Numerals(_without_comments(text).encode(), file)


def _header(numbers: Numerals, *nouns: str) -> list[int]:
    if len(numbers) < _HEADER:
        message = f"the file ends before its header has counted the {' and '.join(map(plural, nouns))}"
        raise DataError(message, file=numbers.file)
    counts: list[int] = numbers.naturals[:_HEADER].tolist()
    for place, (count, noun) in enumerate(zip(counts, nouns, strict=True)):
        if count < 0:
            raise numbers.error(place, f"{quoted(numbers.spelling(place))} is not a count of {plural(noun)}")
        if count > len(numbers) + MOST_UNMENTIONED:
            raise LimitError(
                f"the header counts {quoted(numbers.spelling(place))} {plural(noun)},"
                f" but only {counted(len(numbers) - _HEADER, 'number')} can be found after it",
                file=numbers.file,
                line=numbers.line(place),
                help=f"a count may exceed the numbers in the file by at most {MOST_UNMENTIONED:,}",
            )
    return counts


def _counted_lists(numbers: Numerals, first: int, lists: int, noun: str, lead: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of the counts and of the members. Each list is `lead` numbers, a count and that many members."""
    # Each count says where the next one is, so this walk alone cannot be done on whole arrays.
    naturals, end, place = numbers.naturals.data, len(numbers), first
    found: list[int] = []
    for done in range(lists):
        at = place + lead
        if at >= end:
            raise _cut_short(numbers, done, lists, noun)
        if (count := naturals[at]) < 0:
            raise numbers.error(at, f"{quoted(numbers.spelling(at))} is not a count, which {noun} {done + 1} needs")
        place = at + 1 + count
        if place > end:
            raise _cut_short(numbers, done, lists, noun)
        found.append(at)
    if place < end:
        raise _too_long(numbers, place, lists, noun)
    counts = np.array(found, dtype=np.int64)
    is_member = np.ones(end, dtype=bool)
    is_member[:first] = is_member[counts] = is_member[counts - lead] = False
    return counts, np.flatnonzero(is_member)


def _tuples(numbers: Numerals, count: int, width: int, noun: str) -> np.ndarray:
    """The places of all that follows the header, once it is known to be `count` tuples, none split over lines."""
    sizes = numbers.per_line.copy()
    for place in range(_HEADER):
        sizes[numbers.line(place) - 1] -= 1
    if len(odd := np.flatnonzero(sizes % width)):
        message = f"the line has {counted(int(sizes[odd[0]]), 'number')}, but each {noun} has {width}"
        raise DataError(message, file=numbers.file, line=int(odd[0]) + 1)
    found = (len(numbers) - _HEADER) // width
    if found < count:
        raise _cut_short(numbers, found, count, noun)
    if found > count:
        raise _too_long(numbers, _HEADER + count * width, count, noun)
    return np.arange(_HEADER, len(numbers))


def _members(numbers: Numerals, places: np.ndarray, count: int, noun: str) -> Keys:
    members = numbers.naturals[places]
    if (outside := (members < 1) | (members > count)).any():
        place = int(places[np.argmax(outside)])
        message = f"{quoted(numbers.spelling(place))} is not a {noun}: the header counts {count}, numbered from 1"
        raise numbers.error(place, message)
    members -= 1
    return _numbered(members, count)


def _numbered(codes: np.ndarray, count: int) -> Keys:
    return Keys(codes, IntegerIds(np.arange(1, count + 1)))


def _costs(numbers: Numerals, places: np.ndarray) -> np.ndarray:
    costs = numbers.values[places].astype(np.float64)
    # NumPy reads an integer that is too long as the largest int64, and a decimal that is too large as infinity.
    overflown = (costs == np.iinfo(np.int64).max) | np.isinf(costs)
    if overflown.any():
        place = int(places[np.argmax(overflown)])
        raise numbers.error(place, f"the cost {quoted(numbers.spelling(place))} is too large")
    return costs


def _cut_short(numbers: Numerals, found: int, count: int, noun: str) -> DataError:
    message = f"the file is shorter than its header says: it ends after {found} of {counted(count, noun)}"
    return numbers.error(len(numbers) - 1, message, "check that the file is complete, and in this format")


def _too_long(numbers: Numerals, place: int, count: int, noun: str) -> DataError:
    message = f"the file is longer than its header says: it goes on after {counted(count, noun)}"
    return numbers.error(place, message, "check the header, and that the file is in this format")
