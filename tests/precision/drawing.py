"""Small specs with numbers of every size, each with its answers worked out in fractions. Run it to try many."""

import math
import random
import sys
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import NamedTuple

import logicover as lc

HEAD = (
    "set C\ndata a[C]\ndata b[C]\ndata c[C]\ndata d[C, C]\ndata near[C, C]\nparam A\nparam B\nparam M\nchoose S ⊆ C\n"
)
parsed = cache(lc.parse)


def numbers(draw, count):
    """One kind of column: small, tiny, huge, nearly tied, or of mixed sizes; perhaps with an outlier."""
    scale = 10.0 ** draw.randint(-10, 17)
    base = draw.choice([10**6, 25 * 10**8, 2 * 10**10, 10**13, 10**15, 10**18])
    one = draw.choice(
        [
            lambda: draw.randint(0, 9),
            lambda: draw.randint(1, 99) / 10,
            lambda: draw.randint(1, 9) * scale,
            lambda: draw.uniform(0.1, 1) * scale,
            lambda: draw.randint(1, 9) * 1e-10,
            lambda: base + draw.randint(0, 20),
            lambda: draw.randint(1, 3) * (base // 4) + draw.randint(0, 5),
            lambda: draw.randint(1, 9) * 10.0 ** draw.randint(-10, 17),
        ]
    )
    column = [float(one()) for _ in range(count)]
    for _ in range(draw.choice([0, 0, 1, count // 3])):
        column[draw.randrange(count)] = draw.choice([1e-10, 0.5, 1e9, 1e10, 1e18])
    return column


def limit(draw, column):
    """At or near the sum of a subset."""
    total = math.fsum(draw.sample(column, draw.randint(1, len(column) - 1)))
    return draw.choice([total, total, total + draw.randint(-5, 5), total * draw.choice([0.5, 0.9, 1 - 1e-7, 1 + 1e-7])])


def allowance(terms, limit, others=()):
    """The manual's rule."""
    sides = [*terms], [limit, *others]
    if all(term.denominator == 1 for side in sides for term in side) and all(sum(map(abs, s)) < 2**53 for s in sides):
        return 0
    largest = max(map(abs, [*terms, *others]), default=0)
    return max(abs(sum(terms)), abs(limit + sum(others)), min(1, largest)) / Fraction(10**9)


def at_most(terms, limit, doubt, others=()):
    """Floats decide a sum at the very edge of its tolerance either way, so `doubt` moves that edge a little."""
    return sum(terms) <= limit + sum(others) + allowance(terms, limit, others) * (1 + doubt)


def at_least(terms, limit, doubt):
    return at_most([-term for term in terms], -limit, doubt)


def of(column, members):
    return [column[i] for i in members]


def nearest(w, S):
    return [min((row[i] for i in S), default=math.inf) for row in w.d]


def unserved(w, S):
    return [x for x, row in enumerate(w.near) if not any(row[i] for i in S)]


RULES = {
    "sum(i ∈ S: a[i]) ≤ A": lambda w, S, e: at_most(of(w.a, S), w.A, e),
    "sum(i ∈ S: a[i]) ≥ A": lambda w, S, e: at_least(of(w.a, S), w.A, e),
    "sum(i ∈ S: b[i]) ≤ B": lambda w, S, e: at_most(of(w.b, S), w.B, e),
    "sum(i ∈ S: b[i]) ≥ B": lambda w, S, e: at_least(of(w.b, S), w.B, e),
    "sum(i ∈ S: a[i]) = A": lambda w, S, e: at_most(of(w.a, S), w.A, e) and at_least(of(w.a, S), w.A, e),
    "sum(i ∈ C where i ∉ S: b[i]) ≤ B": lambda w, S, e: at_most(of(w.b, w.others(S)), w.B, e),
    "sum(i ∈ S: a[i]) ≤ sum(i ∈ S: b[i])": lambda w, S, e: at_most(of(w.a, S), Fraction(0), e, of(w.b, S)),
    "|S| ≥ 3 → sum(i ∈ S: a[i]) ≤ A": lambda w, S, e: len(S) < 3 or at_most(of(w.a, S), w.A, e),
    "sum(i ∈ S: a[i]) ≤ A ∨ sum(i ∈ S: b[i]) ≥ B": lambda w, S, e: (
        at_most(of(w.a, S), w.A, e) or at_least(of(w.b, S), w.B, e)
    ),
    "∀ x ∈ C: ∃ i ∈ S: near[x, i]": lambda w, S, e: not unserved(w, S),
    "sum(i ∈ S: a[i]) + M * count(x ∈ C: ¬∃ i ∈ S: near[x, i]) ≤ A": lambda w, S, e: at_most(
        of(w.a, S) + [w.M] * len(unserved(w, S)), w.A, e
    ),
    "|S| ≤ 2": lambda w, S, e: len(S) <= 2,
    "|S| = 3": lambda w, S, e: len(S) == 3,
}
STRICT = {
    "sum(i ∈ S: a[i]) > A": lambda w, S, e: not at_most(of(w.a, S), w.A, -e),
    "sum(i ∈ S: a[i]) < A": lambda w, S, e: not at_least(of(w.a, S), w.A, -e),
}
# Each gives the terms of what is minimised.
OBJECTIVES = {
    "minimize sum(i ∈ S: c[i])": lambda w, S: of(w.c, S),
    "minimize sum(i ∈ S: b[i])": lambda w, S: of(w.b, S),
    "maximize sum(i ∈ S: c[i])": lambda w, S: [-term for term in of(w.c, S)],
    "maximize sum(i ∈ S: a[i])": lambda w, S: [-term for term in of(w.a, S)],
    "maximize |S|": lambda w, S: [Fraction(-1)] * len(S),
    "minimize |S|": lambda w, S: [Fraction(1)] * len(S),
    "minimize sum(i ∈ C where i ∉ S: c[i])": lambda w, S: of(w.c, w.others(S)),
    "minimize sum(i ∈ S: c[i]) + M * count(i ∈ C: id(i) = 0 ∧ i ∉ S)": lambda w, S: of(w.c, S) + [w.M] * (0 not in S),
    "minimize sum(i ∈ S: c[i]) + M * count(x ∈ C: ¬∃ i ∈ S: near[x, i])": lambda w, S: (
        of(w.c, S) + [w.M] * len(unserved(w, S))
    ),
    "minimize sum(i ∈ S: c[i]) + M * max(0, 3 - |S|)": lambda w, S: of(w.c, S) + [w.M] * max(0, 3 - len(S)),
    "minimize sum(i ∈ S: c[i]) + M * (|C| - count(x ∈ C: ∃ i ∈ S: near[x, i]))": lambda w, S: (
        of(w.c, S) + [w.M * len(w.a)] + [-w.M] * (len(w.a) - len(unserved(w, S)))
    ),
    "maximize sum(i ∈ S: c[i]) - M * (|S| ≥ 3)": lambda w, S: [-term for term in of(w.c, S)] + [w.M] * (len(S) >= 3),
    "minimize sum(x ∈ C: min(i ∈ S: d[x, i]))": nearest,
    "minimize sum(x ∈ C: min(i ∈ S: d[x, i])) + sum(i ∈ S: c[i])": lambda w, S: nearest(w, S) + of(w.c, S),
    "minimize max(x ∈ C: min(i ∈ S: d[x, i]))": lambda w, S: [max(nearest(w, S))],
}


class World(NamedTuple):
    a: list
    b: list
    c: list
    d: list
    near: list
    A: float
    B: float
    M: float

    def others(self, members):
        return [i for i in range(len(self.a)) if i not in members]

    def in_fractions(self):
        def exact(part):
            return list(map(exact, part)) if isinstance(part, list) else Fraction(part)

        return World(*map(exact, self))


class Drawn(NamedTuple):
    rules: list
    objectives: list
    world: World

    @classmethod
    def of(cls, seed):
        draw = random.Random(seed)
        size = draw.randint(4, 7)
        a, b, c, cells = (numbers(draw, count) for count in (size, size, size, size * size))
        d = [cells[x * size : (x + 1) * size] for x in range(size)]
        near = [[int(x == i or draw.random() < 0.3) for i in range(size)] for x in range(size)]
        world = World(a, b, c, d, near, limit(draw, a), limit(draw, b), draw.choice([1e3, 1e9, 1e10, 1e15, 1e18]))
        rules = draw.sample([*RULES, *(STRICT if all(map(float.is_integer, a)) else ())], draw.choice([1, 1, 2]))
        return cls(rules, draw.sample(list(OBJECTIVES), draw.choice([1, 1, 2])), world)

    @property
    def text(self):
        return HEAD + "\n".join([*self.rules, *self.objectives])

    def solve(self, **options):
        parts = self.world._asdict()
        return parsed(self.text).solve(parts, {name: parts[name] for name in "ABM"}, **options)

    def fault(self, result):
        """What is untrue in a result, if anything."""
        w, doubt = self.world.in_fractions(), Fraction(1, 1000)
        subsets = [S for size in range(len(w.a) + 1) for S in combinations(range(len(w.a)), size)]
        rivals = [S for S in subsets if all((RULES | STRICT)[rule](w, S, -doubt) for rule in self.rules)]
        if result.selected is None:
            return "an answer exists" if rivals and result.status == "infeasible" else None
        chosen = tuple(result.selected["S"])
        if not all((RULES | STRICT)[rule](w, chosen, doubt) for rule in self.rules):
            return "the answer breaks a rule"
        for objective, value, bound in zip(self.objectives, result.objectives, result.bounds, strict=True):
            terms, sign = OBJECTIVES[objective], -1 if objective.startswith("max") else 1
            own, best = sum(terms(w, chosen)), min((sum(terms(w, S)) for S in rivals), default=math.inf)
            # An objective that another follows may first be off by its tolerance, and then be held within that.
            close = 0 if math.inf in (own, best) else 2.01 * allowance(terms(w, chosen), Fraction(best))
            # The spec's own arithmetic is in floats, so terms that cancel blur the value of either answer.
            tied = [chosen, *(S for S in rivals if sum(terms(w, S)) == best)]
            close += math.inf not in (own, best) and max(sum(map(abs, terms(w, S))) for S in tied) / 2**50
            if not (sign * value == own or abs(sign * value - own) <= 1e-14 * sum(map(abs, terms(w, chosen)))):
                return f"`{objective}` is {float(sign * own)}, not {value}"
            if (
                bound is not None
                and sign * bound > best
                and (bound == sign * math.inf or Fraction(sign * bound) - best > close)
            ):
                return f"the bound {bound} passes the optimum {float(sign * best)} of `{objective}`"
            if result.status == "optimal" and own > best and not own - best <= close:
                return f"{value} is called optimal, but `{objective}` reaches {float(sign * best)}"
            rivals = [S for S in rivals if sum(terms(w, S)) <= min(own, best) or math.inf == own == best]
        return None


if __name__ == "__main__":
    import time
    from collections import Counter

    from logicover.backends.backend import Backend

    first, last, *solver = sys.argv[1:]
    tally = Counter()
    Backend.open = lambda backend, model, *_, **__: backend.open_here(model)  # a child process takes a second to start
    for seed in range(int(first), int(last)):
        drawn, started = Drawn.of(seed), time.monotonic()
        try:
            result = drawn.solve(threads=1, **({"solver": solver[0], "method": "exact"} if solver else {}))
            status, fault = result.status, drawn.fault(result)
        except Exception as error:
            status, fault = "error", repr(error)
        tally.update([status, *["faults"] * bool(fault)])
        if fault or status == "unknown":
            print(seed, status, f"{time.monotonic() - started:.1f} s", fault, drawn.rules, drawn.objectives, flush=True)
    print(dict(tally))
