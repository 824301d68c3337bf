"""From the parse tree of an expression to its nodes, with every name resolved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, pairwise

from lark import Tree

from logicover.errors import SourceText, Span, SpecError
from logicover.syntax import limits
from logicover.syntax import nodes as n
from logicover.syntax import statements as s
from logicover.syntax.names import Names, check_arity, check_indices, needs_arguments
from logicover.syntax.trees import first_word, operator, scalar, span_of, subtree, subtrees, word
from logicover.syntax.words import AGGREGATES, BINDINGS, FUNCTIONS
from logicover.tolerance import LARGEST_EXACT

BinderGroup = tuple[Sequence[Tree], Tree]
"""The names and the range of `a, b ∈ X`."""

_PLAIN_NODES: dict[str, type[n.Node]] = {
    "iff": n.Iff,
    "implies": n.Implies,
    "not": n.Not,
    "conditional": n.If,
    "range": n.Range,
    "negation": n.Negate,
    "bars": n.Bars,
}


class ExpressionReader:
    def __init__(self, source: SourceText, names: Names) -> None:
        self._source = source
        self._names = names
        self._variables: dict[str, str] = {}  # from the name as written to the name of its `Var`
        self._depth = 0

    def read(self, tree: Tree, variables: Iterable[str] = ()) -> n.Node:
        self._variables = {name: name for name in variables}
        return self._node(tree)

    def _span(self, tree: Tree) -> Span:
        return span_of(tree, self._source)

    def _node(self, tree: Tree) -> n.Node:
        while tree.data == "group":
            (tree,) = subtrees(tree)
        self._depth += 1
        if self._depth > limits.MAX_DEPTH:
            raise limits.too_deep(self._span(tree))
        node = self._build(tree, self._span(tree))
        self._depth -= 1
        return node

    def _parts(self, tree: Tree | None) -> tuple[n.Node, ...]:
        return tuple(self._node(part) for part in subtrees(tree)) if tree else ()

    def _build(self, tree: Tree, span: Span) -> n.Node:
        parts = subtrees(tree)
        match tree.data:
            case "constant":
                return _constant(scalar(tree, self._source), span)
            case "reference":
                return self._reference(word(parts[0]), span)
            case "call":
                return self._call(tree, span)
            case "subscript":
                return self._subscript(parts[0], parts[1], span)
            case "field":
                return n.Field(self._node(parts[0]), word(parts[1]), span=span)
            case "vector":
                return n.Vector(self._parts(parts[0]), span=span)
            case "braces":
                return self._braces(tree, span)
            case "arithmetic":
                return n.Arithmetic(operator(tree), *self._parts(tree), span=span)
            case "set_operation":
                return n.SetOperation(operator(tree), *self._parts(tree), span=span)
            case "comparison":
                return self._comparison(tree, span)
            case "and":
                return n.And(tuple(node for part in parts for node in self._conjuncts(part)), span=span)
            case "or":
                return n.Or(self._parts(tree), span=span)
            case "quantifier":
                groups = [(subtrees(binder)[:-1], subtrees(binder)[-1]) for binder in subtrees(parts[0])]
                kind = n.Forall if first_word(tree) == "∀" else n.Exists
                return kind(*self._binding(groups, subtree(tree, "where"), parts[-1]), span=span)
        return _PLAIN_NODES[tree.data](*self._parts(tree), span=span)

    def _conjuncts(self, tree: Tree) -> tuple[n.Node, ...]:
        """The links of a chain such as `0 < d ≤ eps` join the conjunction that it stands in."""
        node = self._node(tree)
        return node.parts if tree.data == "comparison" and isinstance(node, n.And) else (node,)

    def _comparison(self, tree: Tree, span: Span) -> n.Node:
        operands, comparators = subtrees(tree)[::2], subtrees(tree)[1::2]
        ops = [operator(comparator) for comparator in comparators]
        for pair, comparator in zip(pairwise(ops), comparators[1:], strict=True):
            if not (set(pair) <= {"<", "≤"} or set(pair) <= {">", "≥"}):
                raise SpecError(
                    f"`{pair[0]}` and `{pair[1]}` do not chain; only order comparisons do, in one direction",
                    self._span(comparator),
                    help=f"join the two with `∧`, as in `a {pair[0]} b ∧ b {pair[1]} c`",
                )
        nodes = [self._node(operand) for operand in operands]
        spans = [Span(self._source, left.meta.start_pos, right.meta.end_pos) for left, right in pairwise(operands)]
        links = tuple(map(_link, ops, nodes, nodes[1:], spans))
        return links[0] if len(links) == 1 else n.And(links, span=span)

    def _declaration(self, name: str) -> s.Declaration | None:
        return None if name in self._variables else self._names.declared.get(name)

    def _reference(self, name: str, span: Span) -> n.Node:
        if name in self._variables:
            return n.Var(self._variables[name], span=span)
        match declaration := self._declaration(name):
            case s.Param():
                return n.ParamRef(name, span=span)
            case s.Set():
                return n.SetRef(name, span=span)
            case s.Mixture():
                return n.MixtureRef(name, span=span)
            case s.Choose(index=None):
                return n.Chosen(name, None, declaration, span=span)
            case s.Let(parameters=()):
                return n.LetRef(name, (), declaration, span=span)
            case s.Let() | s.Extern():
                raise needs_arguments(name, declaration.parameters, span)
            case s.Choose() | s.Data():
                check_indices(name, _index_ranges(declaration), 0, span)
        raise self._names.unknown(name, span, self._variables)

    def _subscript(self, base: Tree, items: Tree, span: Span) -> n.Node:
        declaration = self._declaration(word(subtrees(base)[0])) if base.data == "reference" else None
        if isinstance(declaration, s.Data | s.Choose) and (ranges := _index_ranges(declaration)):
            check_indices(declaration.name, ranges, len(subtrees(items)), span)
            if isinstance(declaration, s.Data):
                return n.Lookup(declaration.name, self._parts(items), span=span)
            return n.Chosen(declaration.name, self._parts(items)[0], declaration, span=span)
        vector, (index, *more) = self._node(base), self._parts(items)
        if more:
            raise SpecError(
                "a vector takes 1 index", self._span(items), help="only `data` over several sets takes more"
            )
        return n.Component(vector, index, span=span)

    def _call(self, tree: Tree, span: Span) -> n.Node:
        name_tree = subtrees(tree)[0]
        name, items = word(name_tree), subtree(tree, "items")
        declaration = self._callee(name, self._span(name_tree))
        if declaration is None and name in BINDINGS and not _is_plain_extremum(name, tree):
            return self._binding_call(name, tree, span)
        if extra := subtree(tree, "where") or subtree(tree, "body"):
            raise SpecError(
                f"`{name}` is not an aggregate, so it binds no variables",
                self._span(extra),
                help=f"the aggregates are {', '.join(AGGREGATES)}",
            )
        if declaration is None and name == "path":
            return self._path(_items(tree), span)
        arguments = self._parts(items)
        if declaration is None:
            if name not in ("min", "max") or len(arguments) < 2:
                check_arity(name, FUNCTIONS[name], len(arguments), span)
            return n.Call(name, arguments, span=span)
        check_arity(name, declaration.parameters, len(arguments), span)
        if isinstance(declaration, s.Let):
            return n.LetRef(name, arguments, declaration, span=span)
        return n.ExternCall(name, arguments, span=span)

    def _binding_call(self, name: str, tree: Tree, span: Span) -> n.Node:
        example = f"{name}({BINDINGS[name]})"
        binders, where, body = self._bracketed_binding(tree, f"`{name}`", example)
        if name in AGGREGATES:
            return n.Aggregate(binders, where, body, name, span=span)
        if name != "connected":
            if len(binders) > 1:
                raise SpecError(f"`{name}` binds one variable", binders[1].span, help=f"write `{example}`")
            return n.ArgExtreme(binders, where, body, name, span=span)
        if len(binders) != 2 or binders[0].range != binders[1].range or binders[0].name in binders[1].range.free:
            raise SpecError("`connected` binds two variables over one set", span, help=f"write `{example}`")
        return n.Connected(binders, where, body, span=span)

    def _path(self, items: list[Tree], span: Span) -> n.Node:
        check_arity("path", FUNCTIONS["path"], len(items), span)
        name = word(subtrees(items[0])[0]) if items[0].data == "reference" else ""
        if not isinstance(table := self._declaration(name), s.Data) or table.sets != table.sets[:1] * 2:
            if name and table is None and name not in self._variables:
                raise self._names.unknown(name, self._span(items[0]), self._variables)
            raise SpecError(
                "`path` first needs the name of `data` over one set twice",
                self._span(items[0]),
                help="declare `data d[V, V]`, and write `path(d, a, b)`",
            )
        return n.Path(name, self._node(items[1]), self._node(items[2]), span=span)

    def _callee(self, name: str, span: Span) -> s.Let | s.Extern | None:
        """The function that a name stands for here; None for a built-in."""
        declaration = self._declaration(name)
        built_in = name in FUNCTIONS or name in BINDINGS
        if isinstance(declaration, s.Let | s.Extern) and declaration.parameters:
            return declaration
        if declaration is None and name not in self._variables:
            if built_in:
                return None
            raise self._names.unknown(name, span, self._variables)
        help = "remove the brackets, or write `*` to multiply"
        if built_in:
            help = f"it hides the built-in `{name}`; rename it"
        elif isinstance(declaration, s.Data | s.Choose) and (ranges := _index_ranges(declaration)):
            help = f"index it with square brackets: `{name}[{', '.join(ranges)}]`"
        elif isinstance(declaration, s.Set | s.Choose):
            help = f"to test membership, write `x ∈ {name}`"
        kind = self._names.describe(name) if declaration else "a variable"
        raise SpecError(f"`{name}` is {kind}, not a function", span, help=help)

    def _braces(self, tree: Tree, span: Span) -> n.Node:
        items = subtree(tree, "items")
        if not (subtree(tree, "where") or subtree(tree, "body") or any(map(_is_binder, _items(tree)))):
            return n.SetLiteral(self._parts(items), span=span)
        builder = n.Builder(*self._bracketed_binding(tree, "a set builder", "{x ∈ X: φ}"), span=span)
        if len(builder.binders) > 1:
            raise SpecError(
                "a set builder binds one variable",
                builder.binders[1].span,
                help="bind the others with `∃` after the colon",
            )
        return builder

    def _bracketed_binding(
        self, tree: Tree, what: str, example: str
    ) -> tuple[tuple[n.Binder, ...], n.Node | None, n.Node]:
        """Read the items of an aggregate or a builder as binders."""
        items, body = _items(tree), subtree(tree, "body")
        if body is None or not items:
            size = "; the size of a set is `|S|`" if what == "`count`" else ""
            raise SpecError(
                f"{what} needs variables, a colon and a body", self._span(tree), help=f"write `{example}`{size}"
            )
        groups: list[BinderGroup] = []
        names: list[Tree] = []
        for item in items:
            if _is_binder(item):
                variable, _, domain = subtrees(item)
                groups.append(([*names, *subtrees(variable)], domain))
                names = []
            elif item.data == "reference" and item is not items[-1]:
                names += subtrees(item)
            else:
                raise SpecError(
                    "expected a variable and its range before the colon",
                    self._span(item),
                    help=f"write `{example}`; a condition on the variables follows `where`",
                )
        return self._binding(groups, subtree(tree, "where"), subtrees(body)[0])

    def _binding(
        self, groups: Sequence[BinderGroup], where: Tree | None, body: Tree
    ) -> tuple[tuple[n.Binder, ...], n.Node | None, n.Node]:
        with self._inner_scope():
            binders = tuple(binder for names, domain in groups for binder in self._bind(names, domain))
            return binders, self._parts(where)[0] if where else None, self._node(body)

    @contextmanager
    def _inner_scope(self) -> Iterator[None]:
        outer, self._variables = self._variables, dict(self._variables)
        yield
        self._variables = outer

    def _bind(self, names: Sequence[Tree], domain: Tree) -> Iterator[n.Binder]:
        shared = self._node(domain)
        for tree, name in zip(names, distinct_names(names, self._source), strict=True):
            # The binders of `a, b ∈ N(a)` share a range, in which `a` must go on meaning the outer one.
            captures = tree is not names[-1] and name in shared.free
            self._variables[name] = self._unused_name(name) if captures else name
            span = Span(self._source, tree.meta.start_pos, domain.meta.end_pos)
            yield n.Binder(self._variables[name], shared, span=span)

    def _unused_name(self, name: str) -> str:
        taken = {*self._variables.values(), *self._names.declared}
        numbered = (f"{name}{number}" for number in count(2))
        return next(new for new in numbered if new not in taken and new not in self._source.text)


def distinct_names(trees: Sequence[Tree], source: SourceText) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for tree in trees:
        if (name := word(tree)) in names:
            raise SpecError(f"`{name}` is listed twice", span_of(tree, source), help="rename or remove one of them")
        names[name] = None
    return tuple(names)


def _constant(value: s.Scalar, span: Span) -> n.Node:
    if isinstance(value, bool):
        return n.Truth(value, span=span)
    return (
        n.Text(value, span=span)
        if isinstance(value, str)
        else n.Number(value if abs(value) >= LARGEST_EXACT else float(value), span=span)
    )


def _link(op: str, left: n.Node, right: n.Node, span: Span) -> n.Node:
    match op:
        case "∈":
            return n.Member(left, right, span=span)
        case "∉":
            return n.Not(n.Member(left, right, span=span), span=span)
        case "⊆":
            return n.Subset(left, right, span=span)
    return n.Compare(op, left, right, span=span)


def _index_ranges(declaration: s.Data | s.Choose) -> tuple[str, ...]:
    if isinstance(declaration, s.Data):
        return declaration.sets
    return (declaration.index.name,) if declaration.index else ()


def _items(tree: Tree) -> list[Tree]:
    return subtrees(items) if (items := subtree(tree, "items")) else []


def _is_binder(tree: Tree) -> bool:
    parts = subtrees(tree)
    return tree.data == "comparison" and len(parts) == 3 and parts[0].data == "reference" and operator(parts[1]) == "∈"


def _is_plain_extremum(name: str, call: Tree) -> bool:
    """Whether a call is `min(a, b)` or `max(a, b)`, as opposed to an aggregate, which may lack its colon."""
    return name in ("min", "max") and len(_items(call)) > 1 and not subtree(call, "where") and not subtree(call, "body")
