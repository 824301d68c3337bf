"""A verified mixture with the spec and data behind it."""

from __future__ import annotations

import numpy as np

from logicover.driver.answer import Answer
from logicover.driver.mixture.posed import PosedMixture
from logicover.geometry.points import Points
from logicover.query.domain import Domain, Members
from logicover.query.values import Kind, Value


class MixtureAnswer(Answer):
    """Its selection is the support. `keys` are the centres' positions among the candidates, unless they are free."""

    def __init__(self, posed: PosedMixture, keys: np.ndarray | None, centres: np.ndarray, weights: np.ndarray) -> None:
        if keys is None:
            positions = np.arange(len(centres))
            members = Members(None, Domain(Value(Kind.VECTOR, positions, of=Points(centres))), positions)
        else:
            members = Members(None, posed.over.domain, keys)
        super().__init__(posed.analysis, posed.store, {posed.statement.name: members})
        self.posed, self.centres, self.weights = posed, centres, weights
