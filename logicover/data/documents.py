"""JSON files as values."""

from __future__ import annotations

from functools import partial
from typing import Any

from logicover.data.memory import frame_of_mapping, to_value
from logicover.data.origin import Origin
from logicover.data.text import parse_json, read_filled_text, read_json
from logicover.data.values import Bundle, Value
from logicover.errors import DataError


def read_document(file: str) -> Value | Bundle:
    origin, content = Origin.of_file(file), read_json(file)
    if not isinstance(content, dict):
        return to_value(content, origin)
    if content.get("type") == "FeatureCollection" and isinstance(content.get("features"), list):
        from logicover.data.layers import read_geojson

        return read_geojson(file)
    members = {name: partial(to_value, member, origin.member(name)) for name, member in content.items()}
    try:
        return Bundle(origin, members, frame_of_mapping(_as_columns(content), origin))
    except DataError:
        return Bundle(origin, members)


def read_records(file: str) -> Value:
    """One JSON value a line."""
    lines = enumerate(read_filled_text(file).split("\n"), 1)
    return to_value([parse_json(line, file, number) for number, line in lines if line.strip()], Origin.of_file(file))


def _as_columns(content: dict[str, Any]) -> dict[str, Any]:
    """pandas saves a column as an object whose names count the rows."""
    first = next(iter(content.values()), None)
    if len(content) > 1 and isinstance(first, dict):
        counting = list(map(str, range(len(first))))
        if all(isinstance(member, dict) and list(member) == counting for member in content.values()):
            return {name: list(member.values()) for name, member in content.items()}
    return content
