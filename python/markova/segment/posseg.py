"""Words with their parts of speech, in place of `jieba.posseg`."""

from collections.abc import Iterator

from markova import segment
from markova.segment import Pair, Segmenter

pair = Pair


class POSTokenizer:
    def __init__(self, tokenizer: Segmenter | None = None) -> None:
        self.tokenizer = tokenizer or Segmenter()

    def lcut(self, sentence: str, HMM: bool = True) -> list[Pair]:
        return self.tokenizer.pos(sentence, HMM)

    def cut(self, sentence: str, HMM: bool = True) -> Iterator[Pair]:
        return iter(self.lcut(sentence, HMM))


def lcut(sentence: str, HMM: bool = True, use_paddle: bool = False) -> list[Pair]:
    return POSTokenizer(segment.dt).lcut(sentence, HMM)


def cut(sentence: str, HMM: bool = True, use_paddle: bool = False) -> Iterator[Pair]:
    return iter(lcut(sentence, HMM))
