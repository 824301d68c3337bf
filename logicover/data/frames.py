"""pandas, Polars and Arrow objects as values."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logicover.data.arrow import StringColumn, encode, integers_of, to_numpy
from logicover.data.columns import BaseColumn, NumberColumn, VectorColumn
from logicover.data.ids import is_long
from logicover.data.memory import to_column
from logicover.data.origin import Origin
from logicover.data.shapes import DEGREES, ShapeColumn
from logicover.data.values import Array, Frame, Layer, Value, not_a_value
from logicover.errors import DataError


def from_pandas(given: Any, origin: Origin) -> Value:
    if hasattr(given, "crs") and given.ndim == 1:
        given = given.to_frame(given.name or "geometry") if hasattr(given, "iloc") else given
    if (active := getattr(given, "active_geometry_name", None)) is not None:
        shapes, rest = _pandas_column(given[active], origin), given.drop(columns=active)
        plain = from_pandas(rest.rename(columns=str), origin)
        assert isinstance(plain, Frame) and isinstance(shapes, ShapeColumn)
        return replace(plain, layer=Layer(shapes, str(active)))
    if hasattr(given, "columns"):
        labels = list(given.columns)
        series = [given.iloc[:, position] for position in range(len(labels))]
    elif hasattr(given, "iloc"):
        labels, series = ["value" if given.name is None else given.name], [given]
    elif hasattr(given, "isna"):
        return _as_array(_pandas_column(given, origin), origin)
    else:
        raise not_a_value(given, origin)
    levels = _own_levels(given.index)
    if not levels and given.ndim == 1:
        return _as_array(_pandas_column(given, origin), origin)
    if not levels and labels == list(range(len(labels))) and labels and all(s.dtype.kind in "biuf" for s in series):
        return Array.of_columns(origin, [_pandas_column(s, origin.column(str(s.name))) for s in series])
    names = (*(_level_name(level, labels) for level in levels), *(str(label).strip() for label in labels))
    columns = [*levels, *series]

    def convert(position: int) -> BaseColumn:
        where = origin.part("the index") if position < len(levels) else origin.column(names[position])
        return _pandas_column(columns[position], where)

    return Frame(origin, len(given), names, convert, indexed=len(levels) == 1)


def _own_levels(index: Any) -> list[Any]:
    """The levels of an index, unless it merely counts the rows."""
    if index.nlevels > 1:
        return [index.get_level_values(level) for level in range(index.nlevels)]
    counts = index.dtype.kind in "iu" and not index.hasnans and np.array_equal(index, np.arange(len(index)))
    return [] if index.name is None and (counts or not len(index)) else [index]


def _level_name(level: Any, labels: list[Any]) -> str:
    # `set_index(…, drop=False)` leaves a column of the same name, which must not become ambiguous.
    return "" if level.name is None or level.name in labels else str(level.name).strip()


def _pandas_column(series: Any, origin: Origin) -> BaseColumn:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return NumberColumn(origin, series.to_numpy())
    if series.dtype.name == "geometry":
        return ShapeColumn(origin, len(series), lambda: np.array(series, object), getattr(series, "crs", None))
    # Arrow would store a period as a count, and an interval as a pair.
    is_span = getattr(series.dtype, "categories", series).dtype.name.startswith(("period", "interval"))
    if series.dtype != object and not is_span:
        try:
            return _arrow_column(pa.array(series, from_pandas=True), origin)
        except (pa.ArrowException, TypeError):
            pass  # Sparse columns and mixed categories have no Arrow type.
    items = zip(series.tolist(), np.asarray(series.isna()).tolist(), strict=True)
    return to_column([None if missing else str(item) if is_span else item for item, missing in items], origin)


def from_polars(given: Any, origin: Origin) -> Value:
    if not hasattr(given, "to_arrow"):
        hint = "call `.collect()` on it first" if hasattr(given, "collect") else None
        raise not_a_value(given, origin, help=hint)
    if not hasattr(given, "get_columns"):
        return _as_array(_polars_column(given, origin), origin)
    names, series = tuple(name.strip() for name in given.columns), given.get_columns()
    return Frame(origin, len(given), names, lambda i: _polars_column(series[i], origin.column(names[i])))


def _polars_column(series: Any, origin: Origin) -> BaseColumn:
    # Arrow would get an object's address, and has no 128-bit integers.
    if str(series.dtype) == "Object" or "Int128" in str(series.dtype):
        return to_column(series.to_list(), origin)
    return _arrow_column(series.to_arrow(), origin)


def from_arrow(given: Any, origin: Origin) -> Value:
    if isinstance(given, pa.Array | pa.ChunkedArray):
        return _as_array(_arrow_column(given, origin), origin)
    if not isinstance(given, pa.Table | pa.RecordBatch):
        raise not_a_value(given, origin)
    if isinstance(given, pa.Table) and _geometry_columns(given)[1]:
        return from_table(given, origin)
    names = tuple(name.strip() for name in given.column_names)
    return Frame(origin, given.num_rows, names, lambda i: _arrow_column(given.column(i), origin.column(names[i])))


def from_table(table: Any, origin: Origin) -> Value:
    """A table from a file. If pandas saved it, it is read as the frame was, with its index."""
    try:
        saved = table.schema.pandas_metadata or {}
        levels = [_saved_level(entry, table) for entry in saved.get("index_columns", ())]
        stored = [entry for entry in saved.get("index_columns", ()) if isinstance(entry, str)]
        numbered = [index["pandas_type"] for index in saved.get("column_indexes", ())] == ["int64"]
        periods = [own["name"] or "" for own in saved.get("columns", ()) if own["numpy_type"].startswith("period")]
    except (ValueError, LookupError, TypeError, AttributeError):
        # Other tools drop rows and columns, and leave pandas's note about them as it was.
        levels, stored, numbered, periods = [], [], False, []
    if len(levels) == 1 and not levels[0][0] and _counts_rows(levels[0][1]):
        levels = []
    primary, systems = _geometry_columns(table)
    layer = None
    if primary in systems:
        stored.append(primary)
        layer = Layer(ShapeColumn.of_wkb(origin, table.column(primary), systems[primary]), primary, table)
    named = [*levels, *(pair for pair in zip(table.column_names, table.columns, strict=True) if pair[0] not in stored)]
    names = tuple(name.strip() for name, _ in named)

    def convert(position: int) -> BaseColumn:
        where = origin.part("the index") if position < len(levels) else origin.column(names[position])
        if names[position] in periods:
            raise DataError(f"{where.label} holds pandas periods", help="save them as texts, with `.astype(str)`")
        if names[position] in systems:
            return ShapeColumn.of_wkb(where, named[position][1], systems[names[position]])
        return _arrow_column(_as_exported(named[position][1]), where)

    is_numeric = all(_is_number(values.type) for _, values in named)
    if not levels and numbered and is_numeric and names and names == tuple(map(str, range(len(names)))):
        return Array.of_columns(origin, list(map(convert, range(len(names)))))
    return Frame(origin, table.num_rows, names, convert, indexed=len(levels) == 1, layer=layer)


def _geometry_columns(table: Any) -> tuple[str, dict[str, Any]]:
    """Of GeoParquet: the main column of geometries, and the CRS of each that is WKB."""
    try:
        about = json.loads(table.schema.metadata[b"geo"])
        columns = {name: own for name, own in about["columns"].items() if name in table.column_names}
        systems = {name: own.get("crs", DEGREES) for name, own in columns.items() if own["encoding"] == "WKB"}
        return str(about["primary_column"]), systems
    except (ValueError, LookupError, TypeError, AttributeError):
        return "", {}


def _saved_level(entry: Any, table: Any) -> tuple[str, Any]:
    """The name and values of a level of a pandas index, which is saved as a column or as a range."""
    if isinstance(entry, str):
        return "" if entry.startswith("__index_level_") else entry, table.column(entry)
    span = range(entry["start"], entry["stop"], entry["step"])
    if span[table.num_rows :] or len(span) != table.num_rows:
        raise ValueError("the index is not of these rows")
    name = "" if entry["name"] is None or entry["name"] in table.column_names else str(entry["name"])
    return name, integers_of(np.arange(span.start, span.stop, span.step))


def _counts_rows(values: Any) -> bool:
    is_whole = values.type == pa.int64() and not values.null_count
    return not len(values) or (is_whole and np.array_equal(to_numpy(values, np.int64), np.arange(len(values))))


def _as_exported(values: Any) -> Any:
    """Times that are all midnight become dates, as in a CSV file of the same table."""
    if pa.types.is_timestamp(values.type) and values.type.tz is None:
        dates = values.cast(pa.date32(), safe=False)
        if dates.cast(values.type, safe=False).equals(values):
            return dates
    return values


def _as_array(column: BaseColumn, origin: Origin) -> Array:
    if column.kind == "vector":
        return Array.of_numbers(origin, column.vectors)
    return Array(origin, (column.size,), column)


def _arrow_column(values: Any, origin: Origin) -> BaseColumn:
    if isinstance(values, pa.Array):
        values = pa.chunked_array([values])
    kind = values.type
    if pa.types.is_dictionary(kind):
        plain = pa.large_string() if _is_text(kind.value_type) else kind.value_type
        decoded = [chunk.dictionary.cast(plain).take(chunk.indices) for chunk in values.chunks]
        return _arrow_column(pa.chunked_array(decoded, plain), origin)
    if _is_text(kind):
        strings = values.cast(pa.large_string())
        return StringColumn(origin, encode(strings.fill_null("") if strings.null_count else strings))
    if _is_number(kind) and not _has_long_integers_and_gaps(values):
        column = NumberColumn(origin, _numbers(values))
        column.is_truth = pa.types.is_boolean(kind)
        return column
    if _is_list(kind) and _is_number(kind.value_type) and len(values) and not values.null_count:
        shortest, longest = pc.min_max(pc.list_value_length(values)).as_py().values()
        if shortest == longest:
            return VectorColumn(origin, _numbers(pc.list_flatten(values)).reshape(len(values), longest))
    try:
        items = values.to_pylist()
    except (ValueError, OverflowError, LookupError) as error:
        raise DataError(f"{origin.label} holds {kind} values that cannot be read: {error}") from None
    return to_column(items, origin)


def _has_long_integers_and_gaps(values: Any) -> bool:
    """NumPy could hold those only as floats."""
    if not (pa.types.is_integer(values.type) and 0 < values.null_count < len(values)):
        return False
    return any(map(is_long, pc.min_max(values).as_py().values()))


def _numbers(values: Any) -> np.ndarray:
    if not values.null_count and values.type in (pa.int64(), pa.float64()):
        return to_numpy(values, np.int64 if values.type == pa.int64() else np.float64)
    if values.null_count and not pa.types.is_floating(values.type):
        values = values.cast(pa.float64(), safe=False)
    # Arrow's own memory is read-only, which would make each compiled kernel compile twice.
    return np.require(values.to_numpy(), requirements="W")


def _is_text(kind: Any) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)


def _is_number(kind: Any) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)


def _is_list(kind: Any) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
