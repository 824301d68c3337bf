"""Lexicographic optimisation: each objective among the answers that are as good in the earlier ones."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from logicover.driver.compiling import Compiled
from logicover.errors import InternalError
from logicover.ground.lower import Goal
from logicover.model.program import Program, Unstored
from logicover.outcome import TOLERANCE, Outcome, Stop, status_of
from logicover.query.evaluator import Evaluator
from logicover.runtime.budget import WITH_LATER_OBJECTIVES
from logicover.runtime.run import Run
from logicover.solve.methods import solve
from logicover.solve.settings import METHODS_WITHOUT_MATRIX, Settings
from logicover.syntax.statements import Rule
from logicover.verify.check import broken_rules, objective_value


@dataclass(frozen=True, eq=False)
class Limits:
    """What an answer must meet beyond the spec. The masks are over the candidates."""

    kept: np.ndarray
    allowed: np.ndarray
    earlier: tuple[np.ndarray, ...] = ()  # answers that it must differ from
    differ: int = 1

    def within(self, allowed: np.ndarray) -> Limits:
        return replace(self, allowed=self.allowed & allowed)


@dataclass(frozen=True, eq=False)
class Verified:
    """An answer that has passed the verifier, if any. Values and bounds are in the objectives' own terms."""

    chosen: np.ndarray | None = None  # a mask of the candidates; or free centres, or a mixture's weights
    proved: bool = False  # that it is optimal, or that there is none
    values: tuple[float, ...] = ()
    bounds: tuple[float | None, ...] = ()
    stop: Stop = Stop.FINISHED
    notes: tuple[str, ...] = ()
    lp: float | None = None
    weights: np.ndarray | None = None

    @property
    def status(self) -> str:
        return status_of(self.chosen is not None, self.proved)


class Verifier:
    """Verifies a choice once: None if it breaks one of the rules, else the objectives of the given ranks."""

    def __init__(self, compiled: Compiled, ranks: Sequence[int], run: Run, rules: Iterable[Rule] | None = None) -> None:
        self._layout, self._run = compiled.layout, run.unstoppable()
        self._rules = compiled.analysis.module.all(Rule) if rules is None else list(rules)
        self._objectives = [compiled.analysis.form.objectives[rank] for rank in ranks]
        self._seen: dict[bytes, tuple[float, ...] | None] = {}

    def __call__(self, chosen: np.ndarray) -> tuple[float, ...] | None:
        chosen = np.asarray(chosen[: self._layout.size], bool)
        if (key := np.packbits(chosen).tobytes()) not in self._seen:
            with np.errstate(all="ignore"):  # a solver may ask from a thread of its own
                ev = Evaluator(self._layout.store, self._layout.selection(chosen), self._run)
                broken = broken_rules(ev, self._rules)
                self._seen[key] = None if broken else tuple(objective_value(ev, each) for each in self._objectives)
        return self._seen[key]


def best_answer(
    compiled: Compiled,
    settings: Settings,
    run: Run,
    limits: Limits,
    start: np.ndarray | None = None,
    goals: Sequence[int] | None = None,
) -> Verified:
    """`goals` are the ranks to solve: by default all, and with none, any answer will do. Checkpoints are `Verified`."""
    ranks = list(range(len(compiled.goals)) if goals is None else goals)
    if (limits.kept & ~limits.allowed).any():
        return Verified(proved=True)
    program, verifier = limited(compiled, limits, settings), Verifier(compiled, ranks, run)
    if not ranks:
        outcome = any_answer(program, settings, run, verifier, start)
        return _verified(outcome, compiled, verifier, ())
    best = Verified(start, proved=True)
    for position, rank in enumerate(ranks):
        share = run if rank == ranks[-1] else run.share(WITH_LATER_OBJECTIVES)
        best = _solve_rank(compiled, program, ranks, position, best, verifier, settings, share)
        if best.chosen is None or rank == ranks[-1]:
            break
        run.keep(partial(replace, best, proved=False, bounds=_padded(best.bounds, len(ranks))))
        assert isinstance(program, Program)
        program = _holding(program, compiled, rank, best.values[position])
    return best


def limited(compiled: Compiled, limits: Limits, settings: Settings) -> Program | Unstored:
    """The program within the limits. No helper is yet barred on behalf of an objective."""
    unstored_will_do = settings.method in METHODS_WITHOUT_MATRIX and (
        isinstance(compiled.program, Program) or not limits.earlier
    )
    program, size = compiled.program if unstored_will_do else compiled.stored, compiled.layout.size
    lower, upper = np.append(limits.kept, program.lower[size:]), np.append(limits.allowed, program.upper[size:])
    upper[compiled.goals[0].ruinous] = 1
    program = replace(program, lower=lower, upper=upper)
    if not limits.earlier:
        return program
    assert isinstance(program, Program)
    earlier = np.array(limits.earlier)
    changes = np.hstack([np.where(earlier, -1.0, 1.0), np.zeros((len(earlier), program.helpers))])
    return program.with_rows(csr_array(changes), limits.differ - earlier.sum(axis=1), "differ")


def any_answer(
    program: Program | Unstored, settings: Settings, run: Run, verifier: Verifier, start: np.ndarray | None = None
) -> Outcome:
    costless = replace(program, cost=np.zeros(len(program.cost)))
    return solve(
        costless, settings, replace(run, listener=None), start, lambda chosen: None if verifier(chosen) is None else 0.0
    )


