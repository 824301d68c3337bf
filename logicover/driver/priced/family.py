"""Reads a spec as one whose large family has a cost for each pair, so that the dear pairs need not be held."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from logicover.driver.analysis import Analysis
from logicover.driver.priced.relaxing import Relaxing
from logicover.errors import DataError, LimitError
from logicover.geometry.metrics import METRICS
from logicover.ground.columns import Layout
from logicover.logic.clauses import DoesNotFactor
from logicover.logic.costs import Cost, costs_in, summands
from logicover.logic.linearity import SMALLER
from logicover.logic.pipeline import normalise_term
from logicover.logic.polarity import Polarity, Ranges, mentions
from logicover.query.cheapest import PairCosts
from logicover.query.cost_ranges import cost_range
from logicover.query.domain import Domain
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare
from logicover.query.store import Store
from logicover.query.values import Frame
from logicover.runtime.run import Run
from logicover.syntax import nodes as n
from logicover.syntax.scope import substitute
from logicover.syntax.shapes import all_of
from logicover.syntax.statements import Choose

_OWNER, _MEMBER = "the owner", "the member"  # no spec can use these names


@dataclass(frozen=True, eq=False)
class PricedFamily:
    analysis: Analysis
    layout: Layout
    name: str
    by_owner: bool  # whether the customers are the family's indices, and not its members
    costs: PairCosts  # with a row for each customer
    relaxed: Analysis  # which also chooses `BEYOND`
    seconds: dict[str, float]
    refusal: LimitError | None = None  # why there is no whole program

    @classmethod
    def of(cls, analysis: Analysis, layout: Layout, run: Run) -> PricedFamily | None:
        """None unless exactly one family is large, and the first objective only loses by its pairs, or prices them."""
        most = layout.store.tuning.most_listed
        large = [name for name, members in layout.candidates.items() if members.owners and len(members.keys) > most]
        if len(large) != 1 or analysis.form.kind != "general":
            return None
        ev, name, objective = Evaluator(layout.store, layout.candidates, run), large[0], analysis.form.objectives[0]
        polarity, members, term = Polarity(name, partial(_sign_of_data, ev)), layout.candidates[name], objective.term
        prices = []
        for part in summands(normalise_term(n.Negate(term, span=term.span) if objective.maximize else term)):
            found = _prices_in(ev, part, name)
            if found is None and polarity.may_gain(part, SMALLER, {}):
                return None
            prices += found or []
        if not (prices and members.owners):
            return None
        sides = (_OWNER, members.owners), (_MEMBER, members.hull)
        choose, ways = next(each for each in analysis.module.all(Choose) if each.name == name), {}
        for by_owner, (_, sites) in zip((False, True), sides, strict=True):
            relaxing = Relaxing(choose, polarity, by_owner, partial(_holds_all, ev, side=sites))
            ways[by_owner] = relaxing.relaxed(analysis)
        by_owner = min(ways, key=lambda way: ways[way][1])
        (row, rows), (column, columns) = sides if by_owner else sides[::-1]
        total = prepare(reduce(partial(n.Arithmetic, "+", span=term.span), prices))
        costs = PairCosts(ev, Frame(rows.size, {row: rows.members}), column, columns, (), total, 1)
        try:
            known = cost_range(costs)
        except DataError:  # which may be at a pair that is no candidate
            return None
        if not (known.total.all() and np.isfinite(known.floor).all()):
            return None
        return cls(analysis, layout, name, by_owner, costs, ways[by_owner][0], {})

    @property
    def store(self) -> Store:
        return self.layout.store

    def apart(self) -> PricedFamily:
        return replace(self, layout=self.layout.apart())

    @property
    def description(self) -> str:
        return f"a program with the cheapest pairs of `{self.name}`"

    def refusal_of_a_program(self) -> LimitError:
        assert self.refusal
        return self.refusal


def _prices_in(ev: Evaluator, term: n.Node, name: str) -> list[n.Node] | None:
    """Terms of an owner and a member, which sum to what this term charges for that pair; or None if there are none."""
    try:
        costs = costs_in(term) if mentions(term, name) else []
    except DoesNotFactor:
        return None
    prices = [_price(ev, cost) for cost in costs if cost.pick and cost.pick.chosen.name == name]
    return None if None in prices else [price for price in prices if price]


def _price(ev: Evaluator, cost: Cost) -> n.Node | None:
    assert cost.pick
    item, chosen, members = cost.pick.item, cost.pick.chosen, ev.selection[cost.pick.chosen.name]
    if not (isinstance(item, n.Var) and isinstance(chosen.index, n.Var) and members.owners):
        return None
    roles = {chosen.index.name: (_OWNER, members.owners), item.name: (_MEMBER, members.hull)}
    if len(roles) != 2 or sorted(binder.name for binder in cost.binders) != sorted(roles):
        return None
    tests = list(cost.conditions)
    for binder in (binder for binder in cost.binders if binder.range != chosen):
        if binder.range.mentions_choice:
            return None
        if binder.range.free or not _holds_all(ev, binder, roles[binder.name][1]):
            tests.append(n.Member(n.Var(binder.name, span=binder.span), binder.range, span=binder.span))
    price = n.If(all_of(tests), cost.weight, n.Number(0.0), span=cost.weight.span) if tests else cost.weight
    return substitute(price, {name: n.Var(role) for name, (role, _) in roles.items()})


def _holds_all(ev: Evaluator, binder: n.Binder, side: Domain) -> bool:
    return bool((ev.domain(prepare(binder.range)).locate(ev.store, side.members, binder) >= 0).all())


def _sign_of_data(ev: Evaluator, term: n.Node, ranges: Ranges) -> int:
    """Over all of each variable's range. That of a family's set is taken to be all that any of them could hold."""
    if isinstance(term, n.Call) and term.name in METRICS:
        return int(METRICS[term.name].norm is not None)
    if isinstance(term, n.Path):
        return 1
    if isinstance(term, n.Lookup) and len(term.free) > 1:
        table = ev.store.instance.tables[term.name]
        if table.values.kind != "number" or isinstance(table.default, str):
            return 0
        values = np.append(table.values.numbers, table.default or 0)
    elif len(term.free) > 1:
        return 0
    else:
        frame = Frame(1)
        for name in term.free:
            if ranges[name].free and not isinstance(ranges[name], n.Chosen):
                return 0
            over = ranges[name]
            domain = ev.selection[over.name].hull if isinstance(over, n.Chosen) else ev.domain(prepare(over))
            frame = Frame(domain.size, {name: domain.members})
        values = ev.number(prepare(term), frame).data
    return 1 if (values >= 0).all() else -1 if (values <= 0).all() else 0
