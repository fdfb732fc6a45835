"""Markov random fields against enumeration, the chain core and published results."""

import itertools
import math
import pickle
import random

import markova
import numpy as np
import pytest
from markova import mrf

EDGES = [(1, 2), (1, 3), (2, 3), (2, 4), (3, 4), (3, 5), (3, 6)]
SQUARE = mrf.Graph([(0, 1), (1, 2), (2, 3), (3, 0)])


def subsets(items):
    return [s for size in range(len(items) + 1) for s in itertools.combinations(items, size)]


def random_graph(seed, size):
    draw = random.Random(seed)
    density = draw.random()
    edges = [e for e in itertools.combinations(range(size), 2) if draw.random() < density]
    return mrf.Graph(edges, range(size))


def random_field(seed, scopes, size, zeros=0.0):
    """With the product of its potentials, made by NumPy."""
    draw = np.random.default_rng(seed)
    sizes = draw.integers(2, 4, size).tolist()
    product, potentials = np.ones(sizes), []
    for scope in scopes:
        scope = draw.permutation(scope).tolist()
        shape = [sizes[v] for v in scope]
        table = draw.uniform(0.2, 2, shape) * (draw.random(shape) >= zeros)
        potentials.append((scope, table))
        product = np.einsum(product, range(size), table, scope, range(size))
    return mrf.Field(sizes, potentials), product


def marginal(table, keep):
    return np.einsum(table, range(table.ndim), keep) / table.sum()


def independent(table, first, second, given):
    def over(*sets):
        rest = set(range(table.ndim)).difference(*sets)
        return table.sum(tuple(rest), keepdims=True)

    joint = over(first, second, given) * over(given)
    return np.allclose(joint, over(first, given) * over(second, given), rtol=1e-9, atol=0)


def grid(side, agree=2.0):
    cells = list(itertools.product(range(side), repeat=2))
    edges = [((r, c), n) for r, c in cells for n in ((r + 1, c), (r, c + 1)) if max(n) < side]
    return mrf.Field(dict.fromkeys(cells, 2), [(e, [[agree, 1], [1, agree]]) for e in edges])


@pytest.mark.parametrize("seed", range(25))
def test_cliques_are_those_of_the_definition(seed):
    graph = random_graph(seed, 8)
    edges = set(graph.edges)
    cliques = [s for s in subsets(range(8))[1:] if edges >= set(itertools.combinations(s, 2))]
    assert graph.cliques() == cliques
    maximal = [s for s in cliques if not any(set(s) < set(other) for other in cliques)]
    assert graph.maximal_cliques() == sorted(maximal)


@pytest.mark.parametrize("seed", range(8))
def test_separation_is_independence_in_a_generic_field(seed):
    graph = random_graph(seed, 5)
    _, table = random_field(seed, graph.maximal_cliques(), 5)
    for roles in itertools.product(range(4), repeat=5):
        sets = [[v for v in range(5) if roles[v] == role] for role in range(3)]
        if sets[0] and sets[0] < sets[1]:
            assert graph.separated(*sets) == independent(table, *sets)
    for name in ("pairwise", "local", "global"):
        assert all(independent(table, *statement) for statement in graph.independences(name))
    assert len(graph.independences("pairwise")) == 10 - len(graph.edges)
    cuts = {statement.given for statement in graph.independences("global")}
    for given in subsets(range(5)):
        pairs = itertools.combinations(set(range(5)) - set(given), 2)
        assert (given in cuts) == any(graph.separated(a, b, given) for a, b in pairs)


def test_names_stay_text_in_dot():
    graph = mrf.Graph([('a"]; x [b="', "back\\N\\"), ("<b>&amp;\n", "back\\N\\")])
    assert graph.to_dot().splitlines()[1:4] == [
        '  0 [label="a\\"]; x [b=\\""];',
        '  1 [label="back\\\\N\\\\"];',
        '  2 [label="<b>&amp;amp;\\n"];',
    ]


