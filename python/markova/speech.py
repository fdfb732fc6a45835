"""Spoken words. Audio is the path of a WAV file, or a pair of samples and their rate."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from markova import _core

__all__ = ["Alignment", "Recognizer", "Segment", "mfcc"]

Audio = str | os.PathLike[str] | tuple[ArrayLike, int]
Words = str | Iterable[str]


class Segment(NamedTuple):
    name: str
    start: float
    end: float


class Alignment(NamedTuple):
    """With times in seconds, and without the silences."""

    words: list[Segment]
    phones: list[Segment]


def _audio(audio: Audio) -> _core.Audio:
    if isinstance(audio, str | os.PathLike):
        return _core.Audio.read(os.fspath(audio))
    samples = np.ascontiguousarray(audio[0], float)
    return _core.Audio(samples if samples.ndim == 1 else samples.mean(axis=1), audio[1])


def _words(words: Words) -> list[str]:
    return words.split() if isinstance(words, str) else list(words)


def mfcc(audio: Audio) -> NDArray[np.floating[Any]]:
    """[frames, 39]: 13 coefficients every 10 ms, their deltas, and those of the deltas."""
    return _audio(audio).features()


class Recognizer:
    """Made by `train` or `markova.load`. Threads may share it."""

    def __init__(self, model: _core.Recognizer) -> None:
        self._model = model

    @classmethod
    def train(
        cls,
        recordings: Iterable[Audio],
        transcripts: Iterable[Words],
        lexicon: str | os.PathLike[str] | Mapping[str, Words],
        *,
        mixtures: int = _core.usual_mixtures,
        iterations: int = _core.usual_speech_iterations,
        threads: int = 0,
    ) -> Self:
        """`lexicon` is a file, or gives each word "its phones" or a list of such pronunciations."""
        if isinstance(lexicon, Mapping):
            known = {
                word: [way.split() for way in ([ways] if isinstance(ways, str) else ways)]
                for word, ways in lexicon.items()
            }
        else:
            known = _core.read_lexicon(os.fspath(lexicon))
        utterances = [
            _core.Utterance.of(_audio(audio), _words(words))
            for audio, words in zip(recordings, transcripts, strict=True)
        ]
        return cls(_core.Recognizer.train(utterances, known, mixtures, iterations, threads))

    @property
    def vocabulary(self) -> list[str]:
        """The words of the lexicon whose phones were all trained."""
        return list(self._model.lexicon)

    def recognize(self, audio: Audio) -> str:
        return self._model.recognize(_audio(audio)).words[0].name

    def recognize_connected(
        self, audio: Audio, word_penalty: float = _core.usual_word_penalty
    ) -> list[str]:
        """Any number of words; a higher penalty finds fewer."""
        return [
            word.name for word in self._model.recognize_connected(_audio(audio), word_penalty).words
        ]

    def align(self, audio: Audio, transcript: Words) -> Alignment:
        found = self._model.align(_audio(audio), _words(transcript))
        return Alignment(
            *(
                [Segment(s.name, s.start, s.end) for s in segments]
                for segments in (found.words, found.phones)
            )
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        _core.write_file(os.fspath(path), self._model.to_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (self._model.to_bytes(),)


def _from_bytes(data: bytes) -> Recognizer:
    return Recognizer(_core.Recognizer.from_bytes(data))
