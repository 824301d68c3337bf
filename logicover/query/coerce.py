"""Reading a value as the type that its place needs.

Each error here depends on types and whole columns, never on which rows are evaluated, so it is the same for every plan.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, vstack

from logicover.data.instance import Column, ElementSet
from logicover.errors import DataError
from logicover.geometry.points import Points
from logicover.query.store import Store, placed_at, tidy
from logicover.query.values import NO_VALUE, Kind, Origin, Value, either, gather, is_undefined, number, truth
from logicover.syntax.nodes import Node

_TRUTHS = {"true": 1.0, "yes": 1.0, "1": 1.0, "false": 0.0, "no": 0.0, "0": 0.0, "": np.nan}
_AS_FORMULA = "only 0 and 1, true and false, or yes and no may stand as a formula; compare it, as in `… > 0`"


def quoted(node: Node) -> str:
    return f"`{' '.join(node.span.text.split())}`" if node.span else "this"


def _described(value: Value) -> str:
    kind = f"an element of `{value.of.name}`" if value.kind is Kind.ELEMENT else value.kind.value
    return f"{kind} ({value.origin.column.label})" if value.origin else kind


def mismatch(value: Value, wanted: str, node: Node) -> DataError:
    help = "use `id(x)`, `x[0]` or `dist`" if value.kind is Kind.ELEMENT else None
    return DataError(f"{quoted(node)} is {_described(value)}, but {wanted} is needed here", node.span, help=help)


def _truths_of_texts(store: Store, column: Column) -> np.ndarray:
    """Each row of a text column as 1, 0, NaN if blank, or −1 if it is no truth value."""

    def convert() -> np.ndarray:
        codes, words = column.texts
        return gather(np.array([_TRUTHS.get(word.casefold(), -1.0) for word in words]), codes)

    return store.about("truths", column, convert)


def _holds_truths(store: Store, column: Column) -> bool:
    return store.about("holds truths", column, lambda: not (_truths_of_texts(store, column) < 0).any())


def as_number(store: Store, value: Value, node: Node) -> Value:
    if value.kind is Kind.NUMBER:
        return value
    if value.kind in (Kind.TRUTH, Kind.ANY):
        return number(value.data, value.undefined)
    if value.kind is Kind.TEXT and value.origin:
        if _holds_truths(store, value.origin.column):
            return as_number(store, as_truth(store, value, node), node)
        with placed_at(node.span):
            value.origin.column.numbers  # noqa: B018 (its error quotes the cell that is no number)
    raise mismatch(value, "a number", node)


def as_truth(store: Store, value: Value, node: Node) -> Value:
    if value.kind in (Kind.TRUTH, Kind.ANY):
        return truth(value.data, value.undefined)
    if value.kind is Kind.TEXT and value.origin:
        column, rows, _ = value.origin
        require_truths(store, column, node)
        flags = gather(_truths_of_texts(store, column), rows)
        return truth(flags == 1, either(value.undefined, store.missing(np.isnan(flags), column, rows, node.span)))
    if value.kind is not Kind.NUMBER:
        raise mismatch(value, "a formula", node)
    if value.origin:
        require_truths(store, value.origin.column, node)
    elif (odd := (value.data != 0) & (value.data != 1) & ~is_undefined(value.undefined)).any():
        found = tidy(float(np.broadcast_to(value.data, odd.shape)[odd][0]))
        raise DataError(f"{quoted(node)} stands as a formula, but can be {found}", node.span, help=_AS_FORMULA)
    return truth(value.data == 1, value.undefined)


def require_truths(store: Store, column: Column, node: Node) -> None:
    def offenders() -> np.ndarray:
        numbers = _truths_of_texts(store, column) if column.kind == "text" else column.numbers
        return np.flatnonzero((numbers != 0) & (numbers != 1) & ~np.isnan(numbers))[:1]

    for row in store.about("not truths", column, offenders):
        found = column.texts.words[column.texts.codes[row]]
        message = f"{quoted(node)} stands as a formula, but {column.place(int(row))} holds {found!r}"
        raise DataError(message, node.span, help=_AS_FORMULA)


def as_points(store: Store, value: Value, node: Node) -> Value:
    if value.kind is Kind.VECTOR:
        return value
    if value.kind is Kind.ELEMENT:
        with placed_at(node.span):
            point = store.read(store.about("point column", value.of, value.of.points), value.data, node.span)
        return replace(point, undefined=either(point.undefined, value.undefined))
    if value.kind is Kind.TEXT:
        raise mismatch(value, "a point", node)
    return vector_of([as_number(store, value, node)])


def require_same_dimension(a: Value, b: Value, node: Node) -> None:
    if a.of.dimension != b.of.dimension:
        sources = " and ".join(value.origin.column.label for value in (a, b) if value.origin)
        message = f"the points have {a.of.dimension} and {b.of.dimension} coordinates"
        raise DataError(f"{message} ({sources})" if sources else message, node.span)


def vector_of(components: Sequence[Value]) -> Value:
    columns = np.broadcast_arrays(*(component.data for component in components))
    matrix = np.column_stack([np.atleast_1d(column) for column in columns])
    rows = np.arange(len(matrix)).reshape(columns[0].shape)
    return Value(Kind.VECTOR, rows, either(*(component.undefined for component in components)), Points(matrix))


def id_of(store: Store, value: Value, node: Node) -> Value:
    if value.kind is not Kind.ELEMENT:
        return value
    return replace(store.read(value.of.id_column, value.data, node.span, is_id=True), undefined=value.undefined)


def as_id_text(store: Store, value: Value, node: Node) -> Value:
    """A number or text as the id that it spells."""
    if value.kind is Kind.TEXT:
        return value
    if value.origin and value.origin.column.spelt:
        codes = gather(store.text_codes(value.origin.column), value.origin.rows)
        # `NA` is a missing number but an ordinary id.
        spelt_out = np.isnan(value.data) & (codes != 0)
        return Value(Kind.TEXT, codes, None if value.undefined is None else np.where(spelt_out, 0, value.undefined))
    distinct, inverse = np.unique(as_number(store, value, node).keys, return_inverse=True)
    codes = store.intern(str(tidy(entry)) for entry in distinct.tolist())
    return Value(Kind.TEXT, np.asarray(codes[inverse]).reshape(value.data.shape), value.undefined)


def _is_id(value: Value) -> bool:
    return bool(value.origin and value.origin.is_id)


def _has_spelling(value: Value) -> bool:
    return value.kind is Kind.TEXT or bool(value.origin and value.origin.column.spelt and not value.origin.is_id)


def is_blank(store: Store, value: Value) -> bool:
    """Whether a value is from a column with nothing in it, which is read as numbers but may as well be texts."""
    if value.kind is not Kind.NUMBER or not value.origin:
        return False
    column = value.origin.column
    return store.about("blank", column, lambda: bool(np.isnan(column.numbers).all()))


def comparable(store: Store, left: Value, right: Value, node: Node, ordered: bool = False) -> tuple[Value, Value]:
    """Two values in one kind, so that comparing their keys compares them."""
    kinds = {left.kind, right.kind}
    if Kind.ANY in kinds:
        known = right if left.kind is Kind.ANY else left
        nothing = Value(known.kind, known.data.ravel()[:0], of=known.of)
        return (nothing, right) if left.kind is Kind.ANY else (left, nothing)
    if kinds <= {Kind.NUMBER, Kind.TEXT} and not ordered and _compare_as_ids(store, left, right):
        return as_id_text(store, left, node), as_id_text(store, right, node)
    if kinds == {Kind.NUMBER, Kind.TEXT} and (is_blank(store, left) or is_blank(store, right)):
        return as_id_text(store, left, node), as_id_text(store, right, node)
    if (left.rest is None) != (right.rest is None):  # one side has been rounded, so the other must be too
        left, right = replace(left, rest=None), replace(right, rest=None)
    if kinds <= {Kind.NUMBER, Kind.TRUTH}:
        return as_number(store, left, node), as_number(store, right, node)
    if kinds == {Kind.TEXT} or (not ordered and kinds == {Kind.VECTOR}):
        return left, right
    if kinds == {Kind.ELEMENT} and left.of is right.of and not ordered:
        return left, right
    text, other = (left, right) if left.kind is Kind.TEXT else (right, left)
    help = "use `id(x)`, `x[0]` or `dist`" if Kind.ELEMENT in kinds else None
    if text.kind is Kind.TEXT and text.origin and other.kind in (Kind.NUMBER, Kind.TRUTH):
        try:
            return as_number(store, left, node), as_number(store, right, node)
        except DataError as error:
            help = error.message
    raise DataError(f"cannot compare {_described(left)} with {_described(right)}", node.span, help=help)


def _compare_as_ids(store: Store, left: Value, right: Value) -> bool:
    if _is_id(left) or _is_id(right):
        return _has_spelling(left) or _has_spelling(right)
    # A code such as a postcode looks like a number in a text file, and is asked for as `x.code = "02139"`.
    text, other = (left, right) if left.kind is Kind.TEXT else (right, left)
    if text.kind is not Kind.TEXT or text.data.ndim or other.kind is not Kind.NUMBER or not _has_spelling(other):
        return False
    word = store.words[int(text.data)]
    return word.startswith("0") and word[1:2].isdecimal()


def positions_in(store: Store, value: Value, elements: ElementSet, node: Node) -> Value:
    """A value that is used as an index, as an element of the set: itself, or the one with that id."""
    if value.kind is Kind.ELEMENT and value.of is elements:
        return value
    if value.kind in (Kind.ELEMENT, Kind.VECTOR):
        raise mismatch(value, f"an element or id of `{elements.name}`", node)
    by_text = _has_spelling(value) or value.rest is not None
    key = as_id_text(store, value, node) if by_text else as_number(store, value, node)
    if key.kind is Kind.TEXT:
        distinct, inverse = np.unique(key.data, return_inverse=True)
        found = elements.find([store.words[code] for code in distinct.tolist()])[inverse]
    else:
        found = elements.find(np.ascontiguousarray(key.data.ravel()))
    found = np.asarray(found, np.intp).reshape(key.data.shape)
    return Value(Kind.ELEMENT, found, unknown_ids(store, key, found < 0, elements.name, node), elements)


def unknown_ids(store: Store, key: Value, unknown: np.ndarray, among: str, node: Node) -> np.ndarray | None:
    """`key.undefined`, with the ids that were not found undefined too."""
    unknown = unknown & ~is_undefined(key.undefined)
    if not unknown.any():
        return key.undefined
    spelling = np.zeros(unknown.shape, np.intp)
    some = key.full(unknown.size).take(np.flatnonzero(unknown)) if unknown.ndim else key
    spelling[unknown] = as_id_text(store, id_of(store, some, node), node).data

    def describe(code: int) -> str:
        return f"{quoted(node)} is {store.words[code]!r} here, which is not in `{among}`"

    help = "guard the look-up, as in `t > 0 → y[t - 1] > 0`, or wrap it in `fill(…, 0)`"
    return either(key.undefined, store.undefined(unknown, spelling, ("unknown", among), describe, node.span, help))


def concatenated(store: Store, values: Sequence[Value], node: Node) -> Value:
    """Values with an entry for every row, end to end and in one kind."""
    values = [value for value in values if value.kind is not Kind.ANY]
    if not values:
        return NO_VALUE
    for other in values[1:]:
        if (other.kind, other.of if other.kind is Kind.ELEMENT else values[0].of) != (values[0].kind, values[0].of):
            values = [comparable(store, value, other if value is values[0] else values[0], node)[0] for value in values]
            break
    first = values[0]
    undefined = None
    if any(value.undefined is not None for value in values):
        codes = (np.broadcast_to(0 if v.undefined is None else v.undefined, len(v.data)) for v in values)
        undefined = np.concatenate(list(codes))
    if first.kind is Kind.VECTOR and any(value.of is not first.of for value in values):
        return replace(_stacked(values, node), undefined=undefined)
    origin = None
    if first.origin and all(value.origin and value.origin.column is first.origin.column for value in values):
        rows = [np.broadcast_to(value.origin.rows, len(value.data)) for value in values if value.origin]
        origin = Origin(first.origin.column, np.concatenate(rows), first.origin.is_id)
    data = np.concatenate([value.keys for value in values])
    if first.kind is Kind.NUMBER:
        return replace(number(data, undefined), origin=origin)
    return Value(first.kind, data, undefined, first.of, origin)


def _stacked(vectors: Sequence[Value], node: Node) -> Value:
    if len({value.of.dimension for value in vectors}) > 1:
        raise DataError("these vectors differ in length", node.span)
    parts = [value.of.rows(value.data) for value in vectors]
    sparse = any(value.of.sparse for value in vectors)
    points = Points(csr_array(vstack([csr_array(part) for part in parts])) if sparse else np.vstack(parts))
    return Value(Kind.VECTOR, np.arange(points.count), of=points)
