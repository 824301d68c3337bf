"""The rules on what a spec may choose, which no single expression shows."""

from __future__ import annotations

from collections.abc import Sequence

from logicover.errors import Span, SpecError
from logicover.syntax import nodes as n
from logicover.syntax import statements as s
from logicover.syntax.scope import inline_lets
from logicover.syntax.typecheck import is_mixture_objective
from logicover.syntax.words import MIXTURE_OBJECTIVES


def expressions_of(statement: s.Statement) -> list[n.Node]:
    parts = (part for part in vars(statement).values() if isinstance(part, n.Node))
    return [part.range if isinstance(part, n.Binder) else part for part in parts]


def check_known_before_solving(statement: s.Statement) -> None:
    if not isinstance(statement, s.Choose | s.Mixture):
        return
    for part in expressions_of(statement):
        if part.mentions_choice:
            raise SpecError(
                f"the candidates of `{statement.name}` must be known before solving, "
                f"but they depend on the choice of `{_chosen_in(part)}`",
                part.span,
                help=f"choose from a fixed set, and state the rest as a rule such as `{statement.name} ⊆ …`",
            )


def check_bindings(statement: s.Statement) -> None:
    """`argmin`, `argmax` and links take no choice, and `connected` stands only where it must hold."""
    if isinstance(statement, s.Let) and statement.parameters:
        return
    for whole in filter(lambda part: part.mentions_choice, expressions_of(statement)):
        whole = inline_lets(whole)
        for node in whole.walk():
            if isinstance(node, n.ArgExtreme) and node.mentions_choice:
                help = f"for the value at the best member, write `{node.op.removeprefix('arg')}(…)`"
                raise SpecError(f"`{node.op}` cannot depend on a choice", node.span, help=help)
            if isinstance(node, n.Connected) and any(part and part.mentions_choice for part in (node.where, node.body)):
                help = "say which elements are neighbours, and put the choice in the range"
                raise SpecError("the links of `connected` cannot depend on a choice", node.body.span, help=help)
        if isinstance(statement, s.Rule | s.Objective):
            _check_required(whole, isinstance(statement, s.Rule), statement.span)


def _check_required(node: n.Node, must_hold: bool, place: Span) -> None:
    if not node.mentions_choice:
        return
    required: Sequence[n.Node] = ()
    match node:
        case n.Connected() if not must_hold:
            raise SpecError(
                "`connected` can only be required",
                node.span if node.span and place.start <= node.span.start < place.end else place,
                help="state it as a rule, under `∀`, `∧` or a condition on the data",
            )
        case n.And(parts):
            required = parts
        case n.Or(parts) if sum(part.mentions_choice for part in parts) == 1:
            required = parts
        case n.Forall():
            required = (node.body,)
        case n.Implies(condition) | n.If(condition) if not condition.mentions_choice:
            required = node.children
    for child in node.children:
        _check_required(child, must_hold and any(child is part for part in required), place)


def _chosen_in(node: n.Node) -> str:
    while not isinstance(node, n.Chosen | n.MixtureRef):
        parts = (*node.children, node.declaration.body) if isinstance(node, n.LetRef) else node.children
        node = next(part for part in parts if part.mentions_choice)
    return node.name


def check_choices(module: s.Module) -> None:
    if mixtures := module.all(s.Mixture):
        _check_mixture(module, mixtures[0])
    elif not module.all(s.Choose):
        raise SpecError("the spec chooses nothing", file=module.source.name, help="add a line such as `choose S ⊆ X`")


def _check_mixture(module: s.Module, mixture: s.Mixture) -> None:
    for statement in module.statements:
        if isinstance(statement, s.Mixture | s.Choose | s.Rule) and statement is not mixture:
            what = "has no rules" if isinstance(statement, s.Rule) else "chooses nothing else"
            raise SpecError(f"a spec with a mixture {what}", statement.span, help="move this to a spec of its own")
    help = f"write `maximize loglik({mixture.name}, X)`; the objectives are {', '.join(MIXTURE_OBJECTIVES)}"
    objectives = module.all(s.Objective)
    if not objectives:
        raise SpecError("a mixture needs an objective", mixture.span, help=help)
    if len(objectives) > 1:
        raise SpecError("a mixture has just one objective", objectives[1].span, help="remove one of them")
    if not (objectives[0].maximize and is_mixture_objective(objectives[0].term)):
        raise SpecError("a mixture must maximize one of its four objectives", objectives[0].span, help=help)
