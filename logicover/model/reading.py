"""From a grounded program to its model. The grounder says which rows define each auxiliary column."""

from __future__ import annotations

import numpy as np

from logicover.model.affine import Affine
from logicover.model.builder import Builder
from logicover.model.minima import minimum
from logicover.model.nearest import nearest
from logicover.model.program import Options, Program, RowBlock
from logicover.model.reductions import Reduction, presolved
from logicover.model.thresholds import conjunction, threshold


def model_of(program: Program) -> Reduction:
    """Presolved. Its decisions are the candidates that are still open, and its costs omit the program's offset."""
    return presolved(_Reader(program).reduction())


class _Reader:
    def __init__(self, program: Program) -> None:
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

    def reduction(self) -> Reduction:
        program, builder = self._program, self._builder
        self._define_all()
        for block in program.blocks:
            if block.defines is None:
                builder.require(self._restated(self._rows(block)))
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
        options = list(self._program.options)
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
            for one in [one for one in options if not self._waiting[one.offered.matrix.indices].any()]:
                self._define_nearest(one)
                options.remove(one)

    def _define_booleans(self, columns: np.ndarray, rows: Affine, owners: np.ndarray) -> None:
        holds = conjunction(self._builder, threshold(self._builder, rows), owners, len(columns))
        sound = self._program.sound[columns]
        self._learn(columns, holds.scaled(np.where(sound, 1.0, -1.0)).shifted(~sound))

    def _define_minima(self, columns: np.ndarray, rows: Affine, owners: np.ndarray) -> None:
        self._learn(columns, minimum(self._builder, rows, owners, self._program.upper[columns]))

    def _define_nearest(self, options: Options) -> None:
        """A term with no option gets the cost of its worst, and its fallback is then 1."""
        builder, size = self._builder, options.fallbacks.stop - options.fallbacks.start
        available = threshold(builder, self._restated(options.offered).shifted(-1))
        order = np.argsort(-options.values)
        order = order[np.argsort(options.terms[order].astype(np.min_scalar_type(size)), kind="stable")]
        terms, costs, worst = options.terms[order], -options.values[order], np.zeros(size)
        worst[terms] = costs
        least = nearest(builder, terms, available.take(order), costs, worst)
        standing = np.full(size, -1)
        standing[terms[costs != 0]] = options.helpers.start + order[costs != 0]
        self._learn(standing[standing >= 0], -least.where(standing >= 0))
        some = threshold(builder, available.summed(options.terms, size).shifted(-1))
        self._learn(np.arange(options.fallbacks.start, options.fallbacks.stop), some.complement())
        self._waiting[options.helpers] = False
