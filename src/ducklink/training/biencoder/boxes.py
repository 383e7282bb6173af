"""Relations as boxes, and the loss that puts entities and mentions inside theirs."""

import math
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from ducklink.training.biencoder import geometry
from ducklink.training.biencoder.settings import Types

_START_WIDTH = 0.1


def angles_of(vectors: Tensor) -> Tensor:
    """As `geometry.angles_of`. The paper's arccos has an infinite slope at the poles; atan2 has none."""
    tails = vectors[:, 1:].square().flip(1).cumsum(1).flip(1)
    return torch.atan2((tails + geometry.TINY).sqrt(), vectors[:, :-1])


def box_distances(points: Tensor, centres: Tensor, widths: Tensor) -> Tensor:
    """(points, boxes), from (points, d) and twice (boxes, d). See `geometry`."""
    return _Distances.apply(points.contiguous(), centres.contiguous(), widths.contiguous())


class _Distances(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, points: Tensor, centres: Tensor, widths: Tensor) -> Tensor:
        distances = _fused("box_distances", points, centres, widths)
        context.save_for_backward(points, centres, widths, distances)
        return distances

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        *inputs, distances = context.saved_tensors
        return _fused("box_gradients", *inputs, (gradient / distances).contiguous())


@cache
def _gpu_kernels(device: torch.device) -> ModuleType | None:
    usable = device.type == "cuda" and find_spec("triton")
    return import_module("ducklink.training.biencoder.gpu_kernels") if usable else None


def _fused(name: str, *tensors: Tensor) -> Any:
    """Run the Triton kernel of this name, or the CPU's where there is no Triton for the device."""
    device = tensors[0].device
    if gpu := _gpu_kernels(device):
        return getattr(gpu, name)(*tensors)
    result = getattr(geometry, name)(*(tensor.detach().cpu().numpy() for tensor in tensors))
    if isinstance(result, tuple):
        return tuple(torch.from_numpy(array).to(device) for array in result)
    return torch.from_numpy(result).to(device)


def sample_negatives(distances: Tensor, member: Tensor, count: int, alpha: float) -> Tensor:
    """A (points, boxes) mask of `count` boxes that each point is not in, or of all such if those are fewer.

    They are drawn without replacement from softmax(-alpha * distance), by the Gumbel top-k trick.
    """
    if count >= distances.shape[1]:
        return ~member
    times = torch.rand_like(distances).log_().neg_().log_().add_(distances.detach(), alpha=alpha)
    winners = times.masked_fill_(member, math.inf).topk(count, largest=False, sorted=False).indices
    return torch.zeros_like(member).scatter_(1, winners, True) & ~member


def typing_loss(
    distances: Tensor, member: Tensor, negative: Tensor, margin: float, sharpness: float
) -> Tensor:
    """L_Duck of each point: the mean over its own boxes plus the mean over its negative ones, if any."""
    beyond = (distances - margin) * sharpness
    counts = torch.where(member, member.sum(1, keepdim=True), negative.sum(1, keepdim=True).clamp(min=1))
    return (softplus(torch.where(member, beyond, -beyond)) * ((member | negative) / counts)).sum(1)


def sampled_typing_loss(
    distances: Tensor, member: Tensor, count: int, alpha: float, margin: float, sharpness: float
) -> tuple[Tensor, Tensor]:
    """Each point's `typing_loss`, and the negative boxes that were drawn for it."""
    gpu = _gpu_kernels(distances.device)
    if gpu and distances.shape[1] <= gpu.MAX_BOXES:
        return _SampledLoss.apply(distances, member, gpu, (count, alpha, margin, sharpness))
    negative = sample_negatives(distances, member, count, alpha)
    return typing_loss(distances, member, negative, margin, sharpness), negative


class _SampledLoss(torch.autograd.Function):
    """One kernel in place of thirty: launching them would take a GPU longer than the distances do."""

    @staticmethod
    def forward(
        context: Any, distances: Tensor, member: Tensor, gpu: Any, numbers: Any
    ) -> tuple[Tensor, Tensor]:
        losses, context.slopes, negative = gpu.sampled_typing_loss(distances, member.contiguous(), *numbers)
        context.mark_non_differentiable(negative)
        context.set_materialize_grads(False)
        return losses, negative

    @staticmethod
    def backward(context: Any, gradient: Tensor, _: Any) -> tuple[Tensor | None, ...]:
        return gradient[:, None] * context.slopes, None, None, None


class Boxes(nn.Module):
    """Two feed-forward networks turn each relation's frozen vector into the corners of its box."""

    relations: Tensor

    def __init__(self, relations: Tensor, dim: int, settings: Types) -> None:
        super().__init__()
        self.settings, self.polar = settings, settings.coordinates == "polar"
        self.register_buffer("relations", relations)
        width = relations.shape[1]
        outputs = [nn.Linear(width, dim - self.polar) for _ in range(2)]
        self.lower, self.extent = (
            nn.Sequential(nn.Linear(width, width), nn.ReLU(), last) for last in outputs
        )
        if settings.centred:
            for last, bias in zip(outputs, self._centred_biases(), strict=True):
                nn.init.normal_(last.weight, std=0.02 / math.sqrt(width))
                nn.init.constant_(last.bias, bias)

    def _centred_biases(self) -> tuple[float, float]:
        half = (self.settings.min_width + _START_WIDTH) / 2
        if not self.polar:
            return -half, _START_WIDTH
        room = math.pi / 2 + half - self.settings.min_width
        return math.log((math.pi / 2 - half) / (math.pi / 2 + half)), -math.log(room / _START_WIDTH - 1)

    def forward(self) -> tuple[Tensor, Tensor]:
        """Each box's centre and width."""
        lower, extent, least = (
            self.lower(self.relations),
            self.extent(self.relations),
            self.settings.min_width,
        )
        if self.polar:
            lower = lower.sigmoid() * math.pi
            # A lower corner within `least` of π leaves no room, and must not make the box narrower.
            widths = least + extent.sigmoid() * (math.pi - lower - least).clamp(min=0)
        else:
            widths = least + extent.relu()
        return lower + widths / 2, widths

    def loss(self, vectors: Tensor, member: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
        """Each vector's typing loss, and the mean squared width of the boxes that took part."""
        settings = self.settings
        centres, widths = self()
        distances = box_distances(angles_of(vectors) if self.polar else vectors, centres, widths)
        margin = settings.margin if self.polar else settings.cartesian_margin
        losses, negative = sampled_typing_loss(
            distances, member, settings.negatives, alpha * settings.sharpness, margin, settings.sharpness
        )
        used = (member | negative).any(0)
        return losses, (widths.square().mean(1) * used).sum() / used.sum().clamp(min=1)
