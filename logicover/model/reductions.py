"""From a model to a smaller one, with the way back."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logicover.model.affine import Affine
from logicover.model.blocks import Linear
from logicover.model.builder import Builder
from logicover.model.canonical import greatest
from logicover.model.model import Model
from logicover.model.pairwise import Pairwise
from logicover.model.thresholds import conjunction
from logicover.tolerance import TOLERANCE

_MOST_PASSES = 6
_PENALTY = 2


class Reduction(NamedTuple):
    """An answer of the `model`, once undone, is one of the larger model and costs the same."""

    model: Model
    columns: np.ndarray  # the larger model's decision for each of these
    taken: np.ndarray  # its other decisions that are 1

    def undo(self, chosen: np.ndarray) -> np.ndarray:
        whole = self.taken.copy()
        whole[self.columns] = chosen
        return whole

    def then(self, inner: Reduction) -> Reduction:
        return Reduction(inner.model, self.columns[inner.columns], self.undo(inner.taken))


def restricted(model: Model, free: np.ndarray, chosen: np.ndarray) -> Reduction:
    """With the decisions that are not `free` fixed as they are in a choice."""
    lower, upper = model.domain.lower.copy(), model.domain.upper.copy()
    lower[: model.decisions], upper[: model.decisions] = chosen & ~free, chosen | free
    return _rebuilt(model, lower, upper, None)


def presolved(reduction: Reduction) -> Reduction:
    """Without what the rows force and what nothing uses, and with pairwise costs in their canonical form."""
    for _ in range(_MOST_PASSES):
        model = reduction.model
        if model.is_contradictory:
            break
        (lower, upper), pairwise = _forced(model), Pairwise.of(model)
        unused = ~np.logical_or(*model.directions())[model.decisions :]
        if not (
            unused.any()
            or len(pairwise.values)
            or (lower > model.domain.lower).any()
            or (upper < model.domain.upper).any()
        ):
            break
        reduction = reduction.then(_rebuilt(model, lower, upper, pairwise))
    return reduction


def has_penalties(model: Model) -> bool:
    """Whether a step of some value costs more than twice the steps of all the cheaper ones together."""
    steps = np.sort((np.abs(model.cost) * (model.domain.upper - model.domain.lower))[model.cost != 0])
    return bool((steps[1:] > _PENALTY * np.cumsum(steps)[:-1]).any())


def within_reach(reduction: Reduction, cost: float) -> Reduction:
    """With each value fixed that no answer as good as this cost can move, so that it distracts no search."""
    model, domain = reduction.model, reduction.model.domain
    floor = model.objective.floor
    fixed = domain.boolean & (np.abs(model.cost) > cost - floor + TOLERANCE * (abs(cost) + abs(floor)))
    lower, upper = (
        np.where(fixed & (model.cost < 0), 1, domain.lower),
        np.where(fixed & (model.cost > 0), 0, domain.upper),
    )
    return presolved(reduction.then(_rebuilt(model, lower, upper, None))) if fixed.any() else reduction


def costing_at_most(model: Model, level: float) -> Reduction:
    """For a model whose one cost is a gain on a minimum: a model without costs, of the answers within the level."""
    paid, count = np.flatnonzero(model.cost), model.decisions
    limit = Affine.of_columns(paid).shifted((model.offset - level) / model.cost[paid] - model.origin[paid])
    blocks = tuple(Linear(Affine.stacked([b.rows, limit])) if isinstance(b, Linear) else b for b in model.blocks)
    limited = replace(model, blocks=blocks, cost=np.zeros(len(model.cost)), offset=0.0)
    return presolved(Reduction(limited, np.arange(count), np.zeros(count, bool)))


def with_row_as_objective(model: Model) -> Model | None:
    """A model whose answers cost only what they lack in the longest row, if that dwarfs the rest."""
    lengths = np.concatenate([block.rows.lengths for block in model.blocks])
    if len(lengths) < 1 or np.count_nonzero(2 * lengths > lengths.max()) > 1:
        return None
    longest = [block.rows.lengths == lengths.max() for block in model.blocks]
    row = Affine.stacked([block.rows.where(marked) for block, marked in zip(model.blocks, longest, strict=True)])
    blocks = tuple(type(block)(block.rows.where(~marked)) for block, marked in zip(model.blocks, longest, strict=True))
    cost = -row.over(model.domain.size).toarray()[0] + 0.0
    return replace(model, blocks=blocks, cost=cost, origin=np.zeros(len(cost)), offset=-float(row.constant[0]))


def with_row_priced(model: Model, price: float) -> Model | None:
    """If just one row holds defined values: a relaxation without it, in which each unit that it lacks has a price."""
    holding = [block.rows.count(block.rows.matrix.indices >= model.decisions) > 0 for block in model.blocks]
    row = Affine.stacked([block.rows.where(marked) for block, marked in zip(model.blocks, holding, strict=True)])
    if row.size != 1:
        return None
    blocks = tuple(type(block)(block.rows.where(~marked)) for block, marked in zip(model.blocks, holding, strict=True))
    cost = model.cost - price * row.over(model.domain.size).toarray()[0]
    return replace(model, blocks=blocks, cost=cost, offset=model.offset - price * float(row.at(model.origin)[0]))


def _forced(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Bounds from the literals that a row cannot do without, and from rows that hold one value."""
    domain = model.domain
    lower, upper = domain.lower.copy(), domain.upper.copy()
    for rows in (block.rows for block in model.blocks):
        data, columns = rows.matrix.data, rows.matrix.indices
        if len(rows.constant) and (room := greatest(rows, domain)).min() < np.abs(data).max():
            needed = (np.abs(data) > room[rows.rows]) & domain.boolean[columns]
            lower[columns[needed & (data > 0)]], upper[columns[needed & (data < 0)]] = 1, 0
        single = rows.where(rows.lengths == 1)
        data, columns = single.matrix.data, single.matrix.indices
        np.maximum.at(lower, columns[data == 1], -single.constant[data == 1])
        np.minimum.at(upper, columns[data == -1], single.constant[data == -1])
    return lower, upper


