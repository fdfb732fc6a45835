"""Trains and tags beside python-crfsuite, checks that the answers agree and prints the ratios.

The exit status is 1 if the answers disagree. A missed speed target is only marked.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from bench import columns, peers, process, program, report, workloads
from bench.comparison import Comparison
from bench.workloads import Workload

ROOT = Path(__file__).resolve().parents[1]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="WORKLOAD",
        help=f"{', '.join(workloads.STANDARD)} (default: all)",
    )
    add(
        "--custom",
        nargs=3,
        type=Path,
        metavar=("TRAIN", "TEST", "TEMPLATE"),
        help="UTF-8 column files and a template of your own",
    )
    add("--c1", type=float, default=0.0, help="L1 penalty for --custom (default: 0)")
    add("--c2", type=float, default=0.5, help="L2 penalty for --custom (default: 0.5)")
    add("--peer", action="append", default=[], choices=peers.OPTIONAL, help="a further peer")
    add("--reuse-peer", action="store_true", help="take the peers' results from an earlier run")
    add(
        "--runs", type=int, default=3, help="markova's time is the median of this many (default: 3)"
    )
    add("--markova", type=Path, default=ROOT / "build/release/markova", help="the program")
    add("--data", type=Path, default=ROOT.parent / "shared", help="holds data/ and workloads/")
    add("--work", type=Path, default=ROOT / "build/bench", help="for corpora, models and results")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(workloads.STANDARD):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if not arguments.markova.is_file():
        parser.error(f"{arguments.markova} does not exist; run make, or give --markova")
    return arguments


def chosen_workloads(arguments: argparse.Namespace) -> list[Workload]:
    names = arguments.names or ([] if arguments.custom else workloads.STANDARD)
    chosen = [workloads.standard(name, arguments.data, arguments.work) for name in names]
    if arguments.custom:
        train, test, template = arguments.custom
        try:
            columns.Template(template)
            chosen.append(workloads.custom(train, test, template, arguments.c1, arguments.c2))
        except (OSError, ValueError) as error:
            sys.exit(str(error))
    return chosen


def compare(workload: Workload, arguments: argparse.Namespace) -> Comparison:
    work, reuse = arguments.work, arguments.reuse_peer
    ours = program.measure(arguments.markova.resolve(), workload, work, arguments.runs)
    reference = peers.measure(peers.REFERENCE, workload, work, reuse=reuse)
    # The other peers have stricter stopping rules, which must not count against them.
    capped = replace(workload, max_iterations=reference.iterations)
    others = [peers.measure(peers.OPTIONAL[p], capped, work, reuse=reuse) for p in arguments.peer]
    return Comparison(workload, ours, reference, others)


def main() -> None:
    arguments = parse_arguments()
    arguments.work.mkdir(parents=True, exist_ok=True)
    version = process.run([arguments.markova.resolve(), "--version"]).output.strip()
    comparisons = [compare(workload, arguments) for workload in chosen_workloads(arguments)]
    print(report.render(comparisons, version))
    if problems := [f"{c.workload.name}: {p}" for c in comparisons for p in c.disagreements()]:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
