"""The sweep's files and models, in a folder for each size. No speed was tuned on them."""

import gzip
import subprocess
import tarfile
import wave
from itertools import islice
from pathlib import Path

import numpy as np

from bench import speech, synthetic

# Sentences to train on and to tag, rows of a series, the side of a grid, and recordings.
SIZES = {"tiny": (10, 1, 100, 3, 1), "large": (2000, 8000, 100_000, 14, 100)}


def write_grid(path: Path, side: int) -> None:
    cells = range(side * side)
    pairs = [(v, v + 1) for v in cells if (v + 1) % side] + [(v, v + side) for v in cells[:-side]]
    tables = np.random.default_rng(0).lognormal(0, 0.5, (len(pairs), 4))
    lines = ["MARKOV", str(len(cells)), "2 " * len(cells), str(len(pairs))]
    lines += [f"2 {a} {b}" for a, b in pairs]
    lines += ["4 " + " ".join(f"{value:.4f}" for value in table) for table in tables]
    path.write_text("\n".join(lines) + "\n")


def write_speech(folder: Path, archive: Path, count: int) -> None:
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.name.endswith("_7.wav") and (file := tar.extractfile(member)):
                (folder / Path(member.name).name).write_bytes(file.read())
    paths = sorted(folder.glob("*_7.wav"))
    (folder / "recordings").write_text("".join(f"{p.name} {speech.word_of(p)}\n" for p in paths))
    (folder / "lexicon").write_text("".join(f"{w} {p[0]}\n" for w, p in speech.LEXICON.items()))
    samples, rate = speech.joined((paths * 2)[:count])
    with wave.open(str(folder / "call.wav"), "wb") as call:
        call.setparams((1, 2, rate, 0, "NONE", ""))
        call.writeframes(samples.tobytes())


def write(work: Path, shared: Path, program: Path) -> None:
    with gzip.open(shared / "data/msra_ner/msra_train_bio.gz", "rt", encoding="utf-8") as file:
        rows = [line.split() for line in islice(file, 600_000)]
    text = "\n".join("\t".join(row) for row in rows if len(row) != 1)
    sentences = [sentence for sentence in text.split("\n\n") if sentence.strip()]

    def run(folder: Path, command: str) -> bytes:
        return subprocess.check_output([program, *command.split()], cwd=folder)

    for size, (to_train, to_tag, steps, side, recordings) in reversed(SIZES.items()):
        folder = work / size
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "train").write_text("\n\n".join(sentences[-to_train - 1 : -1]) + "\n")
        (folder / "test").write_text("\n\n".join(sentences[:to_tag]) + "\n")
        (folder / "text").write_text(
            "".join("".join(row[0] for row in s.split("\n")) + "\n" for s in sentences[:to_tag])
        )
        (folder / "template").write_text((shared / "workloads/seg.tpl").read_text())
        synthetic.write_series(folder / "series", steps, min(steps, 500), 3, 6)
        write_grid(folder / "grid.uai", side)
        write_speech(folder, shared / "data/fsdd/fsdd.tar.gz", recordings)
        run(folder, "train ../large/train -t template -o crf -q")
        run(folder, "hmm fit ../large/series -k 6 --max-iterations 5 -o hmm -q")
        run(folder, "speech train recordings --lexicon lexicon --mixtures 4 -o speech -q")
        (folder / "guessed").write_bytes(run(folder, "tag test -m crf"))
