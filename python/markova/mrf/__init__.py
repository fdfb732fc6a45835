"""Markov random fields: graphs, inference and learning. docs/mrf.md is the manual."""

from markova.mrf._factorisation import MarkovReport, check_markov, factorise
from markova.mrf._field import Answer, Cost, Field, InferOptions, Solution, read_result
from markova.mrf._graph import Graph, Independence
from markova.mrf._learning import ConditionalField, Fit, LearnOptions, learn

__all__ = [
    "Answer",
    "ConditionalField",
    "Cost",
    "Field",
    "Fit",
    "Graph",
    "Independence",
    "InferOptions",
    "LearnOptions",
    "MarkovReport",
    "Solution",
    "check_markov",
    "factorise",
    "learn",
    "read_result",
]
