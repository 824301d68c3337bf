from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from solve.programs import COSTS, random_program

from logicover.model.units import common_unit
from logicover.solve.cover.bounds import dual_bound
from logicover.solve.cover.covering import Covering
from logicover.solve.cover.source import StoredSource


@given(st.integers(0, 2**32), st.sampled_from(list(COSTS)), st.booleans(), st.integers(-12, 18))
def test_rounding_never_lifts_a_dual_bound_above_its_exact_value(seed, costs, gated, magnitude):
    program = random_program(seed, costs, gated)
    covering = Covering.of(program)
    if covering is None:
        return
    # Duals with few digits are used as they are, so the exact value is that of the same duals.
    duals = np.random.default_rng(seed).integers(-(2**38), 2**40, len(program.nu)) * 2.0 ** (3 * magnitude - 40)
    exactly = np.vectorize(Fraction, otypes=[object])
    y = exactly(np.maximum(duals, 0))
    reduced = exactly(covering.price) - exactly(program.A.toarray()).T @ y
    value = exactly(program.nu) @ y + np.minimum(reduced * covering.taken, reduced * covering.allowed).sum()
    bound, _ = dual_bound(covering, StoredSource(program), duals)
    assert value - 1e-12 * y.sum() <= bound <= value


@pytest.mark.parametrize(
    ("costs", "unit"),
    [
        ([4, 6, 10], 2),
        ([0.3, 0.7, 1.2], 0.1),
        ([19.99, 5.25, 100], 0.01),
        ([2e-9, 3e-9], 1e-9),
        ([2e20, 5e20], 1e20),
        ([1e12, 1e12 + 1], 1),
        ([1, 1 + 1e-12], None),
        ([1e-300, 1e300], None),
        (np.sqrt([2, 3, 5, 7, 11]), None),
    ],
)
def test_common_unit(costs, unit):
    assert common_unit(np.array(costs, float)) == (unit and pytest.approx(unit, rel=1e-12, abs=0))
