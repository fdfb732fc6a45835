"""One scorer for both sides of a comparison, sharing no code with either."""

import re
from collections.abc import Iterable
from pathlib import Path

from bench import columns

SPAN_LABEL = re.compile(r"O|[BIMES](-.+)?")


def spans(labels: list[str]) -> set[tuple[int, int, str]]:
    """(start, end, type) of each chunk or word, read leniently as conlleval does."""
    found = set()
    start, current = 0, None
    for t, label in enumerate([*labels, "O"]):
        prefix, kind = label[0], label[2:]
        if current is not None and (prefix in "OBS" or kind != current or labels[t - 1][0] in "ES"):
            found.add((start, t, current))
            current = None
        if current is None and prefix != "O":
            start, current = t, kind
    return found


def score(path: Path, guesses: Iterable[str]) -> float:
    """Span F1 if the file's labels mark spans, otherwise token accuracy; as a fraction."""
    truths = [columns.labels(sentence) for sentence in columns.sentences(path)]
    flat = [label for truth in truths for label in truth]
    if not all(SPAN_LABEL.fullmatch(label) for label in flat):
        return sum(a == b for a, b in zip(flat, guesses, strict=True)) / len(flat)
    stream = iter(guesses)
    shared = total = 0
    for truth in truths:
        wanted, guessed = spans(truth), spans([next(stream) for _ in truth])
        shared += len(wanted & guessed)
        total += len(wanted) + len(guessed)
    return 2 * shared / max(total, 1)
