"""Moves that compute element by element, or along axes."""

import numpy as np
from onnx import helper

from ..builder import FLOATS, INTEGERS, require


def unary(g, x, value):
    operators = {
        "f": ["Relu", "Relu", "Neg", "Abs", "Tanh", "Sigmoid", "HardSwish", "Erf", "Identity"],
        "i": ["Neg", "Abs", "Sign", "BitwiseNot"],
        "u": ["Sign", "BitwiseNot"],
        "b": ["Not"],
    }[value.dtype.kind]
    if value.dtype.kind == "f" and g.chance(0.3):
        operators = ["LeakyRelu", "Elu", "Softplus", "HardSigmoid", "Exp", "Sin", "Mish"]
        operators += ["Floor", "Round"] * (x not in g.inexact)
    return g.node(g.pick(*operators), x)


def clip(g, x, value):
    require(value.dtype.kind == "f")
    low, high = (g.either(bound) for bound in np.sort(g.data(2, value.dtype)))
    return g.node("Clip", x, *g.pick((low, high), (low,), ("", high)))


def binary(g, x, value):
    kind = value.dtype.kind
    broadcast = [g.pick(1, size) for size in value.shape][g.between(0, value.ndim) :]
    channels = [*value.shape[1:2], *[1] * (value.ndim - 2)]
    y = g.partner(g.pick(value.shape, value.shape, broadcast, channels), value.dtype)
    operators = ["And", "Or", "Xor"] if kind == "b" else ["Add", "Add", "Sub", "Mul"]
    # ONNX Runtime's Max and Min misorder some large 64-bit integers.
    operators += ["Max", "Min"] * (kind != "b" and value.itemsize < 8)
    operators += ["BitwiseXor", "BitwiseAnd"] * (kind in "iu")
    operators += ["Less", "Equal"] * (kind != "b" and not g.inexact & {x, y})
    return g.node(g.pick(*operators), *g.pick((x, y), (y, x)))


def where(g, x, value):
    if value.dtype == np.bool_:
        dtype = g.pick(np.float32, np.int64, np.uint8)
        return g.node("Where", x, *(g.partner(value.shape, dtype) for _ in range(2)))
    other = g.partner(value.shape, value.dtype)
    return g.node("Where", g.partner(value.shape, np.bool_), x, other)


def cast(g, x, value):
    targets = list(FLOATS)
    if value.dtype.kind != "f":
        targets += [np.bool_, *INTEGERS]
    elif x not in g.inexact:
        targets += [np.bool_, np.int16, np.int32, np.int64]
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(g.pick(*targets)))
    return g.node("Cast", x, to=kind)


def reduce(g, x, value):
    # ONNX Runtime reduces integers as floats.
    require(value.dtype.kind != "b" and np.abs(value.astype(float)).max() < 1000)
    axes = g.indices(sorted({g.axis(value) for _ in range(g.between(1, 3))}))
    operators = ["ReduceSum", "ReduceMax", "ReduceMin"]
    if value.dtype.kind == "f":
        operators += ["ReduceMean", "ReduceMean", g.pick("ReduceL2", "ReduceLogSumExp")]
    return g.node(g.pick(*operators), x, axes, keepdims=g.pick(0, 1, 1))


def softmax(g, x, value):
    return g.node(g.pick("Softmax", "Softmax", "LogSoftmax"), x, axis=g.axis(value))


def running_sum(g, x, value):
    options = {"exclusive": g.pick(0, 1), "reverse": g.pick(0, 1)}
    return g.node("CumSum", x, g.indices(g.axis(value)), **options)


MOVES = {
    unary: 5,
    clip: 1,
    binary: 9,
    where: 1,
    cast: 3,
    reduce: 4,
    softmax: 2,
    running_sum: 1,
}
