"""-sample: which nodes stay in fp32, and that the program is then right."""

import json
import re

import numpy as np
import onnx
import pytest
from PIL import Image

from harness import make_model, nnc, nnc_json, noise, shared_file
from models.portrait import portrait

FP16 = ["-precision", "fp16"]
X = noise(16, 32)


def weights(seed, scale=1.0):
    return noise(32, 32, seed=seed) * np.float32(scale / 32**0.5)


def sandwich(folder, middle, **constants):
    """Saves a model with harmless layers around `middle`, which computes b from a."""
    text = f"""g (float[N,32] x) => (float[N,32] y) {{
        [first] f = MatMul(x, w1)  [squash] a = Tanh(f)
        {middle}
        [next] n = MatMul(b, w2)  [bend] r = Relu(n)  [last] y = MatMul(r, w3) }}"""
    model = make_model(text, w1=weights(1), w2=weights(2), w3=weights(3), **constants)
    onnx.save(model, folder / "model.onnx")
    np.save(folder / "x.npy", X)


def command(folder, name, *flags, **options):
    return nnc(name, "model.onnx", *FP16, "-shape", "x=16x32", *flags, cwd=folder, **options)


def kept(folder, *flags):
    """The reason for each node that compiling keeps. No Vulkan driver is there to be used."""
    result = command(folder, "compile", *flags)
    assert not result.used_vulkan
    return dict(re.findall(r"node '(.*)' stays in fp32: (.*)", result.stderr))


def error_of(folder, *flags):
    result = command(folder, "verify", "-input", "x=x.npy", "-json", *flags, status=None)
    (output,) = json.loads(result.stdout)["outputs"]
    return np.inf if output["wrong_elements"] else output["error"]


BALANCED = weights(4) - weights(4).mean(0)
SPOILT = {
    "overflow": (
        "[grow] g = MatMul(a, large)  [square] s = Mul(g, g)  [shrink] b = MatMul(s, small)",
        {"large": weights(4, 1000), "small": weights(5, 1e-3)},
        {"shrink": "beyond fp16's limit"},
    ),
    "underflow": (
        "[fade] g = MatMul(a, small)  [square] s = Mul(g, g)  [revive] b = MatMul(s, large)",
        {"small": weights(4, 1e-3), "large": weights(5, 5e4)},
        {"revive": "underflows"},
    ),
    "cancellation in a product": (
        "[lift] g = Add(a, offset)  [balance] b = MatMul(g, w)",
        {"offset": np.float32(200), "w": BALANCED},
        {"balance": "terms cancel"},
    ),
    "cancellation after two products": (
        "[left] p = MatMul(a, u)  [right] q = MatMul(a, v)  [difference] b = Sub(p, q)",
        {"u": weights(4, 300) + weights(5), "v": weights(4, 300)},
        {"left": "later nodes magnify", "right": "later nodes magnify"},
    ),
}


@pytest.mark.parametrize("fault", SPOILT)
def test_only_the_nodes_at_fault_are_kept(tmp_path, fault):
    middle, constants, expected = SPOILT[fault]
    sandwich(tmp_path, middle, **constants)
    reasons = kept(tmp_path, "-sample", "x=x.npy")
    assert list(reasons) == list(expected)
    for node, words in expected.items():
        assert words in reasons[node]
    assert error_of(tmp_path) > 2e-2
    assert 1e-4 < error_of(tmp_path, "-sample", "x=x.npy") < 5e-3


def test_every_one_of_a_long_chain_of_faults_is_found(tmp_path):
    middle = " ".join(
        f"[lift{i}] g{i} = Add({f'h{i - 1}' if i else 'a'}, offset)"
        f"[balance{i}] h{i} = MatMul(g{i}, w)"
        for i in range(30)
    )
    rotation = np.linalg.qr(noise(32, 32))[0]
    w = rotation - rotation.mean(0)
    sandwich(tmp_path, middle + " b = Identity(h29)", offset=np.float32(200), w=w)
    assert list(kept(tmp_path, "-sample", "x.npy")) == [f"balance{i}" for i in range(30)]


@pytest.fixture
def loud(tmp_path):
    """A model whose first layer overflows on loud.npy, and nearly does on near.npy."""
    sandwich(tmp_path, "b = Identity(a)")
    np.save(tmp_path / "loud.npy", X * 1e5)
    np.save(tmp_path / "near.npy", X * (4e4 / np.abs(X).max()))
    return tmp_path


def test_any_sample_can_keep_a_node(loud):
    assert "no node needs fp32" in command(loud, "compile", "-sample", "x.npy").stderr
    for samples in (["x", "loud"], ["loud", "x"]):
        flags = [word for name in samples for word in ("-sample", f"x={name}.npy")]
        assert list(kept(loud, *flags)) == ["first"]
    assert "too near" in kept(loud, "-sample", "near.npy")["first"]


