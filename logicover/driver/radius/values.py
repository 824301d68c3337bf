"""The levels at which compared terms stand, asked of the query layer so that the pairs are never held."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from logicover.logic.scopes import Site
from logicover.query import bindings
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare, prepare_search
from logicover.query.values import Frame, is_undefined
from logicover.syntax import nodes as n

_FIRST_ROWS = 8
_GROWTH = 8
_ENOUGH = 256


def literal(value: float) -> n.Node:
    return n.Negate(n.Number(-value)) if value < 0 else n.Number(value)


def above(level: float) -> float:
    return math.nextafter(level, math.inf)


def values_at(ev: Evaluator, site: Site, least: float = -math.inf, most: float = math.inf) -> Iterator[np.ndarray]:
    """Blocks that hold every defined value in a closed interval, and perhaps others.

    The first variable comes in a random order and in growing batches, so the first blocks are a cheap sample.
    """
    ends = [(op, end) for op, end in (("≥", least), ("≤", most)) if math.isfinite(end)]
    tests = [n.Compare(op, site.term, literal(end), span=site.term.span) for op, end in ends]
    binders, parts = prepare_search(site.binders, [*site.guards, *tests])
    term, later = prepare(site.term), {binder.name for binder in binders[1:]}
    deferred = [part for part in parts if part.free & later]
    for outer in bindings.search(ev, Frame(1), binders[:1], [part for part in parts if not part.free & later]):
        order = np.random.default_rng(0).permutation(outer.frame.size)
        start, stop = 0, _FIRST_ROWS if later else len(order)
        while start < len(order):
            for found in bindings.search(ev, outer.frame.take(np.sort(order[start:stop])), binders[1:], deferred):
                value = ev.number(term, found.frame).full(found.frame.size)
                yield value.data if value.undefined is None else value.data[~is_undefined(value.undefined)]
            start, stop = stop, stop * _GROWTH


class Levels:
    """The levels of some sites, with the chosen sets as the evaluator has them. Intervals include only their start."""

    def __init__(self, ev: Evaluator, sites: Sequence[Site], sign: int) -> None:
        self._ev, self._sites, self._sign = ev, sites, sign

    def sample(self, start: float, stop: float) -> np.ndarray:
        """Sorted and distinct, and empty only if there is none."""
        found = [np.zeros(0)]
        for site in self._sites:
            count = 0
            for levels in self._blocks(site, start, stop):
                found.append(levels)
                if (count := count + len(levels)) >= _ENOUGH:
                    break
        return np.unique(np.concatenate(found))

    def least(self, start: float, stop: float) -> float:
        """`stop` if there is none. A sample first narrows the interval, which lets an index skip most pairs."""
        sample = self.sample(start, stop)
        if not len(sample):
            return stop
        blocks = (levels for site in self._sites for levels in self._blocks(site, start, float(sample[0])))
        return float(min((levels.min(initial=sample[0]) for levels in blocks), default=sample[0]))

    def _blocks(self, site: Site, start: float, stop: float) -> Iterator[np.ndarray]:
        if start < stop:
            for values in values_at(self._ev, site, *sorted((self._sign * start, self._sign * stop))):
                levels = self._sign * values
                yield levels[(start <= levels) & (levels < stop)]
