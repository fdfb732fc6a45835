"""Inference on one chain of scores: a model's, your own arrays, or hand-written features.

Scores are natural logarithms, and -inf forbids a label or a move. `node` is [positions, labels].
`edge` is [from, to], or [positions - 1, from, to] if it varies. `start` and `end` are [labels].
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypedDict, Unpack

from markova import _core

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    Floats = NDArray[np.floating[Any]]

__all__ = [
    "Chain",
    "Constraints",
    "FeatureCRF",
    "Path",
    "Span",
    "log_partition",
    "marginals",
    "viterbi",
]


class Constraints(TypedDict, total=False):
    """The keyword arguments that say which labellings are legal."""

    scheme: str | None
    """bio, bioes, bilou, bmes, iob1, ioe1 or ioe2."""
    forbidden: Iterable[tuple[Any, Any]] | None
    """Moves (from, to), with None for the start or the end."""
    once: bool | str | Iterable[Any] | None
    """The fields that occur at most once, or True for all."""


def _constraints(
    scheme: str | None = None,
    forbidden: Iterable[tuple[Any, Any]] | None = None,
    once: bool | str | Iterable[Any] | None = None,
) -> _core.Constraints:
    # Either may be a NumPy array, which has no truth value.
    moves = () if forbidden is None else forbidden
    names = [("" if a is None else str(a), "" if b is None else str(b)) for a, b in moves]
    if once is None or isinstance(once, bool):
        once = ["*"] if once else []
    return _core.Constraints(scheme, names, [once] if isinstance(once, str) else [*map(str, once)])


def _count(name: str, value: int) -> int:
    """The extension would refuse a negative one as a wrong type."""
    if value < 0:
        raise _core.Error(f"{name} must not be negative")
    return value


class Path(NamedTuple):
    labels: list[Any]
    score: float
    log_probability: float | None
    """None with more than 12 once-only fields."""

    @property
    def probability(self) -> float | None:
        return None if self.log_probability is None else math.exp(self.log_probability)


class Span(NamedTuple):
    """The tokens [start, end). The probability is that of its type and both its boundaries."""

    start: int
    end: int
    type: str
    probability: float | None


class _Labels:
    def __init__(self, labels: Iterable[Any]) -> None:
        self.shown = list(labels)
        self.names = [str(label) for label in self.shown]
        self._numbers = {label: number for number, label in enumerate(self.shown)}

    def number(self, label: Any) -> int:
        if label not in self._numbers:
            raise _core.Error(f"{label!r} is not one of the labels")
        return self._numbers[label]

    def path(self, labels: Iterable[Any]) -> list[int]:
        return [self.number(label) for label in labels]

    def sets(self, partial: Iterable[Any] | None) -> list[list[int]]:
        return [] if partial is None else [self._set(label) for label in partial]

    def _set(self, label: Any) -> list[int]:
        if label is None:
            return []
        if isinstance(label, str) or not isinstance(label, Collection):
            return [self.number(label)]
        if isinstance(label, tuple) and label in self._numbers:
            return [self._numbers[label]]
        if len(label) == 0:
            raise _core.Error("a set of labels is empty; give None for any label")
        return self.path(label)


class Chain:
    """The probabilities of the legal labellings of one sequence.

    Labels are 0, 1, ... unless `labels` names them. `allowed` has for each position a label, a set
    of them, or None for any. Where no labelling is legal, all but `log_partition` raise an Error.
    """

    def __init__(
        self,
        node: ArrayLike,
        edge: ArrayLike,
        start: ArrayLike | None = None,
        end: ArrayLike | None = None,
        *,
        labels: Iterable[Any] | None = None,
        allowed: Iterable[Any] | None = None,
        **constraints: Unpack[Constraints],
    ) -> None:
        scores, count = _scores(node, edge, start, end)
        self._labels = _Labels(range(count) if labels is None else labels)
        self._chain = scores.chain(
            self._labels.names, _constraints(**constraints), self._labels.sets(allowed)
        )

    @classmethod
    def _around(cls, chain: _core.Chain, labels: _Labels) -> Self:
        self = cls.__new__(cls)
        self._chain, self._labels = chain, labels
        return self

    def __len__(self) -> int:
        return self._chain.length

    @property
    def labels(self) -> list[Any]:
        """In the order of the columns of `marginals`."""
        return list(self._labels.shown)

    def decode(self, decoder: str = "viterbi") -> Path:
        """By "viterbi", "greedy", "posterior" or "exhaustive"."""
        return self._paths([self._chain.decode(decoder)])[0]

    def n_best(self, n: int) -> list[Path]:
        """Up to n paths, best first. Ties go to the earlier label, from the end backwards."""
        return self._paths(self._chain.n_best(_count("n", n)))

    def sample(self, n: int = 1, seed: int | None = None) -> list[Path]:
        """n paths, drawn by their probabilities. A seed repeats them."""
        seed = random.getrandbits(64) if seed is None else _count("seed", seed)
        return self._paths(self._chain.sample(_count("n", n), seed))

    def log_partition(self) -> float:
        return self._chain.log_partition()

    def score(self, labels: Iterable[Any]) -> float:
        """The sum of a path's scores, or -inf if it is illegal."""
        return self._chain.score(self._labels.path(labels))

    def log_probability(self, labels: Iterable[Any]) -> float:
        """Of a labelling, which may be partial as `allowed` is."""
        return self._chain.log_probability(self._labels.sets(labels))

    def probability(self, labels: Iterable[Any]) -> float:
        return math.exp(self.log_probability(labels))

    def span_probability(self, start: int, end: int, type: Any = "") -> float:
        """That the tokens [start, end) are a span of this type, and no longer one."""
        return self._chain.span_probability(_count("start", start), _count("end", end), str(type))

    def spans(self, labels: Iterable[Any] | None = None) -> list[Span]:
        """Those of a labelling, or of the best one."""
        path = self._chain.decode("viterbi").labels if labels is None else self._labels.path(labels)
        known = self._chain.has_probabilities
        return [
            Span(*span, self.span_probability(*span) if known else None)
            for span in self._chain.spans(path)
        ]

    def marginals(self) -> Floats:
        """[positions, labels]"""
        return self._chain.marginals()

    def edge_marginals(self) -> Floats:
        """[positions - 1, from, to]"""
        return self._chain.edge_marginals()

    def entropy(self) -> float:
        """In nats."""
        return self._chain.entropy()

    def _paths(self, paths: list[_core.Path]) -> list[Path]:
        log_z = self.log_partition() if self._chain.has_probabilities else None
        shown = self._labels.shown
        return [
            Path(
                path.named(shown),
                path.score,
                None if log_z is None else min(path.score - log_z, 0.0),
            )
            for path in paths
        ]


