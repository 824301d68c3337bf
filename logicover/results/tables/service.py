"""Which members serve which rows, and what each member adds to the others."""

from __future__ import annotations

import heapq
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from logicover.driver.answer import Answer
from logicover.driver.mixture.answer import MixtureAnswer
from logicover.query import bindings
from logicover.query.evaluator import Evaluator
from logicover.query.values import Frame, Kind, is_undefined
from logicover.results.assign.hits import hits_of
from logicover.results.assign.nearest import Nearest, rows_of
from logicover.results.assign.ways import Way
from logicover.runtime.run import Run


def service(answer: Answer, run: Run) -> csr_array:
    """A row for each member, set after set, and a column for each row of each hit."""
    sizes = {name: len(members.keys) for name, members in answer.selection.items()}
    firsts = dict(zip(sizes, np.cumsum([0, *sizes.values()]).tolist(), strict=False))
    pairs, count = [(np.zeros(0, np.intp), np.zeros(0, np.intp))], 0
    if isinstance(answer, MixtureAnswer):
        nearest, distances = answer.problem.nearest(answer.problem.points.coordinates, answer.centres, run)
        reached, count = np.flatnonzero(answer.problem.reaches(distances)), len(nearest)
        pairs.append((nearest[reached], reached))
    else:
        ev = answer.evaluator(run)
        for hit in hits_of(answer.analysis):
            rows = rows_of(ev, hit)
            for way in hit.ways:
                pairs += [(firsts[way.chosen.name] + slots, count + served) for slots, served in _pairs(ev, rows, way)]
            count += rows.size
    members, served = map(np.concatenate, zip(*pairs, strict=True))
    return csr_array((np.ones(len(members), bool), (members, served)), shape=(sum(sizes.values()), count))


def _pairs(ev: Evaluator, rows: Frame, way: Way) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The slots of members, each with a row that it serves."""
    members = ev.selection[way.chosen.name]
    if not (rows.size and len(members.keys)):
        return
    if way.is_extreme and members.owners is None:
        positions = Nearest(ev, rows, way).positions
        yield positions[positions >= 0], np.flatnonzero(positions >= 0)
        return
    for found in bindings.search(ev, rows, way.binders, way.conditions):
        sure = np.flatnonzero(~np.broadcast_to(is_undefined(found.undefined), found.frame.size))
        if not len(sure):
            continue
        pairs, owners = found.frame.take(sure), None
        if members.owners and (index := way.chosen.index):
            owners = members.owners.locate(ev.store, ev.value(index, pairs).full(pairs.size), index)
        item = ev.value(way.target.item, pairs).full(pairs.size)
        positions = item.data if item.kind is Kind.VECTOR else members.hull.locate(ev.store, item, way.target.item)
        yield members.slots(owners, positions), found.owners[sure]


def figures(matrix: csr_array) -> dict[str, np.ndarray]:
    is_alone = np.bincount(matrix.indices, minlength=matrix.shape[1]) == 1
    covers, only = np.diff(matrix.indptr).astype(np.int64), matrix @ is_alone.astype(np.int64)
    gain = _greedy_gains(matrix, covers, only)
    rank = np.empty(len(gain), np.int64)
    rank[np.argsort(-gain, kind="stable")] = np.arange(1, len(gain) + 1)
    return {"covers": covers, "only_covers": only, "rank": rank, "gain": gain}


def _greedy_gains(matrix: csr_array, covers: np.ndarray, only: np.ndarray) -> np.ndarray:
    """What each adds when the one that adds most is always taken next, the first on a tie. So gains never rise."""
    gain, is_open, ends = covers.copy(), np.ones(matrix.shape[1], bool), matrix.indptr.tolist()
    sharing = np.flatnonzero(covers > only)
    queue = list(zip((-covers[sharing]).tolist(), sharing.tolist(), strict=True))
    heapq.heapify(queue)
    while queue:
        promised, member = queue[0]
        rows = matrix.indices[ends[member] : ends[member + 1]]
        if (fresh := int(np.count_nonzero(is_open[rows]))) < -promised:
            heapq.heapreplace(queue, (-fresh, member))
        else:
            heapq.heappop(queue)
            gain[member], is_open[rows] = fresh, False
    return gain
