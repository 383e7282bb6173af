"""DUCK's objective: the linking loss over a batch's entities, the typing losses and the width penalty."""

from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from ducklink.training.biencoder.boxes import Boxes
from ducklink.training.biencoder.towers import Towers

UNLISTED_RANK = 200
"""The rank that `beside_prior` gives an entity that is not among a mention's candidates."""
_INITIAL_RANK_WEIGHT = 1.5


class Batch(NamedTuple):
    mentions: Any
    entities: Any
    """The inputs of `rows`, and then of the extra entities that only the typing loss sees."""
    rows: Tensor
    """The gold and negative entities, sorted."""
    gold: Tensor
    """(mentions, any): each mention's acceptable rows, padded with -1. The first is its target."""
    candidates: Tensor
    """The same for its candidates, highest prior first."""
    member: Tensor
    """(mentions + extra entities, boxes): whether each belongs in the box."""
    alpha: float
    """How strongly negative boxes are drawn from the nearest ones."""


class Objective(nn.Module):
    """The loss of a `Batch`.

    With `beside_prior`, a learnt multiple of each candidate's log rank is subtracted from its score.
    """

    def __init__(self, towers: Towers, boxes: Boxes | None, *, beside_prior: bool) -> None:
        super().__init__()
        self.towers, self.boxes = towers, boxes
        self.rank_weight = nn.Parameter(torch.tensor(_INITIAL_RANK_WEIGHT)) if beside_prior else None

    def forward(self, batch: Batch) -> Tensor:
        mentions, entities = (
            self.towers(batch.mentions, entities=False),
            self.towers(batch.entities, entities=True),
        )
        listed, extra = entities[: len(batch.rows)], entities[len(batch.rows) :]
        # Half precision would blur both the scores and the angles.
        with torch.autocast(mentions.device.type, enabled=False):
            loss = self._linking_loss(batch, mentions, *_from_all_processes(batch.rows, listed))
            if self.boxes is None:
                return loss
            gold = listed.index_select(0, torch.searchsorted(batch.rows, batch.gold[:, 0].contiguous()))
            return loss + self._typing_loss(self.boxes, batch, mentions, gold, extra)

    def _linking_loss(self, batch: Batch, mentions: Tensor, rows: Tensor, entities: Tensor) -> Tensor:
        scores = mentions @ entities.T
        if self.rank_weight is not None:
            scores = scores - self.rank_weight * _ranks(rows, batch.candidates, UNLISTED_RANK).log1p()
        # An entity that is acceptable for a mention is never its negative.
        scores = scores.masked_fill(_ranks(rows, batch.gold, 0) > 0, -torch.inf)
        return cross_entropy(scores, torch.searchsorted(rows, batch.gold[:, 0].contiguous()))

    @staticmethod
    def _typing_loss(boxes: Boxes, batch: Batch, mentions: Tensor, gold: Tensor, extra: Tensor) -> Tensor:
        """A mention has its entity's relations. If the entity has none, neither adds to the loss."""
        count, settings = len(mentions), boxes.settings
        member = torch.cat([batch.member[:count], batch.member])
        typed = member.any(1).nonzero()[:, 0]
        vectors = torch.cat([mentions, gold, extra]).index_select(0, typed)
        losses, widths = boxes.loss(vectors, member[typed], batch.alpha)
        return settings.weight * losses.sum() / count + settings.width_penalty * widths


def _ranks(rows: Tensor, lists: Tensor, missing: int) -> Tensor:
    """(lists, rows): the index of each of the sorted `rows` in each list, or `missing`."""
    places = torch.searchsorted(rows, lists).clamp(max=len(rows) - 1)
    places = torch.where(rows[places] == lists, places, len(rows))
    ranks = torch.full((len(lists), len(rows) + 1), float(missing), device=rows.device)
    order = torch.arange(lists.shape[1], dtype=ranks.dtype, device=rows.device).expand_as(lists)
    return ranks.scatter_(1, places, order)[:, :-1]


def _from_all_processes(rows: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct rows of every process's batch, sorted, with vectors that pass their gradients back."""
    if not dist.is_initialized():
        return rows, vectors
    counts = rows.new_zeros(dist.get_world_size())
    counts[dist.get_rank()] = len(rows)
    dist.all_reduce(counts)
    around = (int(counts[: dist.get_rank()].sum()), int(counts[dist.get_rank() + 1 :].sum()))
    rows, order = _Sum.apply(pad(rows, around)).sort(stable=True)
    first = pad(rows[1:] != rows[:-1], (1, 0), value=True)
    return rows[first], _Sum.apply(pad(vectors, (0, 0, *around)))[order[first]]


class _Sum(torch.autograd.Function):
    """The sum over all processes. Its gradient is the sum of theirs."""

    @staticmethod
    def forward(context: Any, tensor: Tensor) -> Tensor:
        total = tensor.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total)
        return total

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _Sum.forward(context, gradient)
