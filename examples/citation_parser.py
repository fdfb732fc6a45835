"""A citation parser from CRF++ templates and a column file: early stopping, one model for many
threads, fields with offsets, n-best parses against a catalogue, and F1 by field.

The citations are made up.
"""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import markova

TEMPLATES = "U0:%x[0,0]\nU1:%x[-1,0]\nU2:%x[1,0]\nU3:%x[0,0|shape]\nB\n"
CATALOGUE = {"Field Notes", "Signal Letters"}


def write_made_up(path: Path, count: int, draw: random.Random) -> None:
    with path.open("w") as file:
        for _ in range(count):
            title = " ".join(draw.sample(["hidden", "chains", "of", "random", "paths"], 3))
            for field, text in (
                ("author", f"{draw.choice('ABC')} . {draw.choice(['Alpha', 'Beta', 'Gamma'])}"),
                ("title", title),
                ("venue", draw.choice(sorted(CATALOGUE))),
                ("year", str(draw.randint(1950, 2020))),
            ):
                for k, word in enumerate(text.split()):
                    print(word, f"{'I' if k else 'B'}-{field}", file=file)
                print(", O", file=file)
            print(file=file)


def parse(crf: markova.CRF, citation: str) -> list[tuple[str, int, int, float | None]]:
    """The fields of the best parse whose venue is in the catalogue, or else of the best."""
    tokens = list(re.finditer(r"\w+|\S", citation))
    chain = crf.chain([token[0] for token in tokens])
    parses = [
        [
            (span.type, tokens[span.start].start(), tokens[span.end - 1].end(), span.probability)
            for span in chain.spans(path.labels)
        ]
        for path in chain.n_best(5)
    ]
    for fields in parses:
        if any(name == "venue" and citation[a:b] in CATALOGUE for name, a, b, _ in fields):
            return fields
    return parses[0]


def main() -> None:
    draw = random.Random(0)
    for name, count in (("train.txt", 500), ("dev.txt", 50)):
        write_made_up(Path(name), count, draw)
    X_dev, y_dev = markova.read("dev.txt")
    crf = markova.CRF(template=TEMPLATES, scheme="bio", patience=3)
    X, y = markova.read("train.txt")
    crf.fit(X, y, X_dev, y_dev)
    print(markova.metrics.span_classification_report(y_dev, crf.predict(X_dev)))

    citations = ["D. Delta, paths of least doubt, Field Notes, 2024"]
    with ThreadPoolExecutor() as threads:
        for text, fields in zip(
            citations, threads.map(lambda c: parse(crf, c), citations), strict=True
        ):
            for name, start, end, chance in fields:
                print(f"{name}: {text[start:end]} ({chance:.2f})")


if __name__ == "__main__":
    main()
