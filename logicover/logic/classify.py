"""Normalises a whole spec, and decides its class from the spec alone."""

from __future__ import annotations

from dataclasses import dataclass, replace

from logicover.errors import Span
from logicover.logic.clauses import Clause, DoesNotFactor, read_clause
from logicover.logic.cnf import clauses_of
from logicover.logic.costs import Cost, costs_in
from logicover.logic.linearity import LARGER, SMALLER, require_linear
from logicover.logic.means import Size, fixed_sizes, without_means
from logicover.logic.pipeline import normalise, normalise_term
from logicover.logic.reaches import FreeCover, free_choice, read_free_cover, refusal
from logicover.logic.threshold import Threshold, find_threshold
from logicover.syntax import nodes as n
from logicover.syntax.statements import Choose, Mixture, Module, Objective, Rule


@dataclass(frozen=True)
class Obstacle:
    """What stops a spec factoring over its candidate set."""

    reason: str
    span: Span  # within the statement that is to blame


@dataclass(frozen=True)
class NormalRule:
    rule: Rule
    clauses: tuple[tuple[n.Node, Clause | None], ...]  # each as a formula, and as it is read if it factors
    obstacles: tuple[Obstacle, ...] = ()


@dataclass(frozen=True)
class NormalForm:
    kind: str  # cover, monotone, general or mixture
    rules: tuple[NormalRule, ...]
    objectives: tuple[Objective, ...]  # as written, or the default one
    costs: tuple[Cost, ...] = ()
    obstacle: Obstacle | None = None
    threshold: Threshold | None = None  # if an objective is a param
    free_cover: FreeCover | None = None  # if the centres may lie anywhere
    terms: tuple[n.Node, ...] = ()  # of the objectives, normalised
    objective_obstacles: tuple[Obstacle, ...] = ()

    @property
    def factors(self) -> bool:
        return self.kind in ("cover", "monotone")

    @property
    def clauses(self) -> list[tuple[Rule, Clause]]:
        """Those that factor, each with its rule."""
        return [(rule.rule, clause) for rule in self.rules for _, clause in rule.clauses if clause]

    @property
    def searched_params(self) -> list[str]:
        """The params that are themselves objectives, and so have no given value."""
        return [self.threshold.name] if self.threshold else []


def classify(module: Module) -> NormalForm:
    objectives = tuple(module.all(Objective)) or (_total_size(module),)
    if mixtures := module.all(Mixture):
        return NormalForm("mixture", (), objectives, obstacle=Obstacle("a mixture chooses weights", mixtures[0].span))
    formulas = [normalise(rule.formula) for rule in module.all(Rule)]
    sizes = fixed_sizes(formulas)
    rules = tuple(_normal_rule(*pair, sizes) for pair in zip(module.all(Rule), formulas, strict=True))
    terms = tuple(without_means(normalise_term(objective.term), sizes) for objective in objectives)
    (costs, of_objectives), free = _costs(objectives, terms), free_choice(module)
    if obstacles := [*(obstacle for rule in rules for obstacle in rule.obstacles), *of_objectives]:
        first = min(obstacles, key=lambda o: o.span.start)
        if free:
            raise refusal(
                free, "free centres allow only hits, and one objective that minimises their number", first.span
            )
        form = NormalForm("general", rules, objectives, obstacle=first, threshold=find_threshold(module), terms=terms)
        return replace(form, objective_obstacles=of_objectives)
    gated = any(clause and clause.has_gates for rule in rules for _, clause in rule.clauses)
    form = NormalForm("monotone" if gated else "cover", rules, objectives, costs, terms=terms)
    return replace(form, free_cover=read_free_cover(free, form.clauses, objectives[0], costs)) if free else form


def _total_size(module: Module) -> Objective:
    sizes: list[n.Node] = []
    for choose in module.all(Choose):
        index, span = choose.index, choose.span
        size: n.Node = n.Bars(n.Chosen(choose.name, index and n.Var(index.name), choose, span=span), span=span)
        sizes.append(n.Aggregate((index,), None, size, "sum", span=span) if index else size)
    total = sizes[0]
    for size in sizes[1:]:
        total = n.Arithmetic("+", total, size)
    return Objective(module.all(Choose)[0].span, False, total)


def _obstacle(error: DoesNotFactor, statement: Rule | Objective) -> Obstacle:
    """A part that came from a `let` or from a user's rewrite is blamed on the statement."""
    whole, part = statement.span, error.span
    is_inside = part and part.source is whole.source and whole.start <= part.start < whole.end
    return Obstacle(error.reason, part if part and is_inside else whole)


def _normal_rule(rule: Rule, normal: n.Node, sizes: list[Size]) -> NormalRule:
    obstacles: list[Obstacle] = []
    clauses: list[tuple[n.Node, Clause | None]] = []
    summed = without_means(normal, sizes)
    for disjunction in clauses_of(normal if summed is normal else normalise(summed)):
        formula = disjunction.formula(rule.formula)
        try:
            clauses.append((formula, read_clause(disjunction)))
        except DoesNotFactor as error:
            require_linear(formula, LARGER)
            obstacles.append(_obstacle(error, rule))
            clauses.append((formula, None))
    return NormalRule(rule, tuple(clauses), tuple(obstacles))


def _costs(
    objectives: tuple[Objective, ...], terms: tuple[n.Node, ...]
) -> tuple[tuple[Cost, ...], tuple[Obstacle, ...]]:
    obstacles: list[Obstacle] = []
    costs: list[Cost] = []
    for rank, (objective, term) in enumerate(zip(objectives, terms, strict=True)):
        require_linear(term, LARGER if objective.maximize else SMALLER)
        try:
            if isinstance(term, n.ParamRef):
                raise DoesNotFactor("each value of this param gives a different program", term.span)
            if rank or objective.maximize:
                why = "a cover has one objective" if rank else "a cover minimises a weighted size"
                raise DoesNotFactor(why, objective.span)
            costs = costs_in(term)
        except DoesNotFactor as error:
            obstacles.append(_obstacle(error, objective))
    return tuple(costs), tuple(obstacles)
