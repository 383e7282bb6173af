"""The network: word and character BiLSTM, span vector, local score, global voting and the margin loss."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pack_padded_sequence

from ducklink.methods.graph_embedding.limits import Fraction, Width

CHARACTERS = 1024
VOTER_THRESHOLD = 0.001
MARGIN = 0.2
_SIMILARITY_SCALE = 0.2
"""The starting weight of similarity. With the other starting weights, a new network follows the prior."""


@dataclass(frozen=True)
class Architecture:
    """The defaults are those of the authors' published models."""

    character_dim: Width = 50
    context_units: Width = 150
    """In each direction."""
    soft_head: bool = False
    attention: bool = True
    """Long-range attention compares words with entities, so it reads their text vectors only."""
    voting: bool = True
    joint: bool = True
    """Whether the network also finds the mentions in raw text."""
    dropout: Fraction = 0.5


class Batch(NamedTuple):
    """Some chunks, all of one kind: their spans are given, or (`joint`) are every span that may be a name."""

    joint: bool
    word_vectors: Tensor
    """(distinct words, word dim)"""
    characters: Tensor
    """(distinct words, longest), padded with 0"""
    tokens: Tensor
    """(chunks, longest): each chunk's words, as numbers of the distinct words"""
    lengths: Tensor
    chunks: Tensor
    """Each span's chunk."""
    firsts: Tensor
    lasts: Tensor
    """Each span's last word, included."""
    spans: Tensor
    """Each pair's span."""
    entities: Tensor
    """(pairs, entity dim), of length 1 or 0"""
    log_priors: Tensor
    attention: Tensor


class Scores(NamedTuple):
    local: Tensor
    final: Tensor


class TokenEncoder(nn.Module):
    def __init__(self, word_dim: int, shape: Architecture) -> None:
        super().__init__()
        self.input_dim = word_dim + 2 * shape.character_dim
        self.characters = nn.Embedding(CHARACTERS, shape.character_dim)
        self.spelling = nn.LSTM(shape.character_dim, shape.character_dim, bidirectional=True)
        # Two LSTMs over padded chunks, as one over packed chunks has no fast path on a CPU.
        self.rightwards = nn.LSTM(self.input_dim, shape.context_units, batch_first=True)
        self.leftwards = nn.LSTM(self.input_dim, shape.context_units, batch_first=True)
        self.dropout = nn.Dropout(shape.dropout)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each word's embedding and its BiLSTM state, both of shape (chunks, longest, dim)."""
        letters = (batch.characters > 0).sum(dim=1).cpu()
        packed = pack_padded_sequence(batch.characters, letters, batch_first=True, enforce_sorted=False)
        _, (spelt, _) = self.spelling(packed._replace(data=self.characters(packed.data)))
        words = self.dropout(
            nn.functional.embedding(batch.tokens, torch.cat([batch.word_vectors, *spelt], 1))
        )
        leftwards = _reversed(self.leftwards(_reversed(words, batch.lengths))[0], batch.lengths)
        return words, self.dropout(torch.cat([self.rightwards(words)[0], leftwards], dim=2))


def _reversed(chunks: Tensor, lengths: Tensor) -> Tensor:
    """Each chunk back to front, with its padding still at the end."""
    count, longest, _ = chunks.shape
    places = (lengths[:, None] - 1 - torch.arange(longest, device=chunks.device)) % longest
    places += longest * torch.arange(count, device=chunks.device)[:, None]
    return chunks.flatten(0, 1).index_select(0, places.flatten()).view(chunks.shape)


class Scorer(nn.Module):
    def __init__(self, input_dim: int, entity_dim: int, shape: Architecture) -> None:
        super().__init__()
        context_dim = 2 * shape.context_units
        self.head = nn.Linear(context_dim, 1) if shape.soft_head else None
        self.span = nn.Linear(2 * context_dim + shape.soft_head * input_dim, entity_dim)
        self.local = _affine([_SIMILARITY_SCALE, 0.05, 0.05], 0.1)
        self.final = _affine([1.0, 0.1], 0.0) if shape.voting else None
        self.dropout = nn.Dropout(shape.dropout)

    def forward(self, batch: Batch, words: Tensor, contexts: Tensor) -> Scores:
        spans = self.span(self.span_inputs(batch, words, contexts)).index_select(0, batch.spans)
        similarity = (spans * self.dropout(batch.entities)).sum(dim=1)
        local = self.local(torch.stack([similarity, batch.log_priors, batch.attention], dim=1))[:, 0]
        if self.final is None:
            return Scores(local, local)
        return Scores(local, self.final(torch.stack([local, agreement(batch, local)], dim=1))[:, 0])

    def span_inputs(self, batch: Batch, words: Tensor, contexts: Tensor) -> Tensor:
        inputs = [contexts[batch.chunks, batch.firsts], contexts[batch.chunks, batch.lasts]]
        if self.head is not None:
            widest = int((batch.lasts - batch.firsts).max()) + 1
            places = batch.firsts[:, None] + torch.arange(widest, device=words.device)
            inside = batch.chunks[:, None], torch.minimum(places, batch.lasts[:, None])
            logits = self.head(contexts)[inside].masked_fill((places != inside[1])[..., None], -torch.inf)
            inputs.append((logits.softmax(dim=1) * words[inside]).sum(dim=1))
        return torch.cat(inputs, dim=1)


def _affine(weights: list[float], bias: float) -> nn.Linear:
    layer = nn.Linear(len(weights), 1)
    layer.load_state_dict({"weight": torch.tensor([weights]), "bias": torch.tensor([bias])})
    return layer


@torch.no_grad()
def agreement(batch: Batch, local: Tensor) -> Tensor:
    """The paper's global voting: each candidate's cosine with the sum of the other spans' good candidates."""
    voters, dim = local >= VOTER_THRESHOLD, batch.entities.shape[1]
    own = local.new_zeros(len(batch.chunks), dim).index_add_(0, batch.spans[voters], batch.entities[voters])
    totals = local.new_zeros(len(batch.lengths), dim).index_add_(0, batch.chunks, own)
    return (normalize(totals[batch.chunks] - own)[batch.spans] * batch.entities).sum(dim=1)


class End2EndNetwork(nn.Module):
    """The paper trains one network for given spans and one for raw text. Here they share the LSTMs."""

    def __init__(self, word_dim: int, entity_dim: int, shape: Architecture) -> None:
        super().__init__()
        self.voting = shape.voting
        self.encoder = TokenEncoder(word_dim, shape)
        self.scorers = nn.ModuleList(
            Scorer(self.encoder.input_dim, entity_dim, shape) for _ in range(1 + shape.joint)
        )

    def score(self, batch: Batch) -> Scores:
        return self.scorers[batch.joint](batch, *self.encoder(batch))

    def forward(self, labelled: tuple[Batch, Tensor]) -> Tensor:
        """The loss on a batch, given which of its pairs are right."""
        batch, right = labelled
        scores = self.score(batch)
        loss = margin_loss(scores.local, right)
        return loss + margin_loss(scores.final, right) if self.voting else loss


def margin_loss(scores: Tensor, right: Tensor) -> Tensor:
    """Right pairs should score at least `MARGIN`, and wrong ones at most 0."""
    return torch.where(right, MARGIN - scores, scores).relu().sum()
