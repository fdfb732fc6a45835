"""What a large fit may use: ranks, a limit on memory and a checkpoint (docs/scale.md)."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from markova import _core


@contextmanager
def resources_of(
    comm: Any,
    memory: str | int | None,
    checkpoint: str | os.PathLike[str] | None,
    every: float | None,
) -> Iterator[_core.Resources]:
    """For the length of a fit. If it succeeds, the checkpoint is deleted."""
    if comm is not None and not hasattr(comm, "Allreduce"):
        raise TypeError("comm must be an mpi4py communicator, such as MPI.COMM_WORLD")
    resources = _core.Resources(
        comm, None if memory is None else str(memory), os.fspath(checkpoint or ""), every
    )
    try:
        yield resources
    except BaseException:
        if comm is not None and comm.size > 1:  # The others would wait for this rank for ever.
            failure = f"markova: rank {comm.rank} of {comm.size} failed\n{traceback.format_exc()}"
            print(failure, end="", file=sys.stderr, flush=True)
            comm.Abort(1)
        raise
    resources.discard_checkpoint()
