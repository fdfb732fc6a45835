"""The training jobs that are measured, and the speed each must reach."""

import hashlib
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Workload:
    name: str
    train: Path
    test: Path
    template: Path
    c1: float
    c2: float
    max_iterations: int | None
    target: float | None  # How many times faster than CRFsuite training must be.

    def fingerprint(self) -> str:
        """Changes with anything that would change a peer's results."""
        digest = hashlib.sha256(repr((self.c1, self.c2, self.max_iterations)).encode())
        for path in (self.train, self.test, self.template):
            digest.update(path.read_bytes())
        return digest.hexdigest()


# name: template, c1, c2, iteration limit, target
STANDARD = {
    "chunk": ("chunk.tpl", 0.0, 0.5, None, 50),
    "ner": ("word.tpl", 0.1, 0.1, 100, 15),
    "pos": ("word.tpl", 0.0, 0.5, None, 50),
    "morph": ("word.tpl", 0.0, 0.5, None, 30),
    "seg": ("seg.tpl", 0.0, 0.5, None, 100),
}


def standard(name: str, data: Path, work: Path) -> Workload:
    """One of the standard workloads, its column files written to `work` if they are not there."""
    recipes = data / "workloads"
    if not (recipes / "prepare.py").is_file() or not (data / "data").is_dir():
        sys.exit(
            f"{data}: the benchmark's corpora are missing. Give --data a folder that holds data/ "
            "and workloads/, or measure a corpus of your own with --custom TRAIN TEST TEMPLATE."
        )
    train, test = work / f"{name}.train", work / f"{name}.test"
    if not (train.exists() and test.exists()):
        subprocess.run([sys.executable, recipes / "prepare.py", work, name], check=True)
    template, c1, c2, max_iterations, target = STANDARD[name]
    return Workload(name, train, test, recipes / template, c1, c2, max_iterations, target)


def custom(train: Path, test: Path, template: Path, c1: float, c2: float) -> Workload:
    """Any other corpus; the target is set for L2 alone."""
    target = 25 if c1 == 0 else None
    return Workload(f"custom-{train.stem}", train, test, template, c1, c2, None, target)
