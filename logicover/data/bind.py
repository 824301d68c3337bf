"""Binds loaded data, params and externs to a spec's declarations."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from logicover.data.doubts import doubts_of_a_set, doubts_of_a_table
from logicover.data.entries import Entries
from logicover.data.inference import infer_set
from logicover.data.instance import Instance
from logicover.data.origin import listed
from logicover.data.params import resolve_params
from logicover.data.readings import entries_of
from logicover.data.sets import BoundSet, bind_set
from logicover.data.shapes import Plane
from logicover.data.sources import Loaded
from logicover.data.tables import bind_table
from logicover.data.takers import suited
from logicover.errors import DataError, suggest
from logicover.syntax.statements import Data, Declaration, Extern, Module, Param, Set


def bind(
    module: Module,
    loaded: Loaded,
    params: Mapping[str, Any],
    externs: Mapping[str, Callable[..., Any]],
    *,
    unset: Collection[str] = (),
) -> Instance:
    """Params named in `unset` may stay without a value. Binding one `Loaded` again reuses its sets and tables."""
    values = resolve_params(module, params, loaded.values, unset)
    functions = {extern.name: _function(extern, externs) for extern in module.all(Extern)}
    declarations = (*module.all(Set), *module.all(Data), module.columns_read)
    if declarations not in loaded.bound:
        loaded.bound[declarations] = _bind_data(module, loaded)
    bound = loaded.bound[declarations]
    return replace(bound, params=values, externs=functions, warnings=list(bound.warnings))


def _function(extern: Extern, externs: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
    if extern.name not in externs:
        hint = suggest(extern.name, externs) or "define it in a file given with `--plugin`, or pass it in `externs`"
        raise DataError(f"no function is given for the extern `{extern.name}`", extern.span, help=hint)
    if not callable(externs[extern.name]):
        raise DataError(f"what is given for the extern `{extern.name}` is not a function", extern.span)
    return externs[extern.name]


def _bind_data(module: Module, loaded: Loaded) -> Instance:
    given: dict[str, BoundSet] = {}
    plane = Plane()
    for declared in module.all(Set):
        if declared.name in loaded.values:
            read = [column for owner, column in module.columns_read if owner == declared.name]
            with _placed_at(declared):
                given[declared.name] = bind_set(
                    declared, suited(module, declared, loaded.values[declared.name]), read, plane
                )
        elif declared.key or declared.at or not any(declared.name in data.sets for data in module.all(Data)):
            raise _not_given(declared, loaded)
    entries: dict[Data, Entries] = {}
    for data in module.all(Data):
        if data.name not in loaded.values:
            raise _not_given(data, loaded)
        with _placed_at(data):
            entries[data] = entries_of(data, suited(module, data, loaded.values[data.name]), given)
    sets = {
        name: given.get(name) or infer_set(name, {data: e for data, e in entries.items() if name in data.sets})
        for name in (declared.name for declared in module.all(Set))
    }
    tables = {}
    for data, own in entries.items():
        with _placed_at(data):
            tables[data.name] = bind_table(data, own, tuple(sets[name] for name in data.sets))
    warnings = [own.doubt for own in (*sets.values(), *entries.values()) if own.doubt]
    warnings += [doubt for own in given.values() for doubt in doubts_of_a_set(own, module)]
    warnings += [doubt for table in tables.values() for doubt in doubts_of_a_table(table, module)]
    absent = {own.name for own in module.statements if isinstance(own, Set | Param)} - loaded.values.keys()
    for name in dict.fromkeys(loaded.unused):
        twins = (own for own in loaded.values if own.casefold() == name.casefold())
        if hint := suggest(name, (*absent, *twins)):
            warnings.append(f"the data has `{name}`, which the spec does not declare; {hint}")
    return Instance(sets, tables, {}, {}, warnings)


def _not_given(declared: Declaration, loaded: Loaded) -> DataError:
    hint = f"give it with `--data {declared.name}=FILE`"
    if loaded.unused:
        hint += f"; the data has {listed(loaded.unused)}, which the spec does not declare"
    return DataError(f"no data is given for `{declared.name}`", declared.span, help=hint)


@contextmanager
def _placed_at(declared: Declaration) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(error.message, declared.span, help=error.help) from None
