"""The names that generated formulas use, and random data for them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from logicover.testing.world import World

DECLARATIONS = """\
param eps = 1
param k = 1
set X
set Z at(p0, p1)
data label[X]
data tag[X]
data flag[X]
data weight[X]
data d[X, Z]
data r[X, Z]
data link[X, X]
let Flagged = {x ∈ X: flag[x]}
let near(a, c) = dist(a, c) ≤ eps
let clearance(x) = min(z ∈ X where label[z] ≠ label[x]: dist(x, z))
let crowd(z) = count(x ∈ X: near(x, z))
let Ball(c, radius) = {x ∈ X: dist(x, c) ≤ radius}
let mass(A) = sum(x ∈ A: weight[x])
choose S ⊆ X
choose T ⊆ Z
let served(x) = ∃ c ∈ S: near(x, c)
"""
"""The start of a spec: add a generated formula to it as a rule.

X and Z are 2-D points, and Z also has the column `size`. `tag` holds texts; `flag`, `r` and `link` truth values; `d`
halves; and the rest small whole numbers. The `let`s bind the names that generated formulas bind, to invite
capture.
"""

Pick = Callable[[Sequence[Any]], Any]
"""A random choice. Simple options are listed first, since Hypothesis shrinks towards the front."""

# So few that duplicates and ties are common. The origin is left out because `cosine_dist` refuses it.
_POINTS = [(a, b) for a in (1, 0, 2, -1) for b in (0, 1, 2) if a or b]

_TABLES: dict[str, tuple[tuple[str, ...], Sequence[Any]]] = {
    "label": (("X",), (0, 1, 2)),
    "tag": (("X",), ("a", "b", "a b")),
    "flag": (("X",), (False, True)),
    "weight": (("X",), (1, 0, 2, 3)),
    "d": (("X", "Z"), (0, 1, 2, 0.5, 1.5, 3)),
    "r": (("X", "Z"), (False, True)),
    "link": (("X", "X"), (False, True)),
}


def random_world(pick: Pick, sizes: Sequence[int], *, missing: bool) -> World:
    points = {name: [pick(_POINTS) for _ in range(pick(sizes))] for name in "XZ"}

    def entries(axes: Sequence[str], values: Sequence[Any]) -> Any:
        if axes:
            return [entries(axes[1:], values) for _ in points[axes[0]]]
        return pick((*values, *values, None) if missing else values)

    return World(
        points=points,
        columns={"Z": {"size": entries("Z", (1, 0, 2, 3))}},
        tables={name: entries(axes, values) for name, (axes, values) in _TABLES.items()},
        params={"eps": pick((1, 0, 2, 1.5, math.sqrt(2), math.inf)), "k": pick((1, 2, 0, 1, 2, 3, math.inf))},
        selected={name: {i for i in range(len(points[of])) if pick((False, True))} for name, of in ("SX", "TZ")},
        axes={name: axes for name, (axes, _) in _TABLES.items()},
        texts=("tag",),
    )
