"""An EM iteration and Viterbi beside hmmlearn's faster mode, from the same parameters.

Each side runs in a process of its own. Memory is the growth of its peak over the fit.
"""

import json
import os
import resource
import sys
from importlib import import_module
from statistics import geometric_mean
from typing import Any

import numpy as np

from bench import columns, process, report, workloads
from bench.python import ROOT, seconds

ITERATIONS = 3
# name: states, dimensions, covariance type, sequences, length
WORKLOADS = {
    "categorical, 17 states": (17, 0, "", 0, 0),
    "4 states, 1 dimension, 1 × 10⁶": (4, 1, "diag", 1, 10**6),
    "16 states, 13 diagonal, 2,000 × 100": (16, 13, "diag", 2000, 100),
    "16 states, 13 full, 2,000 × 100": (16, 13, "full", 2000, 100),
    "64 states, 13 diagonal, 10 × 10,000": (64, 13, "diag", 10, 10_000),
}


def problem(name: str) -> tuple[Any, list[int], dict[str, Any]]:
    states, size, kind, count, length = WORKLOADS[name]
    draw = np.random.default_rng(0)
    start: dict[str, Any] = {
        "startprob_": np.full(states, 1 / states),
        "transmat_": draw.dirichlet(np.ones(states), states),
    }
    if not kind:
        corpus = workloads.standard("pos", ROOT.parent / "shared", ROOT / "build/bench").train
        numbers: dict[str, int] = {}
        words = [
            [numbers.setdefault(row[0], len(numbers)) for row in rows]
            for rows in columns.sentences(corpus)
        ]
        start["emissionprob_"] = draw.dirichlet(np.ones(len(numbers)), states)
        return np.concatenate(words)[:, None], list(map(len, words)), start
    means = draw.normal(0, 2, (states, size))
    X = draw.normal(size=(count * length, size))
    for first in range(0, len(X), 10):
        X[first : first + 10] += means[draw.integers(states)]
    start["means_"] = means + draw.normal(0, 0.5, means.shape)
    start["covars_"] = np.tile(
        2 * (np.eye(size) if kind == "full" else np.ones(size)),
        (states, *[1] * (1 + (kind == "full"))),
    )
    return X, [length] * count, start


def side(package: str, name: str) -> dict[str, float]:
    X, lengths, start = problem(name)
    states, _, kind, _, _ = WORKLOADS[name]
    module = import_module(f"{package}.hmm")

    def fit(**more: Any) -> Any:
        options = {
            "n_iter": ITERATIONS,
            "tol": 0,
            "init_params": "",
            "implementation": "scaling",
            **more,
        }
        model = (
            module.GaussianHMM(states, kind, covars_prior=0.01, **options)
            if kind
            else module.CategoricalHMM(states, **options)
        )
        for attribute, value in start.items():
            setattr(model, attribute, value.copy())
        return model.fit(X, lengths)

    ours = package == "markova"
    one = {"threads": 1} if ours else {}
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    models = []
    figures = {"em": seconds(lambda: models.append(fit(**one)), 1) / ITERATIONS}
    figures["megabytes"] = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    if ours:
        figures["em"] = seconds(lambda: fit(**one), 5) / ITERATIONS
    figures["viterbi"] = seconds(lambda: models[0].decode(X, lengths), 5 if ours else 1)
    figures["score"] = models[0].monitor_.history[-1]
    figures["two"] = seconds(lambda: fit(threads=2), 5) / ITERATIONS if ours else 0
    return figures


def main() -> None:
    (ROOT / "build/bench").mkdir(parents=True, exist_ok=True)
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    rows, ratios = [], []
    for name in WORKLOADS:
        theirs, ours = (
            json.loads(
                process.run([sys.executable, "-m", "bench.hmm", package, name], environment).output
            )
            for package in ("hmmlearn", "markova")
        )
        if not np.isclose(theirs["score"], ours["score"], rtol=1e-8):
            sys.exit(f"{name}: the log-likelihoods differ: {theirs['score']} and {ours['score']}")
        ratios.append([theirs[job] / ours[job] for job in ("em", "viterbi")])
        rows.append(
            {
                "Workload": name,
                "EM, ms": f"{theirs['em'] * 1e3:.0f}, {ours['em'] * 1e3:.0f}",
                "Faster (target)": report.speedup(theirs["em"], ours["em"], 5),
                "Two threads (target)": report.speedup(ours["em"], ours["two"], 1.7),
                "Viterbi, ms": f"{theirs['viterbi'] * 1e3:.0f}, {ours['viterbi'] * 1e3:.0f}",
                "Memory, MB": f"{theirs['megabytes']:.0f}, {ours['megabytes']:.0f}",
            }
        )
    em, viterbi = map(geometric_mean, zip(*ratios, strict=True))
    means = f"EM {report.speedup(em, 1, 10)}, Viterbi {report.speedup(viterbi, 1, 5)}"
    print(
        report.table(rows),
        f"Geometric means: {means}.",
        sep="\n\n",
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(side(sys.argv[1], sys.argv[2])))
    else:
        main()
