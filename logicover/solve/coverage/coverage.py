"""A model read as coverage: rows that are worth something once any of their columns is chosen, and one limit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from logicover.model.affine import Affine
from logicover.model.blocks import AtMostOne, Conflicts
from logicover.model.model import Model
from logicover.model.thresholds import Thresholds
from logicover.solve.cover.search.locality import banded
from logicover.solve.cover.search.rivals import has_few_pairs

SIZE, GAIN = range(2)
"""The two totals of a choice. One is the objective, and the other is limited."""

_CACHED = 65_000  # rows and columns, up to which their order does not matter


class Coverage(NamedTuple):
    """A choice gains the `worth` of the rows that it covers, and what its columns bring of their `own`."""

    matrix: csr_array
    worth: np.ndarray
    own: np.ndarray
    size: np.ndarray
    limited: int  # `SIZE`, from above, or `GAIN`, from below
    limit: float
    is_exact: bool  # whether a limit on the number of members must be reached too
    offset: float  # what the model's cost has beside the objective
    columns: np.ndarray  # the decision that each is

    @classmethod
    def of(cls, model: Model) -> Coverage | None:
        """None if the model has anything else, apart from conflicts."""
        count, definitions = model.decisions, [each.rows for each in model.definitions if isinstance(each, Thresholds)]
        if not 0 < len(definitions) == len(model.definitions) or model.connectivity.size or not has_few_pairs(model):
            return None
        rows, limits = Affine.stacked(definitions), model.rows(Conflicts, AtMostOne)
        if (rows.constant != -1).any() or (rows.matrix.data != 1).any() or (rows.matrix.indices >= count).any():
            return None
        if limits.size not in (1, 2):
            return None
        limits = limits.take(np.argsort(-limits.constant))
        (row, *opposite), constant = limits.over(model.domain.size).toarray(), float(limits.constant[0])
        if opposite and (limits.constant.sum() or (row + opposite[0]).any() or (row[:count] != -1).any()):
            return None
        limited = GAIN if row[count:].any() else SIZE
        gain, size, limit = (row, model.cost, -constant) if limited == GAIN else (-model.cost, -row, constant)
        useful = np.flatnonzero(gain[count:])
        if size[count:].any() or size.min() < 0 or not size.any() or gain[count:].min() < 0 or not len(useful):
            return None
        matrix, offset = rows.take(useful).over(count), model.offset - float(model.cost @ model.origin)
        sums = gain[count:][useful], gain[:count], size[:count]
        return cls(matrix, *sums, limited, limit, bool(opposite), offset, np.arange(count))

    def only(self, kept: np.ndarray) -> Coverage:
        """With the columns that are marked. Those of a large one are ordered so that neighbours lie together."""
        matrix, worth, columns = self.matrix if kept.all() else self.matrix[:, kept], self.worth, np.flatnonzero(kept)
        if sum(matrix.shape) > _CACHED:
            rows, order = banded(matrix)
            matrix, worth, columns = matrix[rows][:, order], worth[rows], columns[order]
        own, size, decisions = self.own[columns], self.size[columns], self.columns[columns]
        return self._replace(matrix=matrix, worth=worth, own=own, size=size, columns=decisions)
