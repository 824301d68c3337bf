"""`colgen`: reach the relaxation of `l1` from a small master problem (Sinz and Schölkopf 2006, Algorithm 3).

The master starts with the columns of a feasible answer, so it stays feasible whichever rows join it.
"""

from __future__ import annotations

import numpy as np

from logicover.backends.backend import Backend
from logicover.backends.linear import LinearModel
from logicover.model.program import Source
from logicover.outcome import Stop
from logicover.runtime.run import Run
from logicover.solve.cover.bounds import dual_bound
from logicover.solve.cover.covering import Answer, Covering
from logicover.solve.cover.relaxation import Relaxation, capped_prices, reached, round_up
from logicover.solve.cover.restricted import Restricted, scatter, spread
from logicover.solve.cover.source import StoredSource
from logicover.solve.settings import Settings

_FEWEST_ROWS = 2000  # a round adds up to this many rows, or as many as the master has
_FEWEST_COLUMNS = 200  # and likewise columns
_ROW_TOLERANCE = 1e-9
_PRICE_TOLERANCE = 1e-9  # relative to the column's price


def colgen(covering: Covering, start: Answer, settings: Settings, run: Run) -> Answer:
    relaxation = generate(covering, StoredSource(covering.program), start, settings.backend, run)
    return round_up(covering, start, relaxation, settings)


def generate(covering: Covering, source: Source, start: Answer, backend: Backend, run: Run) -> Relaxation:
    """Add violated rows and underpriced columns until there are none. The matrix is seen through `source` alone."""
    price, bound = capped_prices(covering, start), 0.0
    columns = np.flatnonzero(start.chosen)
    rows = spread(source.violated(covering.taken.astype(np.float64), _ROW_TOLERANCE), _FEWEST_ROWS)

    def terms(of: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return price[of], covering.taken[of], covering.allowed[of]

    master = LinearModel.at_least(source.restrict(rows, columns), source.nu[rows], *terms(columns))
    with Restricted(backend.open(master, run, source.nonzeros), rows, columns) as lp:
        while (found := reached(solution := lp.session.solve_lp(run))) is not None:
            if solution.duals is None:
                return Relaxation(None, bound, Stop.SOLVER_FAILED, "the solver gives no duals")
            weights = scatter(found, lp.columns, len(price))
            proved, reduced = dual_bound(covering, source, scatter(solution.duals, lp.rows, len(source.nu)))
            bound = max(bound, proved)
            covering.report(run, "colgen", Answer(start.chosen, max(bound, start.bound)))
            new_columns = _underpriced(covering, reduced, lp.columns)
            new_rows = lp.rows_to_add(source.violated(weights, _ROW_TOLERANCE), _FEWEST_ROWS)
            if not len(new_columns) and not len(new_rows):
                return Relaxation(weights, bound)
            if len(new_columns):
                lp.add_columns(new_columns, source.restrict(lp.rows, new_columns), *terms(new_columns))
            if len(new_rows):
                lp.add_rows(new_rows, source.restrict(new_rows, lp.columns), source.nu[new_rows])
    return Relaxation.unfinished(solution, bound)


def _underpriced(covering: Covering, reduced: np.ndarray, master: np.ndarray) -> np.ndarray:
    """The best columns to add. One in the master is no news: at its upper bound it keeps a negative reduced price."""
    wanted = covering.allowed & (reduced < -_PRICE_TOLERANCE * covering.price)
    wanted[master] = False
    found = np.flatnonzero(wanted)
    return np.sort(found[np.argsort(reduced[found], kind="stable")[: max(_FEWEST_COLUMNS, len(master))]])
