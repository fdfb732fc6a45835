"""Tags a partitioned data set on a Dask cluster, with one model that is pickled once.

    python examples/dask_tagging.py MODEL 'text/*.txt' 'tagged/*.jsonl' [SCHEDULER]

Each line of the input is a sequence of tokens separated by spaces. Without the address of a
scheduler, a local cluster starts.
"""

import json
import sys
from collections.abc import Iterable
from typing import Any

import markova
from dask.bag.text import read_text
from dask.delayed import delayed
from dask.distributed import Client


def tag_partition(lines: Iterable[str], model: Any) -> list[str]:
    sequences = [line.split() for line in lines]
    return [
        json.dumps({"tokens": tokens, "labels": labels}, ensure_ascii=False)
        for tokens, labels in zip(sequences, model.predict(sequences), strict=True)
    ]


def main(model_path: str, source: str, target: str, scheduler: str | None = None) -> None:
    model: Any = markova.load(model_path)
    model.set_params(threads=1)  # Dask has a worker for each core.
    local = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    start: Any = Client
    with start(scheduler) if scheduler else start(**local) as client:
        shared = client.scatter(model, broadcast=True)  # Once to each worker, and not to each task.
        lines = read_text(source, encoding="utf-8")  # type: ignore[no-untyped-call]
        lines.map_partitions(tag_partition, delayed(shared)).to_textfiles(target)


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(*sys.argv[1:])
