"""The module: checks its arguments, puts them in the operators' form, and keeps the parameters."""

import math
import os
from collections.abc import Iterable
from typing import Any, Self, Unpack

import torch
from torch import Tensor, nn

from markova import _core
from markova.chain import Chain, Constraints, Span, _constraints
from markova.torch import _cpu, _ops
from markova.torch._batch import IGNORED, Batch

_REDUCTIONS = ("none", "sum", "mean", "token_mean")


class CRF(nn.Module):
    """A linear-chain CRF over a network's scores.

    Emissions are [length, batch, num_tags], and tags and masks [length, batch]; `batch_first` swaps
    those two axes, in results too. A masked position drops out, and its neighbours are joined.
    A method's `transitions`, [length, batch, from, to], are added to the move into each position.

    `labels` names the tags. `scheme` and `forbidden` are those of `markova.chain.Constraints`.
    """

    forbidden: Tensor | None
    """[num_tags + 2, num_tags] of bool: the illegal moves, then first tags, then last tags."""

    def __init__(
        self,
        num_tags: int,
        batch_first: bool = False,
        *,
        labels: Iterable[Any] | None = None,
        scheme: str | None = None,
        forbidden: Iterable[tuple[Any, Any]] | None = None,
    ) -> None:
        if not 0 < num_tags <= _core.max_labels:
            raise _core.Error(f"invalid number of tags: {num_tags}; give 1 to {_core.max_labels}")
        super().__init__()
        self.num_tags, self.batch_first = num_tags, batch_first
        self.labels = None if labels is None else list(labels)
        if self.labels is None and scheme is not None:
            raise _core.Error("a scheme needs the tags' names; pass them as labels=")
        if self.labels is not None and len(self.labels) != num_tags:
            raise _core.Error(f"{len(self.labels)} labels were given for {num_tags} tags")
        self.start_transitions = nn.Parameter(torch.empty(num_tags))
        self.end_transitions = nn.Parameter(torch.empty(num_tags))
        self.transitions = nn.Parameter(torch.empty(num_tags, num_tags))
        self.register_buffer("forbidden", None)
        names = [str(label) for label in self.labels or range(num_tags)]
        self._rules = _core.layer_table(names, _constraints(scheme, forbidden)) < 0
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draws the scores uniformly from ±0.1."""
        for parameter in (self.start_transitions, self.end_transitions, self.transitions):
            nn.init.uniform_(parameter, -0.1, 0.1)
        self._place_rules()

    def _place_rules(self) -> None:
        # They are also kept outside torch, since a buffer made on the meta device loses its values.
        device = self.transitions.device
        self.forbidden = torch.tensor(self._rules, device=device) if self._rules.any() else None

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}"

    def forward(
        self,
        emissions: Tensor,
        tags: Tensor,
        mask: Tensor | None = None,
        reduction: str = "sum",
        *,
        transitions: Tensor | None = None,
    ) -> Tensor:
        """The log-likelihood, whose negative is the loss.

        A tag may be IGNORED or UNKNOWN. Tags of bool in the emissions' shape say which labels each
        position may have. `reduction` is "none", "sum", "mean" or "token_mean".
        """
        if reduction not in _REDUCTIONS:
            raise _core.Error(f"invalid reduction: {reduction}; use {', '.join(_REDUCTIONS)}")
        batch = self._batch(emissions, mask, transitions)
        sets = tags.dtype == torch.bool and tags.ndim == 3
        tags = self._fitted("tags", tags, emissions.shape[: 2 + sets], emissions)
        if not sets and tags.dtype != torch.int64:
            if tags.is_floating_point():
                raise _core.Error(f"tags must be integers or sets of bool, not {tags.dtype}")
            tags = tags.long()
        total = _ops.sums(batch, tags, summed=reduction != "none")
        if reduction == "mean":
            total = total / torch.sym_max(tags.shape[0], 1)  # type: ignore[no-untyped-call]
        if reduction != "token_mean":
            return total
        counted = torch.ones_like(tags[..., 0]) if sets else tags != IGNORED
        return total / (counted if batch.mask is None else counted & batch.mask).sum().clamp(min=1)

    def decode(
        self, emissions: Tensor, mask: Tensor | None = None, *, transitions: Tensor | None = None
    ) -> list[list[int]]:
        """For each sequence, the best tags of its unmasked positions."""
        paths = _ops.decode(self._batch(emissions, mask, transitions)).tolist()
        if mask is None:
            return paths
        return [[tag for tag in path if tag >= 0] if IGNORED in path else path for path in paths]

    def decode_padded(
        self, emissions: Tensor, mask: Tensor | None = None, *, transitions: Tensor | None = None
    ) -> Tensor:
        """The best tags in the mask's shape, IGNORED where it is off. It compiles and exports."""
        return self._swapped(_ops.decode(self._batch(emissions, mask, transitions)))

    def log_partition(
        self, emissions: Tensor, mask: Tensor | None = None, *, transitions: Tensor | None = None
    ) -> Tensor:
        """log Z of each sequence."""
        return _ops.sums(self._batch(emissions, mask, transitions), None)

    def marginals(
        self, emissions: Tensor, mask: Tensor | None = None, *, transitions: Tensor | None = None
    ) -> Tensor:
        """P(tag) in the emissions' shape, and 0 at masked positions. It is differentiable."""
        return self._swapped(_ops.marginals(self._batch(emissions, mask, transitions)))

    def n_best(
        self,
        emissions: Tensor,
        n: int,
        mask: Tensor | None = None,
        *,
        transitions: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The n best results of `decode_padded` along a new first axis, and their log-probabilities
        [n, batch]. Where a sequence has fewer paths, the rest are IGNORED and -inf."""
        batch = self._batch(emissions, mask, transitions)
        found = [(places, chain.n_best(n)) for places, chain in _chains(batch, None)]
        tags = torch.full((n, *batch.node.shape[:2]), IGNORED, device="cpu")
        scores = torch.full(tags.shape[:2], -math.inf, dtype=batch.node.dtype, device="cpu")
        for row, (places, paths) in enumerate(found):
            tags.numpy()[: len(paths), row, places] = [path.labels for path in paths]
            scores.numpy()[: len(paths), row] = [path.log_probability for path in paths]
        tags = tags if self.batch_first else tags.transpose(1, 2)
        return tags.to(emissions.device), scores.to(emissions.device)

    def spans(
        self, emissions: Tensor, mask: Tensor | None = None, *, transitions: Tensor | None = None
    ) -> list[list[Span]]:
        """The entities on each best path, with their probabilities. Offsets count all positions,
        masked or not."""
        if self.labels is None:
            raise _core.Error("spans need the tags' names; make the layer with labels=")
        return [
            [s._replace(start=places[s.start], end=places[s.end - 1] + 1) for s in chain.spans()]
            for places, chain in _chains(self._batch(emissions, mask, transitions), self.labels)
        ]

    def chains(
        self,
        emissions: Tensor,
        mask: Tensor | None = None,
        *,
        transitions: Tensor | None = None,
        **constraints: Unpack[Constraints],
    ) -> list[Chain]:
        """A `markova.chain.Chain` over each sequence's unmasked positions, under any further
        constraints: for samples, entropy, other decoders and the probability of any span."""
        batch = self._batch(emissions, mask, transitions)
        return [chain for _, chain in _chains(batch, self.labels, **constraints)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the scores, constraints and labels to a model file, which C++ can decode with."""
        nothing = self.transitions.new_empty(0, 0, self.num_tags)
        table = self._batch(nothing, None, None).table().float().numpy(force=True)
        names = [str(label) for label in self.labels or ()]
        _core.save_layer(os.fspath(path), table, names, self.batch_first)

    @classmethod
    def load(cls, source: str | os.PathLike[str] | bytes) -> Self:
        """From a file that `save` wrote, or its bytes."""
        scores, names, batch_first = _core.load_layer(os.fspath(source))
        layer = cls(scores.shape[1], batch_first, labels=names or None)
        forbidden = torch.from_numpy(scores).isinf()
        table = torch.from_numpy(scores).masked_fill(forbidden, 0)
        state = {"start_transitions": table[-2], "end_transitions": table[-1]}
        layer.load_state_dict(state | {"transitions": table[:-2], "forbidden": forbidden})
        return layer

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *rest: Any, **more: Any) -> None:
        """Saved constraints replace the layer's; a checkpoint that has none leaves them."""
        key = prefix + "forbidden"
        if key in state_dict and state_dict[key].shape == self._rules.shape:
            self._rules = state_dict.pop(key).bool().numpy(force=True).copy()
        self.forbidden = None
        super()._load_from_state_dict(state_dict, prefix, *rest, **more)
        self._place_rules()

    def _batch(self, emissions: Tensor, mask: Tensor | None, edge: Tensor | None) -> Batch:
        shape = emissions.shape
        scores = emissions, self.transitions, self.start_transitions, self.end_transitions
        if len(shape) != 3 or shape[2] != self.num_tags:
            axes = "batch, length" if self.batch_first else "length, batch"
            raise _core.Error(f"emissions must be [{axes}, {self.num_tags}], not {list(shape)}")
        if scores[1].device != emissions.device:
            raise _core.Error(
                f"the layer is on {scores[1].device} and the emissions on {emissions.device}; "
                "move one with .to()"
            )
        # Sums of half-precision scores would lose digits and overflow.
        real = (
            torch.float64 if torch.float64 in (emissions.dtype, scores[1].dtype) else torch.float32
        )
        node, moves, start, end = [s if s.dtype == real else s.to(real) for s in scores]
        if mask is not None:
            mask = self._fitted("mask", mask, shape[:2], emissions)
            if mask.dtype != torch.bool:
                if mask.is_floating_point():  # It might be additive, with 0 for the real tokens.
                    raise _core.Error(f"the mask must be bool or integers, not {mask.dtype}")
                mask = mask != 0
        if edge is not None:
            edge = self._fitted("transitions", edge, (*shape, self.num_tags), emissions).to(real)
        return Batch(self._swapped(node), moves, start, end, edge, mask, self.forbidden)

    def _fitted(self, name: str, tensor: Tensor, shape: Any, emissions: Tensor) -> Tensor:
        """A tensor that goes with the emissions: on their device, and with the batch first."""
        if tensor.shape != shape:
            raise _core.Error(
                f"with emissions of {list(emissions.shape)}, {name} must be {list(shape)}, "
                f"not {list(tensor.shape)}"
            )
        device = emissions.device
        return self._swapped(tensor if tensor.device == device else tensor.to(device))

    def _swapped(self, tensor: Tensor) -> Tensor:
        return tensor if self.batch_first else tensor.transpose(0, 1)


def _chains(
    batch: Batch, labels: list[Any] | None, **constraints: Unpack[Constraints]
) -> list[tuple[list[int], Chain]]:
    """Each row's unmasked positions, and the chain over them."""
    best = _ops.decode(batch).numpy(force=True)  # Its errors name the row and the position.
    node, table, extra = _cpu.views(batch.node, batch.table(), batch.edge)
    chains = []
    for row, path in enumerate(best):
        (places,) = (path != IGNORED).nonzero()
        edge = table[:-2] if extra is None else table[:-2] + extra[row, places[1:]]
        chain = Chain(node[row, places], edge, table[-2], table[-1], labels=labels, **constraints)
        chains.append((places.tolist(), chain))
    return chains
