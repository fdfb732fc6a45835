"""The CRF layer beside pytorch-crf and any other layer that is installed, on one CPU thread or on
the device named: python -m bench.layer [--device cuda] [--peer NAME]...

All get the same scores and full masks, and must give pytorch-crf's loss and paths.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import torch
from torch import Tensor

from bench import report

SHAPES = [(32, 128, 9), (32, 128, 37), (1, 30, 9), (64, 512, 17)]


class Peer(NamedTuple):
    module: str
    make: Callable[[Any, int], Any]
    decode: str = "decode"


def plain(module: Any, labels: int) -> Any:
    return module.CRF(labels)


def batch_first(module: Any, labels: int) -> Any:
    return module.CRF(labels, batch_first=True)


PEERS = {
    "markova": Peer("markova.torch", batch_first),
    "pytorch-crf": Peer("torchcrf", batch_first),
    "pyt-crf": Peer("pyt_crf", batch_first),
    "pytorchcrf": Peer("pytorchcrf", batch_first),
    "pytorch-mcrf": Peer("mcrf.modules.plain", lambda m, n: m.PlainCRF(n)),
    "TorchCRF": Peer("TorchCRF", plain, "viterbi_decode"),
    "pytorch-partial-crf": Peer("pytorch_partial_crf", plain, "viterbi_decode"),
    "allencrf": Peer(
        "allencrf.conditional_random_field",
        lambda m, n: m.ConditionalRandomField(n),
        "viterbi_tags",
    ),
    "linear-crf-torch": Peer("linear_crf", lambda m, n: m.LinearCRF(n, batch_first=True)),
}


def seconds(work: Callable[[], object], device: torch.device) -> float:
    """The median of the calls that fill half a second, and of three at least."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.5:
        start = time.perf_counter()
        work()
        if device.type == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return median(times)


def milliseconds(*times: float) -> str:
    return ", ".join(f"{1e3 * each:.3g}" for each in times)


class Run(NamedTuple):
    loss: float
    path: list[int]
    training: float
    decoding: float


def run(peer: Peer, shape: tuple[int, int, int], device: torch.device) -> Run:
    torch.manual_seed(0)
    labels = shape[2]
    emissions = torch.randn(shape).to(device).requires_grad_()
    tags = torch.randint(labels, shape[:2]).to(device)
    mask = torch.ones_like(tags, dtype=torch.bool)
    moves, start, end = torch.randn(labels, labels), torch.randn(labels), torch.randn(labels)
    layer = peer.make(import_module(peer.module), labels).to(device)
    for name, parameter in layer.named_parameters():
        if parameter.requires_grad:
            parameter.data.copy_(moves if parameter.ndim == 2 else end if "end" in name else start)
    leaves = [emissions, *layer.parameters()]

    def train() -> Tensor:
        for leaf in leaves:
            leaf.grad = None
        loss: Any = -layer(emissions, tags, mask)
        loss = loss.sum() if loss.ndim else loss
        loss.backward()
        return loss.detach()  # type: ignore[no-any-return]

    def decode() -> Any:
        return getattr(layer, peer.decode)(emissions, mask)

    loss, training = abs(float(train())), seconds(train, device)
    with torch.no_grad():
        best = decode()[0]
        path = best[0] if torch.as_tensor(best[0]).ndim else best  # Some come wrapped.
        return Run(loss, list(map(int, path)), training, seconds(decode, device))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cpu")
    parser.add_argument("--shape", type=int, nargs=3, action="append", metavar="N")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--peer", action="append", default=[], choices=list(PEERS)[2:])
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    warnings.simplefilter("ignore")  # The peers use deprecated parts of torch.
    rows, ratios = [], []
    for shape in options.shape or SHAPES:
        ours = run(PEERS["markova"], shape, options.device)
        for name in ["pytorch-crf", *options.peer]:
            theirs = run(PEERS[name], shape, options.device)
            # Some peers average over the rows or the tokens.
            losses = [theirs.loss * n for n in (1, shape[0], shape[0] * shape[1])]
            if min(abs(x / ours.loss - 1) for x in losses) > 1e-4 or theirs.path != ours.path:
                sys.exit(f"{name} and markova disagree on {shape}")
            target = 20 if name == "pytorch-crf" else 2
            if name == "pytorch-crf":
                ratios.append((theirs.training / ours.training, theirs.decoding / ours.decoding))
            rows.append(
                {
                    "Batch, length, labels": ", ".join(map(str, shape)),
                    "Peer": name,
                    "Loss and backward, ms": milliseconds(theirs.training, ours.training),
                    "Faster (target)": report.speedup(theirs.training, ours.training, target),
                    "Decoding, ms": milliseconds(theirs.decoding, ours.decoding),
                    "Decodes faster (target)": report.speedup(
                        theirs.decoding, ours.decoding, target
                    ),
                }
            )
    training, decoding = map(geometric_mean, zip(*ratios, strict=True))
    goal = None if options.shape else 50 if options.device.type == "cpu" else 20
    means = f"{report.speedup(training, 1, goal)}, decoding {report.speedup(decoding, 1, 20)}"
    summary = f"Geometric means against pytorch-crf: loss and backward {means}."
    print(report.table(rows), summary, report.machine(), sep="\n\n")


if __name__ == "__main__":
    main()
