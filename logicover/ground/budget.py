"""Stops grounding early when the matrix would not fit in memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from logicover.errors import LimitError
from logicover.ground.estimate import Estimate
from logicover.ground.pattern import WIDEST
from logicover.syntax.statements import Objective, Rule

_BYTES_OF_THE_LIBRARIES = 350e6
_WORTH_STORING = 1e8  # entries; past this a dense matrix takes longer to build than to do without
_DENSE = 500  # entries a row


class TooLarge(LimitError):
    """The matrix would not fit. If `rows_fit`, the problem can still be solved without it."""

    def __init__(self, rule: Rule | Objective, size: Estimate, room: float) -> None:
        blamed = f"the rule `{rule.name}`" if isinstance(rule, Rule) else "the objective"
        super().__init__(
            f"the program would take about {size.bytes / 1e9:.3g} GB, for {size.rows:,.0f} rows and"
            f" {size.nonzeros:,.0f} nonzeros, and has {room / 1e9:.3g} GB; most of it is for {blamed}",
            rule.span,
            help="raise `--memory` or tighten the rule; `auto`, `colgen` and `greedy` can do without a cover's matrix",
        )
        self.nonzeros = size.nonzeros
        self.rows_fit = 2 * Estimate(rows=size.rows).bytes < room


class Budget:
    """Estimating costs time, so it waits for a sign of trouble. A `dispensable` matrix is refused if slow, too."""

    def __init__(self, memory: float, estimate: Callable[[], dict[Rule, Estimate]], dispensable: bool) -> None:
        self._room = memory - min(_BYTES_OF_THE_LIBRARIES, memory / 2)
        self._estimate, self._dispensable = cache(estimate), dispensable
        self._spent = Estimate()

    def spend(self, rule: Rule | Objective, rows: int, entries: int, projected: float) -> None:
        """`projected` is how many entries the clause will have if the latest rows are typical."""
        spent = self._spent
        spent.rows, spent.nonzeros = spent.rows + rows, spent.nonzeros + entries
        if not self._fits(spent):
            raise TooLarge(rule, spent, self._room) if rows else self._refusal(at_least=spent)
        if entries and (projected > _WORTH_STORING or not self._fits(Estimate(spent.rows, 0, projected))):
            total = Estimate.total(self._estimate().values())
            slow = self._dispensable and total.nonzeros > max(_WORTH_STORING, _DENSE * total.rows)
            if slow or not self._fits(total):
                raise self._refusal(at_least=spent)

    def _fits(self, size: Estimate) -> bool:
        return size.bytes <= self._room and size.nonzeros <= WIDEST

    def _refusal(self, at_least: Estimate) -> TooLarge:
        sizes = self._estimate()
        size = max(Estimate.total(sizes.values()), at_least, key=lambda each: each.bytes)
        return TooLarge(max(sizes, key=lambda rule: sizes[rule].bytes), size, self._room)
