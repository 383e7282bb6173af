"""The box loss, forward and backward, with the fused kernels and with torch broadcasting.

python -m benchmarks.duck_boxes [--device cuda]
"""

import argparse
import statistics
import time
from collections.abc import Callable

import torch
from torch.profiler import ProfilerActivity, profile

from ducklink.training.biencoder.boxes import (
    box_distances,
    sample_negatives,
    sampled_typing_loss,
    typing_loss,
)

POINTS, BOXES, DIMS, NEGATIVES = 32, 2_000, 1_023, 512


def fused(
    points: torch.Tensor, centres: torch.Tensor, widths: torch.Tensor, member: torch.Tensor
) -> torch.Tensor:
    return sampled_typing_loss(box_distances(points, centres, widths), member, NEGATIVES, 0.5, 2, 1)[0]


def broadcast(
    points: torch.Tensor, centres: torch.Tensor, widths: torch.Tensor, member: torch.Tensor
) -> torch.Tensor:
    apart, outer = (points[:, None] - centres).abs(), widths + 1
    distances = torch.maximum(apart / outer, apart * outer - widths / 2 * (outer - 1 / outer)).norm(dim=2)
    return typing_loss(distances, member, sample_negatives(distances, member, NEGATIVES, 0.5), 2, 1)


def make_step(losses: Callable[..., torch.Tensor], device: str) -> Callable[[], object]:
    torch.manual_seed(0)
    inputs = [torch.rand(rows, DIMS, device=device).requires_grad_() for rows in (POINTS, BOXES, BOXES)]
    member = torch.rand(POINTS, BOXES, device=device) < 7 / BOXES
    return lambda: torch.autograd.grad(losses(*inputs, member).sum(), inputs)


def milliseconds(step: Callable[[], object], device: str) -> float:
    """The median: of CPU time on a CPU, and of wall time until the work is done on a GPU."""
    clock = time.process_time if device == "cpu" else lambda: torch.cuda.synchronize() or time.perf_counter()
    times = []
    for _ in range(4 if device == "cpu" else 200):
        start = clock()
        step()
        times.append(1e3 * (clock() - start))
    return statistics.median(times[1:])


def as_graph(step: Callable[[], object]) -> Callable[[], object]:
    """The same kernels, replayed without Python between them."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def largest_megabytes(step: Callable[[], object], device: str) -> float:
    """The most that any one operation allocates."""
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiler:
        step()
    kind = "self_cpu_memory_usage" if device == "cpu" else "self_device_memory_usage"
    return max(getattr(event, kind) for event in profiler.events()) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    device = parser.parse_args().device
    torch.set_num_threads(1)
    print(f"A tensor of {POINTS} × {BOXES:,} × {DIMS:,} takes {POINTS * BOXES * DIMS * 4 / 1e6:.0f} MB.")
    for losses in (fused, broadcast):
        step = make_step(losses, device)
        line = f"{losses.__name__}: {milliseconds(step, device):.3f} ms"
        if device == "cuda":
            line += f", {milliseconds(as_graph(step), device):.3f} ms as a CUDA graph"
        print(f"{line}; largest allocation {largest_megabytes(step, device):.1f} MB")


if __name__ == "__main__":
    main()
