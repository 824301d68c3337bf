"""A verified mixture with the spec and data behind it."""

from __future__ import annotations

import numpy as np

from logicover.driver.answer import Answer
from logicover.driver.mixture.posed import PosedMixture
from logicover.query.domain import Members


class MixtureAnswer(Answer):
    """Its selection is the support. `keys` are the centres' positions among the candidates, unless they are free."""

    def __init__(self, posed: PosedMixture, keys: np.ndarray | None, centres: np.ndarray, weights: np.ndarray) -> None:
        members = Members.of_centres(centres) if keys is None else Members(None, posed.over.domain, keys)
        super().__init__(posed.analysis, posed.store, {posed.statement.name: members})
        self.posed, self.centres, self.weights = posed, centres, weights
