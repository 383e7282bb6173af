"""Each formula against a plain version written from the paper."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ducklink.methods.duck.presets import PRESETS
from ducklink.training.biencoder import boxes, geometry
from ducklink.training.biencoder.settings import Types

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def plain_distances(points, centres, widths):
    apart = (points[:, None] - centres).abs()
    kappa = widths / 2 * (widths - 1 / (widths + 1) + 1)
    return torch.where(apart <= widths / 2, apart / (widths + 1), apart * (widths + 1) - kappa).norm(dim=2)


def random(*shape, seed=0):
    return torch.rand(*shape, generator=torch.Generator().manual_seed(seed))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("count", "relations", "dim"), [(1, 1, 1), (5, 7, 3), (19, 70, 131)])
def test_fused_distances_and_gradients_match_broadcasting(device, count, relations, dim):
    inputs = [2 * random(rows, dim, seed=seed) for seed, rows in enumerate((count, relations, relations))]
    weights = (random(count, relations) - 0.5) * (random(count, relations, seed=9) < 0.7)
    results = []
    for function, kind in ((boxes.box_distances, torch.float32), (plain_distances, torch.float64)):
        leaves = [tensor.to(device, kind, copy=True).requires_grad_() for tensor in inputs]
        distances = function(*leaves)
        gradients = torch.autograd.grad((distances * weights.to(device)).sum(), leaves)
        results.append([tensor.float() for tensor in (distances, *gradients)])
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-5)


@given(st.floats(0, math.pi), st.sampled_from([1, 1023]))
def test_the_distance_does_not_jump_at_the_edge_of_a_box(width, dim):
    points = torch.full((2, dim), width / 4)
    points[:, 0] = width / 2 + torch.tensor([-1e-5, 1e-5])
    inside, outside = boxes.box_distances(points, torch.zeros(1, dim), torch.full((1, dim), width))
    assert abs(outside - inside) < 1e-4


def test_angles_match_appendix_c():
    vectors = random(6, 9).double() - 0.5
    vectors[:, -1].abs_()
    expected = [[math.acos(v[i] / math.hypot(*v[i:])) for i in range(8)] for v in vectors.tolist()]
    np.testing.assert_allclose(boxes.angles_of(vectors), expected, atol=1e-6)
    np.testing.assert_allclose(geometry.angles_of(vectors.numpy()), expected, atol=1e-6)


def test_gradients_are_finite_at_the_poles_and_at_the_centre_of_a_box():
    vectors = torch.cat([torch.eye(4), -torch.eye(4), torch.zeros(1, 4)]).requires_grad_()
    angles = boxes.angles_of(vectors)
    boxes.box_distances(angles, angles.detach(), torch.ones(9, 3)).sum().backward()
    assert vectors.grad.isfinite().all()


def test_the_typing_loss_matches_section_3():
    distances = 4 * random(3, 4)
    member = torch.tensor([[1, 0, 1, 0], [1, 1, 1, 1], [0, 0, 0, 0]]).bool()
    negative = torch.tensor([[0, 1, 0, 0], [0, 0, 0, 0], [1, 1, 0, 1]]).bool()

    def mean_log_sigmoid(values):
        return np.mean([-math.log1p(math.exp(-value)) for value in values.tolist()] or [0])

    expected = [
        -mean_log_sigmoid(2 - row[own]) - mean_log_sigmoid(row[other] - 2)
        for row, own, other in zip(distances, member, negative, strict=True)
    ]
    np.testing.assert_allclose(boxes.typing_loss(distances, member, negative, 2, 1), expected, rtol=1e-5)


def test_negative_boxes_follow_the_self_adversarial_distribution():
    torch.manual_seed(0)
    distances, member = torch.tensor([0.0, 1.0, 2.0, 5.0]), torch.tensor([True, False, False, False])
    drawn = boxes.sample_negatives(distances.repeat(20_000, 1), member.repeat(20_000, 1), 1, alpha=0.5)
    np.testing.assert_allclose(drawn.float().mean(0), [0, *torch.softmax(-0.5 * distances[1:], 0)], atol=0.01)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize(("relations", "count"), [(1, 1), (70, 1), (70, 9), (70, 512)])
def test_the_gpu_s_fused_loss_draws_and_weighs_as_torch_does(relations, count):
    distances = (4 * random(6, relations)).cuda().requires_grad_()
    member = (random(6, relations, seed=1) < torch.linspace(0, 1, 6)[:, None]).cuda()
    torch.manual_seed(0)
    losses, negative = boxes.sampled_typing_loss(distances, member, count, 0.5, 2, 3)
    torch.manual_seed(0)
    assert torch.equal(negative, boxes.sample_negatives(distances, member, count, 0.5))
    results = [
        (values, *torch.autograd.grad(values.square().sum(), distances))
        for values in (losses, boxes.typing_loss(distances, member, negative, 2, 3))
    ]
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-5)


def test_all_negative_boxes_are_used_where_there_are_too_few():
    member = torch.tensor([[1, 1, 1, 0], [1, 1, 1, 1]]).bool()
    for count in (2, 512):
        assert torch.equal(boxes.sample_negatives(random(2, 4), member, count, 1.0), ~member)


@pytest.mark.parametrize("coordinates", ["polar", "cartesian"])
def test_corners_and_width_penalty_match_the_paper(coordinates):
    torch.manual_seed(0)
    relations = torch.randn(5, 6)
    model = boxes.Boxes(relations, 4, replace(PRESETS["paper"].types, coordinates=coordinates))
    low, high = model.lower(relations), model.extent(relations)
    if coordinates == "polar":
        low = low.sigmoid() * math.pi
        high = low + 0.1 + high.sigmoid() * (math.pi - low - 0.1)
    else:
        high = low + high.relu() + 0.1
    torch.testing.assert_close(model(), ((low + high) / 2, high - low))
    penalty = model.loss(random(2, 4), torch.eye(2, 5).bool(), 0.1)[1]
    torch.testing.assert_close(penalty, torch.stack([w @ w / len(w) for w in high - low]).mean())


def test_boxes_keep_their_minimum_width_and_start_in_the_middle():
    extreme = boxes.Boxes(1e4 * (random(50, 6) - 0.5), 8, Types(centred=False, min_width=0.1))
    assert extreme()[1].min() >= 0.1
    centres, widths = boxes.Boxes(random(5, 6), 8, Types())()
    assert (centres - math.pi / 2).abs().max() < 0.05
    assert widths.max() < 0.2
