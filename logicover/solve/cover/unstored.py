"""Solves a cover whose matrix is not stored, through pieces of it that are.

Some rows with all the columns are a relaxation, and give the bound. All the rows with some columns are a restriction,
and give the answers. Each tells the other what to take next: rows that the weights miss, and columns that are cheap.
"""

from __future__ import annotations

import math
import time
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from logicover.backends.linear import Status
from logicover.model.program import Program, Unstored
from logicover.outcome import Outcome
from logicover.runtime.run import Run
from logicover.solve.cover.auto import searched
from logicover.solve.cover.bounds import ascent_bound, dual_bound
from logicover.solve.cover.colgen import generate
from logicover.solve.cover.covering import Answer, Covering
from logicover.solve.cover.greedy import extend
from logicover.solve.cover.prune import prune
from logicover.solve.cover.relaxation import round_up
from logicover.solve.cover.search.cover import Cover
from logicover.solve.cover.search.lagrangian import Lagrangian, lowest
from logicover.solve.cover.source import StoredSource
from logicover.solve.settings import Settings

_MOST_ENTRIES = 10_000_000
_BYTES_AN_ENTRY = 150  # of a piece, with the copies that a search makes, and room for the rest
_FIRST_SHARE = 0.2  # of the entries, so that a first answer and bound come soon
_RESTRICTION_SHARE = 0.5
_ROWS_A_MEMBER = 12
_STEPS_A_RELAXATION = 700
_UNTIMED_ROUNDS = 3
_SECONDS_AN_ENTRY = 5e-7  # that the search of a restriction gets


def bytes_of_pieces(run: Run) -> float:
    return min(_MOST_ENTRIES * _BYTES_AN_ENTRY, run.memory)


def solve_unstored(problem: Unstored, settings: Settings, run: Run, start: np.ndarray | None) -> Outcome:
    pieces = _Pieces(problem, run)
    first = _greedy(pieces, pieces.taken)
    if first is None:
        return Outcome(bound=math.inf)
    best, terms = first
    begun = None if start is None else _greedy(pieces, pieces.taken | (start & pieces.allowed))
    if begun and terms.price_of(begun[0].chosen) <= terms.price_of(best.chosen):
        best, terms = replace(begun[0], bound=max(best.bound, begun[0].bound)), begun[1]
    pieces.report(terms, run, "greedy", best)
    if settings.method == "colgen":
        relaxation = generate(terms, problem.source, best, settings.backend, run)
        if relaxation.weights is not None:
            terms = pieces.holding(best.chosen | (relaxation.weights > 0))
        best = round_up(terms, best, relaxation, settings)
    elif settings.method == "auto":
        best, terms = _improve(pieces, terms, best, settings, run)
    return terms.outcome(best)


class _Pieces:
    """Coverings with all the columns, so that they share their prices, but with only some of the entries."""

    def __init__(self, problem: Unstored, run: Run) -> None:
        self.problem, self.source = problem, problem.source
        self.allowed = problem.upper > 0
        self.taken = self.allowed & ((problem.lower > 0) | (problem.cost < 0))
        self.random = np.random.default_rng(run.seed)
        self.share = bytes_of_pieces(run) / _BYTES_AN_ENTRY / max(1, self.source.nonzeros)

    def _covering(self, rows: np.ndarray, columns: np.ndarray) -> Covering:
        problem, piece = self.problem, self.source.restrict(rows, columns)
        indices = piece.indices if len(columns) == len(problem.cost) else columns.astype(np.int32)[piece.indices]
        matrix = csr_array((piece.data, indices, piece.indptr), (len(rows), len(problem.cost)))
        program = Program(matrix, problem.nu[rows], problem.cost, problem.lower, problem.upper)
        return Covering.between(program, self.taken, self.allowed)

    def holding(self, columns: np.ndarray) -> Covering:
        """All the rows, with the entries of the marked columns. Its answers hold, but its bounds do not."""
        return self._covering(np.arange(len(self.problem.nu)), np.flatnonzero(columns | self.taken))

    def on_rows(self, rows: np.ndarray) -> Covering:
        """Some rows, with all their entries. Its bounds hold, but its answers do not."""
        return self._covering(rows, np.flatnonzero(self.allowed))

    def report(self, terms: Covering, run: Run, stage: str, best: Answer) -> None:
        """`terms` hold all the rows and the answer's columns."""
        terms.report(run, stage, best)
        if run.watcher:
            run.found(self.problem, best.chosen, terms.outcome(best).bound)

    def some_rows(self, rows: np.ndarray, share: float) -> np.ndarray:
        """As many of these as fill a share of a piece."""
        count = min(len(rows), max(1, int(share * self.share * len(self.problem.nu))))
        return np.sort(self.random.choice(rows, count, replace=False))


def _greedy(pieces: _Pieces, chosen: np.ndarray) -> tuple[Answer, Covering] | None:
    """Cover a sample of the unmet rows until there are none. None if some row cannot be met.

    An answer comes with a piece that holds it, since grounding another takes as long as verifying.
    """
    bound = 0.0
    while len(unmet := pieces.source.violated(chosen.astype(np.float64), 0.5)):
        covering = pieces.on_rows(pieces.some_rows(unmet, _FIRST_SHARE))
        if len(covering.program.unmet(pieces.allowed)):
            return None
        chosen, bound = extend(covering, chosen), bound or ascent_bound(covering)
    terms = pieces.holding(chosen)
    return Answer(prune(terms, chosen), bound), terms


