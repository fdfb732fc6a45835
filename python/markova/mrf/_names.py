"""The user's names for variables and states, and the core's numbers."""

import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from markova._core import Error

Floats = NDArray[np.floating[Any]]
States = int | Iterable[Any]
"""How many states there are, which are then 0, 1, ...; or their names."""
Variables = Mapping[Any, States] | Sequence[States]
"""Each variable's states. In a sequence, the variables are 0, 1, ..."""
Assignment = Mapping[Any, Any] | Iterable[Any]
"""Each variable's state, by name or in the order of the variables."""
T = TypeVar("T")


class Names:
    def __init__(self, names: Iterable[Any]) -> None:
        self.names = list(names)
        self.numbers = {name: number for number, name in enumerate(self.names)}

    def number(self, name: Any) -> int:
        if not isinstance(name, Hashable) or name not in self.numbers:
            raise Error(f"there is no variable {name!r}")
        return self.numbers[name]

    def scope(self, names: Any) -> list[int]:
        """Of several names, or of one."""
        if isinstance(names, str) or not isinstance(names, Iterable):
            return [self.number(names)]
        if isinstance(names, Hashable) and names in self.numbers:
            return [self.numbers[names]]
        return [self.number(name) for name in names]

    def named(self, numbers: Iterable[int]) -> tuple[Any, ...]:
        return tuple(self.names[number] for number in numbers)


class Domain(Names):
    """Variables with their states."""

    def __init__(self, variables: Variables) -> None:
        named = variables if isinstance(variables, Mapping) else dict(enumerate(variables))
        super().__init__(named)
        self.states = [_states(name, states) for name, states in named.items()]
        self.sizes = [len(states) for states in self.states]

    def state(self, variable: int, state: Any) -> int:
        states = self.states[variable]
        try:
            return states.index(state)
        except ValueError:
            shown = ", ".join(map(repr, states[:10])) + ", ..." * (len(states) > 10)
            message = f"{self.names[variable]!r} has no state {state!r}; it has {shown}"
            raise Error(message) from None

    def evidence(self, evidence: Assignment | None) -> dict[int, int]:
        if evidence is not None and not isinstance(evidence, Mapping):
            return dict(enumerate(self.assignment(evidence)))
        numbered = ((self.number(name), state) for name, state in (evidence or {}).items())
        return {v: self.state(v, state) for v, state in numbered}

    def assignment(self, assignment: Assignment) -> list[int]:
        if isinstance(assignment, Mapping):
            known = self.evidence(assignment)
            if missing := [name for v, name in enumerate(self.names) if v not in known]:
                raise Error(f"{missing[0]!r} has no state; give one for each variable")
            return [known[v] for v in range(len(known))]
        states = list(assignment)
        if len(states) != len(self.names):
            raise Error(f"there are {len(states)} states for {len(self.names)} variables")
        return [self.state(v, state) for v, state in enumerate(states)]

    def shown(self, states: Iterable[tuple[int, int]]) -> dict[Any, Any]:
        return {self.names[v]: self.states[v][state] for v, state in states}

    def table(self, names: Any, values: ArrayLike) -> tuple[list[int], Floats]:
        if isinstance(names, set | frozenset) and len(names) > 1:
            raise Error("a set has no order; give a table's variables as a tuple or a list")
        scope, table = self.scope(names), np.asarray(values, float, order="C")
        if table.shape != (shape := self.shape(scope)):
            raise Error(
                f"the table over {self.named(scope)} has the shape {table.shape}; "
                f"give it an axis for each variable: {shape}"
            )
        return scope, table

    def shape(self, scope: Iterable[int]) -> tuple[int, ...]:
        return tuple(self.sizes[v] for v in scope)


def _states(name: Any, states: States) -> Sequence[Any]:
    if isinstance(states, Iterable):
        listed = states if isinstance(states, range) else tuple(states)
        if isinstance(listed, tuple) and len(set(listed)) < len(listed):
            raise Error(f"{name!r} has the same state twice")
        return listed
    return range(operator.index(states))


def options_on(options: T, given: Mapping[str, Any]) -> T:
    """The core's options, which hold the defaults, with those that were given."""
    for name, value in given.items():
        if not hasattr(options, name):
            raise TypeError(f"there is no option {name!r}")
        if isinstance(value, SupportsIndex) and operator.index(value) < 0:
            raise Error(f"{name} must be at least 0")
        try:
            setattr(options, name, value)
        except TypeError:
            raise TypeError(f"{name} cannot be {value!r}") from None
    return options
