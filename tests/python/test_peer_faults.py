"""Small faults of the tools that markova replaces, which it must not share."""

import json
from pathlib import Path

import markova
import numpy as np
import pytest
from markova import hmm, pycrfsuite

X = np.random.default_rng(0).normal(np.repeat([[0, 0], [5, 5]], 100, axis=0))


def test_crfsuites_command_line(cli):
    Path("a.crfsuite").write_text("@weight:2\nA\ta\nB\tb")
    cli("train", "a.crfsuite", "-o", "m")
    assert cli("tag", "a.crfsuite", "-m", "m", "--output", "labels") == "A\nB\n\n"
    assert cli("tag", "-m", "m", text="Z\ta\n") == "Z\tA\n\n"
    assert json.loads(cli("eval", "-m", "m", "--json", text="Z\ta\nB\tb\n"))["accuracy"] == 0.5
    assert "cannot open absent" in cli("tag", "-m", "absent", fails=True)
    assert "c2" in cli("train", "a.crfsuite", "-o", "n", "-a", "l2sgd", "--c2", "0", fails=True)


def test_pycrfsuite_keeps_nul_and_all_digits(tmp_path):
    trainer = pycrfsuite.Trainer(verbose=False)
    trainer.set("c2", 0.123456789)
    assert trainer.get("c2") == 0.123456789
    trainer.append([["a\0b"], ["a\0c"]], ["B", "C"])
    trainer.train(str(tmp_path / "m"))
    with pycrfsuite.Tagger().open(str(tmp_path / "m")) as tagger:
        weights = tagger.info().state_features
    assert set(weights) == {("a\0b", "B"), ("a\0c", "C")}
    assert all(weight != round(weight, 6) for weight in weights.values())


def test_map_decoding_scores_its_path():
    model = hmm.GaussianHMM(2).fit(X)
    assert model.decode(X, algorithm="map")[0] == pytest.approx(model.decode(X)[0])


def test_variances_are_about_the_frozen_means():
    model = hmm.GaussianHMM(1, params="c")
    model.means_ = [[10, 10]]
    assert np.diag(model.fit(X).covars_[0]) == pytest.approx(((X - 10) ** 2).mean(axis=0))


def test_spherical_covariances_have_the_usual_shape_and_divisor():
    assert hmm.GaussianHMM(2, "spherical").fit(X).covars_.shape == (2, 2, 2)
    mixture = hmm.GMMHMM(1, 1, covariance_type="spherical").fit(X)
    assert mixture.covars_.item() == pytest.approx(X.var(axis=0).mean())


def test_the_iteration_limit_is_read_in_fit():
    assert hmm.GaussianHMM(3, tol=1e-12).set_params(n_iter=2).fit(X).monitor_.iter == 2


def test_a_negative_symbol_is_refused():
    with pytest.raises(ValueError, match="-1"):
        hmm.CategoricalHMM(2).fit([0, 1, 1, 0]).score([0, -1])


def test_every_states_mixture_weights_are_parameters():
    model = hmm.GMMHMM(2, 3).fit(X)
    assert model.aic(X) / 2 + model.score(X) == pytest.approx(1 + 2 + 2 * 2 + 2 * 2 * 3 * 2)


def test_the_poisson_prior_is_weighed_against_the_states_rows():
    counts, states = [1, 3, 50, 50, 50, 50], [0, 0, 1, 1, 1, 1]
    model = hmm.PoissonHMM(2, lambdas_prior=2, lambdas_weight=1).fit(counts, states=states)
    assert model.lambdas_.ravel() == pytest.approx([6 / 3, 202 / 5])


def test_neighbouring_spans_of_one_type_stay_apart():
    tags = [["S-X", "S-X", "B-X", "E-X", "B-X", "E-X"]]
    assert markova.metrics.span_scores(tags, tags)["truth"] == 4


def test_a_refused_sequence_leaves_the_taggers_current_one():
    tagger = markova.CRF(c2=0.01).fit([[["a"], ["b"]]], [["A", "B"]]).tagger_
    tagger.set([["a"], ["b"]])
    with pytest.raises(TypeError):
        tagger.set([None])
    assert tagger.tag() == ["A", "B"]
    assert tagger.marginal("B", 1) > 0.5
