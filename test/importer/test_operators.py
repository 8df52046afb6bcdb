"""What ONNX's node tests leave out, compared with ONNX Runtime."""

import subprocess

import numpy as np
import pytest

from harness import ROOT, assert_matches, make_model, model_of, noise, reference


def check(run, body, inputs, *arguments, **weights):
    model = model_of(body, inputs, *arguments, **weights)
    assert_matches(run(model, inputs), reference(model, inputs))


def integers(dtype, *shape):
    limits = np.iinfo(dtype)
    return np.random.default_rng(shape).integers(limits.min, limits.max, shape, dtype)


def test_operator_page_is_current():
    page = subprocess.check_output(["nnc-reference", "-operators"], text=True)
    stale = "write it again: nnc-reference -operators > docs/operators.md"
    assert (ROOT / "docs/operators.md").read_text() == page, stale


@pytest.mark.parametrize(
    ("kind", "gates", "attributes"),
    [
        ("RNN", 1, ', activations=["Elu", "LeakyRelu"], activation_alpha=[2.0, 0.3]'),
        ("GRU", 3, ""),
        ("GRU", 3, ", linear_before_reset=1"),
        ("LSTM", 4, ", clip=0.7"),
        ("LSTM", 4, ", input_forget=1"),
    ],
)
def test_recurrent_layer_of_uneven_sequences(run, kind, gates, attributes):
    inputs = {"x": noise(4, 3, 2), "lengths": np.int32([4, 1, 3]), "h": noise(2, 3, 5)}
    weights = {"w": noise(2, gates * 5, 2), "r": noise(2, gates * 5, 5), "b": noise(2, gates * 10)}
    operands, outputs = "x, w, r, b, lengths, h", "y, last"
    if kind == "LSTM":
        weights |= {"c": noise(2, 3, 5, seed=1), "p": noise(2, 15)}
        operands, outputs = operands + ", c, p", outputs + ", cell"
    node = f'{outputs} = {kind}<hidden_size=5, direction="bidirectional"{attributes}>({operands})'
    check(run, node, inputs, outputs, **weights)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhqd,bkhd->bhqk", [(2, 3, 4, 5), (2, 6, 3, 5)]),
        ("...ij,...jk", [(2, 1, 3, 4), (1, 5, 4, 2)]),
        ("ij,jk,kl->li", [(2, 3), (3, 4), (4, 5)]),
        ("iij,k->kj", [(3, 3, 2), (4,)]),
    ],
)
def test_einsum(run, equation, shapes):
    inputs = {f"x{index}": noise(*shape) for index, shape in enumerate(shapes)}
    check(run, f'y = Einsum<equation="{equation}">({", ".join(inputs)})', inputs)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("mapping", ["pytorch_half_pixel", "align_corners", "asymmetric"])
def test_resize_up_and_down(run, mode, mapping):
    node = f'y = Resize<mode="{mode}", coordinate_transformation_mode="{mapping}">(x, , , sizes)'
    check(run, node, {"x": noise(2, 3, 6, 11)}, sizes=[2, 3, 14, 4])


