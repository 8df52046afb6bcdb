"""Pools, reductions, normalisations and data movement, on seeded random shapes and tiles."""

import numpy as np


def test_pools(layers, check):
    for operator in ["MaxPool", "AveragePool"] * 4:
        rank = layers.pick(1, 2, 2, 3)
        x = layers.input(layers.pick(1, 2), layers.between(1, 9), *layers.between(8, 13, rank))
        options = {"count_include_pad": layers.pick(0, 1)} if operator == "AveragePool" else {}
        window = {"kernel_shape": layers.between(2, 4, rank), "strides": layers.between(1, 3, rank)}
        pads = layers.between(0, 1, 2 * rank)
        layers.outputs.append(layers.node(operator, x, pads=pads, **window, **options))
    assert set(check()) == {"pool.window"}


def test_reductions(layers, check):
    for operator in ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd"] * 3:
        rank = layers.between(1, 4)
        axes = layers.random.permutation(rank)[: layers.between(1, rank)]
        shape = layers.between(2, {1: 900, 2: 70, 3: 17, 4: 9}[rank], rank)
        x = layers.feed(1 + layers.noise(shape, 0.02))
        layers.outputs.append(layers.node(operator, x, layers.constant(axes.astype(np.int64))))
    assert set(check()) == {"reduce.rows"}


def test_a_long_reduction_is_divided(layers, check):
    x = layers.feed(1 + layers.noise((2, 70_001)))
    layers.outputs.append(layers.node("ReduceMean", x, layers.constant([1])))
    assert check().count("reduce.rows") == 3


def test_normalisations(layers, check):
    for operator in ["Softmax", "LogSoftmax", "LayerNormalization"] * 4:
        rank = layers.between(1, 4)
        shape = layers.between(2, {1: 3000, 2: 90, 3: 17, 4: 9}[rank], rank)
        axis = layers.between(0, rank - 1)
        scale = [layers.constant(layers.noise(shape[axis:]))] if "Layer" in operator else []
        layers.outputs.append(layers.node(operator, layers.input(*shape), *scale, axis=axis))
    assert set(check()) == {"normalize.rows"}


def test_views_between_convolutions(layers, check, matrix_profile, precision):
    """A channel shuffle, split, pad, upsampling and pixel shuffle become addressing."""
    parts = [layers.conv(layers.input(1, 5, 6, 7), 5, 6, (1, 1)) for _ in range(2)]
    y = layers.node("Concat", *parts, axis=1)
    y = layers.node("Reshape", y, layers.constant([1, 2, 6, 6, 7]))
    y = layers.node("Transpose", y, perm=[0, 2, 1, 3, 4])
    y = layers.node("Reshape", y, layers.constant([1, 12, 6, 7]))
    y = layers.node("Slice", y, *(layers.constant([value]) for value in (3, 12, 1)))
    y = layers.node("Pad", y, layers.constant([0, 0, 1, 2, 0, 0, 2, 1]), mode="reflect")
    y = layers.conv(y, 9, 8, (3, 3))
    y = layers.node("Resize", y, "", layers.constant(np.float32([1, 1, 2, 2])))
    y = layers.conv(y, 8, 12, (3, 3), pads=[1] * 4)
    layers.outputs.append(layers.node("DepthToSpace", y, blocksize=2, mode="CRD"))
    assert "map.linear" not in check(precision=precision, profile=matrix_profile)


def test_an_aligned_concat_moves_nothing(layers, check, precision):
    x = layers.input(1, 4, 8, 8)
    parts = [layers.node("Relu", layers.conv(x, 4, count, (1, 1))) for count in (8, 16, 8, 8, 5)]
    layers.outputs.append(layers.conv(layers.node("Concat", *parts, axis=1), 45, 7, (1, 1)))
    assert len(check(precision=precision)) == 6


def test_a_concat_of_many_inputs_copies_each_once(layers, check):
    parts = [layers.input(layers.between(1, 3), 64) for _ in range(14)]
    layers.outputs.append(layers.node("Concat", *parts, axis=0))
    assert len(check()) <= 5


def test_an_lstm_step_is_one_kernel(layers, check, matrix_profile, precision):
    for batch in (1, 19):
        weights = [layers.constant(layers.noise((1, 36, width), 0.3)) for width in (5, 9)]
        state = layers.node("LSTM", layers.input(4, batch, 5), *weights, hidden_size=9)
        layers.nodes[-1].output.insert(0, "")
        layers.outputs.append(state)
    # Besides the products, only the gates of the last step.
    assert check(precision=precision, profile=matrix_profile).count("map.linear") == 2
