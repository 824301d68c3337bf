"""An answer that comes from the user, such as a saved result."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from logicover.data.text import read_json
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

    def mask(self, layout: Layout, lenient: bool = False, gone: list[Any] | None = None) -> np.ndarray:
        """The candidate columns of the answer. The other arguments are those of `slots_of`."""
        for name, digest in fingerprints(layout.candidates).items() if self.fingerprints else ():
            if self.fingerprints.get(name, digest) != digest:
                raise DataError(
                    f"this answer was found on other data for `{name}`, whose ids are only positions",
                    file=self.file,
                    help=f"give the elements lasting ids with `set {name} key …`",
                )
        try:
            return layout.mask({name: _slots(layout, name, ids, lenient, gone) for name, ids in self.selected.items()})
        except LogicoverError as error:
            raise type(error)(error.message, help=error.help, file=self.file) from None


def _slots(layout: Layout, name: str, ids: Any, lenient: bool, gone: list[Any] | None) -> np.ndarray:
    if name not in layout.candidates:
        raise UsageError(f"`{name}` is not a chosen set", help=suggest(str(name), layout.candidates))
    return slots_of(layout.store, name, layout.candidates[name], ids, lenient, gone)
