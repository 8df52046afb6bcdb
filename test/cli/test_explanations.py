"""What nnc inspect says of each choice."""

import json

import pytest

from harness import compile_model, make_model, nnc, nnc_json, noise


def convolution(channels, side, window):
    text = f"""g (float[1,{channels},{side},{side}] x) => (y) {{
        [layer] y = Conv<auto_pad = "SAME_UPPER">(x, w) }}"""
    return make_model(text, w=noise(channels, channels, window, window))


def dispatches(model, folder, *flags):
    return nnc_json("inspect", compile_model(model, folder, *flags))["dispatches"]


def test_the_runner_up_is_the_best_other_kernel(tmp_path):
    [dispatch] = dispatches(convolution(8, 20, 5), tmp_path)
    lines = nnc("compile", tmp_path / "model.onnx", "-emit", "candidates").stdout.splitlines()
    others = [each for each in map(json.loads, lines) if each["kernel"] != dispatch["kernel"]]
    rival = min(others, key=lambda each: each["microseconds"])
    ratio = rival["microseconds"] / dispatch["estimated_us"]
    assert dispatch["runner_up"] == rival["kernel"]
    assert dispatch["runner_up_ratio"] == pytest.approx(ratio, abs=2e-3)
    assert dispatch["reason"] == ("rule" if ratio < 1 else "estimated")
    assert f"why: {dispatch['why']}" in nnc("inspect", tmp_path / "model.nnc").stdout


@pytest.mark.parametrize(
    ("channels", "side", "ratio", "words"), [(512, 7, 1.28, "at least"), (64, 56, 1.0, "below")]
)
def test_the_thread_ratio(tmp_path, channels, side, ratio, words):
    flags = ["-device", "portable", "-force", "conv.1x1"]
    [dispatch] = dispatches(convolution(channels, side, 1), tmp_path, *flags)
    assert (dispatch["reason"], dispatch["thread_ratio"]) == ("forced", ratio)
    assert f"thread ratio {ratio:.2f}, {words} the 1.20" in dispatch["why"]


def test_winograd_is_compared_with_the_direct_kernel(tmp_path):
    found = dispatches(convolution(64, 56, 3), tmp_path, "-device", "portable")
    assert "winograd" in found[0]["kernel"]
    for dispatch in found:
        assert (dispatch["layer"], dispatch["reason"]) == ("layer", "estimated")
        assert dispatch["runner_up"].startswith("conv.") and dispatch["runner_up_ratio"] > 1


def test_a_tuned_kernel_names_the_estimated_one(tmp_path):
    model = convolution(8, 20, 5)
    [estimated] = dispatches(model, tmp_path)
    [other] = dispatches(model, tmp_path, "-force", estimated["runner_up"])
    record = {"profile": "portable", "layer": other["signature"], "microseconds": 1, "trials": 1}
    record |= {key: other[key] for key in ("kernel", "settings")}
    (tmp_path / "tuned.json").write_text(json.dumps({"version": 1, "records": [record]}))
    [tuned] = dispatches(model, tmp_path, "-tuning", tmp_path / "tuned.json")
    assert (tuned["reason"], tuned["kernel"]) == ("tuned", other["kernel"])
    assert f"the estimate would choose {estimated['kernel']}" in tuned["why"]


def test_what_is_fused(tmp_path):
    text = """g (float[1,8,9,9] x, float[1,8,9,9] skip) => (y) {
        [turn] t = Transpose<perm = [0, 1, 3, 2]>(x)  [main] c = Conv(t, w)
        [sum] s = Add(c, skip)  [squash] y = Tanh(s) }"""
    [dispatch] = dispatches(make_model(text, w=noise(8, 8, 1, 1)), tmp_path)
    assert (dispatch["layer"], dispatch["nodes"]) == ("main", ["turn", "main", "sum", "squash"])
    fused = "fused: transpose on load; conv in the kernel; add, tanh on store"
    assert fused in nnc("inspect", tmp_path / "model.nnc").stdout
