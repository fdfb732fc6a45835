"""Scores of guessed labels. Each function takes the true and the guessed sequences of labels.

The `flat_*` scores count tokens and, but for accuracy, hand their keywords to scikit-learn. The
`span_*` scores count the chunks or words that tags such as B-X mark. Their `mode` is "lenient",
which is conlleval's, or "strict", which drops the spans that break the tag scheme. For plain labels
they count tokens, unless `mode` is "runs": a span is then a run of one label other than O.
"""

import json
from collections.abc import Iterable
from importlib import import_module
from typing import Any

from markova import _core
from markova.utils import flatten

Labels = Iterable[Iterable[Any]]


def _listed(y_true: Labels, y_pred: Labels) -> tuple[list[list[Any]], list[list[Any]]]:
    truth, guesses = [list(y) for y in y_true], [list(y) for y in y_pred]
    if len(truth) != len(guesses):
        raise _core.Error(f"y_true has {len(truth)} sequences and y_pred has {len(guesses)}")
    return truth, guesses


def _paired(y_true: Labels, y_pred: Labels) -> tuple[list[list[Any]], list[list[Any]]]:
    truth, guesses = _listed(y_true, y_pred)
    for index, (true, guessed) in enumerate(zip(truth, guesses, strict=True)):
        if len(true) != len(guessed):
            raise _core.Error(
                f"sequence {index} has {len(true)} true labels and {len(guessed)} guessed"
            )
    return truth, guesses


def _flat(name: str, y_true: Labels, y_pred: Labels, **keywords: Any) -> Any:
    function = getattr(import_module("sklearn.metrics"), name)
    return function(*map(flatten, _paired(y_true, y_pred)), **keywords)


def _share_equal(truth: list[Any], guesses: list[Any]) -> float:
    return sum(bool(a == b) for a, b in zip(truth, guesses, strict=True)) / max(len(truth), 1)


def flat_accuracy_score(y_true: Labels, y_pred: Labels) -> float:
    return _share_equal(*map(flatten, _paired(y_true, y_pred)))


def flat_precision_score(y_true: Labels, y_pred: Labels, **kwargs: Any) -> Any:
    return _flat("precision_score", y_true, y_pred, **kwargs)


def flat_recall_score(y_true: Labels, y_pred: Labels, **kwargs: Any) -> Any:
    return _flat("recall_score", y_true, y_pred, **kwargs)


def flat_f1_score(y_true: Labels, y_pred: Labels, **kwargs: Any) -> Any:
    return _flat("f1_score", y_true, y_pred, **kwargs)


def flat_fbeta_score(y_true: Labels, y_pred: Labels, beta: float, **kwargs: Any) -> Any:
    return _flat("fbeta_score", y_true, y_pred, beta=beta, **kwargs)


def flat_classification_report(
    y_true: Labels, y_pred: Labels, labels: Iterable[Any] | None = None, **kwargs: Any
) -> Any:
    return _flat("classification_report", y_true, y_pred, labels=labels, **kwargs)


def sequence_accuracy_score(y_true: Labels, y_pred: Labels) -> float:
    """The share of sequences that are right as a whole."""
    return _share_equal(*_listed(y_true, y_pred))


def span_scores(y_true: Labels, y_pred: Labels, mode: str = "lenient") -> dict[str, Any]:
    """All that `markova eval --json` gives."""
    return dict(json.loads(_core.score(y_true, y_pred, mode)[0]))


def span_precision_score(y_true: Labels, y_pred: Labels, mode: str = "lenient") -> float:
    return float(span_scores(y_true, y_pred, mode)["precision"])


def span_recall_score(y_true: Labels, y_pred: Labels, mode: str = "lenient") -> float:
    return float(span_scores(y_true, y_pred, mode)["recall"])


def span_f1_score(y_true: Labels, y_pred: Labels, mode: str = "lenient") -> float:
    return float(span_scores(y_true, y_pred, mode)["f1"])


def span_classification_report(y_true: Labels, y_pred: Labels, mode: str = "lenient") -> str:
    return _core.score(y_true, y_pred, mode)[1]
