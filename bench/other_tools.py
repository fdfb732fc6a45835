"""crf_learn and imported models beside CRF++ and CRFsuite: python -m bench.other_tools.

markova is timed as a whole process on one thread. The peers run inside Python, whose start is not
counted, and by processor time.
"""

import argparse
import gzip
import re
import subprocess
import sys
import time
from collections.abc import Callable
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from statistics import median

import markova

from bench import process, report, scores
from bench.python import ROOT

SHARED = ROOT.parent / "shared"
WORK = ROOT / "build/other-tools"
CRFPP_ITERATIONS = 139  # Where it stops on this workload.
CRFPP = """
import sys, time, CRFPP
start = time.process_time()
getattr(CRFPP, sys.argv[1])(sys.argv[1:])
print(time.process_time() - start)
"""


def crfpp_seconds(*arguments: object) -> float:
    return float(process.run([sys.executable, "-c", CRFPP, *arguments]).output.split()[-1])


def crfpp_training_seconds(arguments: list[object], iterations: int) -> float:
    """With fewer than all iterations, the others count as the quickest of those run."""
    command = [sys.executable, "-c", CRFPP, "crfpp_learn", "-m", iterations, *arguments]
    start = time.perf_counter()
    with subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, text=True) as peer:
        ends = [time.perf_counter() for line in peer.stdout or () if line.startswith("iter=")]
    quickest = min(after - before for before, after in pairwise(ends))
    print(
        f"CRF++: {len(ends)} iterations in {ends[-1] - start:.1f} s, the quickest {quickest:.2f} s"
    )
    return ends[-1] - start + quickest * max(CRFPP_ITERATIONS - len(ends), 0)


def row(job: str, peer: float, own: float) -> dict[str, str]:
    figures = [job, f"{peer:.3f} s", f"{own:.3f} s", f"{peer / own:.1f}×"]
    return dict(zip(["Job", "Peer", "markova", "Faster"], figures, strict=True))


def in_turns(job: str, peer: Callable[[], float], own: Callable[[], float]) -> dict[str, str]:
    peers, owns = zip(*((peer(), own()) for _ in range(3)), strict=True)
    return row(job, median(peers), median(owns))


def training(program: Path, iterations: int) -> dict[str, str]:
    data = SHARED / "data/conll2000"
    train = WORK / "train.txt"
    train.write_bytes(gzip.decompress((data / "train.txt.gz").read_bytes()))
    arguments: list[object] = ["-c", 1, "-f", 3, "-p", 1, SHARED / "workloads/chunk.tpl", train]
    own = process.run([program, "crf_learn", *arguments, WORK / "own"])
    tagged = process.run([program, "crf_test", "-m", WORK / "own", data / "test.txt"]).output
    f1 = scores.score(data / "test.txt", tagged.split()[3::4])
    features, objective = (
        re.findall(f"{name} *(.\\S+)", own.output)[-1] for name in ("features:", "obj=")
    )
    print(f"{features} features, objective {objective}, F1 {f1:.2%}, {own.megabytes:.0f} MB")
    peer = crfpp_training_seconds([*arguments, WORK / "peer"], iterations)
    return row("`crf_learn -c 1 -f 3`", peer, own.seconds)


def repeated(path: Path, tokens: int) -> Path:
    """The examples are too short to time."""
    text = path.read_bytes().rstrip() + b"\n\n"
    copy = WORK / f"{path.parent.name}.input"
    copy.write_bytes(text * (tokens // text.count(b"\n") + 1))
    return copy


def crfpp_tagging(program: Path, name: str, verbose: int) -> dict[str, str]:
    folder = SHARED / "data/peer_models/crfpp" / name
    arguments = ["-m", folder / "model", "-v", verbose, repeated(folder / "test.data", 500_000)]
    return in_turns(
        f"`crf_test -v{verbose}`, {name}",
        lambda: crfpp_seconds("crfpp_test", *arguments),
        lambda: process.run([program, "crf_test", "--threads", 1, *arguments]).seconds,
    )


def crfsuite_tagging(program: Path, name: str) -> list[dict[str, str]]:
    folder = SHARED / "data/peer_models/crfsuite" / name
    model, data = str(folder / "model.crfsuite"), repeated(folder / "input.txt", 100_000)
    sequences = markova.read(data, format="crfsuite")[0]

    def in_python(module: str) -> float:
        start = time.process_time()
        tagger = import_module(module).Tagger()
        tagger.open(model)
        for sequence in sequences:
            tagger.tag(sequence)
        return time.process_time() - start

    tag = [program, "tag", data, "-m", model, "--output", "labels", "--threads", 1]
    owns = {
        "`markova tag`": lambda: process.run(tag).seconds,
        "`Tagger.tag`": lambda: in_python("markova.pycrfsuite"),
    }
    return [
        in_turns(f"{how}, {name}", lambda: in_python("pycrfsuite"), own)
        for how, own in owns.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--markova", type=Path, default=ROOT / "build/release/markova")
    parser.add_argument("--only", choices=["training", "tagging"])
    parser.add_argument("--iterations", type=int, default=4, help="of CRF++; it needs 139")
    chosen = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    rows = [] if chosen.only == "tagging" else [training(chosen.markova, chosen.iterations)]
    if chosen.only != "training":
        rows += [
            crfpp_tagging(chosen.markova, *job) for job in [("chunking", 0), ("seg", 0), ("seg", 1)]
        ]
        for name in "usaddress", "han_solo":
            rows += crfsuite_tagging(chosen.markova, name)
    print(report.machine(), report.table(rows), sep="\n\n")


if __name__ == "__main__":
    main()