@pytest.mark.parametrize("seed", range(20))
def test_a_field_matches_enumeration(seed):
    graph = random_graph(seed, 6)
    field, table = random_field(seed, [*graph.cliques()[:25], *graph.edges], 6, zeros=0.01)
    if table[:, 1, :, :, 0].sum() == 0:
        assert field.log_partition({1: 1, 4: 0}) == -math.inf
        return
    x = np.unravel_index(table.argmax(), table.shape)
    assert field.score(x) == pytest.approx(np.log(table[x]))
    assert field.probability(x) == pytest.approx(table[x] / table.sum())
    assert field.probability({2: 1}) == pytest.approx(marginal(table, [2])[1])
    assert list(field.infer(task="map").assignment.values()) == list(x)
    merged = field.merged()
    assert [scope for scope, _ in merged.potentials] == graph.maximal_cliques()
    assert merged.log_partition() == pytest.approx(np.log(table.sum()))
    np.testing.assert_allclose(merged.joint(), table / table.sum())

    part, evidence = table[:, 1, :, :, 0], {1: 1, 4: 0}
    answer, rest = field.infer(evidence), field.given(evidence)
    assert not answer.approximate and answer.marginals[1][1] == 1
    assert answer.log_z == pytest.approx(np.log(part.sum())) == rest.log_partition()
    np.testing.assert_allclose(rest.joint(), part / part.sum())
    for axis, v in enumerate(rest.variables):
        np.testing.assert_allclose(answer.marginals[v], marginal(part, [axis]))


@pytest.mark.parametrize("method", ["exact", "loopy", "gibbs"])
def test_nothing_left_to_infer(method):
    assert mrf.Field([]).infer(method=method).marginals == {}
    field = mrf.Field([2, 1], {0: [1, 3]})
    assert field.infer([1, 0], "map", method=method).score == pytest.approx(math.log(3))
    assert field.given([1, 0]).merged().log_partition() == pytest.approx(math.log(3))
    assert mrf.learn([2], [], [[1]])[1].objective == pytest.approx(math.log(2))


def test_features_and_named_states():
    field = mrf.Field(
        {"sky": ["sun", "rain"], "road": ["dry", "wet", "icy"]},
        features=[
            (("sky", "road"), lambda sky, road: (sky, road) == ("rain", "wet"), math.log(3)),
            ("road", lambda road: road == "icy", -math.inf),
        ],
    )
    np.testing.assert_allclose(field.joint(), np.array([[1, 1, 0], [1, 3, 0]]) / 6)
    copy = pickle.loads(pickle.dumps(field))
    answer = pickle.loads(pickle.dumps(copy.infer(task="map")))
    assert answer.assignment == {"sky": "rain", "road": "wet"}
    assert set(field.sample(50, {"sky": "sun"})[:, 1]) == {"dry", "wet"}
    assert field.log_partition({"sky": "rain", "road": "wet"}) == pytest.approx(math.log(3))
    assert pickle.loads(pickle.dumps(field.graph)).edges == [("sky", "road")]


@pytest.mark.parametrize("scale", [1, 300])
def test_a_chain_matches_the_chain_core(scale):
    draw = np.random.default_rng(0)
    node, edge = scale * draw.normal(size=(200, 7)), scale * draw.normal(size=(199, 7, 7))
    edge[draw.random(edge.shape) < 0.2] = -np.inf
    field = mrf.Field(
        [7] * 200, scores=[*enumerate(node), *(((t, t + 1), e) for t, e in enumerate(edge))]
    )
    chain = markova.chain.Chain(node, edge)
    for method in ("exact", "loopy"):
        answer = field.infer(method=method)
        assert answer.log_z == pytest.approx(chain.log_partition(), rel=1e-9)
        np.testing.assert_allclose(list(answer.marginals.values()), chain.marginals(), atol=1e-7)
        best = field.infer(task="map", method=method).assignment
        assert list(best.values()) == chain.decode().labels


@pytest.mark.parametrize("name", ["Promedus_24", "CSP_12", "Grids_12", "Segmentation_11"])
def test_published_results(shared, name):
    path = shared / f"data/uai/{name}.uai"
    field = mrf.Field.read(path)
    answer = field.infer(*field.read_evidence(f"{path}.evid"))
    assert answer.log_z == pytest.approx(mrf.read_result(f"{path}.PR")[0].log_z, rel=5e-6)
    for v, expected in mrf.read_result(f"{path}.MAR")[0].marginals.items():
        np.testing.assert_allclose(answer.marginals[v], expected, atol=1e-6)


