"""An address parser: train, parse in worker processes, review the doubtful fields, and learn them.

The addresses are made up. To ship the model in your own wheel, add it to your package and open it
with markova.load(importlib.resources.files(__package__).joinpath("address.model").read_bytes()).
"""

import random
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import markova

MODEL = Path("address.model")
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
    model: markova.CRF = markova.load(MODEL)
    return model


def parse(address: str) -> dict[str, tuple[str, float | None]]:
    """Each field with its probability. No field comes twice, and a known postcode is one."""
    words = address.split()
    chain = parser().chain(words, allowed=["postcode" if w in POSTCODES else None for w in words])
    return {s.type: (" ".join(words[s.start : s.end]), s.probability) for s in chain.spans()}


def main() -> None:
    draw = random.Random(0)
    X, y = zip(*(made_up(draw) for _ in range(2000)), strict=True)
    crf = markova.CRF(task="ner", once=True).fit(X, y)
    crf.save(MODEL)

    rows = ["12 Elm Lane Northby 4711", "Eastwick 20304 Birch Walk 7"]
    with ProcessPoolExecutor() as workers:
        for fields in workers.map(parse, rows, chunksize=1000):
            doubtful = [name for name, (_, chance) in fields.items() if (chance or 0) < 0.9]
            print({name: text for name, (text, _) in fields.items()}, "review:", doubtful)

    corrected = ["town", "postcode", "street", "street", "number"]
    crf.set_params(warm_start=True).fit([*X, rows[1].split()], [*y, corrected])
    print("After the correction:", crf.predict_single(rows[1].split()))


if __name__ == "__main__":
    main()
