"""A fit that is interrupted ends in the same model; and the example for Dask."""

import json
import subprocess
import sys
from pathlib import Path

import markova
import numpy as np
import pytest

TEMPLATE = "U0:%x[0,0]\nU1:%x[-1,0]\nB\n"


@pytest.mark.parametrize(
    ("options", "at"),
    [
        ({"algorithm": "sdca"}, 5),
        ({"algorithm": "sdca", "c1": 0.1, "threads": 2}, 5),
        ({"algorithm": "sdca", "tolerance": 1e-30, "max_iterations": 400}, -1),  # Ends by L-BFGS.
        ({"algorithm": "lbfgs", "c1": 0.1}, 9),
        ({"algorithm": "lbfgs", "patience": 4}, -1),
        *(({"algorithm": name}, 3) for name in ("l2sgd", "ap", "pa", "arow", "gis", "gd")),
    ],
)
def test_taggers(corpus, tmp_path, options, at):
    data = corpus(4000 if "threads" in options else 100)
    data += corpus(30, 1) if "patience" in options else ()
    model = markova.CRF(template=TEMPLATE, **{"max_iterations": 20} | options)
    whole = model.fit(*data).to_bytes()
    last = model.summary_["iterations"]
    at = last if at < 0 else at
    saving = {"checkpoint": tmp_path / "saved", "checkpoint_every": 0}

    def interrupt(progress):
        if progress["iteration"] == at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.fit(*data, callback=interrupt, **saving)
    seen = []
    saving["checkpoint_every"] = 1000
    assert model.fit(*data, callback=lambda now: seen.append(now), **saving).to_bytes() == whole
    assert [now["iteration"] for now in seen] == list(range(at, last + 1))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "make",
    [
        lambda **given: markova.hmm.GaussianHMM(2, covariance_type="full", **given),
        lambda **given: markova.hmm.GMMHMM(2, n_mix=2, covariance_type="tied", **given),
        lambda **given: markova.hmm.PoissonHMM(3, **given),
    ],
)
def test_baum_welch(tmp_path, monkeypatch, make):
    random = np.random.default_rng(0)
    X = random.poisson(np.repeat(random.choice([9, 30], (30, 2)), 10, axis=0))
    options = {"n_init": 3, "n_iter": 5, "tol": 0}
    whole, model, calls = make(**options).fit(X), make(**options), []

    def report(self, iteration, score):
        calls.append(iteration)
        if len(calls) == 8:
            raise KeyboardInterrupt

    monkeypatch.setattr(type(model), "_report", report)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, checkpoint=tmp_path / "saved", checkpoint_every=0)
    model.fit(X, checkpoint=tmp_path / "saved")
    assert len(calls) == 16 and model.monitor_.history == whole.monitor_.history
    assert np.array_equal(model.transmat_, whole.transmat_)


def test_a_very_long_sequence_scores_as_it_smooths():
    random = np.random.default_rng(0)
    X = random.normal(np.repeat(random.choice([0, 2], 110_000), 10))
    model = markova.hmm.GaussianHMM(2).fit(X[:1000])
    assert model.score(X) == pytest.approx(model.score_samples(X)[0], rel=1e-9)


def test_the_dask_example(corpus, tmp_path):
    pytest.importorskip("distributed")
    model = markova.CRF(template=TEMPLATE).fit(*corpus(100))
    model.save(tmp_path / "model")
    parts = [corpus(20, seed)[0] for seed in range(3)]
    for number, part in enumerate(parts):
        (tmp_path / f"{number}.txt").write_text("".join(" ".join(row) + "\n" for row in part))
    example = Path(__file__).resolve().parents[2] / "examples/dask_tagging.py"
    arguments = [tmp_path / name for name in ("model", "*.txt", "*.jsonl")]
    subprocess.run([sys.executable, example, *arguments], check=True, timeout=120)
    for number, part in enumerate(parts):
        lines = (tmp_path / f"{number}.jsonl").read_text().splitlines()
        assert [json.loads(line)["labels"] for line in lines] == model.predict(part)
