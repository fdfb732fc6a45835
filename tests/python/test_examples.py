"""The five workflows, each run as a user runs it. They test whichever markova Python imports, so
this file also serves for an installed wheel."""

import itertools
import os
import re
import string
import subprocess
import sys
from pathlib import Path

import markova
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
EXPECTED = {
    "address_parser": [
        "'postcode': '4711'",
        "To review in 'Eastwick 20304 Birch Walk 7'",
        "correction: .'town', 'postcode', 'street', 'street', 'number'",
    ],
    "citation_parser": [
        r"Parse 1 of 'D\. Delta.*\n  author: D\. Delta .*\n  title: paths of least doubt",
        r"Parse [2-9] of 'E\. Epsilon.*\n.*\n  venue: Field Notes",
        r"F1 of venue: 0\.\d\d -> 1\.00",
    ],
    "regimes": ["Regimes: 2", r"Right on 9\d%", r"-0\.05, P\(wild\) = 1\.00"],
    "search_index": ["中华【人民】共和国", "【Nova Pad 3】支持", "生产的【云枢网关】"],
}


def run(name, folder, *arguments):
    environment = os.environ | {
        "PYTHONPATH": str(Path(markova.__file__).absolute().parents[1]),
        "OMP_NUM_THREADS": "1",  # On a busy machine, torch's threads spin waiting for each other.
    }
    command = [sys.executable, EXAMPLES / f"{name}.py", *arguments]
    return subprocess.check_output(command, cwd=folder, env=environment, encoding="utf-8")


@pytest.mark.parametrize("name", EXPECTED)
def test_an_example_does_its_job(name, tmp_path):
    output = run(name, tmp_path)
    for pattern in EXPECTED[name]:
        assert re.search(pattern, output), output


def test_the_transformer_example_learns_and_exports(tmp_path):
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("onnxscript")
    pytest.importorskip("onnxruntime")
    # Two-letter words are two pieces, and their first letter tells people from places.
    letters = string.ascii_lowercase
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
    transformers.set_seed(0)
    transformers.BertModel(config).save_pretrained(tmp_path / "encoder")
    (tmp_path / "encoder/vocab.txt").write_text("\n".join(pieces))
    orders = itertools.cycle(
        itertools.permutations(["p# B-PER\nq# I-PER", "l# B-LOC", "o O", "o O"])
    )
    whole = ["\n".join(next(orders)).replace("#", letter) + "\n" for letter in letters]
    (tmp_path / "train.txt").write_text("\n".join([*whole, "pa B-PER\nqa ?\no ?\n"]))
    (tmp_path / "test.txt").write_text("o O\nlb B-LOC\no O\npc B-PER\nqd I-PER\n")

    options = ["--encoder=encoder", "--steps=150", "--bf16", "--onnx=tagger.onnx"]
    output = run("transformer_crf", tmp_path, "train.txt", "test.txt", *options)
    assert "Strict F1: 100.00" in output
    assert re.search(r"PER at 7:12 with (0\.[5-9]\d|1\.00): pc qd", output), output
