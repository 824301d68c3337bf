"""A worker for a cover with conflicts, at equal costs and single demands: the swap search, with ejections.

It ends a few percent below the annealing on these, and its one kernel compiles in a tenth of the time.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from logicover.model.blocks import AtMostOne, Conflicts, Covers
from logicover.model.model import Model
from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Post, Worker
from logicover.solve.cover.search.cover import Cover
from logicover.solve.cover.search.locality import banded
from logicover.solve.cover.search.rivals import conflicts_among, has_few_pairs
from logicover.solve.cover.search.spacing import SpacedSearch
from logicover.solve.exact.mip import is_small

_FIRST_WEIGHT = 4
_WORK_A_CALL = 2_000_000
_LEAST_PATIENCE, _PASSES_OF_PATIENCE = 5e7, 300
_UNTIMED_SEARCHES = 2


class _Spaced(NamedTuple):
    cover: Cover
    conflicts: csr_array
    columns: np.ndarray  # the decision that each is

    @classmethod
    def of(cls, model: Model) -> _Spaced:
        matrix = model.block(Covers).rows.over(model.decisions)
        rows, columns = banded(matrix)
        cover = Cover.of_matrix(matrix[rows][:, columns], np.ones(len(rows)), np.ones(len(columns)))
        return cls(cover, conflicts_among(model, columns), columns)


def _is_spaced_cover(model: Model) -> bool:
    covers, apart = model.block(Covers).rows, [model.block(kind).rows for kind in (Conflicts, AtMostOne)]
    if model.definitions or model.connectivity.size or model.rows(Covers, Conflicts, AtMostOne).size:
        return False
    if not (covers.size and any(rows.size for rows in apart)) or (covers.constant != -1).any():
        return False
    costs = model.cost[covers.matrix.indices]
    return bool(costs.min() == costs.max() >= 0 <= model.cost.min()) and has_few_pairs(model)


def _search(context: Context, post: Post, random: np.random.Generator, briefly: bool = False) -> Work:
    """A search that stalls gives way to a new and more patient one. A brief one ends at its first answer."""
    cover, conflicts, columns = context.derived(_Spaced.of)
    patience, searches = max(_LEAST_PATIENCE, _PASSES_OF_PATIENCE * cover.size) / (10 if briefly else 1), 0
    while searches < (1 if briefly else np.inf if context.run.timed else _UNTIMED_SEARCHES):
        search = SpacedSearch(cover, conflicts, int(random.integers(2**63)), np.full(cover.height, _FIRST_WEIGHT))
        size, idle, work = np.inf, 0, max(_WORK_A_CALL, 10 * cover.size)
        while idle < patience and not (briefly and search.has_answer):
            search.advance(work, 0)
            idle += work
            if search.has_answer and (latest := float(search.state.best.sum())) < size:
                chosen, size, idle = np.zeros(cover.width, bool), latest, 0
                chosen[columns] = search.state.best
                if context.model.cost @ chosen + context.model.offset < context.incumbent.cost:
                    post(context.priced(chosen))
            yield work
        patience, searches = 2 * patience, searches + 1


def _accepts(context: Context) -> bool:
    return not is_small(context) and context.derived(_is_spaced_cover)


FIRST_SPACED = Worker("first spaced", partial(_search, briefly=True), 1.0, accepts=_accepts)
SPACED = Worker("spaced", _search, 4.0, accepts=_accepts, copies=lambda threads: max(1, threads // 2))
