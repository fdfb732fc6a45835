import math
from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from markova import _core
from markova.hmm._arrays import Floats, floats, seed_of, shaped, whole


class MarkovChain:
    """`transitions` is [from, to]. The start is uniform, and the states 0, 1, ..., unless given."""

    def __init__(
        self,
        transitions: ArrayLike,
        start: ArrayLike | None = None,
        states: Iterable[Hashable] | None = None,
    ) -> None:
        count = len(floats(transitions))
        self.transitions = shaped("transitions", transitions, (count, count))
        self.start = (
            np.full(count, 1 / count) if start is None else shaped("start", start, (count,))
        )
        self.states = list(range(count) if states is None else states)
        if len(set(self.states)) != count or len(self.states) != count:
            raise _core.Error(f"states must be {count} different names")
        self._chain()

    @classmethod
    def fit(cls, sequences: Iterable[Iterable[Hashable]], smoothing: float = 0) -> Self:
        """By counting, with `smoothing` added to each count. States are in order of appearance."""
        numbers: dict[Hashable, int] = {}
        paths = [[numbers.setdefault(state, len(numbers)) for state in s] for s in sequences]
        start, transitions = _core.MarkovChain.fit(
            len(numbers), [k for path in paths for k in path], list(map(len, paths)), smoothing
        )
        return cls(transitions, start, numbers)

    def log_probability(self, path: Iterable[Hashable]) -> float:
        return self._chain().log_probability([self._number(state) for state in path])

    def probability(self, path: Iterable[Hashable]) -> float:
        return math.exp(self.log_probability(path))

    def forecast(self, now: Any, steps: int = 1) -> Floats:
        """The distribution some steps after a state, or after a distribution."""
        if isinstance(now, Hashable) and (now in self.states or not isinstance(now, tuple)):
            now = np.arange(len(self.states)) == self._number(now)
        return self._chain().forecast(floats(now), whole("steps", steps))

    def stationary(self) -> Floats:
        return self._chain().stationary()

    def sample(self, length: int, random_state: Any = None, first: Hashable = None) -> list[Any]:
        start = -1 if first is None else self._number(first)
        return [
            self.states[k]
            for k in self._chain().sample(whole("length", length), seed_of(random_state), start)
        ]

    def _page(self, top: int) -> _core.Page:
        return _core.chain_page(self._chain(), list(map(str, self.states)))

    def _repr_html_(self) -> str:
        return self._page(0).fragment()

    def _chain(self) -> _core.MarkovChain:
        return _core.MarkovChain(floats(self.start), floats(self.transitions))

    def _number(self, state: Hashable) -> int:
        if state not in self.states:
            raise _core.Error(f"{state!r} is not one of the states")
        return self.states.index(state)
