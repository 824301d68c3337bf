"""`l0`: make the relaxation sparse by reweighting it (Sinz and Schölkopf 2006, Algorithm 2).

Each LP minimises the tangent of the concave `Σ price·ln(ε + w)` at the last weights, so that sum never rises.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.backends.session import Session
from logicover.runtime.run import Run
from logicover.solve.cover.covering import Answer, Covering
from logicover.solve.cover.l1 import relax, whole_model
from logicover.solve.cover.relaxation import Relaxation, reached, round_up
from logicover.solve.settings import Settings

_MOST_STEPS = 100
_STILL = 1e-7  # weights that move no more than this have stopped


def l0(covering: Covering, start: Answer, settings: Settings, run: Run) -> Answer:
    with settings.backend.open(whole_model(covering, start), run) as session:
        first = relax(covering, session, run)
        if first.weights is None:
            return round_up(covering, start, first, settings)
        weights, cut_short = _reweight(covering, session, first.weights, settings.l0_epsilon, run)
    answer = round_up(covering, start, first, settings, weights)
    if cut_short is None:
        return answer
    note = f"the reweighting ended early ({cut_short.note})"
    return replace(answer, stop=cut_short.stop, notes=(*answer.notes, note))


def _reweight(
    covering: Covering, session: Session, weights: np.ndarray, epsilon: float, run: Run
) -> tuple[np.ndarray, Relaxation | None]:
    """The last weights, and the step that was not solved if there was one."""
    price = session.model.cost
    for _ in range(_MOST_STEPS):
        session.set_costs(price * (epsilon / (epsilon + weights)))  # the factor ε keeps the costs from overflowing
        solution = session.solve_lp(run)
        moved = reached(solution)
        if moved is None:
            return weights, Relaxation.unfinished(solution, None)
        still = np.abs(moved - weights).max(initial=0.0) <= _STILL
        if still or covering.price @ (np.log(epsilon + moved) - np.log(epsilon + weights)) >= 0:
            break
        weights = moved
    return weights, None
