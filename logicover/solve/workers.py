"""The workers that `auto` gives a model. Offers are accepted in this order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from logicover.solve.core.worker import Context, Worker
from logicover.solve.cover.spaced import SPACED
from logicover.solve.cover.worker import COVER
from logicover.solve.coverage.workers import COVERAGE, GUIDED_COVERAGE, is_coverage
from logicover.solve.exact.cores import CORES
from logicover.solve.exact.fixing import FIXINGS
from logicover.solve.exact.mip import MIP
from logicover.solve.heuristics.annealing import ANNEALING
from logicover.solve.heuristics.greedy import GREEDY
from logicover.solve.heuristics.guided import GUIDED
from logicover.solve.heuristics.lns import LNS
from logicover.solve.medians.interchange import DESCENT, INTERCHANGE, ROUNDING, is_median
from logicover.solve.medians.stars import Stars
from logicover.solve.medians.volume import ENTRIES_A_SITE, VOLUME
from logicover.solve.relaxations.frank_wolfe import FRANK_WOLFE, is_concave_gain
from logicover.solve.relaxations.lagrangian import RELAXATION

_LARGE, _HUGE = 100_000, 2_500_000  # nonzeros


def is_large(context: Context) -> bool:
    return context.model.nonzeros > _LARGE


def _swaps_suffice(context: Context) -> bool:
    """Whether a large median has an answer, and only quotas for rules; or is too large for the general search."""
    model = context.model
    if not is_large(context) or context.incumbent.answer is None or not context.derived(is_median):
        return False
    entries = model.rows().matrix
    return model.nonzeros > _HUGE or (entries.nnz <= 6 * model.decisions and bool((np.abs(entries.data) == 1).all()))


def _volume_suffices(context: Context) -> bool:
    stars = context.derived(Stars.of) if is_large(context) and VOLUME.accepts(context) else None
    if stars is None or not stars.complete:
        return False
    sites = np.count_nonzero(np.diff(stars.by_site.starts))
    return stars.rest.rows().matrix.nnz <= ENTRIES_A_SITE * sites + 1000 or context.model.nonzeros > _HUGE / 3


def _tangents_suffice(context: Context) -> bool:
    """Whether concave gains are so large that only a core of them is worth a search, and no rows of tangents are."""
    return context.model.nonzeros > _HUGE / 4 and context.derived(is_concave_gain)


def _core_suffices(context: Context) -> bool:
    return _swaps_suffice(context) or (_tangents_suffice(context) and context.incumbent.answer is not None)


def _coverage_suffices(context: Context) -> bool:
    return is_large(context) and context.incumbent.answer is not None and is_coverage(context)


def _unless(is_needless: Callable[[Context], bool], worker: Worker) -> Worker:
    return replace(worker, accepts=lambda context: not is_needless(context) and worker.accepts(context))


RELAXATIONS = (VOLUME, _unless(_volume_suffices, _unless(_tangents_suffice, RELAXATION)), FRANK_WOLFE)
FIRST_WORKERS = (DESCENT, _unless(_swaps_suffice, GREEDY))
WORKERS = (
    SPACED,
    COVERAGE,
    GUIDED_COVERAGE,
    _unless(_core_suffices, MIP),
    *FIRST_WORKERS,
    INTERCHANGE,
    ROUNDING,
    *RELAXATIONS,
    _unless(_coverage_suffices, _unless(_core_suffices, ANNEALING)),
    *FIXINGS,
    COVER,
    CORES,
    _unless(_coverage_suffices, _unless(_swaps_suffice, GUIDED)),
    _unless(_core_suffices, LNS),
)
