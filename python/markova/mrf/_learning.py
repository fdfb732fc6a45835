"""Maximum likelihood from complete samples."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from markova import _core
from markova.mrf._field import Field
from markova.mrf._graph import Graph
from markova.mrf._names import Assignment, Domain, Floats, Variables, options_on


class LearnOptions(TypedDict, total=False):
    """The objective is -log-likelihood + c1 * sum |w| + c2 * sum w^2."""

    c1: float
    c2: float
    max_iterations: int
    tolerance: float
    threads: int


class Fit(NamedTuple):
    objective: float
    iterations: int
    converged: bool
    reason: str


def _fit_of(outcome: _core.Outcome) -> Fit:
    converged = outcome.reason == "converged"
    if not converged:
        warnings.warn(f"learning has not converged: {outcome.reason}", RuntimeWarning, stacklevel=3)
    return Fit(outcome.objective, outcome.iterations, converged, outcome.reason)


def _numbered(domain: Domain, samples: Iterable[Assignment]) -> NDArray[np.uint32]:
    if hasattr(samples, "columns"):  # A data frame, whose own iteration is over its headings.
        frame: Any = samples
        samples = frame[domain.names].to_numpy()
    if (
        isinstance(samples, np.ndarray)
        and samples.dtype.kind in "iub"
        and samples.shape[1:] == (len(domain.sizes),)
        and all(states == range(len(states)) for states in domain.states)
        and ((samples >= 0) & (samples < domain.sizes)).all()
    ):
        return np.ascontiguousarray(samples, np.uint32)
    return np.array([domain.assignment(sample) for sample in samples], np.uint32)


def learn(
    variables: Variables,
    cliques: Graph | Iterable[Any],
    samples: Iterable[Assignment],
    *,
    given: Any = (),
    **options: Unpack[LearnOptions],
) -> tuple[Field, Fit]:
    """The most likely field with a potential on each scope, or each maximal clique of a graph.

    With some variables `given`, it is the likelihood of the others given those.
    """
    domain = Domain(variables)
    if isinstance(cliques, Graph):
        whole = Graph(cliques.edges, [*domain.names, *cliques.vertices])
        cliques = map(list, whole.maximal_cliques())
    scopes = [domain.scope(clique) for clique in cliques]
    chosen = options_on(_core.LearnOptions(), options)
    core, outcome = _core.learn_field(
        domain.sizes, scopes, _numbered(domain, samples), domain.scope(given), chosen
    )
    return Field._around(core, domain), _fit_of(outcome)


class ConditionalField:
    """P(y | x) on any graph, with weights that are tied by name.

    `variables` are those of y, or a function of x that gives them. `features(x)` yields terms:

    - (scope, name) or (scope, name, number) scores number * weights[name][y of the scope];
    - (scope, name, table) scores table[y of the scope] * weights[name], which is one weight.
    """

    fit_: Fit

    def __init__(
        self,
        variables: Variables | Callable[[Any], Variables],
        features: Callable[[Any], Iterable[Sequence[Any]]],
        weights: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        self.variables, self.features = variables, features
        self._weights = _core.Weights()
        for name, values in (weights or {}).items():
            self._weights.set(name, np.asarray(values, float, order="C"))

    @property
    def weights(self) -> Mapping[str, Floats]:
        """A copy. A name without weights scores 0."""
        items = self._weights.items()
        return MappingProxyType({name: values.reshape(shape) for name, shape, values in items})

    def fit(
        self, X: Iterable[Any], y: Iterable[Assignment], **options: Unpack[LearnOptions]
    ) -> Self:
        """c2 is 1 unless given, as for `markova.CRF`."""
        chosen = options_on(_core.LearnOptions(), {"c2": 1.0, **options})
        examples = []
        for x, truth in zip(X, y, strict=True):
            domain, features = self._features(x)
            examples.append((features, domain.assignment(truth)))
        self._weights, outcome = _core.learn_conditional(examples, chosen)
        self.fit_ = _fit_of(outcome)
        return self

    def field(self, x: Any) -> Field:
        """P(y | x)."""
        domain, features = self._features(x)
        return Field._around(features.field(self._weights), domain)

    def predict(self, X: Iterable[Any]) -> list[dict[Any, Any]]:
        """The best y for each x, exactly."""
        return [self.field(x).infer(task="map").assignment for x in X]

    def _features(self, x: Any) -> tuple[Domain, _core.Features]:
        domain = Domain(self.variables(x) if callable(self.variables) else self.variables)
        features = _core.Features(domain.sizes)
        for term in self.features(x):
            if len(term) not in (2, 3) or not isinstance(term[1], str):
                raise _core.Error(f"{term!r} is not (scope, 'name') or (scope, 'name', value)")
            names, name, value = term[0], term[1], term[2] if len(term) == 3 else 1
            if isinstance(value, int | float) or np.ndim(value) == 0:
                features.add_value(domain.scope(names), name, float(value))
            else:
                scope, table = domain.table(names, value)
                features.add_values(scope, name, table)
        return domain, features

    def __reduce__(self) -> tuple[Any, ...]:
        state = {"fit_": self.fit_} if hasattr(self, "fit_") else None
        return type(self), (self.variables, self.features, dict(self.weights)), state
