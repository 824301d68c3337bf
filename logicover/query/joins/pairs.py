"""What a join yields, and the joins that are made of others."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from logicover.geometry.proposals import NOTHING, Proposals
from logicover.query.domain import find_sorted
from logicover.query.joins.sides import Sides
from logicover.query.values import Undefined, either, pick_undefined
from logicover.syntax.nodes import Node

NO_LIMIT = 1 << 40

Proposer = Callable[[np.ndarray, int], Iterator[Proposals]]


class Pairs(NamedTuple):
    """Pairs at which a conjunction is not false, sorted by row, then column. A row's pairs come in one block."""

    rows: np.ndarray
    columns: np.ndarray
    undefined: Undefined
    cut: np.ndarray  # the rows that may have more pairs than these


class Join(Protocol):
    def pairs(self, rows: np.ndarray, limit: int) -> Iterator[Pairs]:
        """The pairs of these sorted rows. A row may be cut once `limit` of its candidates have been tried."""


@dataclass(frozen=True)
class Option:
    """One way to propose pairs. It may leave out only those at which its conjuncts are false."""

    name: str
    cost: float  # roughly in nanoseconds
    build: Callable[[], Proposer]
    settles: tuple[Node, ...] = ()  # the conjuncts that hold at every proposal that is not doubtful


@dataclass(frozen=True)
class Filtered:
    """An index only proposes. The one definition of each conjunct decides."""

    sides: Sides
    propose: Proposer
    settled: Sequence[Node]
    remaining: Sequence[Node]

    def pairs(self, rows: np.ndarray, limit: int) -> Iterator[Pairs]:
        ev = self.sides.ev
        for paired, columns, doubtful, cut in self.propose(rows, limit):
            ev.run.check()
            if doubtful is not None and len(doubtful):
                passed, _ = ev.not_false(self.settled, self.sides.paired(paired[doubtful], columns[doubtful]))
                if len(passed) < len(doubtful):
                    keep = np.ones(len(paired), bool)
                    keep[np.delete(doubtful, passed)] = False
                    paired, columns = paired[keep], columns[keep]
            undefined = None
            if tests := [*(self.settled if doubtful is None else ()), *self.remaining]:
                passed, undefined = ev.not_false(tests, self.sides.paired(paired, columns))
                if len(passed) < len(paired):
                    paired, columns = paired[passed], columns[passed]
            yield Pairs(paired, columns, undefined, cut)


@dataclass(frozen=True)
class Restricted:
    """A join on some of the rows and candidates, in the numbering of all of them."""

    inner: Join
    sides: Sides  # the whole
    rows: np.ndarray
    columns: np.ndarray
    row_undefined: Undefined = None
    column_undefined: Undefined = None

    def pairs(self, rows: np.ndarray, limit: int) -> Iterator[Pairs]:
        all_rows, all_columns = len(self.rows) == self.sides.rows.size, len(self.columns) == self.sides.columns.size
        if not all_rows:
            rows = find_sorted(self.rows, rows)
            rows = rows[rows >= 0]
        for paired, columns, undefined, cut in self.inner.pairs(rows, limit):
            one_sided = pick_undefined(self.row_undefined, paired), pick_undefined(self.column_undefined, columns)
            yield Pairs(
                paired if all_rows else self.rows[paired],
                columns if all_columns else self.columns[columns],
                either(undefined, *one_sided),
                self.rows[cut],
            )


@dataclass(frozen=True)
class Union:
    """The pairs of any of several joins. A pair is true if one of them says so."""

    sides: Sides
    parts: Sequence[Join]

    def pairs(self, rows: np.ndarray, limit: int) -> Iterator[Pairs]:
        block = self.sides.ev.store.tuning.block
        start, step = 0, max(1, block // max(1, min(limit, self.sides.columns.size)))
        while self.parts and start < len(rows):
            some = rows[start : start + step]
            merged = _merged([pairs for part in self.parts for pairs in part.pairs(some, limit)])
            yield merged
            start += step
            step = max(1, min(8 * step, block * step // (len(merged.rows) + step)))


def _merged(blocks: list[Pairs]) -> Pairs:
    cut = np.concatenate([NOTHING, *(block.cut for block in blocks)])
    keys = np.concatenate([NOTHING, *((block.rows << 32) | block.columns for block in blocks)])
    undefined = None
    if any(block.undefined is not None for block in blocks):
        undefined = np.concatenate([np.zeros_like(b.rows) if b.undefined is None else b.undefined for b in blocks])
        order = np.lexsort((undefined, keys))
        keys, undefined = keys[order], undefined[order]
    else:
        keys.sort(kind="stable")  # merges the sorted runs
    first = np.ones(len(keys), bool)
    first[1:] = keys[1:] != keys[:-1]
    keys = keys[first]
    return Pairs(keys >> 32, keys & 0xFFFFFFFF, None if undefined is None else undefined[first], cut)
