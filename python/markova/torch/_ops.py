"""The layer's operators: their back ends, their shapes and their derivatives."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from operator import imul, mul
from types import ModuleType
from typing import Any

import torch
from torch import Tensor
from torch._library.custom_ops import CustomOpDef
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

from markova import _core
from markova.torch import _cpu, _onnx
from markova.torch._batch import SCHEMA, Batch

_Gradients = tuple[Tensor | None, ...]
_STEP = 1e-5


@cache
def _gpu() -> ModuleType:
    try:
        return import_module("markova.torch._gpu")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "the CRF layer needs Triton for CUDA tensors; install it, or keep the layer on the CPU"
        ) from error


def _for_gpu(batch: Batch) -> tuple[Tensor | None, ...]:
    return batch.node, batch.table(), batch.mask, batch.edge


# Input that the GPU finds bad goes to the core as well, which says what is wrong with it.
def _run_sums(batch: Batch, tags: Tensor | None, summed: bool, derivatives: bool) -> list[Tensor]:
    """Each row's log P(tags), or log Z if there are no tags; then any derivatives of it, by the
    node scores, the table [B, L + 2, L] and, if there are some, the edges. With `summed`, the
    value and the table are added up over the rows."""
    found = _gpu().sums(*_for_gpu(batch), tags, summed, derivatives) if batch.node.is_cuda else None
    return _cpu.sums(batch, tags, summed, derivatives) if found is None else found


def _run_decode(batch: Batch) -> Tensor:
    found = _gpu().decode(*_for_gpu(batch)) if batch.node.is_cuda else None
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


def _needs_gradients(batch: Batch) -> bool:
    return torch.is_grad_enabled() and (
        batch.node.requires_grad or any(t is not None and t.requires_grad for t in batch)
    )


def _operator(name: str, schema: str) -> Callable[[Callable[..., object]], CustomOpDef]:
    # On a GPU, an operator waits to hear whether its input was sound.
    tags = (torch.Tag.cudagraph_unsafe,)
    return torch.library.custom_op(f"markova::{name}", mutates_args=(), schema=schema, tags=tags)


@_operator("sums", f"({SCHEMA}, Tensor? tags, bool summed, bool derivatives) -> Tensor[]")
def _sums(*inputs: Any) -> list[Tensor]:
    return _run_sums(Batch(*inputs[:-3]), *inputs[-3:])


@_sums.register_fake
def _(*inputs: Any) -> list[Tensor]:
    batch, (summed, derivatives) = Batch(*inputs[:-3]), inputs[-2:]
    rows, labels = () if summed else batch.node.shape[:1], batch.node.shape[2]
    shapes: list[Any] = [rows, batch.node.shape, (*rows, labels + 2, labels)]
    shapes += [] if batch.edge is None else [batch.edge.shape]
    return [batch.node.new_empty(shape) for shape in (shapes if derivatives else shapes[:1])]


def _weighed(
    times: Callable[[Any, Any], Any], weight: Any, by_node: Any, by_table: Any, by_edge: Any = None
) -> list[Any]:
    """The gradients of the rows' weighted sum by a batch's fields, from tensors or from arrays."""
    if torch.is_grad_enabled():
        raise _core.Error("the CRF layer has no second derivatives; leave out create_graph=True")
    if weight.ndim == 0:
        table = times(by_table, weight)
    else:
        weight = weight.reshape(-1, 1, 1)
        table = times(by_table, weight).sum(0)
    by_edge = None if by_edge is None else times(by_edge, weight[..., None])
    return [times(by_node, weight), table[:-2], table[-2], table[-1], by_edge, None, None]


def _keep_derivatives(ctx: Any, inputs: Any, output: list[Tensor]) -> None:
    ctx.mark_non_differentiable(*output[1:])
    ctx.save_for_backward(*output[1:])


def _sums_backward(ctx: Any, weights: list[Tensor]) -> _Gradients:
    return *_weighed(mul, weights[0], *ctx.saved_tensors), None, None, None


_sums.register_autograd(_sums_backward, setup_context=_keep_derivatives)


class _PlainSums(torch.autograd.Function):
    """`_sums` without the dispatcher."""

    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> Tensor:
        value, *derivatives = _run_sums(Batch(*inputs[:-2]), inputs[-2], inputs[-1], True)
        ctx.save_for_backward(*derivatives)
        return value

    @staticmethod
    def backward(ctx: Any, weight: Tensor) -> _Gradients:
        if not _is_plain(weight):
            return *_weighed(mul, weight, *ctx.saved_tensors), None, None
        # A second tensor of this size would cost as much in page faults as all the sums did.
        times = mul if torch._C._autograd._get_current_graph_task_keep_graph() else imul
        if not weight.is_cpu:
            return *_weighed(times, weight, *ctx.saved_tensors), None, None
        arrays = _weighed(times, *_cpu.views(weight, *ctx.saved_tensors))  # NumPy starts sooner.
        return *[None if array is None else torch.from_numpy(array) for array in arrays], None, None


def sums(batch: Batch, tags: Tensor | None, summed: bool = False) -> Tensor:
    """Each row's log P(tags), or log Z if there are no tags; or their sum."""
    derivatives = _needs_gradients(batch)
    value: Tensor
    if not _is_plain(batch.node):
        value = _sums(*batch, tags, summed, derivatives)[0]
    elif derivatives:
        value = _PlainSums.apply(*batch, tags, summed)  # type: ignore[no-untyped-call]
    else:
        value = _run_sums(batch, tags, summed, False)[0]
    return value


