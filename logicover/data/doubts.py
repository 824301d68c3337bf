"""Warnings of data that is legal but rarely meant."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from logicover.data.columns import is_missing_marker
from logicover.data.instance import Column, ElementSet, Table
from logicover.data.origin import quoted
from logicover.errors import DataError
from logicover.syntax import nodes as n
from logicover.syntax.scope import inline_lets
from logicover.syntax.statements import Module, Objective, Rule


def doubts_of_a_set(elements: ElementSet, module: Module) -> Iterator[str]:
    for name in sorted(column for owner, column in module.columns_read if owner == elements.name):
        with suppress(DataError):  # which is raised where the column is read
            if (column := elements.column(name)) is not elements.id_column:
                yield from _markers_among_texts(column)


def doubts_of_a_table(table: Table, module: Module) -> Iterator[str]:
    with suppress(DataError):
        yield from _markers_among_texts(table.values)
        if table.values.size and table.missing.all():
            yield f"every value of `{table.name}` is blank, in {table.values.label}"
        elif len(table.sets) == 2 and table.sets[0] is table.sets[1] and table.sets[0].size > 1:
            yield from _half_filled(table, module)


def _markers_among_texts(column: Column) -> Iterator[str]:
    if column.kind != "text":
        return
    codes, words = column.texts
    for code, word in enumerate(words):
        if len(word) in (2, 3, 4) and is_missing_marker(word) and (codes == code).any():
            place = column.place(int(np.argmax(codes == code)))
            yield f"{quoted(word)} in {place} is a text like any other; if it stands for no value, leave it blank"
            return


def _half_filled(table: Table, module: Module) -> Iterator[str]:
    """Only where the spec looks among the members for one that serves, and has not allowed for it."""
    size, name, over = table.sets[0].size, table.name, table.sets[0].name
    if table.keys is None and not table.missing.any():
        return
    searches = list(_searches(name, module))
    keys = np.flatnonzero(~table.missing) if table.keys is None else table.keys[~table.missing]
    rows, columns = np.divmod(keys, size)
    instead = "false" if table.relation else "missing" if table.default is None else f"the default, {table.default}"
    if not (rows == columns).any() and not all(_allows_for_itself(table, *search) for search in searches):
        yield f"`{name}` has no entry from an element of `{over}` to itself, so that is {instead}"
    one_way = [
        lookups for _, lookups in searches if all(n.Lookup(name, one.indices[::-1]) not in lookups for one in lookups)
    ]
    if (
        one_way
        and (apart := rows != columns).sum() > 1
        and not np.isin(columns[apart] * size + rows[apart], keys).any()
    ):
        yield (
            f"`{name}` lists each pair in one direction only, so the other is {instead};"
            f" if it holds both ways, declare `data {name}[{over}, {over}] symmetric`"
        )


def _searches(name: str, module: Module) -> Iterator[tuple[n.Node, list[n.Lookup]]]:
    """Each statement that looks a table up inside an ∃, count, `min` or `max` over a choice, with those look-ups."""
    for part in *(rule.formula for rule in module.all(Rule)), *(goal.term for goal in module.all(Objective)):
        whole = inline_lets(part)
        over_members = (
            node
            for node in whole.walk()
            if (isinstance(node, n.Exists) or (isinstance(node, n.Aggregate) and node.op != "sum"))
            and len(node.binders) == 1
            and node.binders[0].mentions_choice
        )
        inner = (each for node in over_members for each in node.walk())
        if lookups := [each for each in inner if isinstance(each, n.Lookup) and each.name == name]:
            yield whole, lookups


def _allows_for_itself(table: Table, whole: n.Node, lookups: list[n.Lookup]) -> bool:
    """As `a = b ∨ …` and `a ∈ S ∨ …` do, and a distance whose default is 0."""
    for node in whole.walk():
        match node:
            case n.Compare("=" | "≠", n.Var(), n.Var()) | n.Member(n.Var(), n.Chosen()):
                return True
            case n.Compare("≥" | ">", left) if left in lookups:
                return False
    return table.default == 0 and not table.relation
