"""Files as bytes, text or JSON. Text is UTF-8, perhaps gzipped."""

from __future__ import annotations

import codecs
import gzip
import json
import os
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

from logicover.errors import DataError, suggest

FilePath = str | os.PathLike[str]

_SAVE_AS_UTF8 = 'save it as UTF-8: in Excel choose "CSV UTF-8", in an editor "Save with encoding"'


def read_text(path: FilePath) -> str:
    """The text of a file, with no BOM and with `\\n` line ends."""
    return read_utf8(path).decode().replace("\r\n", "\n").replace("\r", "\n")


def read_utf8(path: FilePath) -> bytes:
    """The bytes of a text file, unpacked, with no BOM, and known to be UTF-8."""
    file = os.fspath(path)
    try:
        content = Path(file).read_bytes()
    except (OSError, ValueError) as error:
        raise unreadable(file, error) from None
    if file.lower().endswith(".gz"):
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise DataError(f"this is not a complete gzip file: {error}", file=file) from None
    try:
        if not content.isascii():
            content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError("this is not UTF-8 text", file=file, line=line, help=_SAVE_AS_UTF8) from None
    if b"\0" in content:
        raise DataError("this is not UTF-8 text: it holds NUL bytes", file=file, help=_SAVE_AS_UTF8)
    return content.removeprefix(codecs.BOM_UTF8)


def read_json(path: FilePath) -> Any:
    """The value that a JSON file holds. An object that repeats a name is an error, as one value would be lost."""
    file = os.fspath(path)
    text = read_text(file)
    if not text or text.isspace():
        raise DataError("the file is empty", file=file)
    try:
        return json.loads(text, object_pairs_hook=_object_of)
    except json.JSONDecodeError as error:
        cause = "it ends too soon" if error.pos >= len(text.rstrip()) else f"{error.msg} (column {error.colno})"
        raise DataError(f"this is not valid JSON: {cause}", file=file, line=error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise DataError(f"this JSON cannot be read: {error}", file=file) from None


def _object_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"an object has two members named `{name}`")
    return members


def unreadable(file: str, error: Exception) -> DataError:
    """The error for a file that the system would not open."""
    if not isinstance(error, FileNotFoundError):
        return DataError(f"the file cannot be read: {getattr(error, 'strerror', None) or error}", file=file)
    try:
        neighbours = os.listdir(Path(file).parent)
    except OSError:
        neighbours = []
    return DataError("no such file", file=file, help=suggest(Path(file).name, neighbours))
