"""What the LP methods share: the prices that the solver sees, and the step from weights to an answer."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from logicover.backends.linear import Solution, Status
from logicover.outcome import Stop
from logicover.solve.cover.covering import Answer, Covering
from logicover.solve.cover.greedy import extend
from logicover.solve.cover.prune import prune
from logicover.solve.settings import Settings

_NOISE = 1e-9  # a weight up to this is a solver's rounding error
_DEAR = 1024  # times the price of a whole answer
_AGREEMENT = 1e-6  # relative, between the relaxation's value and its bound


@dataclass(frozen=True, eq=False)
class Relaxation:
    """The optimal weights, if the solver reached them, and a proved bound in either case."""

    weights: np.ndarray | None
    bound: float | None  # None if the solver gives no duals
    stop: Stop = Stop.FINISHED
    note: str = ""

    @classmethod
    def unfinished(cls, solution: Solution, bound: float | None) -> Relaxation:
        stop = Stop.SOLVER_FAILED if solution.status.stop is Stop.FINISHED else solution.status.stop
        return cls(None, bound, stop, solution.note or solution.status.value)


def reached(solution: Solution) -> np.ndarray | None:
    """The weights of a solved LP, without the solver's noise."""
    if solution.status is not Status.OPTIMAL or solution.values is None:
        return None
    return np.where(solution.values > _NOISE, np.minimum(solution.values, 1.0), 0.0)


def capped_prices(covering: Covering, start: Answer) -> np.ndarray:
    """Prices without the prohibitive ones, beside which all the rest would be lost in the solver's tolerances."""
    price = covering.price
    return np.minimum(price, _DEAR * max(covering.price_of(start.chosen), price[price > 0].min(initial=np.inf)))


def round_up(
    covering: Covering, start: Answer, relaxation: Relaxation, settings: Settings, weights: np.ndarray | None = None
) -> Answer:
    """The support of the weights, by default the relaxation's own; or the start, if the relaxation was not solved."""
    bound = max(start.bound, relaxation.bound or 0.0)
    if relaxation.weights is None:
        note = f"the relaxation was not solved ({relaxation.note}), so this is the greedy answer"
        return replace(start, bound=bound, stop=relaxation.stop, notes=(note,))
    weights = relaxation.weights if weights is None else weights
    chosen = extend(
        covering, covering.taken | (covering.allowed & (weights > 0))
    )  # a solver's tolerance may hide a gap
    answer = Answer(prune(covering, chosen, weights) if settings.prune else chosen, bound, weights=weights)
    value = float(covering.price @ relaxation.weights)
    if relaxation.bound is not None and value - bound > _AGREEMENT * value:
        return replace(answer, notes=("the costs span too wide a range for the relaxation's value to be certain",))
    return replace(answer, lp=value)
