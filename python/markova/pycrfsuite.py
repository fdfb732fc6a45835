"""python-crfsuite's interface: `from markova import pycrfsuite`."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, Self

from markova import _core
from markova._log import TrainLog, parsed
from markova.chain import _constraints

__all__ = [
    "CRFSUITE_VERSION",
    "BaseTrainer",
    "CRFSuiteError",
    "ItemSequence",
    "ModelInfo",
    "Tagger",
    "Trainer",
]

CRFSUITE_VERSION = "0.12.2"
"""The release whose interface this follows."""

CRFSuiteError = _core.Error
FilePath = str | bytes | os.PathLike[str]

_PEER_NAMES = {
    "min_count": "feature.minfreq",
    "all_possible_states": "feature.possible_states",
    "all_possible_transitions": "feature.possible_transitions",
    "pa_type": "type",
}


def _peer_name(name: str) -> str:
    return _PEER_NAMES.get(name, name.replace("calibration_", "calibration."))


class ItemSequence:
    """The features of a sequence, flattened to a {name: value} for each token."""

    def __init__(self, pyseq: Iterable[Any]) -> None:
        self._items = _core.flattened(pyseq)

    def items(self) -> list[dict[str, float]]:
        return [dict(item) for item in self._items]

    def __iter__(self) -> Iterator[dict[str, float]]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return f"<ItemSequence of size {len(self)}>"


class Trainer:
    """Collects sequences and trains a CRF. With no algorithm, the faster of sdca and lbfgs runs.

    `message` gets each line of the log. If `verbose`, the `on_*` methods get its parts, and print.
    """

    verbose: bool
    logparser: TrainLog
    _data: _core.Trainer
    _options: _core.Options

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)  # Subclasses need not call __init__.
        self.verbose, self.logparser = True, TrainLog()
        self._data, self._options = _core.Trainer(_core.Setup()), _core.Options("auto")
        return self

    def __init__(
        self,
        algorithm: str | None = None,
        params: Mapping[str, Any] | None = None,
        verbose: bool = True,
    ) -> None:
        self.verbose = verbose
        if algorithm is not None:
            self.select(algorithm)
        self.set_params(params or {})

    def append(
        self, xseq: Iterable[Any], yseq: Iterable[Any], group: int = 0, weight: float = 1
    ) -> None:
        self._data.add((xseq,), (yseq,), (weight,), group)

    def clear(self) -> None:
        self._data = _core.Trainer(_core.Setup())

    def select(self, algorithm: str, type: str = "crf1d") -> None:
        """Also resets the parameters."""
        if type != "crf1d":
            raise ValueError(f"the type must be 'crf1d', not {type!r}")
        self._options = _core.Options(algorithm)

    def params(self) -> list[str]:
        return [_peer_name(name) for name in self._options.names() if name != "smoothing"]

    def set(self, name: str, value: Any) -> None:
        self._options.set(self._own_name(name), value)

    def get(self, name: str) -> Any:
        return self._options.get(self._own_name(name))

    def set_params(self, params: Mapping[str, Any]) -> None:
        for name, value in params.items():
            self.set(name, value)

    def get_params(self) -> dict[str, Any]:
        return {name: self.get(name) for name in self.params()}

    def help(self, name: str) -> str:
        return _core.Options.help(self._own_name(name))

    def train(self, model: FilePath, holdout: int = -1) -> None:
        """Saves the model at a path, or nowhere if that is empty. `holdout` is a group to score."""
        self._run(self._data, self._options, None if holdout < 0 else holdout, os.fsdecode(model))

    def message(self, message: str) -> None:
        pass

    def on_start(self, log: str) -> None:
        print(log, end="")

    on_featgen_end = on_prepared = on_prepare_error = on_optimization_end = on_end = on_start

    def on_featgen_progress(self, log: str, percent: int) -> None:
        print(log, end="")

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        print(log, end="")

    def _own_name(self, name: str) -> str:
        for own in self._options.names():
            if name in (own, _peer_name(own)):
                return own
        raise ValueError(f"the algorithm {self._options.algorithm} has no parameter {name!r}")

    def _say(self, hook: Callable[..., None], lines: list[str], *details: Any) -> None:
        for line in lines:
            self.logparser.log.append(line + "\n")
            self.message(line + "\n")
        if self.verbose:
            hook("".join(line + "\n" for line in lines), *details)

    def _run(
        self,
        data: _core.Trainer,
        options: _core.Options,
        holdout: int | None,
        path: str,
        *,
        warm: bool = False,
        observe: Callable[[dict[str, Any]], bool] = lambda _: True,
    ) -> tuple[_core.Model, str]:
        if path:
            _core.check_writable(path)
        if (
            options.get("max_iterations") == 0
            and options.algorithm in ("auto", "lbfgs")
            and not warm
        ):
            options = options.copy()
            options.set("max_iterations", 2**31 - 1)  # To CRFsuite's L-BFGS, 0 is no limit.
        log = self.logparser = TrainLog()

        def watch(progress: dict[str, Any]) -> bool:
            progress = parsed(progress)
            if progress["iteration"] > 0:
                info = log.record(progress)
                lines = [
                    f"***** Iteration #{info['num']} *****",
                    f"Loss: {info['loss']:f}",
                    progress["line"],
                    "",
                ]
                self._say(self.on_iteration, lines, info)
            else:
                log.featgen_num_features, log.featgen_seconds = (
                    progress["features"],
                    progress["seconds"],
                )
                self._say(self.on_featgen_progress, [], 100)
                self._say(self.on_featgen_end, [f"Number of features: {progress['features']}", ""])
                self._say(self.on_prepared, [progress["line"], ""])
            return observe(progress)

        self._say(self.on_start, ["Feature generation", "type: CRF1d"])
        model, summary = data.train(options, holdout, watch)
        self._say(self.on_optimization_end, [summary])
        start = time.perf_counter()
        if path:
            model.save(path)
        log.storing_seconds = time.perf_counter() - start
        self._say(self.on_end, [f"Seconds to store the model: {log.storing_seconds:.3f}"])
        return model, summary


BaseTrainer = Trainer


class ModelInfo(NamedTuple):
    header: dict[str, str]
    labels: dict[str, str]
    attributes: dict[str, str]
    transitions: dict[tuple[str, str], float]
    state_features: dict[tuple[str, str], float]


class _NotOpen(ValueError, RuntimeError):
    """python-crfsuite raises one or the other."""


class Tagger:
    """Tags with markova's models or another tool's. Each thread has its own current sequence."""

    _model: _core.Model | None = None

    def open(self, name: FilePath) -> "closing[Self]":
        return closing(self._use(_core.Model.load(os.fsdecode(name), None)))

    def open_inmemory(self, value: bytes) -> "closing[Self]":
        return closing(self._use(_core.Model.from_bytes(bytes(value), None)))

    def close(self) -> None:
        vars(self).pop("_tagger", None)
        self._model = None

    def labels(self) -> list[str]:
        return self._opened().labels

    def set(self, xseq: Iterable[Any]) -> None:
        self.tag(xseq)

    def tag(self, xseq: Iterable[Any] | None = None) -> list[str]:
        self._opened()
        current = self._current
        if xseq is None:
            return list(current.labels)
        if type(xseq) is not list and isinstance(xseq, Iterator):  # The second test is slow.
            xseq = list(xseq)
        labels = self._tagger.tag(xseq, None, False)  # A refused sequence leaves the current one.
        current.sequence, current.labels = xseq, labels
        current.chain = current.marginals = None
        return labels[:]

    def probability(self, yseq: Iterable[str]) -> float:
        numbers = [[self._number(label)] for label in yseq]
        return math.exp(self._chain().log_probability(numbers))

    def marginal(self, y: str, pos: int) -> float:
        number, chain = self._number(y), self._chain()
        if not 0 <= pos < chain.length:
            raise ValueError(f"the sequence of {chain.length} tokens has no position {pos}")
        if self._current.marginals is None:
            self._current.marginals = chain.marginals().tolist()
        return float(self._current.marginals[pos][number])

    def info(self) -> ModelInfo:
        model = self._opened()
        attributes, features = model.attributes(), model.features()
        header = {
            "magic": "MARKOVA",
            "size": model.size,
            "type": "FOMC",
            "version": 1,
            "num_features": len(features),
            "num_labels": len(model.labels),
            "num_attrs": len(attributes),
        }
        return ModelInfo(
            {key: str(value) for key, value in header.items()},
            {label: str(number) for number, label in enumerate(model.labels)},
            {attribute: str(number) for number, attribute in enumerate(attributes)},
            {
                (before, label): w
                for a, before, label, w in features
                if a is None and before is not None
            },
            {(a, label): w for a, before, label, w in features if a is not None and before is None},
        )

    def dump(self, filename: FilePath | None = None) -> None:
        info = self.info()
        blocks = {
            "FILEHEADER": (f"{key}: {value}" for key, value in info.header.items()),
            "LABELS": (f"{number:>5}: {_line(name)}" for name, number in info.labels.items()),
            "ATTRIBUTES": (
                f"{number:>5}: {_line(name)}" for name, number in info.attributes.items()
            ),
            "TRANSITIONS": (
                f"(1) {_line(a)} --> {_line(b)}: {w:f}" for (a, b), w in info.transitions.items()
            ),
            "STATE_FEATURES": (
                f"(0) {_line(a)} --> {_line(b)}: {w:f}" for (a, b), w in info.state_features.items()
            ),
        }
        text = "".join(
            name + " = {\n" + "".join(f"  {line}\n" for line in lines) + "}\n\n"
            for name, lines in blocks.items()
        )
        if filename is None:
            sys.stdout.write(text)
        else:
            Path(os.fsdecode(filename)).write_text(text, encoding="utf-8")

    def __getstate__(self) -> dict[str, Any]:
        return {
            key: value
            for key, value in vars(self).items()
            if key not in ("_tagger", "_current", "_numbers")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._model:
            self._use(self._model)

    def _use(self, model: _core.Model) -> Self:
        self._tagger = _core.Tagger(model, "viterbi", _constraints(), False)
        self._numbers = {label: number for number, label in enumerate(model.labels)}
        self._current = _Current()
        self._model = model
        return self

    def _opened(self) -> _core.Model:
        if self._model is None:
            raise _NotOpen("the tagger has no model; call open first")
        return self._model

    def _number(self, label: str) -> int:
        self._opened()
        if label not in self._numbers:
            raise RuntimeError(f"{label!r} is not one of the model's labels")
        return self._numbers[label]

    def _chain(self) -> _core.Chain:
        self._opened()
        if self._current.chain is None:
            self._current.chain = self._tagger.chain(self._current.sequence, None)
        return self._current.chain


class _Current(threading.local):
    """The sequence last set or tagged."""

    sequence: Iterable[Any] = ()
    labels: Iterable[str] = ()
    chain: _core.Chain | None = None
    marginals: list[list[float]] | None = None


def _line(name: str) -> str:
    """A name that would not stay on its line, or could be taken for such a one, is quoted."""
    return name if name.isprintable() and not name.startswith(("'", '"')) else repr(name)
