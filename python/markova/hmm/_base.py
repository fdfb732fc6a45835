import copy
import os
import sys
import warnings
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from markova import _core, pictures
from markova._estimator import Estimator, not_fitted
from markova._resources import resources_of
from markova.hmm._arrays import Floats, floats, seed_of, shaped, whole

Lengths = ArrayLike | None


@dataclass
class Monitor:
    """How a fit went. `history` has each iteration's log-likelihood before its update."""

    tol: float | None
    n_iter: int
    history: list[float] = field(default_factory=list)
    objectives: list[float] = field(default_factory=list)
    """The same plus the log prior, which never falls."""
    reason: str = "not fitted"

    @property
    def iter(self) -> int:
        return len(self.history)

    @property
    def converged(self) -> bool:
        return self.reason == "converged"


@dataclass(eq=False, repr=False)
class _Options:
    """The arguments that all the families share, in hmmlearn's order.

    A dataclass lists the fields of its last base first. So a family names its leading arguments,
    which differ, in a base that comes after `BaseHMM`, and their order holds.
    """

    startprob_prior: Any = 1.0
    transmat_prior: Any = 1.0
    algorithm: str = "viterbi"
    random_state: Any = None
    n_iter: int = _core.usual_hmm_iterations
    tol: float | None = None
    verbose: bool = False
    params: str = "ste"
    init_params: str | None = None
    implementation: str = "log"
    _: KW_ONLY
    n_init: int | None = None
    topology: str = "ergodic"
    training: str = "baum-welch"
    threads: int | None = None

    def __post_init__(self) -> None:
        self.monitor_ = Monitor(self.tol, self.n_iter)