@_operator("marginals", f"({SCHEMA}) -> Tensor")
def _marginals(*batch: Any) -> Tensor:
    return _run_sums(Batch(*batch), None, True, True)[1]


@_marginals.register_fake
def _(node: Tensor, *_: Any) -> Tensor:
    return node.new_empty(node.shape)


def _keep_inputs(ctx: Any, inputs: Any, output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def _marginals_backward(ctx: Any, direction: Tensor) -> _Gradients:
    """Marginals are derivatives of log Z, whose Hessian is symmetric. So this is the change of
    log Z's gradient as the node scores move in `direction`: a central difference in float64, good
    to about nine digits (Domke, "Implicit differentiation by perturbation", 2010)."""
    device = direction.device if direction.is_cuda else "cpu"  # Not all others have float64.

    def wide(tensor: Any) -> Any:
        moved = None if tensor is None else tensor.to(device)
        return moved.double() if moved is not None and moved.is_floating_point() else moved

    batch, toward = Batch(*map(wide, ctx.saved_tensors)), wide(direction)
    if batch.mask is not None:
        toward = toward.masked_fill(~batch.mask[..., None], 0)
    size = torch.nn.functional.pad(toward.flatten(1).abs(), (0, 1)).amax(1)
    # An overflow under a gradient scaler has to come out as NaN, and not as an error.
    step = _STEP * (toward / size[:, None, None]).nan_to_num(0)
    ahead, behind = [
        _sums(batch.node + s, *batch[1:], None, False, True)[1:] for s in (step, -step)
    ]
    changes = [a - b for a, b in zip(ahead, behind, strict=True)]
    return tuple(
        None if gradient is None else gradient.to(direction.dtype).to(direction.device)
        for gradient in _weighed(mul, size / (2 * _STEP), *changes)
    )


_marginals.register_autograd(_marginals_backward, setup_context=_keep_inputs)


def marginals(batch: Batch) -> Tensor:
    """[B, T, L]"""
    plain = _is_plain(batch.node) and not _needs_gradients(batch)
    return _run_sums(batch, None, True, True)[1] if plain else _marginals(*batch)


@_operator("decode", f"({SCHEMA}) -> Tensor")
def _decode(*batch: Any) -> Tensor:
    return _run_decode(Batch(*batch))


@_decode.register_fake
def _(node: Tensor, *_: Any) -> Tensor:
    return node.new_empty(node.shape[:2], dtype=torch.int64)


def decode(batch: Batch) -> Tensor:
    """The best paths [B, T], with IGNORED at masked positions."""
    if _is_plain(batch.node):
        return _run_decode(batch)
    return _onnx.decode(batch) if torch.onnx.is_in_onnx_export() else _decode(*batch)
