"""Checks the size and depth that a statement would have with its `let`s expanded, without expanding them.

Size is linear in the sizes of a `let`'s arguments, and depth is a maximum of their shifted depths, so one `Extent`
for each `let` stands for all of its expansions.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from logicover.errors import Span
from logicover.syntax import limits
from logicover.syntax import nodes as n
from logicover.syntax.statements import Let


@dataclass
class Extent:
    size: int = 1
    depth: int = 1
    uses: dict[str, int] = field(default_factory=dict)  # how often each free variable occurs
    levels: dict[str, int] = field(default_factory=dict)  # how many levels are above its deepest occurrence

    def add(self, part: Extent, *, below: int, times: int = 1, bound: Iterable[str] = ()) -> None:
        self.size += times * part.size
        self.depth = max(self.depth, below + part.depth)
        for name in part.uses.keys() - bound:
            self.uses[name] = self.uses.get(name, 0) + times * part.uses[name]
            self.levels[name] = max(self.levels.get(name, 0), below + part.levels[name])


class ExpansionMeter:
    def __init__(self) -> None:
        # Keyed by identity, since the parts of `a < b < c` share `b`. Holding the node keeps its identity unique.
        self._known: dict[int, tuple[n.Node, Extent]] = {}
        self._total = 0

    def check(self, parts: Iterable[n.Node], span: Span) -> None:
        """Raise a LimitError if the expressions of one statement, or of all so far, are past a limit."""
        extents = [self._extent(part) for part in parts]
        size = sum(extent.size for extent in extents)
        self._total += size
        if size > limits.MAX_NODES:
            raise limits.too_large(span)
        if self._total > limits.MAX_SPEC_NODES:
            raise limits.too_large_in_all(span)
        if any(extent.depth > limits.MAX_DEPTH for extent in extents):
            raise limits.too_deep(span)

    def _extent(self, node: n.Node) -> Extent:
        if id(node) not in self._known:
            self._known[id(node)] = node, self._measure(node)
        return self._known[id(node)][1]

    def _measure(self, node: n.Node) -> Extent:
        match node:
            case n.Var(name):
                return Extent(uses={name: 1}, levels={name: 0})
            case n.LetRef(_, arguments, let):
                return self._use(let, arguments)
            case n.Binding():
                return self._binding(node)
        extent = Extent()
        for child in node.children:
            extent.add(self._extent(child), below=1)
        return extent

    def _binding(self, node: n.Binding) -> Extent:
        """Each variable is a level, as it is once a pass has split the list."""
        extent = Extent(size=1 + len(node.binders), depth=1 + len(node.binders))
        if extent.depth > limits.MAX_DEPTH:
            return extent
        bound: list[str] = []
        for binder in node.binders:
            extent.add(self._extent(binder.range), below=len(bound) + 1, bound=bound)
            bound.append(binder.name)
        for part in filter(None, (node.where, node.body)):
            extent.add(self._extent(part), below=len(bound), bound=bound)
        return extent

    def _use(self, let: Let, arguments: tuple[n.Node, ...]) -> Extent:
        """Expanding takes work even where it leaves no trace, so an alias and an unused argument count too."""
        body = self._extent(let.body)
        alias = int(isinstance(let.body, n.Var | n.LetRef))
        extent = Extent(size=1 + body.size - sum(body.uses.values()), depth=alias + body.depth)
        for name, argument in zip(let.parameters, arguments, strict=True):
            extent.add(self._extent(argument), below=alias + body.levels.get(name, 1), times=body.uses.get(name, 1))
        return extent
