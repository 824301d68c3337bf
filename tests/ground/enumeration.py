"""Compares a program with the spec that it came from, on every subset of its candidates."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from query.harness import compiled

import logicover
from logicover.query.choices import ids_of
from logicover.syntax.statements import Rule
from logicover.testing import evaluate


def admits(program, chosen):
    full = program.complete(chosen)
    return not len(program.unmet(full)) and bool(((program.lower <= full) & (full <= program.upper)).all())


def least_cost(text, world, externs=None, tuning=None):
    """Asserts that the program has the spec's answers and costs. Returns the least cost, or ∞ if there is no answer."""
    grounded = compiled(text, world.data(), world.params, externs, tuning)
    analysis, layout, program = grounded.analysis, grounded.layout, grounded.program
    least = math.inf
    for bits in product((False, True), repeat=layout.size):
        chosen = np.array(bits, bool)
        selected = {name: ids_of(layout.store, members) for name, members in layout.selection(chosen).items()}
        answer = replace(world, selected=selected)
        holds = all(evaluate(rule.formula, answer) is True for rule in analysis.module.all(Rule))
        assert admits(program, chosen) == holds, f"the spec is {holds} at {selected}"
        cost = evaluate(analysis.form.objectives[0].term, answer)
        assert program.cost[: layout.size] @ chosen + program.offset == pytest.approx(cost), selected
        least = min(least, cost) if holds else least
    return least


def assert_solved_exactly(text, world, externs=None):
    least = least_cost(text, world, externs)
    result = logicover.parse(text).solve(world.data(), world.params, externs, threads=1)
    if least == math.inf:
        assert result.status == "infeasible"
        assert result.violations
    else:
        assert (result.status, result.objective) == ("optimal", pytest.approx(least))