def test_small_published_networks(shared):
    for name, expected in {"paskin": 0.301030, "simple5": 4.977849, "ChestClinic": 0}.items():
        field = mrf.Field.read(shared / f"data/uai/tiny/{name}.uai")
        assert field.log_partition() / math.log(10) == pytest.approx(expected, abs=1e-6)
    evidence = field.read_evidence(shared / "data/uai/tiny/ChestClinic.evid")[0]
    assert field.log_partition(evidence) / math.log(10) == pytest.approx(-0.957464, abs=1e-6)


@pytest.mark.parametrize("side", [40, 70])
def test_too_wide_a_graph_is_refused_and_approximated(side):
    field = grid(side, agree=1.2)
    assert field.cost().bytes > 1e13
    with pytest.raises(markova.Error, match=r"memory.*loopy.*gibbs"):
        field.infer()
    answer = field.infer({(0, 0): 1}, method="loopy")
    assert answer.approximate and answer.converged and answer.marginals[0, 1][1] > 0.54


def test_loopy_is_exact_on_a_tree_and_says_when_it_fails():
    field, table = random_field(1, [(0, 1, 2), (2, 3), (2, 4, 5), (5,)], 7, zeros=0.2)
    answer = field.infer(method="loopy")
    assert answer.approximate and answer.converged
    assert answer.log_z == pytest.approx(np.log(table.sum()))
    np.testing.assert_allclose(answer.marginals[4], marginal(table, [4]), atol=1e-7)
    assert field.infer(method="loopy", max_iterations=1).converged is False
    tied = mrf.Field([2] * 4, [(pair, [[0, 1], [1, 0]]) for pair in [(0, 3), (3, 1), (1, 2)]])
    assert tied.infer(task="map", method="loopy").score == 0


def test_sampling_matches_enumeration_and_repeats():
    field, table = random_field(3, [*SQUARE.edges, (3, 4)], 5, zeros=0.05)
    part = table[..., 1] / table[..., 1].sum()
    answer = field.infer({4: 1}, method="gibbs", seed=5)
    assert answer.approximate and answer.log_z is None and answer.spread < 0.05
    np.testing.assert_allclose(answer.marginals[2], marginal(part, [2]), atol=0.01)
    same, other = (field.infer({4: 1}, method="gibbs", seed=s, threads=1) for s in (5, 6))
    assert same.spread == answer.spread != other.spread
    assert field.infer(task="map", method="gibbs").score == pytest.approx(np.log(table.max()))
    for method in ("exact", "gibbs"):
        counts = np.zeros(table.shape)
        np.add.at(counts, tuple(field.sample(40_001, {4: 1}, method=method).T), 1 / 40_001)
        np.testing.assert_allclose(counts[..., 1], part, atol=0.01)
        assert not counts[table == 0].any()


@pytest.mark.parametrize("seed", range(12))
def test_hammersley_clifford_both_ways(seed):
    graph = random_graph(seed, 6)
    _, table = random_field(seed, graph.maximal_cliques(), 6)
    report = mrf.check_markov(table, graph)
    assert report.positive and all(report.holds.values())
    field = mrf.factorise(table, graph)
    assert [scope for scope, _ in field.potentials] == graph.maximal_cliques()
    np.testing.assert_allclose(field.joint() * np.exp(field.log_partition()), table)
    if graph.edges:
        sparser = mrf.Graph(graph.edges[1:], graph.vertices)
        report = mrf.check_markov(field, sparser)
        assert not any(report.holds.values())
        assert not any(independent(table, *false) for false in report.violations.values())
        with pytest.raises(markova.Error, match="does not factorise"):
            mrf.factorise(table, sparser)


