"""The table of a sweep: a row for each point."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from logicover.results.words import Fields, printable, shown

if TYPE_CHECKING:
    import pyarrow as pa

_NOTHING = "-"

Column = tuple[str, list[str]]


def sweep_table(results: Sequence[Fields], swept: Sequence[str]) -> str:
    columns: list[Column] = [(name, [_cell(result["params"].get(name)) for result in results]) for name in swept]
    columns.append(("status", [result["status"] for result in results]))
    for heading in ("objective", "bound"):
        columns.append((heading, [_ranked(result[f"{heading}s"]) for result in results]))
    columns.append(("members", [_cell(_size(result["selected"])) for result in results]))
    if any("alternatives" in result for result in results):
        columns.append(("answers", [str(len(result.get("alternatives", ()))) for result in results]))
    for name in dict.fromkeys(name for result in results for name in result["values"]):
        columns.append((name, [_cell(result["values"].get(name)) for result in results]))
    if any(notes := [_note(result) for result in results]):
        columns.append(("note", notes))
    return "\n".join("  ".join(row).rstrip() for row in zip(*map(_padded, columns), strict=True))


def sweep_columns(results: Sequence[Fields], swept: Sequence[str]) -> pa.Table:
    """The same with numbers as numbers, and a column for each of several objectives."""
    import pyarrow as pa

    from logicover.results.arrow import unused_name

    columns = [(name, [result["params"].get(name) for result in results]) for name in swept]
    columns.append(("status", [result["status"] for result in results]))
    for rank in range(max(len(result["objectives"]) for result in results)):
        for heading in ("objective", "bound"):
            cells = [next(iter(result[f"{heading}s"][rank:]), None) for result in results]
            columns.append((f"{heading} {rank + 1}" if rank else heading, cells))
    columns.append(("members", [_size(result["selected"]) for result in results]))
    for name in dict.fromkeys(name for result in results for name in result["values"]):
        columns.append((name, [result["values"].get(name) for result in results]))
    columns.append(("note", [_note(result) or None for result in results]))
    table: dict[str, list[Any]] = {}
    for name, cells in columns:
        table[unused_name(name, table)] = _of_one_type(cells)
    return pa.table(table)


def _of_one_type(cells: list[Any]) -> list[Any]:
    """JSON has the numbers that are not finite as texts."""
    known = [cell for cell in cells if cell is not None]
    if all(type(cell) is int and abs(cell) < 2**63 for cell in known):
        return cells
    are_numbers = all(type(cell) in (int, float) or cell in ("inf", "-inf", "nan") for cell in known)
    return [None if cell is None else float(cell) if are_numbers else str(cell) for cell in cells]


def _cell(value: Any) -> str:
    return _NOTHING if value is None else shown(value)


def _ranked(values: Sequence[Any]) -> str:
    return _NOTHING if all(value is None for value in values) else " then ".join(map(_cell, values))


def _size(selected: Any) -> int | None:
    """The members of all the chosen sets, and of all the sets of a family."""
    if isinstance(selected, dict):
        return sum(_size(part) or 0 for part in selected.values())
    return None if selected is None else len(selected)


def _note(result: Fields) -> str:
    violations = result.get("violations")
    if not violations:
        return result["stopped"] or ""
    rules = ", ".join(dict.fromkeys(violation["rule"] for violation in violations))
    return f"clash of {rules}" if len(violations) > 1 and violations[0].get("clash") else f"cannot meet {rules}"


def _padded(column: Column) -> list[str]:
    heading, cells = column
    cells = [printable(cell) for cell in (heading, *cells)]
    width = max(map(len, cells))
    is_text = any(cell[:1].isalpha() and cell not in ("inf", "nan") for cell in cells[1:])
    return [cell.ljust(width) if is_text else cell.rjust(width) for cell in cells]
