"""ROUGE-L of a summary against a reference, and the most that any subset of the sentences can score."""

import re

import numpy as np
from rapidfuzz.distance import LCSseq


def words(text):
    return re.findall(r"[^\W_]+", text.lower())


def score(sentences, reference):
    summary = [word for sentence in sentences for word in sentence]
    return 2 * LCSseq.similarity(summary, reference) / (len(summary) + len(reference))


def best_score(sentences, reference):
    """Exactly, by Dinkelbach's method: raise the ratio common / total until no subset beats it."""
    everything = [word for sentence in sentences for word in sentence]
    common, total = LCSseq.similarity(everything, reference), len(everything) + len(reference)
    while common:
        matched, length = _most_profitable(sentences, np.array(reference), total, common)
        if matched * total <= common * (length + len(reference)):
            break
        common, total = matched, length + len(reference)
    return 2 * common / total


def _most_profitable(sentences, reference, reward, charge):
    """The matched words and the length of the subset with the most `reward · matched − charge · length`.

    It is the usual table for a common subsequence, in which a sentence's rows may be skipped. An entry is the profit
    times `unit`, plus the words matched.
    """
    unit, best = len(reference) + 1, np.zeros(len(reference) + 1, np.int64)
    for sentence in sentences:
        row = best.copy()
        for word in sentence:
            row[1:] = np.maximum(row[1:], row[:-1] + (reference == word) * (reward * unit + 1))
            np.maximum.accumulate(row, out=row)
        best = np.maximum(best, row - charge * len(sentence) * unit)
    profit, matched = divmod(int(best[-1]), unit)
    return matched, (reward * matched - profit) // charge
