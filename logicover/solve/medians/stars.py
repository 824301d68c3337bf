"""A model as customers that each pay for one option, and sites that the options need. A site's options are its star."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from logicover.model.affine import Affine
from logicover.model.blocks import AtMostOne, Conflicts, Covers, ExactlyOne, Linear, Links
from logicover.model.model import Model
from logicover.model.nearest import Nearest
from logicover.runtime.arrays import Float32s, Float64s, Int32s, Int64s
from logicover.runtime.jit import lean

if TYPE_CHECKING:
    from logicover.model.view import Linearisation

_LEAST_GROUPS = 20
_SMALLEST_NORMAL = 2.0**-126
_ROUNDING = 1e-11  # more than that of a long sum

_nothing = partial(np.zeros, 0)


class Lists(NamedTuple):
    """Options in runs, one for each customer or for each site. An item is the site or the customer."""

    starts: Int64s
    items: Int32s
    costs: Float32s  # float32, in the `unit`, and rounded down


@dataclass(frozen=True, eq=False)
class Stars:
    """Sites are numbered as the model's values. An answer costs at least what it does in the `rest`, plus `unit` times
    what the customers pay; and exactly that, if the stars are `complete`."""

    by_customer: Lists
    by_site: Lists
    cap: np.ndarray  # what each customer pays with no site; its cheapest option costs 0
    unit: float
    rest: Model
    complete: bool
    names: np.ndarray = field(default_factory=_nothing)  # of the customers, if they are nearest members
    floor: np.ndarray = field(default_factory=_nothing)  # what each pays at least, in the model's terms
    # These are empty unless the options are decisions.
    decisions: np.ndarray = field(default_factory=_nothing)  # of the options, by site
    sizes: np.ndarray = field(default_factory=_nothing)  # likewise, how much of the site's room each takes
    room: np.ndarray = field(default_factory=_nothing)
    unlinked: np.ndarray = field(default_factory=_nothing)  # each customer's cheapest option that needs no site

    @classmethod
    def of(cls, model: Model) -> Stars | None:
        return _of_nearest_members(model) or _of_groups(model)


@dataclass(frozen=True, eq=False)
class _Relaxed:
    """Stands in for nearest members that are paid for elsewhere, and that nothing else holds."""

    size: int
    picks: np.ndarray

    def inputs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return np.zeros(len(self.picks), np.intp), self.picks, np.zeros(len(self.picks), bool)

    def linearise(self, view: Linearisation, span: slice) -> None:
        view.express(Affine.fixed(np.zeros(self.size)), lambda _: [])


def _of_nearest_members(model: Model) -> Stars | None:
    held = model.inputs()
    paid = [
        (each, span)
        for each, span in model.spans()
        if isinstance(each, Nearest) and not held[span].any() and (model.cost[span] >= 0).all()
    ]
    if not paid:
        return None
    weights, cap = np.concatenate([model.cost[span] for _, span in paid]), np.concatenate([d.cap for d, _ in paid])
    starts = np.append(0, np.cumsum(np.concatenate([np.diff(each.starts) for each, _ in paid])))
    picks, costs = (_joined([getattr(each, name) for each, _ in paid]) for name in ("picks", "costs"))
    # What every answer pays goes to the offset, so that float32 has its digits for the differences.
    floor = costs[starts[:-1]]
    rows, cap, unit = _scaled(starts, picks, costs, floor, weights, cap)
    by_site, _ = _transposed(rows, model.domain.size, False)
    sites, stand_ins = np.flatnonzero(np.diff(by_site.starts)), {}
    for each, span in paid:
        stand_ins[id(each)] = _Relaxed(each.size, sites[sites < span.start])
    definitions: Any = tuple(stand_ins.get(id(each), each) for each in model.definitions)
    rest = replace(model, definitions=definitions, offset=model.offset + math.fsum(weights * floor))
    complete = sites.max() < model.decisions and not any(isinstance(each, Nearest) for each in definitions)
    return Stars(rows, by_site, cap, unit, rest, complete, _joined([each.names for each, _ in paid]), weights * floor)


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _of_groups(model: Model) -> Stars | None:
    """Disjoint rows that each ask for one decision, most of which need another. Other rows on those are let go."""
    count, covers, links = model.decisions, model.block(Covers).rows, model.block(Links).pairs
    if len(links) < _LEAST_GROUPS or any(d.inputs()[1].size for d in model.definitions):
        return None
    exact = model.block(ExactlyOne).groups
    groups, site = Affine.stacked([exact, covers.where(covers.constant == -1)]), np.full(count, -1)
    site[links[:, 0]] = links[:, 1]
    site[links[:, 1]] = -1
    is_exact, is_site = np.arange(groups.size) < exact.size, np.bincount(links[:, 1], minlength=count) > 0
    fitting = (groups.count(site[groups.matrix.indices] >= 0) > 0) & (groups.count(is_site[groups.matrix.indices]) == 0)
    groups, is_exact = groups.where(fitting), is_exact[fitting]
    uses = np.bincount(groups.matrix.indices, minlength=count)
    if (
        groups.size < _LEAST_GROUPS
        or uses.max() > 1
        or (model.cost[groups.matrix.indices] < 0)[~is_exact[groups.rows]].any()
    ):
        return None
    site[uses == 0] = -1
    options, costs = groups.matrix.indices, model.cost[groups.matrix.indices]
    linked = site[options] >= 0
    floor, cap = groups.reduce(np.minimum, costs, 0.0), groups.reduce(np.minimum, np.where(linked, np.inf, costs), 0.0)
    unlinked = groups.reduce(np.maximum, np.where(~linked & (costs == cap[groups.rows]), options, -1), -1)
    starts, options = np.append(0, np.cumsum(groups.count(linked))), options[linked]
    rows, cap, unit = _scaled(starts, site[options].astype(np.int32), costs[linked], floor, np.ones(len(cap)), cap)
    by_site, order = _transposed(rows, count, True)
    sizes, room, used = _capacities(model.block(Linear).rows, site)
    touching = {type(block): block.rows.count(uses[block.rows.matrix.indices] > 0) > 0 for block in model.blocks}
    kept = {type(block): block.rows.where(~touching[type(block)]) for block in model.blocks}
    others = model.block(Linear).rows.where(touching[Linear] & ~used)
    pooled = _pooled(groups, sizes, room)
    kept[Linear] = Affine.stacked([kept[Linear], _without_options(Affine.stacked([others, pooled]), groups, is_exact)])
    blocks = tuple(kind(rows) for kind, rows in kept.items())
    rest = replace(model, blocks=blocks, cost=np.where(uses > 0, 0, model.cost), offset=model.offset + math.fsum(floor))
    complete = not (
        touching[Conflicts].any()
        or touching[AtMostOne].any()
        or others.size
        or touching[Links].sum() > len(options)
        or touching[Covers].sum() + touching[ExactlyOne].sum() / 2 > groups.size
    )
    options = options[order]
    return Stars(rows, by_site, cap, unit, rest, complete, _nothing(), floor, options, sizes[options], room, unlinked)


def _pooled(groups: Affine, sizes: np.ndarray, room: np.ndarray) -> Affine:
    """The sum of the capacities. It follows from them, but with it the prices need not find how many sites to open."""
    sites, options = np.flatnonzero(room < np.inf), groups.matrix.indices
    columns, amounts = np.append(sites, options), np.append(room[sites], -sizes[options])
    return Affine.of(np.full(1, _ROUNDING * room[sites].sum()), np.zeros(len(columns), np.intp), columns, amounts)


def _without_options(rows: Affine, groups: Affine, is_exact: np.ndarray) -> Affine:
    """Weaker rows, in which each customer takes the option that does a row the most good."""
    group = np.full(max(groups.matrix.indices.max(), rows.matrix.indices.max(initial=0)) + 1, -1)
    group[groups.matrix.indices] = groups.rows
    owners, data = group[rows.matrix.indices], rows.matrix.data
    keys, cell = np.unique((rows.rows * groups.size + owners)[owners >= 0], return_inverse=True)
    best, gains = np.full(len(keys), -np.inf), np.bincount(cell, np.maximum(data[owners >= 0], 0))
    np.maximum.at(best, cell, data[owners >= 0])
    row, customer = np.divmod(keys, groups.size)
    best = np.where(np.bincount(cell) < groups.lengths[customer], np.maximum(best, 0), best)
    best = np.where(~is_exact[customer] & (gains > 0), gains, best)
    constant = rows.constant + np.bincount(row, best + _ROUNDING * np.abs(best), rows.size)
    return Affine.of(constant, rows.rows, rows.matrix.indices, data * (owners < 0))


def _capacities(rows: Affine, site: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each option's size, each site's room, and the rows that say so: one a site, on it and its options alone."""
    data, columns = rows.matrix.data, rows.matrix.indices
    owner = rows.reduce(np.maximum, site[columns], -1)
    is_option, is_owner = (site[columns] == owner[rows.rows]) & (data < 0), columns == owner[rows.rows]
    fitting = np.flatnonzero((owner >= 0) & (rows.count(is_option | is_owner) == rows.lengths))
    used, sizes, room = np.zeros(rows.size, bool), np.zeros(len(site)), np.full(len(site), np.inf)
    used[fitting[np.unique(owner[fitting], return_index=True)[1]]] = True
    sizes[columns[is_option & used[rows.rows]]] = -data[is_option & used[rows.rows]]
    room[owner[used]] = np.maximum(rows.constant + rows.by_row(data * is_owner), 0)[used]
    return sizes, room, used


