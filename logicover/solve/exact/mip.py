"""The MIP solver on a whole model. An answer that it has misjudged is cut off, and it runs again."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from logicover.backends.linear import Solution, Status
from logicover.backends.session import Session
from logicover.model.view import View
from logicover.outcome import Stop
from logicover.runtime import budget
from logicover.runtime.run import Condition, Run
from logicover.solve.core.scheduler import END_OF_TURN, Work
from logicover.solve.core.worker import Context, Offer, Post, Worker
from logicover.solve.exact.pool import CutPool
from logicover.solve.exact.scaled import Scaled
from logicover.solve.heuristics.cycles import ANNEALERS
from logicover.solve.stopping import stop_of
from logicover.tolerance import ROUNDING

_NO_ANSWER = (Status.INFEASIBLE, Status.INFEASIBLE_OR_UNBOUNDED)  # every column is bounded
_MOST_CUTS = 200  # when work is limited
_FEWEST_ROUNDS, _ROUND_NONZEROS = 3, 150_000  # of cuts for `connected`, likewise
_FEWEST_SPLITS, _MOST_SPLITS = 2, 200
_SPLIT_NONZEROS = 100_000  # over all the splits
_FIRST_SECONDS = 0.7
_SMALL_GAP = 0.002
_IMPRECISE = "the solver's precision is too low to prove more with these numbers"
_CONTRADICTED = "the solver contradicted a known answer, so its bound is not used"


class Effort(NamedTuple):
    """When to stop short of a proof."""

    steps: int | None = None  # the solver's nodes and rounds of cuts
    give_up: Callable[[], bool] = lambda: False


@dataclass(eq=False)
class _Box:
    """The answers in which some columns are fixed."""

    view: View
    bound: float = -math.inf
    dearest: float = math.inf  # when it was last solved
    cuts: int = 0  # likewise

    def halves(self, scaled: Scaled) -> list[_Box]:
        """Split on the dearest Boolean column, whose cost then blurs no other."""
        columns, model = self.view.columns, scaled.model
        free = np.flatnonzero(columns.boolean & (model.lower < model.upper))
        if not len(free):
            return []
        column, halves = free[np.argmax(np.abs(model.cost[free]))], []
        for value in 0, 1:
            lower, upper = columns.lower.copy(), columns.upper.copy()
            lower[column] = upper[column] = value
            halves.append(_Box(replace(self.view, columns=columns._replace(lower=lower, upper=upper)), self.bound))
        return halves


def close_gap(context: Context, post: Post, run: Run, effort: Effort) -> Work:
    """It pauses after each solve, so that the verifier can have its say on the answer.

    The solver's precision is a share of the dearest column. Where that is too coarse for a proof, it solves again
    without the columns that the best answer rules out, and failing that the problem is split.
    """
    incumbent, cuts = context.incumbent, dict[bytes, tuple[np.ndarray, float]]()
    boxes, session, pool = [_Box(context.derived(View.of))], None, context.derived(CutPool)
    splits = int(np.clip(_SPLIT_NONZEROS // (context.model.nonzeros + 1), _FEWEST_SPLITS, _MOST_SPLITS))

    def prove(bound: float) -> None:
        box.bound = max(box.bound, bound)
        post(Offer(bound=min(each.bound for each in boxes)))

    with ExitStack() as stack:
        while not (incumbent.is_enough or run.stopped):
            box = min(boxes, key=lambda each: each.bound)
            pool.touch([] if incumbent.answer is None else [incumbent.answer])
            scaled = Scaled.of(box.view.requiring(pool.tangents), incumbent.cost)
            cuts |= incumbent.misjudged
            is_stuck = len(cuts) == box.cuts and scaled.dearest >= box.dearest / 2
            if (is_stuck and (not splits or box.bound == -math.inf)) or (effort.steps and len(cuts) > _MOST_CUTS):
                post(Offer(note=_IMPRECISE))
                return
            if is_stuck and (halves := box.halves(scaled)):
                boxes = [*halves, *(each for each in boxes if each is not box)]
            elif is_stuck:  # it holds just one choice
                only = scaled.model.lower[: context.model.decisions] > 0.5
                post(offer := context.priced(only))
                prove(min(cuts.get(only.tobytes(), offer)[1], scaled.ceiling))
            else:
                endless = effort.steps is None
                session = session or stack.enter_context(context.settings.backend.open(scaled.model, run, 0, endless))
                session.load(scaled.model)
                status = _Search(context, post, prove, box.view, scaled, cuts).solve(session, run, effort)
                box.dearest, box.cuts = scaled.dearest, len(cuts)
            splits -= is_stuck
            yield END_OF_TURN
            if status is not Status.OPTIMAL and status not in _NO_ANSWER:
                return


class _Search:
    """Whatever is cut off has a known cost, so the optimum is one of those or is still in the program."""

    def __init__(
        self,
        context: Context,
        post: Post,
        prove: Callable[[float], None],
        view: View,
        scaled: Scaled,
        cuts: dict[bytes, tuple[np.ndarray, float]],
    ) -> None:
        self._context, self._post, self._view, self._scaled, self._cuts = context, post, view, scaled, cuts
        known, self._ceiling, self._prove = context.incumbent.answer, scaled.ceiling, prove
        self._best, self._seen = Offer(), list[np.ndarray]()
        if known is not None and known.tobytes() not in cuts:
            values, columns = view.columns_at(known), view.columns
            if ((columns.lower <= values) & (values <= columns.upper))[columns.boolean].all():
                self._best = Offer(known, context.incumbent.cost)

    def solve(self, session: Session, run: Run, effort: Effort) -> Status:
        incumbent, scaled, steps = self._context.incumbent, self._scaled, effort.steps
        cancel = run.cancel
        run = replace(run, cancel=Condition(lambda: cancel.is_set() or effort.give_up()))
        new, pool = list(self._cuts.values()), self._context.derived(CutPool)
        pool.tighten(session, self._view, run)
        rounds = 0
        while True:
            for chosen, _ in new:
                row = np.append(np.where(chosen, -1.0, 1.0), np.zeros(len(scaled.column_unit) - len(chosen)))
                session.add_rows(csr_array(row[None]), np.array([1.0 - chosen.sum()]), np.array([np.inf]))
            start = None if self._best.chosen is None else scaled.start(self._view, self._best.chosen)
            solution = session.solve_mip(run, start=start, nodes=steps, steps=steps, listener=self._follow)
            found = self._offer(solution.values)
            if not self._take_bound(solution):
                return Status.FAILED
            if solution.status is not Status.OPTIMAL or found.chosen is None or solution.values is None:
                failed = solution.status is Status.FAILED
                self._post(Offer(note=solution.note, stop=Stop.SOLVER_FAILED if failed else Stop.FINISHED))
                return solution.status
            separators, has_touched, self._seen = pool.separate(self._seen), pool.touch(self._seen), []
            if not self._context.model.connectivity.holds(self._context.model.values(found.chosen)):
                if steps and rounds > max(_FEWEST_ROUNDS, _ROUND_NONZEROS // (session.model.A.nnz + 100)):
                    return Status.WORK_LIMIT
                pool.add_to(session, self._view, separators)
                new, rounds = [], rounds + 1
                continue
            believed = scaled.cost_of(solution.values)
            if (
                found.cost <= believed + incumbent.tolerance(believed) / 2
                or found.chosen.tobytes() in self._cuts
                or (steps and len(self._cuts) > _MOST_CUTS)
            ):
                return solution.status
            new = [(found.chosen, found.cost)]
            self._cuts[found.chosen.tobytes()] = new[0]
            if has_touched:  # tangents hold scaled columns, so the model is made again
                return solution.status
            if self._best.chosen is not None and np.array_equal(self._best.chosen, found.chosen):
                self._best = Offer()

    def _offer(self, values: np.ndarray | None) -> Offer:
        if values is None:
            return Offer()
        found = self._context.priced(chosen := values[: self._context.model.decisions] > 0.5)
        self._post(found)
        self._seen.append(chosen)
        self._best = min(self._best, found, key=lambda offer: offer.cost)
        return found

    def _follow(self, values: np.ndarray | None, bound: float) -> None:
        self._offer(values)
        self._post_bound(self._scaled.bound_of(bound), final=False)

    def _take_bound(self, solution: Solution) -> bool:
        """False if the bound excludes an answer that is known to be in the program."""
        bound = math.inf if solution.status in _NO_ANSWER else self._scaled.bound_of(solution.bound)
        if bound == math.inf and solution.status not in _NO_ANSWER:
            return True  # a solver that was stopped has proved no such thing
        return self._post_bound(bound, final=True)

    def _post_bound(self, bound: float, final: bool) -> bool:
        known = self._best.cost
        if known < math.inf and bound > known + self._context.incumbent.tolerance(known) + ROUNDING * abs(known):
            if final:
                self._post(Offer(note=_CONTRADICTED, stop=Stop.SOLVER_FAILED))
            return False
        self._prove(min(bound, known, self._ceiling, *(cost for _, cost in self._cuts.values())))
        return True


def limited_mip(steps: int | None) -> Worker:
    """One that stops only at a proof, after so many steps, or with the run."""

    def work(context: Context, post: Post, random: np.random.Generator) -> Work:
        yield from close_gap(context, post, context.run, Effort(steps))
        post(Offer(stop=stop_of(context.run)))

    return Worker("mip", work, 1.0)


def _attempts(context: Context, post: Post, random: np.random.Generator) -> Work:
    """Each starts from the best answer so far. Against the clock it has four times as long as the one before, and goes
    on past that while it is nearly there, or while it narrows the gap fast."""
    nonzeros = context.derived(View.of).A.nnz
    if not budget.mip_fits(nonzeros, context.run):
        post(Offer(note="the integer program does not fit in the memory limit" * (context.incumbent.answer is None)))
        return
    seconds = _FIRST_SECONDS + budget.mip_seconds(nonzeros)
    while (run := context.run).timed and (
        seconds < run.remaining or context.incumbent.answer is None or is_small(context)
    ):
        patience = _Patience(context, seconds, run.share(0.5).deadline)
        yield from close_gap(context, post, run, Effort(give_up=patience.is_over))
        if run.stopped or not patience.is_over():
            return
        seconds *= 4
    if not run.timed and (nonzeros <= budget.UNTIMED_MIP_NONZEROS or context.incumbent.answer is None):
        yield from close_gap(context, post, run, Effort(budget.mip_steps(nonzeros)))


class _Patience:
    def __init__(self, context: Context, seconds: float, latest: float) -> None:
        self._context, self._seconds, self._latest = context, seconds, latest
        self._is_hopeless = seconds > context.run.remaining and not is_small(context)  # as far as a proof goes
        self._due, self._bound, self._over = time.monotonic() + seconds / 2, -math.inf, False

    def is_over(self) -> bool:
        incumbent, now = self._context.incumbent, time.monotonic()
        self._over |= incumbent.answer is not None and self._is_hopeless
        if now > self._due and not self._over:
            closing = (
                incumbent.bound - self._bound > 0.2 * (incumbent.cost - incumbent.bound) or self._bound == -math.inf
            )
            self._over = not closing and (self._context.gap > _SMALL_GAP or now > self._latest)
            self._due, self._bound = now + self._seconds / 2, incumbent.bound
        return self._over


def is_small(context: Context) -> bool:
    small = context.model.nonzeros <= budget.SMALL_MIP_NONZEROS
    return small and budget.mip_fits(context.model.nonzeros, context.run)


def _is_ready(context: Context) -> bool:
    """A small model is tried at once. Without a time limit the one attempt comes last."""
    if not context.run.timed:
        return context.finished >= ANNEALERS | {"lns"}
    return (
        is_small(context)
        or "relaxation" in context.finished
        or (context.incumbent.answer is None and context.spent > 0.3)
    )


MIP = Worker("mip", _attempts, 0.5, ready=_is_ready)
