"""The classes that a spec tells apart, numbered alike for rows and members."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from logicover.query.evaluator import Evaluator
from logicover.query.values import Kind, Value, is_undefined
from logicover.results.scene.needs import DrawnNeed
from logicover.results.scene.places import Trait, family_of
from logicover.results.scene.reach import classes_in


class Classes:
    """Those that a hit matches a member by, or else those that its guard compares."""

    def __init__(self, ev: Evaluator, needs: Sequence[DrawnNeed]) -> None:
        self._ev, self._traits = ev, dict[Hashable, Trait]()
        self.title, self.names = "", list[str]()
        self._known = np.zeros(0)
        for need in needs:
            for reach in need.reaches:
                if reach and reach.classes and not self._traits:
                    self._adopt(need.everyone.members, reach.classes[0])
                    self._traits.setdefault(family_of(reach.members.members), reach.classes[1])
        for need in needs:
            for test in (node for guard in need.hit.guards for node in guard.walk()):
                if not self._traits and (found := classes_in(test, need.variable)) and found[0] == found[1]:
                    self._adopt(need.everyone.members, found[0])

    def _adopt(self, rows: Value, trait: Trait) -> None:
        self._traits[family_of(rows)] = trait
        labels = trait.at(self._ev, rows)
        if labels.kind not in (Kind.NUMBER, Kind.TEXT):
            return
        self._kind = labels.kind
        self._known = np.unique(labels.data[~(is_undefined(labels.undefined) | np.isnan(labels.data))])
        names = self._ev.store.plain(Value(labels.kind, self._known))
        order = sorted(range(len(names)), key=names.__getitem__)
        self._ranks = np.argsort(order)
        self.title, self.names = trait.name, [str(names[position]) for position in order]

    def of(self, items: Value) -> np.ndarray | None:
        """−1 for a class that no row has."""
        if not self.names or (trait := self._traits.get(family_of(items))) is None:
            return None
        labels = trait.at(self._ev, items)
        if labels.kind is not self._kind:
            return None
        found = np.minimum(np.searchsorted(self._known, labels.data), len(self._known) - 1)
        return np.where(self._known[found] == labels.data, self._ranks[found], -1)
