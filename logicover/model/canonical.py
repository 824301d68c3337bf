"""Canonical forms of rows `expression ≥ 0`, so that equal meanings give equal rows."""

from __future__ import annotations

import numpy as np

from logicover.model.affine import Affine
from logicover.model.domain import Domain
from logicover.tolerance import ROUNDING

_ROUNDING = 2.0**-46  # relative: far above the error of a product, and far below the language's tolerance
_MOST_UNITS = 2.0**20  # in one entry; beyond this a rounding error could pass for a unit
_EXACT = 2.0**52
_DWARFING = 2.0**12


def normalised(rows: Affine, domain: Domain) -> Affine:
    """Rows that hold at the same values, with entries that are as small and as whole as can be found."""
    if (np.abs(rows.matrix.data) == 1).all():
        return _rounded(rows, domain.is_whole(rows))
    boolean = domain.is_boolean(rows)
    rows = _in_units(_saturated(rows, boolean & (rows.count(rows.matrix.data < 0) == 0), domain), domain)
    whole = is_exact(rows, domain)
    rows = _saturated(_rounded(rows, whole), whole & boolean, domain)
    sizes = np.where(whole[rows.rows], np.abs(rows.matrix.data), 1).astype(np.int64)
    divisor = rows.reduce(np.gcd, sizes, 1)
    return _rounded(rows.with_entries(rows.matrix.data / divisor[rows.rows], rows.constant / divisor), whole)


def is_exact(rows: Affine, domain: Domain) -> np.ndarray:
    """Whether each row is whole, and small enough to add up without rounding."""
    low, high = domain.range_of(rows)
    return domain.is_whole(rows) & (high - low + np.abs(rows.constant) < _EXACT)


def _rounded(rows: Affine, whole: np.ndarray) -> Affine:
    return Affine(np.where(whole, np.floor(rows.constant), rows.constant) + 0.0, rows.matrix)


def _saturated(rows: Affine, wanted: np.ndarray, domain: Domain) -> Affine:
    """No literal needs to give more than its row can lack, so every big-M becomes the least."""
    data, low = rows.matrix.data, domain.range_of(rows)[0]
    lack = np.where(wanted & (low < 0), -low, np.inf)[rows.rows]
    clipped = np.clip(data, -lack, lack)
    return rows.with_entries(clipped, rows.constant + rows.by_row(np.minimum(data - clipped, 0)))


def _in_units(rows: Affine, domain: Domain) -> Affine:
    """A row whose entries are all multiples of its smallest is divided by that."""
    data = rows.matrix.data
    unit = rows.reduce(np.minimum, np.abs(data), 1.0)
    units = data / unit[rows.rows]
    inexact = (np.abs(units - np.rint(units)) > _ROUNDING * np.abs(units)) | (np.abs(units) > _MOST_UNITS)
    divided = (rows.count(inexact | ~domain.whole[rows.matrix.indices]) == 0) & ~domain.is_whole(rows)
    reach = np.maximum(np.abs(domain.lower), np.abs(domain.upper))[rows.matrix.indices]
    lost = rows.by_row(np.abs(units - np.rint(units)) * reach)  # by rounding the entries, which must cost no answer
    constant = np.where(divided, rows.constant / unit + lost, rows.constant)
    return rows.with_entries(np.where(divided[rows.rows], np.rint(units), data), constant)


def greatest(rows: Affine, domain: Domain) -> np.ndarray:
    """At least the greatest value of each row, whatever the rounding."""
    low, high = domain.range_of(rows)
    size = np.abs(rows.constant) + np.abs(high - rows.constant)
    exact = domain.is_whole(rows) & (size + high - low < _EXACT)
    return high if exact.all() else high + np.where(exact, 0, 2.0**-52 * (rows.lengths + 2) * size)


def literals(rows: Affine, entries: np.ndarray) -> Affine:
    """For each of some entries on Boolean values, the literal that is 1 where it raises its row."""
    signs = np.sign(rows.matrix.data[entries])
    return Affine.of(signs < 0, np.arange(len(entries)), rows.matrix.indices[entries], signs)


def with_implications(rows: Affine, domain: Domain) -> Affine:
    """With the two-literal clauses that each row's leading literal gives, and without rows that say no more.

    So `Σ x ≤ M y` gives each link `x ≤ y`, which is the stronger form for the relaxation too.
    """
    long = (rows.lengths > 2) & (rows.count(rows.matrix.data != 1) > 0)
    if not (long := long & domain.is_boolean(rows)).any():
        return rows
    some = rows.where(long)
    owners, data, size = some.rows, some.matrix.data, np.abs(some.matrix.data)
    positives = some.count(data > 0)[owners]
    rank = size * (1 + _ROUNDING * (np.where(data > 0, positives, some.lengths[owners] - positives) == 1))
    leading = rank == some.reduce(np.maximum, rank, 0.0)[owners]
    leading &= (some.count(leading) == 1)[owners]
    leader, lead = np.zeros(some.size, np.intp), np.zeros(some.size)
    leader[owners[leading]], lead[owners[leading]] = np.flatnonzero(leading), size[leading]
    paired = ~leading & (lead[owners] > 0) & (lead[owners] + size > greatest(some, domain)[owners])
    every = some.count(paired) == some.lengths - 1
    entries = np.flatnonzero(paired & (every[owners] | (data * data[leader[owners]] < 0)))
    clauses = (literals(some, entries) + literals(some, leader[owners[entries]])).shifted(-1)
    implied = np.zeros(rows.size, bool)
    low, high = domain.range_of(some)
    implied[long] = every & (low + lead >= 0) & (high - lead >= 0)
    return Affine.stacked([rows.where(~implied), clauses])


def joined_to_links(rows: Affine, links: np.ndarray, domain: Domain) -> Affine:
    """A capacity `Σ a x ≤ b` whose decisions all need the same y becomes `Σ a x ≤ b y`."""
    needed = np.full(domain.size, -1)
    needed[links[:, 0]] = links[:, 1]
    sites = np.where(rows.matrix.data < 0, needed[rows.matrix.indices], -1)
    site = rows.reduce(np.minimum, sites, -1)
    site[site != rows.reduce(np.maximum, sites, -1)] = -1
    return rows + Affine.of_columns(site).shifted(-1).scaled(np.where(site < 0, 0, rows.constant))


def tamed(rows: Affine, low: np.ndarray, high: np.ndarray, boolean: np.ndarray, candidates: int) -> Affine:
    """Without weights that dwarf all that their row can lack or spare, and so would round its limit away.

    Such a weight only says that its column settles the row. `low` and `high` are the rows' ranges.
    """
    data, columns = rows.matrix.data, rows.matrix.indices
    room = np.where(data < 0, high[rows.rows], -low[rows.rows])
    dwarfing = (np.abs(data) > _DWARFING * room) & (room > 0) & boolean[columns]
    if dwarfing.any():
        rows = rows.with_entries(data := np.where(dwarfing, np.copysign(np.ldexp(2.0, np.frexp(room)[1]), data), data))
    # A helper may turn out to be a negation, whose weight is then added to the constant.
    moved = rows.by_row(np.abs(data) * (boolean[columns] & (columns >= candidates)))
    inexact = (moved > 0) & (moved + np.abs(rows.constant) >= _EXACT / 2)
    return rows.shifted(np.where(inexact, ROUNDING * (moved + np.abs(rows.constant)), 0)) if inexact.any() else rows
