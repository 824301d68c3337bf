"""The kernels that a search will want, the most useful first. Another process compiles them if the cache is cold."""

from __future__ import annotations

from collections.abc import Callable

from logicover.runtime.warming import Form, forms_of, kernels_in


def forecast_for(kind: str, method: str) -> Callable[[], list[Form]] | None:
    """By the spec's class, since it is asked before grounding."""
    return None if method != "auto" or kind == "mixture" else for_covers if kind == "cover" else for_models


def for_covers() -> list[Form]:
    from logicover.solve.cover.search import branching, presolve, swaps, weighted
    from logicover.solve.relaxations import multipliers

    return forms_of(kernels_in(swaps, weighted, presolve, multipliers, branching))


def for_models() -> list[Form]:
    """The solve itself compiles greedy's. The last form of the sweep is the one without `connected`."""
    from logicover.solve.cover.search import spacing
    from logicover.solve.heuristics import moves
    from logicover.solve.relaxations import multipliers

    return [*forms_of(kernels_in(spacing, multipliers)), forms_of([moves.sweep])[-1]]
