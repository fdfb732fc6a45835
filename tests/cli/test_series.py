import json
import random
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
    ],
    ids=range(5),
)
def test_faults(cli, text, flags, message):
    assert message in cli("hmm", "fit", "-k", 2, "-o", "m", *flags, text=text, fails=True)
    assert not Path("m").exists()
