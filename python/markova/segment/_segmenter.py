"""Chinese text as words, parts of speech and names, with jieba's calls."""

import copy
import os
from collections.abc import Iterable, Iterator
from functools import cache
from typing import IO, Any, NamedTuple, Self, SupportsIndex

from markova import _core

FilePath = str | os.PathLike[str]

# The bits of `Wanted` in the extension.
_SEARCH, _ALL, _KNOWN_ONLY, _POS, _ENTITIES, _CONFIDENCE, _PLACES = (1 << k for k in range(7))


class Pair(NamedTuple):
    """A word with its part of speech, as `jieba.posseg` gives it."""

    word: str
    flag: str

    def __str__(self) -> str:
        return f"{self.word}/{self.flag}"


class Span(NamedTuple):
    """`text[start:end]`, its part of speech or type of entity, and the span's probability."""

    text: str
    start: int
    end: int
    tag: str | None
    confidence: float


_core.use_records(Pair, Span)


class Dictionary:
    """A user's words. Any number of segmenters and calls may share one."""

    def __init__(self, words: FilePath | Iterable[str] = (), *, force: bool = False) -> None:
        """From a file in jieba's format, or from plain words."""
        self._core = _core.Dictionary()
        if isinstance(words, str | os.PathLike):
            self.load(words, force=force)
        else:
            for word in words:
                self.add(word, force=force)

    def add(
        self, word: str, freq: float | None = None, tag: str | None = None, *, force: bool = False
    ) -> None:
        """A higher `freq` overrules the model more often, `force` always, and 0 bans the word."""
        self._core.add(word, None if freq is None else float(freq), tag or "", force)

    def load(
        self, f: FilePath | IO[str] | IO[bytes], *, force: bool = False, encoding: str = "UTF-8"
    ) -> None:
        """Adds the lines `word [freq] [tag]` of a file; if one is faulty, none."""
        if isinstance(f, str | os.PathLike):
            self._core.load(os.fspath(f), encoding, force)
            return
        lines = f.read()
        text = lines if isinstance(lines, str) else lines.decode(encoding)
        self._core.load_text(text.encode(), str(getattr(f, "name", "the dictionary")), force)

    def __len__(self) -> int:
        return len(self._core)

    def __getstate__(self) -> tuple[Any]:
        return (self._core.entries(),)

    def __setstate__(self, state: tuple[Any]) -> None:
        self._core = _core.Dictionary()
        for entry in state[0]:
            self._core.add(*entry)


def _standard_folder() -> str:
    package = os.path.dirname(_core.__file__)  # noqa: PTH120
    return os.environ.get("MARKOVA_MODELS") or f"{package}/models"


@cache
def _standard(folder: str) -> _core.WordModels:
    return _core.WordModels.load(f"{folder}/words.model", folder)


def _mode(mode: str, HMM: bool = True) -> int:
    if mode not in ("default", "search"):
        raise _core.Error(f"the mode must be 'default' or 'search', not {mode!r}")
    return (mode == "search") * _SEARCH | (not HMM) * _KNOWN_ONLY