def test_zeros_part_the_three_properties():
    def uniform_on(*rows):
        table = np.zeros([2] * len(rows[0]))
        for row in rows:
            table[tuple(map(int, row))] = 1
        return table

    # The last is Moussouris's: it has all three properties and does not factorise.
    for table, graph, expected in [
        (uniform_on("000", "111"), mrf.Graph([(1, 2)], range(3)), [True, False, False]),
        (uniform_on("0000", "1111"), mrf.Graph([(0, 1), (2, 3)]), [True, True, False]),
        (
            uniform_on("0000", "1000", "1100", "1110", "0001", "0011", "0111", "1111"),
            SQUARE,
            [True, True, True],
        ),
    ]:
        report = mrf.check_markov(table, graph)
        assert list(report.holds.values()) == expected and not report.positive
        assert "does not apply" in report.explanation
        with pytest.raises(markova.Error, match=r"does not apply.*positive"):
            mrf.factorise(table, graph)


def test_joint_learning_matches_the_samples_marginals():
    field, _ = random_field(0, SQUARE.edges, 4)
    samples = field.sample(3000)
    counts = np.zeros(field.joint().shape)
    np.add.at(counts, tuple(samples.T), 1)
    learned, fit = mrf.learn(field.variables, SQUARE, samples)
    assert fit.converged
    assert fit.objective == pytest.approx(-(counts * np.log(learned.joint())).sum())
    for edge in SQUARE.edges:
        np.testing.assert_allclose(
            marginal(learned.joint(), edge), marginal(counts, edge), atol=1e-5
        )
    with pytest.warns(RuntimeWarning, match="iteration limit"):
        assert not mrf.learn(field.variables, SQUARE, samples.tolist(), max_iterations=1)[
            1
        ].converged


def ring_features(x):
    for v in range(4):
        yield v, "pixel", x[v]
        yield v, "bias"
        yield (v, (v + 1) % 4), "agree", np.eye(2)


@pytest.mark.parametrize("c1", [0, 2])
def test_conditional_learning_reaches_the_minimum_of_the_enumerated_objective(c1):
    draw = np.random.default_rng(0)
    y = np.repeat(draw.integers(0, 2, (30, 2)), 2, axis=1)
    X = y + draw.normal(size=y.shape)
    every = np.array(list(itertools.product((0, 1), repeat=4)))

    def objective(w):
        def score(x, y):
            return (x * w[y] + w[2 + y] + w[4] * (y == np.roll(y, 1, -1))).sum(-1)

        log_z = np.log(np.exp(score(X[:, None], every)).sum(1))
        return (log_z - score(X, y)).sum() + 0.5 * w @ w + c1 * abs(w).sum()

    model = mrf.ConditionalField([2] * 4, ring_features).fit(X, y, c1=c1, c2=0.5)
    model = pickle.loads(pickle.dumps(model))
    w = np.hstack([model.weights[name] for name in ("pixel", "bias", "agree")])
    assert model.fit_.objective == pytest.approx(objective(w))
    assert all(objective(w + step) > objective(w) for step in 1e-3 * np.r_[np.eye(5), -np.eye(5)])


def test_conditional_learning_on_a_chain_is_the_crf(corpus):
    words, y = corpus(60)
    X = [[{word: 1.0, "length": len(word) / 2} for word in sentence] for sentence in words]
    everything = {"all_possible_states": True, "all_possible_transitions": True}
    crf = markova.CRF(algorithm="lbfgs", c2=0.5, delta=1e-9, **everything).fit(X, y)

    def features(x):
        for t, attributes in enumerate(x):
            yield from ((t, name, value) for name, value in attributes.items())
            if t > 0:
                yield (t - 1, t), "move"

    model = mrf.ConditionalField(lambda x: [crf.classes_] * len(x), features).fit(X, y, c2=0.5)
    assert model.fit_.objective == pytest.approx(crf.summary_["objective"], rel=1e-5)
    number = crf.classes_.index
    for (a, b), weight in crf.transition_features_.items():
        assert model.weights["move"][number(a), number(b)] == pytest.approx(weight, abs=5e-3)
    assert [list(best.values()) for best in model.predict(X)] == crf.predict(X)