def _improve(pieces: _Pieces, terms: Covering, best: Answer, settings: Settings, run: Run) -> tuple[Answer, Covering]:
    relaxation = _RowRelaxation(pieces)
    rounds, setting_up = 0, 0.0
    while not terms.proves(best) and (run.timed or rounds < _UNTIMED_ROUNDS):
        if run.stopped or run.remaining < setting_up:
            return replace(best, stop=Status.of_stopped(run).stop), terms
        rounds += 1
        if rounds.bit_count() == 1:  # the bound gains less and less, so its turns grow rarer
            share, limited = min(1.0, _FIRST_SHARE * rounds), run.within(run.remaining / 4)
            best = replace(best, bound=max(best.bound, relaxation.raise_bound(best.chosen, share, limited)))
        started = time.monotonic()
        columns = _next_columns(pieces, best.chosen, relaxation.promise())
        restricted = replace(pieces.holding(columns), allowed=columns)
        setting_up = 1.5 * (time.monotonic() - started)
        limited = run.within(max(1.0, _SECONDS_AN_ENTRY * restricted.program.A.nnz)) if run.timed else run
        found = searched(
            restricted, Answer(best.chosen), settings, replace(limited, seed=run.seed + rounds, listener=None)
        )
        best = replace(best, chosen=found.chosen, notes=found.notes)
        terms = replace(restricted, allowed=pieces.allowed)
        pieces.report(terms, run, "search", best)
    return best, terms


def _next_columns(pieces: _Pieces, best: np.ndarray, promise: np.ndarray) -> np.ndarray:
    """The members, columns that could nearly stand in for one of them, and promising ones from anywhere."""
    count = int(_RESTRICTION_SHARE * pieces.share * len(best)) + 1
    members = np.flatnonzero(best & ~pieces.taken)
    held = pieces.source.restrict(np.arange(len(pieces.problem.nu)), members)
    tight = np.flatnonzero((np.diff(held.indptr) > 0) & (np.diff(held.indptr) <= pieces.problem.nu))
    rows = pieces.some_rows(tight, _RESTRICTION_SHARE)
    rows = np.sort(pieces.random.permutation(rows)[: _ROWS_A_MEMBER * len(members)])
    # How many of a member's own rows each column lies in.
    shared = csr_array(held[rows].T @ pieces.source.restrict(rows, np.arange(len(best))))
    most = np.repeat(shared.max(axis=1).toarray().ravel(), np.diff(shared.indptr))
    nearness = np.full(len(best), np.inf)
    np.minimum.at(nearness, shared.indices, (1.1 - shared.data / most) ** 3 * pieces.random.random(shared.nnz))
    near = lowest(np.where(pieces.allowed, nearness, np.inf), int(0.75 * count))
    return best | (pieces.allowed & (near | lowest(promise, count - int(0.75 * count))))


class _RowRelaxation:
    """Multipliers on a working set of rows, which keeps those that bind and takes in those that the weights miss."""

    def __init__(self, pieces: _Pieces) -> None:
        self._pieces = pieces
        self._duals, self._weights = np.zeros(len(pieces.problem.nu)), pieces.taken.astype(np.float64)
        self._dearness = np.zeros(len(pieces.allowed))  # the reduced price, as a share of the price

    def raise_bound(self, feasible: np.ndarray, share: float, run: Run) -> float:
        pieces = self._pieces
        binding = pieces.some_rows(np.flatnonzero(self._duals), 0.7 * share)
        rows = np.union1d(
            binding, pieces.some_rows(self._missed(), share - len(binding) / (pieces.share * len(self._duals)))
        )
        covering = pieces.on_rows(rows)
        free = pieces.allowed & (covering.price == 0)
        left = Cover.of(covering).rest(free & ~pieces.taken, pieces.allowed & ~free)
        if not left.cover.height:
            return 0.0
        relaxation, known = Lagrangian.fresh(left.cover), feasible[left.columns]
        while relaxation.steps < _STEPS_A_RELAXATION and not run.stopped:
            relaxation.advance(known)
        duals = np.zeros(len(rows))
        duals[left.rows] = relaxation.duals
        self._duals[:], self._weights = 0, left.lifted(relaxation.weights, free.astype(np.float64))
        self._duals[rows] = duals
        bound, reduced = dual_bound(covering, StoredSource(covering.program), duals)
        self._dearness = np.maximum(reduced, 0) / np.where(covering.price > 0, covering.price, 1)
        return bound

    def _missed(self) -> np.ndarray:
        """By the heaviest columns, as many as a piece holds."""
        heaviest = lowest(-self._weights, int(2 * self._pieces.share * len(self._weights)) + 1)
        return self._pieces.source.violated(np.where(heaviest | (self._weights == 1), self._weights, 0), 0.02)

    def promise(self) -> np.ndarray:
        """A rank for each column, lowest first. The multipliers fit only their own rows, so chance has a large part."""
        pieces = self._pieces
        return np.where(
            pieces.allowed, (self._dearness + 0.02) ** 2 * pieces.random.random(len(self._dearness)), np.inf
        )
