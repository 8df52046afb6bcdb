"""NaN must survive the ops that drivers would rewrite as their own max and min."""

import numpy as np

from harness import make_model, noise, run_model


def test_max_and_min_keep_nan():
    model = make_model("""
        g (float[1,4,4,4] x) => (relu, clip, larger, pool, wide, least) {
            relu = Relu(x)
            low = Constant<value_float = -1.0>()
            high = Constant<value_float = 1.0>()
            clip = Clip(x, low, high)
            larger = Max(low, x)
            pool = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
            wide = MaxPool<kernel_shape = [3, 4], pads = [0, 0, 0, 3]>(x)
            axes = Constant<value_ints = [3]>()
            least = ReduceMin(x, axes)
        }""")
    x = noise(1, 4, 4, 4)
    x[0, 1, 2, 3], x[0, 2, 0, 0] = np.nan, -np.nan
    expected = {
        "relu": np.maximum(x, 0),
        "clip": np.clip(x, -1, 1),
        "larger": np.maximum(-1, x),
        "pool": x.reshape(1, 4, 2, 2, 2, 2).max((3, 5)),
        "wide": np.array(
            [[x[..., top : top + 3, left:].max((2, 3)) for left in range(4)] for top in range(2)]
        ).transpose(2, 3, 0, 1),
        "least": x.min(3, keepdims=True),
    }
    for name, actual in run_model(model, {"x": x}).items():
        np.testing.assert_array_equal(actual, expected[name], name)


def test_a_pool_that_goes_one_axis_at_a_time_keeps_nan():
    model = make_model("g (float[1,2,30,41] x) => (y) { y = MaxPool<kernel_shape = [7, 9]>(x) }")
    x = noise(1, 2, 30, 41)
    x[0, 0, 11, 17], x[0, 1, 29, 40], x[0, 1, 3, 2] = np.nan, -np.nan, np.inf
    expected = np.lib.stride_tricks.sliding_window_view(x, (7, 9), (2, 3)).max((4, 5))
    actual = run_model(model, {"x": x})["y"]
    np.testing.assert_array_equal(actual, expected)


def test_top_values_keep_their_bits():
    model = make_model(
        "g (float[2,9] x) => (values, order) { values, order = TopK(x, k) }", k=np.int64([4])
    )
    x = -abs(noise(2, 9))
    x[0, [1, 3, 6]], x[1, [0, 5]] = (-0.0, 0.0, -0.0), (np.inf, -np.nan)
    order = np.argsort(np.where(np.isnan(x), -np.inf, -np.minimum(x, 1)), stable=True)[:, :4]
    actual = run_model(model, {"x": x})
    np.testing.assert_array_equal(actual["order"], order)
    assert actual["values"].tobytes() == np.take_along_axis(x, order, 1).tobytes()


def test_nan_sorts_as_the_largest_and_zeros_tie():
    model = make_model("""
        g (float[3,12] x) => (most, least, last, values, order) {
            most = ArgMax<axis = 1, keepdims = 0>(x)
            least = ArgMin<axis = 1, keepdims = 0>(x)
            last = ArgMax<axis = 1, keepdims = 0, select_last_index = 1>(x)
            count = Constant<value_ints = [12]>()
            values, order = TopK<largest = 0>(x, count)
        }""")
    x = noise(3, 12)
    x[0, [2, 4, 7, 9, 10]] = np.inf, -np.nan, np.nan, -np.inf, -np.nan
    x[1], x[2] = [-0.0, 0.0] * 6, [0.0, -0.0] * 6
    expected = {
        "most": [4, 0, 0],
        "least": [4, 0, 0],
        "last": [10, 11, 11],
        "values": np.sort(x),
        "order": np.argsort(x, stable=True),
    }
    for name, actual in run_model(model, {"x": x}).items():
        np.testing.assert_array_equal(actual, expected[name], name)
