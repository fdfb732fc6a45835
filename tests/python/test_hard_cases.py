"""What other toolkits get wrong."""

import math
import pickle
import tempfile

import markova
import numpy as np
import pytest
from markova import CRF, pycrfsuite
from scipy import sparse

X, Y = [[["a"], ["b"], ["a"]], [["b"], ["c"]]], [["A", "B", "A"], ["B", "A"]]


def test_f01_negative_values_count():
    data = [[{"v": -1}], [{"u": -1}]]
    assert CRF(min_freq=1).fit(data, [["A"], ["B"]]).predict(data) == [["A"], ["B"]]


@pytest.mark.parametrize("copies", [1, 200])
def test_f02_a_huge_value_still_fits(copies):
    data = [[{"w": word, "t": 1.7e9} for word in "aba"]] * copies
    assert CRF().fit(data, Y[:1] * copies).predict(data[:1]) == Y[:1]


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e20])
def test_f03_values_must_be_finite(value):
    bad = [X[0], [["a"], {"size": value}]]
    for call in (lambda: CRF().fit(bad, Y), lambda: CRF().fit(X, Y).predict(bad)):
        with pytest.raises(ValueError, match="sequence 1, position 1: attribute 'size'"):
            call()


def test_f04_f05_no_data_and_no_folder(tmp_path):
    with pytest.raises(ValueError, match="no sequences"):
        pycrfsuite.Trainer(verbose=False).train(tmp_path / "m")
    assert not list(tmp_path.iterdir())
    with pytest.raises(FileNotFoundError, match="absent/m"):
        CRF(model_filename=tmp_path / "absent/m").fit((pytest.fail("read") for _ in X), Y)


@pytest.mark.parametrize("c2", ["abc", -1, math.nan])
def test_f06_options_have_ranges(c2):
    with pytest.raises(ValueError, match="c2 must be a number from 0"):
        CRF(c2=c2).fit(X, Y)


def test_f07_a_seed_gives_one_model(corpus):
    one, again, other = (
        CRF("ap", template="U:%x[0,0]\nB", seed=seed).fit(*corpus(50)) for seed in (1, 1, 2)
    )
    assert one.to_bytes() == again.to_bytes() and one.state_features_ != other.state_features_


def test_f08_min_freq_is_inclusive():
    model = CRF(min_freq=2).fit([[["1", "2", "3"], ["2", "3"], ["3"], []]], [["A", "A", "A", "B"]])
    assert sorted(model.attributes_) == ["2", "3"]


def test_f09_f10_files_as_people_save_them(tmp_path):
    long = "x" * 10_000
    (tmp_path / "f").write_bytes(f"\ufeff9:45 :\r\n{long} B\r\n".encode())
    assert markova.read(tmp_path / "f") == ([["9:45", long]], [[":", "B"]])
    (tmp_path / "f").write_bytes(b"a A\r\nb\r\n")
    with pytest.raises(markova.Error, match=":2: expected 2 columns as on line 1, found 1"):
        markova.read(tmp_path / "f")


def test_f11_templates_may_not_read_the_label():
    with pytest.raises(ValueError, match=r"template:2: .* column 1, which is the label"):
        CRF(template="B\nU:%x[0,1]").fit([["a", "b"]], [["A", "B"]])
    assert "U:_B-9" in CRF(template="U:%x[-9,0]").fit([["a", "b"]], [["A", "B"]]).attributes_


def test_f12_bigram_templates_stay_sparse():
    words = np.arange(100_000).reshape(-1, 2)
    model = CRF("ap", template="B:%x[0,0]\nB2:%x[-1,0]", max_iterations=0).fit(
        words.astype(str), (words * 7 % 200).astype(str)
    )
    assert model.summary_["features"] == 100_000 and model.summary_["labels"] == 200


def test_f13_warm_start_knows_old_and_new_labels():
    model = CRF(warm_start=True).fit(X, Y)
    old = (model.state_features_, model.transition_features_)
    model.set_params(max_iterations=0).fit([[["a"], ["z"]]], [["A", "C"]])
    assert (
        model.classes_ == ["A", "B", "C"]
        and (model.state_features_, model.transition_features_) == old
    )
    assert model.set_params(max_iterations=None).fit([[["a"], ["z"]]], [["A", "C"]]).predict(
        [[["z"]], [["b"]]]
    ) == [["C"], ["B"]]


