"""The block of `connected`: in each group of nodes, the members must form one piece."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import block_diag, csr_array

from logicover.model.affine import Affine


@dataclass(frozen=True, eq=False)
class Connectivity:
    members: Affine  # for each node a literal or a constant, which is 1 if it is a member
    groups: np.ndarray  # ascending
    links: csr_array  # symmetric, with no diagonal, and within groups

    @classmethod
    def joined(cls, parts: Sequence[Connectivity] = ()) -> Connectivity:
        if not (parts := [part for part in parts if part.size]):
            return cls(Affine.fixed(np.zeros(0)), np.zeros(0, np.intp), csr_array((0, 0), dtype=bool))
        firsts = np.cumsum([0, *(part.groups[-1] + 1 for part in parts)])
        groups = np.concatenate([first + part.groups for first, part in zip(firsts, parts, strict=False)])
        links = csr_array(block_diag([part.links for part in parts], format="csr"))
        return cls(Affine.stacked([part.members for part in parts]), groups, links)

    @property
    def size(self) -> int:
        return len(self.groups)

    @property
    def values(self) -> np.ndarray:
        """Those that the literals hold."""
        return self.members.matrix.indices

    def pieces(self, inside: np.ndarray) -> np.ndarray:
        """For each of the marked nodes the first node of its piece, and −1 for the others."""
        from scipy.sparse.csgraph import connected_components

        nodes, firsts = np.flatnonzero(inside), np.full(self.size, -1)
        labels = connected_components(self.links[nodes][:, nodes], directed=False)[1]
        firsts[nodes] = nodes[np.unique(labels, return_index=True)[1]][labels]
        return firsts

    def holds(self, values: np.ndarray) -> bool:
        if not self.size:
            return True
        firsts = self.pieces(self.members.at(values) > 0.5) == np.arange(self.size)
        return bool(np.diff(self.groups[firsts]).all())

    def substituted(self, expressions: Affine) -> Connectivity:
        return replace(self, members=self.members.substituted(expressions))

    def cut_off(self, sure: np.ndarray, possible: np.ndarray) -> np.ndarray:
        """For each possible member that no chain joins to its group's first sure one, that one; else −1."""
        roots, parts = np.full(self.groups.max(initial=0) + 1, -1), self.pieces(possible)
        roots[self.groups[sure][::-1]] = np.flatnonzero(sure)[::-1]
        root = roots[self.groups]
        return np.where(possible & (root >= 0) & (parts != parts[root]), root, -1)

    def simplified(self) -> tuple[Connectivity, Affine]:
        """Without the nodes that cannot be members, and with the sure ones that touch merged; and rows to require."""
        if not self.size:
            return self, self.members
        constant = np.where(self.members.lengths == 0, self.members.constant, np.nan)
        sure, barred = constant == 1, self.cut_off(constant == 1, constant != 0) >= 0
        merged = np.where(sure, self.pieces(sure), np.arange(self.size))
        kept = (constant != 0) & ~barred & (merged == np.arange(self.size))
        kept &= np.bincount(self.groups, kept)[self.groups] > 1
        number, links = np.where(kept, np.cumsum(kept) - 1, -1)[merged], self.links.tocoo()
        tails, heads = number[links.row], number[links.col]
        apart = (tails >= 0) & (heads >= 0) & (tails != heads)
        ends, size = (tails[apart].astype(np.int32), heads[apart].astype(np.int32)), int(kept.sum())
        groups = np.unique(self.groups[kept], return_inverse=True)[1]
        smaller = Connectivity(self.members.where(kept), groups, csr_array((apart[apart], ends), (size, size)))
        return smaller, -self.members.where(barred)
