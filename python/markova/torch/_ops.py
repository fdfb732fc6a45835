"""The layer's operators: their back ends, their shapes and their derivatives."""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

from markova import _core
from markova.torch import _cpu, _onnx
from markova.torch._batch import Batch, Sums

_Gradients = tuple[Tensor | None, ...]
# The operators wait for the GPU to say whether the input was sound.
_TAGS = (torch.Tag.cudagraph_unsafe,)


@cache
def _gpu() -> ModuleType:
    try:
        return import_module("markova.torch._gpu")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "the CRF layer needs Triton for CUDA tensors; install it, or keep the layer on the CPU"
        ) from error


# Input that the GPU finds bad goes to the core as well, which says what is wrong with it.
def _run_sums(batch: Batch, tags: Tensor | None, derivatives: bool) -> Sums:
    found = _gpu().sums(batch, tags, derivatives) if batch.node.is_cuda else None
    return _cpu.sums(batch, tags, derivatives) if found is None else found


def _run_decode(batch: Batch) -> Tensor:
    found = _gpu().decode(batch) if batch.node.is_cuda else None
    return _cpu.decode(batch) if found is None else found


def _is_plain(node: Tensor) -> bool:
    """Whether nothing watches the operators. The dispatcher can then be left out, which costs
    more than a short sequence does."""
    return not (
        torch.compiler.is_compiling()
        or type(node) is not Tensor
        or node.is_meta
        or is_in_torch_dispatch_mode()
        or torch.jit.is_tracing()  # type: ignore[attr-defined, no-untyped-call]
    )


@torch.library.custom_op("markova::sums", mutates_args=(), tags=_TAGS)
def _sums(
    node: Tensor,
    table: Tensor,
    mask: Tensor | None,
    edge: Tensor | None,
    tags: Tensor | None,
    derivatives: bool,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    return _run_sums(Batch(node, table, mask, edge), tags, derivatives)


@_sums.register_fake
def _(node: Tensor, table: Tensor, mask: Any, edge: Any, tags: Any, derivatives: bool) -> Sums:
    count, length, labels = node.shape
    rows = count if derivatives else 0
    return (
        node.new_empty(count),
        node.new_empty(rows, length, labels),
        node.new_empty(rows, labels + 2, labels),
        node.new_empty(0 if edge is None else rows, length, labels, labels),
    )


def _weighed(ctx: Any, weight: Tensor, by_node: Tensor, by_table: Tensor, by_edge: Tensor) -> Any:
    """The gradients of the rows' weighted sum, by the inputs of an operator."""
    if torch.is_grad_enabled():
        raise _core.Error("the CRF layer has no second derivatives; leave out create_graph=True")
    wanted = ctx.needs_input_grad
    weight = weight.reshape(-1, 1, 1)
    return (
        by_node * weight if wanted[0] else None,
        (by_table * weight).sum(0) if wanted[1] else None,
        None,
        by_edge * weight[..., None] if len(wanted) > 3 and wanted[3] else None,
    )


def _keep_derivatives(ctx: Any, inputs: Any, output: Sums) -> None:
    ctx.mark_non_differentiable(*output[1:])
    ctx.save_for_backward(*output[1:])


def _sums_backward(ctx: Any, weight: Tensor, *_: Tensor) -> _Gradients:
    return *_weighed(ctx, weight, *ctx.saved_tensors), None, None


_sums.register_autograd(_sums_backward, setup_context=_keep_derivatives)


class _PlainSums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, node: Tensor, table: Tensor, mask: Any, edge: Any, tags: Any) -> Any:
        value, *derivatives = _run_sums(Batch(node, table, mask, edge), tags, True)
        ctx.save_for_backward(*derivatives)
        return value

    @staticmethod
    def backward(ctx: Any, weight: Tensor) -> _Gradients:
        return *_weighed(ctx, weight, *ctx.saved_tensors), None


def sums(batch: Batch, tags: Tensor | None) -> Tensor:
    """Each row's log P(tags), or log Z if there are no tags."""
    node, table, _, edge = batch
    derivatives = torch.is_grad_enabled() and (
        node.requires_grad or table.requires_grad or (edge is not None and edge.requires_grad)
    )
    value: Tensor
    if not _is_plain(node):
        value = _sums(*batch, tags, derivatives)[0]
    elif derivatives:
        value = _PlainSums.apply(*batch, tags)  # type: ignore[no-untyped-call]
    else:
        value = _run_sums(batch, tags, False)[0]
    return value


@torch.library.custom_op("markova::marginals", mutates_args=(), tags=_TAGS)
def marginals(node: Tensor, table: Tensor, mask: Tensor | None, edge: Tensor | None) -> Tensor:
    return _run_sums(Batch(node, table, mask, edge), None, True)[1]


@marginals.register_fake
def _(node: Tensor, *_: Any) -> Tensor:
    return node.new_empty(node.shape)


def _keep_inputs(ctx: Any, inputs: Batch, output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def _marginals_backward(ctx: Any, direction: Tensor) -> _Gradients:
    """Marginals are derivatives of log Z, whose Hessian is symmetric. So this is the change of
    log Z's gradient as the node scores move in `direction`: a central difference in float64, good
    to about nine digits (Domke, "Implicit differentiation by perturbation", 2010)."""
    node, table, mask, edge = ctx.saved_tensors
    device = node.device if node.is_cuda else "cpu"  # Not every other device has float64.

    def wide(tensor: Any) -> Any:
        return None if tensor is None else tensor.to(device).double()

    direction = wide(direction)
    if mask is not None:
        mask = mask.to(device)
        direction = direction.masked_fill(~mask[..., None], 0)
    # An overflow under a gradient scaler has to come out as NaN, and not as an error.
    size = torch.nn.functional.pad(direction.flatten(1).abs(), (0, 1)).amax(1)
    step = 1e-5 * (direction / size[:, None, None]).nan_to_num(0)
    ahead, behind = (
        _sums(wide(node) + sign * step, wide(table), mask, wide(edge), None, True)[1:]
        for sign in (1, -1)
    )
    changes = (a - b for a, b in zip(ahead, behind, strict=True))
    return tuple(
        None if gradient is None else gradient.to(node.dtype).to(node.device)
        for gradient in _weighed(ctx, size / 2e-5, *changes)
    )


marginals.register_autograd(_marginals_backward, setup_context=_keep_inputs)


@torch.library.custom_op("markova::decode", mutates_args=(), tags=_TAGS)
def _decode(node: Tensor, table: Tensor, mask: Tensor | None, edge: Tensor | None) -> Tensor:
    return _run_decode(Batch(node, table, mask, edge))


@_decode.register_fake
def _(node: Tensor, *_: Any) -> Tensor:
    return node.new_empty(node.shape[:2], dtype=torch.int64)


def decode(batch: Batch) -> Tensor:
    """The best paths [B, T], with IGNORED at masked positions."""
    paths: Tensor
    if _is_plain(batch.node):
        paths = _run_decode(batch)
    elif torch.onnx.is_in_onnx_export():
        paths = _onnx.decode(batch)
    else:
        paths = _decode(*batch)
    return paths
