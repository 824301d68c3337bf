"""The kinds of constraint. Each block holds canonical rows `expression ≥ 0`, which is all that most workers need."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from logicover.model.affine import Affine


class Profile:
    """What is counted once of each row, to tell its kind."""

    def __init__(self, rows: Affine, boolean: np.ndarray, decisions: int) -> None:
        data, columns = rows.matrix.data, rows.matrix.indices
        self.rows, self.lengths, self.constant = rows, rows.lengths, rows.constant
        self.ones, self.minus_ones = rows.count((data == 1) & boolean[columns]), rows.count(data == -1)
        self.on_decisions = rows.count(columns >= decisions) == 0

    @property
    def at_most_one(self) -> np.ndarray:
        return self.on_decisions & (self.minus_ones == self.lengths) & (self.constant == 1)


@dataclass(frozen=True, eq=False)
class Block:
    rows: Affine

    @staticmethod
    def claims(profile: Profile) -> np.ndarray:
        """Which rows are of this kind. A row goes to the first of `BLOCKS` that claims it."""
        raise NotImplementedError


class ExactlyOne(Block):
    """`Σ x = 1`, as both of its rows."""

    @staticmethod
    def claims(profile: Profile) -> np.ndarray:
        lengths, at_most = profile.lengths, profile.at_most_one
        at_least = profile.on_decisions & (profile.ones == lengths) & (profile.constant == -1)
        alike = np.intersect1d(np.unique(lengths[at_least]), np.flatnonzero(np.bincount(lengths[at_most])))
        found = (at_least | at_most) & np.isin(lengths, alike)
        like = profile.rows.where(found).scaled(profile.constant[found]).distinct()[1]
        both = (np.bincount(like, at_least[found]) > 0) & (np.bincount(like, at_most[found]) > 0)
        found[found] = both[like]
        return found

    @property
    def groups(self) -> Affine:
        return self.rows.where(self.rows.constant < 0)


class Conflicts(Block):
    """`x + y ≤ 1`"""

    @staticmethod
    def claims(profile: Profile) -> np.ndarray:
        return profile.at_most_one & (profile.lengths == 2)

    @property
    def pairs(self) -> np.ndarray:
        return self.rows.matrix.indices.reshape(-1, 2)


class AtMostOne(Block):
    """`Σ x ≤ 1`"""

    @staticmethod
    def claims(profile: Profile) -> np.ndarray:
        return profile.at_most_one


class Links(Block):
    """`x ≤ y`"""

    @staticmethod
    def claims(profile: Profile) -> np.ndarray:
        mixed = (profile.lengths == 2) & (profile.ones == 1) & (profile.minus_ones == 1)
        return profile.on_decisions & mixed & (profile.constant == 0)

    @property
    def pairs(self) -> np.ndarray:
        """Each x, then the y that it needs."""
        data, columns = self.rows.matrix.data, self.rows.matrix.indices
        return np.column_stack([columns[data < 0], columns[data > 0]])


class Covers(Block):
    """At least so many of some Boolean values."""

    @staticmethod
    def claims(profile: Profile) -> np.ndarray:
        return (profile.ones == profile.lengths) & (profile.lengths > 0)


class Linear(Block):
    """Any other row. One under a condition has the least big-M."""

    @staticmethod
    def claims(profile: Profile) -> np.ndarray:
        return np.ones(profile.rows.size, bool)


BLOCKS: tuple[type[Block], ...] = (ExactlyOne, Conflicts, AtMostOne, Links, Covers, Linear)
