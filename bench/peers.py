"""Installs the peers, runs them and keeps their results."""

import json
import os
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from bench import process
from bench.result import Result
from bench.workloads import Workload


@dataclass(frozen=True)
class Peer:
    package: str
    version: str
    module: str
    trains: bool = True  # Otherwise it tags with the reference's model.

    def __str__(self) -> str:
        return f"{self.package} {self.version}"


REFERENCE = Peer("python-crfsuite", "0.9.12", "pycrfsuite")
OPTIONAL = {
    peer.package: peer
    for peer in (
        Peer("crfs", "0.3.0", "crfs", trains=False),
        Peer("python-crfsuite-openmp", "1.1.3", "pycrfsuite"),
        Peer("underthesea-core", "3.3.2", "underthesea_core"),
    )
}


def install(peer: Peer, work: Path) -> Path:
    """Each peer gets a folder of its own, since two of them are called pycrfsuite."""
    folder = work / "peers" / f"{peer.package}-{peer.version}-{sys.implementation.cache_tag}"
    if not folder.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", folder, f"{peer.package}=={peer.version}"], check=True)
    return folder


def run(peer: Peer, workload: Workload, work: Path) -> Result:
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, (install(peer, work), Path(__file__).parents[1]))),
        "OMP_NUM_THREADS": "1",
        "RAYON_NUM_THREADS": "1",
    }
    model = work / f"{workload.name}.{(peer if peer.trains else REFERENCE).package}.model"
    job = json.dumps(asdict(workload) | {"module": peer.module, "model": model}, default=str)

    def step(name: str) -> process.Run:
        return process.run([sys.executable, "-m", "bench.peer_process", name, job], environment)

    figures = {}
    if peer.trains:
        training = step("train")
        figures = json.loads(training.output) | {"train_megabytes": training.megabytes}
    return Result(tool=str(peer), **figures, **json.loads(step("tag").output))


def measure(peer: Peer, workload: Workload, work: Path, *, reuse: bool) -> Result:
    """With `reuse`, an earlier result for the same input, options and version is enough."""
    cache = work / f"{workload.name}.{peer.package}.json"
    fingerprint = workload.fingerprint()
    if reuse and cache.exists():
        kept = json.loads(cache.read_text())
        if kept["fingerprint"] == fingerprint and kept["result"]["tool"] == str(peer):
            return Result(**kept["result"])
    print(f"{workload.name}: running {peer}", file=sys.stderr)
    result = run(peer, workload, work)
    cache.write_text(json.dumps({"fingerprint": fingerprint, "result": asdict(result)}, indent=2))
    return result
