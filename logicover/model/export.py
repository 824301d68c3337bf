"""Rows for what has none, in programs that leave for another solver: flows for `connected`, and steps for curves."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from scipy.sparse import vstack

from logicover.errors import SpecError
from logicover.model.affine import Affine
from logicover.model.domain import Domain
from logicover.model.program import CurveHelpers, Id, OnePiece, Program, RowBlock, RowKind

Bindings = Callable[[np.ndarray], Mapping[str, list[Id]]]


def with_flows(program: Program) -> Program:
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
    columns = Domain.of(count).joined(Domain.of(links.nnz, 0.0, most[links.col] - 1, False, False))
    bindings = _bindings(required, np.concatenate([nodes for _, nodes in parts]))
    return _extended(program, columns, Affine.stacked([rows for rows, _ in parts]), required.rule, bindings)


def with_curves(program: Program) -> Program:
    for own in program.curves:
        domain = Domain.of(len(program.cost), program.lower, program.upper)
        form = own.curves.linear_form(*domain.range_of(own.curves.sums), domain.size, own.curves.sums, own.above)
        if form is None:
            message = f"`{own.place.text}` has" if own.place else "a term has"
            help = "`solve` takes it as it is; of a count, any function can be exported"
            raise SpecError(f"{message} no exact linear form, so there is no program to export", own.place, help=help)
        rows = Affine.stacked(
            [form.values + -Affine.of_columns(np.arange(own.helpers.start, own.helpers.stop)), form.rows]
        )
        bindings = _bindings(own, np.append(np.arange(own.curves.size), form.owners))
        program = _extended(program, form.columns, rows, own.rule, bindings)
    return replace(program, curves=()) if program.curves else program


def _extended(program: Program, columns: Domain, rows: Affine, rule: str, bindings: Bindings) -> Program:
    height, width = len(program.nu), len(program.cost) + columns.size
    return replace(
        program,
        A=vstack([Affine.of_matrix(program.A, program.nu).over(width), rows.over(width)], format="csr"),
        nu=np.append(program.nu, 0.0 - rows.constant),
        cost=np.append(program.cost, np.zeros(columns.size)),
        lower=np.append(program.lower, columns.lower),
        upper=np.append(program.upper, columns.upper),
        helpers=program.helpers + columns.size,
        blocks=(*program.blocks, RowBlock(rule, RowKind.LINEAR, height, height + rows.size, bindings)),
        continuous=np.append(~program.integer, ~columns.boolean),
    )


def _bindings(source: OnePiece | CurveHelpers, owners: np.ndarray) -> Bindings:
    return lambda offsets: source.bindings(owners[offsets])
