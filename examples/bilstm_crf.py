"""Trains a BiLSTM tagger with and without the CRF layer, and compares their entity F1.

    python examples/bilstm_crf.py TRAIN DEV TEST --scheme bmes

The files have a token on each line, with its label in the last column.
"""

import argparse
import copy
import math
import random
from collections import Counter
from typing import Any, NamedTuple

import markova
import torch
from markova.torch import CRF, IGNORED
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence


class Sentence(NamedTuple):
    tokens: list[str]
    labels: list[str]

    def features(self) -> list[tuple[str, str, str]]:
        """A token, its pair with the next one, and its ending, which stands in for a rare word."""
        pairs = zip(self.tokens, [*self.tokens[1:], ""], strict=True)
        return [(a, f"{a} {b}", f"{a[0].isupper()}\t{a[-3:]}") for a, b in pairs]


class Batch(NamedTuple):
    sentences: list[Sentence]
    features: Tensor
    mask: Tensor


class Tagger(nn.Module):
    def __init__(self, features: int, labels: list[str], crf: CRF | None) -> None:
        super().__init__()
        self.labels, self.crf = labels, crf
        self.embedding = nn.Embedding(features, 50)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.dropout = nn.Dropout(0.5)
        self.lstm = nn.LSTM(150, 100, batch_first=True, bidirectional=True)
        self.output = nn.Linear(200, len(labels))

    def forward(self, batch: Batch) -> Any:
        features = batch.features
        if self.training:  # Feature 0 has to learn to stand for the unseen ones.
            features = features * (torch.rand(features.shape) > 0.1)
        vectors = self.embedding(features).flatten(2) * batch.mask[..., None]
        return self.output(self.dropout(self.lstm(self.dropout(vectors))[0]))

    def loss(self, batch: Batch) -> Any:
        rows = [torch.tensor([self.labels.index(y) for y in s.labels]) for s in batch.sentences]
        tags = pad_sequence(rows, batch_first=True, padding_value=IGNORED)
        if self.crf is None:
            return nn.functional.cross_entropy(self(batch).mT, tags, reduction="sum")
        return -self.crf(self(batch), tags)

    def tag(self, batch: Batch) -> list[list[str]]:
        scores = self(batch)
        best = scores.argmax(2) if self.crf is None else self.crf.decode_padded(scores, batch.mask)
        return [
            [self.labels[tag] for tag in row[on].tolist()]
            for row, on in zip(best, batch.mask, strict=True)
        ]


def read(path: str, encoding: str) -> list[Sentence]:
    return [
        Sentence([token if isinstance(token, str) else token[0] for token in tokens], labels)
        for tokens, labels in zip(*markova.read(path, encoding=encoding), strict=True)
    ]


def batches(sentences: list[Sentence], numbers: dict[str, int], size: int) -> list[Batch]:
    """Sentences of like length go together, so there is next to no padding."""
    ordered = sorted(sentences, key=lambda sentence: len(sentence.tokens))
    made = []
    for first in range(0, len(ordered), size):
        group = ordered[first : first + size]
        rows = [
            torch.tensor([[numbers.get(f, 0) for f in fs] for fs in s.features()]) for s in group
        ]
        features = pad_sequence(rows, batch_first=True, padding_value=-1)
        made.append(Batch(group, features.clamp(min=0), features[..., 0] >= 0))
    return made


@torch.no_grad()
def evaluate(tagger: Tagger, data: list[Batch], mode: str = "lenient") -> dict[str, Any]:
    tagger.eval()
    truth = [sentence.labels for batch in data for sentence in batch.sentences]
    return markova.metrics.span_scores(truth, [y for b in data for y in tagger.tag(b)], mode)


def train(tagger: Tagger, data: list[Batch], dev: list[Batch], epochs: int) -> None:
    """Leaves the tagger as it was after its best epoch on `dev`."""
    optimizer = torch.optim.Adam(tagger.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, epochs * len(data))
    best, state = -1.0, tagger.state_dict()
    for epoch in range(epochs):
        tagger.train()
        for batch in random.sample(data, len(data)):
            optimizer.zero_grad()
            (tagger.loss(batch) / len(batch.sentences)).backward()
            nn.utils.clip_grad_norm_(tagger.parameters(), 5)
            optimizer.step()
            schedule.step()
        f1 = evaluate(tagger, dev)["f1"]
        print(f"  epoch {epoch + 1}: development F1 {100 * f1:.2f}", flush=True)
        if f1 > best:
            best, state = f1, copy.deepcopy(tagger.state_dict())
    tagger.load_state_dict(state)


def is_legal(sentence: Sentence, labels: list[str], scheme: str) -> bool:
    node, edge = (
        torch.zeros(len(sentence.labels), len(labels)),
        torch.zeros(len(labels), len(labels)),
    )
    chain = markova.chain.Chain(node, edge, labels=labels, scheme=scheme)
    return chain.score(sentence.labels) > -math.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=3, metavar="FILE")
    parser.add_argument("--scheme", help="bio, bioes, bmes, ...; without one, any path is legal")
    parser.add_argument("--encoding", default="UTF-8")
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    training, dev, test = (read(path, options.encoding) for path in options.files)
    labels = sorted({label for sentence in training for label in sentence.labels})
    if options.scheme:
        legal = [sentence for sentence in training if is_legal(sentence, labels, options.scheme)]
        print(f"{len(training) - len(legal)} training sentences break the scheme and are left out")
        training = legal
    counts = Counter(f for sentence in training for fs in sentence.features() for f in fs)
    numbers = {f: n for n, f in enumerate((f for f in counts if counts[f] > 1), 1)}

    layer = CRF(len(labels), batch_first=True, labels=labels, scheme=options.scheme)
    for name, crf in ("BiLSTM-CRF", layer), ("BiLSTM", None):
        random.seed(options.seed)
        torch.manual_seed(options.seed)
        tagger = Tagger(len(numbers) + 1, labels, crf)
        if crf is not None:
            crf.reset_parameters()
        train(tagger, batches(training, numbers, 32), batches(dev, numbers, 32), options.epochs)
        held_out = batches(test, numbers, 32)
        scores, strict = evaluate(tagger, held_out), evaluate(tagger, held_out, "strict")
        print(
            f"{name}: test F1 {100 * scores['f1']:.2f}, {scores['ill_formed_guessed']} ill-formed "
            f"spans, F1 {100 * strict['f1']:.2f} with those thrown away"
        )


if __name__ == "__main__":
    main()
