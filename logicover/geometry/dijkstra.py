"""Dijkstra's search, cut off at a radius or once it has met the nodes that are wanted."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from logicover.runtime.arrays import Bools, Float64s, Int64s, UInt32s
from logicover.runtime.jit import inline, kernel, subroutine

MARGIN = 1e-9
"""Relative: more than the sums of one path from its two ends can differ by."""


class Arcs(NamedTuple):
    """The arcs out of each node."""

    starts: UInt32s
    heads: UInt32s
    lengths: Float64s


class Scratch(NamedTuple):
    """Between searches every distance is ∞."""

    distance: Float64s
    touched: UInt32s  # the nodes whose distance is not
    settled: UInt32s  # the wanted nodes that the search has met, nearest first
    keys: Float64s  # a heap, in which a node's outdated entries stay until they come up
    nodes: UInt32s
    counts: Int64s  # of the touched nodes, and of the heap's entries

    @classmethod
    def of(cls, arcs: Arcs) -> Scratch:
        size, most = len(arcs.starts) - 1, len(arcs.starts) + len(arcs.heads)
        touched, settled = np.empty((2, size), np.uint32)
        heap = np.empty(most), np.empty(most, np.uint32)
        return cls(np.full(size, np.inf), touched, settled, *heap, np.zeros(2, np.int64))


@inline
def reach(scratch: Scratch, node: Any, distance: float) -> None:
    counts, keys, nodes = scratch.counts, scratch.keys, scratch.nodes
    if scratch.distance[node] == np.inf:
        scratch.touched[counts[0]] = node
        counts[0] += 1
    scratch.distance[node], place = distance, counts[1]
    counts[1] += 1
    while place > 0 and keys[(place - 1) >> 1] > distance:
        keys[place], nodes[place] = keys[(place - 1) >> 1], nodes[(place - 1) >> 1]
        place = (place - 1) >> 1
    keys[place], nodes[place] = distance, node


@inline
def pop(scratch: Scratch) -> None:
    """The hole sinks to a leaf, and the last entry rises from there. That takes no branch that is hard to predict."""
    keys, nodes = scratch.keys, scratch.nodes
    scratch.counts[1] -= 1
    last, place = scratch.counts[1], 0
    while 2 * place + 2 <= last:
        child = 2 * place + 1 + (keys[2 * place + 2] < keys[2 * place + 1])
        if child == last:
            break
        keys[place], nodes[place], place = keys[child], nodes[child], child
    while place > 0 and keys[(place - 1) >> 1] > keys[last]:
        keys[place], nodes[place] = keys[(place - 1) >> 1], nodes[(place - 1) >> 1]
        place = (place - 1) >> 1
    keys[place], nodes[place] = keys[last], nodes[last]


@subroutine
def _search(arcs: Arcs, scratch: Scratch, radius: float, ahead: Any, wanted: Any, most: int) -> int:
    """Returns how many wanted nodes it has met. After `most` of them it goes on only to those about as near.

    `ahead` is empty, or gives for each node the least that a path from there has still to add.
    """
    met = 0
    while scratch.counts[1] and scratch.keys[0] <= radius:
        here, node = scratch.keys[0], scratch.nodes[0]
        pop(scratch)
        if here > scratch.distance[node]:
            continue
        if wanted[node]:
            scratch.settled[met] = node
            met += 1
            if met == most:
                radius = min(radius, here * (1 + MARGIN))
        for arc in range(arcs.starts[node], arcs.starts[node + 1]):
            head, there = arcs.heads[arc], here + arcs.lengths[arc]
            if there < scratch.distance[head] and (there + ahead[head] if len(ahead) else there) <= radius:
                reach(scratch, head, there)
    return met


@inline
def clear(scratch: Scratch) -> None:
    for place in range(scratch.counts[0]):
        scratch.distance[scratch.touched[place]] = np.inf
    scratch.counts[0] = scratch.counts[1] = 0


@kernel
def spread_from(
    arcs: Arcs, scratch: Scratch, sources: UInt32s, offsets: Float64s, radius: float, wanted: Bools
) -> None:
    """Leaves in the scratch each node's least offset plus distance from a source, where that is within the radius."""
    for place in range(len(sources)):
        if offsets[place] < scratch.distance[sources[place]]:
            reach(scratch, sources[place], offsets[place])
    _search(arcs, scratch, radius, offsets[:0], wanted, np.int64(-1))


@kernel
def balls(
    arcs: Arcs,
    scratch: Scratch,
    sources: UInt32s,
    radii: Float64s,
    ahead: Float64s,
    wanted: Bools,
    most: int,
    found: tuple[Int64s, UInt32s, Float64s],
) -> int:
    """Lists the wanted nodes around each source in turn, until there may be no room. Returns how many sources it did.

    `found` takes each source's end in the list, then the nodes and their distances.
    """
    ends, nodes, distances = found
    count = 0
    for place in range(len(sources)):
        reach(scratch, sources[place], 0.0)
        met = _search(arcs, scratch, radii[place], ahead, wanted, most)
        if count + met > len(nodes):
            clear(scratch)
            return place
        for node in scratch.settled[:met]:
            nodes[count], distances[count] = node, scratch.distance[node]
            count += 1
        ends[place] = count
        clear(scratch)
    return len(sources)


@kernel
def to_targets(
    arcs: Arcs,
    back: Arcs,
    scratches: tuple[Scratch, Scratch],
    sources: UInt32s,
    starts: Int64s,
    targets: UInt32s,
    wanted: Bools,
    lengths: Float64s,
) -> None:
    """The length from each source to each in its run of targets.

    If `back` has arcs, these are the arcs reversed. Each length is then summed again from its target, by a search that
    keeps to the nearly shortest paths.
    """
    scratch, second = scratches
    for place in range(len(sources)):
        count, source = 0, sources[place]
        for target in targets[starts[place] : starts[place + 1]]:
            count += not wanted[target]
            wanted[target] = True
        reach(scratch, source, 0.0)
        _search(arcs, scratch, np.inf, lengths[:0], wanted, count)
        for pair in range(starts[place], starts[place + 1]):
            target = targets[pair]
            wanted[target], lengths[pair] = False, scratch.distance[target]
            if len(back.heads) and lengths[pair] < np.inf:
                reach(second, target, 0.0)
                _search(back, second, lengths[pair] * (1 + MARGIN / 2), scratch.distance, wanted, np.int64(-1))
                lengths[pair] = second.distance[source]
                clear(second)
        clear(scratch)
