"""Writes files so that an earlier one survives a failure."""

from __future__ import annotations

import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from logicover.driver.options import file_name
from logicover.errors import UsageError
from logicover.runtime import leftovers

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
