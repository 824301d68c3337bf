"""Writes files so that an earlier one survives a failure, and exports programs."""

from __future__ import annotations

import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from logicover import leftovers
from logicover.driver.compiling import Compiled
from logicover.driver.options import file_name
from logicover.driver.record import jsonable
from logicover.errors import UsageError
from logicover.ground.columns import ColumnLabels
from logicover.program import Program

PROGRAM_SUFFIXES = (".lp", ".mps", ".npz")

FilePath = str | os.PathLike[str]


def require_writable(file: FilePath, suffixes: Sequence[str], inputs: Iterable[FilePath] = ()) -> Path:
    name = file_name(file)
    try:
        _check_output(Path(name), name, suffixes, inputs)
    except OSError as error:
        raise UsageError(f"cannot write the file: {error.strerror}", file=name) from error
    return Path(name)


def _check_output(path: Path, name: str, suffixes: Sequence[str], inputs: Iterable[FilePath]) -> None:
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"the output must end in {' or '.join(suffixes)}", file=name or None)
    if not path.parent.is_dir():
        raise UsageError(f"the output's folder {path.parent} does not exist", file=name)
    if path.is_dir() or not os.access(path.resolve().parent, os.W_OK):
        raise UsageError("the output is a folder" if path.is_dir() else "the output's folder is read-only", file=name)
    if path.exists() and not os.access(path, os.W_OK):
        raise UsageError("the output is read-only", file=name)
    if path.exists() and any(os.path.exists(other) and path.samefile(other) for other in inputs):
        raise UsageError("the output is one of the inputs", file=name, help="choose another name")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file beside the path to write to, which takes its place only once it is whole."""
    target = path.resolve()
    draft = target.with_name(f".lcc-{uuid.uuid4().hex}{path.suffix.lower()}")
    leftovers.drafts.add(draft)
    try:
        yield draft
        with draft.open("rb+") as stream:
            os.fsync(stream.fileno())  # a full disk may only show now, and a crash must not leave an empty file
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise UsageError(f"cannot write the file: {error.strerror or error}", file=str(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()
        leftovers.drafts.discard(draft)


def as_json(fields: Any) -> str:
    return json.dumps(fields, ensure_ascii=False, allow_nan=False)


def row_labels(program: Program) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's rule, and the ids that its variables have."""
    for block in program.blocks:
        size = block.stop - block.start
        ids = block.bindings(np.arange(size))
        for row in range(size):
            yield block.rule, {name: values[row] for name, values in ids.items()}


def write_program(compiled: Compiled, file: FilePath) -> list[Path]:
    """An `.npz` holds its own map from rows and columns to rules and ids. The others get it as `FILE.map.json`."""
    path, program = require_writable(file, PROGRAM_SUFFIXES), compiled.stored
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
