"""Moves with windows and weights."""

import numpy as np

from ..builder import MOST_ELEMENTS, require
from .arithmetic import binary, unary
from .shapes import slice_axis


def window(g, value, dilates=False):
    """The geometry of a window that fits `value`."""
    require(3 <= value.ndim <= 5 and value.dtype.kind == "f")
    side = g.pick(1, 3, 3, None)
    sizes = [min(side or g.between(1, 4), size + 2) for size in value.shape[2:]]
    pads = [size // 2 for size in sizes] * 2
    if g.chance(0.3):
        pads = [g.between(0, size - 1) for size in sizes * 2]
    dilations = [g.pick(1, 1, 1, 2) if dilates else 1 for _ in sizes]
    spans = (np.array(sizes) - 1) * dilations + 1
    require((value.shape[2:] + np.reshape(pads, (2, -1)).sum(0) >= spans).all())
    strides = g.pick([1] * len(sizes), [1] * len(sizes), g.between(1, 3, len(sizes)))
    return {"kernel_shape": sizes, "pads": pads, "strides": strides, "dilations": dilations}


def convolve(g, x, value):
    geometry, channels = window(g, value, g.chance(0.3)), value.shape[1]
    group = g.pick(1, 1, 1, channels, 2 - channels % 2)
    outputs = g.pick(1, 1, 2) if group > 2 else g.pick(1, 3, 4, 6, 8, 16, 19)
    shape = [group * outputs, channels // group, *geometry["kernel_shape"]]
    operator = "Conv"
    if g.chance(0.15):
        operator, shape[:2] = "ConvTranspose", (channels, outputs)
        sides = (np.array(value.shape[2:]) - 1) * geometry["strides"] + shape[2:]
        require((sides > np.reshape(geometry["pads"], (2, -1)).sum(0)).all())
    weights = g.noise(shape, np.prod(shape[1:]) ** -0.5).astype(value.dtype)
    weights = g.feed(weights) if g.chance(0.1) else g.weight(weights)
    bias = g.pick([], [g.constant(g.data(group * outputs, value.dtype))])
    return g.node(operator, x, weights, *bias, group=group, **geometry)


def branches(g, x, value):
    """A concatenation that memory planning may be able to do."""
    require(value.ndim == 4 and value.dtype.kind == "f")
    parts = []
    for count in (g.pick(4, 16, 16, 32), g.between(1, 9)):
        weights = g.noise((count, value.shape[1], 1, 1), value.shape[1] ** -0.5)
        parts.append(g.node("Conv", x, g.constant(weights.astype(value.dtype))))
    g.pool.append(parts[0])
    return g.node("Concat", *g.pick([], [x]), *parts, axis=1)


def same_size(g, x, outputs):
    side, value = g.pick(1, 3, 3), g.values[x]
    shape = (outputs, value.shape[1], side, side)
    weights, bias = g.noise(shape, np.prod(shape[1:]) ** -0.5), g.data(outputs, value.dtype)
    operands = g.weight(weights.astype(value.dtype)), g.constant(bias)
    return g.node("Conv", x, *operands, pads=[side // 2] * 4)


def gated(g, x, value):
    """A layer whose result meets more maps than a kernel may be able to bind."""
    require(value.ndim == 4 and value.dtype.kind == "f")
    channels = g.pick(5, 16, 20)
    maps = [same_size(g, x, channels) for _ in range(g.between(2, 4))]
    y = same_size(g, maps[0], channels)
    for other in g.random.permutation(maps).tolist():
        y = g.node(g.pick("Add", "Mul"), y, g.node("Tanh", other) if g.chance(0.4) else other)
    return y


def split_block(g, x, value):
    """Both parts of a map, with what a layer makes of one."""
    require(value.ndim == 4 and value.dtype.kind == "f")
    first, second = g.pick((8, 8), (16, 16), (3, 6))
    whole = same_size(g, x, first + second)
    parts = [
        g.node("Slice", whole, *(g.indices([n]) for n in (start, end, 1)))
        for start, end in ((0, first), (first, first + second))
    ]
    result = g.node("Add", same_size(g, parts[1], second), parts[1])
    return g.node("Concat", *g.pick(parts, parts, parts[::-1]), result, axis=1)


def block(g, x, value):
    """Stages that may run as one kernel, with work between them."""
    require(value.ndim > 1 and value.dtype.kind == "f")
    for depthwise in g.pick((0, 1, 0), (1, 0), (0, 0)):
        shape, outputs = g.values[x].shape, g.pick(3, 8, 10, 16, 24, 33)
        if value.ndim != 4:
            operator, size, options = "MatMul", (shape[-1], outputs), {}
        elif depthwise:
            options = {"group": shape[1], "pads": [1] * 4, "strides": [g.pick(1, 2)] * 2}
            operator, size = "Conv", (shape[1], 1, 3, 3)
        else:
            operator, size, options = "Conv", (outputs, shape[1], 1, 1), {}
        weights = g.weight(g.noise(size, 0.3).astype(value.dtype))
        x = g.node(operator, x, weights, **options)
        x = g.pick(unary, unary, normalize)(g, x, g.values[x])
    return x


def excite(g, x, value):
    """Squeeze-and-excite."""
    require(value.ndim == 4 and value.dtype.kind == "f")
    gate, hidden = g.node("GlobalAveragePool", x), g.pick(2, 4, 7)
    for size, activation in ((hidden, "Relu"), (value.shape[1], "Sigmoid")):
        weights = g.noise((size, g.values[gate].shape[1], 1, 1), 0.5).astype(value.dtype)
        gate = g.node(activation, g.node("Conv", gate, g.weight(weights)))
    return g.node("Mul", x, gate)


def normalize(g, x, value):
    require(value.ndim > 1 and value.dtype.kind == "f")
    scale, bias, mean, spread = (g.data(value.shape[1], value.dtype) for _ in range(4))
    if value.ndim > 2 and g.chance(0.3):
        require(value.reshape(*value.shape[:2], -1).std(-1).min() > 0.1)
        return g.node("InstanceNormalization", x, g.constant(scale), g.constant(bias))
    statistics = map(g.constant, (scale, bias, mean, abs(spread) + 1))
    return g.node("BatchNormalization", x, *statistics)


def pool_window(g, x, value):
    geometry = window(g, value) | {"ceil_mode": g.pick(0, 0, 1)}
    if g.chance(0.5):
        return g.node("MaxPool", x, **geometry)
    return g.node("AveragePool", x, count_include_pad=g.pick(0, 1), **geometry)


def resize(g, x, value):
    require(value.ndim == 4 and value.dtype == np.float32)
    scales = g.constant(np.float32([1, 1, g.pick(1, 2, 4), g.pick(1, 2)]))
    if g.chance(0.5):
        return g.node("Resize", x, "", scales, mode=g.pick("nearest", "linear"))
    # Any other size has ties, which ONNX Runtime's `nearest` breaks wrongly.
    sizes = g.indices([*value.shape[:2], *g.between(2, 13, 2)])
    corners = g.pick("half_pixel", "align_corners", "asymmetric")
    return g.node("Resize", x, "", "", sizes, mode="linear", coordinate_transformation_mode=corners)


def with_border(g, x, value):
    """A pad, a scale or a crop that may fold into its neighbour."""
    require(3 <= value.ndim <= 5 and value.dtype.kind == "f")
    if g.chance(0.3):
        x = g.node("Relu", x)
    pads = np.pad(g.random.integers(0, 3, (2, value.ndim - 2)), [(0, 0), (2, 0)])
    x = g.node("Pad", x, g.indices(pads.ravel()), g.scalar(g.pick(0, 0, 0, -1), x))
    x = g.pick(convolve, pool_window)(g, x, g.values[x])
    for _ in range(g.between(0, 2)):
        x = g.pick(normalize, binary, slice_axis)(g, x, g.values[x])
    return x


def multiply(g, x, value):
    require(value.ndim > 1 and value.dtype in (np.float32, np.float16, np.int8, np.uint8))
    batch = g.pick((), (), value.shape[:-2])
    side = g.pick(1, 3, 4, 8, 13, 16, value.shape[-1])
    # A long axis times itself would take a minute to draw, only to be refused.
    require(side * side <= MOST_ELEMENTS)
    operator = "MatMul" if value.dtype.kind == "f" else "MatMulInteger"
    # ONNX Runtime's products of uint8 with int8 saturate, so both sides have one type.
    if g.chance(0.7):
        return g.node(operator, x, g.partner((*batch, value.shape[-1], side), value.dtype))
    return g.node(operator, g.partner((*batch, side, value.shape[-2]), value.dtype), x)


def gemm(g, x, value):
    require(value.ndim > 0 and value.dtype.kind == "f")
    x = g.node("Flatten", x, axis=g.between(0, value.ndim))
    flip_a, flip_b, outputs = g.pick(0, 0, 1), g.pick(0, 1), g.pick(1, 5, 10, 16, 33)
    depth = g.values[x].shape[1 - flip_a]
    weights = g.noise((outputs, depth) if flip_b else (depth, outputs), depth**-0.5)
    bias = g.pick([], [g.constant(g.data(g.pick((), outputs, outputs), value.dtype))])
    options = {"transA": flip_a, "transB": flip_b, **g.pick({}, {}, {"alpha": 0.5, "beta": -2.0})}
    return g.node("Gemm", x, g.weight(weights.astype(value.dtype)), *bias, **options)


MOVES = {
    convolve: 11,
    branches: 1,
    gated: 2,
    split_block: 1,
    block: 2,
    excite: 1,
    normalize: 2,
    pool_window: 3,
    with_border: 2,
    resize: 1,
    multiply: 4,
    gemm: 1,
}
