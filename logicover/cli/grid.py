"""Reads the values that `-p NAME=VALUES` gives a sweep: `0.1,0.2`, `1..3`, or a mix of those."""

from __future__ import annotations

import re
from collections.abc import Iterator

from logicover.data.params import parse_value
from logicover.errors import UsageError
from logicover.syntax.statements import Param, Scalar

_ITEM = re.compile(r"""(?:^|,)\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^,]*?)\s*(?=,|\Z)""", re.S)
_RANGE = re.compile(r"([+\-−]?[0-9.][^\s]*?)\s*\.\.\s*(.*)")
_WHOLE = re.compile(r"[+-]?[0-9]{1,300}")


def parse_values(param: Param, text: str) -> Iterator[Scalar]:
    """Lazily, so that a huge range can be refused without being listed."""
    for item in _ITEM.findall(text):
        if not item:
            raise UsageError(f"`-p {param.name}={text}` has an empty value", help='write an empty text as `""`')
        ends = None if isinstance(param.default, str) else _RANGE.fullmatch(item)
        for word in map(str, _range(param, *ends.groups())) if ends else [item]:
            yield parse_value(param, word)


def _range(param: Param, first: str, last: str) -> range:
    ends = [end.replace("−", "-") for end in (first, last)]
    if not all(map(_WHOLE.fullmatch, ends)):
        help = f"list other values, as in `-p {param.name}=0.1,0.2,0.3`"
        raise UsageError(f"the range `{first}..{last}` must run between two whole numbers", help=help)
    if int(ends[0]) > int(ends[1]):
        raise UsageError(f"the range `{first}..{last}` is empty", help=f"write `{last}..{first}`")
    return range(int(ends[0]), int(ends[1]) + 1)
