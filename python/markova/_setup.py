"""From an estimator's parameters to the core's options and set-up."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from markova import _core
from markova.chain import _constraints

Template = str | os.PathLike[str] | Iterable[str]

_ALGORITHMS = ("auto", "l2sgd", "pa", "arow", "mira")  # Between them they have every option.
_PARAMETERS = {"min_count": "min_freq"}


def option_names() -> dict[str, str]:
    """The parameter for each of the core's options."""
    names = (name for algorithm in _ALGORITHMS for name in _core.Options(algorithm).names())
    return {name: _PARAMETERS.get(name, name) for name in names}


def options_of(estimator: Any) -> _core.Options:
    options = _core.Options(estimator.algorithm or "auto", estimator.task or "")
    for name, parameter in option_names().items():
        if (value := getattr(estimator, parameter)) is not None:
            options.set(name, value)
    if not isinstance(estimator.class_weight, Mapping | None):
        raise TypeError("class_weight must be a dict from labels to weights")
    options.class_weight = {
        label: float(weight) for label, weight in (estimator.class_weight or {}).items()
    }
    options.check()
    return options


def setup_of(estimator: Any) -> _core.Setup:
    setup = _core.Setup(estimator._kind, estimator.task or "")
    setup.constraints = _constraints(estimator.scheme, estimator.forbidden, estimator.once)
    setup.word_lists = {
        name: words if isinstance(words, str) else "\n".join(words)
        for name, words in (estimator.word_lists or {}).items()
    }
    template = estimator.template
    if isinstance(template, os.PathLike) or (
        isinstance(template, str) and "%" not in template and "\n" not in template
    ):
        path = Path(template)
        setup.set_templates(path.read_bytes(), str(path), str(path.parent))
    elif template is not None:
        text = template if isinstance(template, str) else "\n".join(template)
        setup.set_templates(text.encode(), "template", ".")
    return setup


def parameters_of(description: Mapping[str, Any]) -> dict[str, Any]:
    """Those that would train such a model again."""
    saved = description["options"]
    usual = _core.Options(saved.get("algorithm", "auto"))
    names = option_names()
    parameters = {
        names[name]: value
        for name, value in saved.items()
        if name in names and value != usual.get(name)
    }
    parameters |= {
        "class_weight": saved.get("class_weight"),
        "word_lists": description["word_lists"] or None,
    }
    if saved.get("algorithm") not in ("sdca", "lbfgs"):
        parameters["algorithm"] = saved.get("algorithm")
    if description["input"]["columns"] > 0 and description["kind"] != "hmm":
        own = description["kind"] == "naive-bayes"  # Its first line is markova's own.
        parameters["template"] = description["templates"].split("\n", own)[-1]
    return parameters | {name: value or None for name, value in description["constraints"].items()}
