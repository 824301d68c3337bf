"""Checks the types of expressions. What only the data can tell passes here, and is checked when it is read.

A `let` is a macro, so its body is checked again for each distinct tuple of argument types.
"""

from __future__ import annotations

from collections.abc import Mapping

from logicover.errors import SpecError
from logicover.syntax import kinds as k
from logicover.syntax import nodes as n
from logicover.syntax import statements as s
from logicover.syntax.kinds import Element, Need, SetOf, Type
from logicover.syntax.words import MIXTURE_OBJECTIVES, POINT_FUNCTIONS, SHAPE_FUNCTIONS, SHAPE_PREDICATES

Variables = Mapping[str, Type]


class TypeChecker:
    def __init__(self) -> None:
        self.columns_read: set[tuple[str, str]] = set()
        self._data: dict[str, s.Data] = {}
        self._chosen: dict[str, Type] = {}
        self._family_indices: dict[str, Type] = {}
        self._lets: dict[tuple[str, tuple[Type, ...]], Type] = {}

    def statement(self, statement: s.Statement) -> None:
        match statement:
            case s.Data():
                self._data[statement.name] = statement
            case s.Let():
                self._let(statement, (k.ANY,) * len(statement.parameters))
            case s.Choose():
                variables = {}
                if index := statement.index:
                    variables[index.name] = self._family_indices[statement.name] = self._item(index.range, {})
                self._chosen[statement.name] = self._candidates(statement.candidates, variables)
            case s.Mixture():
                self._points(statement.over, self._candidates(statement.over, {}))
                self._expect(statement.bandwidth, k.A_NUMBER, {})
            case s.Rule():
                self._expect(statement.formula, k.A_FORMULA, {})
            case s.Objective() if is_mixture_objective(statement.term):
                self.expression(statement.term)
            case s.Objective():
                self._expect(statement.term, k.A_NUMBER, {})

    def expression(self, node: n.Node) -> None:
        """Check a closed expression that stands on its own."""
        match node:
            case n.Call("space"):
                self._candidates(node, {})
            case n.Call(_, (mixture, points, *weights)) if is_mixture_objective(node):
                self._expect(mixture, k.A_MIXTURE, {})
                self._points(points, self._type(points, {}))
                self._expect_all(tuple(weights), k.A_NUMBER, {})
            case _:
                self._type(node, {})

    def _candidates(self, node: n.Node, variables: Variables) -> Type:
        match node:
            case n.Call("space", (points,)):
                if not isinstance(self._item(points, variables), Element):
                    raise _not_points(points, self._type(points, variables))
                return SetOf(k.VECTOR)
        return self._expect(node, k.A_SET, variables)

    def _points(self, node: n.Node, found: Type) -> None:
        if not (isinstance(found, SetOf) and (isinstance(found.item, Element) or found.item == k.VECTOR)):
            raise _not_points(node, found)

    def _expect(self, node: n.Node, need: Need, variables: Variables) -> Type:
        found = self._type(node, variables)
        if not need.accepts(found):
            raise k.mismatch(node, found, need)
        return found

    def _expect_all(self, nodes: tuple[n.Node, ...], need: Need, variables: Variables) -> tuple[Type, ...]:
        return tuple(self._expect(node, need, variables) for node in nodes)

    def _common(self, place: n.Node, verb: str, nodes: tuple[n.Node, ...], need: Need, variables: Variables) -> Type:
        common: Type = k.ANY
        for found in self._expect_all(nodes, need, variables):
            if (joined := k.join(common, found)) is None:
                raise k.clash(place, verb, common, found)
            common = joined
        return common

    def _item(self, node: n.Node, variables: Variables) -> Type:
        found = self._expect(node, k.A_SET, variables)
        return found.item if isinstance(found, SetOf) else k.ANY

    def _type(self, node: n.Node, variables: Variables) -> Type:
        match node:
            case n.Number():
                return k.NUMBER
            case n.Text():
                return k.TEXT
            case n.Var(name):
                return variables[name]
            case n.ParamRef():
                return k.DATA
            case n.MixtureRef():
                return k.MIXTURE
            case n.LetRef():
                return self._let_use(node, variables)
            case n.Call():
                return self._call(node, variables)
            case n.Binding():
                return self._binding(node, variables)
            case n.Lookup() | n.Field() | n.ExternCall():
                self._data_access(node, variables)
                return k.DATA
            case n.Path(name):
                for end in node.children:
                    self._index(name, end, Element(self._data[name].sets[0]), variables)
                return k.NUMBER
            case n.SetRef() | n.Chosen() | n.SetOperation() | n.Range() | n.SetLiteral():
                return self._set(node, variables)
            case n.Component() | n.Negate() | n.Arithmetic() | n.Bars():
                self._number(node, variables)
                return k.NUMBER
            case n.Vector(items):
                self._expect_all(items, k.A_NUMBER, variables)
                return k.VECTOR
            case n.If(condition, then, otherwise):
                self._expect(condition, k.A_FORMULA, variables)
                return self._either(node, (then, otherwise), k.AN_EXPRESSION, variables)
        self._formula(node, variables)
        return k.FORMULA

    def _either(self, place: n.Node, options: tuple[n.Node, ...], need: Need, variables: Variables) -> Type:
        """The type of what may be either of two expressions. It stays unknown while one of them is."""
        first, second = self._expect_all(options, need, variables)
        if (joined := k.join(first, second)) is None:
            raise k.clash(place, "mix", first, second)
        return k.ANY if k.ANY in (first, second) else joined

    def _formula(self, node: n.Node, variables: Variables) -> None:
        match node:
            case n.Compare(op, left, right):
                need = k.A_COMPARABLE if op in ("=", "≠") else k.A_SCALAR
                self._common(node, "compare", (left, right), need, variables)
            case n.Subset(left, right):
                self._common(node, "compare", (left, right), k.A_SET, variables)
            case n.Member():
                self._member(node, variables)
            case _:
                self._expect_all(node.children, k.A_FORMULA, variables)

    def _member(self, node: n.Member, variables: Variables) -> None:
        found, item = self._type(node.item, variables), self._item(node.set, variables)
        if isinstance(found, SetOf):
            raise SpecError(f"`{k.brief(node.item)}` is a set, and so is never a member", node.span, help="write `⊆`")
        if not k.A_MEMBER.accepts(found) and (found, item) != (k.VECTOR, k.VECTOR):
            raise k.mismatch(node.item, found, k.A_MEMBER)
        if k.join(found, item) is None:
            shown, among = k.brief(node.item), k.brief(node.set)
            help = None
            if item == k.VECTOR:
                help = f"its members are free points: write `∃ c ∈ {among}: dist({shown}, c) ≤ r`"
            elif isinstance(item, Element):
                wanted = f"id({shown})" if isinstance(found, Element) else shown
                variable = "z" if "x" in node.free else "x"
                help = f"to match by id, write `∃ {variable} ∈ {among}: id({variable}) = {wanted}`"
            elif isinstance(found, Element):
                help = f"to match by id, write `id({shown}) ∈ {among}`"
            message = f"`{shown}` is {k.describe(found)}, but `{among}` is {k.describe(SetOf(item))}"
            raise SpecError(message, node.span, help=help)

    def _number(self, node: n.Node, variables: Variables) -> None:
        match node:
            case n.Component(vector, index):
                self._expect(vector, k.A_VECTOR, variables)
                self._expect(index, k.A_NUMBER, variables)
            case n.Bars(operand):
                self._expect(operand, Need("a set or a number", k.A_NUMBER.basics, sets=True), variables)
            case _:
                self._expect_all(node.children, k.A_NUMBER, variables)

    def _set(self, node: n.Node, variables: Variables) -> Type:
        match node:
            case n.SetRef(name):
                return SetOf(Element(name))
            case n.Chosen(name, index):
                if index is not None:
                    self._index(name, index, self._family_indices[name], variables)
                return self._chosen[name]
            case n.SetOperation():
                return self._common(node, "combine", node.children, k.A_SET, variables)
            case n.SetLiteral(items):
                return SetOf(self._common(node, "mix", items, k.A_MEMBER, variables))
        self._expect_all(node.children, k.A_NUMBER, variables)
        return SetOf(k.NUMBER)

    def _data_access(self, node: n.Node, variables: Variables) -> None:
        match node:
            case n.Lookup(name, indices):
                for index, set_name in zip(indices, self._data[name].sets, strict=True):
                    self._index(name, index, Element(set_name), variables)
            case n.Field(element, column):
                if isinstance(found := self._expect(element, k.AN_ELEMENT, variables), Element):
                    self.columns_read.add((found.set, column))
            case _:
                self._expect_all(node.children, k.AN_ARGUMENT, variables)

    def _index(self, name: str, index: n.Node, wanted: Type, variables: Variables) -> None:
        found = self._expect(index, k.A_MEMBER, variables)
        is_id = isinstance(wanted, Element) and not isinstance(found, Element)
        if not is_id and k.join(found, wanted) is None:
            shown = k.brief(index)
            help = f"check the order of the indices; to look it up by id, write `id({shown})`"
            raise SpecError(
                f"this index of `{name}` must be {k.describe(wanted)}, but `{shown}` is {k.describe(found)}",
                index.span,
                help=help if isinstance(found, Element) else None,
            )

    def _binding(self, node: n.Binding, variables: Variables) -> Type:
        inner = dict(variables)
        for binder in node.binders:
            inner[binder.name] = self._item(binder.range, inner)
        if node.where is not None:
            self._expect(node.where, k.A_FORMULA, inner)
        match node:
            case n.Aggregate(op="values"):
                return SetOf(self._expect(node.body, k.A_SCALAR, inner))
            case n.ArgExtreme((binder,)):
                self._expect(node.body, k.A_NUMBER, inner)
                return inner[binder.name]
            case n.Aggregate():
                self._expect(node.body, k.A_FORMULA if node.op == "count" else k.A_NUMBER, inner)
                return k.NUMBER
        self._expect(node.body, k.A_FORMULA, inner)
        return SetOf(inner[node.binders[0].name]) if isinstance(node, n.Builder) else k.FORMULA

    def _call(self, node: n.Call, variables: Variables) -> Type:
        match node.name:
            case "space":
                help = "write `choose S ⊆ space(X)` or `choose mixture Q over space(X) …`"
                raise SpecError("`space` can only be a whole candidate set, or follow `over`", node.span, help=help)
            case name if name in MIXTURE_OBJECTIVES:
                help = f"write `maximize {k.brief(node)}`"
                raise SpecError(f"`{name}` can only be the whole objective of a mixture", node.span, help=help)
            case "fill":
                return self._either(node, node.arguments, k.A_VALUE, variables)
            case "id":
                need, result = k.AN_ELEMENT, k.DATA
            case "missing":
                need, result = k.A_VALUE, k.FORMULA
            case "rouge_l":
                need, result = k.A_TEXT, k.NUMBER
            case "jaccard" | "levenshtein" | "bit_hamming" as name:
                needs = {"jaccard": k.A_TEXT_OR_VECTOR, "levenshtein": k.A_TEXT_OR_ELEMENT, "bit_hamming": k.A_CODE}
                need, result = needs[name], k.NUMBER
            case name if name in SHAPE_FUNCTIONS:
                need, result = k.A_SHAPE, k.FORMULA if name in SHAPE_PREDICATES else k.NUMBER
            case name:
                need, result = k.A_POINT if name in POINT_FUNCTIONS else k.A_NUMBER, k.NUMBER
        self._expect_all(node.arguments, need, variables)
        return result

    def _let_use(self, node: n.LetRef, variables: Variables) -> Type:
        arguments = self._expect_all(node.arguments, k.AN_EXPRESSION, variables)
        try:
            return self._let(node.declaration, arguments)
        except SpecError as error:
            # The body passed on its own, so the arguments are to blame. Name the outermost use only.
            fault = error.message.partition(_USED_AS)[0]
            line = f" on line {node.span.line}" if node.span else ""
            raise SpecError(f"{fault}{_USED_AS}`{k.brief(node)}`{line}", error.span, help=error.help) from None

    def _let(self, let: s.Let, arguments: tuple[Type, ...]) -> Type:
        key = let.name, arguments
        if key not in self._lets:
            self._lets[key] = self._expect(let.body, k.AN_EXPRESSION, dict(zip(let.parameters, arguments, strict=True)))
        return self._lets[key]


_USED_AS = ", in the use "


def is_mixture_objective(node: n.Node) -> bool:
    return isinstance(node, n.Call) and node.name in MIXTURE_OBJECTIVES


def _not_points(node: n.Node, found: Type) -> SpecError:
    message = f"expected a set of points, but `{k.brief(node)}` is {k.describe(found)}"
    return SpecError(message, node.span, help="name a `set`, or a part of one")
