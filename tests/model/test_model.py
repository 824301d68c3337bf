"""A model, its view and its reductions all mean what the spec does."""

import math

import numpy as np
import pytest
from model.specs import SPECS, choices, compiled, optimum, small, small_model
from scipy.optimize import Bounds, LinearConstraint, milp

from logicover.driver.lexicographic import Verifier
from logicover.model.reading import model_of
from logicover.model.reductions import presolved, restricted, with_row_as_objective
from logicover.model.view import View
from logicover.runtime.run import Run

every_spec = pytest.mark.parametrize("name", SPECS)


@every_spec
def test_a_model_has_the_answers_and_costs_of_its_spec(name):
    grounded, random = small(name, 0), np.random.default_rng(0)
    reduction, verifier, goal = model_of(grounded.program), Verifier(grounded, [0], Run()), grounded.goals[0]
    model = reduction.model
    valid = [chosen for chosen in choices(model.decisions) if model.cost_of(chosen) < math.inf]
    assert valid
    for chosen in [*random.permutation(valid)[:15], *(random.random((25, model.decisions)) < 0.4)]:
        values = verifier(reduction.undo(chosen))
        assert model.cost_of(chosen) + goal.offset == pytest.approx(goal.sign * values[0] if values else math.inf)


@every_spec
@pytest.mark.parametrize("seed", range(2))
def test_the_program_and_the_view_have_the_optimum_of_the_model(name, seed):
    program = small(name, seed).program
    view = View.of(model := model_of(program).model)
    forms = (program, program.integer, program, 0), (view, view.columns.boolean, view.columns, view.offset)
    for rows, integer, columns, offset in forms[: 1 + bool(view.A.nnz)]:
        limits = {"constraints": LinearConstraint(rows.A, rows.nu), "bounds": Bounds(columns.lower, columns.upper)}
        found = milp(rows.cost, integrality=integer, **limits, options={"mip_rel_gap": 0})
        assert (found.fun + offset if found.success else math.inf) == pytest.approx(optimum(model), abs=1e-5)


@every_spec
def test_a_choice_fills_the_columns_of_the_view(name):
    view = View.of(model := small_model(name, 0))
    for chosen in choices(model.decisions):
        if (cost := model.cost_of(chosen)) < math.inf:
            columns = view.columns_at(chosen)
            assert (view.A @ columns >= view.nu - 1e-9).all()
            assert view.cost @ columns + view.offset == pytest.approx(cost)


@every_spec
@pytest.mark.parametrize("seed", range(3))
def test_undoing_a_reduction_keeps_validity_and_cost(name, seed):
    model, random = small_model(name, seed), np.random.default_rng(seed)
    free = random.random(model.decisions) < 0.6
    fixing = restricted(model, free, min(choices(model.decisions), key=model.cost_of))
    for reduction in fixing, presolved(fixing):
        for chosen in choices(reduction.model.decisions):
            assert reduction.model.cost_of(chosen) == pytest.approx(model.cost_of(reduction.undo(chosen)))
        assert optimum(reduction.model) == pytest.approx(optimum(model))


def test_a_row_as_the_objective_costs_what_it_lacks():
    model = model_of(compiled("∀ p, q ∈ S where p ≠ q: ¬e[p, q]\n|S| ≥ 3\nminimize 0", 8).program).model
    relaxed = with_row_as_objective(model)
    for chosen in choices(model.decisions):
        assert (relaxed.cost_of(chosen) <= 0) == (model.cost_of(chosen) == 0)
        assert relaxed.cost_of(chosen) in (math.inf, 3 - chosen.sum())
