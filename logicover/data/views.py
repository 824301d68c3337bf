"""Columns made of other columns. Each still names the original cell in messages."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from logicover.data.columns import BaseColumn, Kind, NumberColumn
from logicover.data.instance import Texts
from logicover.data.origin import Origin


class Picked(BaseColumn):
    """Some rows of a column, in a new order."""

    def __init__(self, base: BaseColumn, rows: np.ndarray) -> None:
        super().__init__(base.origin, len(rows))
        self._base = base
        self._rows = rows

    @property
    def kind(self) -> Kind:
        return self._base.kind

    @property
    def spelt(self) -> bool:
        return self._base.spelt

    @cached_property
    def numbers(self) -> np.ndarray:
        return self._base.numbers[self._rows]

    @cached_property
    def rests(self) -> np.ndarray | None:
        return None if self._base.rests is None else self._base.rests[self._rows]

    @cached_property
    def vectors(self) -> Any:
        return self._base.vectors[self._rows]

    @cached_property
    def texts(self) -> Texts:
        codes, words = self._base.texts
        return Texts(codes[self._rows], words)

    def place(self, row: int) -> str:
        return self._base.place(int(self._rows[row]))


class Summed(NumberColumn):
    """Totals of some rows of a column. Each is placed at the first of its rows."""

    def __init__(self, base: BaseColumn, firsts: np.ndarray, totals: np.ndarray) -> None:
        super().__init__(base.origin, totals)
        self._firsts = Picked(base, firsts)

    def place(self, row: int) -> str:
        return self._firsts.place(row)


class Joined(BaseColumn):
    """Columns of numbers or vectors side by side, as one vector a row."""

    def __init__(self, origin: Origin, parts: Sequence[BaseColumn], names: tuple[str, ...] = ()) -> None:
        super().__init__(origin, parts[0].size)
        self._parts, self.coordinates = parts, names

    @property
    def kind(self) -> Kind:
        return "vector"

    @cached_property
    def rests(self) -> np.ndarray | None:
        return _rests_side_by_side(self._parts)

    @cached_property
    def vectors(self) -> Any:
        if len(self._parts) > 1 and all(part.spelt for part in self._parts):
            points = np.empty((self.size, len(self._parts)))
            for axis, part in enumerate(self._parts):
                part.copy_numbers(points[:, axis])
            return points
        blocks = [part.vectors for part in self._parts]
        return blocks[0] if len(blocks) == 1 else np.hstack(blocks)

    def place(self, row: int) -> str:
        lacking = (part for part in self._parts if np.isnan(part.vectors[row]).any())
        return next(lacking, self.origin).place(row)


class Flattened(BaseColumn):
    """Every cell of some columns, row by row."""

    def __init__(self, origin: Origin, parts: Sequence[BaseColumn]) -> None:
        super().__init__(origin, sum(part.size for part in parts))
        self._parts = parts

    @cached_property
    def _kind(self) -> Kind:
        return "text" if any(part.kind == "text" for part in self._parts) else "number"

    @property
    def kind(self) -> Kind:
        return self._kind

    @property
    def spelt(self) -> bool:
        return self.kind == "number" and any(part.spelt for part in self._parts)

    @cached_property
    def numbers(self) -> np.ndarray:
        return np.column_stack([part.numbers for part in self._parts] or [np.empty(0)]).ravel()

    @cached_property
    def rests(self) -> np.ndarray | None:
        return None if (rests := _rests_side_by_side(self._parts)) is None else rests.ravel()

    @cached_property
    def texts(self) -> Texts:
        known: dict[str, int] = {}
        recoded = [
            np.array([known.setdefault(word, len(known)) for word in part.texts.words], dtype=np.int64)[
                part.texts.codes
            ]
            for part in self._parts
        ]
        return Texts(np.column_stack(recoded or [np.empty(0, np.int64)]).ravel(), list(known))

    def place(self, row: int) -> str:
        line, column = divmod(int(row), len(self._parts))
        return self._parts[column].place(line)


def _rests_side_by_side(parts: Sequence[BaseColumn]) -> np.ndarray | None:
    if all(part.rests is None for part in parts):
        return None
    return np.column_stack([np.zeros(part.vectors.shape) if part.rests is None else part.rests for part in parts])
