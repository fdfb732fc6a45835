"""Measures the markova program: whole processes, from reading the input to writing the output."""

import json
import sys
from pathlib import Path
from statistics import median

from bench import process, scores
from bench.result import Result
from bench.workloads import Workload


def measure(program: Path, workload: Workload, work: Path, runs: int) -> Result:
    print(f"{workload.name}: running markova", file=sys.stderr)
    model = work / f"{workload.name}.markova.model"
    train = [program, "train", workload.train, "-t", workload.template, "-o", model]
    train += ["--c1", workload.c1, "--c2", workload.c2, "--json", "--quiet"]
    if workload.max_iterations is not None:
        train += ["--max-iterations", workload.max_iterations]
    tag = [program, "tag", "-m", model, "--output", "labels", "--threads", 1]

    # One thread goes last, so that its model is the one scored.
    two_threads = [process.run([*train, "--threads", 2]) for _ in range(runs)]
    one_thread = [process.run([*train, "--threads", 1]) for _ in range(runs)]
    summary = json.loads(one_thread[-1].output)
    return Result(
        tool="markova",
        tag_seconds=median(process.run([*tag, workload.train]).seconds for _ in range(runs)),
        score=scores.score(workload.test, process.run([*tag, workload.test]).output.split()),
        train_seconds=median(run.seconds for run in one_thread),
        train_megabytes=max(run.megabytes for run in one_thread),
        two_thread_seconds=median(run.seconds for run in two_threads),
        objective=summary["objective"],
        features=summary["features"],
        iterations=summary["iterations"],
    )
