"""Explanations against enumeration and the models' weights, and pages as a parser reads them."""

import itertools
import json
import math
import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import markova
import numpy as np
import pytest
from markova import pictures
from markova.hmm import CategoricalHMM, GaussianHMM

SVG = "{http://www.w3.org/2000/svg}"
TEMPLATE = "U0:%x[0,0]\nU1:%x[-1,0]\nU2:%x[0,0|prefix 1]\nB1:%x[0,0|prefix 1]\nB\n"
KINDS = [markova.NaiveBayes, markova.HMMTagger, markova.MaxEnt, markova.MEMM, markova.CRF]


def parsed(html):
    """A page is well formed, small, and neither runs nor fetches anything."""
    assert len(html) < 1_500_000
    root = ElementTree.fromstring(html)
    for element in root.iter():
        assert element.tag.removeprefix(SVG) not in ("script", "img", "link", "a", "iframe")
        for name, value in element.attrib.items():
            assert not re.match("on|src|href", name)
            assert not re.search(r"nan|\binf", value)
    return root


def text_of(element):
    return " ".join(element.itertext())


def rows_under(root, heading):
    table = next(t for t in root.iter("table") if heading in [th.text for th in t.iter("th")])
    return [["".join(cell.itertext()) for cell in row] for row in table[1:]]


