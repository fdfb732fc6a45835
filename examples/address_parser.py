"""An address parser: train it, ship it in a package, parse in workers, and learn from a review.

The addresses are made up. This writes the folder `addresses` where it is run.
"""

import random
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib import resources
from pathlib import Path

import markova

PACKAGE = Path("addresses")
POSTCODES = {"4711"}


def made_up(draw: random.Random) -> tuple[list[str], list[str]]:
    fields = {
        "number": str(draw.randint(1, 400)),
        "street": f"{draw.choice(['Elm', 'High', 'Old Mill'])} {draw.choice(['Road', 'Lane'])}",
        "town": draw.choice(["Northby", "Eastwick", "Lower Fen"]),
        "postcode": str(draw.randint(10_000, 99_999)),
    }
    pairs = [(word, name) for name, text in fields.items() for word in text.split()]
    return [word for word, _ in pairs], [name for _, name in pairs]


@cache
def parser() -> markova.CRF:
    """Loads the model once in each process. As bytes, it also loads from a zipped package."""
    crf: markova.CRF = markova.load((resources.files(PACKAGE.name) / "address.model").read_bytes())
    return crf


def parse(address: str) -> dict[str, tuple[str, float]]:
    """Each field's text and probability. No field comes twice, and a known postcode is one."""
    words = address.split()
    allowed = ["postcode" if word in POSTCODES else None for word in words]
    labels = parser().predict_single(words, allowed=allowed, once=True)
    # Probabilities under `once` cost twice as much for each field, so these are taken without it.
    spans = parser().chain(words, allowed=allowed).spans(labels)
    return {s.type: (" ".join(words[s.start : s.end]), s.probability or 0) for s in spans}


def main() -> None:
    # 1. Train, and save the model in a package, from where a wheel takes it as package data.
    draw = random.Random(0)
    X, y = zip(*(made_up(draw) for _ in range(2000)), strict=True)
    PACKAGE.mkdir(exist_ok=True)
    markova.CRF(task="ner").fit(X, y).save(PACKAGE / "address.model")
    sys.path.insert(0, str(Path.cwd()))  # In place of installing that wheel.

    # 2. Parse in worker processes.
    rows = ["12 Elm Lane Northby 4711", "Eastwick 20304 Birch Walk 7"]
    rows += [" ".join(made_up(draw)[0]) for _ in range(5000)]
    with ProcessPoolExecutor() as workers:
        parsed = list(workers.map(parse, rows, chunksize=1000))
    print({name: text for name, (text, _) in parsed[0].items()})

    # 3. Review the doubtful fields, and go on from the shipped model with the corrections.
    for row, fields in zip(rows, parsed, strict=True):
        if doubtful := [name for name, (_, chance) in fields.items() if chance < 0.8]:
            print(f"To review in {row!r}: {', '.join(doubtful)}")
    words, corrected = rows[1].split(), ["town", "postcode", "street", "street", "number"]
    crf = parser().set_params(warm_start=True)
    crf.fit([*X, words], [*y, corrected])  # With the old data, or the model would drift from it.
    print("After the correction:", crf.predict_single(words, once=True))


if __name__ == "__main__":
    main()
