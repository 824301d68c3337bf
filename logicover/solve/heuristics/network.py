"""A model as the flat arrays that the local search's kernels work on.

Constraints and definitions are all rows with an activity. A *local* row keeps the slopes of its values up to date. A
*global* one, such as a budget, would change them all at every flip: it gives them a price instead, and is looked at
when a flip is scored. Conflicts, links and groups are never broken, and pairwise costs need no row at all.
"""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from logicover.model.affine import Affine
from logicover.model.blocks import AtMostOne, Conflicts, ExactlyOne, Links
from logicover.model.concave import Concave
from logicover.model.curves import Curves
from logicover.model.minima import Minima
from logicover.model.model import Model
from logicover.model.nearest import Nearest
from logicover.model.tables import Tables
from logicover.model.thresholds import Thresholds
from logicover.runtime.arrays import Array, Float64s, Int32Matrix, Int64s, UInt32s

HARD, STEP, HINGE, CURVE, NEAREST, PRICED, PIECE, EXACTLY_ONE, AT_MOST_ONE = range(9)
"""The kinds of row: a constraint; a threshold; min(0, row); a curve; a cheapest option; a constraint with a
multiplier; one piece of a minimum; and the two kinds of group."""
GLOBAL, LOCAL, PAIRS, CONFLICTS, NEEDS, DEPENDENTS = range(6)
"""A value's lists: its rows, the decisions that it shares a cost or a conflict with, and its links both ways."""

_ROW_FIELDS = {
    "activity": "f8",
    "calm": "f4",  # while a local row's activity stays at least this, it affects nothing
    "kind": "i1",
    "is_global": "?",
    "is_nested": "?",  # whether adding one of its own decisions may not be the way to raise it
    "weight": "f8",  # a penalty, a multiplier, or what the value that it defines is worth
    "cost": "f8",  # of that value
    "owner": "i4",  # that value, if some row holds it; for a group, its member
    "start": "u4",
    "stop": "u4",
    "unit": "f4",  # the coefficient, if all are the same
    "base": "f8",  # a threshold's least activity, a cheapest option's cap, a piece's aim, or a place in `curves`
    "stiffness": "f8",  # how fast a multiplier's penalty grows; for a threshold, its partial credit
    "price": "f8",
    "reach": "f8",  # about how far one move shifts the activity
}
ROW = np.dtype(list(_ROW_FIELDS.items()), align=True)

_FEW_GLOBAL_ROWS = 4  # for each decision, beyond which keeping slopes is the cheaper
_LONG_ROW, _LONG_NESTED_ROW = 500, 32
_SMALL_DEMAND = 4
_WORTH_ORDERING = 200_000  # entries


class Network(NamedTuple):
    """Values are renumbered so that neighbours lie together in memory, with the decisions still first."""

    decisions: int
    lists: Annotated[Any, Array(np.uint32, 3)]  # by value and kind of list: its start and stop among the items
    items: UInt32s
    amounts: Float64s
    rows_of: Int32Matrix  # for each defined value, its first row and the one after its last
    outermost_first: Int64s  # the rows, each before those that define its values
    curves: Float64s  # for each, its shape and then its table's last count and entries, or else its floor and power


