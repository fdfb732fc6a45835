"""Viterbi in operators that ONNX has: two scans, so that batch and length stay dynamic."""

import torch
from torch import Tensor

from markova import _core
from markova.torch._batch import IGNORED, Batch


def decode(batch: Batch) -> Tensor:
    """A graph cannot raise, so a row with invalid scores or no legal path is IGNORED throughout."""
    if torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call]
        raise _core.Error("tracing would freeze the length; export the CRF layer with dynamo=True")
    from torch._higher_order_ops.scan import scan

    node, table = batch.node.detach().transpose(0, 1), batch.table()
    moves, start, end = table[:-2].clone(), table[-2], table[-1]
    on = torch.ones_like(node[..., :1], dtype=torch.bool)
    if batch.mask is not None:
        on = batch.mask.T[..., None]
    first = on & (on.long().cumsum(0) == 1)
    node = torch.where(on, node + torch.where(first, start, 0), 0)
    edge = [] if batch.edge is None else [batch.edge.detach().transpose(0, 1)]
    stay = torch.arange(table.shape[1], device=table.device)

    # best[t][j] = node[t][j] + max_i (best[t-1][i] + move[i][j]), less the highest of them.
    # A position that no move leads into points each label at itself.
    def advance(best: Tensor, inputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        scores, joined, *extra = inputs
        reached, source = (best[:, :, None] + (moves + extra[0] if extra else moves)).max(1)
        best = torch.where(joined, reached, best) + scores
        return best - best.amax(1, keepdim=True), torch.where(joined, source, stay)

    def retreat(label: Tensor, sources: Tensor) -> tuple[Tensor, Tensor]:
        return sources.gather(1, label), label.clone()

    best, sources = scan(advance, node.new_zeros(node.shape[1:]), [node, on & ~first, *edge])
    best = best + end
    _, paths = scan(retreat, best.argmax(1, keepdim=True), sources.flip(0))
    sound = best.amax(1, keepdim=True).isfinite() & ~(node.sum(0) + best).isnan().any(1, True)
    return torch.where(on & sound, paths.flip(0), IGNORED)[..., 0].T
