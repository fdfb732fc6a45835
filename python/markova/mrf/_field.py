"""Fields, their inference and their files."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from markova import _core
from markova.mrf._graph import Graph
from markova.mrf._names import Assignment, Domain, Floats, Variables, options_on

FilePath = str | os.PathLike[str]
Tables = Mapping[Any, ArrayLike] | Iterable[tuple[Any, ArrayLike]]


class InferOptions(TypedDict, total=False):
    method: str
    """ "exact", or the approximate "loopy" and "gibbs"."""
    threads: int
    max_iterations: int
    tolerance: float
    damping: float
    chains: int
    burn_in: int
    sweeps: int
    seed: int


class Cost(NamedTuple):
    """Of exact inference. `largest` and `entries` count those of one clique and of all."""

    width: int
    largest: float
    entries: float
    bytes: float


@dataclass(frozen=True)
class Solution:
    """What a UAI result file holds. What the task does not give is None or empty."""

    task: str
    approximate: bool
    log_z: float | None
    marginals: dict[Any, Floats]
    assignment: dict[Any, Any]


@dataclass(frozen=True)
class Answer(Solution):
    method: str
    score: float | None
    """That of the assignment."""
    converged: bool | None
    """From loopy belief propagation."""
    iterations: int
    spread: float | None
    """The most that two Gibbs chains differ on a probability."""
    _text: Callable[[], str] = field(repr=False, compare=False)

    def save(self, path: FilePath) -> None:
        """As a UAI result file."""
        _write(path, self._text())


class Field:
    """P(x) = exp(score(x)) / Z. A field never changes, and threads may share it.

    `potentials` pairs scopes with tables, which have an axis for each variable of the scope, and
    `scores` does the same in logarithms. Each of `features` is (scope, function, weight), and
    scores weight * function(*the states of the scope).
    """

    def __init__(
        self,
        variables: Variables,
        potentials: Tables = (),
        *,
        scores: Tables = (),
        features: Iterable[tuple[Any, Callable[..., Any], float]] = (),
    ) -> None:
        self._domain = domain = Domain(variables)
        self._field = _core.Field(domain.sizes)
        for add, tables in (
            (self._field.add_potential, potentials),
            (self._field.add_scores, scores),
        ):
            for scope, table in tables.items() if isinstance(tables, Mapping) else tables:
                add(*domain.table(scope, table))
        for scope, function, weight in features:
            self._add_feature(domain.scope(scope), function, weight)

    def _add_feature(self, scope: list[int], function: Callable[..., Any], weight: float) -> None:
        def call(states: list[int]) -> float:
            named = (self._domain.states[v][x] for v, x in zip(scope, states, strict=True))
            return float(function(*named))

        self._field.add_feature(scope, call, weight)

    @classmethod
    def _around(cls, core: _core.Field, domain: Domain) -> Self:
        self = cls.__new__(cls)
        self._field, self._domain = core, domain
        return self

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """From a UAI network. Its variables and states are 0, 1, ..."""
        core = _core.read_network(os.fspath(path))
        return cls._around(core, Domain(core.states))

    def save(self, path: FilePath) -> None:
        """As a UAI network, which has numbers in place of names."""
        _write(path, _core.network_text(self._field))

    def read_evidence(self, path: FilePath) -> list[dict[Any, Any]]:
        """The sets of evidence in a UAI file: usually one."""
        found = _core.read_evidence(os.fspath(path), self._field)
        return [self._domain.shown(evidence.items()) for evidence in found]

    def save_evidence(self, path: FilePath, evidence: Assignment) -> None:
        _write(path, _core.evidence_text(self._domain.evidence(evidence)))

    @property
    def variables(self) -> dict[Any, Sequence[Any]]:
        """With their states."""
        return dict(zip(self._domain.names, self._domain.states, strict=True))

    @property
    def scores(self) -> list[tuple[tuple[Any, ...], Floats]]:
        """Each scope with the logarithms of its potential."""
        return [
            (self._domain.named(scope), table.reshape(self._domain.shape(scope)))
            for scope, table in self._field.tables()
        ]

    @property
    def potentials(self) -> list[tuple[tuple[Any, ...], Floats]]:
        return [(scope, np.exp(table)) for scope, table in self.scores]

    @property
    def graph(self) -> Graph:
        return Graph._around(self._field.graph(list(map(str, self._domain.names))), self._domain)

    def given(self, evidence: Assignment) -> Self:
        """The field of the other variables. Scores stay as they were, so its Z is Z(evidence)."""
        known = self._domain.evidence(evidence)
        rest = {name: s for v, (name, s) in enumerate(self.variables.items()) if v not in known}
        return self._around(self._field.given(known), Domain(rest))

    def merged(self) -> Self:
        """The same scores, with one potential for each maximal clique."""
        return self._around(self._field.merged(), self._domain)

    def score(self, assignment: Assignment) -> float:
        """The logarithm of the product of the potentials."""
        return self._field.score(self._domain.assignment(assignment))

    def log_partition(self, evidence: Assignment | None = None) -> float:
        """log Z, exactly; -inf if the evidence is impossible."""
        log_z = self.infer(evidence, task="pr").log_z
        assert log_z is not None
        return log_z

    def log_probability(self, event: Assignment) -> float:
        """Exactly. A mapping may leave variables out."""
        known = self._domain.evidence(event)
        return _core.log_probability(self._field, known, _core.InferOptions())

    def probability(self, event: Assignment) -> float:
        return math.exp(self.log_probability(event))

    def joint(self) -> Floats:
        """The probability of every assignment, with an axis for each variable."""
        scores = self._field.joint()
        if (log_z := self.log_partition()) == -math.inf:
            raise _core.Error("the field forbids every assignment; check the zeros in its tables")
        scores -= log_z
        return np.exp(scores, out=scores).reshape(self._domain.sizes)

    def cost(self, evidence: Assignment | None = None, task: str = "mar") -> Cost:
        """What exact inference would take, found without allocating its tables."""
        return Cost(*_core.inference_cost(self._field, self._domain.evidence(evidence), task))

    def infer(
        self, evidence: Assignment | None = None, task: str = "mar", **options: Unpack[InferOptions]
    ) -> Answer:
        """The task "pr" gives log Z, "mar" that and the marginals, and "map" the best states."""
        domain, chosen = self._domain, options_on(_core.InferOptions(), options)
        found = _core.infer(self._field, domain.evidence(evidence), task, chosen)
        return Answer(
            found.task,
            found.approximate,
            found.log_z,
            dict(zip(domain.names, _marginals(found), strict=False)),
            domain.shown(enumerate(found.assignment)),
            found.method,
            found.score,
            found.converged,
            found.iterations,
            found.spread,
            _Text(found),
        )

    def sample(
        self, count: int, evidence: Assignment | None = None, **options: Unpack[InferOptions]
    ) -> NDArray[Any]:
        """[count, variables]. Unless the method is "gibbs", they are exact and independent."""
        if count < 0:
            raise _core.Error("the count must be at least 0")
        domain, chosen = self._domain, options_on(_core.InferOptions(), options)
        numbers = _core.sample(self._field, domain.evidence(evidence), count, chosen)
        if all(states == range(len(states)) for states in domain.states):
            return numbers.astype(int)
        named = np.empty(numbers.shape, object)
        for v, states in enumerate(domain.states):
            named[:, v] = np.fromiter(states, object)[numbers[:, v]]
        return named

    def __getstate__(self) -> tuple[Any, ...]:
        return self.variables, self._field.tables()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._domain = Domain(state[0])
        self._field = _core.Field(self._domain.sizes)
        for scope, table in state[1]:
            self._field.add_scores(scope, table)


class _Text:
    """An answer's result file, made when it is asked for or pickled."""

    def __init__(self, answer: _core.Answer | str) -> None:
        self._answer = answer

    def __call__(self) -> str:
        return self._answer if isinstance(self._answer, str) else _core.result_text(self._answer)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Text, (self(),)


def read_result(path: FilePath) -> list[Solution]:
    """The solutions in a UAI result file: one for each set of evidence."""
    return [
        Solution(
            found.task,
            found.approximate,
            found.log_z,
            dict(enumerate(_marginals(found))),
            dict(enumerate(found.assignment)),
        )
        for found in _core.read_result(os.fspath(path))
    ]


def _marginals(solution: _core.Solution) -> list[Floats]:
    values, bounds = solution.marginals()
    return [values[first:last] for first, last in pairwise(bounds)]


def _write(path: FilePath, text: str) -> None:
    _core.write_file(os.fspath(path), text.encode())
