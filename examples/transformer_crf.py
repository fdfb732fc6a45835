"""Named entities by a Hugging Face encoder under the CRF layer: train, export to ONNX, and serve.

    python examples/transformer_crf.py TRAIN TEST [--bf16] [--onnx tagger.onnx]

The files have a word and its BIO label on each line; in TRAIN, the label ? is unknown. This needs
the package `transformers`, and --onnx needs `onnxscript` and `onnxruntime`.
"""

import argparse
import random
from collections.abc import Callable
from typing import Any

import markova
import torch
from markova.chain import Chain
from markova.torch import CRF, IGNORED, UNKNOWN
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

Sentences = list[list[str]]


class Tagger(nn.Module):
    def __init__(self, encoder: str, labels: list[str]) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(encoder)
        self.output = nn.Linear(self.encoder.config.hidden_size, len(labels))
        self.crf = CRF(len(labels), batch_first=True, labels=labels, scheme="bio")

    def emissions(self, ids: Tensor, attention: Tensor) -> Any:
        return self.output(self.encoder(ids, attention_mask=attention).last_hidden_state)

    def forward(self, ids: Tensor, attention: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
        """The best tags, and the emissions, from which the confidence is taken."""
        emissions = self.emissions(ids, attention)
        return self.crf.decode_padded(emissions, starts), emissions


def encode(tokenizer: Any, sentences: Sentences) -> tuple[Tensor, Tensor, Tensor]:
    """The pieces' ids, the attention mask, and the mask of each word's first piece."""
    # A word of which the tokenizer leaves nothing still needs a piece for its label.
    sentences = [
        [w if tokenizer.tokenize(w) else tokenizer.unk_token for w in s] for s in sentences
    ]
    pieces = tokenizer(sentences, is_split_into_words=True, padding=True, return_tensors="pt")
    words = [pieces.word_ids(row) for row in range(len(sentences))]
    starts = [[w is not None and w not in row[:t][-1:] for t, w in enumerate(row)] for row in words]
    return pieces["input_ids"], pieces["attention_mask"], torch.tensor(starts)


def train(tagger: Tagger, tokenizer: Any, X: Sentences, y: Sentences, options: Any) -> None:
    labels = tagger.crf.labels or []
    tag_of = {label: tag for tag, label in enumerate(labels)} | {"?": UNKNOWN}
    weights = torch.tensor([1.0 if label == "O" else options.entity_weight for label in labels])
    head = [*tagger.output.parameters(), *tagger.crf.parameters()]
    groups = [{"params": tagger.encoder.parameters(), "lr": 1e-4}, {"params": head, "lr": 1e-2}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, options.steps)
    for _ in range(options.steps):
        rows = random.choices(range(len(X)), k=16)
        ids, attention, starts = encode(tokenizer, [X[row] for row in rows])
        tags = torch.full_like(ids, IGNORED)  # Special tokens, later pieces and padding keep this.
        tags[starts] = torch.tensor([tag_of[label] for row in rows for label in y[row]])
        with torch.autocast("cpu", torch.bfloat16, enabled=options.bf16):
            emissions = tagger.emissions(ids, attention)
        # A label's weight is a handicap in training, which the network learns to make up.
        loss = -tagger.crf(emissions - weights.log(), tags, reduction="token_mean")
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()


def exported(tagger: Tagger, sample: tuple[Tensor, ...], path: str) -> Callable[..., Any]:
    """Writes the encoder and decoder as one graph, and returns a call that runs it."""
    import onnxruntime  # type: ignore[import-untyped]

    shapes = [{0: "batch", 1: "length"}] * 3
    torch.onnx.export(tagger, sample, path, dynamic_shapes=shapes, verbose=False)
    session = onnxruntime.InferenceSession(path)
    names = [node.name for node in session.get_inputs()]
    return lambda *inputs: session.run(
        None, {name: tensor.numpy() for name, tensor in zip(names, inputs, strict=True)}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=2, metavar="FILE")
    parser.add_argument("--encoder", default="distilbert/distilbert-base-uncased")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--entity-weight", type=float, default=2, help="above 1 raises recall")
    parser.add_argument("--bf16", action="store_true")
    parser.add_argument("--onnx", metavar="FILE", help="export to this file, and test that")
    options = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)

    # 1 and 2. Train under the BIO scheme, with class weights and partial labels.
    (X, y), (X_test, y_test) = map(markova.read, options.files)
    labels = sorted({label for row in y for label in row} - {"?"})
    tokenizer = AutoTokenizer.from_pretrained(options.encoder, add_prefix_space=True)
    tagger = Tagger(options.encoder, labels).train()
    train(tagger, tokenizer, X, y, options)

    # 3. Export, and score by strict F1.
    run: Callable[..., Any] = tagger.eval().requires_grad_(False)
    if options.onnx:
        run = exported(tagger, encode(tokenizer, X[:2]), options.onnx)
    guesses = []
    for first in range(0, len(X_test), 32):
        paths, _ = run(*encode(tokenizer, X_test[first : first + 32]))
        guesses += [[labels[tag] for tag in path if tag != IGNORED] for path in paths.tolist()]
    print(f"Strict F1: {100 * markova.metrics.span_f1_score(y_test, guesses, 'strict'):.2f}")

    # A Chain needs no torch: a server can keep these three arrays beside the graph.
    crf = tagger.crf
    scores = [p.numpy() for p in (crf.transitions, crf.start_transitions, crf.end_transitions)]
    ids, attention, starts = encode(tokenizer, X_test[:10])
    emissions = run(ids, attention, starts)[1]
    for words, rows, first_pieces in zip(X_test[:10], emissions, starts.numpy(), strict=True):
        text = " ".join(words)
        for span in Chain(rows[first_pieces], *scores, labels=labels, scheme="bio").spans():
            end = len(" ".join(words[: span.end]))
            start = end - len(" ".join(words[span.start : span.end]))
            print(f"{span.type} at {start}:{end} with {span.probability:.2f}: {text[start:end]}")


if __name__ == "__main__":
    main()
