"""Diminishing returns beside apricot, and near duplicates beside datasketch and RapidFuzz."""

import argparse
import string
import sys
from functools import partial

import numpy as np
from common import Table, best_time, peak_of
from scipy.sparse import csr_matrix

import logicover as lc

TOTALS = lc.parse("""
param k
set X, F
data w[X, F] default 0
choose S ⊆ X
|S| ≤ k
maximize sum(f ∈ F: sqrt(sum(c ∈ S: w[c, f])))
""")
ALIKE = {"words": "jaccard(x.text, c.text) ≥ 0.8", "letters": "levenshtein(x.text, c.text) ≤ 3"}
DOCUMENTS, FEATURES, WORDS_A_DOCUMENT, CHOSEN = 100_000, 20_000, 40, 1000
TEXTS, SAMPLED_ROWS = 200_000, 2000


def documents():
    """Sparse weights, on words whose frequencies follow Zipf's law."""
    rng, shares = np.random.default_rng(0), 1 / (10 + np.arange(FEATURES))
    rows = np.repeat(np.arange(DOCUMENTS), WORDS_A_DOCUMENT)
    weights, words = rng.random(len(rows)), rng.choice(FEATURES, len(rows), p=shares / shares.sum())
    return csr_matrix((weights, (rows, words)), (DOCUMENTS, FEATURES))


def totals(table):
    from apricot import FeatureBasedSelection

    def by_apricot(w, k):
        return np.sqrt(w[FeatureBasedSelection(k, "sqrt", optimizer="lazy").fit(w).ranking].sum(0)).sum()

    w = documents()
    by_apricot(w[:2000], 10), TOTALS.solve({"w": w[:20_000]}, {"k": 100}, time_limit=5)  # these load the kernels
    theirs, value = best_time(partial(by_apricot, w, CHOSEN), 1)
    for share, name, target in (1 / 3, "in a third of apricot's time", "as good"), (1, "in apricot's time", "better"):
        ours, result = best_time(partial(TOTALS.solve, {"w": w}, {"k": CHOSEN}, time_limit=share * theirs), 1)
        found = result.objective or 0
        met = (found > value if share == 1 else found >= value - 1e-6) and ours <= 1.05 * share * theirs
        figures = f"{found:,.1f} in {ours:.1f} s", f"{value:,.1f} in {theirs:.1f} s", f"{found / value - 1:+.2%}"
        table.row(f"Feature totals, {name}", *figures, target, met=met)


def texts(kind, count):
    """Copies of half as many originals, each with one part changed."""
    rng = np.random.default_rng(0)
    if kind == "words":
        vocabulary, length, gap = np.array([f"w{i}" for i in range(5000)], object), 60, " "
        drawn = (5000 ** rng.random((count, length + 1))).astype(int)
    else:
        vocabulary, length, gap = np.array(list(string.ascii_lowercase), object), 30, ""
        drawn = rng.integers(26, size=(count, length + 1))
    parts = drawn[rng.integers(count // 2, size=count), :length]
    parts[np.arange(count), rng.integers(length, size=count)] = drawn[:, length]
    return [gap.join(row) for row in vocabulary[parts].tolist()]


def pairs(kind, text):
    spec = lc.parse(f"set X\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: {ALIKE[kind]}")
    return spec.compile({"X": {"text": text}}).A


def words(table):
    from datasketch import MinHash, MinHashLSH

    def by_datasketch():
        sketches, index = MinHash.bulk([each.encode().split() for each in text]), MinHashLSH(threshold=0.8)
        for row, sketch in enumerate(sketches):
            index.insert(row, sketch)
        return [index.query(sketch) for sketch in sketches]

    text = texts("words", TEXTS)
    (ours, found), (theirs, guessed) = best_time(partial(pairs, "words", text), 2), best_time(by_datasketch, 1)
    sets, exact = [set(each.split()) for each in text], set(zip(*found.nonzero(), strict=True))
    true = {
        (a, b) for a, row in enumerate(guessed) for b in row if len(sets[a] & sets[b]) / len(sets[a] | sets[b]) >= 0.8
    }
    assert true <= exact
    figures = f"{ours:.3g} s, {len(exact):,} pairs", f"{theirs:.3g} s, {len(true):,} pairs"
    table.row("Words, beside `MinHashLSH`", *figures, f"{theirs / ours:.1f}× faster", "≥ 5×", met=theirs >= 5 * ours)


def letters(table):
    """The peer's time is linear in its rows, so it is given a sample of them, and scaled."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    text = texts("letters", TEXTS)
    peer = partial(
        cdist, text[:SAMPLED_ROWS], text, scorer=Levenshtein.distance, score_cutoff=3, dtype="u1", workers=-1
    )
    (ours, found), (sampled, distances) = best_time(partial(pairs, "letters", text), 2), best_time(peer, 1)
    assert found[:SAMPLED_ROWS].nnz == (distances <= 3).sum()
    theirs = sampled * TEXTS / SAMPLED_ROWS
    figures = f"{ours:.3g} s", f"{theirs:.3g} s", f"{theirs / ours:.0f}× faster"
    table.row("Letters, beside `cdist`", *figures, "≥ 20×", met=theirs >= 20 * ours)


def growth(table):
    for kind in ALIKE:
        works = [partial(pairs, kind, texts(kind, count)) for count in (TEXTS, TEXTS // 10)]
        times, peaks = [best_time(work, 3)[0] for work in works], [peak_of(work) / 1e6 for work in works]
        for name, unit, (large, small), most in ("Time", "s", times, 15), ("Memory", "MB", peaks, 13):
            figures = f"{large:.3g} {unit}", f"{small:.3g} {unit}", f"{large / small:.1f}×", f"≤ {most}×"
            table.row(f"{name} at 10× the texts, {kind}", *figures, met=large <= most * small)


def main():
    parts = {part.__name__: part for part in (totals, words, letters, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    names, table = parser.parse_args().parts or parts, Table("Work", "Ours", "Baseline", "Ratio", "Target")
    for name in names:
        parts[name](table)
    return table.missed


if __name__ == "__main__":
    sys.exit(main())