class Segmenter(_core.Segmenter):
    """Cuts Chinese text. Threads may share one, and its words are its own.

    `model` is a file or folder of models, their bytes, or a tagger of characters that was fitted
    here; by default, the models in the package. Offsets index the `str`. A call's `dictionary`
    stands in for the segmenter's own.
    """

    def __init__(
        self, model: Any = None, *, dictionary: Dictionary | FilePath | Iterable[str] = ()
    ) -> None:
        folder = _standard_folder()
        self._is_standard = model is None
        if model is None:
            models = _standard(folder)
        elif isinstance(model, str | os.PathLike):
            models = _core.WordModels.load(os.fspath(model), folder)
        else:
            saved = model if isinstance(model, bytes) else model.to_bytes()
            models = _core.WordModels.from_bytes(saved, None, None, folder)
        own = dictionary if isinstance(dictionary, Dictionary) else Dictionary(dictionary)
        super().__init__(models, own)

    def cut(
        self,
        sentence: str,
        cut_all: bool = False,
        HMM: bool = True,
        use_paddle: bool = False,
        *,
        dictionary: Dictionary | None = None,
    ) -> Iterator[str]:
        """`lcut`'s words as they are found."""
        return self._each(sentence, _ALL if cut_all else _mode("default", HMM), dictionary)

    def lcut_for_search(
        self, sentence: str, HMM: bool = True, *, dictionary: Dictionary | None = None
    ) -> list[str]:
        """The words and the known words inside them, by their start and then their end."""
        return self._whole(sentence, _mode("search", HMM), dictionary)

    def cut_for_search(
        self, sentence: str, HMM: bool = True, *, dictionary: Dictionary | None = None
    ) -> Iterator[str]:
        return self._each(sentence, _mode("search", HMM), dictionary)

    def tokenize(
        self,
        unicode_sentence: str,
        mode: str = "default",
        HMM: bool = True,
        *,
        dictionary: Dictionary | None = None,
    ) -> Iterator[tuple[str, int, int]]:
        """Each word with its start and end."""
        return self._each(unicode_sentence, _mode(mode, HMM) | _PLACES, dictionary)

    def pos(
        self, sentence: str, HMM: bool = True, *, dictionary: Dictionary | None = None
    ) -> list[Pair]:
        """`lcut`'s words with their parts of speech."""
        return self._whole(sentence, _mode("default", HMM) | _POS, dictionary)

    def spans(
        self, text: str, *, pos: bool = False, dictionary: Dictionary | None = None
    ) -> list[Span]:
        """The words with their places and probabilities."""
        return self._whole(text, _CONFIDENCE | pos * _POS, dictionary)

    def entities(self, text: str, *, dictionary: Dictionary | None = None) -> list[Span]:
        """People (PER), places (LOC) and organisations (ORG), each made of whole words."""
        return self._whole(text, _CONFIDENCE | _ENTITIES, dictionary)

    def batch(
        self, texts: Iterable[str], call: str = "lcut", *, threads: int = 0
    ) -> list[list[Any]]:
        """A call's result for each text, on all cores unless told.

        `call` is lcut, lcut_for_search, tokenize, tokenize_for_search, pos, spans or entities.
        """
        calls = {
            "lcut": 0,
            "lcut_for_search": _SEARCH,
            "tokenize": _PLACES,
            "tokenize_for_search": _PLACES | _SEARCH,
            "pos": _POS,
            "spans": _CONFIDENCE,
            "entities": _CONFIDENCE | _ENTITIES,
        }
        if call not in calls:
            raise _core.Error(f"the call must be one of {', '.join(calls)}, not {call!r}")
        if isinstance(texts, str | bytes):
            raise TypeError("texts must be several strings; give one to lcut")
        return self._batch(list(texts), calls[call], threads)

    def add_word(
        self, word: str, freq: float | None = None, tag: str | None = None, *, force: bool = False
    ) -> None:
        self.dictionary.add(word, freq, tag, force=force)

    def del_word(self, word: str) -> None:
        """The word is no longer given whole, whether it was the user's or the model's."""
        self.dictionary.add(word, 0)

    def suggest_freq(self, segment: str | Iterable[str], tune: bool = False) -> int:
        """With `tune`, makes a string one word, or keeps several strings apart."""
        if tune and isinstance(segment, str):
            self.add_word(segment)
        elif tune:
            self.del_word("".join(segment))
        return int(isinstance(segment, str))

    def load_userdict(
        self, f: FilePath | IO[str] | IO[bytes], *, force: bool = False, encoding: str = "UTF-8"
    ) -> None:
        self.dictionary.load(f, force=force, encoding=encoding)

    def initialize(self) -> None:
        """Does nothing, since there is nothing to build."""

    def save(self, path: FilePath, *, fast: bool = False) -> None:
        """The model of words, as it came or in its `fast` form; the dictionary is not in it."""
        _core.write_file(
            os.fspath(path), self._models.fast_bytes() if fast else self._models.parts()[0]
        )

    def __getstate__(self) -> tuple[Any, Dictionary]:
        if self._is_standard:
            return None, self.dictionary
        words, *taggers = self._models.parts()
        return (words, *(tagger and tagger.to_bytes() for tagger in taggers)), self.dictionary

    def __setstate__(self, state: tuple[Any, Dictionary]) -> None:
        (parts, dictionary), folder = state, _standard_folder()
        self._is_standard = parts is None
        if parts is None:
            models = _standard(folder)
        else:
            pos, entities = (saved and _core.Model.from_bytes(saved) for saved in parts[1:])
            models = _core.WordModels.from_bytes(parts[0], pos, entities, folder)
        super().__init__(models, dictionary)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return super().__reduce_ex__(2)  # Earlier ones cannot make an extension's subclass.

    def __copy__(self) -> Self:
        """One with the same models, and a dictionary of its own that starts with the same words."""
        other = type(self).__new__(type(self))
        vars(other).update(vars(self))
        _core.Segmenter.__init__(other, self._models, copy.copy(self.dictionary))
        return other

    def _each(self, text: str, wanted: int, dictionary: Dictionary | None) -> Iterator[Any]:
        words = self.dictionary if dictionary is None else dictionary
        text = text.decode() if isinstance(text, bytes) else text
        end = 0
        while end < len(text):
            tokens, end = self._some(text, end, wanted, words)
            yield from tokens
