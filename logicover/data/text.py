"""Files as bytes, text or JSON. Text is UTF-8 unless its encoding is given, and perhaps gzipped."""

from __future__ import annotations

import codecs
import gzip
import io
import json
import os
import re
import zlib
from collections import Counter
from pathlib import Path
from typing import Any, BinaryIO

from logicover.data.sizes import inflated, most_unpacked
from logicover.errors import DataError, UsageError, suggest

FilePath = str | os.PathLike[str]

_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SAVE_AS_UTF8 = 'save it as UTF-8 (in Excel, "CSV UTF-8"), or name its encoding, as in `--encoding cp1252`'


class Carried(str):
    """A file's name with its text, for a machine that does not have the file."""

    text: str

    @classmethod
    def of(cls, path: FilePath) -> Carried:
        carried = cls(os.fspath(path))
        carried.text = read_text(path)
        return carried


class Encoded(str):
    """A file's name with the encoding that the user gave for it."""

    encoding: str

    @classmethod
    def of(cls, file: str, encoding: str | None) -> str:
        if encoding is None:
            return file
        encoded = cls(file)
        encoded.encoding = encoding
        return encoded


def require_encoding(encoding: object) -> None:
    try:
        b"0".decode(encoding, "ignore")  # type: ignore[arg-type]
    except (LookupError, TypeError, ValueError):
        raise UsageError(f"there is no text encoding `{encoding}`", help="as in cp1252, latin-1 or utf-16") from None


def read_text(path: FilePath) -> str:
    """The text of a file, with no BOM and with `\\n` line ends."""
    if isinstance(path, Carried):
        return path.text
    return read_utf8(path).decode().replace("\r\n", "\n").replace("\r", "\n")


def read_filled_text(file: str) -> str:
    text = read_text(file)
    if not text or text.isspace():
        raise DataError("the file is empty", file=file)
    return text


def read_utf8(path: FilePath) -> bytes:
    """The bytes of a text file, unpacked, with no BOM, as UTF-8."""
    file, encoding = os.fspath(path), getattr(path, "encoding", "UTF-8")
    try:
        content = Path(file).read_bytes()
    except (OSError, ValueError) as error:
        raise unreadable(file, error) from None
    if file.lower().endswith(".gz"):
        content = _unpacked(content, file)
    try:
        if encoding != "UTF-8" or not content.isascii():
            content = content.decode(encoding).encode()
    except UnicodeError as error:
        _refuse_pickle(content, file)
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DataError(f"this is not {encoding} text", file=file, line=line, help=_SAVE_AS_UTF8) from None
    if b"\0" in content:
        raise DataError(f"this is not {encoding} text: it holds NUL bytes", file=file, help=_SAVE_AS_UTF8)
    return content.removeprefix(codecs.BOM_UTF8)


def _unpacked(packed: bytes, file: str) -> bytes:
    source, content = io.BytesIO(packed), io.BytesIO()
    try:
        with gzip.open(source) as stream:
            while content.write(stream.read(1 << 22)):
                if content.tell() > most_unpacked(source.tell()):
                    raise inflated(file, "if that is its true size, unpack it first")
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"this is not a complete gzip file: {error}", file=file) from None
    return content.getvalue()


def open_binary(file: str) -> BinaryIO:
    """The file, once it is known to be neither empty nor a pickle."""
    try:
        with open(file, "rb") as stream:
            start = stream.read(2)
        if not start:
            raise DataError("the file is empty", file=file)
        _refuse_pickle(start, file)
        return open(file, "rb")
    except (OSError, ValueError) as error:
        raise unreadable(file, error) from None


def _refuse_pickle(content: bytes, file: str) -> None:
    if content[:2] in _PICKLE_STARTS:
        hint = "save a table as CSV or Parquet, and an array with `numpy.save`"
        raise DataError("the file holds pickled Python objects, which are never loaded", file=file, help=hint)


def read_json(path: FilePath) -> Any:
    """The value that a JSON file holds. An object that repeats a name is an error, as one value would be lost."""
    file = os.fspath(path)
    return parse_json(read_filled_text(file), file)


def parse_json(text: str, file: str, first_line: int = 1) -> Any:
    try:
        value = _DECODER.decode(text)
        if _SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
        return value
    except UnicodeEncodeError:
        raise DataError("a text in this JSON has half of a surrogate pair, which is no character", file=file) from None
    except json.JSONDecodeError as error:
        cause = "it ends too soon" if error.pos >= len(text.rstrip()) else f"{error.msg} (column {error.colno})"
        hint = "a file of one record a line needs the suffix .jsonl" if error.msg == "Extra data" else None
        line = first_line + error.lineno - 1
        raise DataError(f"this is not valid JSON: {cause}", file=file, line=line, help=hint) from None
    except (ValueError, RecursionError) as error:
        raise DataError(f"this JSON cannot be read: {error}", file=file) from None


def _object_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"an object has two members named `{name}`")
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_object_of)


def unreadable(file: str, error: Exception) -> DataError:
    """The error for a file that the system would not open."""
    if not isinstance(error, FileNotFoundError):
        return DataError(f"the file cannot be read: {getattr(error, 'strerror', None) or error}", file=file)
    try:
        neighbours = os.listdir(Path(file).parent)
    except OSError:
        neighbours = []
    return DataError("no such file", file=file, help=suggest(Path(file).name, neighbours))
