"""Reads a kernel's annotations as Numba signatures, so that it can be compiled before there is any data."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import product
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba import types

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, NoneType: types.none}


def signatures_of(function: Callable[..., Any]) -> list[tuple[Any, ...]]:
    """One for each way to pick from the unions."""
    hints = get_type_hints(function, include_extras=True)
    return _each_way(hint for name, hint in hints.items() if name != "return")


def _each_way(hints: Iterable[Any]) -> list[tuple[Any, ...]]:
    return list(product(*map(_types, hints)))


def _types(hint: Any) -> list[Any]:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        example = np.empty((1,) * parts[1].dimensions, parts[1].dtype)
        example.flags.writeable = parts[1].writable
        return [numba.typeof(example)]
    if origin in (Union, UnionType):
        return [kind for part in parts for kind in _types(part)]
    if origin is tuple:
        return [types.BaseTuple.from_types(items) for items in _each_way(parts)]
    if hint in _SCALARS:
        return [_SCALARS[hint]]
    fields = get_type_hints(hint, include_extras=True).values()
    return [types.BaseTuple.from_types(items, hint) for items in _each_way(fields)]
