"""Small cases that other runtimes have got wrong, with the specification's answers."""

import numpy as np
import pytest

from harness import make_model


def row(*values):
    return np.float32(values).reshape(1, 1, -1)


def apply(run, node, x, **weights):
    model = make_model(f"g (float[] x) => (float[] y) {{ y = {node} }}", **weights)
    return run(model, {"x": x})["y"]


def nearest(mode):
    return f'Resize<mode="nearest", nearest_mode="{mode}">'


CASES = {
    "resize_rounding": (
        nearest("floor") + "(x, , , sizes)",
        row(1, 2, 3, 4),
        {"sizes": [1, 1, 8]},
        [1, 1, 1, 2, 2, 3, 3, 4],
    ),
    "resize_ties": (
        nearest("round_prefer_ceil") + "(x, , , sizes)",
        row(*range(20)),
        {"sizes": [1, 1, 6]},
        [1, 5, 8, 11, 15, 18],
    ),
    "resize_ties_by_scale": (
        nearest("round_prefer_ceil") + "(x, , scales)",
        row(*range(20)),
        {"scales": np.float32([1, 1, 0.3])},
        [1, 5, 8, 11, 15, 18],
    ),
    "transposed_output_shape": (
        "ConvTranspose<strides=[2], output_shape=[5]>(x, w)",
        row(1, 2, 3),
        {"w": row(1, 1, 1)},
        [1, 3, 2, 5, 3],
    ),
    "automatic_padding": (
        'Conv<auto_pad="SAME_UPPER", strides=[2]>(x, w)',
        row(1, 2, 3, 4),
        {"w": row(1, 1, 1)},
        [6, 7],
    ),
    "ceil_mode_size": (
        "AveragePool<kernel_shape=[2], strides=[2], pads=[1,1], ceil_mode=1>(x)",
        row(*[1] * 17),
        {},
        [1] * 9,
    ),
    "ceil_mode_divisor": (
        "AveragePool<kernel_shape=[7], strides=[3], pads=[3,3], ceil_mode=1,"
        " count_include_pad=1>(x)",
        row(*[1] * 9),
        {},
        [4 / 7, 1, 6 / 7, 3 / 6],
    ),
    "backward_slice": (
        "Slice(x, start, end, axis, step)",
        row(*range(10)),
        {"start": [9], "end": [0], "axis": [2], "step": [-3]},
        [9, 6, 3],
    ),
    "slice_to_the_ends_of_int64": (
        "Slice(x, start, end, axis, step)",
        row(*range(4)),
        {"start": [2**63 - 1], "end": [-(2**63)], "axis": [2], "step": [-1]},
        [3, 2, 1, 0],
    ),
    "softmax_far_from_zero": ("Softmax(x)", row(*[-200] * 12), {}, [1 / 12] * 12),
    "tanh_saturates": ("Tanh(x)", row(50, -50), {}, [1, -1]),
    "gelu_saturates": ('Gelu<approximate="tanh">(x)', row(-13.24, 100), {}, [0, 100]),
    "softplus_saturates": ("Softplus(x)", row(-200, 200), {}, [0, 200]),
    "log_sum_exp_far_from_zero": ("ReduceLogSumExp(x)", row(200, 200), {}, [200 + np.log(2)]),
}


@pytest.mark.parametrize("case", CASES)
def test_answer(case, run):
    node, x, weights, answer = CASES[case]
    np.testing.assert_allclose(apply(run, node, x, **weights), row(*answer), rtol=1e-6, atol=1e-7)


def test_output_padding_holds_real_values(run):
    node = "ConvTranspose<strides=[2,2], pads=[1,1,1,1], output_padding=[1,1]>(x, w)"
    y = apply(run, node, np.ones((1, 1, 28, 28), "f"), w=np.ones((1, 1, 3, 3), "f"))
    side = np.float32([1, 2] * 27 + [1, 1])
    np.testing.assert_array_equal(y[0, 0], np.outer(side, side))


def test_negative_index_at_run_time(run):
    model = make_model("g (float[3] x, int64 i) => (float y) { y = Gather(x, i) }")
    assert run(model, {"x": np.float32([10, 20, 30]), "i": np.int64(-1)})["y"] == 30


def test_int64_is_not_truncated(run):
    model = make_model("g (int64[2] x) => (int64[2] y) { s = Mul(x, x) y = Add(s, x) }")
    x = np.int64([2**31 + 1, -(2**31) - 7])
    np.testing.assert_array_equal(run(model, {"x": x})["y"], x * x + x)


@pytest.mark.parametrize("shape", [(1, 1, 8), (8, 1, 1)])
def test_softmax_of_one_hidden_element(run, shape):
    y = apply(run, "Softmax<axis=1>(x)", np.float32([-np.inf, 3] * 4).reshape(shape))
    np.testing.assert_array_equal(y.ravel(), [np.nan, 1] * 4)
