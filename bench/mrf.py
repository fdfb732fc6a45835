"""All exact marginals of UAI networks beside pgmpy and pyAgrum: python -m bench.mrf [NETWORK...].

Each side runs in a process of its own, on one thread. The time is from a model in memory to every
marginal under the evidence, with the choice of an order. Memory is the process's peak, and how far
one inference raised it. pgmpy has two exact methods, and the faster that finishes counts.
"""

import argparse
import json
import os
import resource
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench import process, report
from bench.python import ROOT

SHARED = ROOT.parent / "shared/data/uai"
NETWORKS = ["Promedus_24", "CSP_12", "Grids_12", "Segmentation_11"]
PEERS = {"pgmpy": (["pgmpy_elimination", "pgmpy_tree"], 20), "pyAgrum": (["pyagrum"], 2)}
MEMORY_CAP = 8 << 30

Work = Callable[[], list[Any]]


def parsed(path: Path) -> tuple[list[int], list[tuple[list[int], Any]], dict[int, int]]:
    """For the peers, whose own UAI readers are slower than their inference."""
    words = iter(path.read_text().split()[1:])

    def counted(kind: type) -> list[Any]:
        return [kind(next(words)) for _ in range(int(next(words)))]

    sizes = counted(int)
    scopes = [counted(int) for _ in range(int(next(words)))]
    tables = [(s, np.reshape(counted(float), [sizes[v] for v in s])) for s in scopes]
    return sizes, tables, evidence_of(path)


def evidence_of(path: Path) -> dict[int, int]:
    file = Path(f"{path}.evid")
    numbers = list(map(int, file.read_text().split()))[1:] if file.exists() else []
    return dict(zip(numbers[::2], numbers[1::2], strict=True))


def markova(path: Path) -> Work:
    from markova import mrf

    field, evidence = mrf.Field.read(path), evidence_of(path)

    def work() -> list[Any]:
        marginals = field.infer(evidence, threads=1).marginals
        return [p for v, p in marginals.items() if v not in evidence]

    return work


def pyagrum(path: Path) -> Work:
    import pyagrum as gum

    sizes, tables, evidence = parsed(path)
    gum.setNumberOfThreads(1)
    model = gum.MarkovRandomField()
    for v, size in enumerate(sizes):
        model.add(gum.RangeVariable(f"v{v}", "", 0, size - 1))
    products: dict[tuple[int, ...], Any] = {}  # It takes one factor for each set of variables.
    for scope, table in tables:
        key = tuple(sorted(scope))
        products[key] = products.get(key, 1) * table.transpose(np.argsort(scope))
    for key, table in products.items():
        factor = model.addFactor([f"v{v}" for v in key])
        order = [key.index(int(name[1:])) for name in reversed(factor.names)]
        factor.fillWith(table.transpose(order).ravel().tolist())

    def work() -> list[Any]:
        engine = gum.ShaferShenoyMRFInference(model)
        engine.setEvidence({f"v{v}": state for v, state in evidence.items()})
        engine.makeInference()
        return [engine.posterior(v).toarray() for v in range(len(sizes)) if v not in evidence]

    return work


def pgmpy_model(path: Path) -> tuple[Any, list[str], dict[str, int]]:
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.models import DiscreteMarkovNetwork

    sizes, tables, evidence = parsed(path)
    model = DiscreteMarkovNetwork()
    model.add_nodes_from(f"v{v}" for v in range(len(sizes)))
    for scope, table in tables:
        model.add_edges_from((f"v{a}", f"v{b}") for a in scope for b in scope if a < b)
        model.add_factors(DiscreteFactor([f"v{v}" for v in scope], table.shape, table))
    free = [f"v{v}" for v in range(len(sizes)) if v not in evidence]
    return model, free, {f"v{v}": state for v, state in evidence.items()}


def pgmpy_elimination(path: Path) -> Work:
    from pgmpy.inference import VariableElimination

    model, free, evidence = pgmpy_model(path)

    def work() -> list[Any]:
        engine = VariableElimination(model)
        return [engine.query([v], evidence, show_progress=False).values for v in free]

    return work


