"""The best answer that the judge has passed, and the best bound."""

from __future__ import annotations

import math
import time
from dataclasses import replace

import numpy as np

from logicover.model.program import Judge, Program
from logicover.outcome import TOLERANCE, Outcome, Stop
from logicover.runtime.run import Run
from logicover.solve.general.objective import Objective
from logicover.solve.stopping import stop_of

_JUDGE_SECONDS_A_NONZERO = 1e-7  # until it has been timed


class Standing:
    def __init__(self, program: Program, judge: Judge, run: Run) -> None:
        self.program = program
        self.objective = Objective.of(program)
        self.chosen: np.ndarray | None = None  # of the candidates
        self.cost = math.inf
        self.bound = self.objective.floor
        self.stop = Stop.FINISHED
        self.notes: list[str] = []
        self._judge = judge
        self._run = run
        self._verdicts: dict[bytes, float | None] = {}
        self._judge_seconds = _JUDGE_SECONDS_A_NONZERO * program.A.nnz

    @property
    def settled(self) -> bool:
        """Whether the answer is proved optimal, or there is proved to be none."""
        return self.is_proof(self.bound, self.cost)

    def is_proof(self, bound: float, cost: float) -> bool:
        if cost == math.inf:
            return bound == math.inf
        return self.objective.rounded_up(bound) >= cost - self.objective.tolerance(cost)

    def offer(self, chosen: np.ndarray, stage: str) -> float | None:
        """Keep a choice of candidates if it is the best so far. Returns its true cost, or None if it fails."""
        key = np.packbits(chosen).tobytes()
        if key not in self._verdicts:
            self._verdicts[key] = self._judged(chosen) if self._could_hold(chosen) else None
        cost = self._verdicts[key]
        if cost is not None and cost < self.cost:
            self.chosen, self.cost = chosen.copy(), cost
            self.report(stage)
            self.propose(self.chosen)
        return cost

    def propose(self, chosen: np.ndarray, bound: float = -math.inf) -> None:
        """A choice that seems the best so far, for a run that may end before the judge has seen it."""
        self._run.found(self.program, chosen, max(bound, self.bound))

    def raise_bound(self, bound: float) -> None:
        self.bound = max(self.bound, float(self.objective.rounded_up(bound)))

    def report(self, stage: str, cost: float = math.inf, bound: float = -math.inf) -> None:
        """Show progress, which may include figures that have not been judged yet."""
        cost = min(cost, self.cost)
        bound = min(max(bound, self.bound), cost)
        self._run.report(stage, cost if cost < math.inf else None, bound if bound < math.inf else None)

    def before_judging(self) -> Run:
        """The run, ending early enough for one more answer to be judged."""
        run = self._run
        return replace(run, deadline=run.deadline - min(1.25 * self._judge_seconds, run.remaining / 2))

    def note_if_stopped(self, run: Run) -> None:
        if run.stopped:
            self.stop = stop_of(run)

    def outcome(self) -> Outcome:
        chosen = None if self.chosen is None else np.append(self.chosen, np.zeros(self.program.helpers, bool))
        if self.settled:
            return Outcome(chosen, self.cost, self.cost)
        return Outcome(chosen, self.cost, self.bound, self.stop, notes=tuple(dict.fromkeys(self.notes)))

    def _judged(self, chosen: np.ndarray) -> float | None:
        started = time.monotonic()
        cost = self._judge(chosen)
        self._judge_seconds = time.monotonic() - started
        return cost

    def _could_hold(self, chosen: np.ndarray) -> bool:
        """Whether the bounds hold, and each row would with its helpers at their most favourable."""
        program, count = self.program, self.program.candidates
        if (chosen < program.lower[:count]).any() or (chosen > program.upper[:count]).any():
            return False
        A = program.A
        lower, upper = np.append(chosen, program.lower[count:]), np.append(chosen, program.upper[count:])
        rising = type(A)((np.maximum(A.data, 0), A.indices, A.indptr), A.shape)
        most = A @ lower.astype(np.float64) + rising @ (upper.astype(np.float64) - lower)
        short = np.flatnonzero(most < program.nu)
        size = abs(A[short]) @ np.maximum(np.abs(lower), np.abs(upper)).astype(np.float64)
        return bool((program.nu[short] - most[short] <= TOLERANCE / 1000 * size).all())
