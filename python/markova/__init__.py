"""Fast probabilistic sequence models, from naive Bayes to CRFs."""

from markova import chain, metrics, pycrfsuite
from markova._core import Error
from markova._core import version as __version__
from markova._estimator import NotFittedError
from markova._files import compare, load, read
from markova._taggers import CRF, MEMM, HMMTagger, MaxEnt, NaiveBayes
from markova.chain import FeatureCRF

__all__ = [
    "CRF",
    "MEMM",
    "Error",
    "FeatureCRF",
    "HMMTagger",
    "MaxEnt",
    "NaiveBayes",
    "NotFittedError",
    "__version__",
    "chain",
    "compare",
    "load",
    "metrics",
    "pycrfsuite",
    "read",
]
