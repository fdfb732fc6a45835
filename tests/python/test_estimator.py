from pathlib import Path

import markova
import numpy as np
import pycrfsuite as peer
import pytest
from markova import CRF, metrics, pycrfsuite, scorers
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

TEMPLATE = "U0:%x[0,0]\nU1:%x[-1,0]\nB"


def features(sentences):
    return [
        [
            {
                "bias": 1.0,
                "w": w,
                "upper": w[0].isupper(),
                "n": len(w) / 2,
                "near": {"left": x[max(t - 2, 0) : t]},
            }
            for t, w in enumerate(x)
        ]
        for x in sentences
    ]


def trained(module, algorithm, params, X, y, path):
    trainer = module.Trainer(algorithm, params, verbose=False)
    for index, (xseq, yseq) in enumerate(zip(X, y, strict=True)):
        trainer.append(xseq, yseq, group=index % 10 == 0)
    trainer.train(str(path), holdout=1)
    tagger = module.Tagger()
    tagger.open(str(path))
    return trainer.logparser, tagger


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"c1": 0.2, "c2": 0.1},
        {"feature.possible_states": 1, "feature.possible_transitions": True},
    ],
)
@pytest.mark.parametrize("algorithm", [None, "lbfgs"])
def test_same_answers_as_python_crfsuite(corpus, tmp_path, algorithm, params):
    X, y = corpus(200)
    (our_log, ours), (their_log, theirs) = (
        trained(module, algorithm, params, features(X), y, tmp_path / module.__name__)
        for module in (pycrfsuite, peer)
    )
    assert our_log.featgen_num_features == their_log.featgen_num_features
    assert our_log.last_iteration["loss"] == pytest.approx(
        their_log.last_iteration["loss"], rel=2e-4
    )
    assert our_log.last_iteration.keys() >= their_log.last_iteration.keys()
    assert ours.labels() == theirs.labels()
    for xseq in features(corpus(30, seed=1)[0]):
        labels = theirs.tag(xseq)
        ours.set(xseq)
        assert ours.probability(labels) == pytest.approx(theirs.probability(labels), abs=0.02)
        assert ours.marginal("O", 1) == pytest.approx(theirs.marginal("O", 1), abs=0.02)


# With one sequence there is no order to differ in.
@pytest.mark.parametrize(
    ("algorithm", "params"),
    [("arow", {}), *(("pa", {"type": k, "averaging": False, "c": 0.01}) for k in range(3))],
)
def test_online_updates_match_python_crfsuite(corpus, tmp_path, algorithm, params):
    X, y = corpus(2, seed=5)
    ours, theirs = (
        trained(
            module,
            algorithm,
            params | {"max_iterations": 3},
            features(X),
            y,
            tmp_path / module.__name__,
        )[1].info()
        for module in (pycrfsuite, peer)
    )
    for key in ours.state_features.keys() | theirs.state_features.keys():
        assert ours.state_features.get(key, 0) == pytest.approx(
            theirs.state_features.get(key, 0), abs=1e-5
        )


def test_grid_search_in_a_pipeline(corpus):
    X, y = corpus(90)
    pipeline = make_pipeline(FunctionTransformer(features), CRF())
    with pytest.raises(NotFittedError):
        pipeline[-1].predict(X)
    search = GridSearchCV(
        pipeline, {"crf__c2": [1000, 0.1]}, cv=3, scoring=scorers.span_f1, n_jobs=2
    ).fit(X, y)
    assert search.best_params_ == {"crf__c2": 0.1}
    assert metrics.flat_f1_score(y, search.predict(X), average="weighted") > 0.9
    assert clone(search.best_estimator_[-1]).classes_ is None


def test_python_and_the_command_line_make_and_read_the_same_models(cli, files):
    cli("train", "train.txt", "-t", "t.tpl", "-o", "m", "--c2", 0.2)
    model = CRF(template=Path("t.tpl"), c2=0.2).fit(*markova.read("train.txt"))
    assert model.to_bytes() == Path("m").read_bytes()
    assert clone(markova.load("m")).fit(*markova.read("train.txt")).to_bytes() == model.to_bytes()
    assert markova.compare("train.txt", "test.txt", template="t.tpl", c2=0.2)[-1][
        "accuracy"
    ] == model.score(*markova.read("test.txt"))


def test_embeddings_mix_with_templates():
    vectors = np.random.default_rng(0).normal(size=(300, 4, 8)).astype(np.float32)
    X = [[("same", {"e": vector}) for vector in sentence] for sentence in vectors]
    y = np.where(vectors[:, :, 3] < 0, "minus", "plus")
    assert CRF(template=TEMPLATE, c2=0.01).fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.97


def test_a_class_weight_counts_as_more_examples():
    X, y = [[["a"]]] * 10, [["rare"]] * 3 + [["usual"]] * 7
    chance = (
        CRF(c2=1e-4, class_weight={"rare": 4}).fit(X, y).predict_marginals_single(X[0])[0]["rare"]
    )
    assert chance == pytest.approx(12 / 19, abs=1e-3)


def test_callback_and_early_stopping(corpus):
    seen = []
    model = CRF(template=TEMPLATE).fit(
        *corpus(100), callback=lambda info: seen.append(info) or len(seen) == 3
    )
    assert [info["iteration"] for info in seen] == [1, 2, 3] and "callback" in model.summary_[
        "stop"
    ]
    seen, dev = [], corpus(40, seed=1)
    model = CRF("pa", template=TEMPLATE, patience=3).fit(*corpus(100), *dev, callback=seen.append)
    scores = [info["development"]["f1"] for info in seen]
    assert scores.index(max(scores)) == len(scores) - 4
    assert metrics.span_f1_score(dev[1], model.predict(dev[0])) == max(scores)


def test_model_files_and_trainer_classes(corpus, tmp_path):
    class Counting(pycrfsuite.Trainer):
        def on_iteration(self, log, info):
            numbers.append(info["num"])

    numbers, (X, y) = [], corpus(20)
    model = CRF(template=TEMPLATE, max_iterations=2, trainer_cls=Counting, verbose=True).fit(X, y)
    assert numbers == [1, 2] and Path(model.modelfile.name).read_bytes() == model.to_bytes()
    model.set_params(model_filename=tmp_path / "m").fit(X, y)
    assert CRF(model_filename=tmp_path / "m").predict(X) == model.predict(X)


def test_some_sequences_may_have_no_allowed_labels():
    crf = markova.CRF(template="U:%x[0,0]").fit([["a", "b"]], [["A", "B"]])
    X = [["a"], ["a", "b"], ["b"]]
    assert crf.predict(X, allowed=[None, ["B", None], None]) == [["A"], ["B", "B"], ["B"]]


def test_changed_constraints_stand_in_for_the_saved_ones(tmp_path):
    crf = markova.CRF(template="U:%X[0,0]", once="A").fit([["a", "b", "b"]], [["A", "B", "B"]])
    crf.save(tmp_path / "model")
    with (tmp_path / "model").open("rb") as file:
        loaded = markova.load(file)
    assert loaded.predict_single(list("aba")).count("A") == 1
    assert loaded.set_params(once=None).predict_single(list("aba")) == ["A", "B", "A"]


def test_mira_takes_its_own_option():
    crf = markova.CRF("mira", shrinking_size=3).fit([[["a"], ["b"]]], [["A", "B"]])
    assert markova.load(crf.to_bytes()).shrinking_size == 3