def _scaled(
    starts: np.ndarray, sites: np.ndarray, costs: np.ndarray, floor: np.ndarray, weights: np.ndarray, cap: np.ndarray
) -> tuple[Lists, np.ndarray, float]:
    """Weighted, above each floor, in a unit that makes the dearest about 2¹⁰⁰. Also the caps and the unit."""
    dearest = np.where(cap < np.inf, cap, costs.max()) - floor
    unit = 2.0 ** max(math.frexp(float((weights * dearest).max()))[1] - 100, -1000)
    scaled = np.empty(len(costs), np.float32)
    _scale.compiled(starts, costs, floor, weights / unit, scaled)
    return Lists(starts, sites, scaled), (cap - floor) * (weights / unit), unit


@lean
def _scale(starts: Int64s, costs: Float64s, floor: Float64s, factors: Float64s, scaled: Float32s) -> None:
    for customer in range(len(floor)):
        for entry in range(np.uint64(starts[customer]), np.uint64(starts[customer + 1])):
            cost = (costs[entry] - floor[customer]) * factors[customer]
            near = np.float32(cost)
            scaled[entry] = 0.0 if cost < _SMALLEST_NORMAL else near if near <= cost else cost * (1 - 2.0**-23)


def _transposed(rows: Lists, width: int, with_order: bool) -> tuple[Lists, np.ndarray]:
    """The lists by site, and if asked where each entry came from."""
    starts, size = np.zeros(width + 2, np.int64), len(rows.items)
    columns = Lists(starts[:-1], np.empty(size, np.int32), np.empty(size, np.float32))
    order = np.empty(size * with_order, np.int64)
    _transpose.compiled(rows, starts, columns.items, columns.costs, order)
    return columns, order


@lean
def _transpose(rows: Lists, starts: Int64s, items: Int32s, costs: Float32s, order: Int64s) -> None:
    for site in rows.items:
        starts[site + 2] += 1
    for site in range(2, len(starts)):
        starts[site] += starts[site - 1]
    for customer in range(len(rows.starts) - 1):
        for entry in range(np.uint64(rows.starts[customer]), np.uint64(rows.starts[customer + 1])):
            place = np.uint64(starts[rows.items[entry] + 1])
            starts[rows.items[entry] + 1] += 1
            items[place], costs[place] = customer, rows.costs[entry]
            if len(order):
                order[place] = entry
