"""Accuracy on the Free Spoken Digit Dataset: python -m bench.speech RECORDINGS."""

import random
import sys
import wave
from pathlib import Path

import numpy as np
from markova.speech import Recognizer

LEXICON = {
    "zero": ["Z IH R OW", "Z IY R OW"],
    "one": ["W AH N"],
    "two": ["T UW"],
    "three": ["TH R IY"],
    "four": ["F AO R"],
    "five": ["F AY V"],
    "six": ["S IH K S"],
    "seven": ["S EH V AH N"],
    "eight": ["EY T"],
    "nine": ["N AY N"],
}


def word_of(path: Path) -> str:
    return list(LEXICON)[int(path.name[0])]


def accuracy(model: Recognizer, paths: list[Path]) -> float:
    return sum(model.recognize(path) == word_of(path) for path in paths) / len(paths)


def joined(paths: list[Path]) -> tuple[np.ndarray, int]:
    pieces = []
    for path in paths:
        with wave.open(str(path)) as file:
            pieces.append(np.frombuffer(file.readframes(file.getnframes()), "<i2"))
    return np.concatenate(pieces), 8000


def main() -> None:
    paths = sorted(Path(sys.argv[1]).glob("*.wav"))
    test = [path for path in paths if int(path.stem.split("_")[2]) < 5]
    train = sorted(set(paths) - set(test))
    model = Recognizer.train(train, map(word_of, train), LEXICON)
    print(f"Isolated digits: {accuracy(model, test):.1%}")

    speakers = sorted({path.stem.split("_")[1] for path in paths})
    draw = random.Random(0)
    strings = [draw.sample([p for p in test if name in p.name], 5) for name in speakers * 20]
    right = sum(model.recognize_connected(joined(s)) == list(map(word_of, s)) for s in strings)
    print(f"Strings of five digits, wholly right: {right / len(strings):.1%}")

    train = [path for path in train if speakers[0] not in path.name]
    model = Recognizer.train(train, map(word_of, train), LEXICON)
    unseen = [path for path in paths if speakers[0] in path.name]
    print(f"The unseen speaker {speakers[0]}: {accuracy(model, unseen):.1%}")


if __name__ == "__main__":
    main()
