"""Hidden Markov models of any signal, with hmmlearn's interface: `from markova import hmm`."""

from markova.hmm._base import BaseHMM, Filter, Monitor
from markova.hmm._custom import HMM, Emission
from markova.hmm._families import GMMHMM, CategoricalHMM, GaussianHMM, MultinomialHMM, PoissonHMM
from markova.hmm._families import _from_bytes as _from_bytes
from markova.hmm._markov_chain import MarkovChain

__all__ = [
    "GMMHMM",
    "HMM",
    "BaseHMM",
    "CategoricalHMM",
    "Emission",
    "Filter",
    "GaussianHMM",
    "MarkovChain",
    "Monitor",
    "MultinomialHMM",
    "PoissonHMM",
]
