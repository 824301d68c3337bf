"""Answers and lists of ids that come from the user: saved results, `--keep` and `--drop`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from logicover.data.text import read_json, read_text
from logicover.driver.record import FORMAT
from logicover.errors import DataError, LogicoverError, UsageError, suggest
from logicover.ground.columns import Layout
from logicover.query.choices import fingerprints, slots_of
from logicover.syntax.statements import Module, Param


@dataclass(frozen=True)
class Saved:
    """What a result says of its answer. Only `selected` is needed, or for a mixture `mixture`."""

    selected: Mapping[str, Any]
    params: Mapping[str, Any]
    fingerprints: Mapping[str, str]
    file: str | None = None
    mixture: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Any) -> Saved:
        """From a path, a result, a result's dict, or a dict like its `selected`."""
        file = os.fspath(given) if isinstance(given, str | os.PathLike) else None
        fields = read_json(file) if file is not None else given.to_dict() if hasattr(given, "to_dict") else given
        if isinstance(fields, Mapping) and isinstance(fields.get("mixture"), Mapping):
            fields = {"selected": {}, **fields}
        if isinstance(fields, Mapping) and file is None and "selected" not in fields:
            return cls(fields, {}, {}, mixture=fields)
        if isinstance(fields, list):
            raise DataError("this is a list, as a sweep saves, and not one result", file=file)
        if not isinstance(fields, Mapping) or not isinstance(fields.get("selected"), Mapping):
            help = 'it needs `"selected": {"S": [ids]}`, which a result has unless it is infeasible or unknown'
            raise DataError("this holds no answer", file=file, help=help)
        if fields.get("format", FORMAT) != FORMAT:
            message = f"this result has format {fields['format']!r}, and this version reads format {FORMAT}"
            raise DataError(message, file=file, help="upgrade logicover")
        params, digests, mixture = (fields.get(key) or {} for key in ("params", "fingerprints", "mixture"))
        if not all(isinstance(part, Mapping) for part in (params, digests, mixture)):
            raise DataError("`params`, `fingerprints` and `mixture` must be objects", file=file)
        return cls(fields["selected"], params, digests, file, mixture)

    def params_for(self, module: Module) -> dict[str, Any]:
        """The saved params that a spec declares. JSON has ∞ as a text, which it stays only if the default is one."""
        declared = {param.name: param for param in module.all(Param)}
        return {
            name: float(value) if value in ("inf", "-inf") and not isinstance(declared[name].default, str) else value
            for name, value in self.params.items()
            if name in declared
        }

    def mask(self, layout: Layout, lenient: bool = False) -> np.ndarray:
        """The candidate columns of the answer."""
        for name, digest in fingerprints(layout.candidates).items() if self.fingerprints else ():
            if self.fingerprints.get(name, digest) != digest:
                raise DataError(
                    f"this answer was found on other data for `{name}`, whose ids are only positions",
                    file=self.file,
                    help=f"give the elements lasting ids with `set {name} key …`",
                )
        try:
            return layout.mask({name: _slots(layout, name, ids, lenient) for name, ids in self.selected.items()})
        except LogicoverError as error:
            raise type(error)(error.message, help=error.help, file=self.file) from None


def _slots(layout: Layout, name: str, ids: Any, lenient: bool) -> np.ndarray:
    if name not in layout.candidates:
        raise UsageError(f"`{name}` is not a chosen set", help=suggest(str(name), layout.candidates))
    return slots_of(layout.store, name, layout.candidates[name], ids, lenient)


@dataclass(frozen=True)
class Wishes:
    """What the user asks of a solve beyond the spec, as it was given."""

    keep: Any = None
    drop: Any = None
    start: Any = None
    alternatives: int = 1
    differ: int = 1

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


def forced(layout: Layout, given: Any, option: str) -> np.ndarray:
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
    return Saved({name: _ids(given)}, {}, {}, file)


def _ids(given: Any) -> Any:
    """A text or a path names a file with an id on each line."""
    if not isinstance(given, str | os.PathLike):
        return given
    return [line.strip() for line in read_text(given).split("\n") if line.strip()]


def _is_result(given: Any) -> bool:
    return "selected" in given if isinstance(given, Mapping) else hasattr(given, "selected")
