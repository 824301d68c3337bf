"""The candidate columns of a program: those of each chosen set in turn."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, overload

import numpy as np

from logicover.query.choices import ids_of
from logicover.query.domain import Members, Selection
from logicover.query.store import Store


class Layout:
    def __init__(self, store: Store, candidates: Selection) -> None:
        self.store, self.candidates = store, candidates
        ends = np.cumsum([0, *(len(members.keys) for members in candidates.values())]).tolist()
        self.spans = {name: slice(ends[k], ends[k + 1]) for k, name in enumerate(candidates)}
        self.size: int = ends[-1]

    def apart(self) -> Layout:
        """With caches of its own, for another thread."""
        return Layout(self.store.fresh(), self.candidates)

    def selection(self, chosen: np.ndarray) -> dict[str, Members]:
        return {name: self.candidates[name].subset(np.flatnonzero(chosen[span])) for name, span in self.spans.items()}

    def ids(self, chosen: np.ndarray) -> dict[str, Any]:
        return {name: ids_of(self.store, members) for name, members in self.selection(chosen).items()}

    def mask(self, slots: Mapping[str, np.ndarray]) -> np.ndarray:
        chosen = np.zeros(self.size, bool)
        for name, some in slots.items():
            chosen[self.spans[name]][some] = True
        return chosen

    def labels(self, name: str, slots: np.ndarray) -> list[tuple[str, Any]]:
        """The chosen set and the id of each slot. A set of a family is named as `A[north]`."""
        members = self.candidates[name].subset(slots)
        owners, positions = members.split()
        ids = self.store.plain(members.hull.members.take(positions))
        if members.owners is None:
            return [(name, id) for id in ids]
        indices = self.store.plain(members.owners.members.take(owners))
        return [(f"{name}[{index}]", id) for index, id in zip(indices, ids, strict=True)]


class ColumnLabels(Sequence[tuple[str, Any] | None]):
    """For each column its chosen set and id, or None for a helper. Made on demand, as there may be millions."""

    def __init__(self, layout: Layout, helpers: int) -> None:
        self._layout, self._helpers = layout, helpers

    def __len__(self) -> int:
        return self._layout.size + self._helpers

    @overload
    def __getitem__(self, index: int) -> tuple[str, Any] | None: ...

    @overload
    def __getitem__(self, index: slice) -> list[tuple[str, Any] | None]: ...

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        column = range(len(self))[index]
        for name, span in self._layout.spans.items():
            if column < span.stop:
                return self._layout.labels(name, np.array([column - span.start]))[0]
        return None

    def __iter__(self) -> Iterator[tuple[str, Any] | None]:
        for name, span in self._layout.spans.items():
            yield from self._layout.labels(name, np.arange(span.stop - span.start))
        yield from [None] * self._helpers

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)
