"""The pieces of each `connected` group, kept up to date as a local search flips decisions.

Each member has its piece's label, and each node a list of its neighbours that are members. So a search for what a
member's leaving has cut off walks only the members, and only as far as the smaller side reaches.
"""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from logicover.geometry.dijkstra import Arcs, Scratch
from logicover.runtime.arrays import Array, Int32Matrix, Int32s
from logicover.runtime.jit import inline, lean, subroutine
from logicover.solve.heuristics.counters import State, signed
from logicover.solve.heuristics.network import Layout

_NODE_FIELDS = {
    "start": "u4",
    "stop": "u4",
    "linked": "i4",  # how many of its neighbours are members
    "label": "i4",  # −1 unless it is a member
    "group": "i4",
    "value": "i4",  # −1 if it is always a member
    "is_positive": "?",
    "is_plain": "?",  # whether it is a member just when its own decision is on
    "is_blocked": "?",
    "mark": "i8",
    "origin": "i4",  # in a search: the neighbour that it began at, or the node before
}
NODE = np.dtype(list(_NODE_FIELDS.items()), align=True)
GROUP = np.dtype([("start", "i4"), ("stop", "i4"), ("pieces", "i4")])
CENSUS = np.dtype([("excess", "i8"), ("spare", "i8"), ("mark", "i8"), ("in_one", "i8")])
"""Pieces beyond each group's first; unused labels; the latest search; and whether new pieces are forbidden."""


class Pieces(NamedTuple):
    nodes: Annotated[Any, Array(NODE)]
    neighbours: Int32s
    linked: Int32s  # in the same places, the members first
    groups: Annotated[Any, Array(GROUP)]
    starts: Int32s  # of each decision's run among the `affected` nodes
    affected: Int32s
    sizes: Int32s  # by label
    spare: Int32s
    queue: Int32s
    fronts: Int32Matrix  # for each search from a neighbour: the one that it has merged with, and its waiting nodes
    census: Annotated[Any, Array(CENSUS)]
    scratch: Scratch

    @classmethod
    def empty(cls, layout: Layout) -> Pieces:
        """With no member, until `follow_all`."""
        graph, size = layout.model.connectivity, layout.model.connectivity.size
        nodes, members, links = np.zeros(size, NODE), graph.members, graph.links
        nodes["start"], nodes["stop"], nodes["group"] = links.indptr[:-1], links.indptr[1:], graph.groups
        nodes["label"] = nodes["value"] = -1
        nodes["value"][members.rows], nodes["is_positive"] = layout.number[graph.values], members.constant == 0
        nodes["is_plain"] = nodes["is_positive"] & (nodes["value"] < layout.model.decisions)
        groups = np.zeros(graph.groups[-1] + 1, GROUP)
        groups["start"], groups["stop"] = (
            np.searchsorted(graph.groups, np.arange(len(groups)), s) for s in ("left", "right")
        )
        neighbours, affected = links.indices.astype(np.int32), _affected(layout)
        census, lists = np.array([(0, size, 0, 0)], CENSUS), (affected.indptr, affected.indices)
        scratch = Scratch.of(Arcs(links.indptr, neighbours[:0], np.zeros(0)))
        labels = np.zeros(size, np.int32), np.arange(size, dtype=np.int32)
        searching = np.zeros(size, np.int32), np.zeros((size, 2), np.int32)
        runs = (part.astype(np.int32) for part in lists)
        return cls._make([nodes, neighbours, neighbours.copy(), groups, *runs, *labels, *searching, census, scratch])


def _affected(layout: Layout) -> csr_array:
    """For each decision, the nodes whose membership depends on it."""
    model, size = layout.model, layout.model.domain.size
    depends = model.connectivity.members.over(size).astype(bool)
    for definition, span in reversed(list(model.spans())):
        if (through := depends[:, span]).nnz:
            owners, inputs, _ = definition.inputs()
            depends = depends + through @ csr_array(
                (np.ones(len(owners), bool), (owners, inputs)), (definition.size, size)
            )
    return csr_array(depends.T.tocsr()[layout.order[: model.decisions]])


@inline
def _block(state: State, pieces: Pieces, node: Any) -> None:
    """A decision that would only begin a new piece is blocked."""
    is_apart = node["linked"] == 0 and pieces.groups[node["group"]]["pieces"] > 0 and pieces.census[0]["in_one"] > 0
    if node["is_plain"] and is_apart != node["is_blocked"]:
        node["is_blocked"] = is_apart
        state.blocked[node["value"]] += 1 if is_apart else -1


@subroutine
def _count(state: State, pieces: Pieces, number: int, more: int) -> None:
    """Each piece too many is like a broken row."""
    group = pieces.groups[number]
    before = group["pieces"]
    group["pieces"] += more
    excess = max(before + more - 1, 0) - max(before - 1, 0)
    pieces.census[0]["excess"] += excess
    state.tally[0]["broken"] += excess
    if (before == 0) != (before + more == 0):
        state.tally[0]["work"] += group["stop"] - group["start"]
        for node in range(group["start"], group["stop"]):
            _block(state, pieces, pieces.nodes[node])


@inline
def _new_label(pieces: Pieces) -> int:
    pieces.census[0]["spare"] -= 1
    return pieces.spare[pieces.census[0]["spare"]]