class Layout(NamedTuple):
    """A network, with what it takes to put a search of it in some state."""

    model: Model
    network: Network
    rows: np.ndarray
    sums: Affine  # each row in the model's own values; a cheapest option has its costs for coefficients
    order: np.ndarray  # the model's number for each value
    number: np.ndarray  # the reverse
    defined: np.ndarray  # the model's number for the value that each row defines, or −1

    @classmethod
    def of(cls, model: Model) -> Layout:
        count, size = model.decisions, model.domain.size
        held = model.inputs()
        parts, pairs = _parts(model, held)
        sums = Affine.stacked([part.sums for part in parts])
        kinds = np.concatenate([np.broadcast_to(kind, some.size) for some, kind, _ in parts])
        defined = np.concatenate([np.broadcast_to(values, some.size) for some, _, values in parts])
        rows = _described(model, sums, kinds, defined)
        rows["base"][kinds == CURVE], curves = _curves(model)
        rows["owner"] = np.where((defined >= 0) & (held[defined] | (kinds == PIECE)), defined, -1)
        order, row_order = _local_order(sums, rows, count, size)
        number = np.argsort(order).astype(np.int32)
        rows = rows[row_order]
        sums = sums.take(row_order)
        defined = defined[row_order]
        owned = np.flatnonzero(rows["owner"] >= 0)
        rows["owner"][owned] = number[rows["owner"][owned]]
        rows_of = np.zeros((size, 2), np.int32)
        rows_of[rows["owner"][owned[::-1]], 0], rows_of[rows["owner"][owned], 1] = owned[::-1], owned + 1

        def renumbered(matrix: Any) -> csr_array:
            return csr_array((matrix.data, number[matrix.indices], matrix.indptr), (matrix.shape[0], size))

        down, wide = renumbered(sums.matrix), rows["is_global"][sums.rows]
        needs = _adjacency(number[model.block(Links).pairs], size)
        one_way = _adjacency(number[model.block(Conflicts).pairs], size)
        ups = (_transposed(down, side) for side in (wide, ~wide))
        matrices = [*ups, renumbered(pairs[order]), one_way + one_way.T, needs, needs.T.tocsr(), down]
        firsts = np.cumsum([0, *(matrix.nnz for matrix in matrices)])
        starts = [first + matrix.indptr for first, matrix in zip(firsts, matrices, strict=False)]
        rows["start"], rows["stop"] = starts[-1][:-1], starts[-1][1:]
        lists = np.empty((size, 6, 2), np.uint32)
        for kind, ends in enumerate(starts[:-1]):
            lists[:, kind, 0], lists[:, kind, 1] = ends[:-1], ends[1:]
        items = np.concatenate([matrix.indices for matrix in matrices]).astype(np.int32, copy=False).view(np.uint32)
        amounts = np.concatenate([matrix.data for matrix in matrices], dtype=np.float64)
        depth = np.append(
            np.repeat(
                np.arange(len(parts) + 1)[: len(model.definitions) + 1], [count, *(d.size for d in model.definitions)]
            ),
            len(parts) + 1,
        )
        network = Network(count, lists, items, amounts, rows_of, np.argsort(-depth[defined], kind="stable"), curves)
        return cls(model, network, rows, sums, order, number, defined)


class _Part(NamedTuple):
    sums: Affine
    kinds: Any
    defined: Any = -1


def _parts(model: Model, held: np.ndarray) -> tuple[list[_Part], csr_array]:
    """The rows, and the pairwise costs."""
    parts = [
        _Part(model.rows(ExactlyOne, AtMostOne, Conflicts, Links), HARD),
        _Part(model.block(ExactlyOne).groups, EXACTLY_ONE),
        _Part(-model.block(AtMostOne).rows, AT_MOST_ONE),
    ]
    size = model.domain.size
    pairs = csr_array((size, size))
    for definition, span in model.spans():
        values = np.arange(span.start, span.stop)
        if isinstance(definition, Thresholds):
            rows = definition.rows
            plain = rows.count((rows.matrix.data == 1) & (rows.matrix.indices < model.decisions))
            product = (rows.lengths == 2) & (plain == 2) & (rows.constant == -2) & ~held[span]
            ends = tuple(rows.where(product).matrix.indices.reshape(-1, 2).T)
            pairs += csr_array((model.cost[span][product], ends), (size, size))
            parts.append(_Part(rows.where(~product), STEP, values[~product]))
        elif isinstance(definition, Minima):
            hinge = np.bincount(definition.owners) == 1
            caps = np.flatnonzero(~hinge & np.isfinite(definition.cap))
            owners = np.append(definition.owners, caps)
            order = np.argsort(owners, kind="stable")
            pieces = Affine.stacked([definition.pieces, Affine.fixed(definition.cap[caps])]).take(order)
            parts.append(_Part(pieces, np.where(hinge, HINGE, PIECE)[owners[order]], values[owners[order]]))
        elif isinstance(definition, Curves):
            parts.append(_Part(definition.sums, CURVE, values))
        else:
            assert isinstance(definition, Nearest)
            options = definition.costs, definition.picks.astype(np.int32), definition.starts.astype(np.int32)
            parts.append(
                _Part(Affine.of_matrix(csr_array(options, (definition.size, size)), definition.cap), NEAREST, values)
            )
    return parts, (pairs + pairs.T).tocsr()


