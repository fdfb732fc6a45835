"""Other tools' models, against those tools' own answers."""

import itertools
import math
import os
import pickle
import random
import re
import shutil
import struct
import subprocess
from pathlib import Path

import markova
import pytest

FULL = os.environ.get("MARKOVA_FULL_TESTS") == "1"


def last_column(text):
    return [line.split()[-1] for line in text.splitlines() if line.strip()]


@pytest.fixture
def peers(shared):
    return shared / "data/peer_models"


@pytest.mark.parametrize(
    ("folder", "model", "data"),
    [
        ("crfpp/chunking", "model", "test.data"),
        ("crfpp/chunking", "model.txt", "test.data"),
        ("wapiti/chunking", "model.wapiti", "input.txt"),
        ("wapiti/grobid_date", "model.wapiti", "input.txt"),
        ("wapiti/grobid_figure", "model.wapiti", "input.txt"),
    ],
)
def test_real_models_give_their_tools_labels(cli, peers, folder, model, data):
    folder = peers / folder
    expected = last_column((folder / "expected.txt").read_text())
    assert last_column(cli("tag", folder / data, "-m", folder / model)) == expected
    cli("convert", folder / model, "own")
    assert last_column(cli("tag", folder / data, "-m", "own")) == expected


@pytest.mark.parametrize("name", ["usaddress", "han_solo"])
def test_real_crfsuite_models_give_its_probabilities(cli, peers, name):
    folder = peers / "crfsuite" / name
    own = cli("tag", folder / "input.txt", "-m", folder / "model.crfsuite", "--output", "labels",
              "--marginals", "--nbest", 1)  # fmt: skip
    expected = re.sub(r"@score.*\n", "", (folder / "expected.txt").read_text())
    own = own.replace("# 0", "@probability").split()
    expected = expected.replace(":", " ").split()
    assert own[::2] == expected[::2]
    assert [*map(float, own[1::2])] == pytest.approx([*map(float, expected[1::2])], abs=1e-4)


def test_real_models_are_inspected_scored_and_continued(cli, peers):
    assert "Labels (9)" in cli("inspect", peers / "wapiti/grobid_name_citation/model.wapiti")
    folder = peers / "wapiti/chunking"
    assert "accuracy:  92.77%" in cli("eval", folder / "input.txt", "-m", folder / "model.wapiti")
    cli("train", folder / "input.txt", "--init", folder / "model.wapiti", "-o", "more",
        "--max-iterations", 0)  # fmt: skip
    assert last_column(cli("tag", folder / "input.txt", "-m", "more")) == last_column(
        (folder / "expected.txt").read_text()
    )
    folder = peers / "crfpp/seg"  # Its templates read one of the data's two columns.
    assert "F1" in cli("eval", folder / "test.data", "-m", folder / "model").replace("FB1", "F1")
    assert cli("segment", "-m", folder / "model", text="私たちの世代が\n").split()[-2:] == [
        "世代",
        "が",
    ]


# CRFsuite


def items(words):
    return [
        {"w": word, "a:b\\": True, "é" * len(word): 0.5, "before": words[t - 1] * (t % 9)}
        for t, word in enumerate(words)
    ]


def test_crfsuite_models_open_everywhere(cli, corpus):
    peer = pytest.importorskip("pycrfsuite")
    words, y = corpus(150)
    X = [items(sentence) for sentence in words]
    trainer = peer.Trainer(verbose=False, params={"c1": 0.1, "max_iterations": 20})
    for pair in zip(X, y, strict=True):
        trainer.append(*pair)
    trainer.train("m")
    theirs, own = peer.Tagger(), markova.pycrfsuite.Tagger()
    theirs.open("m")
    own.open("m")
    assert own.labels() == theirs.labels()
    assert own.info().state_features == pytest.approx(theirs.info().state_features, abs=1e-6)
    expected = [theirs.tag(xseq) for xseq in X]
    assert own.tag(X[-1]) == expected[-1]
    assert own.probability(y[-1]) == pytest.approx(theirs.probability(y[-1]), abs=1e-5)
    for model in markova.load("m"), markova.load(Path("m").read_bytes()):
        assert pickle.loads(pickle.dumps(model)).predict(X) == expected
    assert markova.CRF(model_filename="m").predict(X) == expected

    # Exported again it is the same file, but for the weights' last digits.
    cli("convert", "m", "again.crfsuite")
    theirs.open("again.crfsuite")
    assert [theirs.tag(xseq) for xseq in X] == expected
    assert Path("again.crfsuite").stat().st_size == Path("m").stat().st_size


