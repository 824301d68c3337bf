"""The first answer: greedy with repair, from nothing and from the user's start. It calls no solver."""

from __future__ import annotations

import math
import time
from collections.abc import Generator

import numpy as np

from logicover.model.blocks import Links
from logicover.model.model import Model
from logicover.runtime.compiler import is_compiling
from logicover.runtime.warming import forms_of, missing
from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Post, Worker
from logicover.solve.exact.mip import is_small
from logicover.solve.heuristics import construction
from logicover.solve.heuristics.annealing import Annealing
from logicover.solve.heuristics.network import Layout
from logicover.solve.heuristics.search import LocalSearch
from logicover.solve.medians import swaps
from logicover.solve.medians.interchange import Interchange, is_median

_REPAIRING_SWEEPS = 60
_COLD_SWEEPS = 8
_RETRIES = 8  # of the repair, if no other worker will follow
_HEAD_START = 0.3  # seconds
_COMPILING_SECONDS = 8.0  # that the kernels for pruning may take
_DIRECT_WORK = 2e7  # up to which pruning does without the kernels


def sites_of(model: Model) -> np.ndarray:
    """The decisions that several others need."""
    return np.flatnonzero(np.bincount(model.block(Links).pairs[:, 1]) > 2)


def completed(
    layout: Layout,
    members: np.ndarray,
    random: np.random.Generator,
    sweeps: int,
    brief: bool = False,
    scattered: bool = False,
) -> Generator[int, None, LocalSearch]:
    """Returns a search that has added to these members greedily, and then mended the rows that were still broken."""
    search = LocalSearch(layout, members, random, brief)
    yield from search.construct(scattered)
    if sweeps and len(members) and search.tally["broken"]:  # a cold repair keeps most of a good start
        yield from search.quench(1e-9 * search.scale(), _COLD_SWEEPS, math.inf)
    # Greedy opens a site for the one decision that asks, and it takes moves to put the sites where they serve many.
    has_sites = bool(len(sites_of(layout.model)))
    if sweeps and (search.tally["broken"] or has_sites):
        yield from Annealing(search).repair(sweeps, polish=has_sites)
    return search


def _must_wait_for_kernels(context: Context) -> bool:
    kernel = swaps.drop_spare if context.derived(is_median) else construction.drop_spare
    forms = forms_of([kernel])  # with pieces, and without
    return is_compiling() or bool(missing(forms[:1] if context.model.connectivity.size else forms[-1:]))


def pruned(context: Context, chosen: np.ndarray) -> np.ndarray:
    """A part of a valid choice from which no member can be dropped at no loss. The dearest are tried first."""
    model, members = context.model, np.flatnonzero(chosen)
    members, cost = members[np.argsort(-model.cost[members], kind="stable")], model.cost_of(chosen)
    if len(members) * (model.nonzeros + 30_000) > _DIRECT_WORK:
        if context.run.remaining < _COMPILING_SECONDS and _must_wait_for_kernels(context):
            return chosen
        search: Interchange | LocalSearch
        if context.derived(is_median):
            (search := Interchange(context, members[::-1], np.random.default_rng(0))).drop_spare()
        else:
            (search := LocalSearch(context.derived(Layout.of), members, np.random.default_rng(0))).drop_spare(members)
        return search.chosen if model.cost_of(search.chosen) <= cost + context.incumbent.tolerance(cost) / 4 else chosen
    chosen, size = chosen.copy(), math.inf
    while size > (size := int(np.count_nonzero(chosen))):
        for member in members[chosen[members]]:
            chosen[member] = False
            less = model.cost_of(chosen)
            chosen[member], cost = less > cost, min(less, cost)
    return chosen


def costs_of_prefixes(model: Model, order: np.ndarray) -> np.ndarray:
    """For a model without rows: the cost of no decisions, of the first, of the first two, and so on."""
    turns = np.argsort(order)
    if len(order) * (model.nonzeros + 30_000) <= 10 * _DIRECT_WORK:
        return np.array([model.cost_of(turns < count) for count in range(len(order) + 1)])
    search = LocalSearch(Layout.of(model), order[:0], np.random.default_rng(0))
    return np.array([search.add(order[max(count - 1, 0) : count]) for count in range(len(order) + 1)])


def _greedy(context: Context, post: Post, random: np.random.Generator) -> Work:
    model, alone = context.model, context.settings.method == "greedy"
    starts = [*([] if context.start is None else [context.start]), np.zeros(model.decisions, bool)]
    retries = _RETRIES if alone and context.incumbent.answer is None else 0
    scattering = len(starts) if model.connectivity.size else -1
    starts += starts[-1:] * (scattering >= 0)
    for number, start in enumerate(starts):
        search = yield from completed(
            context.derived(Layout.of), np.flatnonzero(start), random, _REPAIRING_SWEEPS, alone, number == scattering
        )
        if not search.tally["broken"]:
            search.drop_spare(np.argsort(-model.cost[: model.decisions], kind="stable"))
            post(context.priced(search.chosen))
            retries = 0
        elif retries and number == len(starts) - 1:
            starts.append(search.chosen ^ (random.random(model.decisions) < 3 / model.decisions))
            retries -= 1


def _is_ready(context: Context) -> bool:
    """The solver proves most small models before the kernels would have loaded, and so has a head start."""
    waits = (
        context.settings.method == "auto" and context.run.timed and is_small(context) and "mip" not in context.finished
    )
    return not waits or context.spent > 0.05 or time.monotonic() > context.started + _HEAD_START


GREEDY = Worker("greedy", _greedy, 1.0, ready=_is_ready, urgent=lambda _: True)
