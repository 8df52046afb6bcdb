"""Moves that choose elements by index or by rank."""

import numpy as np

from ..builder import require


def gather(g, x, value):
    axis = g.axis(value)
    size, shape = value.shape[axis], g.between(1, 5, g.between(0, 2))
    operator = g.pick("Gather", "Gather", "GatherElements")
    if operator == "GatherElements":
        shape = [g.between(1, side) for side in value.shape]
    indices = g.random.integers(-size, size, shape, g.pick(np.int32, np.int64))
    return g.node(operator, x, g.either(indices), axis=axis)


def gather_nd(g, x, value):
    require(value.ndim > 0)
    batch = g.pick(0, 0, g.between(0, value.ndim - 1))
    sizes = np.array(value.shape[batch : g.between(batch + 1, value.ndim)])
    shape = [*value.shape[:batch], *g.between(1, 5, g.between(0, 2)), len(sizes)]
    indices = g.either(g.random.integers(-sizes, sizes, shape))
    return g.node("GatherND", x, indices, batch_dims=batch)


def scatter(g, x, value):
    require(value.dtype != np.float16)
    axis = g.axis(value)
    shape = [g.between(1, side) for side in value.shape]
    reduction = g.pick("add", "mul", *["max", "min"] * (value.dtype != np.bool_))
    indices = g.either(g.random.integers(0, value.shape[axis], shape))
    updates = g.partner(shape, value.dtype)
    return g.node("ScatterElements", x, indices, updates, axis=axis, reduction=reduction)


def triangle(g, x, value):
    require(value.ndim > 1)
    return g.node("Trilu", x, g.either(np.int64(g.between(-3, 3))), upper=g.pick(0, 1))


def extreme(g, x, value):
    require(x not in g.inexact)
    options = {"keepdims": g.pick(0, 1), "select_last_index": g.pick(0, 0, 1)}
    return g.node(g.pick("ArgMax", "ArgMin"), x, axis=g.axis(value), **options)


def top(g, x, value):
    require(x not in g.inexact)
    axis = g.axis(value)
    size = value.shape[axis]
    count = g.indices([min(size, g.pick(1, 5, g.between(1, size), g.between(1, size), size))])
    g.node("TopK", x, count, axis=axis, largest=g.pick(0, 1, 1), results=2)
    values, places = g.nodes[-1].output
    if g.chance(0.3):
        g.pool.append(values)
        return g.node("GatherElements", g.partner(value.shape, np.float32), places, axis=axis)
    return g.pick(values, places)


MOVES = {
    gather: 3,
    gather_nd: 1,
    scatter: 1,
    triangle: 1,
    extreme: 1,
    top: 2,
}
