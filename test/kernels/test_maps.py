"""The ways in which a large map's elements are dealt out to threads."""

import numpy as np
from onnx import TensorProto


def test_transposes(layers, check):
    for shape, order in [
        ((256, 288), (1, 0)),
        ((271, 263), (1, 0)),
        ((1, 150, 151, 3), (0, 3, 1, 2)),
        ((2, 40, 30, 33), (0, 2, 3, 1)),
        ((9, 11, 8, 13, 7), (4, 3, 2, 1, 0)),
        ((2, 133, 19, 15), (0, 3, 2, 1)),
    ]:
        y = layers.node("Transpose", layers.input(*shape), perm=order)
        layers.outputs += [y, layers.node("Cast", y, to=TensorProto.FLOAT16)]
    assert set(check(precision="fp16")) == {"map.linear"}


def test_resampling_shares_work_between_channels(layers, check):
    for shape, factor, options in [
        ((2, 11, 20, 23), 3.3, {"mode": "linear"}),
        ((1, 3, 80, 80), 2.5, {"mode": "cubic"}),
        ((1, 5, 390, 400), 0.3, {"mode": "linear", "antialias": 1}),
    ]:
        scales = layers.constant(np.float32([1, 1, factor, factor]))
        layers.outputs.append(layers.node("Resize", layers.input(*shape), "", scales, **options))
    layers.outputs.append(layers.node("LRN", layers.input(2, 13, 60, 51), size=5, alpha=0.5))
    assert set(check()) == {"map.linear"}


def test_a_workgroup_samples_whole_planes(layers, check):
    # The second has too few planes for that, and the odd channel leaves a pair incomplete.
    for batch, channels in [(5, 27), (1, 50)]:
        x, grid = layers.input(batch, channels, 23, 30), layers.input(batch, 38, 37, 2)
        layers.outputs.append(layers.node("GridSample", x, grid))
    assert check() == ["map.linear"] * 2


def test_enlarging_by_a_whole_factor_shares_loads_along_rows(layers, check):
    for shape, factors in [((2, 5, 32, 64), (2, 2)), ((1, 3, 45, 51), (3, 5))]:
        x = layers.node("Cast", layers.input(*shape), to=TensorProto.FLOAT16)
        for source in (layers.input(*shape), x):
            scales = layers.constant(np.float32([1, 1, *factors]))
            layers.outputs.append(layers.node("Resize", source, "", scales, mode="linear"))
        layers.outputs.append(layers.node("Resize", layers.input(*shape), "", scales, mode="cubic"))
    assert set(check(precision="fp16")) == {"map.linear"}


def test_blocks_of_channels_become_planes(layers, check, precision):
    y = layers.conv(layers.input(2, 3, 50, 54), 3, 14, (1, 1))
    layers.outputs += [layers.node("Relu", y), layers.node("Neg", y)]
    assert check(precision=precision).count("map.linear") == 2


def test_a_thread_takes_several_vectors(layers, check):
    x = layers.input(7, 75_011)
    layers.outputs += [layers.node("Neg", x), layers.node("Greater", x, layers.input(7, 1))]
    layers.outputs.append(layers.node("Cast", x, to=TensorProto.INT64))
    assert check() == ["map.linear"] * 3
