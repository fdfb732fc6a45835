"""The five taggers, as scikit-learn estimators with sklearn-crfsuite's interface."""

import copy
import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Self, TypeVar, Unpack

from markova import _core, metrics, pictures, pycrfsuite
from markova._estimator import Estimator, not_fitted
from markova._log import ProgressBar, TrainLog
from markova._model_file import ModelFile
from markova._resources import resources_of
from markova._setup import Template, options_of, parameters_of, setup_of
from markova.chain import Chain, Constraints, _constraints, _count, _Labels

Sequences = Iterable[Iterable[Any]]
T = TypeVar("T")


class SequenceTagger(Estimator):
    """What the five taggers share. docs/python.md describes the parameters; None is the default.

    A sequence has for each token a dict or a list of features. With `template` or `task` it has a
    string, or a row of strings. A label may be a set of labels, or None if it is unknown.
    """

    _kind: ClassVar[str]

    # Defaults on the class, so that a subclass's __init__ need not set them.
    _model: _core.Model | None = None
    _saved_under: str | None = None
    _cache: dict[Any, Any]
    training_log_: TrainLog | None = None

    def __init__(
        self,
        algorithm: str | None = None,
        min_freq: float | None = None,
        all_possible_states: bool | None = None,
        all_possible_transitions: bool | None = None,
        c1: float | None = None,
        c2: float | None = None,
        max_iterations: int | None = None,
        num_memories: int | None = None,
        epsilon: float | None = None,
        period: int | None = None,
        delta: float | None = None,
        linesearch: str | None = None,
        max_linesearch: int | None = None,
        calibration_eta: float | None = None,
        calibration_rate: float | None = None,
        calibration_samples: int | None = None,
        calibration_candidates: int | None = None,
        calibration_max_trials: int | None = None,
        pa_type: int | None = None,
        c: float | None = None,
        error_sensitive: bool | None = None,
        averaging: bool | None = None,
        variance: float | None = None,
        gamma: float | None = None,
        verbose: bool = False,
        model_filename: str | os.PathLike[str] | None = None,
        keep_tempfiles: bool = False,
        trainer_cls: type[pycrfsuite.Trainer] | None = None,
        *,
        template: Template | None = None,
        task: str | None = None,
        word_lists: Mapping[str, Iterable[str]] | None = None,
        smoothing: float | None = None,
        all_states_from: int | None = None,
        dense_from: int | None = None,
        shrinking_size: int | None = None,
        class_weight: Mapping[str, float] | None = None,
        warm_start: bool = False,
        patience: int | None = None,
        tolerance: float | None = None,
        seed: int | None = None,
        threads: int | None = None,
        scheme: str | None = None,
        forbidden: Iterable[tuple[str | None, str | None]] | None = None,
        once: bool | str | Iterable[str] | None = None,
        decoder: str = "viterbi",
    ) -> None:
        self.algorithm = algorithm
        self.min_freq = min_freq
        self.all_possible_states = all_possible_states
        self.all_possible_transitions = all_possible_transitions
        self.c1 = c1
        self.c2 = c2
        self.max_iterations = max_iterations
        self.num_memories = num_memories
        self.epsilon = epsilon
        self.period = period
        self.delta = delta
        self.linesearch = linesearch
        self.max_linesearch = max_linesearch
        self.calibration_eta = calibration_eta
        self.calibration_rate = calibration_rate
        self.calibration_samples = calibration_samples
        self.calibration_candidates = calibration_candidates
        self.calibration_max_trials = calibration_max_trials
        self.pa_type = pa_type
        self.c = c
        self.error_sensitive = error_sensitive
        self.averaging = averaging
        self.variance = variance
        self.gamma = gamma
        self.verbose = verbose
        self.model_filename = model_filename
        self.keep_tempfiles = keep_tempfiles
        self.trainer_cls = trainer_cls
        self.template = template
        self.task = task
        self.word_lists = word_lists
        self.smoothing = smoothing
        self.all_states_from = all_states_from
        self.dense_from = dense_from
        self.shrinking_size = shrinking_size
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.patience = patience
        self.tolerance = tolerance
        self.seed = seed
        self.threads = threads
        self.scheme = scheme
        self.forbidden = forbidden
        self.once = once
        self.decoder = decoder

    def fit(
        self,
        X: Sequences,
        y: Sequences,
        X_dev: Sequences | None = None,
        y_dev: Sequences | None = None,
        *,
        sample_weight: Iterable[float] | None = None,
        callback: Callable[[dict[str, Any]], Any] | None = None,
        comm: Any = None,
        memory: str | int | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        checkpoint_every: float | None = None,
    ) -> Self:
        """Any of the data may be a generator. Training stops when `callback` returns True.

        With `comm`, an mpi4py communicator, each rank gives its own sequences and all get the same
        model. docs/scale.md describes that, `memory` and `checkpoint`.
        """
        with resources_of(comm, memory, checkpoint, checkpoint_every) as resources:
            leads = comm is None or comm.rank == 0
            return self._fit(X, y, X_dev, y_dev, sample_weight, callback, resources, leads)

    def _fit(
        self,
        X: Sequences,
        y: Sequences,
        X_dev: Sequences | None,
        y_dev: Sequences | None,
        sample_weight: Iterable[float] | None,
        callback: Callable[[dict[str, Any]], Any] | None,
        resources: _core.Resources,
        leads: bool,
    ) -> Self:
        if (X_dev is None) != (y_dev is None):
            raise ValueError("give both X_dev and y_dev, or neither")
        options, setup = options_of(self), setup_of(self)
        setup.init = earlier = self._current() if self.warm_start else None
        setup.resources = resources
        path = os.fspath(self.model_filename or "") if leads else ""
        verbose = self.verbose and leads
        if path:
            _core.check_writable(path)
        data = _core.Trainer(setup)
        data.add(X, y, sample_weight, 0)
        if X_dev is not None and y_dev is not None:
            data.add(X_dev, y_dev, None, 1)

        bar = ProgressBar() if verbose and not self.trainer_cls else None

        def observe(progress: dict[str, Any]) -> bool:
            started = progress["iteration"] > 0
            if bar:
                bar.show(progress["line"], passing=started)
            return not (callback and started and str(callback(progress)) == "True")  # Or NumPy's.

        trainer = (self.trainer_cls or pycrfsuite.Trainer)(
            algorithm=self.algorithm, params={}, verbose=bool(verbose and not bar)
        )
        trainer._options = options
        model, summary = trainer._run(
            data,
            options,
            None if X_dev is None else 1,
            path,
            warm=earlier is not None,
            observe=observe,
        )
        if bar:
            bar.show(summary)
        self.training_log_ = trainer.logparser
        return self._adopt(model)

    def predict(
        self, X: Sequences, *, allowed: Sequences | None = None, **constraints: Unpack[Constraints]
    ) -> list[list[str]]:
        """`allowed` has for each token a label, a set of labels, or None for any."""
        return self._tagger(allowed, constraints).tag_all(X, allowed, False, self._threads())

    def predict_single(
        self,
        xseq: Iterable[Any],
        *,
        allowed: Iterable[Any] | None = None,
        **constraints: Unpack[Constraints],
    ) -> list[str]:
        return self._tagger(allowed, constraints).tag(xseq, allowed, False)

    def predict_marginals(
        self, X: Sequences, *, allowed: Sequences | None = None, **constraints: Unpack[Constraints]
    ) -> list[list[dict[str, float]]]:
        return self._tagger(allowed, constraints).tag_all(X, allowed, True, self._threads())

    def predict_marginals_single(
        self,
        xseq: Iterable[Any],
        *,
        allowed: Iterable[Any] | None = None,
        **constraints: Unpack[Constraints],
    ) -> list[dict[str, float]]:
        return self._tagger(allowed, constraints).tag(xseq, allowed, True)

    def score(self, X: Sequences, y: Sequences) -> float:
        """The share of tokens that are labelled correctly."""
        return metrics.flat_accuracy_score(y, self.predict(X))

    def chain(
        self,
        xseq: Iterable[Any],
        *,
        allowed: Iterable[Any] | None = None,
        **constraints: Unpack[Constraints],
    ) -> Chain:
        """One sequence's labellings: n-best paths, samples, spans, probabilities and entropy."""
        chain = self._tagger(allowed, constraints).chain(xseq, allowed)
        if "chain" not in self._cache:
            self._cache["chain"] = _Labels(self._fitted().labels)
        return Chain._around(chain, self._cache["chain"])

    def feature_expectations(
        self,
        xseq: Iterable[Any],
        *,
        allowed: Iterable[Any] | None = None,
        **constraints: Unpack[Constraints],
    ) -> dict[tuple[str | None, str | None, str], float]:
        """Expected counts by (attribute, previous label, label), with None for a missing part."""
        features = self._tagger(allowed, constraints).expectations(xseq, allowed)
        return {(attribute, before, label): count for attribute, before, label, count in features}

    def explain(
        self,
        xseq: Iterable[Any],
        *,
        tokens: Iterable[str] | None = None,
        top: int = 5,
        nbest: int = 3,
        start: int = 0,
        length: int = 100,
        allowed: Iterable[Any] | None = None,
        **constraints: Unpack[Constraints],
    ) -> pictures.Explanation:
        """Why each label won, for `length` tokens from `start`. `tokens` name items of features."""
        counts = map(_count, ("start", "length", "nbest"), (start, length, nbest))
        found = self._tagger(allowed, constraints).explain(xseq, allowed, *counts)
        return pictures.Explanation(found, tokens, top)

    def _page(self, top: int) -> _core.Page:
        return _core.model_page(self._fitted(), top)

    def _repr_html_(self) -> str | None:
        return pictures._in_notebook(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """For `markova.load` and the command line."""
        self._fitted().save(os.fspath(path))

    def to_bytes(self) -> bytes:
        return self._fitted().to_bytes()

    @property
    def classes_(self) -> list[str] | None:
        return self._derived("labels", lambda model: model.labels)

    @property
    def size_(self) -> int | None:
        return self._derived("size", lambda model: model.size)

    @property
    def attributes_(self) -> list[str] | None:
        return self._derived("attributes", lambda model: model.attributes())

    @property
    def num_attributes_(self) -> int | None:
        return None if self.attributes_ is None else len(self.attributes_)

    @property
    def state_features_(self) -> dict[tuple[str, str], float] | None:
        info = self._info()
        return None if info is None else info.state_features

    @property
    def transition_features_(self) -> dict[tuple[str, str], float] | None:
        info = self._info()
        return None if info is None else info.transitions

    @property
    def summary_(self) -> dict[str, Any] | None:
        """How training went: algorithm, objective, iterations, converged, stop and more."""
        return self._derived("summary", lambda model: json.loads(model.description())["training"])

    @property
    def tagger_(self) -> pycrfsuite.Tagger | None:
        return self._derived("tagger", lambda model: pycrfsuite.Tagger()._use(model))

    @property
    def modelfile(self) -> ModelFile:
        """Its `name` is `model_filename`, or a temporary file that is written on demand."""
        made = (
            None
            if self.model_filename
            else self._derived(
                "file", lambda model: ModelFile(None, model, keep=self.keep_tempfiles)
            )
        )
        return made or ModelFile(self.model_filename)

    def __sklearn_is_fitted__(self) -> bool:
        return self._current() is not None

    def __getstate__(self) -> dict[str, Any]:
        self._current()
        return {name: value for name, value in vars(self).items() if name != "_cache"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _cache={})

    @classmethod
    def _of(cls, model: _core.Model) -> Self:
        return cls(**parameters_of(json.loads(model.description())))._adopt(model)

    def _adopt(self, model: _core.Model) -> Self:
        self._cache, self._model = {}, model
        self._saved_under = repr((self.scheme, self.forbidden, self.once))
        return self

    def _current(self) -> _core.Model | None:
        if self._model is None and self.model_filename and os.path.exists(self.model_filename):  # noqa: PTH110
            self._adopt(_core.Model.load(os.fspath(self.model_filename)))
        return self._model

    def _fitted(self) -> _core.Model:
        if (model := self._current()) is None:
            raise not_fitted(self)
        return model

    def _derived(self, key: Any, make: Callable[[_core.Model], T]) -> T | None:
        if (model := self._current()) is None:
            return None
        if key not in self._cache:
            self._cache[key] = make(model)
        value: T = self._cache[key]
        return value

    def _info(self) -> pycrfsuite.ModelInfo | None:
        tagger = self.tagger_
        return None if tagger is None else self._derived("info", lambda _: tagger.info())

    def _threads(self) -> int:
        options = _core.Options("auto")
        options.set("threads", self.threads or 0)
        return int(options.get("threads"))

    def _tagger(self, allowed: object, more: Constraints) -> _core.Tagger:
        """Under the estimator's constraints as they are now, and `more`."""
        model = self._model or self._fitted()
        key = (self.decoder, allowed is not None, self.scheme, self.forbidden, self.once, more)
        last = self._cache.get("last")
        if last is None or last[0] != key:
            scheme, forbidden, once = self.scheme, self.forbidden, self.once
            if self._saved_under not in (None, repr((scheme, forbidden, once))):
                # They have been changed, and so stand in for those that the model was saved with.
                scheme = scheme or json.loads(model.description())["constraints"].get("scheme")
                model = model.unconstrained()
            own = _constraints(scheme, forbidden, once)
            tagger = _core.Tagger(
                model, self.decoder, own.join(_constraints(**more)), allowed is not None
            )
            last = self._cache["last"] = (copy.deepcopy(key), tagger)
        found: _core.Tagger = last[1]
        return found


class CRF(SequenceTagger):
    """A linear-chain conditional random field."""

    _kind = "crf"


class MEMM(SequenceTagger):
    """A maximum-entropy Markov model: the CRF's features, normalised at each step."""

    _kind = "memm"


class MaxEnt(SequenceTagger):
    """Multinomial logistic regression on each token by itself."""

    _kind = "maxent"


class _Generative(SequenceTagger):
    def log_likelihood(self, xseq: Iterable[Any], yseq: Iterable[Any] | None = None) -> float:
        """log P(tokens), or log P(tokens, labels) for labels that may be partial."""
        return self._tagger(None, {}).log_joint(xseq, yseq)

    def to_crf(self) -> CRF:
        """The CRF with the same P(labels | tokens), whose `fit` goes on from there."""
        return CRF._of(self._fitted().as_crf()).set_params(
            warm_start=True, smoothing=None, decoder=self.decoder
        )


class HMMTagger(_Generative):
    """A hidden Markov model, counted from words or from features taken as independent."""

    _kind = "hmm"


class NaiveBayes(_Generative):
    """Multinomial naive Bayes on each token by itself."""

    _kind = "naive-bayes"
