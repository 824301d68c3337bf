"""Reads the hits of a cover with free centres as balls that must hold a centre, and refuses all else."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from logicover.errors import Span, SpecError
from logicover.geometry.metrics import METRICS
from logicover.logic.clauses import Clause, Hit, Pick
from logicover.logic.costs import Cost
from logicover.syntax import nodes as n
from logicover.syntax.scope import rename_binders
from logicover.syntax.shapes import MIRRORED, conjuncts, negation
from logicover.syntax.statements import Choose, Module, Objective, Rule

_PLACING = ("dist", "haversine")
AMONG_THE_POINTS = "to choose among the points instead, write `{name} ⊆ {points}`"


@dataclass(frozen=True)
class Reach:
    """`∃ binders: guards ∧ ∃ c ∈ S: metric(point, c) ≤ radius`. With no point, any centre will do."""

    binders: tuple[n.Binder, ...]
    guards: tuple[n.Node, ...]
    point: n.Node | None = None
    radius: n.Node | None = None
    distance: n.Call | None = None


@dataclass(frozen=True)
class FreeCover:
    """`choose name ⊆ space(points)`. A row of a clause is met by any one of its reaches."""

    name: str
    points: n.Node
    clauses: tuple[tuple[Rule, Clause, tuple[Reach, ...]], ...]
    metric: str


class _Refused(Exception):
    def __init__(self, message: str, span: Span | None, help: str | None = None) -> None:
        super().__init__(message)
        self.span, self.help = span, help


def free_choice(module: Module) -> Choose | None:
    """The statement that chooses free centres, which must be the only choice."""
    chooses = module.all(Choose)
    free = next((choose for choose in chooses if _points_of(choose)), None)
    if free and free.index:
        raise refusal(free, "a family of sets cannot have free centres", free.span)
    if free and len(chooses) > 1:
        raise refusal(free, "a spec with free centres can choose only one set", chooses[1].span)
    return free


def refusal(choose: Choose, message: str, span: Span | None, help: str | None = None) -> SpecError:
    instead = AMONG_THE_POINTS.format(name=choose.name, points=_points_of(choose))
    return SpecError(message, span or choose.span, help=f"{help}; {instead}" if help else instead)


def _points_of(choose: Choose) -> n.Node | None:
    match choose.candidates:
        case n.Call("space", (points,)):
            return points
    return None


def read_free_cover(
    choose: Choose, clauses: Sequence[tuple[Rule, Clause]], objective: Objective, costs: Sequence[Cost]
) -> FreeCover:
    read = []
    for rule, clause in clauses:
        try:
            read.append((rule, clause, tuple(_reaches_of(clause))))
        except _Refused as error:
            raise refusal(choose, str(error), error.span or rule.formula.span, error.help) from None
    if not any(cost.pick for cost in costs) or not all(map(_is_flat, costs)):
        message = f"free centres all cost the same, so the objective must count them, as `|{choose.name}|` does"
        raise refusal(choose, message, objective.term.span)
    points = _points_of(choose)
    assert points is not None
    distances = [reach.distance for _, _, reaches in read for reach in reaches if reach.distance]
    for other in (distance for distance in distances if distance.name != distances[0].name):
        raise refusal(
            choose, "free centres lie either in space or on the globe, so one distance must place them", other.span
        )
    return FreeCover(choose.name, points, tuple(read), distances[0].name if distances else "dist")


def _is_flat(cost: Cost) -> bool:
    """Whether a cost is a constant, or the same for every centre."""
    if cost.pick is None:
        return True
    centre = _centre(cost.binders, cost.pick)
    parts = (cost.weight, *cost.conditions, *(binder.range for binder in cost.binders))
    return centre is not None and not any(centre in part.free for part in parts)


def _centre(binders: Sequence[n.Binder], pick: Pick) -> str | None:
    """The variable that is picked, if it alone ranges over the chosen set."""
    match [binder for binder in binders if binder.mentions_choice]:
        case [n.Binder(name, n.Chosen())] if pick.item == n.Var(name):
            return name
    return None


def _reaches_of(clause: Clause) -> Iterator[Reach]:
    if clause.ban:
        raise _Refused("free centres allow only hits, and this rule bans members", None)
    if clause.demand:
        help = "two free centres may coincide, so one that meets a row can be repeated"
        raise _Refused("free centres allow only hits, and this rule demands a count", None, help)
    for hit in clause.hits:
        yield from _reaches_of_a_hit(hit)


def _reaches_of_a_hit(hit: Hit) -> Iterator[Reach]:
    if not isinstance(hit.target, Pick):
        raise _Refused("free centres allow only plain hits, and this rule joins several under one ∃", None)
    if (centre := _centre(hit.binders, hit.target)) is None:
        help = f"write `∃ c ∈ {hit.target.chosen.name}: dist(x, c) ≤ r`"
        raise _Refused("a free centre can be asked for only by its distance", hit.target.item.span, help)
    binders = tuple(binder for binder in hit.binders if binder.name != centre)
    yield from _cases(centre, binders, hit.conditions)


def _cases(centre: str, binders: tuple[n.Binder, ...], conditions: Sequence[n.Node]) -> Iterator[Reach]:
    """Splits `∃ binders: conditions` at each ∨, `if` and ∃ above the distance."""
    for binder in binders:
        if centre in binder.range.free:
            raise _misused(centre, binder.range)
    parts = [part for condition in conditions for part in conjuncts(condition)]
    guards = tuple(part for part in parts if centre not in part.free)
    match [part for part in parts if centre in part.free]:
        case []:
            yield Reach(binders, guards)
        case [n.Or(cases)]:
            for case in cases:
                yield from _cases(centre, binders, (*guards, case))
        case [n.If(condition, then, otherwise)] if centre not in condition.free:
            yield from _cases(centre, binders, (*guards, condition, then))
            yield from _cases(centre, binders, (*guards, negation(condition), otherwise))
        case [n.Exists() as some]:
            taken = {centre, *(binder.name for binder in binders)}.union(*(part.free for part in parts))
            some = rename_binders(some, taken)
            yield from _cases(centre, binders + some.binders, (*guards, *conjuncts(some.where), some.body))
        case [test]:
            yield Reach(binders, guards, *_point_and_radius(centre, test))
        case tests:
            for test in tests:
                _point_and_radius(centre, test)
            raise _Refused("a hit can bound only one distance of its free centre", tests[1].span)


def _point_and_radius(centre: str, test: n.Node) -> tuple[n.Node, n.Node, n.Call]:
    if isinstance(test, n.Compare):
        for op, term, radius in (test.op, test.left, test.right), (MIRRORED[test.op], test.right, test.left):
            if centre in radius.free or not (isinstance(term, n.Call) and term.name in _PLACING):
                continue
            others = [argument for argument in term.arguments if argument != n.Var(centre)]
            if len(others) == 1 and centre not in others[0].free:
                if op == "≤":
                    return others[0], radius, term
                if op == "<":
                    raise _Refused("a free centre needs a closed ball", test.span, "write `≤` for `<`")
    raise _misused(centre, test)


def _misused(centre: str, node: n.Node) -> _Refused:
    for part in node.walk():
        if isinstance(part, n.Call) and part.name in METRICS and part.name not in _PLACING and centre in part.free:
            return _Refused(f"free centres are placed by `dist` or `haversine` only, not by `{part.name}`", part.span)
    return _Refused(f"the free centre `{centre}` may appear only in an unnegated `dist(x, {centre}) ≤ e`", node.span)
