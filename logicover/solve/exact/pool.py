"""The cuts for `connected`, and the tangents of curves, that the MIP solver's answers have called for so far."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from logicover.backends.session import Session
from logicover.model.affine import Affine
from logicover.model.concave import has_tangents, tangent_cuts
from logicover.model.model import Model
from logicover.model.view import View
from logicover.runtime.run import Run
from logicover.solve.relaxations.separators import Separators

_MOST_ANSWERS = 4  # of one solve
_LP_ROUNDS, _LP_NONZEROS = 100, 100_000
_BINDING = 0.1


class CutPool:
    def __init__(self, model: Model) -> None:
        self._model, self._separators = model, Separators(model) if model.connectivity.size else None
        self.cuts, self._rounds = Affine.fixed(np.zeros(0)), _LP_ROUNDS
        self.tangents, self._touched = self.cuts, set[bytes]()

    def touch(self, answers: Sequence[np.ndarray]) -> bool:
        """Add the tangents at the last few of these answers. Returns whether any is new."""
        new = {each.tobytes(): each for each in answers[-_MOST_ANSWERS:] if each.tobytes() not in self._touched}
        if not (new and has_tangents(self._model)):
            return False
        rows = Affine.stacked(
            [self.tangents, *(tangent_cuts(self._model, self._model.values(a)) for a in new.values())]
        )
        self.tangents, self._touched = rows.take(rows.distinct()[0]), self._touched | new.keys()
        return True

    def separate(self, answers: Sequence[np.ndarray]) -> Affine:
        """New cuts that the last few of these answers break. One that is in pieces always breaks some."""
        if self._separators is None:
            return self.cuts
        cuts = Affine.stacked(
            [self._separators.violated(self._model.values(each)) for each in answers[-_MOST_ANSWERS:]]
        )
        cuts = cuts.take(cuts.distinct()[0]) if cuts.size else cuts
        self.cuts = Affine.stacked([self.cuts, cuts])
        return cuts

    def tighten(self, session: Session, view: View, run: Run) -> None:
        """Give a session the cuts so far, and first find those that bind its LP.

        Points between the LP's answer and a full choice have fewer ties, and their cuts close in far sooner.
        """
        model, cuts, inner = session.model, self.cuts, np.ones(self._model.domain.size)
        self.add_to(session, view, cuts)
        if self._separators is None or not self._rounds:
            return
        while self._rounds and (found := session.solve_lp(run).values) is not None:
            values = view.expressions.at(found)
            self.cuts, inner = cuts.where(cuts.at(values) < _BINDING), (inner + 3 * values) / 4
            new = new if (new := self._separators.violated(inner)).size else self._separators.violated(values)
            self._rounds = self._rounds - 1 if new.size and session.model.A.nnz < _LP_NONZEROS else 0
            self.add_to(session, view, new)
            cuts = Affine.stacked([cuts, new])
        session.load(model)
        self.add_to(session, view, self.cuts)

    @staticmethod
    def add_to(session: Session, view: View, cuts: Affine) -> None:
        """Cuts hold only Boolean columns, which no scaling changes."""
        if cuts.size:
            rows = cuts.substituted(view.expressions)
            session.add_rows(rows.over(len(view.cost)), -rows.constant, np.full(rows.size, np.inf))