def test_large_scores_stay_finite(tmp_path):
    peer = pytest.importorskip("pycrfsuite")
    trainer = peer.Trainer(verbose=False)
    trainer.append([{"a": 1}, {"b": 1}], ["A", "B"])
    trainer.train(str(tmp_path / "m"))
    marginals = markova.load(tmp_path / "m").predict_marginals_single([{"a": 5000}, {"b": 5000}])
    assert marginals == [pytest.approx({"A": 1, "B": 0}), pytest.approx({"A": 0, "B": 1})]


@pytest.mark.parametrize("kind", ["crf", "maxent", "naive-bayes", "hmm"])
def test_crfsuite_tags_alike_with_an_exported_model(cli, files, kind):
    peer = pytest.importorskip("pycrfsuite")
    cli("train", "train.txt", "-t", "t.tpl", "-o", "own", "--model", kind, "-q")
    cli("convert", "own", "exported", "--to", "crfsuite")
    cli("convert", "test.txt", "test.crfsuite", "-m", "own")
    theirs, own = peer.Tagger(), markova.load("own")
    theirs.open("exported")
    for words, xseq in zip(
        markova.read("test.txt")[0], markova.read("test.crfsuite")[0], strict=True
    ):
        assert theirs.tag(xseq) == own.predict_single(words)
        for t, marginals in enumerate(own.predict_marginals_single(words)):
            assert theirs.marginal("O", t) == pytest.approx(marginals["O"], abs=1e-4)


@pytest.mark.parametrize(
    ("flags", "templates", "to", "message"),
    [
        ([], "U:%x[0,0]\nB:%x[0,0]", "crfsuite", "cannot depend on attributes"),
        (["--model", "memm"], "U:%x[0,0]\nB", "crfsuite", "MEMM"),
        (["--scheme", "bio"], "U:%x[0,0]\nB", "crfsuite", "--no-constraints"),
        (["--model", "hmm", "--smoothing", 0], "B", "crfsuite", "smoothing"),
        ([], "U:%x[0,0|lower]", "crfpp", "%x[row,column]"),
        ([], "U:%x[0,0]", "conllu", "a model cannot become"),
    ],
)
def test_what_another_format_cannot_hold_is_refused(cli, files, flags, templates, to, message):
    Path("t.tpl").write_text(templates)
    cli("train", "test.txt", "-t", "t.tpl", "-o", "own", "-q", *flags)
    assert message in cli("convert", "own", "out", "--to", to, fails=True)
    assert not Path("out").exists()
    if message.startswith("--"):
        cli("convert", "own", "out", "--to", to, message)


# Wapiti

PATTERNS = {  # Each with what it gives for the bytes of a row, written without markova's help.
    "u:a=%X[ -1,0]": (-1, bytes.lower),
    "*:b=%x[+1,0]": (1, bytes),
    "u:c=%x[-010,0]": (-8, bytes),
    'u:d=%m[0,0,"\\d\\d*"]': (0, lambda word: re.search(rb"\d|$", word)[0]),
    'b:e=%t[-2,0,"^\\u\\L*$"]': (-2, lambda word: truth(rb"^[A-Z][^a-z]*$", word)),
    'u:f=%M[2,0,".?.?$"]': (2, lambda word: word[-2:].lower()),
    'u:g=%m[0,0,"^."]': (0, lambda word: word[:1]),
    'u:h=%t[0,0,"(+\\"$\\w"]': (0, lambda word: truth(rb'\(\+"\$[a-zA-Z0-9]', word)),
    'u:i=%t[1,0,"\\p"]': (1, lambda word: truth(rb"[!-/:-@\[-`{-~]", word)),
    "u:j=%x[@-2,0]": (lambda length: length - 2, bytes),
    "u:k=%X[@0,0]": (lambda length: -1, bytes),
}
WORDS = ["Ab", "A123", "USA", "éÉ", "x", '(+"$a', '(+"$_', "7"]


def truth(expression, word):
    return b"true" if re.search(expression, word) else b"false"


