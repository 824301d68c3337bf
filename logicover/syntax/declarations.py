"""From the parse tree of a spec to its statements."""

from __future__ import annotations

from lark import Tree

from logicover.errors import SourceText, Span, SpecError, suggest
from logicover.syntax import nodes as n
from logicover.syntax import statements as s
from logicover.syntax.expressions import ExpressionReader, distinct_names
from logicover.syntax.names import Names
from logicover.syntax.trees import first_word, scalar, span_of, subtree, subtrees, word
from logicover.syntax.words import KERNELS, REPEATED


def declared_by(statement: Tree) -> set[str]:
    return set() if statement.data in ("rule", "objective") else {word(subtrees(statement)[0])}


class StatementReader:
    def __init__(self, source: SourceText) -> None:
        self._source = source
        self._names = Names()
        self._expressions = ExpressionReader(source, self._names)
        self._rules: dict[str, Span] = {}

    def trees(self, spec: Tree) -> list[Tree]:
        """One for each statement. They are to be read in this order."""
        trees = [part for tree in subtrees(spec) for part in (subtrees(tree) if tree.data == "sets" else [tree])]
        for tree in trees:
            for name in declared_by(tree):
                self._names.places.setdefault(name, self._span(tree))
        return trees

    def read(self, tree: Tree) -> s.Statement:
        statement = self._statement(tree, self._span(tree))
        if isinstance(statement, s.Declaration):
            self._names.declare(statement, self._span(subtrees(tree)[0]))
        return statement

    def _span(self, tree: Tree) -> Span:
        return span_of(tree, self._source)

    def _statement(self, tree: Tree, span: Span) -> s.Statement:
        parts = subtrees(tree)
        if tree.data == "rule":
            return s.Rule(span, self._rule_name(tree), self._expressions.read(parts[-1]))
        if tree.data == "objective":
            return s.Objective(span, first_word(tree) == "maximize", self._expressions.read(parts[0]))
        name = word(parts[0])
        match tree.data:
            case "param":
                return s.Param(span, name, self._literal(tree))
            case "set":
                key = subtree(tree, "key")
                return s.Set(span, name, self._columns(key)[0] if key else None, self._at(subtree(tree, "at")))
            case "data":
                return self._data(tree, span, name)
            case "let":
                parameters = self._parameters(tree)
                return s.Let(span, name, parameters, self._expressions.read(parts[-1], parameters))
            case "extern":
                return s.Extern(span, name, self._parameters(tree))
            case "choose":
                index = self._family_index(family) if (family := subtree(tree, "family")) else None
                return s.Choose(span, name, index, self._expressions.read(parts[-1], [index.name] if index else []))
        _, over, kernel, bandwidth = parts
        return s.Mixture(
            span, name, self._expressions.read(over), self._kernel(kernel), self._expressions.read(bandwidth)
        )

    def _rule_name(self, tree: Tree) -> str:
        label = subtree(tree, "name")
        if label is None:
            return f"line {tree.meta.line}"
        name = word(label)
        if name in self._rules:
            message = f"there is already a rule named `{name}`, on line {self._rules[name].line}"
            raise SpecError(message, self._span(label), help="rename one of them")
        self._rules[name] = self._span(label)
        return name

    def _literal(self, tree: Tree | None) -> s.Scalar | None:
        literal = subtree(tree, "literal") if tree else None
        return scalar(literal, self._source) if literal else None

    def _parameters(self, tree: Tree) -> tuple[str, ...]:
        parameters = subtree(tree, "parameters")
        return distinct_names(subtrees(parameters), self._source) if parameters else ()

    def _columns(self, tree: Tree) -> tuple[str, ...]:
        return distinct_names(subtrees(tree), self._source)

    def _at(self, tree: Tree | None) -> s.At | None:
        return s.At(tree.children[2] == "*", self._columns(tree)) if tree else None

    def _data(self, tree: Tree, span: Span, name: str) -> s.Data:
        sets = tuple(self._set_name(part) for part in subtrees(tree, "name")[1:])
        columns, clauses = None, [part for part in subtrees(tree) if part.data != "name"]
        for position, clause in enumerate(clauses):
            if any(clause.data == earlier.data for earlier in clauses[:position]):
                raise SpecError(f"`{clause.data}` is given twice", self._span(clause), help="remove one of them")
        if (symmetric := subtree(tree, "symmetric")) and sets != sets[:1] * 2:
            message = f"only data over one set twice can be symmetric, and `{name}` is over [{', '.join(sets)}]"
            raise SpecError(message, self._span(symmetric))
        if listed := subtree(tree, "columns"):
            columns = self._columns(listed)
            if len(columns) - len(sets) not in (0, 1):
                raise SpecError(
                    f"`{name}` needs {len(sets)} or {len(sets) + 1} columns, not {len(columns)}",
                    self._span(listed),
                    help=f"name a key column for each of [{', '.join(sets)}], then perhaps the value column",
                )
        return s.Data(
            span,
            name,
            sets,
            columns,
            self._literal(subtree(tree, "default")),
            symmetric is not None,
            self._repeated(tree),
        )

    def _repeated(self, data: Tree) -> str | None:
        if (clause := subtree(data, "repeated")) is None:
            return None
        if (name := word(subtrees(clause)[0])) not in REPEATED:
            help = f"write one of {', '.join(REPEATED)}"
            raise SpecError(f"`repeated` cannot take the `{name}`", self._span(clause), help=help)
        return name

    def _set_name(self, tree: Tree) -> str:
        name, span = word(tree), self._span(tree)
        if isinstance(self._names.declared.get(name), s.Set):
            return name
        if name in self._names.declared:
            message = f"data is indexed by sets declared with `set`, but `{name}` is {self._names.describe(name)}"
            raise SpecError(message, span, help="name the `set` that its members come from")
        if name in self._names.places:
            raise self._names.unknown(name, span)
        sets = (known for known, declaration in self._names.declared.items() if isinstance(declaration, s.Set))
        raise SpecError(f"unknown set `{name}`", span, help=suggest(name, sets) or f"declare it above: `set {name}`")

    def _family_index(self, family: Tree) -> n.Binder:
        name, domain = subtrees(family)
        span = Span(self._source, name.meta.start_pos, domain.meta.end_pos)
        return n.Binder(word(name), self._expressions.read(domain), span=span)

    def _kernel(self, tree: Tree) -> str:
        if (name := word(tree)) not in KERNELS:
            help = suggest(name, KERNELS) or f"the kernels are {', '.join(KERNELS)}"
            raise SpecError(f"unknown kernel `{name}`", self._span(tree), help=help)
        return name
