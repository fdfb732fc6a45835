"""hmmlearn's five classes, with their parameters put in the core's terms."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from markova import _core
from markova.hmm._arrays import Floats, floats, shaped, whole
from markova.hmm._base import BaseHMM, Lengths

Priors = dict[str, tuple[Any, tuple[int, ...]]]


def _counts(name: str, states: int, width: int, trials: int = 0) -> _core.Family:
    return _core.Family(name, whole("n_components", states), width, 1, "diag", True, trials)


@dataclass(eq=False, repr=False)
class _CategoricalArguments:
    n_components: int = 1


@dataclass(eq=False, repr=False)
class CategoricalHMM(BaseHMM, _CategoricalArguments):
    """Each row is one symbol, from 0. Those beyond the alphabet become `unknown_symbol`."""

    _LETTERS: ClassVar = BaseHMM._CHAIN | {"e": ("emissionprob_", "probabilities")}
    _: KW_ONLY
    emissionprob_prior: Any = 1.0
    n_features: int | None = None
    unknown_symbol: float | None = None

    def _family(self, width: int) -> _core.Family:
        return _counts("categorical", self.n_components, width)

    def _priors(self, width: int) -> Priors:
        return {"probabilities": (self.emissionprob_prior, (self.n_components, width))}

    def _width(self, frames: Floats | None, kept: list[str]) -> int:
        if "e" in kept or frames is None:
            return self.n_features or super()._width(None, kept)
        seen = int(np.max(frames, initial=0, where=np.isfinite(frames))) + 1
        # After a fit, `n_features` may be no more than that data's alphabet.
        return (
            max(seen, self.n_features or 0) if hasattr(self, "_fitted") else self.n_features or seen
        )

    def _data(self, X: ArrayLike, lengths: Lengths) -> tuple[Floats, list[int]]:
        frames, cuts = super()._data(X, lengths)
        if self.unknown_symbol is not None and (self.n_features or self._value("e") is not None):
            frames = np.where(frames >= self._width(None, []), self.unknown_symbol, frames)
        return frames, cuts


@dataclass(eq=False, repr=False)
class _MultinomialArguments:
    n_components: int = 1
    n_trials: Any = None


@dataclass(eq=False, repr=False)
class MultinomialHMM(BaseHMM, _MultinomialArguments):
    """Each row counts how often each symbol came."""

    _LETTERS: ClassVar = CategoricalHMM._LETTERS

    def _family(self, width: int) -> _core.Family:
        trials = np.unique(
            self.n_trials if self.n_trials is not None else getattr(self, "_trials", 0)
        )
        return _counts(
            "multinomial",
            self.n_components,
            width,
            int(np.nan_to_num(trials[0])) if len(trials) == 1 else 0,
        )

    def _width(self, frames: Floats | None, kept: list[str]) -> int:
        if frames is not None:
            self._trials = np.unique(frames.sum(axis=1))
        return super()._width(frames, kept)

    def _data(self, X: ArrayLike, lengths: Lengths) -> tuple[Floats, list[int]]:
        frames, cuts = super()._data(X, lengths)
        if self.n_trials is not None and (abs(frames.sum(axis=1) - self.n_trials) > 0).any():
            raise _core.Error("the counts of each row must add up to n_trials")
        return frames, cuts


@dataclass(eq=False, repr=False)
class _PoissonArguments:
    n_components: int = 1
    startprob_prior: Any = 1.0
    transmat_prior: Any = 1.0
    lambdas_prior: Any = 0.0
    lambdas_weight: Any = 0.0


@dataclass(eq=False, repr=False)
class PoissonHMM(BaseHMM, _PoissonArguments):
    """Each column is an independent count."""

    _LETTERS: ClassVar = BaseHMM._CHAIN | {"l": ("lambdas_", "rates")}
    params: str = "stl"

    def _family(self, width: int) -> _core.Family:
        return _counts("poisson", self.n_components, width)

    def _priors(self, width: int) -> Priors:
        shape = (self.n_components, width)
        return {"rates": (self.lambdas_prior, shape), "rates_weight": (self.lambdas_weight, shape)}


class _Normal(BaseHMM):
    """The core has a covariance for every component: a matrix, or a diagonal."""

    covariance_type: str
    min_covar: float | None
    means_prior: Any
    means_weight: Any
    covars_prior: Any
    covars_weight: Any

    def _components(self) -> tuple[int, ...]:
        return (self.n_components,)

    def _dtype(self) -> type:
        return float

    def _shape(self, letter: str, width: int) -> tuple[int, ...]:
        shapes = {
            "w": (),
            "m": (width,),
            "c": (width,) * (1 + (self.covariance_type in ("full", "tied"))),
        }
        return (
            self._components() + shapes[letter]
            if letter in shapes
            else super()._shape(letter, width)
        )

    def _common_priors(self, width: int, scatter: Any, weight: Any) -> Priors:
        each = self._components()
        return {
            "means": (self.means_prior, (*each, width)),
            "means_weight": (
                np.reshape(self.means_weight, each)
                if np.size(self.means_weight) > 1
                else np.sum(self.means_weight),
                each,
            ),
            "covariances": (scatter, self._shape("c", width)),
            "covariances_weight": (weight, each),
            "initial_variance": (self.min_covar or 0, ()),
        }


@dataclass(eq=False, repr=False)
class _GaussianArguments:
    n_components: int = 1
    covariance_type: str = "diag"
    min_covar: float | None = None
    startprob_prior: Any = 1.0
    transmat_prior: Any = 1.0
    means_prior: Any = 0
    means_weight: Any = 0
    covars_prior: Any = None
    covars_weight: Any = 1


@dataclass(eq=False, repr=False)
class GaussianHMM(_Normal, _GaussianArguments):
    """`covars_` reads as [states, columns, columns]. It takes that, or its type's own shape."""

    _LETTERS: ClassVar = BaseHMM._CHAIN | {
        "m": ("means_", "means"),
        "c": ("_covars_", "covariances"),
    }
    params: str = "stmc"

    @property
    def covars_(self) -> Floats:
        width = self._width(None, []) if hasattr(self, "means_") else self._covars_.shape[-1]
        array = self._array("c", width)
        return array if array.ndim == 3 else array[:, :, None] * np.eye(width)

    @covars_.setter
    def covars_(self, value: ArrayLike) -> None:
        array = np.array(value, float)
        if self.covariance_type in ("diag", "spherical") and array.ndim == 3:
            array, whole_array = np.diagonal(array, axis1=1, axis2=2).copy(), array
            if not np.array_equal(array[:, :, None] * np.eye(array.shape[1]), whole_array):
                raise _core.Error(f"{self.covariance_type} covariances must be diagonal")
        self._covars_ = array

    def _array(self, letter: str, width: int) -> Floats:
        if letter != "c":
            return super()._array(letter, width)
        array, shape = self._covars_, self._shape("c", width)
        if self.covariance_type == "spherical":
            array = np.repeat(
                array.reshape(len(array), -1).mean(axis=1, keepdims=True), width, axis=1
            )
        elif self.covariance_type == "tied" and array.ndim == 2:
            array = np.repeat(array[None], self.n_components, axis=0)
        return shaped("covars_", array, shape)

    def _family(self, width: int) -> _core.Family:
        return _core.Family(
            "gaussian",
            whole("n_components", self.n_components),
            width,
            1,
            self.covariance_type,
            True,
            0,
        )

    def _priors(self, width: int) -> Priors:
        spent = width if self.covariance_type in ("full", "tied") else 1
        return self._common_priors(
            width,
            0 if self.covars_prior is None else self.covars_prior,
            np.maximum(np.subtract(self.covars_weight, spent), 0),
        )


