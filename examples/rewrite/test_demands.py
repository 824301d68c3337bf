"""The property test of the rewrite. Run it with `pytest examples/rewrite`."""

from pathlib import Path

from demands import isolate_counts
from hypothesis import given, settings

import logicover as lc
from logicover.testing import assert_equivalent, check_rewrite, formulas, worlds

FILE = Path(__file__).with_name("spare.lc")
SPEC = lc.load(FILE)


def test_it_keeps_the_meaning_of_what_it_changes():
    assert check_rewrite(isolate_counts, SPEC, examples=50) == 50


@settings(deadline=None)
@given(formulas(spec=SPEC), worlds(max_size=3, spec=SPEC))
def test_it_keeps_the_meaning_of_any_formula(formula, world):
    assert_equivalent(formula, isolate_counts(formula), world)


def test_it_makes_the_spec_a_cover():
    rewritten, data = lc.load(FILE, rewrites=[isolate_counts]), {"X": [0, 1, 2, 3, 4, 5]}
    assert (SPEC.kind, rewritten.kind) == ("general", "cover")
    assert rewritten.solve(data).objective == SPEC.solve(data).objective == 5
