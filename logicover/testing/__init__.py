"""Tools for property-testing rewrites of formulas.

`formulas`, `conditions` and `worlds` are Hypothesis strategies over the names in `DECLARATIONS` or a spec.
`evaluate` is a naive interpreter that shares nothing with the solver but the nodes, and
`assert_equivalent` compares two formulas with it:

    @given(formulas(), worlds())
    def test_my_rewrite(formula, world):
        assert_equivalent(formula, my_rewrite(formula), world)

`check_rewrite(my_rewrite, spec)` does all of that in one call.
"""

try:
    import hypothesis  # noqa: F401
except ImportError as error:
    raise ImportError(
        "logicover.testing needs Hypothesis: install the `testing` extra with `pip install 'logicover[testing]'`"
    ) from error

from logicover.testing.equivalence import assert_equivalent
from logicover.testing.interpreter import evaluate
from logicover.testing.rewrites import check_rewrite
from logicover.testing.strategies import conditions, formulas, worlds
from logicover.testing.values import UNDEFINED, Element
from logicover.testing.vocabulary import DECLARATIONS
from logicover.testing.world import World

__all__ = [
    "DECLARATIONS",
    "UNDEFINED",
    "Element",
    "World",
    "assert_equivalent",
    "check_rewrite",
    "conditions",
    "evaluate",
    "formulas",
    "worlds",
]
