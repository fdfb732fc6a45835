"""Triton kernels: one launch for a batch, and one program for a row, which it walks in log space.

A step takes the moves in tiles of [BLOCK sources, WIDTH targets]; up to 64 labels, one is all.
The kernels only notice bad input, and leave it to the core to say what is wrong. This file imports
nothing of markova's, so that it can be tested on a machine without the extension.
"""

import math
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

IGNORED = tl.constexpr(-100)
UNKNOWN = tl.constexpr(-1)
INFINITY = tl.constexpr(math.inf)


@triton.jit
def _counts(mask: tl.tensor, tags: tl.tensor, at: tl.tensor) -> tl.tensor:
    counts = at >= 0
    if mask is not None:
        counts &= tl.load(mask + at) != 0
    if tags is not None:
        counts &= tl.load(tags + at) != IGNORED
    return counts


@triton.jit
def _row(rows: tl.tensor, at: tl.tensor, L: tl.constexpr, BLOCK: tl.constexpr) -> tl.tensor:
    labels = tl.arange(0, BLOCK)
    return tl.load(rows + at * L + labels, labels < L, -INFINITY)


@triton.jit
def _tile(part: tl.tensor, L: tl.constexpr, BLOCK: tl.constexpr, WIDTH: tl.constexpr) -> tl.tuple:
    """The offsets of a tile's moves, and which of them exist."""
    source = tl.arange(0, BLOCK)[:, None]
    target = part * WIDTH + tl.arange(0, WIDTH)[None, :]
    return source * L + target, (source < L) & (target < L)


@triton.jit
def _arrivals(
    before: tl.tensor,
    table: tl.tensor,
    edge: tl.tensor,
    at: tl.tensor,
    moves: tl.tensor,
    real: tl.tensor,
    L: tl.constexpr,
) -> tl.tensor:
    """before[i] + move[i][j], over a tile."""
    scores = tl.load(table + moves, real, -INFINITY)
    if edge is not None:
        scores += tl.load(edge + at * L * L + moves, real, 0)
    return before[:, None] + scores


@triton.jit
def _weights(scores: tl.tensor) -> tl.tuple:
    """exp(scores - top) and top, with the top of each column."""
    top = tl.max(scores, 0)
    top = tl.where(top == -INFINITY, 0, top)
    return tl.exp(scores - top[None, :]), top