@pytest.mark.parametrize("algorithm", ["lbfgs", "sdca"])
def test_f15_weights_are_repeats(algorithm):
    weighted = CRF(algorithm).fit([*X, [["z"]]], [*Y, ["Z"]], sample_weight=np.array([2, 1, 0]))
    repeated = CRF("lbfgs").fit([X[0], *X], [Y[0], *Y])
    assert weighted.classes_ == repeated.classes_
    assert weighted.state_features_ == pytest.approx(repeated.state_features_, abs=0.01)
    with pytest.raises(ValueError, match="weight -1"):
        CRF().fit(X, Y, sample_weight=[1, -1])


def test_f20_large_scores_and_long_sequences():
    model = CRF().fit(X, Y)
    assert sum(model.predict_marginals_single([{"a": 5000}])[0].values()) == pytest.approx(1)
    assert -1e5 < model.chain([["a"]] * 10_000).decode().log_probability < -1000


def test_f21_any_string_round_trips(tmp_path):
    odd = "a\nb --> c: 1\0"
    model = markova.load(CRF().fit([[[odd], ["x"]]], [["A\n", "B"]]).to_bytes())
    assert (odd, "A\n") in model.state_features_
    model.tagger_.dump(tmp_path / "dump")
    assert f"(0) {odd!r} --> 'A\\n': " in (tmp_path / "dump").read_text()


def test_f22_three_kinds_of_bad_model():
    whole = CRF().fit(X, Y).to_bytes()
    for data, cause in (
        (whole[:16] + b"\x63" + whole[17:], "newer"),
        (whole[:-1], "truncated"),
        (b"text", "not a markova model"),
    ):
        with pytest.raises(markova.Error, match=cause):
            markova.load(data)


def test_f23_f25_pickles_make_no_files(monkeypatch):
    monkeypatch.setattr(tempfile, "mkstemp", None)
    model = CRF().fit(X, Y)
    assert pickle.loads(pickle.dumps(model)).predict(X) == Y
    assert pickle.loads(pickle.dumps(model.tagger_)).tag(X[0]) == Y[0]


def test_f26_counts_must_match():
    for wrap in (list, iter):
        with pytest.raises(ValueError, match="X has 6 sequences and y has 1"):
            CRF().fit(wrap(X * 3), wrap(Y[:1]))
    with pytest.raises(ValueError, match="sequence 1 has 2 tokens and 3 labels"):
        CRF().fit(X, [Y[0], Y[0]])


@pytest.mark.parametrize("data", [[["cat", "dog"]], ["at"], [{"w": "cat", "x": 1}]])
def test_f27_wrong_nesting_shows_the_right_one(data):
    with pytest.raises(TypeError, match=r"\[\[\{'word': 'cat'\}"):
        CRF().fit(data, [["A", "B"]])


def test_f28_vectors_are_features_and_none_is_an_error():
    forms = [[1.0, -2.0], np.array([1, -2]), np.float32([1, 0, -2])[::2], np.array([1.0, -2.0])]
    assert all(
        pycrfsuite.ItemSequence([{"e": form}]).items() == [{"e:0": 1, "e:1": -2}] for form in forms
    )
    for matrix in (np.array([[0.0, 3.0]]), sparse.csr_array([[0.0, 3.0]])):
        assert pycrfsuite.ItemSequence(matrix).items()[0]["1"] == 3
    with pytest.raises(TypeError, match="the value of 'k:inner' is None"):
        CRF().fit([[{"k": {"inner": None}}]], [["A"]])


def test_f29_generators_with_progress(capsys):
    assert CRF(verbose=True).fit((iter(x) for x in X), iter(Y)).predict(iter(X)) == Y
    assert "Stopped after" in capsys.readouterr().err


def test_f30_always_lists():
    model = CRF(c2=0.5)
    with pytest.raises(markova.NotFittedError):
        model.predict(X)
    assert model.fit(X, Y).predict([X[0], X[0], []]) == [Y[0], Y[0], []]
    assert repr(model) == "CRF(c2=0.5)"


def test_f55_to_f57_span_scores():
    assert [
        markova.metrics.span_f1_score([["B-X", "I-X"]], [["I-X", "I-X"]], mode)
        for mode in ("lenient", "strict")
    ] == [1, 0]
    scores = markova.metrics.span_scores([["B-X", "I-X", "I-X", "O"]], [["B-X", "I-X", "O", "O"]])
    assert (scores["f1"], scores["accuracy"]) == (0, 0.75)
