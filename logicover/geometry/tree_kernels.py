"""The loops of the k-d tree. A node is a run of the reordered points; its two children are adjacent nodes.

Distances here are "reduced": squared for the Euclidean norm, and as they are for the others.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from logicover.jit import inline, kernel

START, STOP, CHILD, LABEL = range(4)
MIXED = -(2**62)  # the label of a node whose points have several
LEAF_SIZE = 24
LONGEST_SORTED = 64


@kernel
def split_nodes(points: Any, order: Any, labels: Any, nodes: Any, boxes: Any, done: int, used: int) -> tuple[int, int]:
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


@kernel
def search(
    points: Any,
    order: Any,
    labels: Any,
    nodes: Any,
    boxes: Any,
    norm: int,
    queries: Any,
    roots: Any,
    query_labels: Any,
    outer: Any,
    inner: Any,
    limit: int,
    counts: Any,
    offsets: Any,
    found: Any,
) -> None:
    """Count each query's points within `outer`, up to the limit, and list them from its offset if `found` has room.

    An entry is twice the point's number, plus 1 if it is not within `inner`. Short lists come out sorted.
    """
    dimension = queries.shape[1]
    listing = len(found) > 0
    stack = np.empty(2200 * dimension + 2, np.int64)  # a side can be halved about 2,100 times
    near = np.empty(LEAF_SIZE + 1, np.int64)
    for q in range(len(queries)):
        reach, sure, own_label = outer[q], inner[q], query_labels[q]
        count, offset = 0, offsets[q]
        stack[0] = roots[q]
        depth = 1 if roots[q] >= 0 else 0
        while depth and count < limit:
            depth -= 1
            node = stack[depth]
            if nodes[node, LABEL] == own_label:
                continue
            child = nodes[node, CHILD]
            if child:
                left, right = 0.0, 0.0
                for k in range(dimension):
                    at = queries[q, k]
                    left = _extend(left, max(max(boxes[child, k] - at, at - boxes[child, dimension + k]), 0.0), norm)
                    gap = max(max(boxes[child + 1, k] - at, at - boxes[child + 1, dimension + k]), 0.0)
                    right = _extend(right, gap, norm)
                # The nearer child goes on top, so that a search with a limit ends soon.
                right_first = right < left
                stack[depth] = child + 1 - right_first
                depth += max(left, right) <= reach
                stack[depth] = child + right_first
                depth += min(left, right) <= reach
                continue
            for start in range(nodes[node, START], nodes[node, STOP], LEAF_SIZE):
                hits = 0
                for i in range(start, min(start + LEAF_SIZE, nodes[node, STOP])):
                    distance = 0.0
                    for k in range(dimension):
                        distance = _extend(distance, queries[q, k] - points[i, k], norm)
                    near[hits] = 2 * order[i] + (distance >= sure)
                    hits += (distance <= reach) & (labels[i] != own_label)
                hits = min(hits, limit - count)
                if listing:
                    for i in range(hits):
                        found[offset + count + i] = near[i]
                count += hits
                if count == limit:
                    break
        counts[q] = count
        if listing and count <= LONGEST_SORTED:
            for i in range(offset + 1, offset + count):
                entry, j = found[i], i
                while j > offset and found[j - 1] > entry:
                    found[j] = found[j - 1]
                    j -= 1
                found[j] = entry
