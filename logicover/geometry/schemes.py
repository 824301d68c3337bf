"""Signatures that every pair within a radius shares: rare items of sets, segments of texts, and blocks of bits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from scipy.sparse import csr_array

from logicover.geometry.proposals import batches, spread
from logicover.geometry.signatures import Scheme, Signed

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # odd, so it has an inverse
_INVERSE = np.uint64(pow(int(_GOLDEN), -1, 2**64))
_CROWDED = 100  # sets under an item of a prefix, past which pairs of items are the quicker signatures
_ITEMS_A_CLASS = 4  # of a prefix
_ITEMS_AT_ONCE = 1 << 20


def _mixed(*parts: np.ndarray | int) -> np.ndarray:
    keys = np.zeros(1, np.uint64)
    for part in parts:
        keys = (keys + np.asarray(part).astype(np.uint64) + np.uint64(1)) * _GOLDEN
        keys = (keys ^ (keys >> np.uint64(29))) * _GOLDEN
    return keys


def _signed(parts: Sequence[tuple[np.ndarray, np.ndarray]], sketches: np.ndarray, sizes: np.ndarray) -> Signed:
    """Each part is some items' numbers, and a signature for each."""
    owners, signatures = (np.concatenate(column) for column in zip(*parts, strict=True))
    starts = np.append(0, np.cumsum(np.bincount(owners, minlength=len(sizes))))
    return Signed(starts, signatures[np.argsort(owners, kind="stable")], sketches, sizes.astype(np.int64))


def _in_parts(sign: Callable[[np.ndarray], Signed], lengths: np.ndarray) -> Signed:
    """All the items, in batches that stay in the cache."""
    parts = [sign(np.arange(some.start, some.stop)) for some in batches(lengths + 1, _ITEMS_AT_ONCE)]
    starts = np.append(0, np.cumsum(np.concatenate([np.diff(part.starts) for part in parts])))
    return Signed(starts, *(np.concatenate([part[field] for part in parts]) for field in (1, 2, 3)))


