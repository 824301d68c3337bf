"""`l1`: solve the relaxation once, and prune its support (Sinz and Schölkopf 2006, Algorithm 1)."""

from __future__ import annotations

from logicover.backends.linear import LinearModel
from logicover.backends.session import Session
from logicover.runtime.run import Run
from logicover.solve.cover.bounds import dual_bound
from logicover.solve.cover.covering import Answer, Covering
from logicover.solve.cover.relaxation import Relaxation, capped_prices, reached, round_up
from logicover.solve.cover.source import StoredSource
from logicover.solve.settings import Settings


def l1(covering: Covering, start: Answer, settings: Settings, run: Run) -> Answer:
    with settings.backend.open(whole_model(covering, start), run) as session:
        relaxation = relax(covering, session, run)
    return round_up(covering, start, relaxation, settings)


def whole_model(covering: Covering, start: Answer) -> LinearModel:
    program = covering.program
    return LinearModel.at_least(program.A, program.nu, capped_prices(covering, start), covering.taken, covering.allowed)


def relax(covering: Covering, session: Session, run: Run) -> Relaxation:
    solution = session.solve_lp(run)
    bound = None
    if solution.duals is not None:
        bound, _ = dual_bound(covering, StoredSource(covering.program), solution.duals)
    weights = reached(solution)
    return Relaxation.unfinished(solution, bound) if weights is None else Relaxation(weights, bound)
