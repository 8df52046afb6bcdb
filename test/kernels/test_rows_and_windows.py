"""Long rows and large windows, on a model's row-major inputs and on blocks of channels."""

import numpy as np
import pytest


@pytest.fixture(params=["row_major", "blocked"])
def source(request, layers):
    """Makes a map of a shape, in one of the two layouts."""

    def blocked(batch, channels, *sides):
        return layers.conv(layers.input(batch, 2, *sides), 2, channels, [1] * len(sides))

    return layers.input if request.param == "row_major" else blocked


def test_large_windows(layers, check, source):
    for operator in ["MaxPool", "AveragePool", "Conv"] * 2:
        rank, channels = layers.pick(1, 2, 2, 2, 3), layers.between(2, 9)
        window = layers.between(3, {1: 12, 2: 6, 3: 3}[rank], rank)
        sides = [size + layers.between(0, 9) for size in window[:-1]] + [layers.pick(13, 14, 16)]
        x = source(layers.pick(1, 2), channels, *sides)
        geometry = {
            "strides": layers.pick([1] * rank, layers.between(1, 4, rank)),
            "pads": layers.between(0, 2, 2 * rank),
        }
        if operator == "Conv":
            outputs = channels * layers.pick(1, 2)
            y = layers.conv(x, channels, outputs, window, channels, **geometry)
        else:
            geometry |= {"count_include_pad": layers.pick(0, 1)} if operator != "MaxPool" else {}
            y = layers.node(operator, x, kernel_shape=window, **geometry)
        layers.outputs.append(y)
    kernels = check("depthwise.window", "pool.window")
    assert sum(kernel.endswith(".window") for kernel in kernels) == 6


def test_pools_whose_windows_overlap_widely(layers, check, source):
    for operator in ["MaxPool", "AveragePool"]:
        x = source(1, 3, layers.between(9, 20), layers.pick(12, 13))
        layers.outputs.append(layers.node(operator, x, kernel_shape=[9, 8], pads=[4, 3] * 2))
    assert check("pool.window").count("pool.window") == 2


def test_pools_one_axis_at_a_time(layers, check, precision):
    for operator, sides in [
        ("MaxPool", (70, 264)),
        ("MaxPool", (layers.between(13, 40), layers.between(13, 150))),
        ("AveragePool", (layers.between(13, 40), layers.between(13, 150))),
        ("AveragePool", (2, 15, 22)),
    ]:
        flat = [0] * (len(sides) - 2)
        window = [1] * len(flat) + layers.between(7, 13, 2)
        options = {"pads": flat + layers.between(0, 6, 2) + flat + layers.between(0, 6, 2)}
        options |= {"count_include_pad": layers.pick(0, 1)} if operator != "MaxPool" else {}
        x = layers.input(2, 3, *sides)
        layers.outputs.append(layers.node(operator, x, kernel_shape=window, **options))
    assert check("pool.separable", precision=precision).count("pool.separable") == 4


def test_a_pool_of_large_tiles_is_a_reduction(layers, check, source):
    for operator in ["MaxPool", "AveragePool"]:
        x = source(2, 5, layers.between(9, 30), layers.pick(16, 19, 24))
        layers.outputs.append(layers.node(operator, x, kernel_shape=[9, 8], strides=[9, 8]))
    assert check().count("reduce.rows") == 2


@pytest.mark.parametrize(("side", "kernel"), [(40, "normalize.rows"), (160, "rescale.rows")])
def test_long_normalisations(layers, check, source, side, kernel):
    for operator in ["InstanceNormalization", "GroupNormalization"]:
        x = source(1, 6, side + layers.between(0, 5), side + layers.between(0, 5))
        # A sum of squares would cancel, as it does in ONNX Runtime's group normalisation.
        if "Instance" in operator:
            x = layers.node("Add", x, layers.constant(np.float32(20)))
        options = {"num_groups": 2} if "Group" in operator else {}
        factors = [layers.constant(layers.noise(6)) for _ in range(2)]
        layers.outputs.append(layers.node(operator, x, *factors, **options))
    assert check().count(kernel) == 2


@pytest.mark.parametrize(("length", "kernel"), [(3000, "normalize.rows"), (30000, "rescale.rows")])
def test_long_softmaxes(layers, check, length, kernel):
    for operator, axis in [("Softmax", 1), ("LogSoftmax", 1), ("LogSoftmax", 0)]:
        x = layers.noise((3, length + layers.between(0, 200)), 3)
        if operator == "Softmax":
            x[0, : length // 2] = -np.inf
        layers.outputs.append(
            layers.node(operator, layers.feed(x if axis else x.T.copy()), axis=axis)
        )
    assert check().count(kernel) == 3
