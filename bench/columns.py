"""Column files and CRF++ templates, turned into the attribute lists that the peers take."""

import re
from collections.abc import Iterator
from pathlib import Path

Sentence = list[list[str]]  # [position][column], label last
Attributes = list[list[str]]  # [position][attribute]

MACRO = re.compile(r"%x\[(-?\d+),(\d+)\]")
FIELD = re.compile(r"[^ \t\r\n]+")  # Not str.split: a token may be a Unicode space.


def sentences(path: Path) -> Iterator[Sentence]:
    sentence: Sentence = []
    with path.open(encoding="utf-8", newline="\n") as lines:
        for line in lines:
            if fields := FIELD.findall(line):
                sentence.append(fields)
            elif sentence:
                yield sentence
                sentence = []
    if sentence:
        yield sentence


def labels(sentence: Sentence) -> list[str]:
    return [row[-1] for row in sentence]


def shifted(sentence: Sentence, offset: int, column: int) -> list[str]:
    """What %x[offset,column] stands for at each position."""
    length = len(sentence)
    return [
        f"_B{t}" if t < 0 else sentence[t][column] if t < length else f"_B+{t - length + 1}"
        for t in range(offset, offset + length)
    ]


class Template:
    """The templates that CRFsuite can express: U lines and one bare B."""

    def __init__(self, path: Path) -> None:
        lines = [line.strip() for line in path.read_text(encoding="utf-8").splitlines()]
        if [line for line in lines if line.startswith("B")] != ["B"]:
            raise ValueError(f"{path}: CRFsuite's model needs exactly one B line, with no macros")
        self._units = [
            (
                MACRO.sub("%s", line),
                [(int(offset), int(column)) for offset, column in MACRO.findall(line)],
            )
            for line in lines
            if line.startswith("U")
        ]

    def expand(self, sentence: Sentence) -> Attributes:
        attributes: Attributes = [[] for _ in sentence]
        for pattern, macros in self._units:
            values = (shifted(sentence, offset, column) for offset, column in macros)
            for row, *cells in zip(attributes, *values, strict=True):
                row.append(pattern % tuple(cells))
        return attributes
