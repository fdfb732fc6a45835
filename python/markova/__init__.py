"""Fast probabilistic sequence models, from naive Bayes to CRFs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from markova import chain, metrics, pictures, pycrfsuite
from markova._core import Error
from markova._core import version as __version__
from markova._estimator import NotFittedError
from markova._files import compare, load, read
from markova._taggers import CRF, MEMM, HMMTagger, MaxEnt, NaiveBayes
from markova.chain import FeatureCRF
from markova.segment import Segmenter

if TYPE_CHECKING:
    from markova import hmm, mrf, speech
    from markova.hmm import MarkovChain

__all__ = [
    "CRF",
    "MEMM",
    "Error",
    "FeatureCRF",
    "HMMTagger",
    "MarkovChain",
    "MaxEnt",
    "NaiveBayes",
    "NotFittedError",
    "Segmenter",
    "__version__",
    "chain",
    "compare",
    "hmm",
    "load",
    "metrics",
    "mrf",
    "pictures",
    "pycrfsuite",
    "read",
    "speech",
]


def __getattr__(name: str) -> Any:
    """These need NumPy, which tagging alone does not wait for."""
    if name in ("hmm", "mrf", "speech", "torch"):
        return import_module(f"markova.{name}")
    if name == "MarkovChain":
        return import_module("markova.hmm").MarkovChain
    raise AttributeError(f"module 'markova' has no attribute {name!r}")
