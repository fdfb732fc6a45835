import gzip
import json
import signal
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("files")


@pytest.fixture
def train(cli):
    def run(*arguments, data="train.txt", model="m"):
        return json.loads(cli("train", data, "-t", "t.tpl", "-o", model, "--json", *arguments))

    return run


def test_summary_and_development_score(cli, train):
    summary = train("--dev", "test.txt")
    assert summary["converged"] and summary["labels"] == 5 and summary["algorithm"] == "sdca"
    assert (
        summary["development"]
        == json.loads(cli("eval", "test.txt", "-m", "m", "--json"))["f1"]
        > 0.9
    )


@pytest.mark.parametrize("algorithm", ["sdca", "lbfgs", "l2sgd", "ap", "pa", "arow"])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_named_algorithm_runs_learns_and_repeats(train, algorithm, threads):
    Path("big.txt").write_text((Path("train.txt").read_text() + "\n") * 12)
    arguments = ("-a", algorithm, "--threads", threads, "--max-iterations", 15, "--dev", "test.txt")
    summary = train(*arguments, data="big.txt")
    train(*arguments, data="big.txt", model="again")
    assert summary["algorithm"] == algorithm and summary["development"] > 0.85
    assert Path("m").read_bytes() == Path("again").read_bytes()


def test_stop_reasons(train):
    assert train("--max-iterations", 2)["stop"] == "iteration limit"
    patient = train("-a", "ap", "--dev", "test.txt", "--patience", 2)
    assert "development" in patient["stop"] and patient["iterations"] < 100


def test_a_file_as_windows_saves_it_gives_the_same_model(train):
    text = "\ufeff" + Path("train.txt").read_text().replace(" ", "\t").replace("\n", "\r\n")
    Path("windows.gz").write_bytes(gzip.compress(text.encode("utf-16-le")))
    train()
    train("--encoding", "UTF-16", data="windows.gz", model="again")
    assert Path("m").read_bytes() == Path("again").read_bytes()


def test_init_adds_labels_and_keeps_what_the_new_data_lacks(cli, train):
    train()
    Path("more.txt").write_text("on O\nMonday B-DAY\n\n" * 20 + "in O\nL1 B-LOC\n")
    assert json.loads(cli("train", "more.txt", "--init", "m", "-o", "m", "--json"))["labels"] == 6
    tagged = cli("tag", "-m", "m", "--output", "labels", text="on\nMonday\n\nmet\nP3\n")
    assert tagged.split() == ["O", "B-DAY", "O", "B-PER"]


def test_partial_labels(train):
    lines = Path("train.txt").read_text().splitlines()
    vague = [
        line.replace(" O", " ?")
        if k % 3 == 0
        else line.replace("B-PER", "B-PER|I-PER")
        if k % 3 == 1
        else line
        for k, line in enumerate(lines)
    ]
    Path("vague.txt").write_text("\n".join(vague))
    summary = train("--partial", "--dev", "test.txt", data="vague.txt")
    assert summary["labels"] == 5 and summary["development"] > 0.9


def test_word_lists_travel_in_the_model(cli):
    Path("lists").mkdir()
    Path("lists/t.tpl").write_text('U:%x[0,0|lower|in "towns.txt"]\nB')
    Path("lists/towns.txt").write_text("Rome\nOslo\n")
    cli(
        "train",
        "-t",
        "lists/t.tpl",
        "-o",
        "m",
        text="in O\nRome TOWN\n\n" * 9 + "in O\nit O\n\n" * 9,
    )
    Path("lists/towns.txt").unlink()
    assert cli("tag", "-m", "m", "--output", "labels", text="in\nOSLO\n").split() == ["O", "TOWN"]


def test_compare_agrees_with_train_and_eval(cli, train):
    rows = json.loads(cli("compare", "train.txt", "test.txt", "-t", "t.tpl", "--json"))["models"]
    assert [row["model"] for row in rows] == ["naive-bayes", "hmm", "maxent", "memm", "crf"]
    for row in rows:
        assert train("--model", row["model"], "--dev", "test.txt")["development"] == row["f1"]
    assert len(cli("compare", "train.txt", "test.txt", "--task", "ner").splitlines()) == 6


def test_ctrl_c_leaves_the_earlier_model(program):
    Path("m").write_text("earlier")
    command = [
        program,
        "train",
        "train.txt",
        "-o",
        "m",
        "-a",
        "ap",
        "--max-iterations",
        "100000000",
    ]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == -signal.SIGINT
    assert Path("m").read_text() == "earlier" and len(list(Path().iterdir())) == 4


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        (["-o", "absent/m"], "a b c\nd\n", "cannot write absent/m"),
        (["train.txt", "-o", "train.txt"], "", "would overwrite"),
        (["-o", "m"], "\n", "no sequences"),
        (
            ["-o", "m"],
            "\ufeffa A\r\n" + "b" * 10_000 + " B\r\nc\r\n",
            ":3: expected 2 columns as on line 1, found 1",
        ),
        (["-o", "m", "--c2", "abc"], "a A\n", "c2 must be a number from 0"),
        (["-o", "m", "-a", "ap", "--c1", "1"], "a A\n", "has no option c1"),
        (["-o", "m", "--task", "ner", "-t", "t.tpl"], "a A\n", "one or the other"),
        (["-o", "m", "--scheme", "bioes"], "a B-X\nb O\n", "not those of the scheme"),
        (["-o", "m", "--partial", "--model", "memm"], "a A\nb ?\n", "choose crf"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_faults_are_named_and_nothing_is_written(cli, arguments, text, message):
    assert message in cli("train", *arguments, text=text, fails=True)
    assert not Path("m").exists()
