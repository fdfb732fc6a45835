"""A search index of Chinese text: a product dictionary, sub-words with offsets for highlighting,
and a new dictionary without a restart."""

from collections import defaultdict

import markova
from markova.segment import Dictionary

DOCUMENTS = ["Nova Pad 3支持A/B测试", "中华人民共和国生产的云枢网关", "云枢网关连接Nova Pad 3"]
Index = dict[str, list[tuple[int, int, int]]]


def index_of(cutter: markova.Segmenter) -> Index:
    index: Index = defaultdict(list)
    for number, tokens in enumerate(cutter.batch(DOCUMENTS, "tokenize_for_search")):
        for word, start, end in tokens:
            index[word].append((number, start, end))
    return index


def search(cutter: markova.Segmenter, index: Index, query: str) -> None:
    for word in filter(str.strip, cutter.lcut(query)):
        for number, start, end in index.get(word, []):
            text = DOCUMENTS[number]
            print(f"{text[:start]}【{text[start:end]}】{text[end:]}")


def main() -> None:
    cutter = markova.Segmenter(dictionary=["Nova Pad 3", "A/B测试"])  # Or a file's path.
    search(cutter, index_of(cutter), "人民 Nova Pad 3")
    cutter.dictionary = Dictionary(["Nova Pad 3", "A/B测试", "云枢网关"])
    search(cutter, index_of(cutter), "云枢网关")


if __name__ == "__main__":
    main()
