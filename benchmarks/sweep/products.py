"""Cases that multiply by weights or by other tensors, with the arithmetic that each needs."""

from collections.abc import Iterator
from math import ceil, prod

import numpy as np

from .case import Case, Input, Op, Scaled, Shape, Weight, w, x


def conv(
    name: str,
    shape: Shape,
    outputs: int,
    window: int,
    *,
    stride: int = 1,
    dilation: int = 1,
    group: int = 1,
    transposed: bool = False,
    half: bool = False,
) -> Case:
    batch, inputs, *sides = shape
    taps = [window] * len(sides)
    fan_in = inputs // group * prod(taps)
    if transposed:
        weights, pad, pixels = (inputs, outputs // group), (window - stride + 1) // 2, prod(sides)
    else:
        weights, pad = (outputs, inputs // group), dilation * (window // 2)
        pixels = prod(ceil(side / stride) for side in sides)
    op = Op(
        "ConvTranspose" if transposed else "Conv",
        x(*shape),
        w(*weights, *taps, fan_in=fan_in),
        w(outputs),
        strides=[stride] * len(sides),
        dilations=[dilation] * len(sides),
        pads=[pad] * 2 * len(sides),
        group=group,
    )
    return Case(name, op, 2 * batch * pixels * outputs * fan_in, half)


def convolutions(n: Scaled) -> Iterator[Case]:
    maps = (n(32), 64, 128, 128)
    yield conv("conv3x3.small", (1, 64, 56, 56), 64, 3, half=True)
    yield conv("conv3x3.large", (n(16), 128, 128, 128), 128, 3, half=True)
    yield conv("conv3x3.deep", (1, 512, 7, 7), 512, 3)
    yield conv("conv3x3.odd", (n(8), 37, 149, 151), 75, 3, half=True)
    yield conv("conv3x3.to_rgb", (1, 32, n(1080), 960), 3, 3)
    yield conv("conv1x1.large", maps, 64, 1, half=True)
    yield conv("conv7x7.first", (n(32), 3, 224, 224), 64, 7, stride=2, half=True)
    yield conv("conv.dilated", (n(4), 256, 65, 65), 256, 3, dilation=12, half=True)
    yield conv("conv.groups_of_4", (n(64), 128, 56, 56), 128, 3, group=32, half=True)
    yield conv("conv.groups_of_24.small", (1, 336, 14, 14), 336, 3, group=14, half=True)
    yield conv("depthwise3x3.small", (1, 144, 56, 56), 144, 3, group=144)
    yield conv("depthwise3x3.large", maps, 64, 3, group=64, half=True)
    yield conv("depthwise5x5.odd", (n(33), 61, 127, 131), 61, 5, stride=2, group=61)
    yield conv("depthwise7x7.large", (n(64), 96, 56, 56), 96, 7, group=96, half=True)
    yield conv("depthwise31x31", (n(8), 128, 56, 56), 128, 31, group=128)
    yield conv("depthwise.multiplier", (n(16), 64, 128, 128), 128, 3, group=64)
    yield conv("transposed4x4", (n(8), 128, 64, 64), 64, 4, stride=2, transposed=True, half=True)
    yield conv("transposed3x3.odd", (n(8), 50, 75, 77), 25, 3, stride=2, transposed=True)
    yield conv("transposed.1d", (1, 256, n(4000)), 128, 16, stride=8, transposed=True)
    yield conv("conv1d.large", (1, 128, n(128000)), 128, 7, dilation=3, half=True)
    yield conv("conv1d.waveform", (n(16), 1, 160000), 64, 11, stride=5)
    yield conv("conv3d.large", (1, 32, n(64), 64, 64), 32, 3, half=True)
    yield conv("conv3d.small", (1, 128, 4, 14, 14), 128, 3)
    yield conv("depthwise3d", (n(16), 54, 16, 40, 40), 54, 3, group=54)


def matrices(n: Scaled) -> Iterator[Case]:
    def by_weights(name: str, rows: int, depth: int, columns: int, half: bool = True) -> Case:
        op = Op("MatMul", x(rows, depth), w(depth, columns, fan_in=depth))
        return Case(f"matmul.{name}", op, 2 * rows * depth * columns, half)

    def batched(name: str, batch: int, rows: int, depth: int, columns: int, half: bool) -> Case:
        op = Op("MatMul", x(batch, rows, depth), x(batch, depth, columns))
        return Case(f"matmul.{name}", op, 2 * batch * rows * depth * columns, half)

    yield by_weights("square", n(4096), 4096, n(4096))
    yield by_weights("tokens", 197, 768, n(3072))
    yield by_weights("odd", n(1001), 1003, 997)
    yield by_weights("tall", n(1 << 20), 32, 32, half=False)
    yield by_weights("vector", 1, 8192, n(8192))
    yield by_weights("16_rows", 16, 8192, n(4096))
    yield by_weights("vector.small", 1, 2048, 1000, half=False)
    yield batched("two_inputs", 1, n(2048), 2048, n(2048), half=True)
    yield batched("batched", n(96), 256, 64, 256, half=True)
    yield batched("batched_4x4", n(1 << 20), 4, 4, 4, half=False)
    yield batched("long_sum", 1, 32, n(1 << 19), 32, half=False)
    yield batched("input_by_vector", 1, n(8192), 8192, 1, half=False)


def attention(n: Scaled) -> Iterator[Case]:
    def spelled_out(name: str, heads: int, queries: int, keys: int, width: int) -> Case:
        q, k, v = (x(1, heads, tokens, width) for tokens in (queries, keys, keys))
        scores = Op("MatMul", q, Op("Transpose", k, perm=[0, 1, 3, 2]))
        op = Op("MatMul", Op("Softmax", Op("Mul", scores, width**-0.5)), v)
        return Case(f"attention.{name}", op, 4 * heads * queries * keys * width, half=True)

    yield spelled_out("197_tokens", 12, 197, 197, 64)
    yield spelled_out("1500_tokens", 6, n(1500), n(1500), 64)
    yield spelled_out("windows", n(768), 49, 49, 32)
    yield spelled_out("one_query", 32, 1, n(8192), 128)
    tokens = n(2048)
    causal = Op("Attention", *(x(1, 8, tokens, 128) for _ in range(3)), is_causal=1)
    yield Case("attention.causal", causal, 2 * 8 * tokens * tokens * 128, half=True)


def recurrent(n: Scaled) -> Iterator[Case]:
    def layer(name: str, kind: str, steps: int, batch: int, width: int, ways: int = 1) -> Case:
        gates = {"LSTM": 4, "GRU": 3}[kind] * width
        matrices = [w(ways, gates, width, fan_in=width) for _ in range(2)]
        op = Op(
            kind,
            x(steps, batch, width),
            *matrices,
            w(ways, 2 * gates, fan_in=width),
            hidden_size=width,
            direction="forward" if ways == 1 else "bidirectional",
        )
        return Case(name, op, 4 * ways * steps * batch * gates * width)

    yield layer("lstm.one_step", "LSTM", 1, 1, 128)
    yield layer("lstm.100_steps", "LSTM", n(100), 1, 256)
    yield layer("lstm.both_ways.batch_32", "LSTM", n(32), 32, 512, ways=2)
    yield layer("gru.100_steps.odd", "GRU", n(100), 3, 150)


def quantised(n: Scaled) -> Iterator[Case]:
    def dequantised(*shape: int, axis: int) -> Op:
        scales = Weight((shape[axis],), factor=1e-3)
        return Op("DequantizeLinear", Weight(shape, np.int8, 256), scales, axis=axis)

    def four_bits(name: str, rows: int, depth: int, columns: int, half: bool) -> Case:
        op = Op(
            "MatMulNBits",
            x(rows, depth),
            Weight((columns, depth // 32, 16), np.uint8, 256),
            w(columns, depth // 32, fan_in=depth),
            domain="com.microsoft",
            K=depth,
            N=columns,
            bits=4,
            block_size=32,
        )
        return Case(name, op, 2 * rows * depth * columns, half)

    columns = n(16384)
    vector = Op("MatMul", x(1, 8192), dequantised(8192, columns, axis=1))
    yield Case("int8.matmul.vector", vector, 2 * 8192 * columns)
    tokens = Op("MatMul", x(n(128), 768), dequantised(768, 3072, axis=1))
    yield Case("int8.matmul.tokens", tokens, 2 * n(128) * 768 * 3072, half=True)
    layer = Op("Conv", x(1, 256, 14, 14), dequantised(256, 256, 3, 3, axis=0), pads=[1] * 4)
    yield Case("int8.conv3x3", layer, 2 * 14 * 14 * 256 * 256 * 9)
    # Small values, since ONNX Runtime's sums of two products saturate on some processors.
    integers = Op("MatMulInteger", Input((n(512), 1024), np.uint8), Weight((1024, 1024), np.int8))
    yield Case("int8.matmul.integers", integers, 2 * n(512) * 1024 * 1024)
    yield four_bits("int4.matmul.vector", 1, 8192, n(24576), half=True)
    yield four_bits("int4.matmul.tokens", n(128), 2048, 2048, half=False)


FAMILIES = [convolutions, matrices, attention, recurrent, quantised]