def page_at(name):
    return parsed(Path(name).read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def crf(corpus):
    return markova.CRF(template=TEMPLATE, scheme="bio", threads=1).fit(*corpus(200))


@pytest.mark.parametrize("rules", [{}, {"scheme": "bio"}, {"once": "PER"}], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_runners_up_and_their_margins_match_enumeration(kind, rules, corpus):
    model = kind(template=TEMPLATE, threads=1).fit(*corpus(60))
    words = ["P1", "met", "N3", "unseen"]
    chain = model.chain(words, **rules)
    paths = {p: chain.log_probability(p) for p in itertools.product(model.classes_, repeat=4)}
    found = model.explain(words, **rules).data
    best = found["paths"][0]["labels"]
    assert best == model.predict_single(words, **rules)
    assert [path["log_probability"] for path in found["paths"]] == pytest.approx(
        sorted(paths.values(), reverse=True)[:3], abs=1e-4
    )
    for t, token in enumerate(found["tokens"]):
        other = token["runner_up"]
        path = best.copy()
        path[other["first"] : other["first"] + len(other["labels"])] = other["labels"]
        assert path[t] == other["label"] != best[t]
        second = max(score for p, score in paths.items() if p[t] != best[t])
        assert paths[tuple(path)] == pytest.approx(second, abs=1e-4)
        leads = sum(reason["best"] - reason["other"] for reason in other["reasons"])
        assert leads == pytest.approx(paths[tuple(best)] - second, abs=1e-4)
        chance = sum(math.exp(score) for p, score in paths.items() if p[t] == best[t])
        assert token["probability"] == pytest.approx(chance, abs=1e-4)


@pytest.mark.parametrize("labels", ["ab", "abc", "abcd"])
def test_the_best_paths_of_few_labels(labels):
    """They have a Viterbi kernel of their own."""
    model = markova.CRF(template="U:%x[0,0]\nB").fit([list("wxyzw")], [list((labels * 3)[:5])])
    words = list("xwz")
    chain = model.chain(words)
    scores = sorted(map(chain.log_probability, itertools.product(labels, repeat=3)), reverse=True)
    found = [path["log_probability"] for path in model.explain(words, nbest=8).data["paths"]]
    assert found == pytest.approx(scores[:8], abs=1e-5)


def test_reasons_are_weights_times_values():
    X = [[{"size": 2.0, "red": 1.0}], [{"size": -1.0, "blue": 1.0}]]
    model = markova.CRF(all_possible_states=True).fit(X, [["a"], ["b"]])
    found = model.explain([{"size": 3.0, "new": 1.0}], tokens=["thing"])
    (reason,) = found.data["tokens"][0]["runner_up"]["reasons"]
    assert reason["best"] == pytest.approx(3 * model.state_features_["size", "a"], abs=1e-5)
    assert reason["other"] == pytest.approx(3 * model.state_features_["size", "b"], abs=1e-5)
    assert "thing: a (" in repr(found)
    assert "only legal" in repr(model.explain([{}], allowed=["b"]))
    assert model.explain([]).data["tokens"] == []


def test_the_lines_shown_add_up_to_the_margin(crf):
    found = crf.explain(["w1", "met", "N3", "N4", "in", "L2"], top=1)
    blocks = re.findall(r"leads .* by ([\d.]+).*\n((?:  .*\n?)+)", repr(found))
    assert len(blocks) == 6 and "more features" in repr(found)
    for (margin, lines), details in zip(blocks, parsed(found.html).iter("details"), strict=True):
        leads = [line.split()[0] for line in lines.splitlines()]
        assert sum(map(float, leads)) == pytest.approx(float(margin), abs=0.021)
        assert [row[0] for row in rows_under(details, "Lead")] == leads


def test_a_long_sequence_is_explained_in_part(crf, corpus):
    words = [word for sentence in corpus(200, 1)[0] for word in sentence]
    found = crf.explain(words, start=700, length=30)
    assert f"{len(words) - 30:,} tokens of {len(words):,}" in text_of(parsed(found.html))
    best, chain = found.data["paths"][0]["labels"], crf.chain(words)
    for token in found.data["tokens"]:
        allowed = [None] * len(words)
        allowed[token["position"]] = set(crf.classes_) - {token["label"]}
        second = crf.predict_single(words, allowed=allowed)
        gap = chain.log_probability(best) - chain.log_probability(second)
        assert token["runner_up"]["margin"] == pytest.approx(gap, abs=5e-3)


def test_users_text_stays_text():
    words = ["<script>", "北京", "a&b\"'", "\x1b[2J", "\u202eabc", "{0}"]
    labels = ["<img>", "地名", "]]>", "\x07", "<img>", "{}"]
    model = markova.HMMTagger().fit([words] * 3, [labels] * 3)
    found = model.explain(words)
    chain = markova.MarkovChain.fit([labels])
    for html in (found.html, found.svg, pictures.evaluate(model, [words], [labels[::-1]]).html):
        assert all(word in text_of(parsed(html)) for word in [*words[:3], r"\x1b[2J", "{0}"])
    for html in (pictures.inspect(model).html, model._repr_html_(), chain._repr_html_()):
        assert all(label in text_of(parsed(html)) for label in labels[:3])
    assert not set("\x1b\x07\u202e") & set(repr(found) + found.html)


def test_the_evaluation_page_counts_as_python_does(crf, corpus):
    X, y = corpus(150, 2)
    root = parsed(pictures.evaluate(crf, X, y).html)
    guesses = crf.predict(X)
    tokens = [
        (true, guess, chances[guess])
        for lists in zip(y, guesses, crf.predict_marginals(X), strict=True)
        for true, guess, chances in zip(*lists, strict=True)
    ]
    confusions = Counter((true, guess) for true, guess, _ in tokens if true != guess)
    assert {(a, b): int(n) for a, b, n in rows_under(root, "Guess")} == dict(confusions)
    gaps = Counter()
    for true, guess, chance in tokens:
        gaps[min(int(10 * chance), 9)] += chance - (true == guess)
    assert f"{sum(map(abs, gaps.values())) / len(tokens):.2%} calibration" in text_of(root)
    assert f"{markova.metrics.span_f1_score(y, guesses):.2%} F1" in text_of(root)
    worst = max(chance for true, guess, chance in tokens if true != guess)
    assert rows_under(root, "Excerpt")[0][1] == f"{worst:.1%}"


def test_a_model_keeps_its_learning_curve(corpus):
    seen = []
    model = markova.CRF(template=TEMPLATE, algorithm="lbfgs", max_iterations=7, threads=1)
    assert model._repr_html_() is None
    model.fit(*corpus(50), *corpus(20, 1), callback=lambda now: seen.append(now["objective"]))
    root = parsed(markova.load(model.to_bytes())._repr_html_())
    objective, development, transitions = root.iter(SVG + "svg")
    tips = [float(tip.text.split()[1]) for tip in objective.iter(SVG + "title")]
    assert tips == pytest.approx(seen, rel=1e-3)
    assert len(list(development.iter(SVG + "circle"))) == 7
    weight = model.transition_features_["B-PER", "I-PER"]
    assert f"B-PER → I-PER: {weight:.4g}" in text_of(transitions)
    old = markova.load(Path(__file__).parent / "models/1-crf.model")
    assert "holds none" in text_of(parsed(old._repr_html_()))


def test_hundreds_of_labels_give_bounded_pages():
    words, labels = [f"w{k}" for k in range(300)], [f"L{k}" for k in range(300)]
    model = markova.HMMTagger().fit([words], [labels])
    for page in (
        pictures.inspect(model),
        pictures.inspect(markova.MarkovChain.fit([labels])),
        pictures.errors([labels], [labels[::-1]]),
        model.explain(words[:30]),
    ):
        assert "Left out" in text_of(parsed(page.html))


def test_states_are_drawn_where_they_are():
    model = GaussianHMM(2)
    model.startprob_, model.transmat_ = [1, 0], [[0.75, 0.25], [0, 1]]
    model.means_, model.covars_ = [[0], [9]], [[1], [1]]
    for rows in (40, 1_000_000):
        X = np.where(np.arange(rows) < rows / 4, 0.0, 9.0)
        X[3] = np.nan
        root = parsed(pictures.states(model, X).html)
        signal = next(root.iter(SVG + "svg"))
        first, second = (
            [float(x) for x in re.findall(r"[ML]([\d.]+)", path.get("d"))]
            for path in signal.iter(SVG + "path")
            if path.get("opacity") == "0.2"
        )
        assert (max(first) - min(first)) / (max(second) - min(first)) == pytest.approx(0.25)
        assert ("Left out" in text_of(root)) == (rows > 40)
    arrows = {tip.text for tip in root.iter(SVG + "title") if "→" in tip.text}
    assert arrows == {"0 → 0: 0.75", "0 → 1: 0.25", "1 → 1: 1"}
    assert rows_under(root, "Mean stay") == [
        ["● 0", "100.0%", "4", "0"],
        ["● 1", "0.0%", "for ever", "9"],
    ]
    symbols = CategoricalHMM(2).fit([0, 0, 1, 2, 2, 2, 1, 0])
    assert "Emits" in text_of(parsed(pictures.states(symbols, [0, 1, 2, 2], [3, 1]).html))


def test_bad_arguments_are_refused(crf):
    for call, message in [
        (lambda: crf.explain(["a"], start=1), "ends after 1"),
        (lambda: crf.explain(["a"], nbest=0), "from 1 to"),
        (lambda: crf.explain(["a"], tokens=[]), "one name"),
        (lambda: markova.load(crf.to_bytes()).set_params(decoder="greedy").explain([]), "viterbi"),
        (lambda: pictures.errors([], []), "no tokens"),
        (lambda: pictures.errors([["a"]], [["a"]], [["x", "y"]]), "2 tokens"),
        (lambda: pictures.errors([["a"]], [["a"]], None, [[{"a": 7}]]), "probabilities"),
    ]:
        with pytest.raises(markova.Error, match=message):
            call()


def test_commands_write_pages(cli, files):
    cli("train", "train.txt", "-t", "t.tpl", "--c2", 30, "-o", "m", "-q")  # So that it errs.
    model = markova.load("m")
    expected = model.explain(markova.read("test.txt")[0][1])
    assert cli("explain", "test.txt", "-m", "m", "--sequence", 2) == f"{expected}\n"
    cli("explain", "test.txt", "-m", "m", "--sequence", 2, "--svg", "a.svg", "--html", "a.html")
    assert Path("a.svg").read_text(encoding="utf-8") == expected.svg
    assert Path("a.html").read_text(encoding="utf-8") == expected.html
    found = json.loads(cli("explain", "-m", "m", "--text", "met P1", "--json"))
    assert found == model.explain(["met", "P1"]).data
    cli("explain", "test.txt", "-m", "m", "--html", "a.html")
    root = page_at("a.html")
    assert f"{100 - len(list(root.iter('h2')))} more sequences" in text_of(root)

    cli("inspect", "m", "--html", "a.html")
    assert Path("a.html").read_text(encoding="utf-8") == pictures.inspect(model).html
    assert cli("eval", "test.txt", "-m", "m", "--html", "a.html") == cli(
        "eval", "test.txt", "-m", "m"
    )
    cli("eval", "--html", "b.html", text=cli("tag", "test.txt", "-m", "m"))
    python = parsed(pictures.evaluate(model, *markova.read("test.txt")).html)
    for heading in ("Guess", "Accuracy"):
        assert rows_under(page_at("a.html"), heading) == rows_under(python, heading)
    assert rows_under(page_at("b.html"), "Guess") == rows_under(python, "Guess")

    rows = json.loads(cli("compare", "train.txt", "test.txt", "--json", "--html", "a.html"))
    expected = [[row["model"], f"{row['f1']:.2%}"] for row in rows["models"]]
    notebook = markova.compare("train.txt", "test.txt")._repr_html_()
    assert [row[:3:2] for row in rows_under(page_at("a.html"), "Model")] == expected
    assert len(rows_under(parsed(notebook), "Model")) == 5


def test_pages_of_words_and_series(cli):
    Path("truth").write_text("研究 生命\n起源\n", encoding="utf-8")
    Path("guess").write_text("研究生 命\n起源\n", encoding="utf-8")
    cli("eval", "truth", "--guess", "guess", "--html", "a.html")
    assert rows_under(page_at("a.html"), "Excerpt") == [["1", "", "3", "研B究EM生BE命ES"]]
    Path("s.csv").write_text("<x>\n" + "1\n2\n1.5\n8\n9\n8.5\n" * 5)
    cli("hmm", "fit", "s.csv", "-k", 2, "-o", "h", "--html", "fit.html")
    cli("hmm", "decode", "s.csv", "-m", "h", "--decoder", "filter", "--html", "decode.html")
    cli("inspect", "h", "--html", "inspect.html")
    for name in ("fit.html", "decode.html", "inspect.html"):
        assert [row[3] for row in rows_under(page_at(name), "Mean")] == ["<x>: 1.5", "<x>: 8.5"]
    assert "overwrite" in cli("hmm", "fit", "s.csv", "-k", 2, "-o", "n", "--html", "n", fails=True)


def test_a_page_overwrites_nothing_but_a_page(cli, files):
    cli("train", "train.txt", "-t", "t.tpl", "-o", "m", "-q")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for arguments, message in [
        ("explain test.txt -m m --html ./test.txt", "overwrite"),
        ("explain test.txt -m m --svg m", "overwrite"),
        ("eval -m m --html test.txt", "overwrite"),
        ("inspect m --html m", "overwrite"),
        ("compare train.txt test.txt -t t.tpl --html t.tpl", "overwrite"),
        ("explain test.txt -m m --html missing/a.html", "cannot write"),
        ("explain test.txt -m m --svg a.svg", "--sequence"),
        ("explain test.txt -m m --sequence 101", "last is 100"),
        ("explain -m m --html a.html", "no tokens"),
    ]:
        assert message in cli(*arguments.split(), fails=True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
