"""The C++ core, on views of CPU tensors and on copies of any others."""

from typing import Any

import torch
from torch import Tensor

from markova import _core
from markova.torch._batch import Batch, Sums


def _views(*tensors: Tensor | None) -> list[Any]:
    return [None if tensor is None else tensor.numpy(force=True) for tensor in tensors]


def _tensor(array: Any, like: Tensor) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor if like.is_cpu else tensor.to(like.device)


def sums(batch: Batch, tags: Tensor | None, derivatives: bool) -> Sums:
    labels = (None, tags) if tags is not None and tags.ndim == 3 else (tags, None)
    node, table, mask, edge, known, allowed = _views(*batch, *labels)
    value, by_node, by_table, by_edge = [
        _tensor(array, batch.node)
        for array in _core.layer_sums(
            node, table, mask, edge, known, allowed, derivatives, torch.get_num_threads()
        )
    ]
    return value, by_node, by_table, by_edge


def decode(batch: Batch) -> Tensor:
    node, table, mask, edge = _views(*batch)
    return _tensor(_core.layer_decode(node, table, mask, edge, torch.get_num_threads()), batch.node)