def pgmpy_tree(path: Path) -> Work:
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.inference import BeliefPropagation

    model, free, evidence = pgmpy_model(path)
    for v, state in evidence.items():  # So that one calibration gives every marginal.
        size = model.get_cardinality(v)
        model.add_factors(DiscreteFactor([v], [size], np.eye(size)[state]))

    def work() -> list[Any]:
        engine = BeliefPropagation(model)
        engine.calibrate()
        beliefs = sorted(engine.get_clique_beliefs().values(), key=lambda b: b.values.size)
        homes = [next(b for b in beliefs if v in b.variables) for v in free]
        return [
            b.marginalize([u for u in b.variables if u != v], inplace=False).values
            for v, b in zip(free, homes, strict=True)
        ]

    return work


def side(name: str, path: Path, patience: int) -> dict[str, Any]:
    def give_up(*_: object) -> None:
        raise TimeoutError(f"over {patience} s")

    work = globals()[name](path)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    signal.signal(signal.SIGALRM, give_up)
    times: list[float] = []
    try:
        while sum(times) < 1:
            signal.alarm(patience)
            start = time.perf_counter()
            marginals = work()
            times.append(time.perf_counter() - start)
            if len(times) == 1:
                growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    except TimeoutError as error:
        return {"failure": str(error)}
    except Exception as error:
        return {"failure": type(error).__name__}
    finally:
        signal.alarm(0)
    if not all(np.isfinite(p).all() and p.any() for p in marginals):
        return {"failure": "overflow"}
    return {
        "seconds": float(np.median(times)),
        "growth": growth * 1024 / 1e6,
        "marginals": np.concatenate([p / p.sum() for p in marginals]).tolist(),
    }


def measure(name: str, path: Path, arguments: argparse.Namespace) -> dict[str, Any]:
    python = sys.executable if name == "markova" else arguments.peer_python
    command = [python, "-m", "bench.mrf", path, "--side", name, "--patience", arguments.patience]
    run = process.run(command, os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})
    return {**json.loads(run.output.splitlines()[-1]), "peak": run.megabytes}


def rows_of(path: Path, arguments: argparse.Namespace) -> list[report.Row]:
    def row(tool: str, figures: dict[str, Any], faster: str) -> report.Row:
        finished = "failure" not in figures
        return {
            "Network": path.stem,
            "Tool": tool,
            "Time": f"{figures['seconds'] * 1e3:,.2f} ms" if finished else figures["failure"],
            "markova is faster (target)": faster,
            "Peak, growth in MB": f"{figures['peak']:.0f}, {figures['growth']:.1f}"
            if finished
            else "-",
        }

    ours = measure("markova", path, arguments)
    if "failure" in ours:
        sys.exit(f"{path}: markova failed: {ours['failure']}")
    rows = [row("markova", ours, "")]
    for tool, (methods, target) in PEERS.items():
        tries = [measure(method, path, arguments) for method in methods]
        for one in tries:
            if "failure" not in one and not np.allclose(one["marginals"], ours["marginals"]):
                sys.exit(f"{path}: the marginals of {tool} differ")
        best = min(tries, key=lambda one: one.get("seconds", np.inf))
        if "failure" in best:
            best = {"failure": "; ".join(dict.fromkeys(one["failure"] for one in tries))}
        rows.append(row(tool, best, report.speedup(best.get("seconds"), ours["seconds"], target)))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.mrf", description=__doc__)
    add = parser.add_argument
    add("networks", nargs="*", type=Path, default=[SHARED / f"{name}.uai" for name in NETWORKS])
    add("--peer-python", default=sys.executable, help="an interpreter that has the peers")
    add("--patience", type=int, default=120, help="seconds for each method (default: 120)")
    add("--side", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        print(json.dumps(side(arguments.side, arguments.networks[0], arguments.patience)))
    else:
        print(report.table([r for path in arguments.networks for r in rows_of(path, arguments)]))


if __name__ == "__main__":
    main()
