"""Runs a program and measures its time and peak memory."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    megabytes: float


def run(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Run:
    # ru_maxrss survives fork and exec, so a child of this process would be charged for our
    # memory. GNU time is a parent of about a megabyte.
    launcher = shutil.which("time")
    if launcher is None:
        sys.exit("measuring memory needs GNU time (the Debian package `time`)")
    words = [str(word) for word in command]
    with tempfile.NamedTemporaryFile("r") as usage, tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        status = subprocess.call(
            [launcher, "-f", "%M", "-o", usage.name, *words], stdout=output, env=environment
        )
        seconds = time.perf_counter() - start
        if status != 0:
            sys.exit(f"exit status {status} from: {' '.join(words)}")
        output.seek(0)
        return Run(output.read().decode(), seconds, int(usage.read()) * 1024 / 1e6)
