"""Measures how cost grows with the work, and what ranks gain. docs/scale.md has the results.

python -m bench.scale PROGRAM WORK [PART...] [--seg DATA TEMPLATE] [--prepare]
"""

import argparse
import json
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from bench import namespaces, process, synthetic

PAIRS = [(-2, -1), (-1, 0), (0, 1), (1, 2), (-1, 1)]
STAMPED = 'set -o pipefail; "$@" 2>&1 | while read -r line; do echo "$EPOCHREALTIME $line"; done'


class Bench:
    def __init__(self, program: Path, work: Path, seg: Sequence[Path], prepare: bool) -> None:
        self.program, self.work, self.seg, self.prepare = program, work, seg, prepare
        self.model = work / "model"

    def data(self, write: Callable[..., None], *shape: int) -> Path:
        path = self.work / "-".join([write.__name__, *map(str, shape)])
        if not path.exists():
            write(path.with_suffix(".new"), *shape)
            path.with_suffix(".new").rename(path)
        return path

    def templates(self, window: int, pairs: Sequence[tuple[int, int]] = ()) -> Path:
        lines = [f"%x[{k - window // 2},0]" for k in range(window)]
        lines += [f"%x[{a},0]/%x[{b},0]" for a, b in pairs]
        path = self.work / "templates"
        path.write_text("".join(f"U{k:02}:{line}\n" for k, line in enumerate(lines)) + "B\n")
        return path

    def show(self, name: str, command: Sequence[object]) -> None:
        if not self.prepare:
            run = process.run(command)
            print(f"{name}: {run.seconds:.2f} s, {run.megabytes:.0f} MB {run.output[:150].strip()}")

    def train(self, name: str, data: Path, templates: Path, *more: object) -> None:
        if self.prepare:
            return
        command = [self.program, "train", data, "-t", templates, "-o", self.model, "--c2", 0.5]
        run = process.run(["bash", "-c", STAMPED, "-", *command, "--threads", 1, "--json", *more])
        lines = [line.split(" ", 1) for line in run.output.splitlines()]
        stamps = [float(stamp.replace(",", ".")) for stamp, _ in lines[:-2]]
        summary = json.loads(lines[-1][1])
        print(
            f"train, {name}: {summary['features']} features, {summary['iterations']} passes of "
            f"{(stamps[-1] - stamps[0]) / (len(stamps) - 1):.3f} s, reading "
            f"{summary['reading_seconds']:.2f} s, all {run.seconds:.2f} s, {run.megabytes:.0f} MB, "
            f"objective {summary['objective']:.2f}, model {self.model.stat().st_size / 1e6:.0f} MB"
        )

    def pipe(self, name: str, source: str, *command: object, sink: str = "wc -c") -> None:
        words = shlex.join(map(str, [self.program, *command, "--threads", 1]))
        self.show(name, ["bash", "-c", f"set -o pipefail; {source} | {words} | {sink}"])

    def train_and_tag(self, name: str, data: Path, templates: Path, *more: object) -> None:
        self.train(name, data, templates, *more)
        self.pipe(f"tag, {name}", repeated(data), "tag", "-m", self.model, "--output", "labels")

    def tokens(self, sizes: Sequence[int] = (400_000, 2_000_000, 4_000_000), *more: object) -> None:
        for size in sizes:
            data = self.data(synthetic.write_columns, size)
            self.train_and_tag(f"{size} tokens", data, self.templates(5, PAIRS), *more)

    def large(self) -> None:
        self.tokens([20_000_000])

    def limited(self) -> None:
        data = self.data(synthetic.write_columns, 20_000_000)
        self.train("20000000 tokens in 2 GB", data, self.templates(5, PAIRS), "--memory", "2G")

    def shapes(self) -> None:
        few = ("--max-iterations", 4, "-a", "sdca")
        for factor in (1, 10, 50):
            data = self.data(synthetic.write_columns, 400_000, 95 * factor)
            self.train_and_tag(f"length {95 * factor}", data, self.templates(5, PAIRS), *few)
        for factor in (1, 10, 50):
            data = self.data(synthetic.write_columns, 100_000)
            self.train_and_tag(f"{10 * factor} attributes", data, self.templates(10 * factor), *few)
        for factor in (1, 10, 50):
            data = self.data(synthetic.write_columns, 100_000, 95, 4 * factor)
            self.train_and_tag(f"{4 * factor} labels", data, self.templates(5, PAIRS), *few)

    def segmentation(self) -> None:
        for size, length in ((2, 95), (20, 95), (100, 95), (20, 950), (20, 4750)):
            data = self.data(synthetic.write_text, size * 500_000, length)
            self.pipe(f"segment, {size / 2}M characters by {length}", repeated(data), "segment")

    def fit(self, shape: Sequence[int], iterations: int) -> list[object]:
        data = self.data(synthetic.write_series, *shape)
        command = [self.program, "hmm", "fit", data, "-k", shape[3], "-o", self.model, "-q"]
        limits = ["--restarts", 1, "--tolerance", 0, "--max-iterations", iterations]
        return [*command, *limits, "--threads", 1]

    def baum_welch(self) -> None:
        usual = (100_000, 100, 13, 16)
        for axis, name in enumerate(("rows", "length", "columns", "states")):
            for factor in (1, 10, 50)[min(axis, 1) : 2 if name == "states" else 3]:
                shape = [size * (factor if k == axis else 1) for k, size in enumerate(usual)]
                self.show(f"10 iterations, {shape[axis]} {name}", self.fit(shape, 10))

    def streams(self) -> None:
        columns = self.data(synthetic.write_columns, 2_000_000)
        text = self.data(synthetic.write_text, 10_000_000, 95)
        self.train("for streams", columns, self.templates(5, PAIRS), "--max-iterations", 2)
        for size in (1e8, 1e9):
            self.pipe(f"tag {size:g} bytes", repeated(columns, size), "tag", "-m", self.model)
            self.pipe(f"segment {size:g} bytes", repeated(text, size), "segment")

    def long_sequence(self) -> None:
        self.show("fit", self.fit((10_000, 10_000, 1, 4), 10))
        for rows in (10**6, 10**8):
            source = f"(yes $'41.5\\n62.25' || true) | head -n {rows}"
            self.pipe(f"score {rows} rows", source, "hmm", "score", "-m", self.model, sink="cat")

    def compare(self, name: str, command: Sequence[object]) -> None:
        """Memory is that of the largest process."""
        if self.prepare:
            return
        launches: tuple[list[str], ...] = ([], namespaces.on_loopback(2))
        runs = [[process.run([*mpi, *command, "--json"]) for mpi in launches] for _ in range(5)]
        for ranks, own in enumerate(zip(*runs, strict=True), 1):
            summary = json.loads(own[0].output)
            print(
                f"{name}, {ranks} ranks: {median(run.seconds for run in own):.2f} s, "
                f"{max(run.megabytes for run in own):.0f} MB, {summary['iterations']} iterations, "
                f"{summary.get('objective') or summary['log_likelihood']:.2f}"
            )

    def seg_command(self) -> list[object]:
        data, templates = self.seg or (
            self.data(synthetic.write_columns, 2_000_000),
            self.templates(5, PAIRS),
        )
        options = ["-t", templates, "--c2", 0.5, "--threads", 1, "-q"]
        return [self.program, "train", data, "-o", self.model, *options]

    def ranks(self) -> None:
        self.compare("seg", self.seg_command())

    def hmm_ranks(self) -> None:
        self.compare("Baum-Welch", self.fit((1_000_000, 100, 13, 16), 50))

    def hosts(self) -> None:
        with namespaces.hosts(4) as launch:
            self.show("seg, 4 namespaces", launch([*self.seg_command(), "--json"]))


def repeated(path: Path, size: float = 1) -> str:
    """A shell command that prints a file, over and over until there are `size` bytes."""
    times = -(-int(size) // path.stat().st_size)
    return f"for _ in $(seq {times}); do cat {shlex.quote(str(path))}; done"


def main() -> None:
    parts = ["tokens", "large", "limited", "shapes", "segmentation", "baum_welch", "streams"]
    parts += ["long_sequence", "ranks", "hmm_ranks"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("work", type=Path, help="a folder for the corpora, which are kept")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; and as root, hosts")
    parser.add_argument("--seg", nargs=2, type=Path, default=[], metavar=("DATA", "TEMPLATE"))
    parser.add_argument("--prepare", action="store_true", help="only write the corpora")
    given = parser.parse_args()
    if unknown := set(given.parts) - {*parts, "hosts"}:
        parser.error(f"there is no part {min(unknown)}")
    given.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(given.program, given.work, given.seg, given.prepare)
    for part in given.parts or parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
