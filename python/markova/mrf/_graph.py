"""Undirected graphs and the independences that they imply."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from markova import _core
from markova.mrf._names import Names


class Independence(NamedTuple):
    """`first` is independent of `second`, given `given`."""

    first: tuple[Any, ...]
    second: tuple[Any, ...]
    given: tuple[Any, ...]


class Graph:
    """Vertices are any hashable values, in the order of `vertices` and then of the edges.

    Sets come back as tuples in that order. Where a set is asked for, one vertex will do.
    """

    def __init__(self, edges: Iterable[Iterable[Any]] = (), vertices: Iterable[Any] = ()) -> None:
        pairs = [tuple(edge) for edge in edges]
        if odd := [pair for pair in pairs if len(pair) != 2]:
            raise _core.Error(f"the edge {odd[0]} does not have two ends")
        self._names = Names(dict.fromkeys([*vertices, *(end for pair in pairs for end in pair)]))
        numbers = self._names.numbers
        self._graph = _core.Graph(
            len(numbers), [(numbers[a], numbers[b]) for a, b in pairs], list(map(str, numbers))
        )

    @classmethod
    def _around(cls, graph: _core.Graph, names: Names) -> Self:
        self = cls.__new__(cls)
        self._graph, self._names = graph, names
        return self

    @property
    def vertices(self) -> list[Any]:
        return list(self._names.names)

    @property
    def edges(self) -> list[tuple[Any, ...]]:
        return list(map(self._names.named, self._graph.edges()))

    def cliques(self) -> list[tuple[Any, ...]]:
        """Every set of one or more vertices that are all adjacent, the smaller ones first."""
        return list(map(self._names.named, self._graph.cliques()))

    def maximal_cliques(self) -> list[tuple[Any, ...]]:
        return list(map(self._names.named, self._graph.maximal_cliques()))

    def separated(self, first: Any, second: Any, given: Any = ()) -> bool:
        """Whether every path between the first two sets meets the third."""
        scope = self._names.scope
        return self._graph.separated(scope(first), scope(second), scope(given))

    def blanket(self, vertices: Any) -> tuple[Any, ...]:
        """The neighbours of a set: given them, it is independent of all else."""
        return self._names.named(self._graph.blanket(self._names.scope(vertices)))

    def independences(self, property: str = "pairwise") -> list[Independence]:
        """Those of the "pairwise", "local" or "global" Markov property."""
        return list(map(self._statement, self._graph.independences(property)))

    def to_dot(self) -> str:
        """For Graphviz."""
        return self._graph.dot()

    def _statement(self, found: _core.Independence) -> Independence:
        return Independence(*map(self._names.named, (found.first, found.second, found.given)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.edges, self.vertices)
