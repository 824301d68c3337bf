"""The reader for each kind of file, and for folders."""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from logicover.data.archives import read_npy, read_npz
from logicover.data.documents import read_document, read_records
from logicover.data.text import unreadable
from logicover.data.values import Bundle, Value
from logicover.errors import DataError


def _deferred(module: str, reader: str) -> Callable[[str], Value | Bundle]:
    """Importing Arrow or SciPy would double the time that a small solve on other formats takes to load."""
    return lambda file: getattr(import_module(f"logicover.data.{module}"), reader)(file)


_JSON_LINES = (".jsonl", ".ndjson")
READERS: dict[str, Callable[[str], Value | Bundle]] = {
    **dict.fromkeys((".csv", ".tsv", ".dat"), _deferred("delimited", "read_delimited")),
    ".json": read_document,
    **dict.fromkeys(_JSON_LINES, read_records),
    ".npy": read_npy,
    ".npz": read_npz,
    ".parquet": _deferred("parquet", "read_parquet"),
    **dict.fromkeys((".xlsx", ".xlsm"), _deferred("workbooks", "read_workbook")),
    ".mat": _deferred("matlab", "read_mat"),
    ".txt": _deferred("plain", "read_txt"),
    ".md": _deferred("plain", "read_markdown"),
    ".mtx": _deferred("published", "read_matrix_market"),
    ".tsp": _deferred("published", "read_tsplib"),
    ".geojson": _deferred("layers", "read_geojson"),
    ".gpkg": _deferred("layers", "read_geopackage"),
    ".shp": _deferred("layers", "read_shapefile"),
    ".geoparquet": _deferred("parquet", "read_parquet"),
}
COVERING_SUFFIXES = {".gr": "pace", ".hgr": "pace", **dict.fromkeys((".col", ".clq", ".dimacs"), "dimacs")}
PROSE_SUFFIXES = (".txt", ".md")
_SUFFIXES = (*READERS, *COVERING_SUFFIXES)
_WORKING_COPIES = (".parquet", ".xlsx", ".xlsm", ".mat")
_LAYERS = (".geojson", ".gpkg", ".shp", ".geoparquet")
_BINARY = (".npy", ".npz", *_WORKING_COPIES, *_LAYERS[1:])
_LOCK = "~$"
_ADVICE = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), 'save it as an Excel Workbook (.xlsx), or as "CSV UTF-8"'),
    **dict.fromkeys((".pkl", ".pickle"), "nothing is unpickled: save a table as Parquet, an array with `numpy.save`"),
    **dict.fromkeys((".zip", ".bz2", ".xz", ".zst", ".tar", ".7z"), "unpack it first; only .gz is unpacked on reading"),
    **dict.fromkeys((".shx", ".dbf", ".prj", ".cpg"), "give the .shp file of that name"),
    **dict.fromkeys((".kml", ".kmz", ".gml", ".gpx", ".fgb", ".gdb"), "save the layer as a GeoPackage (.gpkg)"),
    **dict.fromkeys((".docx", ".rtf", ".pdf"), "save it as plain text (.txt) in UTF-8"),
}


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
    if suffix not in READERS and suffix not in _ADVICE and (table := _deferred("plain", "table_in")(file)):
        return table
    if suffix not in READERS:
        raise DataError(
            f"{suffix} files are not read"
            if suffix in _ADVICE
            else "the file is no table, and its suffix is not known",
            file=file,
            help=_ADVICE.get(suffix)
            or f"the suffixes that are read are {', '.join(_SUFFIXES)}; a text format may add .gz;"
            " a covering instance under another name needs `--format`",
        )
    if suffix in (".xlsx", ".xlsm") and Path(file).name.startswith(_LOCK):
        raise DataError("this is the lock that Excel keeps beside an open workbook", file=file, help="leave it out")
    if suffix in _BINARY and file.lower().endswith(".gz"):
        raise DataError("only text formats may be gzipped", file=file, help="unpack it first")
    return READERS[suffix](file)


def is_folder(path: str) -> bool:
    """Whether it holds a file for each name, and not the parts of one table."""
    return os.path.isdir(path) and split_name(path)[1] != ".parquet"


def files_in(folder: str) -> dict[str, list[str]]:
    """A folder's files by stem. Of those that share a stem, it has only the likeliest to be the data."""
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise unreadable(folder, error) from None
    files: dict[str, list[str]] = {}
    for name in names:
        stem, suffix = split_name(name)
        if suffix != ".lc" and not name.startswith((".", _LOCK)) and not is_folder(file := os.path.join(folder, name)):
            files.setdefault(stem, []).append(file)
    return {stem: _likeliest(group) for stem, group in files.items()}


def _likeliest(files: list[str]) -> list[str]:
    """An export goes before the workbook that it came from, and both go before notes and layers."""

    def rank(file: str) -> tuple[bool, ...]:
        suffix = split_name(file)[1]
        return suffix not in _SUFFIXES, *(
            suffix in kind for kind in (_LAYERS, PROSE_SUFFIXES, (*_WORKING_COPIES, *_JSON_LINES))
        )

    best = min(map(rank, files))
    return files[:1] if best[0] else [file for file in files if rank(file) == best]
