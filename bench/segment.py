"""Segmentation from Python beside rjieba, on one thread: python -m bench.segment."""

import random
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.metadata import distribution, version
from pathlib import Path

import markova
import rjieba

from bench import report
from bench.python import ROOT

FIRST_SENTENCE = """
import time, markova
start = time.perf_counter()
cutter = markova.Segmenter()
cutter.lcut("那就去华科吧")
ready = time.perf_counter() - start
for line in open({path!r}): cutter.lcut(line)
peak = next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]
print(f"Ready in {{ready * 1e3:.1f}} ms; the process peaks at {{int(peak) / 1e3:.0f}} MB")
"""


def speeds(calls: list[Callable[[str], object]], texts: list[str]) -> list[float]:
    """Median MB/s of each, taking turns so that they share the machine's moods."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(15):
        for call, taken in zip(calls, times, strict=True):
            start = time.perf_counter()
            for text in texts:
                call(text)
            taken.append(time.perf_counter() - start)
    size = sum(len(text.encode()) for text in texts) / 1e6
    return [size / sorted(taken)[len(taken) // 2] for taken in times]


def million_entries(path: Path, draw: random.Random) -> None:
    """jieba's 349,000 words, and compounds of two of them."""
    lines = Path(str(distribution("jieba").locate_file("jieba/dict.txt"))).read_text().splitlines()
    words = [line.split()[0] for line in lines]
    lines += [f"{draw.choice(words)}{draw.choice(words)} 3 nz" for _ in range(10**6 - len(lines))]
    path.write_text("\n".join(lines))


def main() -> None:
    path = ROOT.parent / "shared/data/sighan2005/pku_test.utf8"
    subprocess.run([sys.executable, "-c", FIRST_SENTENCE.format(path=str(path))], check=True)
    draw = random.Random(0)
    lines = path.read_text().split()
    queries = []
    for line in lines:
        while line:
            size = draw.randint(5, 15)
            queries.append(line[:size])
            line = line[size:]

    words = ROOT / "build/million.dict"
    million_entries(words, draw)
    start = time.perf_counter()
    with_words = markova.Segmenter(dictionary=words)
    print(f"A million entries load in {time.perf_counter() - start:.2f} s")

    head = ["MB/s", f"rjieba {version('rjieba')}", "markova", "Faster", "With a million entries"]
    rows = []
    for name, texts in {
        "lines": lines,
        "one document": ["\n".join(lines)],
        "queries": queries,
    }.items():
        peer, own, more = speeds([rjieba.cut, markova.Segmenter().lcut, with_words.lcut], texts)
        figures = [name, f"{peer:.1f}", f"{own:.1f}", f"{own / peer:.2f}×", f"{more:.1f}"]
        rows.append(dict(zip(head, figures, strict=True)))
    print(report.table(rows))


if __name__ == "__main__":
    main()
