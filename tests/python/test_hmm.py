import inspect
import itertools
import math
import pickle

import markova
import numpy as np
import pytest
from hmmlearn import hmm as peer
from markova import hmm
from scipy import stats

TYPES = ["spherical", "diag", "full", "tied"]
FAMILIES = [("CategoricalHMM", {}), ("MultinomialHMM", {}), ("PoissonHMM", {})]
FAMILIES += [("GaussianHMM", {"covariance_type": kind}) for kind in TYPES]
FAMILIES += [("GMMHMM", {"covariance_type": kind, "n_mix": 2}) for kind in TYPES]
ATTRIBUTES = [
    "startprob_",
    "transmat_",
    "emissionprob_",
    "lambdas_",
    "weights_",
    "means_",
    "covars_",
]
LENGTHS = [100, 1, 199]


def data_for(name, seed=0):
    draw = np.random.default_rng(seed)
    state = np.repeat(draw.integers(3, size=30), 10)[:, None]
    if name == "CategoricalHMM":
        return state + draw.integers(3, size=(300, 1))
    if name == "MultinomialHMM":
        return draw.multinomial(6, np.eye(3)[state[:, 0]] * 0.4 + 0.2)
    if name == "PoissonHMM":
        return draw.poisson(state * [3, 1] + 1)
    return draw.normal(size=(300, 2)) @ [[1, 0.5], [0, 1]] + state * [2, -1]


def model_h():
    model = hmm.CategoricalHMM(2)
    model.startprob_, model.transmat_ = [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]]
    model.emissionprob_ = [[0.9, 0.1], [0.2, 0.8]]
    return model


