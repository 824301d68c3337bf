"""The lines of a scene that follow a network: its arcs, the paths that serve rows, and the links of one piece."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csgraph, csr_array

from logicover.data.instance import ElementSet
from logicover.logic.pipeline import normalise_term
from logicover.query.evaluator import Evaluator
from logicover.query.paths import as_node, roads_of
from logicover.query.pieces import linked
from logicover.query.prepare import prepare_formula
from logicover.query.values import Frame, Kind, Value
from logicover.results.assign.hits import Hit
from logicover.results.assign.nearest import Nearest, rows_of
from logicover.results.assign.ways import Way
from logicover.results.scene.areas import has_outlines
from logicover.results.scene.parts import Links
from logicover.results.scene.places import terms_of
from logicover.syntax import nodes as n
from logicover.syntax.scope import inline_lets
from logicover.syntax.statements import Module, Rule

_MOST_ARCS, _MOST_ARCS_A_NODE = 600_000, 16
_MOST_TREES = 300

Locate = Callable[[Value], np.ndarray | None]


def network(ev: Evaluator, module: Module, locate: Locate) -> Links | None:
    """The first table that `path` or `connected` follows, if its nodes have places and it is sparse."""
    terms = list(terms_of(module))
    links = (inline_lets(term.body) for term in terms if isinstance(term, n.Connected))
    names = [term.name for term in terms if isinstance(term, n.Path)]
    for name in [*names, *(part.name for link in links for part in link.walk() if isinstance(part, n.Lookup))]:
        table = ev.store.instance.tables[name]
        nodes = table.sets[0]
        if table.sets != (nodes, nodes) or table.keys is None or (name not in names and nodes.layer):
            continue
        if (
            len(table.keys) <= min(_MOST_ARCS, _MOST_ARCS_A_NODE * nodes.size)
            and (xy := locate(_all(nodes))) is not None
        ):
            pairs = np.sort(np.divmod(table.keys[~table.missing], nodes.size), axis=0)
            edges = np.divmod(np.unique(pairs[0] * nodes.size + pairs[1]), nodes.size)
            return Links(f"network: {name}", xy[np.column_stack(edges)])
    return None


def routes(ev: Evaluator, rows: Frame, way: Way, nearest: Nearest, served: np.ndarray, locate: Locate) -> Links | None:
    """The shortest paths between rows and their members, with a class for each member."""
    path = way.distance and way.distance.term
    if not isinstance(path, n.Path) or len(way.binders) != 1:
        return None
    member, roads = way.binders[0].name, roads_of(ev.store, path)
    servers, trees = np.unique(nearest.positions[served], return_inverse=True)
    if not 0 < len(servers) <= _MOST_TREES or (xy := locate(_all(ev.store.instance.tables[path.name].sets[0]))) is None:
        return None
    pairs = rows.subset(served).bind(member, nearest.servers.members.take(nearest.positions[served]))
    ends = [as_node(ev.store, path, end, ev.value(end, pairs)).full(pairs.size).data for end in path.children]
    outward = member in path.start.free
    (roots, leaves), arcs = ends[:: 1 if outward else -1], roads.matrix if outward else roads.matrix.T.tocsr()
    steps, classes = [], []
    for tree in range(len(servers)):
        ev.run.check()
        own = trees == tree
        reach = np.nanmax(nearest.distances[served][own], initial=0) * (1 + 1e-9)
        before = csgraph.dijkstra(arcs, indices=roots[own][0], return_predecessors=True, limit=reach)[1]
        used, front = np.zeros(roads.size, bool), leaves[own]
        while len(front := np.unique(front[(before[front] >= 0) & ~used[front]])):
            used[front] = True
            front = before[front]
        steps.append(np.column_stack([before[used], np.flatnonzero(used)]))
        classes.append(np.full(used.sum(), tree))
    return Links(
        "shortest path, in a colour for each member", xy[roads.order][np.vstack(steps)], np.concatenate(classes)
    )


def trees(ev: Evaluator, module: Module, locate: Locate) -> Iterator[Links]:
    """For each `connected` on points, the shortest links that join its members. Polygons show it themselves."""
    for rule in module.all(Rule):
        for binders, node in _required(normalise_term(rule.formula), ()):
            prepared = prepare_formula(node)
            assert isinstance(prepared, n.Connected)
            graph = linked(ev, prepared, rows_of(ev, Hit(rule.name, binders)))
            if not has_outlines(graph.members) and (xy := locate(graph.members)) is not None:
                tails, heads = graph.links.nonzero()
                lengths = np.nan_to_num(np.hypot(*(xy[tails] - xy[heads]).T)) + 1e-300
                tree = csgraph.minimum_spanning_tree(csr_array((lengths, (tails, heads)), graph.links.shape))
                yield Links("links that keep one piece", xy[np.column_stack(tree.nonzero())], np.full(tree.nnz, -1))


def _required(node: n.Node, binders: tuple[n.Binder, ...]) -> Iterator[tuple[tuple[n.Binder, ...], n.Connected]]:
    if isinstance(node, n.Connected):
        yield binders, node
    elif isinstance(node, n.Forall):
        yield from _required(node.body, binders + node.binders)
    elif isinstance(node, n.And | n.Or):
        for part in node.parts:
            yield from _required(part, binders)


def _all(nodes: ElementSet) -> Value:
    return Value(Kind.ELEMENT, np.arange(nodes.size), of=nodes)
