"""Which columns conflict with which, and the members among each column's rivals."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from logicover.model.affine import Affine
from logicover.model.blocks import AtMostOne, Conflicts
from logicover.model.model import Model
from logicover.runtime.arrays import Int32s, UInt32s
from logicover.runtime.jit import subroutine
from logicover.solve.cover.search.cover import INDEX

_PAIRS_A_NONZERO = 30  # the most that groups may come to, as conflicts


def has_few_pairs(model: Model) -> bool:
    """Whether its groups are short enough to be listed as conflicts."""
    return bool(
        (model.block(AtMostOne).rows.lengths.astype(np.float64) ** 2).sum() <= _PAIRS_A_NONZERO * model.nonzeros
    )


def conflicts_among(model: Model, columns: np.ndarray) -> csr_array:
    """The pairs of these decisions that cannot both be chosen, both ways round, numbered in the order given."""
    groups = Affine.stacked([model.block(kind).rows for kind in (Conflicts, AtMostOne)]).over(model.decisions)[
        :, columns
    ]
    conflicts = (groups.T @ groups).tocsr()
    conflicts.data[conflicts.indices == np.repeat(np.arange(len(columns)), np.diff(conflicts.indptr))] = 0
    conflicts.eliminate_zeros()
    return conflicts


class Rivals(NamedTuple):
    start: UInt32s
    columns: UInt32s
    members: Int32s  # how many of each column's rivals are members
    which: UInt32s  # their exclusive or

    @classmethod
    def of(cls, conflicts: csr_array) -> Rivals:
        """With no members."""
        start, width = conflicts.indptr.astype(INDEX), conflicts.shape[0]
        return cls(start, conflicts.indices.astype(INDEX), np.zeros(width, np.int32), np.zeros(width, INDEX))


@subroutine
def tell(rivals: Rivals, column: Any, step: int) -> None:
    """A column has come in, or with a step of −1 gone out."""
    for entry in range(rivals.start[column], rivals.start[column + 1]):
        rivals.members[rivals.columns[entry]] += step
        rivals.which[rivals.columns[entry]] ^= column
