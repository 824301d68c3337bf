"""How a time limit is divided: the reserve for verifying, and the shares of the loops around a solve."""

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


def reserve(run: Run, seconds: float, at_most: float = 0.5) -> Run:
    """The run for a search that must leave `seconds` for what follows it, but `at_most` that share of the time."""
    return replace(run, deadline=run.deadline - min(seconds, at_most * run.remaining))
