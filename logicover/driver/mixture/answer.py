"""A verified mixture with the spec and data behind it."""

from __future__ import annotations

import numpy as np

from logicover.driver.answer import Answer
from logicover.driver.mixture.problem import MixtureProblem
from logicover.query.domain import Members


class MixtureAnswer(Answer):
    """Its selection is the support. `keys` are the centres' positions among the candidates, unless they are free."""

    def __init__(
        self, problem: MixtureProblem, keys: np.ndarray | None, centres: np.ndarray, weights: np.ndarray
    ) -> None:
        members = Members.of_centres(centres) if keys is None else Members(None, problem.over.domain, keys)
        super().__init__(problem.analysis, problem.store, {problem.statement.name: members})
        self.problem, self.centres, self.weights = problem, centres, weights
