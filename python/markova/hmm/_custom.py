"""Emissions written in Python."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike

from markova import _core
from markova.hmm._arrays import Floats, floats, shaped
from markova.hmm._base import BaseHMM


class Emission(Protocol):
    """A family whose `parameters` are [states, any]. It never sees a row that is wholly missing."""

    def log_densities(self, parameters: Floats, X: Floats) -> ArrayLike:
        """[rows, states]"""

    def statistics(self, X: Floats, weights: Floats) -> ArrayLike:
        """[states, any]: sums over the rows, given each row's weight in each state."""

    def estimate(self, statistics: Floats) -> ArrayLike:
        """The parameters. A state whose own are not finite keeps its earlier ones."""

    def sample(self, parameters: Floats, random: np.random.Generator) -> ArrayLike:
        """One row, from one state's parameters."""


class _Adapter:
    """Gives shapes to the core's flat arrays."""

    def __init__(self, emission: Emission, states: int, width: int) -> None:
        self.emission, self.states, self.width = emission, states, width

    def log_densities(self, own: dict[str, Floats], frames: Floats) -> Floats:
        X = frames.reshape(-1, self.width)
        seen, out = ~np.isnan(X).all(axis=1), np.zeros((len(X), self.states))
        found = self.emission.log_densities(own["parameters"].reshape(self.states, -1), X[seen])
        out[seen] = shaped("log_densities", found, (int(seen.sum()), self.states))
        if not (out < np.inf).all():
            raise _core.Error("the emission's log_densities must be finite or -inf")
        return out

    def statistics(self, own: dict[str, Floats], frames: Floats, weights: Floats) -> Floats:
        X = frames.reshape(-1, self.width)
        seen = ~np.isnan(X).all(axis=1)
        return floats(self.emission.statistics(X[seen], weights.reshape(-1, self.states)[seen]))

    def estimate(self, own: dict[str, Floats], statistics: Floats) -> Floats:
        with np.errstate(all="ignore"):
            fresh = floats(self.emission.estimate(statistics.reshape(self.states, -1))).reshape(
                self.states, -1
            )
        sound = np.isfinite(fresh).all(axis=1, keepdims=True)
        return np.where(sound, fresh, own["parameters"].reshape(fresh.shape)) if own else fresh

    def sample(self, own: dict[str, Floats], request: Floats) -> Floats:
        state, seed = map(int, request)
        return floats(
            self.emission.sample(
                own["parameters"].reshape(self.states, -1)[state], np.random.default_rng(seed)
            )
        )


@dataclass(eq=False, repr=False)
class _Arguments:
    n_components: int
    emission: Emission


@dataclass(eq=False, repr=False)
class HMM(BaseHMM, _Arguments):
    """A hidden Markov model with your own `Emission`, whose fitted values are `parameters_`."""

    _LETTERS: ClassVar = BaseHMM._CHAIN | {"e": ("parameters_", "parameters")}
    _: KW_ONLY
    n_features: int | None = None

    def _emission(self, width: int) -> _core.Emission:
        self._adapter: _Adapter = getattr(self, "_adapter", None) or _Adapter(self.emission, 0, 0)
        vars(self._adapter).update(emission=self.emission, states=self.n_components, width=width)
        return _core.Emission(self._adapter, self.n_components, width)

    def _width(self, frames: Floats | None, kept: list[str]) -> int:
        return (self.n_features or 1) if frames is None else int(frames.shape[1])

    def _shape(self, letter: str, width: int) -> tuple[int, ...]:
        return (self.n_components, -1) if letter == "e" else super()._shape(letter, width)

    def _array(self, letter: str, width: int) -> Floats:
        return floats(self.parameters_) if letter == "e" else super()._array(letter, width)

    def _dtype(self) -> type:
        return float

    def _threads(self) -> int:
        """One unless told, since Python's lock lets only one thread run an emission."""
        return super()._threads() or 1
