"""The reader for each kind of file, and for folders."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from logicover.data.archives import read_npy, read_npz
from logicover.data.memory import frame_of_mapping, to_value
from logicover.data.origin import Origin
from logicover.data.text import read_json, unreadable
from logicover.data.values import Bundle, Value
from logicover.errors import DataError


def _read_delimited(file: str) -> Value:
    # Importing Arrow would double the time that a small solve on other formats takes to load.
    from logicover.data.delimited import read_delimited

    return read_delimited(file)


def _read_json(file: str) -> Value | Bundle:
    origin, content = Origin.of_file(file), read_json(file)
    if not isinstance(content, dict):
        return to_value(content, origin)
    members = {name: partial(to_value, member, origin.member(name)) for name, member in content.items()}
    try:
        return Bundle(origin, members, frame_of_mapping(content, origin))
    except DataError as error:
        all_lists = all(isinstance(member, list) for member in content.values())
        return Bundle(origin, members, flaw=error.message if all_lists else None)


READERS: dict[str, Callable[[str], Value | Bundle]] = {
    ".csv": _read_delimited,
    ".tsv": _read_delimited,
    ".dat": _read_delimited,
    ".json": _read_json,
    ".npy": read_npy,
    ".npz": read_npz,
}
COVERING_SUFFIXES = {".gr": "pace", ".hgr": "pace"}
_SUFFIXES = (*READERS, *COVERING_SUFFIXES)
_BINARY = {".npy", ".npz"}


def split_name(file: str) -> tuple[str, str]:
    """A file's stem, and its suffix in lower case, both without `.gz`."""
    name = Path(file).name
    stem, suffix = os.path.splitext(name[:-3] if name.lower().endswith(".gz") else name)
    return stem, suffix.lower()


def read_file(file: str) -> Value | Bundle:
    try:
        os.stat(file)
    except (OSError, ValueError) as error:
        raise unreadable(file, error) from None
    suffix = split_name(file)[1]
    if suffix not in READERS:
        raise DataError(
            f"{suffix} files are not read" if suffix else "the file's name has no suffix to say what it holds",
            file=file,
            help=f"the suffixes that are read are {', '.join(_SUFFIXES)}; a text format may add .gz;"
            " a covering instance under another name needs `--format`",
        )
    if suffix in _BINARY and file.lower().endswith(".gz"):
        raise DataError("only text formats may be gzipped", file=file, help="unpack it first")
    return READERS[suffix](file)


def files_in(folder: str) -> dict[str, list[str]]:
    """A folder's files by stem. Where a stem has files that can be read, it has only those."""
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise unreadable(folder, error) from None
    files: dict[str, list[str]] = {}
    for name in names:
        stem, suffix = split_name(name)
        if suffix != ".lc" and not os.path.isdir(file := os.path.join(folder, name)):
            files.setdefault(stem, []).append(file)
    return {stem: [f for f in group if split_name(f)[1] in _SUFFIXES] or group[:1] for stem, group in files.items()}
