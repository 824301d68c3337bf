"""The loops of the k-d tree. A node is a run of the reordered points; its two children are adjacent nodes.

Distances here are "reduced": squared for the Euclidean norm, and as they are for the others.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from logicover.runtime.arrays import Float64Matrix, Float64s, Int64Matrix, Int64s, UInt32s
from logicover.runtime.jit import inline, kernel

START, STOP, CHILD, LABEL = range(4)
MIXED = -(2**62)  # the label of a node whose points have several
LEAF_SIZE = 24
LONGEST_SORTED = 128


@kernel
def split_nodes(
    points: Float64Matrix, order: Int64s, labels: Int64s, nodes: Int64Matrix, boxes: Float64Matrix, done: int, used: int
) -> tuple[int, int]:
    """Give nodes `done` onward their boxes and children, until none is left or the arrays are full."""
    dimension = points.shape[1]
    while done < used and used + 2 <= len(nodes):
        start, stop = nodes[done, START], nodes[done, STOP]
        axis, widest = 0, 0.0
        for k in range(dimension):
            low, high = np.inf, -np.inf
            for i in range(start, stop):
                low, high = min(low, points[i, k]), max(high, points[i, k])
            boxes[done, k], boxes[done, dimension + k] = low, high
            if high - low > widest:
                axis, widest = k, high - low
        label = labels[start] if start < stop else MIXED
        for i in range(start, stop):
            if labels[i] != label:
                label = MIXED
                break
        nodes[done, LABEL], nodes[done, CHILD] = label, 0
        if stop - start > LEAF_SIZE and widest > 0:
            low, high = boxes[done, axis], boxes[done, dimension + axis]
            middle = (low + high) / 2
            if middle >= high:
                middle = low
            # Swapping every point, wanted or not, leaves no branch to mispredict.
            cut = start
            for i in range(start, stop):
                goes_left = points[i, axis] <= middle
                for k in range(dimension):
                    points[i, k], points[cut, k] = points[cut, k], points[i, k]
                order[i], order[cut] = order[cut], order[i]
                labels[i], labels[cut] = labels[cut], labels[i]
                cut += goes_left
            nodes[done, CHILD] = used
            nodes[used, START], nodes[used, STOP] = start, cut
            nodes[used + 1, START], nodes[used + 1, STOP] = cut, stop
            used += 2
        done += 1
    return done, used


@inline
def _extend(total: float, gap: float, norm: int) -> float:
    if norm == 2:
        return total + gap * gap
    return total + abs(gap) if norm == 1 else max(total, abs(gap))


@inline
def _gap(boxes: Any, node: Any, queries: Any, q: Any, dimension: int, norm: int) -> float:
    """The reduced distance from a query to a node's box."""
    total = 0.0
    for k in range(dimension):
        at = queries[q, k]
        total = _extend(total, max(max(boxes[node, k] - at, at - boxes[node, dimension + k]), 0.0), norm)
    return total


@kernel
def search(
    tree: tuple[Float64Matrix, Int64s, Int64s, Int64Matrix, Float64Matrix],
    norm: int,
    axes: tuple[int, int] | tuple[int, int, int] | Float64s,
    asked: tuple[Float64Matrix, Int64s, Int64s, Float64s, Float64s],
    first: int,
    limit: int,
    counts: Int64s,
    found: UInt32s,
) -> Any:
    """Count each query's points within its outer radius, up to the limit, and list them end to end if `found` has room.

    An entry is twice the point's number, plus 1 if it is not within the inner radius.
    Starts at the query `first`, and returns the one at which `found` was full, or their number.
    `axes` has an item for each coordinate. When it is a tuple, the compiler knows its length and unrolls the loops.
    Unsigned indices spare each access the test for a negative one.
    """
    points, order, labels, nodes, boxes = tree
    queries, roots, query_labels, outer, inner = asked
    dimension, one = len(axes), np.uint64(1)
    listing = len(found) > 0
    stack = np.empty(2200 * dimension + 2, np.uint64)  # a side can be halved about 2,100 times
    end = np.uint64(0)
    for q in range(np.uint64(first), np.uint64(len(queries))):
        reach, sure, own_label = outer[q], inner[q], query_labels[q]
        count = 0
        stack[0] = roots[q]
        depth = np.uint64(roots[q] >= 0)
        while depth and count < limit:
            depth -= one
            node = stack[depth]
            if nodes[node, LABEL] == own_label:
                continue
            child = np.uint64(nodes[node, CHILD])
            if child:
                left = _gap(boxes, child, queries, q, dimension, norm)
                right = _gap(boxes, child + one, queries, q, dimension, norm)
                # The nearer child goes on top, so that a search with a limit ends soon.
                right_first = np.uint64(right < left)
                stack[depth] = child + one - right_first
                depth += np.uint64(max(left, right) <= reach)
                stack[depth] = child + right_first
                depth += np.uint64(min(left, right) <= reach)
                continue
            start, stop = nodes[node, START], nodes[node, STOP]
            while start < stop and count < limit:  # a leaf of equal points can have any size
                if listing and np.int64(end) + LEAF_SIZE >= len(found):
                    return np.int64(q)
                hits = np.uint64(0)
                for i in range(np.uint64(start), np.uint64(min(start + LEAF_SIZE, stop))):
                    distance = 0.0
                    for k in range(dimension):
                        distance = _extend(distance, queries[q, k] - points[i, k], norm)
                    if listing:
                        found[end + hits] = 2 * order[i] + (distance >= sure)
                    hits += np.uint64((distance <= reach) & (labels[i] != own_label))
                taken: Any = min(np.int64(hits), np.int64(limit - count))
                count, end, start = count + taken, end + np.uint64(taken), start + LEAF_SIZE
        counts[q] = count
    return len(queries)


@kernel
def scatter(found: UInt32s, counts: Int64s, offsets: Int64s, ordered: UInt32s) -> None:
    """Move lists that lie end to end to their offsets, sorting the short ones.

    An entry's place is the number of smaller ones. Counting those has no branch, and so beats a sort on a short list.
    """
    begin = np.uint64(0)
    for q in range(len(counts)):
        end, offset = begin + np.uint64(counts[q]), np.uint64(offsets[q])
        for i in range(begin, end):
            place = i - begin
            if counts[q] <= LONGEST_SORTED:
                smaller = np.uint32(0)
                for j in range(begin, end):
                    smaller = np.uint32(smaller + np.uint32(found[j] < found[i]))
                place = np.uint64(smaller)
            ordered[offset + place] = found[i]
        begin = end
