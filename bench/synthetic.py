"""Corpora of any size whose vocabulary keeps growing, as a language's does.

Text is a stream of phrases, a phrase is some words, and a word is some characters. Each is drawn
by Zipf's law, phrases and words from an endless supply, and spelt by hashing its rank.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
ALPHABET = 6000
STEP = 200_000  # Phrases at a time.


def _uniform(keys: Integers, salt: Integers | int) -> NDArray[np.float64]:
    """In (0, 1], and the same for the same key and salt."""
    mixed = (keys * 16 + salt).astype(np.uint64)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(factor)
    return ((mixed >> np.uint64(11)).astype(np.float64) + 1) / 2**53


def _zipf(uniform: NDArray[np.float64], head: float, tail: float) -> Integers:
    return np.minimum(head * (uniform ** (-1 / tail) - 1), 2**50).astype(np.int64)


def _spread(keys: Integers, sizes: Integers) -> tuple[Integers, Integers, Integers]:
    """Each key as often as its size says, with the place in it and that size."""
    places = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.repeat(keys, sizes), places, np.repeat(sizes, sizes)


def _characters(tokens: int, seed: int) -> Iterator[tuple[Integers, Integers, Integers]]:
    """In pieces: each character, its word, and its place in that as 0 to 3 for B, M, E and S."""
    random = np.random.default_rng(seed)
    while tokens > 0:
        phrases = _zipf(1 - random.random(STEP), 30, 0.1)
        phrases, places, _ = _spread(phrases, 1 + (_uniform(phrases, 15) * 3.99).astype(np.int64))
        words = _zipf(_uniform(phrases, places), 40, 0.45)
        sizes = np.where(words < 25, 1, 1 + (_uniform(words, 14) * 2.2 + 0.3).astype(np.int64))
        words, places, sizes = _spread(words, sizes)
        letters = _zipf(_uniform(words, places + 4), 450, 1.5) % ALPHABET
        roles = np.where(sizes == 1, 3, np.where(places == 0, 0, 1 + (places == sizes - 1)))
        yield letters[:tokens], words[:tokens], roles[:tokens]
        tokens -= len(letters)


def write_columns(
    path: Path, tokens: int, length: int = 95, labels: int = 4, seed: int = 0
) -> None:
    """A character and its label a line. Beyond B, M, E and S, labels name a class of the word."""
    with path.open("wb") as file:
        done = 0
        for letters, words, roles in _characters(tokens, seed):
            codes = letters + 0x4E00
            kinds = (_uniform(words, 13) * (labels // 4 - 1e-9)).astype(np.int64)
            rows = np.zeros((len(codes), 11), np.uint8)
            rows[:, :3] = np.stack(
                [0xE0 | codes >> 12, 0x80 | codes >> 6 & 63, 0x80 | codes & 63], 1
            )
            rows[:, 3] = ord("\t")
            rows[:, 4] = np.frombuffer(b"BMES", np.uint8)[roles]
            if labels > 4:
                rows[:, 5] = ord("-")
                rows[:, 6:9] = kinds[:, None] // [100, 10, 1] % 10 + ord("0")
            rows[:, 9] = ord("\n")
            # A sequence ends with the first word that reaches its length.
            ends = np.flatnonzero(roles >= 2)
            due = np.arange(-done % length, len(codes), length)[1 if done == 0 else 0 :]
            rows[ends[np.minimum(np.searchsorted(ends, due), len(ends) - 1)], 10] = ord("\n")
            file.write(rows[rows > 0].tobytes())
            done += len(codes)


def write_text(path: Path, characters: int, length: int = 95, seed: int = 0) -> None:
    """The same language, unsegmented."""
    letters = np.concatenate([piece[0] for piece in _characters(characters, seed)]) + 0x4E00
    lines = np.insert(letters, np.arange(length, len(letters) + 1, length), ord("\n"))
    path.write_text(lines.astype("<u4").tobytes().decode("utf-32-le"), encoding="utf-8")


def write_series(path: Path, rows: int, length: int, columns: int, states: int) -> None:
    """Noisy levels that change every ten rows or so."""
    random = np.random.default_rng(0)
    levels = random.uniform(30, 70, (states, columns))
    with path.open("wb") as file:
        for _ in range(rows // length):
            runs = np.cumsum(random.random(length) < 0.1)
            hidden = random.integers(states, size=runs[-1] + 1)[runs]
            values = (100 * random.normal(levels[hidden], 6).clip(10, 99)).astype(np.int64)
            cells = np.full((length, columns, 6), ord("."), np.uint8)
            cells[..., [0, 1, 3, 4]] = values[..., None] // [1000, 100, 10, 1] % 10 + ord("0")
            cells[..., 5] = ord(",")
            cells[:, -1, 5] = ord("\n")
            file.write(cells.tobytes() + b"\n")
