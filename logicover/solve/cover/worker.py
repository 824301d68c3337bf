"""The methods for covers as a worker: on a model that is a cover, or is one but for a few rows that may not bind."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from logicover.model.blocks import Covers
from logicover.model.model import Model
from logicover.model.program import Program
from logicover.solve.core.scheduler import END_OF_TURN, Work
from logicover.solve.core.worker import Context, Offer, Post, Worker
from logicover.solve.cover.methods import solve_cover

_FEW_ROWS = 0.01  # for each cover row


def _other_rows(model: Model) -> int:
    return sum(block.rows.size for block in model.blocks if not isinstance(block, Covers))


def is_cover(model: Model) -> bool:
    return not (model.definitions or model.connectivity.size or _other_rows(model))


def _is_nearly_a_cover(context: Context) -> bool:
    model = context.model
    few = _other_rows(model) <= _FEW_ROWS * model.block(Covers).rows.size
    return few and not (model.definitions or model.connectivity.size) and bool(model.cost.any())


def _cover(context: Context, post: Post, random: np.random.Generator) -> Work:
    """Its bounds always hold. Among other rows it has a short try, and then goes on only if its answer met them."""
    model, run, start = context.model, context.run, context.start
    rows, count, alone = model.block(Covers).rows, model.decisions, is_cover(model)
    program = Program(rows.over(count), -rows.constant, model.cost, np.zeros(count), np.ones(count))
    target = context.incumbent.target
    settings = replace(context.settings, target=None if target is None else target - model.offset)

    def bound_of(bound: float) -> float:
        return bound + model.offset - (2.0**-50 * (abs(bound) + abs(model.offset)) if model.offset else 0.0)

    def offer(chosen: np.ndarray, bound: float) -> Offer:
        return context.priced(chosen)._replace(bound=bound_of(bound))

    def watch(solved: Any, chosen: np.ndarray, bound: float) -> None:
        if solved is program:
            post(offer(chosen, bound))

    run = replace(run, listener=None, watcher=watch if run.listener or run.watcher else None)
    if not alone:  # greedy's bound is enough to refute a budget that is far too small
        outcome = solve_cover(program, replace(settings, method="greedy"), run, start)
        post(Offer(bound=bound_of(outcome.bound)))
        yield END_OF_TURN
    for share in (0.15, 1) if run.timed and not alone else (1,):
        outcome = solve_cover(program, settings, replace(run.share(share), threads=run.threads if alone else 1), start)
        assert outcome.chosen is not None  # presolve has found any row that cannot be met
        post(found := offer(start := outcome.chosen, outcome.bound))
        if alone:
            post(Offer(note="; ".join(outcome.notes), stop=outcome.stop))
        yield model.nonzeros
        if found.cost == np.inf:
            return


COVER = Worker("cover", _cover, 2.0, accepts=_is_nearly_a_cover)
