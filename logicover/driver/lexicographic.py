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
from logicover.ground.assembly import OBJECTIVE
from logicover.ground.lower import Goal
from logicover.model.affine import Affine
from logicover.model.canonical import tamed
from logicover.model.program import Program, Unstored
from logicover.outcome import Outcome, Stop, status_of
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare
from logicover.query.sums import are_level
from logicover.query.values import Frame
from logicover.runtime.budget import WITH_LATER_OBJECTIVES
from logicover.runtime.run import Run
from logicover.solve.methods import solve
from logicover.solve.settings import METHODS_WITHOUT_MATRIX, Settings
from logicover.syntax.nodes import Number
from logicover.syntax.statements import Rule
from logicover.tolerance import allowance, is_whole, widest_allowance
from logicover.verify.check import broken_rules, objective_value

_SHARE_FOR_INFINITY = 0.3  # of the time, to find out whether an extreme over nothing can make the objective infinite
_BLURRED = "huge parts of the objective cancel, and their rounding leaves no proof: add a penalty only if it is due"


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

    def holds_at(self, chosen: np.ndarray, position: int, value: float) -> bool:
        """Whether a valid choice is as good as a value in one objective, by the rule for a sum and its limit."""
        objective, values = self._objectives[position], self(chosen)
        assert values
        own = values[position]
        if own >= value if objective.maximize else own <= value:
            return True
        if not abs(own - value) <= allowance(max(abs(own), abs(value))):
            return False
        ev = Evaluator(
            self._layout.store, self._layout.selection(np.asarray(chosen[: self._layout.size], bool)), self._run
        )
        with np.errstate(all="ignore"):
            return bool(are_level(ev, (prepare(objective.term), Number(value)), Frame(1), own, value))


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
        best = reconciled(best, [compiled.goals[each].sign for each in ranks])
        if best.chosen is None or rank == ranks[-1]:
            break
        run.keep(partial(replace, best, proved=False, bounds=_padded(best.bounds, len(ranks))))
        assert isinstance(program, Program)
        program = holding(program, compiled, rank, best.values[position])
    return best


def reconciled(best: Verified, signs: Sequence[int]) -> Verified:
    """With no bound past its value, for an answer that has replaced the one that the bounds came with.

    A proof leaves a tolerance, and the new answer may use it. One that is better by more refutes the bound.
    """
    proved, bounds = best.proved, list(best.bounds)
    for position, (sign, value, bound) in enumerate(zip(signs, best.values, best.bounds, strict=False)):
        if bound is not None and sign * bound > sign * value:
            refuted = sign * bound > sign * value + 2 * allowance(value)
            proved, bounds[position] = proved and not refuted, None if refuted else value
    return replace(best, proved=proved, bounds=tuple(bounds))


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
    goal = compiled.goals[ranks[position]]

    def judge(chosen: np.ndarray, verifier: Verifier = verifier) -> float | None:
        values = verifier(chosen)
        if values is None or not math.isfinite(values[position]):
            return None
        return goal.sign * values[position] - goal.offset if is_held(chosen, verifier) else None

    def is_held(chosen: np.ndarray, verifier: Verifier) -> bool:
        return all(verifier.holds_at(chosen, earlier, known.values[earlier]) for earlier in range(position))

    def is_endless(chosen: np.ndarray) -> float | None:
        values = verifier(chosen)
        return 0.0 if values and goal.sign * values[position] == -math.inf and is_held(chosen, verifier) else None

    def checkpoint(chosen: np.ndarray, bound: float) -> Verified | None:
        """Never optimal: the solver has yet to check its bound against its answers."""
        own = Verifier(compiled.apart(), ranks, run)
        if (cost := judge(chosen, own)) is None:
            return None
        least = goal.sign * (bound + goal.offset) if -math.inf < bound < cost and is_bounded else None
        found = _verified(Outcome(chosen), compiled, own, known.notes)
        return replace(found, proved=False, bounds=_padded((*known.bounds, least), len(ranks)))

    def watch(solved: Program | Unstored, chosen: np.ndarray, bound: float) -> None:
        if solved is current and not ended:
            run.keep(partial(checkpoint, chosen, bound))

    upper = program.upper.copy()
    upper[goal.ruinous] = 0
    current, ended = replace(program, cost=goal.cost, offset=goal.offset, upper=upper), False
    current = replace(current, lightest=goal.lightest) if isinstance(current, Program) else current
    is_bounded = True
    if goal.boundless:
        assert isinstance(current, Program)
        endless = replace(_with_some(current, goal.boundless, OBJECTIVE), cost=0 * goal.cost)
        brief = replace(run.share(_SHARE_FOR_INFINITY), listener=None)
        outcome = solve(endless, replace(settings, target=None), brief, known.chosen, is_endless)
        if outcome.chosen is not None:
            found = _verified(outcome, compiled, verifier, known.notes)
            return replace(found, proved=known.proved, bounds=(*known.bounds, found.values[position]))
        is_bounded = outcome.status == "infeasible"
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
    if blur := goal.blur(value):
        status, least, found = "feasible", least - blur, replace(found, notes=(*found.notes, _BLURRED))
    if not is_bounded:
        status, least = "feasible", -math.inf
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


def _with_some(program: Program, columns: Sequence[int], rule: str) -> Program:
    """One of the columns must be 1."""
    row = np.bincount(np.array(columns, np.intp), minlength=len(program.cost)) * 1.0
    return program.with_rows(csr_array(row[None]), np.ones(1), rule)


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


def holding(program: Program, compiled: Compiled, rank: int, value: float) -> Program:
    """With a row that keeps an objective as good as this value."""
    goal = compiled.goals[rank]
    if goal.sign * value == -math.inf:
        return _with_some(program, goal.boundless, f"objective {rank + 1}")
    if not math.isfinite(value):
        return program
    upper = program.upper.copy()
    upper[goal.ruinous] = 0
    ends, most = np.array([goal.cost * program.lower, goal.cost * upper]), goal.sign * value - goal.offset
    whole = is_whole(goal.cost).all() and goal.whole
    exact = whole and is_whole(value) and is_whole(goal.offset)
    cheapest, dearest = ends.min(axis=0).sum(), ends.max(axis=0).sum()
    most += widest_allowance(abs(value), most, cheapest, dearest, np.abs(ends).max(initial=0), exact)
    row = Affine.of_matrix(csr_array(-goal.cost[None, :]), np.array([math.floor(most) if whole else most], float))
    row = tamed(row, row.constant - dearest, row.constant - cheapest, program.integer, program.candidates)
    return replace(program, upper=upper).with_rows(row.over(len(upper)), -row.constant, f"objective {rank + 1}")
