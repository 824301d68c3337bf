"""From a grounded program to its model. The grounder says which rows define each auxiliary column."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from logicover.model.affine import Affine
from logicover.model.builder import Builder
from logicover.model.connectivity import Connectivity
from logicover.model.minima import minimum
from logicover.model.nearest import nearest
from logicover.model.program import CurveHelpers, Options, Program, RowBlock
from logicover.model.reductions import Reduction, presolved
from logicover.model.thresholds import conjunction, threshold
from logicover.model.unlisted import Held, Unlisted


def model_of(program: Program, held: Sequence[Held] = ()) -> Reduction:
    """Presolved. Its decisions are the candidates that are still open, and its costs omit the program's offset.

    Its unlisted terms have just the options that are `held`.
    """
    return presolved(as_grounded(program, held))


def as_grounded(program: Program, held: Sequence[Held] = ()) -> Reduction:
    """Before presolve."""
    return _Reader(program, held).reduction()


class _Reader:
    def __init__(self, program: Program, held: Sequence[Held]) -> None:
        self._program, count, width = program, program.candidates, len(program.cost)
        self._free, self._taken = program.lower[:count] < program.upper[:count], program.lower[:count] > 0
        self._builder = Builder(int(self._free.sum()))
        decisions = Affine.of_columns(np.where(self._free, np.cumsum(self._free) - 1, -1)).shifted(self._taken)
        self._known = Affine.stacked([decisions, Affine.fixed(np.zeros(program.helpers))])  # for each column
        self._waiting = np.arange(width) >= count
        # The options of a term always occur together, so one of them can stand for the term, at this scale.
        self._scale, self._is_option = np.ones(width), np.zeros(width, bool)
        for options in program.options:
            self._scale[options.helpers] = np.where(options.values == 0, 1, options.values)
            self._is_option[options.helpers] = self._is_option[options.fallbacks] = True
        # Each extreme is defined once the columns that make its options available are.
        self._extremes: list[tuple[np.ndarray, Callable[[], None]]] = [
            (options.offered.matrix.indices, partial(self._define_nearest, options)) for options in program.options
        ]
        for terms, some in zip(program.unlisted, held, strict=True):
            self._is_option[terms.helpers] = self._is_option[terms.fallbacks[terms.fallbacks >= 0]] = True
            inputs = np.zeros(0, np.intp) if terms.waived is None else terms.waived.matrix.indices
            self._extremes.append((inputs, partial(self._define_unlisted, terms, some)))
        for each in program.curves:
            self._is_option[each.helpers] = True
            self._extremes.append((each.curves.sums.matrix.indices, partial(self._define_curves, each)))

    def reduction(self) -> Reduction:
        program, builder = self._program, self._builder
        self._define_all()
        for block in program.blocks:
            if block.defines is None:
                builder.require(self._restated(self._rows(block)))
        builder.connect(Connectivity.joined([each.graph for each in program.connected]).substituted(self._known))
        barred = np.flatnonzero(
            (program.upper == 0) & program.integer & (np.arange(len(program.cost)) >= program.candidates)
        )
        builder.require(-self._known.take(barred))
        paid = np.flatnonzero((program.cost != 0) & ((self._known.lengths > 0) | (self._known.constant != 0)))
        model = builder.model(program.cost[paid] / self._scale[paid], self._known.take(paid), 0.0)
        return Reduction(model, np.flatnonzero(self._free), self._taken)

    def _rows(self, block: RowBlock) -> Affine:
        span = slice(block.start, block.stop)
        return Affine.of_matrix(self._program.A[span], -self._program.nu[span])

    def _restated(self, rows: Affine) -> Affine:
        """In the model's values."""
        if self._free.all() and rows.matrix.indices.max(initial=0) < len(self._free):
            return rows
        return rows.with_entries(rows.matrix.data / self._scale[rows.matrix.indices]).substituted(self._known)

    def _learn(self, columns: np.ndarray, expressions: Affine) -> None:
        self._known += expressions.summed(columns, self._known.size)
        self._waiting[columns] = False

    def _define_all(self) -> None:
        """A level at a time, from the innermost."""
        parts, owned = [], [np.zeros(0, np.intp)]
        for block in self._program.blocks:
            if block.defines is not None and not self._is_option[block.defines].any():
                parts.append(self._rows(block))
                owned.append(block.defines)
        rows, owners = Affine.stacked(parts), np.concatenate(owned)
        own = rows.matrix.indices == owners[rows.rows]
        # A Boolean column takes its ideal value if its rows allow that, and a continuous one is as large as they do.
        ideal = self._program.integer[owners] & self._program.sound[owners]
        constant = rows.constant + ideal * rows.by_row(rows.matrix.data * own)
        rows = Affine.of(constant, rows.rows, rows.matrix.indices, rows.matrix.data * ~own)
        while self._waiting.any():
            blocked = np.bincount(owners, rows.count(self._waiting[rows.matrix.indices]), len(self._waiting)) > 0
            ready = self._waiting & ~blocked & ~self._is_option
            for kind, define in (
                (self._program.integer, self._define_booleans),
                (~self._program.integer, self._define_minima),
            ):
                if len(columns := np.flatnonzero(ready & kind)):
                    mine = (ready & kind)[owners]
                    define(columns, self._restated(rows.where(mine)), np.searchsorted(columns, owners[mine]))
            extremes, self._extremes = self._extremes, []
            for inputs, define_extreme in extremes:
                if self._waiting[inputs].any():
                    self._extremes.append((inputs, define_extreme))
                else:
                    define_extreme()

    def _define_booleans(self, columns: np.ndarray, rows: Affine, owners: np.ndarray) -> None:
        holds = conjunction(self._builder, threshold(self._builder, rows), owners, len(columns))
        sound = self._program.sound[columns]
        self._learn(columns, holds.scaled(np.where(sound, 1.0, -1.0)).shifted(~sound))

    def _define_minima(self, columns: np.ndarray, rows: Affine, owners: np.ndarray) -> None:
        self._learn(columns, minimum(self._builder, rows, owners, self._program.upper[columns]))

    def _define_curves(self, own: CurveHelpers) -> None:
        values = own.curves.defined(self._builder, self._restated(own.curves.sums))
        self._learn(np.arange(own.helpers.start, own.helpers.stop), values)

    def _define_nearest(self, options: Options) -> None:
        """A term with no option gets the cost of its worst, and its fallback is then 1."""
        builder, size = self._builder, options.fallbacks.stop - options.fallbacks.start
        available = threshold(builder, self._restated(options.offered).shifted(-1))
        order = np.argsort(-options.values)
        order = order[np.argsort(options.terms[order].astype(np.min_scalar_type(size)), kind="stable")]
        terms, costs, worst = options.terms[order], -options.values[order], np.zeros(size)
        worst[terms], fallbacks = costs, np.arange(options.fallbacks.start, options.fallbacks.stop)
        least = nearest(builder, terms, available, order, costs, worst, fallbacks)
        standing = np.full(size, -1)
        standing[terms[costs != 0]] = options.helpers.start + order[costs != 0]
        self._learn(standing[standing >= 0], -least.where(standing >= 0))
        self._learn_fallbacks(fallbacks, available.summed(options.terms, size))
        self._waiting[options.helpers] = False

    def _define_unlisted(self, terms: Unlisted, held: Held) -> None:
        """A fallback is 1 only where it is known that no option is available, listed or not."""
        builder, (size, width) = self._builder, terms.source.shape
        offers = threshold(builder, self._restated(terms.offered).shifted(-1))
        starts, picks, costs = held.starts, held.columns, held.costs
        anything = offers.summed(np.zeros(width, np.intp), 1)
        some, own = Affine.fixed(np.ones(size)), (terms.fallbacks >= 0) & (~terms.bounded | (terms.waived is not None))
        if own.any():
            listed, anything = held.complete & ~terms.bounded, threshold(builder, anything.shifted(-1))
            options = Affine.of_matrix(csr_array((np.ones(len(picks)), picks, starts), (size, width)), np.zeros(size))
            some = options.where(listed).substituted(offers).placed(listed)
            some += anything.take(np.zeros(size, np.intp)).scaled(~listed * 1.0)
        if terms.waived is not None:
            waived = threshold(builder, self._restated(terms.waived).shifted(-1))
            picks, costs = np.insert(picks, starts[:-1], width + np.arange(size)), np.insert(costs, starts[:-1], 0.0)
            offers, starts, some = Affine.stacked([offers, waived]), starts + np.arange(size + 1), some + waived
        owners = np.repeat(np.arange(size, dtype=np.int32), np.diff(starts))
        helpers = np.arange(terms.helpers.start, terms.helpers.stop)
        self._learn(helpers, -nearest(builder, owners, offers, picks, costs, held.cap, helpers))
        self._learn_fallbacks(terms.fallbacks[own], some.where(own))
        if len(shared := terms.fallbacks[(terms.fallbacks >= 0) & ~own][:1]):
            self._learn_fallbacks(shared, anything)

    def _learn_fallbacks(self, columns: np.ndarray, options: Affine) -> None:
        """Each is 1 where its count of available options is 0. One that is barred is at once a row on those."""
        barred, spare = self._program.upper[columns] == 0, options.shifted(-1)
        self._builder.require(spare.where(barred))
        self._learn(columns, threshold(self._builder, spare.where(~barred)).complement().placed(~barred))
