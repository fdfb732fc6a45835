"""Pictures of models and their results, for notebooks and HTML files (docs/pictures.md)."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from markova import _core, metrics
from markova.chain import _count

if TYPE_CHECKING:
    from markova._taggers import SequenceTagger
    from markova.hmm._base import BaseHMM


class Page:
    """Shows itself in a notebook."""

    def __init__(self, page: _core.Page) -> None:
        self._fragment = page.fragment()
        self.html = page.document()
        """A whole document, which needs no other file."""

    def save(self, path: str | os.PathLike[str]) -> None:
        _core.write_file(os.fspath(path), self.html.encode())

    def _repr_html_(self) -> str:
        return self._fragment


class Explanation(Page):
    """Why each label of a sequence won. Printed, it is the text of `markova explain`."""

    def __init__(
        self, found: _core.Explanation, tokens: Iterable[str] | None = None, top: int = 5
    ) -> None:
        if tokens is not None:
            found.name_tokens(list(tokens))
        super().__init__(found.page(_count("top", top)))
        self._text = found.text(top)
        self.svg = found.svg()
        """The lattice alone."""
        self.data: dict[str, Any] = json.loads(found.json())
        """All that `markova explain --json` gives."""

    def __repr__(self) -> str:
        return self._text.removesuffix("\n")


class Comparison(list[dict[str, Any]]):
    """A row for each kind of model, and their `page`."""

    page: Page

    def _repr_html_(self) -> str:
        return self.page._repr_html_()


def inspect(model: Any, top: int = 5) -> Page:
    """A tagger with `top` features for and against each label, an HMM or a Markov chain."""
    if not hasattr(model, "_page"):
        raise TypeError(f"a {type(model).__name__} has no picture; give a tagger, HMM or chain")
    return Page(model._page(_count("top", top)))


def errors(
    y_true: metrics.Labels,
    y_pred: metrics.Labels,
    tokens: Iterable[Iterable[str]] | None = None,
    marginals: Iterable[Iterable[Mapping[str, float]]] | None = None,
    mode: str = "lenient",
) -> Page:
    """Scores, confusions and the worst errors; with `marginals`, confidence against accuracy."""
    confidences = None
    if marginals is not None:
        y_pred = [list(labels) for labels in y_pred]
        confidences = (
            [chances[label] for label, chances in zip(*pair, strict=True)]
            for pair in zip(y_pred, marginals, strict=True)
        )
    return Page(_core.evaluation_page(y_true, y_pred, tokens, confidences, mode))


def evaluate(
    model: "SequenceTagger",
    X: Iterable[Any],
    y: metrics.Labels,
    tokens: Iterable[Iterable[str]] | None = None,
    mode: str = "lenient",
) -> Page:
    """`errors` of a tagger. `tokens` name the items of X where those are features."""
    X = [list(xseq) if hasattr(xseq, "__next__") else xseq for xseq in X]
    if tokens is None and json.loads(model._fitted().description())["input"]["columns"]:
        tokens = ([item if isinstance(item, str) else item[0] for item in xseq] for xseq in X)
    return errors(y, model.predict(X), tokens, map(model.predict_marginals_single, X), mode)


def states(model: "BaseHMM", X: Any, lengths: Any = None) -> Page:
    """The series X over the states that `model.predict` gives it."""
    return Page(
        _core.decoded_page(
            model._model(),
            model._details(),
            *model._data(X, lengths),
            model.predict(X, lengths),
            model.predict_proba(X, lengths),
        )
    )


def _in_notebook(model: Any) -> str | None:
    """None has the notebook show the model's repr."""
    return inspect(model)._repr_html_() if model.__sklearn_is_fitted__() else None
