"""Stops grounding early when the matrix would not fit in memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cache

from logicover.errors import LimitError
from logicover.ground.estimate import Estimate
from logicover.model.affine import WIDEST
from logicover.runtime.run import gigabytes
from logicover.syntax.statements import Objective, Rule

_BYTES_OF_THE_LIBRARIES = 350e6
_WORTH_STORING = 1e8  # entries; past this a dense matrix takes longer to build than to do without
_DOUBT = 1.2  # by which an estimate from a sample may be too high
_DENSE = 500  # entries a row


def room_in(memory: float) -> float:
    return memory - min(_BYTES_OF_THE_LIBRARIES, memory / 2)


def is_slow_to_store(size: Estimate) -> bool:
    return size.nonzeros > max(_WORTH_STORING, _DENSE * size.rows)


class TooLarge(LimitError):
    """The matrix would not fit. If `rows_fit`, the problem can still be solved without it."""

    def __init__(self, rule: Rule | Objective, size: Estimate, room: float) -> None:
        blamed = f"the rule `{rule.name}`" if isinstance(rule, Rule) else "the objective"
        entries = f"{size.nonzeros:,.0f} nonzeros" if size.nonzeros else "terms"
        super().__init__(
            f"the program would take about {gigabytes(size.bytes)}, for {size.rows:,.0f} rows and {entries},"
            f" and has {gigabytes(room)}; most of it is for {blamed}",
            rule.span,
            help="raise `--memory` or tighten the rule; `auto` and `greedy` can solve a cover or a median without it",
        )
        self.nonzeros = size.nonzeros
        self.rows_fit = 2 * Estimate(rows=size.rows).bytes < room


class Budget:
    """Estimating costs time, so it waits for a sign of trouble. A `dispensable` matrix is refused if slow, too."""

    def __init__(self, memory: float, estimate: Callable[[], dict[Rule, Estimate]], dispensable: bool) -> None:
        self._room = room_in(memory)
        self._estimate, self._dispensable = cache(estimate), dispensable
        self._spent = Estimate()
        self._held: dict[Rule | Objective, Estimate] = {}
        self._foreseen = 0.0  # rows
        self._bytes_of: Counter[Rule | Objective] = Counter()

    def has_room(self, rows: float) -> bool:
        return self._fits(Estimate(self._spent.rows + rows, 0, self._spent.nonzeros))

    def foresee(self, rule: Rule | Objective, rows: float) -> None:
        """Refuse now if about this many more rows are far too many."""
        self._foreseen = self._spent.rows + rows
        if not self.has_room(rows / _DOUBT):
            raise self._refusal_of_rows(rule, rows)

    def _refusal_of_rows(self, rule: Rule | Objective, more: float) -> TooLarge:
        """The rule that is in hand when the room runs out may be the least of them."""
        size = Estimate(max(self._spent.rows + more, self._foreseen), 0, self._spent.nonzeros)
        shares = self._bytes_of + Counter({rule: int(Estimate(size.rows - self._spent.rows).bytes) + 1})
        return TooLarge(shares.most_common(1)[0][0], size, self._room)

    def spend(self, rule: Rule | Objective, rows: int, entries: int, projected: float) -> None:
        """`projected` is how many entries the clause will have if the latest rows are typical."""
        spent = self._spent
        spent.rows, spent.nonzeros = spent.rows + rows, spent.nonzeros + entries
        self._bytes_of[rule] += int(Estimate(rows, 0, entries).bytes)
        if not self._fits(spent):
            raise self._refusal_of_rows(rule, 0) if rows else self._refusal(at_least=spent)
        if entries and (projected > _WORTH_STORING or not self._fits(Estimate(spent.rows, 0, projected))):
            total = Estimate.total(self._estimate().values())
            if (self._dispensable and is_slow_to_store(total)) or not self._fits(total):
                raise self._refusal(at_least=spent)

    def hold(self, rule: Rule | Objective, rows: int, entries: int) -> None:
        """Rows that are finished. A term of a general rule may have become several, which `spend` did not see."""
        held = self._held.setdefault(rule, Estimate())
        held.rows, held.nonzeros = held.rows + rows, held.nonzeros + entries
        if (total := Estimate.total(self._held.values())).bytes > max(self._room, self._spent.bytes):
            raise TooLarge(max(self._held, key=lambda each: self._held[each].bytes), total, self._room)

    def _fits(self, size: Estimate) -> bool:
        return size.bytes <= self._room and size.nonzeros <= WIDEST

    def _refusal(self, at_least: Estimate) -> TooLarge:
        sizes = self._estimate()
        size = max(Estimate.total(sizes.values()), at_least, key=lambda each: each.bytes)
        return TooLarge(max(sizes, key=lambda rule: sizes[rule].bytes), size, self._room)