@pytest.mark.parametrize("scale", [1.7, 1.1, 0.3])
def test_nearest_takes_a_scale_as_it_was_meant(run, scale):
    node = 'y = Resize<coordinate_transformation_mode="asymmetric", nearest_mode="floor">(x, , s)'
    inputs = {"x": np.arange(33, dtype=np.float32)}
    y = run(model_of(node, inputs, s=np.float32([scale])), inputs)["y"]
    assert y.tolist() == [10 * i // round(10 * scale) for i in range(int(33 * scale))]


@pytest.mark.parametrize(
    ("producer", "mapping", "scale", "expected"),
    [
        ("pytorch", "align_corners", 0.6, [0, 3]),
        ("other", "align_corners", 0.6, [0, 3 / 1.4]),
        ("pytorch", "asymmetric", 1.2, [0, 1, 2, 3]),
        ("other", "asymmetric", 1.2, [0, 1 / 1.2, 2 / 1.2, 3 / 1.2]),
    ],
)
def test_resize_to_a_fractional_size(run, producer, mapping, scale, expected):
    node = f'y = Resize<mode="linear", coordinate_transformation_mode="{mapping}">(x, , scales)'
    inputs = {"x": np.float32([0, 1, 2, 3])}
    model = model_of(node, inputs, scales=np.float32([scale]))
    model.producer_name = producer
    assert_matches(run(model, inputs)["y"], np.float32(expected))


@pytest.mark.parametrize(
    ("opset", "mapping"),
    [(11, "tf_half_pixel_for_nn"), (19, "half_pixel"), (19, "asymmetric")],
)
def test_resize_by_whole_factors(run, opset, mapping):
    x = noise(2, 1, 5, 8)
    # The end of one row must not reach the start of the next. Where a neighbour's weight is zero,
    # ONNX leaves open whether its NaN shows.
    if mapping != "asymmetric":
        x[0, 0, :, -1] = np.nan
    node = f'y = Resize<mode="linear", coordinate_transformation_mode="{mapping}">(x, roi, scales)'
    check(run, node, {"x": x}, opset=opset, roi=np.float32([]), scales=np.float32([1, 1, 3, 4]))


@pytest.mark.parametrize(
    ("opset", "node"),
    [
        (7, 'Upsample<mode="linear", scales=[1.0, 1.0, 2.0, 3.0]>(x)'),
        (7, "Pad<pads=[0,0,1,-1,0,0,-2,2], value=3.0>(x)"),
        (9, "Slice<starts=[1,-3], ends=[100,-1], axes=[1,3]>(x)"),
        (9, "Clip<min=-0.5>(x)"),
        (11, "Softmax<axis=2>(x)"),
        (11, "Hardmax(x)"),
        (11, "LayerNormalization<axis=0>(x, x)"),
        (11, "ReduceSum<axes=[-1,1], keepdims=0>(x)"),
        (11, "GlobalLpPool<p=3>(x)"),
        (12, 'MaxPool<kernel_shape=[2,3], strides=[2,2], auto_pad="SAME_LOWER">(x)'),
    ],
)
def test_older_opset(run, opset, node):
    check(run, f"y = {node}", {"x": noise(2, 3, 4, 5)}, "y", opset)


@pytest.mark.parametrize("attributes", ["", ", ceil_mode=1", ", pads=[1,1,1,1]"])
def test_unpooling_undoes_a_pool_of_odd_sides(run, attributes):
    window = "kernel_shape=[2,2], strides=[2,2]"
    body = f"v, i = MaxPool<{window}{attributes}>(x) s = Shape(x) y = MaxUnpool<{window}>(v, i, s)"
    x = noise(1, 2, 5, 7)
    v, y = run(model_of(body, {"x": x}, "v, y"), {"x": x}).values()
    np.testing.assert_array_equal(y, np.where(np.isin(x, v), x, 0))


def test_range_of_floats_stops_before_its_limit(run):
    ends = dict(zip(["start", "limit", "step"], np.float32([0.1, 1.1, 0.25]), strict=True))
    check(run, "r = Range(start, limit, step)  y = Add(x, r)", {"x": noise(1)}, **ends)


def test_long_fourier_transform(run):
    x = noise(2, 1200, 1)
    exact = np.fft.rfft(x[..., 0].astype(float))
    y = run(model_of("y = DFT<onesided=1>(x)", {"x": x}), {"x": x})["y"]
    assert_matches(y, np.stack([exact.real, exact.imag], -1).astype(np.float32))


def test_determinant_needs_pivots(run):
    check(run, "y = Det(x)", {"x": noise(3, 5, 5) * (1 - np.eye(5, dtype="f"))})


def test_local_functions_pass_on_attributes(run):
    header = '<domain: "local", opset_import: ["": 21, "local": 1]>'
    functions = f"""
        {header} inner <slope: float = 0.5> (a) => (b) {{ b = LeakyRelu<alpha: float = @slope>(a) }}
        {header} outer <s> (a) => (b) {{ t = local.inner<slope: float = @s>(a) b = local.inner(t) }}
    """
    x = noise(7)
    model = model_of("y = local.outer<s=0.25>(x)", {"x": x}, functions=functions)
    assert_matches(run(model, {"x": x})["y"], np.where(x < 0, x / 8, x))


@pytest.mark.parametrize("sign", [1, -1])
def test_branch_on_the_data(run, sign):
    body = """
        total = ReduceSum<keepdims=0>(x)  positive = Greater(total, zero)
        y = If<then_branch = t () => (float[3] a) { a = Exp(x) },
               else_branch = e () => (float[3] b) { b = Neg(x) }>(positive)
    """
    check(run, body, {"x": sign * np.float32([1, 2, 3])}, zero=np.float32(0))


def test_dead_branch_is_not_imported(run):
    body = """y = If<then_branch = t () => (float[3] a) { a = Neg(x) },
                     else_branch = e () => (float[3] b) { b = Unheard(x) }>(yes)"""
    x = noise(3)
    assert_matches(run(model_of(body, {"x": x}, yes=True), {"x": x})["y"], -x)


def test_loop_stops_on_the_data(run):
    body = """y = Loop<body = b (int64 i, bool c, float v) => (bool go, float w) {
                  w = Add(v, v)  go = Less(w, limit) }>(count, yes, x)"""
    check(run, body, {"x": np.array(3, "f")}, count=10, yes=True, limit=np.float32(20))


def test_sequences_inside_the_model(run):
    body = """
        parts = SplitToSequence<axis=1, keepdims=0>(x)  last = SequenceAt(parts, minus_one)
        fewer = SequenceErase(parts, one)  more = SequenceInsert(fewer, last, one)
        y = ConcatFromSequence<axis=0, new_axis=1>(more)
    """
    check(run, body, {"x": noise(2, 4, 3)}, one=1, minus_one=-1)


def test_integer_convolution_is_exact(run):
    node = "y = ConvInteger<group=2, pads=[1,0,2,1], strides=[2,1], dilations=[1,2]>(x, w, xz, wz)"
    weights = {"w": integers("u1", 6, 200, 3, 3) | 192, "xz": np.uint8(3), "wz": np.uint8(1)}
    check(run, node, {"x": integers("u1", 2, 400, 5, 6) | 192}, **weights)


@pytest.mark.parametrize(
    ("attributes", "x", "w"),
    [
        ("group=5, pads=[1,1,1,1]", (1, 5, 6, 7), (5, 1, 3, 3)),
        ("strides=[2]", (2, 3, 9), (7, 3, 2)),
        ('auto_pad="SAME_UPPER"', (1, 6, 3, 4, 5), (3, 6, 2, 3, 1)),
    ],
)
def test_integer_convolution_of_other_forms(run, attributes, x, w):
    node = f"y = ConvInteger<{attributes}>(x, w, z, z)"
    check(run, node, {"x": integers("u1", *x)}, w=integers("u1", *w), z=np.uint8(131))


QUANTIZED = {"s": np.float32(0.0213), "z": np.uint8(120), "t": np.float32(0.0371)}


@pytest.mark.parametrize(
    "node",
    [
        "QLinearAdd(x, s, z, other, t, z, t, z)",
        "QLinearMul(x, s, z, other, t, z, t, z)",
        "QLinearSigmoid(x, s, z, s, z)",
        "QLinearLeakyRelu<alpha=0.2>(x, s, z, t, z)",
        "QLinearGlobalAveragePool(x, s, z, t, z)",
        "QLinearAveragePool<kernel_shape=[2,2]>(x, s, z, t, z)",
        "QLinearConcat<axis=1>(t, z, x, s, z, other, t, z)",
    ],
)
def test_microsoft_quantized_operator(run, node):
    x = integers("u1", 1, 3, 4, 5)
    check(run, f"y = com.microsoft.{node}", {"x": x}, other=x[:, ::-1].copy(), **QUANTIZED)


def test_microsoft_quantized_gemm(run):
    node = "y = com.microsoft.QGemm<transB=1>(x, s, z, w, ws, wz, bias)"
    weights = {"w": integers("u1", 4, 9), "ws": np.abs(noise(4)), "wz": integers("u1", 4)}
    check(
        run, node, {"x": integers("u1", 3, 9)}, bias=np.int32([1, 2, 3, 4]), **weights, **QUANTIZED
    )


@pytest.mark.parametrize("zeros", ["", ", zeros"])
def test_four_bit_weights(run, zeros):
    node = f"y = com.microsoft.MatMulNBits<K=40, N=6, bits=4, block_size=16>(x, w, scales{zeros})"
    weights = {"w": integers("u1", 6, 3, 8), "scales": noise(18), "zeros": integers("u1", 12)}
    check(run, node, {"x": noise(1, 5, 40)}, **weights)


@pytest.mark.parametrize(
    "node",
    [
        "com.microsoft.Gelu(x)",
        "com.microsoft.BiasGelu(x, a)",
        "com.microsoft.FastGelu(x, a)",
        "com.microsoft.QuickGelu(x)",
        "com.microsoft.SkipLayerNormalization(x, x, a, b, a)",
        "com.microsoft.SkipSimplifiedLayerNormalization(x, x, a, b)",
        "SimplifiedLayerNormalization(x, a)",
    ],
)
def test_fused_operator_of_onnx_runtime(run, node):
    check(run, f"y = {node}", {"x": noise(2, 3, 8)}, a=noise(8), b=noise(8, seed=1))


@pytest.mark.parametrize(
    ("node", "shapes"),
    [
        (
            'FusedConv<activation="Clip", activation_params=[-1.0, 2.0]>',
            [(1, 3, 5, 4), (2, 3, 2, 2)],
        ),
        ('FusedConv<activation="Relu">', [(1, 3, 5, 4), (2, 3, 1, 1), (2,), (1, 2, 5, 4)]),
        (
            'FusedGemm<activation="LeakyRelu", activation_alpha=0.3, transB=1>',
            [(3, 4), (5, 4), (5,)],
        ),
        ("FusedMatMul<alpha=0.5, transB=1>", [(2, 3, 4), (2, 5, 4)]),
        ("FusedMatMul<transA=1, transBatchA=1>", [(4, 2, 6, 3), (2, 6, 4, 5)]),
    ],
)
def test_fused_product_of_onnx_runtime(run, node, shapes):
    inputs = {f"x{index}": noise(*shape) for index, shape in enumerate(shapes)}
    check(run, f"y = com.microsoft.{node}({', '.join(inputs)})", inputs)


@pytest.mark.parametrize(
    ("node", "x"),
    [
        ("DynamicQuantizeMatMul(x, w, ws, wz, bias)", noise(2, 3, 9)),
        ("MatMulIntegerToFloat(x, w, s, ws, z, wz, bias)", integers("u1", 2, 3, 9)),
    ],
)
def test_integer_product_as_floats(run, node, x):
    weights = {"w": integers("u1", 9, 4), "ws": np.abs(noise(4)), "wz": integers("u1", 4)}
    check(run, f"y = com.microsoft.{node}", {"x": x}, bias=noise(4), **weights, **QUANTIZED)


@pytest.mark.parametrize(
    "mask", [[2, 3], [[1, 1, 0], [0, 1, 1]], np.tri(3)[None].repeat(2, 0)], ids=np.ndim
)
def test_attention_of_onnx_runtime(run, mask):
    node = "y = com.microsoft.Attention<num_heads=2, qkv_hidden_sizes=[8,8,6]>(x, w, b, mask, , c)"
    inputs = {"x": noise(2, 3, 5), "mask": np.int32(mask)}
    check(run, node, inputs, w=noise(5, 22), b=noise(22), c=noise(1, 2, 3, 3))


def test_one_result_of_a_node_is_fixed(run):
    x, a = noise(6), noise(3)
    model = model_of("a, b = Split<num_outputs=2>(x)  y = Sub(a, b)", {"x": x})
    assert_matches(run(model, {"x": x}, {"a": a})["y"], a - x[3:])


def test_empty_tensors(run):
    body = "none = Slice(x, one, one)  both = Concat<axis=0>(none, x)  total = ReduceSum(none)"
    check(run, body + " y = Add(both, total)", {"x": noise(3, 2)}, one=[1])


def test_random_numbers_have_their_distributions(run):
    count = 40_000
    body = f"""
        u = RandomUniform<shape=[{count}], low=2.0, high=5.0>()
        n = RandomNormal<shape=[{count}], mean=1.0, scale=3.0, seed=7.0>()
        m = Multinomial<sample_size={count}>(x)
    """
    chances = np.float32([0.1, 0, 0.6, 0.05, 0.25])
    inputs = {"x": np.log(chances + 1e-30)[None]}
    u, n, m = run(model_of(body, inputs, "u, n, m"), inputs).values()
    # Five standard errors, for a quantity whose own deviation is at most 1.
    error = 5 / np.sqrt(count)
    assert u.min() >= 2 and u.max() < 5
    np.testing.assert_allclose(np.histogram(u, 10, (2, 5))[0] / count, 0.1, atol=0.3 * error)
    below = [np.mean(n < 1 + 3 * deviations) for deviations in (-2, -1, 0, 1, 2)]
    np.testing.assert_allclose(below, [0.0228, 0.1587, 0.5, 0.8413, 0.9772], atol=0.5 * error)
    np.testing.assert_allclose(np.bincount(m[0]) / count, chances, atol=0.5 * error)
    for first, second in [(u[1:], u[:-1]), (u, n), (u, m[0])]:
        assert abs(np.corrcoef(first, second)[0, 1]) < error


@pytest.mark.parametrize("reduction", ["add", "max", "mul", "min"])
def test_booleans_scatter_as_truth_values(run, reduction):
    node = f'ScatterElements<reduction="{reduction}">(x, at, updates)'
    weights = {"at": [0, 0, 1, 2, 2], "updates": [True, True, True, False, True]}
    model = make_model(f"g (bool[4] x) => (bool[4] y) {{ y = {node} }}", **weights)
    either = reduction in ("add", "max")
    y = run(model, {"x": np.array([False, True, True, False])})["y"]
    assert y.tolist() == [either, True, either, False]
