"""A first answer and bound for a largest separation: farthest-first traversal, up to the size that the spec demands."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from logicover.driver.lexicographic import Limits
from logicover.driver.radius.question import Question
from logicover.driver.radius.values import Levels
from logicover.logic.scopes import Site
from logicover.model.affine import Affine
from logicover.model.program import Program
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare, prepare_search
from logicover.query.values import Frame
from logicover.runtime.run import OutOfTime, Run
from logicover.syntax import nodes as n
from logicover.syntax.scope import substitute
from logicover.syntax.shapes import conjuncts, disjuncts, negation
from logicover.syntax.statements import Data

_METRICS = ("dist", "manhattan", "chebyshev", "hamming", "haversine")  # which obey the triangle inequality
_SHARE_TO_BOUND = 0.1


class Traversal(NamedTuple):
    chosen: np.ndarray  # a guess, which may break other rules
    bound: float  # on the level


def spread_out(question: Question, limits: Limits, run: Run) -> Traversal | None:
    """None unless the param is compared with one term of two members."""
    layout, threshold = question.layout, question.threshold
    if len(threshold.compared) != 1 or len(layout.candidates) != 1:
        return None
    (site,), (members,) = threshold.compared, layout.candidates.values()
    of_members = len(site.binders) == 2 and all(isinstance(binder.range, n.Chosen) for binder in site.binders)
    if not of_members or site.witness or site.term.mentions_choice or members.owners is not None:
        return None
    ev, (first, second) = Evaluator(layout.store, layout.candidates, run), site.binders
    rows = Frame(layout.size, {first.name: members.domain.members})
    term, parts = prepare(site.term), prepare_search(site.binders, site.guards)[1]
    loosest = question.compiled_at(math.inf, run)
    barred, size = ~(limits.allowed & loosest.allowed), _least_size(loosest.stored)
    chosen, waiting = limits.kept.copy(), list(np.flatnonzero(limits.kept))
    levels = np.full(layout.size, -np.inf)
    for _ in range(size - len(waiting)):
        for member in waiting:
            run.check()
            pairs = rows.bind(second.name, members.domain.at(np.full(layout.size, member)))
            guarded, _ = ev.not_false(parts, pairs)
            apart = ev.number(term, pairs.subset(guarded)).data
            levels[guarded] = np.fmax(levels[guarded], threshold.sign * apart)
        if not len(free := np.flatnonzero(~(barred | chosen))):
            return None
        waiting = [free[levels[free].argmin()]]
        chosen[waiting] = True
    if size < 2 or not _holds_of_all_pairs(question, site):
        return Traversal(chosen, -math.inf)
    if _is_metric(question, site) and threshold.sign < 0 and size > limits.kept.sum():
        # Every candidate is this near one of the other members, so two members of any answer are near the same one.
        return Traversal(chosen, 2 * (1 + 1e-9) * levels[waiting[0]])
    with suppress(OutOfTime):  # no index finds the farthest pair
        brief = Evaluator(layout.store, layout.candidates, run.share(_SHARE_TO_BOUND))
        return Traversal(chosen, Levels(brief, [site], threshold.sign).least(-math.inf, math.inf))
    return Traversal(chosen, -math.inf)


def _least_size(program: Program) -> int:
    """The most members that some row demands outright."""
    rows = Affine.of_matrix(program.A, -program.nu)
    data = rows.matrix.data
    rising = rows.count((data <= 0) | (rows.matrix.indices >= program.candidates)) == 0
    demands = np.ceil(program.nu / rows.reduce(np.maximum, data, np.inf) - 1e-9)
    return int(min(demands[rising].max(initial=0), program.candidates + 1))


def _is_metric(question: Question, site: Site) -> bool:
    members = {n.Var(binder.name) for binder in site.binders}
    if isinstance(path := site.term, n.Path):
        ends = [substitute(end, dict.fromkeys(end.free, n.Var(site.binders[0].name))) for end in path.children]
        is_symmetric = any(data.symmetric for data in question.analysis.module.all(Data) if data.name == path.name)
        return is_symmetric and ends[0] == ends[1] and len(path.start.free) == len(path.end.free) == 1 < len(path.free)
    return isinstance(site.term, n.Call) and site.term.name in _METRICS and set(site.term.arguments) == members


def _holds_of_all_pairs(question: Question, site: Site) -> bool:
    """Whether some clause compares the term with the param for any two members, with no way out but their being one."""
    for formula, _ in (pair for rule in question.analysis.form.rules for pair in rule.clauses):
        binders: list[n.Binder] = []
        literals, waiting = [], [formula]
        while waiting:
            if isinstance(node := waiting.pop(), n.Forall):
                binders += node.binders
                waiting += [*disjuncts(node.body), *map(negation, conjuncts(node.where))]
            else:
                literals.append(node)
        if len(binders) == 2 and all(isinstance(binder.range, n.Chosen) for binder in binders):
            a, b = (n.Var(binder.name) for binder in binders)
            same = [form for x, y in ((a, b), (b, a)) for form in (n.Compare("=", x, y), n.Not(n.Compare("≠", x, y)))]
            match [literal for literal in literals if literal not in same]:
                case [n.Compare() as test] | [n.Not(n.Compare() as test)] if (
                    n.ParamRef(question.threshold.name) in test.children
                ):
                    # A negated test passes at NaN, which no metric gives.
                    return test in literals or _is_metric(question, site)
    return False
