"""A naive interpreter: one value at a time, straight from the definition of the language.

It is the oracle of the property tests, so it shares nothing with the rest of the package but the nodes.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import permutations
from numbers import Integral
from typing import Any

from logicover.errors import DataError, LimitError, UsageError
from logicover.syntax import nodes as n
from logicover.syntax.words import SHAPE_FUNCTIONS
from logicover.testing import functions
from logicover.testing.comparisons import compare
from logicover.testing.environment import Environment, holds_an_extreme, resolve
from logicover.testing.values import (
    UNDEFINED,
    UNKNOWN_SET,
    Element,
    Kleene,
    PartialSet,
    agreed,
    all_true,
    any_true,
    iff,
    negate,
    truth,
)
from logicover.testing.world import World

_LONGEST_RANGE = 1_000_000

_SET_OPERATIONS: dict[str, Callable[[Kleene, Kleene], Kleene]] = {
    "∪": lambda a, b: any_true((a, b)),
    "∩": lambda a, b: all_true((a, b)),
    "∖": lambda a, b: all_true((a, negate(b))),
}


def evaluate(node: n.Node, world: World, variables: Mapping[str, Any] | None = None) -> Any:
    """The value of an expression: True, False, a float, a str, a frozenset, a tuple (a vector) or `UNDEFINED`.

    An element comes back as its id, in a set too. `variables` gives the free variables their values, as in
    `{"x": Element("X", 0), "t": 2}`. What the language calls an error of the data raises a DataError.
    """
    variables = {name: v if isinstance(v, Element) else _datum(v) for name, v in (variables or {}).items()}
    if unbound := node.free - variables.keys():
        raise UsageError(f"the variable `{min(unbound)}` has no value", help="bind it, or pass it in `variables`")
    value = Interpreter(world).value(node, variables)
    if isinstance(value, PartialSet):
        members = value.exactly()
        return members if members is UNDEFINED else frozenset(map(plain, members))
    return plain(value)


def plain(value: Any) -> Any:
    return value.position if isinstance(value, Element) else value


def _datum(entry: Any) -> Any:
    if isinstance(entry, str | bool):
        return entry
    if isinstance(entry, Integral) and functions.is_long(int(entry)):
        return int(entry)
    if isinstance(entry, Iterable):
        return tuple(map(_datum, entry))
    return UNDEFINED if entry is None or math.isnan(entry) else float(entry)


def _is_missing(value: Any) -> bool:
    return value is UNDEFINED or value == "" or (isinstance(value, tuple) and UNDEFINED in value)


def _position(index: Any, size: int) -> int | None:
    """Where an element is, or the element whose id is a number or text."""
    if isinstance(index, Element):
        return index.position
    return next((position for position in range(size) if index in (position, str(position))), None)


class Interpreter:
    def __init__(self, world: World, *, exhaustive: bool = False) -> None:
        """An exhaustive one goes on past the part that decides a formula, so that `met_undefined` covers them all."""
        self.met_undefined = False
        self._world = world
        self._visit: Callable[[Iterable[Kleene]], Iterable[Kleene]] = list if exhaustive else iter

    def value(self, node: n.Node, env: Environment) -> Any:
        node, env = resolve(node, env)
        try:
            value = _RULES[type(node)](self, node, env)
        except KeyError as error:
            help = "draw it with `worlds(spec=…)`, from a spec that uses that name"
            raise UsageError(f"the world has no value for `{error.args[0]}`", node.span, help=help) from None
        self.met_undefined |= value is UNDEFINED
        return value

    def truth(self, node: n.Node, env: Environment) -> Kleene:
        return truth(self.value(node, env))

    def _apply(self, function: Callable[..., Any], operands: Sequence[n.Node], env: Environment) -> Any:
        """A function of numbers, which is undefined if any of them is."""
        values = [self.value(operand, env) for operand in operands]
        return UNDEFINED if UNDEFINED in values else function(*map(_number, values))

    def _arithmetic(self, node: n.Arithmetic, env: Environment) -> Any:
        """An extreme over a choice may be infinite, and yet with weight 0 it is dropped."""
        for weight, term in (node.children, node.children[::-1]) if node.op == "*" else ():
            if holds_an_extreme(term, env) and self._apply(operator.not_, [weight], env) is True:
                return 0.0
        return self._apply(functions.ARITHMETIC[node.op], node.children, env)

    def _if(self, node: n.If, env: Environment) -> Any:
        condition = self.truth(node.condition, env)
        if condition is not UNDEFINED:
            return self.value(node.then if condition else node.otherwise, env)
        then, otherwise = self.value(node.then, env), self.value(node.otherwise, env)
        return then.combine(otherwise, agreed) if isinstance(then, PartialSet) else agreed(then, otherwise)

    def _compare(self, node: n.Compare, env: Environment) -> Kleene:
        left, right = self.value(node.left, env), self.value(node.right, env)
        if left is UNDEFINED or right is UNDEFINED:
            return UNDEFINED
        if isinstance(left, PartialSet):
            same = all_true(left.combine(right, iff).memberships())
            return same if node.op == "=" else negate(same)
        if isinstance(left, str) != isinstance(right, str):
            raise DataError(f"a text is compared with a number: {left!r} {node.op} {right!r}")
        return compare(self, node, env, left, right)

    def _subset(self, node: n.Subset, env: Environment) -> Kleene:
        outside = self.value(node.left, env).combine(self.value(node.right, env), _SET_OPERATIONS["∖"])
        return negate(any_true(outside.memberships()))

    def _bars(self, node: n.Bars, env: Environment) -> Any:
        value = self.value(node.operand, env)
        if isinstance(value, PartialSet):
            members = value.exactly()
            return members if members is UNDEFINED else float(len(members))
        return value if value is UNDEFINED else abs(_number(value))

    def bindings(
        self, binders: Sequence[n.Binder], where: n.Node | None, env: Environment, guard: Kleene = True
    ) -> Iterator[tuple[Kleene, Environment | None]]:
        """Each binding that is not ruled out, and whether it is surely in. None stands for those of unknown members."""
        if not binders:
            guard = all_true((guard, True if where is None else self.truth(where, env)))
            if guard is not False:
                yield guard, env
            return
        among = self.value(binders[0].range, env)
        for item, member in among.possible():
            yield from self.bindings(binders[1:], where, {**env, binders[0].name: item}, all_true((guard, member)))
        if among.others is UNDEFINED:
            yield UNDEFINED, None

    def _witnesses(self, node: n.Binding, env: Environment, wanted: bool = True) -> Iterator[Kleene]:
        """For each binding, whether it is in and its body has the wanted truth value."""
        for guard, inner in self.bindings(node.binders, node.where, env):
            yield guard if inner is None else all_true((guard, iff(self.truth(node.body, inner), wanted)))

    def _aggregate(self, node: n.Aggregate, env: Environment) -> Any:
        values: list[Any]
        if node.op == "values":
            return self._values(node, env)
        if node.op == "count":
            values = list(self._witnesses(node, env))
        else:
            bindings = self.bindings(node.binders, node.where, env)
            values = [self.value(node.body, e) if sure is True and e else UNDEFINED for sure, e in bindings]
        return UNDEFINED if UNDEFINED in values else functions.AGGREGATES[node.op](list(map(_number, values)))

    def _values(self, node: n.Aggregate, env: Environment) -> PartialSet:
        found = PartialSet({})
        for sure, inner in self.bindings(node.binders, node.where, env):
            one = UNKNOWN_SET if inner is None else _set_of([self.value(node.body, inner)])
            found = found.combine(PartialSet(dict.fromkeys(one.members, sure), one.others), _SET_OPERATIONS["∪"])
        return found

    def _arg_extreme(self, node: n.ArgExtreme, env: Environment) -> Any:
        bindings = list(self.bindings(node.binders, node.where, env))
        values = [self.value(node.body, inner) if sure is True and inner else UNDEFINED for sure, inner in bindings]
        valued = [
            (value, inner) for value, (_, inner) in zip(values, bindings, strict=True) if inner and value == value
        ]
        if UNDEFINED in values or not valued:
            return UNDEFINED
        return (min if node.op == "argmin" else max)(valued, key=lambda pair: _number(pair[0]))[1][node.binders[0].name]

    def _connected(self, node: n.Connected, env: Environment) -> Kleene:
        if (members := self.value(node.binders[0].range, env).exactly()) is UNDEFINED:
            return UNDEFINED
        pairs = ((a, b, {**env, node.binders[0].name: a, node.binders[1].name: b}) for a, b in permutations(members, 2))
        tests = [test for test in (node.where, node.body) if test is not None]
        links = {(a, b): all_true([self.truth(test, inner) for test in tests]) for a, b, inner in pairs}
        reached = set(list(members)[:1])
        for _ in members:
            reached |= {end for pair, holds in links.items() if holds is True and reached & set(pair) for end in pair}
        return UNDEFINED if UNDEFINED in links.values() else reached == members

    def _path(self, node: n.Path, env: Environment) -> Any:
        table = self._world.tables[node.name]
        start, end = (_position(self.value(part, env), len(table)) for part in node.children)
        if start is None or end is None:
            return UNDEFINED
        arcs = [(a, b, _datum(entry)) for a, row in enumerate(table) for b, entry in enumerate(row)]
        lengths = [0.0 if position == start else math.inf for position in range(len(table))]
        for a, b, length in [arc for arc in arcs if arc[2] is not UNDEFINED] * len(table):
            if length < 0:
                raise DataError(f"`{node.name}` has a negative length", node.span)
            lengths[b] = min(lengths[b], lengths[a] + length)
        return lengths[end]

    def _builder(self, node: n.Builder, env: Environment) -> PartialSet:
        among = self.value(node.binders[0].range, env)
        tests = [test for test in (node.where, node.body) if test is not None]
        members = dict(among.members)
        for item, member in among.possible():
            inner = {**env, node.binders[0].name: item}
            members[item] = all_true((member, *(self.truth(test, inner) for test in tests)))
        return PartialSet(members, among.others)

    def _range(self, node: n.Range, env: Environment) -> PartialSet:
        ends = self._apply(lambda *ends: ends, node.children, env)
        if ends is UNDEFINED:
            return UNKNOWN_SET
        first, last = ends
        if not last - first >= 0:
            return PartialSet({})
        if last - first > _LONGEST_RANGE:
            raise LimitError(f"the interpreter lists no range of over {_LONGEST_RANGE:,} numbers", node.span)
        return _set_of(map(_datum, range(math.ceil(first), math.floor(last) + 1)))

    def _chosen(self, node: n.Chosen, env: Environment) -> PartialSet:
        selected = self._world.selected.get(node.name, {})
        inner = {}
        if node.index is not None and (family := node.declaration.index):
            index, indices = self.value(node.index, env), self.value(family.range, {})
            index = next((item for item in indices.members if _is_or_names(index, item)), UNDEFINED)
            if indices[index] is not True:
                self.met_undefined = True
                return UNKNOWN_SET
            selected, inner = selected.get(plain(index), ()), {family.name: index}
        match node.declaration.candidates:
            case n.Call("space"):
                return _set_of(map(_datum, selected))
        candidates = self.value(node.declaration.candidates, inner)
        return PartialSet({item: member for item, member in candidates.members.items() if plain(item) in selected})

    def _lookup(self, node: n.Lookup, env: Environment) -> Any:
        entries = self._world.tables[node.name]
        for index in [self.value(index, env) for index in node.indices]:
            if (position := _position(index, len(entries))) is None:
                return UNDEFINED
            entries = entries[position]
        return self._entry(node.name, entries)

    def _field(self, node: n.Field, env: Environment) -> Any:
        if (element := self.value(node.element, env)) is UNDEFINED:
            return UNDEFINED
        return self._entry(node.column, self._world.columns[element.set][node.column][element.position])

    def _entry(self, name: str, entry: Any) -> Any:
        return "" if entry is None and name in self._world.texts else _datum(entry)

    def _as_data(self, value: Any) -> Any:
        """An element stands for its point."""
        return _datum(self._world.points[value.set][value.position]) if isinstance(value, Element) else value

    def _point(self, node: n.Node, env: Environment) -> Any:
        value = self.value(node, env)
        if isinstance(value, Element):
            return self._as_data(value)
        return value if value is UNDEFINED or isinstance(value, tuple) else (_number(value),)

    def _component(self, node: n.Component, env: Environment) -> Any:
        point, index = self._point(node.vector, env), self.value(node.index, env)
        if point is UNDEFINED or index is UNDEFINED:
            return UNDEFINED
        return point[int(index)] if index in range(len(point)) else UNDEFINED

    def _call(self, node: n.Call, env: Environment) -> Any:
        if node.name in functions.OF_NUMBERS:
            return self._apply(functions.OF_NUMBERS[node.name], node.arguments, env)
        if node.name in functions.OF_POINTS:
            a, b = (self._point(argument, env) for argument in node.arguments)
            if _is_missing(a) or _is_missing(b):
                return UNDEFINED
            if len(a) != len(b):
                raise DataError(f"the points have {len(a)} and {len(b)} coordinates", node.span)
            return functions.OF_POINTS[node.name](a, b)
        if node.name in SHAPE_FUNCTIONS:
            values = [self.value(argument, env) for argument in node.arguments]
            texts = [self._world.shapes[v.set][v.position] if isinstance(v, Element) else v for v in values]
            return UNDEFINED if UNDEFINED in texts else functions.of_shapes(node.name, texts)
        if node.name not in ("missing", "fill", "id", *functions.OF_TEXTS):
            raise UsageError(f"the interpreter does not evaluate `{node.name}`", node.span)
        values = [self.value(argument, env) for argument in node.arguments]
        if node.name == "missing":
            return _is_missing(values[0])
        if node.name == "fill":
            return values[1] if _is_missing(values[0]) else values[0]
        if UNDEFINED in values:
            return UNDEFINED
        if node.name == "id":
            return float(values[0].position)
        values = [self._as_data(value) for value in values]
        return UNDEFINED if any(_is_missing(v) and v != "" for v in values) else functions.OF_TEXTS[node.name](*values)

    def _extern(self, node: n.ExternCall, env: Environment) -> Any:
        values = [self.value(argument, env) for argument in node.arguments]
        values = [self._as_data(value) for value in values]
        if any(_is_missing(value) and value != "" for value in values):
            return UNDEFINED
        result = self._world.externs[node.name](*values)
        return result if isinstance(result, str | bool | tuple) else float(result)


def _number(value: Any) -> float:
    if not isinstance(value, float | int):
        raise DataError(f"{value!r} is not a number")
    return value if functions.is_long(value) else float(value)


def _is_or_names(index: Any, item: Any) -> bool:
    return index == item or (isinstance(item, Element) and index in (item.position, str(item.position)))


def _set_of(items: Iterable[Any]) -> PartialSet:
    """NaN equals nothing, so it is in no set."""
    listed = [float(item) if isinstance(item, bool) else item for item in items if item == item]
    members: dict[Any, Kleene] = {item: True for item in listed if item is not UNDEFINED}
    return PartialSet(members, UNDEFINED if UNDEFINED in listed else False)


_RULES: dict[type, Callable[[Interpreter, Any, Environment], Any]] = {
    n.Number: lambda _, node, env: _datum(node.value),
    n.Text: lambda _, node, env: node.value,
    n.Truth: lambda _, node, env: node.value,
    n.Var: lambda _, node, env: env[node.name],
    n.ParamRef: lambda i, node, env: _datum(i._world.params[node.name]),
    n.SetRef: lambda i, node, env: _set_of(Element(node.name, p) for p in range(len(i._world.points[node.name]))),
    n.Chosen: Interpreter._chosen,
    n.Lookup: Interpreter._lookup,
    n.Call: Interpreter._call,
    n.ExternCall: Interpreter._extern,
    n.Field: Interpreter._field,
    n.Component: Interpreter._component,
    n.Vector: lambda i, node, env: tuple(i._apply(float, [item], env) for item in node.items),
    n.Negate: lambda i, node, env: i._apply(operator.neg, node.children, env),
    n.Arithmetic: Interpreter._arithmetic,
    n.Bars: Interpreter._bars,
    n.Compare: Interpreter._compare,
    n.Member: lambda i, node, env: i.value(node.set, env)[i.value(node.item, env)],
    n.Subset: Interpreter._subset,
    n.Not: lambda i, node, env: negate(i.truth(node.operand, env)),
    n.And: lambda i, node, env: all_true(i._visit(i.truth(part, env) for part in node.parts)),
    n.Or: lambda i, node, env: any_true(i._visit(i.truth(part, env) for part in node.parts)),
    n.Implies: lambda i, node, env: any_true((negate(i.truth(node.left, env)), i.truth(node.right, env))),
    n.Iff: lambda i, node, env: iff(i.truth(node.left, env), i.truth(node.right, env)),
    n.If: Interpreter._if,
    n.SetOperation: lambda i, node, env: i.value(node.left, env).combine(
        i.value(node.right, env), _SET_OPERATIONS[node.op]
    ),
    n.Range: Interpreter._range,
    n.SetLiteral: lambda i, node, env: _set_of(i.value(item, env) for item in node.items),
    n.Forall: lambda i, node, env: negate(any_true(i._visit(i._witnesses(node, env, wanted=False)))),
    n.Exists: lambda i, node, env: any_true(i._visit(i._witnesses(node, env))),
    n.Builder: Interpreter._builder,
    n.Aggregate: Interpreter._aggregate,
    n.ArgExtreme: Interpreter._arg_extreme,
    n.Connected: Interpreter._connected,
    n.Path: Interpreter._path,
}
