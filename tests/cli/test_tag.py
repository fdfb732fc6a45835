import json
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def tag(cli, files):
    cli("train", "train.txt", "-t", "t.tpl", "-o", "m")
    return lambda *arguments, **keywords: cli("tag", "-m", "m", *arguments, **keywords)


def test_eval_of_tagged_output_equals_eval_with_the_model(cli, tag):
    assert cli("eval", text=tag("test.txt")) == cli("eval", "test.txt", "-m", "m")


@pytest.mark.parametrize(
    "flags", [["--marginals"], ["--output", "jsonl", "--nbest", 2], ["--sample", 2]]
)
def test_threads_change_nothing(tag, flags):
    Path("big.txt").write_text((Path("train.txt").read_text() + "\n") * 8)
    assert tag("big.txt", "--threads", 1, *flags) == tag("big.txt", "--threads", 3, *flags)


def test_a_pipe_is_answered_before_it_closes(program, tag):
    with subprocess.Popen(
        [program, "tag", "-m", "m"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        for _ in range(3):
            process.stdin.write("in\nL1\n\n")
            process.stdin.flush()
            assert [process.stdout.readline() for _ in range(3)] == ["in\tO\n", "L1\tB-LOC\n", "\n"]


def test_nbest_marginals_and_spans_agree(tag):
    line = json.loads(
        tag("--output", "jsonl", "--nbest", 1000, "--marginals", text="and\nN1\nN2\n")
    )
    paths = line["nbest"]
    assert len(paths) == 125 and line["tokens"] == ["and", "N1", "N2"] and line["spans"]

    def total(holds):
        return pytest.approx(sum(path["probability"] for path in paths if holds(path)), abs=1e-4)

    assert total(lambda path: True) == 1
    assert line["marginals"][1] == total(lambda path: path["labels"][1] == line["labels"][1])
    for span in line["spans"]:
        assert span["probability"] == total(lambda path, span=span: span in path["spans"])
    assert tag("--nbest", 2, text="and\nN1\nN2\n").startswith(
        f"# 0 {line['probability']:.6f}\nand\tO\n"
    )


def test_constraints(tag):
    def labels(*arguments, text="in\nL1\nin\nL2\n"):
        return tag("--output", "labels", *arguments, text=text).split()

    assert labels().count("B-LOC") == 2
    assert labels("--once", "LOC", "--scheme", "bio").count("B-LOC") == 1
    assert labels("--forbid", "B-LOC", "")[-1] != "B-LOC"
    assert labels("--given", text="in ?\nL1 B-PER|I-PER\n") == ["O", "B-PER"]
    assert ":3: no labelling" in tag(
        "--given", "--scheme", "bio", text="in O\n\nL1 I-PER\n", fails=True
    )
    assert ":1: 'X' is not one of the labels" in tag("--given", text="in X\n", fails=True)
    assert "10^8" in tag("--decoder", "exhaustive", text="a\n" * 12, fails=True)


def test_words_keep_the_lines_of_the_input(cli):
    cli(
        "train",
        "--format",
        "segmented",
        "-o",
        "m",
        "--c2",
        "0.01",
        text="我们 喜欢 书\n书 喜欢 我们\n",
    )
    assert (
        cli("tag", "-m", "m", "--output", "words", text="我们喜欢书\n\n书\n")
        == "我们 喜欢 书\n\n书\n"
    )


def test_colons_survive(cli):
    cli("train", "-o", "m", text="9:45 :\nnow X\n")
    assert cli("tag", "-m", "m", text="9:45\nnow\n") == "9:45\t:\nnow\tX\n\n"


def test_inspect_and_convert(cli, files):
    cli("train", "train.txt", "--model", "hmm", "-o", "hmm")
    cli("convert", "hmm", "crf", "--model", "crf")
    assert json.loads(cli("inspect", "crf", "--json"))["kind"] == "crf"
    assert "Strongest transitions" in cli("inspect", "hmm")
    assert cli("tag", "test.txt", "-m", "hmm", "--marginals") == cli(
        "tag", "test.txt", "-m", "crf", "--marginals"
    )


def test_nbest_lists_every_path_of_a_few_labels(cli):
    cli("train", "-o", "few", text="a A\nb B\nb A\n")
    paths = json.loads(cli("tag", "-m", "few", "--nbest", 9, "--output", "jsonl", text="a\nb\na\n"))
    assert len({tuple(path["labels"]) for path in paths["nbest"]}) == 8
    assert sum(path["probability"] for path in paths["nbest"]) == pytest.approx(1, abs=1e-4)


def test_runs_of_plain_labels_are_scored_as_fields(cli):
    rows = "a au au\nb au ti\nc O O\nd yr yr\n"
    scores = json.loads(cli("eval", "--runs", "--json", text=rows))
    assert (scores["truth"], scores["guessed"], scores["correct"]) == (2, 3, 1)
