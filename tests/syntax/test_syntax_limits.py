import sys

import pytest

from logicover.errors import LimitError
from logicover.syntax import limits
from logicover.syntax.parser import parse_formula, parse_module
from logicover.syntax.scope import inline_lets

PRELUDE = "param p\nset X\nchoose S ⊆ X\n"


def chain(first, step, length):
    return "\n".join([first, *(step.format(this=i + 1, last=i) for i in range(length))])


TOO_DEEP = {
    "brackets": "(" * 5000 + "p" + ")" * 5000,
    "negations": "¬" * 5000 + "p",
    "sum": "p" + " + p" * 5000 + " > 0",
    "implications": "p → " * 5000 + "p",
    "quantifiers": "∀ x ∈ X: " * 1000 + "p",
    "variables": "∀ " + ", ".join(f"x{i}" for i in range(1000)) + " ∈ X: p",
    "lets": chain("let a0 = p", "let a{this} = a{last} + 1", 1000),
    "aliases": chain("let a0 = p", "let a{this} = a{last}", 1000),
    "compositions": chain("let f0(a) = -a", "let f{this}(a) = f{last}(f{last}(a))", 60),
    "identities": chain("let f0(a) = a", "let f{this}(a) = f{last}(f{last}(a))", 60),
}

TOO_LARGE = {
    "doubling": chain("let a0 = p", "let a{this} = a{last} + a{last}", 60),
    "repeated parameter": "let twice(a) = a + a\n" + "twice(" * 60 + "p" + ")" * 60 + " > 0",
    "unused parameter": chain("let one(a) = 1\nlet a0 = p", "let a{this} = one(a{last} + a{last})", 60),
    "shared middles": "0 < (" * 60 + "p" + ") < 1" * 60,
    "written out": "p ∈ {" + "1," * limits.MAX_NODES + "1}",
}


@pytest.mark.parametrize("name", TOO_DEEP)
def test_too_deep(name):
    with pytest.raises(LimitError, match="200 levels"):
        parse_module(PRELUDE + TOO_DEEP[name])


@pytest.mark.parametrize("name", TOO_LARGE)
def test_too_large(name):
    with pytest.raises(LimitError, match="100,000 nodes"):
        parse_module(PRELUDE + TOO_LARGE[name])


def test_too_long():
    with pytest.raises(LimitError, match="1 MB"):
        parse_module(PRELUDE + "# " + "∀" * (limits.MAX_SPEC_BYTES // 3))


@pytest.mark.parametrize("level", ["¬", "∃ x ∈ X: "])
def test_the_depth_limit_is_exact(level):
    module = parse_module(PRELUDE)
    deepest = level * (limits.MAX_DEPTH - 1) + "p"
    assert str(parse_formula(deepest, module)) == deepest
    with pytest.raises(LimitError):
        parse_formula(level + deepest, module)


def test_a_let_adds_no_level_of_its_own():
    module = parse_module(PRELUDE + chain("let f0(a) = ¬a", "let f{this}(a) = ¬f{last}(a)", limits.MAX_DEPTH - 2))
    deepest = f"f{limits.MAX_DEPTH - 2}(p)"
    with limits.deep_stack():
        assert str(inline_lets(parse_formula(deepest, module))) == "¬" * (limits.MAX_DEPTH - 1) + "p"
    with pytest.raises(LimitError):
        parse_formula("¬" + deepest, module)


def test_deep_stack_lasts_until_its_last_user_leaves():
    before = sys.getrecursionlimit()
    first, second = limits.deep_stack(), limits.deep_stack()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert sys.getrecursionlimit() >= before + 30 * limits.MAX_DEPTH
    second.__exit__(None, None, None)
    assert sys.getrecursionlimit() == before