@triton.jit
def _get(whole: tl.tensor, part: tl.tensor, BLOCK: tl.constexpr, WIDTH: tl.constexpr) -> tl.tensor:
    """whole[part * WIDTH :][:WIDTH]; registers cannot be indexed."""
    if WIDTH == BLOCK:
        piece = whole
    else:
        chosen = tl.arange(0, BLOCK // WIDTH)[:, None] == part
        piece = tl.sum(tl.where(chosen, tl.reshape(whole, (BLOCK // WIDTH, WIDTH)), 0), 0)
    return piece


@triton.jit
def _put(
    whole: tl.tensor, part: tl.tensor, piece: tl.tensor, BLOCK: tl.constexpr, WIDTH: tl.constexpr
) -> tl.tensor:
    if WIDTH == BLOCK:
        whole = piece
    else:
        chosen = tl.arange(0, BLOCK // WIDTH)[:, None] == part
        parts = tl.where(chosen, piece[None, :], tl.reshape(whole, (BLOCK // WIDTH, WIDTH)))
        whole = tl.reshape(parts, (BLOCK,))
    return whole


@triton.jit
def _visit(reached: tl.tensor, scores: tl.tensor, total: tl.tensor) -> tl.tuple:
    """Adds node scores. What all labels share goes to a float64 total, so no digits are lost."""
    shift = tl.max(scores, 0)
    reached += scores - shift
    top = tl.max(reached, 0)
    return reached - top, total + shift.to(tl.float64) + top.to(tl.float64)


@triton.jit(do_not_specialize=["length"])
def _sums_kernel(
    node: tl.tensor,
    table: tl.tensor,
    mask: tl.tensor,
    edge: tl.tensor,
    tags: tl.tensor,
    allowed: tl.tensor,
    totals: tl.tensor,
    history: tl.tensor,
    by_node: tl.tensor,
    by_table: tl.tensor,
    by_edge: tl.tensor,
    length: tl.tensor,
    L: tl.constexpr,
    BLOCK: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    """A row with labels has two programs: one takes off the sum over all paths, and the other adds
    that over the paths that agree with the labels. Two additions to a zero commute, so the results
    repeat."""
    row = tl.program_id(0).to(tl.int64)
    narrowed = tl.program_id(1) == 1
    slot = tl.program_id(1) * tl.num_programs(0) + row
    sign = tl.where(tl.program_id(1) + 1 == tl.num_programs(1), 1.0, -1.0)
    labels = tl.arange(0, BLOCK)
    PARTS: tl.constexpr = (L + WIDTH - 1) // WIDTH

    # alpha[t][j] = node[t][j] + log sum_i exp(alpha[t-1][i] + move[i][j])
    alpha = _row(table, L, L, BLOCK)
    total = tl.full((), 0, tl.float64)
    first = length
    for t in range(length):
        at = row * length + t
        if _counts(mask, tags, at):
            scores = _row(node, at, L, BLOCK)
            if tags is not None:
                tag = tl.load(tags + at)
                scores = tl.where(narrowed & (tag != UNKNOWN) & (tag != labels), -INFINITY, scores)
            if allowed is not None:
                barred = tl.load(allowed + at * L + labels, labels < L, 0) == 0
                scores = tl.where(narrowed & barred, -INFINITY, scores)
            if first < t:
                if history is not None:
                    tl.store(history + (slot * length + t) * L + labels, alpha, labels < L)
                before = alpha
                for part in range(PARTS):
                    moves, real = _tile(part, L, BLOCK, WIDTH)
                    weights, top = _weights(_arrivals(before, table, edge, at, moves, real, L))
                    alpha = _put(alpha, part, top + tl.log(tl.sum(weights, 0)), BLOCK, WIDTH)
            first = tl.minimum(first, t)
            alpha, total = _visit(alpha, scores, total)
    alpha, total = _visit(alpha, _row(table, L + 1, L, BLOCK), total)
    chance = tl.exp(alpha)
    total += tl.log(tl.sum(chance, 0)).to(tl.float64)
    tl.store(totals + slot, tl.where(first < length, sign * total, 0))

    # P(y[t-1] = i, y[t] = j) = P(y[t] = j) * softmax_i(alpha[t-1][i] + move[i][j])
    if history is not None:
        tl.debug_barrier()  # A thread reads history that others wrote.
        by_table += slot * (L + 2) * L
        chance = tl.where(first < length, sign * chance / tl.sum(chance, 0), 0)
        tl.store(by_table + (L + 1) * L + labels, chance, labels < L)
        counts = tl.zeros((BLOCK, WIDTH), chance.dtype)
        for back in range(length - first):
            t = length - 1 - back
            at = row * length + t
            if _counts(mask, tags, at):
                tl.atomic_add(by_node + at * L + labels, chance, labels < L, sem="relaxed")
                if first < t:
                    before = _row(history, slot * length + t, L, BLOCK)
                    earlier = tl.zeros_like(chance)
                    for part in range(PARTS):
                        moves, real = _tile(part, L, BLOCK, WIDTH)
                        weights, top = _weights(_arrivals(before, table, edge, at, moves, real, L))
                        # A column's weights add up to at least 1, unless all are 0.
                        share = _get(chance, part, BLOCK, WIDTH) / tl.maximum(tl.sum(weights, 0), 1)
                        pairs = weights * share[None, :]
                        earlier += tl.sum(pairs, 1)
                        if edge is not None:
                            tl.atomic_add(by_edge + at * L * L + moves, pairs, real, sem="relaxed")
                        if PARTS == 1:
                            counts += pairs
                        else:
                            tl.atomic_add(by_table + moves, pairs, real, sem="relaxed")
                    chance = sign * earlier / tl.sum(earlier, 0)
        tl.store(by_table + L * L + labels, chance, labels < L)
        if PARTS == 1:
            square, inside = _tile(0, L, BLOCK, WIDTH)
            tl.store(by_table + square, counts, inside)


@triton.jit
def _loud(scores: tl.tensor) -> tl.tensor:
    """NaN as +inf, which a maximum does not pass over."""
    return tl.where(scores < INFINITY, scores, INFINITY)


@triton.jit(do_not_specialize=["length"])
def _decode_kernel(
    node: tl.tensor,
    table: tl.tensor,
    mask: tl.tensor,
    edge: tl.tensor,
    totals: tl.tensor,
    sources: tl.tensor,
    paths: tl.tensor,
    length: tl.tensor,
    L: tl.constexpr,
    BLOCK: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    PARTS: tl.constexpr = (L + WIDTH - 1) // WIDTH

    # best[t][j] = node[t][j] + max_i (best[t-1][i] + move[i][j]); ties go to the lower i.
    best = _loud(_row(table, L, L, BLOCK))
    total = tl.full((), 0, tl.float64)
    first = length
    for t in range(length):
        at = row * length + t
        if _counts(mask, None, at):
            if first < t:
                before = best
                for part in range(PARTS):
                    moves, real = _tile(part, L, BLOCK, WIDTH)
                    scores = _loud(_arrivals(before, table, edge, at, moves, real, L))
                    top, source = tl.max(scores, 0, return_indices=True)
                    target = part * WIDTH + tl.arange(0, WIDTH)
                    tl.store(sources + at * L + target, source.to(tl.int16), target < L)
                    best = _put(best, part, top, BLOCK, WIDTH)
            first = tl.minimum(first, t)
            best, total = _visit(best, _loud(_row(node, at, L, BLOCK)), total)
    best, total = _visit(best, _loud(_row(table, L + 1, L, BLOCK)), total)
    tl.store(totals + row, tl.where(first < length, total, 0))

    tl.debug_barrier()  # A thread reads sources that others wrote.
    label = tl.argmax(best, 0).to(tl.int64)
    for back in range(length):
        t = length - 1 - back
        at = row * length + t
        counts = _counts(mask, None, at)
        tl.store(paths + at, tl.where(counts, label, IGNORED))
        if counts & (first < t):
            # Bad input can make any label the best, one of the padding too.
            label = tl.load(sources + at * L + tl.minimum(label, L - 1)).to(tl.int64)


def _sizes(labels: int) -> dict[str, int]:
    block = max(16, 1 << (labels - 1).bit_length())
    width = min(block, max(2, 4096 // block))
    return {"L": labels, "BLOCK": block, "WIDTH": width, "num_warps": min(8, block * width // 256)}


def _launch(kernel: Any, passes: int, node: Tensor, *others: Tensor | None) -> None:
    rows, length, labels = node.shape
    tensors = [None if tensor is None else tensor.contiguous() for tensor in (node, *others)]
    if rows * length > 0:
        with torch.cuda.device(node.get_device()):
            kernel[rows, passes](*tensors, length, **_sizes(labels))


def sums(
    node: Tensor,
    table: Tensor,
    mask: Tensor | None,
    edge: Tensor | None,
    tags: Tensor | None,
    summed: bool,
    derivatives: bool,
) -> list[Tensor] | None:
    """The rows' values and any derivatives, as the core gives them; or None for bad input."""
    passes = 1 if tags is None else 2
    totals = node.new_zeros(passes, len(node), dtype=torch.float64)
    history = by_node = by_table = by_edge = None
    if derivatives:
        history, by_node = node.new_empty(passes, *node.shape), node.new_zeros(node.shape)
        by_table = node.new_zeros(passes, len(node), *table.shape)
        by_edge = None if edge is None else edge.new_zeros(edge.shape)
    known = (None, tags) if tags is not None and tags.ndim == 3 else (tags, None)
    outputs = totals, history, by_node, by_table, by_edge
    _launch(_sums_kernel, passes, node, table, mask, edge, *known, *outputs)
    value = totals.sum(0) if tags is None else totals.sum(0).clamp_(max=0)
    by_table = None if by_table is None else by_table.sum((0, 1) if summed else 0)
    found = (value.sum() if summed else value).to(node.dtype), by_node, by_table, by_edge
    return [t for t in found if t is not None] if math.isfinite(totals.sum()) else None


def decode(node: Tensor, table: Tensor, mask: Tensor | None, edge: Tensor | None) -> Tensor | None:
    """The best paths, or None for bad input."""
    totals = node.new_zeros(len(node), dtype=torch.float64)
    sources = node.new_empty(node.shape, dtype=torch.int16)
    paths = node.new_empty(node.shape[:2], dtype=torch.int64)
    _launch(_decode_kernel, 1, node, table, mask, edge, totals, sources, paths)
    return paths if math.isfinite(totals.sum()) else None