class BaseHMM(Estimator, _Options):
    """What all the families share; docs/hmm.md describes the parameters.

    X has a row for each observation, with NaN where a value is missing. `lengths` cut it into
    sequences.
    """

    _LETTERS: ClassVar[dict[str, tuple[str, str]]]
    """For each letter of `params`: the attribute, and the core's name for it."""
    _CHAIN: ClassVar = {"s": ("startprob_", "start"), "t": ("transmat_", "transitions")}

    n_components: int
    n_features: int | None = None
    startprob_: Any
    transmat_: Any
    # Each family has some of these.
    emissionprob_: Any
    lambdas_: Any
    weights_: Any
    means_: Any
    covars_: Any
    parameters_: Any
    names_: tuple[list[str], list[str], list[str]] = ([], [], [])
    """Of the columns, symbols and states, in a model from the command line."""

    def fit(
        self,
        X: ArrayLike,
        lengths: Lengths = None,
        states: ArrayLike | None = None,
        *,
        comm: Any = None,
        checkpoint: str | os.PathLike[str] | None = None,
        checkpoint_every: float | None = None,
    ) -> Self:
        """`states` has each row's state, or -1 where it is unknown.

        With `comm`, an mpi4py communicator, each rank gives its own sequences and all get the same
        model. docs/scale.md describes that and `checkpoint`.
        """
        with resources_of(comm, None, checkpoint, checkpoint_every) as resources:
            return self._fit(X, lengths, states, comm, resources)

    def _fit(
        self,
        X: ArrayLike,
        lengths: Lengths,
        states: ArrayLike | None,
        comm: Any,
        resources: _core.Resources,
    ) -> Self:
        frames, cuts = self._data(X, lengths)
        if unknown := set(self.params + (self.init_params or "")) - set("stmcwel"):
            raise _core.Error(f"there is no parameter with the letter {min(unknown)!r}")
        for name, choices in (
            ("topology", ("ergodic", "left-to-right")),
            ("training", ("baum-welch", "viterbi")),
        ):
            if getattr(self, name) not in choices:
                raise _core.Error(f"{name} must be {' or '.join(map(repr, choices))}")
        kept = [letter for letter in self._LETTERS if self._starts_the_fit(letter)]
        width = self._width(frames, kept)
        if comm is not None:
            width = max(comm.allgather(width))  # A rank may not have seen the last symbol.
        options = _core.FitOptions(
            self.topology == "left-to-right",
            self.training == "viterbi",
            whole("n_iter", self.n_iter),
            self.tol,
            whole("n_init", self.n_init or 0),
            0 if self.random_state is None else seed_of(self.random_state),
            self._threads(),
        )
        options.resources = resources
        priors = {
            "start": (self.startprob_prior, (self.n_components,)),
            "transitions": (self.transmat_prior, (self.n_components,) * 2),
        } | self._priors(width)
        known = (
            None
            if states is None
            else np.ascontiguousarray(np.asarray(states).astype(np.int64, casting="same_kind"))
        )
        result = _core.fit_hmm(
            self._emission(width),
            frames,
            cuts,
            known,
            self._arrays(kept, width),
            {
                name: floats(np.broadcast_to(value, shape if np.ndim(value) else (1,)))
                for name, (value, shape) in priors.items()
            },
            {name for letter, (_, name) in self._LETTERS.items() if letter not in self.params},
            options,
            self._report,
        )
        self._assign(result["parameters"], width)
        self._fitted = {
            letter: copy.deepcopy(self._value(letter))
            for letter in self._LETTERS
            if letter not in kept or letter in self.params
        }
        self.monitor_ = Monitor(
            self.tol, self.n_iter, result["history"], result["objectives"], result["reason"]
        )
        if starved := result["starved"]:
            warnings.warn(
                f"states {starved} explain one row or none; try fewer states",
                RuntimeWarning,
                stacklevel=3,
            )
        return self

    def score(self, X: ArrayLike, lengths: Lengths = None) -> float:
        """The log-likelihood, or -inf for data that the model cannot produce."""
        return self._model().log_likelihood(*self._data(X, lengths), self._threads())

    def score_samples(self, X: ArrayLike, lengths: Lengths = None) -> tuple[float, Floats]:
        return self._model().smooth(*self._data(X, lengths), self._threads())

    def predict_proba(self, X: ArrayLike, lengths: Lengths = None) -> Floats:
        """P(state | the whole sequence). For what could be known at the time, see `filter`."""
        return self.score_samples(X, lengths)[1]

    def decode(
        self, X: ArrayLike, lengths: Lengths = None, algorithm: str | None = None
    ) -> tuple[float, NDArray[np.int64]]:
        """log P(X, states) and the states, by "viterbi" or "map"."""
        algorithm = algorithm or self.algorithm
        if algorithm not in ("viterbi", "map"):
            raise _core.Error(f"the decoder must be 'viterbi' or 'map', not {algorithm!r}")
        score, states = self._model().decode(
            *self._data(X, lengths), algorithm == "viterbi", self._threads()
        )
        return score, states.view("int64")

    def predict(self, X: ArrayLike, lengths: Lengths = None) -> NDArray[np.int64]:
        return self.decode(X, lengths)[1]

    def filter(self, X: ArrayLike, lengths: Lengths = None) -> Floats:
        """P(state | the rows so far)."""
        return self._model().filter(*self._data(X, lengths))

    def forward(self, X: ArrayLike, lengths: Lengths = None) -> Floats:
        """log P(the rows so far, state)."""
        return self._model().forward(*self._data(X, lengths))

    def backward(self, X: ArrayLike, lengths: Lengths = None) -> Floats:
        """log P(the rows to come | state)."""
        return self._model().backward(*self._data(X, lengths))

    def start_filter(self, X: ArrayLike | None = None) -> "Filter":
        """One that follows a copy of this model, and has seen X."""
        follower = Filter(copy.deepcopy(self))
        if X is not None:
            follower.state = follower._core.follow(self._data(X, None)[0])
        return follower

    def sample(
        self, n_samples: int = 1, random_state: Any = None, currstate: int | None = None
    ) -> tuple[NDArray[Any], NDArray[np.int64]]:
        seed = seed_of(self.random_state if random_state is None else random_state)
        X, states = self._model().sample(
            whole("n_samples", n_samples), seed, -1 if currstate is None else currstate
        )
        return X.astype(self._dtype(), copy=False), states.view("int64")

    def aic(self, X: ArrayLike, lengths: Lengths = None) -> float:
        return self._model().aic(self.score(X, lengths))

    def bic(self, X: ArrayLike, lengths: Lengths = None) -> float:
        return self._model().bic(self.score(X, lengths), len(floats(X)))

    def get_stationary_distribution(self) -> Floats:
        if self._value("t") is None:
            raise not_fitted(self)
        return _core.MarkovChain(
            np.eye(1, len(self.transmat_))[0], floats(self.transmat_)
        ).stationary()

    def save(self, path: str | os.PathLike[str]) -> None:
        """For `markova.load` and the command line."""
        family = self._family(self._width(None, list(self._LETTERS)))
        _core.write_file(os.fspath(path), self._model().to_bytes(family, *self.names_))

    def __sklearn_is_fitted__(self) -> bool:
        return all(self._value(letter) is not None for letter in self._LETTERS)

    def _details(self) -> _core.HmmDetails:
        return _core.HmmDetails(*self.names_, self.monitor_.history)

    def _page(self, top: int) -> _core.Page:
        return _core.hmm_page(self._model(), self._details())

    def _repr_html_(self) -> str | None:
        return pictures._in_notebook(self)

    def _family(self, width: int) -> _core.Family:
        raise _core.Error("a model with an emission of your own has no model file; pickle it")

    def _emission(self, width: int) -> _core.Emission:
        return self._family(width).emission()

    def _shape(self, letter: str, width: int) -> tuple[int, ...]:
        return (self.n_components, *{"s": (), "t": (self.n_components,)}.get(letter, (width,)))

    def _priors(self, width: int) -> dict[str, tuple[Any, tuple[int, ...]]]:
        return {}

    def _dtype(self) -> type:
        return int

    def _width(self, frames: Floats | None, kept: list[str]) -> int:
        """The columns of a row."""
        if frames is not None:
            return int(frames.shape[1])
        return int(np.shape(self._value(list(self._LETTERS)[2]))[-1])

    def _value(self, letter: str) -> Any:
        return getattr(self, self._LETTERS[letter][0], None)

    def _starts_the_fit(self, letter: str) -> bool:
        if (value := self._value(letter)) is None:
            return False
        if self.init_params is not None:
            return letter not in self.init_params
        return not np.array_equal(value, getattr(self, "_fitted", {}).get(letter, np.nan))

    def _array(self, letter: str, width: int) -> Floats:
        return shaped(self._LETTERS[letter][0], self._value(letter), self._shape(letter, width))

    def _arrays(self, letters: list[str], width: int) -> dict[str, Floats]:
        return {self._LETTERS[letter][1]: self._array(letter, width) for letter in letters}

    def _assign(self, arrays: dict[str, Floats], width: int) -> None:
        self.n_features = width
        for letter, (attribute, name) in self._LETTERS.items():
            setattr(self, attribute, arrays[name].reshape(self._shape(letter, width)))

    def _model(self) -> _core.HiddenModel:
        if not self.__sklearn_is_fitted__():
            raise not_fitted(self)
        width = self._width(None, list(self._LETTERS))
        arrays = self._arrays(list(self._LETTERS), width)
        chain = _core.MarkovChain(arrays.pop("start"), arrays.pop("transitions"))
        return _core.HiddenModel(chain, self._emission(width), arrays)

    def _data(self, X: ArrayLike, lengths: Lengths) -> tuple[Floats, list[int]]:
        frames = floats(X)
        if frames.ndim > 2:
            raise _core.Error(
                "X must be [rows, columns]; stack the sequences and give their lengths"
            )
        cuts = np.asarray([] if lengths is None else lengths)
        if (cuts < 0).any() or (cuts % 1).any():
            raise _core.Error("lengths must be whole numbers, and not negative")
        return frames[:, None] if frames.ndim == 1 else frames, cuts.astype(int).tolist()

    def _threads(self) -> int:
        return whole("threads", self.threads or 0)

    def _report(self, iteration: int, score: float) -> None:
        if self.verbose:
            print(f"{iteration:10d} {score:16.8f}", file=sys.stderr)


class Filter:
    """Follows one sequence as it arrives. Pickle it, or keep `state`, to resume later."""

    def __init__(self, model: BaseHMM, state: tuple[list[float], float] | None = None) -> None:
        self.model, self._core = model, model._model()
        self.state = state or ([], 0.0)

    @property
    def log_likelihood(self) -> float:
        return self.state[1]

    def step(self, row: ArrayLike) -> Floats:
        """Takes in a row, and returns P(state | the rows so far)."""
        self.state = self._core.step(
            *self.state, self.model._data(floats(row).reshape(1, -1), None)[0]
        )
        return self.forecast(0)

    def forecast(self, steps: int = 1) -> Floats:
        """P(state) some steps after the last row."""
        return self._core.forecast(self.state[0], whole("steps", steps))

    def expected(self, steps: int = 1) -> Floats:
        """The expected row some steps after the last."""
        return self._core.expected_frame(self.forecast(steps))

    def __reduce__(self) -> tuple[Any, ...]:
        return Filter, (self.model, self.state)
