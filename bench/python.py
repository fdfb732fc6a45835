"""The Python package beside sklearn-crfsuite, on CoNLL-2002 Spanish with the usual dict features.

Each side runs in a process of its own, on one thread. Making the dicts is timed only where stated.
"""

import json
import os
import resource
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from bench import columns, process, report, workloads

ROOT = Path(__file__).resolve().parents[1]
FITS: dict[str, tuple[dict[str, Any], float]] = {
    "`fit`": ({}, 20),
    "`fit`, c1 = c2 = 0.1, 100 iterations": ({"c1": 0.1, "c2": 0.1, "max_iterations": 100}, 10),
    '`fit`, `algorithm="lbfgs"`': ({"algorithm": "lbfgs"}, 8),
}
NEIGHBOURS = ("", "-1:", "+1:")
TEMPLATE = "Ubias\nUs3:%x[0,0|suffix 3]\nUs2:%x[0,0|suffix 2]\nU0:%first\nU1:%last\nB\n" + "".join(
    f"U{row}{name}:%x[{row},0|{name}]\n" for row in (-1, 0, 1) for name in ("lower", "class")
)


def features(words: list[str]) -> list[dict[str, Any]]:
    tokens = []
    for t, word in enumerate(words):
        token: dict[str, Any] = {
            "bias": 1.0,
            "s3": word[-3:],
            "s2": word[-2:],
            "first": t == 0,
            "last": t == len(words) - 1,
        }
        for prefix, at in zip(NEIGHBOURS, (t, t - 1, t + 1), strict=True):
            if 0 <= at < len(words):
                token[prefix + "lower"] = words[at].lower()
                token[prefix + "upper"] = words[at].isupper()
                token[prefix + "title"] = words[at].istitle()
                token[prefix + "digit"] = words[at].isdigit()
        tokens.append(token)
    return tokens


def seconds(work: Callable[[], object], runs: int = 3, calls: int = 1) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        for _ in range(calls):
            work()
        times.append((time.perf_counter() - start) / calls)
    return sorted(times)[runs // 2]


def side(package: str, job: str, corpus: Path) -> dict[str, float]:
    sentences = [
        ([row[0] for row in rows], columns.labels(rows)) for rows in columns.sentences(corpus)
    ]
    words, labels = map(list, zip(*sentences, strict=True))
    dicts = [features(sentence) for sentence in words]
    ours = package == "markova"
    kind = import_module(package).CRF
    model = kind(**FITS[job][0], **({"threads": 1} if ours else {}))
    figures = {job: seconds(lambda: model.fit(dicts, labels), 1)}
    figures["megabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    figures["objective"] = model.training_log_.last_iteration["loss"]
    if job == "`fit`":
        tagger, short = model.tagger_, features(words[0][:5])
        figures["`predict`"] = seconds(lambda: model.predict(dicts))
        figures["`Tagger.tag`, five tokens"] = seconds(lambda: tagger.tag(short), 9, 1000)
        direct = kind(template=TEMPLATE, threads=1).fit(words, labels) if ours else None
        figures["`predict` from tokens"] = seconds(
            lambda: direct.predict(words) if direct else model.predict(map(features, words))
        )
    return figures


def shown(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds > 1e-3 else f"{seconds * 1e6:.1f} µs"


def main() -> None:
    work = ROOT / "build/bench"
    work.mkdir(parents=True, exist_ok=True)
    corpus = workloads.standard("ner", ROOT.parent / "shared", work).train
    targets = {"`predict`": 4, "`predict` from tokens": 30, "`Tagger.tag`, five tokens": 1}
    rows = []
    for job, (_, target) in FITS.items():
        theirs, ours = (
            json.loads(
                process.run(
                    [sys.executable, "-m", "bench.python", package, job, corpus], dict(os.environ)
                ).output
            )
            for package in ("sklearn_crfsuite", "markova")
        )
        for name, goal in ({job: target} | targets).items():
            if name not in ours:
                continue
            row = {
                "Job": name,
                "sklearn-crfsuite": shown(theirs[name]),
                "markova": shown(ours[name]),
                "Faster (target)": report.speedup(theirs[name], ours[name], goal),
            }
            for heading, key, style in (
                ("Objectives", "objective", ".2f"),
                ("Peak MB", "megabytes", ".0f"),
            ):
                row[heading] = f"{theirs[key]:{style}}, {ours[key]:{style}}" if name == job else ""
            rows.append(row)
    print(report.machine(), report.table(rows), sep="\n\n")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(side(sys.argv[1], sys.argv[2], Path(sys.argv[3]))))
    else:
        main()