def _sketches(keys: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each key flips one bit of its run's sketch."""
    bits, filled = (keys * _GOLDEN) >> np.uint64(57), lengths > 0
    ones, sketches = np.uint64(1) << (bits & np.uint64(63)), np.zeros((len(lengths), 2), np.uint64)
    for half, own in enumerate((bits < 64, bits >= 64)):
        sketches[filled, half] = np.bitwise_xor.reduceat(ones * own, (np.cumsum(lengths) - lengths)[filled])
    return sketches


def prefixes(a: csr_array, i: np.ndarray, b: csr_array, j: np.ndarray, least: float) -> Scheme:
    """For a Jaccard similarity above 0 and at least `least`. Such sets share one of their rarest items.

    With c more items they share c + 1, of which two fall in the same one of c classes. Sets that are too small for that
    sign single items as well, and so do those that may pair with one too large to list its pairs.
    """
    least, sizes = least * (1 - 1e-12), np.diff(b.indptr)[j]
    sample = b[j[:: 1 + int(sizes.sum()) // _ITEMS_AT_ONCE]]
    counts = np.bincount(sample.indices, minlength=1 + max(a.indices.max(initial=0), b.indices.max(initial=0)))
    order = np.argsort(counts, kind="stable")
    ranks, usual = np.argsort(order), float(np.quantile(sizes, 0.9))

    def rarest(sets: csr_array, more: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The owner, rank and place of each item of the prefixes."""
        own, ranked = np.diff(sets.indptr), csr_array((sets.data, ranks[sets.indices], sets.indptr), sets.shape)
        ranked.sort_indices()
        lengths = np.minimum(own - np.ceil(least * own).astype(np.intp) + 1 + more, own)
        return (
            np.repeat(np.arange(len(own)), lengths),
            ranked.indices[spread(sets.indptr[:-1], lengths)],
            spread(0 * own, lengths),
        )

    held = np.bincount(rarest(sample, 0)[1]) - 0.0
    is_crowded = held @ (held - 1) * len(j) > _CROWDED * held.sum() * sample.shape[0]
    classes = int(1 + (1 - least) * usual / _ITEMS_A_CLASS) if is_crowded else 0

    def sign(sets: csr_array) -> Signed:
        own, (owners, items, places) = np.diff(sets.indptr), rarest(sets, classes)
        needed, empty = np.ceil(least * own), np.flatnonzero(own == 0)
        single = ((needed <= classes) | (own > least * 4 * usual) | (not classes))[owners] & (
            places <= (own - needed)[owners]
        )
        parts = [(empty, _mixed(np.full(len(empty), -1))), (owners[single], _mixed(items[single]))]
        if classes:
            kept = np.flatnonzero((own <= 4 * usual)[owners])
            kept = kept[np.argsort(groups := owners[kept] * classes + items[kept] % classes, kind="stable")]
            groups.sort()
            later = np.searchsorted(groups, groups, "right") - np.arange(len(kept)) - 1
            first, second = np.repeat(kept, later), kept[spread(np.arange(len(kept)) + 1, later)]
            parts.append((owners[first], _mixed(items[first].astype(np.int64) << 32 | items[second])))
        return _signed(parts, _sketches(sets.indices.astype(np.uint64), own), own)

    columns = _in_parts(lambda some: sign(b[j[some]]), sizes)
    return Scheme(lambda rows: sign(a[i[rows]]), columns, 0.0, (1 - least) / (1 + least))


class _Letters:
    """Some texts end to end, with a polynomial hash of any stretch of them."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self._starts = np.cumsum(self.lengths) - self.lengths
        self._points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint64)
        powers, self._inverses = (np.cumprod(np.full(len(self._points) + 1, base)) for base in (_GOLDEN, _INVERSE))
        self._sums = np.append(np.uint64(0), np.cumsum(self._points * powers[:-1]))

    def hashes(self, texts: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        starts, stops = starts + self._starts[texts], stops + self._starts[texts]
        return (self._sums[stops] - self._sums[starts]) * self._inverses[starts]

    def sketches(self) -> np.ndarray:
        """Of the pairs of letters in a row. An edit takes away at most two, and brings at most two."""
        counts = np.maximum(self.lengths - 1, 0)
        places = spread(self._starts, counts)
        return _sketches(self._points[places] * np.uint64(0x110001) + self._points[places + 1], counts)


def segments(texts: Sequence[str], i: np.ndarray, j: np.ndarray, edits: int) -> Scheme:
    """Of a text cut into one more segment than there are edits, some segment k is whole in the other text, with at most
    k edits before it and the rest after (Li, Deng, Wang and Feng's Pass-Join)."""
    lengths = np.array([len(texts[k]) for k in j.tolist()])
    occurs = np.bincount(lengths + edits, minlength=lengths.max() + 2 * edits + 2) > 0

    def sign(positions: np.ndarray, reach: int) -> Signed:
        letters, parts = _Letters([texts[k] for k in positions.tolist()]), [(i[:0], np.zeros(0, np.uint64))]
        for longer, segment in product(range(-reach, reach + 1), range(edits + 1)):
            other = letters.lengths - longer
            own = np.flatnonzero(occurs[np.minimum(other + edits, len(occurs) - 1)])
            start, stop = (other[own] * k // (edits + 1) for k in (segment, segment + 1))
            after = min(edits - segment, reach)
            for shift in range(max(-segment, longer - after), min(segment, longer + after) + 1) if len(own) else ():
                fits = (start + shift >= 0) & (stop + shift <= letters.lengths[own])
                hashes = letters.hashes(own[fits], start[fits] + shift, stop[fits] + shift)
                parts.append((own[fits], _mixed(hashes, other[own[fits]] * (edits + 1) + segment)))
        return _signed(parts, letters.sketches(), 4 * letters.lengths)

    return Scheme(lambda rows: sign(i[rows], edits), _in_parts(lambda some: sign(j[some], 0), lengths), 4.0 * edits)


def blocks(a: np.ndarray, b: np.ndarray, differences: int) -> Scheme:
    """Of one more block than there are differences, some block is equal. Only the bits that vary are shared out."""
    varying = int(np.bitwise_or.reduce(b ^ b[0]))
    bits = [1 << bit for bit in range(64) if varying >> bit & 1]
    masks = np.array(
        [sum(bits[block :: differences + 1]) for block in range(min(differences, len(bits)) + 1)], np.uint64
    )

    def sign(codes: np.ndarray) -> Signed:
        signatures = _mixed((codes[:, None] & masks) + _mixed(np.arange(len(masks)))).ravel()
        sketches, sizes = np.column_stack([codes, 0 * codes]), np.zeros(len(codes), np.int64)
        return Signed(np.arange(len(codes) + 1) * len(masks), signatures, sketches, sizes)

    return Scheme(lambda rows: sign(a[rows]), sign(b), float(differences))
