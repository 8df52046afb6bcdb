"""Every convolution kernel, forced, on seeded random shapes and tiles."""

import numpy as np
import pytest
from onnx import TensorProto

from layers import MICROSOFT, operations

COUNT = 6


@pytest.mark.parametrize("variant", ["generic", "1x1", "precise", "precise_1x1", "shared"])
def test_direct(layers, check, variant, precision):
    layers.outputs = [layers.random_conv(pointwise="1x1" in variant) for _ in range(COUNT)]
    assert check(f"conv.{variant}", precision=precision) == [f"conv.{variant}"] * COUNT


def test_columns(layers, check, precision):
    for rank in (2, 2, 2, 2, 3):
        groups, inputs, outputs = layers.pick(1, 3), layers.between(2, 19), layers.between(1, 8)
        window = [*layers.between(1, 2, rank - 2), layers.between(3, 6), layers.between(1, 4)]
        sides = [*layers.between(2, 3, rank - 2), layers.pick(33, 40, 47), layers.between(85, 95)]
        x = layers.input(layers.pick(1, 2), groups * inputs, *sides)
        geometry = {"pads": layers.between(0, 2, 2 * rank)}
        for name in ("strides", "dilations"):
            geometry[name] = [1] * (rank - 1) + [layers.pick(1, 2)]
        y = layers.conv(x, groups * inputs, groups * outputs, window, groups, **geometry)
        layers.outputs.append(y)
    assert check("conv.column", precision=precision).count("conv.column") == 5


@pytest.mark.parametrize("is_last", [False, True])
def test_planes(layers, check, is_last, precision):
    for _ in range(COUNT):
        few, many = layers.between(2, 8), layers.between(2, 20)
        y = layers.random_conv(channels=layers.pick((few, many), (many, few)))
        layers.outputs.append(y if is_last else layers.node("Softmax", y, axis=1))
    layers.outputs.append(layers.random_conv(group=1, channels=(1, 16)))
    assert check("conv.planes", precision=precision).count("conv.planes") == COUNT + 1


