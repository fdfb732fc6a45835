"""Every decoder, probability and constraint against the enumeration of all paths."""

import itertools
import math
import random
from collections import Counter

import markova
import numpy as np
import pytest
from markova.chain import Chain

LABEL_SETS = {
    None: ["A", "B", "C", "O"],
    "bio": ["O", "B-X", "I-X", "B-Y", "I-Y"],
    "bioes": ["O", "B-X", "I-X", "E-X", "S-X", "S-Y"],
    "bilou": ["O", "B-X", "I-X", "L-X", "U-X"],
    "bmes": ["B", "M", "E", "S"],
}


def spans_of(path, scheme):
    spans = []
    for t, label in enumerate(path):
        kind = label[2:] if scheme else label
        cut = scheme and t > 0 and (label[0] in "BSU" or path[t - 1][0] in "ELSU")
        if label != "O" and not cut and spans and spans[-1][1:] == (t, kind):
            spans[-1] = (spans[-1][0], t + 1, kind)
        elif label != "O":
            spans.append((t, t + 1, kind))
    return spans


class Case:
    def __init__(self, seed):
        draw, numbers = random.Random(seed), np.random.default_rng(seed)
        self.tags = draw.choice(list(LABEL_SETS))
        self.labels = labels = LABEL_SETS[self.tags]
        length, count = draw.randint(1, 4), len(labels)

        def scores(*shape):  # In eighths, so that sums are exact and ties are real.
            values = numbers.integers(-12, 12, shape) / 8 * draw.choice([1, 1, 1, 400])
            return np.where(numbers.random(shape) < draw.choice([0, 0, 0.15]), -np.inf, values)

        self.node, self.start, self.end = scores(length, count), scores(count), scores(count)
        self.edge = scores(*draw.choice([(), (length - 1,)]), count, count)
        fields = sorted({span[2] for label in labels for span in spans_of([label], self.tags)})
        self.rules = {
            "scheme": draw.choice([self.tags, None]),
            "forbidden": [tuple(draw.sample([*labels, None], 2)) for _ in range(draw.randrange(3))],
            "once": draw.sample(fields, draw.randint(0, len(fields))),
            "allowed": [
                draw.choice([None, None, set(draw.sample(labels, 3))]) for _ in range(length)
            ],
        }
        self.chain = Chain(self.node, self.edge, self.start, self.end, labels=labels, **self.rules)
        # The last position changes slowest, which is the order of ties.
        paths = (path[::-1] for path in itertools.product(labels, repeat=length))
        self.scores = {
            path: self.score(path)
            for path in paths
            if self.is_legal(path) and self.score(path) > -np.inf
        }
        self.log_z = np.logaddexp.reduce(list(self.scores.values()))

    def score(self, path):
        y = [self.labels.index(label) for label in path]
        total = self.start[y[0]] + sum(self.node[t, j] for t, j in enumerate(y))
        total += sum(
            (self.edge[t] if self.edge.ndim == 3 else self.edge)[i, j]
            for t, (i, j) in enumerate(itertools.pairwise(y))
        )
        return total + (self.end[y[-1]] if len(y) == len(self.node) else 0)

    def is_legal(self, path):
        spans = spans_of(path, self.tags)
        closed = all(path[end - 1][0] in "ELSU" for _, end, _ in spans) or self.tags == "bio"
        return (
            (
                not self.rules["scheme"]
                or (closed and all(path[start][0] in "BSU" for start, _, _ in spans))
            )
            and not set(itertools.pairwise([None, *path, None])) & set(self.rules["forbidden"])
            and all([span[2] for span in spans].count(field) <= 1 for field in self.rules["once"])
            and all(
                not allowed or label in allowed
                for label, allowed in zip(path, self.rules["allowed"], strict=True)
            )
        )

    def chance(self, holds):
        return sum(
            math.exp(score - self.log_z) for path, score in self.scores.items() if holds(path)
        )


