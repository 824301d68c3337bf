"""Runs the stages of the compiler on their own, with a tuning of the test's choice."""

from functools import lru_cache

import numpy as np
from hypothesis import settings

from logicover.data.sources import load
from logicover.driver.analysis import Analysis, evaluating
from logicover.driver.compiling import compile_spec
from logicover.logic.classify import classify
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare_formula
from logicover.query.store import Tuning
from logicover.query.values import Frame, is_undefined
from logicover.runtime.run import Run
from logicover.syntax.parser import parse_formula, parse_module
from logicover.testing import DECLARATIONS, UNDEFINED

MODULE = parse_module(DECLARATIONS)
JOINS = (
    "k-d tree",
    "matrix product",
    "equality",
    "stored entries",
    "sorted window",
    "shortest paths",
    "sparse product",
    "spatial tree",
    "rare items",
    "segments",
    "blocks of bits",
)
FALLBACK = Tuning(only=frozenset())


def examples(count):
    """This many examples for each hundred that the profile allows."""
    return settings(max_examples=count * settings.default.max_examples // 100)


def forcing(*joins, block=Tuning.block):
    return Tuning(block, frozenset(joins))


def formula_of(text):
    return parse_formula(text, MODULE)


@lru_cache(maxsize=64)
def analysed(text):
    with evaluating():
        module = parse_module(text)
        return Analysis(module, classify(module))


def compiled(text, data, params=None, externs=None, tuning=None):
    with evaluating():
        return compile_spec(analysed(text), data, params or {}, externs or {}, Run(threads=1), tuning)


def layout_of(text, data, params=None, tuning=None):
    analysis = analysed(text)
    return analysis.layout(load(analysis.module, data), params or {}, {}, Run(threads=1), tuning)


def truth_in(world, formula, tuning=None):
    """True, False or UNDEFINED, by the vectorised evaluator."""
    with evaluating():
        layout = layout_of(DECLARATIONS, world.data(), world.params, tuning)
        chosen = layout.mask({name: np.array(sorted(ids), int) for name, ids in world.selected.items()})
        ev = Evaluator(layout.store, layout.selection(chosen), Run(threads=1))
        value = ev.value(prepare_formula(formula), Frame(1))
    return UNDEFINED if is_undefined(value.undefined).any() else bool(value.data.all())
