"""What each family of Pyomo's solvers calls its limits, and how far its tolerances carry a proof."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from logicover.backends.linear import LinearModel
from logicover.model.units import common_unit

_PRUNING_ERROR = 1e-7  # relative: the loosest pruning tolerance in common use, and files keep few digits
_WIDEST_ROW = 1e6  # its largest weight over its least: beyond this the least is within a row's tolerance
_MARGIN = 10


class Family(NamedTuple):
    options: dict[str, float]  # for a zero gap, on one thread
    nodes: str | None  # its option for a limit on work
    seconds: str | None  # and on time, where Pyomo's `timelimit` does not reach every interface
    integrality: float  # how far from a whole number a value may be and pass for it
    discards: bool = False  # whether it may drop a whole subtree on finding that such a value, once rounded, fails
    duals: bool = True
    node: int = 1  # in the unit of its limit on work

    def can_prove(self, model: LinearModel) -> bool:
        """Whether its tolerances can tell each row's weights apart."""
        sizes = np.abs(model.A.data)
        if (sizes == 1).all():
            return True
        for start, stop in pairwise(model.A.indptr.tolist()):
            if len(row := sizes[start:stop]) and row.min() != row.max():
                unit = common_unit(row) if self.discards else row.min()
                if unit is None or row.max() / unit > min(_WIDEST_ROW, 1 / (_MARGIN * self.integrality)):
                    return False
        return True

    def lowered(self, bound: float, model: LinearModel) -> float:
        """A basis has one fractional column a row, and the rounding of each may have moved the bound."""
        dearest = np.sort(np.abs(model.cost[model.integer & (model.lower < model.upper)]))[::-1][: model.A.shape[0]]
        return bound - _PRUNING_ERROR * abs(bound) - self.integrality * math.fsum(dearest)


_FAMILIES = {
    "cbc": Family(
        {"ratioGap": 0, "allowableGap": 0, "increment": 1e-7, "integerTolerance": 1e-9}, "maxNodes", None, 1e-9, True
    ),
    "cplex": Family(
        {"mip_tolerances_mipgap": 0, "mip_tolerances_absmipgap": 0, "mip_tolerances_integrality": 1e-9, "threads": 1},
        "dettimelimit",  # Pyomo takes the status of its limit on nodes for an error
        "timelimit",
        1e-9,
        discards=True,
        node=10,
    ),
    "glpk": Family({"mipgap": 0}, None, None, 1e-5, discards=True),
    "gurobi": Family({"MIPGap": 0, "MIPGapAbs": 0, "IntFeasTol": 1e-9, "Threads": 1}, "NodeLimit", "TimeLimit", 1e-9),
    "highs": Family({"mip_rel_gap": 0.0, "mip_abs_gap": 0.0, "threads": 1}, "mip_max_nodes", None, 1e-9),
    "scip": Family({"limits/gap": 0, "limits/absgap": 0}, "limits/nodes", "limits/time", 1e-6, duals=False),
    "xpress": Family({"miprelstop": 0, "mipabsstop": 0, "miptol": 1e-9, "threads": 1}, "maxnode", "timelimit", 1e-9),
}


def family_of(solver: str) -> Family | None:
    return next((family for name, family in _FAMILIES.items() if name in solver), None)
