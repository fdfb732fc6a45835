"""Chinese text. `from markova import segment as jieba` keeps jieba's everyday calls working."""

from functools import cache
from typing import Any

from markova.segment._segmenter import Dictionary, Pair, Segmenter, Span

__all__ = ["Dictionary", "Pair", "Segmenter", "Span", "Tokenizer"]

Tokenizer = Segmenter

_CALLS = (
    "add_word",
    "cut",
    "cut_for_search",
    "del_word",
    "initialize",
    "lcut",
    "lcut_for_search",
    "load_userdict",
    "suggest_freq",
    "tokenize",
)


@cache
def _default() -> Segmenter:
    return Segmenter()


def __getattr__(name: str) -> Any:
    """`dt` is the module's own segmenter, and the calls are its methods."""
    if name != "dt" and name not in _CALLS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = _default() if name == "dt" else getattr(_default(), name)
    return globals()[name]
