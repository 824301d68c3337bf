"""A view in the units that suit a solver, whose tolerances are absolute where the language's are relative."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from logicover.backends.linear import LinearModel
from logicover.model.objective import Objective, total
from logicover.model.view import View
from logicover.tolerance import LARGEST_EXACT, TOLERANCE, is_whole

_ROW_EXPONENT = 10  # the solver's tolerance of 1e-6 is 1e-9 of a row of this size
_WIDEST = 2.0**20  # whole rows and continuous columns are left alone up to this
_SMALLEST_ENTRY = 1e-5  # near its tolerance, HiGHS's presolve can take a row that can be met for one that cannot
_IGNORED = 2e-9  # HiGHS drops smaller entries, whatever their columns
_COST_EXPONENT = 25
_CLEARANCE = 4.7e-4  # well above its tolerance, and no round share of a limit
_TIED = 1e-6
_DWARFING = 1000
_ROUNDING = 2.0**-50


@dataclass(frozen=True, eq=False)
class Scaled:
    """The model admits every answer that costs `ceiling` or less."""

    model: LinearModel
    ceiling: float
    origin: np.ndarray  # what 0 in the model is in the view
    column_unit: np.ndarray  # and a step of 1
    cost_unit: float
    fixed_cost: float  # the offset, and that of the columns that have no choice, which cost nothing in the model
    dearest: float  # the most by which another column can change the cost
    whole: bool  # whether the model's optimum is a whole number

    @classmethod
    def of(cls, view: View, ceiling: float) -> Scaled:
        columns = view.columns
        whole = columns.whole & (columns.upper - columns.lower <= _WIDEST)
        objective = Objective.of(view.cost, columns.lower, columns.upper, whole, view.offset)
        room = ceiling - objective.floor + TOLERANCE * (abs(ceiling) + abs(objective.floor))
        # No column can move from its cheaper bound by more than the room pays for.
        with np.errstate(all="ignore"):
            most = np.where(view.cost == 0, np.inf, max(room, 0.0) / np.abs(view.cost))
        most = np.where(columns.whole, np.floor(most), most)
        most[~whole & (_DWARFING * most > columns.upper - columns.lower)] = np.inf
        lower = np.where(view.cost < 0, np.maximum(columns.lower, columns.upper - most), columns.lower)
        upper = np.where(view.cost > 0, np.minimum(columns.upper, columns.lower + most), columns.upper)
        fixed = lower == upper
        unit = Objective.of(view.cost, lower, upper, whole, view.offset).unit
        is_far = ~columns.boolean & (np.minimum(np.abs(lower), np.abs(upper)) > _DWARFING * (upper - lower))
        origin = np.where(is_far, lower, 0.0)
        fixed_cost = total(np.append((view.cost * lower)[fixed | is_far], view.offset))
        lower, upper = lower - origin, upper - origin
        reach = np.maximum(np.abs(lower), np.abs(upper))
        awkward = ~whole & (reach > 0) & ((reach < 1) | (reach > _WIDEST))
        column_unit = np.where(awkward, np.ldexp(1.0, np.frexp(reach)[1] - _ROW_EXPONENT), 1.0)
        A, nu = _scaled_rows(view, origin, column_unit, reach / column_unit)
        cost = np.where(fixed, 0.0, view.cost) * column_unit
        if unit is None:
            cost_unit = math.ldexp(1.0, math.frexp(np.abs(cost).max(initial=0.0))[1] - _COST_EXPONENT)
            cost = cost / cost_unit
        else:
            cost_unit, cost = unit, np.rint(cost / unit)
        unlimited = np.full(len(nu), np.inf)
        model = LinearModel(A, nu, unlimited, cost, lower / column_unit, upper / column_unit, columns.boolean)
        return cls(
            model,
            ceiling,
            origin,
            column_unit,
            cost_unit,
            fixed_cost,
            float((np.abs(view.cost) * (upper - lower)).max(initial=0.0)),
            unit is not None,
        )

    def start(self, view: View, chosen: np.ndarray) -> np.ndarray:
        return (view.columns_at(chosen) - self.origin) / self.column_unit

    def cost_of(self, values: np.ndarray) -> float:
        return self.fixed_cost + self.cost_unit * float(self.model.cost @ values)

    def bound_of(self, bound: float) -> float:
        """A bound on the model as one on the view."""
        if not math.isfinite(bound):
            return bound
        varying = self.cost_unit * (math.ceil(bound) if self.whole else bound)
        return self.fixed_cost + varying - _ROUNDING * (abs(self.fixed_cost) + abs(varying))


def _scaled_rows(
    view: View, origin: np.ndarray, column_unit: np.ndarray, reach: np.ndarray
) -> tuple[csr_array, np.ndarray]:
    """Powers of two change no digit. An entry too small for the solver goes, and its row is loosened to match."""
    A, nu, height = view.A, view.nu, view.A.shape[0]
    if origin.any():
        shift = A @ origin
        exact = is_whole(nu) & is_whole(shift) & (abs(A) @ np.abs(origin) + np.abs(nu) < LARGEST_EXACT)
        nu = nu - shift - np.where(exact | (shift == 0), 0, _ROUNDING * (np.abs(nu) + np.abs(shift)))
    rows = np.repeat(np.arange(height), np.diff(A.indptr))
    entries = np.where(reach[A.indices] > 0, A.data * column_unit[A.indices], 0.0)
    largest = np.zeros(height)
    np.maximum.at(largest, rows, np.abs(entries) * reach[A.indices])
    weighted = largest > _WIDEST
    weighted[rows[entries != np.rint(entries)]] = True
    size = np.maximum(np.maximum(np.abs(nu), np.minimum(largest, 1.0)), np.ldexp(largest, -_ROW_EXPONENT))
    shift = np.where(weighted | (np.abs(nu) > _WIDEST**2), _ROW_EXPONENT - np.frexp(size)[1], 0)
    entries, nu = np.ldexp(entries, shift[rows]), np.ldexp(nu, shift)
    tiny = np.flatnonzero((np.abs(entries) * reach[A.indices] < _SMALLEST_ENTRY) | (np.abs(entries) < _IGNORED))
    nu -= np.bincount(rows[tiny], np.abs(entries[tiny]) * reach[A.indices[tiny]], height)
    entries[tiny] = 0.0
    nu -= _CLEARANCE * _nearly_tied(np.abs(entries), rows, weighted)
    scaled = csr_array((entries, A.indices.copy(), A.indptr.copy()), A.shape)
    scaled.eliminate_zeros()
    return scaled, nu


def _nearly_tied(sizes: np.ndarray, rows: np.ndarray, weighted: np.ndarray) -> np.ndarray:
    """The rows in which many weights differ only in their last digits.

    Many sums then lie within the solver's tolerance of the limit, and it may cut off those that meet it.
    """
    kept = np.flatnonzero(weighted[rows])
    order = kept[np.lexsort((sizes[kept], rows[kept]))]
    gaps, owners = np.diff(sizes[order]), rows[order][1:]
    steps = (gaps > 0) & (owners == rows[order][:-1])
    ties = np.bincount(owners, steps & (gaps < _TIED * sizes[order][1:]), len(weighted))
    return 8 * ties > np.bincount(owners, steps, len(weighted))
