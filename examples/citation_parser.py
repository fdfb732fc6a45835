"""A citation parser from Wapiti's patterns and column files: train it, serve it from threads, check
its parses against a catalogue, and compare two releases.

The citations are made up. This writes its patterns and data where it is run.
"""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import markova

# A file of CRF++ templates works the same way.
PATTERNS = r"""
u:word=%X[0,0]
u:before=%X[-1,0]
u:after=%X[1,0]
u:capital=%t[0,0,"^\u"]
u:digits=%t[0,0,"^\d"]
b
"""
CATALOGUE = {"Field Notes", "Signal Letters"}
Field = tuple[str, int, int, float | None]


def write_made_up(path: Path, count: int, draw: random.Random) -> None:
    with path.open("w") as file:
        for _ in range(count):
            title = draw.sample(["hidden", "chains", "of", "random", "paths", "Markov", "Field"], 3)
            venue = draw.choice([*sorted(CATALOGUE), "Annals", "Acta Markov"])
            middle = [("title", " ".join(title)), ("venue", venue)]
            for field, text in (
                ("author", f"{draw.choice('ABC')} . {draw.choice(['Alpha', 'Beta', 'Gamma'])}"),
                *(middle if draw.random() < 0.8 else middle[::-1]),
                ("year", str(draw.randint(1950, 2020))),
            ):
                for k, word in enumerate(text.split()):
                    print(word, f"{'I' if k else 'B'}-{field}", file=file)
                print(", O", file=file)
            print(file=file)


def parse(crf: markova.CRF, citation: str) -> tuple[int, list[Field]]:
    """The rank and the fields of the best parse whose venue is in the catalogue, or else of the
    best of all. A field is its name, its offsets in the citation, and its probability."""
    tokens = list(re.finditer(r"\w+|\S", citation))
    chain = crf.chain([token[0] for token in tokens], once=True)
    parses = [
        [
            (span.type, tokens[span.start].start(), tokens[span.end - 1].end(), span.probability)
            for span in chain.spans(path.labels)
        ]
        for path in chain.n_best(10)
    ]
    for rank, fields in enumerate(parses, 1):
        if any(name == "venue" and citation[a:b] in CATALOGUE for name, a, b, _ in fields):
            return rank, fields
    return 1, parses[0]


def main() -> None:
    draw = random.Random(0)
    Path("patterns.txt").write_text(PATTERNS)
    for name, count in (("train.txt", 500), ("dev.txt", 50), ("test.txt", 100)):
        write_made_up(Path(name), count, draw)

    # 1. Train on all cores, until three iterations bring no better F1 on the development data.
    X, y = markova.read("train.txt")
    X_dev, y_dev = markova.read("dev.txt")
    crf = markova.CRF(template="patterns.txt", scheme="bio", patience=3).fit(X, y, X_dev, y_dev)

    # 2. One model serves all threads.
    citations = [
        "D. Delta, paths of least doubt, Field Notes, 2024",
        "E. Epsilon, Field Notes, Annals, 2001",
    ]
    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(partial(parse, crf), citations))
    for citation, (rank, fields) in zip(citations, answers, strict=True):
        print(f"Parse {rank} of {citation!r}")
        for name, start, end, chance in fields:
            print(f"  {name}: {citation[start:end]} ({chance:.2f})")

    # 3. Field-level F1 beside an earlier release's. Labels without B- and I- need mode="runs".
    earlier = markova.CRF(template="patterns.txt", scheme="bio").fit(X[:3], y[:3])
    X_test, y_test = markova.read("test.txt")
    before, now = (
        markova.metrics.span_scores(y_test, release.predict(X_test), mode="strict")["by_type"]
        for release in (earlier, crf)
    )
    for name in now:
        print(f"F1 of {name}: {before[name]['f1']:.2f} -> {now[name]['f1']:.2f}")


if __name__ == "__main__":
    main()