@dataclass(eq=False, repr=False)
class _MixtureArguments:
    n_components: int = 1
    n_mix: int = 1
    min_covar: float | None = None
    startprob_prior: Any = 1.0
    transmat_prior: Any = 1.0
    weights_prior: Any = 1.0
    means_prior: Any = 0.0
    means_weight: Any = 0.0
    covars_prior: Any = None
    covars_weight: Any = None
    algorithm: str = "viterbi"
    covariance_type: str = "diag"


@dataclass(eq=False, repr=False)
class GMMHMM(_Normal, _MixtureArguments):
    """Each state is a mixture of `n_mix` Gaussians. Tied covariances are shared within a state."""

    _LETTERS: ClassVar = BaseHMM._CHAIN | {
        "m": ("means_", "means"),
        "c": ("covars_", "covariances"),
        "w": ("weights_", "weights"),
    }
    params: str = "stmcw"

    def _components(self) -> tuple[int, ...]:
        return (self.n_components, self.n_mix)

    def _shared_axis(self) -> int | None:
        """The axis of the core's covariances that `covars_` lacks."""
        return {"spherical": 2, "tied": 1}.get(self.covariance_type)

    def _expanded(self, values: Any) -> Floats:
        axis = self._shared_axis()
        return (
            floats(values)
            if axis is None or np.ndim(values) < 2 + (axis == 1)
            else np.expand_dims(values, axis)
        )

    def _array(self, letter: str, width: int) -> Floats:
        if letter != "c" or (axis := self._shared_axis()) is None:
            return super()._array(letter, width)
        shape = self._shape("c", width)
        return floats(
            np.broadcast_to(
                self._expanded(shaped("covars_", self.covars_, shape[:axis] + shape[axis + 1 :])),
                shape,
            )
        )

    def _assign(self, arrays: dict[str, Floats], width: int) -> None:
        super()._assign(arrays, width)
        if (axis := self._shared_axis()) is not None:
            self.covars_ = self.covars_.take(0, axis)

    def _family(self, width: int) -> _core.Family:
        return _core.Family(
            "gaussian",
            whole("n_components", self.n_components),
            width,
            whole("n_mix", self.n_mix),
            self.covariance_type,
            False,
            0,
        )

    def _priors(self, width: int) -> Priors:
        """From inverse-Wishart or -gamma parameters to what is added to scatter and count."""
        a, b, kind = self.covars_prior, self.covars_weight, self.covariance_type
        if kind in ("full", "tied"):
            scatter = 0 if a is None else a
            weight = (
                0 if b is None else np.add(b, width + 1 + (self.n_mix if kind == "tied" else 1))
            )
            weight = np.expand_dims(weight, -1) if kind == "tied" and np.ndim(weight) else weight
        else:
            share = width if kind == "spherical" else 1
            scatter = 0 if b is None else np.multiply(b, 2 / share)
            weight = 0 if a is None else 1 + (np.multiply(a, 2) + 2) / share
            if kind == "diag" and np.ndim(weight):
                if np.ptp(weight, axis=-1).any():
                    raise _core.Error("covars_prior must be the same for all columns")
                weight = np.take(weight, 0, axis=-1)
        return self._common_priors(width, self._expanded(scatter), weight) | {
            "weights": (self.weights_prior, self._components())
        }


def _from_bytes(data: bytes) -> BaseHMM:
    family, arrays, *names = _core.load_hmm(data)
    model: BaseHMM
    if family.name == "gaussian" and family.tied_across_states and family.mixtures == 1:
        model = GaussianHMM(family.states, family.covariance)
    elif family.name == "gaussian":
        model = GMMHMM(family.states, family.mixtures, covariance_type=family.covariance)
    elif family.name == "multinomial":
        model = MultinomialHMM(family.states, family.trials or None)
    else:
        model = (PoissonHMM if family.name == "poisson" else CategoricalHMM)(family.states)
    model._assign(arrays, family.width)
    model.names_ = (names[0], names[1], names[2])
    return model
