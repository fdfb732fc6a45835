"""The five kinds of model against their definitions."""

import itertools
import math
from collections import Counter

import markova
import numpy as np
import pytest
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

KINDS = [markova.NaiveBayes, markova.HMMTagger, markova.MaxEnt, markova.MEMM, markova.CRF]
TEMPLATE = "U0:%x[0,0]\nU1:%x[-1,0|prefix 1]\nB"
X = [s.split() for s in ("the dog barks", "the can rusts", "dogs can bark", "dog the dog", "bark")]
Y = [list(s) for s in ("DNV", "DNV", "NVV", "VDN", "N")]


def all_paths(model, x):
    return list(itertools.product(model.classes_, repeat=len(x)))


def step_scorer(model):
    """score(x, t, previous, label) from the listed weights, for TEMPLATE with B1:%x[0,0]."""
    weights = {feature[:3]: feature[3] for feature in model._model.features()}

    def keys(x, t, before, label):
        node = [(a, None, label) for a in (f"U0:{x[t]}", f"U1:{x[t - 1][0] if t else '_B-1'}")]
        return node + ([(None, before, label), (f"B1:{x[t]}", before, label)] if t else [])

    return keys, lambda *step: sum(weights.get(key, 0) for key in keys(*step)), weights


@pytest.mark.parametrize("edges", ["", "\nB1:%x[0,0]"])
@pytest.mark.parametrize("kind", [markova.MEMM, markova.CRF])
def test_probabilities_objective_and_expectations_follow_from_the_weights(kind, edges):
    model = kind(template=TEMPLATE + edges, c2=0.1).fit(X, Y)
    keys, score, weights = step_scorer(model)

    def log_p(x, y):
        def total(path):
            return sum(score(x, t, path[t - 1], path[t]) for t in range(len(x)))

        if kind is markova.CRF:
            return total(y) - np.logaddexp.reduce([total(path) for path in all_paths(model, x)])
        return total(y) - sum(
            np.logaddexp.reduce([score(x, t, y[t - 1], j) for j in model.classes_])
            for t in range(len(x))
        )

    objective = 0.1 * sum(w * w for w in weights.values()) - sum(map(log_p, X, Y))
    assert model.summary_["objective"] == pytest.approx(objective, rel=1e-5)
    x, expected = ["the", "new", "can", "bark"], Counter()
    for path in all_paths(model, x):
        assert model.chain(x).log_probability(path) == pytest.approx(log_p(x, path), abs=1e-4)
        for t in range(len(x)):
            expected.update(
                {
                    key: math.exp(log_p(x, path))
                    for key in keys(x, t, path[t - 1], path[t])
                    if key in weights
                }
            )
    assert model.feature_expectations(x) == pytest.approx(dict(expected), abs=1e-4)
    if kind is markova.MEMM:
        assert model.chain(x).log_partition() == pytest.approx(0, abs=1e-5)


def test_an_memms_greedy_path_does_not_look_ahead(corpus):
    model = markova.MEMM(template=TEMPLATE, decoder="greedy").fit(*corpus(200))
    _, score, _ = step_scorer(model)
    for x in corpus(100, seed=1)[0]:
        path = [None]
        for t in range(len(x)):
            path.append(
                max(
                    model.classes_,
                    key=lambda label, x=x, t=t, path=path: score(x, t, path[-1], label),
                )
            )
        assert model.predict_single(x) == path[1:]


def test_maxent_is_logistic_regression():
    features = [[{"w": word, "n": len(word) / 4} for word in x] for x in X]
    ours = markova.MaxEnt(c2=0.5, all_possible_states=True).fit(features, Y)
    rows = DictVectorizer().fit_transform(markova.utils.flatten(features))
    theirs = LogisticRegression(C=1, fit_intercept=False, tol=1e-9).fit(
        rows, markova.utils.flatten(Y)
    )
    chances = [
        [token[label] for label in theirs.classes_]
        for token in markova.utils.flatten(ours.predict_marginals(features))
    ]
    assert np.allclose(chances, theirs.predict_proba(rows), atol=1e-3)


def test_naive_bayes_follows_its_formula():
    model = markova.NaiveBayes(smoothing=10).fit(
        [[{"a": 2, "b": 1}, {"a": 1}, {"c": 4}]], [["P", "P", "Q"]]
    )
    p = 2 / 3 * ((3 / 4 + 3 / 8) / 2) ** 2 * (4 / 8 / 2)
    q = 1 / 3 * (3 / 8 / 2) ** 2 * ((1 + 4 / 8) / 2)
    x = [{"a": 2, "c": 1, "unseen": 1}]
    assert model.log_likelihood(x, ["P"]) == pytest.approx(math.log(p))
    assert model.log_likelihood(x) == pytest.approx(math.log(p + q))
    assert model.predict_marginals_single(x)[0]["P"] == pytest.approx(p / (p + q))


def test_an_unsmoothed_hmm_is_the_relative_frequencies():
    model = markova.HMMTagger(smoothing=0).fit(X, Y)
    moves = Counter(move for y in Y for move in itertools.pairwise([None, *y, None]))
    pairs = Counter(pair for x, y in zip(X, Y, strict=True) for pair in zip(x, y, strict=True))
    totals = Counter(label for y in Y for label in [None, *y])

    def joint(x, y):
        emitted = math.prod(pairs[pair] / totals[pair[1]] for pair in zip(x, y, strict=True))
        return emitted * math.prod(
            moves[move] / totals[move[0]] for move in itertools.pairwise([None, *y, None])
        )

    x = ["the", "dog", "can", "bark"]
    for path in all_paths(model, x):
        assert math.exp(model.log_likelihood(x, path)) == pytest.approx(joint(x, path), rel=1e-5)
    assert math.exp(model.log_likelihood(x)) == pytest.approx(
        sum(joint(x, path) for path in all_paths(model, x)), rel=1e-5
    )
    assert model.log_likelihood(["cats"]) == -math.inf
    assert model.summary_["objective"] == pytest.approx(
        -sum(map(math.log, map(joint, X, Y))), rel=1e-5
    )


