"""The rules on what a spec may choose, which no single expression shows."""

from __future__ import annotations

from logicover.errors import SpecError
from logicover.syntax import nodes as n
from logicover.syntax import statements as s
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