def test_inference_matches_enumeration_with_missing_values():
    model = hmm.GMMHMM(3, 2, covariance_type="full", n_iter=3, n_init=1).fit(data_for("GMMHMM"))
    X = np.array([[0, 1], [np.nan, -1], [np.nan, np.nan], [4, np.nan], [2, 0]])

    def density(x, k):
        seen = ~np.isnan(x)
        parts = zip(model.weights_[k], model.means_[k], model.covars_[k], strict=True)
        return (
            sum(
                w * stats.multivariate_normal.pdf(x[seen], m[seen], c[seen][:, seen])
                for w, m, c in parts
            )
            if seen.any()
            else 1
        )

    emitted = np.array([[density(x, k) for k in range(3)] for x in X])

    def joint(length):
        paths = itertools.product(range(3), repeat=length)
        return {
            p: model.startprob_[p[0]]
            * model.transmat_[p[:-1], p[1:]].prod()
            * emitted[range(length), p].prod()
            if length > 1
            else model.startprob_[p[0]] * emitted[0, p[0]]
            for p in paths
        }

    def at(chances, t):
        return [sum(chance for path, chance in chances.items() if path[t] == k) for k in range(3)]

    whole = joint(5)
    best = max(whole, key=whole.get)
    assert model.score(X) == pytest.approx(math.log(sum(whole.values())))
    assert (
        model.decode(X)[0] == pytest.approx(math.log(whole[best]))
        and tuple(model.predict(X)) == best
    )
    score, states = model.decode(X, algorithm="map")
    assert math.exp(score) == pytest.approx(whole[tuple(states)])
    smoothed, forward = (
        np.array([at(whole, t) for t in range(5)]),
        np.array([at(joint(t + 1), t) for t in range(5)]),
    )
    assert np.allclose(model.predict_proba(X), smoothed / sum(whole.values()))
    assert np.allclose(np.exp(model.forward(X)), forward, atol=0)
    assert np.allclose(np.exp(model.forward(X) + model.backward(X)), smoothed, atol=0)
    assert np.allclose(model.filter(X), forward / forward.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(("name", "options"), FAMILIES)
def test_each_iteration_gives_hmmlearns_parameters(name, options):
    X = data_for(name)
    start = getattr(hmm, name)(3, n_iter=1, n_init=1, **options).fit(X)
    options = options | {
        "startprob_prior": 1.5,
        "transmat_prior": 2.0,
        "n_iter": 1,
        "init_params": "",
    }
    if name == "GaussianHMM":
        options |= {
            "covars_prior": 0.1,
            "covars_weight": 4,
            "means_prior": 1.0,
            "means_weight": 0.5,
        }
    ours, theirs = getattr(hmm, name)(3, **options), getattr(peer, name)(3, **options)
    names = [attribute for attribute in ATTRIBUTES if hasattr(start, attribute)]
    for _ in range(3):
        for attribute in names:
            setattr(ours, attribute, value := getattr(start, attribute))
            if name == "GaussianHMM" and attribute == "covars_":
                value = {
                    "spherical": value[:, 0, 0],
                    "diag": value.diagonal(0, 1, 2),
                    "full": value,
                    "tied": value[0],
                }[ours.covariance_type]
            setattr(theirs, attribute, value.copy())
        start = pickle.loads(pickle.dumps(ours.fit(X, LENGTHS)))
        theirs.fit(X, LENGTHS)
        assert ours.monitor_.history[-1] == pytest.approx(theirs.monitor_.history[-1])
        # hmmlearn takes a mixture's scatter about the previous mean.
        for attribute in names[:-1] if name == "GMMHMM" else names:
            expected = getattr(theirs, attribute)  # It repeats spherical covariances.
            assert np.allclose(getattr(ours, attribute), expected[:: len(expected) // 3]), attribute
    if name != "GMMHMM":
        assert ours.bic(X) == pytest.approx(theirs.bic(X))


@pytest.mark.parametrize(("name", "options"), FAMILIES)
@pytest.mark.parametrize("training", ["baum-welch", "viterbi"])
@pytest.mark.filterwarnings("ignore:states")
def test_the_objective_never_falls_and_the_model_saves(name, options, training, tmp_path):
    X = data_for(name).astype(float)
    X[np.random.default_rng(1).random(X.shape) < 0.1] = np.nan
    if "covariance_type" in options:
        options = options | {
            "means_weight": 0.3,
            "covars_weight": 3,
            "covars_prior": 0.5 * np.eye(2)
            if options["covariance_type"] in ("full", "tied")
            else 0.5,
        }
    model = getattr(hmm, name)(
        3, transmat_prior=1.5, n_iter=30, n_init=2, training=training, **options
    ).fit(X, LENGTHS)
    assert np.diff(model.monitor_.objectives).min() > -1e-8
    model.save(tmp_path / "m")
    loaded = markova.load(tmp_path / "m")
    assert type(loaded) is type(model) and loaded.score(X) == model.score(X)


@pytest.mark.parametrize(("name", "options"), FAMILIES[:3] + FAMILIES[5:6])
def test_counting_and_partial_labels_recover_what_was_sampled(name, options):
    truth = getattr(hmm, name)(3, **options).fit(data_for(name))
    X, states = truth.sample(20_000, random_state=1)
    for known in (states, np.where(np.arange(20_000) % 4 == 0, states, -1)):
        model = getattr(hmm, name)(3, **options).fit(X, states=known)
        for attribute in (a for a in ATTRIBUTES[1:] if hasattr(model, a)):
            assert np.allclose(getattr(model, attribute), getattr(truth, attribute), atol=0.15), (
                attribute
            )


def test_an_emission_of_ones_own():
    class Exponential:
        def log_densities(self, rates, X):
            return np.log(rates.T) - X * rates.T

        def statistics(self, X, weights):
            return np.stack([weights.sum(axis=0), (weights * X).sum(axis=0)], axis=1)

        def estimate(self, sums):
            return sums[:, :1] / sums[:, 1:]

        def sample(self, rate, random):
            return random.exponential(1 / rate)

    X = np.random.default_rng(0).exponential(np.repeat([10, 1, 10, 1], 400))
    model = hmm.HMM(2, Exponential(), n_init=2).fit(X)
    assert np.allclose(model.parameters_, [[1], [0.1]], rtol=0.15) and model.sample(5)[0].shape == (
        5,
        1,
    )


def test_f31_f32_f40_a_fit_ends_in_a_valid_model():
    draw = np.random.default_rng(0)
    X = np.append(draw.normal(size=50), 1000)
    with pytest.warns(RuntimeWarning, match=r"states \[1\]"):
        assert np.isfinite(hmm.GaussianHMM(2).fit(X).score(X))
    X = np.append(np.zeros(60), draw.normal(5, 1, 60))
    assert np.isfinite(hmm.GMMHMM(2, 2).fit(X).score(X))
    X = np.repeat(draw.normal(size=(100, 1)) * 1e6, 2, axis=1)
    assert np.isfinite(hmm.GaussianHMM(2, "full").fit(X).score(X))
    assert np.allclose(hmm.GaussianHMM(2).fit(X, [1] * 100).transmat_.sum(axis=1), 1)
    with pytest.raises(ValueError, match="negative"):
        hmm.GaussianHMM(2).fit(X[:3], [4, -1])


def test_f33_units_and_offsets_change_nothing():
    X = np.random.default_rng(0).normal(0, np.repeat([1, 4], 300))
    paths = [hmm.GaussianHMM(2).fit(Y).predict(Y) for Y in (X, X * 1e-4, X + 1e9)]
    assert (paths[0] == paths[1]).all() and (paths[0] == paths[2]).all()
    assert (paths[0] == paths[0][0])[:290].all() and (paths[0] != paths[0][0])[310:].all()


def test_f34_f35_states_are_ordered_and_convergence_is_honest():
    X = np.random.default_rng(0).normal(np.repeat([0, 5], 100))
    for seed in range(20):
        assert np.allclose(
            hmm.GaussianHMM(2, random_state=seed).fit(X).means_, [[0], [5]], atol=0.3
        )
    monitor = hmm.GaussianHMM(2, n_iter=2, tol=1e-12).fit(X).monitor_
    assert (
        not monitor.converged and monitor.reason == "iteration limit" and len(monitor.history) == 2
    )


def test_f36_f37_gaps_and_a_filter_that_resumes():
    model = model_h()
    assert model.score([0, np.nan, 1]) == pytest.approx(-1.777265)
    assert model.filter([0, 1, 1])[:, 0] == pytest.approx([0.8182, 0.2776, 0.0561], abs=5e-5)
    follower = pickle.loads(pickle.dumps(model.start_filter([0, 1])))
    assert follower.step(1)[0] == pytest.approx(0.0561, abs=5e-5)
    assert follower.log_likelihood == pytest.approx(-2.454630)
    assert follower.forecast(2) == pytest.approx(
        follower.forecast(0) @ np.linalg.matrix_power(model.transmat_, 2)
    )
    assert follower.expected(10**15) == pytest.approx([0.45])


def test_f38_strange_and_impossible_symbols():
    model = model_h()
    with pytest.raises(ValueError, match="position 1: the symbol 2"):
        model.score([0, 2])
    assert model.set_params(unknown_symbol=np.nan).score([0, 2, 1]) == pytest.approx(-1.777265)
    model.emissionprob_ = [[1, 0], [1, 0]]
    assert model.score([0, 1]) == -math.inf
    for method in (model.predict, model.predict_proba, model.filter):
        with pytest.raises(ValueError, match="position 1: no state"):
            method([0, 1])


def test_f39_given_values_start_the_fit():
    X = np.random.default_rng(0).normal(np.repeat([5, 0, 9], 50))
    model = hmm.GaussianHMM(3, params="tmc")
    model.startprob_, model.transmat_ = [1, 0, 0], [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]]
    score = model.fit(X).score(X)
    assert (
        np.allclose(model.means_[:, 0], [5, 0, 9], atol=0.5)
        and np.count_nonzero(model.transmat_) == 5
    )
    model.covars_ = model.covars_
    assert (
        model.score(X)
        == score
        == pytest.approx(hmm.GaussianHMM(3, topology="left-to-right").fit(X).score(X))
    )


def test_a_second_fit_may_have_more_symbols():
    model = hmm.CategoricalHMM(2).fit([0, 1, 1, 0] * 5)
    assert model.fit([0, 1, 2, 3] * 5).emissionprob_.shape == (2, 4)


def test_unknown_symbols_are_replaced_in_a_first_fit():
    model = hmm.CategoricalHMM(n_features=3, unknown_symbol=2).fit([0, 1, 7, 9])
    assert model.emissionprob_.tolist() == [[0.25, 0.25, 0.5]]


@pytest.mark.parametrize("name", sorted(dict(FAMILIES)))
def test_positional_arguments_are_hmmlearns(name):
    def positional(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]

    assert positional(hmm)[: len(positional(peer))] == positional(peer)
    assert getattr(hmm, name)().params == getattr(peer, name)().params


@pytest.mark.parametrize(
    ("leave", "gap"),
    [(0.3, 2), (0.02, 0.7), (1e-3, 0.3), (1e-6, 0.01), (1e-80, 3), (0, 1)],
)
@pytest.mark.filterwarnings("ignore:states")
def test_a_long_sequence_in_pieces_gives_the_whole_ones_answers(leave, gap):
    """From chains that forget at once, through those that seldom do, to one that never does."""
    draw = np.random.default_rng(0)
    X = draw.normal(gap * np.repeat(draw.integers(3, size=1400), 50))[:, None]
    lengths = [3, 52_000, 17_997]
    options = {"n_iter": 1, "init_params": "", "covars_prior": 0.01}
    ours, theirs = hmm.GaussianHMM(3, threads=2, **options), peer.GaussianHMM(3, **options)
    for model in (ours, theirs):
        moves = np.array([[1, leave, leave / 2], [leave, 1, 0.1 * (leave == 0)], [leave, leave, 1]])
        model.startprob_, model.transmat_ = [0.5, 0.3, 0.2], moves / moves.sum(1, keepdims=True)
        model.means_, model.covars_ = gap * np.arange(3.0)[:, None], np.ones((3, 1))
    score, chances = theirs.score_samples(X, lengths)
    assert ours.score(X, lengths) == pytest.approx(score, rel=1e-10)
    assert np.abs(ours.predict_proba(X, lengths) - chances).max() < 1e-7
    score, path = theirs.decode(X, lengths)
    assert ours.decode(X, lengths)[0] == pytest.approx(score, rel=1e-10)
    assert (ours.predict(X, lengths) == path).all()
    ours.fit(X, lengths), theirs.fit(X, lengths)
    for name in ("startprob_", "transmat_", "means_", "covars_"):
        assert np.allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-5, atol=1e-9), name


def test_pieces_keep_ties_known_states_and_faults():
    draw = np.random.default_rng(0)
    X, states = draw.integers(2, size=(2, 50_000))
    counted = hmm.CategoricalHMM(2).fit(X, states=states)
    pairs = np.bincount(2 * states[:-1] + states[1:]).reshape(2, 2)
    assert np.allclose(counted.transmat_, pairs / pairs.sum(1, keepdims=True), rtol=1e-12, atol=0)
    assert counted.startprob_[states[0]] == 1
    model = model_h()
    model.transmat_, model.emissionprob_ = [[0.1, 0.9], [0.9, 0.1]], [[0.5, 0.5, 0]] * 2
    assert model.predict(X).tolist() == [1, 0] * 25_000
    for position in (16_665, 16_670, 40_000):
        with pytest.raises(ValueError, match=f"position {position}: no state"):
            model.predict_proba(np.where(np.arange(50_000) == position, 2, X))


def test_markov_chains():
    chain = markova.MarkovChain.fit(["aab", "abc"])
    assert chain.transitions.tolist() == [[1 / 3, 2 / 3, 0], [0, 0, 1], [0, 0, 1]]
    assert chain.stationary().tolist() == [0, 0, 1] and chain.probability("abc") == pytest.approx(
        2 / 3
    )
    weather = markova.MarkovChain([[0.9, 0.1], [0.4, 0.6]])
    assert np.allclose(
        markova.MarkovChain.fit([weather.sample(50_000, 0, first=0)]).transitions,
        weather.transitions,
        atol=0.02,
    )
    with pytest.raises(ValueError, match="never reach"):
        markova.MarkovChain(np.eye(2)).stationary()


def test_earthquakes_reach_the_published_likelihood(shared):
    X = np.loadtxt(shared / "data/series/earthquakes.txt")
    assert hmm.PoissonHMM(3).fit(X).score(X) == pytest.approx(-328.5275, abs=1e-4)


def test_japanese_vowels(shared):
    def speakers(part):
        rows = np.loadtxt(shared / f"data/japanese_vowels/ae.{part}")
        utterances = [
            u[:-1] for u in np.split(rows, np.flatnonzero((rows == 1).all(axis=1)) + 1)[:-1]
        ]
        bounds = np.loadtxt(shared / f"data/japanese_vowels/size_ae.{part}", int).cumsum()
        return [utterances[a:b] for a, b in itertools.pairwise([0, *bounds])]

    models = [
        hmm.GaussianHMM(3, "full", topology="left-to-right").fit(np.vstack(us), list(map(len, us)))
        for us in speakers("train")
    ]
    right = [
        np.argmax([m.score(u) for m in models]) == k
        for k, us in enumerate(speakers("test"))
        for u in us
    ]
    assert np.mean(right) >= 0.97