@pytest.fixture(scope="module")
def cases():
    return {seed: Case(seed) for seed in range(250)}


@pytest.fixture
def solvable(cases):
    return [(seed, case) for seed, case in cases.items() if case.scores]


def test_unsatisfiable_constraints_are_an_error(cases):
    hopeless = [case.chain for case in cases.values() if not case.scores]
    assert hopeless
    for chain in hopeless:
        assert chain.log_partition() == -np.inf
        for call in (chain.marginals, chain.entropy, chain.sample, chain.spans):
            with pytest.raises(markova.Error):
                call()
        for decoder in ("viterbi", "greedy", "posterior", "exhaustive"):
            with pytest.raises(markova.Error):
                chain.decode(decoder)


def test_best_paths(solvable):
    for seed, case in solvable:
        ranked = sorted(case.scores.items(), key=lambda item: -item[1])
        assert [(tuple(p.labels), p.score) for p in case.chain.n_best(5000)] == ranked, seed
        assert [p.score for p in case.chain.n_best(3)] == [score for _, score in ranked[:3]], seed
        assert tuple(case.chain.decode("exhaustive").labels) == ranked[0][0], seed
        assert case.scores[tuple(case.chain.decode().labels)] == ranked[0][1], seed


def test_greedy_takes_the_best_label_that_leaves_a_way_on(solvable):
    for seed, case in solvable:
        path = ()
        for t in range(len(case.node)):
            open_to = {legal[: t + 1] for legal in case.scores if legal[:t] == path}
            path = max(
                (p for label in case.labels if (p := (*path, label)) in open_to), key=case.score
            )
        assert tuple(case.chain.decode("greedy").labels) == path, seed


def test_marginals_entropy_and_posterior_decoding(solvable):
    for seed, case in solvable:
        length, count = case.node.shape
        node, edge = np.zeros((length, count)), np.zeros((length - 1, count, count))
        numbered = {path: [case.labels.index(label) for label in path] for path in case.scores}
        entropy = 0
        for path, y in numbered.items():
            log_p = case.scores[path] - case.log_z
            node[range(length), y] += math.exp(log_p)
            edge[range(length - 1), y[:-1], y[1:]] += math.exp(log_p)
            entropy -= math.exp(log_p) * log_p
        assert case.chain.log_partition() == pytest.approx(case.log_z, abs=1e-9), seed
        assert np.allclose(case.chain.marginals(), node, atol=1e-9), seed
        assert np.allclose(case.chain.edge_marginals(), edge, atol=1e-9), seed
        assert case.chain.entropy() == pytest.approx(entropy, abs=1e-8), seed
        gains = {path: node[range(length), y].sum() for path, y in numbered.items()}
        assert gains[tuple(case.chain.decode("posterior").labels)] == pytest.approx(
            max(gains.values())
        ), seed


def test_probabilities_of_spans_and_partial_labellings(solvable):
    for seed, case in solvable:
        draw = random.Random(seed)
        for _ in range(3):
            path = draw.choices(case.labels, k=len(case.node))
            spans = case.chain.spans(path)
            assert [span[:3] for span in spans] == spans_of(path, case.tags), seed
            for span in spans:
                expected = case.chance(
                    lambda p, span=span, case=case: span[:3] in spans_of(p, case.tags)
                )
                assert span.probability == pytest.approx(expected, abs=1e-9), seed
            sets = [draw.choice([None, {label}, {label, case.labels[0]}]) for label in path]
            expected = case.chance(
                lambda p, sets=sets: all(not s or y in s for y, s in zip(p, sets, strict=True))
            )
            assert case.chain.probability(sets) == pytest.approx(expected, abs=1e-9), seed


def test_samples_follow_the_probabilities(solvable):
    for seed, case in solvable[:40]:
        counts = Counter(tuple(path.labels) for path in case.chain.sample(3000, seed))
        assert counts.keys() <= case.scores.keys(), seed
        for path, score in case.scores.items():
            expected = 3000 * math.exp(score - case.log_z)
            assert abs(counts[path] - expected) < 5 * math.sqrt(expected) + 3, seed


