"""Prints the lines of a file that stand for all its lines. It needs `pip install sentence-transformers`."""

import argparse
import sys
from pathlib import Path

import logicover as lc


def thinned(texts, embeddings, eps):
    result = lc.load(Path(__file__).with_name("thin.lc")).solve({"Texts": embeddings}, {"eps": eps}, time_limit=60)
    print(result, file=sys.stderr)
    return [texts[k] for k in result.selected["Kept"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a text on each line")
    parser.add_argument("--eps", type=float, default=0.4)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    options = parser.parse_args()

    from sentence_transformers import SentenceTransformer

    texts = [line for line in options.corpus.read_text("utf-8-sig").splitlines() if line.strip()]
    print(*thinned(texts, SentenceTransformer(options.model).encode(texts), options.eps), sep="\n")
