"""Conjuncts `f(x) = g(c)` as groups and `f(x) ≠ g(c)` as labels, and the join by sorting on the groups."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from logicover.query.coerce import comparable
from logicover.query.joins.pairs import Option, Proposer
from logicover.query.joins.runs import runs
from logicover.query.joins.sides import Sides
from logicover.query.values import Kind
from logicover.syntax import nodes as n


class Keys(NamedTuple):
    """Small whole numbers for the rows and the candidates. −1 stands for NaN, which equals nothing."""

    rows: np.ndarray
    columns: np.ndarray
    parts: tuple[n.Node, ...]  # the conjuncts that they express


def _numbered(keys: np.ndarray) -> np.ndarray:
    whole = keys.real.astype(np.int64)
    if (whole == keys).all() and whole.min() >= 0 and whole.max() <= len(keys):
        return whole
    return np.where(keys == keys, np.unique(keys, return_inverse=True)[1], -1)


def _keyed(sides: Sides, parts: Sequence[n.Node], op: str) -> Iterator[tuple[n.Node, np.ndarray]]:
    for part in parts:
        if isinstance(part, n.Compare) and part.op == op and (opposed := sides.opposed(part.left, part.right)):
            row, column = comparable(sides.ev.store, sides.value(opposed[0]), sides.value(opposed[1]), part)
            if row.kind is not Kind.VECTOR:
                both = row.full(sides.rows.size).keys, column.full(sides.columns.size).keys
                yield part, _numbered(np.concatenate(both))


def groups(sides: Sides, parts: Sequence[n.Node]) -> Keys:
    keys = np.zeros(sides.rows.size + sides.columns.size, np.int64)
    used: list[n.Node] = []
    for part, more in _keyed(sides, parts, "="):
        keys = np.where((keys < 0) | (more < 0), -1, _numbered(keys * (more.max() + 1) + more)) if used else more
        used.append(part)
    return Keys(keys[: sides.rows.size], keys[sides.rows.size :], tuple(used))


def labels(sides: Sides, parts: Sequence[n.Node]) -> Keys | None:
    """From the inequality with the fewest values, as it rules out the most pairs."""
    found = min(_keyed(sides, parts, "≠"), key=lambda entry: entry[1].max(), default=None)
    if found is None:
        return None
    part, keys = found
    rows = keys[: sides.rows.size]
    return Keys(np.where(rows < 0, -2, rows), keys[sides.rows.size :], (part,))


def pairs_in_groups(sides: Sides, keys: Keys) -> float:
    sizes = np.bincount(keys.columns + 1, minlength=keys.rows.max() + 2)
    return float(sizes[keys.rows[keys.rows >= 0] + 1].sum()) * sides.ev.rows_sampled


def equality_join(sides: Sides, keys: Keys, pair_cost: float) -> Option:
    def build() -> Proposer:
        order = np.argsort(keys.columns, kind="stable")
        ends = np.cumsum(np.bincount(keys.columns + 1, minlength=keys.rows.max() + 2))

        def bounds(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            group = keys.rows[rows]
            return ends[np.maximum(group, 0)], ends[group + 1]

        return runs(sides, order, bounds, exact=True)

    return Option("equality", pairs_in_groups(sides, keys) * pair_cost, build, keys.parts)
