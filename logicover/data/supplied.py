"""What a file in a covering format supplies to a spec: `Rows`, `Columns`, `covers` and `cost`."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from logicover.data.columns import BaseColumn, KeyColumn, Keys, NumberColumn
from logicover.data.covering import FORMATS, read_covering
from logicover.data.ids import Ids
from logicover.data.origin import Origin, listed
from logicover.data.readers import COVERING_SUFFIXES, PROSE_SUFFIXES, READERS, split_name
from logicover.data.values import Frame
from logicover.errors import DataError, UsageError, suggest
from logicover.syntax.statements import Data, Declaration, Set

RELATION, COST = "covers", "cost"
_AXES = {RELATION: ("Rows", "Columns"), COST: ("Columns",)}


def require_format(format: object) -> None:
    if not isinstance(format, str) or format not in FORMATS:
        hint = suggest(str(format), FORMATS) or f"the formats are {listed(FORMATS)}"
        raise UsageError(f"there is no format `{format}`", help=hint)


def file_in_format(files: Sequence[str], declared: Collection[str], format: str) -> str | None:
    """Of the files that came with no name, the one that is least likely to be anything else."""

    def doubt(file: str) -> tuple[bool, bool, bool]:
        stem, suffix = split_name(file)
        is_table = suffix in READERS and suffix not in PROSE_SUFFIXES
        return is_table, stem in declared and stem != RELATION, is_table and suffix != ".dat"

    least = min(map(doubt, files), default=None)
    likeliest = [file for file in files if doubt(file) == least]
    if len(likeliest) > 1:
        message = f"the format `{format}` could be for any of {listed(likeliest)}"
        raise UsageError(message, help=f"name one, as in `--data {RELATION}={likeliest[0]}`")
    return likeliest[0] if likeliest else None


def supplied_by(
    file: str, format: str | None, declared: Mapping[str, Declaration]
) -> tuple[dict[str, Frame], dict[str, Frame]]:
    """The values that the file states, and those that it only implies, which yield to another source."""
    for name, axes in _AXES.items():
        own = declared.get(name)
        if (own.sets != axes) if isinstance(own, Data) else name == RELATION:
            raise misnamed(file, own)
    covering, origin = read_covering(file, format or COVERING_SUFFIXES[split_name(file)[1]]), Origin.of_file(file)
    pairs = Origin(file, file, lambda entry: f"entry {entry + 1}")
    rows, columns = _each(origin, covering.rows.ids), _each(origin, covering.columns.ids)
    stated = {RELATION: _frame(origin, row=KeyColumn(pairs, covering.rows), column=KeyColumn(pairs, covering.columns))}
    implied = {
        name: Frame(origin, ids.size, ("",), [ids].__getitem__, indexed=True)
        for name, ids in zip(_AXES[RELATION], (rows, columns), strict=True)
        if isinstance(own := declared[name], Set) and not (own.key or own.at)
    }
    if isinstance(declared.get(COST), Data):
        costs = NumberColumn(origin.member(COST), np.ones(columns.size) if covering.costs is None else covering.costs)
        (implied if covering.costs is None else stated)[COST] = _frame(origin, column=columns, cost=costs)
    return stated, implied


def misnamed(file: str, declared: Declaration | None = None) -> DataError:
    return DataError(
        f"{file} supplies `covers[Rows, Columns]` and `cost[Columns]`, and no other names",
        declared.span if declared else None,
        help="declare `set Rows, Columns`, `data covers[Rows, Columns]` and, if it is needed, `data cost[Columns]`",
    )


def _each(origin: Origin, ids: Ids) -> KeyColumn:
    return KeyColumn(origin, Keys(np.arange(len(ids)), ids))


def _frame(origin: Origin, **columns: BaseColumn) -> Frame:
    parts = list(columns.values())
    return Frame(origin, parts[0].size, tuple(columns), parts.__getitem__)
