"""The kernels of transformers, as exporters spell them, on seeded random shapes and tiles."""

import re

import numpy as np
import onnx
import pytest

from harness import nnc
from layers import operations


def attend(layers, queries, keys, values, scale, mask=None, zero_nan=False):
    """Each operand is [batch, heads, rows, depth]."""
    scores = layers.node("MatMul", queries, layers.node("Transpose", keys, perm=[0, 1, 3, 2]))
    scores = layers.node("Mul", scores, layers.constant(np.float32(scale)))
    weights = layers.node("Softmax", layers.node("Add", scores, mask) if mask else scores)
    if zero_nan:
        zero = layers.constant(np.float32(0))
        weights = layers.node("Where", layers.node("IsNaN", weights), zero, weights)
    return layers.node("MatMul", weights, values)


def add_awkward_layers(layers):
    for style in ["plain", "one key head", "leading keys masked", "rows masked"]:
        batch, heads = layers.between(1, 3, 2)
        queries, keys = layers.between(1, 70), layers.between(20, 110)
        depth, value_depth = layers.between(2, 24, 2)
        key_heads = 1 if style == "one key head" else heads
        mask = layers.noise((batch, 1, queries, keys))
        mask[..., : keys - 3] = -np.inf
        if style == "rows masked":
            mask[:, :, ::3] = -np.inf
        operands = (
            layers.input(batch, heads, queries, depth),
            layers.input(batch, key_heads, keys, depth),
            layers.input(batch, key_heads, keys, value_depth),
        )
        masking = layers.feed(mask) if "masked" in style else None
        layers.outputs.append(
            attend(layers, *operands, 2 * depth**-0.5, masking, style == "rows masked")
        )


def test_attention_on_matrix_units(layers, check, matrix_profile):
    add_awkward_layers(layers)
    kernels = check("attention.matrix", precision="fp16", profile=matrix_profile)
    assert kernels == ["attention.matrix"] * 4


def test_attention_on_scalar_units(layers, check, roomy_profile, precision):
    add_awkward_layers(layers)
    kernels = check("attention.tiled", precision=precision, profile=roomy_profile)
    assert kernels == ["attention.tiled"] * 4


@pytest.mark.parametrize(
    ("style", "projections"), [("plain", 1), ("masked", 1), ("masked across", 2)]
)
def test_a_block_takes_few_kernels(layers, check, precision, style, projections):
    """Projections merge and no transpose of heads stands alone, even with only four bindings."""
    tokens, heads, depth = 37, 3, 8
    width = heads * depth

    def dense(x, has_bias=True):
        y = layers.node("MatMul", x, layers.constant(layers.noise((width, width), width**-0.5)))
        return layers.node("Add", layers.constant(layers.noise(width)), y) if has_bias else y

    def to_heads(y):
        y = layers.node("Reshape", y, layers.constant([2, -1, heads, depth]))
        return layers.node("Transpose", y, perm=[0, 2, 1, 3])

    x = layers.input(2, tokens, width)
    source = layers.input(2, tokens, width) if "across" in style else x
    operands = [to_heads(y) for y in (dense(x), dense(source, has_bias=False), dense(source))]
    mask = None
    if "masked" in style:
        # As PyTorch exports it, with a factor on the queries and on the keys.
        factor = layers.constant(np.float32(0.8))
        operands[:2] = [layers.node("Mul", y, factor) for y in operands[:2]]
        positions = layers.constant(layers.noise((heads, tokens, tokens)))
        mask = layers.node("Add", layers.input(2, 1, 1, tokens), positions)
    y = layers.node("Transpose", attend(layers, *operands, 0.3, mask), perm=[0, 2, 1, 3])
    layers.outputs.append(dense(layers.node("Reshape", y, layers.constant([2, tokens, width]))))
    kernels = check("attention.tiled", precision=precision)
    assert operations(kernels) == ["matmul"] * projections + ["attention", "matmul"]


def test_attention_over_a_map_with_its_channels_first(layers, check, precision):
    def transposed(x):
        return layers.node("Transpose", x, perm=[0, 1, 3, 2])

    packed = layers.conv(layers.input(1, 12, 7, 5), 12, 64, (1, 1))
    packed = layers.node("Reshape", packed, layers.constant([1, 2, 32, 35]))
    queries, keys, values = (
        layers.node("Slice", packed, *(layers.constant([n]) for n in (start, end, 2)))
        for start, end in [(0, 8), (8, 16), (16, 32)]
    )
    weights = layers.node("Softmax", layers.node("MatMul", transposed(queries), keys))
    y = layers.node("MatMul", values, transposed(weights))
    y = layers.node("Reshape", y, layers.constant([1, 32, 7, 5]))
    layers.outputs.append(layers.conv(y, 32, 12, (1, 1)))
    kernels = check("attention.tiled", precision=precision)
    assert operations(kernels) == ["conv", "attention", "conv"]


@pytest.mark.parametrize("operator", ["Mul", "Softmax"])
def test_scores_that_are_needed_elsewhere_are_stored(layers, check, operator):
    operands = [layers.input(1, 2, 9, 8) for _ in range(3)]
    layers.outputs.append(attend(layers, *operands, 0.5))
    layers.outputs += [node.name for node in layers.nodes if node.op_type == operator]
    assert "normalize.rows" in check()


def add_normalised_products(layers):
    for operator in ["LayerNormalization", "RMSNormalization"] * 2:
        width, rows = 8 * layers.pick(2, 4, 6, 12), layers.between(9, 50)

        def dense(x, outputs, width=width):
            weights = layers.constant(layers.noise((width, outputs), width**-0.5))
            return layers.node("MatMul", x, weights)

        x = layers.feed(4 + layers.noise((2, rows, width)))
        is_residual = len(layers.outputs) >= 2
        if is_residual:
            x = layers.node("Softmax", x)
        scale = layers.constant(layers.noise(width))
        if operator == "LayerNormalization":
            y = layers.node(operator, x, scale, layers.constant(layers.noise(width)))
        else:
            squares = layers.node("ReduceMean", layers.node("Mul", x, x), layers.constant([-1]))
            spread = layers.node("Add", squares, layers.constant(np.float32(1e-5)))
            y = layers.node("Mul", layers.node("Div", x, layers.node("Sqrt", spread)), scale)
        if is_residual:
            y = layers.node("Add", dense(y, width), y)
        else:
            y = layers.node("Reshape", y, layers.constant([2 * rows, 1, width]))
            y = dense(y, layers.between(3, 50))
        layers.outputs.append(y)


def test_normalisation_before_a_matrix_product(layers, check, matrix_profile):
    add_normalised_products(layers)
    kernels = check("matmul.matrix_normalized", precision="fp16", profile=matrix_profile)
    assert kernels.count("matmul.matrix_normalized") == 4


def test_normalisation_before_a_tiled_product(layers, check, roomy_profile):
    add_normalised_products(layers)
    kernels = check("matmul.tiled_normalized", profile=roomy_profile)
    assert kernels.count("matmul.tiled_normalized") == 4


def test_no_tile_has_more_subgroups_than_lavapipe_allows(layers, tmp_path):
    layers.outputs.append(attend(layers, *(layers.input(1, 1, 119, 8) for _ in range(3)), 0.5))
    onnx.save(layers.model(), path := tmp_path / "layers.onnx")
    listing = nnc("compile", path, "-precision=fp16", "-device=lavapipe", "-emit=candidates").stdout
    tiles = re.findall(r'subgroups_m=(\d+) subgroups_n=(\d+)"', listing)
    assert max(int(rows) * int(columns) for rows, columns in tiles) == 32
