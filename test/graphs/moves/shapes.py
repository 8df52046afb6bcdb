"""Moves that only rearrange elements."""

import numpy as np

from ..builder import require
from .arithmetic import binary, unary


def reshape(g, x, value):
    kept = g.between(0, value.ndim)
    shape, rest = list(value.shape[:kept]), int(np.prod(value.shape[kept:]))
    for _ in range(g.between(0, 3)):
        shape.append(g.pick(*(n for n in range(1, rest + 1) if rest % n == 0)))
        rest //= shape[-1]
    return g.node("Reshape", x, g.indices([*shape, rest]))


def transpose(g, x, value):
    require(value.ndim > 1)
    return g.node("Transpose", x, perm=g.random.permutation(value.ndim).tolist())


def through_transposes(g, x, value):
    """Work between a transpose and its inverse, as exports from channels-last frameworks have."""
    require(value.ndim > 1)
    order = g.random.permutation(value.ndim)
    x = g.node("Transpose", x, perm=order.tolist())
    for _ in range(g.pick(1, 1, 2)):
        x = g.pick(unary, binary, binary, pad, concat, slice_axis)(g, x, g.values[x])
    return g.node("Transpose", x, perm=np.argsort(order).tolist())


def slice_axis(g, x, value):
    axis = g.axis(value)
    start, last = sorted(g.between(0, value.shape[axis] - 1, 2))
    start = g.pick(start, start // 4 * 4)
    step = g.pick(1, 1, 1, 2, 3, -1, -2)
    ends = (start, last + 1) if step > 0 else (last, start - 1 if start else -(2**31))
    return g.node("Slice", x, *(g.indices([n]) for n in (*ends, axis, step)))


def split(g, x, value):
    axis = g.axis(value)
    require(value.shape[axis] > 1)
    first = g.pick(value.shape[axis] // 2, g.between(1, value.shape[axis] - 1))
    sizes = g.indices([first, value.shape[axis] - first])
    return g.node("Split", x, sizes, axis=axis, results=2)


def repeat(g, x, value):
    counts = [g.pick(1, 1, 2, 3) for _ in value.shape]
    if counts and g.chance(0.4):
        return g.node("Tile", x, g.indices(counts))
    shape = [size if size > 1 else n for size, n in zip(value.shape, counts, strict=True)]
    return g.node("Expand", x, g.indices(g.pick([], [2]) + shape))


def shuffle_pixels(g, x, value):
    require(value.ndim == 4)
    if value.shape[1] % 4 == 0:
        return g.node("DepthToSpace", x, blocksize=2, mode=g.pick("DCR", "CRD"))
    require(value.shape[2] % 2 == 0 and value.shape[3] % 2 == 0)
    return g.node("SpaceToDepth", x, blocksize=2)


def shuffle_channels(g, x, value):
    require(value.ndim == 4)
    groups = g.pick(2, 3, 4)
    require(value.shape[1] % groups == 0)
    x = g.node("Reshape", x, g.indices([0, groups, -1, *value.shape[2:]]))
    x = g.node("Transpose", x, perm=[0, 2, 1, 3, 4])
    return g.node("Reshape", x, g.indices(value.shape))


def concat(g, x, value):
    axis, parts = g.axis(value), [x]
    for _ in range(g.pick(1, 1, 2, 5)):
        shape = list(value.shape)
        shape[axis] = g.pick(shape[axis], shape[axis], g.between(1, 8))
        parts.append(g.partner(shape, value.dtype))
    return g.node("Concat", *g.random.permutation(parts).tolist(), axis=axis)


def pad(g, x, value):
    require(value.ndim > 0)
    mode = g.pick("constant", "constant", "edge", "reflect", "wrap")
    most = [2 if mode in ("constant", "edge") else min(size - 1, 3) for size in value.shape]
    pads = [g.pick(0, g.between(0, limit)) for limit in most * 2]
    fill = g.pick([], [g.either(g.data((), value.dtype))])
    return g.node("Pad", x, g.indices(pads), *fill, mode=mode)


MOVES = {
    reshape: 4,
    transpose: 5,
    through_transposes: 2,
    slice_axis: 4,
    split: 1,
    repeat: 1,
    shuffle_pixels: 2,
    shuffle_channels: 1,
    concat: 3,
    pad: 3,
}
