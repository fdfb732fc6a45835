"""A CRF layer for PyTorch, with the interface of `torchcrf.CRF`."""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ModuleNotFoundError(
        "markova.torch needs PyTorch; install markova with its `torch` extra", name="torch"
    )

from markova.torch._batch import IGNORED, UNKNOWN
from markova.torch._layer import CRF

__all__ = ["CRF", "IGNORED", "UNKNOWN"]
