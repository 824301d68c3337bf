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
BINDINGS = {
    **{name: f"x ∈ X: {'φ' if name == 'count' else 'e'}" for name in (*AGGREGATES, "argmin", "argmax")},
    "connected": "a, b ∈ S: φ",
}
"""The built-ins that bind variables, each with what stands in its brackets."""
REPEATED = ("min", "max", "sum", "last")
SHAPE_PREDICATES = ("intersects", "touches", "within")
SHAPE_FUNCTIONS = {
    **dict.fromkeys((*SHAPE_PREDICATES, "overlap", "shared_border"), ("a", "b")),
    **dict.fromkeys(("area", "perimeter"), ("a",)),
}
POINT_FUNCTIONS = ("dist", "manhattan", "chebyshev", "cosine_dist", "hamming", "dot", "haversine")
LIKENESSES = ("rouge_l", "jaccard", "levenshtein", "bit_hamming")
SIMILARITIES = ("dot", "rouge_l", "jaccard")
NUMBER_FUNCTIONS = ("abs", "sqrt", "exp", "log", "floor", "ceil")
KERNELS = ("gaussian", "epanechnikov", "disc")
MIXTURE_OBJECTIVES = {
    "loglik": ("Q", "X"),
    "margin": ("Q", "X"),
    "margin_minus_variance": ("Q", "X", "C"),
    "mean_minus_variance": ("Q", "X", "C"),
}

FUNCTIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*POINT_FUNCTIONS, *LIKENESSES, "min", "max"), ("a", "b")),
    **dict.fromkeys((*NUMBER_FUNCTIONS, "missing"), ("e",)),
    **MIXTURE_OBJECTIVES,
    **SHAPE_FUNCTIONS,
    "path": ("d", "a", "b"),
    "id": ("x",),
    "fill": ("e", "value"),
    "space": ("X",),
}
"""The parameters of each built-in function. `min` and `max` also take more."""


def symbol(spelling: str) -> str:
    return SYMBOLS.get(spelling, spelling)
