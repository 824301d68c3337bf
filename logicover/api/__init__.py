"""`Spec`, `Problem` and `Result`: facades over the plain values that the stages pass along."""

from logicover.api.problem import Problem
from logicover.api.result import Result, Verdict, plot_sweep
from logicover.api.spec import Spec, load, parse, parse_formula
from logicover.api.warming import warm
from logicover.data.relations import relation

__all__ = ["Problem", "Result", "Spec", "Verdict", "load", "parse", "parse_formula", "plot_sweep", "relation", "warm"]
