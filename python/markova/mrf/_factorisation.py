"""The Hammersley-Clifford theorem, both ways.

A distribution is a field, or a table with an axis for each of the graph's vertices in their order.
It need not be normalised. `tolerance` is how far a log odds ratio may be from 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from markova import _core
from markova.mrf._field import Field
from markova.mrf._graph import Graph, Independence


class MarkovReport(NamedTuple):
    holds: dict[str, bool]
    """For "pairwise", "local" and "global"."""
    violations: dict[str, Independence]
    """For each that fails, a statement of the graph that is false in the distribution."""
    positive: bool
    explanation: str
    """What the theorem says of this case, or why it says nothing."""


def _aligned(distribution: Field | ArrayLike, graph: Graph) -> tuple[Field, Graph]:
    if isinstance(distribution, Field):
        if odd := set(graph.vertices) ^ set(distribution.variables):
            raise _core.Error(f"{odd.pop()!r} is not in both the field and the graph")
        return distribution, Graph(graph.edges, distribution.variables)
    table, vertices = np.asarray(distribution, float), graph.vertices
    if table.ndim != len(vertices):
        raise _core.Error(f"the table has {table.ndim} axes for {len(vertices)} vertices")
    return Field(dict(zip(vertices, table.shape, strict=True)), [(vertices, table)]), graph


def check_markov(
    distribution: Field | ArrayLike,
    graph: Graph,
    tolerance: float = _core.usual_independence_tolerance,
) -> MarkovReport:
    """Tests every statement of the graph's three Markov properties."""
    field, graph = _aligned(distribution, graph)
    found, positive, explanation = _core.check_markov(field._field, graph._graph, tolerance)
    violations = {
        name: graph._statement(statement)
        for name, statement in zip(_core.markov_properties, found, strict=True)
        if statement is not None
    }
    holds = {name: name not in violations for name in _core.markov_properties}
    return MarkovReport(holds, violations, positive, explanation)


def factorise(
    distribution: Field | ArrayLike,
    graph: Graph,
    tolerance: float = _core.usual_independence_tolerance,
) -> Field:
    """The table as potentials on the maximal cliques, or an Error that says why it is none."""
    field, graph = _aligned(distribution, graph)
    return Field._around(_core.factorise(field._field, graph._graph, tolerance), field._domain)