def test_files_round_trip(tmp_path):
    field = mrf.Field([2, 3], scores=[((1, 0), [[0, -2000], [900, -np.inf], [0.1, -720]]), ((), 2)])
    field.save(tmp_path / "net")
    for (scope, table), expected in zip(
        mrf.Field.read(tmp_path / "net").scores, field.scores, strict=True
    ):
        assert scope == expected[0]
        np.testing.assert_allclose(table, expected[1], rtol=1e-14)
    field.save_evidence(tmp_path / "evidence", {1: 2})
    assert field.read_evidence(tmp_path / "evidence") == [{1: 2}]
    for task, method in itertools.product(("pr", "mar", "map"), ("exact", "loopy")):
        answer = field.infer({1: 2}, task, method=method)
        answer.save(tmp_path / "result")
        (read,) = mrf.read_result(tmp_path / "result")
        assert (read.task, read.approximate) == (task, method == "loopy")
        assert read.assignment == answer.assignment
        assert read.log_z == pytest.approx(answer.log_z if task == "pr" else None)
        np.testing.assert_allclose(read.marginals.get(1, []), answer.marginals.get(1, []))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0", [{}]),
        ("2 1 0 2 1", [{1: 0, 2: 1}]),
        ("2\n1 0\n1 0", [{1: 0}]),
        ("1 2 1 0 2 1", [{1: 0, 2: 1}]),
        ("1\n0\n", [{}]),
        ("2\n1 0 1\n0", [{0: 1}, {}]),
    ],
)
def test_both_forms_of_evidence(tmp_path, text, expected):
    (tmp_path / "evidence").write_text(text)
    assert mrf.Field([2] * 3).read_evidence(tmp_path / "evidence") == expected


def test_a_later_result_replaces_an_earlier(tmp_path):
    (tmp_path / "result").write_text("MPE\n1\n2 0 0\n-BEGIN-\n1\n2 1 0\n")
    assert [one.assignment for one in mrf.read_result(tmp_path / "result")] == [{0: 1, 1: 0}]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: mrf.Graph([(1, 1)]), "joins 1 to itself"),
        (lambda: mrf.Graph(EDGES).separated(1, [1, 2]), "may not overlap"),
        (lambda: mrf.Graph(EDGES).blanket("12"), "no variable '12'"),
        (lambda: mrf.Graph(itertools.combinations(range(40), 2)).cliques(), "maximal ones"),
        (lambda: mrf.Graph(vertices=range(21)).independences("global"), "up to 20"),
        (lambda: mrf.Field([2, 0]), "has 0 states"),
        (lambda: mrf.Field([2, 3], {(0, 1): np.ones((3, 2))}), r"shape \(3, 2\)"),
        (lambda: mrf.Field([2], {(0, 0): np.ones((2, 2))}), "twice in one scope"),
        (lambda: mrf.Field([2], {0: [1, -1]}), "a potential is -1"),
        (lambda: mrf.Field([2], scores={0: [1, np.nan]}), "a score is nan"),
        (
            lambda: mrf.Field(
                [2, 2], scores={(0, 1): [[0, 0], [-1e30, -1e30]], 0: [-1e30, 0]}
            ).infer(),
            "precision",
        ),
        (lambda: mrf.Field([2] * 60).joint(), "memory"),
        (lambda: mrf.Field([2]).infer({0: 2}), "has no state 2"),
        (lambda: mrf.Field([2, 2]).score({0: 1}), "1 has no state"),
        (lambda: mrf.Field([2], {0: [1, 0]}).infer({0: 1}), "probability 0"),
        (lambda: mrf.Field([2], {0: [1, 0]}).infer({0: 1}, method="loopy"), "probability 0"),
        (lambda: mrf.Field([2], {0: [0, 0]}).infer(method="gibbs"), "no assignment"),
        (lambda: mrf.Field([2]).infer(task="pr", method="gibbs"), "does not estimate Z"),
        (lambda: mrf.Field([2]).infer(damping=1), "damping"),
        (lambda: mrf.check_markov(np.ones([2] * 15), mrf.Graph((), range(15))), "too large"),
        (lambda: mrf.learn([2], [0], []), "no samples"),
        (lambda: mrf.learn([2], [0], np.array([[2]])), "has no state"),
        (
            lambda: mrf.ConditionalField([2, 3], lambda x: [(0, "w"), (1, "w")]).fit([0], [[0, 0]]),
            "different names",
        ),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(markova.Error, match=message):
        mistake()
