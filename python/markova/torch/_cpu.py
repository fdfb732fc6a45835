"""The C++ core, on views of CPU tensors and on copies of any others."""

from typing import Any

import torch
from torch import Tensor

from markova import _core
from markova.torch._batch import Batch


def views(*tensors: Tensor | None) -> list[Any]:
    return [None if tensor is None else tensor.numpy(force=True) for tensor in tensors]


def sums(batch: Batch, tags: Tensor | None, summed: bool, derivatives: bool) -> list[Tensor]:
    arrays = _core.layer_sums(views(*batch, tags), summed, derivatives, torch.get_num_threads())
    found = [torch.from_numpy(array) for array in arrays]
    return found if batch.node.is_cpu else [tensor.to(batch.node.device) for tensor in found]


def decode(batch: Batch) -> Tensor:
    paths = torch.from_numpy(_core.layer_decode(views(*batch, None), torch.get_num_threads()))
    return paths if batch.node.is_cpu else paths.to(batch.node.device)
