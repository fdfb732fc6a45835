"""`markova mrf`, on a chain 0 - 1 - 2 whose Z is 4 * 3 + 6 * 7 = 54."""

import gzip
import json
import math
from pathlib import Path

import pytest

NETWORK = "MARKOV\n3\n2 2 2\n2\n2 0 1\n2 1 2\n\n4\n1 2\n3 4\n\n4\n1 2\n3 4\n"


@pytest.fixture
def mrf(cli):
    Path("net").write_text(NETWORK)
    Path("seen").write_text("1 2 0\n")
    return lambda line, **more: cli("mrf", *line.split(), **more)


def test_graph_questions(mrf):
    assert mrf("cliques net") == "0 1\n1 2\n"
    assert len(json.loads(mrf("cliques net --all --json"))["cliques"]) == 5
    assert (mrf("separated net 0 2 --given 1"), mrf("separated net 0 1,2")) == ("yes\n", "no\n")
    assert mrf("blanket net 1") == "0 2\n"
    assert mrf("independences net --property global") == "{0} _|_ {2} | {1}\n"
    assert "  1 -- 2;" in mrf("dot net")
    assert "no vertex 7" in mrf("blanket net 7", fails=True)
    assert "not a whole number" in mrf("blanket net x", fails=True)


def test_a_network_pasted_from_a_page_may_have_no_break_spaces(mrf):
    assert mrf("infer -", text=NETWORK.replace(" ", "\u00a0")) == mrf("infer net")


def test_inference(mrf):
    assert json.loads(mrf("infer net --json"))["log10_z"] == pytest.approx(math.log10(54))
    assert mrf("infer net --task pr --evidence seen") == f"PR\n{math.log10(22):.12g}\n"
    assert mrf("infer net --evidence seen").endswith(" 2 0.181818181818 0.818181818182 2 1 0\n")
    assert mrf("infer net --task map") == "MAP\n3 1 1 1\n"
    assert float(mrf("probability net --evidence seen").split()[0]) == pytest.approx(22 / 54)
    assert json.loads(mrf("cost net --json"))["width"] == 1
    for made, z in ((mrf("merge net"), 54), (mrf("condition net --evidence seen"), 22)):
        assert json.loads(mrf("infer - --json", text=made))["log10_z"] == pytest.approx(
            math.log10(z)
        )
    Path("two").write_text("2\n1 0 0\n1 1 0\n")
    assert mrf("infer net --task map --evidence two") == "MAP\n2\n3 0 1 1\n3 1 0 1\n"


@pytest.mark.parametrize("method", ["loopy", "gibbs"])
def test_approximate_answers_are_marked(mrf, method):
    assert mrf(f"infer net --method {method} -q").splitlines()[-1].startswith("c approximate: ")
    answer = json.loads(mrf(f"infer net --method {method} --json"))
    assert answer["approximate"] and answer["marginals"][1][0] == pytest.approx(12 / 54, abs=0.02)


def test_hammersley_clifford(mrf):
    Path("joint").write_text("MARKOV 3 2 2 2 1 3 0 1 2 8 1 2 6 8 3 6 12 16")
    assert mrf("check joint --graph net").startswith("pairwise\tholds\nlocal\tholds\nglobal\tholds")
    assert mrf("infer -", text=mrf("factorise joint --graph net")) == mrf("infer net")
    Path("joint").write_text("MARKOV 3 2 2 2 1 3 0 1 2 8 0 2 6 8 3 6 12 16")
    assert json.loads(mrf("check joint --graph net --json"))["violations"]["local"]["given"] == [1]
    assert "does not apply" in mrf("factorise joint --graph net", fails=True)


def test_learning(mrf):
    Path("samples").write_text("a,b,c\n" + mrf("sample net -n 5000").replace(" ", ","))
    assert json.loads(mrf("learn net samples -o fitted --json"))["converged"]
    assert json.loads(mrf("infer fitted --json"))["marginals"][1][0] == pytest.approx(
        2 / 9, abs=0.02
    )
    Path("samples").write_text("0 1 0\n0 2 1\n")
    assert "samples:2: variable 1 has no state 2" in mrf("learn net samples -o x", fails=True)


def test_conditional_learning(mrf):
    """Given 0 and 2, the state 1 has the odds 1/2, 2, 2 and 8, however often each case comes."""
    counts = {"0 0 0": 20, "0 1 0": 10, "0 0 1": 1, "0 1 1": 2, "1 0 0": 3, "1 1 0": 6}
    Path("samples").write_text("".join(f"{row}\n" * count for row, count in counts.items()))
    fit = json.loads(mrf("learn net samples --given 2,0 -o fitted --json"))
    assert fit["objective"] == pytest.approx(14 * math.log(27 / 4), rel=1e-5)
    Path("seen").write_text("2 0 1 2 1\n")
    answer = json.loads(mrf("infer fitted --evidence seen --json"))
    assert answer["marginals"][1][1] == pytest.approx(8 / 9, abs=2e-3)
    assert "no variables to learn" in mrf("learn net samples --given 0,1,2 -o x", fails=True)
    assert "no variable 3" in mrf("learn net samples --given 3 -o x", fails=True)


def test_files_as_people_save_them(mrf):
    text = "\ufeffc a comment\n" + NETWORK.replace("\n3\n", "\n\t3  # variables\n\n").rstrip()
    Path("other").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode()))
    assert mrf("infer other") == mrf("infer net")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("MARKOV", "MRF", "bad:1: expected MARKOV or BAYES"),
        ("2 1 2", "2 1 3", "bad:6: there is no variable 3"),
        ("\n4\n", "\n3\n", "bad:8: table 0 has 3 entries"),
        ("3 4", "3 -4", "bad:10: expected a potential"),
        ("3 4", "3 nan", "bad:10: expected a potential"),
        ("3 4", "3 4,5", "write a point for decimals"),
        ("\n4\n1 2\n3 4\n", "", "the file ends before"),
        ("\n3\n", "\n4000000000\n", "the file ends before"),
        (NETWORK, NETWORK + "5", "bad:15: '5' comes after the end"),
    ],
)
def test_faults_are_placed(mrf, old, new, message):
    Path("bad").write_text(NETWORK.replace(old, new, 1))
    assert message in mrf("infer bad", fails=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 0 2", "has no state 2"),
        ("2 0 1 0 0", "in two states"),
        ("2 0 1 2", "ends before"),
        ("", "ends"),
    ],
)
def test_bad_evidence(mrf, text, message):
    Path("bad").write_text(text)
    assert message in mrf("infer net --evidence bad", fails=True)
