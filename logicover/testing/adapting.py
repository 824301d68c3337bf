"""Adapts a grammar of `templates.py` to the declarations of another spec.

Two of its sets stand in for X and Z. The templates that name anything else of `DECLARATIONS` go, and the spec's own
names get templates of their own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product

from logicover.errors import SpecError
from logicover.syntax import kinds as k
from logicover.syntax import nodes as n
from logicover.syntax import statements as s
from logicover.testing.templates import Grammar, Options, merged
from logicover.testing.uses import Uses
from logicover.testing.vocabulary import Vocabulary, standard

_ON_POINTS = re.compile(r"\$[ev]\[|\$metric|dist\(|haversine")
_ON_SHAPES = {"formula": "intersects(#, #); touches(#, #); within(#, #)", "number": "area(#); overlap(#, #)"}
_PLAIN_HOLES: dict[k.Type, list[str]] = {k.NUMBER: ["$small"], k.TEXT: ["$text"], k.FORMULA: ["($small > 0)"]}
_MOST_GUESSED_ARGUMENTS = 4

Leaves = Iterator[tuple[str, str]]
"""Each a kind and a template."""


def adapted(grammar: Grammar, vocabulary: Vocabulary, roles: Mapping[str, str], with_choices: bool) -> Grammar:
    """`roles` has the sets for X and Z, if there are any. Unless `with_choices`, no `let` brings in a choice."""
    declared = {each.name for module in (standard().module, vocabulary.module) for each in module.all(s.Declaration)}
    barred = (declared | {"size"}) - set("XZST")
    in_a_plane = all(vocabulary.dimensions[name] == 2 for name in roles.values())
    stand_ins = {"S": "$chosenX", "T": "$chosenZ", "X": "$wholeX", "Z": "$wholeZ"}

    def kept(templates: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            re.sub(r"\b[XZST]\b", lambda name: stand_ins[name[0]], template)
            for template in templates
            if barred.isdisjoint(re.findall(r"(?<![$@\w])\w+", template))
            and (in_a_plane or not _ON_POINTS.search(template))
        )

    core = {kind: Options(*map(kept, options)) for kind, options in grammar.items() if not kind.startswith("chosen")}
    leaves = _Names(vocabulary, roles, with_choices).leaves()
    own = [{kind: Options((leaf,) * 2)} for kind, leaf in leaves if "chosenX" in grammar or "chosen" not in kind]
    return _pruned(merged(core, *own))


def _pruned(grammar: Grammar) -> Grammar:
    """Without the templates that have a hole which nothing can fill."""
    ending = {kind for kind, own in grammar.items() if not all(re.search(r"\$[xzei]\b", leaf) for leaf in own.leaves)}
    kinds = ending | {kind[:-1] for kind in ending if kind[-1] in "XZN"} | set("xzeiv")

    def kept(templates: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(template for template in templates if kinds.issuperset(re.findall(r"[$@](\w+)", template)))

    smaller = {kind: Options(*map(kept, options)) for kind, options in grammar.items() if kind in ending}
    return smaller if smaller == grammar else _pruned(smaller)


class _Names:
    def __init__(self, vocabulary: Vocabulary, roles: Mapping[str, str], with_choices: bool) -> None:
        self._vocabulary, self._roles, self._with_choices = vocabulary, roles, with_choices
        self._uses = Uses(vocabulary.module)

    def leaves(self) -> Leaves:
        for role, name in self._roles.items():
            yield f"whole{role}", name
            hole = f"${role.lower()}"
            for column in self._vocabulary.columns[name]:
                if not set(column) & set("$@(){}"):
                    yield from self._of_sort(str(n.Field(n.Var(hole), column)), self._uses.of[name, column].sort)
            for kind, templates in _ON_SHAPES.items() if name in self._vocabulary.shaped else ():
                yield from ((kind, template) for template in templates.replace("#", hole).split("; "))
        for each in self._vocabulary.module.statements:
            match each:
                case s.Param():
                    yield from self._of_sort(each.name, self._uses.of[each.name].sort)
                    yield from [("bound", each.name)] * (self._uses.of[each.name].sort == k.NUMBER)
                case s.Data():
                    yield from self._of_data(each)
                case s.Let() if self._with_choices or not each.body.mentions_choice:
                    yield from self._of_function(each)
                case s.Extern():
                    yield from self._of_function(each)
                case s.Choose():
                    yield from self._of_choice(each)

    def _holes(self, wanted: k.Type) -> list[str]:
        """What can fill a place of this type."""
        if isinstance(wanted, k.SetOf):
            return [f"$set{sort}" for sort in self._sorts(wanted.item)]
        if isinstance(wanted, k.Element):
            return [f"${sort.lower()}" for sort in self._sorts(wanted)]
        return _PLAIN_HOLES.get(self._uses.plain(wanted), [])

    def _sorts(self, item: k.Type) -> list[str]:
        if isinstance(item, k.Element):
            return [role for role, name in self._roles.items() if name == item.set]
        return ["N"] if self._uses.plain(item) == k.NUMBER else []

    def _of_sort(self, text: str, sort: k.Type) -> Leaves:
        if isinstance(sort, k.SetOf):
            yield from ((f"set{letter}", text) for letter in self._sorts(sort.item))
        elif sort == k.NUMBER:
            yield from (("number", text), ("formula", f"{text} $op $limit"))
        elif sort == k.TEXT:
            yield "formula", f"{text} $op $text"
        elif sort == k.FORMULA:
            yield "formula", text
        elif sort == k.VECTOR:
            yield "number", f"{text}[0]"

    def _of_data(self, data: s.Data) -> Leaves:
        """An element of a third set is named by its id."""
        sort = self._uses.of[data.name].sort
        for holes in product(*(self._holes(k.Element(name))[:1] or ["$small"] for name in data.sets)):
            yield from self._of_sort(f"{data.name}[{', '.join(holes)}]", sort)
            if data.sets == data.sets[:1] * 2 and sort in (k.NUMBER, k.FORMULA):
                yield "number", f"path({data.name}, {', '.join(holes)})"

    def _of_function(self, function: s.Let | s.Extern) -> Leaves:
        """With the types of a call in the spec, or else the first that pass, elements before numbers."""
        names = function.parameters
        variables = tuple(map(n.Var, names))
        call = n.LetRef(function.name, variables, function) if isinstance(function, s.Let) else None
        options: list[k.Type] = [*map(k.Element, self._roles.values()), k.NUMBER]
        guesses = product(options, repeat=len(names)) if len(names) <= _MOST_GUESSED_ARGUMENTS else ()
        known = self._uses.arguments.get(function.name)
        for types in [known] if known else guesses:
            with suppress(SpecError):
                typed = dict(zip(names, types, strict=True))
                sort = self._uses.sort_of(call or n.ExternCall(function.name, variables), typed)
                for holes in product(*(self._holes(each)[:1] for each in types)):
                    yield from self._of_sort(f"{function.name}({', '.join(holes)})" if holes else function.name, sort)
                return

    def _of_choice(self, choose: s.Choose) -> Leaves:
        texts, member = [choose.name], self._uses.member_of(choose)
        if family := choose.index:
            # An index that the family lacks is undefined, so none is guessed unless the formula has to factor.
            index, each = self._uses.item_of(family.range), f"n2 ∈ ({family.range})"
            holes = self._holes(index) if isinstance(family.range, n.SetRef) else []
            texts = [f"{choose.name}[{hole}]" for hole in holes]
            if not self._with_choices:
                texts.append(f"{choose.name}[{'$text' if self._uses.plain(index) == k.TEXT else 1}]")
            elif not set(each) & set("$@"):
                yield "quantified", f"∀ {each}: ∃ n1 ∈ {choose.name}[n2]: $formula"
                yield "tally", f"max({each}: |{choose.name}[n2]|)"
                if isinstance(member, k.Element):
                    texts.append(f"{{n1 ∈ {member.set}: ∃ {each}: n1 ∈ {choose.name}[n2]}}")
        for text in texts:
            for sort in self._sorts(member):
                yield f"chosen{sort}", text
                yield from [("setN", text)] * (sort == "N" and self._with_choices)
            yield from [("tally", f"|{text}|")] * self._with_choices
