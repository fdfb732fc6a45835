"""A search index of Chinese text: a product dictionary, sub-words with offsets for highlighting,
and a new dictionary without a restart.

This writes its dictionary where it is run. markova itself needs no network and writes nothing.
"""

from collections import defaultdict
from pathlib import Path

import markova
from markova.segment import Dictionary

PRODUCTS = Path("products.txt")
DOCUMENTS = ["Nova Pad 3支持A/B测试", "中华人民共和国生产的云枢网关", "云枢网关连接Nova Pad 3"]


class Index:
    """The places of each word, and the segmenter that found them, which cuts the queries too."""

    def __init__(self) -> None:
        # 1. Each line is one word. Given as a path, the file would be read in jieba's format, in
        # which the 3 of "Nova Pad 3" is a frequency.
        words = PRODUCTS.read_text(encoding="utf-8").splitlines()
        self.cutter = markova.Segmenter(dictionary=Dictionary(words, force=True))

        # 2. On all cores: the words and the words inside them, in the order of their offsets.
        self.places: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
        for number, tokens in enumerate(self.cutter.batch(DOCUMENTS, "tokenize_for_search")):
            for word, start, end in tokens:
                self.places[word].append((number, start, end))

    def search(self, query: str) -> None:
        words = [word for word in self.cutter.lcut(query) if not word.isspace()]
        print("Query:", " | ".join(words))
        for word in words:
            for number, start, end in self.places.get(word, []):
                text = DOCUMENTS[number]
                print(f"  {text[:start]}【{text[start:end]}】{text[end:]}")


def main() -> None:
    PRODUCTS.write_text("Nova Pad 3\nA/B测试\n", encoding="utf-8")
    index = Index()
    index.search("人民 Nova Pad 3")

    # 3. Segmenters share the built-in models, so another is cheap. One assignment swaps the
    # dictionary and its index together, while queries on the old one finish.
    PRODUCTS.write_text("Nova Pad 3\nA/B测试\n云枢网关\n", encoding="utf-8")
    index = Index()
    index.search("云枢网关")


if __name__ == "__main__":
    main()