def add_layers_of_whole_runs(layers):
    """Layers from fp16 inputs to fp16 outputs, on maps whose rows are pairs or fours of pixels."""
    for size, stride in [(1, 1), (1, 1), (3, 1), (3, 1), (5, 1), (3, 2)]:
        inputs, outputs = layers.between(5, 40, 2)
        sides = [*layers.pick([], [layers.between(5, 20)]), stride * layers.pick(8, 14, 28, 36, 66)]
        x = layers.feed(layers.noise((layers.pick(1, 2), inputs, *sides)).astype(np.float16))
        geometry = {"strides": [stride] * len(sides), "pads": [size // 2] * 2 * len(sides)}
        x = layers.node("Cast", x, to=TensorProto.FLOAT)
        y = layers.conv(x, inputs, outputs, [size] * len(sides), **geometry)
        layers.outputs.append(layers.node("Cast", layers.node("Relu", y), to=TensorProto.FLOAT16))


def add_layer_to_fp16(layers):
    y = layers.conv(layers.input(1, 6, 9, 12), 6, 20, (1, 1))
    layers.outputs.append(layers.node("Cast", y, to=TensorProto.FLOAT16))


@pytest.mark.parametrize("kernel", ["conv.tiled", "conv.planes"])
def test_scalar_units_write_an_fp16_output_themselves(layers, check, roomy_profile, kernel):
    add_layer_to_fp16(layers)
    assert check(kernel, precision="fp16", profile=roomy_profile) == [kernel]


def test_matrix_units_write_an_fp16_output_themselves(layers, check, matrix_profile):
    add_layer_to_fp16(layers)
    assert check("conv.matrix", precision="fp16", profile=matrix_profile) == ["conv.matrix"]


def test_tiled_on_runs_of_pixels(layers, check, roomy_profile):
    add_layers_of_whole_runs(layers)
    assert check("conv.tiled", precision="fp16", profile=roomy_profile).count("conv.tiled") == 6


def test_matrix_on_runs_of_pixels(layers, check, matrix_profile):
    add_layers_of_whole_runs(layers)
    assert check("conv.matrix", precision="fp16", profile=matrix_profile).count("conv.matrix") == 6


@pytest.mark.parametrize("pointwise", [False, True])
def test_tiled(layers, check, roomy_profile, pointwise, precision):
    layers.outputs = [layers.random_conv(pointwise) for _ in range(COUNT)]
    layers.outputs.append(layers.random_conv(pointwise, group=1, channels=(3, 20)))
    assert set(check("conv.tiled", precision=precision, profile=roomy_profile)) == {"conv.tiled"}


@pytest.mark.parametrize("variant", ["f23", "f43"])
@pytest.mark.parametrize("kernel", ["winograd.input", "winograd.fused"])
def test_winograd(layers, check, roomy_profile, variant, kernel, precision):
    for _ in range(3):
        inputs, outputs = layers.between(2, 40, 2)
        x = layers.input(layers.pick(1, 2), inputs, *layers.between(3, 30, 2))
        y = layers.conv(x, inputs, outputs, (3, 3), pads=layers.between(0, 2, 4))
        layers.outputs.append(layers.node("Relu", y))
    kernels = check(f"winograd.{variant}", kernel, precision=precision, profile=roomy_profile)
    assert kernels.count(kernel) == 3


@pytest.mark.parametrize("gates", [0, 1])
def test_winograd_apart_needs_a_spare_binding(layers, check, target, gates):
    y = layers.conv(x := layers.input(1, 96, 16, 16), 96, 96, (3, 3), pads=[1] * 4)
    for _ in range(gates):
        y = layers.node("Mul", y, layers.input(1, 96, 16, 16))
    layers.outputs.append(layers.node("Add", y, x))
    has_spare = gates == 0 or target[0] != "portable"
    assert ("winograd.output" in check("winograd.f43", "winograd.output")) == has_spare


def test_the_halves_of_a_split_block_are_not_copied(layers, check):
    whole = layers.conv(layers.input(1, 8, 9, 9), 8, 16, (1, 1))
    halves = [
        layers.node("Slice", whole, *(layers.constant([n]) for n in (start, start + 8, 1)))
        for start in (0, 8)
    ]
    inner = layers.node("Add", layers.conv(halves[1], 8, 8, (3, 3), pads=[1] * 4), halves[1])
    layers.outputs.append(layers.conv(layers.node("Concat", *halves, inner, axis=1), 24, 8, (1, 1)))
    assert operations(check()) == ["conv"] * 3


@pytest.mark.parametrize("pointwise", [False, True])
def test_matrix(layers, check, matrix_profile, pointwise):
    layers.outputs = [layers.random_conv(pointwise) for _ in range(COUNT)]
    layers.outputs.append(layers.random_conv(pointwise, group=1, channels=(3, 20)))
    layers.outputs.append(layers.random_conv(pointwise, group=2, channels=(64, 32)))
    assert set(check("conv.matrix", precision="fp16", profile=matrix_profile)) == {"conv.matrix"}


def test_matrix_on_strided_planes(layers, check, matrix_profile):
    for inputs, size, stride in [(3, 7, 2), (3, 4, 4), (1, 3, 2), (20, 3, 2), (9, 4, 2), (8, 5, 3)]:
        x = layers.input(1, inputs, *layers.between(9, 30, 2))
        geometry = {"strides": [stride] * 2, "pads": layers.between(0, size // 2, 4)}
        layers.outputs.append(layers.conv(x, inputs, 12, (size, size), **geometry))
    assert check("conv.matrix", precision="fp16", profile=matrix_profile) == ["conv.matrix"] * 6


def add_window_stages(layers, tail):
    for _ in range(4):
        inputs, middle = layers.between(3, 40, 2)
        side, size = layers.pick(1, 3), layers.pick(2, 3, 5)
        x = layers.input(layers.pick(1, 2), inputs, *layers.between(7, 23, 2))
        y = layers.node("Relu", layers.conv(x, inputs, middle, (side, side), pads=[side // 2] * 4))
        window = {"pads": layers.between(0, 1, 4), "strides": layers.between(1, 2, 2)}
        if tail == "depthwise":
            y = layers.conv(y, middle, middle, (size, size), group=middle, **window)
        else:
            operator = layers.pick("MaxPool", "AveragePool")
            y = layers.node(operator, y, kernel_shape=(size, size), **window)
        layers.outputs.append(layers.conv(y, middle, 3, (1, 1)))


@pytest.mark.parametrize("tail", ["depthwise", "pool"])
def test_tiled_with_a_window_stage(layers, check, roomy_profile, tail):
    add_window_stages(layers, tail)
    assert check(f"conv.tiled_{tail}", profile=roomy_profile).count(f"conv.tiled_{tail}") == 4


@pytest.mark.parametrize("tail", ["depthwise", "pool"])
def test_matrix_with_a_window_stage(layers, check, matrix_profile, tail):
    add_window_stages(layers, tail)
    kernels = check(f"conv.matrix_{tail}", precision="fp16", profile=matrix_profile)
    assert kernels.count(f"conv.matrix_{tail}") == 4


def test_depthwise(layers, check, precision):
    for _ in range(COUNT):
        channels = (1, layers.pick(1, 1, 2, 3))
        layers.outputs.append(layers.random_conv(group=layers.between(2, 21), channels=channels))
    assert set(check(precision=precision)) == {"depthwise.window"}


@pytest.mark.parametrize("kernel", ["conv.dense", "conv.dense_pair"])
def test_dense(layers, check, kernel, precision):
    for _ in range(4):
        inputs, hidden, outputs = (
            layers.between(2, 300),
            layers.between(2, 70),
            layers.between(1, 300),
        )
        x = layers.input(layers.pick(1, 3), inputs, 1, layers.pick(1, 2))
        y = layers.node("Relu", layers.conv(x, inputs, hidden, (1, 1)))
        layers.outputs.append(layers.node("Sigmoid", layers.conv(y, hidden, outputs, (1, 1))))
    assert set(check(kernel, precision=precision)) == {kernel}


def test_dense_with_weights_of_four_bits(layers, check, precision):
    for depth, block in [(32, 16), (96, 32), (1056, 32), (640, 128), (48, 16)]:
        columns, blocks = layers.between(2, 70), depth // block
        codes = layers.random.integers(256, size=(columns, blocks, block // 2), dtype=np.uint8)
        weights = [layers.constant(codes), layers.constant(layers.noise((columns, blocks), 0.02))]
        x = layers.node("LogSoftmax", layers.input(layers.pick(1, 3), depth))
        sizes = {"K": depth, "N": columns, "bits": 4, "block_size": block}
        layers.outputs.append(layers.node("MatMulNBits", x, *weights, domain=MICROSOFT, **sizes))
    assert check("matmul.dense", precision=precision).count("matmul.dense") == 5


def test_a_row_times_a_computed_matrix(layers, check, precision):
    for heads in (1, 3, 5):
        keys, width = layers.between(2, 700), layers.between(2, 90)
        values = layers.feed(layers.noise((heads, keys, width), keys**-0.5))
        layers.outputs.append(layers.node("MatMul", layers.input(heads, 1, keys), values))
    assert check("matmul.dense", precision=precision).count("matmul.dense") == 3


@pytest.mark.parametrize(
    "kernel", ["matmul.precise_1x1", "matmul.1x1", "matmul.tiled", "matmul.matrix"]
)
def test_matmul(layers, check, matrix_profile, kernel):
    for left, right in [((), ()), ((3,), ()), ((2, 1), (3,)), ((), (2,))] * 2:
        m, k, n = layers.between(1, 70, 3)
        weights = layers.noise((*right, k, n), k**-0.5)
        rhs = layers.constant(weights) if len(layers.outputs) < 4 else layers.feed(weights)
        layers.outputs.append(layers.node("MatMul", layers.input(*left, m, k), rhs))
    options = {"precision": "fp16", "profile": matrix_profile} if "matrix" in kernel else {}
    assert set(check(kernel, **options)) == {kernel}


def test_transposed(layers, check, precision):
    for _ in range(COUNT):
        rank, group = layers.pick(1, 2, 2, 3), layers.pick(1, 1, 2)
        inputs, outputs = layers.between(1, 12, 2)
        strides = layers.between(1, 3, rank)
        y = layers.node(
            "ConvTranspose",
            layers.input(layers.pick(1, 2), group * inputs, *layers.between(3, 7, rank)),
            layers.constant(layers.noise((group * inputs, outputs, *layers.between(1, 4, rank)))),
            layers.constant(layers.noise(group * outputs)),
            group=group,
            strides=strides,
            pads=layers.between(0, 1, 2 * rank),
            output_padding=[layers.between(0, stride - 1) for stride in strides],
        )
        layers.outputs.append(
            layers.node("Tanh", layers.node("Mul", y, layers.constant(np.float32(0.2))))
        )
    check(precision=precision)


def test_a_long_sum_is_divided(layers, check, precision):
    for depth, transposed in [(8192, False), (9001, False), (9001, True)]:
        left = layers.feed(layers.noise((2, 5, depth), depth**-0.5))
        if transposed:
            right = layers.node("Transpose", layers.input(7, depth), perm=[1, 0])
        else:
            right = layers.input(depth, 7)
        layers.outputs.append(layers.node("MatMul", left, right))
    assert check(precision=precision).count("reduce.rows") == 3


def test_a_matrix_times_a_vector(layers, check, precision):
    for left, right in [((), ()), ((3,), ()), ((2, 1), (3,))]:
        vector = layers.noise((*right, 45, 1), 0.15)
        rhs = layers.feed(vector) if right else layers.constant(vector)
        layers.outputs.append(layers.node("MatMul", layers.input(*left, 70, 45), rhs))
    assert set(check("matmul.dense", precision=precision)) == {"matmul.dense"}
