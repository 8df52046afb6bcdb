"""The like of wrong results that users have reported against other runtimes."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from backends import run_on_gpu
from harness import assert_matches, model_of, noise, reference

NCNN = "https://github.com/Tencent/ncnn/"
MNN = "https://github.com/alibaba/MNN/"
LITERT = "https://github.com/google-ai-edge/LiteRT/"
TFLITE = "https://github.com/tensorflow/tensorflow/"
ORT = "https://github.com/microsoft/onnxruntime/"

f32 = np.float32


@dataclass
class Report:
    url: str
    body: str
    inputs: dict
    weights: dict = field(default_factory=dict)
    outputs: str = "y"
    # Where this is None, ONNX Runtime without its rewrites has the answer.
    answer: object = None
    precision: str = "fp32"
    flags: tuple = ()


def spelled_norm(x):
    return f"""mean = ReduceMean({x}, axes) centred = Sub({x}, mean) square = Mul(centred, centred)
      variance = ReduceMean(square, axes) safe = Add(variance, epsilon) spread = Sqrt(safe)
      unit = Div(centred, spread)"""


ATTENTION = """t = Transpose<perm=[0,2,1]>(k) scores = MatMul(q, t) masked = Add(scores, mask)
  p = Softmax(masked) y = MatMul(p, v)"""
HEADS = {name: noise(3, 6, 4, seed=seed) for seed, name in enumerate("qkv")}
CAUSAL = np.where(np.tri(6), 0, -1e4).astype(f32)
EPSILON = {"epsilon": f32(1e-5)}
FLAT = np.tile(f32([0.1, 1, 254.7, -1234.567])[:, None], (1, 1, 3136))
WIDE = np.int64([2**31, -(2**31) - 1, 2**32 - 1, 2**32, -(2**32), 2**62, 0, -1])
SQUARES = np.arange(1, 1500, dtype=f32)

REPORTS = {
    "unequal_dilations": Report(
        NCNN + "issues/1494",
        "y = Conv<dilations=[4,1], pads=[4,0,4,0]>(x, w)",
        {"x": noise(1, 8, 9, 5)},
        {"w": noise(8, 8, 3, 1)},
    ),
    "crop_that_keeps_everything": Report(
        NCNN + "issues/1828",
        "a = Conv(x, w) b = Slice(a, start, end, axis) y = Conv(b, w)",
        {"x": noise(1, 8, 3, 3)},
        {"w": noise(8, 8, 1, 1), "start": [0], "end": [8], "axis": [1]},
        precision="fp16",
    ),
    "lrn_whose_squares_exceed_fp16": Report(
        NCNN + "issues/2882",
        "a = Conv(x, w) b = LRN<size=3, alpha=0.00005>(a) y = Conv(b, w)",
        {"x": noise(1, 8, 3, 3) * 500},
        {"w": noise(8, 8, 1, 1)},
        precision="fp16",
    ),
    "row_that_is_broadcast": Report(
        NCNN + "issues/4508",
        "y = Add(a, b)",
        {"a": f32([[1, 2, 3], [4, 5, 6]]), "b": f32([[10, 20, 30]])},
        answer=f32([[11, 22, 33], [14, 25, 36]]),
    ),
    "instance_norm_of_flat_planes": Report(
        NCNN + "pull/874",
        "y = InstanceNormalization(x, scale, bias)",
        {"x": FLAT},
        {"scale": np.ones(4, f32), "bias": np.zeros(4, f32)},
        answer=np.zeros_like(FLAT),
    ),
    "layer_norm_of_flat_rows": Report(
        NCNN + "issues/5336",
        "y = LayerNormalization<epsilon=1e-12>(x, scale)",
        {"x": FLAT[..., :77]},
        {"scale": np.ones(77, f32)},
        answer=np.zeros_like(FLAT[..., :77]),
    ),
    "layer_norm_of_flat_rows_inside_a_product": Report(
        NCNN + "issues/5336",
        "unit = LayerNormalization(x, scale) y = MatMul(unit, w)",
        {"x": np.tile(noise(20, 1) * 1000, 48)},
        {"scale": np.ones(48, f32), "w": noise(48, 16)},
        answer=np.zeros((20, 16), f32),
        flags=("-device", "mali", "-force", "matmul.tiled_normalized"),
    ),
    "norm_over_channels": Report(
        NCNN + "issues/5442",
        f"a = Conv(x, w) {spelled_norm('a')} y = Conv(unit, w)",
        {"x": noise(1, 6, 5, 6) * 300},
        {"w": noise(6, 6, 1, 1), "axes": [1]} | EPSILON,
        precision="fp16",
    ),
    "average_that_counts_its_border": Report(
        MNN + "issues/121",
        "y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1], count_include_pad=1>(x)",
        {"x": np.full((1, 1, 2, 3), 9, f32)},
        answer=f32([[[[4, 6, 4], [4, 6, 4]]]]),
    ),
    "argmax_as_an_index": Report(
        MNN + "issues/259",
        "best = ArgMax<axis=0, keepdims=0>(x) y = Gather(table, best)",
        {"x": f32([[1, 9, 3], [4, 5, 3]])},
        {"table": f32([10, 20])},
        answer=f32([20, 10, 10]),
    ),
    "batch_norm_after_grouped_transposed_conv": Report(
        MNN + "issues/2916",
        "a = ConvTranspose<group=2, strides=[1,2]>(x, w, b) y = BatchNormalization(a, s, b, m, v)",
        {"x": noise(1, 4, 2, 5)},
        {"w": noise(4, 3, 1, 5), "v": 1 + noise(6) ** 2}
        | {name: noise(6, seed=seed) for seed, name in enumerate("sbm")},
    ),
    "grid_sample_of_many_channels_in_3d": Report(
        MNN + "issues/3026",
        "y = GridSample(x, grid)",
        {"x": noise(2, 9, 3, 4, 5), "grid": noise(2, 2, 3, 2, 3)},
    ),
    "depthwise_transposed_conv": Report(
        MNN + "pull/4016",
        "y = ConvTranspose<group=6, strides=[2,2], pads=[1,0,2,1]>(x, w)",
        {"x": noise(1, 6, 4, 3)},
        {"w": noise(6, 1, 4, 3)},
    ),
    "running_sum_between_reshapes": Report(
        MNN + "pull/4391",
        "a = Reshape(x, rows) b = CumSum(a, axis) y = Reshape(b, flat)",
        {"x": f32([1, 2, 3, 4, 5, 6])},
        {"rows": [2, 3], "axis": 1, "flat": [-1]},
        answer=f32([1, 3, 6, 4, 9, 15]),
    ),
    "both_operands_broadcast": Report(
        LITERT + "issues/141", "y = Mul(a, b)", {"a": noise(1, 10, 1), "b": noise(3)}
    ),
    "residual_beyond_fp16": Report(
        LITERT + "issues/7693",
        """a = MatMul(x, w) b = Mul(a, gain) h = Add(x, b) square = Mul(h, h)
          mean = ReduceMean(square, last) spread = Sqrt(mean) unit = Div(h, spread)
          y = MatMul(unit, w)""",
        {"x": noise(5, 16) * 100},
        {"w": noise(16, 16), "gain": f32(700), "last": [-1]},
        precision="fp16",
    ),
    "mask_broadcast_over_heads": Report(
        LITERT + "issues/8593", ATTENTION, HEADS | {"mask": CAUSAL[None]}, precision="fp16"
    ),
    "mask_of_a_higher_rank": Report(
        LITERT + "pull/8975", ATTENTION, HEADS | {"mask": CAUSAL[None, None]}
    ),
    "output_that_is_also_read": Report(
        LITERT + "issues/8599",
        "sum = Add(x, state) y = ReduceSum(sum)",
        {"x": noise(1, 4, 3, 2), "state": noise(1, 4, 3, 2, seed=1)},
        outputs="y, sum",
    ),
    "product_of_two_transposes": Report(
        LITERT + "issues/8913",
        "s = Transpose<perm=[0,2,1]>(a) t = Transpose<perm=[0,2,1]>(b) y = MatMul(s, t)",
        {"a": noise(2, 5, 5), "b": noise(2, 5, 5, seed=1)},
    ),
    "pad_of_a_middle_axis": Report(
        LITERT + "issues/9272", "y = Pad(x, pads)", {"x": noise(2, 3, 5)}, {"pads": [0, 2, 0] * 2}
    ),
    "broadcast_after_a_reduction": Report(
        TFLITE + "issues/56983",
        "mean = ReduceMean(x, last) a = Neg(mean) b = Mul(a, gamma) y = Add(b, x)",
        {"x": noise(1, 7, 10)},
        {"last": [-1], "gamma": noise(10)},
    ),
    "scales_around_a_product": Report(
        TFLITE + "issues/61967",
        """a = Add(x, m) b = Mul(a, r) c = MatMul(b, w) d = Add(c, m) e = Mul(d, r)
          f = Add(e, one) y = Mul(f, r)""",
        {"x": f32([[2, -3]])},
        {"w": f32([[0], [0.5]]), "m": f32([-4]), "r": f32([-7]), "one": f32([1])},
        answer=f32([[997.5]]),
    ),
    "casts_that_do_not_cancel": Report(
        ORT + "issues/4039",
        "whole = Cast<to=6>(x) y = Cast<to=1>(whole)",
        {"x": f32([1.9, -1.9, 0.5])},
        answer=f32([1, -1, 0]),
    ),
    "least_of_negative_halves": Report(
        ORT + "issues/6153",
        "y = Min(a, b)",
        {"a": np.float16([1, 2, -3]), "b": np.float16([4, -5, -6])},
        answer=np.float16([1, -5, -6]),
    ),
    "greatest_with_nan_anywhere": Report(
        ORT + "issues/10514",
        "y = ReduceMax<keepdims=0>(x, last)",
        {"x": np.where(np.eye(9), f32(np.nan), noise(9, 9))},
        {"last": [-1]},
        answer=np.full(9, np.nan, f32),
    ),
    "least_of_nan_and_one_element": Report(
        ORT + "issues/21455",
        "y = Min(x, bound)",
        {"x": f32([[np.nan], [3], [30]])},
        {"bound": f32([10])},
        answer=f32([[np.nan], [3], [10]]),
    ),
    "pad_before_an_average": Report(
        ORT + "issues/22177",
        "a = Pad(x, pads) y = AveragePool<kernel_shape=[3], strides=[2], ceil_mode=1>(a)",
        {"x": np.full((1, 1, 3), 6, f32)},
        {"pads": [0, 0, 1, 0, 0, 2]},
        answer=f32([[[4, 4, 0]]]),
    ),
    "norm_whose_scale_is_broadcast": Report(
        ORT + "issues/25855",
        f"{spelled_norm('x')} y = Mul(unit, gamma)",
        {"x": noise(1, 6, 6)},
        {"axes": [-1], "gamma": noise(2, 6, 1)} | EPSILON,
    ),
    "relu_before_a_signed_quantisation": Report(
        ORT + "pull/20187",
        "a = Relu(x) y = QuantizeLinear(a, scale, zero)",
        {"x": f32([-3, 3])},
        {"scale": f32(0.5), "zero": np.int16(-100)},
        answer=np.int16([-100, -94]),
    ),
    "side_of_a_square_by_a_power": Report(
        ORT + "pull/25026",
        "side = Pow(x, half) y = Cast<to=7>(side)",
        {"x": SQUARES**2},
        {"half": f32(0.5)},
        answer=SQUARES.astype(np.int64),
    ),
    "other_powers_that_are_whole": Report(
        ORT + "pull/25026",
        "power = Pow(x, exponent) y = Cast<to=7>(power)",
        {"x": f32([2, 2, 49, 9, 0.25, 0.5]), "exponent": f32([40, 62, 1.5, 7.5, -0.5, -33])},
        answer=np.int64([2**40, 2**62, 343, 3**15, 2, 2**33]),
    ),
    "side_of_a_square_by_a_root": Report(
        ORT + "pull/25026",
        "side = Sqrt(x) y = Cast<to=7>(side)",
        {"x": SQUARES**2},
        answer=SQUARES.astype(np.int64),
    ),
    "sign_and_clip_beyond_32_bits": Report(
        ORT + "pull/25280",
        "sign = Sign(x) clipped = Clip(x, low, high) y = Add(sign, clipped)",
        {"x": WIDE},
        {"low": -5, "high": 2**31 + 1},
        answer=np.sign(WIDE) + WIDE.clip(-5, 2**31 + 1),
    ),
    "prelu_of_infinity": Report(
        ORT + "pull/28743",
        "y = PRelu(x, slope)",
        {"x": f32([np.inf, -2])},
        {"slope": f32([0])},
        answer=f32([np.inf, 0]),
    ),
    "layer_norm_far_from_zero": Report(
        ORT + "pull/28743",
        "y = LayerNormalization<epsilon=0.0>(x, scale)",
        {"x": f32([[1e6 - 1, 1e6 + 1] * 385])},
        {"scale": np.ones(770, f32)},
        answer=f32([[-1, 1] * 385]),
    ),
}


@pytest.mark.parametrize("name", REPORTS)
def test_report(name, run):
    report = REPORTS[name]
    model = model_of(report.body, report.inputs, report.outputs, **report.weights)
    expected = reference(model, report.inputs) if report.answer is None else {"y": report.answer}
    if run is run_on_gpu:
        actual = run(model, report.inputs, flags=["-precision", report.precision, *report.flags])
        assert_matches(actual, expected, report.precision)
    else:
        assert_matches(run(model, report.inputs), expected)