def _rebuilt(model: Model, lower: np.ndarray, upper: np.ndarray, pairwise: Pairwise | None) -> Reduction:
    """The model within narrower bounds. One on a defined value becomes rows on that value's inputs."""
    count, domain, cost = model.decisions, model.domain, model.cost.copy()
    free = lower[:count] < upper[:count]
    builder, taken = Builder(int(free.sum())), lower[:count] > 0
    known = Affine.of_columns(np.where(free, np.cumsum(free) - 1, -1)).shifted(taken)
    builder.require(Affine.fixed(upper - lower).where(upper < lower))
    weights, terms = [np.zeros(0)], [Affine.fixed(np.zeros(0))]
    if pairwise is not None:
        owners, size = np.arange(pairwise.pairs.size) // 2, len(pairwise.values)
        products = conjunction(builder, known.take(pairwise.pairs.ravel()), owners, size)
        weights, terms = [cost[pairwise.values]], [pairwise.terms(known, products)]
        cost[pairwise.values] = 0
    used, raised, lowered = np.logical_or(*model.directions(cost)), lower > domain.lower, upper < domain.upper
    for definition, span in model.spans():
        for which, least, sign in (raised[span], lower[span], 1), (lowered[span], -upper[span], -1):
            if which.any():
                definition.require(builder, known, which, least, sign)
        wanted = used[span] & (lower[span] < upper[span])
        found = definition.rebuilt(builder, known, wanted).placed(wanted).shifted(np.where(wanted, 0, lower[span]))
        known = Affine.stacked([known, found])
    for block in model.blocks:
        rows = block.rows
        if free.all() and rows.matrix.indices.max(initial=-1) < count:
            builder.keep(block)
            continue
        # The bound that a row on one defined value gave is now required of its inputs.
        single, starts = rows.lengths == 1, rows.matrix.indptr[:-1]
        columns = rows.matrix.indices[starts[single]]
        single[single] = (
            (raised | lowered)[columns] & (columns >= count) & (np.abs(rows.matrix.data[starts[single]]) == 1)
        )
        builder.require(rows.where(~single).substituted(known))
    builder.connect(model.connectivity.substituted(known))
    paid = np.flatnonzero(cost)
    terms.append(known.take(paid).shifted(-model.origin[paid]))
    smaller = builder.model(np.concatenate([*weights, cost[paid]]), Affine.stacked(terms), model.offset)
    return Reduction(smaller, np.flatnonzero(free), taken)
