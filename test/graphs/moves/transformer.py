"""The patterns of transformers, in the several spellings that exporters give them."""

import numpy as np

from ..builder import require


def linear(g, x, outputs, bias):
    depth, dtype = g.values[x].shape[-1], g.values[x].dtype
    x = g.node("MatMul", x, g.weight(g.noise((depth, outputs), depth**-0.5).astype(dtype)))
    if not bias:
        return x
    return g.node("Add", *g.random.permutation([x, g.constant(g.data(outputs, dtype))]).tolist())


def siblings(g, x, value):
    """Several products of one input, as in a gated feed-forward layer."""
    require(value.ndim > 1 and value.dtype.kind == "f")
    side = g.pick(4, 7, 16, 32)
    gate, up = (linear(g, x, side, g.chance(0.5)) for _ in range(2))
    if g.chance(0.3):
        g.pool.append(linear(g, x, g.pick(side, 5, 24), g.chance(0.5)))
    if g.chance(0.3):
        g.pool.append(gate)
        return up
    return g.node("Mul", g.node("Mul", gate, g.node("Sigmoid", gate)), up)


def statistic(g, operator, x, axis):
    """A reduction to combine with `x` again. Now and then it only resembles the usual one."""
    value = g.values[x]
    if g.chance(0.1):
        axis = g.axis(value)
    rest = np.delete(value.shape, axis)
    # Without its axis, it may still broadcast, but along other axes.
    fits = all(side in (1, other) for side, other in zip(rest, value.shape[1:], strict=True))
    return g.node(operator, x, g.indices([axis]), keepdims=int(not fits or g.chance(0.7)))


def spelled_softmax(g, x, value):
    require(value.dtype.kind == "f")
    axis = g.axis(value)
    if g.chance(0.7):
        x = g.node("Sub", x, statistic(g, "ReduceMax", x, axis))
    powers = g.node("Exp", x)
    total = statistic(g, "ReduceSum", powers, axis)
    return g.node("Div", powers, total) if g.chance(0.7) else g.node("Sub", x, g.node("Log", total))


def layer_norm(g, x, value):
    require(value.ndim > 1 and value.dtype.kind == "f")
    axis, is_spelled = g.pick(-1, -1, g.axis(value)), g.chance(0.6)
    require(value.shape[axis] > 3 and value.std(axis).min() > 0.1)
    shape = value.shape[axis:]
    if is_spelled:
        shape = [shape[0], *[1] * (len(shape) - 1)]
    scale, bias = (g.constant(g.data(shape, value.dtype)) for _ in range(2))
    if not is_spelled:
        return g.node("LayerNormalization", x, scale, *g.pick([], [bias]), axis=axis)
    # Without the mean, it is an RMS normalisation.
    if g.chance(0.6):
        x = g.node("Sub", x, statistic(g, "ReduceMean", x, axis))
    square = g.node(*g.pick(("Pow", x, g.scalar(2, x)), ("Mul", x, x)))
    variance = statistic(g, "ReduceMean", square, axis)
    spread = g.node("Sqrt", g.node("Add", variance, g.scalar(1e-3, x)))
    if g.chance(0.6):
        x = g.node("Div", x, spread)
    else:
        x = g.node("Mul", x, g.node("Reciprocal", spread))
    x = g.node("Mul", x, scale)
    return g.node("Add", x, bias) if g.chance(0.6) else x


def normalized_product(g, x, value):
    x = layer_norm(g, x, value)
    y = linear(g, x, g.pick(5, 16, 40, value.shape[-1]), g.chance(0.5))
    return g.node("Add", x, y) if g.values[x].shape == g.values[y].shape else y


def gelu(g, x, value):
    require(value.dtype.kind == "f")
    if g.chance(0.3):
        return g.node("Gelu", x, approximate=g.pick("none", "tanh"))
    if g.chance(0.6):
        step = g.node("Erf", g.node("Div", x, g.scalar(2**0.5, x)))
    else:
        cube = g.node("Mul", g.node("Pow", x, g.scalar(3, x)), g.scalar(0.044715, x))
        step = g.node("Tanh", g.node("Mul", g.node("Add", x, cube), g.scalar(0.7978846, x)))
    step, half = g.node("Add", step, g.scalar(1, x)), g.scalar(0.5, x)
    first, second = g.pick((half, step), (step, half))
    return g.node("Mul", g.node("Mul", x, first), second)


def feed_forward(g, x, value):
    require(value.ndim > 1 and value.dtype.kind == "f")
    hidden = linear(g, x, g.pick(9, 16, 48, 64), bias=True)
    y = linear(g, gelu(g, hidden, g.values[hidden]), value.shape[-1], bias=True)
    return g.node("Add", x, y)


def project(g, x, sides):
    """Queries, keys and values, each [batch, tokens, side]."""
    bias, value = g.chance(0.6), g.values[x]
    shapes = [[len(value), value.shape[1], sides[0]]]
    spelling = g.pick("siblings", "siblings", "packed", "cross", "given", "given")
    if spelling == "packed":
        g.node("Split", linear(g, x, sum(sides), bias), g.indices(sides), axis=-1, results=3)
        return g.nodes[-1].output
    if spelling == "siblings":
        return [linear(g, x, side, bias) for side in sides]
    tokens = g.pick(g.length(), g.length(), g.between(66, 150))
    shapes += [[len(value), tokens, side] for side in sides[1:]]
    if spelling == "given":
        return [linear(g, x, sides[0], bias), *(g.partner(s, value.dtype) for s in shapes[1:])]
    memory = g.feed(g.data([len(value), tokens, g.pick(5, 16)], value.dtype))
    return [linear(g, *pair, bias) for pair in zip((x, memory, memory), sides, strict=True)]


