"""Seeded damage to the texts and bytes of sound files. `LCC_MUTATIONS` sets how many each sample gets."""

import os
import random
import re

NUMBERS = [
    "0",
    "-1",
    "1",
    "2",
    "007",
    "1.5",
    "1,5",
    "1e3",
    "1e999",
    "nan",
    "inf",
    "-",
    "9" * 19,
    "9" * 5000,
    "99999",
    "٣",
]
MARKS = [*" \t\n\r\"'`,;:.#|\\()[]{}\0\f\x1c\x85\u00a0\u2028\ufeff", "\n\n", "\r\n", "é", "😀", "\\ud800"]


def mutants(sample, count, words=()):
    """Variations on a text or on bytes, the same on every run unless `LCC_SEED` is set."""
    rng = random.Random(repr((sample[:200] if isinstance(sample, str) else len(sample), os.environ.get("LCC_SEED"))))
    for _ in range(int(os.environ.get("LCC_MUTATIONS", count))):
        if isinstance(sample, str):
            yield "".join(_mutated(re.findall(r"[\w.]+|.", sample, re.DOTALL), rng, [NUMBERS, MARKS, words or MARKS]))
        else:
            yield bytes(_mutated(list(sample), rng, [range(256), [0, 1, 127, 128, 255]]))


def _mutated(tokens, rng, stocks):
    for _ in range(rng.choice([1, 1, 1, 2, 3, 6])):
        if not tokens:
            break
        at, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        span, fresh = rng.choice([1, 1, 2, 5, 20]), rng.choice(rng.choice(stocks))
        match rng.randrange(10):
            case 0:
                del tokens[at : at + span]
            case 1:
                tokens[at:at] = tokens[other : other + span]
            case 2:
                tokens[at], tokens[other] = tokens[other], tokens[at]
            case 3:
                tokens.insert(at, fresh)
            case 4:
                del tokens[at:]
            case 5:
                tokens[at] = tokens[other]
            case _:
                tokens[at] = fresh
    return tokens
