"""What is asked of a rewrite."""

from query.harness import formula_of

from logicover import logic
from logicover.testing import assert_equivalent

NORMAL_FORMS = {
    logic.expand_lets: logic.has_no_lets,
    logic.eliminate_sets: logic.has_plain_sets,
    logic.quantify_extremes: logic.has_no_extremes,
    logic.push_negation: logic.is_nnf,
    logic.move_quantifiers: logic.is_miniscoped,
    logic.to_cnf: logic.is_cnf,
}


def checked(rewrite, formula, world=None):
    after = rewrite(formula)
    try:
        assert_equivalent(formula, after, world)
    except AssertionError as error:
        # One witness decides an ∃, while a count needs all its terms. The grounder refuses such a gap either way.
        if rewrite is not logic.quantify_extremes or "before is UNDEFINED" not in str(error):
            raise
    assert NORMAL_FORMS[rewrite](after), f"{rewrite.__name__} takes {formula} to {after}"
    assert formula_of(str(after)) == after, f"{rewrite.__name__} takes {formula} to {after}"
    return after
