"""The reserved words, the ASCII spellings of symbols, and the built-in names."""

from __future__ import annotations

STATEMENT_WORDS = ("param", "set", "data", "let", "extern", "choose", "require", "minimize", "maximize")

SYMBOLS = {
    "forall": "∀",
    "exists": "∃",
    "<->": "↔",
    "iff": "↔",
    "->": "→",
    "implies": "→",
    "or": "∨",
    "and": "∧",
    "not": "¬",
    "==": "=",
    "!=": "≠",
    "<=": "≤",
    ">=": "≥",
    "in": "∈",
    "not in": "∉",
    "subset": "⊆",
    "union": "∪",
    "minus": "∖",
    "inter": "∩",
    "−": "-",
    "inf": "∞",
}

RESERVED = frozenset(
    {*STATEMENT_WORDS, *filter(str.isidentifier, SYMBOLS), "if", "then", "else", "where", "mixture", "true", "false"}
)

AGGREGATES = ("count", "sum", "min", "max", "mean", "values")
POINT_FUNCTIONS = ("dist", "manhattan", "chebyshev", "cosine_dist", "hamming", "dot", "haversine")
NUMBER_FUNCTIONS = ("abs", "sqrt", "exp", "log", "floor", "ceil")
KERNELS = ("gaussian", "epanechnikov", "disc")
MIXTURE_OBJECTIVES = {
    "loglik": ("Q", "X"),
    "margin": ("Q", "X"),
    "margin_minus_variance": ("Q", "X", "C"),
    "mean_minus_variance": ("Q", "X", "C"),
}

FUNCTIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*POINT_FUNCTIONS, "rouge_l", "min", "max"), ("a", "b")),
    **dict.fromkeys((*NUMBER_FUNCTIONS, "missing"), ("e",)),
    **MIXTURE_OBJECTIVES,
    "id": ("x",),
    "fill": ("e", "value"),
    "space": ("X",),
}
"""The parameters of each built-in function. `min` and `max` also take more."""


def symbol(spelling: str) -> str:
    return SYMBOLS.get(spelling, spelling)
