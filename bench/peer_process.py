"""One step of a peer, alone in its process so that the peak memory is that step's.

Times are processor time: on one thread that is the time on an idle machine, so a busy one
cannot make a peer look slow. Making the attributes is never timed.
"""

import json
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

from bench import columns, scores

Job = dict[str, Any]  # A Workload's fields, with "module" and "model".


def examples(job: Job, part: str) -> Iterator[tuple[columns.Attributes, list[str]]]:
    template = columns.Template(Path(job["template"]))
    for sentence in columns.sentences(Path(job[part])):
        yield template.expand(sentence), columns.labels(sentence)


def train_crfsuite(job: Job) -> dict[str, Any]:
    trainer = import_module("pycrfsuite").Trainer(verbose=False)
    for attributes, labels in examples(job, "train"):
        trainer.append(attributes, labels)
    for option in ("c1", "c2", "max_iterations"):
        if job[option] is not None:
            trainer.set(option, job[option])
    start = time.process_time()
    trainer.train(job["model"])
    seconds = time.process_time() - start
    log = trainer.logparser
    return {
        "train_seconds": seconds,
        "objective": log.last_iteration["loss"],
        "features": log.featgen_num_features,
        "iterations": len(log.iterations),
    }


def train_underthesea(job: Job) -> dict[str, Any]:
    # It has a weight for every pair of labels, seen or not, so its objective is not comparable.
    trainer = import_module("underthesea_core").CRFTrainer(
        l1_penalty=job["c1"], l2_penalty=job["c2"], max_iterations=job["max_iterations"], verbose=0
    )
    attributes, labels = zip(*examples(job, "train"), strict=True)
    start = time.process_time()
    trainer.train(attributes, labels).save(job["model"])
    return {"train_seconds": time.process_time() - start}


def open_tagger(module: str, model: str) -> Any:
    package = import_module(module)
    if module == "crfs":
        return package.Model.open(model)
    if module == "underthesea_core":
        tagger = package.CRFTagger()
        tagger.load(model)
    else:
        tagger = package.Tagger()
        tagger.open(model)
    return tagger


def train(job: Job) -> dict[str, Any]:
    return train_crfsuite(job) if job["module"] == "pycrfsuite" else train_underthesea(job)


def tag(job: Job) -> dict[str, Any]:
    tagger = open_tagger(job["module"], job["model"])
    seconds = 0.0
    stream = examples(job, "train")
    while batch := list(islice(stream, 1000)):
        start = time.process_time()
        for attributes, _ in batch:
            tagger.tag(attributes)
        seconds += time.process_time() - start
    guesses = (label for attributes, _ in examples(job, "test") for label in tagger.tag(attributes))
    return {"tag_seconds": seconds, "score": scores.score(Path(job["test"]), guesses)}


if __name__ == "__main__":
    step = {"train": train, "tag": tag}[sys.argv[1]]
    print(json.dumps(step(json.loads(sys.argv[2]))))
