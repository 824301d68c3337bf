"""GeoJSON, GeoPackages and shapefiles as tables with shapes. GDAL reads them, through pyogrio."""

from __future__ import annotations

import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from logicover.data.frames import from_arrow
from logicover.data.origin import Origin
from logicover.data.shapes import ShapeColumn, library
from logicover.data.text import open_binary, parse_json, read_filled_text
from logicover.data.values import Bundle, Frame, Layer, folded
from logicover.errors import DataError

_SHAPEFILE, _GEOPACKAGE = b"\0\0\x27\x0a", b"SQLite format 3\0"
_PARTS = {".shp": "its shapes", ".shx": "the index of its shapes", ".dbf": "its columns"}


def read_geojson(file: str) -> Frame:
    text = read_filled_text(file).encode()
    try:
        # GDAL would take any other text for a format of its own, some of which name further files.
        if not text.lstrip().startswith(b"{"):
            raise DataError("this is not GeoJSON, which is one object with `features`", file=file)
        layer = _layer(file, text, _features(Origin.of_file(file)), "id" * (b'"id"' in text), DATE_AS_STRING="YES")
    except DataError:
        parse_json(text.decode(), file)  # whose error has the line
        raise
    if layer.size < text.count(b'"geometry"'):  # GDAL passes over what is not marked as a feature
        for number, feature in enumerate(parse_json(text.decode(), file).get("features", ()), 1):
            if not isinstance(feature, dict) or feature.get("type") != "Feature":
                raise DataError(f'feature {number} lacks `"type": "Feature"`', file=file)
    return layer


def read_geopackage(file: str) -> Bundle:
    _require_start(file, _GEOPACKAGE, "a GeoPackage")
    with _reading(file) as pyogrio:
        kinds = dict(pyogrio.list_layers(os.path.abspath(file)).tolist())
    origin = Origin.of_file(file)
    members = {
        name: partial(_layer, file, os.path.abspath(file), _features(origin.part(f"layer `{name}`")), None, layer=name)
        for name in kinds
    }
    styles = frozenset({"layer_styles", "qgis_projects"})  # which QGIS saves beside the data
    return Bundle(origin, members, casual=True, hidden=styles, noun="layer")


def read_shapefile(file: str) -> Frame:
    _require_start(file, _SHAPEFILE, "a shapefile")
    counts = set()
    for suffix, content in _PARTS.items():
        spellings = [Path(file).with_suffix(spelling) for spelling in (suffix, suffix.upper())]
        if (part := next(filter(Path.exists, spellings), None)) is None:
            message = f"the shapefile lacks {spellings[0].name}, which holds {content}"
            raise DataError(message, file=file, help="copy all the files of that name together")
        counts.add(_records_in(part))
    if len(counts - {None}) > 1:
        raise DataError("its .shx and .dbf count different numbers of features", file=file)
    encoding = getattr(file, "encoding", None)
    return _layer(file, os.path.abspath(file), _features(Origin.of_file(file)), "fid", encoding=encoding)


def _records_in(part: Path) -> int | None:
    """By its header, which the part must be as long as. GDAL would drop the features that are cut off."""
    with open_binary(str(part)) as stream:
        header = stream.read(28).ljust(28, b"\xff")
    size = 2 * int.from_bytes(header[24:])
    count = (size - 100) // 8 if part.suffix.lower() == ".shx" else None
    if part.suffix.lower() == ".dbf":
        count, start, each = struct.unpack_from("<IHH", header, 4)
        size = start + count * each
    if size > part.stat().st_size:
        raise DataError("the file is cut short", file=str(part))
    return count


def _require_start(file: str, start: bytes, kind: str) -> None:
    with open_binary(file) as stream:
        if stream.read(len(start)) != start:
            raise DataError(f"the file is damaged, or is not {kind}", file=file)


def _features(origin: Origin) -> Origin:
    return replace(origin, locate=lambda row: f"feature {row + 1}")


@contextmanager
def _reading(file: str) -> Iterator[Any]:
    pyogrio = library("pyogrio", file)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield pyogrio
    except (RuntimeError, OSError, ValueError, pa.ArrowException) as error:
        cause = str(error).partition("\n")[0].partition("; It might help")[0]
        raise DataError(f"the layer is cut short or damaged: {cause}", file=file) from None


def _layer(file: str, source: str | bytes, origin: Origin, number: str | None, **options: Any) -> Frame:
    """The features' own numbers are a column only for a spec that names it: as `number`, or else as the file does."""
    with _reading(file) as pyogrio:
        about, table = pyogrio.read_arrow(source, return_fids=True, **options)
    fields, has_shapes = list(about["fields"]), about["geometry_type"] is not None
    columns = [column.combine_chunks() for column in table.columns]
    numbers, *cells = (column.storage if isinstance(column, pa.ExtensionArray) else column for column in columns)
    own = pa.table(cells[: len(fields)], fields) if fields else table.select([])
    try:
        own.validate(full=True)
    except pa.ArrowInvalid:
        raise DataError(
            "its texts are not UTF-8", file=file, help="name their encoding, as in `--encoding cp1252`"
        ) from None
    shapes = ShapeColumn.of_wkb(origin, cells[-1], about["crs"]) if has_shapes else None
    number = about["fid_column"] if number is None else number

    def frame(table: Any) -> Frame:
        plain = from_arrow(table, origin)
        assert isinstance(plain, Frame)
        return replace(plain, layer=Layer(shapes, about["geometry_name"] or "geometry", table) if shapes else None)

    if not number or folded(number) in map(folded, fields):
        return frame(own)
    return replace(frame(own), wider=cache(lambda: frame(own.add_column(0, number, numbers))))
