"""What is timed: each feature's command, its Python call, and its fastest peer's call."""

import json
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import markova
import numpy as np

from bench import columns

Call = Callable[[], object]


@dataclass(frozen=True)
class Feature:
    """library.cpp knows it by `name`. Without a peer, it is set against reading `file`."""

    name: str
    file: str
    command: str = ""
    python: Call | None = None
    peer_name: str = ""
    peer: Callable[[], Call] | None = None  # Prepares the call that is timed.


def taggers() -> Iterator[Feature]:
    crfsuite = import_module("pycrfsuite")
    template = columns.Template(Path("template"))
    X, y = markova.read("train")
    tokens, truth = markova.read("test")
    crf = markova.load("crf").set_params(threads=1)
    guess = crf.predict(tokens)
    attributes = cache(lambda: [template.expand([[t] for t in s]) for s in tokens])

    def their_training(algorithm: str) -> Call:
        trainer = crfsuite.Trainer(algorithm, verbose=False)
        for sentence, labels in zip(X, y, strict=True):
            trainer.append(template.expand([[t] for t in sentence]), labels)
        if algorithm not in ("lbfgs", "l2sgd"):
            trainer.set("max_iterations", 10)
        return lambda: trainer.train(f"{algorithm}.crfsuite")

    def their_tagging(marginals: bool) -> Call:
        tagger, sentences = crfsuite.Tagger(), attributes()
        tagger.open("../large/lbfgs.crfsuite")
        if not marginals:
            return lambda: [tagger.tag(s) for s in sentences]
        return lambda: [
            [tagger.marginal(*p[::-1]) for p in enumerate(tagger.tag(s))] for s in sentences
        ]

    train = "train train -t template -o out -q --threads 1"
    for name in ("auto", "lbfgs", "l2sgd", "ap", "pa", "arow"):
        limit = None if name in ("auto", "lbfgs", "l2sgd") else 10
        model = markova.CRF(name, max_iterations=limit, template=Path("template"), threads=1)
        command = f"{train} -a {name}" + (f" --max-iterations {limit}" if limit else "")
        peer = partial(their_training, name.replace("auto", "lbfgs"))
        yield Feature(f"train {name}", "train", command, partial(model.fit, X, y), "CRFsuite", peer)
    for kind in (markova.MEMM, markova.MaxEnt, markova.HMMTagger, markova.NaiveBayes):
        fit = partial(kind(template=Path("template"), threads=1).fit, X, y)
        yield Feature(f"train {kind._kind}", "train", f"{train} --model {kind._kind}", fit)

    tag = "tag test -m crf --threads 1"
    for name, flags, call in (
        ("tag", "", crf.predict),
        ("marginals", "--marginals", crf.predict_marginals),
    ):
        peer = partial(their_tagging, bool(flags))
        yield Feature(name, "test", f"{tag} {flags}", partial(call, tokens), "CRFsuite", peer)
    for name, flags, of_chain in (
        ("10 best", "--nbest 10", lambda chain: chain.n_best(10)),
        ("10 samples", "--sample 10", lambda chain: chain.sample(10)),
        ("posterior", "--decoder posterior", lambda chain: chain.decode("posterior")),
        ("greedy", "--decoder greedy", lambda chain: chain.decode("greedy")),
        ("spans", "--output jsonl", lambda chain: chain.spans()),
    ):
        each = partial(lambda call: [call(crf.chain(s)) for s in tokens], of_chain)
        yield Feature(name, "test", f"{tag} {flags}", each)
    yield Feature("once", "test", f"{tag} --once *", lambda: crf.predict(tokens, once=True))
    yield Feature("eval", "test", "eval test -m crf --threads 1", lambda: crf.score(tokens, truth))
    yield Feature(
        "span scores", "guessed", "eval guessed", lambda: markova.metrics.span_scores(truth, guess)
    )
    yield Feature(
        "explain", "crf", "explain ../tiny/test -m crf", lambda: repr(crf.explain(tokens[0]))
    )
    yield Feature("read", "test", "convert test out --to columns", lambda: markova.read("test"))
    yield Feature("to JSON Lines", "test", "convert test out.jsonl")
    Path("test.jsonl").write_text(
        "".join(
            json.dumps({"tokens": s, "labels": t}) + "\n"
            for s, t in zip(tokens, truth, strict=True)
        )
    )
    yield Feature(
        "read JSON Lines",
        "test.jsonl",
        "convert test.jsonl out --to columns",
        lambda: markova.read("test.jsonl"),
    )
    yield Feature("load", "crf", "", lambda: markova.load("crf"))
    yield Feature("pickle", "crf", "", lambda: pickle.loads(pickle.dumps(crf)))
    yield Feature("inspect", "crf", "inspect crf", lambda: markova.load("crf").state_features_)