def _ceiling(value: float) -> float:
    return value + TOLERANCE * max(1.0, abs(value))


def _solve_rank(
    compiled: Compiled,
    program: Program | Unstored,
    ranks: Sequence[int],
    position: int,
    known: Verified,
    verifier: Verifier,
    settings: Settings,
    run: Run,
) -> Verified:
    """For the rank at a position. `known` holds the answer of the earlier ones, or else just the start."""
    goal, signs = compiled.goals[ranks[position]], [compiled.goals[rank].sign for rank in ranks[: position + 1]]

    def judge(chosen: np.ndarray, verifier: Verifier = verifier) -> float | None:
        values = verifier(chosen)
        if values is None or not math.isfinite(values[position]):
            return None
        worse = (
            not sign * new <= _ceiling(sign * old)
            for sign, new, old in zip(signs[:-1], values, known.values, strict=False)
        )
        return None if any(worse) else goal.sign * values[position] - goal.offset

    def checkpoint(chosen: np.ndarray, bound: float) -> Verified | None:
        """Never optimal: the solver has yet to check its bound against its answers."""
        own = Verifier(compiled.apart(), ranks, run)
        if (cost := judge(chosen, own)) is None:
            return None
        least = goal.sign * (bound + goal.offset) if -math.inf < bound < cost else None
        found = _verified(Outcome(chosen), compiled, own, known.notes)
        return replace(found, proved=False, bounds=_padded((*known.bounds, least), len(ranks)))

    def watch(solved: Program | Unstored, chosen: np.ndarray, bound: float) -> None:
        if solved is current and not ended:
            run.keep(partial(checkpoint, chosen, bound))

    upper = program.upper.copy()
    upper[goal.ruinous] = 0
    current, ended = replace(program, cost=goal.cost, upper=upper), False
    aside = f"objective {position + 1}" if position else None
    telling = run.translating(lambda news: replace(news.scaled(goal.sign, goal.sign * goal.offset), aside=aside))
    if settings.target is not None:
        settings = replace(settings, target=settings.target - goal.offset)
    outcome = solve(current, settings, replace(telling, watcher=watch if run.keeper else None), known.chosen, judge)
    ended = True
    if outcome.chosen is not None:
        run.keep(None)
    status, least = outcome.status, outcome.bound + goal.offset
    if outcome.chosen is None and position:
        outcome = replace(outcome, chosen=known.chosen)
    elif status == "infeasible" and len(goal.ruinous):  # every answer, if there is one, is infinitely bad
        outcome = any_answer(program, settings, run, verifier)
    elif outcome.chosen is not None:
        _require_agreement(outcome, verifier(outcome.chosen), goal, position, settings)
    found = _verified(outcome, compiled, verifier, known.notes)
    if found.chosen is None:
        return found
    value = found.values[position]
    proved = status == "optimal" or (status == "infeasible" and goal.sign * value == math.inf)
    bound = value if proved else goal.sign * min(least, goal.sign * value) if math.isfinite(least) else None
    return replace(
        found,
        proved=proved and known.proved,
        bounds=(*known.bounds, bound),
        stop=known.stop if outcome.stop is Stop.FINISHED else outcome.stop,
        lp=None if outcome.lp is None else outcome.lp + goal.offset,
        weights=outcome.weights,
    )


def _padded(bounds: tuple[float | None, ...], count: int) -> tuple[float | None, ...]:
    return (*bounds, *[None] * (count - len(bounds)))


def _require_agreement(
    outcome: Outcome, values: tuple[float, ...] | None, goal: Goal, position: int, settings: Settings
) -> None:
    if values is None:
        raise InternalError(f"the answer of `{settings.method}` fails its verification")
    assert outcome.chosen is not None
    scale = np.abs(goal.cost[: len(outcome.chosen)][outcome.chosen > 0]).sum() + abs(goal.offset) + abs(outcome.cost)
    if not abs(goal.sign * values[position] - (outcome.cost + goal.offset)) <= 1e-7 * max(scale, 1):
        raise InternalError(f"the objective is {values[position]}, but the solver saw {outcome.cost + goal.offset}")


def _verified(outcome: Outcome, compiled: Compiled, verifier: Verifier, notes: tuple[str, ...]) -> Verified:
    notes = tuple(dict.fromkeys((*notes, *outcome.notes)))
    if outcome.chosen is None:
        return Verified(proved=outcome.status == "infeasible", stop=outcome.stop, notes=notes)
    values = verifier(outcome.chosen)
    if values is None:
        raise InternalError("an answer fails its verification")
    chosen = np.asarray(outcome.chosen[: compiled.layout.size], bool)
    return Verified(chosen, proved=True, values=values, stop=outcome.stop, notes=notes)


def _holding(program: Program, compiled: Compiled, rank: int, value: float) -> Program:
    """With a row that keeps an objective as good as this value."""
    goal = compiled.goals[rank]
    if not math.isfinite(value):
        return program
    upper = program.upper.copy()
    upper[goal.ruinous] = 0
    most = _ceiling(goal.sign * value) - goal.offset
    whole = np.array_equal(goal.cost, np.rint(goal.cost)) and program.integer[goal.cost != 0].all()
    row = csr_array(-goal.cost[None, :]), np.array([-(math.floor(most) if whole else most)], float)
    return replace(program, upper=upper).with_rows(*row, f"objective {rank + 1}")
