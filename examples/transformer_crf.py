"""Fine-tunes a Hugging Face encoder under the CRF layer, and prints entities with their confidence.

    python examples/transformer_crf.py TRAIN TEST [--onnx tagger.onnx]

The files have a word and its BIO label on each line. This needs the `transformers` package.
"""

import argparse
import random
from typing import Any

import markova
import torch
from markova.torch import CRF, IGNORED
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer


class Tagger(nn.Module):
    def __init__(self, encoder: str, labels: list[str]) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(encoder)
        self.output = nn.Linear(self.encoder.config.hidden_size, len(labels))
        self.crf = CRF(len(labels), batch_first=True, labels=labels, scheme="bio")

    def emissions(self, ids: Tensor, attention: Tensor) -> Any:
        return self.output(self.encoder(ids, attention_mask=attention).last_hidden_state)

    def forward(self, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
        return self.crf.decode_padded(self.emissions(ids, attention), starts)


def encode(tokenizer: Any, sentences: list[list[str]]) -> tuple[Tensor, Tensor, Tensor, Any]:
    """The ids, the attention mask, the mask of each word's first piece, and each piece's word."""
    # A word of which the tokenizer leaves nothing still needs a piece for its label.
    sentences = [
        [w if tokenizer.tokenize(w) else tokenizer.unk_token for w in s] for s in sentences
    ]
    pieces = tokenizer(sentences, is_split_into_words=True, padding=True, return_tensors="pt")
    words = [pieces.word_ids(row) for row in range(len(sentences))]
    starts = [[w is not None and w not in row[:t][-1:] for t, w in enumerate(row)] for row in words]
    return pieces["input_ids"], pieces["attention_mask"], torch.tensor(starts), words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=2, metavar="FILE")
    parser.add_argument("--encoder", default="distilbert/distilbert-base-uncased")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--bf16", action="store_true")
    parser.add_argument(
        "--onnx", metavar="FILE", help="export the encoder and decoder as one graph"
    )
    options = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)

    (words, truth), (test_words, test_truth) = map(markova.read, options.files)
    labels = sorted({label for row in truth for label in row})
    tokenizer = AutoTokenizer.from_pretrained(options.encoder, add_prefix_space=True)
    tagger = Tagger(options.encoder, labels).train()
    head = [*tagger.output.parameters(), *tagger.crf.parameters()]
    groups = [{"params": tagger.encoder.parameters(), "lr": 1e-4}, {"params": head, "lr": 1e-2}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, options.steps)
    for _ in range(options.steps):
        rows = random.choices(range(len(words)), k=16)
        ids, attention, starts, _ = encode(tokenizer, [words[row] for row in rows])
        tags = torch.full_like(ids, IGNORED)  # Special tokens, later pieces and padding keep this.
        tags[starts] = torch.tensor([labels.index(y) for row in rows for y in truth[row]])
        with torch.autocast("cpu", torch.bfloat16, enabled=options.bf16):
            loss = -tagger.crf(tagger.emissions(ids, attention), tags, reduction="token_mean")
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()

    tagger.eval().requires_grad_(False)
    guesses = []
    for first in range(0, len(test_words), 32):
        paths = tagger(*encode(tokenizer, test_words[first : first + 32])[:3]).tolist()
        guesses += [[labels[tag] for tag in path if tag != IGNORED] for path in paths]
    print(f"strict F1 {100 * markova.metrics.span_f1_score(test_truth, guesses, 'strict'):.2f}")

    ids, attention, starts, word_of = encode(tokenizer, test_words[:20])
    for row, spans in enumerate(tagger.crf.spans(tagger.emissions(ids, attention), starts)):
        for span in spans:
            text = test_words[row][word_of[row][span.start] : word_of[row][span.end - 1] + 1]
            print(f"{span.probability:.2f} {span.type}: {' '.join(text)}")

    if options.onnx:
        shapes = [{0: "batch", 1: "length"}] * 3
        torch.onnx.export(tagger, (ids, attention, starts), options.onnx, dynamic_shapes=shapes)


if __name__ == "__main__":
    main()
