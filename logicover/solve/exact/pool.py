"""The cuts for `connected` that the MIP solver's answers have called for so far."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from logicover.backends.session import Session
from logicover.model.affine import Affine
from logicover.model.model import Model
from logicover.model.view import View
from logicover.solve.relaxations.separators import Separators

_MOST_ANSWERS = 4  # of one solve


class CutPool:
    def __init__(self, model: Model) -> None:
        self._model, self._separators = model, Separators(model) if model.connectivity.size else None
        self.cuts = Affine.fixed(np.zeros(0))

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

    @staticmethod
    def add_to(session: Session, view: View, cuts: Affine) -> None:
        """Cuts hold only Boolean columns, which no scaling changes."""
        if cuts.size:
            rows = cuts.substituted(view.expressions)
            session.add_rows(rows.over(len(view.cost)), -rows.constant, np.full(rows.size, np.inf))