def test_the_program_says_what_was_kept_in_every_variant(loud):
    flags = ["-shape", "x=4x32", "-sample", "loud.npy", "-keep-fp32", "last", "-depfile", "rule"]
    reason = kept(loud, *flags)["first"]
    variants = nnc_json("inspect", loud / "model.nnc")["variants"]
    assert {variant["inputs"][0]["shape"][0] for variant in variants} == {4, 16}
    for variant in variants:
        assert [node["node"] for node in variant["kept_fp32"]] == ["last", "first"]
    assert f"first: {reason}" in nnc("inspect", loud / "model.nnc").stdout
    assert "loud.npy" in (loud / "rule").read_text()


def test_a_node_can_be_overridden_either_way(tmp_path):
    middle, constants, _ = SPOILT["cancellation in a product"]
    sandwich(tmp_path, middle, **constants)
    assert kept(tmp_path, "-sample", "x.npy", "-allow-fp16", "balance") == {}
    assert kept(tmp_path, "-sample", "x.npy", "-keep-fp32", "balance") == {}


def test_tuning_takes_samples(loud):
    command(loud, "tune", "-sample", "loud.npy", "-trials", 1, "-o", "tuning.json")
    assert "matmul 16x32xf32 32x32xf32" in (loud / "tuning.json").read_text()


def test_a_picture_is_scaled_as_for_run(tmp_path):
    text = "g (float[1,3,8,8] x) => (float[1,4,8,8] y) { [look] y = Conv(x, w) }"
    onnx.save(make_model(text, w=noise(4, 3, 1, 1)), tmp_path / "model.onnx")
    Image.new("RGB", (8, 8), "orange").save(tmp_path / "x.png")
    flags = ["compile", "model.onnx", *FP16, "-sample", "x.png"]
    assert "no node" in nnc(*flags, cwd=tmp_path).stderr
    assert "no node" in nnc(*flags, "-picture", "x=rgba", cwd=tmp_path).stderr
    assert "'look' stays" in nnc(*flags, "-scale", "65535", cwd=tmp_path).stderr


def test_a_label_that_tips_over_keeps_nothing(tmp_path):
    text = """g (float[N,32] x) => (int64[N,1] y) {
        [score] s = MatMul(x, w)  y = ArgMax<axis = 1>(s) }"""
    nearly_equal = weights(1)[:, :1] + weights(2, 1e-4)
    onnx.save(make_model(text, w=nearly_equal), tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", X)
    assert kept(tmp_path, "-sample", "x.npy") == {}


def test_a_later_sample_keeps_the_files_that_it_does_not_give(tmp_path):
    text = "g (float[N,32] x, float[32,32] k) => (float[N,32] y) { [mix] y = MatMul(x, k) }"
    onnx.save(make_model(text), tmp_path / "model.onnx")
    for name, value in {"x": X, "k": weights(1), "loud": X * 1e5}.items():
        np.save(tmp_path / f"{name}.npy", value)
    flags = ["-sample", "x=x.npy", "-sample", "k=k.npy"]
    assert kept(tmp_path, *flags) == {}
    assert list(kept(tmp_path, *flags, "-sample", "x=loud.npy")) == ["mix"]
    assert "add -sample k=FILE" in command(tmp_path, "compile", *flags[:2], status=2).stderr


def test_wrong_calls(loud):
    def refusal(status, *flags):
        return command(loud, "compile", *flags, status=status).stderr

    np.save(loud / "flat.npy", X.ravel())
    assert "takes float32 16x32" in refusal(1, "-sample", "flat.npy")
    assert "absent.npy" in refusal(1, "-sample", "absent.npy")
    assert "no input 'z'" in refusal(2, "-sample", "z=x.npy")
    assert "'nobody'" in refusal(1, "-sample", "x.npy", "-allow-fp16", "nobody")
    assert "both" in refusal(2, "-sample", "x.npy", "-allow-fp16", "last", "-keep-fp32", "last")
    assert "needs one" in refusal(2, "-allow-fp16", "last")
    plain = nnc("compile", "model.onnx", "-sample", "x.npy", status=2, cwd=loud)
    assert "needs -precision fp16" in plain.stderr
    assert not (loud / "model.nnc").exists()


def test_an_ordinary_model_keeps_nothing(tmp_path):
    model = shared_file("models/ultraface-rfb-320.onnx")
    Image.fromarray(np.uint8(portrait(320, 240))).save(tmp_path / "x.png")
    flags = ["-sample", tmp_path / "x.png", "-scale", 2, "-bias", -1, "-emit", "import"]
    assert "no node needs fp32" in nnc("compile", model, *FP16, *flags).stderr
