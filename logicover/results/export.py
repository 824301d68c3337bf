"""Writes a program as `.lp`, `.mps` or `.npz`, with the rule of each row and the id of each column."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from logicover.driver.compiling import Compiled
from logicover.driver.record import jsonable
from logicover.ground.columns import ColumnLabels
from logicover.model.program import Program
from logicover.results.files import FilePath, as_json, replacing, require_writable

PROGRAM_SUFFIXES = (".lp", ".mps", ".npz")


def row_labels(program: Program) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's rule, and the ids that its variables have."""
    for block in program.blocks:
        size = block.stop - block.start
        ids = block.bindings(np.arange(size))
        for row in range(size):
            yield block.rule, {name: values[row] for name, values in ids.items()}


def write_program(compiled: Compiled, file: FilePath) -> list[Path]:
    """An `.npz` holds its own map from rows and columns to rules and ids. The others get it as `FILE.map.json`."""
    path, program = require_writable(file, PROGRAM_SUFFIXES), compiled.exported
    rows, columns = list(row_labels(program)), list(ColumnLabels(compiled.layout, program.helpers))
    if path.suffix.lower() == ".npz":
        with replacing(path) as draft:
            np.savez(draft, **_arrays(program, rows, columns))
        return [path]
    from logicover.backends.export import write_model

    labels = {
        "rows": [{"rule": rule, "where": where} for rule, where in rows],
        "columns": [column and {"set": column[0], "id": column[1]} for column in columns],
    }
    beside = path.with_name(f"{path.name}.map.json")
    with replacing(beside) as map_draft, replacing(path) as draft:
        write_model(program, draft)
        map_draft.write_text(as_json(jsonable(labels)) + "\n", encoding="utf-8")
    return [path, beside]


def _arrays(program: Program, rows: list[tuple[str, Any]], columns: list[tuple[str, Any] | None]) -> dict[str, Any]:
    matrix = program.A
    return {
        **{name: getattr(matrix, name) for name in ("indptr", "indices", "data", "shape")},
        "format": np.array(b"csr"),  # so that scipy.sparse.load_npz reads A
        **{name: getattr(program, name) for name in ("nu", "cost", "lower", "upper", "integer", "offset")},
        "row_rule": np.array([rule for rule, _ in rows], str),
        "row_where": np.array([as_json(jsonable(where)) for _, where in rows], str),
        "column_set": np.array([column[0] if column else "" for column in columns], str),
        "column_id": np.array([str(column[1]) if column else "" for column in columns], str),
    }
