"""The tensors that every operator takes."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from markova import _core

IGNORED = _core.ignored_label
"""-100, in place of a tag: the position is left out, as if it were masked."""
UNKNOWN = _core.unknown_label
"""-1, in place of a tag: the position stays in the chain, and may have any label."""


class Batch(NamedTuple):
    """B rows of T positions and L labels. The scores are all float32, or all float64."""

    node: Tensor
    """[B, T, L]"""
    moves: Tensor
    """[from, to]"""
    start: Tensor
    end: Tensor
    edge: Tensor | None
    """[B, T, from, to], added to the move into a position."""
    mask: Tensor | None
    """[B, T] of bool."""
    forbidden: Tensor | None
    """Of bool, in the table's shape."""

    def table(self) -> Tensor:
        """[L + 2, L]: the moves, the start scores and the end scores; -inf where forbidden."""
        table = torch.vstack((self.moves, self.start, self.end)).detach()
        return table if self.forbidden is None else table.masked_fill(self.forbidden, -math.inf)


SCHEMA = (
    "Tensor node, Tensor moves, Tensor start, Tensor end, Tensor? edge, Tensor? mask, "
    "Tensor? forbidden"
)
