"""The tensors that every back end takes and returns."""

from typing import NamedTuple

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
    table: Tensor
    """[L + 2, L]: the moves [from, to], the start scores and the end scores; -inf forbids."""
    mask: Tensor | None
    """[B, T] of bool."""
    edge: Tensor | None
    """[B, T, from, to], added to the move into a position."""


Sums = tuple[Tensor, Tensor, Tensor, Tensor]
"""Each row's log P(tags), or log Z if there are no tags; then its derivatives by the node scores,
the table [B, L + 2, L] and the edges. A derivative that is not wanted has no rows."""
