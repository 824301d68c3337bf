"""How a run is spent: the reserve for verifying, the shares of the loops around a solve, and the MIP's limits."""

from __future__ import annotations

from dataclasses import replace

from logicover.runtime.run import Run

LEAST_VERIFYING = 0.02
"""The seconds that verifying even the smallest answer is expected to take."""

# Each is a share of the time that is left.
WITH_LATER_OBJECTIVES = 2 / 3  # for an objective that others follow
BEFORE_THE_RADIUS = 1 / 3  # for all the objectives that come before a searched param
FIRST_OF_ALTERNATIVES = 1 / 2
LEAST_FOR_AN_ALTERNATIVE = 1 / 20  # there may be far fewer than were asked for

FIRST_MIP_STEPS = 300
SMALL_MIP_NONZEROS = 20_000  # the solver proves most of these before the kernels would have loaded
MIP_WORK_A_NONZERO = 20_000  # roughly what a short solve costs
_MIP_BYTES_A_NONZERO = 600
_MIP_NONZEROS_A_SECOND = 20_000
UNTIMED_MIP_NONZEROS = 200_000  # no limit on work reaches into the root of the solver's search, so size must bound it
_UNTIMED_MIP_WORK = 50_000_000  # the solver's steps times nonzeros


def reserve(run: Run, seconds: float, at_most: float = 0.5) -> Run:
    """The run for a search that must leave `seconds` for what follows it, but `at_most` that share of the time."""
    return replace(run, deadline=run.deadline - min(seconds, at_most * run.remaining))


def mip_fits(nonzeros: int, run: Run) -> bool:
    return nonzeros * _MIP_BYTES_A_NONZERO <= run.memory


def mip_seconds(nonzeros: int) -> float:
    """About how long the solver needs to get beyond its root."""
    return nonzeros / _MIP_NONZEROS_A_SECOND


def mip_steps(nonzeros: int) -> int:
    """The nodes and rounds of cuts that a run without a time limit allows it."""
    return max(FIRST_MIP_STEPS, _UNTIMED_MIP_WORK // (nonzeros + 2000))
