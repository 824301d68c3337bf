"""The way in for a general program: which searches it gets, in what order, and with how much of the run."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.model.program import Judge, Program
from logicover.outcome import Outcome, Stop
from logicover.runtime.run import Run
from logicover.solve.background import BackgroundSearch
from logicover.solve.general.board import Board, Shape
from logicover.solve.general.cover_first import CoverSolver, cover_first
from logicover.solve.general.coverage import coverage_in
from logicover.solve.general.coverage_search import CoverageSearch
from logicover.solve.general.median_search import MedianSearch
from logicover.solve.general.medians import medians_in
from logicover.solve.general.mip import Effort, solve_mip
from logicover.solve.general.packing import conflicts_in, pack_first
from logicover.solve.general.rows import Rows
from logicover.solve.general.standing import Standing
from logicover.solve.settings import Settings

_SMALL_NONZEROS = 20_000  # the solver proves most of these before the kernels would have loaded
_FIRST_STEPS = 300
_UNTIMED_NONZEROS = 200_000  # no limit on work reaches into the root of the solver's search, so size must bound it
_NONZEROS_A_SECOND = 20_000  # any more, and a search makes better use of the time
_BYTES_A_NONZERO = 600
_UNTIMED_WORK = 50_000_000  # the solver's steps times nonzeros
_STEP_OVERHEAD = 2000  # in nonzeros
_GRACE_SECONDS = 0.1

_TOO_LARGE = "the integer program does not fit in the memory limit"
_OUT_OF_WORK = "the search ended without a proof: give it a time limit, or use the method `exact`"


def solve_general(
    program: Program, settings: Settings, run: Run, start: np.ndarray | None, judge: Judge, solve_cover: CoverSolver
) -> Outcome:
    standing, rows = Standing(program, judge, run), Rows(program)
    if start is not None:
        start = np.asarray(start[: program.candidates], bool)
        standing.offer(start, "start")
    shape = None if standing.settled else shape_of(rows)
    if shape is not None:
        board = Board(standing, run, patient=False)
        with np.errstate(all="ignore"):
            shape.greedy(board)
        _collect(standing, board, "greedy")
    if len(rows.covers) and not standing.settled:
        cover_first(standing, rows, solve_cover, replace(settings, method="greedy"), run)
    if not standing.settled:
        pack_first(standing, rows, solve_cover, replace(settings, method="greedy"), run)
    if settings.method == "auto":
        _auto(standing, rows, shape, settings, solve_cover)
    elif settings.method == "exact" or standing.chosen is None:
        solve_mip(standing, settings.backend, standing.before_judging(), Effort(first=settings.method == "greedy"))
    return standing.outcome()


def shape_of(rows: Rows) -> Shape | None:
    if (medians := medians_in(rows)) is not None:
        return MedianSearch(medians)
    coverage = coverage_in(rows)
    return None if coverage is None else CoverageSearch(coverage)


def _auto(standing: Standing, rows: Rows, shape: Shape | None, settings: Settings, solve_cover: CoverSolver) -> None:
    nonzeros, run = standing.program.A.nnz, standing.before_judging()
    fits = nonzeros * _BYTES_A_NONZERO <= run.memory
    searchable = shape is not None or len(rows.covers) > 0 or len(conflicts_in(rows)) > 0
    if searchable and fits and nonzeros <= _SMALL_NONZEROS:
        effort = Effort(close_by=_share(run, 0.25).deadline) if run.timed else Effort(_FIRST_STEPS)
        solve_mip(standing, settings.backend, run, effort)
        standing.stop = Stop.FINISHED
    pays = fits and nonzeros <= (_NONZEROS_A_SECOND * run.remaining if run.timed else _UNTIMED_NONZEROS)
    if len(rows.covers) and not (standing.settled or run.stopped):
        cover_first(standing, rows, solve_cover, settings, _share(run, 0.4 if pays or shape else 0.75))
    if not (standing.settled or run.stopped):
        pack_first(standing, rows, solve_cover, settings, _share(run, 0.4 if pays or shape else 0.75))
    if shape is not None and not (standing.settled or run.stopped):
        # If even the greedy answer has failed, the shape may leave out rows that only the integer program knows.
        alone = not pays and standing.chosen is not None
        run = standing.before_judging()
        _search(standing, shape, Board(standing, run if alone else _share(run, 0.4), alone and run.timed))
    run = standing.before_judging()
    if not fits:
        standing.notes.append(_TOO_LARGE)
    elif pays or standing.chosen is None or (shape is None and (run.timed or not searchable)):
        steps = None if run.timed else max(_FIRST_STEPS, _UNTIMED_WORK // (nonzeros + _STEP_OVERHEAD))
        solve_mip(standing, settings.backend, run, Effort(steps))
    standing.note_if_stopped(run)
    if standing.chosen is None and fits and standing.stop is Stop.FINISHED:
        standing.notes.append(_OUT_OF_WORK)


def _share(run: Run, share: float) -> Run:
    return run.within(share * run.remaining)


def _search(standing: Standing, shape: Shape, board: Board) -> None:
    board.chosen, board.cost, board.bound = standing.chosen, standing.cost, standing.bound
    pending, run = BackgroundSearch(lambda: shape.search(board)), board.run
    for _ in pending.watch(run):
        pass
    standing.notes += pending.leave(_GRACE_SECONDS)
    if board.patient:
        standing.note_if_stopped(run)
    _collect(standing, board, "search")


def _collect(standing: Standing, board: Board, stage: str) -> None:
    chosen, bound = board.chosen, board.bound
    standing.raise_bound(bound)
    if chosen is not None and board.cost < standing.cost:
        standing.offer(chosen, stage)
