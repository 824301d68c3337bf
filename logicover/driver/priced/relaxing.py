"""Restates a spec as a relaxation, for a family of which only some pairs are held.

Call one side of the family's pairs the customers, and the other the sites. Take any answer, drop its pairs that are not
held, and mark their customers as *beyond*. The rules that cannot gain from more pairs still hold, and so does the sum
of the sites' capacities, with those customers in it. Rules that speak of one customer at a time hold for all that are
not beyond. The rest are left out.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from logicover.driver.analysis import Analysis
from logicover.logic.classify import NormalRule
from logicover.logic.clauses import Clause, DoesNotFactor
from logicover.logic.costs import costs_in, summands
from logicover.logic.linearity import LARGER
from logicover.logic.polarity import Polarity, mentions
from logicover.syntax import nodes as n
from logicover.syntax.shapes import all_of, any_of, is_pick
from logicover.syntax.statements import Choose
from logicover.tolerance import TOLERANCE

BEYOND = "the customers beyond"  # no spec can use this as a name


@dataclass(frozen=True)
class Relaxing:
    choose: Choose
    polarity: Polarity
    by_owner: bool  # whether the customers are the family's indices, and not its members
    has_every_site: Callable[[n.Binder], bool]

    def relaxed(self, analysis: Analysis) -> tuple[Analysis, int]:
        """The relaxation, which also chooses `BEYOND`, and how many clauses it leaves out."""
        rules, left_out = [], 0
        for normal in analysis.form.rules:
            clauses = [each for formula, clause in normal.clauses for each in self._clauses(formula, clause)]
            left_out += clauses.count(None)
            rules.append(NormalRule(normal.rule, tuple(each for each in clauses if each)))
        form = replace(
            analysis.form, rules=tuple(rules), objectives=analysis.form.objectives[:1], terms=analysis.form.terms[:1]
        )
        return replace(analysis, form=form), left_out

    def _clauses(self, formula: n.Node, clause: Clause | None) -> Iterator[tuple[n.Node, Clause | None] | None]:
        for half in _halves(formula) if mentions(formula, self.choose.name) else [formula]:
            if self.polarity.may_gain(half, LARGER, {}):
                yield (waived, None) if (waived := self._waived(half)) else None
                continue
            yield half, clause if half == formula else None
            if pooled := self._pooled(half):
                yield pooled, None

    def _sides(self, item: n.Node, chosen: n.Chosen) -> tuple[n.Node | None, n.Node | None]:
        """The customer and the site of a pair."""
        return (chosen.index, item) if self.by_owner else (item, chosen.index)

    def _is_beyond(self, customer: n.Node, place: n.Node) -> n.Node:
        return n.Member(customer, n.Chosen(BEYOND, None, self.choose, span=place.span), span=place.span)

    def _waived(self, formula: n.Node) -> n.Node | None:
        """A clause on one customer at a time, as it holds for those that are not beyond."""
        if not isinstance(formula, n.Forall):
            return None
        parts, pairs = list(formula.walk()), []
        for part in parts:
            if isinstance(part, n.Member) and is_pick(part):
                pairs.append((part.item, part.set))
            elif isinstance(part, n.Binder):
                pairs.append((n.Var(part.name), part.range))
        customers = [self._sides(i, c)[0] for i, c in pairs if isinstance(c, n.Chosen) and c.name == self.choose.name]
        uses = sum(isinstance(part, n.Chosen) and part.name == self.choose.name for part in parts)
        names = [part.name for part in parts if isinstance(part, n.Binder)]
        for customer in (n.Var(binder.name) for binder in formula.binders if names.count(binder.name) == 1):
            if customers == [customer] * uses:
                return replace(formula, body=any_of([self._is_beyond(customer, formula), formula.body], formula.span))
        return None

    def _pooled(self, formula: n.Node) -> n.Node | None:
        """The sum over all sites of `load ≤ room`, if what a customer adds to a load is the same at any site."""
        if not (isinstance(formula, n.Forall) and len(formula.binders) == 1 and formula.where is None):
            return None
        (site,), test, span = formula.binders, formula.body, formula.span
        if not (isinstance(test, n.Compare) and test.op in "≤≥") or site.range.mentions_choice:
            return None
        small, large = (test.left, test.right) if test.op == "≤" else (test.right, test.left)
        excess = n.Arithmetic("-", small, large, span=span)
        try:
            loads = [cost for part in summands(excess) if mentions(part, self.choose.name) for cost in costs_in(part)]
        except DoesNotFactor:
            return None
        loads = [cost for cost in loads if cost.pick and cost.pick.chosen.name == self.choose.name]
        if len(loads) != 1 or len((load := loads[0]).binders) != 1 or not load.pick:
            return None
        (binder,), customer = load.binders, n.Var(load.binders[0].name)
        is_whole = binder.range == load.pick.chosen
        own = (load.weight, *load.conditions, *([] if is_whole else [binder.range]))
        if self._sides(load.pick.item, load.pick.chosen) != (customer, n.Var(site.name)) or not self.has_every_site(
            site
        ):
            return None
        if any(site.name in part.free or part.mentions_choice for part in own):
            return None
        beyond = self._is_beyond(customer, formula)
        assert isinstance(beyond, n.Member)
        binder = replace(binder, range=beyond.set) if is_whole else binder
        further = n.Aggregate((binder,), all_of([*load.conditions, beyond], span), load.weight, "sum", span=span)
        total = n.Arithmetic("+", n.Aggregate((site,), None, small, "sum", span=span), further, span=span)
        # Each site's comparison has a tolerance. The sum's own covers their relative parts, and this the rest.
        room = n.Aggregate((site,), None, n.Arithmetic("+", large, n.Number(TOLERANCE), span=span), "sum", span=span)
        return n.Compare("≤", total, room, span=span)


def _halves(formula: n.Node) -> list[n.Node]:
    match formula:
        case n.Forall():
            return [replace(formula, body=half) for half in _halves(formula.body)]
        case n.Compare("="):
            return [replace(formula, op=op) for op in "≤≥"]
    return [formula]
