"""Published figures and accuracy floors, on the corpora beside the checkout."""

import gzip
import json
from pathlib import Path

import pytest


def scores(cli, train, test, *flags, reading=()):
    summary = json.loads(cli("train", train, "-o", "m", "--json", "--threads", 2, *flags, *reading))
    return summary | json.loads(cli("eval", test, "-m", "m", "--json", *reading))


def test_chunking_reaches_crfsuites_optimum(cli, shared):
    data = shared / "data/conll2000"
    result = scores(
        cli,
        data / "train.txt.gz",
        data / "test.txt",
        "-t",
        shared / "workloads/chunk.tpl",
        "--c2",
        0.5,
    )
    assert result["features"] == 456_468
    assert result["objective"] == pytest.approx(8930.39, rel=1e-4)
    assert result["f1"] == pytest.approx(0.9365, abs=0.001)


def test_chunk_preset(cli, shared):
    data = shared / "data/conll2000"
    assert scores(cli, data / "train.txt.gz", data / "test.txt", "--task", "chunk")["f1"] > 0.94


@pytest.mark.parametrize(
    ("flags", "floor"), [(["--task", "pos"], 0.949), (["--model", "hmm"], 0.915)]
)
def test_parts_of_speech(cli, shared, flags, floor):
    train, test = (shared / f"data/ud/en_ewt-ud-{part}.conllu.gz" for part in ("train", "test"))
    assert scores(cli, train, test, *flags, reading=["--fields", "form,xpos"])["accuracy"] > floor


def test_entities_from_words_alone(cli, shared):
    data = shared / "data/conll2002"
    for name, text in (
        ("train", gzip.decompress((data / "esp.train.gz").read_bytes())),
        ("test", (data / "esp.testb").read_bytes()),
    ):
        Path(name).write_bytes(
            b"\n".join(b" ".join(line.split()[::2]) for line in text.splitlines())
        )
    assert (
        scores(cli, "train", "test", "--task", "ner", reading=["--encoding", "Latin-1"])["f1"]
        > 0.81
    )