def chinese() -> Iterator[Feature]:
    rjieba = import_module("rjieba")
    ours, lines = markova.Segmenter(), Path("text").read_text().splitlines()

    def on_lines(call: Callable[[str], object]) -> Call:
        return lambda: [call(line) for line in lines]

    for name, flags, call, theirs in (
        ("segment", "", ours.lcut, rjieba.cut),
        ("search words", "--search", ours.lcut_for_search, rjieba.cut_for_search),
        ("word offsets", None, lambda line: list(ours.tokenize(line)), rjieba.tokenize),
        ("parts of speech", "--pos", ours.pos, rjieba.tag),
        ("word confidence", "--output jsonl", ours.spans, None),
        ("entities", "--entities", ours.entities, None),
    ):
        command = "" if flags is None else f"segment text --threads 1 {flags}"
        peer = theirs and partial(on_lines, theirs)
        yield Feature(name, "text", command, on_lines(call), "rjieba" if theirs else "", peer)


def signals() -> Iterator[Feature]:
    hmmlearn = import_module("hmmlearn.hmm")
    X = np.loadtxt("series", delimiter=",")
    lengths = [min(len(X), 500)] * -(-len(X) // 500)
    ours = markova.load("hmm").set_params(threads=1)
    theirs = hmmlearn.GaussianHMM(6, implementation="scaling")
    theirs.startprob_, theirs.transmat_ = ours.startprob_, ours.transmat_
    theirs.n_features, theirs.means_ = 3, ours.means_
    theirs.covars_ = ours.covars_.diagonal(axis1=1, axis2=2)

    def feature(name: str, command: str, call: Call, peer: Call) -> Feature:
        return Feature(name, "series", f"hmm {command}", call, "hmmlearn", lambda: peer)

    yield feature(
        "hmm fit",
        "fit series -k 6 --restarts 1 --max-iterations 10 --tolerance 0 -o out -q --threads 1",
        lambda: markova.hmm.GaussianHMM(6, n_iter=10, tol=0, n_init=1, threads=1).fit(X, lengths),
        lambda: hmmlearn.GaussianHMM(6, tol=0, random_state=0, implementation="scaling").fit(
            X, lengths
        ),
    )
    for name, command, method in (
        ("hmm score", "score", "score"),
        ("hmm decode", "decode", "predict"),
        ("hmm smooth", "decode --marginals", "predict_proba"),
    ):
        calls = (partial(getattr(model, method), X, lengths) for model in (ours, theirs))
        yield feature(name, f"{command} series -m hmm --threads 1", *calls)
    yield feature(
        "hmm sample",
        f"sample -m hmm -n {len(X)}",
        *(partial(m.sample, len(X)) for m in (ours, theirs)),
    )
    command = "hmm decode series -m hmm --decoder filter --threads 1"
    yield Feature("hmm filter", "series", command, lambda: ours.filter(X, lengths))

    recognizer = markova.load("speech")
    command = "speech recognize call.wav -m speech --connected"
    yield Feature("speech", "call.wav", command, lambda: recognizer.recognize_connected("call.wav"))


def fields() -> Iterator[Feature]:
    field = markova.mrf.Field.read("grid.uai")
    for task, method in (("mar", "exact"), ("map", "exact"), ("mar", "loopy"), ("mar", "gibbs")):
        command = f"mrf infer grid.uai --task {task} --method {method} --threads 1 -q"
        call = partial(field.infer, task=task, method=method, threads=1)
        yield Feature(f"mrf {task} {method}", "grid.uai", command, call)


GROUPS: dict[str, Callable[[], Iterator[Any]]] = {
    group.__name__: group for group in (taggers, chinese, signals, fields)
}
