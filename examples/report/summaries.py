"""The summaries of Sinz and Schölkopf: tune on 9 texts in 20, and test on the rest.

FOLDER holds texts as NAME.txt, with a blank line between paragraphs, and each one's abstract as NAME.abstract.txt.
Wikipedia's articles will do, with their leads as abstracts, as in the WikiText corpus.
"""

import argparse
import itertools
import math
from pathlib import Path

import numpy as np
import rouge

import logicover as lc

SUMMARY = lc.load(Path(__file__).parents[1] / "summaries.lc")
EVERY_SENTENCE = lc.parse("set Sentences\nchoose All ⊆ Sentences\n∀ s ∈ Sentences where s.paragraph > 0: s ∈ All")


class Text:
    def __init__(self, abstract):
        file = abstract.with_name(abstract.name.replace(".abstract", ""))
        self.table = EVERY_SENTENCE.solve({"Sentences": file}).table().select(["text", "paragraph"])
        self.sentences = [rouge.words(sentence) for sentence in self.table["text"].to_pylist()]
        self.reference = rouge.words(abstract.read_text("utf-8-sig"))
        self.best = rouge.best_score(self.sentences, self.reference)

    def summary(self, params, method):
        return SUMMARY.solve({"Sentences": self.table}, params, method=method).selected["Summary"]

    def score(self, positions):
        return rouge.score([self.sentences[k] for k in positions if k < len(self.sentences)], self.reference)


def tuned(texts, settings, choose):
    return max(settings, key=lambda setting: np.mean([text.score(choose(text, setting)) for text in texts]))


def report(label, texts, summaries):
    scores = np.array([text.score(summary) for text, summary in zip(texts, summaries, strict=True)])
    shares = scores / [text.best or 1 for text in texts]
    figures = f"{np.mean(list(map(len, summaries))):.1f} | {scores.mean():.3f} | {shares.mean():.2f}"
    print(f"| {label} | {figures} | {shares.min():.2f} to {shares.max():.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--quick", action="store_true", help="try only four points of the grid")
    options = parser.parse_args()
    texts = [Text(abstract) for abstract in sorted(options.folder.glob("*.abstract.txt"))]
    if len(texts) < 2:
        parser.error(f"{options.folder} needs at least two texts with abstracts")
    split = round(0.45 * len(texts))
    tuning, testing = texts[:split], texts[split:]
    axes = ([1, math.inf], [0.1, 0.5]) if options.quick else ([1, 2, 3, math.inf], np.arange(1, 10) / 10)
    grid = [{"n": n, "sigma": sigma} for n, sigma in itertools.product(*axes)]
    print(
        f"Tuned on {len(tuning)}, tested on {len(testing)}; best subsets score {np.mean([t.best for t in testing]):.3f}"
    )
    print("| Summary | Sentences | ROUGE-L | Share of the best | Its range |\n|---|---|---|---|---|")
    for method in "l0", "exact":
        params = tuned(tuning, grid, lambda text, params, method=method: text.summary(params, method))
        summaries = [text.summary(params, method) for text in testing]
        report(f"`{method}`, n = {params['n']}, σ = {params['sigma']}", testing, summaries)
        report("The first k, as many as that", testing, [range(len(summary)) for summary in summaries])
    k = tuned(tuning, range(1, 21), lambda text, k: range(k))
    report(f"The first k, tuned to {k}", testing, [range(min(k, len(text.sentences))) for text in testing])


if __name__ == "__main__":
    main()
