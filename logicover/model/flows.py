"""`connected` as a compact flow model, for programs that leave for another solver."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from scipy.sparse import vstack

from logicover.model.affine import Affine
from logicover.model.program import Id, OnePiece, Program, RowBlock, RowKind


def with_flows(program: Program) -> Program:
    """A program whose rows say all of it."""
    for required in program.connected:
        program = _with_flow(program, required)
    return replace(program, connected=()) if program.connected else program


def _with_flow(program: Program, required: OnePiece) -> Program:
    """Each group has at most one root. That sends a unit to every member, and only members take any in."""
    graph, first = required.graph, len(program.cost)
    links, count = graph.links.tocoo(), graph.size
    roots, flows = Affine.of_columns(first + np.arange(count)), Affine.of_columns(first + count + np.arange(links.nnz))
    most, firsts = np.bincount(graph.groups)[graph.groups] * 1.0, np.flatnonzero(np.diff(graph.groups, prepend=-1))
    inflow, outflow = (flows.summed(ends, count) for ends in (links.col, links.row))
    parts = [
        (graph.members + -roots, np.arange(count)),
        (graph.members.scaled(most - 1) + -inflow, np.arange(count)),
        (roots.scaled(most) + inflow + -outflow + -graph.members, np.arange(count)),
        (roots.summed(graph.groups, graph.groups[-1] + 1).complement().take(graph.groups[firsts]), firsts),
    ]
    rows, height, more = Affine.stacked([rows for rows, _ in parts]), len(program.nu), count + links.nnz
    bindings = _bindings(required, np.concatenate([nodes for _, nodes in parts]))
    old = Affine.of_matrix(program.A, program.nu)
    return replace(
        program,
        A=vstack([old.over(first + more), rows.over(first + more)], format="csr"),
        nu=np.append(program.nu, 0.0 - rows.constant),
        cost=np.append(program.cost, np.zeros(more)),
        lower=np.append(program.lower, np.zeros(more)),
        upper=np.concatenate([program.upper, np.ones(count), most[links.col] - 1]),
        helpers=program.helpers + more,
        blocks=(*program.blocks, RowBlock(required.rule, RowKind.LINEAR, height, height + rows.size, bindings)),
        continuous=np.append(~program.integer, np.arange(more) >= count),
    )


def _bindings(required: OnePiece, nodes: np.ndarray) -> Callable[[np.ndarray], Mapping[str, list[Id]]]:
    return lambda offsets: required.bindings(nodes[offsets])
