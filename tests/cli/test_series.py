import json
import random
import re
from pathlib import Path

import pytest

DRAW = random.Random(0)
ROWS = [
    (day // 30, day, round(DRAW.gauss(5 * (day // 10 % 2), 1), 2), round(DRAW.random(), 2))
    for day in range(60)
]
CLEAN = "id,day,x,y\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)


@pytest.fixture
def fit(cli):
    return lambda text, *flags: json.loads(
        cli("hmm", "fit", "-o", "m", "--json", *flags, text=text)
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffA title\r\n\r\n" + CLEAN.replace("\n", "\r\n") + ",,,\r\n",
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  ").rstrip(),
        '"' + CLEAN.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    ],
    ids=["title", "semicolons", "tabs", "spaces", "quotes"],
)
def test_a_table_as_people_save_it(fit, text):
    flags = ("-k", 2, "--id", "id", "--columns", "x,y")
    assert fit(text, *flags) == fit(CLEAN, *flags)


def test_fit_score_decode_and_sample(cli, fit):
    summary = fit(CLEAN, "-k", 2, "--id", "id", "--columns", "x")
    assert summary["converged"] and summary["sequences"] == 2
    assert summary["parameters"]["means"] == pytest.approx([0, 5], abs=0.5)
    scores = json.loads(cli("hmm", "score", "-m", "m", "--id", "id", "--json", text=CLEAN))
    assert scores["log_likelihood"] == summary["log_likelihood"]
    for decoder in ("viterbi", "posterior", "filter"):
        rows = cli(
            "hmm", "decode", "-m", "m", "--decoder", decoder, "--marginals", text=CLEAN
        ).splitlines()
        assert (
            sum(row.split(",")[1] == str(day // 10 % 2) for day, row in enumerate(rows[1:])) >= 59
        )
    again = fit(cli("hmm", "sample", "-m", "m", "-n", 3000), "--labels", "state")
    assert sorted(again["parameters"]["means"]) == pytest.approx(
        summary["parameters"]["means"], abs=0.2
    )


def test_forecasts(cli, fit):
    fit("x,s\n0,a\n2,a\n100,b\n102,b\n101,b\n1,a\n", "--labels", "s")
    rows = cli("hmm", "forecast", "-m", "m", "-n", 2, text="x\n0\n100\n1\n\n0\n101\n").splitlines()
    assert rows[0] == "sequence,step,x,p_a,p_b" and len(rows) == 5
    stays = [1 / 2, 1 / 4 + 1 / 6, 1 / 3, 1 / 6 + 2 / 9]
    for k, (row, p) in enumerate(zip(rows[1:], stays, strict=True)):
        expected = [k // 2, k % 2 + 1, p + 101 * (1 - p), p, 1 - p]
        assert list(map(float, row.split(","))) == pytest.approx(expected, abs=1e-6)
    text = "act,sky\nwalk,sun\nshop,rain\nshop,rain\nshop,rain\nwalk,sun\n"
    fit(text, "--emission", "categorical", "--labels", "sky")
    assert cli("hmm", "forecast", "-m", "m", text="act\nwalk\nshop\n") == (
        "sequence,step,act,probability,p_sun,p_rain\n0,1,shop,0.666667,0.333333,0.666667\n"
    )
    assert ":3: no state" in cli("hmm", "forecast", "-m", "m", text="act\nwalk\nwalk\n", fails=True)


def test_priors(fit):
    text = "x,s\n0,a\n2,a\n9,b\n7,b\n"
    priors = ["transitions=3,1,1,3", "means=4", "means_weight=2", "floor=100"]
    fitted = fit(text, "--labels", "s", *(f"--prior={prior}" for prior in priors))["parameters"]
    assert fitted["transitions"] == pytest.approx([0.75, 0.25, 0, 1])
    assert fitted["means"] == pytest.approx([2.5, 6]) and fitted["covariances"] == [100, 100]


def test_labels_are_the_numbers_of_an_earlier_models_states(cli, fit):
    fit("9 8 9 0 1 0", "-k", 2)
    again = fit("x,s\n9,1\n8,1\n0,0\n2,0\n", "--init", "m", "--labels", "s", "--columns", "x")
    assert again["parameters"]["means"] == pytest.approx([1, 8.5])
    labelled = ["hmm", "fit", "--init", "m", "--labels", "s", "-o", "n"]
    assert "m has no state 'hot'" in cli(*labelled, text="x,s\n9,hot\n1,0\n", fails=True)


@pytest.mark.parametrize("group", ["hmm", "speech", "mrf"])
def test_help_explains_each_argument_and_gives_an_example(cli, group):
    names = re.findall(r"^  (\w+)  ", cli(group, "--help").partition("Subcommands:")[2], re.M)
    assert len(names) >= 3
    for name in names:
        usage, _, example = cli(group, name, "--help").partition("Example:")
        assert example.split()[:3] == ["markova", group, name]
        assert all(flag in usage for flag in re.findall(r" (--[\w-]+)", example))
        for entry in re.findall(r"^  \S.*(?:\n {4,}.*)?", usage, re.M):
            assert re.search(r"\s{2,}[A-Za-z][a-z0-9-]", entry[2:]) or len(entry) > 40, entry


def test_symbols_with_some_labels(cli, fit):
    summary = fit(
        "act,sky\nwalk,sun\nwalk,\nshop,rain\n\nshop,rain\nNA,rain\n",
        "--emission",
        "categorical",
        "--labels",
        "sky",
    )
    assert (summary["states"], summary["symbols"], summary["sequences"]) == (
        ["sun", "rain"],
        ["walk", "shop"],
        2,
    )
    assert (
        cli("hmm", "decode", "-m", "m", text="act\nwalk\nshop\n")
        == "sequence,state\n0,sun\n0,rain\n"
    )
    assert ":3: the model has no symbol 'swim'" in cli(
        "hmm", "score", "-m", "m", text="act\nwalk\nswim\n", fails=True
    )
    assert fit("a b b a\nb a\n", "--emission", "categorical", "-k", 2)["sequences"] == 2
    assert "signal-hmm" in cli("tag", "-m", "m", fails=True)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (CLEAN, [], "'day' only rises"),
        ("x\n1\n2 kg\n3\n", [], ":3: expected 1 columns"),
        ("a;b\n1.234;1\n1,5;2\n", [], ":3: '1,5' has another decimal mark"),
        ("1\n2.5\n", ["--emission", "poisson"], ":2: 2.5 is not a whole number"),
        ("i,x\n1,1\n2,1\n1,3\n", ["--id", "i"], ":4: the sequence '1' has ended before"),
        ("1 3 2", ["--prior", "rates=2"], "unknown prior 'rates'; choose from start,"),
        ("1 3 2", ["--prior", "means"], "write NAME=NUMBER"),
        ("1 3 2", ["--prior", "means=high"], "'high' is not a number"),
        ("1 3 2", ["--prior", "means=inf"], "must be finite"),
        ("1 3 2", ["--prior", "transitions=1,2,3"], "3 values for 4 places"),
        ("1 3 2", ["--freeze", "rates"], "unknown parameter 'rates'"),
    ],
)
def test_faults(cli, text, flags, message):
    assert message in cli("hmm", "fit", "-k", 2, "-o", "m", *flags, text=text, fails=True)
    assert not Path("m").exists()
