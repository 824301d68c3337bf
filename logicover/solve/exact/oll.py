"""Core-guided bounds, by the OLL algorithm on a SAT solver (Morgado, Dodaro and Marques-Silva).

The solver is asked for an answer that pays nothing more. It names a *core*: some costs of which one must be paid. That
raises the bound, and the costs are replaced by a count of them, whose next step is paid for in their place.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from logicover.solve.core.scheduler import Work

QUOTA = 2e7  # of work, for a turn
_LEAST_PATIENCE, _PATIENCE = 2e8, 6  # times the work that the last core took in all
_WORK_A_PROPAGATION, _WORK_A_CONFLICT, _WORK_A_LITERAL = 30, 6000, 100
_CLIQUE_LAYERS, _CLIQUE_WORK = 4, 600_000
_FEWEST_CLUSTERED, _MOST_CLUSTERED = 6, 500  # inputs of a count
_PROPAGATIONS_A_CALL, _CONFLICTS_A_CALL, _BRIEF_CONFLICTS = 400_000, 3000, 1000


class Formula(NamedTuple):
    """Minimise `cost @ x` over Booleans with `rows @ x ≥ need`. All numbers are whole."""

    rows: csr_array
    need: np.ndarray
    cost: np.ndarray


class CoreSearch:
    """`bound` is on the cost above that of each variable's cheaper value. Variable i is the literal i + 1."""

    def __init__(self, formula: Formula) -> None:
        # Its calls stop at a budget and let go of the GIL, which those of CaDiCaL do not; and it has counts built in.
        from pysat.solvers import Gluecard4

        self.bound: float = 0
        self.best: np.ndarray | None = None  # an optimal answer, unless the one to beat is
        self._ceiling = self._prepared_at = math.inf
        self.work = self.literals = self._solver_work = 0
        self._solver, self._formula, self._top = Gluecard4(), formula, len(formula.cost)
        self._weights = {-(i + 1) * (1 if c > 0 else -1): int(abs(c)) for i, c in enumerate(formula.cost) if c}
        self._counts: dict[int, tuple[Any, int]] = {}  # for a literal that says so, the count and the most it may be
        self._supports: dict[int, np.ndarray] = {}  # for a variable of ours, those of the formula that it stands for
        self._rows_of = csr_array(abs(formula.rows.sign()).T)
        self._rises: list[tuple[int, float]] = [(0, 0)]  # the work done by each bound
        self.steps = self._search()

    def beat(self, answer: np.ndarray) -> None:
        """Look only for better answers than this valid one."""
        cost = self._formula.cost
        self._ceiling = min(self._ceiling, float(np.abs(cost) @ (answer != (cost < 0))))

    def is_on_course(self, rival: float, work_left: float) -> bool:
        """Whether the bound is still rising, and is past a rival's or will be soon at its recent pace."""
        if self.work < self._prepared_at + QUOTA:
            return True
        if self.bound + 1 >= rival:
            return self.work < _PATIENCE * max(self._rises[-1][0], _LEAST_PATIENCE)
        since = self._prepared_at + (self.work - self._prepared_at) / 4
        gain, in_all = self._gain_since(since), self._gain_since(self._prepared_at)
        # Cores get harder. Once the pace has begun to fall, each further gain of this size takes four times as long.
        repeats = min(math.inf if gain > in_all / 2 else 3, work_left / (self.work - since) / 4)
        return rival - self.bound < gain * repeats

    def _gain_since(self, work: float) -> float:
        return self.bound - self._rises[bisect_right(self._rises, (work, math.inf)) - 1][1]

    def _search(self) -> Work:
        """The dearest costs come first. Cores are counted only once no more are disjoint, which keeps them small."""
        conflicts, clauses = yield from self._load()
        yield from self._merge_cliques(conflicts)
        weights, waiting = self._weights, list[tuple[list[int], int]]()
        for core in sorted(clauses, key=len):  # a clause of costs alone is a core as it stands
            if all(literal in weights for literal in core):
                waiting.append((core, self._pay(core, 1)))
        while waiting:
            yield from self._count(*waiting.pop(), may_rise=False)
        level, self._prepared_at = max(weights.values(), default=0) / 2, self.work
        while self.bound < self._ceiling:
            if self.bound + 2 * level >= self._ceiling:
                self._harden()
            assumed = [literal for literal, weight in weights.items() if weight > level]
            if (is_met := (yield from self._solve(assumed))) is None:
                continue
            if is_met:
                if len(assumed) == len(weights) and not waiting:
                    values = np.array(self._solver.get_model()[: len(self._formula.cost)]) > 0
                    self.best = np.append(values, self._formula.cost[len(values) :] < 0)
                    return
                level = level if waiting else max(weight for weight in weights.values() if weight <= level) / 2
                while waiting:
                    yield from self._count(*waiting.pop(0))
            elif core := (yield from self._minimal(self._solver.get_core() or [])):
                waiting.append((core, self._pay(core, 1)))
            else:
                self.bound = self._ceiling

    def _harden(self) -> None:
        """A cost that no better answer can afford becomes a rule."""
        for literal in [one for one, weight in self._weights.items() if self.bound + weight >= self._ceiling]:
            self._add([[literal]])
            del self._weights[literal]

    def _load(self) -> Generator[int, None, tuple[dict[int, set[int]], list[list[int]]]]:
        """Returns, for each cost's literal, those of which no answer has both; and the clauses, negated."""
        clauses = list[list[int]]()
        rows, conflicts = self._formula.rows, {literal: set[int]() for literal in self._weights}
        needs = (self._formula.need - rows.minimum(0).sum(1)).astype(np.int64).tolist()
        literals = (np.sign(rows.data).astype(np.int64) * (rows.indices + 1)).tolist()
        copies = np.minimum(np.abs(rows.data), np.repeat(needs, np.diff(rows.indptr))).astype(np.int64).tolist()
        for need, start, stop in zip(needs, rows.indptr[:-1].tolist(), rows.indptr[1:].tolist(), strict=True):
            row, times = literals[start:stop], copies[start:stop]
            if need <= 0:
                continue
            if (spare := sum(times) - need) < 0 or min(times) == need:
                self._add([row if spare >= 0 else []])
                clauses += [[-one for one in row]] * (spare >= 0)
            else:
                more = [self._implied_by([-one]) for one, n in zip(row, times, strict=True) for _ in range(n - 1)]
                self._solver.add_atmost([-one for one in row] + more, spare)
            if 0 <= spare < 2 * min(times) and len(row) <= 64:
                for one in (clique := {-one for one in row} & conflicts.keys()):
                    conflicts[one] |= clique - {one}
            yield self._worked(_WORK_A_LITERAL * (3 + len(row)))
        return conflicts, clauses

    def _merge_cliques(self, conflicts: dict[int, set[int]]) -> Work:
        """Of costs that exclude one another all but one are paid, which cores would find only slowly."""
        for _ in range(_CLIQUE_LAYERS):
            order = sorted((one for one in self._weights if conflicts.get(one)), key=lambda one: len(conflicts[one]))
            size, random = sum(5 + len(conflicts[one]) for one in order), np.random.default_rng(0)
            cliques = _partition(order, conflicts)
            # Taken clique by clique, in any order, they never fall into more (Culberson's iterated greedy).
            for _ in range(min(len(order), _CLIQUE_WORK // (size + 1))):
                random.shuffle(cliques)
                cliques = _partition([one for clique in cliques for one in clique], conflicts)
                yield self._worked(_WORK_A_LITERAL * size // 2)
            for clique in sorted((clique for clique in cliques if len(clique) > 1), key=lambda each: abs(each[0])):
                none = self._implied_by([-one for one in clique])
                self._weights[-none], self._supports[none] = self._pay(clique, len(clique) - 1), np.abs(clique) - 1

    def _minimal(self, core: list[int]) -> Generator[int, None, list[int]]:
        needed: list[int] = []
        while core and len(core) + len(needed) > 1:
            last = core.pop()
            if (yield from self._solve(needed + core, _BRIEF_CONFLICTS)) is False:
                smaller = set(self._solver.get_core() or ())
                core = [literal for literal in core if literal in smaller]
            else:
                needed.append(last)
        return needed + core

    def _pay(self, literals: list[int], times: int) -> int:
        """Move their least weight to the bound, for as many of them as must fail. Returns that weight."""
        weight = min(self._weights[literal] for literal in literals)
        for literal in literals:
            self._weights[literal] -= weight
            if not self._weights[literal]:
                del self._weights[literal]
        self._raise(times * weight)
        return weight

    def _count(self, core: list[int], weight: int, may_rise: bool = True) -> Work:
        """One failure in a core is paid for. Charge for each further one."""
        for count, most in (self._counts[literal] for literal in core if literal in self._counts):
            self._charge(self._at_most(count, most + 1), weight)
        self._add([[-literal for literal in core]])
        if len(core) > 1:
            count, most = self._totalizer([-literal for literal in core]), 1
            self._add(count.cnf.clauses)
            while (limit := self._at_most(count, most)) and may_rise and (yield from self._solve([limit])) is False:
                self._raise(weight)
                most += 1
            self._charge(limit, weight)
            yield self._worked(_WORK_A_LITERAL * 50 * len(core))

    def _totalizer(self, inputs: list[int]) -> Any:
        """A count is a tree. The solver learns most from branches whose variables share many rows."""
        from pysat.card import ITotalizer
        from scipy.cluster.hierarchy import linkage

        if not _FEWEST_CLUSTERED <= len(inputs) <= _MOST_CLUSTERED:
            count = ITotalizer(sorted(inputs, key=lambda one: self._support([one])[0]), 1, self._top)
        else:
            supports = [self._support([one]) for one in inputs]
            sizes = np.array(list(map(len, supports)))
            shares = np.repeat(1 / sizes, sizes), np.concatenate(supports), np.append(0, np.cumsum(sizes))
            rows = csr_array(shares, (len(inputs), len(self._formula.cost))) @ self._rows_of
            shared = (rows @ rows.T).toarray()[np.triu_indices(len(inputs), 1)]
            branches = [ITotalizer([one], 1, self._top) for one in inputs]
            for left, right in linkage(shared.max() - shared, "average")[:, :2].astype(int).tolist():
                branches.append(count := branches[left])
                count.merge_with(branches[right], 1, self._top)
                self._top = count.top_id
        self._top = count.top_id
        return count

    def _support(self, literals: list[int]) -> np.ndarray:
        return np.concatenate([self._supports.get(abs(one), [abs(one) - 1]) for one in literals])

    def _at_most(self, count: Any, most: int) -> int:
        """A literal that says so, or 0 if it cannot be more."""
        if most >= len(count.lits):
            return 0
        count.cnf.clauses = []
        count.increase(most, self._top)
        self._top = max(self._top, count.top_id)
        self._add(count.cnf.clauses)
        self._counts[-count.rhs[most]] = count, most
        self._supports[count.rhs[most]] = np.unique(self._support(count.lits))
        return int(-count.rhs[most])

    def _charge(self, literal: int, weight: int) -> None:
        if literal:
            self._weights[literal] = self._weights.get(literal, 0) + weight

    def _raise(self, amount: int) -> None:
        self.bound = min(self.bound + amount, self._ceiling)
        self._rises.append((self.work, self.bound))

    def _implied_by(self, literals: list[int]) -> int:
        """A new variable that is true if they all are."""
        self._top += 1
        self._add([[*(-literal for literal in literals), self._top]])
        return self._top

    def _add(self, clauses: list[list[int]]) -> None:
        for clause in clauses:
            self._solver.add_clause(clause)
            self.literals += len(clause)

    def _solve(self, assumed: list[int], conflicts: int = _CONFLICTS_A_CALL) -> Generator[int, None, bool | None]:
        """None if the budget ran out. It is small, so that no turn overruns and the run can be stopped."""
        self._solver.conf_budget(conflicts)
        self._solver.prop_budget(_PROPAGATIONS_A_CALL + 10 * self._top)
        is_met: bool | None = self._solver.solve_limited(assumed, expect_interrupt=True)
        done, before = self._solver.accum_stats(), self._solver_work
        self._solver_work = _WORK_A_PROPAGATION * done["propagations"] + _WORK_A_CONFLICT * done["conflicts"]
        yield self._worked(_WORK_A_PROPAGATION * (100 + len(assumed)) + self._solver_work - before)
        return is_met

    def _worked(self, work: int) -> int:
        self.work += work
        return work


def _partition(order: list[int], conflicts: dict[int, set[int]]) -> list[list[int]]:
    """Each literal joins the first clique that it can."""
    cliques, owners = list[list[int]](), dict[int, int]()
    for one in order:
        near = sorted({owners[other] for other in conflicts[one] if other in owners})
        owners[one] = next((k for k in near if conflicts[one].issuperset(cliques[k])), len(cliques))
        if owners[one] == len(cliques):
            cliques.append([])
        cliques[owners[one]].append(one)
    return cliques
