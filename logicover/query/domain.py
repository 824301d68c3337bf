"""Sets as values: the range of a variable, and the members of the chosen sets."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logicover.errors import DataError
from logicover.query.coerce import comparable
from logicover.query.store import Store
from logicover.query.values import Kind, Undefined, Value, gather, is_undefined, pick_undefined, vectors
from logicover.syntax.nodes import Node


def find_sorted(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The position of each wanted key among sorted keys, or −1."""
    if not len(keys):
        return np.full(wanted.shape, -1)
    found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[found] == wanted, found, -1)


@dataclass(frozen=True, eq=False)
class Domain:
    """Distinct members, in order. Where `undefined` is set, it is not known whether that one belongs."""

    members: Value
    undefined: Undefined = None

    @property
    def size(self) -> int:
        return len(self.members.data)

    def take(self, rows: np.ndarray) -> Domain:
        return Domain(self.members.take(rows), pick_undefined(self.undefined, rows))

    def at(self, positions: np.ndarray) -> Value:
        if self._is_a_whole_set:
            return Value(Kind.ELEMENT, positions, of=self.members.of)
        return self.members.take(positions)

    @property
    def _is_a_whole_set(self) -> bool:
        """Elements are in the order of their set, so then each is its own position."""
        members = self.members
        return members.kind is Kind.ELEMENT and members.undefined is None and self.size == members.of.size

    @cached_property
    def _position_of_element(self) -> np.ndarray | None:
        if self._is_a_whole_set:
            return None
        positions = np.full(self.members.of.size, -1)
        positions[self.members.data] = np.arange(self.size)
        return positions

    def locate(self, store: Store, item: Value, node: Node) -> np.ndarray:
        """The position of each item among the members, or −1."""
        if self.members.kind is Kind.ANY or item.kind is Kind.ANY:
            return np.full(item.data.shape, -1)
        item, members = comparable(store, item, self.members, node)
        if item.kind is Kind.VECTOR:
            raise DataError("a set holds elements, numbers or texts, not vectors", node.span)
        if item.kind is Kind.ELEMENT and members.undefined is None:
            positions = self._position_of_element
            return item.data if positions is None else gather(positions, item.data)
        known = np.flatnonzero(~np.broadcast_to(is_undefined(members.undefined), self.size))
        order = known[np.argsort(members.keys[known], kind="stable")]
        found = find_sorted(members.keys[order], item.keys)
        return np.where(found < 0, -1, gather(order, found))


@dataclass(frozen=True, eq=False)
class Members:
    """The members of a chosen set, or of all the sets of a family. Their rank here is their slot.

    A member's key is its position in `hull`, plus the hull's size times its owner's position for a family.
    """

    owners: Domain | None
    hull: Domain
    keys: np.ndarray  # sorted

    @classmethod
    def of_centres(cls, centres: np.ndarray) -> Members:
        """Free centres have no candidates but themselves."""
        return cls(None, Domain(vectors(centres)), np.arange(len(centres)))

    def subset(self, slots: np.ndarray) -> Members:
        return replace(self, keys=self.keys[slots])

    @cached_property
    def domain(self) -> Domain:
        """The members of a single set, or the hull of a family."""
        return self.hull if self.owners or len(self.keys) == self.hull.size else self.hull.take(self.keys)

    def split(self) -> tuple[np.ndarray, np.ndarray]:
        """Each member's owner and its position in the hull."""
        return np.divmod(self.keys, max(1, self.hull.size))

    def slots(self, owners: np.ndarray | None, positions: np.ndarray) -> np.ndarray:
        """The slot of each position in the hull (−1 for none), or −1 if it is no member."""
        if owners is None:
            return positions if len(self.keys) == self.hull.size else find_sorted(self.keys, positions)
        keys = owners.astype(np.intp, copy=False) * self.hull.size + positions
        is_full = self.owners is not None and len(self.keys) == self.owners.size * self.hull.size
        return np.where((owners < 0) | (positions < 0), -1, keys if is_full else find_sorted(self.keys, keys))


Selection = Mapping[str, Members]
