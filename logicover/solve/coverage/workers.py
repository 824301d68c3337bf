"""The workers for coverage. A move costs them a fraction of what it costs the general annealing."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from logicover.model.model import Model
from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Post, Worker
from logicover.solve.cover.search.rivals import conflicts_among
from logicover.solve.coverage.annealing import CoverageAnnealing
from logicover.solve.coverage.coverage import Coverage
from logicover.solve.exact.mip import is_small
from logicover.solve.heuristics.cycles import Cycles, is_nearly_over

_CORE_SHARES = (4, 2, 8)  # further columns for each member, in turn
_NOTHING = np.zeros(0, np.intp)


def is_coverage(context: Context) -> bool:
    return not is_small(context) and context.derived(Coverage.of) is not None


def _whole(model: Model) -> tuple[Coverage, csr_array]:
    coverage = Coverage.of(model)
    assert coverage
    coverage = coverage.only(np.ones(model.decisions, bool))
    return coverage, conflicts_among(model, coverage.columns)


def _undo(coverage: Coverage, model: Model) -> Callable[[np.ndarray], np.ndarray]:
    return lambda chosen: np.bincount(coverage.columns[chosen], minlength=model.decisions) > 0


def _construct(context: Context, post: Post, random: np.random.Generator) -> Work:
    coverage, conflicts = context.derived(_whole)
    for members in _NOTHING, *([] if context.start is None else [np.flatnonzero(context.start[coverage.columns])]):
        annealing = CoverageAnnealing(coverage, conflicts, random)
        yield from annealing.construct(members)
        if annealing.cost < context.incumbent.cost:
            post(context.priced(_undo(coverage, context.model)(annealing.best)))


def _anneal(context: Context, post: Post, random: np.random.Generator, guided: bool = False) -> Work:
    """A guided one has a new core for each cycle. With conflicts the relaxation is too poor a guide for that."""
    (whole, conflicts), cycles = context.derived(_whole), Cycles(context, growth=3 if guided else 6)
    coverage, has_core = whole, guided and not conflicts.nnz
    for number in cycles:
        if has_core:
            core = context.relaxation.promising(_CORE_SHARES[number % 3], random)
            known = context.incumbent.answer
            coverage = whole.only((core if known is None else core | known)[whole.columns])
            conflicts = csr_array((len(coverage.columns),) * 2)
            yield 3 * whole.matrix.nnz
        if has_core or not number:
            annealing = CoverageAnnealing(coverage, conflicts, random)
            yield from annealing.construct(_NOTHING)
        yield from cycles.play(annealing, post, _undo(coverage, context.model))


FIRST_COVERAGE = Worker("first coverage", _construct, 1.0, accepts=is_coverage)
COVERAGE = Worker(
    "coverage",
    _anneal,
    1.5,
    accepts=is_coverage,
    urgent=is_nearly_over,
    copies=lambda threads: max(1, threads - 1 - threads // 3),
)
GUIDED_COVERAGE = Worker(
    "guided coverage",
    partial(_anneal, guided=True),
    2.5,
    accepts=is_coverage,
    ready=lambda context: context.relaxation is not None,
    urgent=is_nearly_over,
    copies=lambda threads: max(1, threads // 3),
)