def mask(g, scores, may_hide_all):
    value = g.values[scores]
    batch, heads, (queries, keys) = len(value), value.shape[1:-2], value.shape[-2:]
    causal = np.tri(queries, keys, max(keys - queries, 0), bool)
    padding = g.random.random((batch, *[1] * len(heads), 1, keys)) < 0.7
    padding[..., g.between(0, keys - 1)] = True
    visible = g.pick(causal, padding)
    low = value.dtype.type(g.pick(-np.inf, -1e4, np.finfo(value.dtype).min / 2))
    if may_hide_all:
        visible, low = causal & padding, value.dtype.type(-np.inf)
    spelling = g.pick("add", "add", "where", "bias")
    if spelling == "bias":
        return g.node("Add", scores, g.either(g.data((*heads, queries, keys), value.dtype)))
    if spelling == "where":
        shown = g.pick((visible, scores, g.constant(low)), (~visible, g.constant(low), scores))
        return g.node("Where", g.either(shown[0]), *shown[1:], masked=True)
    addend = g.either(np.where(visible, value.dtype.type(0), low))
    return g.node("Add", *g.pick((scores, addend), (addend, scores)), masked=True)


def attention(g, x, value):
    require(value.ndim > 1 and value.dtype.kind == "f")
    if value.ndim != 3:
        batch = len(value) if value.ndim > 3 else 1
        x = g.node("Reshape", x, g.indices([batch, -1, value.shape[-1]]))
    batch, tokens, width = g.values[x].shape
    require(tokens <= 150)
    heads, depth = g.pick(1, 2, 2, 3, 4), g.pick(3, 4, 8, 16, 16, 20, 32, 64)
    # Several heads may share their keys and values.
    shared = g.pick(heads, heads, heads, 1, 2 - heads % 2)
    value_depth = g.pick(depth, depth, depth, 5, 16)
    past = g.length() if g.chance(0.2) else 0
    q, k, v = project(g, x, [heads * depth, shared * depth, shared * value_depth])
    # The heads may be an axis of their own, or part of the batch.
    leading = [batch * heads] if g.chance(0.2) else [batch, heads]

    def transposed(y):
        axes = list(range(len(leading) + 2))
        return g.node("Transpose", y, perm=[*axes[:-2], *axes[:-3:-1]])

    def split_heads(y, count, side, past=0, is_key=False):
        y = g.node("Reshape", y, g.indices([batch, -1, count, side]))
        if is_key and not past and count == heads and len(leading) == 2 and g.chance(0.7):
            return g.node("Transpose", y, perm=[0, 2, 3, 1])
        y = g.node("Transpose", y, perm=[0, 2, 1, 3])
        if past:
            y = g.node("Concat", g.feed(g.data((batch, count, past, side), value.dtype)), y, axis=2)
        if count != heads:
            y = g.node("Unsqueeze", y, g.indices([2]))
            y = g.node("Expand", y, g.indices([heads // count, 1, 1]))
        if count != heads or len(leading) == 1:
            y = g.node("Reshape", y, g.indices([*leading, -1, side]))
        return transposed(y) if is_key else y

    q = split_heads(q, heads, depth)
    k = split_heads(k, shared, depth, past, is_key=True)
    v = split_heads(v, shared, value_depth, past)
    scaled = g.pick("scores", "scores", "quotient", "queries", "both", "nowhere")
    if scaled == "queries":
        q = g.node("Mul", q, g.scalar(depth**-0.5, x))
    if scaled == "both":
        q, k = (g.node("Mul", y, g.scalar(depth**-0.25, x)) for y in (q, k))
    scores = g.node("MatMul", q, k)
    if scaled == "scores":
        scores = g.node("Mul", scores, g.scalar(depth**-0.5, x))
    if scaled == "quotient":
        scores = g.node("Div", scores, g.scalar(depth**0.5, x))
    # PyTorch gives zeros to a query whose keys are all hidden.
    is_guarded = g.chance(0.2)
    if g.chance(0.6):
        scores = mask(g, scores, is_guarded)
    # A softmax along the queries looks like attention, and is none.
    weights = g.node("Softmax", scores, axis=-2 if g.chance(0.05) else -1, masked=is_guarded)
    if is_guarded:
        weights = g.node("Where", g.node("IsNaN", weights), g.scalar(0, x), weights)
    if g.chance(0.15):
        y = transposed(g.node("MatMul", transposed(v), transposed(weights)))
    else:
        y = g.node("MatMul", weights, v)
    if g.chance(0.15):
        return y
    if len(leading) == 1:
        y = g.node("Reshape", y, g.indices([batch, heads, tokens, -1]))
    y = g.node("Reshape", g.node("Transpose", y, perm=[0, 2, 1, 3]), g.indices([0, 0, -1]))
    return g.node("Add", linear(g, y, width, bias=True), x) if g.chance(0.4) else y


MOVES = {
    attention: 3,
    siblings: 1,
    layer_norm: 2,
    normalized_product: 2,
    spelled_softmax: 1,
    gelu: 1,
    feed_forward: 1,
}
