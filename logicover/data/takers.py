"""Which declaration takes a table or an array that came with no name."""

from __future__ import annotations

from collections.abc import Collection

from logicover.data.origin import listed
from logicover.data.values import Frame, Single, Value, describe, folded, with_columns
from logicover.errors import UsageError
from logicover.syntax.statements import Data, Module, Set


def only_taker(module: Module, value: Value, taken: Collection[str], *, last: bool) -> str:
    """The one free name that fits. The `last` value to be placed goes to a name that cannot do without data."""
    free = [s for s in module.statements if isinstance(s, Set | Data) and s.name not in taken]
    fitting = [declared for declared in free if _fits(declared, suited(module, declared, value))]
    if last:
        fitting = [declared for declared in fitting if _needs_data(declared, module)] or fitting
    if len(fitting) == 1:
        return fitting[0].name
    # The one name that lacks data may have a reading for it, and otherwise explains the misfit best.
    if (last or not fitting) and len(needy := [s for s in free if _needs_data(s, module)]) == 1:
        return needy[0].name
    label = value.origin.label
    if not free:
        raise UsageError(f"nothing takes {label}: the spec has no set or data that is still without a value")
    name = (fitting or free)[0].name
    hint = f"name it, as in `--data {name}={label}`" if value.origin.file else f'name it, as in `{{"{name}": …}}`'
    if fitting:
        raise UsageError(f"{label} could be for any of {listed(declared.name for declared in fitting)}", help=hint)
    raise UsageError(f"{label} is {describe(value)} that fits none of {listed(d.name for d in free)}", help=hint)


def suited(module: Module, declared: Set | Data, value: Value) -> Value:
    """The reading of a text that has what the spec asks of a name."""
    if isinstance(declared, Data):
        return with_columns(value, declared.columns or (), len(declared.columns or declared.sets))
    return with_columns(value, [*_named(declared), *(c for owner, c in module.columns_read if owner == declared.name)])


def _named(declared: Set | Data) -> list[str]:
    if isinstance(declared, Data):
        return list(declared.columns or ())
    return [*([declared.key] if declared.key else []), *(declared.at.columns if declared.at else ())]


def suits(module: Module, declared: Set | Data, value: Value) -> bool:
    """Whether one sheet among several has all that the spec asks of a name. A single column is taken for notes."""
    if not _fits(declared, value):
        return False
    if not isinstance(value, Frame):
        return True
    read = {folded(column) for owner, column in module.columns_read if owner == declared.name}
    return (len(value.names) > 1 or bool(value.layer)) and read <= set(map(folded, value.names))


def takers_of(module: Module) -> list[Set | Data]:
    """The names that cannot do without data."""
    return [s for s in module.statements if isinstance(s, Set | Data) and _needs_data(s, module)]


def _needs_data(declared: Set | Data, module: Module) -> bool:
    if isinstance(declared, Data) or declared.key or declared.at:
        return True
    has_columns = any(owner == declared.name for owner, _ in module.columns_read)
    return has_columns or not any(declared.name in data.sets for data in module.all(Data))


def _fits(declared: Set | Data, value: Value) -> bool:
    if isinstance(value, Single):
        return False
    named = _named(declared)
    if not isinstance(value, Frame):
        axes = 1 if isinstance(declared, Set) else len(declared.sets)
        return not named and len(value.shape) in (axes, axes + 1)
    if named or isinstance(declared, Set):
        return not value.flaw and set(map(folded, named)) <= {folded(name.lstrip("#% ")) for name in value.names} | set(
            map(folded, value.names)
        )
    axes = len(declared.sets)
    return len(value.names) in (axes, axes + 1) or (
        axes == 2 and bool(value.names) and (value.is_index(0) or bool(value.flaw))
    )