def _curves(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Where each curve starts among their numbers, and those."""
    lengths, numbers = [np.zeros(1, np.intp)], [np.zeros(0)]
    for curves in model.definitions:
        if isinstance(curves, Tables):
            heads = np.column_stack([np.full(curves.size, curves.shape), np.diff(curves.starts) - 1])
            numbers.append(np.insert(curves.entries, np.repeat(curves.starts[:-1], 2), heads.ravel()))
            lengths.append(np.diff(curves.starts) + 2)
        elif isinstance(curves, Curves):
            own = (curves.floor, curves.power) if isinstance(curves, Concave) else np.zeros((2, curves.size))
            numbers.append(np.column_stack([np.full(curves.size, curves.shape), *own]).ravel())
            lengths.append(np.full(curves.size, 3))
    return np.cumsum(np.concatenate(lengths))[:-1], np.concatenate(numbers)


def _described(model: Model, sums: Affine, kinds: np.ndarray, defined: np.ndarray) -> np.ndarray:
    rows, data, columns = np.zeros(sums.size, ROW), sums.matrix.data, sums.matrix.indices
    least, most = sums.reduce(np.minimum, data, 0.0), sums.reduce(np.maximum, data, 0.0)
    lengths, low = sums.lengths, model.domain.range_of(sums)[0]
    on_defined, negatives = sums.count(columns >= model.decisions), sums.count(data < 0)
    clause_like = (kinds == NEAREST) | ((negatives <= 1) & (least * most < 0) | (least == most) & (least > 0)) & (
        -low <= _SMALL_DEMAND * most
    )
    wide = ~clause_like & (kinds < EXACTLY_ONE)
    crowding = sums.by_row(np.bincount(columns[wide[sums.rows]], minlength=model.domain.size)[columns])
    wide &= (crowding <= _FEW_GLOBAL_ROWS * lengths) & (on_defined == 0) | (lengths > _LONG_ROW)
    wide |= (kinds >= PIECE) | (kinds != NEAREST) & (
        (on_defined > _LONG_NESTED_ROW) | (sums.count(~model.domain.boolean[columns]) > 0)
    )
    rows["kind"], rows["is_global"] = np.where(wide & (kinds == HARD), PRICED, kinds), wide
    rows["is_nested"] = ~wide & (kinds != NEAREST) & (kinds != CURVE) & ((on_defined > 0) | (most < 0))
    rows["calm"] = np.where(wide | (kinds == NEAREST) | (kinds == CURVE), np.inf, np.maximum(-least, 0) * 1.001)
    rows["unit"] = np.where((least == most) & (np.abs(least) == 1) & (kinds != NEAREST), least, 0)
    rows["cost"] = np.where(defined >= 0, model.cost[defined], 0)
    rows["base"] = np.select([kinds == NEAREST, kinds == STEP], [sums.constant, low], 0.0)
    # A move shifts a row of decisions by one entry, and a row of defined values by as many as it changes.
    spans = np.minimum(model.domain.upper - model.domain.lower, np.finfo(float).max)
    changed = max(1.0, lengths[defined >= 0].sum() / max(model.decisions, 1))
    rows["reach"] = (
        sums.by_row(np.abs(data) * spans[columns])
        / np.maximum(lengths, 1)
        * np.where(on_defined > 0, np.sqrt(changed), 1)
    )
    return rows


def _local_order(sums: Affine, rows: np.ndarray, count: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Of the values, and of the rows. The pieces of a minimum stay together."""
    near = ~rows["is_global"] & (rows["kind"] != NEAREST)
    if sums.lengths[near].sum() < _WORTH_ORDERING:
        return np.arange(size), np.arange(sums.size)
    local = sums.where(near).placed(near).over(size)
    back = local.T.tocsr()
    links = np.append(back.indices + size, local.indices), np.append(back.indptr, local.indptr[1:] + back.nnz)
    graph = csr_array((np.ones(len(links[0]), bool), *links), (size + sums.size,) * 2)
    place = np.argsort(reverse_cuthill_mckee(graph, symmetric_mode=True))
    owned = np.flatnonzero(rows["owner"] >= 0)
    place[rows["owner"][owned]] = place[size + owned] + len(place)
    place[count:size] += 2 * len(place)
    return np.argsort(place[:size]), np.argsort(np.where(near, place[size:], -1), kind="stable")


def _adjacency(pairs: np.ndarray, size: int) -> csr_array:
    return csr_array((np.ones(len(pairs), np.int8), tuple(pairs.T)), (size, size))


def _transposed(matrix: csr_array, entries: np.ndarray) -> csr_array:
    """Of the marked entries alone."""
    ends = np.append(np.int32(0), np.cumsum(entries, dtype=np.int32))[matrix.indptr]
    return csr_array((matrix.data[entries], matrix.indices[entries], ends), matrix.shape).T.tocsr()
