"""Lowers `connected` to a graph whose nodes are literals."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.ground.assembly import name_of
from logicover.ground.queries import Search
from logicover.ground.scope import Scope, is_pick
from logicover.logic.pipeline import normalise_term
from logicover.logic.sets import hull
from logicover.model.affine import Affine
from logicover.model.connectivity import Connectivity
from logicover.model.program import OnePiece
from logicover.query.pieces import linked
from logicover.query.prepare import prepare_formula
from logicover.syntax import nodes as n
from logicover.syntax.shapes import negation


def require(scope: Scope, node: n.Connected, escape: Affine) -> None:
    """`escape ≥ 1 ∨ node`. With an escape no node is a member, and nothing is connected."""
    (a, b), ev = node.binders, scope.assembly.ev
    widest = prepare_formula(replace(node, binders=tuple(replace(each, range=hull(each.range)) for each in (a, b))))
    assert isinstance(widest, n.Connected)
    graph = linked(
        ev, widest, scope.frame, lambda *search: scope.assembly.counted(scope.statement, Search(ev, *search))
    )
    ev.store.require_defined(graph.undefined)
    frame = scope.frame.take(graph.rows).bind(a.name, graph.members)
    nodes = replace(scope, frame=frame, names=(*scope.names, a.name))
    inside = normalise_term(n.Member(n.Var(a.name, span=a.span), a.range, span=a.span))
    members = _literals(nodes, inside, escape.take(graph.rows))
    if nodes.size:
        block = Connectivity(members, graph.rows, graph.links + graph.links.T)
        scope.assembly.connected.append(
            OnePiece(name_of(scope.statement), block, scope.assembly.ids(frame, nodes.names))
        )
        scope.assembly.budget.hold(scope.statement, nodes.size, block.links.nnz)


def _literals(scope: Scope, inside: n.Node, escape: Affine) -> Affine:
    """Literals that are 1 exactly where a formula holds and there is no escape."""
    from logicover.ground.formulas import indicator, witness  # which calls this module

    if _has_one_pick(inside) and not (escape.matrix.nnz or escape.constant.any()):
        return witness(scope, inside)
    surely, perhaps = (indicator(scope, inside, np.full(scope.size, sound)) for sound in (True, False))
    helpers = scope.assembly.new_helpers(scope.size)
    own, most = Affine.of_columns(helpers), np.maximum(scope.assembly.range_of(escape)[1], 1)
    for row in surely + -own, own.complement().scaled(most) + -escape:
        scope.defining(helpers).at_least_zero(row)
    scope.at_least_zero(own + escape + -perhaps)
    return own


def _has_one_pick(node: n.Node) -> bool:
    if isinstance(node, n.And | n.Or):
        chosen = [part for part in node.parts if part.mentions_choice]
        return len(chosen) == 1 and _has_one_pick(chosen[0])
    return is_pick(node) or is_pick(negation(node))
