"""The distance from points to boxes, and its gradient, with no array of points × boxes × dimensions.

With the width w and a = |x - centre| in one dimension, the gap is a / (w + 1) inside the box and
a (w + 1) - κ outside, where κ = w/2 (w + 1 - 1 / (w + 1)). The two lines cross at the box's edge, so the gap
is the larger of them. The distance is the length of the vector of gaps.
"""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel

TINY = 1e-12
"""Added under every square root, to keep its slope finite."""

_ONE, _HALF = np.float32(1), np.float32(0.5)


def angles_of(vectors: Array) -> Array:
    """The d - 1 spherical angles of each vector on the half sphere, each from 0 to π."""
    tails = np.cumsum(vectors[:, :0:-1] ** 2, axis=1)[:, ::-1]
    return np.arctan2(np.sqrt(tails + TINY), vectors[:, :-1])


@kernel
def box_distances(points: Array, centres: Array, widths: Array) -> Array:
    """(points, boxes), from points of shape (points, d), and centres and widths of shape (boxes, d)."""
    distances = np.empty((len(points), len(centres)), points.dtype)
    lines = np.empty((3, points.shape[1]), points.dtype)
    inner, outer, kappa = lines[0], lines[1], lines[2]
    for box in range(len(centres)):
        _set_lines(widths[box], inner, outer, kappa)
        for point in range(len(points)):
            squares = np.float32(TINY)
            for i in range(points.shape[1]):
                apart = abs(points[point, i] - centres[box, i])
                gap = max(apart * inner[i], apart * outer[i] - kappa[i])
                squares += gap * gap
            distances[point, box] = np.sqrt(squares)
    return distances


@kernel
def box_gradients(points: Array, centres: Array, widths: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The gradients of the sum of `weights` times half the squared distances."""
    of_points, of_centres, of_widths = np.zeros_like(points), np.zeros_like(centres), np.zeros_like(widths)
    lines = np.empty((4, points.shape[1]), points.dtype)
    inner, outer, kappa, pulls = lines[0], lines[1], lines[2], lines[3]
    for box in range(len(centres)):
        _set_lines(widths[box], inner, outer, kappa)
        for point in range(len(points)):
            weight = weights[point, box]
            if weight == 0:
                continue
            for i in range(points.shape[1]):
                offset = points[point, i] - centres[box, i]
                apart, low, high = abs(offset), inner[i], outer[i]
                within, beyond = apart * low, apart * high - kappa[i]
                pull = weight * max(within, beyond)
                slope = low if within >= beyond else high
                kappa_slope = _HALF * (high - low + (high - _ONE) * (_ONE + low * low))
                pulls[i] = pull * np.copysign(slope, offset)
                of_widths[box, i] += pull * (-within * low if within >= beyond else apart - kappa_slope)
            for i in range(points.shape[1]):
                of_points[point, i] += pulls[i]
                of_centres[box, i] -= pulls[i]
    return of_points, of_centres, of_widths


@kernel
def _set_lines(widths: Array, inner: Array, outer: Array, kappa: Array) -> None:
    for i in range(len(widths)):
        outer[i] = widths[i] + _ONE
        inner[i] = _ONE / outer[i]
        kappa[i] = _HALF * widths[i] * (outer[i] - inner[i])