def test_a_smoothed_hmm_emits_words_and_unknown_classes_with_probability_one():
    model = markova.HMMTagger().fit([["abcdeF", "Abcdef"], ["abcdeF"]], [["P", "Q"], ["Q"]])
    # Beside the two words, one unknown word for each narrowest known context.
    words = ["abcdeF", "Abcdef", "1", "abcDEF", "ABcdef"]
    words += [
        form for end in ("z", "f", "ef", "def", "cdef") for form in ("zz" + end.upper(), "Zz" + end)
    ]
    for label in "PQ":
        ends = sum(model.state_features_[f"U#{end}:true", label] for end in ("first", "last"))
        total = sum(math.exp(model.log_likelihood([word], [label]) - ends) for word in words)
        assert total == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("smoothing", [0, 1])
def test_an_hmm_becomes_a_crf_that_trains_on_and_keeps_its_zeros(smoothing):
    hmm = markova.HMMTagger(smoothing=smoothing).fit(X, Y)
    crf = hmm.to_crf()
    x = ["the", "cats", "can", "bark"]
    before = {path: hmm.chain(x).log_probability(path) for path in all_paths(hmm, x)}
    assert before == {path: crf.chain(x).log_probability(path) for path in before}
    crf.set_params(c2=0.001).fit(X, Y)
    assert {p for p in before if crf.chain(x).log_probability(p) == -math.inf} == {
        p for p in before if before[p] == -math.inf
    }
    assert (
        sum(
            crf.chain(x).log_probability(y) - hmm.chain(x).log_probability(y)
            for x, y in zip(X, Y, strict=True)
        )
        > 0
    )
    if smoothing == 0:
        with pytest.raises(markova.Error, match="rules out"):
            crf.fit([["the", "the"]], [["D", "D"]])


@pytest.mark.parametrize("kind", [markova.MaxEnt, markova.MEMM, markova.CRF])
@pytest.mark.parametrize("algorithm", ["sdca", "l2sgd", "gis", "gd"])
def test_optimisers_reach_the_same_optimum(kind, algorithm):
    best, other = (
        kind(name, template=TEMPLATE + "\nB1:%x[0,0]", c2=0.3).fit(X, Y).summary_
        for name in ("lbfgs", algorithm)
    )
    assert other["algorithm"] == algorithm
    assert other["objective"] == pytest.approx(
        best["objective"], rel=5e-3 if algorithm == "l2sgd" else 1e-4
    )


def test_partial_labels_minimise_the_loss_of_what_is_known():
    vague = [["D", None, "V"], [{"D", "V"}, "N", None], *Y[2:4], [None]]
    model = markova.CRF(template=TEMPLATE, c2=0.1).fit(X, vague)
    loss = -sum(model.chain(x).log_probability(y) for x, y in zip(X, vague, strict=True))
    penalty = 0.1 * sum(feature[3] ** 2 for feature in model._model.features())
    assert sorted(model.classes_) == ["D", "N", "V"]
    assert model.summary_["objective"] == pytest.approx(loss + penalty, rel=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_learns_saves_and_obeys_constraints(kind, corpus, tmp_path):
    model = kind(task="ner").fit(*corpus(300))
    test, truth = corpus(60, seed=1)
    assert model.score(test, truth) > 0.9
    model.save(tmp_path / "m")
    loaded = markova.load(tmp_path / "m")
    assert type(loaded) is kind and loaded.scheme == "IOB2"
    assert (
        loaded.predict(test)
        == model.predict(test)
        == [model.chain(x).decode().labels for x in test]
    )
    for x, labels, chances in zip(
        test, model.predict(test, once=True), model.predict_marginals(test, once=True), strict=True
    ):
        assert labels.count("B-LOC") <= 1 and sum(token["B-LOC"] for token in chances) < 1.0001
        assert model.predict_single(x, allowed=["B-PER"] + [None] * (len(x) - 1))[0] == "B-PER"


def test_f16_a_scheme_holds_in_paths_nbest_and_marginals():
    model = markova.CRF(template="U:%x[0,0]\nB", c2=0.01).fit(
        [list("xyo"), list("oo")], [["B-L", "I-L", "O"], ["O", "O"]]
    )
    assert model.predict_single(["o", "y"]) == ["O", "I-L"]
    chain = model.set_params(scheme="bio").chain(["o", "y"])
    assert len(chain.n_best(9)) == 5 and chain.probability(["O", "I-L"]) == 0
    assert model.predict_marginals_single(["o", "y"])[0]["I-L"] == 0


def test_an_input_dependent_transition_is_learnt_exactly():
    inputs = [list(x) for x in itertools.product("xy", repeat=6)]
    flips = [["AB"[x[1 : t + 1].count("x") % 2] for t in range(6)] for x in inputs]
    model = markova.CRF(template="U:%first\nB:%x[0,0]", c2=0.01).fit(inputs, flips)
    assert "".join(model.predict_single(list("yxyyxxyxyy"))) == "ABBBABBAAA"