@inline
def _relabel(pieces: Pieces, node: Any, label: int) -> None:
    old = node["label"]
    if old >= 0:
        pieces.sizes[old] -= 1
        if pieces.sizes[old] == 0:
            pieces.spare[pieces.census[0]["spare"]] = old
            pieces.census[0]["spare"] += 1
    if label >= 0:
        pieces.sizes[label] += 1
    node["label"] = label


@subroutine
def _enter(state: State, pieces: Pieces, number: int) -> None:
    """The pieces that it touches take the label of the largest."""
    nodes, linked, queue, node = pieces.nodes, pieces.linked, pieces.queue, pieces.nodes[number]
    for entry in range(node["start"], node["stop"]):
        other = nodes[pieces.neighbours[entry]]
        linked[other["start"] + other["linked"]] = number
        other["linked"] += 1
        if other["linked"] == 1:
            _block(state, pieces, other)
    label, more, done, count = signed(-1), signed(1), 0, 0
    for entry in range(node["start"], node["start"] + node["linked"]):
        if label < 0 or pieces.sizes[nodes[linked[entry]]["label"]] > pieces.sizes[label]:
            label, more = signed(nodes[linked[entry]]["label"]), 0
    label = label if label >= 0 else signed(_new_label(pieces))
    _relabel(pieces, node, label)
    queue[0], count = number, 1
    while done < count:
        here, done = nodes[queue[done]], done + 1
        for entry in range(here["start"], here["start"] + here["linked"]):
            other = nodes[linked[entry]]
            if other["label"] != label:
                more -= pieces.sizes[other["label"]] == 1
                _relabel(pieces, other, label)
                queue[count], count = linked[entry], count + 1
    state.tally[0]["work"] += 2 * (signed(node["stop"]) - signed(node["start"])) + 8 * count
    _count(state, pieces, signed(node["group"]), more)


@inline
def _merged(fronts: Any, front: int) -> int:
    root = signed(front)
    while fronts[root, 0] != root:
        root = signed(fronts[root, 0])
    return root


@subroutine
def _leave(state: State, pieces: Pieces, number: int) -> None:
    """Searches from its neighbours run side by side. Those that meet merge, and one that runs out has found a piece."""
    nodes, linked, queue, fronts, node = pieces.nodes, pieces.linked, pieces.queue, pieces.fronts, pieces.nodes[number]
    for entry in range(node["start"], node["stop"]):
        other = nodes[pieces.neighbours[entry]]
        place = signed(other["start"])
        while linked[place] != number:
            place += 1
        other["linked"] -= 1
        linked[place] = linked[other["start"] + other["linked"]]
        if other["linked"] == 0:
            _block(state, pieces, other)
    _relabel(pieces, node, signed(-1))
    pieces.census[0]["mark"] += 1
    mark, count, done, more = pieces.census[0]["mark"], signed(node["linked"]), 0, signed(0)
    for one in range(count):
        queue[one], fronts[one, 0], fronts[one, 1] = linked[node["start"] + one], one, 1
        nodes[queue[one]]["mark"], nodes[queue[one]]["origin"] = mark, one
    running = count
    while running > 1:
        here, done = nodes[queue[done]], done + 1
        front = _merged(fronts, signed(here["origin"]))
        for entry in range(here["start"], here["start"] + here["linked"]):
            other = nodes[linked[entry]]
            if other["mark"] != mark:
                other["mark"], other["origin"], queue[count] = mark, front, linked[entry]
                count += 1
                fronts[front, 1] += 1
                continue
            met = _merged(fronts, signed(other["origin"]))
            if met != front:
                fronts[met, 0], running = front, running - 1
                fronts[front, 1] += fronts[met, 1]
        fronts[front, 1] -= 1
        if fronts[front, 1] == 0 and running > 1:
            running, more, fronts[front, 1] = running - 1, more + 1, -1 - _new_label(pieces)
    for visit in range(count if more else 0):
        seen = nodes[queue[visit]]
        ended = fronts[_merged(fronts, signed(seen["origin"])), 1]
        if ended < 0:
            _relabel(pieces, seen, -1 - ended)
    state.tally[0]["work"] += 3 * (signed(node["stop"]) - signed(node["start"])) + 12 * count
    _count(state, pieces, signed(node["group"]), more - (node["linked"] == 0))


@inline
def _is_member(state: State, node: Any) -> bool:
    return node["value"] < 0 or (state.value[node["value"]] > 0) == node["is_positive"]


@subroutine
def follow(state: State, pieces: Pieces, log: Any, first: int, last: int) -> None:
    """Catch up with the flips of some logged decisions. Members enter first, so that a swap need not split a piece."""
    for entering in (True, False):
        for position in range(first, last):
            for entry in range(pieces.starts[log[position]], pieces.starts[log[position] + 1]):
                number = signed(pieces.affected[entry])
                node = pieces.nodes[number]
                if _is_member(state, node) == entering and (node["label"] < 0) == entering:
                    if entering:
                        _enter(state, pieces, number)
                    else:
                        _leave(state, pieces, number)


@lean
def follow_all(state: State, pieces: Pieces, in_one: bool) -> None:
    """Let in the members that no flip has brought, and say whether new pieces are forbidden."""
    pieces.census[0]["in_one"] = in_one
    for number in range(len(pieces.nodes)):
        if pieces.nodes[number]["label"] < 0 and _is_member(state, pieces.nodes[number]):
            _enter(state, pieces, number)
    for number in range(len(pieces.nodes)):
        _block(state, pieces, pieces.nodes[number])
