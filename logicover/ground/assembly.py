"""A program while it is being built: its helpers and its blocks of rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from logicover.ground.budget import Budget
from logicover.ground.columns import Layout
from logicover.ground.queries import Search
from logicover.model.affine import Affine
from logicover.model.program import CurveHelpers, OnePiece, Options, RowBlock, RowKind
from logicover.model.unlisted import Unlisted
from logicover.query.bindings import Found
from logicover.query.evaluator import Evaluator
from logicover.query.sampling import WORTH_ESTIMATING
from logicover.query.values import Frame
from logicover.syntax.statements import Objective, Rule
from logicover.tolerance import is_whole

OBJECTIVE = "the objective"
"""What labels the rows that define an objective's helpers. No rule can have this name."""


def name_of(statement: Rule | Objective) -> str:
    return statement.name if isinstance(statement, Rule) else OBJECTIVE


@dataclass
class Weights:
    """What has been seen of some terms. Those that are `heavy` are kept apart from the rest."""

    lightest: float = math.inf
    heaviest: float = 0.0  # of those that are paid for a member's absence
    total: float = 0.0
    whole: bool = True
    heavy: float = math.inf
    nans: int = 0  # functions of a count that are NaN somewhere

    def note(self, values: np.ndarray, cancelling: Any = False) -> None:
        sizes = np.where(np.isfinite(values), np.abs(values), 0)
        self.lightest = min(self.lightest, float(sizes.min(initial=math.inf, where=sizes > 0)))
        self.heaviest = max(self.heaviest, float(sizes.max(initial=0, where=cancelling)))
        self.total, self.whole = self.total + float(sizes.sum()), self.whole and bool(is_whole(sizes).all())


class Assembly:
    def __init__(self, ev: Evaluator, layout: Layout, budget: Budget, lists_all: bool = True) -> None:
        """Unless it `lists_all`, a `min` or `max` over a choice that has many options is left unlisted."""
        self.ev, self.layout, self.budget = ev, layout, budget
        self.most_options = math.inf if lists_all else ev.store.tuning.most_listed
        self.patterns: list[csr_array] = []
        self.nu: list[np.ndarray] = []
        self.blocks: list[RowBlock] = []
        self.options: list[Options] = []
        self.unlisted: list[Unlisted] = []
        self.curves: list[CurveHelpers] = []
        self.connected: list[OnePiece] = []
        self.lower, self.upper = np.zeros(layout.size), np.ones(layout.size)
        self.continuous = np.zeros(layout.size, bool)
        self.sound = np.ones(layout.size, bool)
        self.whole = np.ones(layout.size, bool)  # whether a column is a whole number at its best
        self.weights = Weights()  # of the comparison or objective that is being lowered

    def state(self) -> dict[str, Any]:
        """Its attributes as they are now, to go back to."""
        return {name: part.copy() if isinstance(part, list) else part for name, part in vars(self).items()}

    @property
    def height(self) -> int:
        return self.blocks[-1].stop if self.blocks else 0

    def new_helpers(
        self,
        count: int,
        lower: Any = 0.0,
        upper: Any = 1.0,
        continuous: bool = False,
        whole: Any = True,
        sound: Any = True,
    ) -> np.ndarray:
        first = len(self.lower)
        given = {"lower": lower, "upper": upper, "continuous": continuous, "whole": whole, "sound": sound}
        for name, values in given.items():
            setattr(self, name, np.append(getattr(self, name), np.broadcast_to(values, count)))
        return first + np.arange(count)

    def range_of(self, expression: Affine) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest value within the columns' bounds."""
        data, columns = expression.matrix.data, expression.matrix.indices
        ends = data * self.lower[columns], data * self.upper[columns]
        low, high = (expression.constant + expression.by_row(end(*ends)) for end in (np.minimum, np.maximum))
        return low, high

    def is_whole(self, expression: Affine) -> np.ndarray:
        """Whether each row, but for its constant, is a whole number."""
        data = expression.matrix.data
        return expression.by_row((data != np.rint(data)) | ~self.whole[expression.matrix.indices]) == 0

    def add_block(
        self,
        statement: Rule | Objective,
        kind: RowKind,
        matrix: csr_array,
        nu: np.ndarray,
        frame: Frame,
        names: Sequence[str],
        defines: np.ndarray | None = None,
        total: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        ids = self.ids(frame, names)
        self.blocks.append(RowBlock(name_of(statement), kind, self.height, self.height + len(nu), ids, defines, total))
        self.patterns.append(matrix)
        self.nu.append(nu)
        self.budget.hold(statement, len(nu), matrix.nnz)

    def ids(self, frame: Frame, names: Sequence[str]) -> Callable[[np.ndarray], dict[str, list[Any]]]:
        """From rows of a frame to the ids that these variables have there."""
        return lambda rows: {name: self.ev.store.plain(frame[name].full(frame.size).take(rows)) for name in names}

    def counted(self, statement: Rule | Objective, search: Search) -> Iterator[Found]:
        listed, foreseen = 0, False
        for found in search:
            listed += found.frame.size
            if not foreseen and (listed > WORTH_ESTIMATING or not self.budget.has_room(found.frame.size)):
                foreseen = True
                self.budget.foresee(statement, max(search.estimate(), listed) - listed + found.frame.size)
            self.budget.spend(statement, found.frame.size, 0, 0)
            yield found
