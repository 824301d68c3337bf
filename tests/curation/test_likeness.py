"""`jaccard`, `levenshtein` and `bit_hamming`: their values, and each index against the blocked fallback."""

import numpy as np
import pytest
from query.harness import FALLBACK, forcing
from query.plans import grounding
from scipy.sparse import csr_array

import logicover as lc
from logicover.geometry import schemes

HEAD = "set A, B\nchoose S ⊆ B\n∀ a ∈ A: ∃ b ∈ S: "


def value(term, **data):
    return lc.parse(f"set X\nlet v = {term}\nchoose S ⊆ X\n|S| = 0").solve({"X": data or [0]}).values["v"]


def agrees(test, data, join):
    expected, _ = grounding(HEAD + test, data, FALLBACK)
    for block in 7, 5000:
        found, joins = grounding(HEAD + test, data, forcing(join, block=block))
        assert (found, join in joins) == (expected, True)


def mutated(rng, alphabet, longest, count=60):
    """Lists that are near to one of a few, or empty."""
    bases, found = [list(rng.choice(alphabet, rng.integers(longest))) for _ in range(5)], [[]]
    for base in map(list, (bases[k] for k in rng.integers(5, size=count))):
        for place in rng.integers(len(base) + 1, size=rng.integers(4)):
            base[place : place + rng.integers(2)] = rng.choice(alphabet, rng.integers(2))
        found.append(base)
    return found


def sides(texts):
    return {"A": {"t": texts[::2], "r": np.arange(len(texts[::2])) % 4}, "B": {"t": texts}}


@pytest.mark.parametrize("crowded", [-1, 100])
@pytest.mark.parametrize(("seed", "longest"), [(0, 7), (1, 20), (2, 90)])
@pytest.mark.parametrize("test", ["J ≥ 0.5", "J ≥ 0.8", "J ≥ 2 / 3", "J > 0", "J = 1", "1 - J ≤ 0.1 * a.r"])
def test_rare_items(crowded, seed, longest, test, monkeypatch):
    monkeypatch.setattr(schemes, "_CROWDED", crowded)
    rng, words = np.random.default_rng(seed), ["É", "é", "字", *(f"w{k}" for k in range(2 * longest))]
    texts = [", ".join(each) for each in (*mutated(rng, words, 4, 9), *mutated(rng, words, longest), *[words] * 2)]
    agrees(test.replace("J", "jaccard(a.t, b.t)"), sides(texts), "rare items")


@pytest.mark.parametrize("kind", [np.array, csr_array])
def test_rare_items_of_vectors(kind):
    rng = np.random.default_rng(0)
    a, b = (kind(rng.normal(size=(count, 6)) * (rng.random((count, 6)) < 0.4)) for count in (30, 50))
    agrees("jaccard(b, a) ≥ 0.6", {"A": a, "B": b}, "rare items")


@pytest.mark.parametrize(("seed", "longest"), [(0, 5), (1, 12), (2, 80)])
@pytest.mark.parametrize("test", ["L ≤ 0", "L ≤ 1", "L < 3", "L ≤ 5", "L = 2", "L ≤ a.r", "L ≤ -1"])
def test_segments(seed, longest, test):
    texts = ["".join(each) for each in mutated(np.random.default_rng(seed), list("aAb é\u0301😀"), longest)]
    agrees(test.replace("L", "levenshtein(a.t, b.t)"), sides(texts), "segments")


@pytest.mark.parametrize(("seed", "width"), [(0, 64), (1, 64), (2, 5)])
@pytest.mark.parametrize("test", ["H ≤ 0", "H ≤ 1", "H ≤ 3", "H < 9", "H ≤ a.r"])
def test_blocks_of_bits(seed, width, test):
    rng = np.random.default_rng(seed)
    codes = rng.choice(np.append(rng.integers(2**width, size=3, dtype=np.uint64), np.uint64(2**width - 1)), 80)
    for _ in range(2):
        codes ^= rng.integers(2, size=80, dtype=np.uint64) << rng.choice([0, 1, 31, 62, 63], 80).astype(np.uint64)
    data = sides(codes)
    data["A"]["t"] = codes[::2].view(np.int64)
    agrees(test.replace("H", "bit_hamming(a.t, b.t)"), data, "blocks of bits")


def test_values():
    assert value('jaccard("The cat, the hat", "a CAT")') == 1 / 4
    assert (value('jaccard("", "…")'), value("jaccard([0, 2, -1], [3, 5, 0])")) == (1, 1 / 3)
    assert (value('levenshtein("kitten", "Sitting")'), value('levenshtein("é", "e\u0301")')) == (3, 2)
    assert value("bit_hamming(18446744073709551615, -1)") == 0
    assert value("bit_hamming(9223372036854775809, 0) + bit_hamming(-9223372036854775808, 3)") == 5


@pytest.mark.parametrize(("code", "cause"), [(1.5, "no whole number"), (2.0**60, "rounded"), (np.nan, "missing")])
def test_a_bad_code_is_named(code, cause):
    with pytest.raises(lc.DataError, match=cause):
        lc.parse(HEAD + "bit_hamming(a.t, b.t) ≤ 1").solve(sides(np.array([1, code])))