def observations(words, t):
    yield b"*"
    for pattern, (row, apply) in PATTERNS.items():
        at = row(len(words)) if callable(row) else t + row
        beyond = at if at < 0 else at - len(words) + 1
        outside = f"_x{beyond:+}" if abs(beyond) < 5 else "_x-#" if at < 0 else "_x+#"
        word = words[at] if 0 <= at < len(words) else outside
        yield pattern[:4].encode() + apply(word.encode())


def wapiti_file(header, patterns, labels, names, weights, me=0):
    def strings(items):
        return b"".join(b"%d:%s,\n" % (len(item), item) for item in items)

    text = b"#mdl#%s%d\n#rdr#%d/0/%d\n" % (header, len(weights), len(patterns), me)
    text += strings(patterns) + b"#qrk#%d\n" % len(labels) + strings(labels)
    text += b"#qrk#%d\n" % len(names) + strings(names)
    return text + "".join(f"{k}={weight.hex()}\n" for k, weight in weights.items()).encode()


@pytest.mark.parametrize("header", [b"", b"1#", b"2#"])
def test_wapiti_models_agree_with_enumeration(header):
    draw = random.Random(1)
    X = [draw.choices(WORDS, k=length) for length in (1, 2, 3, 5, 6, 7) * 2]
    names = sorted(
        {name for words in X for t in range(len(words)) for name in observations(words, t)}
    )
    places = [
        (name, before, label)
        for name in names
        for before in {b"u": [None], b"b": "AB", b"*": [None, *"AB"]}[name[:1]]
        for label in "AB"
    ]
    weights = {place: draw.gauss(0, 0.5) for place in places if draw.random() < 0.8}
    numbered = {k: weights[place] for k, place in enumerate(places) if place in weights}
    patterns = [b"*", *(pattern.encode() for pattern in PATTERNS)]
    model = markova.load(wapiti_file(header, patterns, [b"A", b"B"], names, numbered))
    assert type(model) is (markova.MEMM if header == b"1#" else markova.CRF)

    for words in X:
        seen = [[*observations(words, t)] for t in range(len(words))]

        def step(t, before, label, seen=seen):
            befores = (None, before) if t else (None,)
            return math.exp(sum(weights.get((o, b, label), 0) for o in seen[t] for b in befores))

        def local(t, before, label, step=step):
            total = sum(step(t, before, other) for other in "AB") if header == b"1#" else 1
            return step(t, before, label) / total

        scores = {
            path: math.prod(local(t, path[t - 1], label) for t, label in enumerate(path))
            for path in itertools.product("AB", repeat=len(words))
        }
        assert tuple(model.predict_single(words)) == max(scores, key=scores.get)
        for t, marginals in enumerate(model.predict_marginals_single(words)):
            share = sum(s for path, s in scores.items() if path[t] == "A") / sum(scores.values())
            assert marginals["A"] == pytest.approx(share, abs=1e-5)


def test_wapiti_patterns_are_templates(cli, files):
    patterns = "".join(f"{line[0].upper()}{line[1:]}  # 100% so\r\n" for line in PATTERNS)
    model = markova.CRF(template="# Bias\n*\n" + patterns, max_iterations=3)
    X = [WORDS, WORDS[::-1], ["x"]]
    model.fit(X, [[word[0] for word in words] for words in X])
    expected = {name for words in X for t in range(len(words)) for name in observations(words, t)}
    own = {name.encode(errors="backslashreplace") for name in model.attributes_}
    assert {name for name in expected if name.isascii() and name[:1] != b"b"} <= own
    assert markova.load(model.to_bytes()).predict(X) == model.predict(X)
    Path("t.tpl").write_text(patterns)
    cli("train", "train.txt", "-t", "t.tpl", "-o", "counted", "--model", "naive-bayes", "-q")
    assert markova.load("counted").score(*markova.read("train.txt")) > 0.8
    for line, message in [('u:%t[0,0,"*a"]', "repeats nothing"), ("u:%x[0,0|lower]", "Wapiti")]:
        Path("t.tpl").write_text(f"B\n{line}")
        error = cli("train", "train.txt", "-t", "t.tpl", "-o", "m", fails=True)
        assert "t.tpl:2:" in error
        assert message in error