def test_chain_t_of_f14_and_f17_to_f19():
    scores = ([[1, 0], [0, 0.5], [2, 0]], np.eye(2))
    chain = Chain(*scores, labels="AB")
    assert chain.log_partition() == pytest.approx(5.589058)
    assert -chain.log_probability(["A", None, "A"]) == pytest.approx(0.387645, abs=1e-6)
    assert chain.log_probability([None] * 3) == 0
    assert chain.probability(["A", "A", None]) == pytest.approx(0.5825, abs=5e-5)
    paths = [("".join(p.labels), round(p.probability, 4)) for p in chain.n_best(10)]
    assert len(paths) == 8 and paths[:3] == [("AAA", 0.5548), ("ABA", 0.1238), ("BBA", 0.1238)]
    best = Chain(*scores, labels="AB", allowed=[None, "B", None], once=True).decode()
    assert ("".join(best.labels), round(best.probability, 4)) == ("BBA", 0.5761)


def test_many_once_only_fields_give_paths_and_no_probabilities():
    node = np.eye(30)[[*range(20), 3, 5]] * 5
    chain = Chain(node, np.zeros((30, 30)), once=True)
    best = chain.decode()
    assert best.score == 100 and best.probability is None
    assert len({label for label, _ in itertools.groupby(best.labels)}) == len(
        list(itertools.groupby(best.labels))
    )
    with pytest.raises(markova.Error, match="12 once-only"):
        chain.marginals()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_functions_on_stacked_sequences(dtype):
    numbers = np.random.default_rng(0)
    node, edge = numbers.normal(size=(9, 3)).astype(dtype), numbers.normal(size=(3, 3))
    chains = [Chain(part, edge) for part in np.split(node, [4, 4])]
    lengths = np.array([4, 0, 5])
    marginals = markova.chain.marginals(node, edge, lengths=lengths)
    assert marginals.dtype == dtype and np.allclose(
        marginals, np.vstack([c.marginals() for c in chains]), atol=1e-6
    )
    assert np.allclose(
        markova.chain.log_partition(node, edge, lengths=lengths),
        [c.log_partition() for c in chains],
    )
    assert markova.chain.viterbi(node, edge, lengths=lengths)[0].tolist() == [
        y for c in chains for y in c.decode().labels
    ]
    for bad in (
        {"edge": edge[:2]},
        {"edge": edge * np.nan},
        {"edge": edge, "lengths": [4]},
        {"edge": edge, "lengths": [10, -1]},
    ):
        with pytest.raises(markova.Error):
            markova.chain.viterbi(node, **bad)


def test_a_label_may_be_a_tuple():
    labels = [("noun", 1), ("noun", 2)]
    chain = Chain(np.zeros((2, 2)), np.zeros((2, 2)), labels=labels, allowed=[labels[1], None])
    assert chain.probability([labels[1], labels[0]]) == pytest.approx(0.5)
    assert chain.probability([labels[1], tuple(labels)]) == pytest.approx(1)


def test_constraints_may_be_arrays():
    node, edge = [[2, 0], [0, 1], [3, 0]], np.zeros((2, 2))
    assert Chain(node, edge).decode().labels == [0, 1, 0]
    assert Chain(node, edge, once=np.arange(2)).decode().labels == [0, 0, 0]
    assert Chain(node, edge, forbidden=np.array([[0, 0], [0, 1]])).decode().labels == [1, 1, 0]


@pytest.mark.parametrize(
    ("method", "arguments"),
    [("n_best", [-1]), ("sample", [-1]), ("sample", [1, -1]), ("span_probability", [-1, 1])],
)
def test_a_negative_count_is_explained(method, arguments):
    with pytest.raises(markova.Error, match="must not be negative"):
        getattr(Chain([[0.0]], [[0.0]]), method)(*arguments)
