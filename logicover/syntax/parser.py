"""From text to a checked `Module` or expression. Bad text raises a SpecError, and too much of it a LimitError."""

from __future__ import annotations

from dataclasses import replace

from logicover.errors import LimitError, SpecError
from logicover.syntax.declarations import StatementReader, declared_by
from logicover.syntax.expansion import ExpansionMeter
from logicover.syntax.expressions import ExpressionReader
from logicover.syntax.limits import deep_stack
from logicover.syntax.names import Names
from logicover.syntax.nodes import Node
from logicover.syntax.recovery import MOST_ERRORS, parse_what_is_sound
from logicover.syntax.statements import Declaration, Module, Rule
from logicover.syntax.structure import check_bindings, check_choices, check_known_before_solving, expressions_of
from logicover.syntax.trees import parse_tree, source_text, span_of, subtrees, word
from logicover.syntax.typecheck import TypeChecker


def parse_module(text: str, name: str = "<spec>") -> Module:
    """Parse a spec, resolve its names and check its types. Messages give `name` as its file."""
    source = source_text(text, name)
    meter, types = ExpansionMeter(), TypeChecker()
    statements = []
    with deep_stack():
        spec, errors, lost = parse_what_is_sound(source)
        reader = StatementReader(source)
        for tree in reader.trees(spec) if spec else ():
            # What is wrong with a statement that uses a faulty declaration may be only that.
            if lost and lost & set(map(word, tree.find_data("name"))):
                lost |= declared_by(tree)
                continue
            try:
                statement = reader.read(tree)
                meter.check(expressions_of(statement), statement.span)
                types.statement(statement)
                check_known_before_solving(statement)
                check_bindings(statement)
                statements.append(statement)
            except SpecError as error:
                errors.append(error)
                lost |= declared_by(tree)
            except LimitError:
                if not errors:
                    raise
                break
    if errors:
        raise errors[0].beside(errors[1:MOST_ERRORS])
    module = Module(source, tuple(statements), frozenset(types.columns_read))
    check_choices(module)
    return module


def parse_formula(text: str, module: Module) -> Node:
    """Parse any closed expression, in the scope at the end of a module."""
    with deep_stack():
        node, types = _parse_in(module, text, "<formula>")
        types.expression(node)
    return node


def parse_rule(text: str, name: str, module: Module) -> tuple[Node, frozenset[tuple[str, str]]]:
    """Likewise a formula that could stand as a rule, with the columns that it reads."""
    with deep_stack():
        node, types = _parse_in(module, text, name)
        assert node.span
        types.statement(rule := Rule(node.span, name, node))
        check_bindings(rule)
    return node, frozenset(types.columns_read)


def _parse_in(module: Module, text: str, name: str) -> tuple[Node, TypeChecker]:
    source = replace(source_text(text, name), scope=module.source)
    declarations, types = module.all(Declaration), TypeChecker()
    (tree,) = subtrees(parse_tree(source, "formula"))
    node = ExpressionReader(source, Names({declaration.name: declaration for declaration in declarations})).read(tree)
    ExpansionMeter().check([node], span_of(tree, source))
    for declaration in declarations:
        types.statement(declaration)
    return node, types
