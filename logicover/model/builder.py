"""A model while it is being built. Whatever is put in comes out in canonical form."""

from __future__ import annotations

import numpy as np

from logicover.model.affine import Affine
from logicover.model.blocks import BLOCKS, Block, Linear, Links, Profile
from logicover.model.canonical import greatest, joined_to_links, normalised, with_implications
from logicover.model.connectivity import Connectivity
from logicover.model.domain import Domain
from logicover.model.model import Definition, Model
from logicover.model.objective import heavy_above, total
from logicover.tolerance import is_whole


class Builder:
    def __init__(self, decisions: int) -> None:
        self.decisions, self.domain = decisions, Domain.of(decisions)
        self._definitions: list[Definition] = []
        self._rows: dict[type[Block], list[Affine]] = {kind: [] for kind in BLOCKS}
        self._unsorted: list[Affine] = []
        self._connectivity = Connectivity.joined()

    def define(self, definition: Definition, domain: Domain) -> np.ndarray:
        """The numbers of the new values."""
        first, self.domain = self.domain.size, self.domain.joined(domain)
        self._definitions += [definition] * bool(definition.size)
        return first + np.arange(definition.size)

    def require(self, rows: Affine) -> None:
        """Each expression must be at least 0."""
        if not (rows := rows.where(self.domain.range_of(rows)[0] < 0)).size:
            return
        rows = normalised(rows, self.domain)
        if (greatest(rows, self.domain) < 0).any():
            rows = Affine.fixed(np.full(1, -1.0))
        self._unsorted.append(with_implications(rows, self.domain))

    def connect(self, graph: Connectivity) -> None:
        """All that must be connected, at once."""
        self._connectivity, barred = graph.simplified()
        self.require(barred)

    def keep(self, block: Block) -> None:
        """One of another model, whose values have the same numbers here."""
        self._rows[type(block)].append(block.rows)

    def model(self, weights: np.ndarray, terms: Affine, offset: float) -> Model:
        """The model that minimises `offset + weights @ terms`."""
        terms = self._with_heavy_absences_apart(weights, terms)
        new = self._sort(Affine.stacked(self._unsorted))
        if len(links := Links(Affine.stacked(self._rows[Links])).pairs):
            self._rows[Linear] = [
                normalised(joined_to_links(Affine.stacked(self._rows[Linear]), links, self.domain), self.domain)
            ]
        blocks = []
        for kind, parts in self._rows.items():
            rows = Affine.stacked(parts)
            blocks.append(
                kind(rows.take(first) if kind in new and len(first := rows.distinct()[0]) < rows.size else rows)
            )
        cost, origin, constants = self._costs(weights, terms)
        offset = total(np.append(constants[constants != 0], offset))
        return Model(
            self.decisions,
            self.domain,
            tuple(self._definitions),
            tuple(blocks),
            cost,
            origin,
            offset,
            self._connectivity,
        )

    def _with_heavy_absences_apart(self, weights: np.ndarray, terms: Affine) -> Affine:
        """A great penalty on `1 − x` goes on a value of its own, so that the decision keeps every digit of its cost."""
        from logicover.model.thresholds import unnegated  # which builds on this module

        sizes, varying = np.abs(weights), terms.lengths > 0
        absent = (terms.lengths == 1) & (terms.constant == 1)
        absent &= terms.count((terms.matrix.data == -1) & (terms.matrix.indices < self.decisions)) > 0
        if not absent.any():
            return terms
        heavy = absent & (sizes > heavy_above(sizes[varying].min(), sizes.sum(), is_whole(sizes).all()))
        if not heavy.any():
            return terms
        return terms.scaled(~heavy * 1.0) + Affine.of_columns(unnegated(self, terms.where(heavy))).placed(heavy)

    def _sort(self, rows: Affine) -> set[type[Block]]:
        """Give each row to its block. Returns the blocks that got some."""
        profile, left, new = Profile(rows, self.domain.boolean, self.decisions), np.ones(rows.size, bool), set()
        for kind in BLOCKS:
            if (claimed := left & kind.claims(profile)).any():
                self._rows[kind].append(rows.where(claimed))
                new.add(kind)
                left &= ~claimed
        return new

    def _costs(self, weights: np.ndarray, terms: Affine) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each value's cost and origin, and the constants that are left over."""
        size, columns, owners = self.domain.size, terms.matrix.indices, terms.rows
        amounts = weights[owners] * terms.matrix.data
        if_false = (terms.lengths[owners] == 1) & (terms.matrix.data + terms.constant[owners] == 0)
        if_false &= self.domain.boolean[columns] & (columns >= self.decisions)
        from_one, from_zero = (np.bincount(columns, amounts * side, size) for side in (if_false, ~if_false))
        origin = np.abs(from_one) > np.abs(from_zero)
        constants = np.where(terms.count(if_false) > 0, 0, weights * terms.constant)
        return from_one + from_zero + 0.0, origin * 1.0, np.append(constants, np.where(origin, from_zero, -from_one))
