"""What the user asks of a solve beyond the spec: members to keep or drop, a start, a preference, and alternatives."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from logicover.data.origin import listed
from logicover.data.text import read_text
from logicover.driver.lexicographic import Limits
from logicover.driver.saved import Saved
from logicover.errors import DataError, UsageError
from logicover.ground.columns import ColumnLabels, Layout

_FLAGS = {"0", "1", "0.0", "1.0", "true", "false"}


@dataclass(frozen=True)
class SolveOptions:
    """What the user asks of a solve beyond the spec, as it was given."""

    keep: Any = None
    drop: Any = None
    start: Any = None
    alternatives: int = 1
    differ: int = 1
    prefer: Any = None

    def __post_init__(self) -> None:
        for name, count in ("alternatives", self.alternatives), ("differ", self.differ):
            if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
                raise UsageError(f"`{name}` must be a whole number from 1, not {count!r}")

    @property
    def forcing(self) -> list[str]:
        """Those of `keep` and `drop` that were given."""
        options = {"keep": self.keep, "drop": self.drop}.items()
        return [name for name, given in options if (given.items if isinstance(given, Several) else given is not None)]


@dataclass(frozen=True)
class Several:
    """The values of an option that was repeated, each with the chosen set that it names, if any."""

    items: tuple[tuple[str | None, Any], ...]


def limits_of(layout: Layout, options: SolveOptions) -> Limits:
    """Without the spec's own bans."""
    kept, dropped = _forced(layout, options.keep, "keep"), _forced(layout, options.drop, "drop")
    for column in np.flatnonzero(kept & dropped)[:1]:
        name, id = ColumnLabels(layout, 0)[int(column)] or ("", "")
        raise UsageError(f"{id!r} is both kept in `{name}` and dropped from it")
    return Limits(kept, ~dropped, differ=min(options.differ, layout.size + 1))


def earlier_answer(layout: Layout, given: Any, option: str) -> np.ndarray | None:
    """It is only a hint, so a member that is no candidate any more is left out."""
    if given is None:
        return None
    gone: list[Any] = []
    chosen = Saved.of(given).mask(layout, lenient=True, gone=gone)
    if gone:
        layout.store.instance.warn(f"`{option}` names what is no longer in the data: {listed(list(map(str, gone)))}")
    return chosen


def _forced(layout: Layout, given: Any, option: str) -> np.ndarray:
    """The columns that `keep` or `drop` names: by ids, a file of ids, a result, or a dict of those by chosen set."""
    if given is None:
        return layout.mask({})
    if isinstance(given, Mapping) and "selected" not in given:
        given = Several(tuple(given.items()))
    items = given.items if isinstance(given, Several) else ((None, given),)
    masks = (_as_saved(layout, name, value, option).mask(layout, lenient=option == "drop") for name, value in items)
    return np.logical_or.reduce([layout.mask({}), *masks])


def _as_saved(layout: Layout, name: str | None, given: Any, option: str) -> Saved:
    file = os.fspath(given) if isinstance(given, str | os.PathLike) else None
    is_result = file.lower().endswith((".json", ".json.gz")) if file else _is_result(given)
    if is_result:
        saved = Saved.of(given)
        if name is not None and name not in saved.selected:
            raise DataError(f"this answer has no `{name}`", file=file)
        return saved if name is None else Saved({name: saved.selected[name]}, {}, saved.fingerprints, file)
    if name is None and len(layout.candidates) > 1:
        first = next(iter(layout.candidates))
        raise UsageError(f"the spec chooses several sets, so `{option}` must name one", help=f"as in `{first}=a,b`")
    name = name or next(iter(layout.candidates))
    if isinstance(given, Mapping):
        return Saved({name: {index: _ids(some) for index, some in given.items()}}, {}, {})
    if name in layout.candidates and layout.candidates[name].owners is not None:
        help = f"as in `{name}[t]=a,b`, or in Python `{{{name!r}: {{t: [a, b]}}}}`"
        raise UsageError(f"`{name}` is a family, so `{option}` must name one of its sets", help=help)
    ids = _ids(given)
    if isinstance(ids, list | tuple | np.ndarray) and len(ids) > 2 and {str(id).lower() for id in ids} <= _FLAGS:
        layout.store.instance.warn(
            f"`{option}` lists ids, and has 0 or 1 more than once; if those are flags, give the ids that they mark"
        )
    return Saved({name: ids}, {}, {}, file)


def _ids(given: Any) -> Any:
    """A text or a path names a file with an id on each line."""
    if not isinstance(given, str | os.PathLike):
        return given
    return [line.strip() for line in read_text(given).split("\n") if line.strip()]


def _is_result(given: Any) -> bool:
    return "selected" in given if isinstance(given, Mapping) else hasattr(given, "selected")
