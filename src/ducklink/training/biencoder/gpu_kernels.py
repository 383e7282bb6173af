"""The loops of `geometry` and the typing loss as Triton kernels, for contiguous float32 tensors on a GPU."""

import torch
import triton
import triton.language as tl

from ducklink.training.biencoder.geometry import TINY

_TINY = tl.constexpr(TINY)
_ROWS, _POINTS, _DIMS = 4, 16, 64
_POINT_TILE, _BOX_TILE = (256, 16), (8, 128)
MAX_BOXES = 8192
"""`sampled_typing_loss` holds all of a point's distances in registers."""


def _tiles(size: int, tile: int) -> int:
    return -(-size // tile)


def box_distances(points: torch.Tensor, centres: torch.Tensor, widths: torch.Tensor) -> torch.Tensor:
    (count, dims), boxes = points.shape, len(centres)
    distances = points.new_empty(count, boxes)
    grid = (_tiles(boxes, _ROWS), _tiles(count, _POINTS))
    _distances[grid](points, centres, widths, distances, count, boxes, dims, _POINTS, _ROWS, _DIMS)
    return distances


def box_gradients(
    points: torch.Tensor, centres: torch.Tensor, widths: torch.Tensor, weights: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Each side has a kernel of its own: atomic additions would make the sums differ from run to run."""
    (count, dims), boxes = points.shape, len(centres)
    of_points, of_centres, of_widths = map(torch.empty_like, (points, centres, widths))
    inputs = (points, centres, widths, weights, count, boxes, dims)
    _of_points[count, _tiles(dims, _POINT_TILE[1])](*inputs, of_points, *_POINT_TILE)
    grid = (_tiles(boxes, _BOX_TILE[0]), _tiles(dims, _BOX_TILE[1]))
    _of_boxes[grid](*inputs, of_centres, of_widths, *_BOX_TILE)
    return of_points, of_centres, of_widths


def sampled_typing_loss(
    distances: torch.Tensor, member: torch.Tensor, count: int, alpha: float, margin: float, sharpness: float
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Each point's loss, its slope for each distance, and the mask of the negative boxes."""
    points, boxes = distances.shape
    losses, negative = distances.new_empty(points), torch.empty_like(member)
    # The kernel reads its random numbers from where it then writes the slopes.
    slopes = torch.rand_like(distances)
    numbers = (boxes, count, float(alpha), float(margin), float(sharpness))
    _typing[points,](distances, member, slopes, losses, negative, *numbers, 1 << (boxes - 1).bit_length())
    return losses, slopes, negative


@triton.jit
def _typing(  # type: ignore[no-untyped-def]
    distances, member, slopes, losses, drawn, boxes, count, alpha, margin, sharpness, R: tl.constexpr
):
    places, real = tl.program_id(0) * boxes + tl.arange(0, R), tl.arange(0, R) < boxes
    distance, own = tl.load(distances + places, real, 0.0), tl.load(member + places, real, 0) != 0
    times = tl.log(-tl.log(tl.load(slopes + places, real, 0.5))) + alpha * distance
    negative = _smallest(times, real & ~own, count)
    share = tl.where(own, 1 / tl.sum(own.to(tl.float32)), 0.0)
    share = tl.where(negative, 1 / tl.sum(negative.to(tl.float32)), share)
    factor = tl.where(own, sharpness, -sharpness)
    logit = factor * (distance - margin)
    softplus = tl.maximum(logit, 0.0) + tl.log(1 + tl.exp(-tl.abs(logit)))
    tl.store(losses + tl.program_id(0), tl.sum(share * softplus))
    tl.store(slopes + places, share * factor * tl.sigmoid(logit), real)
    tl.store(drawn + places, negative, real)


@triton.jit
def _smallest(values, eligible, count):  # type: ignore[no-untyped-def]
    """A mask of the `count` smallest eligible values. The last one's bits are settled from the top down."""
    bits = values.to(tl.int32, bitcast=True)
    ordered = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).to(tl.int64) + 0x80000000
    last = tl.zeros((), tl.int64)
    for step in range(32):
        trial = last + (tl.full((), 1, tl.int64) << (31 - step))
        last = tl.where(tl.sum((eligible & (ordered < trial)).to(tl.int32)) < count, trial, last)
    return eligible & (ordered <= last)


@triton.jit
def _tile(table, rows, count, columns, dims):  # type: ignore[no-untyped-def]
    """Pointers to a tile of a table, and which of them lie inside it."""
    return table + rows[:, None] * dims + columns[None, :], (rows[:, None] < count) & (
        columns[None, :] < dims
    )


@triton.jit
def _load(table, rows, count, columns, dims):  # type: ignore[no-untyped-def]
    pointers, inside = _tile(table, rows, count, columns, dims)
    return tl.load(pointers, inside, 0.0)


@triton.jit
def _store(table, rows, count, columns, dims, values):  # type: ignore[no-untyped-def]
    pointers, inside = _tile(table, rows, count, columns, dims)
    tl.store(pointers, values, inside)


@triton.jit
def _lines(width):  # type: ignore[no-untyped-def]
    outer = width + 1
    inner = 1 / outer
    return inner, outer, 0.5 * width * (outer - inner)


@triton.jit
def _pulls(offset, weight, inner, outer, kappa):  # type: ignore[no-untyped-def]
    """The gradient for the gap and for the point, and whether the point is inside."""
    within, beyond = tl.abs(offset) * inner, tl.abs(offset) * outer - kappa
    pull = weight * tl.maximum(within, beyond)
    along = pull * tl.where(within >= beyond, inner, outer)
    return pull, tl.where(offset < 0, -along, along), within >= beyond


@triton.jit
def _distances(  # type: ignore[no-untyped-def]
    points, centres, widths, out, count, boxes, dims, N: tl.constexpr, R: tl.constexpr, D: tl.constexpr
):
    box, point = tl.program_id(0) * R + tl.arange(0, R), tl.program_id(1) * N + tl.arange(0, N)
    squares = tl.zeros((N, R, D), tl.float32)
    for start in range(0, dims, D):
        columns = start + tl.arange(0, D)
        inner, outer, kappa = _lines(_load(widths, box, boxes, columns, dims)[None, :, :])
        centre = _load(centres, box, boxes, columns, dims)[None, :, :]
        apart = tl.abs(_load(points, point, count, columns, dims)[:, None, :] - centre)
        gap = tl.maximum(apart * inner, apart * outer - kappa)
        squares += gap * gap
    _store(out, point, count, box, boxes, tl.sqrt(tl.sum(squares, 2) + _TINY))


@triton.jit
def _of_points(  # type: ignore[no-untyped-def]
    points, centres, widths, weights, count, boxes, dims, out, R: tl.constexpr, D: tl.constexpr
):
    point, columns = tl.program_id(0), tl.program_id(1) * D + tl.arange(0, D)
    place = tl.load(points + point * dims + columns, columns < dims, 0.0)[None, :]
    total = tl.zeros((R, D), tl.float32)
    for start in range(0, boxes, R):
        box = start + tl.arange(0, R)
        weight = tl.load(weights + point * boxes + box, box < boxes, 0.0)
        # Most boxes were not sampled for this point. Their rows are put out of range, and so are not read.
        box = tl.where(weight != 0, box, boxes)
        inner, outer, kappa = _lines(_load(widths, box, boxes, columns, dims))
        offset = place - _load(centres, box, boxes, columns, dims)
        _, along, _ = _pulls(offset, weight[:, None], inner, outer, kappa)
        total += along
    tl.store(out + point * dims + columns, tl.sum(total, 0), columns < dims)


@triton.jit
def _of_boxes(  # type: ignore[no-untyped-def]
    points,
    centres,
    widths,
    weights,
    count,
    boxes,
    dims,
    of_centres,
    of_widths,
    R: tl.constexpr,
    D: tl.constexpr,
):
    box, columns = tl.program_id(0) * R + tl.arange(0, R), tl.program_id(1) * D + tl.arange(0, D)
    centre, width = _load(centres, box, boxes, columns, dims), _load(widths, box, boxes, columns, dims)
    inner, outer, kappa = _lines(width)
    kappa_slope = 0.5 * (outer - inner + width * (1 + inner * inner))
    of_centre, of_width = tl.zeros((R, D), tl.float32), tl.zeros((R, D), tl.float32)
    for point in range(count):
        offset = tl.load(points + point * dims + columns, columns < dims, 0.0)[None, :] - centre
        weight = tl.load(weights + point * boxes + box, box < boxes, 0.0)[:, None]
        pull, along, inside = _pulls(offset, weight, inner, outer, kappa)
        of_centre -= along
        of_width += pull * tl.where(inside, -tl.abs(offset) * inner * inner, tl.abs(offset) - kappa_slope)
    _store(of_centres, box, boxes, columns, dims, of_centre)
    _store(of_widths, box, boxes, columns, dims, of_width)