class FeatureCRF:
    """A CRF from hand-written feature functions, each paired with its weight.

    A state function takes (x, t, label), and a transition function (x, t, previous label, label).
    """

    def __init__(
        self,
        labels: Iterable[Any],
        states: Iterable[tuple[Callable[[Any, int, Any], Any], float]] = (),
        transitions: Iterable[tuple[Callable[[Any, int, Any, Any], Any], float]] = (),
    ) -> None:
        self.labels, self.states, self.transitions = list(labels), list(states), list(transitions)

    def chain(
        self,
        x: Sequence[Any],
        *,
        allowed: Iterable[Any] | None = None,
        **constraints: Unpack[Constraints],
    ) -> Chain:
        labels = _Labels(self.labels)
        shown = dict(zip(labels.names, labels.shown, strict=True))
        chain = _core.chain_of_functions(
            x,
            labels.names,
            shown,
            self.states,
            self.transitions,
            _constraints(**constraints),
            labels.sets(allowed),
        )
        return Chain._around(chain, labels)


def _scores(
    node: ArrayLike, edge: ArrayLike, start: ArrayLike | None, end: ArrayLike | None
) -> tuple[_core.DoubleScores, int]:
    import numpy as np  # Only here, so that tagging alone does not wait for it.

    single = getattr(node, "dtype", None) == np.float32
    arrays: list[Any] = [
        None if a is None else np.ascontiguousarray(a, np.float32 if single else np.float64)
        for a in (node, edge, start, end)
    ]
    return (_core.FloatScores if single else _core.DoubleScores)(*arrays), arrays[0].shape[-1]


def _lengths(lengths: Iterable[int] | None) -> list[int] | None:
    return None if lengths is None else [_count("a length", length) for length in lengths]


def log_partition(
    node: ArrayLike,
    edge: ArrayLike,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    *,
    lengths: Iterable[int] | None = None,
) -> Any:
    """log Z; or with `lengths`, which cut the rows of `node` into sequences, an array of them."""
    sums = _scores(node, edge, start, end)[0].log_partition(_lengths(lengths))
    return float(sums[0]) if lengths is None else sums


def marginals(
    node: ArrayLike,
    edge: ArrayLike,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    *,
    lengths: Iterable[int] | None = None,
) -> Floats:
    """P(label) in the shape of `node`, and in float32 if that is."""
    return _scores(node, edge, start, end)[0].marginals(_lengths(lengths))


def viterbi(
    node: ArrayLike,
    edge: ArrayLike,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    *,
    lengths: Iterable[int] | None = None,
) -> tuple[NDArray[np.int64], Any]:
    """The best label for each row of `node`, and the score of the path, or of each one."""
    path, scores = _scores(node, edge, start, end)[0].viterbi(_lengths(lengths))
    return path.view("int64"), float(scores[0]) if lengths is None else scores