def small_wapiti(header=b"2#", weights=None):
    weights = weights or {1: 2.0, 2: 2.0, 4: 1.5, 7: -1.0}
    names = [b"u:x", b"u:y", b"b"]
    return wapiti_file(header, [b"u:%x[0,0]", b"b"], [b"A", b"B"], names, weights)


def test_wapitis_faults_are_not_ours(cli):
    Path("memm").write_bytes(small_wapiti(b"1#"))
    assert (
        cli("tag", "-m", "memm", "--output", "labels", text="x\n" * 20_000).split()
        == ["B"] * 20_000
    )
    Path("m").write_bytes(small_wapiti())
    assert cli("tag", "-m", "m", "--nbest", 9, text="x\ny\n").count("#") == 4
    report = cli("eval", "-m", "m", text="x B\ny NEW\n")
    assert "50.00%" in report
    assert "nan" not in report.lower()
    Path("m").write_bytes(small_wapiti(weights={8: 1.0, 1: 1.0}))
    assert "m:12: the Wapiti model is damaged (bad index)" in cli("inspect", "m", fails=True)


def test_wapiti_models_without_patterns_take_attributes():
    def model(names, me):
        return markova.load(wapiti_file(b"0#", [], [b"A", b"B"], names, {0: 1.0, 3: 1.0}, me))

    assert model([b"ux", b"uy"], 0).predict_single([["uy"], ["ux"]]) == ["B", "A"]
    assert model([b"ux", b"uy"], 1).predict_single([["y"], ["x"]]) == ["B", "A"]
    with pytest.raises(markova.Error, match="pairs of labels"):
        model([b"ux", b"b"], 0)


@pytest.mark.skipif(not shutil.which("wapiti"), reason="Wapiti is not installed")
@pytest.mark.parametrize("kind", ["crf", "memm", "maxent"])
def test_wapiti_itself_agrees(cli, files, kind):
    Path("t.tpl").write_text("*\nU:%x[0,0]\n" + "\n".join(PATTERNS) + "\n")
    for command in f"train -T {kind} -i 15 -1 0 -p t.tpl train.txt m", "label -m m test.txt out":
        subprocess.run(["wapiti", *command.split()], check=True, capture_output=True)
    assert last_column(cli("tag", "test.txt", "-m", "m")) == last_column(Path("out").read_text())


# Any of them


@pytest.fixture
def small_models(cli):
    Path("t.tpl").write_text("U0:%x[0,0]\nB\nB1:%x[0,0]\n")
    Path("data").write_text("x A\ny B\n\ny B\nx A\n")
    cli("crf_learn", "-t", "t.tpl", "data", "m")
    Path("attributes").write_text("A\tx\nB\ty\n")
    cli("train", "attributes", "--format", "crfsuite", "-o", "own", "-q")
    cli("convert", "own", "m.crfsuite")
    return [*(Path(name).read_bytes() for name in ("m", "m.txt", "m.crfsuite")), small_wapiti()]


def test_every_truncation_is_refused(small_models):
    for whole in small_models:
        for size in range(len(whole)):
            with pytest.raises(markova.Error, match=r"truncated|not a markova model"):
                markova.load(whole[:size])


def test_damaged_models_are_refused_or_work(small_models):
    draw = random.Random(0)
    for whole in small_models:
        places = [at for at in range(len(whole)) if any(whole[max(at - 3, 0) : at + 1])]
        for _ in range(50_000 if FULL else 1500):
            data = bytearray(whole)
            for at in draw.choices(places, k=draw.choice([1, 1, 3])):
                word = struct.pack("<I", draw.choice([0, 1, len(whole), 2**31 - 1, 2**32 - 1]))
                patch = draw.choice([word, bytes([data[at] ^ 1 << draw.randrange(8)]), b"9", b"\n"])
                data[at : at + len(patch)] = patch
            try:
                model = markova.load(bytes(data))
                model.predict_marginals([["x", "y"] if model.template else [["x"], ["y"]]])
            except markova.Error:
                pass


def test_text_models_survive_an_editor(small_models):
    for whole in small_models[1], small_models[3]:
        edited = b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n") + b"\r\n"
        assert markova.load(edited).to_bytes() == markova.load(whole).to_bytes()


def test_a_missing_model_is_named(cli):
    for command in "tag", "crf_test":
        assert "cannot open absent" in cli(command, "-m", "absent", fails=True)
