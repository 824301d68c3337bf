"""Draws data and a selection for a vocabulary."""

from __future__ import annotations

import random
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from logicover.syntax.statements import Choose, Data, Set
from logicover.testing.selections import candidates, selection
from logicover.testing.vocabulary import POINTS, SQUARES, Vocabulary, standard
from logicover.testing.world import World

Pick = Callable[[Sequence[Any]], Any]
"""A random choice."""


@dataclass(frozen=True)
class Scrambled:
    """An extern that is pure, and otherwise arbitrary."""

    values: Sequence[Any]

    def __call__(self, *arguments: Any) -> Any:
        return self.values[zlib.crc32(repr(arguments).encode()) % len(self.values)]


def random_world(pick: Pick, sizes: Sequence[int], *, missing: bool, vocabulary: Vocabulary | None = None) -> World:
    own = vocabulary or standard()
    points = {name: [(pick(POINTS) * size)[:size] for _ in range(pick(sizes))] for name, size in own.dimensions.items()}

    def entries(axes: Sequence[str], values: Sequence[Any], gaps: bool = missing) -> Any:
        if axes:
            return [entries(axes[1:], values, gaps) for _ in points[axes[0]]]
        return pick((*values, *values, None) if gaps and not isinstance(values[0], tuple) else values)

    def table(data: Data) -> Any:
        rows = entries(data.sets, own.tables[data.name], missing and data.default is None)
        if data.symmetric:
            return [[rows[max(i, j)][min(i, j)] for j in range(len(rows))] for i in range(len(rows))]
        return rows

    columns = {of: {name: entries([of], each) for name, each in named.items()} for of, named in own.columns.items()}
    for declared in (each for each in own.module.all(Set) if each.name in own.coordinates):
        for axis, name in enumerate(own.coordinates[declared.name]):
            columns[declared.name][name] = [point[axis] for point in points[declared.name]]
        if declared.key:
            is_text = isinstance(own.columns[declared.name].get(declared.key, [0])[0], str)
            columns[declared.name][declared.key] = [*map(str if is_text else int, range(len(points[declared.name])))]
    named = [*own.tables.items(), *(pair for each in own.columns.values() for pair in each.items())]
    world = World(
        points=points,
        columns={name: each for name, each in columns.items() if each},
        tables={data.name: table(data) for data in own.module.all(Data)},
        params={name: pick(values) for name, values in own.params.items()},
        externs={name: Scrambled(values) for name, values in own.externs.items()},
        axes={data.name: data.sets for data in own.module.all(Data)},
        texts=tuple(name for name, values in named if isinstance(values[0], str)),
        shapes={name: entries([name], SQUARES, gaps=False) for name in own.shaped},
        tabular=tuple(own.coordinates),
    )
    choices = own.module.all(Choose)
    taken = [candidate for candidate in candidates(choices, world) if pick((False, True))]
    return replace(world, selected=selection(choices, taken))


def fixed_worlds(vocabulary: Vocabulary) -> list[World]:
    """A handful, the smallest first."""
    pick = random.Random(0).choice
    complete, patchy = [[0], [1], [2], [2, 3], [0, 3], [3], [3]], [[2, 3], [2, 3]]
    return [
        *(random_world(pick, sizes, missing=False, vocabulary=vocabulary) for sizes in complete),
        *(random_world(pick, sizes, missing=True, vocabulary=vocabulary) for sizes in patchy),
        # None is the last option for an entry, so this world's tables hold nothing else.
        random_world(lambda options: options[-1], [2], missing=True, vocabulary=vocabulary),
    ]
