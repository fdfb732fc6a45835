"""python -m bench.sweep BUILD [FEATURE ...] prints the features, the furthest from its mark first.

A mark is the fastest peer's call or, with no peer, reading the input and splitting it into words.
"""

import argparse
import json
import os
import subprocess
import time
from functools import partial
from pathlib import Path

from bench import report
from bench.sweep import features, inputs

ROOT = Path(__file__).resolve().parents[2]
INTERFACES = ("Command", "Python", "C++")


def seconds(call: features.Call) -> float:
    """The least of as many runs as fit in a tenth of a second, and of two unless one is slow."""
    times: list[float] = []
    while sum(times) < (0.1 if len(times) > 1 else 0.5):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(feature: features.Feature, build: Path, marks: dict[str, float]) -> dict[str, float]:
    times = {}
    if feature.command:
        command = [str(build / "markova"), *feature.command.split()]
        quiet = subprocess.DEVNULL
        times["Command"] = seconds(
            partial(subprocess.check_call, command, stdout=quiet, stderr=quiet)
        )
    if feature.python:
        times["Python"] = seconds(feature.python)
    if answer := subprocess.check_output([build / "markova_sweep", feature.name]):
        times["C++"] = float(answer)
    key = f"{Path.cwd().name} {feature.name}"
    if key not in marks:
        file = Path(feature.file)
        marks[key] = seconds(feature.peer() if feature.peer else lambda: file.read_bytes().split())
    return times | {"Mark": marks[key]}


def shown(time: float | None) -> str:
    return "-" if time is None else f"{time * 1e3:.3g}" if time < 0.1 else f"{time * 1e3:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    parser.add_argument("names", nargs="*", help="features, or groups of them (default: all)")
    parser.add_argument("--reuse", action="store_true", help="the last run's inputs and marks")
    arguments = parser.parse_intermixed_args()
    work = ROOT / "build/sweep"
    kept = work / "marks.json"
    marks = json.loads(kept.read_text()) if arguments.reuse else {}
    if not arguments.reuse:
        inputs.write(work, ROOT.parent / "shared", arguments.build / "markova")

    found: dict[tuple[str, str], dict[str, dict[str, float]]] = {}
    for size in reversed(inputs.SIZES):
        os.chdir(work / size)
        for name, group in features.GROUPS.items():
            for feature in group():
                if not arguments.names or {name, feature.name} & set(arguments.names):
                    times = found.setdefault((feature.name, feature.peer_name or "reading"), {})
                    times[size] = measure(feature, arguments.build, marks)
                    kept.write_text(json.dumps(marks))

    rows = []
    for (name, mark), sizes in found.items():
        row = {"Feature": name, "Mark": mark}
        for size in inputs.SIZES:
            cells = (shown(sizes[size].get(column)) for column in (*INTERFACES, "Mark"))
            row[size.title()] = " / ".join(cells)
        large = sizes["large"]
        distance = max(large.get(column, 0) for column in INTERFACES) / large["Mark"]
        rows.append(
            (mark != "reading", distance, row | {"Slowest, over the mark": f"{distance:.3g}"})
        )
    print(
        f"{report.machine()}; one thread; milliseconds for {' / '.join(INTERFACES)} / the mark.\n"
    )
    print(report.table([row for *_, row in sorted(rows, key=lambda row: row[:2], reverse=True)]))


if __name__ == "__main__":
    main()
