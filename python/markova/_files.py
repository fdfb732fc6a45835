"""Models and corpora from files."""

import json
import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from markova import _core, pictures
from markova._setup import options_of, setup_of
from markova._taggers import CRF, MEMM, HMMTagger, MaxEnt, NaiveBayes
from markova.segment import Segmenter

FilePath = str | os.PathLike[str]


def load(source: FilePath | bytes | IO[bytes], *, encoding: str = "UTF-8") -> Any:
    """The estimator, segmenter or recognizer that fits a model: a path, bytes or an open file.

    It may be a model of CRFsuite, CRF++ or Wapiti, with names in another `encoding`.
    """
    if not isinstance(source, str | bytes):
        source = os.fspath(source) if isinstance(source, os.PathLike) else source.read()
    kind = _core.kind_of(source)
    if kind == "crf-layer":
        return import_module("markova.torch").CRF.load(source)
    if kind == "segmenter":
        return Segmenter(source)
    if module := {"signal-hmm": "hmm", "speech": "speech"}.get(kind):
        return import_module(f"markova.{module}")._from_bytes(
            source if isinstance(source, bytes) else Path(source).read_bytes()
        )
    model = (
        _core.Model.from_bytes(source, encoding)
        if isinstance(source, bytes)
        else _core.Model.load(source, encoding)
    )
    if kind == "foreign":
        kind = json.loads(model.description())["kind"]
    return next(c for c in (NaiveBayes, HMMTagger, MaxEnt, MEMM, CRF) if c._kind == kind)._of(model)


def read(
    path: FilePath,
    *,
    format: str | None = None,
    encoding: str = "UTF-8",
    fields: Sequence[str] | None = None,
    partial: bool = False,
    weights: bool = False,
) -> tuple[list[Any], ...]:
    """X and y from a labelled corpus, in the formats of the command line; or X, y and `weights`.

    A token is a string, a tuple of columns, or a dict of ready-made attributes.
    """
    corpus = _core.read(os.fspath(path), _core.ReadOptions(format, encoding, fields, partial))
    if not weights and any(weight != 1 for weight in corpus[2]):
        raise _core.Error(f"{path}: the sequences have weights; pass weights=True to get them")
    return corpus if weights else corpus[:2]


def compare(
    train: FilePath,
    test: FilePath,
    *,
    format: str | None = None,
    encoding: str = "UTF-8",
    fields: Sequence[str] | None = None,
    **parameters: Any,
) -> pictures.Comparison:
    """The scores, times and size of all five kinds of model, trained with a CRF's `parameters`."""
    recipe = CRF(**parameters)
    reading = _core.ReadOptions(format, encoding, fields, False)
    rows, page = _core.compare(
        os.fspath(train), os.fspath(test), reading, setup_of(recipe), options_of(recipe)
    )
    found = pictures.Comparison(map(json.loads, rows))
    found.page = pictures.Page(page)
    return found
